/* gcwhy report: explains a recording, or GC logs alone. */
#include <errno.h>
#include <inttypes.h>

#include "cli/commands.h"
#include "cli/output.h"

struct request {
	const char **inputs;
	struct report_options options;
	struct output output;
};

/* Takes "49", and "GC(49)" as the log prints it. */
static int64_t parse_gc_id(struct argp_state *state, const char *text)
{
	bool wrapped = starts_with(text, "GC(");
	const char *digits = text + (wrapped ? strlen("GC(") : 0);
	char *end;
	long long id = strtoll(digits, &end, 10);

	if (end == digits || id < 0 || strcmp(end, wrapped ? ")" : "") != 0)
		argp_error(state, "--gc takes the number in GC(49)");
	return id;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &request->output;
		return 0;
	case OPTION_GC:
		request->options.gc_id = parse_gc_id(state, text);
		return 0;
	case OPTION_THREADS:
		request->options.thread_dump = text;
		return 0;
	case ARGP_KEY_ARG:
		arrput(request->inputs, text);
		return 0;
	case ARGP_KEY_NO_ARGS:
		argp_error(state, "name a recording or a GC log, or - for standard input");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "gc", OPTION_GC, "ID", 0, "Show only this GC, thread by thread" },
			{ "threads", OPTION_THREADS, "DUMP", 0,
			  "Take a log's worker counts from this thread dump" },
			{ 0 },
		},
	.parser = parse_option,
	.args_doc = "INPUT...",
	.doc = "Explain a recording, or GC logs alone. Logs may be compressed, archived or a "
	       "rotated set; - is standard input.",
	.children = (const struct argp_child[]){ { &output_argp }, { 0 } },
};

static int check_gc_found(const struct report *report, struct error *error)
{
	arr_each (jvm, report->jvms)
		if (spool__count(jvm->phases))
			return 0;
	if (report->gc_id == UNKNOWN)
		return 0;
	return fail(error, ENOENT,
		    "there is no GC(%" PRId64 ") here: without --gc the report lists some",
		    report->gc_id);
}

int command__report(int argc, char **argv)
{
	struct request request = { .options.gc_id = UNKNOWN };
	struct report *report = NULL;
	struct error error;

	argp_parse(&argp, argc, argv, 0, NULL, &request);
	size_t count = arrlenu(request.inputs);
	arrput(request.inputs, request.options.thread_dump);
	request.output.inputs = request.inputs;
	request.output.input_count = count + 1;
	output__needs(&request.output, &request.options);

	bool failed = output__check(&request.output, &error) ||
		      input__analyse(request.inputs, count, &request.options, &report, &error) ||
		      check_gc_found(report, &error) ||
		      output__write(&request.output, report, &error);
	report__free(report);
	arrfree(request.inputs);
	return exit_status(failed, &error);
}
