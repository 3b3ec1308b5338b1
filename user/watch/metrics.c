#include "watch/metrics.h"

#include <inttypes.h>

#include "render/text/layout.h"

#define LABEL_CHARACTERS 80

static const int bucket_ms[] = {
	1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000, 30000
};

/* A JVM's metrics that have no label of their own. */
enum scalar {
	SCALAR_STOPPED,
	SCALAR_STALLED,
	SCALAR_DENIED,
	SCALAR_SEVERITY,
	SCALAR_LIVE,
	SCALAR_LIMIT,
	SCALAR_ALLOCATED,
	SCALAR_PROMOTED,
	SCALAR_COUNT,
};

#define FIRST_GAUGE SCALAR_SEVERITY

static const struct {
	const char *name, *help;
} scalars[SCALAR_COUNT] = {
	[SCALAR_STOPPED] = { "gcwhy_stopped_seconds_total", "Time in pauses and safepoints." },
	[SCALAR_STALLED] = { "gcwhy_stalled_seconds_total",
			     "Time in allocation stalls or pacing." },
	[SCALAR_DENIED] = { "gcwhy_denied_seconds_total",
			    "Time in which the application was denied its CPUs." },
	[SCALAR_SEVERITY] = { "gcwhy_severity",
			      "Of the last 10 s: 0 healthy, 1 minor, 2 serious." },
	[SCALAR_LIVE] = { "gcwhy_heap_live_bytes", "The live set." },
	[SCALAR_LIMIT] = { "gcwhy_heap_limit_bytes", "The most that the heap may grow to." },
	[SCALAR_ALLOCATED] = { "gcwhy_heap_allocated_bytes_per_second", "The allocation rate." },
	[SCALAR_PROMOTED] = { "gcwhy_heap_promoted_bytes_per_second", "The promotion rate." },
};

static const int64_t severity_values[SEVERITY_COUNT] = {
	[SEVERITY_HEALTHY] = 0,
	[SEVERITY_UNKNOWN] = UNKNOWN,
	[SEVERITY_MINOR] = 1,
	[SEVERITY_SERIOUS] = 2,
};

struct series {
	int64_t pid; /* UNKNOWN for the others */
	char *labels;
	int64_t reported_ns;
	int64_t wall_ns[PHASE_KIND_COUNT][PART_COUNT];
	int64_t thread_ns[ROLE_COUNT][STATE_COUNT];
	int64_t pauses[COUNT_OF(bucket_ms) + 1], paused_ns;
	bool unmeasurable[CAUSE_COUNT];
	int64_t scalars[SCALAR_COUNT];
	int64_t harm_ns[CAUSE_COUNT];
	bool is_judged; /* in the latest report */
	struct judgement judgement;
};

void metrics__release(struct metrics *metrics)
{
	arr_each (series, metrics->jvms)
		free(series->labels);
	arrfree(metrics->jvms);
}

/* The value is clean, so it has no line feed. An empty label is the same as none. */
static void add_label(char **labels, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	struct caption cut = layout__fit(value, MIN(layout__width(value), LABEL_CHARACTERS));
	char escaped[2 * sizeof(cut.text)], *out = escaped;

	for (const char *at = cut.text; *at; *out++ = *at++)
		if (*at == '"' || *at == '\\')
			*out++ = '\\';
	*out = '\0';
	text__append(labels, ",%s=\"%s\"", name, escaped);
}

static char *labels_of(const struct report_jvm *jvm)
{
	struct cgroup_identity identity = cgroup__identify(jvm->cgroup ?: "");
	struct strings clean = { 0 }; /* a name cut to fit its field may end within a character */
	char *labels = xasprintf("pid=\"%" PRId64 "\"", jvm->pid);

	add_label(&labels, "jvm", jvm->name);
	add_label(&labels, "pod", strings__add(&clean, identity.pod));
	add_label(&labels, "container", strings__add(&clean, identity.container));
	if (!*identity.container)
		add_label(&labels, "unit", strings__add(&clean, identity.unit));
	strings__free(&clean);
	return labels;
}

static struct series *series_of(struct metrics *metrics, int64_t pid)
{
	arr_each (series, metrics->jvms)
		if (series->pid == pid)
			return series;
	if (arrlen(metrics->jvms) >= METRICS_MAX_JVMS && pid != UNKNOWN)
		return NULL;
	arrput(metrics->jvms, ((struct series){ .pid = pid }));
	for (enum scalar scalar = 0; scalar < SCALAR_COUNT; scalar++)
		arrlast(metrics->jvms).scalars[scalar] = UNKNOWN;
	return &arrlast(metrics->jvms);
}

static void add_phase(struct series *series, const struct report_phase *phase)
{
	size_t bucket = 0;

	if (!phase->account)
		series->wall_ns[phase->kind][CAUSE_UNKNOWN] += phase->wall_ns;
	for (int part = 0; phase->account && part < PART_COUNT; part++)
		series->wall_ns[phase->kind][part] += MAX(phase->account->parts[part], 0);
	if (phase->kind != PHASE_PAUSE)
		return;
	while (bucket < COUNT_OF(bucket_ms) && phase->wall_ns > bucket_ms[bucket] * MSEC)
		bucket++;
	series->pauses[bucket]++;
	series->paused_ns += phase->wall_ns;
}

/* The others share the worst of their judgements, and have no heap. */
static void add_judged(struct series *series, const struct judged *judged,
		       const struct heap_figures *heap)
{
	int64_t *values = series->scalars;

	values[SCALAR_STOPPED] = known_sum(values[SCALAR_STOPPED], judged->harm.stopped_ns);
	values[SCALAR_STALLED] = known_sum(values[SCALAR_STALLED], judged->harm.stalled_ns);
	values[SCALAR_DENIED] = known_sum(values[SCALAR_DENIED], judged->harm.denied_ns);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		series->harm_ns[cause] += MAX(judged->harm_ns[cause], 0);
	if (!series->is_judged || judged->recent.severity > series->judgement.severity)
		series->judgement = judged->recent;
	series->is_judged = true;
	values[SCALAR_SEVERITY] = severity_values[series->judgement.severity];
	if (series->pid == UNKNOWN)
		return;
	values[SCALAR_LIVE] = heap->live_bytes;
	values[SCALAR_LIMIT] = heap->limit_bytes;
	values[SCALAR_ALLOCATED] = heap->allocated_bytes_per_s;
	values[SCALAR_PROMOTED] = heap->promoted_bytes_per_s;
}

static void add_jvm(struct metrics *metrics, const struct report_jvm *jvm,
		    const struct judged *judged, int64_t now_ns)
{
	struct series *series = series_of(metrics, jvm->pid) ?: series_of(metrics, UNKNOWN);

	free(series->labels);
	series->labels = series->pid == UNKNOWN ? xstrdup("jvm=\"(others)\"") : labels_of(jvm);
	series->reported_ns = now_ns;
	for (enum cause cause = FIRST_CAUSE; cause < CAUSE_COUNT; cause++)
		series->unmeasurable[cause] = !report_jvm__can_measure(jvm, cause);
	add_judged(series, judged, &jvm->heap_figures);
	phases_each (phase, jvm)
		add_phase(series, phase);
	arr_each (thread, jvm->threads)
		for (int state = 0; state < STATE_COUNT; state++)
			series->thread_ns[thread->role][state] += MAX(thread->ns[state], 0);
}

void metrics__add(struct metrics *metrics, const struct report *report, const struct judged *judged)
{
	arr_each (series, metrics->jvms)
		series->is_judged = false;
	arr_each (jvm, report->jvms)
		add_jvm(metrics, jvm, judged++, report->end_ns);
	for (ptrdiff_t i = arrlen(metrics->jvms) - 1; i >= 0; i--) {
		if (metrics->jvms[i].reported_ns >= report->end_ns - METRICS_LINGER_NS)
			continue;
		free(metrics->jvms[i].labels);
		arrdel(metrics->jvms, i);
	}
}

static void put_family(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void put_seconds(FILE *out, int64_t ns)
{
	fprintf(out, " %" PRId64 ".%06d\n", (int64_t)(ns / SECOND), (int)(ns % SECOND / USEC));
}

/* A counter that can be measured is there from zero, or rate() would miss its first rise. */
static void put_wall(FILE *out, const struct series *series)
{
	for (enum phase_kind kind = 0; kind < PHASE_KIND_COUNT; kind++) {
		for (enum cause part = 0; part < PART_COUNT; part++) {
			bool absent = series->unmeasurable[part] ||
				      (part == PART_NESTED_PAUSE && kind != PHASE_CONCURRENT) ||
				      (causes[part].only_in_safepoints && kind != PHASE_SAFEPOINT);

			if (absent && !series->wall_ns[kind][part])
				continue;
			fprintf(out, "gcwhy_gc_wall_seconds_total{%s,kind=\"%s\",cause=\"%s\"}",
				series->labels, phase_kind_names[kind], part__name(part));
			put_seconds(out, series->wall_ns[kind][part]);
		}
	}
}

static void put_threads(FILE *out, const struct series *series)
{
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		const int64_t *ns = series->thread_ns[role];
		int64_t total_ns = 0;

		for (enum state state = 0; state < STATE_COUNT; state++)
			total_ns += ns[state];
		for (enum state state = 0; total_ns && state < STATE_COUNT; state++) {
			if (!ns[state] &&
			    ((state == STATE_STEAL && series->unmeasurable[CAUSE_STEAL]) ||
			     (state == STATE_THROTTLED && series->unmeasurable[CAUSE_CPU_QUOTA])))
				continue;
			fprintf(out, "gcwhy_thread_seconds_total{%s,role=\"%s\",state=\"%s\"}",
				series->labels, role_names[role], state_names[state]);
			put_seconds(out, ns[state]);
		}
	}
}

static void put_pauses(FILE *out, const struct series *series)
{
	int64_t count = 0;

	for (size_t i = 0; i < COUNT_OF(series->pauses); i++) {
		count += series->pauses[i];
		fprintf(out, "gcwhy_gc_pause_seconds_bucket{%s,", series->labels);
		if (i < COUNT_OF(bucket_ms))
			fprintf(out, "le=\"%g\"} %" PRId64 "\n", bucket_ms[i] / 1000.0, count);
		else
			fprintf(out, "le=\"+Inf\"} %" PRId64 "\n", count);
	}
	fprintf(out, "gcwhy_gc_pause_seconds_count{%s} %" PRId64 "\n", series->labels, count);
	fprintf(out, "gcwhy_gc_pause_seconds_sum{%s}", series->labels);
	put_seconds(out, series->paused_ns);
}

static void put_cause(FILE *out, enum cause cause)
{
	const char *family = family_names[causes[cause].family];

	fprintf(out, ",cause=\"%s\"", causes[cause].name);
	if (family)
		fprintf(out, ",family=\"%s\"", family);
}

static void put_harm(FILE *out, const struct series *series)
{
	for (enum cause cause = FIRST_CAUSE; cause < CAUSE_COUNT; cause++) {
		if ((series->unmeasurable[cause] || cause == PART_NESTED_PAUSE) &&
		    !series->harm_ns[cause])
			continue;
		fprintf(out, "gcwhy_harm_seconds_total{%s", series->labels);
		put_cause(out, cause);
		fputc('}', out);
		put_seconds(out, series->harm_ns[cause]);
	}
}

static void put_verdict(FILE *out, const struct series *series)
{
	const char *victim = victim_names[series->judgement.victim];

	if (!series->is_judged)
		return;
	fprintf(out, "gcwhy_verdict{%s", series->labels);
	put_cause(out, series->judgement.cause);
	if (victim)
		fprintf(out, ",victim=\"%s\"", victim);
	fputs("} 1\n", out);
}

/* A name tells its metric's type, and whether the value is nanoseconds. */
static void put_named_family(FILE *out, const char *name, const char *help)
{
	put_family(out, name, strstr(name, "_total") ? "counter" : "gauge", help);
}

static void put_named_value(FILE *out, const char *name, int64_t value)
{
	if (strstr(name, "_seconds"))
		put_seconds(out, value);
	else
		fprintf(out, " %" PRId64 "\n", value);
}

/* The gauges of a JVM that is gone would be stale, so only its counters linger. */
static void put_scalar(FILE *out, const struct metrics *metrics, enum scalar scalar)
{
	const char *name = scalars[scalar].name;

	put_named_family(out, name, scalars[scalar].help);
	arr_each (series, metrics->jvms) {
		if (series->scalars[scalar] == UNKNOWN ||
		    (scalar >= FIRST_GAUGE && !series->is_judged))
			continue;
		fprintf(out, "%s{%s}", name, series->labels);
		put_named_value(out, name, series->scalars[scalar]);
	}
}

static void put_own(FILE *out, const struct own_metric *own)
{
	put_named_family(out, own->name, own->help);
	fputs(own->name, out);
	put_named_value(out, own->name, own->value);
}

void metrics__write(const struct metrics *metrics, const struct own_metric *own, size_t count,
		    FILE *out)
{
	put_family(out, "gcwhy_verdict", "gauge", "The cause of the most harm in the last 10 s.");
	arr_each (series, metrics->jvms)
		put_verdict(out, series);
	for (enum scalar scalar = 0; scalar < SCALAR_COUNT; scalar++)
		put_scalar(out, metrics, scalar);
	put_family(out, "gcwhy_harm_seconds_total", "counter",
		   "Stopped, stalled and denied time, by cause.");
	arr_each (series, metrics->jvms)
		put_harm(out, series);
	put_family(out, "gcwhy_gc_wall_seconds_total", "counter",
		   "Wall time of GC phases and safepoints, by where it went.");
	arr_each (series, metrics->jvms)
		put_wall(out, series);
	put_family(out, "gcwhy_thread_seconds_total", "counter",
		   "Time of a JVM's threads, by role and scheduler state.");
	arr_each (series, metrics->jvms)
		put_threads(out, series);
	put_family(out, "gcwhy_gc_pause_seconds", "histogram", "Stop-the-world GC pauses.");
	arr_each (series, metrics->jvms)
		put_pauses(out, series);
	for (size_t i = 0; i < count; i++)
		if (own[i].value != UNKNOWN)
			put_own(out, &own[i]);
}
