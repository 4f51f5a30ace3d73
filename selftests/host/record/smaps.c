// SPDX-License-Identifier: GPL-2.0
/* The texts are as Linux's fs/proc/task_mmu.c prints them. */
#include "harness.h"
#include "recorder/smaps.h"

static char smaps_text[] =
	"400000-401000 r--p 00000000 08:01 12   /bin/[anon:no]\nRss:  4 kB\n"
	"a00000-e00000 rw-p 00000000 00:00 0    [anon:row cache]\nRss:  4096 kB\nAnonHugePages:  2048 kB\nVmFlags: rd wr\n"
	"f000000-f400000 rw-s 00000000 00:0f 7  /anon_hugepage (deleted)\nRss:  0 kB\nShared_Hugetlb:  4096 kB\n"
	"ff00000-ff01000 rw-p 00000000 00:00 0\nRss:  0 kB\n";
static char numa_text[] =
	"00400000 default file=/bin/N1 mapped=1 N0=1\n"
	"00a00000 prefer (many):0-1 anon=1024 N0=24 N1=1000 kernelpagesize_kB=4\n"
	"0f000000 interleave:0-1 file=/anon_hugepage huge N1=2\n";

TEST(names_policies_nodes_and_huge_pages)
{
	FILE *file = fmemopen(smaps_text, strlen(smaps_text), "r"),
	     *numa = fmemopen(numa_text, strlen(numa_text), "r");
	struct smaps smaps = {};

	smaps__read(&smaps, file, numa);
	ASSERT_EQ(2, smaps.nr);
	EXPECT_STREQ("[anon:row cache]", smaps.at[0].name);
	EXPECT_STREQ("prefer (many):0-1", smaps.at[0].policy);
	EXPECT_STREQ("N0=24 N1=1000", smaps.at[0].pages_by_node);
	EXPECT_EQ(4 << 20, smaps.at[0].resident);
	EXPECT_EQ(2 << 20, smaps.at[0].huge);
	EXPECT_EQ(NULL, smaps.at[1].name);
	EXPECT_EQ(0xf400000, smaps.at[1].end);
	EXPECT_EQ(4 << 20, smaps.at[1].huge);
	smaps__exit(&smaps);
	fclose(file);
	fclose(numa);
}

TEST_HARNESS_MAIN
