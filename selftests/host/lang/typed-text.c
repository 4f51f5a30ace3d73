// SPDX-License-Identifier: GPL-2.0
/* Numbers, lists and names as people type them. */
#include "harness.h"

#include <ibs/types.h>

#include "host/sysfs.h"
#include "util/idlist.h"
#include "util/number.h"
#include "util/text.h"

TEST(numbers)
{
	static const struct {
		enum number_kind kind;
		const char *text;
		uint64_t value;
	} cases[] = {
		{ NUMBER_COUNT, "0", 0 },
		{ NUMBER_COUNT, "010", 10 },
		{ NUMBER_COUNT, "0X1f", 31 },
		{ NUMBER_COUNT, "100k", 100000 },
		{ NUMBER_COUNT, "\u00a0 100 K\r\n", 100000 },
		{ NUMBER_COUNT, "1.5M", 1500000 },
		{ NUMBER_COUNT, "64Ki", 65536 },
		{ NUMBER_COUNT, "1_000_000", 1000000 },
		{ NUMBER_COUNT, "18446744073709551615", UINT64_MAX },
		{ NUMBER_SIZE, "4k", 4096 },
		{ NUMBER_SIZE, "2MiB", 2097152 },
		{ NUMBER_SIZE, "1.5gb", 1610612736 },
		{ NUMBER_SIZE, "0.1M", 104857 },
		{ NUMBER_SIZE, "0x1b", 27 },
		{ NUMBER_SIZE, "12B", 12 },
		{ NUMBER_SECONDS, "2", 2000000000 },
		{ NUMBER_SECONDS, ".5", 500000000 },
		{ NUMBER_SECONDS, "250ms", 250000000 },
		{ NUMBER_SECONDS, "2m", 120000000000 },
		{ NUMBER_MILLISECONDS, "2", 2000000 },
		{ NUMBER_MILLISECONDS, "1.5 s", 1500000000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t value = 1;

		EXPECT_EQ(0,
			  number__parse(cases[i].text, cases[i].kind, &value));
		EXPECT_EQ(cases[i].value, value)
		TH_LOG("%s", cases[i].text);
	}
}

TEST(not_numbers)
{
	static const char *const wrong[] = { "",   "-1",  "1.5", "1,000", "1 0",
					     "0x", "k",	  "1kk", "1_",	  "1e3",
					     ".",  "4kb", "1.",	 "0x1.8" };
	uint64_t value;

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		EXPECT_EQ(-EINVAL,
			  number__parse(wrong[i], NUMBER_COUNT, &value))
		TH_LOG("%s", wrong[i]);
	}
	EXPECT_EQ(-ERANGE,
		  number__parse("18446744073709551616", NUMBER_COUNT, &value));
	EXPECT_EQ(-ERANGE, number__parse("16777216T", NUMBER_SIZE, &value));
	EXPECT_EQ(-EINVAL, number__parse("1.5", NUMBER_SIZE, &value));
}

TEST(id_lists)
{
	struct idlist list = {};
	struct error error = {};
	char *text;

	ASSERT_EQ(0, idlist__parse(&list, " 8, 0 - 2,\u00a01\n2147483647 3,",
				   &error));
	text = idlist__text(&list);
	EXPECT_STREQ("0-3,8,2147483647", text);
	EXPECT_TRUE(idlist__has(&list, 8));
	EXPECT_FALSE(idlist__has(&list, 4));

	EXPECT_EQ(-EINVAL, idlist__parse(&list, "1,5-3", &error));
	EXPECT_EQ(2, error.offset);
	EXPECT_EQ(-EINVAL, idlist__parse(&list, "1,,2", &error));
	EXPECT_EQ(-EINVAL, idlist__parse(&list, "2147483648", &error));
	EXPECT_EQ(-EINVAL, idlist__parse(&list, "0-2000000000", &error));
	free(text);
	error__exit(&error);
	idlist__exit(&list);
}

TEST(nearest_names_come_first)
{
	static const char *const names[] = { "LOAD_STORE", "STORED", "BRANCH",
					     "STORE", "store" };
	struct suggester suggester = { .word = "stor", .len = 4 };
	char *text;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		suggester__offer(&suggester, names[i]);
	text = suggester__text(&suggester, "none");
	EXPECT_STREQ("did you mean STORE, STORED or LOAD_STORE?", text);
	free(text);
}

TEST(small_files)
{
	FILE *file = fopen("small", "w");
	char *text;

	ASSERT_NE(NULL, file);
	fputs("-1\nmore\n", file);
	fclose(file);

	text = sysfs__read("sm%s", "all");
	EXPECT_STREQ("-1\nmore", text);
	EXPECT_EQ(-1, sysfs__read_long(7, "small"));
	EXPECT_EQ(7, sysfs__read_long(7, "/dev/null"));
	EXPECT_EQ(NULL, sysfs__read("absent"));
	EXPECT_EQ(ENOENT, errno);
	free(text);
}

TEST_HARNESS_MAIN
