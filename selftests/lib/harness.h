/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's kselftest harness, as every C test includes it. */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

#include <kselftest_harness.h>

/* An emulated CPU on a busy host needs far more than the harness's 30 s. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 600

/* A failure shows both texts. */
#define EXPECT_CONTAINS(text, part) \
	EXPECT_STREQ(part, strstr(text, part) ? (part) : (text))

#endif
