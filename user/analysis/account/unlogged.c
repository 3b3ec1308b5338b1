/*
 * Phases that no log has shown, but the threads' activity does. A log gives a phase's length only
 * at its end, so the spans of such a stretch are held until it comes. The worst phases outlast a
 * trace.
 */
#include "analysis/account/thread.h"

#define SHORTEST_UNFINISHED_NS SECOND
#define LONG_WRITE_NS (10 * MSEC)
/* Workers may still be on their way to sleep this long after their phase. */
#define FALLING_ASLEEP_NS (5 * MSEC)

/* The track of the phases that the thread works in. Most of the GC's threads also wake for less. */
static enum track track_of(const struct thread *thread)
{
	const struct collector_row *collector = &collectors[thread->jvm->facts->collector];
	enum role role = thread->facts->role;

	if (role == ROLE_GC_CONCURRENT || (role == ROLE_GC_WORKER && collector->has_one_pool) ||
	    (role == ROLE_GC_CONTROL && collector->control_thread_works))
		return thread->facts->generation == GENERATION_OLD ? TRACK_OLD : TRACK_CONCURRENT;
	if (role == ROLE_GC_WORKER || (role == ROLE_VM && collector->vm_thread_works))
		return TRACK_STOPS;
	return NO_TRACK;
}

bool unlogged__follows(const struct thread *thread)
{
	return track_of(thread) != NO_TRACK || thread->facts->role == ROLE_VM ||
	       thread->awake_on != NO_TRACK;
}

static void widen(struct interval *hold, int64_t from_ns, int64_t until_ns)
{
	hold->start_ns = MIN(hold->start_ns, from_ns);
	hold->end_ns = MAX(hold->end_ns, until_ns);
}

static void update_hold(struct unlogged *unlogged)
{
	struct interval *hold = &unlogged->hold;

	*hold = (struct interval){ NEVER, 0 };
	if (unlogged->outlook.undecided_from_ns != NEVER)
		widen(hold, unlogged->outlook.undecided_from_ns, NEVER);
	for (enum track track = 0; track < TRACK_COUNT; track++) {
		int64_t known_ns = unlogged->outlook.known_until_ns[track];
		int64_t from_ns =
			MAX(known_ns, unlogged->tracks[track].busy_since_ns - LONG_SLEEP_NS);
		int64_t slept_ns = unlogged->tracks[track].slept_ns;

		if (unlogged->tracks[track].awake)
			widen(hold, from_ns, NEVER);
		else if (slept_ns > known_ns + FALLING_ASLEEP_NS &&
			 slept_ns + LONG_SLEEP_NS > unlogged->horizon_ns)
			widen(hold, from_ns, slept_ns + LONG_SLEEP_NS);
	}
	unlogged->phase_from_ns = hold->start_ns;
	if (arrlen(unlogged->writes))
		widen(hold, unlogged->writes->start_ns, arrlast(unlogged->writes).end_ns);
}

void unlogged__expect(struct jvm_timeline *jvm, const struct outlook *outlook)
{
	jvm->unlogged.outlook = *outlook;
	update_hold(&jvm->unlogged);
}

static void note_write(struct unlogged *unlogged, bool writing, int64_t time_ns)
{
	bool was_writing = arrlen(unlogged->writes) && arrlast(unlogged->writes).end_ns == NEVER;

	if (writing == was_writing)
		return;
	if (writing)
		arrput(unlogged->writes, ((struct interval){ time_ns, NEVER }));
	else if (time_ns - arrlast(unlogged->writes).start_ns >= LONG_WRITE_NS)
		arrlast(unlogged->writes).end_ns = time_ns;
	else
		(void)arrpop(unlogged->writes);
	update_hold(unlogged);
}

static void count_awake(struct unlogged *unlogged, enum track track, int change, int64_t time_ns)
{
	if (track == NO_TRACK)
		return;
	typeof(unlogged->tracks[0]) *activity = &unlogged->tracks[track];

	if (!activity->awake && time_ns - activity->slept_ns > LONG_SLEEP_NS)
		activity->busy_since_ns = time_ns;
	activity->awake += change;
	activity->slept_ns = time_ns;
	if (activity->awake == MAX(change, 0))
		update_hold(unlogged);
}

static void note_stop(struct thread *thread, bool holds, int64_t time_ns)
{
	typeof(thread->jvm->unlogged.stop) *stop = &thread->jvm->unlogged.stop;

	if (holds && !stop->awake)
		*stop = (typeof(*stop)){ .since_ns = time_ns };
	stop->awake += holds - thread->holds_stop;
	stop->has_workers |= holds && thread->facts->role != ROLE_VM;
	thread->holds_stop = holds;
}

/* A VM thread that merely waits for a CPU may have woken for nothing. */
int64_t unlogged__open_stop_ns(const struct jvm_timeline *jvm, int64_t now_ns)
{
	const typeof(jvm->unlogged.stop) *stop = &jvm->unlogged.stop;
	int64_t ns = now_ns - MAX(stop->since_ns, join__last_end(jvm->join, PHASE_PAUSE));

	if (!stop->awake || ns < SHORTEST_UNFINISHED_NS || now_ns >= jvm->facts->end_ns)
		return 0;
	arr_each (thread, jvm->threads)
		if (thread->holds_stop &&
		    (stop->has_workers || thread->activity != ACTIVITY_WAITING))
			return ns;
	return 0;
}

void unlogged__note(struct thread *thread, int64_t time_ns)
{
	struct unlogged *unlogged = &thread->jvm->unlogged;
	bool blocked = thread->activity == ACTIVITY_BLOCKED;
	bool idle = thread->activity == ACTIVITY_UNDETERMINED ||
		    (blocked && (thread->how == LEAVE_SLEEPING || thread->how == LEAVE_DEAD));
	bool frozen = blocked && (thread->how == LEAVE_STOPPED || thread->how == LEAVE_FROZEN);
	enum track track = idle ? NO_TRACK : track_of(thread);

	note_stop(thread,
		  !idle && !frozen && (track == TRACK_STOPS || thread->facts->role == ROLE_VM),
		  time_ns);
	if (thread->facts->role == ROLE_VM)
		note_write(unlogged, blocked && thread->how & LEAVE_IN_WRITE, time_ns);
	if (track == thread->awake_on)
		return;
	count_awake(unlogged, thread->awake_on, -1, time_ns);
	count_awake(unlogged, track, 1, time_ns);
	thread->awake_on = track;
}

static void add_phase(struct jvm_timeline *jvm, enum phase_kind kind, const char *name,
		      struct interval stretch)
{
	struct placed_phase placed = { stretch.start_ns, stretch.start_ns };

	phase__init(&placed.phase, kind, strings__add(jvm->host->strings, name),
		    stretch.end_ns - stretch.start_ns);
	if (stretch.end_ns == jvm->facts->end_ns)
		placed.phase.traits |= TRAIT_UNFINISHED;
	join__add_phase(jvm->join, &placed);
}

/*
 * Some lines are written just before a safepoint or just after. The application runs meanwhile, but
 * no collection can start. A write that is within no other phase is a phase of its own.
 */
static void settle_writes(struct jvm_timeline *jvm, int64_t now_ns, int64_t certain_ns)
{
	struct unlogged *unlogged = &jvm->unlogged;
	ptrdiff_t kept = 0;

	arr_each (write, unlogged->writes) {
		int64_t end_ns = MIN(write->end_ns, MIN(now_ns, jvm->facts->end_ns));

		if (join__overlaps(jvm->join,
				   (struct interval){ write->start_ns + MSEC, end_ns - MSEC }))
			continue;
		if (write->end_ns > certain_ns)
			unlogged->writes[kept++] = *write;
		else if (end_ns - write->start_ns >= LONG_WRITE_NS)
			add_phase(jvm, PHASE_CONCURRENT, "Log write between safepoints",
				  (struct interval){ write->start_ns, end_ns });
	}
	arr_truncate(unlogged->writes, kept);
}

void unlogged__settle(struct jvm_timeline *jvm, int64_t now_ns, int64_t horizon_ns)
{
	jvm->unlogged.horizon_ns = horizon_ns;
	settle_writes(jvm, now_ns, MIN(horizon_ns, jvm->unlogged.phase_from_ns));
	update_hold(&jvm->unlogged);
}

static void add_unfinished(struct jvm_timeline *jvm, enum phase_kind kind, const char *name)
{
	int64_t since_ns = NEVER, end_ns = jvm->facts->end_ns;

	arr_each (thread, jvm->threads) {
		enum track track = track_of(thread);
		bool works = track != NO_TRACK && (track == TRACK_STOPS) == phase_kind__stops(kind);

		if (works && thread->asleep_ns < LONG_SLEEP_NS && thread->died_ns == end_ns &&
		    (runnable_ns(thread->ns) > SHORTEST_UNFINISHED_NS / 2 ||
		     thread->how > LEAVE_STATE_MASK))
			since_ns = MIN(since_ns, thread->busy_since_ns);
	}
	since_ns = MAX(since_ns, join__last_end(jvm->join, kind));
	if (since_ns <= end_ns - SHORTEST_UNFINISHED_NS)
		add_phase(jvm, kind, name, (struct interval){ since_ns, end_ns });
}

void unlogged__finish(struct jvm_timeline *jvm)
{
	add_unfinished(jvm, PHASE_CONCURRENT, "Unfinished concurrent phase");
	add_unfinished(jvm, PHASE_SAFEPOINT, UNFINISHED_SAFEPOINT);
	settle_writes(jvm, NEVER, NEVER);
	arrfree(jvm->unlogged.writes);
}
