// SPDX-License-Identifier: GPL-2.0
/*
 * Recordings and scripts hold our ids, names, words and offsets, so those in
 * selftests/data/frozen-*.txt may gain lines but never lose or change one.
 */
#include <ibs/events.h>

#include "harness.h"

#define LINE_SIZE 256

static FILE *open_in_source(const char *name)
{
	char path[4096];

	snprintf(path, sizeof(path), "%s/%s", getenv("IBS_SRC"), name);
	return fopen(path, "r");
}

static void describe(const struct ibs_event *event, char *line)
{
	char alias[IBS_ALIAS_MAX];

	ibs_event_alias(event, alias);
	snprintf(line, LINE_SIZE, "%X %s:%s %s %llx %llx\n", event->id,
		 ibs_unit_name(event->unit), event->name, alias,
		 ibs_event_config(event), ibs_event_config1(event));
}

TEST(events_keep_their_ids_names_and_words)
{
	FILE *file = open_in_source("selftests/data/frozen-events.txt");
	char frozen[LINE_SIZE], now[LINE_SIZE];
	const struct ibs_event *event;

	ASSERT_NE(NULL, file);
	ibs_for_each_event(event) {
		describe(event, now);
		do {
			ASSERT_NE(NULL, fgets(frozen, sizeof(frozen), file))
			TH_LOG("add: %s", now);
		} while (*frozen == '#');
		ASSERT_STREQ(frozen, now);
	}
	EXPECT_EQ(NULL, fgets(frozen, sizeof(frozen), file));
	fclose(file);
}

TEST_HARNESS_MAIN
