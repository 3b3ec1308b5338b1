#include "render/flame/flame.h"

#include <math.h>

#define ROOT 0
#define MAX_WEIGHT_NS (1LL << 62)

/* Of the frames that stand for no cause or state. */
static const struct colour plain = { 0xc3cad4, 251 }, stopped = { 0x566274, 240 };
static const struct colour native = { 0xecd9b4, 223 }, kernel = { 0xb9cfe6, 153 };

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
	bool without_safepoints;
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
		traced |= jvm->trace != NULL;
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
	struct flame_node root = { .name = "all", .title = "all", .colour = &plain, .parent = -1 };

	flame->view = view;
	arrput(flame->nodes, root);
	return flame;
}

void flame__free(struct flame *flame)
{
	if (!flame)
		return;
	arrfree(flame->nodes);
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
	int node = child(flame, parent, part__name(part), &causes[part].colour);

	flame->nodes[node].title = causes[part].title;
	return node;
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

	if (!account || !source->by_cause) {
		weigh(source, phase, group->times.total_ns);
		return;
	}
	weigh(source, part_child(source->flame, phase, CAUSE_NONE), account->parts[CAUSE_NONE]);
	weigh(source, part_child(source->flame, phase, PART_NESTED_PAUSE),
	      account->parts[PART_NESTED_PAUSE]);
	arr_each (blame, account->blames) {
		int node = part_child(source->flame, phase, blame->cause);

		if (blame->culprit != NOBODY) {
			const struct culprit *who = &source->jvm->culprits[blame->culprit];

			node = named_child(source, node, who->name ?: who->cgroup, "pid", who->pid,
					   &causes[blame->cause].colour);
		}
		weigh(source, node, blame->wall_ns);
	}
}

static void add_threads(const struct source *source, int phase, const struct account *account)
{
	arr_each (time, account->threads) {
		const struct report_thread *thread = &source->jvm->threads[time->thread];
		int role = child(source->flame, phase, role__name(thread->role), &plain);
		int node = named_child(source, role, thread->name, "tid", thread->tid, &plain);

		for (enum state state = 0; state < STATE_COUNT; state++)
			if (time->ns[state] > 0)
				weigh(source,
				      child(source->flame, node, state__name(state),
					    palette__state(state)),
				      time->ns[state]);
	}
}

static void add_stacks(const struct source *source, int phase, const struct account *account)
{
	arr_each (stack, account->stacks) {
		int node = child(source->flame, phase, state__name(stack->state),
				 palette__state(stack->state));

		arr_each (frame, stack->frames)
			node = child(source->flame, node, *frame,
				     strstr(*frame, "_[k]") ? &kernel : &native);
		weigh(source, node, stack->ns);
	}
}

static void add(const struct source *source)
{
	struct flame *flame = source->flame;
	const struct report_jvm *jvm = source->jvm;
	int top = ROOT;

	if (flame->view == FLAME_WALL)
		top = named_child(source, ROOT, source->name ?: "JVM", "pid", jvm->pid, &plain);
	arr_each (group, jvm->groups) {
		if (group->kind == PHASE_SAFEPOINT && source->without_safepoints)
			continue;
		int phase = child(flame, top, group->name,
				  phase_kind__stops(group->kind) ? &stopped : &plain);

		if (flame->view == FLAME_WALL)
			add_wall(source, phase, group);
		else if (group->account && flame->view == FLAME_THREADS)
			add_threads(source, phase, group->account);
		else if (group->account)
			add_stacks(source, phase, group->account);
	}
}

/* A child always comes after its parent, so one pass from the end sums the tree. */
static void sum_up(struct flame_node *nodes)
{
	for (ptrdiff_t i = arrlen(nodes) - 1; i >= 0; i--) {
		struct flame_node *node = &nodes[i];

		node->width_ns += MAX(node->self_ns[BEFORE], node->self_ns[AFTER]);
		for (enum side side = 0; side < SIDE_COUNT; side++)
			node->total_ns[side] += node->self_ns[side];
		if (i == ROOT)
			break;
		nodes[node->parent].width_ns += node->width_ns;
		for (enum side side = 0; side < SIDE_COUNT; side++)
			nodes[node->parent].total_ns[side] += node->total_ns[side];
	}
}

static int narrowest_first(const void *a, const void *b)
{
	const struct flame_node *x = *(void *const *)a, *y = *(void *const *)b;

	return COMPARE(x->width_ns, y->width_ns) ?: strcmp(y->name, x->name);
}

/* Puts the nodes in drawing order, depth first, and drops those that have no width. */
static struct flame *finish(struct flame *flame)
{
	struct flame_node *nodes = flame->nodes, **waiting = NULL;
	struct flame_node ***children = xcalloc(arrlenu(nodes), sizeof(*children));

	sum_up(nodes);
	arr_each (node, nodes)
		if (node->depth && node->width_ns)
			arrput(children[node->parent], node);
	flame->nodes = NULL;
	arrput(waiting, nodes);
	while (arrlen(waiting)) {
		struct flame_node *node = arrpop(waiting), **below = children[node - nodes];
		int64_t left_ns = node->left_ns + node->width_ns -
				  MAX(node->self_ns[BEFORE], node->self_ns[AFTER]);

		arrput(flame->nodes, *node);
		flame->depth = MAX(flame->depth, node->depth);
		arr_sort(below, narrowest_first);
		arr_each (next, below) {
			left_ns -= (*next)->width_ns;
			(*next)->left_ns = left_ns;
			arrput(waiting, *next);
		}
		arrfree(below);
	}
	hmfree(flame->edges);
	arrfree(nodes);
	arrfree(waiting);
	free(children);
	return flame;
}

struct flame *flame__of_jvms(const struct report_jvm *jvms, size_t count, enum flame_view view)
{
	struct flame *flame = new_flame(view);

	for (size_t i = 0; i < count; i++)
		add(&(struct source){ flame, &jvms[i], jvms[i].name, AFTER, 1,
				      jvms[i].trace != NULL });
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
						      side == BEFORE ? jvm->scale : 1, jvm->traced,
						      !jvm->safepoints_known });
	return finish(flame);
}
