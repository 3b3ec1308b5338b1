#!/usr/bin/env bats
# Each of the lab's incidents once. tools/lab/score runs them on all JDKs and collectors.

load helpers

# incident NAME JDK COLLECTOR
incident() {
	need_root
	need_cpus 2
	need_jdk "$2"
	run "$ROOT/tools/lab/incident" "$1" --jdk "$2" --gc "$3" --check
	((status != 77)) || skip "$output"
	((status == 0))
}

@test "incident: healthy" {
	incident healthy 17 g1
}

@test "incident: neighbour" {
	incident neighbour 17 parallel
}

@test "incident: short-lived" {
	incident short-lived 11 g1
}

@test "incident: realtime" {
	incident realtime 21 serial
}

@test "incident: quota" {
	incident quota 17 g1
}

@test "incident: quota-ancestor" {
	incident quota-ancestor 8 cms
}

@test "incident: quota-app" {
	incident quota-app 25 parallel
}

@test "incident: app-threads" {
	incident app-threads 17 shenandoah
}

@test "incident: jit" {
	incident jit 17 g1
}

@test "incident: too-many-threads" {
	incident too-many-threads 17 parallel
}

@test "incident: stacked" {
	incident stacked 21 g1
}

@test "incident: log-pipe" {
	incident log-pipe 17 g1
}

@test "incident: log-slow-disk" {
	incident log-slow-disk 8 parallel
}

@test "incident: log-frozen-disk" {
	incident log-frozen-disk 17 serial
}

@test "incident: perfdata-slow" {
	incident perfdata-slow 17 parallel
}

@test "incident: perfdata-frozen" {
	incident perfdata-frozen 11 g1
}

@test "incident: sigstop" {
	incident sigstop 17 g1
}

@test "incident: freezer" {
	incident freezer 25 zgc
}

@test "incident: counted-loop" {
	incident counted-loop 17 parallel
}

@test "incident: heap-regrow" {
	incident heap-regrow 17 g1
}

@test "incident: starved-cycle" {
	incident starved-cycle 17 zgc
}

@test "incident: explicit-gc" {
	incident explicit-gc 8 cms
}

@test "incident: humongous" {
	incident humongous 17 g1
}

@test "incident: metaspace" {
	incident metaspace 17 parallel
}

@test "incident: finalizers" {
	incident finalizers 17 g1
}

@test "incident: code-cache" {
	incident code-cache 21 serial
}

@test "incident: gc-locker" {
	incident gc-locker 17 parallel
}

@test "incident: decoy-other-cpu" {
	incident decoy-other-cpu 17 parallel
}

@test "incident: decoy-quota" {
	incident decoy-quota 21 zgc
}

@test "incident: decoy-hog-name" {
	incident decoy-hog-name 8.0.112 parallel
}

@test "incident: two-causes" {
	incident two-causes 17 g1
}

@test "the printed advice cures a quota, too many threads and a slow log" {
	need_root
	need_cpus 2
	"$ROOT/tools/lab/prove" advice
}

@test "an interrupted incident leaves no process, cgroup or filesystem behind" {
	need_root
	need_cpus 2
	spawn env TMPDIR="$WORK" "$ROOT/tools/lab/incident" log-frozen-disk --hold --seconds 60 2>staged
	wait_until grep -q Staged staged
	jvm=$(sed -E 's/.*\(pid ([0-9]+),.*/\1/' staged)
	shelter=$(cgroup_root cpu)$(grep -om 1 '/gcwhy-lab-[^/]*/app.slice' "/proc/$jvm/cgroup")
	[[ -d $shelter ]]
	grep -q "$WORK" /proc/mounts

	kill -TERM "$PID"
	wait_until is_gone "$PID"
	is_gone "$jvm"
	[[ ! -d ${shelter%/*} ]]
	run -1 grep "$WORK" /proc/mounts
	run ! compgen -G "$WORK/gcwhy-lab-*"
}
