#!/usr/bin/env bats
# gcwhy report on a log alone.

load helpers

@test "the pasted CMS log is read as whole-process time and yielding" {
	need_shared cases/cms-pasted.log
	local cases=$ROOT/../shared/cases text
	text=$("$GCWHY" report "$cases/cms-pasted.log" | tr -s ' \n' ' ')
	assert_contains "$text" "whole process, which kept 6.7 CPUs busy"
	assert_contains "$text" "18.2 s gap is yielding"
	assert_contains "$text" "hide inside the 25.2 s: only a trace can show or exclude it"

	text=$("$GCWHY" report "$cases/cms-pasted.log" --threads "$cases/cms-threads.txt" | tr -s ' \n' ' ')
	assert_contains "$text" "8 pause workers, 2 concurrent workers and 1 control thread"
	assert_contains "$text" "2 concurrent workers account for at most 50.4 s"
}

@test "a log of waiting gives an inference, the alternatives and the proof" {
	cat >gc.log <<-EOF
		1.000: [GC (Allocation Failure) [PSYoungGen: 900K->9K(999K)] 999K->99K(9999K), 0.0200000 secs] [Times: user=0.04 sys=0.00, real=0.02 secs]
		2.000: [GC (Allocation Failure) [PSYoungGen: 900K->9K(999K)] 999K->99K(9999K), 3.0000000 secs] [Times: user=0.04 sys=0.00, real=3.00 secs]
	EOF
	"$GCWHY" report gc.log >text
	[[ $(wc -L <text) -le 100 ]]
	assert_contains "$(<text)" "SERIOUS  The GC was kept waiting"
	assert_contains "$(<text)" "inference"
	assert_contains "$(<text)" "be: quota"
	assert_contains "$(<text)" "gcwhy trace -p"

	run -0 "$GCWHY" report gc.log --gc 0
	assert_contains "$output" "too coarse"
	run -1 "$GCWHY" report gc.log --gc 7
	assert_contains "$output" "no GC(7)"
	run -1 "$GCWHY" report gc.log --threads gc.log
	assert_contains "$output" "names no GC thread"
}
