// SPDX-License-Identifier: GPL-2.0
/* The engine with no command around it: fed from live rings, and from a file. */
#include "export/exporter.h"
#include "fake-rings.h"
#include "harness.h"

#define PERIOD 65536
#define REMOTE_DRAM_LOAD (1ULL | 1ULL << 7 | 1ULL << 20 | 500ULL << 32)

static const struct engine_options engine_options;
static const struct view_options view_options = { .limit = 10,
						  .window_ns = 1000000 };

static void feed(void *engine, const void *bytes, size_t size)
{
	engine__feed(engine, bytes, size);
}

static void put_loads(struct fake_rings *fake, int nr, u64 *time)
{
	for (int i = 0; i < nr; i++) {
		struct fake_sample sample = fake_rings__sample(fake, i % 2, 0);

		sample.head.pid = sample.head.tid = 7;
		sample.head.ip = sample.regs[IBS_REG_OP_RIP] = 0x401000;
		sample.regs[IBS_REG_OP_DATA2] = 0x13;
		sample.regs[IBS_REG_OP_DATA3] = REMOTE_DRAM_LOAD;
		sample.time = ++*time;
		fake_rings__put(fake, i % 2, &sample);
	}
	evlist__drain(&fake->evlist);
}

/* The caller frees it. */
static char *render_json(struct view *view)
{
	struct document doc = {};
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	view__render(view, &doc);
	document__print_json(&doc, out);
	document__exit(&doc);
	fclose(out);
	return text;
}

/* The count in the first row of a top view. */
static u64 top_count(struct view *view)
{
	struct document doc = {};
	u64 count;

	view__render(view, &doc);
	count = table__rows(doc.tables.at[0]) ?
			table__cell(doc.tables.at[0], 0, 2)->integer :
			0;
	document__exit(&doc);
	return count;
}

FIXTURE(live)
{
	struct fake_rings fake;
	struct engine *engine;
	struct error error;
	u64 time;
};

FIXTURE_SETUP(live)
{
	self->engine = engine__new("live", &engine_options);
	self->fake.receive = feed;
	self->fake.receiver = self->engine;
	ASSERT_EQ(0, fake_rings__open(&self->fake, "ibs_op/ALL,period=65536/",
				      2, 1 << 16, 0, NULL));
	ASSERT_EQ(0, engine__start(self->engine, &self->error));
}

FIXTURE_TEARDOWN(live)
{
	fake_rings__close(&self->fake);
	engine__delete(self->engine);
}

TEST_F(live, views_come_and_go_while_samples_arrive)
{
	struct view *early = view__new(&top_view, self->engine, &view_options,
				       &self->error),
		    *late;

	put_loads(&self->fake, 10, &self->time);
	engine__run(self->engine);
	EXPECT_EQ(0, top_count(early)); /* the next round may hold older ones */

	put_loads(&self->fake, 20, &self->time);
	engine__run(self->engine);
	EXPECT_EQ(10 * PERIOD, top_count(early));

	late = view__new(&top_view, self->engine, &view_options, &self->error);
	put_loads(&self->fake, 5, &self->time);
	engine__run(self->engine);
	EXPECT_EQ(30 * PERIOD, top_count(early));
	view__delete(early);

	engine__end_feed(self->engine);
	engine__run(self->engine);
	EXPECT_EQ(25 * PERIOD, top_count(late));
	view__delete(late);
}

TEST_F(live, rendering_changes_no_view)
{
	for (const struct view_type *const *type = view_types; *type; type++) {
		struct view *watched, *left_alone;
		char *texts[2];

		if ((*type)->only_on_request)
			continue;
		watched = view__new(*type, self->engine, &view_options,
				    &self->error);
		left_alone = view__new(*type, self->engine, &view_options,
				       &self->error);

		for (int round = 0; round < 5; round++) {
			put_loads(&self->fake, 10, &self->time);
			engine__run(self->engine);
			free(render_json(watched));
		}
		texts[0] = render_json(watched);
		texts[1] = render_json(left_alone);
		EXPECT_STREQ(texts[1], texts[0]);
		free(texts[0]);
		free(texts[1]);
		view__delete(watched);
		view__delete(left_alone);
	}
}

static void feed_task(struct fake_rings *fake, u32 type, u32 pid, u64 time)
{
	struct {
		struct perf_record_task task;
		struct sample_tail tail;
	} record = {
		.task = { .header = { type, 0, sizeof(record) },
			  .pid = pid,
			  .ppid = 1,
			  .tid = pid,
			  .ptid = 1 },
		.tail = { .time = time, .id = fake->evlist.tracker_id },
	};

	engine__feed(fake->receiver, &record, sizeof(record));
}

TEST_F(live, exited_processes_are_freed)
{
	static const struct perf_event_header round = {
		PERF_RECORD_FINISHED_ROUND, 0, sizeof(round)
	};

	for (u32 pid = 100; pid < 20100; pid++) {
		feed_task(&self->fake, PERF_RECORD_FORK, pid,
			  self->time += 5000000);
		feed_task(&self->fake, PERF_RECORD_EXIT, pid,
			  self->time += 5000000);
		engine__feed(self->engine, &round, sizeof(round));
		engine__run(self->engine);
	}
	/* Those of the last second stay. */
	EXPECT_GE(self->engine->tasks.processes.nr, 90);
	EXPECT_LE(self->engine->tasks.processes.nr, 110);
	EXPECT_LE(self->engine->tasks.threads.nr, 110);
	EXPECT_LE(self->engine->tasks.exited.nr, 220);
}

TEST(a_file_is_exported)
{
	struct engine *engine = engine__new("ibs.data", &engine_options);
	struct fake_rings fake = {};
	struct document notes = {};
	struct error error = {};
	u64 time = 0;
	size_t size;
	char *text;
	FILE *out;

	ASSERT_EQ(0, fake_rings__open(&fake, "ibs_op/ALL,period=65536/", 2,
				      1 << 16, 0, "ibs.data"));
	put_loads(&fake, 3, &time);
	ASSERT_EQ(0, fake_rings__close(&fake));

	ASSERT_EQ(0, engine__open(engine, &error));
	out = open_memstream(&text, &size);
	EXPECT_EQ(0, exporter__run(&folded_exporter, engine, EXPORT_TEXT, out,
				   &notes, &error));
	fclose(out);
	EXPECT_STREQ(":7;[unknown] 196608\n", text);
	free(text);
	document__exit(&notes);
	engine__delete(engine);
}

TEST(failures_are_returned)
{
	struct engine *engine = engine__new("absent.data", &engine_options);
	struct error error = {};

	EXPECT_GT(0, engine__open(engine, &error));
	EXPECT_NE(NULL, strstr(error.message, "absent.data: No such file"));
	error__exit(&error);
	engine__delete(engine);
}

TEST_HARNESS_MAIN
