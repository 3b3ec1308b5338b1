/*
 * Recordings and logs in, accounts and evidence out, for diagnose() to judge. Nothing here needs
 * root or looks at the host.
 */
#pragma once

#include "model/report.h"
#include "recording/reader.h"

/* Fails only where nothing at all can be read: damage becomes a note in the report. */
int analysis__of_recording(struct reader *reader, const struct report_options *options,
			   struct report **report, struct error *error);

int analysis__of_logs(const char *const *paths, size_t count, const struct report_options *options,
		      struct report **report, struct error *error);

/*
 * The analysis of a capture that goes on. It reads each chunk once, and forgets what it has
 * reported. It stays `delay_ns` behind the newest chunk, so that a phase's lines and events, which
 * different threads record, have all arrived. With `processes`, reports have every process's time.
 */
struct feed *feed__new(int64_t delay_ns, bool processes);
void feed__free(struct feed *feed);

/* Takes the capture's next chunk, of any kind, and copies what it needs. */
void feed__add(struct feed *feed, const struct chunk *chunk);
/* Says that chunks were dropped here. Their time is unknown, as for lost events. */
void feed__add_gap(struct feed *feed);

/*
 * What is new since the last report, valid until the next call of any of these; or NULL if nothing
 * has been analysed yet. With `last`, the capture has stopped and nothing is held back.
 *
 * Each phase is in exactly one report, with its account and threads. The threads' and processes'
 * times are those from `start_ns` to `end_ns`. `events` and `lost_events` count from the start.
 * A JVM is in the reports until shortly after it exits. There are no groups, lanes or verdicts.
 */
const struct report *feed__report(struct feed *feed, bool last);
