#include "render/palette.h"

static const struct {
	const char *title;
	enum cause usual_cause;
} states[STATE_COUNT] = {
	[STATE_ON_CPU] = { "running", CAUSE_NONE },
	[STATE_RUNQUEUE] = { "queued", CAUSE_OTHER_PROCESS },
	[STATE_THROTTLED] = { "throttled", CAUSE_CPU_QUOTA },
	[STATE_BLOCKED] = { "blocked", CAUSE_DISK_IO },
	[STATE_STEAL] = { "stolen", CAUSE_STEAL },
	[STATE_UNKNOWN] = { "unknown", CAUSE_UNKNOWN },
};

const struct severity_style *palette__severity(enum severity severity)
{
	static const struct severity_style styles[SEVERITY_COUNT] = {
		[SEVERITY_HEALTHY] = { "HEALTHY", "COULD HELP", { 0x1a7f4b, 28 } },
		[SEVERITY_UNKNOWN] = { "UNKNOWN", "COULD HELP", { 0x666c78, 242 } },
		[SEVERITY_MINOR] = { "MINOR", "COULD HELP", { 0xf2c037, 220 } },
		[SEVERITY_SERIOUS] = { "SERIOUS", "DO NOW", { 0xc62828, 160 } },
	};

	return &styles[severity];
}

const struct colour *palette__state(enum state state)
{
	return &causes[states[state].usual_cause].colour;
}

const char *palette__state_title(enum state state)
{
	return states[state].title;
}

struct colour palette__ink(uint32_t rgb)
{
	uint32_t luma = 299 * (rgb >> 16) + 587 * (rgb >> 8 & 0xff) + 114 * (rgb & 0xff);

	return luma > 116000 ? (struct colour){ 0x000000, 16 } : (struct colour){ 0xffffff, 231 };
}
