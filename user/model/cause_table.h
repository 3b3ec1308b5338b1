/*
 * The causes that take a part of a phase's time, a row each:
 * CAUSE(CONSTANT, name in JSON, the fields of struct cause_row...).
 * The enum, every label and colour, and the call of diagnose's explain_NAME() are made from it,
 * so this file is included more than once.
 *
 * Related causes share a hue: warm for a CPU held by others, blue for I/O, violet for memory. They
 * differ in lightness too, so that they stay apart without red or green vision.
 */
/* clang-format off */
CAUSE(NONE, none,
      .title = "GC work", .label = "the GC's own work", .colour = { 0x44aa99, 72 })

CAUSE(CPU_QUOTA, cpu_quota, .family = FAMILY_CPU,
      .title = "throttled by quota", .label = "quota", .colour = { 0xaa4499, 133 },
      .summary = "The CPU quota throttled the GC", .lost_time = "throttled",
      .denial = "the CPU quota throttled the application",
      .late_thread = "was throttled",
      .needs = MEASURE_QUOTA)

CAUSE(OTHER_PROCESS, other_process, .family = FAMILY_CPU,
      .title = "behind other processes", .label = "neighbours", .colour = { 0xd55e00, 166 },
      .summary = "Other processes starved the GC", .lost_time = "waiting for a CPU",
      .denial = "other processes kept the application from its CPUs",
      .late_thread = "was queued for a CPU", .culprit_heading = "WHO HAD THE CPU",
      .needs = MEASURE_EVENTS)

CAUSE(APP_THREADS, app_threads, .family = FAMILY_CPU,
      .title = "behind app threads", .label = "app threads", .colour = { 0xe69f00, 214 },
      .summary = "The application's own threads starved the GC", .lost_time = "waiting for a CPU",
      .late_thread = "was queued for a CPU", .culprit_heading = "WHO HAD THE CPU",
      .needs = MEASURE_EVENTS, .routine = true)

CAUSE(JIT_THREADS, jit_threads, .family = FAMILY_CPU,
      .title = "behind JIT compilers", .label = "JIT", .colour = { 0xf0e442, 185 },
      .summary = "The JIT compilers starved the GC", .lost_time = "waiting for a CPU",
      .late_thread = "was queued for a CPU", .culprit_heading = "WHO HAD THE CPU",
      .needs = MEASURE_EVENTS, .routine = true)

CAUSE(TOO_MANY_GC_THREADS, too_many_gc_threads, .family = FAMILY_CPU,
      .title = "behind other workers", .label = "worker count", .colour = { 0xcc6677, 168 },
      .summary = "The GC has too many workers for its CPUs",
      .lost_time = "workers waiting for each other", .late_thread = "was queued for a CPU",
      .needs = MEASURE_CPUS)

CAUSE(WORKERS_STACKED, workers_stacked, .family = FAMILY_CPU,
      .title = "stacked on one CPU", .label = "stacking", .colour = { 0xffaabb, 217 },
      .summary = "GC workers shared a CPU while another idled",
      .lost_time = "workers waiting for each other", .late_thread = "was queued for a CPU",
      .needs = MEASURE_EVENTS | MEASURE_CPUS, .usual_when_brief = true)

CAUSE(STEAL, steal, .family = FAMILY_CPU,
      .title = "stolen by hypervisor", .label = "steal", .colour = { 0xa02040, 124 },
      .summary = "The hypervisor took the GC's CPUs", .lost_time = "stolen",
      .denial = "the hypervisor took the application's CPUs",
      .late_thread = "had its CPU taken by the hypervisor",
      .needs = MEASURE_EVENTS | MEASURE_STEAL)

CAUSE(LOG_WRITE, log_write, .family = FAMILY_KERNEL,
      .title = "writing the GC log", .label = "log writes", .colour = { 0x56b4e9, 74 },
      .summary = "Writing the GC log held the JVM up", .lost_time = "blocked in writes",
      .late_thread = "was writing the GC log", .culprit_heading = "BLOCKED ON",
      .needs = MEASURE_EVENTS, .held_in_kernel = true)

CAUSE(DISK_IO, disk_io, .family = FAMILY_KERNEL,
      .title = "waiting for a disk", .label = "disk", .colour = { 0x0072b2, 25 },
      .summary = "A disk held the GC up", .lost_time = "waiting for I/O",
      .late_thread = "was waiting for a disk", .culprit_heading = "BLOCKED ON",
      .needs = MEASURE_EVENTS, .held_in_kernel = true)

CAUSE(SWAP, swap, .family = FAMILY_KERNEL,
      .title = "swapping in", .label = "swap", .colour = { 0x6a5acd, 62 },
      .summary = "The GC waited for swapped-out memory", .lost_time = "swapping in",
      .late_thread = "was swapping in",
      .needs = MEASURE_EVENTS, .held_in_kernel = true)

CAUSE(MEMORY_RECLAIM, memory_reclaim, .family = FAMILY_KERNEL,
      .title = "reclaiming memory", .label = "reclaim", .colour = { 0xb39ddb, 141 },
      .summary = "Memory pressure held the GC up", .lost_time = "reclaim or compaction",
      .late_thread = "was reclaiming memory",
      .needs = MEASURE_EVENTS | MEASURE_RECLAIM, .held_in_kernel = true)

CAUSE(PAGE_FAULTS, page_faults, .family = FAMILY_KERNEL,
      .title = "page faults", .label = "page faults", .colour = { 0x999933, 100 },
      .summary = "Page faults slowed the GC", .lost_time = "spent in faults",
      .late_thread = "was in page faults",
      .needs = MEASURE_EVENTS, .usual_when_brief = true)

CAUSE(FROZEN, frozen, .family = FAMILY_CPU,
      .title = "stopped or frozen", .label = "freezer", .colour = { 0x9fe3ee, 116 },
      .summary = "The JVM was stopped from outside", .lost_time = "stopped or frozen",
      .denial = "the JVM was stopped or frozen from outside",
      .late_thread = "was stopped or frozen", .culprit_heading = "STOPPED BY",
      .needs = MEASURE_EVENTS, .held_in_kernel = true)

CAUSE(SAFEPOINT_DELAY, safepoint_delay, .family = FAMILY_JVM,
      .title = "a thread ran on", .label = "late threads", .colour = { 0x8c613c, 94 },
      .summary = "A thread was slow to reach safepoints", .lost_time = "waiting for it",
      .late_thread = "ran on without reaching a safepoint poll",
      .culprit_heading = "LAST TO ARRIVE",
      .needs = MEASURE_EVENTS, .only_in_safepoints = true)

/* This one stays last: the causes before it are the known ones. */
CAUSE(UNKNOWN, unknown,
      .title = "unknown", .label = "unknown", .colour = { 0x888888, 244 },
      .summary = "The cause cannot be told", .lost_time = "not accounted for")
/* clang-format on */
