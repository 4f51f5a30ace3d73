// SPDX-License-Identifier: GPL-2.0
/* First, so that libpfm4 uses the kernel's definitions and not its own. */
#include "events/non-ibs.h"

#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

#include "filter/event-names.h"
#include "util/alloc.h"

static void offer_events(struct suggester *suggester, pfm_pmu_t id)
{
	pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

	if (pfm_get_pmu_info(id, &pmu) != PFM_SUCCESS || !pmu.is_present)
		return;
	for (int i = pmu.first_event; i >= 0; i = pfm_get_event_next(i)) {
		pfm_event_info_t event = { .size = sizeof(event) };

		if (pfm_get_event_info(i, PFM_OS_NONE, &event) == PFM_SUCCESS)
			suggester__offer(suggester, event.name);
	}
}

static int unknown_event(struct scanner *scanner, struct word name)
{
	struct suggester suggester = { .word = name.at, .len = name.len };

	for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++)
		offer_events(&suggester, id);
	return event__unknown(scanner, name, ANY_UNIT, &suggester);
}

int non_ibs__encode(struct scanner *scanner, struct word name,
		    struct perf_event_attr *attr)
{
	struct perf_event_attr encoded = {};
	pfm_perf_encode_arg_t arg = { .attr = &encoded, .size = sizeof(arg) };
	char *text = must(strndup(name.at, name.len));
	int err = pfm_initialize();

	if (err == PFM_SUCCESS)
		err = pfm_get_os_event_encoding(text, PFM_PLM0 | PFM_PLM3,
						PFM_OS_PERF_EVENT, &arg);
	free(text);
	if (err == PFM_ERR_NOTFOUND)
		return unknown_event(scanner, name);
	if (err != PFM_SUCCESS)
		return scanner__fail(scanner, name.at, "'%.*s': %s",
				     word__width(name), name.at,
				     pfm_strerror(err));
	/* Modes come from our modifiers; libpfm's own would be lost. */
	if (encoded.exclude_user || encoded.exclude_kernel)
		return scanner__fail(
			scanner, name.at,
			"put the modifiers last, as in NAME:MASK:u");

	attr->type = encoded.type;
	attr->config |= encoded.config;
	attr->config1 |= encoded.config1;
	attr->config2 |= encoded.config2;
	return 0;
}
