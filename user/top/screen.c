#include "top/screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "render/palette.h"
#include "render/text/layout.h"

#define ESCAPE 27
#define NAME_COLUMNS 17
#define FIGURE_COLUMNS 36 /* the four columns to the right of a thread's bar */
#define CULPRIT_ROWS 2

#define CAUSE_PAIR(cause) ((short)(1 + (cause)))
#define STATE_PAIR(state) ((short)(1 + CAUSE_COUNT + (state)))
#define SEVERITY_PAIR(severity) STATE_PAIR(STATE_COUNT + (severity))

/* Bars can be read without colour. */
static const char state_marks[STATE_COUNT] = { '#', '=', '!', '.', '~', '?' };

bool screen__open(struct screen *screen)
{
	const char *no_colour = getenv("NO_COLOR");

	setlocale(LC_CTYPE, "");
	screen->terminal = newterm(NULL, stdout, stdin);
	if (!screen->terminal)
		return false;
	if (!tigetstr("cup")) {
		screen__close(screen);
		return false;
	}
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(50);
	/* Until colour is started, curses ignores the pairs. */
	if ((no_colour && *no_colour) || tigetnum("colors") < 256 || start_color() != OK ||
	    use_default_colors() != OK)
		return true;
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		init_pair(CAUSE_PAIR(cause), causes[cause].colour.xterm, -1);
	for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++) {
		struct colour colour = palette__severity(severity)->colour;

		init_pair(SEVERITY_PAIR(severity), palette__ink(colour.rgb).xterm, colour.xterm);
	}
	for (enum state state = 0; state < STATE_COUNT; state++)
		init_pair(STATE_PAIR(state), palette__state(state)->xterm, -1);
	return true;
}

void screen__close(struct screen *screen)
{
	arrfree(screen->open_phase.threads);
	endwin();
	delscreen(screen->terminal);
	screen->terminal = NULL;
}

void screen__resize(void)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resizeterm(size.ws_row, size.ws_col);
	clearok(curscr, TRUE);
}

/* Writes at the cursor, and stops at the edge instead of wrapping. */
static void PRINTF_LIKE(2) put(attr_t attributes, const char *format, ...)
{
	char text[1024];
	va_list args;
	int room = COLS - 1 - getcurx(stdscr);

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	attrset(attributes);
	addnstr(text, (int)text__fitting(text, sizeof(text) - 1, room));
	attrset(A_NORMAL);
}

/* Moves to the start of the next row, unless that is the last, which the keys have. */
static bool next_row(int *row)
{
	if (*row >= LINES - 1)
		return false;
	move((*row)++, 0);
	clrtoeol();
	return true;
}

static void put_cause(enum cause cause)
{
	put(cause == CAUSE_NONE ? A_NORMAL : A_BOLD | COLOR_PAIR(CAUSE_PAIR(cause)), "%s",
	    causes[cause].name);
}

static void put_marks(attr_t attributes, char mark, int count)
{
	for (int i = 0; i < count; i++)
		put(attributes, "%c", mark);
}

static void draw_thread(const struct board_thread *thread)
{
	int width = MAX(COLS - 2 - NAME_COLUMNS - FIGURE_COLUMNS, 1), drawn = 0;
	int64_t total_ns = 0, so_far_ns = 0;

	for (enum state state = 0; state < STATE_COUNT; state++)
		total_ns += thread->ns[state];
	put(A_NORMAL, "%s ", layout__fit(thread->name, NAME_COLUMNS).text);
	for (enum state state = 0; total_ns && state < STATE_COUNT; state++) {
		so_far_ns += thread->ns[state];
		int end = (int)((double)so_far_ns / (double)total_ns * width + 0.5);

		put_marks(COLOR_PAIR(STATE_PAIR(state)), state_marks[state], end - drawn);
		drawn = end;
	}
	put_marks(A_NORMAL, ' ', width - drawn);
	for (enum state state = STATE_ON_CPU; state <= STATE_BLOCKED; state++)
		put(A_NORMAL, "%9s",
		    total_ns > thread->ns[STATE_UNKNOWN] ? duration(thread->ns[state]).text : "-");
}

static void draw_threads(const struct board_thread *threads, int rows, int *row)
{
	static const char *const titles[] = { "on CPU", "queued", "thrott", "blocked" };
	int count = (int)arrlen(threads);

	if (!next_row(row))
		return;
	put(A_BOLD, "GC THREADS");
	if (count > rows)
		put(A_NORMAL, " (busiest %d of %d)", rows, count);
	put_marks(A_NORMAL, ' ', COLS - 1 - FIGURE_COLUMNS - getcurx(stdscr));
	for (enum state state = STATE_ON_CPU; state <= STATE_BLOCKED; state++)
		put(A_BOLD | COLOR_PAIR(STATE_PAIR(state)), "%*c%s", 9 - (int)strlen(titles[state]),
		    state_marks[state], titles[state]);
	for (int i = 0; i < MIN(count, rows) && next_row(row); i++)
		draw_thread(&threads[i]);
}

/* As many as fit on the row, each as a share of `whole_ns` or, if that is 0, as a time. */
static void put_shares(const struct board_share *shares, ptrdiff_t count, int64_t whole_ns)
{
	for (const struct board_share *share = shares; count-- && share->ns; share++) {
		struct figure amount = whole_ns ? percent((double)share->ns / (double)whole_ns)
						: duration(share->ns);
		char *text = xasprintf("  %s %s", amount.text, share->name);

		if (share->pid > 0)
			text__append(&text, " (%" PRId64 ")", share->pid);
		else if (share->pid == SEVERAL_PIDS)
			text__append(&text, " (several)");
		if (share != shares && getcurx(stdscr) + layout__width(text) >= COLS)
			count = 0;
		else
			put(A_NORMAL, "%s", text);
		free(text);
	}
}

static void draw_culprits(const struct board *board, const struct board_jvm *jvm, int *row)
{
	if (next_row(row)) {
		put(A_BOLD, "HELD THE GC UP, 10 s");
		if (arrlen(jvm->culprits))
			put_shares(jvm->culprits, arrlen(jvm->culprits), 0);
		else
			put(A_NORMAL, "  nobody");
	}
	if (arrlen(board->busiest) && next_row(row)) {
		put(A_BOLD, "TAKING THE CPU NOW  ");
		put_shares(board->busiest, arrlen(board->busiest), board->interval_ns);
	}
}

static void draw_jvms(const struct board *board, ptrdiff_t chosen, int *row)
{
	int rows = MAX(LINES / 5, 1), name = MAX(MIN(COLS - 65, 50), 8);
	ptrdiff_t first = MAX(chosen - rows + 1, 0);

	if (next_row(row))
		put(A_BOLD, "%-10s%8s %-*s %7s %7s %6s  %s", " LAST 10 s", "PID", name, "JVM",
		    "STOPPED", "STALLED", "DENIED", "CAUSE");
	for (ptrdiff_t i = first; i < MIN(arrlen(board->jvms), first + rows) && next_row(row);
	     i++) {
		const struct board_jvm *jvm = &board->jvms[i];
		const struct judgement *judgement = &jvm->judgement;

		put(A_BOLD, "%c", i == chosen ? '>' : ' ');
		put(A_BOLD | COLOR_PAIR(SEVERITY_PAIR(judgement->severity)), "%-7s",
		    palette__severity(judgement->severity)->label);
		put(i == chosen ? A_BOLD : A_NORMAL, "%10" PRId64 " %s %7s %7s %6s  ", jvm->pid,
		    layout__fit(jvm->name, name).text,
		    judgement__share(judgement, judgement->harm.stopped_ns).text,
		    judgement__share(judgement, judgement->harm.stalled_ns).text,
		    judgement__share(judgement, judgement->harm.denied_ns).text);
		put_cause(judgement->cause);
	}
}

static void draw_chosen(const struct board_jvm *jvm, int *row)
{
	if (!next_row(row))
		return;
	if (jvm->collector)
		put(A_NORMAL, "%s   ", collectors[jvm->collector].title);
	if (jvm->heap.live_bytes != UNKNOWN)
		put(A_NORMAL, "heap %s live of %s   ", byte_size(jvm->heap.live_bytes).text,
		    byte_size(jvm->heap.limit_bytes).text);
	put(A_NORMAL, "last second: %s", counted(jvm->pauses, "pause").text);
	if (jvm->longest_ns)
		put(A_NORMAL, ", longest stop %s", duration(jvm->longest_ns).text);
}

static ptrdiff_t chosen_jvm(const struct screen *screen, const struct board *board)
{
	arr_each (jvm, board->jvms)
		if (jvm->pid == screen->pid)
			return jvm - board->jvms;
	return 0;
}

/* -1 if the JVM has no phases. */
static ptrdiff_t chosen_phase(const struct screen *screen, const struct board_jvm *jvm)
{
	ptrdiff_t last = arrlen(jvm->phases) - 1;

	if (!screen->serial || last < 0)
		return last;
	return MIN(MAX(screen->serial - jvm->phases[0].serial, 0), last);
}

static void draw_phases(const struct screen *screen, const struct board_jvm *jvm, int *row)
{
	ptrdiff_t chosen = chosen_phase(screen, jvm);
	int rows = LINES - 2 - *row, name = MAX(MIN(COLS - 45, 60), 8);

	if (next_row(row))
		put(A_BOLD, "%-*s %8s  %s", 14 + name, "LATEST PHASES", "WALL", "CAUSE");
	if (chosen < 0 && next_row(row))
		put(A_NORMAL, " none yet");
	for (ptrdiff_t i = MIN(arrlen(jvm->phases) - 1, chosen + rows - 1); i >= 0 && next_row(row);
	     i--) {
		const struct board_phase *phase = &jvm->phases[i];

		put(i == chosen ? A_REVERSE : A_NORMAL, "%c%-12.12s %s %8s",
		    i == chosen ? '>' : ' ', phase->time.text, layout__fit(phase->name, name).text,
		    duration(phase->wall_ns).text);
		put(A_NORMAL, "  ");
		put_cause(phase->cause);
	}
}

static void draw_overview(const struct screen *screen, const struct board *board, int *row)
{
	if (!arrlen(board->jvms)) {
		if (next_row(row))
			put(A_NORMAL,
			    board->interval_ns
				    ? "No JVM is running. One that starts will appear here."
				    : "Starting...");
		return;
	}
	ptrdiff_t chosen = chosen_jvm(screen, board);
	const struct board_jvm *jvm = &board->jvms[chosen];

	draw_jvms(board, chosen, row);
	next_row(row);
	draw_chosen(jvm, row);
	draw_threads(jvm->threads, MAX((LINES - *row - CULPRIT_ROWS - 5) / 2, 1), row);
	next_row(row);
	draw_culprits(board, jvm, row);
	next_row(row);
	draw_phases(screen, jvm, row);
}

static void draw_wrapped(const char *text, int *row)
{
	while (*text && next_row(row)) {
		do {
			int length = (int)strcspn(text, " ");

			put(A_NORMAL, "%.*s ", length, text);
			text += length + strspn(text + length, " ");
		} while (*text && getcurx(stdscr) + (int)strcspn(text, " ") < COLS - 1);
	}
}

static void draw_open_phase(const struct board_phase *phase, int *row)
{
	if (next_row(row))
		put(A_BOLD, "%s  %s   %s", phase->time.text, phase->name,
		    duration(phase->wall_ns).text);
	if (phase->undisturbed_ns != UNKNOWN && phase->cause != CAUSE_NONE)
		put(A_NORMAL, ", about %s if undisturbed", duration(phase->undisturbed_ns).text);
	next_row(row);
	for (enum cause part = 0; part < PART_COUNT; part++) {
		if (phase->parts[part] <= phase->wall_ns / 200 || !next_row(row))
			continue;
		put(A_NORMAL, "  %-24s %9s  ", causes[part].title,
		    duration(phase->parts[part]).text);
		put(COLOR_PAIR(CAUSE_PAIR(part)), "%s",
		    layout__bar(phase->parts[part], phase->wall_ns).text);
	}
	next_row(row);
	if (phase->blames[0].ns && next_row(row)) {
		put(A_BOLD, "HELD UP BY");
		put_shares(phase->blames, BOARD_BLAMES, 0);
	}
	draw_wrapped(phase->reading, row);
	if (*phase->reading || phase->blames[0].ns)
		next_row(row);
	draw_threads(phase->threads, MAX(LINES - 2 - *row, 1), row);
}

void screen__draw(struct screen *screen, const struct board *board)
{
	int row = 1;

	erase();
	if (screen->opened)
		draw_open_phase(&screen->open_phase, &row);
	else
		draw_overview(screen, board, &row);
	move(0, 0);
	put(A_REVERSE, "%-*s", MIN(COLS, 1000), screen->status);
	move(LINES - 1, 0);
	if (*screen->message)
		put(A_BOLD, "%s", screen->message);
	else if (screen->opened)
		put(A_NORMAL, "Enter back   s save a recording   q quit");
	else
		put(A_NORMAL,
		    "Tab JVM   Up/Down phase   w worst   Enter open   s save a recording   q quit");
	refresh();
}

static void open_phase(struct screen *screen, const struct board_phase *phase)
{
	screen->opened = true;
	arrfree(screen->open_phase.threads);
	screen->open_phase = *phase;
	screen->open_phase.threads = arr_copy(phase->threads);
}

static bool is_enter(int key)
{
	return key == '\n' || key == '\r' || key == KEY_ENTER;
}

static void navigate(struct screen *screen, const struct board *board, int key)
{
	ptrdiff_t count = arrlen(board->jvms), at = chosen_jvm(screen, board);
	const struct board_jvm *jvm = &board->jvms[at];
	ptrdiff_t chosen = chosen_phase(screen, jvm);
	int step = 0;

	if (key == '\t' || key == KEY_RIGHT)
		step = 1;
	else if (key == KEY_BTAB || key == KEY_LEFT)
		step = -1;
	screen->pid = board->jvms[(at + count + step) % count].pid;
	if (step || key == ESCAPE || key == KEY_HOME)
		screen->serial = 0;
	if (chosen < 0)
		return;
	const struct board_phase *phase = &jvm->phases[chosen];

	if (is_enter(key)) {
		open_phase(screen, phase);
	} else if (key == KEY_DOWN || key == 'j') {
		screen->serial = phase->serial - (chosen > 0);
	} else if (key == KEY_UP || key == 'k') {
		screen->serial = chosen + 2 < arrlen(jvm->phases) ? phase->serial + 1 : 0;
	} else if (key == 'w') {
		arr_each (other, jvm->phases)
			if (badness__exceeds(other->badness, phase->badness))
				phase = other;
		screen->serial = phase->serial;
	}
}

int screen__read_keys(struct screen *screen, const struct board *board)
{
	for (int key; (key = getch()) != ERR;) {
		if (key == KEY_RESIZE)
			continue;
		*screen->message = '\0';
		if (key == 'q' || key == 's')
			return key;
		if (screen->opened && (is_enter(key) || key == ESCAPE || key == KEY_LEFT))
			screen->opened = false;
		else if (!screen->opened && arrlen(board->jvms))
			navigate(screen, board, key);
	}
	return 0;
}
