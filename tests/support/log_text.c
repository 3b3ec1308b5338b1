#include "support/log_text.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#include "gclog/text_file.h"

static PRINTF_LIKE(2) void put(char **text, const char *format, ...)
{
	char piece[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(piece, sizeof(piece), format, arguments);
	va_end(arguments);
	view__append(view__of(piece), text);
}

static char *take(char **array)
{
	char *text = xcalloc(arrlenu(*array) + 1, 1);

	if (*array)
		memcpy(text, *array, arrlenu(*array));
	arrfree(*array);
	return text;
}

static void put_number(char **text, const char *label, int64_t value, int64_t unit)
{
	if (value != UNKNOWN)
		put(text, "%s%.12g", label, (double)value / (double)unit);
}

static void put_stamp(char **text, const char *label, const struct gclog_stamp *stamp)
{
	const struct gclog_time *times[] = { &stamp->monotonic, &stamp->uptime, &stamp->epoch };
	static const char *const clocks[] = { "mono", "up", "epoch" };

	for (size_t i = 0; i < COUNT_OF(times); i++) {
		if (times[i]->ns == UNKNOWN)
			continue;
		put(text, "%s%s:%.14g+%g", label, clocks[i], (double)times[i]->ns / SECOND,
		    (double)times[i]->width_ns / MSEC);
		label = ",";
	}
}

static void put_space(char **text, const char *label, const struct gclog_space *space)
{
	if (space->before == UNKNOWN && space->after == UNKNOWN)
		return;
	put(text, " %s=", label);
	put_number(text, "", space->before, 1024);
	put_number(text, ">", space->after, 1024);
	put_number(text, "/", space->capacity, 1024);
}

static void put_causes(char **text, const struct gclog_phase *phase)
{
	const struct gclog_memory *memory = &phase->memory;

	put_space(text, "young", &memory->young);
	put_space(text, "old", &memory->old);
	put_space(text, "humongous", &memory->humongous);
	put_space(text, memory->has_permgen ? "permgen" : "metaspace", &memory->metaspace);
	put_number(text, " live=", memory->live_bytes, 1024);
	put_number(text, " allocated=", memory->allocated_bytes, 1024);
	if (phase->heap_after != UNKNOWN) {
		put_number(text, " limit=", memory->heap_limit, 1024);
		put_number(text, " region=", memory->region_bytes, 1024);
	}
	put_number(text, " references=", phase->references.wall_ns, MSEC);
	if (phase->references.kind)
		put(text, " %s", phase->references.kind);
	put_number(text, "*", phase->references.count, 1);
	put(text, "%s%s", phase->ends_cycle ? " ends-cycle" : "",
	    phase->holds_no_pause ? " no-pause" : "");
}

static void list_phase(void *context, const struct gclog_phase *phase)
{
	static const char *const traits[] = { "full",	  "degenerated", "mode-failure", "failure",
					      "explicit", "aborted",	 "pacing" };
	struct log_listing *listing = context;
	char **text = &listing->text;

	if (!(listing->details & DETAIL_CAUSES) && strcmp(phase->name, GCLOG_LOCKER_STALL) == 0)
		return;
	put(text, "%s", phase_kind_names[phase->kind]);
	put_number(text, " ", phase->gc_id, 1);
	put(text, " %s", phase->name);
	if (phase->trigger && (phase->kind != PHASE_STALL || listing->details & DETAIL_THREADS))
		put(text, " <%s>", phase->trigger);
	put_number(text, " ", phase->wall_ns, MSEC);
	for (size_t i = 0; i < COUNT_OF(traits); i++)
		if (phase->traits & 1U << i)
			put(text, " %s", traits[i]);
	put_number(text, " active=", phase->active_ns, MSEC);
	put_number(text, " reach=", phase->reach_ns, MSEC);
	put_number(text, " cpu=", phase->user_ns, MSEC);
	put_number(text, "/", phase->sys_ns, MSEC);
	put_number(text, "/", phase->real_ns, MSEC);
	put_number(text, " workers=", phase->workers, 1);
	/* ZGC's are in a table, which a mail client breaks. */
	if (phase->collector != COLLECTOR_ZGC || listing->details & DETAIL_CAUSES) {
		put_number(text, " heap=", phase->heap_before, 1024);
		put_number(text, ">", phase->heap_after, 1024);
		put_number(text, "/", phase->heap_capacity, 1024);
	}
	put_number(text, " uncommitted=", phase->uncommitted, 1024);
	if (listing->details & DETAIL_CAUSES)
		put_causes(text, phase);
	if (listing->details & DETAIL_STAMPS) {
		put_stamp(text, " start=", &phase->start);
		put_stamp(text, " end=", &phase->end);
	}
	for (size_t i = 0; i < phase->step_count && listing->details & DETAIL_STEPS; i++)
		put(text, " [%s %g]", phase->steps[i].name, (double)phase->steps[i].wall_ns / MSEC);
	put(text, "\n");
}

static void list_compilation(void *context, const struct gclog_compilation *compilation)
{
	char **text = &((struct log_listing *)context)->text;

	put(text, "compiled %s", compilation->method);
	put_number(text, " ", compilation->uptime_ns, MSEC);
	put(text, "\n");
}

static void list_warning(void *context, const struct gclog_warning *warning)
{
	static const char *const kinds[] = { "out-of-memory", "out-of-metaspace", "locker-gave-up",
					     "locker-held",   "code-cache-full",  "late-thread" };
	struct log_listing *listing = context;
	char **text = &listing->text;

	if (!(listing->details & DETAIL_CAUSES))
		return;
	put(text, "warning %s", kinds[warning->kind]);
	if (warning->thread)
		put(text, " <%s>", warning->thread);
	put_number(text, " bytes=", warning->bytes, 1);
	put_stamp(text, " at=", &warning->stamp);
	put(text, "\n");
}

static void list_run(void *context, const struct gclog_run *run)
{
	struct log_listing *listing = context;
	char **text = &listing->text;

	put(text, "run %s", collectors[run->collector].name);
	if (run->jdk)
		put(text, " %s", run->jdk);
	put_number(text, " pid=", run->pid, 1);
	put_number(text, " cpus=", run->cpus, 1);
	put_number(text, " parallel=", run->parallel_workers, 1);
	put_number(text, " concurrent=", run->concurrent_workers, 1);
	for (size_t i = 0; i < run->flag_count; i++)
		put(text, " %s", run->flags[i]);
	if (listing->details & DETAIL_FAULTS) {
		put_number(text, " overlong=", run->overlong_lines ?: UNKNOWN, 1);
		put_number(text, " dropped=", run->dropped_lines ?: UNKNOWN, 1);
		put_number(text, " unread=", run->unread_lines ?: UNKNOWN, 1);
		if (run->first_unread)
			put(text, " <%s>", run->first_unread);
	}
	put(text, "\n");
}

struct gclog_sink log_listing__sink(struct log_listing *listing)
{
	return (struct gclog_sink){ listing, list_phase, list_compilation, list_run, list_warning };
}

char *log_listing__take(struct log_listing *listing)
{
	return take(&listing->text);
}

char *log_text__list(const char *log, size_t size, size_t piece, unsigned details)
{
	struct log_listing listing = { details, NULL };
	struct gclog_sink sink = log_listing__sink(&listing);
	struct gclog *reader = gclog__new(&sink);

	for (size_t at = 0; at < size; at += piece)
		gclog__feed(reader, log + at, MIN(piece, size - at));
	gclog__finish(reader);
	return log_listing__take(&listing);
}

char *log_text__filter(const char *log, size_t size)
{
	struct gclog *filter = gclog__new(NULL);
	char *kept = NULL;

	gclog__filter(filter, log, size, &kept);
	gclog__filter(filter, "\n", 1, &kept);
	gclog__free(filter);
	return take(&kept);
}

#define NOW "2031-02-03T04:05:06.123456789Z"

static const struct form {
	const char *before, *after;
	const char *cut; /* what ends a piece that is not the line's last */
	size_t width;
	bool is_json;
	const char *space;
} forms[WRAP_COUNT] = {
	[WRAP_CRLF] = { "", "\r\n" },
	[WRAP_CR] = { "", "\r" },
	[WRAP_COLOURED] = { "\033[36mshop-1  |\033[0m ", "\033[m\n" },
	[WRAP_NO_BREAK_SPACES] = { "", "\n", .space = "\xc2\xa0" },
	[WRAP_BOM] = { "", "\n" },
	[WRAP_QUOTED] = { "> ", "\n" },
	[WRAP_KUBECTL] = { NOW " ", "\n" },
	[WRAP_KUBECTL_PREFIX] = { "[pod/shop-0/java] " NOW " ", "\n" },
	[WRAP_CRI] = { NOW " stdout F ", "\n" },
	[WRAP_JOURNAL] = { "Feb 03 04:05:06 db-1 java[812]: ", "\n" },
	[WRAP_JOURNAL_ISO] = { "2031-02-03T04:05:06+0100 db-1 java[812]: ", "\n" },
	[WRAP_JOURNAL_JSON] = { "{\"_PID\":\"812\",\"MESSAGE\":\"", "\"}\n", .is_json = true },
	[WRAP_DOCKER] = { "{\"log\":\"", "\\n\",\"stream\":\"stdout\",\"time\":\"" NOW "\"}\n",
			  .is_json = true },
	[WRAP_COMPOSE] = { "shop-1  | ", "\n" },
	[WRAP_MAIL] = { "", "\n", "\n", 72 },
	[WRAP_MAIL_QUOTED] = { ">> ", "\r\n", "\r\n", 76 },
	[WRAP_MAIL_FLOWED] = { "", "\n", " \n", 78 },
};

static void put_piece(char **text, const struct form *form, struct view piece, const char *after)
{
	view__append(view__of(form->before), text);
	for (; (form->is_json || form->space) && piece.at < piece.end; piece.at++) {
		unsigned char c = *piece.at;

		if (form->space && c == ' ')
			put(text, "%s", form->space);
		else if (form->is_json && (c < ' ' || c > '~' || strchr("\"\\<>", c)))
			put(text, "\\u%04x", c);
		else
			arrput(*text, c);
	}
	view__append(piece, text);
	view__append(view__of(after), text);
}

char *log_text__wrap(const char *log, enum wrapper wrapper)
{
	const struct form *form = &forms[wrapper];
	char *text = NULL;

	if (wrapper == WRAP_BOM)
		put(&text, "\xef\xbb\xbf");
	for (struct view rest = view__of(log); rest.at < rest.end;) {
		struct view line = { rest.at, view__find(rest, '\n') ?: rest.end };

		rest.at = line.end + (line.end < rest.end);
		view__take_back(&line, "\r");
		while (form->width && view__size(line) > form->width) {
			const char *space =
				memrchr(line.at + 1, ' ', form->width)
					?: memchr(line.at + 1, ' ', view__size(line) - 1);

			if (!space)
				break;
			put_piece(&text, form, (struct view){ line.at, space }, form->cut);
			line.at = space + 1;
		}
		put_piece(&text, form, line, form->after);
	}
	return take(&text);
}

char *log_text__load(const char *path)
{
	struct text_file *file = text_file__new(open(path, O_RDONLY | O_CLOEXEC), path);
	struct error error;
	struct view piece;
	const char *name;
	char *text = NULL;
	int status = text_file__seek(file, 0, &name, &error);

	while (status > 0 && (status = text_file__read(file, &piece, &error)) > 0)
		view__append(piece, &text);
	text_file__free(file);
	return take(&text);
}
