#include "support/phase_list.h"

#include "base/text.h"

static void list_phase(void *context, const struct gclog_phase *phase)
{
	static const char *const generations[] = { "", " young", " old" };
	long long start_us = phase->start.monotonic.ns / USEC;
	char **text = context;

	text__append(text, "%s", phase_kind_names[phase->kind]);
	if (phase->gc_id != UNKNOWN)
		text__append(text, " %lld", (long long)phase->gc_id);
	text__append(text, " %s %lld-%lld%s", phase->name, start_us,
		     start_us + phase->wall_ns / USEC, generations[phase->generation]);
	if (phase->reach_ns != UNKNOWN)
		text__append(text, " reach %lld", phase->reach_ns / USEC);
	if (phase->trigger)
		text__append(text, " (%s)", phase->trigger);
	text__append(text, "%s%s%s\n", phase->traits & TRAIT_FULL ? " full" : "",
		     phase->traits & TRAIT_DEGENERATED ? " degenerated" : "",
		     phase->traits & TRAIT_EXPLICIT ? " explicit" : "");
}

struct gclog_sink phase_list__sink(char **text)
{
	*text = xstrdup("");
	return (struct gclog_sink){ .context = text, .phase = list_phase };
}
