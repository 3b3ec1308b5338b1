/* The JSON report. docs/output.md describes its fields. */
#include "render/json/json.h"

#define SCHEMA 1

static const char *const state_keys[STATE_COUNT] = {
	[STATE_ON_CPU] = "on_cpu_ms",	    [STATE_RUNQUEUE] = "runqueue_ms",
	[STATE_THROTTLED] = "throttled_ms", [STATE_BLOCKED] = "blocked_ms",
	[STATE_STEAL] = "steal_ms",	    [STATE_UNKNOWN] = "unknown_ms",
};

static void put_states(struct json *json, const struct report_jvm *jvm, const int64_t *ns)
{
	for (enum state state = 0; state < STATE_COUNT; state++)
		if (state != STATE_STEAL || ns[state] || report_jvm__can_measure(jvm, CAUSE_STEAL))
			json__ms(json, state_keys[state], ns[state]);
}

static void put_state_row(struct json *json, const char *key, const struct report_jvm *jvm,
			  const int64_t *ns)
{
	json__row(json, key);
	put_states(json, jvm, ns);
	json__end(json);
}

static void put_thread(struct json *json, const struct report_jvm *jvm,
		       const struct report_thread *thread, const int64_t *ns)
{
	json__integer(json, "tid", thread->tid);
	json__string(json, "name", thread->name);
	json__string(json, "role", role_names[thread->role]);
	put_states(json, jvm, ns);
}

void json__threads(struct json *json, const struct report_jvm *jvm)
{
	json__array(json, "threads");
	arr_each (thread, jvm->threads) {
		json__row(json, NULL);
		put_thread(json, jvm, thread, thread->ns);
		json__ms(json, "denied_ms", thread->denied_ns);
		json__end(json);
	}
	json__end(json);
}

void json__culprit(struct json *json, const struct culprit *culprit)
{
	json__integer(json, "pid", culprit->pid);
	json__string(json, "name", culprit->name);
	json__string(json, "cgroup", culprit->cgroup);
	json__known_string(json, "owner", culprit->owner);
	if (culprit->kernel)
		json__bool(json, "kernel", true);
	if (culprit->realtime)
		json__bool(json, "realtime", true);
}

void json__parts(struct json *json, const char *key, const int64_t *parts_ns)
{
	json__row(json, key);
	for (enum cause part = 0; part < PART_COUNT; part++)
		if (parts_ns[part] || part == CAUSE_NONE || part == PART_NESTED_PAUSE)
			json__ms(json, part__name(part), parts_ns[part]);
	json__end(json);
}

static void put_account(struct json *json, const struct report_jvm *jvm,
			const struct account *account)
{
	json__ms(json, "undisturbed_ms", account ? account->undisturbed_ns : UNKNOWN);
	if (!account)
		return;
	json__parts(json, "wall_by_cause_ms", account->parts);
	json__array(json, "blame");
	arr_each (blame, account->blames) {
		if (blame->culprit == NOBODY)
			continue;
		json__row(json, NULL);
		json__string(json, "cause", causes[blame->cause].name);
		json__culprit(json, &jvm->culprits[blame->culprit]);
		json__ms(json, "wall_ms", blame->wall_ns);
		json__end(json);
	}
	json__end(json);
	put_state_row(json, "crew", jvm, account->crew_ns);
	json__row(json, "cpu_by_role_ms");
	for (enum role role = 0; role < ROLE_COUNT; role++)
		json__ms(json, role_names[role], account->cpu_by_role[role]);
	json__end(json);
}

static void put_steps(struct json *json, const struct report_jvm *jvm,
		      const struct report_step *steps)
{
	if (!arrlen(steps))
		return;
	json__array(json, "steps");
	arr_each (step, steps) {
		json__row(json, NULL);
		json__string(json, "name", step->name);
		json__ms(json, "wall_ms", step->wall_ns);
		if (step->crew_ns[STATE_ON_CPU] != UNKNOWN)
			put_state_row(json, "crew", jvm, step->crew_ns);
		json__end(json);
	}
	json__end(json);
}

static void put_traits(struct json *json, unsigned traits)
{
	if (!traits)
		return;
	json__array(json, "traits");
	for (unsigned trait = 1; trait && trait <= traits; trait <<= 1)
		if (traits & trait)
			json__string(json, NULL, phase_trait__name(trait));
	json__end(json);
}

static void put_awaited(struct json *json, const struct awaited *awaited)
{
	if (!awaited->name) {
		json__string(json, "waited_for", NULL);
		return;
	}
	json__row(json, "waited_for");
	json__string(json, "name", awaited->name);
	json__integer(json, "gc_id", awaited->gc_id);
	json__end(json);
}

void json__phase(struct json *json, const struct report_jvm *jvm, const struct report_phase *phase)
{
	AUTO_FREE char *reading = report_phase__reading(jvm, phase);

	json__integer(json, "gc_id", phase->gc_id);
	json__string(json, "name", phase->name);
	json__string(json, "kind", phase_kind_names[phase->kind]);
	json__known_string(json, "trigger", phase->trigger);
	put_traits(json, phase->traits);
	json__known_integer(json, "start_ns", phase->start_ns);
	json__known_ms(json, "uptime_ms", phase->uptime_ns);
	json__known_ms(json, "epoch_ms", phase->epoch_ns);
	json__ms(json, "wall_ms", phase->wall_ns);
	json__string(json, "cause", causes[report_phase__cause(jvm, phase)].name);
	json__string(json, "reason",
		     phase->reason == CAUSE_NONE ? NULL : causes[phase->reason].name);
	json__known_ms(json, "margin_ms", phase->margin_ns);
	if (phase->kind == PHASE_STALL)
		put_awaited(json, &phase->awaited);
	json__object(json, "logged");
	json__ms(json, "user_ms", phase->user_ns);
	json__ms(json, "sys_ms", phase->sys_ns);
	json__ms(json, "real_ms", phase->real_ns);
	json__end(json);
	json__known_integer(json, "workers", phase->workers);
	json__known_integer(json, "heap_before_bytes", phase->heap_before);
	json__known_integer(json, "heap_after_bytes", phase->heap_after);
	json__known_integer(json, "heap_capacity_bytes", phase->heap_capacity);
	json__known_string(json, "reading", reading);
	put_steps(json, jvm, phase->steps);
	put_account(json, jvm, phase->account);
	if (!phase->account)
		return;
	json__array(json, "threads");
	arr_each (time, phase->account->threads) {
		json__row(json, NULL);
		put_thread(json, jvm, &jvm->threads[time->thread], time->ns);
		json__end(json);
	}
	json__end(json);
}

static void put_pools(struct json *json, const struct report_jvm *jvm, const struct pool *pools)
{
	json__array(json, "pools");
	arr_each (pool, pools) {
		json__row(json, NULL);
		json__string(json, "name", pool->name);
		json__integer(json, "threads", pool->threads);
		json__ms(json, "denied_ms", pool->denied_ns);
		put_states(json, jvm, pool->ns);
		json__end(json);
	}
	json__end(json);
}

static void put_finding(struct json *json, const struct report_jvm *jvm,
			const struct finding *finding)
{
	json__string(json, "cause", causes[finding->cause].name);
	json__string(json, "family", family_names[causes[finding->cause].family]);
	json__string(json, "victim", victim_names[finding->victim]);
	json__string(json, "summary", finding->summary);
	json__ms(json, "stopped_ms", finding->stopped_ns);
	json__ms(json, "stalled_ms", finding->stalled_ns);
	json__ms(json, "denied_ms", finding->denied_ns);
	json__ms(json, "concurrent_ms", finding->concurrent_ns);
	json__strings(json, "evidence", finding->evidence);
	json__strings(json, "advice", finding->advice);
	json__array(json, "culprits");
	arr_each (share, finding->culprits) {
		json__row(json, NULL);
		json__culprit(json, &jvm->culprits[share->culprit]);
		json__real(json, "share", share->share);
		json__end(json);
	}
	json__end(json);
	put_pools(json, jvm, finding->pools);
}

static void put_causes(struct json *json, const char *key, const enum cause *list)
{
	json__array(json, key);
	arr_each (cause, list)
		json__string(json, NULL, causes[*cause].name);
	json__end(json);
}

void json__severity(struct json *json, enum severity severity)
{
	json__string(json, "severity",
		     severity == SEVERITY_UNKNOWN ? NULL : severity_names[severity]);
}

void json__harm(struct json *json, const struct harm *harm)
{
	json__row(json, "harm");
	json__ms(json, "stopped_ms", harm->stopped_ns);
	json__ms(json, "stalled_ms", harm->stalled_ns);
	json__ms(json, "denied_ms", harm->denied_ns);
	json__ms(json, "longest_ms", harm->longest_ns);
	json__end(json);
}

static void put_heap(struct json *json, const struct heap_figures *heap)
{
	json__row(json, "heap");
	json__integer(json, "live_bytes", heap->live_bytes);
	json__integer(json, "limit_bytes", heap->limit_bytes);
	json__integer(json, "allocated_bytes_per_s", heap->allocated_bytes_per_s);
	json__integer(json, "promoted_bytes_per_s", heap->promoted_bytes_per_s);
	json__end(json);
}

void json__verdict(struct json *json, const struct report_jvm *jvm)
{
	const struct verdict *verdict = &jvm->verdict;

	json__object(json, "verdict");
	json__severity(json, verdict->severity);
	put_finding(json, jvm, verdict->findings);
	json__string(json, "saturation", verdict->saturation);
	json__bool(json, "inferred", verdict->inferred);
	put_causes(json, "alternatives", verdict->alternatives);
	put_causes(json, "ruled_out", verdict->ruled_out);
	put_causes(json, "not_measurable", verdict->not_measurable);
	json__strings(json, "damage", verdict->damage);
	json__array(json, "other_findings");
	for (ptrdiff_t i = 1; i < arrlen(verdict->findings); i++) {
		json__object(json, NULL);
		put_finding(json, jvm, &verdict->findings[i]);
		json__end(json);
	}
	json__end(json);
	json__end(json);
}

void json__durations(struct json *json, const struct durations *times)
{
	json__integer(json, "count", times->count);
	json__ms(json, "total_ms", times->total_ns);
	json__ms(json, "p50_ms", times->p50_ns);
	json__ms(json, "p90_ms", times->p90_ns);
	json__ms(json, "p99_ms", times->p99_ns);
	json__ms(json, "max_ms", times->max_ns);
}

void json__profile(struct json *json, const struct report_jvm *jvm, ptrdiff_t limit)
{
	const struct function_time *functions = jvm->profile->functions;

	json__object(json, "profile");
	json__ms(json, "user_ms", jvm->profile->user_ns);
	json__ms(json, "kernel_ms", jvm->profile->kernel_ns);
	json__ms(json, "spinning_ms", jvm->profile->spinning_ns);
	json__array(json, "functions");
	for (ptrdiff_t i = 0; i < MIN(arrlen(functions), limit); i++) {
		json__row(json, NULL);
		json__string(json, "name", functions[i].name);
		put_state_row(json, "inclusive", jvm, functions[i].inclusive_ns);
		put_state_row(json, "exclusive", jvm, functions[i].exclusive_ns);
		json__end(json);
	}
	json__end(json);
	json__end(json);
}

void json__jvm_identity(struct json *json, const struct report_jvm *jvm)
{
	json__integer(json, "pid", jvm->pid);
	json__string(json, "name", jvm->name);
	json__string(json, "jdk", jvm->jdk);
	json__string(json, "collector", collectors[jvm->collector].name);
	json__string(json, "evidence", jvm->trace ? "trace" : "log");
}

void json__jvm_head(struct json *json, const struct report_jvm *jvm)
{
	json__jvm_identity(json, jvm);
	json__string(json, "source", jvm->source);
	json__string(json, "cgroup", jvm->cgroup);
	json__string(json, "owner", jvm->owner);
	json__integer(json, "cpus", jvm->cpus);
	json__integer(json, "quota_millicpus", jvm->quota_millicpus);
	json__integer(json, "parallel_workers", jvm->parallel_workers);
	json__integer(json, "concurrent_workers", jvm->concurrent_workers);
	json__ms(json, "span_ms", jvm->span_ns);
	json__integer(json, "utc_offset_s", jvm->utc_offset_s);
	json__harm(json, &jvm->harm);
	put_heap(json, &jvm->heap_figures);
	json__verdict(json, jvm);
	json__row(json, "pauses");
	json__durations(json, &jvm->pauses);
	json__end(json);
	json__strings(json, "notes", jvm->notes);
	json__array(json, "groups");
	arr_each (group, jvm->groups) {
		json__row(json, NULL);
		json__string(json, "name", group->name);
		json__string(json, "kind", phase_kind_names[group->kind]);
		json__durations(json, &group->times);
		put_steps(json, jvm, group->steps);
		put_account(json, jvm, group->account);
		json__end(json);
	}
	json__end(json);
	json__integer(json, "phases_left_out", jvm->phases_left_out);
}

static void put_jvm(struct json *json, const char *key, const struct report_jvm *jvm)
{
	json__object(json, key);
	json__jvm_head(json, jvm);
	if (jvm->profile)
		json__profile(json, jvm, PTRDIFF_MAX);
	json__threads(json, jvm);
	json__array(json, "phases");
	phases_each (phase, jvm) {
		json__row(json, NULL);
		json__phase(json, jvm, phase);
		json__end(json);
	}
	json__end(json);
	if (jvm->past)
		put_jvm(json, "past", jvm->past);
	json__end(json);
}

void json__schema(struct json *json)
{
	json__integer(json, "schema", SCHEMA);
	json__string(json, "version", GCWHY_VERSION);
}

void json__report_head(struct json *json, const struct report *report)
{
	json__schema(json);
	json__string(json, "input", report->input);
	json__known_integer(json, "gc_id", report->gc_id);
	json__integer(json, "lost_events", report->lost_events);
	json__known_integer(json, "events", report->events);
	json__known_integer(json, "start_ns", report->start_ns);
	json__known_integer(json, "end_ns", report->end_ns);
	json__known_string(json, "kernel", report->kernel);
	json__bool(json, "sampled", report->sampled);
	json__known_ms(json, "own_cpu_ms", report->own_cpu_ns);
	json__known_integer(json, "own_memory_bytes", report->own_memory);
	json__strings(json, "notes", report->notes);
}

void render__json(const struct report *report, const struct render_options *options, FILE *out)
{
	struct json *json = &(struct json){ out };

	(void)options;
	json__object(json, NULL);
	json__report_head(json, report);
	json__array(json, "jvms");
	arr_each (jvm, report->jvms)
		put_jvm(json, NULL, jvm);
	json__end(json);
	json__end(json);
}
