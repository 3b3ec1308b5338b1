/*
 * Finds the JVMs of a capture and records what they tell: Jvm, Source, Thread, Limits and LogText
 * facts. It works in threads of its own, because reading a sick JVM or its disk can block.
 */
#pragma once

#include "capture/capture.h"
#include "capture/sched/scheduler.h"

struct observer;

/* Finds the JVMs and checks their logs before any tracing. A failure gives cause and cure. */
int observer__open(const struct capture_options *options, struct observer **observer,
		   struct error *error);
/* With no `scheduler` (BPF was refused) it records Tasks and ThreadSamples from /proc as well. */
void observer__start(struct observer *observer, struct recorder *recorder,
		     struct scheduler *scheduler);
/* Asks that all facts which still hold be recorded again, after a keyframe. It takes no lock. */
void observer__restate(struct observer *observer);
void observer__count(struct observer *observer, struct capture_progress *progress);
/*
 * Reads the logs to their ends, and takes a last sample. Returns false if a stuck thread was left
 * behind: the observer, the recorder and the scheduler must then stay allocated.
 */
bool observer__stop(struct observer *observer);
void observer__free(struct observer *observer);
