/* The sections of the text report. Each prints nothing where the JVM has nothing for it. */
#pragma once

#include "render/text/layout.h"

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
