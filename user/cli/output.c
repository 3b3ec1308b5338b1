#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "render/flame/flame.h"

static const struct format {
	const char *name;
	const char *extensions[4];
	void (*render)(const struct report *, const struct render_options *, FILE *);
	void (*render_diff)(const struct diff *, const struct render_options *, FILE *);
	bool binary, no_flame, all_phases, timeline;
	int lanes;
} formats[] = {
	{ "text", { ".txt", ".text" }, render__text, render_diff__text },
	{ "json",
	  { ".json" },
	  render__json,
	  render_diff__json,
	  .no_flame = true,
	  .all_phases = true },
	{ "folded", { ".folded", ".collapsed" }, render__folded, render_diff__folded },
	{ "html",
	  { ".html", ".htm" },
	  render__html,
	  render_diff__html,
	  .all_phases = true,
	  .lanes = 1000 },
	{ "svg", { ".svg" }, render__svg, render_diff__svg },
	{ "perfetto",
	  { ".pftrace", ".perfetto-trace", ".perfetto" },
	  render__perfetto,
	  .binary = true,
	  .all_phases = true,
	  .timeline = true },
	{ "pprof", { ".pprof", ".pb.gz", ".pprof.gz" }, render__pprof, .binary = true },
};

static bool has_extension(const char *path, const char *extension)
{
	size_t length = strlen(path), tail = strlen(extension);

	return length >= tail && strcasecmp(path + length - tail, extension) == 0;
}

static const struct format *format_of_path(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		for (const char *const *known = formats[i].extensions; *known; known++)
			if (has_extension(path, *known))
				return &formats[i];
	if (strchr(basename(path), '.'))
		complain("%s will hold text; -f picks another format", path);
	return formats;
}

static const struct format *parse_format(const char *name, struct argp_state *state)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (strcmp(name, formats[i].name) == 0)
			return &formats[i];
	argp_error(state, "no format '%s': use text, json, html, folded, svg, perfetto or pprof",
		   name);
	return NULL;
}

static enum flame_view parse_view(const char *name, struct argp_state *state)
{
	for (enum flame_view view = FLAME_WALL; view <= FLAME_STACKS; view++)
		if (strcmp(name, flame_views[view].name) == 0)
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
	const struct format *format = output->format ?: format_of_path(path ?: "");

	output->format = format;
	output->is_text = format->render == render__text;
	if (output->flame_given && (format->binary || format->no_flame))
		argp_error(state, "--flame does not apply to %s: use -f svg, folded, html or text",
			   format->name);
	if (output->compares && !format->render_diff)
		argp_error(state,
			   "a comparison has no %s form: use text, json, html, svg or folded",
			   format->name);
	if (output->compares && output->flame_given && output->is_text)
		argp_error(state, "--flame needs -f svg, folded or html");
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct output *output = state->input;

	switch (key) {
	case 'f':
		output->format = parse_format(argument, state);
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
	options->all_phases = output->format->all_phases;
	options->lanes = output->format->lanes;
	options->timeline = output->format->timeline;
}

/* An output that is open for writing. */
struct output_file {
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
			  struct output_file *file, struct error *error)
{
	file->final = old ? realpath(output->path, NULL) : xstrdup(output->path);
	if (!file->final)
		return cannot_write(output, errno, error);
	int folder = (int)(basename(file->final) - file->final);
	char *temporary = xasprintf("%.*s.gcwhy-XXXXXX", folder, file->final);
	int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd < 0) {
		int code = errno;

		free(temporary);
		return cannot_write(output, code, error);
	}
	file->temporary = temporary;
	(void)!(old && fchown(fd, old->st_uid, old->st_gid));
	fchmod(fd, old ? old->st_mode & 0777 : new_file_mode());
	file->stream = fdopen(fd, "w");
	return file->stream ? 0 : cannot_write(output, errno, error);
}

/* A trial leaves pipes and devices unopened, since a reader would take the close for the end. */
static int open_file(const struct output *output, bool trial, struct output_file *file,
		     struct error *error)
{
	struct stat old, standard;

	if (output->path && stat(output->path, &old))
		return errno == ENOENT ? open_temporary(output, NULL, file, error)
				       : cannot_write(output, errno, error);
	if (output->path && S_ISREG(old.st_mode)) {
		int status = check_replaceable(output, &old, error);

		if (status)
			return status;
	}
	if (!output->path || (!fstat(STDOUT_FILENO, &standard) && same_file(&old, &standard))) {
		file->stream = stdout;
		return 0;
	}
	if (S_ISREG(old.st_mode))
		return open_temporary(output, &old, file, error);
	if (S_ISDIR(old.st_mode))
		return cannot_write(output, EISDIR, error);
	if (trial ? access(output->path, W_OK) : !(file->stream = fopen(output->path, "we")))
		return cannot_write(output, errno, error);
	return 0;
}

/* Returns the errno of any write that failed. */
static int close_file(struct output_file *file, bool keep)
{
	FILE *stream = file->stream;
	int code = stream && (fflush(stream) || ferror(stream)) ? errno ?: EIO : 0;

	if (stream && stream != stdout && fclose(stream) && !code)
		code = errno;
	if (file->temporary && keep && !code && rename(file->temporary, file->final))
		code = errno;
	if (file->temporary && (code || !keep))
		unlink(file->temporary);
	free(file->temporary);
	free(file->final);
	return code;
}

static bool is_terminal(const struct output_file *file)
{
	return file->stream && isatty(fileno(file->stream));
}

static bool wants_colour(const struct output_file *file)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return is_terminal(file) && !(refusal && *refusal) && terminal &&
	       strcmp(terminal, "dumb") != 0;
}

/* Writes the report or the diff. With neither, it is a trial. */
static int write_result(struct output *output, const struct report *report, const struct diff *diff,
			struct error *error)
{
	const struct format *format = output->format;
	struct output_file file = { 0 };
	bool trial = !report && !diff;
	int status = open_file(output, trial, &file, error);
	struct render_options options = { output->flame, wants_colour(&file), output->flame_given };

	if (!status && format->binary && is_terminal(&file))
		status = fail(error, EINVAL, "%s output is binary: add -o gc%s", format->name,
			      format->extensions[0]);
	if (!status && report)
		format->render(report, &options, file.stream);
	if (!status && diff)
		format->render_diff(diff, &options, file.stream);
	int code = close_file(&file, !status && !trial);
	return status ?: code ? cannot_write(output, code, error) : 0;
}

int output__check(struct output *output, struct error *error)
{
	return write_result(output, NULL, NULL, error);
}

int output__write(struct output *output, const struct report *report, struct error *error)
{
	const char *obstacle = flame_view__obstacle(output->flame, report);

	if (obstacle)
		return fail(error, ENODATA, "%s", obstacle);
	return write_result(output, report, NULL, error);
}

int output__write_diff(struct output *output, const struct diff *diff, struct error *error)
{
	return write_result(output, NULL, diff, error);
}
