/*
 * A running trace: the BPF programs, the thread that drains them, and the observer that finds
 * JVMs and follows their logs. All it learns leaves as chunks of a recording.
 */
#pragma once

#include "recording/chunk.h"

struct capture_options {
	const int32_t *pids; /* processes, or threads of them; none means every JVM on the host */
	size_t pid_count;
	bool launched;	   /* pids[0] is about to exec: trace it, and any JVM that it starts */
	bool keep_finding; /* with no pids: having no JVM is no error, and they come and go */
	bool past;	   /* also record the end of what each log held before the trace */
	const char *log;   /* the only log to use, or NULL */
	bool stacks;
	int64_t flush_ns;    /* the longest that anything is held before it reaches the sink */
	int64_t keyframe_ns; /* how often to restate all facts behind a CHUNK_KEYFRAME; 0: never */
};

struct capture_progress {
	int jvms_alive, jvms_seen;
	int64_t events, lost_events;
	const char *bpf_refusal; /* why it samples /proc instead, or NULL */
};

struct capture;

/* The options must outlive the capture. Its threads start with every signal blocked. */
int capture__start(const struct capture_options *options, const struct chunk_sink *sink,
		   struct capture **capture, struct error *error);
struct capture_progress capture__progress(struct capture *capture);
/* Detaches, hands the sink the last chunks, and frees. It does not wait long for a stuck thread. */
void capture__stop(struct capture *capture);
