/*
 * A pprof profile with a sample type for each flame view that the report has. The fields of a
 * message may come in any order, so each string and function is written as it is first used.
 */
#include <archive.h>
#include <archive_entry.h>

#include "render/export/wire.h"
#include "render/flame/flame.h"

/* The numbers of fields in pprof's profile.proto. */
enum {
	ID = 1, /* of a mapping, location or function */
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DURATION = 10,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3,
	MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	FUNCTION_NAME = 2,
};

#define THE_MAPPING 1

struct writer {
	struct archive *gzip;
	struct wire *wire;
	struct known_string {
		char *key;
		bool has_location; /* whose id, like its function's, is the string's index */
	} * strings;
	int view_count; /* a report that has a view has those before it */
};

/* A sample type and its unit, or a label and its value: fields 1 and 2 of either. */
struct pair {
	int64_t first, second;
};

static void flush(struct writer *writer)
{
	archive_write_data(writer->gzip, writer->wire->bytes, arrlenu(writer->wire->bytes));
	arr_truncate(writer->wire->bytes, 0);
}

/* It may write the string, so no message may be open. */
static int64_t string_index(struct writer *writer, const char *text)
{
	if (shgeti(writer->strings, text) < 0) {
		shputs(writer->strings, (struct known_string){ (char *)text });
		wire__string(writer->wire, PROFILE_STRING, text);
	}
	return shgeti(writer->strings, text);
}

static struct pair pair_of(struct writer *writer, const char *first, const char *second)
{
	int64_t index = string_index(writer, first);

	return (struct pair){ index, string_index(writer, second) };
}

static void put_pair(struct wire *wire, int field, struct pair pair)
{
	wire__open(wire, field);
	wire__integer(wire, 1, pair.first);
	wire__integer(wire, 2, pair.second);
	wire__close(wire);
}

static int64_t location_id(struct writer *writer, const char *name)
{
	int64_t id = string_index(writer, name);

	if (writer->strings[id].has_location)
		return id;
	writer->strings[id].has_location = true;
	wire__open(writer->wire, PROFILE_LOCATION);
	wire__integer(writer->wire, ID, id);
	wire__integer(writer->wire, LOCATION_MAPPING, THE_MAPPING);
	wire__open(writer->wire, LOCATION_LINE);
	wire__integer(writer->wire, LINE_FUNCTION, id);
	wire__close(writer->wire);
	wire__close(writer->wire);
	wire__open(writer->wire, PROFILE_FUNCTION);
	wire__integer(writer->wire, ID, id);
	wire__integer(writer->wire, FUNCTION_NAME, id);
	wire__close(writer->wire);
	return id;
}

/* The node and its ancestors are the sample's stack. Their levels, and the JVM, are also labels. */
static void put_sample(struct writer *writer, const struct flame *flame,
		       const struct flame_node *node, const char *jvm)
{
	AUTO_ARRAY int64_t *locations = NULL;
	AUTO_ARRAY struct pair *labels = NULL;
	int64_t values[FLAME_STACKS + 1] = { 0 };

	values[flame->view] = node->self_ns[AFTER];
	for (; node->depth; node = &flame->nodes[node->parent]) {
		arrput(locations, location_id(writer, node->name));
		if (node->level)
			arrput(labels, pair_of(writer, node->level, node->name));
	}
	arrput(labels, pair_of(writer, "jvm", jvm));
	wire__open(writer->wire, PROFILE_SAMPLE);
	wire__packed(writer->wire, SAMPLE_LOCATIONS, locations, arrlenu(locations));
	wire__packed(writer->wire, SAMPLE_VALUES, values, writer->view_count);
	arr_each (label, labels)
		put_pair(writer->wire, SAMPLE_LABEL, *label);
	wire__close(writer->wire);
	flush(writer);
}

static void put_jvm(struct writer *writer, const struct report_jvm *jvm, int number)
{
	AUTO_FREE char *name =
		jvm->pid == UNKNOWN ? xasprintf("run %d", number) : xasprintf("%" PRId64, jvm->pid);

	for (int view = FLAME_WALL; view < writer->view_count; view++) {
		AUTO_FLAME struct flame flame = flame__for_profiler(jvm, view);

		arr_each (node, flame.nodes)
			if (node->self_ns[AFTER])
				put_sample(writer, &flame, node, name);
	}
}

static void put_head(struct writer *writer, const struct report *report)
{
	AUTO_ARRAY struct pair *types = NULL;
	AUTO_ARRAY int64_t *comments = NULL;

	string_index(writer, ""); /* the format wants it first */
	for (enum flame_view view = FLAME_WALL; view <= FLAME_STACKS; view++)
		if (view == FLAME_WALL || !flame_view__obstacle(view, report))
			arrput(types, pair_of(writer, flame_views[view].name, "nanoseconds"));
	arr_each (jvm, report->jvms)
		arrput(comments, string_index(writer, jvm->verdict.findings->summary));
	writer->view_count = arrlen(types);
	arr_each (type, types)
		put_pair(writer->wire, PROFILE_SAMPLE_TYPE, *type);
	wire__open(writer->wire, PROFILE_MAPPING);
	wire__integer(writer->wire, ID, THE_MAPPING);
	wire__integer(writer->wire, MAPPING_HAS_FUNCTIONS, true); /* or pprof looks for a binary */
	wire__close(writer->wire);
	if (report->start_ns != UNKNOWN && report->end_ns > report->start_ns)
		wire__integer(writer->wire, PROFILE_DURATION, report->end_ns - report->start_ns);
	wire__packed(writer->wire, PROFILE_COMMENT, comments, arrlenu(comments));
	wire__integer(writer->wire, PROFILE_DEFAULT_TYPE, arrlast(types).first);
	flush(writer);
}

void render__pprof(const struct report *report, const struct render_options *options, FILE *out)
{
	struct writer writer = { archive_write_new(), &(struct wire){ 0 } };
	struct archive_entry *entry = archive_entry_new();

	(void)options;
	archive_write_set_format_raw(writer.gzip);
	archive_write_add_filter_gzip(writer.gzip);
	archive_write_set_options(writer.gzip, "gzip:!timestamp");
	archive_write_set_bytes_in_last_block(writer.gzip, 1);
	archive_write_open_FILE(writer.gzip, out);
	archive_entry_set_filetype(entry, AE_IFREG);
	archive_write_header(writer.gzip, entry);
	archive_entry_free(entry);

	sh_new_strdup(writer.strings);
	put_head(&writer, report);
	arr_each (jvm, report->jvms)
		put_jvm(&writer, jvm, (int)(jvm - report->jvms) + 1);
	archive_write_free(writer.gzip);
	shfree(writer.strings);
	arrfree(writer.wire->bytes);
}
