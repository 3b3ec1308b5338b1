/* The GC log scanners and the filter: a log is written by whoever owns the JVM. */
#include <assert.h>

#include "gclog/gclog.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_phase(void *context, const struct gclog_phase *phase)
{
	size_t *text_size = context;

	assert(phase->kind < PHASE_KIND_COUNT && (phase->wall_ns >= 0 || phase->ends_cycle));
	assert(phase->kind > PHASE_CONCURRENT || phase->gc_id >= 0);
	assert(phase->active_ns <= phase->wall_ns);
	*text_size += strlen(phase->name) + strlen(phase->trigger ?: "");
	assert(phase->references.wall_ns <= phase->wall_ns);
	*text_size += strlen(phase->references.kind ?: "");
	for (size_t i = 0; i < phase->step_count; i++) {
		assert(phase->steps[i].wall_ns >= 0);
		*text_size += strlen(phase->steps[i].name);
	}
}

static void check_run(void *context, const struct gclog_run *run)
{
	assert(!run->unread_lines == !run->first_unread);
	*(size_t *)context += strlen(run->first_unread ?: "") + strlen(run->jdk ?: "");
}

static void check_warning(void *context, const struct gclog_warning *warning)
{
	assert(warning->kind <= WARNING_LATE_THREAD && warning->bytes >= UNKNOWN);
	*(size_t *)context += strlen(warning->thread ?: "");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	size_t text_size = 0, half = size / 2;
	struct gclog *log = gclog__new(
		&(struct gclog_sink){ &text_size, check_phase, NULL, check_run, check_warning });
	struct gclog *filter = gclog__new(NULL);
	const char *text = (const char *)bytes;
	char *kept = NULL;

	gclog__feed(log, text, half);
	gclog__flush(log);
	gclog__feed(log, text + half, size - half);
	gclog__filter(filter, text, size, &kept);
	gclog__feed(log, kept, arrlenu(kept));
	gclog__finish(log);
	gclog__free(filter);
	arrfree(kept);
	return 0;
}
