/* Names the cause and the culprit of a wait or a block, and keeps one JVM's list of culprits. */
#pragma once

#include "analysis/load/facts.h"

/* It fills `report->culprits`, and the kernel stacks of `report->trace`. */
struct blamer *blamer__new(const struct facts *facts, const struct jvm_facts *jvm,
			   struct report_jvm *report);
void blamer__free(struct blamer *blamer);

/* These fill in the span's cause and culprit. `holder` is the real task that had the CPU. */
void blamer__of_wait(struct blamer *blamer, uint32_t holder, struct report_span *span);
void blamer__of_block(struct blamer *blamer, uint8_t how, struct report_span *span);

enum cause blamer__cause_of_block(const struct blamer *blamer, uint8_t how,
				  const struct report_span *span);

/* These return a culprit. The quota's is NOBODY until a level is seen to have run out. */
int32_t blamer__quota(struct blamer *blamer, int64_t time_ns);
int32_t blamer__freezer(struct blamer *blamer, uint8_t how, int64_t time_ns);
int32_t blamer__thread(struct blamer *blamer, const char *name, int64_t time_ns);

/* Frees the places of the culprits that nothing was blamed on since that time. */
void blamer__forget(struct blamer *blamer, int64_t before_ns);
