/* A traced report made without a trace, for the tests of output formats. */
#pragma once

#include "model/report.h"

/* Markup, the folded separator, a newline, an escape sequence and invalid UTF-8. */
#define HOSTILE_NAME "</script><b a=\"'&]]>;x\n\033[2J\xff 7"

/* Of each pause, in nanoseconds. */
struct sample_shape {
	int64_t pauses;
	int64_t work_ns, jitter_ns; /* the work varies by up to the jitter */
	int64_t queued_ns;	    /* behind a process named HOSTILE_NAME */
	int64_t throttled_ns;	    /* of every `throttled_every`th pause, if that is not 0 */
	int throttled_every;
	unsigned seed;
	void (*adjust)(struct report_phase *phase); /* may change each one; or NULL */
};

struct report *sample_report(struct sample_shape shape);
