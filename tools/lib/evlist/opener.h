/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run gives up its capabilities, yet has to open its events again on a CPU that
 * comes back. The opener is a process that keeps the one capability for that, and
 * opens nothing but the run's own sources. It shares our descriptors.
 */
#ifndef TOOLS_EVLIST_OPENER_H
#define TOOLS_EVLIST_OPENER_H

#include "evlist/source.h"

struct opener {
	pid_t pid;
	int sockets[2]; /* ours, and its */
};

/* Needs our capabilities, and no other thread. Returns 0 or a negative errno. */
int opener__start(struct opener *opener, const struct evlist *evlist);
/* As source__open_on_cpu(), with the target's cgroup as it is now. */
int opener__open(struct opener *opener, const struct evlist *evlist,
		 const struct source *source, int cpu, int group);
void opener__stop(struct opener *opener);

#endif
