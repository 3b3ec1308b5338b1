# shellcheck shell=bash
# The parts of the benchmark that read recordings and logs. Files are in the page cache.

# make_recording NAME MILLIONS_OF_EVENTS [OPTION...]
make_recording() {
	"$BUILD/bench/make-recording" --events $(($2 * 1000000 / SHRINK)) "${@:3}" "$WORK/$1.rec" >/dev/null
}

# time_analysis NAME MILLIONS_OF_EVENTS ROUNDS [OPTION...]: samples millions of events a second.
time_analysis() {
	local events
	make_recording "$1" "$2" "${@:4}"
	events=$("$GCWHY" report "$WORK/$1.rec" -f json | sed -nE 's/^ *"events": *([0-9]+).*/\1/p')
	for _ in $(seq "$3"); do
		timed "$1" "$GCWHY" report "$WORK/$1.rec"
		sample "$1.rate" "$events * 1e3 / $((ENDED - STARTED))"
	done
	rm "$WORK/$1.rec"
}

part_analysis() {
	local small=$((10000 / SHRINK)) unit='M events/s'
	time_analysis small 10 "$ROUNDS"
	time_analysis large 100 $(((ROUNDS + 1) / 2))
	time_analysis wide 10 "$ROUNDS" --cpus 256 --workers 200 --jvms 20
	row "Analysis of $(millions "$small") events" "$unit" small.rate "20 $unit"
	row "Analysis of $(millions $((10 * small))) events" "$unit" large.rate 1 "a tenth of them" small.rate
	row "Memory for the larger analysis" MB large.memory "256 MB"
	row "Analysis of 256 CPUs, 20 JVMs, 200 GC workers each" "$unit" wide.rate "" "2 CPUs" small.rate
	row "Memory for the analysis of 256 CPUs" MB wide.memory ""
}

millions() {
	awk "BEGIN { print $1 / 1000, \"million\" }"
}

part_logs() {
	local shape megabytes=$((200 / SHRINK)) log=$WORK/gc.log
	for shape in unified-brief legacy-g1 legacy-cms unified; do
		"$ROOT/tools/bench/make-log" "$shape" "$megabytes" >"$log"
		for _ in $(seq "$ROUNDS"); do
			timed "$shape.md5" md5sum "$log"
			timed "$shape" "$GCWHY" report "$log"
		done
		row "Report on a $megabytes MB log: $shape" ms "$shape" 1.5 md5sum "$shape.md5"
		row "Memory for the log: $shape" MB "$shape.memory" "64 MB"
	done
	gzip -1 "$log"
	for _ in $(seq $(((ROUNDS + 1) / 2))); do
		timed gunzip gzip -t "$log.gz"
		timed gzipped "$GCWHY" report "$log.gz"
	done
	row "The unified log, gzipped" ms gzipped "" "gzip -t" gunzip
}

# time_output LABEL GCWHY_ARGUMENT...: on both recordings, which replace @ among the arguments.
time_output() {
	local label=$1 size series=${1//[^a-z]/}
	shift
	for _ in $(seq $(((ROUNDS + 1) / 2))); do
		for size in small large; do
			timed "$series.$size" "$GCWHY" "${@/#@/$WORK/$size.rec}"
		done
	done
	row "\`$label\` of $(millions $((2000 / SHRINK))) events, in $(describe "$series.large.memory" MB)" ms \
		"$series.large" 10 "a tenth of them" "$series.small"
}

part_formats() {
	local format
	SHRINK=$((10 * SHRINK)) make_recording small 2
	make_recording large 2
	for format in text json html folded svg perfetto pprof; do
		time_output "-f $format" report @ -f "$format"
	done
	time_output "--gc" report @ --gc 0
	time_output diff diff @ @
}
