/* Recordings and logs in, the report model out. Nothing here needs root or looks at the host. */
#pragma once

#include "model/report.h"
#include "recording/reader.h"

/* Fails only where nothing at all can be read: damage becomes a note in the report. */
int analysis__of_recording(struct reader *reader, const struct report_options *options,
			   struct report **report, struct error *error);

int analysis__of_logs(const char *const *paths, size_t count, const struct report_options *options,
		      struct report **report, struct error *error);
