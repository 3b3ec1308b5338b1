/* From the files that a command is given to a diagnosed report. */
#pragma once

#include "model/report.h"

/* One recording, or any number of logs, told apart by content. "-" is standard input. */
int input__analyse(const char *const *paths, size_t count, const struct report_options *options,
		   struct report **report, struct error *error);
/* Analyses an open recording, and leaves diagnose() to the caller. `name` is for messages. */
int input__read_recording(int fd, const char *name, const struct report_options *options,
			  struct report **report, struct error *error);

/* False for anything but a regular file, so that nothing is consumed. */
bool input__is_recording(const char *path);
