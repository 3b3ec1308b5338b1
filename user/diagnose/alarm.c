#include "diagnose/alarm.h"

#include "diagnose/episode.h"
#include "model/thresholds.h"

/* The feed keeps a JVM for some seconds after its exit, in which its judgement may improve. */
#define LAST_REPORTS_NS (5 * SECOND)

/* The concurrent phases of one GC, so far. */
struct cycle {
	int64_t gc_id, work_ns, lost_ns;
	struct trigger worst; /* its badness is the phase's loss */
};

/* What is kept of a JVM from one report to the next. */
struct watched {
	int64_t pid;
	struct cycle cycle;
	int64_t frozen_ns;	  /* the longest freeze in the last report */
	struct judgement serious; /* the latest that was */
	int64_t serious_ns;	  /* when, or UNKNOWN */
	int64_t unsaved_ns;	  /* its harm since its last trigger that was worth a recording */
	struct episode episode;
};

static void add_to_cycle(struct cycle *cycle, const struct report_jvm *jvm,
			 const struct report_phase *phase)
{
	const struct account *account = phase->account;
	struct badness loss = { .ns = account__lost_ns(account) - account->parts[CAUSE_UNKNOWN] };

	if (phase->gc_id != cycle->gc_id || phase->gc_id == UNKNOWN)
		*cycle = (struct cycle){ phase->gc_id };
	cycle->work_ns += account->parts[CAUSE_NONE];
	cycle->lost_ns += loss.ns;
	if (badness__exceeds(loss, cycle->worst.badness)) {
		cycle->worst = trigger__of_phase(jvm, phase);
		cycle->worst.badness = loss;
	}
}

static void check_phases(const struct alarm *alarm, struct cycle *cycle,
			 const struct report_jvm *jvm, struct incident *found)
{
	phases_each (phase, jvm) {
		int64_t end_ns = phase->start_ns + phase->wall_ns;

		if (report_phase__holds_application(phase) && phase->wall_ns >= alarm->over_ns) {
			struct trigger trigger = trigger__of_phase(jvm, phase);

			incident__add(found, &trigger, end_ns);
		}
		if (phase->kind != PHASE_CONCURRENT || !phase->account)
			continue;
		add_to_cycle(cycle, jvm, phase);
		/* Of the starved cycles, those with an even share of a CPU are too common to save.
		 */
		if (cycle->lost_ns >= MAX(alarm->over_ns, STARVED_FACTOR * cycle->work_ns)) {
			cycle->worst.badness.ns = cycle->lost_ns;
			incident__add(found, &cycle->worst, end_ns);
			cycle->gc_id = UNKNOWN;
		}
	}
}

/* A freeze may never end, so it is a trigger as soon as it is long enough, and only then. */
static void check_freeze(const struct alarm *alarm, struct watched *watched, int64_t frozen_ns,
			 int64_t now_ns, struct incident *found)
{
	bool goes_on = watched->frozen_ns >= alarm->over_ns && frozen_ns > watched->frozen_ns;

	watched->frozen_ns = frozen_ns;
	if (frozen_ns < alarm->over_ns || goes_on)
		return;
	struct trigger trigger = { TRIGGER_FREEZE, watched->pid, now_ns - frozen_ns, frozen_ns,
				   .badness = { true, frozen_ns } };

	incident__add(found, &trigger, now_ns);
}

/* Whoever raises --over past the stop that is serious in itself wants no recording of less harm. */
static bool is_serious_enough(const struct alarm *alarm, const struct judgement *judgement)
{
	return judgement->severity == SEVERITY_SERIOUS &&
	       (alarm->over_ns <= SERIOUS_LONGEST_NS ||
		harm__in_all_ns(&judgement->harm) >= alarm->over_ns);
}

static void add_serious(const struct watched *watched, enum trigger_kind kind, int64_t wall_ns,
			struct incident *found)
{
	struct trigger trigger = {
		.kind = kind,
		.pid = watched->pid,
		.start_ns = watched->serious_ns - wall_ns,
		.wall_ns = wall_ns,
		.badness = { true, harm__in_all_ns(&watched->serious.harm) },
		.judgement = watched->serious,
	};

	incident__add(found, &trigger, watched->serious_ns);
}

/* A long phase or freeze makes a JVM serious too, and is then the one trigger. */
static void check_judgement(const struct alarm *alarm, struct watched *watched,
			    const struct report *report, const struct judgement *recent,
			    struct incident *found)
{
	bool was_serious = watched->serious_ns == report->start_ns;

	if (!is_serious_enough(alarm, recent))
		return;
	watched->serious = *recent;
	watched->serious_ns = report->end_ns;
	if (found->triggers)
		return;
	/* More of the healthy time before it would water down the recording's own verdict. */
	if (!was_serious)
		add_serious(watched, TRIGGER_SERIOUS, report->end_ns - report->start_ns, found);
	else
		add_serious(watched, TRIGGER_LASTING, recent->span_ns, found);
}

int64_t alarm__trouble_since(const struct alarm *alarm, int64_t now_ns)
{
	return now_ns <= alarm->trouble.end_ns + EPISODE_GAP_NS ? alarm->trouble.start_ns : 0;
}

static void raise_alarm(struct alarm *alarm, struct watched *watched, struct incident *found,
			int64_t now_ns, struct incident *incident)
{
	enum trigger_kind kind = found->worst.kind;

	alarm->trouble = (struct interval){ alarm__trouble_since(alarm, now_ns) ?: now_ns, now_ns };
	if (kind == TRIGGER_EXIT || episode__add(&watched->episode, &found->worst, now_ns)) {
		found->worst.lasting_ns = now_ns - watched->episode.start_ns;
		incident__merge(incident, found);
		watched->unsaved_ns = 0;
		alarm->triggers += found->triggers;
	} else if (kind != TRIGGER_LASTING) {
		alarm->triggers += found->triggers;
		alarm->repeats += found->triggers;
	}
}

static void check_jvm(struct alarm *alarm, struct watched *watched, const struct report *report,
		      const struct report_jvm *jvm, const struct judged *judged,
		      struct incident *incident)
{
	struct incident found = { 0 };

	watched->unsaved_ns += harm__in_all_ns(&judged->harm);
	check_phases(alarm, &watched->cycle, jvm, &found);
	check_freeze(alarm, watched, jvm->trace->longest_freeze_ns, report->end_ns, &found);
	check_judgement(alarm, watched, report, &judged->recent, &found);
	found.worst.judgement = judged->recent;
	if (found.triggers)
		raise_alarm(alarm, watched, &found, report->end_ns, incident);
}

/* A JVM that was hurt no further after its last recording needs no other. */
static void check_exit(struct alarm *alarm, struct watched *watched, int64_t now_ns,
		       struct incident *incident)
{
	struct incident found = { 0 };

	if (watched->serious_ns < now_ns - LAST_REPORTS_NS || watched->unsaved_ns < alarm->over_ns)
		return;
	add_serious(watched, TRIGGER_EXIT, watched->serious.span_ns, &found);
	raise_alarm(alarm, watched, &found, now_ns, incident);
}

static struct watched take_watched(struct alarm *alarm, int64_t pid)
{
	arr_each (each, alarm->jvms) {
		if (each->pid != pid)
			continue;
		struct watched watched = *each;

		arrdelswap(alarm->jvms, each - alarm->jvms);
		return watched;
	}
	return (struct watched){ pid, .cycle.gc_id = UNKNOWN, .serious_ns = UNKNOWN };
}

void alarm__check(struct alarm *alarm, const struct report *report, const struct judged *judged,
		  struct incident *incident)
{
	struct watched *jvms = NULL;

	arr_each (jvm, report->jvms) {
		arrput(jvms, take_watched(alarm, jvm->pid));
		check_jvm(alarm, &arrlast(jvms), report, jvm, judged++, incident);
	}
	arr_each (gone, alarm->jvms)
		check_exit(alarm, gone, report->end_ns, incident);
	arrfree(alarm->jvms);
	alarm->jvms = jvms;
}

void alarm__release(struct alarm *alarm)
{
	arrfree(alarm->jvms);
}
