// SPDX-License-Identifier: GPL-2.0
/* ibslist --check: what this host offers, and what to do next. */
#include <string.h>

#include "ibslist.h"
#include "output/table.h"
#include "util/text.h"

static const struct {
	u32 bit;
	const char *name;
} capabilities[] = {
	{ IBS_CAP_FETCH, "fetch" },
	{ IBS_CAP_OP, "op" },
	{ IBS_CAP_OP_COUNTER, "op_counter" },
	{ IBS_CAP_COUNT_OPS, "count_ops" },
	{ IBS_CAP_BRANCH_TARGET, "branch_target" },
	{ IBS_CAP_LONG_COUNT, "long_count" },
	{ IBS_CAP_RIP_INVALID, "rip_invalid" },
	{ IBS_CAP_FUSED, "fused" },
	{ IBS_CAP_FETCH_EXTD, "fetch_extd" },
	{ IBS_CAP_DATA4, "data4" },
	{ IBS_CAP_ZEN4, "zen4_extensions" },
	{ IBS_CAP_LDLAT, "ldlat" },
	{ IBS_CAP_CTL2, "ctl2" },
	{ IBS_CAP_FETCHLAT, "fetchlat" },
	{ IBS_CAP_BIT63_FILTER, "bit63_filter" },
	{ IBS_CAP_STREAMING_SOCKET, "streaming_socket" },
	{ IBS_CAP_DTLB_SIZE, "dtlb_size" },
};

struct fact_sheet {
	struct document doc;
	struct table *facts;
	struct table *advice;
};

static struct table *next_fact(struct fact_sheet *sheet, const char *key,
			       const char *heading)
{
	table__column(sheet->facts, key, heading, COLUMN_OPTIONAL);
	return sheet->facts;
}

static void add_capabilities(struct fact_sheet *sheet, const struct host *host)
{
	char *text = host->has_ibs ? strfmt("%#x", host->cpu.caps) : NULL;

	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++)
		if (host->cpu.caps & capabilities[i].bit)
			text__append(&text, " ", "%s", capabilities[i].name);
	table__text(next_fact(sheet, "capabilities", "IBS capabilities"), text);
	free(text);
}

static void add_machine(struct fact_sheet *sheet, const struct host *host)
{
	table__textf(next_fact(sheet, "cpu", "CPU"),
		     "%s (family %Xh, model %02Xh, stepping %u)",
		     host__cpu_name(host), host->family, host->model,
		     host->stepping);
	table__text(next_fact(sheet, "hypervisor", "Hypervisor"),
		    host__hypervisor_name(host));
	table__flag(next_fact(sheet, "ibs", "IBS"), host->has_ibs);
	add_capabilities(sheet, host);
	table__flag(next_fact(sheet, "kernel_driver", "In-tree driver"),
		    host->kernel_pmu[IBS_UNIT_OP] != HOST_NO_PMU);
	table__flag(next_fact(sheet, "module", "Module loaded"),
		    host__has_module(host));
	table__flag(next_fact(sheet, "signed_modules_only",
			      "Signed modules only"),
		    host->secure_boot);
}

static void add_permissions(struct fact_sheet *sheet, const struct host *host)
{
	table__flag(next_fact(sheet, "container", "In a container"),
		    host->container);
	table__flag(next_fact(sheet, "seccomp_blocks", "Blocked by seccomp"),
		    host->syscall_blocked);
	table__textf(next_fact(sheet, "paranoid", "perf_event_paranoid"), "%d",
		     host->paranoid);
	table__flag(next_fact(sheet, "perfmon", "CAP_PERFMON"), host->perfmon);
	table__flag(next_fact(sheet, "may_own", "Permitted: own processes"),
		    host__allows(host, HOST_OWN_PROCESS));
	table__flag(next_fact(sheet, "may_kernel", "Permitted: kernel mode"),
		    host__allows(host, HOST_KERNEL));
	table__flag(next_fact(sheet, "may_all_cpus", "Permitted: whole CPUs"),
		    host__allows(host, HOST_ALL_CPUS));
}

/* Adds the cause and the fix that @error holds, if any. */
static void advise(struct fact_sheet *sheet, struct error *error)
{
	char *fix = error->message, *cause = strsep(&fix, "\n");

	if (!cause)
		return;
	table__textf(sheet->advice, "%s. %s", cause, fix);
	error__exit(error);
}

static bool add_advice(struct fact_sheet *sheet, const struct host *host)
{
	struct error error = {};
	bool has_ibs, module, own, all, ready;

	has_ibs = !host__check_ibs(host, &error);
	module = has_ibs && !host__check_module(host, &error);
	advise(sheet, &error);
	own = !host__check_access(host, HOST_OWN_PROCESS, &error);
	all = own && !host__check_access(host, HOST_ALL_CPUS, &error);
	advise(sheet, &error);

	/* The in-tree driver cannot leave the kernel out, nor always follow a task. */
	ready = has_ibs && (module ? own : all);

	if (ready)
		table__textf(
			sheet->advice, "ready%s: try `ibsstat %s`.",
			module ?
				"" :
				" even so, through the in-tree driver and at a higher cost",
			all ? "-a -- sleep 1" : "-- COMMAND");
	return ready;
}

bool check_host(const struct host *host, bool json)
{
	struct fact_sheet sheet = {};
	bool ready;

	sheet.facts =
		document__add_table(&sheet.doc, "host", NULL, TABLE_RECORD);
	sheet.advice = document__add_table(&sheet.doc, "advice", "What next",
					   TABLE_PROSE);
	table__column(sheet.advice, "text", "", 0);

	add_machine(&sheet, host);
	add_permissions(&sheet, host);
	ready = add_advice(&sheet, host);
	table__flag(next_fact(&sheet, "ready", "Ready to sample"), ready);

	if (json)
		document__print_json(&sheet.doc, stdout);
	else
		document__print_text(&sheet.doc, stdout);
	document__exit(&sheet.doc);
	return ready;
}
