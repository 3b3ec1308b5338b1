#include <errno.h>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/output.h"
#include "render/diff.h"
#include "render/flame/flame.h"

struct arguments {
	struct output output;
	const char *paths[SIDE_COUNT];
	int32_t *pids;
};

static void (*const renderers[FORMAT_COUNT])(const struct diff *, const struct render_options *,
					     FILE *) = {
	[FORMAT_TEXT] = render_diff__text, [FORMAT_JSON] = render_diff__json,
	[FORMAT_HTML] = render_diff__html, [FORMAT_FOLDED] = render_diff__folded,
	[FORMAT_SVG] = render_diff__svg,
};

static void check_arguments(const struct arguments *arguments, struct argp_state *state)
{
	const struct output *output = &arguments->output;

	if (!arguments->paths[AFTER])
		argp_error(state, "name two recordings or logs: BEFORE and AFTER");
	else if (!strcmp(arguments->paths[BEFORE], "-") && !strcmp(arguments->paths[AFTER], "-"))
		argp_error(state, "only one side can be standard input");
	if (!renderers[output->format])
		argp_error(state,
			   "a comparison has no %s form: use text, json, html, svg or folded",
			   format__name(output->format));
	if (output->flame_given && output->format == FORMAT_TEXT)
		argp_error(state, "--flame needs -f svg, folded or html");
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->output;
		return 0;
	case 'p':
		argument__pids(state, argument, &arguments->pids);
		return 0;
	case ARGP_KEY_ARG:
		if (state->arg_num < SIDE_COUNT)
			arguments->paths[state->arg_num] = argument;
		else
			argp_error(state,
				   "too many inputs: put a rotated set of logs in one archive");
		return 0;
	case ARGP_KEY_END:
		check_arguments(arguments, state);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp diff_argp = {
	.options =
		(const struct argp_option[]){
			{ "pid", 'p', "PID", 0, "Compare only this JVM; give it once for each side",
			  0 },
			{ 0 },
		},
	.parser = parse_option,
	.args_doc = "BEFORE AFTER",
	.doc = "Compare two recordings or GC logs, phase by phase, as text, json, html, svg or "
	       "folded.",
	.children = (const struct argp_child[]){ { .argp = &output_argp }, { 0 } },
};

struct job {
	enum format format;
	struct diff *diff;
};

static void render(const void *result, const struct render_options *options, FILE *out)
{
	const struct job *job = result;

	renderers[job->format](job->diff, options, out);
}

static int read_side(const struct arguments *arguments, enum side side, struct report **report,
		     struct error *error)
{
	struct report_options options = { .gc_id = UNKNOWN };
	int status = input__analyse(&arguments->paths[side], 1, &options, report, error);

	if (status)
		return status;
	const char *obstacle = flame_view__obstacle(arguments->output.flame, *report);
	return obstacle ? fail(error, ENODATA, "%s: %s", (*report)->input, obstacle) : 0;
}

int command__diff(int argc, char **argv)
{
	struct arguments arguments = { 0 };
	struct report *before = NULL, *after = NULL;
	struct job job = { 0 };
	struct error error;

	argp_parse(&diff_argp, argc, argv, 0, NULL, &arguments);
	arguments.output.inputs = arguments.paths;
	arguments.output.input_count = SIDE_COUNT;
	job.format = arguments.output.format;

	bool failed = output__check(&arguments.output, &error) ||
		      read_side(&arguments, BEFORE, &before, &error) ||
		      read_side(&arguments, AFTER, &after, &error) ||
		      diff__new(before, after, arguments.pids, &job.diff, &error) ||
		      output__write_with(&arguments.output, render, &job, &error);
	diff__free(job.diff);
	report__free(before);
	report__free(after);
	arrfree(arguments.pids);
	if (failed)
		complain("%s", error.message);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
