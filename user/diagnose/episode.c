#include "diagnose/episode.h"

/* In an episode this young, each stop, stall, freeze or relapse counts on its own. */
#define YOUNG_NS (180 * SECOND)
/* Until then a judgement may rest on what the last recording shows, or still be taking it in. */
#define SETTLING_NS (JUDGED_WINDOW_NS * 3 / 2)
#define SHORTEST_WAIT_NS (60 * SECOND)
#define LONGEST_WAIT_NS HOUR
/* What is this many times the worst so far is news. */
#define WORSE 1.5

static int64_t length_ns(const struct trigger *trigger)
{
	return trigger->badness.holds_application && !trigger__is_judgement(trigger)
		       ? trigger->wall_ns
		       : 0;
}

static bool is_news(const struct episode *episode, const struct trigger *trigger)
{
	return !episode->causes[trigger->judgement.cause] ||
	       (double)harm__in_all_ns(&trigger->judgement.harm) > WORSE * (double)episode->harm_ns;
}

/* Each wait is as long as the episode was before it, so the waits double. */
static bool is_due(const struct episode *episode, int64_t now_ns)
{
	int64_t wait_ns = MAX(episode->saved_ns - episode->start_ns, SHORTEST_WAIT_NS);

	return now_ns >= episode->saved_ns + MIN(wait_ns, LONGEST_WAIT_NS);
}

static bool is_worth_saving(const struct episode *episode, const struct trigger *trigger,
			    int64_t now_ns)
{
	if (trigger->kind != TRIGGER_LASTING && now_ns < episode->start_ns + YOUNG_NS)
		return true;
	if ((double)length_ns(trigger) > WORSE * (double)episode->longest_ns)
		return true;
	return now_ns >= episode->saved_ns + SETTLING_NS &&
	       (is_news(episode, trigger) || is_due(episode, now_ns));
}

bool episode__add(struct episode *episode, const struct trigger *trigger, int64_t now_ns)
{
	if (!episode->start_ns || now_ns > episode->latest_ns + EPISODE_GAP_NS)
		*episode = (struct episode){ .start_ns = now_ns };
	episode->latest_ns = now_ns;
	bool worth_saving = is_worth_saving(episode, trigger, now_ns);

	if (worth_saving) {
		episode->saved_ns = now_ns;
		episode->causes[trigger->judgement.cause] = true;
		episode->longest_ns = MAX(episode->longest_ns, length_ns(trigger));
	}
	if (now_ns < episode->saved_ns + SETTLING_NS)
		episode->harm_ns = MAX(episode->harm_ns, harm__in_all_ns(&trigger->judgement.harm));
	return worth_saving;
}
