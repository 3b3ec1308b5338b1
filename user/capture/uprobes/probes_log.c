/*
 * A GC log on a pipe, socket or terminal, copied as libjvm hands it to its own output classes.
 * The application's writes to the same stream never meet a probe.
 */
#include "capture/uprobes/probes_attach.h"
#include "gclog/gclog.h"
#include "host/clock.h"

#define RING_BYTES (512 << 10)
#define MAX_TAGS 1024

enum {
	TAG_NAMES,
	DECORATIONS,
	STREAM_WRITE,
	FILE_WRITE,
	OLD_STREAM_WRITE,
	OLD_FILE_WRITE
};

static const char *const symbol_names[] = {
	[TAG_NAMES] = "_ZN6LogTag5_nameE",
	[DECORATIONS] = "_ZN14LogDecorationsC2EN8LogLevel4typeERK9LogTagSetRK13LogDecorators",
	/* Virtual, so never inlined, and called by the logging thread even under -Xlog:async. */
	[STREAM_WRITE] = "_ZN19LogFileStreamOutput5writeERK14LogDecorationsPKc",
	[FILE_WRITE] = "_ZN13LogFileOutput5writeERK14LogDecorationsPKc",
	[OLD_STREAM_WRITE] = "_ZN13defaultStream5writeEPKcm",
	[OLD_FILE_WRITE] = "_ZN15gcLogFileStream5writeEPKcm",
};

struct tag_name {
	char text[24];
};

struct log_probes {
	struct uprobes uprobes;
	struct tag_name *tags; /* by number; none on JDK 8 */
	struct gclog *filter;
	char *kept;
	bool loss_noted;
};

static void take_text(struct log_probes *log, const struct probe_record *record, const char *text,
		      size_t size)
{
	if (record->lost && !log->loss_noted) {
		recorder__note(log->uprobes.target->recorder, log->uprobes.target->pid,
			       "Its piped GC log came faster than it was copied, so phases may be "
			       "missing. Log to a file, or at level info.");
		log->loss_noted = true;
	}
	gclog__filter(log->filter, text, size, &log->kept);
}

/* The line as -Xlog would print it with the decorators timenanos, level and tags. */
static void take_line(struct uprobes *uprobes, const struct probe_record *record)
{
	static const char *const levels[] = { "off", "trace", "debug", "info", "warning", "error" };
	struct log_probes *log = (struct log_probes *)uprobes;
	const struct process *process = uprobes->target->jvm->process;
	char line[PROBE_LINE_BYTES + 64 + LOG_MAX_TAGS * sizeof(struct tag_name)], *end = line;

	if (record->level >= COUNT_OF(levels))
		return;
	end += sprintf(end, "[%" PRId64 "ns][%s]",
		       (int64_t)record->time_ns + process->monotonic_offset_ns,
		       levels[record->level]);
	for (int i = 0; i < LOG_MAX_TAGS && record->tags[i]; i++)
		if (record->tags[i] < arrlenu(log->tags))
			end += sprintf(end, "%c%s", i ? ',' : '[', log->tags[record->tags[i]].text);
	end += sprintf(end, "] %.*s\n", (int)record->length, record->text);
	take_text(log, record, line, end - line);
}

static void take_piece(struct uprobes *uprobes, const struct probe_record *record)
{
	take_text((struct log_probes *)uprobes, record, record->text, record->length);
}

static void poll_log(struct probe_source *source)
{
	struct log_probes *log = (struct log_probes *)source;

	uprobes__drain(source);
	if (!arrlen(log->kept))
		return;
	Rec__LogText text = { FACT(log_text), .time_ns = host_time_ns(),
			      .pid = log->uprobes.target->pid,
			      .text = { arrlenu(log->kept), (uint8_t *)log->kept } };
	RECORD_FACT(log->uprobes.target->recorder, logs, &text);
	arrfree(log->kept);
}

static void free_log(struct probe_source *source)
{
	struct log_probes *log = (struct log_probes *)source;

	uprobes__release(&log->uprobes);
	gclog__free(log->filter);
	arrfree(log->tags);
	arrfree(log->kept);
	free(log);
}

/* The table is in memory, where it has been relocated; its strings may be only in the file. */
static void read_tags(struct log_probes *log, const struct elf_file *file,
		      const struct elf_symbol *table)
{
	uint64_t bias = log->uprobes.target->jvm->bias, names[MAX_TAGS];
	size_t count = MIN(table->size / sizeof(names[0]), MAX_TAGS);

	if (!jvm__read(log->uprobes.target->jvm, bias + table->address, names,
		       count * sizeof(names[0])))
		return;
	for (size_t i = 0; i < count; i++) {
		struct tag_name *tag = arraddnptr(log->tags, 1);

		elf_file__string(file, names[i] - bias, tag->text, sizeof(tag->text));
		if (strcmp(tag->text, "gc") == 0)
			log->uprobes.gc_tag = i;
		else if (strcmp(tag->text, "safepoint") == 0)
			log->uprobes.safepoint_tag = i;
	}
}

/* It chooses none if libjvm lacks a function. */
static void choose_points(struct log_probes *log, struct elf_file *file)
{
	struct elf_symbol symbols[COUNT_OF(symbol_names)];

	for (size_t i = 0; i < COUNT_OF(symbols); i++)
		symbols[i].name = symbol_names[i];
	elf_file__find(file, symbols, COUNT_OF(symbols));
	if (symbols[OLD_FILE_WRITE].offset && symbols[OLD_STREAM_WRITE].offset) {
		log->uprobes.take = take_piece;
		uprobes__add(&log->uprobes, SHAPE_PIECE, &symbols[OLD_STREAM_WRITE]);
		uprobes__add(&log->uprobes, SHAPE_PIECE, &symbols[OLD_FILE_WRITE]);
		return;
	}
	read_tags(log, file, &symbols[TAG_NAMES]);
	if (!log->uprobes.gc_tag || !symbols[DECORATIONS].offset || !symbols[STREAM_WRITE].offset ||
	    !symbols[FILE_WRITE].offset)
		return;
	log->uprobes.take = take_line;
	uprobes__add(&log->uprobes, SHAPE_DECORATIONS, &symbols[DECORATIONS]);
	uprobes__add(&log->uprobes, SHAPE_LINE, &symbols[STREAM_WRITE]);
	uprobes__add(&log->uprobes, SHAPE_LINE, &symbols[FILE_WRITE]);
}

struct probe_source *log_probes__open(const struct probe_target *target, struct error *error)
{
	struct elf_file *file = probe_target__symbols(target, error);

	if (!file)
		return NULL;
	struct log_probes *log = xcalloc(1, sizeof(*log));

	log->uprobes = (struct uprobes){
		.source = { REC__SOURCE__KIND__LOG_PROBE, poll_log, free_log },
		.target = target,
		.ring_bytes = RING_BYTES,
	};
	log->filter = gclog__new(NULL);
	choose_points(log, file);
	elf_file__free(file);
	if (!log->uprobes.points)
		fail(error, ENOENT, "its libjvm lacks the usual logging functions");
	else if (uprobes__start(&log->uprobes, error) == 0)
		return &log->uprobes.source;
	free_log(&log->uprobes.source);
	return NULL;
}
