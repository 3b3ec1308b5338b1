/* The drain thread calls nothing that takes a lock which a stuck thread could hold. */
#include <dlfcn.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/thread.h"
#include "capture/capture.h"
#include "support/unit.h"

static const char *_Atomic locking_call;
static atomic_bool sink_saw_drain;

static bool is_drain_thread(void)
{
	char name[16] = "";

	prctl(PR_GET_NAME, name);
	return strcmp(name, "gcwhy-drain") == 0;
}

static void *note_call(const char *function)
{
	if (is_drain_thread())
		locking_call = function;
	return dlsym(RTLD_NEXT, function);
}

/* These stand in front of the C library's own. */
#define REAL(function) ((typeof(&(function)))note_call(#function))

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	return REAL(pthread_mutex_lock)(mutex);
}

FILE *fopen(const char *filename, const char *modes)
{
	return REAL(fopen)(filename, modes);
}

FILE *fdopen(int fd, const char *modes)
{
	return REAL(fdopen)(fd, modes);
}

struct tm *localtime_r(const time_t *timer, struct tm *tp)
{
	return REAL(localtime_r)(timer, tp);
}

static void count_keyframe(void *keyframes, struct chunk *chunk)
{
	if (is_drain_thread())
		sink_saw_drain = true;
	if (chunk->kind == CHUNK_KEYFRAME)
		sem_post(keyframes);
	free(chunk);
}

TEST(keyframes_take_no_mutex_stream_or_time_zone)
{
	int32_t self = getpid();
	struct capture_options options = { .pids = &self,
					   .pid_count = 1,
					   .launched = true,
					   .flush_ns = MSEC,
					   .keyframe_ns = MSEC };
	struct capture *capture;
	struct error error;
	sem_t keyframes;
	struct chunk_sink sink = { &keyframes, count_keyframe };

	sem_init(&keyframes, 0, 0);
	assert_int_equal(capture__start(&options, &sink, &capture, &error), 0);
	for (int i = 0; i < 4; i++)
		sem_wait(&keyframes);
	capture__stop(capture);
	assert_true(sink_saw_drain);
	if (locking_call)
		fail_msg("the drain thread called %s", locking_call);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keyframes_take_no_mutex_stream_or_time_zone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
