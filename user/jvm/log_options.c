#include "jvm/log_options.h"

#include <ctype.h>

#define MAX_OUTPUTS 32

/* For each kind of content, a set of tags that carries it. */
static const struct {
	enum log_content content;
	const char *tags[2];
} tag_sets[] = {
	{ LOG_GC, { "gc" } },
	{ LOG_PHASES, { "gc", "phases" } },
	{ LOG_CPU, { "gc", "cpu" } },
	{ LOG_SAFEPOINTS, { "safepoint" } },
};

static bool is_word(const char *text, size_t length, const char *word)
{
	return word && strlen(word) == length && strncasecmp(text, word, length) == 0;
}

/* A selection is "TAG+TAG*=LEVEL": exactly those tags or, with the star, at least those. */
static bool selects(const char *selection, const char *const tags[2])
{
	size_t length = strcspn(selection, "*="), count = 0;

	if (is_word(selection, length, "all"))
		return true;
	for (const char *tag = selection; tag < selection + length; count++) {
		size_t size = strcspn(tag, "+*=");

		if (!is_word(tag, size, tags[0]) && !is_word(tag, size, tags[1]))
			return false;
		tag += size + 1;
	}
	return selection[length] == '*' || count == (tags[1] ? 2 : 1);
}

static void apply_selections(struct log_output *output, char *selections)
{
	for (const char *selection; (selection = strsep(&selections, ","));) {
		const char *level = strchr(selection, '=');
		bool on = !level || !strcasecmp(level, "=info") || !strcasecmp(level, "=debug") ||
			  !strcasecmp(level, "=trace");
		unsigned selected = 0;

		for (size_t i = 0; i < COUNT_OF(tag_sets); i++)
			selected |= selects(selection, tag_sets[i].tags) ? tag_sets[i].content : 0;
		output->content = on ? output->content | selected : output->content & ~selected;
	}
}

static void apply_decorators(struct log_output *output, char *decorators)
{
	static const char *const stamps[] = { "t", "utc", "u", "tm", "um", "tn", "un" };

	output->stamped = !*decorators;
	output->precise = false;
	for (const char *decorator; (decorator = strsep(&decorators, ","));) {
		output->stamped |= strcasestr(decorator, "time") != NULL;
		for (size_t i = 0; i < COUNT_OF(stamps); i++)
			output->stamped |= strcasecmp(decorator, stamps[i]) == 0;
		output->precise |= strcasestr(decorator, "nanos") || !strcasecmp(decorator, "tn") ||
				   !strcasecmp(decorator, "un");
	}
}

/* NULL past the limit. */
static struct log_output *output_named(struct log_options *logs, const char *name)
{
	if (starts_with(name, "file="))
		name += strlen("file=");
	if (!*name || strcmp(name, "#0") == 0)
		name = "stdout";
	else if (strcmp(name, "#1") == 0)
		name = "stderr";
	arr_each (output, logs->outputs)
		if (strcmp(output->name, name) == 0)
			return output;
	if (arrlen(logs->outputs) == MAX_OUTPUTS)
		return NULL;
	arrput(logs->outputs, ((struct log_output){ .name = xstrdup(name), .stamped = true }));
	return &arrlast(logs->outputs);
}

/* Cuts off the next part, at a colon outside quotes, and drops the quotes. */
static char *next_part(char **rest)
{
	char *part = *rest, *from = part, *to = part;

	for (bool quoted = false; *from && (quoted || *from != ':'); from++) {
		if (*from == '"')
			quoted = !quoted;
		else
			*to++ = *from;
	}
	*rest = from + (*from == ':');
	*to = '\0';
	return part;
}

/* "SELECTIONS:OUTPUT:DECORATORS:OPTIONS", each of which may be empty. */
static void apply_xlog(struct log_options *logs, const char *value)
{
	AUTO_FREE char *copy = xstrdup(value);
	char *rest = copy, *selections = next_part(&rest), everything[] = "all";

	if (strcmp(selections, "async") == 0) {
		logs->async = true;
	} else if (strcmp(selections, "disable") == 0) {
		arr_each (output, logs->outputs)
			output->content = 0;
	} else {
		struct log_output *output = output_named(logs, next_part(&rest));

		if (output) {
			apply_selections(output, *selections ? selections : everything);
			apply_decorators(output, next_part(&rest));
		}
	}
}

struct log_options log_options__parse(char *const *options, const struct print_flags *flags)
{
	struct log_options logs = { .legacy = flags->legacy };
	bool verbose = flags->gc || flags->details;
	const char *file = NULL;

	arr_each (option, options) {
		if (starts_with(*option, "-Xloggc:"))
			file = *option + strlen("-Xloggc:");
		else if (starts_with(*option, "-Xlog:") || strcmp(*option, "-Xlog") == 0)
			apply_xlog(&logs, *option + MIN(strlen(*option), strlen("-Xlog:")));
		verbose |=
			strcmp(*option, "-verbose:gc") == 0 || strcmp(*option, "-verbosegc") == 0;
	}
	struct log_output *output = verbose || file ? output_named(&logs, file ?: "") : NULL;
	if (output) {
		output->content |= LOG_GC | (flags->details ? LOG_PHASES | LOG_CPU : 0);
		if (flags->legacy)
			output->stamped = flags->stamps || file;
	}
	return logs;
}

void log_options__free(struct log_options *logs)
{
	arr_each (output, logs->outputs)
		free(output->name);
	arrfree(logs->outputs);
}

int log_output__worth(const struct log_output *output, enum collector collector)
{
	unsigned content = output->content;

	if (!(content & (collectors[collector].logs_by_cycle ? LOG_PHASES : LOG_GC)))
		return 0;
	/* Each feature outweighs all those below it. */
	return 1 + (content & LOG_PHASES ? 8 : 0) + (content & LOG_SAFEPOINTS ? 4 : 0) +
	       (content & LOG_CPU ? 2 : 0) + (output->precise ? 1 : 0);
}

int log_output__descriptor(const struct log_output *output)
{
	const char *name = output->name + (starts_with(output->name, "/dev/") ? 5 : 0);
	int fd;

	if (strcmp(name, "stdout") == 0)
		return 1;
	if (strcmp(name, "stderr") == 0)
		return 2;
	if (sscanf(output->name, "/dev/fd/%8d", &fd) == 1 ||
	    sscanf(output->name, "/proc/self/fd/%8d", &fd) == 1)
		return fd;
	return -1;
}

/* One part of a path. Anything may stand from its first wildcard (%p, %t, %hn) to its last. */
static bool part_matches(const char *pattern, const char *pattern_end, const char *text,
			 const char *text_end)
{
	const char *wildcard = memchr(pattern, '%', pattern_end - pattern);
	size_t fixed = (wildcard ?: pattern_end) - pattern, length = text_end - text;

	if (fixed > length || memcmp(pattern, text, fixed))
		return false;
	if (!wildcard)
		return fixed == length;
	const char *ending = (const char *)memrchr(pattern, '%', pattern_end - pattern) + 1;
	ending = MIN(ending + (*ending == 'h' ? 2 : 1), pattern_end);
	size_t tail = pattern_end - ending;
	return fixed + tail < length && memcmp(ending, text_end - tail, tail) == 0;
}

static const char *part_before(const char *start, const char *end)
{
	const char *slash = memrchr(start, '/', end - start);

	return slash ? slash + 1 : start;
}

const char *log_path__end(const char *path)
{
	const char *end = strstr(path, " (deleted)") ?: path + strlen(path);
	const char *current = strstr(path, ".current");

	if (!current || current + strlen(".current") != end)
		return end;
	while (current > path && isdigit((uint8_t)current[-1]))
		current--;
	return current > path && current[-1] == '.' ? current - 1 : end;
}

int log_output__match(const struct log_output *output, const char *path)
{
	const char *name = output->name, *name_end = name + strlen(name);
	const char *path_end = log_path__end(path);
	int parts = 0;

	while (name_end > name && path_end > path) {
		const char *pattern = part_before(name, name_end),
			   *text = part_before(path, path_end);

		if (!part_matches(pattern, name_end, text, path_end))
			break;
		parts++;
		name_end = MAX(pattern - 1, name);
		path_end = MAX(text - 1, path);
	}
	return parts;
}
