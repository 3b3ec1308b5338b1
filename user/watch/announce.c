/* The one line that `watch` prints for a recording. */
#include "render/json/json.h"
#include "render/palette.h"
#include "render/text/layout.h"
#include "watch/saver.h"

#define MOST_OTHERS_NAMED 3

/* What a line is about. */
struct headline {
	const struct trigger *trigger; /* the incident's worst, or NULL on demand */
	int64_t pid;		       /* or 0 */
	const struct report_jvm *jvm;  /* in the recording's report, or NULL */
	struct judgement judgement;
	struct trigger phase; /* the trigger, or else the JVM's worst phase; it may have no name */
};

static struct badness worst_badness(const struct report_jvm *jvm)
{
	const struct report_phase *phase = report_jvm__worst_phase(jvm);

	return phase ? report_phase__badness(phase, CAUSE_NONE) : (struct badness){ 0 };
}

static bool is_worse_off(const struct report_jvm *jvm, const struct report_jvm *other)
{
	if (jvm->verdict.severity != other->verdict.severity)
		return jvm->verdict.severity > other->verdict.severity;
	return badness__exceeds(worst_badness(jvm), worst_badness(other));
}

static const struct report_jvm *find_jvm(const struct report *report, const struct trigger *trigger)
{
	const struct report_jvm *found = NULL;

	arr_each (jvm, report->jvms)
		if (trigger ? jvm->pid == trigger->pid : !found || is_worse_off(jvm, found))
			found = jvm;
	return found;
}

/* A recording also has the time around its incident, which may water a brief one down. */
static struct judgement graver_judgement(const struct report_jvm *jvm,
					 const struct trigger *trigger)
{
	if (trigger && (!jvm || trigger->judgement.severity > jvm->verdict.severity))
		return trigger->judgement;
	if (!jvm)
		return (struct judgement){ SEVERITY_UNKNOWN,
					   CAUSE_UNKNOWN,
					   VICTIM_NONE,
					   { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN },
					   UNKNOWN };
	const struct finding *verdict = jvm->verdict.findings;

	return (struct judgement){ jvm->verdict.severity, verdict->cause, verdict->victim,
				   jvm->harm, jvm->span_ns };
}

static struct headline headline_of(const struct save *save, const struct report *report)
{
	const struct trigger *trigger = save->incident.triggers ? &save->incident.worst : NULL;
	const struct report_jvm *jvm = find_jvm(report, trigger);
	struct headline headline = { trigger, jvm ? jvm->pid : save->incident.worst.pid, jvm,
				     graver_judgement(jvm, trigger) };

	if (trigger && trigger->kind == TRIGGER_PHASE)
		headline.phase = *trigger;
	else if (jvm && report_jvm__worst_phase(jvm))
		headline.phase = trigger__of_phase(jvm, report_jvm__worst_phase(jvm));
	return headline;
}

static int64_t epoch_ns(const struct headline *headline)
{
	const struct trigger *trigger = headline->trigger ?: &headline->phase;
	int64_t now_ns = clock_ns(CLOCK_REALTIME);

	if (*trigger->phase.name && trigger->phase.epoch_ns != UNKNOWN)
		return trigger->phase.epoch_ns;
	if (!trigger->pid)
		return now_ns;
	/* A judgement is made at the end of the time that it covers. */
	int64_t time_ns =
		trigger->start_ns + (trigger__is_judgement(trigger) ? trigger->wall_ns : 0);

	return now_ns - (clock_ns(CLOCK_MONOTONIC) - time_ns);
}

static struct figure timestamp(const struct headline *headline)
{
	time_t seconds = epoch_ns(headline) / SECOND;
	struct figure stamp;
	struct tm local;

	strftime(stamp.text, sizeof(stamp.text), "%FT%T%z", localtime_r(&seconds, &local));
	return stamp;
}

static void put_harm(const struct judgement *judgement, FILE *out)
{
	const struct harm *harm = &judgement->harm;

	fprintf(out, "stopped %s", judgement__share(judgement, harm->stopped_ns).text);
	if (harm->stalled_ns > 0)
		fprintf(out, ", stalled %s", judgement__share(judgement, harm->stalled_ns).text);
	if (harm->denied_ns != UNKNOWN)
		fprintf(out, ", denied a CPU %s",
			judgement__share(judgement, harm->denied_ns).text);
	fprintf(out, " of %s.", duration(judgement->span_ns).text);
}

static void put_phase(const struct trigger *trigger, enum cause verdict, FILE *out)
{
	struct report_phase named = { .name = trigger->phase.name, .gc_id = trigger->phase.gc_id };

	fprintf(out, " %s took %s", layout__phase_name(&named).text,
		duration(trigger->wall_ns).text);
	/* The JVM's own causes are reasons for a phase's work. */
	if (trigger->phase.cause != (verdict >= FIRST_OWN_CAUSE ? CAUSE_NONE : verdict))
		fprintf(out, ", mostly %s", part__name(trigger->phase.cause));
}

static void put_trigger(const struct headline *headline, int64_t count, FILE *out)
{
	const struct trigger *trigger = headline->trigger ?: &headline->phase;

	if (!trigger->pid)
		return;
	if (trigger->kind == TRIGGER_PHASE)
		put_phase(trigger, headline->judgement.cause, out);
	else if (trigger->kind == TRIGGER_FREEZE)
		fputs(" It was frozen", out);
	else if (trigger->kind == TRIGGER_SERIOUS)
		fputs(" It became serious", out);
	else
		fputs(trigger->kind == TRIGGER_EXIT ? " It exited" : " It is still serious", out);
	if (count > 1)
		fprintf(out, " (worst of %" PRId64 ")", count);
	if (trigger->lasting_ns > JUDGED_WINDOW_NS)
		fprintf(out, ", %s after its first trigger", duration(trigger->lasting_ns).text);
	fputc('.', out);
}

static void put_verdict(const struct report_jvm *jvm, enum cause said, FILE *out)
{
	const struct finding *verdict = jvm->verdict.findings;

	if (verdict->cause != said)
		fprintf(out, " Over the whole recording: [%s]", causes[verdict->cause].name);
	fprintf(out, " %s", verdict->summary);
	if (!arrlen(verdict->culprits))
		return;
	const struct culprit *culprit = &jvm->culprits[verdict->culprits[0].culprit];

	fprintf(out, " Culprit: %s", culprit->name ?: culprit->cgroup ?: "unknown");
	if (culprit->pid != UNKNOWN)
		fprintf(out, " (pid %" PRId64 ")", culprit->pid);
	fprintf(out, ", %s.", percent(verdict->culprits[0].share).text);
}

static bool is_also_serious(const struct headline *headline, const struct report_jvm *jvm)
{
	return jvm != headline->jvm && jvm->verdict.severity == SEVERITY_SERIOUS;
}

static void put_others(const struct headline *headline, const struct report *report, FILE *out)
{
	int count = 0;

	arr_each (jvm, report->jvms)
		if (is_also_serious(headline, jvm) && count++ < MOST_OTHERS_NAMED)
			fprintf(out, "%s pid %" PRId64 " [%s]",
				count > 1 ? "," : " Also serious:", jvm->pid,
				causes[jvm->verdict.findings->cause].name);
	if (count > MOST_OTHERS_NAMED)
		fprintf(out, " and %d more", count - MOST_OTHERS_NAMED);
	if (count)
		fputc('.', out);
}

void announce__text(const struct save *save, const struct report *report, const char *path,
		    FILE *out)
{
	struct headline headline = headline_of(save, report);
	const struct judgement *judgement = &headline.judgement;
	const struct report_jvm *jvm = headline.jvm;

	fprintf(out, "%s %s%s", palette__severity(judgement->severity)->label,
		timestamp(&headline).text, headline.trigger ? "" : " on demand");
	if (headline.pid) {
		fprintf(out, " pid %" PRId64 " %s: [%s] ", headline.pid,
			jvm && jvm->name ? jvm->name : "java", causes[judgement->cause].name);
		put_harm(judgement, out);
		put_trigger(&headline, save->incident.triggers + save->unsaved, out);
	} else {
		fputc('.', out);
	}
	if (jvm)
		put_verdict(jvm, judgement->cause, out);
	put_others(&headline, report, out);
	if (path)
		fprintf(out, " Saved %s\n", path);
	else
		fputs(" Not saved.\n", out);
}

static void json_judgement(struct json *json, const struct judgement *judgement)
{
	json__severity(json, judgement->severity);
	json__string(json, "cause", causes[judgement->cause].name);
	json__string(json, "family", family_names[causes[judgement->cause].family]);
	json__harm(json, &judgement->harm);
	json__ms(json, "span_ms", judgement->span_ns);
}

static void json_phase(struct json *json, const struct trigger *trigger)
{
	json__object(json, "phase");
	json__integer(json, "gc_id", trigger->phase.gc_id);
	json__string(json, "name", trigger->phase.name);
	json__string(json, "kind", phase_kind_names[trigger->phase.kind]);
	json__ms(json, "wall_ms", trigger->wall_ns);
	json__string(json, "cause", causes[trigger->phase.cause].name);
	json__end(json);
}

static void json_others(struct json *json, const struct headline *headline,
			const struct report *report)
{
	json__array(json, "also_serious");
	arr_each (jvm, report->jvms) {
		if (!is_also_serious(headline, jvm))
			continue;
		json__object(json, NULL);
		json__integer(json, "pid", jvm->pid);
		json__string(json, "name", jvm->name);
		json__string(json, "cause", causes[jvm->verdict.findings->cause].name);
		json__end(json);
	}
	json__end(json);
}

void announce__json(const struct save *save, const struct report *report, const char *path,
		    FILE *out)
{
	struct headline headline = headline_of(save, report);
	const struct trigger *trigger = headline.trigger;
	struct json *json = &(struct json){ out, .embedded = true };

	json__object(json, NULL);
	json_judgement(json, &headline.judgement);
	json__string(json, "time", timestamp(&headline).text);
	json__string(json, "recording", path);
	json__bool(json, "on_demand", !trigger);
	json__string(json, "trigger", trigger ? trigger_kind_names[trigger->kind] : NULL);
	json__ms(json, "lasting_ms", trigger ? trigger->lasting_ns : UNKNOWN);
	json__integer(json, "triggers", save->incident.triggers);
	json__integer(json, "unsaved_triggers", save->unsaved);
	json__integer(json, "lost_events", report->lost_events);
	if (headline.pid)
		json__integer(json, "pid", headline.pid);
	if (headline.jvm) {
		json__string(json, "name", headline.jvm->name);
		json__string(json, "cgroup", headline.jvm->cgroup);
	}
	if (*headline.phase.phase.name)
		json_phase(json, &headline.phase);
	if (headline.jvm)
		json__verdict(json, headline.jvm);
	json_others(json, &headline, report);
	json__end(json);
	fputc('\n', out);
}
