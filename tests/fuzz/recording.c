/*
 * The recording reader, and all that lies behind it. Checksums would stop a fuzzer at the door, so
 * an input is read either as a file or as the payloads of well-formed chunks: see support/seed.h.
 */
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "analysis/analysis.h"
#include "diagnose/diagnose.h"
#include "diff/diff.h"
#include "render/render.h"
#include "support/seed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void render_all(const struct report *report, enum flame_view view)
{
	static FILE *nowhere;
	const struct render_options options = { view };
	struct diff *diff;
	struct error error;

	if (!nowhere)
		nowhere = fopen("/dev/null", "we");
	render__text(report, &options, nowhere);
	render__json(report, &options, nowhere);
	render__html(report, &options, nowhere);
	render__folded(report, &options, nowhere);
	render__svg(report, &options, nowhere);
	render__perfetto(report, &options, nowhere);
	render__pprof(report, &options, nowhere);
	if (diff__new(report, report, NULL, &diff, &error))
		return;
	render_diff__text(diff, &options, nowhere);
	render_diff__json(diff, &options, nowhere);
	render_diff__svg(diff, &options, nowhere);
	diff__free(diff);
}

static void analyse(int fd, size_t choice)
{
	const struct report_options options = { .gc_id = UNKNOWN,
						.all_phases = true,
						.lanes = 2,
						.timeline = choice % 2,
						.processes = choice % 2 };
	struct reader *reader;
	struct report *report;
	struct error error;

	if (reader__open(fd, "input", &reader, &error))
		return;
	if (!analysis__of_recording(reader, &options, &report, &error)) {
		diagnose(report);
		render_all(report, choice % (FLAME_STACKS + 1));
		report__free(report);
	}
	reader__free(reader);
}

static void add_chunk(int fd, struct feed *feed, enum chunk_kind kind, const uint8_t *payload,
		      size_t size)
{
	size_t room = ZSTD_compressBound(size);
	struct chunk *chunk = xrealloc(chunk__new_empty(kind, 0), sizeof(*chunk) + room);

	chunk->size = ZSTD_compress(chunk->data, room, payload, size, -5);
	chunk->check = chunk__check(chunk);
	recording__write_chunk(fd, chunk);
	feed__add(feed, chunk);
	feed__report(feed, false);
	free(chunk);
}

static void add_chunks(int fd, const uint8_t *at, const uint8_t *end)
{
	const size_t head = strlen(SEED_DIVIDER) + 1;
	struct feed *feed = feed__new(SECOND, true);

	recording__write_header(fd);
	while (at + head <= end) {
		const uint8_t *payload = at + head;
		const uint8_t *next = memmem(payload, end - payload, SEED_DIVIDER, head - 1) ?: end;

		add_chunk(fd, feed, payload[-1], payload, next - payload);
		at = next;
	}
	feed__free(feed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	if (!reader__recognises(data, size))
		add_chunks(fd, data, data + size);
	else if (write(fd, data, size) < 0)
		abort();
	analyse(fd, size);
	close(fd);
	return 0;
}
