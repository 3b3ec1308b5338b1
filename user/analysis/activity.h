/*
 * The last resort: phases inferred from when one JVM's GC and VM threads were awake. Their names
 * say that they are inferred, and their stamps are on the host's clock.
 */
#pragma once

#include "gclog/gclog.h"
#include "recording/event.h"

struct activity;

/* Without `pauses` it gives concurrent work only, to go with pauses from counters. */
struct activity *activity__new(enum collector collector, bool pauses,
			       const struct gclog_sink *sink);
/* Before any events. Threads of other roles than the GC's and the VM's are ignored. */
void activity__add_thread(struct activity *activity, uint32_t tid, enum role role);
/* The shape that reader__each_events() takes. */
void activity__add_events(void *activity, const struct event *events, size_t count);
/* What is still under way is left out. */
void activity__free(struct activity *activity);
