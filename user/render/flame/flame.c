#include "render/flame/flame.h"

#include <math.h>

#define ROOT 0
#define MAX_WEIGHT_NS (1LL << 62)

struct flame_edge {
	struct edge_key {
		int64_t parent; /* as wide as the pointer, since keys are compared as bytes */
		const char *name;
	} key;
	int value;
};

/* One JVM on its way into the tree. */
struct source {
	struct flame *flame;
	const struct report_jvm *jvm;
	const char *name;
	enum side side;
	double scale;
	bool by_cause; /* off where the other side is a log, which has no causes to match */
};

const char *flame_view__name(enum flame_view view)
{
	static const char *const names[] = { "wall", "threads", "stacks" };

	return names[view];
}

const char *flame_view__levels(enum flame_view view)
{
	static const char *const levels[] = {
		[FLAME_WALL] = "Wall time by JVM, phase, cause and culprit",
		[FLAME_THREADS] = "Thread time by phase, role, thread and state",
		[FLAME_STACKS] = "Time of the GC and VM threads by phase, state and native stack",
	};
	return levels[view];
}

const char *flame_view__obstacle(enum flame_view view, const struct report *report)
{
	bool traced = false, sampled = false;

	arr_each (jvm, report->jvms) {
		traced |= jvm->traced;
		sampled |= jvm->profile != NULL;
	}
	if (view == FLAME_THREADS && !traced)
		return "a log does not show threads: use --flame wall, or record with gcwhy trace";
	if (view == FLAME_STACKS && !sampled)
		return "there are no native stacks to draw: record with gcwhy trace --stacks";
	return NULL;
}

static struct flame *new_flame(enum flame_view view)
{
	struct flame *flame = xcalloc(1, sizeof(*flame));
	struct flame_node root = {
		.name = "all", .title = "all", .colour = palette__frame(FRAME_PLAIN), .parent = -1
	};

	flame->view = view;
	arrput(flame->nodes, root);
	return flame;
}

void flame__free(struct flame *flame)
{
	if (!flame)
		return;
	arrfree(flame->nodes);
	hmfree(flame->edges);
	strings__free(&flame->strings);
	free(flame);
}

static int child(struct flame *flame, int parent, const char *name, const struct colour *colour)
{
	struct edge_key key = { parent, strings__add(&flame->strings, name && *name ? name : "?") };
	int index = hmget(flame->edges, key);

	if (index)
		return index;
	struct flame_node node = { .name = key.name,
				   .title = key.name,
				   .colour = colour,
				   .parent = parent,
				   .depth = flame->nodes[parent].depth + 1 };
	index = arrlen(flame->nodes);
	arrput(flame->nodes, node);
	hmput(flame->edges, key, index);
	return index;
}

/* A frame such as "backup (pid 911)". */
static int named_child(const struct source *source, int parent, const char *name,
		       const char *id_kind, int64_t id, const struct colour *colour)
{
	if (!source->flame->differential && id != UNKNOWN)
		name = strings__format(&source->flame->strings, "%s (%s %lld)", name ?: "?",
				       id_kind, (long long)id);
	return child(source->flame, parent, name, colour);
}

static int part_child(struct flame *flame, int parent, enum cause part)
{
	int node = child(flame, parent, part__name(part), palette__part(part));

	flame->nodes[node].title = part__title(part);
	return node;
}

static int state_child(struct flame *flame, int parent, enum state state)
{
	return child(flame, parent, state__name(state), palette__state(state));
}

static void weigh(const struct source *source, int node, int64_t ns)
{
	/* Scaled or not, what a log claims must not overflow the sums. */
	int64_t kept_ns = llround(MIN((double)MAX(ns, 0) * source->scale, MAX_WEIGHT_NS));

	kept_ns = MIN(kept_ns, MAX_WEIGHT_NS - source->flame->weight_ns);
	source->flame->weight_ns += kept_ns;
	source->flame->nodes[node].self_ns[source->side] += kept_ns;
}

static void add_wall(const struct source *source, int phase, const struct report_group *group)
{
	const struct account *account = group->account;
	int64_t unblamed[PART_COUNT];

	if (!account || !source->by_cause) {
		weigh(source, phase, group->total_ns);
		return;
	}
	memcpy(unblamed, account->parts, sizeof(unblamed));
	unblamed[CAUSE_UNKNOWN] += group->total_ns; /* less the parts: phases with no account */
	for (enum cause part = 0; part < PART_COUNT; part++)
		unblamed[CAUSE_UNKNOWN] -= account->parts[part];
	arr_each (blame, account->blames) {
		if (blame->culprit == NOBODY)
			continue;
		const struct culprit *who = &source->jvm->culprits[blame->culprit];
		int cause = part_child(source->flame, phase, blame->cause);

		weigh(source,
		      named_child(source, cause, who->name ?: who->cgroup, "pid", who->pid,
				  palette__part(blame->cause)),
		      blame->wall_ns);
		unblamed[blame->cause] -= blame->wall_ns;
	}
	for (enum cause part = 0; part < PART_COUNT; part++)
		if (unblamed[part] > 0)
			weigh(source, part_child(source->flame, phase, part), unblamed[part]);
}

static void add_threads(const struct source *source, int phase, const struct account *account)
{
	const struct colour *plain = palette__frame(FRAME_PLAIN);

	arr_each (time, account->threads) {
		const struct report_thread *thread = &source->jvm->threads[time->thread];
		int role = child(source->flame, phase, role__name(thread->role), plain);
		int node = named_child(source, role, thread->name, "tid", thread->tid, plain);

		for (enum state state = 0; state < STATE_COUNT; state++)
			if (time->ns[state] > 0)
				weigh(source, state_child(source->flame, node, state),
				      time->ns[state]);
	}
}

static void add_stacks(const struct source *source, int phase, const struct account *account)
{
	arr_each (stack, account->stacks) {
		int node = state_child(source->flame, phase, stack->state);

		arr_each (frame, stack->frames)
			node = child(source->flame, node, *frame,
				     palette__frame(strstr(*frame, "_[k]") ? FRAME_KERNEL
									   : FRAME_NATIVE));
		weigh(source, node, stack->ns);
	}
}

static void add(const struct source *source)
{
	struct flame *flame = source->flame;
	const struct report_jvm *jvm = source->jvm;
	int top = ROOT;

	if (flame->view == FLAME_WALL)
		top = named_child(source, ROOT, source->name ?: "JVM", "pid", jvm->pid,
				  palette__frame(FRAME_PLAIN));
	arr_each (group, jvm->groups) {
		bool stops = group->kind != PHASE_CONCURRENT;
		int phase = child(flame, top, group->name,
				  palette__frame(stops ? FRAME_PAUSE : FRAME_PLAIN));

		if (flame->view == FLAME_WALL)
			add_wall(source, phase, group);
		else if (group->account && flame->view == FLAME_THREADS)
			add_threads(source, phase, group->account);
		else if (group->account)
			add_stacks(source, phase, group->account);
	}
}

static int64_t self_width(const struct flame_node *node)
{
	return MAX(node->self_ns[BEFORE], node->self_ns[AFTER]);
}

/* A child always comes after its parent, so one pass from the end sums the tree. */
static void sum_up(struct flame_node *nodes)
{
	for (ptrdiff_t i = arrlen(nodes) - 1; i >= 0; i--) {
		struct flame_node *node = &nodes[i];

		node->width_ns += self_width(node);
		for (enum side side = 0; side < SIDE_COUNT; side++)
			node->total_ns[side] += node->self_ns[side];
		if (i == ROOT)
			break;
		nodes[node->parent].width_ns += node->width_ns;
		for (enum side side = 0; side < SIDE_COUNT; side++)
			nodes[node->parent].total_ns[side] += node->total_ns[side];
	}
}

static int by_parent_then_width(const void *a, const void *b)
{
	const struct flame_node *x = *(struct flame_node *const *)a;
	const struct flame_node *y = *(struct flame_node *const *)b;

	return COMPARE(x->parent, y->parent) ?: COMPARE(y->width_ns, x->width_ns)
						  ?: strcmp(x->name, y->name);
}

/* Gives each node its place in drawing order, in `places`, and its left edge. */
static void place_nodes(struct flame_node *nodes, struct flame_node **sorted, int *places)
{
	int *sizes = xcalloc(arrlen(nodes), sizeof(*sizes));
	int parent = -1, next_place = 0;
	int64_t next_left = 0;

	for (ptrdiff_t i = arrlen(sorted) - 1; i >= 0; i--)
		sizes[sorted[i]->parent] += ++sizes[sorted[i] - nodes];
	arr_each (entry, sorted) {
		struct flame_node *node = *entry;

		if (node->parent != parent) {
			parent = node->parent;
			next_place = places[parent] + 1;
			next_left = nodes[parent].left_ns;
		}
		places[node - nodes] = next_place;
		node->left_ns = next_left;
		next_place += sizes[node - nodes];
		next_left += node->width_ns;
	}
	free(sizes);
}

static struct flame *finish(struct flame *flame)
{
	struct flame_node *nodes = flame->nodes, **sorted = NULL, *ordered = NULL;
	int *places = xcalloc(arrlen(nodes), sizeof(*places));

	sum_up(nodes);
	for (ptrdiff_t i = 1; i < arrlen(nodes); i++)
		if (nodes[i].width_ns)
			arrput(sorted, &nodes[i]);
	arr_sort(sorted, by_parent_then_width);
	place_nodes(nodes, sorted, places);

	arrput(ordered, nodes[ROOT]);
	arrsetlen(ordered, arrlenu(sorted) + 1);
	arr_each (entry, sorted) {
		struct flame_node *node = &ordered[places[*entry - nodes]];

		*node = **entry;
		node->parent = places[node->parent];
		flame->depth = MAX(flame->depth, node->depth);
	}
	flame->nodes = ordered;
	hmfree(flame->edges);
	arrfree(nodes);
	arrfree(sorted);
	free(places);
	return flame;
}

struct flame *flame__of_jvms(const struct report_jvm *jvms, size_t count, enum flame_view view)
{
	struct flame *flame = new_flame(view);

	for (size_t i = 0; i < count; i++)
		add(&(struct source){ flame, &jvms[i], jvms[i].name, AFTER, 1, jvms[i].traced });
	return finish(flame);
}

struct flame *flame__of_diff(const struct diff_jvm *jvms, size_t count, enum flame_view view)
{
	struct flame *flame = new_flame(view);

	flame->differential = true;
	for (const struct diff_jvm *jvm = jvms; jvm < jvms + count; jvm++)
		for (enum side side = 0; side < SIDE_COUNT; side++)
			arr_each (run, jvm->runs[side])
				add(&(struct source){ flame, *run, jvm->name, side,
						      side == BEFORE ? jvm->scale : 1,
						      jvm->traced });
	return finish(flame);
}
