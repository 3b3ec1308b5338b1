#include "watch/metrics.h"

#include <inttypes.h>

#include "render/text/layout.h"

#define LABEL_CHARACTERS 80

static const int bucket_ms[] = {
	1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000, 30000
};

struct series {
	int64_t pid; /* UNKNOWN for the others */
	char *labels;
	int64_t reported_ns;
	int64_t wall_ns[PHASE_KIND_COUNT][PART_COUNT];
	int64_t thread_ns[ROLE_COUNT][STATE_COUNT];
	int64_t pauses[COUNT_OF(bucket_ms) + 1], paused_ns;
	bool unmeasurable[PART_COUNT];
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

static void add_jvm(struct metrics *metrics, const struct report_jvm *jvm, int64_t now_ns)
{
	struct series *series = series_of(metrics, jvm->pid) ?: series_of(metrics, UNKNOWN);

	free(series->labels);
	series->labels = series->pid == UNKNOWN ? xstrdup("jvm=\"(others)\"") : labels_of(jvm);
	series->reported_ns = now_ns;
	for (enum cause cause = FIRST_CAUSE; cause < LOSSES_END; cause++)
		series->unmeasurable[cause] = !report_jvm__can_measure(jvm, cause);
	phases_each (phase, jvm)
		add_phase(series, phase);
	arr_each (thread, jvm->threads)
		for (int state = 0; state < STATE_COUNT; state++)
			series->thread_ns[thread->role][state] += MAX(thread->ns[state], 0);
}

void metrics__add(struct metrics *metrics, const struct report *report)
{
	arr_each (jvm, report->jvms)
		add_jvm(metrics, jvm, report->end_ns);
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

static void put_own(FILE *out, const struct own_metric *own)
{
	put_family(out, own->name, strstr(own->name, "_total") ? "counter" : "gauge", own->help);
	fputs(own->name, out);
	if (strstr(own->name, "_seconds"))
		put_seconds(out, own->value);
	else
		fprintf(out, " %" PRId64 "\n", own->value);
}

void metrics__write(const struct metrics *metrics, const struct own_metric *own, size_t count,
		    FILE *out)
{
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
