/*
 * The JVM's own causes, in the form of cause_table.h. They are no parts of a phase's time: each is
 * a reason for the work in it.
 */
/* clang-format off */
CAUSE(HEAP_FULL, heap_full,
      .family = FAMILY_JVM, .label = "a full heap", .colour = { 0x882255, 89 },
      .summary = "Live data fills the heap")

CAUSE(ALLOCATION_RATE, allocation_rate,
      .family = FAMILY_JVM, .label = "allocation rate", .colour = { 0x117733, 28 },
      .summary = "The application allocates faster than the heap allows", .routine = true)

CAUSE(HUMONGOUS, humongous,
      .family = FAMILY_JVM, .label = "humongous objects", .colour = { 0x668822, 64 },
      .summary = "Humongous objects drive the collections")

CAUSE(FRAGMENTATION, fragmentation,
      .family = FAMILY_JVM, .label = "fragmentation", .colour = { 0x557766, 65 },
      .summary = "The old generation is fragmented")

CAUSE(METASPACE, metaspace,
      .family = FAMILY_JVM, .label = "metaspace", .colour = { 0x227788, 30 },
      .summary = "Metaspace asks for the collections")

CAUSE(CODE_CACHE, code_cache,
      .family = FAMILY_JVM, .label = "code cache", .colour = { 0x66aa55, 71 },
      .summary = "The code cache asks for the collections")

CAUSE(EXPLICIT_GC, explicit_gc,
      .family = FAMILY_JVM, .label = "explicit GCs", .colour = { 0x33bb77, 35 },
      .summary = "Something asks for collections", .routine = true)

CAUSE(VM_OPERATION, vm_operation,
      .family = FAMILY_JVM, .label = "VM operations", .colour = { 0xaa8855, 137 },
      .summary = "A VM operation, and not the GC, stopped the JVM")

CAUSE(GC_LOCKER, gc_locker,
      .family = FAMILY_JVM, .label = "the GCLocker", .colour = { 0x775533, 58 },
      .summary = "JNI critical regions hold collections off")

CAUSE(REFERENCE_PROCESSING, reference_processing,
      .family = FAMILY_JVM, .label = "reference processing", .colour = { 0x77ccbb, 79 },
      .summary = "Reference processing makes the pauses long")

/* It is what remains where no other cause applies. */
CAUSE(GC_WORK, gc_work,
      .family = FAMILY_JVM, .label = "long collections", .colour = { 0x44aa99, 72 },
      .summary = "The collections are simply long", .routine = true)
/* clang-format on */
