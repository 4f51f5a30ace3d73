// SPDX-License-Identifier: GPL-2.0
/* The parts that the oracle knows, and samples to try on them. */
#include <string.h>

#include "oracle.h"

#define NODES (TRAIT_REMOTE | TRAIT_HIT_STATE)
#define EARLY (TRAIT_RESYNC | TRAIT_FORWARD)
#define K10 (EARLY | TRAIT_LOAD_CONFLICT | TRAIT_STORE_CONFLICT)
#define FAM10H (K10 | NODES | TRAIT_L3_CODE | TRAIT_420)
#define BULLDOZER (EARLY | NODES | TRAIT_LOAD_CONFLICT | TRAIT_L3_CODE)
#define MODERN (TRAIT_MICROCODE | TRAIT_FETCH_L2 | TRAIT_DATA3_HIGH)
#define ZEN (MODERN | NODES)
#define FAM17H (ZEN | TRAIT_FETCH_RESET | TRAIT_FETCH_16K)
#define ZEN3 (MODERN | TRAIT_REMOTE | TRAIT_ZEN3)

const struct oracle_part oracle_parts[] = {
	{ "fam10h", 0x10, 0x08, 0x1f, FAM10H },
	{ "fam15h", 0x15, 0x01, 0xff, BULLDOZER | TRAIT_717 | TRAIT_718 },
	{ "zen1", 0x17, 0x01, 0x3ff, FAM17H },
	{ "zen2", 0x17, 0x31, 0x3ff, FAM17H },
	{ "zen3", 0x19, 0x01, 0x3ff, ZEN3 | TRAIT_MILAN },
	{ "zen4", 0x19, 0x11, 0xbff, ZEN },
	{ "zen5", 0x1a, 0x02, 0x81bff, ZEN },
	{ "zen6", 0x1a, 0x50, 0x9fbff, ZEN | TRAIT_ZEN6 },

	{ "barcelona", 0x10, 0x02, 0x7, FAM10H },
	{ "llano", 0x12, 0x01, 0xff, K10 },
	{ "bobcat", 0x14, 0x02, 0xff, EARLY | TRAIT_NO_1G | TRAIT_484 },
	{ "15h-0f", 0x15, 0x0f, 0xff, BULLDOZER | TRAIT_717 | TRAIT_718 },
	{ "trinity", 0x15, 0x10, 0xff, NODES | TRAIT_718 },
	{ "15h-1f", 0x15, 0x1f, 0xff, NODES | TRAIT_718 },
	{ "kaveri", 0x15, 0x30, 0x1ff, NODES | TRAIT_DATA3_HIGH },
	{ "carrizo", 0x15, 0x60, 0x7ff, MODERN | NODES },
	{ "stoney", 0x15, 0x70, 0x7ff, MODERN | NODES },
	{ "jaguar", 0x16, 0x00, 0xff,
	  TRAIT_FORWARD | TRAIT_DATA3_HIGH | TRAIT_FETCH_RESET },
	{ "hygon", 0x18, 0x00, 0x3ff, FAM17H },
	{ "19h-0f", 0x19, 0x0f, 0x3ff, ZEN3 | TRAIT_MILAN },
	{ "vermeer", 0x19, 0x21, 0x3ff, ZEN3 },
	{ "rembrandt", 0x19, 0x44, 0x3fd, ZEN3 },
	{ "cezanne", 0x19, 0x50, 0x3ff, ZEN3 },
	{ "raphael", 0x19, 0x61, 0xbff, ZEN },
	{ "bergamo", 0x19, 0xa0, 0xbff, ZEN },
	{ "1ah-44", 0x1a, 0x44, 0x81bff, ZEN },
	{ "1ah-70", 0x1a, 0x70, 0x81bff, ZEN },
	{ "1ah-80", 0x1a, 0x80, 0x9fbff, ZEN | TRAIT_ZEN6 },
	{ "1ah-c0", 0x1a, 0xc0, 0x9fbff, ZEN | TRAIT_ZEN6 },
	{ "future", 0x1c, 0x00, 0x9fbff, ZEN | TRAIT_ZEN6 },
	{}
};

const struct oracle_part *oracle_part(const char *name)
{
	const struct oracle_part *part;

	oracle_for_each_part(part)
		if (!strcmp(part->name, name))
			return part;
	return NULL;
}

unsigned int oracle_nr_regs(const struct oracle_part *part, bool fetch)
{
	if (fetch)
		return 3 + bit_of(part->caps, 9);
	return 7 + bit_of(part->caps, 5) + bit_of(part->caps, 10);
}

/* A linear congruential generator's low bits are poor, so take two tops. */
uint64_t oracle_random(uint64_t *seed)
{
	uint64_t value = 0;

	for (int half = 0; half < 2; half++) {
		*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
		value = value << 32 | *seed >> 32;
	}
	return value;
}

static void clear_often(uint64_t *seed, uint64_t *reg, uint64_t mask,
			unsigned int eighths)
{
	if (oracle_random(seed) % 8 < eighths)
		*reg &= ~mask;
}

struct oracle_sample oracle_random_sample(uint64_t *seed, bool fetch)
{
	struct oracle_sample sample = { .fetch = fetch };
	uint64_t *regs = sample.regs;

	for (int reg = 0; reg < ORACLE_REGS; reg++)
		regs[reg] = oracle_random(seed);
	if (fetch) {
		regs[FETCH_CTL] |= 3ULL << 48;
		clear_often(seed, &regs[FETCH_CTL], 0xffffULL << 32, 1);
		clear_often(seed, &regs[FETCH_EXTD], 0xffff, 1);
		return sample;
	}
	regs[OP_CTL] |= 3 << 17;
	clear_often(seed, &regs[OP_DATA], 0xffff, 1);
	clear_often(seed, &regs[OP_DATA], 0xffff0000, 1);
	/* High source codes, and the bits that void much of the rest. */
	clear_often(seed, &regs[OP_DATA2], 1 << 7, 7);
	clear_often(seed, &regs[OP_DATA2], 1 << 6, 3);
	clear_often(seed, &regs[OP_DATA3], 1 << 14, 6);
	clear_often(seed, &regs[OP_DATA3], 1 << 16 | 1 << 21, 5);
	clear_often(seed, &regs[OP_DATA3], 0xffffULL << 32, 1);
	return sample;
}

bool oracle_witness(const struct oracle_part *part, unsigned int id,
		    struct oracle_sample *sample)
{
	uint64_t seed = id;

	/* The rarest event matches about one sample in 1500. */
	for (int i = 0; i < 20000; i++) {
		*sample = oracle_random_sample(&seed, oracle_is_fetch(id));
		if (oracle_value(part, id, sample))
			return true;
	}
	return false;
}
