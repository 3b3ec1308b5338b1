# shellcheck shell=bash disable=SC2034
# For tests that look inside a recording, or act while a trace runs: `load facts`, after helpers.
#
#   start_trace OPTION...   traces into trace.rec and report.json until stop_trace; sets $TRACER
#   await_records [N]       waits until the recording holds N more pauses (1)
#   assert_facts [JQ_OPTION...] FILTER     as assert_json, on what build/tests/facts prints
#   assert_no_gap           the recording has each GC once, from its first to its last

FACTS=$BUILD/tests/facts
# A command that ends by executing its arguments, to start gcwhy under.
TRACE_PREFIX=()

start_trace() {
	rm -f trace.rec report.json
	spawn "${TRACE_PREFIX[@]}" "$GCWHY" trace --save trace.rec -o report.json "$@" 2>trace.err
	TRACER=$PID
	wait_until has_facts '.sources != []'
}

await_trace() {
	wait_until is_gone "$TRACER"
	wait "$TRACER" || { cat trace.err >&2 && return 1; }
}

stop_trace() {
	kill -INT "$TRACER"
	await_trace
}

has_facts() {
	[[ $("$FACTS" trace.rec 2>/dev/null | jq "$@") == true ]]
}

assert_facts() {
	"$FACTS" trace.rec >facts.json
	assert_json facts.json "$@" && return
	jq -c '.jvms[-1], .sources[], .notes[], .limits[-1]' facts.json | cut -c 1-2000 >&2
	return 1
}

# JDK 8 numbers its collections under -XX:+PrintGCID.
recorded_ids() {
	"$FACTS" trace.rec text 2>/dev/null |
		sed -nE 's/.*GC\(([0-9]+)\) Pause .*ms$/\1/p; s/^[0-9.]+: #([0-9]+): \[(Full )?GC.*/\1/p'
}

has_records() {
	(($(recorded_ids | wc -l) >= $1))
}

await_records() {
	wait_until has_records $(($(recorded_ids | wc -l) + ${1:-1}))
}

assert_no_gap() {
	local ids
	ids=$(recorded_ids)
	[[ -n $ids ]] && diff <(echo "$ids") <(seq "${ids%%$'\n'*}" "${ids##*$'\n'}")
}

# A folder that other users can enter, with a copy of the workloads.
public_folder() {
	PUBLIC=$(mktemp -d /tmp/gcwhy-test-XXXXXX)
	defer rm -rf "$PUBLIC"
	cp -r "$CLASSES" "$PUBLIC/classes"
	chmod -R a+rX "$PUBLIC"
	chmod 1777 "$PUBLIC"
}
