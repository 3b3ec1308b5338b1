#include "watch/saver.h"

#include <malloc.h>
#include <unistd.h>

#include "base/thread.h"
#include "live/window.h"
#include "watch/announce.h"

/* Each holds up to a window of memory. */
#define MAX_WAITING 2
#define STOP_PATIENCE_NS (10 * SECOND)

struct saver {
	const struct store *store;
	bool json;
	FILE *out;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct save *waiting;
	char *warning;
	struct saver_counts counts;
	bool stopping;
};

/* The verdict is that of the saved file, so `gcwhy report` will say the same. */
static bool carry_out(const struct saver *saver, const struct save *save)
{
	struct report_options options = { .gc_id = UNKNOWN, .all_phases = true };
	int64_t pid = save->incident.triggers ? save->incident.pid : UNKNOWN;
	struct report *report = NULL;
	struct error error;
	char *path = NULL;
	bool saved = !store__save(saver->store, save->snapshot, pid, &path, &error);

	if (!saved)
		complain("%s", error.message);
	if (snapshot__analyse(save->snapshot, &options, &report, &error))
		report = report__new();
	close(save->snapshot);
	(saver->json ? announce__json : announce__text)(save, report, path, saver->out);
	fflush(saver->out);
	report__free(report);
	free(path);
	malloc_trim(0); /* what the incident took, in any thread */
	return saved;
}

static void *work(void *context)
{
	struct saver *saver = context;

	pthread_mutex_lock(&saver->lock);
	while (!saver->stopping || arrlen(saver->waiting) || saver->warning) {
		if (saver->warning) {
			pthread_mutex_unlock(&saver->lock);
			complain("%s", saver->warning);
			pthread_mutex_lock(&saver->lock);
			free(saver->warning);
			saver->warning = NULL;
		} else if (arrlen(saver->waiting)) {
			struct save save = saver->waiting[0];

			arrdel(saver->waiting, 0);
			pthread_mutex_unlock(&saver->lock);
			bool saved = carry_out(saver, &save);

			pthread_mutex_lock(&saver->lock);
			saver->counts.saved += saved;
			saver->counts.failed += !saved;
		} else {
			pthread_cond_wait(&saver->changed, &saver->lock);
		}
	}
	pthread_mutex_unlock(&saver->lock);
	return NULL;
}

struct saver *saver__start(const struct store *store, bool json, FILE *out)
{
	struct saver *saver = xcalloc(1, sizeof(*saver));

	*saver = (struct saver){ .store = store,
				 .json = json,
				 .out = out,
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .changed = PTHREAD_COND_INITIALIZER };
	saver->thread = thread__start("gcwhy-save", work, saver);
	return saver;
}

static void wake_and_unlock(struct saver *saver)
{
	pthread_cond_signal(&saver->changed);
	pthread_mutex_unlock(&saver->lock);
}

void saver__submit(struct saver *saver, const struct save *save)
{
	pthread_mutex_lock(&saver->lock);
	if (arrlen(saver->waiting) < MAX_WAITING) {
		arrput(saver->waiting, *save);
	} else {
		close(save->snapshot);
		saver->counts.failed++;
		saver->warning = saver->warning
					 ?: xstrdup("a recording was dropped: those before it were "
						    "still being written");
	}
	wake_and_unlock(saver);
}

void saver__warn(struct saver *saver, const char *message)
{
	pthread_mutex_lock(&saver->lock);
	saver->warning = saver->warning ?: xstrdup(message);
	wake_and_unlock(saver);
}

struct saver_counts saver__counts(struct saver *saver)
{
	pthread_mutex_lock(&saver->lock);
	struct saver_counts counts = saver->counts;

	pthread_mutex_unlock(&saver->lock);
	return counts;
}

bool saver__stop(struct saver *saver)
{
	if (!saver)
		return true;
	pthread_mutex_lock(&saver->lock);
	saver->stopping = true;
	wake_and_unlock(saver);
	if (!thread__join(saver->thread, STOP_PATIENCE_NS))
		return false;
	arrfree(saver->waiting);
	free(saver);
	return true;
}
