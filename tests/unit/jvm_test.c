/* What is told from names, options and cgroup files, with no JVM running. */
#include "capture/targets/limits.h"
#include "jvm/java_names.h"
#include "jvm/log_files.h"
#include "model/owner.h"
#include "support/scratch.h"

#include <stdio.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define ID "3f2a9c1b7d4e5f60718293a4b5c6d7e8f90123456789abcdef0123456789abcd"
#define POD "5e1b0c7a-1111-2222-3333-444455556666"

static void roles_follow_short_and_long_names(void **state)
{
	static const struct {
		const char *name;
		enum role role;
	} cases[] = {
		{ "VM Thread", ROLE_VM },
		{ "GC Thread#12", ROLE_GC_WORKER },
		{ "ParGC Thread#0", ROLE_GC_WORKER },
		{ "GC task thread#", ROLE_GC_WORKER },
		{ "Gang worker#1 (Parallel GC Threads)", ROLE_GC_WORKER },
		{ "Gang worker#1 (Parallel CMS Threads)", ROLE_GC_CONCURRENT },
		{ "Gang worker#0 (G1 Parallel Marking Threads)", ROLE_GC_CONCURRENT },
		{ "Concurrent Mark", ROLE_GC_CONTROL },
		{ "Concurrent Mark-Sweep GC Thread", ROLE_GC_CONTROL },
		{ "G1 Main Concurrent Mark GC Thread", ROLE_GC_CONTROL },
		{ "G1 Conc#3", ROLE_GC_CONCURRENT },
		{ "G1 Concurrent Refinement Thread#0", ROLE_GC_OTHER },
		{ "XWorker#0", ROLE_GC_WORKER },
		{ "ZWorkerYoung#10", ROLE_GC_WORKER },
		{ "ZDriverMajor", ROLE_GC_CONTROL },
		{ "ZUncommitter#0", ROLE_GC_OTHER },
		{ "Shenandoah GC T", ROLE_GC_WORKER },
		{ "Shenandoah Control Thread", ROLE_GC_CONTROL },
		{ "C2 CompilerThre", ROLE_JIT },
		{ "AsyncLog Thread", ROLE_SERVICE },
		{ "GC monitor", ROLE_APP },
		{ "ZWorkerPool-1", ROLE_APP },
		{ "VM Threads", ROLE_APP },
		{ "java", ROLE_APP },
		{ "", ROLE_APP },
		{ NULL, ROLE_APP },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if (thread_kind__of(cases[i].name)->role != cases[i].role)
			fail_msg("the role of %s", cases[i].name);
	assert_int_equal(thread_kind__of("ZWorkerOld#1")->generation, GENERATION_OLD);
	assert_int_equal(thread_kind__of("ZDriverMinor")->generation, GENERATION_YOUNG);
	assert_int_equal(thread_kind__of("CMS Main Thread")->collector, COLLECTOR_CMS);
	assert_int_equal(thread_kind__of("GC Thread#0")->collector, COLLECTOR_UNKNOWN);
}

static void cgroups_are_named_as_people_know_them(void **state)
{
	static const char *const cases[][2] = {
		{ "/system.slice/backup.service", "backup.service" },
		{ "/system.slice/docker.service", "docker.service" },
		{ "/system.slice/docker-registry.service/sub", "docker-registry.service" },
		{ "/user.slice/user-1000.slice/session-4.scope", "session-4.scope" },
		{ "/system.slice/docker-" ID ".scope", "docker container 3f2a9c1b7d4e" },
		{ "/docker/" ID, "docker container 3f2a9c1b7d4e" },
		{ "/machine.slice/libpod-" ID ".scope/container", "podman container 3f2a9c1b7d4e" },
		{ "/lxc.payload.web/system.slice", "LXC container web" },
		{ "/ecs/task/" ID, "container 3f2a9c1b7d4e" },
		{ "/kubepods/burstable/pod" POD "/" ID, "pod " POD " container 3f2a9c1b7d4e" },
		{ "/kubepods.slice/kubepods-pod5e1b0c7a_1111_2222_3333_444455556666.slice",
		  "pod " POD },
		{ "/kubepods/pod" POD "/crio-conmon-" ID, "pod " POD },
		{ "/podium", "" },
		{ "/", "" },
		{ "", "" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *owner = cgroup__owner(cases[i][0]);

		assert_string_equal(owner ? owner : "", cases[i][1]);
		free(owner);
	}
}

/* An stb_ds array of the words, valid until the next call. */
static char **words_of(const char *text)
{
	static char copy[512], **words;
	char *rest = copy;

	snprintf(copy, sizeof(copy), "%s", text);
	arrsetlen(words, 0);
	for (char *word; (word = strsep(&rest, " "));)
		arrput(words, word);
	return words;
}

static void the_name_is_the_main_class_or_jar_and_no_argument(void **state)
{
	static const char *const cases[][2] = {
		{ "java -cp a.jar:b.jar -Dkey=secret kafka.Kafka secret", "kafka.Kafka" },
		{ "java --add-opens java.base/java.nio=X -jar /opt/app.jar secret", "app.jar" },
		{ "java -p mods -m shop/com.shop.Main secret", "com.shop.Main" },
		{ "java @options secret", "" },
		{ "java @options -jar app.jar", "app.jar" },
		{ "java -cp", "" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char **options = NULL, *name = command_line__split(words_of(cases[i][0]), &options);

		assert_string_equal(name ? name : "", cases[i][1]);
		arrfree(options);
		free(name);
	}
}

static void versions_are_the_jdks(void **state)
{
	static const struct {
		const char *release, *jdk;
		int major;
	} cases[] = {
		{ "25.112-b16", "1.8.0_112", 8 },
		{ "25.0.2+10-LTS", "25.0.2", 25 },
		{ "25+36", "25", 25 },
		{ "17.0.15+6-Debian-1deb12u1", "17.0.15", 17 },
		{ "24.80-b11", "1.7.0_80", 7 },
		{ "21.0.10-internal-adhoc", "21.0.10", 21 },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct description description = { 0 };

		description__set_version(&description, cases[i].release);
		assert_string_equal(description.jdk, cases[i].jdk);
		assert_int_equal(description.jdk_major, cases[i].major);
		description__free(&description);
	}
}

static void only_gc_flags_are_taken_from_options(void **state)
{
	struct description description = { 0 };

	(void)state;
	description__add_options(
		&description,
		words_of("-Xmx1g -Xmx2G -Dpassword=1 -XX:OnError=1 -XX:+UseZGC -XX:ConcGCThreads=x "
			 "-Xms99999999999t -XX:Parallel=1 -Xlog:async"));
	assert_int_equal(arrlen(description.flags), 3);
	assert_string_equal(description.flags[0].name, "MaxHeapSize");
	assert_int_equal(description.flags[0].value, 2LL << 30);
	assert_true(description.flags[0].given);
	assert_string_equal(description.flags[2].name, "Xlog:async");
	assert_int_equal(description.collector, COLLECTOR_ZGC);
	description__free(&description);
}

static void assert_best_log(const char *options, enum collector collector, const char *expected)
{
	struct log_options logs = log_options__parse(words_of(options), &(struct print_flags){ 0 });
	const char *best = "";
	int best_worth = 0;

	arr_each (output, logs.outputs) {
		int worth = output->stamped ? log_output__worth(output, collector) : 0;

		assert_in_range(worth, 0, LOG_MAX_WORTH);
		if (worth > best_worth) {
			best = output->name;
			best_worth = worth;
		}
	}
	assert_string_equal(best, expected);
	log_options__free(&logs);
}

static void the_log_that_tells_most_is_chosen(void **state)
{
	(void)state;
	assert_best_log("-Xlog:gc:a -Xlog:gc*:file=b::filecount=2 -Xlog:safepoint:c", COLLECTOR_G1,
			"b");
	assert_best_log("-Xlog:gc*:a -Xlog:gc*:b -Xlog:safepoint:b", COLLECTOR_G1, "b");
	assert_best_log("-Xlog:gc*:a -Xlog:all:file=\"b:c\":tn", COLLECTOR_G1, "b:c");
	assert_best_log("-Xlog:gc*:a:none -Xlog:gc:b", COLLECTOR_G1, "b");
	assert_best_log("-Xlog:gc*:a:level,tags", COLLECTOR_G1, "");
	assert_best_log("-Xlog:gc*:a -Xlog:disable -verbose:gc", COLLECTOR_G1, "stdout");
	assert_best_log("-Xlog:gc*=warning:a -Xlog:gc+heap*:b -Xlog:all,gc=off:c", COLLECTOR_G1,
			"");
	assert_best_log("-Xloggc:old", COLLECTOR_G1, "old");
	assert_best_log("-Xlog", COLLECTOR_G1, "stdout");
	/* ZGC logs its pauses under gc+phases. */
	assert_best_log("-Xlog:gc:a", COLLECTOR_ZGC, "");
	assert_best_log("-Xlog:gc,gc+phases:a", COLLECTOR_ZGC, "a");
}

static int match(char *name, const char *path)
{
	return log_output__match(&(struct log_output){ .name = name }, path);
}

static void a_logs_name_matches_its_file(void **state)
{
	(void)state;
	assert_int_equal(match("gc.log", "/srv/gc.log"), 1);
	assert_int_equal(match("gc.log", "/srv/gc.log.3.current (deleted)"), 1);
	assert_int_equal(match("gc.log", "/srv/old-gc.log"), 0);
	assert_int_equal(match("/a/gc-%p-%t.log", "/a/gc-pid7-2027-01-02_13-36-46.log"), 2);
	assert_int_equal(match("/a/gc-%p.log", "/b/gc-7.log"), 1);
	assert_int_equal(match("gc-%p.log", "/b/gc-7.txt"), 0);
	assert_int_equal(match("%", "/b/"), 0);
}

static int64_t uptime(const char *line)
{
	int64_t ns = log_record__uptime(line, strlen(line), 1798897000 * SECOND);

	return ns == UNKNOWN ? ns : roundup(ns, MSEC);
}

static void uptime_stamps_are_found_in_both_formats(void **state)
{
	(void)state;
	assert_int_equal(uptime("[12.345s][info][gc] x"), 12345 * MSEC);
	assert_int_equal(uptime("[2027-01-02T13:36:46.123+0000][0,007s  ][gc] x"), 7 * MSEC);
	assert_int_equal(uptime("2027-01-02T13:36:46.123+0000: 9.100: [GC"), 9100 * MSEC);
	assert_int_equal(uptime("9.100: [GC"), 9100 * MSEC);
	assert_int_equal(uptime("[2027-01-02T13:36:46.123+0000][gc] x"), 6123 * MSEC);
	assert_int_equal(uptime("0.0123456 secs]"), UNKNOWN);
	assert_int_equal(uptime("the answer took 9.100: fine"), UNKNOWN);
}

static void controllers_are_found_in_either_hierarchy(void **state)
{
	const char *hybrid = "3:cpuset:/set\n2:cpu,cpuacct:/a:b\n0::/unified\n";
	struct cgroup cpu = cgroup__of(hybrid, "cpu"), memory = cgroup__of(hybrid, "memory");

	(void)state;
	assert_int_equal(cpu.version, 1);
	assert_string_equal(cpu.path, "/a:b");
	assert_int_equal(memory.version, 2);
	assert_string_equal(memory.path, "/unified");
	cgroup__free(&cpu);
	cgroup__free(&memory);
}

static void v2_limits_come_from_every_ancestor_and_outlive_the_cgroup(void **state)
{
	struct limits_reader limits = { .fact = REC__LIMITS__INIT };
	const Rec__Limits *fact = &limits.fact;

	(void)state;
	assert_int_equal(mkdir("a b", 0700) || mkdir("a b/pod", 0700) || mkdir("a b/pod/c", 0700),
			 0);
	scratch__write("mountinfo", "1 0 0:1 / /x rw - cgroup cgroup rw,cpu\n"
				    "2 0 0:2 /other /y rw - cgroup2 none rw\n"
				    "3 0 0:2 /top /a\\040b rw shared:1 - cgroup2 none rw\n");
	scratch__write("a b/pod/c/cpu.max", "max 100000\n");
	scratch__write("a b/pod/c/cpu.weight", "39\n");
	scratch__write("a b/pod/c/memory.max", "9000\n");
	scratch__write("a b/pod/cpu.max", "50000 200000\n");
	scratch__write("a b/pod/cpu.stat", "usage_usec 1\nnr_throttled 7\nthrottled_usec 12\n");
	scratch__write("a b/pod/memory.max", "max\n");
	scratch__write("a b/pod/memory.high", "4000\n");
	scratch__write("a b/pod/memory.events", "low 1\nhigh 5\n");
	limits.cpu = cgroup__of("0::/top/pod/c\n", "cpu");
	limits.memory = cgroup__of("0::/top/pod/c\n", "memory");
	cgroup__locate(&limits.cpu, "cpu", ".", ".");
	cgroup__locate(&limits.memory, "memory", ".", ".");
	limits_reader__read_cgroups(&limits);
	assert_int_equal(rename("a b", "gone"), 0);
	limits_reader__read_cgroups(&limits);

	assert_int_equal(fact->n_cpu_groups, 3);
	assert_false(fact->cpu_groups[0]->has_quota_us);
	assert_int_equal(fact->cpu_groups[0]->weight, 39);
	assert_string_equal(fact->cpu_groups[1]->path, "/top/pod");
	assert_int_equal(fact->cpu_groups[1]->quota_us, 50000);
	assert_int_equal(fact->cpu_groups[1]->period_us, 200000);
	assert_int_equal(fact->cpu_groups[1]->throttled_periods, 7);
	assert_int_equal(fact->cpu_groups[1]->throttled_ns, 12000);
	assert_string_equal(fact->memory_cgroup, "/top/pod");
	assert_int_equal(fact->memory_high, 4000);
	assert_int_equal(fact->memory_max, 9000);
	assert_int_equal(fact->memory_high_events, 5);
	limits_reader__free(&limits);
}

static void a_java_name_must_agree_with_the_kernels(void **state)
{
	(void)state;
	assert_true(java_name__agrees("http-nio-8080-exec-7", "http-nio-8080-e"));
	assert_true(java_name__agrees("main", "main"));
	assert_true(java_name__agrees("http-nio-8080-exec-7", "http-ni..exec-7"));
	assert_true(java_name__agrees("a\xf0\x9f\x98\x80-worker-12",
				      "a\xed\xa0\xbd\xed\xb8\x80-worker-"));
	assert_false(java_name__agrees("http-nio-8080-exec-7", "http-ni..exec-8"));
	assert_false(java_name__agrees("http-nio-8080-exec-7", "http-nio"));
	assert_false(java_name__agrees("http-nio", "http-nio-8080-e"));
	assert_false(java_name__agrees("a password in the heap", "http-nio-8080-e"));
	assert_false(java_name__agrees("anything", ""));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(roles_follow_short_and_long_names),
		cmocka_unit_test(cgroups_are_named_as_people_know_them),
		cmocka_unit_test(the_name_is_the_main_class_or_jar_and_no_argument),
		cmocka_unit_test(a_java_name_must_agree_with_the_kernels),
		cmocka_unit_test(versions_are_the_jdks),
		cmocka_unit_test(only_gc_flags_are_taken_from_options),
		cmocka_unit_test(the_log_that_tells_most_is_chosen),
		cmocka_unit_test(a_logs_name_matches_its_file),
		cmocka_unit_test(uptime_stamps_are_found_in_both_formats),
		cmocka_unit_test(controllers_are_found_in_either_hierarchy),
		SCRATCH_TEST(v2_limits_come_from_every_ancestor_and_outlive_the_cgroup),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
