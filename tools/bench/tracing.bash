# shellcheck shell=bash disable=SC2153
# The parts of the benchmark that trace. The workload has the last CPU; tracers have the one before.

# Prints the CPU nanoseconds and the context switches of a process so far.
usage_of() {
	cat /proc/"$1"/task/*/schedstat 2>/dev/null | awk '{ ns += $1; runs += $3 } END { printf "%.0f %.0f\n", ns, runs }'
}

host_switches() {
	awk '$1 == "ctxt" { print $2 }' /proc/stat
}

start_handoff() {
	rm -f "$WORK/handoff"
	spawn taskset -c "$1" "$JAVA" -Xmx64m -XX:+UseG1GC "-Xlog:gc*,safepoint:file=$WORK/handoff-%p.log" \
		-cp "$CLASSES" Handoff "$LIFETIME" "$WORK/handoff"
	JVM=$PID
	wait_until test -e "$WORK/handoff"
}

is_attached() {
	! is_gone "$1" || die "the tracer ended early: $(<"$WORK/tracer.errors")"
	[[ -n $(find "/proc/$1/fd" -lname '*bpf?link*' -o -lname '*perf_event*' 2>/dev/null) ]]
}

# start_tracer NAME PID [GCWHY_OPTION...]
start_tracer() {
	local command
	rm -f "$RECORDING"
	case $1 in
	gcwhy) command=("$GCWHY" trace -p "$2" -d "$LIFETIME" --save "$RECORDING" -o "$WORK/report.json" "${@:3}") ;;
	runqlat) command=(runqlat -L -p "$2") ;;
	runqslower) command=(runqslower -p "$2") ;;
	perf) command=(perf sched record -o "$RECORDING" --no-buildid --no-buildid-cache) ;;
	esac
	spawn taskset -c "$TRACER_CPUS" "${command[@]}" >/dev/null 2>"$WORK/tracer.errors"
	TRACER=$PID
	wait_until is_attached "$TRACER"
	ATTACHED_AT=$(host_switches)
	sleep 0.25
}

stop_tracer() {
	TRACED_SWITCHES=$(($(host_switches) - ATTACHED_AT))
	kill -INT "$TRACER"
	wait "$TRACER" || (($? == 130)) || die "the tracer failed: $(<"$WORK/tracer.errors")"
}

# Prints the CPU ns of the handoff JVM, and of process $1, for each of the JVM's switches.
cost_per_switch() {
	local before after
	before="$(usage_of "$JVM") $(usage_of "$1")"
	sleep 0.6
	after="$(usage_of "$JVM") $(usage_of "$1")"
	awk '{ print ($5 - $1) / ($6 - $2), ($7 - $3) / ($6 - $2) }' <<<"$before $after"
}

# measure_switch SERIES TRACER PID: against the mean of the untraced cost just before and after.
measure_switch() {
	local before=$UNTRACED traced own
	start_tracer "$2" "$3"
	read -r traced own < <(cost_per_switch "$TRACER")
	stop_tracer
	[[ ! -f $RECORDING ]] || sample "$1.bytes" "$(stat -c %s "$RECORDING") / $TRACED_SWITCHES"
	rm -f "$RECORDING"
	read -r UNTRACED _ < <(cost_per_switch "$JVM")
	sample untraced "$UNTRACED"
	sample "$1" "$traced - ($before + $UNTRACED) / 2"
	sample "$1.all" "$traced + $own - ($before + $UNTRACED) / 2"
}

part_switch() {
	local tracer bystander
	start_jvm --cpus "$OTHER_CPU" live=1 alloc=0 "seconds=$LIFETIME"
	bystander=$JVM
	start_handoff "$ONE_CPU"
	read -r UNTRACED _ < <(cost_per_switch "$JVM")
	for _ in $(seq "$ROUNDS"); do
		for tracer in gcwhy runqlat runqslower perf; do
			measure_switch "$tracer" "$tracer" "$JVM"
		done
		for tracer in gcwhy runqlat; do
			measure_switch "$tracer.other" "$tracer" "$bystander"
		done
	done
	row "Added per switch of the traced JVM" ns gcwhy "0.38" "runqlat -L" runqlat
	row "Added per switch of the traced JVM" ns gcwhy "0.5" runqslower runqslower
	row "Added per switch of the traced JVM" ns gcwhy "" "an untraced switch" untraced
	row "Added per switch of another process" ns gcwhy.other "0.75" "runqlat -L" runqlat.other
	row "All CPU per switch" ns gcwhy.all "0.25" "perf sched record" perf.all
	row "Recording per switch" bytes gcwhy.bytes "8 bytes; 0.1" "perf sched record" perf.bytes
}

# Megabytes resident, plus the BPF maps that are not mapped and so not counted there.
memory_of() {
	awk '$1 == "VmRSS:" { bytes += $2 * 1024 }
		$1 == "map_flags:" { mapped = $2 ~ /[4-7c-f]..$/ }
		$1 == "memlock:" && !mapped { bytes += $2 }
		FNR == 1 { mapped = 0 }
		END { print bytes / 1048576 }' "/proc/$1/status" /proc/"$1"/fdinfo/* 2>/dev/null
}

# endure SERIES SECONDS [GCWHY_OPTION...]
endure() {
	local before
	start_tracer gcwhy "$JVM" "${@:3}"
	before=$(host_switches)
	sleep "$(($2 * 200))e-3"
	sample "$1.early" "$(memory_of "$TRACER")"
	sleep "$(($2 * 800))e-3"
	sample "$1.late" "$(memory_of "$TRACER")"
	sample "$1.rate" "($(host_switches) - $before) / $2 / 1000"
	stop_tracer
	sample "$1" "$(jq -e .lost_events "$WORK/report.json")"
}

# One CPU may not reach 500,000 switches a second, so both are flooded.
part_lost() {
	local second
	start_handoff "$OTHER_CPU"
	second=$JVM
	start_handoff "$ONE_CPU"
	endure flood "$LONG" -p "$second"
	kill "$second"
	row "Events lost in $LONG s at $(median flood.rate | cut -d . -f 1),000 switches/s" "" flood none
	row "Memory at the end of that, with buffers" MB flood.late "32 MB, flat" "after $((LONG / 5)) s" flood.early
	start_hogs 50 "$OTHER_CPU"
	endure hogs $((LONG < 10 ? LONG : 10))
	row "Events lost at $(median hogs.rate | cut -d . -f 1),000 switches/s, 50 hogs on gcwhy's CPU" "" hogs none
}

requests_per_second() {
	local before
	before=$(tail -n 1 "$WORK/requests")
	sleep 1.5
	awk '{ print ($4 - $2) / ($3 - $1) * 1e9 }' <<<"$before $(tail -n 1 "$WORK/requests")"
}

# The server, its clients and gcwhy share two CPUs, and keep them full.
part_server() {
	local jar=/usr/share/java/h2.jar server before traced after TRACER_CPUS=$TWO_CPUS
	spawn taskset -c "$TWO_CPUS" "$JAVA" -Xms256m -Xmx256m -XX:+AlwaysPreTouch -XX:+UseG1GC \
		"-Xlog:gc*,safepoint:file=$WORK/h2.log" -Dh2.bindAddress=127.0.0.1 -cp "$jar" \
		org.h2.tools.Server -tcp -tcpPort 9092 -ifNotExists >"$WORK/h2.out"
	server=$PID
	wait_until grep -q running "$WORK/h2.out"
	spawn taskset -c "$TWO_CPUS" "$JAVA" -Xmx128m -cp "$jar:$CLASSES" SqlLoad \
		jdbc:h2:tcp://127.0.0.1:9092/mem:bench "$LIFETIME" >"$WORK/requests"
	wait_until test -s "$WORK/requests"
	sleep $((2 * ROUNDS))
	after=$(requests_per_second)
	for _ in $(seq $((2 * ROUNDS))); do
		before=$after
		start_tracer gcwhy "$server"
		traced=$(requests_per_second)
		stop_tracer
		after=$(requests_per_second)
		sample server "$traced" && sample server.alone "$after"
		sample server.loss "100 - 200 * $traced / ($before + $after)"
		sample server.noise "100 - 100 * $after / $before"
	done
	row "H2 server on loopback" requests/s server 0.99 untraced server.alone
	row "Throughput lost; from one untraced run to the next it is $(describe server.noise %)" % server.loss "1%"
}

# time_trace SERIES SECONDS [OPTION...]
time_trace() {
	local series=$1 seconds=$2 report=$WORK/$BASHPID.json start end
	shift 2
	rm -f "$report" "$report.rec"
	timed "$series" "$GCWHY" trace -d "$seconds" --save "$report.rec" "$@"
	"$GCWHY" report "$report.rec" -o "$report" >/dev/null 2>&1
	read -r start end < <(jq -r '"\(.start_ns) \(.end_ns)"' "$report")
	sample "$series.start" "($start - $STARTED) / 1e6"
	sample "$series.end" "($ENDED - $end) / 1e6"
}

part_latency() {
	local seconds=$((LONG / 2)) jobs=()
	start_jvm gc=200 "seconds=$LIFETIME"
	for _ in $(seq "$ROUNDS"); do
		time_trace brief 0.2 -p "$JVM"
	done
	# The long traces overlap to save time, but no two end together.
	for _ in 1 2 3; do
		time_trace long "$seconds" -p "$JVM" &
		jobs+=($!)
		sleep 1
	done
	wait "${jobs[@]}"
	row "Start to first event" ms brief.start "100 ms"
	row "End of a $seconds s trace to the report" ms long.end "200 ms"
}

part_stacks() {
	start_jvm gc=50 "seconds=$LIFETIME"
	for _ in 1 2 3; do
		time_trace stacks 1 -p "$JVM" --stacks
		time_trace plain 1 -p "$JVM"
	done
	row "\`--stacks\`: start to first event" ms stacks.start "" without plain.start
	row "\`--stacks\`: end of a 1 s trace to the report" ms stacks.end "" without plain.end
	row "\`--stacks\`: peak memory" MB stacks.memory "" without plain.memory
}

part_threads() {
	start_jvm -Xlog:os+thread=off idle=10000 gc=200 "seconds=$LIFETIME"
	for _ in 1 2 3; do
		time_trace threads 1 -p "$JVM"
	done
	row "A JVM of 10,000 threads: start to first event" ms threads.start ""
	row "A JVM of 10,000 threads: end of a 1 s trace to the report" ms threads.end ""
}

# Run in a pid namespace of its own, so that gcwhy finds only our JVM, and the sleepers end with it.
part_discovery() {
	start_jvm gc=200 "seconds=$LIFETIME"
	for _ in 1 2 3; do time_trace few 0.2; done
	for _ in $(seq 5000); do
		sleep "$LIFETIME" &
		disown
	done
	for _ in 1 2 3; do time_trace many 0.2; done
	row "Start to first event with no \`-p\`, among 5,000 processes" ms many.start "" "among 5" few.start
}
