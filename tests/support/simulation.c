#include "simulation.h"

#include <stdio.h>

#define HOG_PID 1000
#define QUEUE_ROOM 16
/* A JVM's cycle, in steps of the whole host for each CPU. */
#define CYCLE_STEPS 20000

/* A JVM's threads, in this order; then its pause workers and its application threads. */
enum {
	VM_THREAD,
	MARKER,
	CONCURRENT_WORKER,
	FIRST_WORKER
};

struct queue {
	uint32_t tids[QUEUE_ROOM];
	unsigned first, count;
	int64_t since_ns;
};

struct cycle {
	int gc_id;
	int64_t pause_ns, concurrent_ns; /* when they began, or 0 */
};

struct world {
	const struct simulation *plan;
	struct script *script;
	uint64_t random;
	struct queue *queues;
	struct cycle *cycles;
	bool *awake; /* by tid */
	int64_t *on_cpu_ns;
	int64_t events;
};

static uint32_t below(struct world *world, uint32_t limit)
{
	world->random = world->random * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)((world->random >> 32) * limit >> 32);
}

static void enqueue(struct queue *queue, uint32_t tid)
{
	queue->tids[(queue->first + queue->count++) % QUEUE_ROOM] = tid;
}

static uint32_t dequeue(struct queue *queue)
{
	if (!queue->count)
		return 0;
	queue->count--;
	return queue->tids[queue->first++ % QUEUE_ROOM];
}

static void populate(struct world *world)
{
	static const char *const fixed[] = { "VM Thread", "G1 Main Marker", "G1 Conc#0" };
	const struct simulation *plan = world->plan;
	char name[32];

	for (uint32_t jvm = 0; jvm < plan->jvms; jvm++) {
		uint32_t pid = SIMULATED_PID(jvm);

		script__jvm(world->script, pid, "g1", NULL);
		for (uint32_t i = 0; i < FIRST_WORKER + plan->workers + plan->app_threads; i++) {
			snprintf(name, sizeof(name),
				 i < FIRST_WORKER + plan->workers ? "GC Thread#%u" : "pool-%u",
				 i - FIRST_WORKER);
			script__task(world->script, pid + i, pid,
				     i < FIRST_WORKER ? fixed[i] : name);
		}
	}
	for (uint32_t hog = HOG_PID; hog < HOG_PID + plan->hogs; hog++)
		script__task(world->script, hog, hog, "hog");
}

/* Workers wake in pauses, and application threads outside them. */
static uint32_t pick_sleeper(struct world *world)
{
	const struct simulation *plan = world->plan;
	uint32_t jvm = below(world, plan->jvms), pid = SIMULATED_PID(jvm), lot = below(world, 16);

	if (lot < 2 && plan->hogs)
		return HOG_PID + below(world, plan->hogs);
	if (world->cycles[jvm].pause_ns)
		return pid + (lot == 2 ? VM_THREAD : FIRST_WORKER + below(world, plan->workers));
	if (world->cycles[jvm].concurrent_ns && lot < 4)
		return pid + MARKER + lot % 2;
	return pid + FIRST_WORKER + plan->workers + below(world, plan->app_threads);
}

static uint8_t pick_exit(struct world *world, uint16_t cpu, uint32_t tid)
{
	static const uint8_t odd[] = { LEAVE_THROTTLED, LEAVE_STOPPED,
				       LEAVE_SLEEPING | LEAVE_IN_WRITE,
				       LEAVE_UNINTERRUPTIBLE | LEAVE_IOWAIT | LEAVE_IN_FAULT,
				       LEAVE_UNINTERRUPTIBLE | LEAVE_MEMSTALL };
	int64_t now_ns = world->script->now_ns;

	if (!world->plan->chaos || below(world, 8))
		return below(world, 4) ? LEAVE_SLEEPING : LEAVE_RUNNABLE;
	script__event(world->script, EVENT_RUN, tid, cpu,
		      (int64_t[]){ now_ns / 50, now_ns / 9000, 0, below(world, 9000),
				   below(world, 9000) });
	return odd[below(world, COUNT_OF(odd))];
}

static void reschedule(struct world *world, uint16_t cpu)
{
	struct script *script = world->script;
	struct queue *queue = &world->queues[cpu];
	uint32_t prev = script->running[cpu], next = dequeue(queue);
	uint8_t how = prev ? pick_exit(world, cpu, prev) : LEAVE_RUNNABLE;

	if (!prev && !next)
		return;
	if (world->on_cpu_ns && prev >= SIMULATED_PID(0) && prev < SIMULATED_PID(1))
		world->on_cpu_ns[prev - SIMULATED_PID(0)] += script->now_ns - queue->since_ns;
	if (prev && how <= LEAVE_THROTTLED)
		enqueue(queue, prev);
	else
		world->awake[prev] = false;
	if (world->plan->chaos && next && !below(world, 16))
		script__event(script, EVENT_THROTTLED, next, cpu,
			      (int64_t[]){ below(world, 90000) });
	script__switch(script, cpu, next, how);
	queue->since_ns = script->now_ns;
	world->events++;
}

static void step(struct world *world)
{
	uint16_t cpu = below(world, world->plan->cpus), other = below(world, world->plan->cpus);
	struct queue *queue = &world->queues[cpu];
	uint32_t tid = pick_sleeper(world), lot = below(world, 64);

	if (lot == 0 && world->queues[other].count && queue->count < QUEUE_ROOM / 2) {
		tid = dequeue(&world->queues[other]);
		enqueue(queue, tid);
		script__event(world->script, EVENT_MIGRATE, tid, cpu, NULL);
		world->events++;
	} else if (lot >= 27 || world->awake[tid] || queue->count >= QUEUE_ROOM / 2) {
		reschedule(world, cpu);
	} else {
		world->awake[tid] = true;
		enqueue(queue, tid);
		script__event(world->script, EVENT_WAKEUP, tid, cpu, NULL);
		world->events++;
	}
}

/* A twentieth of each cycle is a pause, and every fourth has a concurrent phase around that. */
static void advance_cycle(struct world *world, uint32_t jvm, int64_t stage)
{
	struct cycle *cycle = &world->cycles[jvm];
	struct script *script = world->script;

	if (stage == 0 && cycle->gc_id % 5 == 0) {
		cycle->concurrent_ns = script->now_ns;
	} else if (stage == 4) {
		cycle->pause_ns = script->now_ns;
	} else if (stage == 5 && cycle->pause_ns) {
		script__phase(script, SIMULATED_PID(jvm), cycle->gc_id++,
			      "Pause Young (Normal) (G1 Evacuation Pause) 90M->20M(256M)",
			      cycle->pause_ns);
		cycle->pause_ns = 0;
	} else if (stage == 10 && cycle->concurrent_ns) {
		script__phase(script, SIMULATED_PID(jvm), cycle->gc_id++,
			      "Concurrent Mark From Roots", cycle->concurrent_ns);
		cycle->concurrent_ns = 0;
	}
}

static void lose_events(struct world *world)
{
	script__event(world->script, EVENT_LOSS_BEGIN, 0, 0, NULL);
	for (uint32_t steps = below(world, 500); steps; steps--) {
		world->script->now_ns += 1000;
		step(world);
	}
	script__event(world->script, EVENT_LOSS_END, 0, 0, (int64_t[]){ 1 });
}

void simulation__play(const struct simulation *plan, struct script *script, int64_t *on_cpu_ns)
{
	struct world world = {
		.plan = plan,
		.script = script,
		.random = plan->seed,
		.queues = xcalloc(plan->cpus, sizeof(struct queue)),
		.cycles = xcalloc(plan->jvms, sizeof(struct cycle)),
		.awake = xcalloc(SIMULATED_PID(plan->jvms), sizeof(bool)),
		.on_cpu_ns = on_cpu_ns,
	};
	int64_t stage_steps = (int64_t)plan->cpus * CYCLE_STEPS / 20 / (plan->chaos ? 10 : 1);

	populate(&world);
	for (int64_t stage = 0; world.events < plan->events; stage++) {
		for (int64_t i = 0; i < stage_steps; i++) {
			script->now_ns += below(&world, 10000 / plan->cpus + 2);
			step(&world);
		}
		for (uint32_t jvm = 0; jvm < plan->jvms; jvm++)
			advance_cycle(&world, jvm, (stage + jvm) % 20);
		if (plan->chaos && !below(&world, 30))
			lose_events(&world);
		if (stage % 100 == 99)
			script__flush(script);
	}
	for (uint32_t cpu = 0; cpu < plan->cpus; cpu++)
		reschedule(&world, cpu);
	free(world.queues);
	free(world.cycles);
	free(world.awake);
}
