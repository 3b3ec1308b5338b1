/*
 * The drain thread shares no lock with a thread that can block. So it uses neither stdio's streams
 * nor local time, which both have one, and it talks to other threads through atomics and mailboxes.
 */
#include "capture/capture.h"

#include <semaphore.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "base/thread.h"
#include "capture/targets/observer.h"
#include "host/clock.h"
#include "host/procfs.h"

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
	sem_t started, stop;
	int64_t end_ns;
	_Atomic int64_t utc_offset_s;
};

/* The eighth figure of /proc/stat's first line. */
static int64_t host_steal_ns(void)
{
	struct small_file stat;
	long long ticks;

	small_file__read(&stat, AT_FDCWD, "/proc/stat");
	if (sscanf(stat.text, "cpu %*u %*u %*u %*u %*u %*u %*u %lld", &ticks) != 1)
		return UNKNOWN;
	return ticks * (SECOND / sysconf(_SC_CLK_TCK));
}

static int64_t local_utc_offset_s(void)
{
	time_t now = time(NULL);
	struct tm local;

	return localtime_r(&now, &local) ? local.tm_gmtoff : UNKNOWN;
}

static void record_host(struct capture *capture)
{
	Rec__Host host = REC__HOST__INIT;
	struct utsname system;

	if (uname(&system) == 0)
		host.kernel = system.release;
	SET_KNOWN(&host, utc_offset_s, capture->utc_offset_s);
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
	Rec__Tick tick = { FACT(tick), .time_ns = time_ns };
	struct rusage usage;

	SET_FIELD(&tick, epoch_ns, epoch_of_host_time(time_ns));
	SET_FIELD(&tick, own_cpu_ns, clock_ns(CLOCK_PROCESS_CPUTIME_ID));
	if (getrusage(RUSAGE_SELF, &usage) == 0)
		SET_FIELD(&tick, own_memory, usage.ru_maxrss * 1024);
	if (capture->scheduler)
		SET_FIELD(&tick, lost_details, scheduler__lost_details(capture->scheduler));
	if (with_steal)
		SET_KNOWN(&tick, steal_ns, host_steal_ns());
	RECORD_FACT(capture->recorder, ticks, &tick);
}

/* Returns how long to wait before the next. */
static int64_t drain(struct capture *capture, int64_t until_ns)
{
	return capture->scheduler ? scheduler__drain(capture->scheduler, until_ns) : TICK_NS / 2;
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
	observer__restate(capture->observer);
}

static bool wait_for_stop(struct capture *capture, int64_t ns)
{
	struct timespec deadline = to_timespec(clock_ns(CLOCK_MONOTONIC) + ns);

	return sem_clockwait(&capture->stop, CLOCK_MONOTONIC, &deadline) == 0;
}

static void drain_until_stop(struct capture *capture)
{
	const struct capture_options *options = capture->options;
	int64_t ticked = host_time_ns(), flushed = 0, keyframed = ticked;

	for (int64_t interval = 0; !wait_for_stop(capture, interval);) {
		int64_t now = host_time_ns() - SETTLING_NS;

		interval = drain(capture, now);
		bool flush = now + interval - flushed >= options->flush_ns;
		if (options->keyframe_ns && now - keyframed >= options->keyframe_ns) {
			keyframe(capture, now);
			keyframed = ticked = flushed = now;
		} else if (now > ticked && (flush || now - ticked >= TICK_NS)) {
			record_tick(capture, now, false);
			ticked = now;
		}
		if (flush) {
			recorder__flush(capture->recorder, now);
			flushed = now;
		}
	}
}

/*
 * This thread alone must outrun the hogs, and it does the same work at any priority. It attaches
 * and ends the trace too, since the buffers would overflow while another thread waited for a CPU.
 */
static void *run(void *context)
{
	struct capture *capture = context;

	setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
	if (capture->scheduler)
		scheduler__attach(&capture->scheduler, &capture->refusal);
	begin_part(capture, host_time_ns());
	sem_post(&capture->started);
	drain_until_stop(capture);

	capture->end_ns = host_time_ns();
	drain(capture, capture->end_ns);
	/* A second pass closes any loss that the first one found. */
	drain(capture, host_time_ns());
	record_tick(capture, capture->end_ns, true);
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
	sem_init(&capture->started, 0, 0);
	sem_init(&capture->stop, 0, 0);
	capture->utc_offset_s = local_utc_offset_s();
	scheduler__open(options->launched, capture->recorder, &capture->scheduler,
			&capture->refusal);

	capture->thread = thread__start("gcwhy-drain", run, capture);
	while (sem_wait(&capture->started))
		continue;
	observer__start(observer, capture->recorder, capture->scheduler);
	*result = capture;
	return 0;
}

struct capture_progress capture__progress(struct capture *capture)
{
	struct capture_progress progress = { 0 };

	if (capture->scheduler)
		scheduler__count(capture->scheduler, &progress.events, &progress.lost_events);
	else
		progress.bpf_refusal = capture->refusal.message;
	/* Summer time may begin during a long capture, and the drain thread may not ask. */
	capture->utc_offset_s = local_utc_offset_s();
	observer__count(capture->observer, &progress);
	return progress;
}

void capture__stop(struct capture *capture)
{
	bool all_ended = observer__stop(capture->observer);

	sem_post(&capture->stop);
	pthread_join(capture->thread, NULL);
	if (capture->scheduler)
		all_ended &= scheduler__finish(capture->scheduler);
	recorder__end(capture->recorder, capture->end_ns);
	if (all_ended) {
		observer__free(capture->observer);
		scheduler__free(capture->scheduler);
		recorder__free(capture->recorder);
	}
	free(capture);
}
