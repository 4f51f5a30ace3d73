// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cli/arguments.h"
#include "cli/complete.h"
#include "cli/run-options.h"
#include "util/text.h"

#define PERIOD_MAX (1ULL << 40)

static const enum backend backends[] = { BACKEND_AUTO, BACKEND_MODULE,
					 BACKEND_KERNEL };

static void take_backend(void *data, const char *name)
{
	struct evlist *evlist = data;

	for (size_t i = 0; i < ARRAY_SIZE(backends); i++) {
		if (text__is(name, strlen(name), backend__name(backends[i]))) {
			evlist->backend = backends[i];
			return;
		}
	}
	die_usage("--backend: '%s' is neither module nor kernel", name);
}

static void complete_backends(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
		puts(backend__name(backends[i]));
}

void cli__add_sampling_options(struct cli_command *command,
			       struct evlist *evlist)
{
	const struct cli_option options[] = {
		{ 'F', "freq", "N",
		  "interrupts a second on each CPU (default 4000)",
		  .number = { &evlist->frequency, NUMBER_COUNT, 1,
			      INT32_MAX } },
		{ 'c', "count", "N", "or tag one op or fetch in N",
		  .number = { &evlist->period, NUMBER_COUNT, 1, PERIOD_MAX } },
		{ 0, "no-hardware-filter", NULL,
		  "choose no hardware filter (Zen 4 on)",
		  .flag = &evlist->no_hardware_filter },
		{ 0, "backend", "NAME",
		  "module, or kernel for the in-tree driver",
		  .take = take_backend, .data = evlist,
		  .complete = complete_backends },
		{}
	};

	cli__add_options(command, NULL, options);
}

void cli__take_cpus(void *target, const char *text)
{
	cli__idlist(&((struct target *)target)->cpus, "-C", text);
}

static void take_pids(void *pids, const char *text)
{
	cli__idlist(pids, "-p", text);
}

static void take_tids(void *tids, const char *text)
{
	cli__idlist(tids, "-t", text);
}

static void take_cgroup(void *data, const char *name)
{
	struct target *target = data;

	if (target->cgroup && strcmp(target->cgroup, name) != 0)
		die_usage("-G takes one cgroup, for all events");
	if (!*name)
		die_usage("-G names no cgroup");
	target->cgroup = name;
}

void cli__add_target_options(struct cli_command *command, struct target *target)
{
	const struct cli_option options[] = {
		{ 'p', "pid", "LIST", "these processes and their descendants",
		  .take = take_pids, .data = &target->pids,
		  .complete = complete__pids },
		{ 't', "tid", "LIST", "these threads", .take = take_tids,
		  .data = &target->tids },
		{ 'G', "cgroup", "NAME", "this cgroup", .take = take_cgroup,
		  .data = target },
		{ 'a', "all-cpus", NULL, "the whole machine",
		  .flag = &target->all_cpus },
		{}
	};

	cli__add_options(command,
			 "Where (default: COMMAND, or all CPUs without one)",
			 options);
}

void cli__add_time_options(struct cli_command *command, struct run *run)
{
	const struct cli_option options[] = {
		{ 'D', "delay", "MS", "start sampling that much later",
		  .number = { &run->delay_ns, NUMBER_MILLISECONDS, 0,
			      INT64_MAX } },
		{ 0, "duration", "TIME",
		  "stop after this long, such as 30 (seconds) or 5m",
		  .number = { &run->duration_ns, NUMBER_SECONDS, 1,
			      INT64_MAX } },
		{}
	};

	cli__add_options(command, "When", options);
}

void cli__check_run_options(const struct evlist *evlist,
			    const struct target *target)
{
	if (evlist->period && evlist->frequency)
		die_usage(
			"use -c for a period or -F for a frequency, not both");
	if (target->pids.nr && target->tids.nr)
		die_usage(
			"use -p for whole processes or -t for single threads, not both");
	if ((target->pids.nr || target->tids.nr) &&
	    (target->all_cpus || target->cpus.nr || target->cgroup))
		die_usage(
			"-p and -t follow tasks wherever they run, so they do not go with -a, -C or -G");
}
