#!/usr/bin/env bats
# A recording of every released format version must open, whole.

load helpers

# The lab's `neighbour` incident with --stacks, on JDK 17 and Linux 6.12 under QEMU.
OLD=$BATS_TEST_DIRNAME/../data/version-1.rec

@test "a recording of version 1 opens whole" {
	"$GCWHY" report "$OLD" -o report.json
	assert_json report.json '.events == 10706 and .lost_events == 0 and (.notes // []) == []'
	assert_json report.json '.jvms[0] | .pid == 210 and .pauses.count == 20 and .pauses.total_ms == 9788.178'
	assert_json report.json '.jvms[0].verdict | .cause == "other_process" and [.culprits[0, 1].pid] == [263, 265]'
	assert_json report.json '.jvms[0].threads[] | select(.tid == 225)
		| .name == "GC Thread#0" and (.on_cpu_ms | round) == 1455 and (.runqueue_ms | round) == 6755'
	run -0 "$GCWHY" report "$OLD" -f folded --flame stacks
	assert_contains "$output" G1FullGCMarkTask::work
}

@test "the first screen has the verdict, the culprit and the cure, in 100 columns" {
	cp "$OLD" old.rec
	run -0 "$GCWHY" report old.rec
	assert_contains "$output" "SERIOUS  Other processes starved the GC: 7.7 s of 10.4 s paused"
	assert_contains "$output" "WHO HAD THE CPU  94% backup x2 (backup.service)"
	assert_contains "$output" "Cap or move backup.service, or raise this JVM's cpu.weight (now 100)."
	(($(wc -L <<<"$output") <= 100))
}

@test "--gc shows one collection thread by thread, and says when there is no such one" {
	run -0 "$GCWHY" report "$OLD" --gc 16
	assert_contains "$output" "GC(16) Pause Full"
	assert_contains "$output" "225 GC Thread#0"
	refute_contains "$output" "GC(15)"
	run -1 "$GCWHY" report "$OLD" --gc 9999
	assert_contains "$output" "there is no GC(9999)"
}

@test "sizes that a recording claims are bounded" {
	# A header, and a chunk that claims 4 GB.
	{ head -c 24 "$OLD" && printf '\xff\xff\xff\xff' && tail -c +29 "$OLD"; } >huge.rec
	run -1 prlimit --as=$((200 << 20)) "$GCWHY" report huge.rec
	assert_contains "$output" damaged
	run -0 prlimit --as=$((200 << 20)) "$GCWHY" report "$OLD"
}

@test "a command that outlives its trace is left running" {
	need_root
	java_command
	"$GCWHY" trace -d 1.5 --save trace.rec -o report.json -- "${JAVA_COMMAND[@]}" >/dev/null 2>errors.txt 3>&-
	pid=$(jq '.jvms[0].pid' report.json)
	adopt "$pid"
	assert_contains "$(<errors.txt)" "(pid $pid) is still running"
	kill -0 "$pid"
}
