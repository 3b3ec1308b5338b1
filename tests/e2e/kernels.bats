#!/usr/bin/env bats
# Debian's kernels under QEMU: both cgroup versions, throttling of whole groups, and all that needs
# swap, memory limits or a change to the machine.

load helpers

in_vm() {
	need_command qemu-system-x86_64 cpio depmod
	[[ $(uname -m) == x86_64 ]] || skip "the test VM runs this machine's programs, and is an x86-64"
	run -0 "$ROOT/tools/vm/run" --timeout 240 "$@"
}

# guest_test FILE NAME_PATTERN VM_OPTION...
guest_test() {
	in_vm "${@:3}" bats --tap --filter "$2" "$ROOT/tests/$1"
	assert_contains "$output" $'1..1\nok 1'
	refute_contains "$output" '# skip'
}

# guest_incident NAME VM_OPTION...
guest_incident() {
	in_vm "${@:2}" "$ROOT/tools/lab/incident" "$1" --check
}

@test "6.1, cgroup v1: quota" {
	guest_incident quota --kernel 6.1 --cgroup 1
}

@test "6.1, cgroup v2: an ancestor's quota" {
	guest_incident quota-ancestor --kernel 6.1
}

@test "6.1, cgroup v1: neighbour" {
	guest_incident neighbour --kernel 6.1 --cgroup 1
}

@test "6.1, cgroup v1: swap" {
	guest_incident swap --kernel 6.1 --cgroup 1
}

@test "6.1, 8 CPUs: workers agree with schedstat" {
	GCWHY_TEST_CPUS=8 guest_test e2e/accounting.bats "Parallel's workers" --kernel 6.1 --cpus 8
}

@test "6.12: workers agree with schedstat" {
	guest_test e2e/accounting.bats "G1's workers"
}

@test "6.12, cgroup v2: quota" {
	guest_incident quota
}

@test "6.12, cgroup v2: neighbour" {
	guest_incident neighbour
}

@test "6.12, cgroup v2: memory.high" {
	guest_incident memory-high
}

@test "6.12, cgroup v2: slow disk" {
	guest_incident perfdata-slow
}

@test "6.12, cgroup v2: freezer" {
	guest_incident freezer
}

@test "6.12, cgroup v2: the JVM's limits are read" {
	guest_test e2e/jvm.bats limits
}

@test "6.12: a CPU goes offline and comes back" {
	guest_test vm/machine.bats offline
}

@test "6.1: the wall clock steps" {
	guest_test vm/machine.bats "wall clock" --kernel 6.1
}
