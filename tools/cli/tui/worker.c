// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "cli/message.h"
#include "cli/tui/worker.h"
#include "util/clock.h"

#define FIRST_SCREEN_NS NS_PER_SECOND
#define STOP_WAIT_NS (500 * NS_PER_MS)

static struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_SECOND),
				  (long)(ns % NS_PER_SECOND) };
}

static char *save(struct browser *browser)
{
	char *path = NULL, *text;
	int err = -EEXIST;

	for (unsigned int nth = 1; err == -EEXIST; nth++) {
		free(path);
		path = strfmt("ibstop-%u.data", nth);
		err = browser__save(browser, path);
	}
	text = err ? strfmt("Cannot write %s: %s", path, strerror(-err)) :
		     strfmt("Saved; read it with: ibsreport -i %s", path);
	free(path);
	return text;
}

/* Is called with the lock. It takes over @page, which a newer query makes stale. */
static void deliver(struct worker *worker, struct browser_page *page)
{
	if (worker->has_new_query) {
		browser_page__exit(page);
		return;
	}
	browser_page__exit(&worker->page);
	worker->page = *page;
	worker->has_page = true;
	*page = (struct browser_page){};
}

/* Is called with the lock, and drops it while it works. */
static void do_work(struct worker *worker, bool is_due)
{
	bool is_new = worker->has_new_query, should_save = worker->should_save,
	     is_paused = worker->is_paused;
	struct browser *browser = worker->source->browser;
	struct browser_query query = worker->query;
	struct browser_page page = {};
	char *message = NULL;

	worker->has_new_query = false;
	worker->should_save = false;
	worker->is_busy = true;
	pthread_mutex_unlock(&worker->lock);

	if (browser->history)
		browser__pause(browser, is_paused);
	if (should_save)
		message = save(browser);
	if (is_due && browser__preview(browser, &query, &page)) {
		pthread_mutex_lock(&worker->lock);
		deliver(worker, &page);
		pthread_mutex_unlock(&worker->lock);
	}
	if (is_new)
		browser__render(browser, &query, &page);
	else if (is_due)
		browser__render_next(browser, &query, &page);

	pthread_mutex_lock(&worker->lock);
	worker->is_busy = false;
	if (message) {
		free(worker->message);
		worker->message = message;
	}
	if (is_new || is_due)
		deliver(worker, &page);
	pthread_cond_broadcast(&worker->wakeup);
}

static void *work(void *data)
{
	struct worker *worker = data;
	uint64_t interval_ns = worker->source->interval_ns;
	uint64_t due_ns = clock__now_ns() + MIN(interval_ns, FIRST_SCREEN_NS);

	pthread_mutex_lock(&worker->lock);
	while (!worker->should_stop) {
		bool is_live = interval_ns && !worker->is_paused;
		bool is_due = is_live && clock__now_ns() >= due_ns;
		struct timespec until = timespec_of(due_ns);

		if (is_due || worker->has_new_query)
			due_ns = clock__now_ns() + interval_ns;
		if (is_due || worker->has_new_query || worker->should_save)
			do_work(worker, is_due);
		else if (is_live)
			pthread_cond_timedwait(&worker->wakeup, &worker->lock,
					       &until);
		else
			pthread_cond_wait(&worker->wakeup, &worker->lock);
	}
	pthread_mutex_unlock(&worker->lock);
	return NULL;
}

void worker__start(struct worker *worker, struct tui_source *source)
{
	pthread_condattr_t monotonic;
	int err;

	*worker = (struct worker){ .source = source,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .query = source->query,
				   .has_new_query = !source->interval_ns };
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&worker->wakeup, &monotonic);
	err = pthread_create(&worker->thread, NULL, work, worker);
	if (err)
		die("cannot start a thread: %s", strerror(err));
}

static void wake_and_unlock(struct worker *worker)
{
	pthread_cond_broadcast(&worker->wakeup);
	pthread_mutex_unlock(&worker->lock);
}

void worker__ask(struct worker *worker, const struct browser_query *query,
		 bool is_paused)
{
	pthread_mutex_lock(&worker->lock);
	worker->query = *query;
	worker->is_paused = is_paused;
	worker->has_new_query = true;
	worker->has_page = false;
	wake_and_unlock(worker);
}

void worker__save(struct worker *worker)
{
	pthread_mutex_lock(&worker->lock);
	worker->should_save = true;
	wake_and_unlock(worker);
}

bool worker__take_page(struct worker *worker, struct browser_page *page)
{
	bool has_page;

	pthread_mutex_lock(&worker->lock);
	has_page = worker->has_page;
	if (has_page) {
		browser_page__exit(page);
		*page = worker->page;
		worker->page = (struct browser_page){};
		worker->has_page = false;
	}
	pthread_mutex_unlock(&worker->lock);
	return has_page;
}

bool worker__take_message(struct worker *worker, char **message)
{
	char *latest;

	pthread_mutex_lock(&worker->lock);
	latest = worker->message;
	worker->message = NULL;
	pthread_mutex_unlock(&worker->lock);
	if (latest) {
		free(*message);
		*message = latest;
	}
	return latest;
}

bool worker__stop(struct worker *worker)
{
	struct timespec until = timespec_of(clock__now_ns() + STOP_WAIT_NS);
	bool is_busy;

	pthread_mutex_lock(&worker->lock);
	worker->should_stop = true;
	while (worker->is_busy &&
	       !pthread_cond_timedwait(&worker->wakeup, &worker->lock, &until))
		;
	is_busy = worker->is_busy;
	wake_and_unlock(worker);
	if (is_busy)
		return false;
	pthread_join(worker->thread, NULL);
	browser_page__exit(&worker->page);
	free(worker->message);
	return true;
}
