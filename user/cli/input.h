/* The files that `report` and `diff` are given. */
#pragma once

#include "model/report.h"

/* One recording, or any number of logs, told apart by content. "-" is standard input. */
int input__analyse(const char *const *paths, size_t count, const struct report_options *options,
		   struct report **report, struct error *error);

/* False for anything but a regular file, so that nothing is consumed. */
bool input__is_recording(const char *path);
