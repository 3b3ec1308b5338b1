/*
 * Streams Protocol Buffers, with fields named by number. protobuf-c wants a struct for each message
 * and looks at all its fields twice, which took half the time of a large Perfetto trace.
 */
#pragma once

#include "base/base.h"

/* Starts zeroed. While no message is open, the caller may take `bytes` and empty them. */
struct wire {
	uint8_t *bytes;	  /* an stb_ds array */
	size_t starts[4]; /* of the open messages */
	int depth;
};

void wire__integer(struct wire *wire, int field, int64_t value);
void wire__double(struct wire *wire, int field, double value);
/* These leave out a text that is NULL, and a list that is empty. */
void wire__string(struct wire *wire, int field, const char *text);
void wire__packed(struct wire *wire, int field, const int64_t *values, size_t count);
/* What is written between these is a message in that field. */
void wire__open(struct wire *wire, int field);
void wire__close(struct wire *wire);
