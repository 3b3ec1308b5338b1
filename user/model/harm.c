#include "model/harm.h"

const char *const severity_names[SEVERITY_COUNT] = { "healthy", "unknown", "minor", "serious" };
const char *const victim_names[VICTIM_COUNT] = { NULL, "gc", "application" };
