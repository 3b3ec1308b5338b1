#include "gclog/stamps.h"

/* timemillis passed this in 2001; no uptime will. */
#define EPOCH_MILLIS 1000000000000LL
#define MAX_DECORATOR 80
#define MAX_DECORATORS 12

static int two_digits(const char *at)
{
	return is_digit(at[0]) && is_digit(at[1]) ? (at[0] - '0') * 10 + (at[1] - '0') : -1;
}

static bool read_minute(struct clocks *clocks, const char *at)
{
	int century = two_digits(at), year = two_digits(at + 2);
	struct tm date = {
		.tm_year = century * 100 + year - 1900,
		.tm_mon = two_digits(at + 5) - 1,
		.tm_mday = two_digits(at + 8),
		.tm_hour = two_digits(at + 11),
		.tm_min = two_digits(at + 14),
	};

	if (year < 0 || date.tm_mon < 0 || date.tm_mday < 0 || date.tm_hour < 0 ||
	    date.tm_min < 0 || date.tm_year < 70 || date.tm_year > 199)
		return false;
	clocks->minute_s = timegm(&date);
	memcpy(clocks->minute, at, sizeof(clocks->minute));
	return true;
}

/* "+0100", "+01:00" or "Z", in seconds east. */
static int64_t take_zone(struct view *text)
{
	char sign = view__peek(*text, 0);
	size_t size = view__peek(*text, 3) == ':' ? 6 : 5;

	if (view__take(text, "Z"))
		return 0;
	if ((sign != '+' && sign != '-') || view__size(*text) < size)
		return UNKNOWN;

	int hours = two_digits(text->at + 1), minutes = two_digits(text->at + size - 2);

	if (hours < 0 || minutes < 0)
		return UNKNOWN;
	text->at += size;
	return (sign == '-' ? -60 : 60) * (hours * 60 + minutes);
}

static int thousandths(const char *at)
{
	return is_digit(at[0]) && two_digits(at + 1) >= 0 ? (at[0] - '0') * 100 + two_digits(at + 1)
							  : -1;
}

bool clocks__take_date(struct clocks *clocks, struct view *text, struct gclog_time *epoch)
{
	const char *at = text->at;
	bool is_date = view__size(*text) >= 23 && starts_with_date(*text) && is_point(at[19]);
	int millis = is_date ? thousandths(at + 20) : -1;

	if (millis < 0)
		return false;
	if (memcmp(at, clocks->minute, sizeof(clocks->minute)) != 0 && !read_minute(clocks, at))
		return false;
	text->at += 23;

	int64_t seconds = clocks->minute_s + two_digits(at + 17), zone = take_zone(text);

	if (zone != UNKNOWN) {
		clocks->utc_offset_s = zone;
		seconds -= zone;
	}
	*epoch = (struct gclog_time){ seconds * SECOND + millis * MSEC, MSEC };
	return true;
}

struct gclog_time rounded_uptime(int64_t ns)
{
	return ns ? (struct gclog_time){ ns - MSEC / 2, MSEC } : (struct gclog_time){ 0, MSEC / 2 };
}

/* A time, a number, a level or tags. */
static bool can_lead(struct view text)
{
	if (starts_with_date(text))
		return true;
	if (view__take_decimal(&text) == UNKNOWN && view__take_integer(&text) == UNKNOWN)
		return view__peek(text, 0) >= 'a' && view__peek(text, 0) <= 'z';
	view__trim_back(&text);
	return !view__size(text) || view__is(text, "s") || view__is(text, "ms") ||
	       view__is(text, "ns");
}

struct view decorators__find(struct view line)
{
	struct view rest = line;
	bool sure = false;

	for (int count = 0; count < MAX_DECORATORS && view__peek(rest, 0) == '['; count++) {
		const char *close = memchr(rest.at, ']', MIN(view__size(rest), MAX_DECORATOR));

		if (!close)
			return (struct view){ line.at, line.at };
		/* A host name can be anything, so it is known by what follows it. */
		sure = sure || view__starts(rest, "[info") ||
		       (rest.at == line.at && can_lead((struct view){ rest.at + 1, close }));
		rest.at = close + 1;
	}
	return (struct view){ line.at, sure || view__starts(rest, " GC(") ? rest.at : line.at };
}

/* The last decorator, without its brackets and padding. */
static struct view take_last(struct view *brackets)
{
	const char *open = memrchr(brackets->at, '[', view__size(*brackets));

	if (!open || open + 1 == brackets->end)
		return (struct view){ brackets->at, brackets->at };

	struct view inside = { open + 1, brackets->end - 1 };

	brackets->end = open;
	view__trim_back(&inside);
	return inside;
}

static bool is_verbose(struct view level)
{
	return view__is(level, "debug") || view__is(level, "trace");
}

static bool is_level(struct view level)
{
	return view__is(level, "info") || is_verbose(level) || view__is(level, "warning") ||
	       view__is(level, "error");
}

struct decorators decorators__classify(struct view brackets)
{
	/* This is every line of -Xlog:gc. */
	if (view__ends(brackets, "[info][gc]"))
		return (struct decorators){ true, true, { brackets.end - 3, brackets.end - 1 } };

	struct view last = take_last(&brackets), none = { last.at, last.at };

	if (is_level(last) || !is_letter(view__peek(last, 0)))
		return (struct decorators){ !is_verbose(last), true, none };

	struct view level = take_last(&brackets);
	bool ours = view__is(last, "gc") || view__starts(last, "gc,") ||
		    view__starts(last, "safepoint");

	/* With no level before it, a lone word may be the host's name. */
	if (!ours && !is_level(level) && !view__find(last, ','))
		return (struct decorators){ true, true, none };
	return (struct decorators){ !is_verbose(level), ours, last };
}

/* timenanos and uptimenanos look alike: only their order, or their size, tells them apart. */
static void place_nanos(struct clocks *clocks, const int64_t *nanos, size_t count,
			struct gclog_stamp *stamp)
{
	if (count == 1 && clocks->lone_nanos == NANOS_UNSEEN) {
		int64_t uptime = stamp->uptime.ns == UNKNOWN ? 0 : stamp->uptime.ns;

		clocks->lone_nanos =
			nanos[0] - uptime < 2 * SECOND ? NANOS_UPTIME : NANOS_MONOTONIC;
	}
	if (count == 2 || clocks->lone_nanos == NANOS_MONOTONIC)
		stamp->monotonic = (struct gclog_time){ nanos[0], 0 };
	if (count == 2 || clocks->lone_nanos == NANOS_UPTIME)
		stamp->uptime = (struct gclog_time){ nanos[count - 1], 0 };
}

void decorators__read(struct clocks *clocks, struct view brackets, struct gclog_stamp *stamp)
{
	int64_t nanos[2], ids[2];
	size_t nano_count = 0, id_count = 0;

	*stamp = (struct gclog_stamp)NO_STAMP;
	while (view__take(&brackets, "[")) {
		struct view start = brackets;
		int64_t number = UNKNOWN;

		if (stamp->epoch.ns != UNKNOWN || !starts_with_date(brackets) ||
		    !clocks__take_date(clocks, &brackets, &stamp->epoch))
			number = view__take_integer(&brackets);

		char next = view__peek(brackets, 0);

		if (number == UNKNOWN) {
			if (view__starts(brackets, "info") || view__starts(brackets, "gc"))
				break;
		} else if (is_point(next)) {
			int64_t ns = view__take_time(&start, SECOND);

			if (ns != UNKNOWN && view__take(&start, "s"))
				stamp->uptime = rounded_uptime(ns);
			brackets = start;
		} else if (view__take(&brackets, "ms")) {
			struct gclog_time *time =
				number >= EPOCH_MILLIS ? &stamp->epoch : &stamp->uptime;

			if (time->ns == UNKNOWN && number < (int64_t)(MAX_NUMBER / MSEC))
				*time = (struct gclog_time){ number * MSEC, MSEC };
		} else if (view__take(&brackets, "ns") && nano_count < 2) {
			nanos[nano_count++] = number;
		} else if ((next == ']' || next == ' ') && id_count < 2) {
			ids[id_count++] = number;
		}
		while (brackets.at < brackets.end && *brackets.at++ != ']')
			continue;
	}
	if (nano_count)
		place_nanos(clocks, nanos, nano_count, stamp);
	/* A lone number may as well be the tid. */
	if (id_count == 2)
		clocks->pid = ids[0];
}

int64_t stamps__between(const struct gclog_stamp *start, const struct gclog_stamp *end)
{
	if (start->uptime.ns != UNKNOWN && end->uptime.ns >= start->uptime.ns)
		return end->uptime.ns - start->uptime.ns;
	if (start->monotonic.ns != UNKNOWN && end->monotonic.ns >= start->monotonic.ns)
		return end->monotonic.ns - start->monotonic.ns;
	if (start->epoch.ns != UNKNOWN && end->epoch.ns >= start->epoch.ns)
		return end->epoch.ns - start->epoch.ns;
	return UNKNOWN;
}

static struct gclog_time earlier(struct gclog_time time, int64_t ns)
{
	if (time.ns != UNKNOWN)
		time.ns = MAX(time.ns - ns, 0);
	return time;
}

struct gclog_stamp stamp__earlier(const struct gclog_stamp *stamp, int64_t ns)
{
	return (struct gclog_stamp){ earlier(stamp->monotonic, ns), earlier(stamp->uptime, ns),
				     earlier(stamp->epoch, ns) };
}

static const bool in_stamp[256] = {
	['0' ... '9'] = true, ['.'] = true, [','] = true, [':'] = true, [' '] = true,
	['-'] = true,	      ['+'] = true, ['T'] = true, ['#'] = true, ['Z'] = true,
};

const char *legacy_stamps__end(struct view line)
{
	const char *end = line.at;

	for (struct view rest = line; view__size(rest) && in_stamp[(unsigned char)*rest.at];)
		if (view__take(&rest, ": "))
			end = rest.at;
		else
			rest.at++;
	return end;
}

const char *legacy_stamps__find(struct view text)
{
	/* Room for the stamps of three threads. */
	const char *at = text.end, *limit = text.end - MIN(view__size(text), 150);

	while (at > limit && in_stamp[(unsigned char)at[-1]])
		at--;
	while (at < text.end && !is_digit(*at) && *at != '#')
		at++;
	return at;
}

int64_t legacy_stamps__read(struct clocks *clocks, struct view text, struct gclog_stamp *stamp)
{
	int64_t gc_id = UNKNOWN;

	*stamp = (struct gclog_stamp)NO_STAMP;
	while (text.at < text.end) {
		if (view__take(&text, "#")) {
			gc_id = view__take_integer(&text);
		} else if (!is_digit(*text.at)) {
			text.at++;
		} else if (!starts_with_date(text) ||
			   !clocks__take_date(clocks, &text, &stamp->epoch)) {
			int64_t seconds = view__take_integer(&text);

			if (seconds == UNKNOWN || seconds > SECOND)
				break;
			if (view__size(text) < 4 || !is_point(*text.at) ||
			    thousandths(text.at + 1) < 0)
				continue;
			/* Exactly three places: the next stamp may follow with nothing between. */
			if (view__peek(text, 4) != ' ')
				stamp->uptime = rounded_uptime(seconds * SECOND +
							       thousandths(text.at + 1) * MSEC);
			text.at += 4;
		}
	}
	return gc_id;
}
