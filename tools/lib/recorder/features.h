/* SPDX-License-Identifier: GPL-2.0 */
/* This machine, described in perf's header features. */
#ifndef TOOLS_RECORDER_FEATURES_H
#define TOOLS_RECORDER_FEATURES_H

#include "host/host.h"
#include "perfdata/writer/blob.h"

/* @features is indexed by enum perf_feature; @argv is our command line. */
void features__describe_host(struct blob *features, const struct host *host,
			     char *const *argv);

#endif
