/* A sink that writes each phase as one line, for tests of the sources that have no log. */
#pragma once

#include "gclog/gclog.h"

/*
 * Appends to the allocated string `*text` lines such as "pause 3 Pause Young 100-130": kind, GC id
 * and name, then start and end in microseconds, then whatever else the phase has.
 */
struct gclog_sink phase_list__sink(char **text);
