#include "capture/uprobes/probes.h"

struct probe_source *probes__open(const struct probe_target *target)
{
	const struct {
		bool wanted;
		struct probe_source *(*open)(const struct probe_target *, struct error *);
		const char *failure;
	} choices[] = {
		{ target->has_bpf && target->piped_log, log_probes__open,
		  "Its piped GC log could not be read" },
		{ target->has_bpf, phase_probes__open, "Its phases could not be probed" },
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
		if (!process__has_exited(jvm__process(target->jvm)))
			recorder__note(target->recorder, target->pid, "%s: %s.", choices[i].failure,
				       error.message);
	}
	return NULL;
}
