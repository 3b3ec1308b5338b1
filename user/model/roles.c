#include "model/roles.h"

#include "base/base.h"

#include <fnmatch.h>

/*
 * The first match wins. Patterns are as tight as the kernel's 15 bytes allow, because an
 * application may name a thread "GC monitor" or "ZWorkerPool".
 */
static const struct kind {
	const char *pattern;
	enum role role;
	enum collector collector;
	enum generation generation;
} kinds[] = {
#define OF(pattern, role, collector)                                                               \
	{                                                                                          \
		pattern, ROLE_##role, COLLECTOR_##collector, GENERATION_ANY                        \
	}
	OF("VM Thread", VM, UNKNOWN),
	OF("GC Thread#*", GC_WORKER, UNKNOWN),

	OF("ParGC Thread#*", GC_WORKER, PARALLEL),
	OF("GC task thread#*", GC_WORKER, PARALLEL),

	/* JDK 8's gangs. Cut short, the pause gang and the concurrent gang look alike. */
	OF("Gang worker#* (Parallel CMS*", GC_CONCURRENT, CMS),
	OF("Gang worker#* (G1 Parallel Marking*", GC_CONCURRENT, G1),
	OF("Gang worker#*", GC_WORKER, UNKNOWN),
	OF("Surrogate Locke*", GC_OTHER, UNKNOWN),

	OF("CMS Thread#*", GC_CONCURRENT, CMS),
	OF("CMS Main Thread", GC_CONTROL, CMS),
	OF("Concurrent Mark", GC_CONTROL, CMS),
	OF("Concurrent Mark-Sweep*", GC_CONTROL, CMS),

	OF("G1 Conc#*", GC_CONCURRENT, G1),
	OF("G1 Marker#*", GC_CONCURRENT, G1),
	OF("G1 Main Marker", GC_CONTROL, G1),
	OF("G1 Main Concurr*", GC_CONTROL, G1),
	OF("G1 Refine*", GC_OTHER, G1),
	OF("G1 Concurrent R*", GC_OTHER, G1),
	OF("G1 Young RemSet*", GC_OTHER, G1),
	OF("G1 Service", GC_OTHER, G1),
	OF("G1 StrDedup", GC_OTHER, G1),
	OF("StrDedup", GC_OTHER, UNKNOWN),
	OF("StringDedup*", GC_OTHER, UNKNOWN),
	OF("String Deduplic*", GC_OTHER, UNKNOWN),

	{ "ZWorkerYoung#*", ROLE_GC_WORKER, COLLECTOR_ZGC, GENERATION_YOUNG },
	{ "ZWorkerOld#*", ROLE_GC_WORKER, COLLECTOR_ZGC, GENERATION_OLD },
	{ "ZDriverMinor", ROLE_GC_CONTROL, COLLECTOR_ZGC, GENERATION_YOUNG },
	{ "ZDriverMajor", ROLE_GC_CONTROL, COLLECTOR_ZGC, GENERATION_OLD },
	OF("[XZ]Worker#*", GC_WORKER, ZGC),
	OF("[XZ]Driver", GC_CONTROL, ZGC),
	OF("[XZ]Director", GC_OTHER, ZGC),
	OF("[XZ]Stat", GC_OTHER, ZGC),
	OF("[XZ]Uncommitter*", GC_OTHER, ZGC),
	OF("[XZ]Unmapper", GC_OTHER, ZGC),
	OF("RuntimeWorker#*", SERVICE, ZGC),

	OF("Shenandoah GC T*", GC_WORKER, SHENANDOAH),
	OF("Shenandoah Cont*", GC_CONTROL, SHENANDOAH),
	OF("Shenandoah Regu*", GC_OTHER, SHENANDOAH),
	OF("Shenandoah Unco*", GC_OTHER, SHENANDOAH),
	OF("ShenandoahContr*", GC_CONTROL, SHENANDOAH),
	OF("ShenandoahRegul*", GC_OTHER, SHENANDOAH),
	OF("ShenandoahUncom*", GC_OTHER, SHENANDOAH),
	OF("Safepoint Clean*", GC_OTHER, SHENANDOAH),

	OF("GC Worker", GC_WORKER, OPENJ9),
	OF("GC Slave", GC_WORKER, OPENJ9),
	OF("Concurrent Mark Helper", GC_CONCURRENT, OPENJ9),
	OF("JIT Compilation*", JIT, OPENJ9),

	OF("C[12] CompilerThre*", JIT, UNKNOWN),
	OF("CompilerThread", JIT, UNKNOWN),
	OF("JVMCI Compiler*", JIT, UNKNOWN),
	OF("JVMCI-native Co*", JIT, UNKNOWN),
	OF("Sweeper thread", JIT, UNKNOWN),

	OF("VM Periodic Tas*", SERVICE, UNKNOWN),
	OF("Service Thread", SERVICE, UNKNOWN),
	OF("Signal Dispatch*", SERVICE, UNKNOWN),
	OF("Reference Handl*", SERVICE, UNKNOWN),
	OF("Finalizer", SERVICE, UNKNOWN),
	OF("Common-Cleaner", SERVICE, UNKNOWN),
	OF("Monitor Deflati*", SERVICE, UNKNOWN),
	OF("Notification Th*", SERVICE, UNKNOWN),
	OF("Attach Listener", SERVICE, UNKNOWN),
	OF("AsyncLog Thread", SERVICE, UNKNOWN),
	OF("*", APP, UNKNOWN),
#undef OF
};

static const struct kind *kind_of(const char *name)
{
	const struct kind *kind = kinds;

	for (; name && kind < kinds + COUNT_OF(kinds) - 1; kind++) {
		bool may_match = kind->pattern[0] == name[0] || kind->pattern[0] == '[';

		if (may_match && fnmatch(kind->pattern, name, 0) == 0)
			return kind;
	}
	return &kinds[COUNT_OF(kinds) - 1];
}

enum role role__of_thread(const char *name)
{
	return kind_of(name)->role;
}

enum generation generation__of_thread(const char *name)
{
	return kind_of(name)->generation;
}

enum collector collector__of_thread(const char *name)
{
	return kind_of(name)->collector;
}
