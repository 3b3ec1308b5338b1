#include "watch/announce.h"

#include <inttypes.h>

#include "render/json/writer.h"
#include "render/text/layout.h"

/* What the line is about. Any part may be NULL. */
struct subject {
	const struct report_jvm *jvm;
	const struct report_phase *phase;
	const struct finding *verdict;
};

/* The worst trigger; or, on demand, the longest stop of any JVM. */
static int64_t score(const struct incident *incident, const struct report_phase *phase)
{
	if (!incident->triggers)
		return phase->kind == PHASE_CONCURRENT ? INT64_MIN : phase->wall_ns;
	if (phase->kind != incident->kind || phase->start_ns == UNKNOWN)
		return INT64_MIN;
	return -llabs(phase->start_ns - incident->phase_start_ns) -
	       MAX(incident->cost_ns - phase->wall_ns, 0);
}

static struct subject subject_of(const struct incident *incident, const struct report *report)
{
	struct subject subject = { 0 };
	int64_t best = INT64_MIN;

	arr_each (jvm, report->jvms) {
		if (incident->triggers && jvm->pid != incident->pid)
			continue;
		subject.jvm = subject.jvm ?: jvm;
		arr_each (phase, jvm->phases) {
			if (score(incident, phase) <= best)
				continue;
			best = score(incident, phase);
			subject = (struct subject){ .jvm = jvm, .phase = phase };
		}
	}
	if (subject.jvm)
		subject.verdict = subject.jvm->verdict.findings;
	return subject;
}

static struct figure timestamp(const struct subject *subject)
{
	bool dated = subject->phase && subject->phase->epoch_ns != UNKNOWN;
	time_t seconds = dated ? subject->phase->epoch_ns / SECOND : time(NULL);
	struct figure stamp;
	struct tm local;

	strftime(stamp.text, sizeof(stamp.text), "%FT%T%z", localtime_r(&seconds, &local));
	return stamp;
}

void announce__text(const struct save *save, struct report *report, const char *path, FILE *out)
{
	struct subject subject = subject_of(&save->incident, report);
	const struct finding *verdict = subject.verdict;

	fprintf(out, "%s%s", timestamp(&subject).text, save->incident.triggers ? "" : " on demand");
	if (subject.jvm)
		fprintf(out, " pid %" PRId64 " %s", subject.jvm->pid, subject.jvm->name ?: "java");
	if (subject.phase)
		fprintf(out, ": %s took %s", layout__phase_name(subject.phase).text,
			duration(subject.phase->wall_ns).text);
	if (subject.phase && verdict && subject.phase->cause != verdict->cause)
		fprintf(out, ", mostly %s", part__name(subject.phase->cause));
	if (save->incident.triggers + save->unsaved > 1)
		fprintf(out, " (worst of %" PRId64 ")", save->incident.triggers + save->unsaved);
	fputc('.', out);
	if (verdict)
		fprintf(out, " [%s] %s", cause__name(verdict->cause), verdict->summary);
	if (subject.jvm && verdict && arrlen(verdict->culprits)) {
		const struct culprit *culprit =
			&subject.jvm->culprits[verdict->culprits[0].culprit];

		fprintf(out, " Culprit: %s", culprit->name ?: culprit->cgroup ?: "unknown");
		if (culprit->pid != UNKNOWN)
			fprintf(out, " (pid %" PRId64 ")", culprit->pid);
		fprintf(out, ", %s.", percent(verdict->culprits[0].share).text);
	}
	if (path)
		fprintf(out, " Saved %s\n", strings__add(&report->strings, path));
	else
		fputs(" Not saved.\n", out);
}

static void put_verdict(struct json *json, const struct subject *subject)
{
	json__object(json, "verdict");
	json__string(json, "cause", cause__name(subject->verdict->cause));
	json__string(json, "summary", subject->verdict->summary);
	json__strings(json, "advice", subject->verdict->advice);
	json__array(json, "culprits");
	arr_each (share, subject->verdict->culprits) {
		const struct culprit *culprit = &subject->jvm->culprits[share->culprit];

		json__object(json, NULL);
		json__integer(json, "pid", culprit->pid);
		json__string(json, "name", culprit->name);
		json__string(json, "cgroup", culprit->cgroup);
		json__real(json, "share", share->share);
		json__end(json);
	}
	json__end(json);
	json__end(json);
}

void announce__json(const struct save *save, struct report *report, const char *path, FILE *out)
{
	struct subject subject = subject_of(&save->incident, report);
	struct json *json = json__new_embedded(out);

	json__object(json, NULL);
	json__string(json, "time", timestamp(&subject).text);
	json__string(json, "recording", strings__add(&report->strings, path));
	json__bool(json, "on_demand", !save->incident.triggers);
	json__integer(json, "triggers", save->incident.triggers);
	json__integer(json, "unsaved_triggers", save->unsaved);
	json__integer(json, "lost_events", report->lost_events);
	if (subject.jvm) {
		json__integer(json, "pid", subject.jvm->pid);
		json__string(json, "name", subject.jvm->name);
		json__string(json, "cgroup", subject.jvm->cgroup);
	}
	if (subject.phase) {
		json__object(json, "phase");
		json__integer(json, "gc_id", subject.phase->gc_id);
		json__string(json, "name", subject.phase->name);
		json__string(json, "kind", phase_kind__name(subject.phase->kind));
		json__ms(json, "wall_ms", subject.phase->wall_ns);
		json__string(json, "cause", cause__name(subject.phase->cause));
		json__end(json);
	}
	if (subject.verdict)
		put_verdict(json, &subject);
	json__end(json);
	json__finish(json);
	fputc('\n', out);
}
