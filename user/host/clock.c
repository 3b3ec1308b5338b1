#include "host/clock.h"

#include "host/procfs.h"

#include <pthread.h>

static struct clock_offsets own;
static int64_t suspended_ns;
static pthread_once_t own_once = PTHREAD_ONCE_INIT;

struct clock_offsets clock_offsets__of(int proc_dir)
{
	struct small_file file;
	long long mono[2], boot[2];

	small_file__read(&file, proc_dir, "timens_offsets");
	if (sscanf(file.text, "%*s %lld %lld %*s %lld %lld", &mono[0], &mono[1], &boot[0],
		   &boot[1]) != 4)
		return (struct clock_offsets){ 0 };
	return (struct clock_offsets){ mono[0] * SECOND + mono[1], boot[0] * SECOND + boot[1] };
}

static void read_own(void)
{
	AUTO_CLOSE int self = open("/proc/self", O_PATH | O_CLOEXEC);

	own = clock_offsets__of(self);
	/* Taken once, and to the millisecond, so that one task always gets the same birth. */
	int64_t boot_ns = clock_ns(CLOCK_BOOTTIME) - own.boottime_ns;
	suspended_ns = MAX(boot_ns - (clock_ns(CLOCK_MONOTONIC) - own.monotonic_ns), 0);
	suspended_ns -= suspended_ns % MSEC;
}

int64_t host_time_ns(void)
{
	pthread_once(&own_once, read_own);
	return clock_ns(CLOCK_MONOTONIC) - own.monotonic_ns;
}

int64_t host_time_of_start(int64_t start_ticks)
{
	pthread_once(&own_once, read_own);
	return start_ticks * (SECOND / sysconf(_SC_CLK_TCK)) - own.boottime_ns - suspended_ns;
}

/* Losing the CPU between two clocks makes a reading too low, so the higher of two is taken. */
int64_t epoch_of_host_time(int64_t host_ns)
{
	int64_t offset_ns = INT64_MIN;

	for (int i = 0; i < 2; i++) {
		int64_t epoch_ns = clock_ns(CLOCK_REALTIME), now_ns = host_time_ns();

		offset_ns = MAX(offset_ns, epoch_ns - now_ns);
	}
	return host_ns == UNKNOWN ? UNKNOWN : host_ns + offset_ns;
}
