/*
 * A phase's threads as lanes. Where there are too many spans to embed, time is cut into slices, and
 * each shows its states side by side in their true proportions: picking the commonest state would
 * hide a thread that waits a third of the time in short bursts.
 */
#include "render/html/phases.h"

#define MAX_SPANS 3000
#define FEWEST_SLICES 10
#define MOST_SLICES 300

struct slice {
	int64_t ns[STATE_COUNT];
	const struct report_span *longest[STATE_COUNT];
};

struct lanes {
	struct json *json;
	int64_t start_ns, slice_ns; /* `slice_ns` is 0 where spans are exact */
	int slice_count;
	struct {
		int32_t key;
	} * culprits; /* numbered as they come up */
};

static int64_t length_of(const struct report_span *span)
{
	return span ? span->end_ns - span->start_ns : 0;
}

/* Six numbers, which viewer/lanes.js reads. */
static void put_span(struct lanes *lanes, const struct report_span *span, int64_t offset_ns,
		     int64_t length_ns)
{
	if (span->culprit != NOBODY)
		map_entry(lanes->culprits, span->culprit);
	json__ms(lanes->json, NULL, offset_ns / 100 * 100);
	json__ms(lanes->json, NULL, length_ns / 100 * 100);
	json__integer(lanes->json, NULL, span->state);
	json__integer(lanes->json, NULL, span->cause);
	json__integer(lanes->json, NULL, hmgeti(lanes->culprits, span->culprit));
	json__integer(lanes->json, NULL, lanes->slice_ns ? -1 : span->cpu);
}

static void put_sliced(struct lanes *lanes, const struct report_span **spans)
{
	AUTO_FREE struct slice *slices = xcalloc(lanes->slice_count, sizeof(*slices));

	arr_each (entry, spans) {
		const struct report_span *span = *entry;
		int64_t from = MAX(span->start_ns - lanes->start_ns, 0);
		int64_t to = span->end_ns - lanes->start_ns;

		for (int64_t i = from / lanes->slice_ns; from < to && i < lanes->slice_count; i++) {
			int64_t end = MIN(to, (i + 1) * lanes->slice_ns);

			slices[i].ns[span->state] += end - from;
			if (length_of(span) > length_of(slices[i].longest[span->state]))
				slices[i].longest[span->state] = span;
			from = end;
		}
	}
	for (int i = 0; i < lanes->slice_count; i++) {
		int64_t offset_ns = i * lanes->slice_ns;

		for (enum state state = 0; state < STATE_COUNT; state++) {
			if (slices[i].longest[state])
				put_span(lanes, slices[i].longest[state], offset_ns,
					 slices[i].ns[state]);
			offset_ns += slices[i].ns[state];
		}
	}
}

void html__lanes(struct json *json, const struct report_jvm *jvm, const struct report_phase *phase)
{
	struct lanes lanes = { .json = json, .start_ns = phase->start_ns };
	int threads = 0;

	if (!arrlen(phase->lanes))
		return;
	AUTO_FREE const struct report_span ***by_thread =
		xcalloc(arrlenu(jvm->threads), sizeof(*by_thread));
	arr_each (span, phase->lanes) {
		threads += !by_thread[span->thread];
		arrput(by_thread[span->thread], span);
	}
	if (arrlen(phase->lanes) > MAX_SPANS) {
		lanes.slice_count =
			MIN(MAX(MAX_SPANS / 2 / MAX(threads, 1), FEWEST_SLICES), MOST_SLICES);
		lanes.slice_ns = phase->wall_ns / lanes.slice_count + 1;
	}
	json__object(json, "lanes");
	json__ms(json, "slice_ms", lanes.slice_ns);
	json__array(json, "threads");
	for (int32_t thread = 0; thread < arrlen(jvm->threads); thread++) {
		AUTO_ARRAY const struct report_span **spans = by_thread[thread];

		if (!spans)
			continue;
		json__object(json, NULL);
		json__integer(json, "thread", thread);
		json__array(json, "spans");
		if (lanes.slice_ns)
			put_sliced(&lanes, spans);
		else
			arr_each (span, spans)
				put_span(&lanes, *span, (*span)->start_ns - lanes.start_ns,
					 length_of(*span));
		json__end(json);
		json__end(json);
	}
	json__end(json);
	json__array(json, "culprits");
	map_each (culprit, lanes.culprits) {
		json__object(json, NULL);
		json__culprit(json, &jvm->culprits[culprit->key]);
		json__end(json);
	}
	json__end(json);
	json__end(json);
	hmfree(lanes.culprits);
}
