#include "model/cause.h"

const struct cause_row causes[PART_COUNT] = {
#define CAUSE(constant, json_name, ...) [CAUSE_##constant] = { .name = #json_name, __VA_ARGS__ },
#include "model/cause_table.h"
#undef CAUSE
	[PART_NESTED_PAUSE] = { .name = "nested_pause",
				.title = "yielded to a pause",
				.colour = { 0xc9c2a8, 144 } },
};
