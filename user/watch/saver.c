#include "watch/saver.h"

#include <stdatomic.h>
#include <unistd.h>

/* Beside the one being written. Each may hold as much memory as the ring. */
#define MAX_WAITING 2
#define STOP_PATIENCE_NS (10 * SECOND)

/* How trouble began is what its later recordings cannot show, so they must not push it out. */
static char *store_recording(struct saver *saver, const struct save *save)
{
	int64_t pid = save->incident.triggers ? save->incident.worst.pid : UNKNOWN;
	struct store *store = &saver->store;
	struct error error;
	char *path = NULL;

	if (save->trouble_ns != saver->trouble_ns) {
		saver->trouble_ns = save->trouble_ns;
		free(store->spared);
		store->spared = NULL;
	}
	if (store__save(store, save->snapshot, pid, &path, &error))
		complain("%s", error.message);
	else if (save->trouble_ns && save->incident.triggers && !store->spared)
		store->spared = xstrdup(strrchr(path, '/') + 1);
	return path;
}

/* The verdict is that of the saved file, so `gcwhy report` will say the same. */
static void carry_out(struct saver *saver, const struct save *save)
{
	char *path = store_recording(saver, save);

	saver->saved += path != NULL;
	saver->failed += path == NULL;
	struct report *report = snapshot__report(save->snapshot);

	if (save->snapshot >= 0)
		close(save->snapshot);
	saver->announce(save, report, strings__add(&report->strings, path), saver->out);
	fflush(saver->out);
	report__free(report);
	free(path);
}

static void *work(void *context)
{
	struct saver *saver = context;

	for (bool last = false; !last;) {
		void **saves = mailbox__wait(&saver->saves);

		last = !arrlast(saves);
		for (ptrdiff_t i = 0; i < arrlen(saves) && saves[i]; i++) {
			saver->waiting--;
			carry_out(saver, saves[i]);
			free(saves[i]);
		}
		arrfree(saves);
		if (atomic_exchange(&saver->dropped, false))
			complain("a recording was dropped: those before it were still being "
				 "written");
	}
	free(saver->store.spared);
	saver->store.spared = NULL;
	return NULL;
}

void saver__start(struct saver *saver)
{
	mailbox__init(&saver->saves);
	saver->thread = thread__start("gcwhy-save", work, saver);
}

void saver__submit(struct saver *saver, const struct save *save)
{
	if (saver->waiting < MAX_WAITING) {
		saver->waiting++;
		mailbox__post(&saver->saves,
			      memcpy(xcalloc(1, sizeof(*save)), save, sizeof(*save)));
		return;
	}
	if (save->snapshot >= 0)
		close(save->snapshot);
	saver->failed++;
	saver->dropped = true;
}

bool saver__stop(struct saver *saver)
{
	mailbox__post(&saver->saves, NULL);
	return thread__join(saver->thread, STOP_PATIENCE_NS);
}
