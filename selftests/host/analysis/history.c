// SPDX-License-Identifier: GPL-2.0
/* A live run that outlasts its history. Under ASan, mallinfo() would see nothing. */
/* sanitize: no */
#include <malloc.h>

#include "fake-top.h"
#include "harness.h"

#define SERVER 5000000
#define DATA 0x7f0000000000

static const struct browser_query by_data = { .view = &top_view,
					      .sort = "comm,data" };

FIXTURE(top)
{
	struct fake_top top;
};

FIXTURE_SETUP(top)
{
	fake_top__open(&self->top, 0);
	fake_top__name(&self->top, SERVER, "server");
	fake_top__map(&self->top, SERVER, DATA, 4096, "/inherited", false);
}

FIXTURE_TEARDOWN(top)
{
	fake_top__close(&self->top);
}

/* A record is certain of its place two rounds later. */
static void settle(struct fake_top *top)
{
	for (int round = 0; round < 3; round++) {
		fake_top__name(top, 1, "init");
		evlist__drain(&top->rings.evlist);
	}
}

static bool has_text(const struct browser_page *page, const char *text)
{
	array__for_each(cell, &page->doc.tables.at[0]->cells)
		if (cell->type == CELL_TEXT && !strcmp(cell->text, text))
			return true;
	return false;
}

static bool has_note(const struct browser_page *page, const char *text)
{
	array__for_each(note, &page->doc.notes)
		if (strstr(*note, text))
			return true;
	return false;
}

TEST_F(top, a_child_keeps_the_names_of_a_parent_that_is_gone)
{
	struct fake_top *top = &self->top;
	struct browser_page page = {};

	fake_top__task(top, PERF_RECORD_FORK, SERVER + 1, SERVER);
	fake_top__task(top, PERF_RECORD_EXIT, SERVER, 1);
	for (int i = 0; i < 2000; i++)
		fake_top__map(top, SERVER + 1, DATA + 4096, 4096, "/replaced",
			      false);
	fake_top__map(top, SERVER + 1, DATA + 4096, 4096, "/latest", false);
	settle(top);
	settle(top);
	EXPECT_EQ(2, top->history.side_band.processes.nr);

	top->history.span_ns = HISTORY_NS;
	fake_top__load(top, SERVER + 1, 0x401000, DATA, true);
	fake_top__load(top, SERVER + 1, 0x401000, DATA + 4096, true);
	settle(top);
	ASSERT_EQ(0, browser__render(&top->browser, &by_data, &page));
	EXPECT_TRUE(has_text(&page, "server"));
	EXPECT_TRUE(has_text(&page, "/inherited"));
	EXPECT_TRUE(has_text(&page, "/latest"));
	browser_page__exit(&page);
}

TEST_F(top, a_preview_names_processes_and_reads_no_binary)
{
	static const struct browser_query query = { .view = &top_view,
						    .sort = "comm,symbol" };
	const u64 code = 0x400000;
	struct fake_top *top = &self->top;
	struct browser_page page = {};

	top->history.span_ns = HISTORY_NS;
	fake_top__map(top, SERVER, code, 4096, "/missing", true);
	fake_top__load(top, SERVER, code, DATA, true);
	settle(top);
	ASSERT_TRUE(browser__preview(&top->browser, &query, &page));
	EXPECT_TRUE(has_text(&page, "server"));
	EXPECT_TRUE(has_note(&page, "still being read"));
	EXPECT_FALSE(has_note(&page, "No such file"));
	browser_page__exit(&page);

	ASSERT_EQ(0, browser__render_next(&top->browser, &query, &page));
	EXPECT_EQ(1, page.samples);
	EXPECT_TRUE(has_note(&page, "No such file"));
	browser_page__exit(&page);
	EXPECT_FALSE(browser__preview(&top->browser, &query, &page));
}

/* Returns the samples that the interval showed. */
static u64 run_processes(struct fake_top *top, u32 first, u32 nr)
{
	struct browser_page page = {};
	u64 samples;

	for (u32 pid = first; pid < first + nr; pid++) {
		char name[16];

		snprintf(name, sizeof(name), "job%u", pid);
		fake_top__task(top, PERF_RECORD_FORK, pid, SERVER);
		fake_top__name(top, pid, name);
		fake_top__map(top, pid, DATA + pid * 8192UL, 4096, "//anon",
			      false);
		fake_top__load(top, pid, 0x401000, DATA + pid * 8192UL, true);
		fake_top__task(top, PERF_RECORD_EXIT, pid, SERVER);
		top->time += NS_PER_MS;
	}
	settle(top);
	browser__render_next(&top->browser, &by_data, &page);
	samples = page.samples;
	browser_page__exit(&page);
	return samples;
}

TEST_F_TIMEOUT(top, memory_is_flat_and_each_sample_is_shown_once, 300)
{
	size_t peaks[2] = {};

	run_processes(&self->top, 0, 0);
	for (u32 done = 0; done < 200000; done += 1000) {
		size_t *peak = &peaks[done >= 40000];
		struct mallinfo heap;

		ASSERT_EQ(1000,
			  run_processes(&self->top, SERVER + 1 + done, 1000));
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
		heap = mallinfo();
		if (*peak < (size_t)heap.uordblks + heap.hblkhd)
			*peak = (size_t)heap.uordblks + heap.hblkhd;
	}
	TH_LOG("peak bytes: %zu by 40,000 processes, %zu by 200,000", peaks[0],
	       peaks[1]);
	EXPECT_LT(peaks[1], peaks[0] + peaks[0] / 10);
}

TEST_F(top, a_pause_keeps_its_samples)
{
	struct fake_top *top = &self->top;
	struct browser_page page = {};

	top->history.span_ns = HISTORY_NS;
	fake_top__load(top, SERVER, 0x401000, DATA, true);
	settle(top);
	browser__pause(&top->browser, true);
	fake_top__load(top, SERVER, 0x401000, DATA, true);
	settle(top);
	for (u64 samples = 1; samples <= 2; samples++) {
		ASSERT_EQ(0, browser__render(&top->browser, &by_data, &page));
		EXPECT_EQ(samples, page.samples);
		browser_page__exit(&page);
		browser__pause(&top->browser, false);
	}
}

TEST_HARNESS_MAIN
