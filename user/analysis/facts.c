/* Reads who and what a recording is about. Identities come first, as other facts refer to them. */
#include "analysis/profile.h"
#include "analysis/trace.h"
#include "model/owner.h"
#include "model/roles.h"

/* A JVM's birth is known only to a clock tick. */
#define BIRTH_SLACK_NS (50 * MSEC)
#define MOST_JVMS 4096
#define MOST_NOTES 50
#define STACK_FRAMES_SHOWN 6

struct reading {
	struct trace *trace;
	int64_t first_cpu_ns, first_steal_ns, first_lost_details, lost_details;
};

struct traced_jvm *trace__jvm(const struct trace *trace, uint32_t pid, int64_t time_ns)
{
	struct traced_jvm *found = NULL;

	arr_each (jvm, trace->jvms)
		if (jvm->pid == pid &&
		    (jvm->born_ns == UNKNOWN || jvm->born_ns - BIRTH_SLACK_NS <= time_ns) &&
		    (!found || jvm->born_ns > found->born_ns))
			found = jvm;
	return found;
}

int64_t trace__epoch_offset(const struct trace *trace, int64_t time_ns)
{
	size_t low = 0, high = arrlenu(trace->ticks);

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		*(trace->ticks[middle].time_ns <= time_ns ? &low : &high) = middle;
	}
	return high ? trace->ticks[low].epoch_ns - trace->ticks[low].time_ns : UNKNOWN;
}

const struct flag *traced_jvm__flag(const struct traced_jvm *jvm, const char *name)
{
	arr_each (flag, jvm->flags)
		if (!strcmp(flag->name, name))
			return flag;
	return NULL;
}

int64_t traced_jvm__flag_value(const struct traced_jvm *jvm, const char *name)
{
	const struct flag *flag = traced_jvm__flag(jvm, name);

	if (!flag)
		return UNKNOWN;
	return !strcmp(flag->value, "true") ? 1 : sane_time(strtoll(flag->value, NULL, 10));
}

static void add_host(struct trace *trace, const Rec__Host *host)
{
	trace->report->kernel = strings__add(trace__strings(trace), host->kernel);
	trace->report->sampled = host->sampled;
	trace->utc_offset_s = FIELD(host, utc_offset_s);
	trace->own_pid = FIELD(host, own_pid);
	trace->measures_steal = host->measures_steal;
	trace->measures_throttling = host->measures_throttling;
	trace->measures_reclaim = host->measures_reclaim;
}

/* How much a cumulative field has grown since `*first`, which its first value sets. */
static int64_t growth(int64_t value, int64_t *first, int64_t so_far)
{
	if (value == UNKNOWN)
		return so_far;
	if (*first == UNKNOWN)
		*first = sane_time(value);
	return MAX(sane_time(value) - *first, 0);
}

static void add_tick(struct reading *reading, const Rec__Tick *tick)
{
	struct trace *trace = reading->trace;
	struct report *report = trace->report;
	int64_t time_ns = MAX(sane_time(tick->time_ns), 0);

	trace->start_ns = MIN(trace->start_ns, time_ns);
	trace->end_ns = MAX(trace->end_ns, time_ns);
	if (tick->epoch_ns > 0 && tick->epoch_ns < 4 * TIME_LIMIT)
		arrput(trace->ticks, ((struct tick){ time_ns, tick->epoch_ns }));
	report->own_memory = MAX(report->own_memory, FIELD(tick, own_memory));
	report->own_cpu_ns =
		growth(FIELD(tick, own_cpu_ns), &reading->first_cpu_ns, report->own_cpu_ns);
	trace->steal_ns = growth(FIELD(tick, steal_ns), &reading->first_steal_ns, trace->steal_ns);
	reading->lost_details = growth(FIELD(tick, lost_details), &reading->first_lost_details,
				       reading->lost_details);
}

static struct traced_jvm *find_or_add_jvm(struct trace *trace, const Rec__Jvm *fact)
{
	int64_t born_ns = fact->has_born_ns ? sane_time(fact->born_ns) : UNKNOWN;
	struct traced_jvm jvm = { .trace = trace, .pid = fact->pid, .born_ns = born_ns };
	struct report_jvm report;

	arr_each (known, trace->jvms)
		if (known->pid == fact->pid && known->born_ns == born_ns)
			return known;
	if (arrlen(trace->jvms) == MOST_JVMS)
		return NULL;
	limits__init(&jvm.limits);
	report_jvm__init(&report);
	arrput(trace->report->jvms, report);
	arrput(trace->jvms, jvm);
	return &arrlast(trace->jvms);
}

static void add_jvm(struct trace *trace, const Rec__Jvm *fact)
{
	struct strings *strings = trace__strings(trace);
	struct traced_jvm *jvm = find_or_add_jvm(trace, fact);

	if (!jvm)
		return;
	struct report_jvm *report = &trace->report->jvms[jvm - trace->jvms];
	report->pid = fact->pid;
	report->traced = true;
	report->name = strings__add(strings, fact->name);
	report->jdk = strings__add(strings, fact->jdk);
	for (enum collector each = 0; each < COLLECTOR_COUNT; each++)
		if (fact->collector && !strcmp(fact->collector, collector__name(each)))
			report->collector = each;
	jvm->jdk_major = (int)fact->jdk_major;
	jvm->start_ns = sane_time(fact->followed_ns);
	jvm->end_ns = fact->has_exited_ns ? sane_time(fact->exited_ns) : NEVER;
	jvm->uptime_zero_ns = fact->has_uptime_zero_ns ? sane_time(fact->uptime_zero_ns) : UNKNOWN;
	jvm->uptime_error_ns = MIN(MAX(fact->uptime_zero_error_ns, 0), SECOND);
	jvm->monotonic_offset_ns = sane_time(fact->monotonic_offset_ns);
	jvm->hsperfdata_path = strings__add(strings, fact->hsperfdata_path);
	arrfree(jvm->flags);
	for (size_t i = 0; i < fact->n_flags; i++)
		arrput(jvm->flags, ((struct flag){ strings__add(strings, fact->flags[i]->name),
						   strings__add(strings, fact->flags[i]->value),
						   fact->flags[i]->given }));
}

static void read_identities(void *context, const Rec__Facts *facts)
{
	struct reading *reading = context;
	struct trace *trace = reading->trace;

	for (size_t i = 0; i < facts->n_hosts; i++)
		add_host(trace, facts->hosts[i]);
	for (size_t i = 0; i < facts->n_ticks; i++)
		add_tick(reading, facts->ticks[i]);
	for (size_t i = 0; i < facts->n_tasks; i++)
		tasks__add(trace, facts->tasks[i]);
	for (size_t i = 0; i < facts->n_cgroups; i++)
		hmput(trace->cgroups, facts->cgroups[i]->id,
		      strings__add(trace__strings(trace), facts->cgroups[i]->path));
	for (size_t i = 0; i < facts->n_jvms; i++)
		add_jvm(trace, facts->jvms[i]);
}

static void add_thread(struct trace *trace, const Rec__Thread *fact)
{
	struct thread *thread = trace__thread(trace, fact->tid, fact->time_ns);

	if (!thread)
		return;
	if (fact->name)
		thread->name = strings__add(trace__strings(trace), fact->name);
	if (fact->n_cpus)
		arrfree(thread->cpus);
	for (size_t i = 0; i < MIN(fact->n_cpus, CPU_LIMIT); i++)
		arrput(thread->cpus, fact->cpus[i] % CPU_LIMIT);
}

static void add_block(struct trace *trace, const Rec__Block *fact)
{
	struct thread *thread = trace__thread(trace, fact->tid, fact->time_ns);
	char *stack = NULL;

	if (!thread)
		return;
	for (size_t i = 0, shown = 0; i < fact->n_frames && shown < STACK_FRAMES_SHOWN; i++)
		if (shown || !strstr(fact->frames[i], "schedule"))
			text__append(&stack, "%s%s", shown++ ? " < " : "", fact->frames[i]);

	struct block block = {
		.end_ns = sane_time(fact->time_ns),
		.cause = blame__frames(fact->frames, fact->n_frames),
		.stack = strings__add(trace__strings(trace), stack),
		.file = strings__add(trace__strings(trace), fact->file),
	};
	for (size_t i = 0; i < fact->n_frames; i++)
		block.dirties_mapping |=
			strstr(fact->frames[i], "mkwrite") || strstr(fact->frames[i], "dirty");
	arrput(thread->blocks, block);
	free(stack);
}

static void add_note(struct trace *trace, const Rec__Note *fact)
{
	struct traced_jvm *jvm = fact->has_pid ? trace__jvm(trace, fact->pid, NEVER) : NULL;
	const char ***notes = jvm ? &jvm->report->notes : &trace->report->notes;
	const char *text = strings__add(trace__strings(trace), fact->text);

	arr_each (note, *notes)
		if (*note == text)
			return;
	if (arrlen(*notes) < MOST_NOTES)
		arrput(*notes, text);
}

/* Runs `statement` for each fact in a list that belongs to a known JVM. */
#define EACH_OF_JVM(trace, facts, list, statement)                                                 \
	for (size_t i = 0; i < (facts)->n_##list; i++) {                                           \
		const typeof(**(facts)->list) *fact = (facts)->list[i];                            \
		struct traced_jvm *jvm = trace__jvm(trace, fact->pid, fact->time_ns);              \
		if (jvm) {                                                                         \
			statement;                                                                 \
		}                                                                                  \
	}

static void add_source(struct traced_jvm *jvm, const Rec__Source *fact)
{
	jvm->source = fact->kind;
	jvm->log_path = strings__add(trace__strings(jvm->trace), fact->path);
}

static void add_safepoint_state(struct traced_jvm *jvm, const Rec__SafepointState *fact)
{
	struct safepoint_state state = { sane_time(fact->time_ns), sane_time(fact->run_start_ns),
					 fact->state };

	arrput(jvm->safepoint_states, state);
}

static void read_details(void *context, const Rec__Facts *facts)
{
	struct trace *trace = context;

	stack_samples__add(trace->stack_samples, facts);
	EACH_OF_JVM(trace, facts, sources, add_source(jvm, fact));
	EACH_OF_JVM(trace, facts, limits, limits__add(&jvm->limits, fact, trace__strings(trace)));
	EACH_OF_JVM(trace, facts, safepoint_states, add_safepoint_state(jvm, fact));
	for (size_t i = 0; i < facts->n_threads; i++)
		add_thread(trace, facts->threads[i]);
	for (size_t i = 0; i < facts->n_blocks; i++)
		add_block(trace, facts->blocks[i]);
	for (size_t i = 0; i < facts->n_notes; i++)
		add_note(trace, facts->notes[i]);
	for (size_t i = 0; i < facts->n_thread_samples; i++) {
		const Rec__ThreadSample *fact = facts->thread_samples[i];
		struct thread *thread = trace__thread(trace, fact->tid, fact->time_ns);
		struct thread_sample sample = { sane_time(fact->time_ns), sane_time(fact->run_ns),
						sane_time(fact->wait_ns) };

		if (thread)
			arrput(thread->samples, sample);
	}
}

static int blocks_by_time(const void *a, const void *b)
{
	return COMPARE(((const struct block *)a)->end_ns, ((const struct block *)b)->end_ns);
}

static void describe_jvm(struct traced_jvm *jvm)
{
	struct report_jvm *report = jvm->report;
	const struct cpu_group *quota = limits__tightest(&jvm->limits, false);

	arr_each (thread, jvm->threads) {
		thread->role = role__of_thread(thread->name);
		thread->generation = generation__of_thread(thread->name);
		if (report->collector == COLLECTOR_UNKNOWN)
			report->collector = collector__of_thread(thread->name);
		arr_sort(thread->blocks, blocks_by_time);
	}
	report->span_ns = jvm->end_ns - jvm->start_ns;
	report->utc_offset_s = jvm->trace->utc_offset_s;
	report->cpus = jvm->limits.cpus ? arrlen(jvm->limits.cpus) : UNKNOWN;
	report->parallel_workers = traced_jvm__flag_value(jvm, "ParallelGCThreads");
	report->concurrent_workers = traced_jvm__flag_value(jvm, "ConcGCThreads");
	if (arrlen(jvm->limits.groups)) {
		char *owner = cgroup__owner(jvm->limits.groups->path);

		report->cgroup = jvm->limits.groups->path;
		report->owner = strings__add(trace__strings(jvm->trace), owner);
		report->quota_millicpus = quota ? cpu_group__millicpus(quota) : 0;
		free(owner);
	}
}

void facts__read(struct trace *trace)
{
	struct reading reading = { trace, UNKNOWN, UNKNOWN, UNKNOWN, 0 };

	trace->start_ns = TIME_LIMIT;
	trace->steal_ns = trace->utc_offset_s = trace->own_pid = UNKNOWN;
	tasks__init(trace);
	trace->stack_samples = stack_samples__new(trace__strings(trace));
	reader__each_facts(trace->reader, read_identities, &reading);
	trace->start_ns = MIN(trace->start_ns, trace->end_ns);
	arr_each (jvm, trace->jvms) {
		jvm->report = &trace->report->jvms[jvm - trace->jvms];
		jvm->start_ns = MIN(MAX(jvm->start_ns, trace->start_ns), trace->end_ns);
		jvm->end_ns = MAX(MIN(jvm->end_ns, trace->end_ns), jvm->start_ns);
	}
	tasks__assign_threads(trace);
	reader__each_facts(trace->reader, read_details, trace);
	arr_each (jvm, trace->jvms)
		describe_jvm(jvm);
	if (reading.lost_details)
		arrput(trace->report->notes,
		       strings__format(
			       trace__strings(trace),
			       "%lld task names or kernel stacks were lost, so some threads "
			       "or culprits may have an earlier name.",
			       (long long)reading.lost_details));
}

void facts__release(struct trace *trace)
{
	arr_each (jvm, trace->jvms) {
		arr_each (thread, jvm->threads) {
			arrfree(thread->cpus);
			arrfree(thread->blocks);
			arrfree(thread->samples);
		}
		arrfree(jvm->threads);
		arrfree(jvm->flags);
		arrfree(jvm->compilations);
		arrfree(jvm->safepoint_states);
		arrfree(jvm->limits.cpus);
		arrfree(jvm->limits.groups);
		arrfree(jvm->limits.throttling);
		arrfree(jvm->clues.stacked_ns);
		arrfree(jvm->clues.log_writes);
		hmfree(jvm->culprit_keys);
	}
	arrfree(trace->jvms);
	arrfree(trace->ticks);
	arrfree(trace->tasks);
	hmfree(trace->cgroups);
	munmap(trace->task_of_tid, ID_LIMIT * sizeof(*trace->task_of_tid));
	stack_samples__free(trace->stack_samples);
}
