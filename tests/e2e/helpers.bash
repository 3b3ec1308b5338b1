# shellcheck shell=bash disable=SC2034
# Helpers for the end-to-end tests: `load helpers`. Run one file with `make all lab && bats FILE`.
#
# Each test starts in $WORK, an empty directory of its own. Whatever the helpers start or create is
# removed after it. A file with its own setup or teardown calls e2e_setup or cleanup from there.
#
#   $GCWHY $ROOT $BUILD $CLASSES    the binary, the checkout, build/, the compiled workloads
#   ${CPUS[@]}                      the CPUs that the test may use
#
#   need_root, need_cpus N, need_command NAME..., need_shared PATH     skip, saying why
#   need_jdk N          the same; selects 8.0.112, 8, 11, 17 (the default), 21 or 25; sets $JAVA
#   collectors_of N     prints a list
#
#   start_jvm [--gc NAME] [--log FILE|stdout|none] [--out FILE] [--cpus LIST] [--cgroup DIR]
#             [-JVM_FLAG...] [NAME=VALUE...]
#       Starts tools/lab/java/Workload.java, which lists the NAMEs, and waits until it is ready.
#       The default is G1, 128 MB, a few young pauses a second. Sets $JVM (its pid), $GC_LOG and
#       $JVM_OUT. Collectors: serial parallel cms g1 zgc zgc-gen shenandoah shenandoah-gen.
#   java_command ...    the same arguments, but only sets ${JAVA_COMMAND[@]} and $GC_LOG
#   start_hogs N CPUS [PREFIX...]   busy processes pinned to CPUS; adds their pids to ${HOGS[@]}
#   spawn COMMAND...    runs it in the background, to be killed afterwards; sets $PID
#   "${OWN_PIDS[@]}" COMMAND...     runs it where it sees no JVM but those that it starts
#   adopt PID           has a process that was started otherwise killed afterwards
#   defer COMMAND...    runs it afterwards; the last deferred runs first
#   wait_until COMMAND...           polls for up to 30 s, as in `wait_until is_gone "$PID"`
#
#   dir=$(new_cgroup cpu|freezer|memory|blkio [PARENT_DIR [NAME]])     v1 or v2
#   cgroup_quota DIR QUOTA_US|max [PERIOD_US], cgroup_weight DIR N, cgroup_move DIR PID,
#   cgroup_freeze DIR, cgroup_thaw DIR; "${IN_CGROUP[@]}" DIR COMMAND... starts a command inside
#
#   trace_jvm SECONDS [OPTION...]   traces $JVM into trace.rec and report.json
#   start_trace [OPTION...]         the same in the background, until stop_trace; sets $TRACE
#   burst                           eight collections, in a JVM started with burst=$WORK/burst
#   assert_json FILE [JQ_OPTION...] FILTER     the filter gives true, and nothing else
#   assert_contains TEXT PART, refute_contains TEXT PART

bats_require_minimum_version 1.5.0

# shellcheck source=tools/lab/lib.bash
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/lab/lib.bash"

# A JVM deletes the hsperfdata files of pids that it cannot see, so it gets a folder of its own.
OWN_PIDS=(unshare --pid --fork --mount-proc --kill-child sh -c
	'mkdir -p "$0" && mount -t tmpfs -o mode=755 none "$0" && exec "$@"' /tmp/hsperfdata_root)

e2e_setup() {
	WORK=$BATS_TEST_TMPDIR
	cd "$WORK" && build_lab
}

setup() {
	e2e_setup
}

teardown() {
	cleanup
}

need_root() {
	((EUID == 0)) || skip "needs root"
}

need_cpus() {
	((${#CPUS[@]} >= $1)) || skip "needs $1 CPUs"
}

need_command() {
	local name
	for name; do
		command -v "$name" >/dev/null || skip "$name is not installed"
	done
}

need_shared() {
	[[ -e $ROOT/../shared/$1 ]] || skip "../shared/$1 is not beside the checkout"
}

need_jdk() {
	use_jdk "$1" || skip "JDK $1 is not installed: tools/install-jdks adds it"
}

trace_jvm() {
	local seconds=$1
	shift
	rm -f trace.rec report.json
	"$GCWHY" trace -p "$JVM" -d "$seconds" --save trace.rec -o report.json "$@"
}

has_recorded_jvm() {
	"$GCWHY" report trace.rec -f json 2>/dev/null | jq -es '.[0].jvms[0].threads[0]' >/dev/null
}

start_trace() {
	rm -f trace.rec report.json
	spawn "$GCWHY" trace -p "$JVM" -d 300 --save trace.rec -o report.json "$@"
	TRACE=$PID
	wait_until has_recorded_jvm
}

stop_trace() {
	kill -INT "$TRACE"
	wait "$TRACE"
}

# Has a JVM that was started with burst="$WORK/burst" collect eight times.
burst() {
	touch "$WORK/burst"
	wait_until test ! -e "$WORK/burst"
}

assert_json() {
	local file=$1 result
	shift
	result=$(jq -c "$@" "$file") && [[ $result == true ]] && return
	echo "expected true of $file, got '$result': $*" >&2
	jq -c 'if type == "object" and .jvms then .jvms[] | {pid, verdict, pauses} else . end' "$file" | cut -c 1-2000 >&2
	return 1
}

assert_contains() {
	[[ $1 == *"$2"* ]] && return
	printf 'expected "%s" in:\n%s\n' "$2" "$1" >&2
	return 1
}

refute_contains() {
	[[ $1 != *"$2"* ]] && return
	printf 'did not expect "%s" in:\n%s\n' "$2" "$1" >&2
	return 1
}
