/* The records that the BPF programs hand to user space. Recordings store these numbers. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

#define EVENT_MAX_VALUES 5

enum event_kind {
	EVENT_SWITCH,
	EVENT_WAKEUP,
	EVENT_MIGRATE,
};
