#include "support/unit.h"

#include "analysis/account/profile.h"
#include "recording/recorder.h"
#include "render/text/sections.h"

#define TID 7

enum {
	COPYING = 1,
	SPINNING,
	YIELDING,
	RECURSING
};

struct scene {
	struct report *report;
	struct report_jvm *jvm;
	struct stack_samples samples;
	struct profile *profile;
};

static void add_stack(struct scene *scene, uint32_t id, char **user, size_t count, char *kernel)
{
	Rec__Stack stack = REC__STACK__INIT, *one = &stack;
	Rec__Facts facts = REC__FACTS__INIT;

	stack.id = id;
	stack.user_frames = user;
	stack.n_user_frames = count;
	stack.kernel_frames = &kernel;
	stack.n_kernel_frames = kernel != NULL;
	facts.stacks = &one;
	facts.n_stacks = 1;
	stack_samples__add(&scene->samples, &facts, &scene->report->strings);
}

static struct scene new_scene(void)
{
	struct scene scene = { .report = report__new() };

	scene.jvm = arraddnptr(scene.report->jvms, 1);
	report_jvm__init(scene.jvm);
	add_stack(&scene, COPYING, (char *[]){ "run", "T<int>::copy" }, 2, NULL);
	add_stack(&scene, SPINNING, (char *[]){ "run", "T::offer_termination" }, 2, NULL);
	add_stack(&scene, YIELDING, (char *[]){ "run", "T::offer_termination", "[libc.so.6]" }, 3,
		  "schedule");
	add_stack(&scene, RECURSING, (char *[]){ "run", "scan\033", "scan\033" }, 3, NULL);
	return scene;
}

static void add_sample(struct scene *scene, int64_t time_ns, uint32_t stack, bool on_cpu)
{
	Rec__StackSample sample = REC__STACK_SAMPLE__INIT, *one = &sample;
	Rec__Facts facts = REC__FACTS__INIT;

	sample.time_ns = time_ns;
	sample.tid = TID;
	sample.stack = stack;
	if (on_cpu)
		SET_FIELD(&sample, period_ns, MSEC);
	facts.stack_samples = &one;
	facts.n_stack_samples = 1;
	stack_samples__add(&scene->samples, &facts, &scene->report->strings);
}

#define SPAN(from_ms, to_ms, in)                                                                   \
	{                                                                                          \
		.start_ns = (from_ms)*MSEC, .end_ns = (to_ms)*MSEC, .state = (in)                  \
	}

/* A phase that its spans fill, in a group of its own. */
static void add_phase(struct scene *scene, enum phase_kind kind, const struct report_span *spans,
		      size_t count)
{
	const char *name = strings__add(&scene->report->strings, phase_kind_names[kind]);
	struct report_phase phase = { .kind = kind, .name = name, .start_ns = spans->start_ns };
	struct report_group group = { .kind = kind, .name = name };

	phase.wall_ns = spans[count - 1].end_ns - phase.start_ns;
	group.times.total_ns = phase.wall_ns;
	group.account = xcalloc(1, sizeof(*group.account));
	for (size_t i = 0; i < count; i++)
		group.account->crew_ns[spans[i].state] += spans[i].end_ns - spans[i].start_ns;
	arrput(scene->jvm->groups, group);
	if (!scene->profile)
		scene->profile = profile__new(&scene->samples);
	for (size_t i = 0; i < count; i++)
		profile__add_span(scene->profile, &phase, TID, ROLE_GC_WORKER, &spans[i]);
}

static void free_scene(struct scene *scene)
{
	stack_samples__release(&scene->samples);
	report__free(scene->report);
}

static int64_t time_under(const struct report_group *group, enum state state, const char *leaf)
{
	int64_t sum = 0;

	arr_each (stack, group->account->stacks)
		if (stack->state == state && strcmp(arrlast(stack->frames), leaf) == 0)
			sum += stack->ns;
	return sum;
}

static struct function_time function_named(const struct scene *scene, const char *name)
{
	arr_each (function, scene->jvm->profile->functions)
		if (strcmp(function->name, name) == 0)
			return *function;
	return (struct function_time){ .name = NULL };
}

TEST(samples_share_the_cpu_time_and_waits_keep_their_length)
{
	struct scene scene = new_scene();
	const struct report_span spans[] = { SPAN(0, 6, STATE_ON_CPU),
					     SPAN(6, 46, STATE_RUNQUEUE) };
	struct function_time spinning;

	add_sample(&scene, 1 * MSEC, COPYING, true);
	add_sample(&scene, 2 * MSEC, COPYING, true);
	add_sample(&scene, 3 * MSEC, SPINNING, true);
	add_sample(&scene, 4 * MSEC, YIELDING, true);
	add_sample(&scene, 6 * MSEC + USEC, YIELDING, false);
	add_sample(&scene, 50 * MSEC, COPYING, true); /* outside any phase */
	add_phase(&scene, PHASE_PAUSE, spans, COUNT_OF(spans));
	profile__finish(scene.profile, scene.jvm, &scene.report->strings);
	assert_int_equal(time_under(scene.jvm->groups, STATE_ON_CPU, "T<int>::copy"), 3 * MSEC);
	assert_int_equal(time_under(scene.jvm->groups, STATE_RUNQUEUE, "schedule_[k]"), 40 * MSEC);
	assert_int_equal(scene.jvm->profile->user_ns, 4500 * USEC);
	assert_int_equal(scene.jvm->profile->kernel_ns, 1500 * USEC);
	assert_int_equal(scene.jvm->profile->spinning_ns, 3 * MSEC);
	spinning = function_named(&scene, "T::offer_termination");
	assert_int_equal(spinning.inclusive_ns[STATE_ON_CPU], 3 * MSEC);
	assert_int_equal(spinning.exclusive_ns[STATE_ON_CPU], 1500 * USEC);
	assert_int_equal(spinning.exclusive_ns[STATE_RUNQUEUE], 40 * MSEC);
	assert_string_equal(scene.jvm->profile->functions[0].name, "run");
	free_scene(&scene);
}

TEST(time_without_a_sample_is_shown_as_such)
{
	struct scene scene = new_scene();
	const struct report_span spans[] = { SPAN(0, 3, STATE_RUNQUEUE), SPAN(3, 103, STATE_ON_CPU),
					     SPAN(103, 110, STATE_BLOCKED) };

	add_sample(&scene, 4 * MSEC, COPYING, true);
	add_sample(&scene, 50 * MSEC, YIELDING, false);
	add_sample(&scene, 103 * MSEC, 0, false);
	add_phase(&scene, PHASE_PAUSE, spans, COUNT_OF(spans));
	profile__finish(scene.profile, scene.jvm, &scene.report->strings);
	assert_int_equal(time_under(scene.jvm->groups, STATE_RUNQUEUE, "[no sample]"), 3 * MSEC);
	assert_int_equal(time_under(scene.jvm->groups, STATE_ON_CPU, "[no sample]"), 98 * MSEC);
	assert_int_equal(time_under(scene.jvm->groups, STATE_BLOCKED, "[no sample]"), 7 * MSEC);
	assert_int_equal(scene.jvm->profile->user_ns, 2 * MSEC);
	free_scene(&scene);
}

TEST(each_phase_has_its_own_samples_and_recursion_counts_once)
{
	struct scene scene = new_scene();

	for (int ms = 0; ms < 10; ms++)
		add_sample(&scene, ms * MSEC + USEC, RECURSING, true);
	add_phase(&scene, PHASE_CONCURRENT, &(struct report_span)SPAN(0, 7, STATE_ON_CPU), 1);
	add_phase(&scene, PHASE_PAUSE, &(struct report_span)SPAN(7, 10, STATE_ON_CPU), 1);
	profile__finish(scene.profile, scene.jvm, &scene.report->strings);
	assert_int_equal(time_under(&scene.jvm->groups[0], STATE_ON_CPU, "scan\\x1b"), 7 * MSEC);
	assert_int_equal(time_under(&scene.jvm->groups[1], STATE_ON_CPU, "scan\\x1b"), 3 * MSEC);
	assert_int_equal(function_named(&scene, "scan\\x1b").inclusive_ns[STATE_ON_CPU], 10 * MSEC);
	free_scene(&scene);
}

TEST(a_recording_without_samples_has_no_profile)
{
	struct scene scene = new_scene();

	add_phase(&scene, PHASE_PAUSE, &(struct report_span)SPAN(4, 7, STATE_ON_CPU), 1);
	profile__finish(scene.profile, scene.jvm, &scene.report->strings);
	assert_null(scene.jvm->profile);
	free_scene(&scene);
}

TEST(the_text_sets_cpu_beside_real_time)
{
	struct scene scene = new_scene();
	const struct report_span spans[] = { SPAN(0, 20, STATE_ON_CPU),
					     SPAN(20, 80, STATE_THROTTLED) };
	struct report_step step = { "Evacuate", 30 * MSEC, { 15 * MSEC, 0, 15 * MSEC } };
	char *text;
	size_t size;
	struct layout layout = { .out = open_memstream(&text, &size) };

	for (int ms = 0; ms < 20; ms++)
		add_sample(&scene, ms * MSEC, COPYING, true);
	add_sample(&scene, 20 * MSEC, COPYING, false);
	add_phase(&scene, PHASE_PAUSE, spans, COUNT_OF(spans));
	arrput(scene.jvm->groups[0].steps, step);
	profile__finish(scene.profile, scene.jvm, &scene.report->strings);
	text_profile__write(&layout, scene.jvm);
	fclose(layout.out);
	assert_non_null(strstr(text, "  T<>::copy  "));
	assert_non_null(strstr(text, "100% was in user code"));
	assert_non_null(strstr(text, "20 ms    20 ms    80 ms    80 ms  throttled 60 ms\n"));
	assert_non_null(
		strstr(text, "20 ms   5.0 ms    80 ms    50 ms  throttled 60 ms\n    Evac"));
	free(text);
	free_scene(&scene);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_share_the_cpu_time_and_waits_keep_their_length),
		cmocka_unit_test(time_without_a_sample_is_shown_as_such),
		cmocka_unit_test(each_phase_has_its_own_samples_and_recursion_counts_once),
		cmocka_unit_test(a_recording_without_samples_has_no_profile),
		cmocka_unit_test(the_text_sets_cpu_beside_real_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
