/*
 * Phases for a JVM with no log file to follow: the lines of a piped log or the edges of phases,
 * both from uprobes, or else the JVM's perf counters. It records LogText, Mark and Note facts.
 */
#pragma once

#include "jvm/jvm.h"
#include "model/terms.h"
#include "recording/recorder.h"

struct probes;

struct probe_request {
	enum collector collector; /* may be unknown; knowing it saves probes */
	/*
	 * It writes a log that shows its phases to a pipe, socket or terminal. Unified lines need
	 * no stamps of their own; those of JDK 8 do.
	 */
	bool piped_log;
	bool no_uprobes; /* BPF was refused */
};

/*
 * Takes the best source that works, and at worst THREAD_ACTIVITY, which needs nothing here.
 * Call it after jvm__load(), from the JVM's own thread: it may block as the jvm calls do.
 */
struct probes *probes__start(const struct jvm *jvm, const struct probe_request *request,
			     struct recorder *recorder);
/* For the Source fact, which is the caller's to record. */
Rec__Source__Kind probes__source(const struct probes *probes);
/* Records what is pending, detaches, and frees. Call it before jvm__free(). It may block. */
void probes__stop(struct probes *probes);
