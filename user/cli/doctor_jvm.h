/* The part of gcwhy doctor that looks at processes. */
#pragma once

#include "render/text/layout.h"

/* Prints what can be read of each process in an stb_ds array. Returns how many are JVMs. */
int doctor__check_jvms(const int32_t *pids, bool named);

/* One finding: "ok" and `good`, or "no" and `bad`. */
void doctor__line(const struct layout *layout, bool ok, const char *good, const char *bad);
