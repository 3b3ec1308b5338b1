/* The parts of a report that the facts alone give. `task_ns` has each task's time on a CPU. */
#pragma once

#include "analysis/account/timeline.h"

void describe__host(struct report *report, const struct facts *facts,
		    const struct timeline_progress *done);
/* Its strings stay those of the facts. */
void describe__jvm(struct report_jvm *report, const struct facts *facts,
		   const struct jvm_facts *jvm);
/* For the JVM of a whole recording: the rest of its heading, and of its evidence. */
void describe__evidence(struct report_jvm *report, const struct facts *facts,
			const struct jvm_facts *jvm, const uint64_t *task_ns);
/* An stb_ds array of the processes that ran. */
struct process_time *describe__processes(const struct facts *facts, const uint64_t *task_ns);
