/*
 * Related causes share a hue: warm for a CPU held by others, blue for I/O, violet for memory.
 * They differ in lightness too, so that they stay apart without red or green vision.
 */
#include "render/palette.h"

#define BLACK "16"
#define WHITE "231"
#define COLOUR(rgb, xterm, ink)                                                                    \
	{                                                                                          \
		rgb, xterm, "\033[38;5;" #xterm "m", "\033[48;5;" #xterm ";38;5;" ink "m"          \
	}

static const struct colour parts[PART_COUNT] = {
	[CAUSE_NONE] = COLOUR(0x44aa99, 72, BLACK),
	[CAUSE_CPU_QUOTA] = COLOUR(0xaa4499, 133, WHITE),
	[CAUSE_OTHER_PROCESS] = COLOUR(0xd55e00, 166, BLACK),
	[CAUSE_APP_THREADS] = COLOUR(0xe69f00, 214, BLACK),
	[CAUSE_JIT_THREADS] = COLOUR(0xf0e442, 185, BLACK),
	[CAUSE_TOO_MANY_GC_THREADS] = COLOUR(0xcc6677, 168, BLACK),
	[CAUSE_WORKERS_STACKED] = COLOUR(0xffaabb, 217, BLACK),
	[CAUSE_STEAL] = COLOUR(0xa02040, 124, WHITE),
	[CAUSE_LOG_WRITE] = COLOUR(0x56b4e9, 74, BLACK),
	[CAUSE_DISK_IO] = COLOUR(0x0072b2, 25, WHITE),
	[CAUSE_SWAP] = COLOUR(0x6a5acd, 62, WHITE),
	[CAUSE_MEMORY_RECLAIM] = COLOUR(0xb39ddb, 141, BLACK),
	[CAUSE_PAGE_FAULTS] = COLOUR(0x999933, 100, BLACK),
	[CAUSE_FROZEN] = COLOUR(0x9fe3ee, 116, BLACK),
	[CAUSE_SAFEPOINT_DELAY] = COLOUR(0x8c613c, 94, WHITE),
	[CAUSE_UNKNOWN] = COLOUR(0x888888, 244, BLACK),
	[PART_NESTED_PAUSE] = COLOUR(0xc9c2a8, 144, BLACK),
};

const struct colour *palette__part(enum cause part)
{
	return &parts[part];
}

const struct colour *palette__state(enum state state)
{
	static const enum cause usual[STATE_COUNT] = {
		[STATE_ON_CPU] = CAUSE_NONE,	     [STATE_RUNQUEUE] = CAUSE_OTHER_PROCESS,
		[STATE_THROTTLED] = CAUSE_CPU_QUOTA, [STATE_BLOCKED] = CAUSE_DISK_IO,
		[STATE_STEAL] = CAUSE_STEAL,	     [STATE_UNKNOWN] = CAUSE_UNKNOWN,
	};
	return &parts[usual[state]];
}

const struct colour *palette__frame(enum frame_colour frame)
{
	static const struct colour frames[FRAME_COLOUR_COUNT] = {
		[FRAME_PLAIN] = COLOUR(0xc3cad4, 251, BLACK),
		[FRAME_PAUSE] = COLOUR(0x566274, 240, WHITE),
		[FRAME_NATIVE] = COLOUR(0xecd9b4, 223, BLACK),
		[FRAME_KERNEL] = COLOUR(0xb9cfe6, 153, BLACK),
	};
	return &frames[frame];
}

uint32_t palette__ink(uint32_t rgb)
{
	uint32_t luma = 299 * (rgb >> 16) + 587 * (rgb >> 8 & 0xff) + 114 * (rgb & 0xff);

	return luma > 116000 ? 0x000000 : 0xffffff;
}
