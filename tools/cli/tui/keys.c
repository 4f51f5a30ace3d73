// SPDX-License-Identifier: GPL-2.0
#include <curses.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "cli/tui/screen.h"
#include "util/text.h"

#define KEY_ESCAPE 27
#define KEY_DELETE 127
#define CONTROL(letter) ((letter)&0x1f)

/* The first ten have the keys 1 to 9, and 0. */
static const struct view_type *const views[] = {
	&waits_view,	&top_view,	&memory_view,	&data_view,
	&types_view,	&numa_view,	&tlb_view,	&sharing_view,
	&locks_view,	&branches_view, &summary_view,	&counts_view,
	&annotate_view, &stacks_view,	&timeline_view,
};

static const char *const usual_events[] = {
	"ibs_op:DC_LOAD_LAT",	  "ibs_op:NB_REMOTE_ONLY",
	"ibs_op:L1_L2_DTLB_MISS", "ibs_op:MISPREDICTED_BRANCH",
	"ibs_op:LOCKED",
};

static const char *const sort_orders[] = { "symbol,dso", "srcline,symbol",
					   "pid,comm",	 "cgroup",
					   "data",	 "field",
					   "cpu",	 "node" };

static void ask(struct screen *screen)
{
	screen->is_waiting = true;
	worker__ask(&screen->worker, &screen__place(screen)->query,
		    screen->is_paused);
}

static void show_view(struct screen *screen, const struct view_type *view)
{
	struct place *place = screen__place(screen);

	place->query.view = view;
	*place = (struct place){ .query = place->query };
	ask(screen);
}

static void step_view(struct screen *screen, size_t step)
{
	size_t nth = 0;

	while (nth < ARRAY_SIZE(views) - 1 &&
	       views[nth] != screen__place(screen)->query.view)
		nth++;
	show_view(screen, views[(nth + step) % ARRAY_SIZE(views)]);
}

/* The one after @current in @list; NULL after the last, and the first after NULL. */
static const char *next_of(const char *const *list, size_t nr,
			   const char *current)
{
	for (size_t i = 0; current && i < nr; i++)
		if (!strcmp(list[i], current))
			return i + 1 < nr ? list[i + 1] : NULL;
	return list[0];
}

static void next_event(struct screen *screen)
{
	ARRAY_OF(const char *) events = {};
	struct browser_query *query = &screen__place(screen)->query;

	for (size_t i = 0; i < ARRAY_SIZE(usual_events); i++)
		*array__push(&events) = usual_events[i];
	array__for_each(event, &screen->page.events) {
		bool is_usual = false;

		for (size_t i = 0; i < ARRAY_SIZE(usual_events); i++)
			is_usual |= !strcmp(usual_events[i], *event);
		if (!is_usual)
			*array__push(&events) =
				pool__intern(&screen->pool, *event, SIZE_MAX);
	}
	query->event = next_of(events.at, events.nr, query->event);
	free(events.at);
	show_view(screen, query->view == &waits_view ? &top_view : query->view);
}

static void next_sort_order(struct screen *screen)
{
	struct browser_query *query = &screen__place(screen)->query;

	if (query->view == &top_view)
		query->sort = next_of(sort_orders, ARRAY_SIZE(sort_orders),
				      query->sort ?: sort_orders[0]);
	show_view(screen, &top_view);
}

/*
 * Where Enter leads from a row. A cgroup has processes, those have functions,
 * and data has fields.
 */
static const struct {
	enum narrowing_term term;
	const struct view_type *view;
	const char *sort;
} ways_down[NR_SUBJECTS] = {
	[SUBJECT_TYPE] = { NARROW_TYPE, &types_view, NULL },
	[SUBJECT_DATA] = { NARROW_DATA, &top_view, "field,type" },
	[SUBJECT_SYMBOL] = { NARROW_SYMBOL, &annotate_view, NULL },
	[SUBJECT_PID] = { NARROW_PID, &top_view, NULL },
	[SUBJECT_CGROUP] = { NARROW_CGROUP, &top_view, "pid,comm" },
};

static bool is_narrowed_by(const struct browser_query *query,
			   enum narrowing_term term)
{
	for (size_t i = 0; i < query->nr_narrowings; i++)
		if (query->narrowings[i].term == term)
			return true;
	return false;
}

static void go_down(struct screen *screen)
{
	const struct place *place = screen__place(screen);
	struct browser_query query = place->query;
	const struct screen_line *line;

	if (screen->is_waiting || place->selected >= screen->layout.lines.nr)
		return;
	line = &screen->layout.lines.at[place->selected];
	for (size_t i = 0; i < line->nr_subjects; i++) {
		enum row_subject subject = line->subjects[i].kind;
		const char *name;

		if (is_narrowed_by(&query, ways_down[subject].term))
			continue;
		name = pool__intern(&screen->pool, line->subjects[i].name,
				    SIZE_MAX);
		query.narrowings[query.nr_narrowings++] =
			(struct narrowing_argument){ ways_down[subject].term,
						     name, true };
		query.view = ways_down[subject].view;
		query.sort = ways_down[subject].sort;
		query.function = subject == SUBJECT_SYMBOL ? name :
							     query.function;
		screen->places[++screen->depth] =
			(struct place){ .query = query };
		ask(screen);
		return;
	}
	screen->message = strfmt("Nothing lies below this row.");
}

static void go_back(struct screen *screen)
{
	if (*screen__place(screen)->search) {
		*screen__place(screen)->search = '\0';
	} else if (screen->depth) {
		screen->depth--;
		ask(screen);
	}
}

static void type_search(struct screen *screen, int key)
{
	struct place *place = screen__place(screen);
	size_t len = strlen(place->search);

	if (key == KEY_BACKSPACE || key == KEY_DELETE || key == CONTROL('h')) {
		/* The later bytes of a UTF-8 character are 10xxxxxx. */
		while (len && (place->search[--len] & 0xc0) == 0x80)
			;
	} else if (key == KEY_ESCAPE) {
		len = 0;
	} else if (key >= ' ' && key <= UCHAR_MAX &&
		   len + 1 < sizeof(place->search)) {
		place->search[len++] = (char)key;
	}
	place->search[len] = '\0';
	place->selected = 0;
	screen->is_typing = key != KEY_ESCAPE && key != '\n' &&
			    key != KEY_ENTER;
}

/* Titles and headings are passed over. */
static void move_by(struct screen *screen, long lines)
{
	struct place *place = screen__place(screen);
	long last = (long)screen->layout.lines.nr - 1;
	long at = MAX(MIN((long)place->selected + lines, last), 0);

	while (at > 0 && at < last &&
	       (screen->layout.lines.at[at].kind == LINE_TITLE ||
		screen->layout.lines.at[at].kind == LINE_HEADINGS))
		at += lines < 0 ? -1 : 1;
	place->selected = at;
}

static bool take_movement(struct screen *screen, int key)
{
	const long page = (long)screen->height,
		   all = (long)screen->layout.lines.nr;
	const struct {
		int key, letter;
		long lines;
	} moves[] = {
		{ KEY_DOWN, 'j', 1 },	  { KEY_UP, 'k', -1 },
		{ KEY_NPAGE, ' ', page }, { KEY_PPAGE, 'b', -page },
		{ KEY_END, 'G', all },	  { KEY_HOME, 'g', -all },
	};

	for (size_t i = 0; i < ARRAY_SIZE(moves); i++) {
		if (key == moves[i].key || key == moves[i].letter) {
			move_by(screen, moves[i].lines);
			return true;
		}
	}
	return false;
}

static void take_live_key(struct screen *screen, int key)
{
	if (!screen->source->interval_ns) {
		screen->message = strfmt(
			"That key is for a live run; this is a recording.");
	} else if (key == 'w') {
		worker__save(&screen->worker);
	} else {
		screen->is_paused = !screen->is_paused;
		ask(screen);
	}
}

static void take_command(struct screen *screen, int key)
{
	struct place *place = screen__place(screen);
	size_t nr_orders = screen->layout.most_numbers + 1;

	switch (key) {
	case '0' ... '9':
		show_view(screen, views[key == '0' ? 9 : key - '1']);
		break;
	case '\t':
	case KEY_BTAB:
		step_view(screen, key == '\t' ? 1 : ARRAY_SIZE(views) - 1);
		break;
	case 'e':
		next_event(screen);
		break;
	case 's':
		next_sort_order(screen);
		break;
	case '>':
	case '<':
		place->sort_column = (place->sort_column +
				      (key == '>' ? 1 : nr_orders - 1)) %
				     nr_orders;
		break;
	case KEY_RIGHT:
		place->first_column += place->first_column + 1 <
				       screen->layout.most_columns;
		break;
	case KEY_LEFT:
		place->first_column -= !!place->first_column;
		break;
	case 'a':
		screen->shows_all_rows = !screen->shows_all_rows;
		break;
	case '/':
		screen->is_typing = true;
		break;
	case '\n':
	case KEY_ENTER:
		go_down(screen);
		break;
	case KEY_ESCAPE:
	case KEY_BACKSPACE:
	case KEY_DELETE:
	case CONTROL('h'):
		go_back(screen);
		break;
	case 'p':
	case 'w':
		take_live_key(screen, key);
		break;
	case '?':
	case 'h':
		screen->shows_help = true;
		break;
	case CONTROL('l'):
		clearok(curscr, TRUE);
		break;
	default:
		screen->should_quit = key == 'q';
	}
}

void screen__take_key(struct screen *screen, int key)
{
	free(screen->message);
	screen->message = NULL;
	if (screen->is_typing)
		type_search(screen, key);
	else if (screen->shows_help)
		screen->shows_help = false;
	else if (!take_movement(screen, key))
		take_command(screen, key);
}

void screen__lay_out_help(struct screen *screen, size_t width)
{
	static const char *const keys[] = {
		"Tab, Shift-Tab  the next or the previous view",
		"e               the next event",
		"s               what top adds up by",
		"> <             sort by the next or the previous column",
		"/               search: show only the rows with that text",
		"Enter           down: to a process, a function, its instructions, or fields",
		"Esc, Backspace  back",
		"arrows, j k     move, and scroll columns; also PgUp, PgDn, Home, End",
		"a               all rows of each table, or only its first",
		"p               pause (live)",
		"w               save the recent samples as ibstop-N.data (live)",
		"q               quit",
		"",
	};
	char *names = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		layout__add_text(&screen->layout, keys[i], width);
	for (size_t i = 0; i < 10; i++)
		text__append(&names, ", ", "%zu %s", (i + 1) % 10,
			     views[i]->name);
	layout__add_text(&screen->layout, names, width);
	free(names);
}
