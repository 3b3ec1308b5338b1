/*
 * A pprof profile with a sample type for each flame view that the report has. Protobuf messages
 * merge when they are joined, so the profile is written a piece at a time.
 */
#include <archive.h>
#include <archive_entry.h>

#include "render/export/pprof.pb-c.h"
#include "render/flame/flame.h"
#include "render/headline.h"

#define MAPPING_ID 1
#define MAX_LABELS 5 /* the JVM, and the four levels of the threads view */

struct known_string {
	char *key;
	int64_t index;
	bool has_location; /* whose id, like its function's, is the index */
};

struct writer {
	struct archive *gzip;
	struct known_string *strings;
	uint8_t *packed;
	int view_count; /* a report that has a view has those before it */
};

static void put(struct writer *writer, const Pprof__Profile *piece)
{
	size_t size = pprof__profile__get_packed_size(piece);

	arrsetlen(writer->packed, size);
	pprof__profile__pack(piece, writer->packed);
	archive_write_data(writer->gzip, writer->packed, size);
}

static struct known_string *find_string(struct writer *writer, const char *text)
{
	Pprof__Profile piece = PPROF__PROFILE__INIT;
	struct known_string added = { (char *)text, shlen(writer->strings), false };

	if (shgeti(writer->strings, text) < 0) {
		shputs(writer->strings, added);
		piece.n_string_table = 1;
		piece.string_table = &added.key;
		put(writer, &piece);
	}
	return shgetp(writer->strings, text);
}

static int64_t string_index(struct writer *writer, const char *text)
{
	return find_string(writer, text)->index;
}

static uint64_t location_id(struct writer *writer, const char *name)
{
	struct known_string *known = find_string(writer, name);
	Pprof__Profile piece = PPROF__PROFILE__INIT;
	Pprof__Function function = PPROF__FUNCTION__INIT;
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Line line = PPROF__LINE__INIT;

	if (known->has_location)
		return known->index;
	known->has_location = true;
	function.id = function.name = location.id = line.function_id = known->index;
	location.mapping_id = MAPPING_ID;
	location.line = (Pprof__Line *[]){ &line };
	piece.function = (Pprof__Function *[]){ &function };
	piece.location = (Pprof__Location *[]){ &location };
	location.n_line = piece.n_function = piece.n_location = 1;
	put(writer, &piece);
	return location.id;
}

/* The path is the sample's stack, outermost first. Its levels, and the JVM, are also labels. */
static void put_sample(struct writer *writer, enum flame_view view, const char *jvm,
		       const struct flame_node **path)
{
	Pprof__Label labels[MAX_LABELS], *pointers[MAX_LABELS];
	Pprof__Profile piece = PPROF__PROFILE__INIT;
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	int64_t values[FLAME_STACKS + 1] = { 0 };

	for (ptrdiff_t i = arrlen(path) - 1; i >= 0; i--) {
		bool root = path[i]->depth == 0;

		if (!root)
			arrput(sample.location_id, location_id(writer, path[i]->name));
		if (!root && !path[i]->level)
			continue;
		Pprof__Label *label = &labels[sample.n_label];

		pprof__label__init(label);
		label->key = string_index(writer, root ? "jvm" : path[i]->level);
		label->str = string_index(writer, root ? jvm : path[i]->name);
		pointers[sample.n_label++] = label;
	}
	values[view] = arrlast(path)->self_ns[AFTER];
	sample.n_location_id = arrlenu(sample.location_id);
	sample.n_value = writer->view_count;
	sample.value = values;
	sample.label = pointers;
	piece.n_sample = 1;
	piece.sample = (Pprof__Sample *[]){ &sample };
	put(writer, &piece);
	arrfree(sample.location_id);
}

static void put_jvm(struct writer *writer, const struct report_jvm *jvm, int number)
{
	AUTO_FREE char *name = jvm->pid == UNKNOWN ? xasprintf("run %d", number)
						   : xasprintf("%lld", (long long)jvm->pid);
	AUTO_ARRAY const struct flame_node **path = NULL;

	for (int view = FLAME_WALL; view < writer->view_count; view++) {
		AUTO_FLAME struct flame flame = flame__for_profiler(jvm, view);

		arr_each (node, flame.nodes) {
			arr_truncate(path, node->depth);
			arrput(path, node);
			if (node->self_ns[AFTER])
				put_sample(writer, view, name, path);
		}
	}
}

static void put_head(struct writer *writer, const struct report *report)
{
	Pprof__ValueType types[FLAME_STACKS + 1], *pointers[FLAME_STACKS + 1];
	Pprof__Profile piece = PPROF__PROFILE__INIT;
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	string_index(writer, ""); /* the format wants it first */
	for (enum flame_view view = FLAME_WALL; view <= FLAME_STACKS; view++) {
		if (view != FLAME_WALL && flame_view__obstacle(view, report))
			break;
		pointers[view] = &types[view];
		pprof__value_type__init(&types[view]);
		types[view].type = string_index(writer, flame_views[view].name);
		types[view].unit = string_index(writer, "nanoseconds");
		piece.default_sample_type = types[view].type;
		piece.n_sample_type = ++writer->view_count;
	}
	piece.sample_type = pointers;
	mapping.id = MAPPING_ID;
	mapping.has_functions = true; /* or pprof looks for a binary to symbolize */
	piece.n_mapping = 1;
	piece.mapping = (Pprof__Mapping *[]){ &mapping };
	if (report->start_ns != UNKNOWN && report->end_ns != UNKNOWN)
		piece.duration_nanos = report->end_ns - report->start_ns;
	arr_each (jvm, report->jvms) {
		AUTO_FREE char *headline = headline__of_jvm(jvm);

		arrput(piece.comment, string_index(writer, headline));
	}
	piece.n_comment = arrlenu(piece.comment);
	put(writer, &piece);
	arrfree(piece.comment);
}

static struct archive *open_gzip(FILE *out)
{
	struct archive *gzip = archive_write_new();
	struct archive_entry *entry = archive_entry_new();

	archive_write_set_format_raw(gzip);
	archive_write_add_filter_gzip(gzip);
	archive_write_set_options(gzip, "gzip:!timestamp");
	archive_write_set_bytes_in_last_block(gzip, 1);
	archive_write_open_FILE(gzip, out);
	archive_entry_set_filetype(entry, AE_IFREG);
	archive_write_header(gzip, entry);
	archive_entry_free(entry);
	return gzip;
}

void render__pprof(const struct report *report, const struct render_options *options, FILE *out)
{
	struct writer writer = { .gzip = open_gzip(out) };

	(void)options;
	sh_new_strdup(writer.strings);
	put_head(&writer, report);
	arr_each (jvm, report->jvms)
		put_jvm(&writer, jvm, (int)(jvm - report->jvms) + 1);
	archive_write_free(writer.gzip);
	shfree(writer.strings);
	arrfree(writer.packed);
}
