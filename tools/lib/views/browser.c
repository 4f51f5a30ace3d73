// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "util/clock.h"
#include "views/browser.h"

/*
 * An engine keeps a little of every process, so it is made anew when it has
 * grown by half and this.
 */
#define GROWTH_BYTES (2UL << 20)
/* A new one reads the history and the symbols again, so each lasts this many spans of history. */
#define ENGINE_AGE_PER_SPAN 6

static void feed(void *engine, const void *bytes, size_t size)
{
	engine__feed(engine, bytes, size);
}

static void append(void *blob, const void *bytes, size_t size)
{
	blob__add(blob, bytes, size);
}

static void set_options(struct browser *browser,
			const struct browser_query *query)
{
	const struct engine_options *given = browser->given_options;
	struct engine_options *options = &browser->options;

	free(options->selectors.at);
	free(options->narrowings.at);
	*options = *given;
	options->selectors = (struct selector_arguments){};
	memset(&options->narrowings, 0, sizeof(options->narrowings));
	if (query->event)
		array__push(&options->selectors)->text = query->event;
	array__for_each(selector, &given->selectors)
		if (selector->is_filter || !query->event)
			*array__push(&options->selectors) = *selector;
	array__for_each(narrowing, &given->narrowings)
		*array__push(&options->narrowings) = *narrowing;
	for (size_t i = 0; i < query->nr_narrowings; i++)
		*array__push(&options->narrowings) = query->narrowings[i];
	browser->view_options.sort = query->sort;
	browser->view_options.function = query->function;
}

static size_t count_failed_audits(const struct meta *meta)
{
	size_t nr = 0;

	for (size_t i = 1; i <= meta->nr_audits; i++)
		nr += meta__verdict(meta, i) == VERDICT_FAILED;
	return nr;
}

static size_t size_of(const struct engine *engine)
{
	return engine->pool.size + engine->dsos.hot_pool.size;
}

static bool is_worn(const struct browser *browser)
{
	const struct engine *engine = browser->engine;

	if (clock__now_ns() - browser->made_ns <
	    ENGINE_AGE_PER_SPAN * browser->history->span_ns)
		return false;
	/* An engine reads a JIT's map only once. */
	array__for_each(dso, &engine->dsos.all)
		if ((*dso)->kind == DSO_JIT && (*dso)->code.symbols.nr)
			return true;
	return size_of(engine) >
	       browser->settled_size + browser->settled_size / 2 + GROWTH_BYTES;
}

static int start(struct browser *browser, struct error *error)
{
	struct engine *engine = browser->engine;
	int err;

	if (engine)
		engine__reset(engine);
	else
		browser->made_ns = clock__now_ns();
	engine = browser->engine =
		engine ?: engine__new(browser->path, &browser->options);
	if (!browser->history)
		return engine__open(engine, error);

	if (browser->paused.size)
		engine__feed(engine, browser->paused.data,
			     browser->paused.size);
	else
		history__replay(browser->history, true, feed, engine);
	err = engine__start(engine, error);
	browser->is_started = !err && !browser->paused.size;
	browser->nr_failed_audits =
		count_failed_audits(&engine->recording.meta);
	return err;
}

static int fill_page(struct browser *browser, const struct browser_query *query,
		     struct browser_page *page, struct error *error)
{
	struct engine *engine = browser->engine;
	struct view *view = error->code ?
				    NULL :
				    view__new(query->view, engine,
					      &browser->view_options, error);
	int err = error->code;

	if (browser->paused.size || browser->has_ended)
		engine__end_feed(engine);
	if (view) {
		engine__run(engine);
		view__render(view, &page->doc);
		view__delete(view);
	} else {
		document__note(&page->doc, "%s", error->message);
		browser->is_started = false;
	}
	array__for_each(desc, &engine->recording.events)
		if ((*desc)->ibs && !(*desc)->is_twin)
			*array__push(&page->events) =
				must(strdup((*desc)->name));
	array__for_each(text, &engine->warnings.texts)
		if (!browser->history)
			document__note(&page->doc, WARNING_PREFIX "%s.", *text);
	page->samples = engine->nr_ibs_samples;
	page->lost = recording__lost(&engine->recording);
	page->seconds = (double)(engine->last_time - engine->first_time) /
			NS_PER_SECOND;
	error__exit(error);
	return err;
}

int browser__render(struct browser *browser, const struct browser_query *query,
		    struct browser_page *page)
{
	struct error error = {};
	int err;

	set_options(browser, query);
	start(browser, &error);
	err = fill_page(browser, query, page, &error);
	browser->settled_size = size_of(browser->engine);
	return err;
}

bool browser__preview(const struct browser *browser,
		      const struct browser_query *query,
		      struct browser_page *page)
{
	struct engine_options options = *browser->given_options;
	struct browser quick = { .path = browser->path,
				 .given_options = &options,
				 .view_options = browser->view_options,
				 .history = browser->history };

	if (!browser->history || browser->engine || browser->paused.size ||
	    (query->view != &waits_view && query->view != &top_view))
		return false;
	options.skips_symbols = true;
	browser__render(&quick, query, page);
	browser__exit(&quick);
	return true;
}

/* The new engine runs through the history with no view, so that no sample is shown twice. */
static int renew(struct browser *browser, struct error *error)
{
	engine__delete(browser->engine);
	browser->engine = NULL;
	if (start(browser, error))
		return error->code;
	engine__run(browser->engine);
	browser->settled_size = 0;
	return 0;
}

int browser__render_next(struct browser *browser,
			 const struct browser_query *query,
			 struct browser_page *page)
{
	struct engine *engine = browser->engine;
	struct error error = {};
	int err;

	if (!browser->is_started ||
	    !history__follow(browser->history, feed, engine))
		return browser__render(browser, query, page);
	engine__start_interval(engine);
	err = fill_page(browser, query, page, &error);
	browser->settled_size = browser->settled_size ?: size_of(engine);
	if (is_worn(browser) || count_failed_audits(&engine->recording.meta) !=
					browser->nr_failed_audits)
		renew(browser, &error);
	error__exit(&error);
	return err;
}

void browser_page__exit(struct browser_page *page)
{
	document__exit(&page->doc);
	array__for_each(event, &page->events)
		free(*event);
	free(page->events.at);
	*page = (struct browser_page){};
}

void browser__pause(struct browser *browser, bool is_paused)
{
	if (is_paused == !!browser->paused.size)
		return;
	browser->is_started = false;
	history__stop_following(browser->history);
	if (is_paused)
		history__replay(browser->history, false, append,
				&browser->paused);
	else
		blob__exit(&browser->paused);
}

int browser__save(struct browser *browser, const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
	    err = 0;
	struct blob recent = {},
		    *stream = browser->paused.size ? &browser->paused : &recent;
	FILE *out;

	if (fd < 0)
		return -errno;
	out = must(fdopen(fd, "w"));
	if (stream == &recent)
		history__replay(browser->history, false, append, &recent);
	if (!fwrite(stream->data, stream->size, 1, out))
		err = -errno;
	if (fclose(out) && !err)
		err = -errno;
	if (err)
		unlink(path);
	blob__exit(&recent);
	return err;
}

void browser__exit(struct browser *browser)
{
	engine__delete(browser->engine);
	free(browser->options.selectors.at);
	free(browser->options.narrowings.at);
	blob__exit(&browser->paused);
}
