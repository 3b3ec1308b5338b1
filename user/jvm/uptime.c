#include "host/clock.h"
#include "jvm/jvm.h"

/* sun.rt.createVmBeginTime is cut to a millisecond, and was taken within 1 ms of uptime zero. */
#define WALL_CLOCK_ERROR_NS (2 * MSEC)

static bool holds(struct interval bounds, int64_t ns)
{
	return ns >= bounds.start_ns && ns <= bounds.end_ns;
}

static int64_t to_host_time(const struct jvm *jvm, uint64_t own_ns)
{
	return (int64_t)(own_ns - (uint64_t)jvm->process->monotonic_offset_ns);
}

/* A wall clock that has stepped since is caught by falling outside the bounds. */
static struct interval narrow_by_wall_clock(const struct jvm *jvm, struct interval bounds)
{
	int64_t epoch_ms = jvm__counter(jvm, "sun.rt.createVmBeginTime");

	if (epoch_ms <= 0 || epoch_ms > INT64_MAX / MSEC)
		return bounds;
	int64_t ns = epoch_ms * MSEC - epoch_of_host_time(0);
	if (!holds(bounds, ns))
		return bounds;
	return (struct interval){ ns - WALL_CLOCK_ERROR_NS, ns + WALL_CLOCK_ERROR_NS };
}

/*
 * Without its symbol, initial_time_count is still among libjvm's statics, as one of the words whose
 * values lie in the bounds. From JDK 8 to 25 it is the earliest; the error covers the others.
 */
static bool find_among_statics(const struct jvm *jvm, struct interval bounds,
			       struct uptime_zero *zero)
{
	struct interval found = { INT64_MAX, INT64_MIN };
	uint64_t words[512];

	if (!jvm->vm)
		return false;
	for (uint64_t at = jvm->statics_start; at < jvm->data_end; at += sizeof(words)) {
		if (!jvm__read(jvm, at, words, sizeof(words)))
			return false;
		for (size_t i = 0; i < COUNT_OF(words); i++) {
			int64_t ns = to_host_time(jvm, words[i]);

			if (holds(bounds, ns))
				found = (struct interval){ MIN(found.start_ns, ns),
							   MAX(found.end_ns, ns) };
		}
	}
	if (found.start_ns > found.end_ns)
		return false;
	*zero = (struct uptime_zero){ found.start_ns, found.end_ns - found.start_ns };
	return true;
}

struct uptime_zero uptime_zero__find(const struct jvm *jvm, int64_t first_gc_thread_ns)
{
	uint64_t address = jvm->initial_time, value = 0;
	int64_t tick = SECOND / sysconf(_SC_CLK_TCK);
	struct uptime_zero zero = { UNKNOWN, UNKNOWN };

	if (address && jvm__read(jvm, address, &value, sizeof(value)) && value &&
	    holds((struct interval){ 1, host_time_ns() }, to_host_time(jvm, value)))
		return (struct uptime_zero){ to_host_time(jvm, value), 0 };
	if (first_gc_thread_ns == UNKNOWN)
		return zero;

	/* HotSpot starts its clock before any thread of its own. */
	struct interval coarse = { jvm->process->born_ns, first_gc_thread_ns + tick };
	struct interval fine = narrow_by_wall_clock(jvm, coarse);

	if (find_among_statics(jvm, fine, &zero) || find_among_statics(jvm, coarse, &zero))
		return zero;
	int64_t half = (fine.end_ns - fine.start_ns + 1) / 2;
	return (struct uptime_zero){ fine.start_ns + half, half };
}
