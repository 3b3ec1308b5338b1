/* Chooses where a JVM's phases come from, and records them: its log file, or else probes. */
#include "capture/clock.h"
#include "capture/log_tail.h"
#include "capture/probes.h"
#include "capture/subject.h"

#define POLL_NS (200 * MSEC)
/* A log that has just rotated may be a small one that soon does so again. */
#define QUICK_POLL_NS (10 * MSEC)
/* Between closing one file and opening the next, a JVM has no log. */
#define UNHELD_NS (2 * SECOND)
/* Stamps are rounded. */
#define STAMP_SLACK_NS (2 * MSEC)

struct follower {
	struct subject *subject;
	struct recorder *recorder;
	unsigned restatements;
	int64_t live_from_ns;
	bool past, has_text;
	const char *path;
	const char *last_loss;
	int64_t loss_ns;
};

void subject__record_source(struct subject *subject, Rec__Source__Kind kind, const char *path)
{
	Rec__Source source = REC__SOURCE__INIT;

	source.time_ns = host_time_ns();
	source.pid = subject->process.pid;
	source.kind = kind;
	source.path = (char *)path;
	RECORD_FACT(subject->shared->recorder, sources, &source);
	subject->has_source = true;
}

void subject__note_stuck_log(const struct subject *subject)
{
	recorder__note(subject->shared->recorder, subject->process.pid,
		       "The GC log's filesystem stopped answering, so phases may be missing.");
}

static bool must_restate(struct follower *follower)
{
	unsigned before = follower->restatements;

	follower->restatements = follower->subject->shared->restatements;
	return follower->restatements != before;
}

static void record_text(void *context, const char *bytes, size_t size, bool past)
{
	struct follower *follower = context;
	Rec__LogText log = REC__LOG_TEXT__INIT;

	log.time_ns = past ? follower->subject->followed_ns - 1 : host_time_ns();
	log.pid = follower->subject->process.pid;
	log.text = (ProtobufCBinaryData){ size, (uint8_t *)bytes };
	RECORD_FACT(follower->recorder, logs, &log);
	follower->has_text |= !past;
}

static void record_loss(void *context, const char *how)
{
	struct follower *follower = context;

	if (how == follower->last_loss && host_time_ns() - follower->loss_ns < 60 * SECOND)
		return;
	follower->last_loss = how;
	follower->loss_ns = host_time_ns();
	recorder__note(follower->recorder, follower->subject->process.pid,
		       "The GC log %s %s, so some of its records may be missing.", follower->path,
		       how);
}

static struct log_start start_of(const struct follower *follower)
{
	const struct subject *subject = follower->subject;
	struct uptime_zero zero = subject->first_zero;

	if (zero.ns == UNKNOWN)
		zero = (struct uptime_zero){ subject->process.born_ns, 0 };
	return (struct log_start){
		.uptime_ns = follower->live_from_ns - zero.ns - zero.error_ns - STAMP_SLACK_NS,
		.uptime_now_ns = host_time_ns() - zero.ns + zero.error_ns + STAMP_SLACK_NS,
		.zero_epoch_ns = epoch_of_host_time(zero.ns),
		.past = follower->past,
	};
}

/* Until the end, or until the JVM has given the file up. */
static void follow_file(struct follower *follower, struct log_file *file)
{
	struct subject *subject = follower->subject;
	struct log_sink sink = { follower, record_text, record_loss };
	struct log_start start = start_of(follower);
	int64_t interval = QUICK_POLL_NS;
	bool ending = false;

	follower->path = file->path;
	follower->past = false;
	struct log_tail *tail = log_tail__new(&subject->process, file, &start, &sink);
	subject__record_source(subject, REC__SOURCE__KIND__LOG_FILE, follower->path);
	for (follower->live_from_ns = host_time_ns();
	     !ending && host_time_ns() - follower->live_from_ns < UNHELD_NS;) {
		subject->reading_log = false;
		doze(subject->log_wake, subject->ending ? 0 : interval);
		subject->reading_log = true;
		ending = subject->ending;
		if (must_restate(follower))
			subject__record_source(subject, REC__SOURCE__KIND__LOG_FILE,
					       follower->path);
		enum log_poll result = log_tail__poll(tail);

		subject->log_read_ns = host_time_ns();
		if (result != LOG_UNHELD)
			follower->live_from_ns = subject->log_read_ns;
		interval = result == LOG_ROTATED ? QUICK_POLL_NS : MIN(interval * 5 / 4, POLL_NS);
	}
	if (file->descriptor < 0 && !follower->has_text)
		recorder__note(follower->recorder, subject->process.pid,
			       "No GC record was added to %s, and the JVM was not seen to have it "
			       "open: check that --log names its current log.",
			       follower->path);
	log_tail__free(tail);
}

static void use_probes(struct follower *follower, bool piped)
{
	struct subject *subject = follower->subject;
	struct probe_request request = {
		.collector = subject->first_description.collector,
		.piped_log = piped,
		.no_uprobes = !subject->shared->scheduler,
	};
	struct probes *probes = probes__start(subject->jvm, &request, follower->recorder);

	subject__record_source(subject, probes__source(probes), NULL);
	while (!subject->ending) {
		doze(subject->log_wake, 60 * SECOND);
		if (must_restate(follower))
			subject__record_source(subject, probes__source(probes), NULL);
	}
	probes__stop(probes);
}

/* It belongs to the JVM that writes it or, if it comes by way of a pipe, to the first that logs. */
static struct log_search open_named_log(const struct subject *subject)
{
	const struct description *description = &subject->first_description;
	struct observation *shared = subject->shared;
	struct log_search search = { .piped = false };

	log_file__open_named(&search.file, shared->named_log, &subject->process, &search.why);
	if (search.file.descriptor >= 0) {
		shared->named_log_claimed = true;
		search.file.rewinds = description->logs.legacy && search.file.descriptor > 2;
	} else if ((shared->launched && description->exact && !description->logs.outputs) ||
		   atomic_exchange(&shared->named_log_claimed, true)) {
		log_file__close(&search.file);
	}
	return search;
}

static struct log_search find_log(const struct subject *subject)
{
	if (subject->shared->named_log)
		return open_named_log(subject);
	return log_files__search(&subject->process, &subject->first_description,
				 epoch_of_host_time(subject->first_zero.ns));
}

void *subject__follow_log(void *context)
{
	struct subject *subject = context;
	struct follower follower = {
		.subject = subject,
		.recorder = subject->shared->recorder,
		.live_from_ns = subject->followed_ns,
		.past = subject->shared->past,
	};

	do {
		subject->reading_log = true;
		struct log_search search = find_log(subject);

		if (search.file.fd >= 0) {
			follow_file(&follower, &search.file);
			continue;
		}
		subject->reading_log = false;
		if (search.why.message[0])
			recorder__note(follower.recorder, subject->process.pid, "%s",
				       search.why.message);
		if (!subject->has_source) {
			use_probes(&follower, search.piped);
		} else if (!subject->ending && !process__has_exited(&subject->process)) {
			recorder__note(
				follower.recorder, subject->process.pid,
				"The JVM closed its GC log during the trace, so later phases "
				"are missing.");
			break;
		}
	} while (!subject->ending && !process__has_exited(&subject->process));
	subject->reading_log = false;
	return NULL;
}
