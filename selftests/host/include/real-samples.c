// SPDX-License-Identifier: GPL-2.0
/* Samples from real CPUs decode as their sources printed them. */
#include "harness.h"
#include "shared-data.h"
#include "subject.h"

static struct subject subject;

static u64 cell(const struct shared_table *table, const char *column)
{
	return strtoull(shared_table__cell(table, column), NULL, 0);
}

/* A one-bit field under the names that the CSV files and perf give it. */
static const struct flag {
	const char *column, *printed;
	u8 reg, bit, fact;
	u16 mask;
} flags[] = {
	{ "IbsOpBrnRet", "BrnRet", OP_DATA, 37, IBS_FACT_OP_TYPE,
	  IBS_TYPE_BRANCH },
	{ "IbsOpBrnTaken", "BrnTaken", OP_DATA, 35, IBS_FACT_OP_TYPE,
	  IBS_TYPE_TAKEN },
	{ "IbsOpBrnMisp", "BrnMisp", OP_DATA, 36, IBS_FACT_OP_TYPE,
	  IBS_TYPE_MISPREDICTED },
	{ "IbsOpBrnFuse", "BrnFuse", OP_DATA, 39, IBS_FACT_OP_TYPE,
	  IBS_TYPE_FUSED },
	{ "IbsOpMicrocode", "Microcode", OP_DATA, 40, IBS_FACT_OP_TYPE,
	  IBS_TYPE_MICROCODE },
	{ "IbsLdOp", "LdOp", OP_DATA3, 0, IBS_FACT_OP_ACCESS, IBS_ACCESS_LOAD },
	{ "IbsStOp", "StOp", OP_DATA3, 1, IBS_FACT_OP_ACCESS,
	  IBS_ACCESS_STORE },
	{ "IbsDcL2TlbMiss", "DcL2TlbMiss", OP_DATA3, 3, IBS_FACT_OP_TLB,
	  IBS_TLB_MISS },
	{ "IbsDcMiss", "DcMiss", OP_DATA3, 7, IBS_FACT_OP_ACCESS,
	  IBS_ACCESS_L1_MISS },
	{ "IbsDcMissAcc", "DcMisAcc", OP_DATA3, 8, IBS_FACT_OP_ACCESS,
	  IBS_ACCESS_MISALIGNED },
	{ "IbsDcWcMemAcc", "DcWcMemAcc", OP_DATA3, 13, IBS_FACT_OP_ACCESS,
	  IBS_ACCESS_WRITE_COMBINING },
	{ "IbsDcUcMemAcc", "DcUcMemAcc", OP_DATA3, 14, IBS_FACT_OP_ACCESS,
	  IBS_ACCESS_UNCACHED },
	{ "IbsDcLockedOp", "DcLockedOp", OP_DATA3, 15, IBS_FACT_OP_ACCESS,
	  IBS_ACCESS_LOCKED },
	{ "DcMissNoMabAlloc", "DcMissNoMabAlloc", OP_DATA3, 16,
	  IBS_FACT_OP_ACCESS, IBS_ACCESS_MAB },
	{ "IbsL2Miss", "L2Miss", OP_DATA3, 20, IBS_FACT_OP_ACCESS,
	  IBS_ACCESS_L2_MISS },
	{ "IbsSwPf", "SwPf", OP_DATA3, 21, IBS_FACT_OP_ACCESS,
	  IBS_ACCESS_PREFETCH },
};

static u16 fact(unsigned int idx)
{
	return ibs_image_fact(&subject.image, idx);
}

/* The CSV files hold decoded fields only, so the registers are put together. */
static struct oracle_sample assemble(const struct shared_table *table,
				     u64 width_code)
{
	struct oracle_sample
		sample = { .regs = {
				   [OP_RIP] = cell(table, "IbsOpRip"),
				   [OP_DATA] = cell(table, "IbsCompToRetCtr") |
					       cell(table, "IbsTagToRetCtr")
						       << 16,
				   [OP_DATA2] = cell(table, "DataSrc") |
						cell(table, "RmtNode") << 4 |
						cell(table, "CacheHitSt") << 5,
				   [OP_DATA3] =
					   cell(table, "IbsDcL1tlbMiss") << 2 |
					   cell(table, "IbsDcLinAddrValid")
						   << 17 |
					   cell(table, "IbsDcPhyAddrValid")
						   << 18 |
					   width_code << 22 |
					   cell(table, "IbsDcMissLat") << 32,
				   [OP_LINEAR] = cell(table, "IbsDcLinAd"),
				   [OP_PHYSICAL] = cell(table, "IbsDcPhysAd"),
				   [OP_TARGET] = cell(table, "IbsBrnTarget"),
			   } };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		sample.regs[flags[i].reg] |= cell(table, flags[i].column)
					     << flags[i].bit;
	return sample;
}

static void check_row(struct __test_metadata *_metadata,
		      const struct shared_table *table, unsigned int width_code)
{
	struct oracle_sample sample = assemble(table, width_code);
	struct ibs_image *image = subject__show(&subject, &sample);
	bool load = cell(table, "IbsLdOp"),
	     memory = load || cell(table, "IbsStOp");
	bool missed_load = load && cell(table, "IbsDcMiss");

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		bool printed = cell(table, flags[i].column) &&
			       (memory || flags[i].reg != OP_DATA3);

		EXPECT_EQ(printed, !!(fact(flags[i].fact) & flags[i].mask))
		TH_LOG("%s in row %s", flags[i].column, table->cells[0]);
	}
	EXPECT_EQ(cell(table, "IbsTagToRetCtr"),
		  fact(IBS_FACT_OP_TAG_TO_RETIRE));
	EXPECT_EQ(cell(table, "IbsCompToRetCtr"),
		  fact(IBS_FACT_OP_COMP_TO_RETIRE));
	EXPECT_EQ(missed_load * cell(table, "IbsDcMissLat"),
		  fact(IBS_FACT_OP_MISS_LATENCY));
	EXPECT_EQ(memory * (1 << width_code >> 1), fact(IBS_FACT_OP_WIDTH));
	EXPECT_EQ(memory * cell(table, "IbsDcLinAddrValid") *
			  cell(table, "IbsDcLinAd"),
		  ibs_image_reg(image, IBS_REG_OP_LINEAR));
	EXPECT_EQ(memory * cell(table, "IbsDcPhyAddrValid") *
			  cell(table, "IbsDcPhysAd"),
		  ibs_image_reg(image, IBS_REG_OP_PHYSICAL));
	EXPECT_EQ(cell(table, "IbsOpBrnRet") * cell(table, "IbsBrnTarget"),
		  ibs_image_target(image));
	if (!missed_load)
		EXPECT_EQ(0, fact(IBS_FACT_OP_SOURCE) &
				     (IBS_SOURCE_LOCAL | IBS_SOURCE_REMOTE));
}

TEST(memgaze_rows)
{
	struct shared_table table;
	int rows = 0;

	if (!shared_table__open(&table,
				"samples/memgaze-ibs_annotated_op-1k.csv"))
		SKIP(return, SHARED_DATA_ABSENT);
	subject__init(&subject, oracle_part("zen2"));
	for (; shared_table__next(&table); rows++)
		check_row(_metadata, &table,
			  __builtin_ffs(cell(&table, "IbsOpMemWidth")));
	EXPECT_EQ(999, rows);
}

/* These keep the stale sources, widths and addresses that hardware leaves. */
TEST(uprof_rows)
{
	static const char *const files[] = { "samples/uprof-branch.excerpt.csv",
					     "samples/uprof-lock.excerpt.csv" };
	struct shared_table table;
	int rows = 0;

	subject__init(&subject, oracle_part("zen4"));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (!shared_table__open(&table, files[i]))
			SKIP(return, SHARED_DATA_ABSENT);
		for (; shared_table__next(&table); rows++)
			check_row(_metadata, &table,
				  cell(&table, "IbsOpMemWidth"));
	}
	EXPECT_EQ(23, rows);
}

struct printed_sample {
	struct oracle_sample sample;
	char text[2048]; /* perf's decoding, each field after a space */
};

static bool load_registers(const char *id, struct printed_sample *out)
{
	static const char *const names[2][ORACLE_REGS] = {
		{ "ibs_op_ctl", "IbsOpRip", "ibs_op_data", "ibs_op_data2",
		  "ibs_op_data3", "IbsDCLinAd", "IbsDCPhysAd", "IbsBrTarget" },
		{ "ibs_fetch_ctl", "IbsFetchLinAd", "IbsFetchPhysAd",
		  "ic_ibs_ext_ctl" },
	};
	bool fetch = strstr(id, "fetch");
	struct shared_table table;

	*out = (struct printed_sample){ .sample.fetch = fetch };
	if (!shared_table__open(&table, "samples/registers.tsv"))
		return false;
	while (shared_table__next(&table)) {
		if (strcmp(id, shared_table__cell(&table, "sample_id")))
			continue;
		for (int reg = 0; names[fetch][reg]; reg++)
			if (!strcmp(names[fetch][reg],
				    shared_table__cell(&table, "register")))
				out->sample.regs[reg] = cell(&table, "hex");
		sprintf(strchr(out->text, '\0'), " %s",
			shared_table__cell(&table, "decoded"));
	}
	return true;
}

/* perf leaves out the fields that do not apply. */
static unsigned int printed(const struct printed_sample *sample,
			    const char *field)
{
	const char *found;
	char key[64];

	snprintf(key, sizeof(key), " %s=", field);
	found = strstr(sample->text, key);
	return found ? atoi(found + strlen(key)) : 0;
}

static void check_op(struct __test_metadata *_metadata,
		     const struct printed_sample *op)
{
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		EXPECT_EQ(printed(op, flags[i].printed),
			  !!(fact(flags[i].fact) & flags[i].mask));
	EXPECT_EQ(printed(op, "TagToRetCtr"), fact(IBS_FACT_OP_TAG_TO_RETIRE));
	EXPECT_EQ(printed(op, "CompToRetCtr"),
		  fact(IBS_FACT_OP_COMP_TO_RETIRE));
	EXPECT_EQ(printed(op, "OpMemWidth"), fact(IBS_FACT_OP_WIDTH));
	EXPECT_EQ(printed(op, "DcMissLat"), fact(IBS_FACT_OP_MISS_LATENCY));
	EXPECT_EQ(printed(op, "OpDcMissOpenMemReqs"),
		  fact(IBS_FACT_OP_OPEN_REQUESTS));
	EXPECT_EQ(printed(op, "TlbRefillLat"), fact(IBS_FACT_OP_TLB_LATENCY));
}

static void check_fetch(struct __test_metadata *_metadata,
			const struct printed_sample *fetch)
{
	u16 state = fact(IBS_FACT_FETCH_STATE);

	EXPECT_EQ(printed(fetch, "Lat"), fact(IBS_FACT_FETCH_LATENCY));
	EXPECT_EQ(printed(fetch, "Comp"), !!(state & IBS_STATE_COMPLETED));
	EXPECT_EQ(printed(fetch, "IcMiss"), !!(state & IBS_STATE_ICACHE_MISS));
	EXPECT_EQ(printed(fetch, "L2Miss"), !!(state & IBS_STATE_L2_MISS));
	EXPECT_EQ(printed(fetch, "FetchOcMiss"),
		  !!(state & IBS_STATE_OP_CACHE_MISS));
	EXPECT_EQ(printed(fetch, "FetchL3Miss"), !!(state & IBS_STATE_L3_MISS));
}

/*
 * Where a source printed no decoding, or one that needs reading (the manual
 * page's store shows remote DRAM), the events below say what the sample is.
 */
static const struct {
	const char *id, *part;
	u16 is[3], is_not[3];
} dumps[] = {
	{ "kim-2021-fetch", "zen2", { 0xf009, 0xf005, 0xf00a }, { 0xf001 } },
	{ "kim-2021-op", "zen2", { 0xf302, 0xf211 }, { 0xf243, 0xf249 } },
	{ "ravi-2022-op", "zen4", { 0xf311, 0xf321, 0xf213 }, { 0xf241 } },
	{ "ravi-2022-fetch", "zen4", { 0xf008, 0xf005, 0xf00a }, { 0xf009 } },
	{ "manpage-op", "zen4", { 0xf303, 0xf212 }, { 0xf246, 0xf241, 0xf219 } },
	{ "60secs-fetch", "zen2", { 0xf003, 0xf00e }, { 0xf005, 0xf00a } },
	{ "60secs-op", "zen2", { 0xf356 }, { 0xf200, 0xf24a, 0xf103 } },
	{ "richter-2011-fetch1", "fam10h", { 0xf009, 0xf00a }, { 0xf00b } },
	{ "richter-2011-fetch2", "fam10h", { 0xf009, 0xf00a }, { 0xf00b } },
	{ "richter-2011-fetch3", "fam10h", { 0xf005, 0xf00b }, { 0xf007 } },
	{ "richter-2011-fetch4", "fam10h", { 0xf005, 0xf00b }, { 0xf007 } },
	{ "richter-2011-fetch5", "fam10h", { 0xf005, 0xf00b }, { 0xf007 } },
	{ "richter-2011-op1", "fam10h", { 0xf101 }, { 0xf200, 0xf219 } },
	{ "richter-2011-op2", "fam10h", { 0xf102 }, { 0xf200, 0xf207 } },
	{ "richter-2011-op3", "fam10h", { 0xf302, 0xf212 }, { 0xf219 } },
	{ "richter-2011-op4", "fam10h", { 0xf303, 0xf210 }, { 0xf219 } },
	{ "richter-2011-op5", "fam10h", { 0xf303, 0xf210 }, { 0xf219 } },
};

TEST(register_dumps)
{
	struct printed_sample dump;

	for (size_t i = 0; i < ARRAY_SIZE(dumps); i++) {
		if (!load_registers(dumps[i].id, &dump))
			SKIP(return, SHARED_DATA_ABSENT);
		ksft_print_msg("%s\n", dumps[i].id);
		ASSERT_NE(0, dump.sample.regs[0]);
		subject__init(&subject, oracle_part(dumps[i].part));
		subject__show(&subject, &dump.sample);
		if (strchr(dump.text, '='))
			(dump.sample.fetch ? check_fetch : check_op)(_metadata,
								     &dump);
		for (int n = 0; n < 3 && dumps[i].is[n]; n++)
			EXPECT_LT(0, subject__event_value(&subject,
							  dumps[i].is[n]));
		for (int n = 0; n < 3 && dumps[i].is_not[n]; n++)
			EXPECT_EQ(0, subject__event_value(&subject,
							  dumps[i].is_not[n]));
	}
}

TEST_HARNESS_MAIN
