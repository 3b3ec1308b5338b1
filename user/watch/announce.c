/* The one line that `watch` prints for a recording. */
#include <inttypes.h>

#include "render/json/json.h"
#include "render/text/layout.h"
#include "watch/saver.h"

/*
 * The incident's worst trigger or, on demand, the worst phase of any JVM; without a name if there
 * is none. `*found` is that JVM in the snapshot's report, or NULL.
 */
static struct trigger headline(const struct save *save, const struct report *report,
			       const struct report_jvm **found)
{
	struct trigger worst = save->incident.worst;

	arr_each (jvm, report->jvms) {
		const struct report_phase *phase = report_jvm__worst_phase(jvm);

		if (!save->incident.triggers && phase &&
		    badness__exceeds(report_phase__badness(phase, CAUSE_NONE), worst.badness))
			worst = trigger__of(jvm, phase);
	}
	if (!*worst.name && arrlen(report->jvms))
		worst.pid = report->jvms[0].pid;
	*found = NULL;
	arr_each (jvm, report->jvms)
		if (jvm->pid == worst.pid)
			*found = jvm;
	return worst;
}

static struct figure timestamp(const struct trigger *phase)
{
	bool dated = *phase->name && phase->epoch_ns != UNKNOWN;
	time_t seconds = dated ? phase->epoch_ns / SECOND : time(NULL);
	struct figure stamp;
	struct tm local;

	strftime(stamp.text, sizeof(stamp.text), "%FT%T%z", localtime_r(&seconds, &local));
	return stamp;
}

static void put_verdict(const struct report_jvm *jvm, FILE *out)
{
	const struct finding *verdict = jvm->verdict.findings;

	fprintf(out, " [%s] %s", causes[verdict->cause].name, verdict->summary);
	if (!arrlen(verdict->culprits))
		return;
	const struct culprit *culprit = &jvm->culprits[verdict->culprits[0].culprit];

	fprintf(out, " Culprit: %s", culprit->name ?: culprit->cgroup ?: "unknown");
	if (culprit->pid != UNKNOWN)
		fprintf(out, " (pid %" PRId64 ")", culprit->pid);
	fprintf(out, ", %s.", percent(verdict->culprits[0].share).text);
}

void announce__text(const struct save *save, const struct report *report, const char *path,
		    FILE *out)
{
	const struct report_jvm *jvm;
	struct trigger phase = headline(save, report, &jvm);
	struct report_phase named = { .name = phase.name, .gc_id = phase.gc_id };

	fprintf(out, "%s%s", timestamp(&phase).text, save->incident.triggers ? "" : " on demand");
	if (phase.pid)
		fprintf(out, " pid %" PRId64 " %s", phase.pid,
			jvm && jvm->name ? jvm->name : "java");
	if (*phase.name)
		fprintf(out, ": %s took %s", layout__phase_name(&named).text,
			duration(phase.wall_ns).text);
	if (*phase.name && jvm && phase.cause != jvm->verdict.findings->cause)
		fprintf(out, ", mostly %s", part__name(phase.cause));
	if (save->incident.triggers + save->unsaved > 1)
		fprintf(out, " (worst of %" PRId64 ")", save->incident.triggers + save->unsaved);
	fputc('.', out);
	if (jvm)
		put_verdict(jvm, out);
	if (path)
		fprintf(out, " Saved %s\n", path);
	else
		fputs(" Not saved.\n", out);
}

void announce__json(const struct save *save, const struct report *report, const char *path,
		    FILE *out)
{
	const struct report_jvm *jvm;
	struct trigger phase = headline(save, report, &jvm);
	struct json *json = &(struct json){ out, .embedded = true };

	json__object(json, NULL);
	json__string(json, "time", timestamp(&phase).text);
	json__string(json, "recording", path);
	json__bool(json, "on_demand", !save->incident.triggers);
	json__integer(json, "triggers", save->incident.triggers);
	json__integer(json, "unsaved_triggers", save->unsaved);
	json__integer(json, "lost_events", report->lost_events);
	if (phase.pid)
		json__integer(json, "pid", phase.pid);
	if (jvm) {
		json__string(json, "name", jvm->name);
		json__string(json, "cgroup", jvm->cgroup);
	}
	if (*phase.name) {
		json__object(json, "phase");
		json__integer(json, "gc_id", phase.gc_id);
		json__string(json, "name", phase.name);
		json__string(json, "kind", phase_kind_names[phase.kind]);
		json__ms(json, "wall_ms", phase.wall_ns);
		json__string(json, "cause", causes[phase.cause].name);
		json__end(json);
	}
	if (jvm)
		json__verdict(json, jvm);
	json__end(json);
	fputc('\n', out);
}
