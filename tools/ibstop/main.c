// SPDX-License-Identifier: GPL-2.0
/* ibstop: what a busy host waits for, live. */
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "ibstop.h"
#include "util/clock.h"
#include "util/log.h"

#define BATCH_POLL_US 20000
#define MESSAGES_HELD 20

/* What the library says while the screen is up waits until it is down. */
static struct {
	pthread_mutex_t lock;
	bool is_on;
	char *texts[MESSAGES_HELD];
	size_t nr;
} held_messages = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void take_message(const char *text)
{
	pthread_mutex_lock(&held_messages.lock);
	if (!held_messages.is_on)
		message("%s", text);
	else if (held_messages.nr < MESSAGES_HELD)
		held_messages.texts[held_messages.nr++] = must(strdup(text));
	pthread_mutex_unlock(&held_messages.lock);
}

static void hold_messages(bool is_on)
{
	pthread_mutex_lock(&held_messages.lock);
	held_messages.is_on = is_on;
	for (size_t i = 0; i < held_messages.nr; i++) {
		message("%s", held_messages.texts[i]);
		free(held_messages.texts[i]);
	}
	held_messages.nr = 0;
	pthread_mutex_unlock(&held_messages.lock);
}

static char *describe_cost(struct tui_source *source)
{
	const struct measured_cost *cost = &((struct ibstop *)source)->cost;

	return strfmt("cost: %llu interrupts/s, %.1f%% of a CPU",
		      (u64)cost->interrupts_per_second,
		      (double)cost->cpu_percent);
}

static bool has_ended(struct tui_source *source)
{
	return ((struct ibstop *)source)->has_ended;
}

static void print_interval(struct ibstop *top, struct browser_page *page,
			   double time)
{
	struct table *table = document__add_table(
		&page->doc, "interval", NULL, TABLE_RECORD | TABLE_DATA_ONLY);
	char *cost = describe_cost(&top->source);

	table__column(table, "time", "", 0);
	table__column(table, "samples", "", 0);
	table__column(table, "lost", "", 0);
	table__column(table, "interrupts_per_second", "", 0);
	table__column(table, "cpu_percent", "", 0);
	table__number(table, time);
	table__count(table, page->samples);
	table__count(table, page->lost);
	table__count(table, top->cost.interrupts_per_second);
	table__number(table, top->cost.cpu_percent);
	if (top->is_json) {
		document__note_rows_left_out(&page->doc);
		document__print_json_line(&page->doc, stdout);
	} else {
		printf("At %.1f s: %" PRIu64 " samples, %" PRIu64
		       " lost; %s\n\n",
		       time, page->samples, page->lost, cost);
		document__print_text(&page->doc, stdout);
		putchar('\n');
	}
	free(cost);
}

static int print_intervals(struct ibstop *top)
{
	uint64_t start_ns = clock__now_ns(), due_ns = 0;
	bool is_last = false;

	for (u64 nr = 1; !is_last; nr++) {
		struct browser_page page = {};
		int err;

		due_ns = roundup(MAX(clock__now_ns() - start_ns, due_ns) + 1,
				 top->source.interval_ns);
		while (!top->has_ended && clock__now_ns() - start_ns < due_ns)
			usleep(BATCH_POLL_US);
		is_last = top->has_ended || nr == top->iterations;
		top->browser.has_ended = top->has_ended;
		err = browser__render_next(&top->browser, &top->source.query,
					   &page);
		if (err)
			message("%s", page.doc.notes.at[0]);
		else
			print_interval(top, &page,
				       (double)(clock__now_ns() - start_ns) /
					       NS_PER_SECOND);
		browser_page__exit(&page);
		/* A reader such as head(1) may leave when it has had enough. */
		if (err || fflush(stdout))
			return err ? EXIT_FAILURE :
			       errno == EPIPE ?
				     EXIT_SUCCESS :
				     finish_output(stdout, EXIT_FAILURE);
	}
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	static struct ibstop top;
	bool is_idle = true;
	int status;

	setlocale(LC_CTYPE, "");
	log__set_callback(take_message);
	ibstop__parse_options(&top, argc, argv);
	if (!top.is_batch)
		tui__check_terminal();
	history__init(&top.history);
	held_binaries__init(&top.held);
	status = ibstop__start_recording(&top, argv);
	if (status)
		return status;
	host__raise_file_limit();

	top.engine_options.held_files = &top.held.files;
	top.browser.path = top.target.description;
	top.browser.given_options = &top.engine_options;
	top.browser.history = &top.history;
	top.browser.view_options.input = "ibstop-1.data";
	top.source.browser = &top.browser;
	top.source.describe_cost = describe_cost;
	top.source.has_ended = has_ended;
	hold_messages(!top.is_batch);
	if (top.is_batch)
		status = print_intervals(&top);
	else
		is_idle = tui__run(&top.source);
	hold_messages(false);
	status = ibstop__stop_recording(&top) ?: status;
	if (!is_idle)
		_exit(status);
	browser__exit(&top.browser);
	history__exit(&top.history);
	held_binaries__exit(&top.held);
	return status;
}
