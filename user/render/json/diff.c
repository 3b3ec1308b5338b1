/* A comparison as JSON. docs/output.md describes its fields. */
#include "diff/diff.h"
#include "render/json/json.h"

static void put_phase(struct json *json, const char *key, const struct diff_phase *phase)
{
	const struct diff_side *sides = phase->sides;

	json__object(json, key);
	json__string(json, "name", phase->name);
	json__string(json, "kind", phase_kind_names[phase->kind]);
	json__string(json, "change", changes[phase->change].name);
	json__bool(json, "few_samples", phase->few_samples);
	json__real(json, "p_value", phase->p);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		json__row(json, side__name(side));
		json__durations(json, &sides[side].times);
		json__ms(json, "mean_ms", sides[side].mean_ns);
		json__real(json, "per_minute", sides[side].per_minute);
		if (sides[side].accounted)
			json__parts(json, "mean_by_cause_ms", sides[side].mean_parts_ns);
		json__end(json);
	}
	if (sides[BEFORE].accounted && sides[AFTER].accounted)
		json__parts(json, "shift_by_cause_ms", phase->shifts_ns);
	json__end(json);
}

static void put_verdict(struct json *json, const struct report_jvm *run)
{
	json__severity(json, run->verdict.severity);
	json__string(json, "cause", causes[run->verdict.findings->cause].name);
	json__string(json, "summary", run->verdict.findings->summary);
}

static void put_runs(struct json *json, const struct diff_jvm *jvm, enum side side)
{
	json__object(json, side__name(side));
	put_verdict(json, jvm->worst[side]);
	json__harm(json, &jvm->harm[side]);
	json__ms(json, "span_ms", jvm->span_ns[side]);
	json__array(json, "runs");
	arr_each (run, jvm->runs[side]) {
		json__row(json, NULL);
		json__jvm_identity(json, *run);
		put_verdict(json, *run);
		json__harm(json, &(*run)->harm);
		json__end(json);
	}
	json__end(json);
	json__end(json);
}

void json__diff(struct json *json, const struct diff *diff)
{
	json__schema(json);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		json__string(json, side__name(side), diff->reports[side]->input);
	json__strings(json, "notes", diff->notes);
	json__array(json, "jvms");
	arr_each (jvm, diff->jvms) {
		json__object(json, NULL);
		json__string(json, "name", jvm->name);
		json__string(json, "summary", jvm->summary);
		json__real(json, "scale", jvm->scale);
		json__string(json, "scaling", jvm->scaling);
		put_runs(json, jvm, BEFORE);
		put_runs(json, jvm, AFTER);
		put_phase(json, "pauses", &jvm->pauses);
		json__array(json, "phases");
		arr_each (phase, jvm->phases)
			put_phase(json, NULL, phase);
		json__end(json);
		json__end(json);
	}
	json__end(json);
}

void render_diff__json(const struct diff *diff, const struct render_options *options, FILE *out)
{
	struct json *json = &(struct json){ out };

	(void)options;
	json__object(json, NULL);
	json__diff(json, diff);
	json__end(json);
}
