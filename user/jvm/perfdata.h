/* HotSpot's performance counters, in the layout of an hsperfdata file. The bytes are untrusted. */
#pragma once

#include "base/base.h"

/* The most that -XX:PerfDataMemorySize allows. */
#define PERFDATA_MAX_BYTES (2 << 20)
#define PERFDATA_HEADER_BYTES 32

/* How many bytes are in use, going by the header; 0 if it is not one. */
size_t perfdata__used(const uint8_t header[PERFDATA_HEADER_BYTES]);

/* The offset of a 64-bit counter's value, or 0. */
size_t perfdata__offset(const uint8_t *bytes, size_t size, const char *name);
/* Its value, or UNKNOWN. */
int64_t perfdata__number(const uint8_t *bytes, size_t size, const char *name);
/* The offset of a text counter that has room for `least_room` bytes, or 0. */
size_t perfdata__text_offset(const uint8_t *bytes, size_t size, const char *name,
			     size_t least_room);
/* An allocated copy of a text counter, or NULL. */
char *perfdata__text(const uint8_t *bytes, size_t size, const char *name);
