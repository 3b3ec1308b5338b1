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
	enum side side;
	double scale;
};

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

static struct flame *new_flame(struct flame settings)
{
	struct flame *flame = xcalloc(1, sizeof(*flame));

	*flame = settings;
	arrput(flame->nodes, ((struct flame_node){ "all", "all", .colour = &plain }));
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

static int child(struct flame *flame, int parent, const char *level, const char *name,
		 const struct colour *colour)
{
	struct edge_key key = { parent, strings__add(&flame->strings, name && *name ? name : "?") };
	struct flame_node node = { key.name, key.name, level,
				   colour,   parent,   flame->nodes[parent].depth + 1 };

	if (hmgeti(flame->edges, key) < 0) {
		hmput(flame->edges, key, arrlen(flame->nodes));
		arrput(flame->nodes, node);
	}
	return hmget(flame->edges, key);
}

/* "backup (pid 911)" */
static const char *with_id(struct flame *flame, const char *name, const char *id_kind, int64_t id)
{
	if (flame->differential || flame->for_profiler || id == UNKNOWN)
		return name;
	return strings__format(&flame->strings, "%s (%s %lld)", name ?: "?", id_kind,
			       (long long)id);
}

static int state_child(struct flame *flame, int parent, enum state state)
{
	return child(flame, parent, "state", state__name(state), palette__state(state));
}

static void weigh(const struct source *source, int node, int64_t ns)
{
	/* Scaled or not, what a log claims must not overflow the sums. */
	int64_t kept_ns = llround(MIN((double)MAX(ns, 0) * source->scale, MAX_WEIGHT_NS));

	kept_ns = MIN(kept_ns, MAX_WEIGHT_NS - source->flame->weight_ns);
	source->flame->weight_ns += kept_ns;
	source->flame->nodes[node].self_ns[source->side] += kept_ns;
}

static void add_blame(const struct source *source, int phase, struct blame blame)
{
	struct flame *flame = source->flame;
	const struct cause_row *cause = &causes[blame.cause];
	int node = child(flame, phase, "cause", part__name(blame.cause), &cause->colour);

	flame->nodes[node].title = cause->title;
	if (blame.culprit != NOBODY) {
		const struct culprit *who = &source->jvm->culprits[blame.culprit];
		const char *name = with_id(flame, who->name ?: who->cgroup, "pid", who->pid);

		node = child(flame, node, "culprit", name, &cause->colour);
	}
	weigh(source, node, blame.wall_ns);
}

static void add_wall(const struct source *source, int phase, const struct account *account)
{
	const int64_t *parts = account->parts;

	add_blame(source, phase, (struct blame){ CAUSE_NONE, NOBODY, parts[CAUSE_NONE] });
	add_blame(source, phase,
		  (struct blame){ PART_NESTED_PAUSE, NOBODY, parts[PART_NESTED_PAUSE] });
	arr_each (blame, account->blames)
		add_blame(source, phase, *blame);
}

static void add_threads(const struct source *source, int phase, const struct account *account)
{
	struct flame *flame = source->flame;

	arr_each (time, account->threads) {
		const struct report_thread *thread = &source->jvm->threads[time->thread];
		int role = child(flame, phase, "role", role__name(thread->role), &plain);
		int node = child(flame, role, "thread",
				 with_id(flame, thread->name, "tid", thread->tid), &plain);

		for (enum state state = 0; state < STATE_COUNT; state++)
			if (time->ns[state] > 0)
				weigh(source, state_child(flame, node, state), time->ns[state]);
	}
}

static void add_stacks(const struct source *source, int phase, const struct account *account)
{
	struct flame *flame = source->flame;

	arr_each (stack, account->stacks) {
		int node = phase;

		if (flame->for_profiler)
			node = child(flame, node, "role", role__name(stack->role), &plain);
		node = state_child(flame, node, stack->state);
		arr_each (frame, stack->frames)
			node = child(flame, node, NULL, *frame,
				     strstr(*frame, "_[k]") ? &kernel : &native);
		weigh(source, node, stack->ns);
	}
}

static const struct {
	const char *name, *levels;
	void (*add)(const struct source *source, int phase, const struct account *account);
} views[] = {
	[FLAME_WALL] = { "wall", "Wall time by JVM, phase, cause and culprit", add_wall },
	[FLAME_THREADS] = { "threads", "Thread time by phase, role, thread and state",
			    add_threads },
	[FLAME_STACKS] = { "stacks",
			   "Time of the GC and VM threads by phase, state and native stack",
			   add_stacks },
};

const char *flame_view__name(enum flame_view view)
{
	return views[view].name;
}

const char *flame_view__levels(enum flame_view view)
{
	return views[view].levels;
}

/* In a comparison, `pair` says what both sides know. Otherwise it is NULL. */
static void add(struct flame *flame, const struct report_jvm *jvm, const struct diff_jvm *pair,
		enum side side)
{
	struct source source = { flame, jvm, side, side == BEFORE ? pair->scale : 1 };
	const char *name = (pair ? pair->name : jvm->name) ?: "JVM";
	int top = ROOT;

	if (flame->view == FLAME_WALL && !flame->for_profiler)
		top = child(flame, ROOT, "jvm", with_id(flame, name, "pid", jvm->pid), &plain);
	arr_each (group, jvm->groups) {
		if (pair && !pair->safepoints_known && group->kind == PHASE_SAFEPOINT)
			continue;
		int phase = child(flame, top, "phase", group->name,
				  phase_kind__stops(group->kind) ? &stopped : &plain);

		if (group->account && (!pair || pair->traced))
			views[flame->view].add(&source, phase, group->account);
		else if (flame->view == FLAME_WALL)
			weigh(&source, phase, group->times.total_ns);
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
	struct flame *flame = new_flame((struct flame){ view });

	for (size_t i = 0; i < count; i++)
		add(flame, &jvms[i], NULL, AFTER);
	return finish(flame);
}

struct flame *flame__of_diff(const struct diff_jvm *jvms, size_t count, enum flame_view view)
{
	struct flame *flame = new_flame((struct flame){ view, .differential = true });

	for (const struct diff_jvm *pair = jvms; pair < jvms + count; pair++)
		for (enum side side = 0; side < SIDE_COUNT; side++)
			arr_each (run, pair->runs[side])
				add(flame, *run, pair, side);
	return finish(flame);
}

struct flame *flame__for_profiler(const struct report_jvm *jvm, enum flame_view view)
{
	struct flame *flame = new_flame((struct flame){ view, .for_profiler = true });

	add(flame, jvm, NULL, AFTER);
	return finish(flame);
}
