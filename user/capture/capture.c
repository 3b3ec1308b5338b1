#include "capture/capture.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/thread.h"
#include "capture/targets/observer.h"
#include "host/clock.h"

/* Events this young may still be unpublished on another CPU, so they wait for the next drain. */
#define SETTLING_NS (2 * MSEC)
#define TICK_NS (250 * MSEC)

struct capture {
	const struct capture_options *options;
	struct recorder *recorder;
	struct scheduler *scheduler; /* NULL where BPF was refused */
	struct error refusal;
	struct observer *observer;

	pthread_t thread;
	sem_t stop;
	pthread_mutex_t observer_lock; /* keeps a keyframe from meeting the observer's end */
	_Atomic int64_t events, lost_events;
};

/* The eighth figure of /proc/stat's first line. */
static int64_t host_steal_ns(void)
{
	FILE *stat = fopen("/proc/stat", "re");
	long long ticks;

	if (!stat)
		return UNKNOWN;
	bool read = fscanf(stat, "cpu %*u %*u %*u %*u %*u %*u %*u %lld", &ticks) == 1;
	fclose(stat);
	return read ? ticks * (SECOND / sysconf(_SC_CLK_TCK)) : UNKNOWN;
}

static void record_host(struct capture *capture)
{
	Rec__Host host = REC__HOST__INIT;
	struct utsname system;
	time_t now = time(NULL);
	struct tm local;

	if (uname(&system) == 0)
		host.kernel = system.release;
	if (localtime_r(&now, &local))
		SET_FIELD(&host, utc_offset_s, local.tm_gmtoff);
	SET_FIELD(&host, cpus, sysconf(_SC_NPROCESSORS_CONF));
	SET_FIELD(&host, own_pid, getpid());
	SET_FIELD(&host, sampled, !capture->scheduler);
	if (capture->scheduler)
		scheduler__describe(capture->scheduler, &host);
	else
		recorder__note(capture->recorder, 0, "BPF was not used: %s.",
			       capture->refusal.message);
	RECORD_FACT(capture->recorder, hosts, &host);
}

/* Says that all events up to `time_ns` are recorded. Steal is costly to read on large hosts. */
static void record_tick(struct capture *capture, int64_t time_ns, bool with_steal)
{
	Rec__Tick tick = REC__TICK__INIT;
	int64_t steal_ns = with_steal ? host_steal_ns() : UNKNOWN;
	struct rusage usage;

	tick.time_ns = time_ns;
	SET_FIELD(&tick, epoch_ns, clock_ns(CLOCK_REALTIME) - (host_time_ns() - time_ns));
	SET_FIELD(&tick, own_cpu_ns, clock_ns(CLOCK_PROCESS_CPUTIME_ID));
	if (getrusage(RUSAGE_SELF, &usage) == 0)
		SET_FIELD(&tick, own_memory, usage.ru_maxrss * 1024);
	if (capture->scheduler)
		SET_FIELD(&tick, lost_details, scheduler__counts(capture->scheduler).lost_details);
	if (steal_ns != UNKNOWN)
		SET_FIELD(&tick, steal_ns, steal_ns);
	RECORD_FACT(capture->recorder, ticks, &tick);
}

static void drain(struct capture *capture, int64_t until_ns)
{
	if (!capture->scheduler)
		return;
	scheduler__drain(capture->scheduler, until_ns);
	struct scheduler_counts counts = scheduler__counts(capture->scheduler);
	capture->events = counts.events;
	capture->lost_events = counts.lost_events;
}

static void begin_part(struct capture *capture, int64_t time_ns)
{
	if (capture->options->keyframe_ns)
		recorder__keyframe(capture->recorder, time_ns);
	record_host(capture);
	record_tick(capture, time_ns, true);
}

static void keyframe(struct capture *capture, int64_t time_ns)
{
	record_tick(capture, time_ns, true);
	begin_part(capture, time_ns);
	if (capture->scheduler)
		scheduler__restate(capture->scheduler);
	if (pthread_mutex_trylock(&capture->observer_lock) == 0) {
		observer__restate(capture->observer);
		pthread_mutex_unlock(&capture->observer_lock);
	}
}

static bool wait_for_stop(struct capture *capture, int64_t ns)
{
	struct timespec deadline = to_timespec(clock_ns(CLOCK_MONOTONIC) + ns);

	return sem_clockwait(&capture->stop, CLOCK_MONOTONIC, &deadline) == 0;
}

static void *run(void *context)
{
	struct capture *capture = context;
	const struct capture_options *options = capture->options;
	int64_t interval = TICK_NS / 2;
	int64_t ticked = host_time_ns(), flushed = 0, keyframed = ticked;

	/* This thread alone must outrun the hogs. It does the same work at any priority. */
	setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
	for (int64_t pause = 0; !wait_for_stop(capture, pause); pause = interval) {
		int64_t now = host_time_ns() - SETTLING_NS;
		drain(capture, now);
		if (capture->scheduler)
			interval = scheduler__drain_interval(capture->scheduler);
		bool flush = now + interval - flushed >= options->flush_ns;
		if (options->keyframe_ns && now - keyframed >= options->keyframe_ns)
			keyframe(capture, keyframed = ticked = flushed = now);
		else if (now > ticked && (flush || now - ticked >= TICK_NS))
			record_tick(capture, ticked = now, false);
		if (flush)
			recorder__flush(capture->recorder, flushed = now);
	}
	return NULL;
}

int capture__start(const struct capture_options *options, const struct chunk_sink *sink,
		   struct capture **result, struct error *error)
{
	struct observer *observer;
	int code = observer__open(options, &observer, error);

	if (code)
		return code;
	struct capture *capture = xcalloc(1, sizeof(*capture));
	capture->options = options;
	capture->observer = observer;
	capture->recorder = recorder__new(sink);
	sem_init(&capture->stop, 0, 0);
	pthread_mutex_init(&capture->observer_lock, NULL);
	scheduler__open(options->launched, capture->recorder, &capture->scheduler,
			&capture->refusal);

	begin_part(capture, host_time_ns());
	observer__start(observer, capture->recorder, capture->scheduler);
	capture->thread = thread__start("gcwhy-drain", run, capture);
	*result = capture;
	return 0;
}

struct capture_progress capture__progress(struct capture *capture)
{
	struct capture_progress progress = {
		.events = capture->events,
		.lost_events = capture->lost_events,
		.bpf_refusal = capture->scheduler ? NULL : capture->refusal.message,
	};

	observer__count(capture->observer, &progress);
	return progress;
}

void capture__stop(struct capture *capture)
{
	pthread_mutex_lock(&capture->observer_lock);
	bool all_ended = observer__stop(capture->observer);

	sem_post(&capture->stop);
	pthread_join(capture->thread, NULL);
	pthread_mutex_unlock(&capture->observer_lock);

	int64_t end_ns = host_time_ns();
	drain(capture, end_ns);
	/* A second pass closes any loss that the first one found. */
	drain(capture, host_time_ns());
	record_tick(capture, end_ns, true);
	if (capture->scheduler)
		scheduler__finish(capture->scheduler);
	recorder__end(capture->recorder, end_ns);
	if (all_ended) {
		scheduler__free(capture->scheduler);
		recorder__free(capture->recorder);
	}
	free(capture);
}
