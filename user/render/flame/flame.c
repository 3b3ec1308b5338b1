#include "render/flame/flame.h"

#include <math.h>

#define MAX_WEIGHT_NS (1LL << 62)

/* Of the frames that stand for no cause or state. */
static const struct colour plain = { 0xc3cad4, 251 }, stopped = { 0x566274, 240 };
static const struct colour native = { 0xecd9b4, 223 }, kernel = { 0xb9cfe6, 153 };

const struct flame_view_row flame_views[] = {
	{ "wall", "Wall time by JVM, phase, cause and culprit" },
	{ "threads", "Thread time by phase, role, thread and state" },
	{ "stacks", "Time of the GC and VM threads by phase, state and native stack" },
};

/* A node of the tree while it is built. The analysis limits how deep a stack goes. */
struct branch {
	struct flame_node node;
	struct branch **children;
};

struct builder {
	struct flame flame;
	struct branch root;
	struct {
		struct edge {
			struct branch *parent;
			const char *name;
		} key;
		struct branch *value;
	} * edges;
	int64_t weight_ns; /* of both sides */
	/* What is being added. */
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

static struct branch *child(struct builder *builder, struct branch *parent, const char *level,
			    const char *name, const struct colour *colour)
{
	struct edge key = { parent,
			    strings__add(&builder->flame.strings, name && *name ? name : "?") };
	struct branch *branch = hmget(builder->edges, key);

	if (!branch) {
		branch = xcalloc(1, sizeof(*branch));
		branch->node = (struct flame_node){ key.name, key.name, level, colour,
						    .depth = parent->node.depth + 1 };
		hmput(builder->edges, key, branch);
		arrput(parent->children, branch);
	}
	return branch;
}

/* "backup (pid 911)" */
static const char *with_id(struct flame *flame, const char *name, const char *id_kind, int64_t id)
{
	if (flame->differential || flame->for_profiler || id == UNKNOWN)
		return name;
	return strings__format(&flame->strings, "%s (%s %" PRId64 ")", name ?: "?", id_kind, id);
}

static struct branch *state_child(struct builder *builder, struct branch *parent, enum state state)
{
	return child(builder, parent, "state", state_names[state], palette__state(state));
}

static void weigh(struct builder *builder, struct branch *branch, int64_t ns)
{
	/* Scaled or not, what a log claims must not overflow the sums. */
	int64_t kept_ns = llround(MIN((double)MAX(ns, 0) * builder->scale, MAX_WEIGHT_NS));

	kept_ns = MIN(kept_ns, MAX_WEIGHT_NS - builder->weight_ns);
	builder->weight_ns += kept_ns;
	branch->node.self_ns[builder->side] += kept_ns;
}

static void add_blame(struct builder *builder, struct branch *phase, enum cause part,
		      int32_t culprit, int64_t ns)
{
	const struct colour *colour = &causes[part].colour;
	struct branch *branch = child(builder, phase, "cause", part__name(part), colour);

	branch->node.title = causes[part].title;
	if (culprit != NOBODY) {
		const struct culprit *who = &builder->jvm->culprits[culprit];
		const char *name =
			with_id(&builder->flame, who->name ?: who->cgroup, "pid", who->pid);

		branch = child(builder, branch, "culprit", name, colour);
	}
	weigh(builder, branch, ns);
}

static void add_wall(struct builder *builder, struct branch *phase, const struct account *account)
{
	add_blame(builder, phase, CAUSE_NONE, NOBODY, account->parts[CAUSE_NONE]);
	add_blame(builder, phase, PART_NESTED_PAUSE, NOBODY, account->parts[PART_NESTED_PAUSE]);
	arr_each (blame, account->blames)
		add_blame(builder, phase, blame->cause, blame->culprit, blame->wall_ns);
}

static void add_thread(struct builder *builder, struct branch *phase,
		       const struct thread_time *time)
{
	const struct report_thread *thread = &builder->jvm->threads[time->thread];
	const char *name = with_id(&builder->flame, thread->name, "tid", thread->tid);
	struct branch *role = child(builder, phase, "role", role_names[thread->role], &plain);
	struct branch *branch = child(builder, role, "thread", name, &plain);

	for (enum state state = 0; state < STATE_COUNT; state++)
		if (time->ns[state] > 0)
			weigh(builder, state_child(builder, branch, state), time->ns[state]);
}

static void add_stack(struct builder *builder, struct branch *branch,
		      const struct stack_time *stack)
{
	if (builder->flame.for_profiler)
		branch = child(builder, branch, "role", role_names[stack->role], &plain);
	branch = state_child(builder, branch, stack->state);
	arr_each (frame, stack->frames)
		branch = child(builder, branch, NULL, *frame,
			       strstr(*frame, "_[k]") ? &kernel : &native);
	weigh(builder, branch, stack->ns);
}

/* In a comparison, `pair` says what both sides know. Otherwise it is NULL. */
static void add(struct builder *builder, const struct report_jvm *jvm, const struct diff_jvm *pair,
		enum side side)
{
	struct flame *flame = &builder->flame;
	const char *name = (pair ? pair->name : jvm->name) ?: "JVM";
	struct branch *top = &builder->root;

	builder->jvm = jvm;
	builder->side = side;
	builder->scale = side == BEFORE ? pair->scale : 1;
	if (flame->view == FLAME_WALL && !flame->for_profiler)
		top = child(builder, top, "jvm", with_id(flame, name, "pid", jvm->pid), &plain);
	arr_each (group, jvm->groups) {
		if (pair && !pair->safepoints_known && group->kind == PHASE_SAFEPOINT)
			continue;
		const struct account *account = pair && !pair->traced ? NULL : group->account;
		struct branch *phase = child(builder, top, "phase", group->name,
					     phase_kind__stops(group->kind) ? &stopped : &plain);

		if (!account)
			weigh(builder, phase,
			      flame->view == FLAME_WALL ? group->times.total_ns : 0);
		else if (flame->view == FLAME_WALL)
			add_wall(builder, phase, account);
		else if (flame->view == FLAME_THREADS)
			arr_each (time, account->threads)
				add_thread(builder, phase, time);
		else
			arr_each (stack, account->stacks)
				add_stack(builder, phase, stack);
	}
}

static void sum_up(struct branch *branch)
{
	struct flame_node *node = &branch->node;

	node->width_ns = MAX(node->self_ns[BEFORE], node->self_ns[AFTER]);
	memcpy(node->total_ns, node->self_ns, sizeof(node->total_ns));
	arr_each (below, branch->children) {
		sum_up(*below);
		node->width_ns += (*below)->node.width_ns;
		for (enum side side = 0; side < SIDE_COUNT; side++)
			node->total_ns[side] += (*below)->node.total_ns[side];
	}
}

DEFINE_ORDER(widest_first, struct branch *,
	     COMPARE((*b)->node.width_ns, (*a)->node.width_ns)
		     ?: strcmp((*a)->node.name, (*b)->node.name))

/* Lists the nodes in drawing order, but for those that have no width, and frees the children. */
static void lay_out(struct flame *flame, struct branch *branch)
{
	int index = arrlen(flame->nodes);
	int64_t left_ns = branch->node.left_ns;

	if (!index || branch->node.width_ns) {
		arrput(flame->nodes, branch->node);
		flame->depth = MAX(flame->depth, branch->node.depth);
	}
	arr_sort(branch->children, widest_first);
	arr_each (below, branch->children) {
		(*below)->node.parent = index;
		(*below)->node.left_ns = left_ns;
		left_ns += (*below)->node.width_ns;
		lay_out(flame, *below);
		free(*below);
	}
	arrfree(branch->children);
}

static struct flame finish(struct builder *builder)
{
	builder->root.node = (struct flame_node){ "all", "all", .colour = &plain };
	sum_up(&builder->root);
	lay_out(&builder->flame, &builder->root);
	hmfree(builder->edges);
	return builder->flame;
}

struct flame flame__of_jvms(const struct report_jvm *jvms, size_t count, enum flame_view view)
{
	struct builder builder = { { view } };

	for (size_t i = 0; i < count; i++)
		add(&builder, &jvms[i], NULL, AFTER);
	return finish(&builder);
}

struct flame flame__of_diff(const struct diff_jvm *jvms, size_t count, enum flame_view view)
{
	struct builder builder = { { view, .differential = true } };

	for (const struct diff_jvm *pair = jvms; pair < jvms + count; pair++)
		for (enum side side = 0; side < SIDE_COUNT; side++)
			arr_each (run, pair->runs[side])
				add(&builder, *run, pair, side);
	return finish(&builder);
}

struct flame flame__for_profiler(const struct report_jvm *jvm, enum flame_view view)
{
	struct builder builder = { { view, .for_profiler = true } };

	add(&builder, jvm, NULL, AFTER);
	return finish(&builder);
}

void flame__release(struct flame *flame)
{
	arrfree(flame->nodes);
	strings__free(&flame->strings);
}
