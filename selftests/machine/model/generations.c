// SPDX-License-Identifier: GPL-2.0
/* The parts that the model can play, found by the family and model that QEMU was given. */
#include "model.h"

#define SOURCE_CODES(l3, peer, remote)                                     \
	{                                                                  \
		[MACHINE_L3] = l3, [MACHINE_PEER_CACHE] = peer,            \
		[MACHINE_REMOTE_CACHE] = remote, [MACHINE_LOCAL_DRAM] = 3, \
		[MACHINE_REMOTE_DRAM] = 3, [MACHINE_IO] = 7,               \
	}

static const uint8_t northbridge_codes[MACHINE_SOURCES] = SOURCE_CODES(1, 2, 2);
static const uint8_t zen1_codes[MACHINE_SOURCES] = SOURCE_CODES(2, 2, 2);
static const uint8_t zen3_codes[MACHINE_SOURCES] = SOURCE_CODES(2, 2, 4);
static const uint8_t zen4_codes[MACHINE_SOURCES] = SOURCE_CODES(1, 2, 5);

static const struct generation generations[] = {
	{ 0x10, 0x04, 0x1f, ERRATUM_420, northbridge_codes },
	{ 0x15, 0x01, 0xff, ERRATUM_717 | ERRATUM_718 | ERRATUM_719,
	  northbridge_codes },
	{ 0x17, 0x01, 0x3ff, ZEN_FIELDS | FETCH_RESETS_ON_ENABLE, zen1_codes },
	{ 0x17, 0x31, 0x3ff, ZEN_FIELDS | FETCH_RESETS_ON_ENABLE | ERRATUM_1215,
	  zen1_codes },
	{ 0x19, 0x01, 0x3ff, ZEN_FIELDS | MILAN_ERRATA, zen3_codes },
	{ 0x19, 0x44, 0x3fd, ZEN_FIELDS, zen3_codes },
	{ 0x19, 0x11, 0xbff, ZEN_FIELDS, zen4_codes, 320 },
	{ 0x1a, 0x02, 0x81bff, ZEN_FIELDS | ERRATUM_1606, zen4_codes, 448 },
	{ 0x1a, 0x50, 0x9fbff, ZEN_FIELDS | FETCH_NEEDS_PHYS, zen4_codes, 448 },
};

const struct generation *generation_of(const CPUX86State *env)
{
	static const struct generation without_ibs;
	uint32_t id = env->cpuid_version;
	unsigned int family =
		field_get(BITS(11, 8), id) + field_get(BITS(27, 20), id);
	unsigned int model = field_get(BITS(7, 4), id) |
			     field_get(BITS(19, 16), id) << 4;

	if (!(env->features[FEAT_8000_0001_ECX] & CPUID_EXT3_IBS))
		return &without_ibs;
	for (size_t i = 0; i < ARRAY_SIZE(generations); i++)
		if (generations[i].family == family &&
		    generations[i].model == model)
			return &generations[i];
	g_error("no model of IBS for family %#x, model %#x", family, model);
}
