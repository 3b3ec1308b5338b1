# shellcheck shell=bash disable=SC2034
# For tests of gcwhy watch: `load watch`, after helpers.

# Sets INSIDE to a prefix for commands that see only each other, so that no other JVM is traced.
new_pid_namespace() {
	spawn "${OWN_PIDS[@]}" sleep 600
	wait_until pgrep -x -P "$PID" sleep >init.pid
	INSIDE=(nsenter --target "$(<init.pid)" --pid --mount "--wd=$WORK")
}

# Sets WATCH, and URL if it listens.
start_watch() {
	spawn "${INSIDE[@]}" "$GCWHY" watch --dir recs "$@" >verdicts 2>watch.err
	WATCH=$PID
	wait_until grep -q 'watching for' watch.err
	URL=$(grep -o 'http://.*' watch.err || true)
}

stop_watch() {
	kill -TERM "$(pgrep -P "$WATCH" || echo "$WATCH")"
	wait "$WATCH"
}

# The sum of the series that match.
metric() {
	curl -sf --noproxy '*' "$URL" | awk -v pattern="$1" '!/^#/ && $0 ~ pattern { sum += $NF } END { print sum + 0 }'
}

metric_passes() {
	awk -v value="$(metric "$1")" -v least="$2" 'BEGIN { exit value < least }'
}
