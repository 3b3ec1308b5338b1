/* Every threshold of the verdict. docs/accuracy.md says which programs they were set on. */
#pragma once

#include "base/base.h"

/* Severity. Shares are of the time traced or logged. */
#define SERIOUS_HELD_SHARE 0.10 /* stopped and stalled */
#define SERIOUS_DENIED_SHARE 0.25
/* A client or proxy on the CPUs of a saturated server takes up to 29% of them, and feeds it. */
#define SERIOUS_NEIGHBOURS_SHARE 0.32
#define SERIOUS_LONGEST_NS (500 * MSEC)
#define MINOR_DIVISOR 5 /* of each of those */
/* A shorter trace or log counts as this long, or a JVM's first pause would be serious. */
#define LEAST_SPAN_NS SECOND
/* A few pauses cut from a longer life show no rate, so they count as spread over this long. */
#define LEAST_OPEN_SPAN_NS (5 * SECOND)
#define FEW_PAUSES 8
/* With more of its events lost, or of its time in paging, a JVM cannot be called healthy. */
#define MOST_UNSEEN_SHARE 0.10
/* Collections this soon after an OutOfMemoryError do not show that the JVM survived it. */
#define LAST_GASP_NS (5 * SECOND)
#define SATURATED_SHARE 0.5

/* Starved concurrent phases: slowed by this factor, for this share of the time. */
#define STARVED_FACTOR 2
#define STARVED_SHARE 0.05
/* A starved cycle was a close call if it lost this much, and its margin was below both of these. */
#define LEAST_STARVING_NS (100 * MSEC)
#define CLOSE_CALL_NS SECOND
#define CLOSE_CALL_CYCLES 1
/* A collection that fails this soon after a starved cycle is its doing. */
#define AFTERMATH_NS SECOND

/* The order of causes. Beside harm, routine work and starved phases count for this much. */
#define ROUTINE_WEIGHT 0.5
#define STARVING_WEIGHT 0.2
/* A lack of memory also slows the application between its stops, which no harm measures. */
#define PAGING_WEIGHT 2
/* The verdict's harm is at least this part of the largest, and a listed cause's of the verdict's.
 */
#define ELIGIBLE_DIVISOR 4
#define LISTED_DIVISOR 5
/* A cause that is usual when brief counts only where it took this much, and this share, of a phase.
 */
#define UNUSUAL_LOSS_NS (10 * MSEC)
#define UNUSUAL_SHARE 0.4
/* A cause is ruled out below this share of the GC's time, and this of the application's. */
#define RULED_OUT_GC_SHARE 0.05
#define RULED_OUT_SHARE 0.01

/* The JVM's own causes. */

/* G1 holds back a tenth and needs a young generation too; an old generation needs less. */
#define FULL_HEAP_SHARE 0.80
#define FULL_OLD_SHARE 0.85
/* ZGC and Shenandoah need the rest for what is allocated during a cycle, and to copy into. */
#define FULL_MARKED_SHARE 0.70
/* What is used after a cycle or a young collection includes garbage, so more is asked of it. */
#define FULL_FLOOR_SHARE 0.85
/* One cycle may end in a burst of allocation. This many in a row do not. */
#define FEWEST_FULL_CYCLES 4
/* Two are enough where they leave this much in use. */
#define BRIMMING_SHARE 0.95
/* Where only the whole heap's size is logged: the old generation is seldom less than this. */
#define LEAST_OLD_SHARE 0.5
/* A heap that has committed less of its limit can still grow. Parallel hides a survivor space. */
#define GROWN_SHARE 0.75
/* By default the old generation ends at two thirds of the limit. */
#define GROWN_OLD_SHARE 0.62
/* A heap that grows by more than its survivor spaces swing was not at its limit. */
#define OUTGROWN_RATIO 1.15
/* The live set is growing if it rose by this much of the heap over this many measurements. */
#define LIVE_GROWTH_SHARE 0.05
#define LIVE_GROWTH_SAMPLES 3
/* A failure with this much free was not for lack of room: of an old generation, and of regions. */
#define SPARE_OLD_SHARE 0.15
#define SPARE_HEAP_SHARE 0.30
/* Humongous objects that take this much of the heap are what it ran out for. */
#define HUMONGOUS_SHARE 0.25
/* PermGen asked for a collection that names no cause, if it was this full. */
#define FULL_PERMGEN_SHARE 0.95
/* A shorter pause does no harm by its length. */
#define SHORT_PAUSE_NS (100 * MSEC)
/* Pauses of a middling length come too often if the application runs for less between them. */
#define OFTEN_NS (2 * SECOND)
/* A pause this many times the usual is long, however often the others come. */
#define OUTLIER_RATIO 4
/* If less of eden survives a long pause, copying it is not what takes the time. */
#define SURVIVING_SHARE 0.02
/* A collection that the GCLocker starts with less of eden used was needless. */
#define NEEDLESS_EDEN_SHARE 0.25
/* Reference processing dominates at this share of a pause. In a shorter one it is a fixed cost. */
#define REFERENCE_SHARE 0.5
#define LEAST_REFERENCE_NS (10 * MSEC)
/* A timer's requests differ by no more than this. */
#define PERIOD_TOLERANCE 0.05
/* What a collection shows of the heap also explains the trouble of this long before. */
#define HINDSIGHT_NS (60 * SECOND)
/* A trigger is named beside the verdict if it asked for most cycles or full GCs, and this many. */
#define NOTABLE_COUNT 3
/* Classes are loaded for this long after a start. Later growth of metaspace suggests a leak. */
#define WARM_UP_NS (1800 * SECOND)
/* Advice keeps at least this many of G1's regions, and does not shrink an eden smaller than this.
 */
#define FEWEST_REGIONS 32
#define LEAST_EDEN_TO_SHRINK (256LL << 20)
