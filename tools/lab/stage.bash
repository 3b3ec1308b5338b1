# shellcheck shell=bash disable=SC2034
# The props from which incidents.bash and cases.bash build their incidents.
#
# Everything runs under one cgroup of high weight, the shelter, so that other work on the host
# barely touches the JVM and the staged cause is the only one:
#
#   gcwhy-lab-XXXXXX/{app.slice/jvm.service, backup.service, props, lab}

# shellcheck source=tools/lab/lib.bash
source "$(dirname "${BASH_SOURCE[0]}")/lib.bash"

# The JVM gets the last two CPUs, or the last one.
ONE_CPU=${CPUS[-1]}
OTHER_CPU=${CPUS[*]: -2:1}
TWO_CPUS=$OTHER_CPU,$ONE_CPU
# Megabytes, for a full collection of some tens of milliseconds.
LIVE=$((28 / SLOWDOWN ** 3))
EXTRA=()
# The exit status for a wrong verdict.
WRONG=3
PATH=$PATH:/usr/sbin

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# Status 77 tells a test to skip.
unable() {
	echo "${0##*/}: $*" >&2
	exit 77
}

misuse() {
	echo "${0##*/}: $1; see --help" >&2
	exit 2
}

# Makes $WORK, and sees that it and all else goes away however the script ends.
open_lab() {
	((EUID == 0)) || die "needs root, for cgroups and tracing: run it with sudo"
	build_lab
	WORK=$(mktemp -d -t gcwhy-lab-XXXXXX)
	trap 'trap "" INT TERM HUP PIPE; cleanup; rm -rf --one-file-system "$WORK"' EXIT
	trap 'exit 130' INT
	trap 'exit 143' TERM HUP PIPE
}

build_shelter() {
	# Two incidents at once would be each other's neighbours.
	mkdir -p /run/lock
	exec 8>/run/lock/gcwhy-lab
	flock 8
	SHELTER=$(new_cgroup cpu) || unable "cannot make a cgroup here"
	# The test VM has nothing else to run but kernel threads, which its I/O needs.
	[[ -n ${GCWHY_VM:-} ]] || cgroup_weight "$SHELTER" 10000
	SLICE=$(new_cgroup cpu "$SHELTER" app.slice)
	SERVICE=$(new_cgroup cpu "$SLICE" jvm.service)
	# This shell and gcwhy move in too, or the hogs would starve them.
	local ours
	ours=$(new_cgroup cpu "$SHELTER" lab)
	defer cgroup_move "${SHELTER%/*}" $$
	cgroup_move "$ours" $$
	JOIN=(--cgroup "$SERVICE")
	HOGS=() GUILTY=()
}

# Sets $CONTROL to where the JVM's limits of that controller are written. Call it before `jvm`.
control() {
	if ! is_cgroup_v2 "$SERVICE"; then
		CONTROL=$(new_cgroup "$1")
		JOIN+=(--cgroup "$CONTROL")
		return
	fi
	CONTROL=$SERVICE
	local dir
	for dir in "${SHELTER%/*}" "$SHELTER" "$SLICE"; do
		[[ $1 == freezer ]] || echo "+${1/blkio/io}" >"$dir/cgroup.subtree_control"
	done
}

nap() {
	sleep "$(($1 * SLOWDOWN))e-3"
}

# Starts the JVM under test and lets it warm up. By default it spends about a fifth of its time in
# collections of some tens of milliseconds, and takes no page faults.
jvm() {
	start_jvm "${JOIN[@]}" --gc "$GC" --cpus "$TWO_CPUS" -XX:+AlwaysPreTouch \
		"live=$LIVE" alloc=$((50 / SLOWDOWN ** 2)) gc=$((100 * SLOWDOWN)) \
		"seconds=$LIFETIME" "$@" "${EXTRA[@]}"
	nap 400
}

# hogs CPU_LIST [HOG_OPTION...]: a hog on each CPU, in a service with four times the JVM's weight.
hogs() {
	local cpu cpus=$1
	shift
	BACKUP=$(new_cgroup cpu "$SHELTER" backup.service)
	cgroup_weight "$BACKUP" "${HOG_WEIGHT:-400}"
	for cpu in ${cpus//,/ }; do
		spawn "${IN_CGROUP[@]}" "$BACKUP" taskset -c "$cpu" "$BUILD/lab/hog" -n backup "$@" \
			"$LIFETIME" >>"$WORK/children"
		HOGS+=("$PID")
	done
}

# Runs a function again and again while the JVM lives. Its cgroup takes its children along when it
# is removed, so none can act after the clean-up.
keep_doing() {
	[[ -d $SHELTER/props ]] || new_cgroup cpu "$SHELTER" props >/dev/null
	(
		cgroup_move "$SHELTER/props" "$BASHPID"
		until is_gone "$JVM"; do "$@"; done
	) 3>&- &
	adopt $!
}

# pin_threads CPU PATTERN
pin_threads() {
	local tid
	while read -r tid; do
		taskset -pc "$1" "$tid" >/dev/null
	done < <(grep -lE "$2" /proc/"$JVM"/task/*/comm | cut -d / -f 5)
}

# A small filesystem of our own, in memory, on $DEVICE at $DISK. Arguments go to mount.
make_disk() {
	local image
	image=$(mktemp -p /dev/shm gcwhy-lab-XXXXXX)
	defer rm -f "$image"
	truncate -s 32M "$image"
	mkfs.ext4 -q -b 4096 -O ^has_journal "$image"
	DEVICE=$(losetup --find --show "$image") || unable "there is no loop device here"
	defer losetup --detach "$DEVICE"
	# As on RAID and checksumming devices, a page may not change while it is being written.
	local stable=/sys/block/${DEVICE##*/}/queue/stable_writes
	defer sh -c "echo $(<"$stable") >$stable"
	echo 1 >"$stable"
	DISK=$WORK/disk
	mkdir "$DISK"
	mount "$@" "$DEVICE" "$DISK"
	defer wait_until umount "$DISK"
}

# Limits the bytes a second written to $DEVICE from the cgroup $CONTROL; "max" lifts the limit.
throttle_disk() {
	local number
	number=$(<"/sys/block/${DEVICE##*/}/dev")
	if is_cgroup_v2 "$CONTROL"; then
		echo "$number wbps=$1" >"$CONTROL/io.max"
	else
		echo "$number ${1/max/0}" >"$CONTROL/blkio.throttle.write_bps_device"
	fi
}

slow_down_disk() {
	defer throttle_disk max
	throttle_disk "$1"
}

# fsfreeze acts on whichever filesystem holds the path, so make sure that it is ours.
freeze_disk() {
	(cd "$DISK" && mountpoint -q . && fsfreeze "$1" .) 2>/dev/null
}

snapshot_disk() {
	freeze_disk --freeze
	nap 250
	freeze_disk --unfreeze
	nap 80
}

keep_snapshotting() {
	defer freeze_disk --unfreeze
	keep_doing snapshot_disk
}

# The next JVM keeps its hsperfdata file on $DISK, and no other JVM does.
perfdata_on_disk() {
	install -d -m 755 "$DISK/perf" /tmp/hsperfdata_root
	JVM_PREFIX=(unshare -m sh -c 'mount --bind "$0" /tmp/hsperfdata_root && exec "$@"' "$DISK/perf")
}

# Makes $PIPE, whose reader takes 4 KB at a time and then dawdles.
make_slow_pipe() {
	PIPE=$WORK/pipe
	mkfifo "$PIPE"
	spawn perl -e 'open(PIPE, "<", $ARGV[0]) or die;
		select(undef, undef, undef, $ARGV[1]) while sysread(PIPE, $_, 4096)' "$PIPE" "$((100 * SLOWDOWN))e-3"
}

fill_pipe() {
	spawn yes "application output" >"$PIPE"
}

# Fails an incident that did not come about, since any verdict on it would mean nothing.
confirm() {
	"${@:2}" || die "the incident was not staged: $1"
}

# Prints the ticks that a CPU has spent idle, and in all.
cpu_ticks() {
	awk -v name="cpu$1" '$1 == name { print $5 + $6, $2 + $3 + $4 + $5 + $6 + $7 + $8 + $9 }' /proc/stat
}

has_throttled() {
	grep -q '^nr_throttled [1-9]' "$1/cpu.stat"
}

# Traces the JVM for $DURATION seconds into the recording $1; the other arguments go to gcwhy.
trace_into() {
	local recording=$1
	shift
	rm -f "$recording"
	"$GCWHY" trace -p "$JVM" -d "$DURATION" --save "$recording" "$@"
}

# judge TRUTH <REPORT: prints one line of JSON, and fails if the verdict is wrong.
judge() {
	local result
	result=$(jq -c --slurpfile truth "$1" -f "$ROOT/tools/lab/judge.jq") || die "the report cannot be judged"
	echo "$result"
	jq -es '.[0].faults == []' <<<"$result" >/dev/null || return $WRONG
}

# Prints the path with the first number after it that is not taken.
unused_name() {
	local number=1
	while [[ -e $1-$number ]]; do number=$((number + 1)); done
	echo "$1-$number"
}
