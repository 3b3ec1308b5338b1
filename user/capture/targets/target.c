/* The thread that reads one JVM: what it is, its threads, and its limits. */
#include "capture/targets/target.h"

#include "capture/stacks/stacks.h"
#include "capture/targets/freezer.h"
#include "capture/targets/limits.h"
#include "host/clock.h"
#include "host/procfs.h"
#include "jvm/discovery.h"
#include "jvm/heap_counters.h"

#include <malloc.h>

#define ROUND_NS SECOND
#define FIRST_ROUND_NS (4 * MSEC)
#define SAMPLE_NS (20 * MSEC)
/* `java ... & gcwhy -p $!` names a process that is not a JVM yet. */
#define EXEC_PATIENCE_NS SECOND
/* How long to wait for a starting JVM's first GC thread, by when its log is open. */
#define STARTING_NS (2 * SECOND)
/* Scans of thousands of threads are spaced out, to this many times their CPU time. */
#define PAUSE_PER_COST 1000
#define STUCK_LOG_NS (5 * SECOND)

/* Only the JVM's thread touches this. */
struct jvm_poller {
	struct target *target;
	struct recorder *recorder;
	struct description description;
	struct uptime_zero zero;
	struct jvm_threads threads;
	struct java_layout layout;
	struct limits_reader limits;
	struct freezer_watch freezer;
	pthread_t log_thread;
	bool log_started;
	int vm_timer;
	int64_t began_ns, limits_due_ns, threads_due_ns;
};

static void record_jvm(const struct jvm_poller *poller)
{
	const struct description *description = &poller->description;
	const struct target *target = poller->target;
	AUTO_ARRAY Rec__Flag **flags = NULL;

	arr_each (flag, description->flags) {
		Rec__Flag *one = xcalloc(1, sizeof(*one));

		*one = (Rec__Flag){ FACT(flag), .name = (char *)flag->name };
		one->value = flag->size == 1 ? xstrdup(flag->value ? "true" : "false")
					     : xasprintf("%" PRId64, flag->value);
		SET_FIELD(one, given, flag->given);
		arrput(flags, one);
	}
	Rec__Jvm fact = { FACT(jvm), .pid = target->process.pid, .flags = flags,
			  .n_flags = arrlen(flags), .jdk = description->jdk };
	fact.name = description->name ?: (char *)target->name;
	fact.hsperfdata_path = target->jvm->hsperfdata_path;
	if (description->collector)
		fact.collector = (char *)collectors[description->collector].name;
	if (description->jdk_major)
		SET_FIELD(&fact, jdk_major, description->jdk_major);
	if (poller->zero.ns != UNKNOWN) {
		SET_FIELD(&fact, uptime_zero_ns, poller->zero.ns);
		SET_FIELD(&fact, uptime_zero_error_ns, poller->zero.error_ns);
	}
	SET_FIELD(&fact, born_ns, target->process.born_ns);
	SET_FIELD(&fact, monotonic_offset_ns, target->process.monotonic_offset_ns);
	SET_FIELD(&fact, followed_ns, target->followed_ns);
	if (target->exited_ns)
		SET_FIELD(&fact, exited_ns, target->exited_ns);
	RECORD_FACT(poller->recorder, jvms, &fact);
	arr_each (flag, flags) {
		free((*flag)->value);
		free(*flag);
	}
}

static void read_memory_errors(const struct jvm *jvm, Rec__Limits *fact)
{
	int64_t errors = jvm__out_of_memory_errors(jvm);

	SET_KNOWN(fact, out_of_memory_errors, errors);
	if (errors <= 0)
		return;
	int64_t used = heap_counters__read(jvm, COUNTER_OLD_USED);
	int64_t capacity = heap_counters__read(jvm, COUNTER_OLD_CAPACITY);

	SET_KNOWN(fact, old_used, used);
	SET_KNOWN(fact, old_capacity, capacity);
}

static void record_limits(struct jvm_poller *poller)
{
	Rec__Limits *fact = &poller->limits.fact;

	limits_reader__sample(&poller->limits, &poller->target->process, poller->target->ending);
	read_memory_errors(poller->target->jvm, fact);
	fact->time_ns = host_time_ns();
	fact->pid = poller->target->process.pid;
	RECORD_FACT(poller->recorder, limits, fact);
	poller->limits_due_ns = fact->time_ns + ROUND_NS;
}

/* Without BPF, schedstat gives a coarse account of the GC and VM threads, or of all. */
static void sample_threads(const struct jvm_poller *poller, bool all)
{
	struct small_file file;

	map_each (thread, poller->threads.all) {
		if (!all && !role__is_gc_or_vm(thread->role))
			continue;
		small_file__read(&file, poller->target->process.dir, "task/%d/schedstat",
				 thread->key);
		Rec__ThreadSample sample = { FACT(thread_sample), .time_ns = host_time_ns(),
					     .tid = thread->key };
		if (sscanf(file.text, "%" SCNd64 " %" SCNd64, &sample.run_ns, &sample.wait_ns) == 2)
			RECORD_FACT(poller->recorder, thread_samples, &sample);
	}
}

static void record_thread(const struct jvm_poller *poller, const struct jvm_thread *thread)
{
	const struct target *target = poller->target;

	/* Without BPF, /proc stands in for the task records that the programs would send. */
	if (!target->shared->scheduler) {
		Rec__Task task = { FACT(task), .time_ns = host_time_ns(), .tid = thread->key,
				   .pid = target->process.pid, .born_ns = thread->born_ns };

		task.name = (char *)thread->kernel_name;
		task.process_name = (char *)target->name;
		RECORD_FACT(poller->recorder, tasks, &task);
	}
	if (role__is_gc_or_vm(thread->role))
		stacks__add_thread(target->shared->stacks, target->process.pid, thread->key);
	else if (!thread->full_name && !thread->java_name)
		return;
	Rec__Thread fact = { FACT(thread), .time_ns = host_time_ns(), .tid = thread->key,
			     .name = thread->full_name, .java_name = thread->java_name };
	fact.cpus = thread->cpus;
	fact.n_cpus = arrlen(thread->cpus);
	RECORD_FACT(poller->recorder, threads, &fact);
}

static void record_threads(struct jvm_poller *poller, bool all)
{
	map_each (thread, poller->threads.all) {
		if (all || thread->changed)
			record_thread(poller, thread);
		thread->changed = false;
	}
}

static void update_threads(struct jvm_poller *poller)
{
	jvm_threads__scan(&poller->threads, poller->target->jvm);
	record_threads(poller, false);
	if (!poller->target->shared->scheduler)
		sample_threads(poller, true);
}

static void name_threads(struct jvm_poller *poller)
{
	jvm_threads__read_java_names(&poller->threads, poller->target->jvm, &poller->layout);
	record_threads(poller, false);
}

static void watch_safepoints(struct jvm_poller *poller)
{
	struct target *target = poller->target;
	struct observation *shared = target->shared;
	int32_t vm_tid = poller->threads.vm_tid;

	/* Under the lock, so that it cannot come after the JVM was unfollowed. */
	pthread_mutex_lock(&shared->lock);
	bool watched = shared->scheduler && !target->exited_ns &&
		       scheduler__watch_safepoints(shared->scheduler, target->jvm, vm_tid);

	if (watched)
		target->watched_tid = vm_tid;
	pthread_mutex_unlock(&shared->lock);
	if (watched)
		poller->vm_timer = scheduler__time_vm_thread(shared->scheduler, vm_tid);
}

static void describe(struct jvm_poller *poller)
{
	const struct target *target = poller->target;
	struct description fresh;

	description__read(&fresh, target->jvm);
	if (!fresh.collector)
		fresh.collector = poller->threads.collector;
	/* A JVM that is exiting tells less than it did. */
	if (fresh.exact || !poller->description.exact) {
		description__free(&poller->description);
		poller->description = fresh;
	} else {
		description__free(&fresh);
	}
	poller->layout = java_layout__read(jvm__memory(target->jvm), target->jvm->vm,
					   target->jvm->java_fields, &poller->description);
	if (poller->zero.ns == UNKNOWN)
		poller->zero = uptime_zero__find(target->jvm, poller->threads.first_gc_thread_ns);
	record_jvm(poller);
}

static void start_log(struct jvm_poller *poller)
{
	struct target *target = poller->target;

	target->first_description.collector = poller->description.collector;
	target->first_description.exact = poller->description.exact;
	target->first_description.logs = poller->description.logs;
	poller->description.logs = (struct log_options){ 0 };
	target->first_zero = poller->zero;
	target->log_read_ns = host_time_ns();
	poller->log_thread = thread__start(LOG_THREAD, target__follow_log, target);
	poller->log_started = true;
}

/* A starting JVM is looked at often, and less as it ages. Its flags are final by its VM thread. */
static void scan(struct jvm_poller *poller)
{
	struct target *target = poller->target;
	int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	bool had_vm_thread = poller->threads.vm_tid;

	update_threads(poller);
	int64_t now = host_time_ns(), age = now - target->process.born_ns;
	int64_t pause = MIN(MAX(age / 2, FIRST_ROUND_NS), ROUND_NS);
	int64_t cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;

	if (!poller->threads.vm_tid && now - poller->began_ns < STARTING_NS)
		pause = MAX(FIRST_ROUND_NS, (now - poller->began_ns) / 4);
	else if (age > STARTING_NS)
		pause = MAX(pause, MIN(cost * PAUSE_PER_COST, 30 * SECOND));
	poller->threads_due_ns = now + pause;

	bool ready = poller->threads.first_gc_thread_ns != UNKNOWN || age > STARTING_NS;
	bool log_is_due = ready && !poller->log_started;
	bool found_vm_thread = !had_vm_thread && poller->threads.vm_tid;

	if (found_vm_thread)
		watch_safepoints(poller);
	if (found_vm_thread || log_is_due)
		describe(poller);
	if (log_is_due)
		start_log(poller);
	/* Its cost is once for each thread, so it does not space the scans out. */
	name_threads(poller);
}

static void note_what_is_hidden(const struct target *target)
{
	const struct jvm *jvm = target->jvm;

	if (jvm->mappings_hidden || jvm->memory_hidden)
		target__note(
			target,
			"gcwhy may not read this JVM's memory%s, so its version, effective flags, "
			"exact clock and full thread names are missing. Run as root, or add "
			"CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH.",
			jvm->mappings_hidden ? " or find its GC log (name it with --log)" : "");
}

static void restate(struct jvm_poller *poller)
{
	record_jvm(poller);
	record_threads(poller, true);
	record_limits(poller);
	note_what_is_hidden(poller->target);
	if (poller->target->reading_log &&
	    host_time_ns() - poller->target->log_read_ns > STUCK_LOG_NS)
		target__note(poller->target, STUCK_LOG_NOTE);
}

static int64_t poll_freezer(struct jvm_poller *poller)
{
	return freezer_watch__poll(&poller->freezer, &poller->limits.freezer,
				   poller->target->process.pid, poller->recorder);
}

static void poll_until_end(struct jvm_poller *poller)
{
	struct target *target = poller->target;
	const struct observation *shared = target->shared;

	do {
		if (host_time_ns() >= poller->threads_due_ns)
			scan(poller);
		else if (!shared->scheduler)
			sample_threads(poller, false);
		if (atomic_exchange(&target->restate_due, false))
			restate(poller);
		/* Limits are read a little early if that saves a wakeup. */
		if (host_time_ns() >= poller->limits_due_ns - ROUND_NS / 8)
			record_limits(poller);
		int64_t pause = poll_freezer(poller);

		pause = MIN(pause,
			    MIN(poller->threads_due_ns, poller->limits_due_ns) - host_time_ns());
		wakeup__wait(target->wake, -1, shared->scheduler ? pause : MIN(pause, SAMPLE_NS));
	} while (!shared->stopping && !target->exited_ns);
}

static void finish(struct jvm_poller *poller)
{
	struct target *target = poller->target;

	if (!poller->log_started) {
		describe(poller);
		start_log(poller);
	}
	target->ending = true;
	wakeup__send(target->log_wake);
	poll_freezer(poller);
	record_limits(poller);
	record_jvm(poller);
	update_threads(poller);
	name_threads(poller);
	/* If the log is stuck, the observer leaves both threads behind. */
	pthread_join(poller->log_thread, NULL);
}

static void observe(struct target *target)
{
	struct jvm_poller poller = { .target = target,
				     .recorder = target->shared->recorder,
				     .zero = { UNKNOWN, UNKNOWN },
				     .vm_timer = -1,
				     .began_ns = host_time_ns() };

	/* What cannot block comes first, so that even a JVM stuck for good is reported. */
	record_jvm(&poller);
	record_limits(&poller);
	jvm_threads__init(&poller.threads);
	if (target->shared->scheduler)
		poller.threads.renames =
			scheduler__renames(target->shared->scheduler, &poller.threads.rename_slots);
	jvm__load(target->jvm);
	note_what_is_hidden(target);
	stacks__add_jvm(target->shared->stacks, target->jvm);
	poll_until_end(&poller);
	finish(&poller);
	close_fd(&poller.vm_timer);
	description__free(&poller.description);
	jvm_threads__free(&poller.threads);
	limits_reader__free(&poller.limits);
}

static enum target_state examine(struct target *target)
{
	struct task_stat stat;

	if (process__open(target->id, &target->process))
		return TARGET_GONE;
	while (task_stat__read(&stat, target->process.dir, target->process.pid) &&
	       !process__has_exited(&target->process)) {
		bool young = host_time_ns() - target->process.born_ns < EXEC_PATIENCE_NS;

		memcpy(target->name, stat.name, sizeof(target->name));
		if ((!young || stat.threads >= JVM_MIN_THREADS) &&
		    jvm__open(&target->process, &target->jvm) == 0)
			return TARGET_JVM;
		if (!young || !target->may_exec || target->shared->stopping)
			return TARGET_NO_JVM;
		wakeup__wait(target->wake, -1, FIRST_ROUND_NS);
	}
	return TARGET_GONE;
}

static void *run(void *context)
{
	struct target *target = context;
	struct observation *shared = target->shared;
	enum target_state state = examine(target);

	pthread_mutex_lock(&shared->lock);
	target->state = state;
	pthread_cond_broadcast(&shared->changed);
	wakeup__send(shared->finder_wake);
	while (state == TARGET_JVM && !target->followed_ns && !target->dismissed &&
	       !shared->stopping)
		pthread_cond_wait(&shared->changed, &shared->lock);
	pthread_mutex_unlock(&shared->lock);

	if (target->followed_ns)
		observe(target);
	/* Closing libjvm waits for its disk, so it is done here and not in target__free(). */
	jvm__free(target->jvm);
	if (target->followed_ns && !shared->stopping)
		malloc_trim(0);

	pthread_mutex_lock(&shared->lock);
	target->finished = true;
	pthread_cond_broadcast(&shared->changed);
	wakeup__send(shared->finder_wake);
	pthread_mutex_unlock(&shared->lock);
	return NULL;
}

struct target *target__new(struct observation *shared, int32_t id, bool may_exec)
{
	struct target *target = xcalloc(1, sizeof(*target));

	target->shared = shared;
	target->id = id;
	target->may_exec = may_exec;
	target->wake = wakeup__new();
	target->log_wake = wakeup__new();
	pthread_detach(thread__start(TARGET_THREAD, run, target));
	return target;
}

void target__free(struct target *target)
{
	description__free(&target->first_description);
	process__close(&target->process);
	close_fd(&target->wake);
	close_fd(&target->log_wake);
	free(target);
}
