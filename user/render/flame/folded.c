/* Folded stacks, as flamegraph.pl and speedscope read them. Weights are whole microseconds. */
#include "render/diff.h"
#include "render/flame/flame.h"

/* A semicolon would split the frame, and a last word that is a number would pass for a weight. */
static void append_frame(char **path, const char *name)
{
	const char *space = strrchr(name, ' ');

	if (space && space[1 + strspn(space + 1, "0123456789.")])
		space = NULL;
	for (const char *at = name; *at; at++) {
		if (*at == ';')
			memcpy(arraddnptr(*path, 4), "\\x3b", 4);
		else
			arrput(*path, at == space ? '_' : *at);
	}
}

/* Carries each line's remainder to the next, so that rounding does not add up. */
static long long take_microseconds(int64_t *carried_ns, int64_t ns)
{
	int64_t whole = ns ? (*carried_ns + ns + USEC / 2) / USEC : 0;

	*carried_ns += ns - whole * USEC;
	return whole;
}

/* Frees the flame. */
static void fold(struct flame *flame, FILE *out)
{
	size_t *lengths = xcalloc(flame->depth + 1, sizeof(*lengths));
	int64_t carried_ns[SIDE_COUNT] = { 0 };
	char *path = NULL;

	arr_each (node, flame->nodes) {
		if (!node->depth)
			continue;
		arrsetlen(path, lengths[node->depth - 1]);
		if (node->depth > 1)
			arrput(path, ';');
		append_frame(&path, node->name);
		lengths[node->depth] = arrlenu(path);

		long long before = take_microseconds(&carried_ns[BEFORE], node->self_ns[BEFORE]);
		long long after = take_microseconds(&carried_ns[AFTER], node->self_ns[AFTER]);
		if (!before && !after)
			continue;
		fwrite(path, 1, arrlenu(path), out);
		if (flame->differential)
			fprintf(out, " %lld", before);
		fprintf(out, " %lld\n", after);
	}
	arrfree(path);
	free(lengths);
	flame__free(flame);
}

void render__folded(const struct report *report, const struct render_options *options, FILE *out)
{
	fold(flame__of_jvms(report->jvms, arrlenu(report->jvms), options->flame), out);
}

void render_diff__folded(const struct diff *diff, const struct render_options *options, FILE *out)
{
	fold(flame__of_diff(diff->jvms, arrlenu(diff->jvms), options->flame), out);
}
