#include <errno.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "render/flame/flame.h"

struct arguments {
	struct output output;
	const char *paths[SIDE_COUNT];
	int32_t *pids;
};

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
		if (!arguments->paths[AFTER])
			argp_error(state, "name two recordings or logs: BEFORE and AFTER");
		else if (!strcmp(arguments->paths[BEFORE], "-") &&
			 !strcmp(arguments->paths[AFTER], "-"))
			argp_error(state, "only one side can be standard input");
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
	struct arguments arguments = { .output.compares = true };
	struct report *before = NULL, *after = NULL;
	struct diff *diff = NULL;
	struct error error;

	argp_parse(&diff_argp, argc, argv, 0, NULL, &arguments);
	arguments.output.inputs = arguments.paths;
	arguments.output.input_count = SIDE_COUNT;

	bool failed = output__check(&arguments.output, &error) ||
		      read_side(&arguments, BEFORE, &before, &error) ||
		      read_side(&arguments, AFTER, &after, &error) ||
		      diff__new(before, after, arguments.pids, &diff, &error) ||
		      output__write_diff(&arguments.output, diff, &error);
	diff__free(diff);
	report__free(before);
	report__free(after);
	arrfree(arguments.pids);
	return exit_status(failed, &error);
}
