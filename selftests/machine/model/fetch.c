// SPDX-License-Identifier: GPL-2.0
/* The fetch unit: counts attempted fetches, then describes the next one, whatever its fate. */
#include "model.h"

#define COUNTER_MASK BITS(19, 0)
#define COALESCED_FRAMES BITS(15, 14) /* a quarter of all pages */

static bool missed_l3(const struct fetch *fetch)
{
	return fetch->source > MACHINE_L3;
}

static bool is_filtered(struct core *core, const struct fetch *fetch)
{
	uint64_t ctl2 = core->msr[MACHINE_FETCH_CTL2];
	bool l3_only = core->msr[MACHINE_FETCH_CTL] & FETCH_L3_ONLY;

	return (l3_only && !missed_l3(fetch)) ||
	       fetch->latency < 128 * field_get(FETCH2_LATENCY, ctl2) ||
	       (ctl2 & (is_kernel_address(fetch->linear) ? FETCH2_DROP_HIGH :
							   FETCH2_DROP_LOW)) ||
	       ((l3_only || ctl2) && unit_filter_fails(core, fetch->linear));
}

static uint64_t translation_bits(struct core *core,
				 const struct translation *page)
{
	unsigned int size = page->page_size;

	if (has_trait(core, MILAN_ERRATA) && size != PAGE_4K) {
		played(core, MACHINE_ERRATUM_1347);
		size++;
	}
	/* Zen coalesces neighbouring 4K pages into one entry. */
	if (has_trait(core, ZEN_FIELDS) && size == PAGE_4K &&
	    !(page->physical & COALESCED_FRAMES))
		size = has_trait(core, MILAN_ERRATA) ? 1 : 3;
	return FETCH_PHYS_VALID | field_put(FETCH_PAGE_SIZE, size) |
	       flag_if(page->outcome != TLB_L1_HIT, FETCH_L1_TLB_MISS) |
	       flag_if(page->outcome == TLB_WALK, FETCH_L2_TLB_MISS);
}

static uint64_t cache_bits(const struct core *core, const struct fetch *fetch)
{
	uint64_t bits = FETCH_COMPLETE |
			flag_if(fetch->source != MACHINE_L1, FETCH_IC_MISS);

	if (has_trait(core, ZEN_FIELDS))
		bits |= flag_if(fetch->source > MACHINE_L2, FETCH_L2_MISS);
	if (has_cap(core, CAP_ZEN4))
		bits |= flag_if(fetch->op_cache_miss, FETCH_OC_MISS) |
			flag_if(missed_l3(fetch), FETCH_L3_MISS);
	return bits;
}

static uint64_t status_bits(struct core *core, const struct fetch *fetch)
{
	uint64_t status = field_put(FETCH_LATENCY, fetch->latency);

	if (fetch->page.mapped)
		status |= translation_bits(core, &fetch->page);
	else if (has_trait(core, FETCH_NEEDS_PHYS))
		status = random_bits(core) & FETCH_STATUS &
			 ~(FETCH_COMPLETE | FETCH_PHYS_VALID);
	else
		status |= random_bits(core) & FETCH_PAGE_SIZE;

	if (fetch->fate == FETCH_COMPLETED)
		status |= cache_bits(core, fetch);
	if (has_trait(core, MILAN_ERRATA) && one_in(core, 2)) {
		played(core, MACHINE_ERRATUM_1238);
		status ^= FETCH_IC_MISS;
	}
	return status;
}

static void tag(struct core *core, const struct fetch *fetch)
{
	uint64_t *msr = core->msr;

	msr[MACHINE_FETCH_CTL] = (msr[MACHINE_FETCH_CTL] & ~FETCH_STATUS) |
				 status_bits(core, fetch);
	msr[MACHINE_FETCH_LINAD] = fetch->linear;
	if (fetch->page.mapped)
		msr[MACHINE_FETCH_PHYSAD] = fetch->page.physical;
	if (fetch->fate == FETCH_COMPLETED && has_cap(core, CAP_FETCH_EXTD))
		msr[MACHINE_FETCH_EXTD] = fetch->page.latency;

	if (has_trait(core, MILAN_ERRATA) &&
	    (core->frontend.slept ||
	     one_in(core, knobs[MACHINE_ERRATUM_ODDS]))) {
		played(core, MACHINE_ERRATUM_1197);
		msr[MACHINE_FETCH_LINAD] = 0;
	}
	core->frontend.slept = false;
	unit_tag(core, MACHINE_FETCH, unit_random_skid(core));
}

void fetch_count(struct core *core, const struct fetch *fetch)
{
	struct unit *unit = &core->units[MACHINE_FETCH];

	if (!is_counting(core, MACHINE_FETCH))
		return;
	if (unit->count != unit->max)
		unit->count = (unit->count + (fetch->fate != FETCH_KILLED)) &
			      COUNTER_MASK;
	else if (is_filtered(core, fetch))
		unit_reject(core, MACHINE_FETCH);
	else
		tag(core, fetch);
}
