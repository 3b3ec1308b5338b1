/*
 * The recording reader, and the analysis behind it. Checksums would stop a fuzzer at the door, so
 * an input is read both as a file and as the payloads of well-formed chunks.
 */
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "analysis/analysis.h"
#include "recording/chunk.h"
#include "render/render.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void analyse(int fd)
{
	struct report_options options = { .gc_id = UNKNOWN, .all_phases = true, .lanes = 2 };
	static FILE *nowhere;
	struct reader *reader;
	struct report *report;
	struct error error;

	nowhere = nowhere ? nowhere : fopen("/dev/null", "we");
	if (reader__open(fd, "input", &reader, &error))
		return;
	if (!analysis__of_recording(reader, &options, &report, &error)) {
		render__text(report, &(struct render_options){ 0 }, nowhere);
		render__json(report, &(struct render_options){ 0 }, nowhere);
		report__free(report);
	}
	reader__free(reader);
}

static void add_chunk(int fd, enum chunk_kind kind, const uint8_t *payload, size_t size)
{
	size_t room = ZSTD_compressBound(size);
	struct chunk *chunk = xrealloc(chunk__new_empty(kind, 0), sizeof(*chunk) + room);

	chunk->size = ZSTD_compress(chunk->data, room, payload, size, -5);
	chunk->check = chunk__check(chunk);
	recording__write_chunk(fd, chunk);
	free(chunk);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char divider[] = "EVENTS";
	const uint8_t *events = memmem(data, size, divider, strlen(divider));
	int fd = memfd_create("input", MFD_CLOEXEC);

	if (events) {
		recording__write_header(fd);
		add_chunk(fd, CHUNK_FACTS, data, events - data);
		events += strlen(divider);
		add_chunk(fd, CHUNK_EVENTS, events, data + size - events);
		add_chunk(fd, CHUNK_END, data, 0);
	} else if (write(fd, data, size) < 0) {
		abort();
	}
	analyse(fd);
	close(fd);
	return 0;
}
