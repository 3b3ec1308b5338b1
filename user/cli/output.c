#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/input.h"
#include "render/flame/flame.h"

#define OPTION_FLAME 0x4f00
#define HTML_LANES 1000

static const struct format_entry {
	const char *name;
	const char *extensions[5];
	void (*render)(const struct report *, const struct render_options *, FILE *);
	bool has_flame, binary;
} formats[FORMAT_COUNT] = {
	[FORMAT_TEXT] = { "text", { ".txt", ".text" }, render__text, .has_flame = true },
	[FORMAT_JSON] = { "json", { ".json" }, render__json },
	[FORMAT_FOLDED] = { "folded",
			    { ".folded", ".collapsed" },
			    render__folded,
			    .has_flame = true },
	[FORMAT_HTML] = { "html", { ".html", ".htm" }, render__html, .has_flame = true },
	[FORMAT_SVG] = { "svg", { ".svg" }, render__svg, .has_flame = true },
	[FORMAT_PERFETTO] = { "perfetto",
			      { ".pftrace", ".perfetto-trace", ".perfetto" },
			      render__perfetto,
			      .binary = true },
	[FORMAT_PPROF] = { "pprof",
			   { ".pprof", ".pb.gz", ".pprof.gz" },
			   render__pprof,
			   .binary = true },
};

const char *format__name(enum format format)
{
	return formats[format].name;
}

static bool has_extension(const char *path, const char *extension)
{
	size_t length = strlen(path), tail = strlen(extension);

	return length >= tail && strcasecmp(path + length - tail, extension) == 0;
}

static int format_of_path(const char *path)
{
	for (int format = 0; format < FORMAT_COUNT; format++)
		for (const char *const *known = formats[format].extensions; *known; known++)
			if (has_extension(path, *known))
				return format;
	return -1;
}

static enum format parse_format(const char *name, struct argp_state *state)
{
	for (enum format format = 0; format < FORMAT_COUNT; format++)
		if (strcmp(name, formats[format].name) == 0)
			return format;
	argp_error(state, "no format '%s': use text, json, html, folded, svg, perfetto or pprof",
		   name);
	return FORMAT_TEXT;
}

static enum flame_view parse_view(const char *name, struct argp_state *state)
{
	for (enum flame_view view = FLAME_WALL; view <= FLAME_STACKS; view++)
		if (strcmp(name, flame_view__name(view)) == 0)
			return view;
	argp_error(state, "no flame view '%s': use wall, threads or stacks", name);
	return FLAME_WALL;
}

static void settle(struct output *output, struct argp_state *state)
{
	const char *path = output->path;

	if (path && !*path)
		argp_error(state, "-o needs a file name");
	if (path && has_extension(path, ".rec"))
		argp_error(state, "-o names the report; a recording is named by trace's --save");
	if (path && !output->format_given) {
		int implied = format_of_path(path);

		output->format = implied < 0 ? FORMAT_TEXT : implied;
		if (implied < 0 && strchr(basename(path), '.'))
			complain("%s will hold text; -f picks another format", path);
	}
	if (output->flame_given && !formats[output->format].has_flame)
		argp_error(state, "--flame does not apply to %s: use -f svg, folded, html or text",
			   format__name(output->format));
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct output *output = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		argp_err_exit_status = EXIT_USAGE;
		return 0;
	case 'f':
		output->format = parse_format(argument, state);
		output->format_given = true;
		return 0;
	case 'o':
		output->path = strcmp(argument, "-") == 0 ? NULL : argument;
		return 0;
	case OPTION_FLAME:
		output->flame = parse_view(argument, state);
		output->flame_given = true;
		return 0;
	case ARGP_KEY_END:
		settle(output, state);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option output_options[] = {
	{ "format", 'f', "FORMAT", 0, "text, json, html, folded, svg, perfetto or pprof", 0 },
	{ "output", 'o', "FILE", 0, "Write to FILE, whose extension implies the format", 0 },
	{ "flame", OPTION_FLAME, "VIEW", 0, "Flame graph: wall (default), threads or stacks", 0 },
	{ 0 },
};

const struct argp output_argp = { .options = output_options, .parser = parse_option };

void output__needs(const struct output *output, struct report_options *options)
{
	enum format format = output->format;

	options->all_phases =
		format == FORMAT_JSON || format == FORMAT_HTML || format == FORMAT_PERFETTO;
	options->lanes = format == FORMAT_HTML ? HTML_LANES : 0;
	options->timeline = format == FORMAT_PERFETTO;
}

/* An output that is open for writing. */
struct target {
	FILE *stream;
	char *temporary, *final; /* NULL where the stream is not a file to replace */
};

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static int cannot_write(const struct output *output, int code, struct error *error)
{
	return fail(error, code, "cannot write %s: %s", output->path ?: "to standard output",
		    strerror(code));
}

static int check_replaceable(const struct output *output, const struct stat *old,
			     struct error *error)
{
	for (size_t i = 0; i < output->input_count; i++) {
		const char *input = output->inputs[i];
		struct stat file;

		if (input && !(strcmp(input, "-") ? stat(input, &file) : fstat(0, &file)) &&
		    same_file(&file, old))
			return fail(error, EEXIST, "%s is an input: give -o another name",
				    output->path);
	}
	if (input__is_recording(output->path))
		return fail(error, EEXIST, "%s is a recording: give -o another name", output->path);
	return access(output->path, W_OK) ? cannot_write(output, errno, error) : 0;
}

static mode_t new_file_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* Opens a file beside the one to replace, with its mode and, where allowed, its owner. */
static int open_temporary(const struct output *output, const struct stat *old,
			  struct target *target, struct error *error)
{
	target->final = old ? realpath(output->path, NULL) : xstrdup(output->path);
	if (!target->final)
		return cannot_write(output, errno, error);
	int folder = (int)(basename(target->final) - target->final);
	char *temporary = xasprintf("%.*s.gcwhy-XXXXXX", folder, target->final);
	int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd < 0) {
		int code = errno;

		free(temporary);
		return cannot_write(output, code, error);
	}
	target->temporary = temporary;
	(void)!(old && fchown(fd, old->st_uid, old->st_gid));
	fchmod(fd, old ? old->st_mode & 0777 : new_file_mode());
	target->stream = fdopen(fd, "w");
	return target->stream ? 0 : cannot_write(output, errno, error);
}

/* A trial leaves pipes and devices unopened, since a reader would take the close for the end. */
static int open_target(const struct output *output, bool trial, struct target *target,
		       struct error *error)
{
	struct stat old, standard;

	if (output->path && stat(output->path, &old))
		return errno == ENOENT ? open_temporary(output, NULL, target, error)
				       : cannot_write(output, errno, error);
	if (output->path && S_ISREG(old.st_mode)) {
		int status = check_replaceable(output, &old, error);

		if (status)
			return status;
	}
	if (!output->path || (!fstat(STDOUT_FILENO, &standard) && same_file(&old, &standard))) {
		target->stream = stdout;
		return 0;
	}
	if (S_ISREG(old.st_mode))
		return open_temporary(output, &old, target, error);
	if (S_ISDIR(old.st_mode))
		return cannot_write(output, EISDIR, error);
	if (trial ? access(output->path, W_OK) : !(target->stream = fopen(output->path, "we")))
		return cannot_write(output, errno, error);
	return 0;
}

/* Returns the errno of any write that failed. */
static int close_target(struct target *target, bool keep)
{
	FILE *stream = target->stream;
	int code = stream && (fflush(stream) || ferror(stream)) ? errno ?: EIO : 0;

	if (stream && stream != stdout && fclose(stream) && !code)
		code = errno;
	if (target->temporary && keep && !code && rename(target->temporary, target->final))
		code = errno;
	if (target->temporary && (code || !keep))
		unlink(target->temporary);
	free(target->temporary);
	free(target->final);
	return code;
}

static bool is_terminal(const struct target *target)
{
	return target->stream && isatty(fileno(target->stream));
}

static int prepare(const struct output *output, bool trial, struct target *target,
		   struct error *error)
{
	const struct format_entry *format = &formats[output->format];
	int status = open_target(output, trial, target, error);

	if (!status && format->binary && is_terminal(target))
		return fail(error, EINVAL, "%s output is binary: add -o gc%s", format->name,
			    format->extensions[0]);
	return status;
}

int output__check(struct output *output, struct error *error)
{
	struct target target = { 0 };
	int status = prepare(output, true, &target, error);

	close_target(&target, false);
	return status;
}

static bool wants_colour(const struct target *target)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return is_terminal(target) && !(refusal && *refusal) && terminal &&
	       strcmp(terminal, "dumb") != 0;
}

int output__write_with(struct output *output,
		       void (*render)(const void *result, const struct render_options *, FILE *),
		       const void *result, struct error *error)
{
	struct target target = { 0 };
	int status = prepare(output, false, &target, error);

	if (!status)
		render(result, &(struct render_options){ output->flame, wants_colour(&target) },
		       target.stream);
	int code = close_target(&target, !status);
	return status ?: code ? cannot_write(output, code, error) : 0;
}

struct job {
	enum format format;
	const struct report *report;
};

static void render_report(const void *result, const struct render_options *options, FILE *out)
{
	const struct job *job = result;

	formats[job->format].render(job->report, options, out);
}

int output__write(struct output *output, const struct report *report, struct error *error)
{
	const char *obstacle = flame_view__obstacle(output->flame, report);

	if (obstacle)
		return fail(error, ENODATA, "%s", obstacle);
	return output__write_with(output, render_report, &(struct job){ output->format, report },
				  error);
}
