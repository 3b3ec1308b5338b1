#include "capture/uprobes/probes.h"

#include "base/thread.h"
#include "capture/uprobes/probes_source.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct probes {
	struct probe_target target;
	Rec__Source__Kind kind;
	struct probe_source *source; /* NULL for THREAD_ACTIVITY */
	pthread_t thread;
	int stop_fd;
};

static void *poll_source(void *context)
{
	struct probes *probes = context;
	struct probe_source *source = probes->source;
	struct pollfd waits[] = { { .fd = probes->stop_fd, .events = POLLIN },
				  { .fd = source->fd, .events = POLLIN } };

	do {
		poll(waits, COUNT_OF(waits), source->interval_ms);
		source->poll(source);
	} while (!waits[0].revents);
	return NULL;
}

static void choose_source(struct probes *probes, const struct probe_request *request)
{
	const struct {
		bool wanted;
		Rec__Source__Kind kind;
		struct probe_source *(*open)(const struct probe_target *, struct error *);
		const char *failure;
	} choices[] = {
		{ request->piped_log && !request->no_uprobes, REC__SOURCE__KIND__LOG_PROBE,
		  log_probes__open, "Its piped GC log could not be read" },
		{ !request->no_uprobes, REC__SOURCE__KIND__SYMBOL_PROBES, phase_probes__open,
		  "Its phases could not be probed" },
		{ true, REC__SOURCE__KIND__COUNTERS, counters__open,
		  "Its counters give no pauses" },
	};

	for (size_t i = 0; i < COUNT_OF(choices); i++) {
		struct error error;

		if (!choices[i].wanted)
			continue;
		probes->source = choices[i].open(&probes->target, &error);
		if (probes->source) {
			probes->thread = thread__start("gcwhy-probes", poll_source, probes);
			probes->kind = choices[i].kind;
			return;
		}
		/* A JVM that has gone fails everything, for no reason worth telling. */
		if (!process__has_exited(jvm__process(probes->target.jvm)))
			recorder__note(probes->target.recorder, probes->target.pid, "%s: %s.",
				       choices[i].failure, error.message);
	}
}

struct probes *probes__start(const struct jvm *jvm, const struct probe_request *request,
			     struct recorder *recorder)
{
	struct probes *probes = xcalloc(1, sizeof(*probes));

	probes->target = (struct probe_target){ .jvm = jvm,
						.pid = jvm__process(jvm)->pid,
						.collector = request->collector,
						.recorder = recorder };
	probes->kind = REC__SOURCE__KIND__THREAD_ACTIVITY;
	probes->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (probes->stop_fd >= 0)
		choose_source(probes, request);
	return probes;
}

Rec__Source__Kind probes__source(const struct probes *probes)
{
	return probes->kind;
}

void probes__stop(struct probes *probes)
{
	if (!probes)
		return;
	if (probes->source) {
		eventfd_write(probes->stop_fd, 1);
		pthread_join(probes->thread, NULL);
		probes->source->free(probes->source);
	}
	close(probes->stop_fd);
	free(probes);
}
