# shellcheck shell=bash disable=SC2034
# Cgroups of our own, the same way under v1 and v2.

# A prefix: "${IN_CGROUP[@]}" DIR COMMAND... runs the command in that cgroup, under the same pid.
IN_CGROUP=(sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"')

cgroup_root() {
	findmnt -nft cgroup -O "$1" -o TARGET || findmnt -nft cgroup2 -o TARGET
}

is_cgroup_v2() {
	[[ -f $1/cgroup.controllers ]]
}

# Whatever is still inside was started by us. A frozen task cannot die, so thaw it first.
cgroup_remove() {
	local pid
	[[ -d $1 ]] || return 0
	cgroup_thaw "$1" 2>/dev/null || true
	while read -r pid; do
		((pid == $$)) || kill -KILL "$pid" 2>/dev/null || true
	done <"$1/cgroup.procs"
	rmdir "$1" 2>/dev/null
}

new_cgroup() {
	local controller=$1 parent=${2:-} dir
	[[ -n $parent ]] || parent=$(cgroup_root "$controller") || return
	if is_cgroup_v2 "$parent" && [[ $controller != freezer ]]; then
		echo "+${controller/blkio/io}" >"$parent/cgroup.subtree_control" || return
	fi
	if [[ -n ${3:-} ]]; then
		dir=$parent/$3
		mkdir "$dir" || return
	else
		dir=$(mktemp -d "$parent/gcwhy-lab-XXXXXX") && chmod 755 "$dir" || return
	fi
	defer wait_until cgroup_remove "$dir"
	echo "$dir"
}

cgroup_quota() {
	local dir=$1 quota_us=$2 period_us=${3:-100000}
	if is_cgroup_v2 "$dir"; then
		echo "$quota_us $period_us" >"$dir/cpu.max"
	else
		echo "$period_us" >"$dir/cpu.cfs_period_us"
		echo "${quota_us/max/-1}" >"$dir/cpu.cfs_quota_us"
	fi
}

# 100 is the default, and 10000 the most.
cgroup_weight() {
	if is_cgroup_v2 "$1"; then
		echo "$2" >"$1/cpu.weight"
	else
		echo $(($2 * 1024 / 100)) >"$1/cpu.shares"
	fi
}

cgroup_move() {
	echo "$2" >"$1/cgroup.procs"
}

cgroup_freeze() {
	defer cgroup_thaw "$1"
	if is_cgroup_v2 "$1"; then echo 1 >"$1/cgroup.freeze"; else echo FROZEN >"$1/freezer.state"; fi
}

cgroup_thaw() {
	if is_cgroup_v2 "$1"; then echo 0 >"$1/cgroup.freeze"; else echo THAWED >"$1/freezer.state"; fi
}
