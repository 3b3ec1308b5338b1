#!/usr/bin/env bats
# The static binaries and packages of `make dist`, outside the checkout.

load helpers

setup_file() {
	if [[ $(uname -m) == x86_64 ]] && command -v aarch64-linux-gnu-gcc >/dev/null; then
		make -sC "$ROOT" dist
	fi
}

need_dist() {
	DIST=$BUILD/dist
	[[ -f $DIST/SHA256SUMS ]] || skip "make dist needs an x86-64 machine and gcc-aarch64-linux-gnu"
}

@test "the binaries are static and under 6 MB" {
	need_dist
	for binary in "$DIST"/gcwhy-linux-{amd64,arm64}; do
		(($(stat -c %s "$binary") < 6000000))
		run -0 readelf --program-headers --dynamic "$binary"
		refute_contains "$output" INTERP
		refute_contains "$output" NEEDED
	done
}

@test "the .deb's binary traces a JVM, and reports with no other file on the machine" {
	need_dist
	need_root
	dpkg-deb -x "$DIST"/gcwhy_*_amd64.deb root
	ls root/usr/share/{man/man1/gcwhy.1.gz,bash-completion/completions/gcwhy,zsh/vendor-completions/_gcwhy}
	ls root/usr/share/doc/gcwhy/licences/{README,libbpf-dev,libelf-dev,libmicrohttpd,libc6,LGPL-2.1}
	start_jvm gc=50
	GCWHY=root/usr/bin/gcwhy trace_jvm 1 --stacks
	assert_json report.json '.sampled == false and .jvms[0].pauses.count > 0'

	cp trace.rec root/
	gzip <"$GC_LOG" >root/gc.log.gz
	zip -qj root/gc.zip "$GC_LOG"
	for input in trace.rec gc.log.gz gc.zip; do
		chroot root /usr/bin/gcwhy report "/$input" -f json >alone.json
		assert_json alone.json '.jvms[0].pauses.count > 0'
	done
}

@test "the arm64 binary traces a JVM on Debian's arm64 kernel" {
	need_dist
	need_command qemu-system-aarch64
	mkdir out
	"$ROOT/tools/vm/run" --arch arm64 --kernel 6.1 --timeout 240 --share out \
		"$DIST/gcwhy-linux-arm64" trace --save "$WORK/out/trace.rec" -o "$WORK/out/report.json" -- \
		/usr/lib/jvm/java-17-openjdk-arm64/bin/java -Xmx64m -XX:+UseG1GC '-Xlog:gc*,safepoint:file=/tmp/gc.log' \
		-cp "$CLASSES" Workload seconds=3 live=2 alloc=0 gc=100
	assert_json out/report.json '.sampled == false and .lost_events == 0 and (.kernel | contains("arm64"))'
	assert_json out/report.json '.jvms[0] | .pauses.count > 1
		and ([.phases[].threads[] | select(.role == "gc_worker") | .on_cpu_ms] | add > 0)'
	# A recording does not depend on the machine that reads it.
	"$GCWHY" report out/trace.rec -f json | jq .jvms | cmp - <(jq .jvms out/report.json)
}
