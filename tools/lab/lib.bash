# shellcheck shell=bash disable=SC2034
# Starts JVMs, hogs and cgroups, and takes them away again. Shared by the tests, the incident lab
# and the benchmarks; tests/e2e/helpers.bash describes the functions. The caller sets WORK to a
# scratch directory, and calls `cleanup` at the end.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(cd "$ROOT" && realpath -m "${BUILD:-build}")
GCWHY=${GCWHY:-$BUILD/gcwhy}
CLASSES=$BUILD/lab/classes
JDK_DIR=${GCWHY_JDKS:-/opt/gcwhy-jdks}
PROGRAM_DIR=${GCWHY_PROGRAMS:-/opt/gcwhy-programs}
ALL_JDKS=(8.0.112 8 11 17 21 25)
# How many times longer things take here than on real hardware: the test VM sets it.
SLOWDOWN=${GCWHY_SLOWDOWN:-1}
# A command that ends by executing its arguments, to start JVMs under.
JVM_PREFIX=()

# shellcheck source=tools/lab/cgroup.bash
source "$ROOT/tools/lab/cgroup.bash"

# Undo steps are kept in a file, so that those of subshells count too.
defer() {
	echo "${*@Q}" >>"$WORK/.undo"
}

undo_steps() {
	local step
	while read -r step; do
		eval "$step" </dev/null || true
	done < <(tac)
}

cleanup() {
	[[ -f $WORK/.undo ]] || return 0
	mv "$WORK/.undo" "$WORK/.undoing"
	undo_steps <"$WORK/.undoing"
}

undo_mark() {
	wc -l <"$WORK/.undo"
}

# Undoes what was deferred after the mark. If it is interrupted, `cleanup` still has every step.
undo_since() {
	undo_steps < <(tail -n "+$(($1 + 1))" "$WORK/.undo")
	sed -i "$(($1 + 1)),\$d" "$WORK/.undo"
}

# Waits for $PATIENCE seconds. A costly test is repeated less often, to leave the CPUs to what it
# waits for.
wait_until() {
	local limit=$((${PATIENCE:-30} * SLOWDOWN)) start=$SECONDS tried_us pause_us
	until tried_us=${EPOCHREALTIME/[.,]/} && "$@"; do
		pause_us=$((2 * (${EPOCHREALTIME/[.,]/} - tried_us)))
		if ((SECONDS - start > limit)); then
			echo "gave up after $limit s waiting for: $*" >&2
			return 1
		fi
		sleep "$((pause_us < 20000 ? 20000 : pause_us > 200000 ? 200000 : pause_us))e-6"
	done
}

# Prints when a process was born, which tells it from a later one with its pid. Fails if it is dead.
birth_of() {
	local stat fields
	{ read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 1
	read -ra fields <<<"${stat##*) }"
	# The leader is a zombie while its other threads are still on their way out.
	[[ ${fields[0]} != Z || ${fields[17]} -gt 1 ]] && echo "${fields[19]}"
}

is_gone() {
	! birth_of "$1" >/dev/null
}

kill_if_born() {
	[[ $(birth_of "$1") == "$2" ]] || return 0
	{
		kill -KILL "$1"
		wait_until is_gone "$1"
		wait "$1"
	} 2>/dev/null || true
}

adopt() {
	local birth
	birth=$(birth_of "$1") || return 0
	defer kill_if_born "$1" "$birth"
}

spawn() {
	# bats waits for whoever holds descriptor 3. A background job would ignore SIGINT.
	env --default-signal=INT "$@" 3>&- &
	PID=$!
	adopt "$PID"
}

# The CPUs that this shell may use, one a line.
allowed_cpus() {
	local range
	while read -r range; do
		seq "${range%-*}" "${range#*-}"
	done < <(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status | tr , '\n')
}
mapfile -t CPUS < <(allowed_cpus)

start_hogs() {
	local count=$1 cpus=$2 i
	shift 2
	for ((i = 0; i < count; i++)); do
		spawn "$@" taskset -c "$cpus" "$BUILD/lab/hog" $((120 * SLOWDOWN))
		HOGS+=("$PID")
	done
}

find_java() {
	local java
	for java in "$JDK_DIR/$1/bin/java" /usr/lib/jvm/java-"$1"-openjdk*/bin/java; do
		[[ -x $java ]] && realpath "$java" && return
	done
	return 1
}

installed_jdks() {
	local jdk
	for jdk in "${ALL_JDKS[@]}"; do
		if find_java "$jdk" >/dev/null; then echo "$jdk"; fi
	done
}

use_jdk() {
	JDK=$1
	JAVA=$(find_java "$JDK")
}

collectors_of() {
	case $1 in
	8*) echo serial parallel cms g1 ;;
	11) echo serial parallel cms g1 zgc ;;
	17) echo serial parallel g1 zgc shenandoah ;;
	21) echo serial parallel g1 zgc zgc-gen shenandoah ;;
	*) echo serial parallel g1 zgc shenandoah shenandoah-gen ;;
	esac
}

gc_flags() {
	case $1 in
	serial) echo -XX:+UseSerialGC ;;
	parallel) echo -XX:+UseParallelGC ;;
	cms) echo -XX:+UseConcMarkSweepGC ;;
	g1) echo -XX:+UseG1GC ;;
	zgc) echo -XX:+UnlockExperimentalVMOptions -XX:+UseZGC ;;
	zgc-gen) echo -XX:+UseZGC -XX:+ZGenerational ;;
	shenandoah) echo -XX:+UseShenandoahGC ;;
	shenandoah-gen) echo -XX:+UseShenandoahGC -XX:ShenandoahGCMode=generational ;;
	*) echo "unknown collector: $1" >&2 && return 1 ;;
	esac
}

log_flags() {
	if [[ $JDK == 8* ]]; then
		printf '%s\n' -XX:+PrintGCDetails -XX:+PrintGCTimeStamps -XX:+PrintGCApplicationStoppedTime
		[[ $1 == stdout ]] || echo "-Xloggc:$1"
	else
		[[ $1 == stdout ]] || set -- "file=$1"
		echo "-Xlog:gc*,safepoint:$1"
	fi
}

java_command() {
	local gc=g1 flags=() options=() wrapper=() part
	[[ -n ${JAVA:-} ]] || use_jdk "${JDK:-17}" || return
	JVM_COUNT=$((${JVM_COUNT:-0} + 1))
	GC_LOG=$WORK/gc$JVM_COUNT.log
	JVM_OUT=$WORK/jvm$JVM_COUNT.out
	while (($#)); do
		case $1 in
		--gc) gc=$2 && shift ;;
		--log) GC_LOG=$2 && shift ;;
		--out) JVM_OUT=$2 && shift ;;
		--cpus) wrapper+=(taskset -c "$2") && shift ;;
		--cgroup) wrapper=("${IN_CGROUP[@]}" "$2" "${wrapper[@]}") && shift ;;
		-*) flags+=("$1") ;;
		*) options+=("$1") ;;
		esac
		shift
	done
	gc=$(gc_flags "$gc") || return
	read -ra part <<<"$gc"
	JAVA_COMMAND=("${wrapper[@]}" "${JVM_PREFIX[@]}" "$JAVA" -Xms128m -Xmx128m "${part[@]}")
	if [[ $GC_LOG != none ]]; then
		mapfile -t part < <(log_flags "$GC_LOG")
		JAVA_COMMAND+=("${part[@]}")
	fi
	JAVA_COMMAND+=("${flags[@]}" -cp "$CLASSES" Workload "seconds=$((60 * SLOWDOWN))" "${options[@]}")
}

is_ready_or_gone() {
	[[ -e $1 ]] || is_gone "$2"
}

start_jvm() {
	java_command "$@" || return
	local ready=$WORK/ready$JVM_COUNT
	rm -f "$ready"
	spawn "${JAVA_COMMAND[@]}" "ready=$ready" >"$JVM_OUT" 2>"$WORK/jvm$JVM_COUNT.err"
	JVM=$PID
	wait_until is_ready_or_gone "$ready" "$JVM"
	[[ -e $ready ]] && return
	echo "the JVM did not start: ${JAVA_COMMAND[*]}" >&2
	[[ ! -f $JVM_OUT ]] || tail "$JVM_OUT" >&2
	tail "$WORK/jvm$JVM_COUNT.err" >&2
	return 1
}

# Builds the workloads for whoever runs a test or an incident without make.
build_lab() {
	[[ -f $CLASSES/Workload.class && -x $BUILD/lab/hog ]] || make -sC "$ROOT" BUILD="$BUILD" lab >&2
}
