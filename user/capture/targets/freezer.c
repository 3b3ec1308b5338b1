#include "capture/targets/freezer.h"

#include "host/clock.h"
#include "host/procfs.h"

#define POLL_NS (200 * MSEC)
/* The end of a freeze is looked for often at first, and then in steps of this part of its length.
 */
#define QUICK_POLL_NS (10 * MSEC)
#define POLLS_PER_LENGTH 32

int64_t freezer_watch__poll(struct freezer_watch *watch, const struct cgroup *cgroup, int32_t pid,
			    struct recorder *recorder)
{
	int64_t before_ns = host_time_ns();
	struct small_file state;

	/* The root has no such file. A group's state includes that of its ancestors. */
	bool freezable = cgroup->version == 1 && cgroup->folder &&
			 small_file__read(&state, AT_FDCWD, "%s/freezer.state", cgroup->folder);

	if (!freezable ||
	    (!starts_with(state.text, "FROZEN") && !starts_with(state.text, "FREEZING"))) {
		watch->frozen_ns = 0;
		return freezable ? POLL_NS : NEVER;
	}
	if (watch->frozen_ns) {
		Rec__Freeze fact = { FACT(freeze), .pid = pid, .start_ns = watch->frozen_ns,
				     .end_ns = before_ns };

		RECORD_FACT(recorder, freezes, &fact);
	} else {
		watch->frozen_ns = host_time_ns();
	}
	return MIN(MAX((before_ns - watch->frozen_ns) / POLLS_PER_LENGTH, QUICK_POLL_NS), POLL_NS);
}
