/* From the files that a command is given to a diagnosed report. */
#pragma once

#include "model/report.h"

/* One recording, or any number of logs, told apart by content. "-" is standard input. */
int input__analyse(const char *const *paths, size_t count, const struct report_options *options,
		   struct report **report, struct error *error);
/* The same for a recording that is open. `name` is for messages. */
int input__analyse_recording(int fd, const char *name, const struct report_options *options,
			     struct report **report, struct error *error);

/* False for anything but a regular file, so that nothing is consumed. */
bool input__is_recording(const char *path);
