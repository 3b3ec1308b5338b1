# shellcheck shell=bash disable=SC2034
# The real programs. Each runs from a directory of its own, $BASE, with the flags that it ships
# with and then ${FLAGS[@]}, and listens on loopback only. Each has these functions:
#
#   install_NAME   fetches it, if it is not there
#   launch_NAME    starts it, and leaves the JVM's pid in $JVM
#   is_up_NAME     whether it is ready for work
#   prepare_NAME   optional: gives a server what its client needs

# shellcheck source=tools/lab/stage.bash
source "$(dirname "${BASH_SOURCE[0]}")/stage.bash"

# For the programs that look up the name of the host. JDK 8 ignores it.
NO_DNS=-Djdk.net.hosts.file=/etc/hosts

# Name, the client, seconds to warm up, JDKs with the default first, story.
programs() {
	cat <<'EOF'
tomcat       wrk  4  17,11,21,25 Tomcat 10 serves its session example
opensearch   wrk  10 21,25       OpenSearch 3 searches, aggregates and indexes
spark        none 8  17,8,11,21  Spark repeats a query in local mode: version 4, or 3 before JDK 17
javac        none 0  21,11,25    javac builds java.xml once, so it is always starting
javac-daemon none 6  21,11,25    javac builds java.instrument again and again in one JVM
EOF
}

# Sets CLIENT, WARM_UP and PROGRAM_JDKS.
look_up_program() {
	read -r _ CLIENT WARM_UP PROGRAM_JDKS _ < <(programs | awk -v name="$1" '$1 == name')
}

free_port() {
	perl -MIO::Socket::INET -e 'print IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 1)->sockport'
}

# http PATH [CURL_OPTION...]
http() {
	curl --silent --fail --noproxy '*' --max-time 20 "${@:2}" "http://127.0.0.1:$PORT$1"
}

# launch [NAME=VALUE...] COMMAND...: the command must end by executing java.
launch() {
	local cgroup wrapper=()
	for cgroup in "${JOIN[@]}"; do
		[[ $cgroup == --cgroup ]] || wrapper+=("${IN_CGROUP[@]}" "$cgroup")
	done
	spawn "${wrapper[@]}" taskset -c "$JVM_CPUS" env -C "$BASE" "JAVA_HOME=${JAVA%/bin/java}" "$@" \
		</dev/null &>"$BASE/output"
	JVM=$PID
}

# from_conda PACKAGE=VERSION: sets $INSTALLED. Its dependencies are a JDK and Python, which we have.
from_conda() {
	INSTALLED=$PROGRAM_DIR/${1/=/-}
	! compgen -G "$INSTALLED/conda-meta/${1%=*}-*.json" >/dev/null || return 0
	command -v micromamba >/dev/null || unable "needs micromamba on the PATH, to install $1"
	echo "Installing $1 in $INSTALLED" >&2
	micromamba create --quiet --yes --prefix "$INSTALLED" --override-channels --channel conda-forge \
		--no-deps "$1" >&2
}

has_progressed() {
	[[ -s $BASE/progress ]]
}

install_tomcat() {
	"$ROOT/tools/deps" servers >&2
}

launch_tomcat() {
	cp -r /usr/share/tomcat10/skel/{bin,conf} "$BASE"
	mkdir -p "$BASE"/{conf/Catalina/localhost,logs,temp,webapps/ROOT}
	cp "$ROOT/tools/lab/load/plugins.jsp" "$BASE/webapps/ROOT"
	echo '<Context docBase="/usr/share/tomcat10-examples/examples"/>' >"$BASE/conf/Catalina/localhost/examples.xml"
	sed -i "s/<Connector port=\"8080\"/<Connector address=\"127.0.0.1\" port=\"$PORT\"/" "$BASE/conf/server.xml"
	confirm "server.xml has another connector" grep -q "port=\"$PORT\"" "$BASE/conf/server.xml"
	launch "CATALINA_BASE=$BASE" "CATALINA_OPTS=${FLAGS[*]@Q}" /usr/share/tomcat10/bin/catalina.sh run
}

is_up_tomcat() {
	http /examples/ >/dev/null
}

prepare_tomcat() {
	local cookie
	cookie=$(http /examples/servlets/servlet/SessionExample --dump-header - -o /dev/null | grep -o 'JSESSIONID=\w*')
	HEADERS=(--header "Cookie: $cookie")
}

install_opensearch() {
	"$ROOT/tools/deps" servers >&2
	from_conda opensearch=3.5.0
}

# It writes under its home, and refuses to run as root.
launch_opensearch() {
	cp -r "$INSTALLED"/libexec/opensearch/* "$BASE"
	mkdir -p "$BASE"/{plugins,tmp}
	[[ $GC == shipped ]] || sed -i /UseG1GC/d "$BASE/config/jvm.options"
	sed -i /-Xlog:/d "$BASE/config/jvm.options"
	chown -R nobody "$BASE"
	launch "OPENSEARCH_JAVA_OPTS=$NO_DNS ${FLAGS[*]}" "OPENSEARCH_TMPDIR=$BASE/tmp" \
		setpriv --reuid nobody --regid nogroup --clear-groups bin/opensearch -Ediscovery.type=single-node \
		-Enetwork.host=127.0.0.1 "-Ehttp.port=$PORT" -Etransport.port=0 \
		-Ecluster.routing.allocation.disk.threshold_enabled=false
}

# The log that it ships with, in another place.
log_flags_opensearch() {
	sed -n "/^9-:-Xlog:/ { s/^9-://; s|logs/gc.log|$1|p }" "$INSTALLED/libexec/opensearch/config/jvm.options"
}

is_up_opensearch() {
	http /_cluster/health >/dev/null
}

prepare_opensearch() {
	jq -cn 'range(1; 5001) | {index: {_id: .}}, {text: "word\(. % 100 + 1) word\(. % 97 + 1)", shop: (. % 20)}' |
		http '/lab/_bulk?refresh' --header 'Content-Type: application/x-ndjson' --data-binary @- |
		jq -e '.errors == false' >/dev/null
}

install_spark() {
	command -v python3 >/dev/null || unable "Spark needs python3"
	if ((JDK < 17)); then from_conda pyspark=3.5.5; else from_conda pyspark=4.1.2; fi
}

launch_spark() {
	local home
	home=$(find "$INSTALLED" -maxdepth 5 -path '*/pyspark/jars' -printf %h)
	launch "SPARK_HOME=$home" "SPARK_LOCAL_DIRS=$BASE" SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=localhost \
		PYTHONDONTWRITEBYTECODE=1 "$home/bin/spark-submit" --master 'local[*]' --conf "spark.ui.port=$PORT" \
		--driver-java-options "-Djava.io.tmpdir=$BASE $NO_DNS ${FLAGS[*]}" \
		"$ROOT/tools/lab/load/job.py" "$BASE/progress"
}

is_up_spark() { has_progressed; }

install_javac() {
	SOURCES=${JAVA%/bin/java}/lib/src.zip
	[[ -f $SOURCES ]] || unable "JDK $JDK has no src.zip"
}

# Unpacks a module of the JDK, and sets ${BUILD_MODULE[@]} to javac's arguments for it.
unpack_module() {
	(cd "$BASE" && "${JAVA%java}jar" xf "$SOURCES" "$1/" && find "$1" -name '*.java' >files)
	BUILD_MODULE=(-nowarn -proc:none --patch-module "$1=$1" -d classes @files)
}

launch_javac() {
	unpack_module java.xml
	launch "${JAVA}c" "${FLAGS[@]/#/-J}" "${BUILD_MODULE[@]}"
}

is_up_javac() {
	is_gone "$JVM" && [[ -f $BASE/classes/module-info.class ]]
}

install_javac_daemon() { install_javac; }

launch_javac_daemon() {
	unpack_module java.instrument
	launch "$JAVA" "${FLAGS[@]}" -cp "$CLASSES" Rebuilder "$BASE/progress" "${BUILD_MODULE[@]}"
}

is_up_javac_daemon() { has_progressed; }

# for_program VERB: calls VERB_PROGRAM.
for_program() {
	"$1_${PROGRAM//-/_}"
}

is_function() {
	declare -F "${1//-/_}" >/dev/null
}

# The launchers are scripts at first, and run other JVMs.
is_jvm() {
	grep -qsx 'VM Thread' /proc/"$JVM"/task/*/comm
}

gone_or() {
	is_gone "$JVM" || "$@"
}

# await COMMAND...: waits for it to succeed, and fails at once if the program ends without that.
await() {
	PATIENCE=180 wait_until gone_or "$@" && "$@" && return
	die "$PROGRAM did not get as far as $*: $(tail "$BASE/output")"
}

# Starts $PROGRAM with those flags, under $GC and with a log if $LOGGED, and waits for its JVM.
start_program() {
	local log=log_flags part=()
	BASE=$(mktemp -d -p "$WORK") PORT=$(free_port) GC_LOG=$BASE/gc.log HEADERS=()
	defer rm -rf "$BASE"
	[[ $GC == shipped ]] || read -ra part < <(gc_flags "$GC")
	FLAGS=("${part[@]}" "$@")
	! is_function "log_flags_$PROGRAM" || log=log_flags_$PROGRAM
	[[ $LOGGED == false ]] || mapfile -t -O "${#FLAGS[@]}" FLAGS < <("$log" "$GC_LOG")
	for_program launch
	await is_jvm
}

# Prints, as JSON, what the client got in $1 seconds. $CONNECTIONS and $PACE lighten the load.
measure_wrk() {
	wrk --threads 1 --connections "${CONNECTIONS:-16}" --duration "$1" --timeout 60 "${HEADERS[@]}" \
		--script "$ROOT/tools/lab/load/client.lua" "http://127.0.0.1:$PORT" -- "$PROGRAM" "${PACE:-eager}" |
		tail -n 1
}

# The same for a program that has no client, from the jobs that it finished.
measure_none() {
	local before
	before=$(wc -l <"$BASE/progress")
	sleep "$1"
	jq -cn "{per_s: (($(wc -l <"$BASE/progress") - $before) / $1)}"
}

measure() {
	"measure_$CLIENT" "$1"
}

# Few connections leave the JIT compilers their share of the CPU.
warm_up() {
	await for_program is_up
	! is_function "prepare_$PROGRAM" || for_program prepare
	CONNECTIONS=2 measure "$WARM_UP" >/dev/null
}

# The compilers are done sooner with a CPU of their own.
finish_compiling() {
	pin_threads "$OTHER_CPU" '^C2 Compiler'
	CONNECTIONS=2 measure $((2 * WARM_UP)) >/dev/null
	pin_threads "$JVM_CPUS" '^C2 Compiler'
}
