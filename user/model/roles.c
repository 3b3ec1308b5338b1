#include <fnmatch.h>

#include "model/terms.h"

/*
 * The first match wins. Patterns are as tight as the kernel's 15 bytes allow, because an
 * application may name a thread "GC monitor" or "ZWorkerPool".
 */
static const struct thread_kind kinds[] = {
	{ "VM Thread", ROLE_VM },
	{ "GC Thread#*", ROLE_GC_WORKER },

	{ "ParGC Thread#*", ROLE_GC_WORKER, COLLECTOR_PARALLEL },
	{ "GC task thread#*", ROLE_GC_WORKER, COLLECTOR_PARALLEL },

	/* JDK 8's gangs. Cut short, the pause gang and the concurrent gang look alike. */
	{ "Gang worker#* (Parallel CMS*", ROLE_GC_CONCURRENT, COLLECTOR_CMS },
	{ "Gang worker#* (G1 Parallel Marking*", ROLE_GC_CONCURRENT, COLLECTOR_G1 },
	{ "Gang worker#*", ROLE_GC_WORKER },
	{ "Surrogate Locke*", ROLE_GC_OTHER },

	{ "CMS Thread#*", ROLE_GC_CONCURRENT, COLLECTOR_CMS },
	{ "CMS Main Thread", ROLE_GC_CONTROL, COLLECTOR_CMS },
	{ "Concurrent Mark", ROLE_GC_CONTROL, COLLECTOR_CMS },
	{ "Concurrent Mark-Sweep*", ROLE_GC_CONTROL, COLLECTOR_CMS },

	{ "G1 Conc#*", ROLE_GC_CONCURRENT, COLLECTOR_G1 },
	{ "G1 Marker#*", ROLE_GC_CONCURRENT, COLLECTOR_G1 },
	{ "G1 Main Marker", ROLE_GC_CONTROL, COLLECTOR_G1 },
	{ "G1 Main Concurr*", ROLE_GC_CONTROL, COLLECTOR_G1 },
	{ "G1 Refine*", ROLE_GC_OTHER, COLLECTOR_G1 },
	{ "G1 Concurrent R*", ROLE_GC_OTHER, COLLECTOR_G1 },
	{ "G1 Young RemSet*", ROLE_GC_OTHER, COLLECTOR_G1 },
	{ "G1 Service", ROLE_GC_OTHER, COLLECTOR_G1 },
	{ "G1 StrDedup", ROLE_GC_OTHER, COLLECTOR_G1 },
	{ "StrDedup", ROLE_GC_OTHER },
	{ "StringDedup*", ROLE_GC_OTHER },
	{ "String Deduplic*", ROLE_GC_OTHER },

	{ "ZWorkerYoung#*", ROLE_GC_WORKER, COLLECTOR_ZGC, GENERATION_YOUNG },
	{ "ZWorkerOld#*", ROLE_GC_WORKER, COLLECTOR_ZGC, GENERATION_OLD },
	{ "ZDriverMinor", ROLE_GC_CONTROL, COLLECTOR_ZGC, GENERATION_YOUNG },
	{ "ZDriverMajor", ROLE_GC_CONTROL, COLLECTOR_ZGC, GENERATION_OLD },
	{ "[XZ]Worker#*", ROLE_GC_WORKER, COLLECTOR_ZGC },
	{ "[XZ]Driver", ROLE_GC_CONTROL, COLLECTOR_ZGC },
	{ "[XZ]Director", ROLE_GC_OTHER, COLLECTOR_ZGC },
	{ "[XZ]Stat", ROLE_GC_OTHER, COLLECTOR_ZGC },
	{ "[XZ]Uncommitter*", ROLE_GC_OTHER, COLLECTOR_ZGC },
	{ "[XZ]Unmapper", ROLE_GC_OTHER, COLLECTOR_ZGC },
	{ "RuntimeWorker#*", ROLE_SERVICE, COLLECTOR_ZGC },

	{ "Shenandoah GC T*", ROLE_GC_WORKER, COLLECTOR_SHENANDOAH },
	{ "Shenandoah Cont*", ROLE_GC_CONTROL, COLLECTOR_SHENANDOAH },
	{ "Shenandoah Regu*", ROLE_GC_OTHER, COLLECTOR_SHENANDOAH },
	{ "Shenandoah Unco*", ROLE_GC_OTHER, COLLECTOR_SHENANDOAH },
	{ "ShenandoahContr*", ROLE_GC_CONTROL, COLLECTOR_SHENANDOAH },
	{ "ShenandoahRegul*", ROLE_GC_OTHER, COLLECTOR_SHENANDOAH },
	{ "ShenandoahUncom*", ROLE_GC_OTHER, COLLECTOR_SHENANDOAH },
	{ "Safepoint Clean*", ROLE_GC_OTHER, COLLECTOR_SHENANDOAH },

	{ "GC Worker", ROLE_GC_WORKER, COLLECTOR_OPENJ9 },
	{ "GC Slave", ROLE_GC_WORKER, COLLECTOR_OPENJ9 },
	{ "Concurrent Mark Helper", ROLE_GC_CONCURRENT, COLLECTOR_OPENJ9 },
	{ "JIT Compilation*", ROLE_JIT, COLLECTOR_OPENJ9 },

	{ "C[12] CompilerThre*", ROLE_JIT },
	{ "CompilerThread", ROLE_JIT },
	{ "JVMCI Compiler*", ROLE_JIT },
	{ "JVMCI-native Co*", ROLE_JIT },
	{ "Sweeper thread", ROLE_JIT },

	{ "VM Periodic Tas*", ROLE_SERVICE },
	{ "Service Thread", ROLE_SERVICE },
	{ "Signal Dispatch*", ROLE_SERVICE },
	{ "Reference Handl*", ROLE_SERVICE },
	{ "Finalizer", ROLE_SERVICE },
	{ "Common-Cleaner", ROLE_SERVICE },
	{ "Monitor Deflati*", ROLE_SERVICE },
	{ "Notification Th*", ROLE_SERVICE },
	{ "Attach Listener", ROLE_SERVICE },
	{ "AsyncLog Thread", ROLE_SERVICE },
};

const struct thread_kind *thread_kind__of(const char *name)
{
	static const struct thread_kind application = { "*", ROLE_APP };

	for (const struct thread_kind *kind = kinds; name && kind < kinds + COUNT_OF(kinds);
	     kind++) {
		bool may_match = kind->pattern[0] == name[0] || kind->pattern[0] == '[';

		if (may_match && fnmatch(kind->pattern, name, 0) == 0)
			return kind;
	}
	return &application;
}
