/*
 * --stacks: samples chosen threads on CPU and as they leave it, names the frames, and records
 * Stack and StackSample facts.
 */
#pragma once

#include "jvm/jvm.h"
#include "recording/recorder.h"

struct stacks;

/* Loads, attaches, and starts a thread. The other calls do nothing when given NULL. */
int stacks__open(struct recorder *recorder, struct stacks **stacks, struct error *error);

/*
 * Opens the JVM's libraries, so that its frames get names even after it has exited. Call it once,
 * before stacks__add_thread(), from the JVM's own thread: it may block as the jvm calls do.
 * The jvm is not kept.
 */
void stacks__add_jvm(struct stacks *stacks, const struct jvm *jvm);
/*
 * Samples a GC or VM thread, and any thread that it creates, until they exit. Call it as soon as
 * the role is known; calling it again is harmless.
 */
void stacks__add_thread(struct stacks *stacks, int32_t pid, int32_t tid);

/*
 * Records what is pending, and frees. Returns false if its thread is stuck on a disk and was left
 * behind: the recorder must then stay allocated.
 */
bool stacks__stop(struct stacks *stacks);
