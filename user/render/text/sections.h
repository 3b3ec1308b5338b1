/* The sections of the text report. Each prints nothing where the JVM has nothing for it. */
#pragma once

#include "render/text/layout.h"

/* Which JVM it is, its harm and its heap; then an empty line. */
void text__heading(const struct layout *layout, const struct report *report,
		   const struct report_jvm *jvm);
/* "stopped 0.3% (3 pauses, longest 11 ms)   denied a CPU 71%" */
void text__harm(struct line *line, const struct harm *harm, int64_t span_ns,
		const struct durations *pauses);
/* The findings, and straight after them the advice. */
void text__verdict(const struct layout *layout, const struct report_jvm *jvm);
void text__culprits_and_pools(const struct layout *layout, const struct report_jvm *jvm);
/* What was ruled out, and what could not be measured. */
void text__excluded(const struct layout *layout, const struct verdict *verdict);
/* The log from before the trace: the trouble may have been over before anyone could start one. */
void text__past(const struct layout *layout, const struct report_jvm *past, bool even_if_harmless);

/* Of a trace: the worst stop, with all its pieces; and a line on the worst concurrent phase. */
void text__worst_stop(const struct layout *layout, const struct report_jvm *jvm);
void text__worst_concurrent(const struct layout *layout, const struct report_jvm *jvm);
/* One traced phase in full, thread by thread. */
void text__phase(const struct layout *layout, const struct report_jvm *jvm,
		 const struct report_phase *phase);
/* "82% pid 911 backup (backup.service)   17% stress-ng x8" */
void text__culprits(const struct layout *layout, const struct report_jvm *jvm, const char *label,
		    const struct culprit_share *shares);
/* The GC's threads and the busiest others. It sorts and frees `rows`. */
void text__threads(const struct layout *layout, struct report_thread *rows);
/* Of a log: the worst phases, or every one. */
void text__logged_phases(const struct layout *layout, const struct report_jvm *jvm, bool every);
void text__flame(const struct layout *layout, const struct report_jvm *jvm, enum flame_view view);
/* What --stacks adds: CPU time beside real time, by function and by phase. */
void text_profile__write(const struct layout *layout, const struct report_jvm *jvm);
