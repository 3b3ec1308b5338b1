/*
 * Several files become runs in two passes. The first reads the start of each, to learn where in
 * which JVM's life it begins. The second reads them whole, each time choosing the file that takes
 * up where the last one stopped, and ending the run when none does.
 */
#include <fts.h>
#include <sys/stat.h>

#include "gclog/scanner.h"
#include "gclog/text_file.h"

#define MAX_FILES 10000
#define SAMPLE_PHASES 8
#define SAMPLE_BYTES (4 << 20)
#define SAMPLE_STEP 4096

/* A path, which may be an archive of many logs. */
struct input {
	char *path;
	struct text_file *file; /* NULL while it is closed */
	bool is_pipe;		/* stays open, since it cannot be opened again */
};

struct member {
	size_t input, index;
	char *name, *family;
	struct position first;
	enum collector collector;
	uint64_t fingerprint; /* of its first phases: equal for copies */
	int sampled;
	bool read;
};

struct file_set {
	struct input *inputs;
	struct member *members;
	struct input *current; /* the only regular file that may be open */
	struct gclog *log;
	struct error *error;
};

static int add_directory(struct file_set *set, const char *path)
{
	FTS *walk = fts_open((char *[]){ (char *)path, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	int status =
		walk ? 0 : fail(set->error, errno, "cannot read %s: %s", path, strerror(errno));

	for (FTSENT *entry; !status && (entry = fts_read(walk));) {
		struct stat target;

		if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
			status = fail(set->error, entry->fts_errno, "cannot read %s: %s",
				      entry->fts_path, strerror(entry->fts_errno));
		else if (arrlen(set->inputs) > MAX_FILES)
			break;
		else if (stat(entry->fts_path, &target) == 0 && S_ISREG(target.st_mode))
			arrput(set->inputs, ((struct input){ .path = xstrdup(entry->fts_path) }));
	}
	if (walk)
		fts_close(walk);
	return status;
}

static int open_file(struct input *input, bool is_stdin, struct error *error)
{
	int fd = is_stdin ? dup(STDIN_FILENO) : open(input->path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return fail(error, errno, "cannot open %s: %s", input->path, strerror(errno));
	input->file = text_file__new(fd, input->path);
	return 0;
}

static const char *name_of(const char *path)
{
	return strcmp(path, "-") == 0 ? "standard input" : path;
}

static int add_path(struct file_set *set, const char *path)
{
	bool is_stdin = strcmp(path, "-") == 0;
	struct stat status;

	if (!is_stdin && stat(path, &status) != 0)
		return fail(set->error, errno, "cannot open %s: %s", path, strerror(errno));
	if (!is_stdin && S_ISDIR(status.st_mode))
		return add_directory(set, path);

	struct input input = { .path = xstrdup(name_of(path)),
			       .is_pipe = is_stdin || !S_ISREG(status.st_mode) };

	arrput(set->inputs, input);
	return input.is_pipe ? open_file(&arrlast(set->inputs), is_stdin, set->error) : 0;
}

static int open_input(struct file_set *set, size_t index)
{
	struct input *before = set->current, *input = &set->inputs[index];

	if (before && before != input && !before->is_pipe) {
		text_file__free(before->file);
		before->file = NULL;
	}
	set->current = input;
	return input->file ? 0 : open_file(input, false, set->error);
}

/* What the files of a rotated set share: their name without numbers and endings. */
static char *family_of(const char *name)
{
	static const char *const endings[] = { ".gz",  ".zst", ".xz",	  ".bz2",
					       ".lz4", ".zip", ".current" };
	struct view text = view__of(name);
	char *family = xcalloc(view__size(text) + 1, 1), *to = family;
	const char *base = strrchr(name, '/') ?: name;

	for (size_t i = 0; i < COUNT_OF(endings); i++)
		view__take_back(&text, endings[i]);
	for (; text.at < text.end; text.at++)
		if (text.at < base || is_letter(*text.at))
			*to++ = *text.at;
	return family;
}

static void sample_phase(void *context, const struct gclog_phase *phase)
{
	struct member *member = context;
	const int64_t marks[] = { phase->wall_ns,	 phase->heap_before,
				  phase->end.uptime.ns,	 phase->start.uptime.ns,
				  phase->start.epoch.ns, phase->end.epoch.ns };

	/* Stalls come in batches that look alike and may have no stamps. */
	if (member->sampled == SAMPLE_PHASES || phase->kind == PHASE_STALL)
		return;
	member->sampled++;
	for (size_t i = 0; i < COUNT_OF(marks); i++)
		member->fingerprint = (member->fingerprint ^ marks[i]) * 0x100000001b3ULL + i + 1;
}

/* A heap dump or a jar that lies beside the logs. A truncated log has its zeros at the start. */
static bool is_binary(struct view text)
{
	while (text.at < text.end && !*text.at)
		text.at++;
	return view__find(view__first(text, 512), 0);
}

/* Returns 1 if the file is worth reading. */
static int sample(struct file_set *set, struct member *member)
{
	struct gclog *log = gclog__new(&(struct gclog_sink){ member, .phase = sample_phase });
	struct view text = { 0 };
	int status = 1;
	bool binary = false;

	for (size_t seen = 0; seen < SAMPLE_BYTES && !binary;) {
		/* Some releases stamp pauses, but not the safepoints between them. */
		if (member->sampled == SAMPLE_PHASES && position__has_time(&log->run.first))
			break;
		if (text.at == text.end &&
		    (status = text_file__read(set->current->file, &text, set->error)) <= 0)
			break;

		size_t size = MIN(view__size(text), SAMPLE_STEP);

		binary = !seen && is_binary(text);
		gclog__feed(log, text.at, size);
		text.at += size;
		seen += size;
	}
	if (!status) {
		scanner__end_file(log);
		run__flush(&log->run);
	}
	member->first = log->run.first;
	member->collector = log->run.facts.collector;
	gclog__free(log);
	return status < 0 ? status : !binary || member->sampled;
}

static int list_members(struct file_set *set, size_t input)
{
	int status = open_input(set, input);
	const char *name;

	if (!status)
		status = text_file__make_seekable(set->current->file, set->error);
	for (size_t index = 0; status >= 0; index++) {
		struct member member = { .input = input, .index = index };

		if ((status = text_file__seek(set->current->file, index, &name, set->error)) <= 0)
			break;
		if (arrlen(set->members) == MAX_FILES)
			return fail(set->error, E2BIG,
				    "more than %d files to read; name the GC logs among them",
				    MAX_FILES);
		status = sample(set, &member);
		if (status > 0) {
			member.name = xstrdup(name);
			member.family = family_of(name);
			arrput(set->members, member);
		}
		/* A file that goes by its own path is no archive, and has no second member. */
		if (name == set->current->path)
			break;
	}
	return MIN(status, 0);
}

/* How far `later` is past `earlier`, on the best clock that both have. */
static int64_t distance(const struct position *earlier, const struct position *later)
{
	const int64_t pairs[][2] = {
		{ earlier->uptime_ns, later->uptime_ns },
		{ earlier->monotonic_ns, later->monotonic_ns },
		{ earlier->epoch_ns, later->epoch_ns },
		{ earlier->gc_id, later->gc_id },
	};

	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		if (pairs[i][0] != UNKNOWN && pairs[i][1] != UNKNOWN)
			return pairs[i][1] - pairs[i][0];
	return UNKNOWN;
}

/* How far apart the two JVMs' births are, in milliseconds. */
static int64_t birth_gap(const struct position *a, const struct position *b)
{
	if (MIN(MIN(a->epoch_ns, a->uptime_ns), MIN(b->epoch_ns, b->uptime_ns)) == UNKNOWN)
		return UNKNOWN;
	return llabs((a->epoch_ns / 2 - a->uptime_ns / 2) - (b->epoch_ns / 2 - b->uptime_ns / 2)) /
	       (MSEC / 2);
}

static bool same_birth(const struct position *a, const struct position *b)
{
	return birth_gap(a, b) != UNKNOWN && birth_gap(a, b) <= 2;
}

DEFINE_ORDER(compare_members, struct member,
	COMPARE(a->first.epoch_ns, b->first.epoch_ns)
		       ?: COMPARE(a->first.uptime_ns, b->first.uptime_ns)
		       ?: COMPARE(a->first.monotonic_ns, b->first.monotonic_ns)
		       ?: COMPARE(a->first.gc_id, b->first.gc_id)
					  ?: strverscmp(a->name, b->name))

enum relation {
	UNRELATED,
	FOLLOWS,
	OVERLAPS
};

/* `rival`: an unread file of the family starts earlier, so `next` may belong to that. */
static enum relation relate(const struct run *run, const struct member *last,
			    const struct member *next, bool rival)
{
	int64_t gap = distance(&run->last, &next->first);
	int64_t birth_ms = birth_gap(&run->last, &next->first);
	bool kin = strcmp(last->family, next->family) == 0;

	if (next->collector && run->facts.collector && next->collector != run->facts.collector &&
	    run->facts.collector != COLLECTOR_CMS)
		return UNRELATED;
	if (gap != UNKNOWN && gap < -MSEC) {
		/* JVMs are often started together, so only the very same birth shows a copy. */
		if (same_birth(&run->last, &next->first) || same_birth(&last->first, &next->first))
			return OVERLAPS;
		if (gap < -20 * MSEC)
			return UNRELATED;
	}
	if (birth_ms != UNKNOWN)
		return birth_ms < (kin ? 2000 + gap / MSEC / 1000 : 100) ? FOLLOWS : UNRELATED;
	if (kin && run->last.gc_id != UNKNOWN && next->first.gc_id != UNKNOWN && rival)
		return llabs(next->first.gc_id - run->last.gc_id) <= 2 ? FOLLOWS : UNRELATED;
	return kin ? FOLLOWS : UNRELATED;
}

/* Chooses the file to read after `last`, and prepares the run for it. */
static struct member *choose_next(struct file_set *set, const struct member *last,
				  int64_t last_phases)
{
	struct run *run = &set->log->run;
	struct member *earliest = NULL;
	bool rival = false;

	run->replay = (struct replay){ 0 };
	arr_each (next, set->members) {
		if (!next->read && next->sampled && next->fingerprint == last->fingerprint) {
			run__flush(run);
			run->replay.phases = last_phases;
			return next;
		}
	}
	arr_each (next, set->members) {
		if (next->read)
			continue;

		enum relation relation = relate(run, last, next, rival);

		if (relation == OVERLAPS) {
			run__flush(run);
			run->replay.by_time = true;
		}
		if (relation != UNRELATED)
			return next;
		rival |= strcmp(last->family, next->family) == 0;
		earliest = earliest ?: next;
	}
	if (earliest) {
		run__restart(run);
		set->log->legacy.depth = 0;
	}
	return earliest;
}

static int read_whole(struct file_set *set, size_t input, size_t index)
{
	struct view text;
	const char *name;
	int status = open_input(set, input)
			     ?: text_file__seek(set->current->file, index, &name, set->error);

	while (status > 0 && (status = text_file__read(set->current->file, &text, set->error)) > 0)
		gclog__feed(set->log, text.at, view__size(text));
	scanner__end_file(set->log);
	return status;
}

static int read_in_order(struct file_set *set)
{
	struct run *run = &set->log->run;
	int status = 0;

	for (size_t i = 0; i < arrlenu(set->inputs) && !status; i++)
		status = list_members(set, i);
	arr_sort(set->members, compare_members);
	for (struct member *member = set->members; member && !status;) {
		int64_t before = run__phase_count(run);

		status = read_whole(set, member->input, member->index);
		member->read = true;
		if (run__is_replaying(run))
			run__flush(run);
		/* What is left of a replay shows that an earlier copy was longer. */
		member = choose_next(set, member,
				     run__phase_count(run) - before + run->replay.phases);
	}
	return status;
}

static int explain_emptiness(const struct file_set *set, const char *name)
{
	const struct gclog_run *facts = &set->log->run.facts;
	char detail[128] = "";

	if (facts->overlong_lines)
		return fail(set->error, ENODATA,
			    "no GC records in %s: lines longer than %d MB were skipped", name,
			    GCLOG_MAX_LINE >> 20);
	if (facts->unread_lines)
		snprintf(detail, sizeof(detail), " (not understood: %.100s)",
			 set->log->run.first_unread);
	return fail(set->error, ENODATA,
		    "no GC records in %s%s; start the JVM with -Xlog:gc*,safepoint:file=gc.log "
		    "(JDK 8: -Xloggc:gc.log -XX:+PrintGCDetails -XX:+PrintGCDateStamps)",
		    name, !*detail && facts->collector ? " that show a duration" : detail);
}

int gclog__read_files(const char *const *paths, size_t count, const struct gclog_sink *sink,
		      struct error *error)
{
	struct file_set set = { .log = gclog__new(sink), .error = error };
	struct run *run = &set.log->run;
	int status = 0;

	for (size_t i = 0; i < count && !status; i++)
		status = add_path(&set, paths[i]);

	bool alone = arrlen(set.inputs) == 1;

	if (!status && alone)
		status = open_input(&set, 0);
	if (!status)
		status = alone && !text_file__is_archive(set.current->file) ? read_whole(&set, 0, 0)
									    : read_in_order(&set);
	/* That warning is printed by default, so it may be all that a user has. */
	bool has_records = run__phase_count(run) || run->alarms.last == WARNING_GC_LOCKER_GAVE_UP;

	if (!status && !has_records)
		status = explain_emptiness(&set, count == 1 ? name_of(paths[0]) : "these files");
	/* Even after an error, so that a sink's last phases are followed by their run. */
	if (has_records)
		run__finish(run);
	arr_each (input, set.inputs) {
		text_file__free(input->file);
		free(input->path);
	}
	arr_each (member, set.members) {
		free(member->name);
		free(member->family);
	}
	arrfree(set.inputs);
	arrfree(set.members);
	gclog__free(set.log);
	return status;
}
