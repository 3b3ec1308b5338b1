/* Folded stacks, as flamegraph.pl and speedscope read them. Weights are whole microseconds. */
#include "render/flame/flame.h"

/* A semicolon would split the frame, and a last word that is a number would pass for a weight. */
static void put_path(const struct flame *flame, const struct flame_node *node, FILE *out)
{
	const char *space = strrchr(node->name, ' ');

	if (node->depth > 1) {
		put_path(flame, &flame->nodes[node->parent], out);
		fputc_unlocked(';', out);
	}
	if (space && space[1 + strspn(space + 1, "0123456789.")])
		space = NULL;
	for (const char *at = node->name; *at; at++)
		if (*at == ';')
			fputs("\\x3b", out);
		else
			fputc_unlocked(at == space ? '_' : *at, out);
}

/* Carries each line's remainder to the next, so that rounding does not add up. */
static long long take_microseconds(int64_t *carried_ns, int64_t ns)
{
	int64_t whole = ns ? (*carried_ns + ns + USEC / 2) / USEC : 0;

	*carried_ns += ns - whole * USEC;
	return whole;
}

/* Releases the flame. */
static void fold(struct flame flame, FILE *out)
{
	int64_t carried_ns[SIDE_COUNT] = { 0 };

	arr_each (node, flame.nodes) {
		long long before = take_microseconds(&carried_ns[BEFORE], node->self_ns[BEFORE]);
		long long after = take_microseconds(&carried_ns[AFTER], node->self_ns[AFTER]);

		if (!before && !after)
			continue;
		put_path(&flame, node, out);
		if (flame.differential)
			fprintf(out, " %lld", before);
		fprintf(out, " %lld\n", after);
	}
	flame__release(&flame);
}

void render__folded(const struct report *report, const struct render_options *options, FILE *out)
{
	fold(flame__of_jvms(report->jvms, arrlenu(report->jvms), options->flame), out);
}

void render_diff__folded(const struct diff *diff, const struct render_options *options, FILE *out)
{
	fold(flame__of_diff(diff->jvms, arrlenu(diff->jvms), options->flame), out);
}
