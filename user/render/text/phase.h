/* The parts of the traced screen that show phases, culprits and threads. */
#pragma once

#include "render/text/layout.h"

/* The stop that lost the most, with the time to reach it, or the longest if none lost much. */
const struct report_phase *text__worst_stop(const struct report_jvm *jvm);
void text__stop(const struct layout *layout, const struct report_jvm *jvm,
		const struct report_phase *stop);
/* One line on the concurrent phase that lost the most. */
void text__worst_concurrent(const struct layout *layout, const struct report_jvm *jvm);
/* One phase in full, thread by thread. */
void text__phase(const struct layout *layout, const struct report_jvm *jvm,
		 const struct report_phase *phase);

/* "82% pid 911 backup (backup.service)   17% stress-ng x8", with those of one name together. */
void text__culprits(const struct layout *layout, const struct report_jvm *jvm, const char *label,
		    const struct culprit_share *shares);
/* The GC's threads and the busiest others, over the whole trace. */
void text__threads(const struct layout *layout, const struct report_jvm *jvm);
