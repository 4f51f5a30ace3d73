// SPDX-License-Identifier: GPL-2.0
/* Each event's derivation from the hardware's fields. */
#include <stdio.h>
#include <stdlib.h>

#include "oracle.h"

#define HAS(trait) ((part->traits & TRAIT_##trait) != 0)
#define CAP(n) bit_of(part->caps, n)

static unsigned int unknown(unsigned int id)
{
	fprintf(stderr, "the oracle has no derivation for event %X\n", id);
	abort();
}

/* In KiB. 16 stands for coalesced 4K pages. */
static unsigned int fetch_page(const struct oracle_part *part, uint64_t ctl)
{
	static const unsigned int milan[] = { 4, 16, 2048, 1 << 20 };
	const unsigned int others[] = { 4, 2048, 1 << 20, 16 };

	if (!bit_of(ctl, 52))
		return 0;
	return (HAS(MILAN) ? milan : others)[bits_of(ctl, 54, 53)];
}

static unsigned int fetch_value(const struct oracle_part *part, unsigned int id,
				const uint64_t *regs)
{
	uint64_t ctl = regs[FETCH_CTL];
	bool comp = bit_of(ctl, 50), phys = bit_of(ctl, 52);
	bool valid = phys || !HAS(ZEN6);
	bool knows_icache = valid && !HAS(MILAN);
	bool ic_miss = knows_icache && bit_of(ctl, 51);
	bool l1_miss = valid && bit_of(ctl, 55);
	bool l2_miss = valid && bit_of(ctl, 56);
	bool killed = !(comp || phys || ic_miss || l1_miss || l2_miss);
	unsigned int refill = bits_of(regs[FETCH_EXTD], 15, 0);

	switch (id) {
	case 0xf000:
		return 1;
	case 0xf001:
		return killed;
	case 0xf002:
		return !killed;
	case 0xf003:
		return comp;
	case 0xf004:
		return !killed && !comp;
	case 0xf005:
		return phys && !l1_miss;
	case 0xf006:
		return l1_miss && !l2_miss;
	case 0xf007:
		return l1_miss && l2_miss;
	case 0xf008:
		return ic_miss;
	case 0xf009:
		return knows_icache && comp && !ic_miss;
	case 0xf00a:
		return fetch_page(part, ctl) == 4 ||
		       fetch_page(part, ctl) == 16;
	case 0xf00b:
		return fetch_page(part, ctl) == 2048;
	case 0xf00c:
		return fetch_page(part, ctl) == 1 << 20;
	case 0xf00e:
		return valid * bits_of(ctl, 47, 32);
	case 0xf3c0:
		return CAP(11) && valid && bit_of(ctl, 60);
	case 0xf3c1:
		return HAS(FETCH_L2) && valid && comp && bit_of(ctl, 58);
	case 0xf3c2:
		return CAP(11) && valid && bit_of(ctl, 61);
	case 0xf3c3:
		return (CAP(9) && valid && comp) * refill;
	case 0xf3c4:
		return (HAS(FETCH_16K) || HAS(MILAN)) &&
		       fetch_page(part, ctl) == 16;
	}
	return unknown(id);
}

/* The terms in which op events are derived. */
struct op {
	bool branch, taken, mispredicted, returns;
	bool load, store, memory, uncached, hit, miss;
	bool l2_known, l2_miss;
	bool translated, tlb_hit1, tlb_hit2;
	bool nb, remote, far_cache, modified, owned;
	unsigned int source, tag, comp, latency;
};

static void read_source(const struct oracle_part *part, const uint64_t *regs,
			struct op *op)
{
	uint64_t data2 = regs[OP_DATA2], data3 = regs[OP_DATA3];
	bool erratum_1293 = HAS(MILAN) &&
			    (bit_of(data3, 16) || bit_of(data3, 21));
	unsigned int code = bits_of(data2, 2, 0);
	bool has_state;

	if (CAP(11))
		code += 8 * bits_of(data2, 7, 6);
	op->l2_known = HAS(DATA3_HIGH) && !erratum_1293;
	op->l2_miss = bit_of(data3, 20);
	/* Of an uncached load's sources, only a device is believed. */
	op->nb = op->load && bit_of(data3, 7) && code && !erratum_1293 &&
		 (op->l2_miss || !HAS(DATA3_HIGH)) &&
		 !(HAS(484) && bit_of(data3, 13)) &&
		 (!op->uncached || code == 7);
	if (!op->nb)
		return;

	op->source = code;
	op->remote = HAS(REMOTE) && bit_of(data2, 4);
	if (CAP(11))
		op->far_cache = code == 5;
	else
		op->far_cache = HAS(ZEN3) ? code == 4 : code == 2 && op->remote;
	has_state = HAS(HIT_STATE) &&
		    (code == 2 || (CAP(11) && (code == 1 || code == 5)));
	op->modified = has_state && !bit_of(data2, 5);
	op->owned = has_state && bit_of(data2, 5);
}

static struct op read_op(const struct oracle_part *part, const uint64_t *regs)
{
	uint64_t data = regs[OP_DATA], data3 = regs[OP_DATA3];
	struct op op = {
		.comp = bits_of(data, 15, 0),
		.tag = bits_of(data, 31, 16),
		.branch = bit_of(data, 37),
		.load = bit_of(data3, 0),
		.store = bit_of(data3, 1),
	};

	op.returns = op.branch && bit_of(data, 34);
	op.taken = op.branch && bit_of(data, 35);
	op.mispredicted = op.branch && bit_of(data, 36);
	op.memory = op.load || op.store;
	op.uncached = op.memory && bit_of(data3, 14);
	op.hit = op.memory && !op.uncached && !bit_of(data3, 7);
	op.miss = op.memory && !op.uncached && bit_of(data3, 7);
	op.latency = (op.load && op.miss) * bits_of(data3, 47, 32);
	op.translated = op.memory && bit_of(data3, 17) &&
			(!CAP(19) || bit_of(data3, 18));
	op.tlb_hit1 = op.translated && !bit_of(data3, 2);
	op.tlb_hit2 = op.translated && bit_of(data3, 2) && !bit_of(data3, 3);
	read_source(part, regs, &op);
	return op;
}

/* 0 for 4K, 1 for 2M, 2 for 1G, as the TLB of @level reports it. */
static unsigned int data_page(const struct oracle_part *part, uint64_t data3,
			      int level)
{
	bool is_2m = bit_of(data3, level == 1 ? 4 : 6);
	bool is_1g = !HAS(NO_1G) && bit_of(data3, level == 1 ? 5 : 19);

	if (CAP(19))
		return bits_of(data3, 5, 4);
	if (is_2m && is_1g)
		return level == 1 ? 1 : 3;
	return is_2m + 2 * is_1g;
}

static unsigned int op_2012(const struct oracle_part *part, unsigned int id,
			    const uint64_t *regs, struct op op)
{
	uint64_t data3 = regs[OP_DATA3];
	unsigned int page1 = data_page(part, data3, 1);
	unsigned int page2 = data_page(part, data3, 2);
	bool local = op.nb && !op.remote;

	switch (id) {
	case 0xf100:
		return 1;
	case 0xf101:
		return op.tag;
	case 0xf102:
		return op.comp;
	case 0xf103:
		return op.branch;
	case 0xf104:
		return op.mispredicted;
	case 0xf105:
		return op.taken;
	case 0xf106:
		return op.taken && op.mispredicted;
	case 0xf107:
		return op.returns;
	case 0xf108:
		return op.returns && op.mispredicted;
	case 0xf109:
		return HAS(RESYNC) && bit_of(regs[OP_DATA], 32);
	case 0xf200:
		return op.memory;
	case 0xf201:
		return op.load;
	case 0xf202:
		return op.store;
	case 0xf203:
		return op.tlb_hit1;
	case 0xf204:
		return op.tlb_hit2;
	case 0xf205:
		return op.translated && bits_of(data3, 3, 2) == 3;
	case 0xf206:
		return op.miss;
	case 0xf207:
		return op.hit;
	case 0xf208:
		return op.memory && bit_of(data3, 8);
	case 0xf209:
		return HAS(LOAD_CONFLICT) && op.memory && bit_of(data3, 9);
	case 0xf20a:
		return HAS(STORE_CONFLICT) && op.memory && bit_of(data3, 10);
	case 0xf20b:
		return HAS(FORWARD) && op.load && bit_of(data3, 11);
	case 0xf20c:
		return HAS(LOAD_CONFLICT) && op.load && bit_of(data3, 12);
	case 0xf20d:
		return op.uncached;
	case 0xf20e:
		return op.memory && bit_of(data3, 13);
	case 0xf20f:
		return op.memory && bit_of(data3, 15);
	case 0xf210:
		return op.memory && bit_of(data3, 16) &&
		       (!HAS(717) || bit_of(data3, 7));
	case 0xf211:
		return op.tlb_hit1 && page1 == 0;
	case 0xf212:
		return op.tlb_hit1 && page1 == 1;
	case 0xf213:
		return op.tlb_hit1 && page1 == 2;
	case 0xf215:
		return op.tlb_hit2 && page2 == 0;
	case 0xf216:
		return op.tlb_hit2 && page2 == 1;
	case 0xf217:
		return op.tlb_hit2 && page2 == 2;
	case 0xf219:
		return op.latency;
	case 0xf240:
		return local;
	case 0xf241:
		return op.remote;
	case 0xf242:
		return (HAS(L3_CODE) || CAP(11)) && local && op.source == 1;
	case 0xf243:
		return local && op.source == 2;
	case 0xf244:
		return op.far_cache;
	case 0xf245:
		return local && op.source == 3;
	case 0xf246:
		return op.remote && op.source == 3;
	case 0xf247:
		return local && op.source == 7;
	case 0xf248:
		return op.remote && op.source == 7;
	case 0xf249:
		return op.modified;
	case 0xf24a:
		return op.owned;
	case 0xf24b:
		return local * op.latency;
	case 0xf24c:
		return op.remote * op.latency;
	}
	return unknown(id);
}

/* The nth source of the series F310 (loads) and F340 (their latency). */
static bool served_by(const struct oracle_part *part, unsigned int n,
		      struct op op)
{
	unsigned int new_code = CAP(11) ? op.source : 0;

	switch (n) {
	case 0x0:
		return (CAP(11) || HAS(L3_CODE)) && op.source == 1;
	case 0x1:
		return new_code == 2;
	case 0x2:
		return op.far_cache;
	case 0x3:
		return op.source == 3;
	case 0x4:
		return op.source == 3 && !op.remote;
	case 0x5:
		return op.source == 3 && op.remote;
	case 0x6:
		return new_code == 6;
	case 0x7:
		return new_code == 6 && !op.remote;
	case 0x8:
		return new_code == 6 && op.remote;
	case 0x9:
		return new_code == 8;
	case 0xa:
		return new_code == 12;
	case 0xb:
		return op.source == 7;
	case 0xc ... 0xd:
		return new_code == 8 && op.remote == (n == 0xd);
	case 0xe ... 0xf:
		return new_code == 12 && op.remote == (n == 0xf);
	}
	return unknown(0xf310 + n);
}

/* The nth class of the series F360 and F370 (cycles to retirement). */
static bool in_class(unsigned int n, uint64_t data3, struct op op)
{
	switch (n) {
	case 0:
		return op.branch;
	case 1:
		return op.mispredicted;
	case 2:
		return op.taken;
	case 3:
		return op.returns;
	case 4:
		return op.load;
	case 5:
		return op.store;
	case 6:
		return op.memory;
	case 7:
		return op.uncached;
	case 8:
		return op.memory && bit_of(data3, 13);
	case 9:
		return op.memory && bit_of(data3, 8);
	}
	return unknown(0xf360 + n);
}

static unsigned int op_zen(const struct oracle_part *part, unsigned int id,
			   const uint64_t *regs, struct op op)
{
	uint64_t data = regs[OP_DATA], data3 = regs[OP_DATA3];
	bool past_l1 = op.load && op.miss && op.l2_known;
	bool sized = CAP(19) && op.translated;
	bool refilled = HAS(DATA3_HIGH) && op.memory &&
			(!CAP(11) || bit_of(data3, 18));

	switch (id) {
	case 0xf300:
		return op.load && op.hit;
	case 0xf301:
		return op.load && op.miss;
	case 0xf302:
		return op.store && op.hit;
	case 0xf303:
		return op.store && op.miss;
	case 0xf304:
		return past_l1 && !op.l2_miss;
	case 0xf305:
		return past_l1 && op.l2_miss;
	case 0xf310 ... 0xf31f:
		return served_by(part, id & 15, op);
	case 0xf320 ... 0xf322:
		return served_by(part, id & 15, op) && op.modified;
	case 0xf323:
		return op.modified;
	case 0xf324:
		return op.owned;
	case 0xf330:
		return op.latency;
	case 0xf331:
		return (past_l1 && !op.l2_miss) * op.latency;
	case 0xf332:
		return op.modified * op.latency;
	case 0xf340 ... 0xf34f:
		return served_by(part, id & 15, op) * op.latency;
	case 0xf350 ... 0xf352:
		return sized && bits_of(data3, 5, 4) == (id & 15);
	case 0xf353:
		return refilled * bits_of(data3, 63, 48);
	case 0xf354:
		return (op.memory && op.l2_known) * bits_of(data3, 31, 26);
	case 0xf355:
		return CAP(8) && bit_of(data, 39);
	case 0xf356:
		return HAS(MICROCODE) && bit_of(data, 40);
	case 0xf360 ... 0xf369:
		return in_class(id & 15, data3, op) * op.tag;
	case 0xf370 ... 0xf373:
		return in_class(id & 15, data3, op) * op.comp;
	case 0xf380:
		return (op.source == 2 && !op.remote) * op.latency;
	}
	return unknown(id);
}

unsigned int oracle_value(const struct oracle_part *part, unsigned int id,
			  const struct oracle_sample *sample)
{
	const uint64_t *regs = sample->regs;

	if (oracle_is_fetch(id) != sample->fetch)
		return 0;
	if (sample->fetch)
		return CAP(1) ? fetch_value(part, id, regs) : 0;
	if (id < 0xf300)
		return op_2012(part, id, regs, read_op(part, regs));
	return op_zen(part, id, regs, read_op(part, regs));
}
