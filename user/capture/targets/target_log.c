/* Chooses where a JVM's phases come from, and records them: its log file, or else probes. */
#include "capture/logtail/log_tail.h"
#include "capture/targets/target.h"
#include "capture/uprobes/probes.h"
#include "host/clock.h"

#define POLL_NS (200 * MSEC)
/* A log that has just rotated may be a small one that soon does so again. */
#define QUICK_POLL_NS (10 * MSEC)
/* Between closing one file and opening the next, a JVM has no log. */
#define UNHELD_NS (2 * SECOND)
/* Stamps are rounded. */
#define STAMP_SLACK_NS (2 * MSEC)

struct log_poller {
	struct target *target;
	int64_t live_from_ns;
	bool past, has_text;
	const char *path;
	const char *last_loss;
	int64_t loss_ns;
};

void target__record_source(struct target *target, Rec__Source__Kind kind, const char *path)
{
	Rec__Source source = { FACT(source), .time_ns = host_time_ns(), .pid = target->process.pid,
			       .kind = kind, .path = (char *)path };

	RECORD_FACT(target->shared->recorder, sources, &source);
	target->has_source = true;
}

static void record_text(void *context, const char *bytes, size_t size, bool past)
{
	struct log_poller *poller = context;
	Rec__LogText log = { FACT(log_text), .pid = poller->target->process.pid,
			     .text = { size, (uint8_t *)bytes } };

	log.time_ns = past ? poller->target->followed_ns - 1 : host_time_ns();
	RECORD_FACT(poller->target->shared->recorder, logs, &log);
	poller->has_text |= !past;
}

static void record_loss(void *context, const char *how)
{
	struct log_poller *poller = context;

	if (how == poller->last_loss && host_time_ns() - poller->loss_ns < 60 * SECOND)
		return;
	poller->last_loss = how;
	poller->loss_ns = host_time_ns();
	target__note(poller->target, "The GC log %s %s, so some of its records may be missing.",
		     poller->path, how);
}

static struct log_start start_of(const struct log_poller *poller)
{
	const struct target *target = poller->target;
	struct uptime_zero zero = target->first_zero;

	if (zero.ns == UNKNOWN)
		zero = (struct uptime_zero){ target->process.born_ns, 0 };
	return (struct log_start){
		.uptime_ns = poller->live_from_ns - zero.ns - zero.error_ns - STAMP_SLACK_NS,
		.uptime_now_ns = host_time_ns() - zero.ns + zero.error_ns + STAMP_SLACK_NS,
		.zero_epoch_ns = epoch_of_host_time(zero.ns),
		.past = poller->past,
	};
}

/* Returns at the end of the trace, or once the JVM has closed the file for good. */
static void follow_file(struct log_poller *poller, struct log_file *file)
{
	struct target *target = poller->target;
	struct log_sink sink = { poller, record_text, record_loss };
	struct log_start start = start_of(poller);
	int64_t interval = QUICK_POLL_NS;
	bool ending = false;

	poller->path = file->path;
	poller->past = false;
	struct log_tail *tail = log_tail__new(&target->process, file, &start, &sink);
	target__record_source(target, REC__SOURCE__KIND__LOG_FILE, poller->path);
	for (poller->live_from_ns = host_time_ns();
	     !ending && host_time_ns() - poller->live_from_ns < UNHELD_NS;) {
		target->reading_log = false;
		wakeup__wait(target->log_wake, -1, target->ending ? 0 : interval);
		target->reading_log = true;
		ending = target->ending;
		if (atomic_exchange(&target->log_restate_due, false))
			target__record_source(target, REC__SOURCE__KIND__LOG_FILE, poller->path);
		enum log_poll result = log_tail__poll(tail);

		target->log_read_ns = host_time_ns();
		if (result != LOG_UNHELD)
			poller->live_from_ns = target->log_read_ns;
		interval = result == LOG_ROTATED ? QUICK_POLL_NS : MIN(interval * 5 / 4, POLL_NS);
	}
	if (file->descriptor < 0 && !poller->has_text)
		target__note(target,
			     "No GC record was added to %s, and the JVM was not seen to have it "
			     "open: check that --log names its current log.",
			     poller->path);
	log_tail__free(tail);
}

/* The best source that works, or NULL. */
static struct probe_source *open_probes(const struct probe_target *target, bool has_bpf, bool piped)
{
	const struct {
		bool wanted;
		struct probe_source *(*open)(const struct probe_target *, struct error *);
		const char *failure;
	} choices[] = {
		{ has_bpf && piped, log_probes__open, "Its piped GC log could not be read" },
		{ has_bpf, phase_probes__open, "Its phases could not be probed" },
		{ true, counters__open, "Its counters give no pauses" },
	};

	for (size_t i = 0; i < COUNT_OF(choices); i++) {
		struct error error;

		if (!choices[i].wanted)
			continue;
		struct probe_source *source = choices[i].open(target, &error);
		if (source)
			return source;
		/* A JVM that has gone fails everything, for no reason worth telling. */
		if (!process__has_exited(target->jvm->process))
			recorder__note(target->recorder, target->pid, "%s: %s.", choices[i].failure,
				       error.message);
	}
	return NULL;
}

static void use_probes(struct target *target, bool piped)
{
	struct probe_target probed = { .jvm = target->jvm,
				       .pid = target->process.pid,
				       .collector = target->first_description.collector,
				       .recorder = target->shared->recorder };
	struct probe_source *source = open_probes(&probed, target->shared->scheduler, piped);
	Rec__Source__Kind kind = source ? source->kind : REC__SOURCE__KIND__THREAD_ACTIVITY;

	target__record_source(target, kind, NULL);
	while (!target->ending) {
		if (source)
			source->poll(source);
		wakeup__wait(target->log_wake, source ? source->fd : -1,
			     source ? source->interval_ns : 60 * SECOND);
		if (atomic_exchange(&target->log_restate_due, false))
			target__record_source(target, kind, NULL);
	}
	if (source) {
		source->poll(source);
		source->free(source);
	}
}

/* --log is for the JVM that writes it. If a pipe feeds it, the first JVM with a log claims it. */
static struct log_search open_named_log(const struct target *target)
{
	const struct description *description = &target->first_description;
	struct observation *shared = target->shared;
	struct log_search search = { .piped = false };

	log_file__open_named(&search.file, shared->named_log, &target->process, &search.why);
	if (search.file.descriptor >= 0) {
		shared->named_log_claimed = true;
		search.file.rewinds = description->logs.legacy && search.file.descriptor > 2;
	} else if ((shared->launched_pid && description->exact && !description->logs.outputs) ||
		   atomic_exchange(&shared->named_log_claimed, true)) {
		log_file__close(&search.file);
	}
	return search;
}

static struct log_search find_log(const struct target *target)
{
	if (target->shared->named_log)
		return open_named_log(target);
	return log_files__search(&target->process, &target->first_description,
				 epoch_of_host_time(target->first_zero.ns));
}

void *target__follow_log(void *context)
{
	struct target *target = context;
	struct log_poller poller = { .target = target,
				     .live_from_ns = target->followed_ns,
				     .past = target->shared->past };

	do {
		target->reading_log = true;
		struct log_search search = find_log(target);

		if (search.file.fd >= 0) {
			follow_file(&poller, &search.file);
			continue;
		}
		target->reading_log = false;
		if (search.why.message[0])
			target__note(target, "%s", search.why.message);
		if (!target->has_source) {
			use_probes(target, search.piped);
		} else if (!target->ending && !process__has_exited(&target->process)) {
			target__note(target,
				     "The JVM closed its GC log during the trace, so later phases "
				     "are missing.");
			break;
		}
	} while (!target->ending && !process__has_exited(&target->process));
	target->reading_log = false;
	return NULL;
}
