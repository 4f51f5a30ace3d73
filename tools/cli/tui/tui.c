// SPDX-License-Identifier: GPL-2.0
#include <curses.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/tui/screen.h"
#include "util/escape.h"
#include "util/text.h"

/* Last, as it makes a macro of each capability's name. */
#include <term.h>
#undef lines

#define POLL_MS 100
#define ESCAPE_DELAY_MS 50
#define HEADER_LINES 2
#define TABLE_HEAD_LINES 2
#define TABLE_ROWS_MIN 3
#define TITLE_COLOUR 1

void tui__check_terminal(void)
{
	int found;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die("the screens need a terminal; for a pipe or a file, use `ibstop --batch`, or ibsreport without --tui");
	if (setupterm(NULL, STDOUT_FILENO, &found) != OK || !cursor_address)
		die("TERM names no terminal that can draw screens; try TERM=xterm");
	del_curterm(cur_term);
}

static void mask_signals(int how)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGWINCH);
	sigaddset(&set, SIGTSTP);
	pthread_sigmask(how, &set, NULL);
}

void tui__block_signals(void)
{
	mask_signals(SIG_BLOCK);
}

static void restore_terminal(void)
{
	if (!isendwin())
		endwin();
}

static void restore_and_raise(int number)
{
	restore_terminal();
	raise(number);
}

static void start_terminal(void)
{
	static const int fatal[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGILL,
				     SIGABRT, SIGBUS,  SIGFPE,	SIGUSR1,
				     SIGSEGV, SIGUSR2, SIGALRM, SIGTERM,
				     SIGXCPU };
	const struct sigaction action = { .sa_handler = restore_and_raise,
					  .sa_flags = SA_RESETHAND };

	initscr();
	atexit(restore_terminal);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		sigaction(fatal[i], &action, NULL);
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	timeout(POLL_MS);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	if (wants_colour(stdout) && has_colors() && start_color() == OK &&
	    use_default_colors() == OK)
		init_pair(TITLE_COLOUR, COLOR_CYAN, -1);
	mask_signals(SIG_UNBLOCK);
}

/* Frees @text. The last cell of a line is left alone, as writing it may scroll. */
static void draw_line(int y, attr_t attributes, char *text)
{
	char *fitted = fit_text(text, MAX(COLS - 1, 0), false);

	attrset(attributes);
	mvaddstr(y, 0, fitted);
	free(fitted);
	free(text);
}

static void draw_header(struct screen *screen)
{
	const struct browser_query *query = &screen__place(screen)->query;
	const struct browser_page *page = &screen->page;
	struct tui_source *source = screen->source;
	char *title = NULL, *cost;

	text__append(&title, "", "%s%s", screen->is_paused ? "PAUSED  " : "",
		     query->view->title);
	if (query->event)
		text__append(&title, ": ", "%s", query->event);
	for (size_t i = 0; i < query->nr_narrowings; i++)
		text__append(&title, " > ", "%s", query->narrowings[i].text);
	text__append(&title, "  ", "(%s)", source->browser->path);
	draw_line(0, A_REVERSE, title);

	cost = source->describe_cost ? source->describe_cost(source) : NULL;
	draw_line(1, A_NORMAL,
		  strfmt("%" PRIu64 " samples in %.1f s, %" PRIu64 " lost%s%s",
			 page->samples, page->seconds, page->lost,
			 cost ? "; " : "", cost ?: ""));
	free(cost);
}

static char *footer_text(struct screen *screen)
{
	const char *search = screen__place(screen)->search;

	if (screen->message)
		return strfmt("%s", screen->message);
	if (screen->is_typing || *search)
		return strfmt("/%s%s", search,
			      screen->is_typing ? "_" : "  (Esc clears it)");
	if (screen->shows_help)
		return strfmt("Any key returns.");
	return strfmt(
		"?:keys  Tab:view  e:event  s,<,>:sort  /:search  Enter:down  Esc:back  q:quit");
}

static size_t rows_per_table(const struct screen *screen)
{
	size_t nr = 0;

	array__for_each(table, &screen->page.doc.tables)
		nr += table__rows(*table) &&
		      !((*table)->flags & TABLE_DATA_ONLY);
	if (nr < 2 || screen->shows_all_rows)
		return SIZE_MAX;
	return MAX(screen->height / nr, TABLE_ROWS_MIN + TABLE_HEAD_LINES) -
	       TABLE_HEAD_LINES;
}

static void lay_out(struct screen *screen)
{
	struct place *place = screen__place(screen);
	struct layout_options options = { MAX(COLS - 1, 1), 0,
					  place->first_column,
					  place->sort_column, place->search };

	screen->height = MAX(LINES - HEADER_LINES - 1, 1);
	options.rows_per_table = rows_per_table(screen);
	layout__exit(&screen->layout);
	if (screen->shows_help)
		screen__lay_out_help(screen, options.width);
	else if (screen->is_waiting)
		layout__add_text(
			&screen->layout,
			"Reading the samples, and the symbols that they need...",
			options.width);
	else
		layout__add_document(&screen->layout, &screen->page.doc,
				     &options);
}

static void keep_selection_in_sight(struct screen *screen)
{
	const struct screen_line *lines = screen->layout.lines.at;
	struct place *place = screen__place(screen);
	size_t nr = screen->layout.lines.nr;

	place->selected = MIN(place->selected, MAX(nr, 1) - 1);
	while (place->selected + 1 < nr &&
	       (lines[place->selected].kind == LINE_TITLE ||
		lines[place->selected].kind == LINE_HEADINGS))
		place->selected++;
	place->top = MIN(place->top, MAX(place->selected, TABLE_HEAD_LINES) -
					     TABLE_HEAD_LINES);
	place->top = MAX(place->top, MAX(place->selected + 1, screen->height) -
					     screen->height);
}

static void draw(struct screen *screen)
{
	const attr_t styles[] = { [LINE_TITLE] = A_BOLD |
						 COLOR_PAIR(TITLE_COLOUR),
				  [LINE_HEADINGS] = A_BOLD,
				  [LINE_ROW] = A_NORMAL };
	bool has_selection = !screen->shows_help && !screen->is_waiting;
	const struct place *place = screen__place(screen);
	size_t top;

	lay_out(screen);
	if (has_selection)
		keep_selection_in_sight(screen);
	top = has_selection ? place->top : 0;
	erase();
	draw_header(screen);
	for (size_t i = top;
	     i < MIN(screen->layout.lines.nr, top + screen->height); i++) {
		const struct screen_line *line = &screen->layout.lines.at[i];

		draw_line((int)(HEADER_LINES + i - top),
			  has_selection && i == place->selected ?
				  A_REVERSE :
				  styles[line->kind],
			  strfmt("%s", line->text));
	}
	draw_line(LINES - 1, A_BOLD, footer_text(screen));
	refresh();
}

static bool has_hung_up(void)
{
	struct pollfd input = { .fd = STDIN_FILENO };

	return poll(&input, 1, 0) > 0;
}

bool tui__run(struct tui_source *source)
{
	/* a worker that is left running still uses it */
	static struct screen screen;
	bool has_changed = true;

	screen = (struct screen){ .source = source,
				  .places[0].query = source->query,
				  .is_waiting = true };
	worker__start(&screen.worker, source);
	start_terminal();
	while (!screen.should_quit && !has_hung_up() &&
	       !(source->has_ended && source->has_ended(source))) {
		int key;

		if (has_changed)
			draw(&screen);
		key = getch();
		has_changed =
			worker__take_message(&screen.worker, &screen.message) ||
			key != ERR;
		if (key != ERR && key != KEY_RESIZE) {
			screen__take_key(&screen, key);
		} else if (worker__take_page(&screen.worker, &screen.page)) {
			screen.is_waiting = false;
			has_changed = true;
		}
	}
	restore_terminal();
	layout__exit(&screen.layout);
	browser_page__exit(&screen.page);
	free(screen.message);
	return worker__stop(&screen.worker);
}
