// SPDX-License-Identifier: GPL-2.0
/* The argument of -e. Expected words are written out, not taken from the table. */
#include "harness.h"

#include "events/events.h"
#include "subject.h"
#include "util/alloc.h"
#include "util/text.h"

#define MISPREDICTED_2012 0x30301014

FIXTURE(parser)
{
	struct event_list list;
	struct error error;
};

FIXTURE_SETUP(parser)
{
	*self = (typeof(*self)){};
}

FIXTURE_TEARDOWN(parser)
{
	event_list__exit(&self->list);
	error__exit(&self->error);
}

static int parse(FIXTURE_DATA(parser) * self, const char *text)
{
	event_list__exit(&self->list);
	return event_list__parse(&self->list, text, &self->error);
}

static int resolve(FIXTURE_DATA(parser) * self, const char *cpu,
		   bool privileged)
{
	struct subject subject;

	subject__init(&subject, oracle_part(cpu));
	return event_list__resolve(&self->list, &subject.cpu, privileged,
				   &self->error);
}

#define MUST_PARSE(text) \
	ASSERT_STREQ("", parse(self, text) ? self->error.message : "")
#define EXPECT_MESSAGE(part) EXPECT_CONTAINS(self->error.message, part)

TEST_F(parser, spellings_of_one_event)
{
	static const char *const spellings[] = {
		"ibs_op:MISPREDICTED_BRANCH",
		"mispredicted_branch",
		"IBS_OP::Mispredicted_Branch",
		"ibs_op/mispredicted_branch/",
		"ibs_pseudo_op/mispredicted_branch/",
		"ibs_op:F104",
		"0xf104",
		"0XF104",
		"IBS_MISPREDICTED_BRANCH",
		"IBS_OP_MISPREDICTED_BRANCH",
		"\ufeff ibs_op :\u00a0f104 ,\r\n",
		"{ibs_op:f104,}",
		"ibs_op:f104:ppp",
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		MUST_PARSE(spellings[i]);
		ASSERT_EQ(1, self->list.nr);
		EXPECT_STREQ("ibs_op:MISPREDICTED_BRANCH", self->list.at->name);
		EXPECT_EQ(MISPREDICTED_2012, self->list.at->attr.config1);
		EXPECT_EQ(0, (int)self->list.at->attr.precise_ip);
	}
}

TEST_F(parser, every_event_by_name_alias_and_id)
{
	const struct ibs_event *event;

	ibs_for_each_event(event) {
		char *name = event__name(event), alias[IBS_ALIAS_MAX], *text;

		ibs_event_alias(event, alias);
		text = strfmt("%s,%s/%s/,%#x", name,
			      ibs_unit_pmu_name(event->unit), alias, event->id);
		MUST_PARSE(text);
		array__for_each(spec, &self->list)
			EXPECT_EQ(event, spec->event);
		free(text);
		free(name);
	}
}

TEST_F(parser, standard_names)
{
	static const char *const cases[][2] = {
		{ "IBS_LD_RMT_DRAM_HIT", "ibs_op:LD_RMT_DRAM_HIT" },
		{ "IBS_NB_REMOTE_DRAM:U", "ibs_op:NB_REMOTE_DRAM:u" },
		{ "IBS_FETCH_ALL", "ibs_fetch:ALL" },
		{ "4k_page", "ibs_fetch:4K_PAGE" },
		{ "ibs_op//ku", "ibs_op:ALL:uk" },
		{ "ibs_op/ period = 100k , load, /:k",
		  "ibs_op/LOAD,period=100000/k" },
		{ "store/sum=WIDTH/", "ibs_op/STORE,sum=width/" },
		{ "load/cycles/", "ibs_op/LOAD,cycles=1/" },
		{ "ibs_op/config1=0X30301014/", "ibs_op/config1=0x30301014/" },
		{ "ibs_op/LOAD,name= my loads /", "my loads" },
		{ "ibs_op/name='a,b/c',LOAD/", "a,b/c" },
		{ "ibs_op/LOAD,name=STORE/", "STORE" },
		{ "cycles/name=cycles/", "cycles" },
		{ "cpu/instructions/u", "cpu/instructions/u" },
		{ "task-clock:u", "task-clock:u" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		MUST_PARSE(cases[i][0]);
		EXPECT_STREQ(cases[i][1], self->list.at->name);
	}
}

TEST_F(parser, terms)
{
	MUST_PARSE("ibs_op/LOAD,period=0X10000,ldlat=256,l3missonly,cnt_ctl=0/,"
		   "ibs_fetch/rand_en,freq=1k,sum=fetch_latency/,"
		   "ibs_op/config1=1,config2=2,cnt_ctl=1/");
	EXPECT_EQ(65536, self->list.at[0].attr.sample_period);
	EXPECT_EQ(0x1000500, self->list.at[0].attr.config);
	EXPECT_EQ(1, (int)self->list.at[1].attr.freq);
	EXPECT_EQ(1000, self->list.at[1].attr.sample_freq);
	EXPECT_EQ(0x200 | 132, self->list.at[1].attr.config);
	EXPECT_EQ(NULL, self->list.at[2].event);
	EXPECT_EQ(0, self->list.at[2].attr.config);
	EXPECT_EQ(2, self->list.at[2].attr.config2);
}

TEST_F(parser, groups_and_modifiers)
{
	const struct event_spec *at;

	MUST_PARSE("cs:kGI,{LOAD,STORE:k,task-clock}:uDe,RETURNS:HS");
	at = self->list.at;
	ASSERT_EQ(5, self->list.nr);
	EXPECT_TRUE(at[0].attr.exclude_user && at[0].attr.exclude_hv &&
		    at[0].attr.exclude_host && at[0].attr.exclude_idle);
	for (int i = 1; i <= 3; i++) {
		EXPECT_EQ(1, at[i].leader);
		EXPECT_EQ(i != 2, (int)at[i].attr.exclude_kernel);
		EXPECT_EQ(i == 1, at[i].attr.pinned && at[i].attr.exclusive);
	}
	EXPECT_EQ(4, at[4].leader);
	EXPECT_TRUE(at[4].attr.exclude_guest && at[4].sample_read &&
		    !at[4].has_mode_modifier);
}

TEST_F(parser, ordinary_events)
{
	static const struct {
		const char *text;
		u32 type;
		u64 config, period;
	} cases[] = {
		{ "cycles", PERF_TYPE_HARDWARE, 0, 0 },
		{ "cpu/instructions/u", PERF_TYPE_HARDWARE, 1, 0 },
		{ "cpu/cycles,period=100000/", PERF_TYPE_HARDWARE, 0, 100000 },
		{ "TASK-CLOCK", PERF_TYPE_SOFTWARE, 1, 0 },
		{ "page-faults/period=1/", PERF_TYPE_SOFTWARE, 2, 1 },
		{ "r0c1:u", PERF_TYPE_RAW, 0xc1, 0 },
		{ "cpu/event=0x18e,umask=3,inv,cmask=2/", PERF_TYPE_RAW,
		  0x10280038e, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		MUST_PARSE(cases[i].text);
		EXPECT_FALSE(self->list.at->ibs);
		EXPECT_EQ(cases[i].type, self->list.at->attr.type);
		EXPECT_EQ(cases[i].config, self->list.at->attr.config);
		EXPECT_EQ(cases[i].period, self->list.at->attr.sample_period);
	}
}

/* Each case has its own process, so libpfm4 has not started yet. */
TEST_F(parser, core_counters_by_name)
{
	setenv("LIBPFM_FORCE_PMU", "amd64_fam19h_zen3", 1);
	MUST_PARSE("RETIRED_OPS,LOAD,ls_dispatch:ld_dispatch:u,"
		   "cpu/RETIRED_INSTRUCTIONS,period=1M/,RETIRED_OPS:c=2:k");
	EXPECT_EQ(PERF_TYPE_RAW, self->list.at[0].attr.type);
	EXPECT_EQ(0xc1, self->list.at[0].attr.config);
	EXPECT_EQ(0x129, self->list.at[2].attr.config);
	EXPECT_EQ(1, (int)self->list.at[2].attr.exclude_kernel);
	EXPECT_EQ(0xc0, self->list.at[3].attr.config);
	EXPECT_EQ(0x20000c1, self->list.at[4].attr.config);

	ASSERT_EQ(-EINVAL, parse(self, "RETIRED_OP"));
	EXPECT_MESSAGE("did you mean RETIRED_OPS");
	ASSERT_EQ(-EINVAL, parse(self, "LS_DISPATCH"));
	EXPECT_MESSAGE("unit mask");
}

TEST_F(parser, errors_point_at_the_place)
{
	/* Each is what comes before the caret, what follows it, and the message. */
	static const char *const cases[][3] = {
		{ "ibs_op:", "NB_REMOTE_DARM", "did you mean NB_REMOTE_DRAM" },
		{ "", "IBS_NB_REMOTE_DARM", "did you mean NB_REMOTE_DRAM" },
		{ "LOAD,", "ALL", "ibs_op:ALL or ibs_fetch:ALL" },
		{ "ibs_op:", "KILLED", "an event of ibs_fetch" },
		{ "ibs_op:", "F1FF", "unknown event" },
		{ "ibs_op", "", "':' and an event" },
		{ "LOAD,", ",STORE", "expected an event" },
		{ "LOAD ", "STORE", "',' between" },
		{ "", "\u201cLOAD\u201d", "not ASCII" },
		{ "{LOAD,", "{STORE}}", "do not nest" },
		{ "{LOAD", "", "'}'" },
		{ "ibs_op/LOAD", "", "closing '/'" },
		{ "ibs_op/LOAD,", "STORE/", "--filter STORE" },
		{ "ibs_op/", "perod=1/", "did you mean period" },
		{ "ibs_op/period=", "4095/", "at least 4096" },
		{ "ibs_op/period=", "lots/", "whole number" },
		{ "ibs_op/period", "/", "'=' and a value" },
		{ "ibs_op/period=8k,", "freq=1/", "not both" },
		{ "ibs_op/ldlat=128,", "ldlat=256/", "twice" },
		{ "ibs_op/ldlat=", "2049/", "at most 2048" },
		{ "ibs_fetch/", "ldlat=128/", "for other events" },
		{ "ibs_op/name=", "/", "1 to 255" },
		{ "ibs_op/name=", "'x/", "never closed" },
		{ "", "ibs_op/LOAD,config1=1/", "not both" },
		{ "", "ibs_op/config=0x1000/", "tally" },
		{ "", "cpu//", "name an event" },
		{ "", "software/config=1/", "other PMU" },
		{ "LOAD:u", "x", "unknown modifier 'x'" },
		{ "cycles:", "x", "unknown modifier 'x'" },
		{ "cycles:", "W", "unsupported modifier 'W'" },
		{ "", "LOAD:h", "'h'" },
		{ "", "LOAD:G", "'G'" },
		{ "", "LOAD:I", "'I'" },
		{ "{LOAD,", "STORE:D}", "whole group" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *text = strfmt("%s%s", cases[i][0], cases[i][1]);

		ASSERT_EQ(-EINVAL, parse(self, text))
		TH_LOG("%s", text);
		EXPECT_MESSAGE(cases[i][2]);
		EXPECT_EQ(strlen(cases[i][0]), self->error.offset)
		TH_LOG("%s", text);
		free(text);
	}
}

TEST_F(parser, precise_events_would_take_the_unit)
{
	MUST_PARSE("cycles:pp,ibs_fetch:ALL");
	EXPECT_EQ(2, (int)self->list.at->attr.precise_ip);
	ASSERT_EQ(-EINVAL,
		  event_list__parse(&self->list, "LOAD", &self->error));
	EXPECT_MESSAGE("cycles:pp is precise, so it would take the IBS unit");
}

TEST_F(parser, limits)
{
	char *text = NULL;

	for (int i = 0; i < EVENTS_MAX; i++)
		text__append(&text, ",", "f201");
	MUST_PARSE(text);
	ASSERT_EQ(-EINVAL,
		  event_list__parse(&self->list, "LOAD", &self->error));
	EXPECT_MESSAGE("at most 1024 events");
	text__append(&text, "", "%*s", EVENTS_TEXT_MAX, "");
	ASSERT_EQ(-EINVAL, parse(self, text));
	EXPECT_MESSAGE("at most 65536 bytes");
	ASSERT_EQ(-EINVAL, parse(self, " "));
	EXPECT_MESSAGE("empty");
	free(text);
}

TEST_F(parser, a_filter_applies_to_the_option_before_it)
{
	struct event_list *list = &self->list;

	EXPECT_EQ(-EINVAL, event_list__filter(list, "cpu == 1", &self->error));
	MUST_PARSE("RETURNS");
	ASSERT_EQ(0, event_list__parse(list, "LOAD,STORE", &self->error));
	ASSERT_EQ(0, event_list__filter(list, "cpu==1", &self->error));
	ASSERT_EQ(0, event_list__filter(list, "PID>2k", &self->error));
	EXPECT_EQ(NULL, list->at[0].filter_text);
	EXPECT_STREQ("cpu == 1, pid > 2000", list->at[1].filter_text);
	EXPECT_STREQ("cpu == 1, pid > 2000", list->at[2].filter_text);

	MUST_PARSE("task-clock");
	EXPECT_EQ(-EINVAL, event_list__filter(list, "cpu == 1", &self->error));
}

TEST_F(parser, what_a_cpu_cannot_do)
{
	MUST_PARSE("ICACHE_MISSES");
	EXPECT_EQ(0, resolve(self, "zen4", true));
	ASSERT_EQ(-EOPNOTSUPP, resolve(self, "zen3", true));
	EXPECT_MESSAGE("erratum 1238");

	MUST_PARSE("ibs_op/LOAD,ldlat=128/");
	EXPECT_EQ(0, resolve(self, "zen5", true));
	ASSERT_EQ(-EOPNOTSUPP, resolve(self, "zen4", true));
	EXPECT_MESSAGE("Zen 5");

	MUST_PARSE("ibs_op/config1=0x30305014/");
	ASSERT_EQ(-EINVAL, resolve(self, "zen4", true));
	EXPECT_MESSAGE("malformed");
}

TEST_F(parser, addresses_need_privilege)
{
	MUST_PARSE("ibs_op/config1=0x00012028/");
	ASSERT_EQ(0, resolve(self, "zen4", true));
	EXPECT_EQ(0x12028, self->list.at->split.config1);
	EXPECT_EQ(NULL, self->list.at->split.remainder);
	ASSERT_EQ(0, resolve(self, "zen4", false));
	EXPECT_EQ(0, self->list.at->split.config1);
	EXPECT_NE(NULL, self->list.at->split.remainder);

	ASSERT_EQ(0, event_list__filter(&self->list, "phys_addr > 1G",
					&self->error));
	ASSERT_EQ(-EOPNOTSUPP, resolve(self, "zen4", false));
	EXPECT_MESSAGE("CAP_PERFMON");
}

TEST_HARNESS_MAIN
