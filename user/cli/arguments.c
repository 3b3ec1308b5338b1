#include "cli/commands.h"

#include <ctype.h>

#include "base/text.h"

/* Some thirty years in nanoseconds, so that sums of times cannot overflow. */
#define LARGEST 1e18

int exit_status(bool failed, const struct error *error)
{
	if (failed)
		complain("%s", error->message);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

void argument__pids(struct argp_state *state, const char *text, int32_t **pids)
{
	char *end;

	for (const char *at = text;; at = end + 1) {
		long pid = strtol(at, &end, 10);

		if (pid <= 0 || pid > INT32_MAX || (*end && *end != ','))
			argp_error(state, "-p takes a process id, not '%s'", text);
		arrput(*pids, (int32_t)pid);
		if (*end != ',')
			return;
	}
}

int64_t argument__duration(struct argp_state *state, const char *option, const char *text,
			   int64_t unit_ns)
{
	char *end;
	double ns = strtod(text, &end) * (double)unit_ns;

	if (*end || !(ns >= 1 && ns <= LARGEST))
		argp_error(state, "%s takes a positive number of %s, not '%s'", option,
			   unit_ns == MSEC ? "milliseconds" : "seconds", text);
	return (int64_t)ns;
}

int64_t argument__size(struct argp_state *state, const char *option, const char *text,
		       int64_t least)
{
	static const char units[] = "KMG";
	char *end;
	double bytes = strtod(text, &end);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;

	if (unit) {
		bytes *= (double)(1 << 10 * (unit - units + 1));
		end += end[1] == 'B' ? 2 : 1;
	}
	if (*end || !(bytes >= (double)least && bytes <= LARGEST))
		argp_error(state, "%s takes a size such as 500M, of at least %s, not '%s'", option,
			   byte_size(least).text, text);
	return (int64_t)bytes;
}

error_t argument__scope(struct argp_state *state, int key, const char *text, struct scope *scope)
{
	if (key == 'p')
		argument__pids(state, text, &scope->pids);
	else if (key == 'd')
		scope->duration_ns = argument__duration(state, "-d", text, SECOND);
	else if (key == OPTION_LOG)
		scope->log = text;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}
