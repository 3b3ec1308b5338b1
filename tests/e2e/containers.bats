#!/usr/bin/env bats
# JVMs in containers, and gcwhy in one, under runc.

load helpers
load facts

setup() {
	need_root
	PATH=$PATH:/usr/sbin
	need_command runc
	e2e_setup
	need_jdk 17
	public_folder
	cp "$GCWHY" "$PUBLIC"
}

# run_container JQ_FILTER COMMAND...
# The host's programs in a root of its own, where $PUBLIC is /data. The filter edits the
# specification. Sets $ID, and $INIT to the host's pid of the command.
run_container() {
	local edit=$1 bundle folder
	shift
	ID=$(head -c 32 /dev/urandom | sha256sum | cut -c 1-64)
	bundle=$PUBLIC/$ID
	mkdir -p "$bundle"/rootfs/{usr,etc,opt,data,proc,dev,sys,tmp}
	for folder in bin sbin lib lib64; do ln -s "usr/$folder" "$bundle/rootfs/$folder"; done
	chmod -R a+rX "$bundle"
	runc spec --bundle "$bundle"
	jq --arg data "$PUBLIC" --arg id "$ID" --args '
		def bind($from; $to): {source: $from, destination: $to, type: "bind", options: ["rbind"]};
		def without($kind): .linux.namespaces |= map(select(.type != $kind));
		def privileged: .process.capabilities[] = ["BPF", "PERFMON", "SYS_ADMIN", "SYS_PTRACE",
			"SYSLOG", "DAC_OVERRIDE", "SYS_NICE" | "CAP_" + .] | .process.capabilities.inheritable = [];
		.process |= (.terminal = false | .cwd = "/data" | .args = ($ARGS.positional | map(.[1:])) |
			del(.rlimits)) |
		.mounts += [("/usr", "/etc", "/opt" | bind(.; .)), bind($data; "/data"),
			{destination: "/tmp", type: "tmpfs", source: "tmpfs"}] |
		.linux.cgroupsPath = "docker-\($id).scope" | '"$edit" "${@/#/=}" \
		<"$bundle/config.json" >"$bundle/edited.json"
	mv "$bundle/edited.json" "$bundle/config.json"
	defer runc --root "$WORK/runc" delete --force "$ID"
	"${RUNC_PREFIX[@]}" runc --root "$WORK/runc" run --detach --pid-file init.pid --bundle "$bundle" \
		"$ID" </dev/null >>"$PUBLIC/out" 2>&1 3>&- || { cat "$PUBLIC/out" && return 1; }
	INIT=$(<init.pid)
	# From another time namespace, runc takes a live container for a dead one.
	adopt "$INIT"
}

OWN_USERS='.linux |= (.namespaces += [{type: "user"}] |
	.uidMappings = [{containerID: 0, hostID: 100000, size: 65536}] | .gidMappings = .uidMappings)'

start_contained_jvm() {
	local edit=$1
	shift
	CLASSES=/data/classes java_command --log /data/gc.log live=1 gc=50 ready=/data/ready "$@"
	run_container "$edit" "${JAVA_COMMAND[@]}"
	JVM=$INIT
	wait_until test -e "$PUBLIC/ready"
}

# The VM thread of Serial does all of a pause's work, so a misplaced pause finds it asleep.
PAUSES_ARE_PLACED='.jvms[0] | .pauses.count > 0 and ([.phases[] | select(.kind == "pause")] |
	(map(.threads[] | select(.role == "vm") | .blocked_ms) | add) < (map(.wall_ms) | add) / 4)'

await_contained_trace() {
	wait_until is_gone "$INIT"
	cp "$PUBLIC"/{trace.rec,report.json} . || { cat "$PUBLIC/out" && return 1; }
}

@test "a JVM in its own pid, mount, user and time namespaces is traced from the host" {
	[[ -e /proc/self/ns/time ]] || skip "this kernel has no time namespaces"
	RUNC_PREFIX=(unshare --time --fork --monotonic 86400 --boottime 3600)
	start_contained_jvm "$OWN_USERS | .linux.resources.cpu = {quota: 180000, period: 100000}" --gc serial
	start_trace -p "$JVM"
	await_records 5
	stop_trace
	assert_json report.json ".jvms[0].pid == $JVM and ($PAUSES_ARE_PLACED)"
	assert_facts '.sources[-1].path == "/data/gc.log" and any(.threads[]; .name == "VM Thread") and
		.limits[-1].cpu_groups[0].quota_us == 180000 and (.jvms[-1] |
		.monotonic_offset_ns == 86400e9 and .uptime_zero_error_ns == 0 and
		(.uptime_zero_ns - .born_ns | fabs) < 60e9 and (.hsperfdata_path | endswith("/1")))'
	assert_contains "$("$GCWHY" doctor -p "$JVM")" "docker container ${ID:0:12}"
}

@test "a contained log is followed through rotation, and no symlink leads to a host file" {
	mkdir -m 755 "$PUBLIC/logs" host
	start_contained_jvm . --gc serial --log none \
		'-Xlog:gc*:file=/data/logs/gc.log::filecount=500,filesize=3k'
	start_trace -p "$JVM"
	await_records 10
	kill -STOP "$JVM"
	stop_trace
	assert_no_gap

	# The host has a GC log of its own, and the container points every name at it.
	echo "[0.001s][info][gc] GC(0) Pause Full (Host Secret) 9M->1M(20M) 1.000ms" >host/gc.log
	mv "$PUBLIC/logs" "$PUBLIC/moved"
	ln -s "$WORK/host" "$PUBLIC/logs"
	rm "$PUBLIC"/moved/*
	ln -s "$WORK/host/gc.log" "$PUBLIC/moved/gc.log.499"
	ln -s "$WORK/host/gc.log" "$PUBLIC/moved/gc.log"
	trace_jvm 0.2
	run -0 "$FACTS" trace.rec text
	refute_contains "$output" "Host Secret"
	run -1 "$GCWHY" trace -p "$JVM" -d 0.2 --log /data/logs/gc.log
	assert_contains "$output" "No such file"
}

@test "from a container with the host's pids, gcwhy traces another container's JVM" {
	start_contained_jvm '.linux.resources.cpu = {quota: 180000, period: 100000}' --gc serial
	[[ ! -e /proc/self/ns/time ]] || RUNC_PREFIX=(unshare --time --fork --monotonic 7200 --boottime 60)
	run_container 'privileged | without("pid") | without("cgroup") |
		.mounts |= map(select(.destination | startswith("/sys") | not)) + [bind("/sys"; "/sys")]' \
		./gcwhy trace -p "$JVM" -d 1.5 --save trace.rec -o report.json
	await_contained_trace
	assert_json report.json ".jvms[0].pid == $JVM and ($PAUSES_ARE_PLACED)"
	assert_facts '(.hosts[0].sampled | not) and .limits[-1].cpu_groups[0].quota_us == 180000'
}

@test "in a container with pids of its own, gcwhy finds the JVM beside it" {
	CLASSES=/data/classes java_command --gc serial --log /data/gc.log live=1 gc=50 ready=ready
	# shellcheck disable=SC2016
	run_container 'privileged | .linux.resources.cpu = {quota: 180000, period: 100000}' bash -c '
		"$@" & echo $! >pid
		until [[ -e ready ]]; do sleep 0.02; done
		./gcwhy trace -d 1.5 --save trace.rec -o report.json' - "${JAVA_COMMAND[@]}"
	await_contained_trace
	assert_json report.json "[.jvms[].pid] == [$(<"$PUBLIC/pid")] and ($PAUSES_ARE_PLACED)"
	assert_facts '(.hosts[0].sampled | not) and .limits[-1].cpu_groups[0].quota_us == 180000'
}

@test "from a cgroup namespace of its own, gcwhy finds the limits through process 1" {
	local limited aside
	limited=$(new_cgroup cpu)
	aside=$(new_cgroup cpu)
	cgroup_quota "$limited" 180000
	java_command --cgroup "$limited" live=1 ready=ready
	# shellcheck disable=SC2016
	TRACE=("${IN_CGROUP[@]}" "$aside" unshare --cgroup --mount sh -c
		'mount -t tmpfs none /sys/fs/cgroup && exec "$0" trace -d 0.2 --save trace.rec' "$GCWHY")
	"${OWN_PIDS[@]}" bash -c "${JAVA_COMMAND[*]@Q} &
		until [[ -e ready ]]; do sleep 0.02; done
		${TRACE[*]@Q} || exit"
	assert_facts ".limits[-1].cpu_groups[0] | .quota_us == 180000 and (.path | endswith(\"${limited##*/}\"))"
}
