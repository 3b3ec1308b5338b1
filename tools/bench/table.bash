# shellcheck shell=bash
# Samples, and the markdown table that sums them up.

# sample SERIES EXPRESSION: adds the value of an awk expression to a series.
sample() {
	awk "BEGIN { print ($2) }" >>"$WORK/series/$1"
}

# Prints the median, the least and the greatest.
statistics() {
	sort -g "$WORK/series/$1" | awk '{ value[NR] = $1 }
		END { print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2, value[1], value[NR] }'
}

median() {
	statistics "$1" | cut -d ' ' -f 1
}

# describe SERIES UNIT
describe() {
	statistics "$1" | awk -v unit="${2:+ $2}" '
		function round(x) { return sprintf(x * x >= 1e4 ? "%.0f" : x * x >= 1 ? "%.3g" : "%.2g", x) }
		{ print round($1) unit ($2 == $3 ? "" : " (" round($2) " to " round($3) ")") }'
}

print_header() {
	echo '| Measure | gcwhy: median (range) | Against | Ratio | Target |'
	echo '|---|---|---|---|---|'
}

# row MEASURE UNIT SERIES TARGET [PEER_NAME PEER_SERIES]
row() {
	local against='' ratio=''
	if (($# > 4)); then
		against="$5: $(describe "$6" "$2")"
		ratio=$(awk "BEGIN { peer = $(median "$6"); if (peer > 0) printf \"%.3g\", $(median "$3") / peer }")
	fi
	echo "| $1 | $(describe "$3" "$2") | $against | $ratio | $4 |"
}

# timed SERIES COMMAND...: samples its milliseconds, and its peak megabytes as SERIES.memory.
# Leaves the ns at which it started and ended in $STARTED and $ENDED.
timed() {
	local series=$1 kilobytes file=$WORK/stopwatch.$BASHPID
	shift
	"$BUILD/bench/stopwatch" "$file" "$@" >/dev/null 2>"$file.errors" || die "$* failed: $(<"$file.errors")"
	read -r STARTED ENDED kilobytes <"$file"
	sample "$series" "$((ENDED - STARTED)) / 1e6"
	sample "$series.memory" "$kilobytes / 1024"
}
