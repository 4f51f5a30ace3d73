// SPDX-License-Identifier: GPL-2.0
#include "cli/run-options.h"
#include "util/number.h"

#define PERIOD_MAX (1ULL << 40)

/* --cpu is left to each command, as ibsrec gives it a second meaning. */
static const struct option shared[] = {
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "pid", required_argument, NULL, 'p' },
	{ "tid", required_argument, NULL, 't' },
	{ "cgroup", required_argument, NULL, 'G' },
	{ "delay", required_argument, NULL, 'D' },
	{ "duration", required_argument, NULL, OPT_DURATION },
	{ "freq", required_argument, NULL, 'F' },
	{ "count", required_argument, NULL, 'c' },
	{ "backend", required_argument, NULL, OPT_BACKEND },
	{}
};

struct option *run__long_options(const struct option *own)
{
	ARRAY_OF(struct option) all = {};

	for (; own->name; own++)
		*array__push(&all) = *own;
	for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
		*array__push(&all) = shared[i];
	return all.at;
}

bool run__option(struct run *run, struct evlist *evlist, struct target *target,
		 int option)
{
	switch (option) {
	case 'D':
		run->delay_ns = number__option(
			"-D", optarg, NUMBER_MILLISECONDS, 0, INT64_MAX);
		break;
	case OPT_DURATION:
		run->duration_ns = number__option("--duration", optarg,
						  NUMBER_SECONDS, 1, INT64_MAX);
		break;
	case 'F':
		evlist->frequency = number__option("-F", optarg, NUMBER_COUNT,
						   1, INT32_MAX);
		break;
	case 'c':
		evlist->period = number__option("-c", optarg, NUMBER_COUNT, 1,
						PERIOD_MAX);
		break;
	case OPT_BACKEND:
		evlist->backend = backend__option(optarg);
		break;
	default:
		return target__option(target, option, optarg);
	}
	if (evlist->period && evlist->frequency)
		die_usage(
			"use -c for a period or -F for a frequency, not both");
	return true;
}
