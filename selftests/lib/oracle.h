/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A second opinion on what each event counts. It works on register bits by
 * number and shares no header with the product, so that a wrong bit cannot
 * cancel out.
 */
#ifndef SELFTESTS_ORACLE_H
#define SELFTESTS_ORACLE_H

#include <stdbool.h>
#include <stdint.h>

/* What no capability bit tells of a part. */
enum oracle_trait {
	TRAIT_RESYNC = 1 << 0,
	TRAIT_MICROCODE = 1 << 1,
	TRAIT_FETCH_L2 = 1 << 2,
	TRAIT_REMOTE = 1 << 3,
	TRAIT_HIT_STATE = 1 << 4,
	TRAIT_LOAD_CONFLICT = 1 << 5,
	TRAIT_STORE_CONFLICT = 1 << 6,
	TRAIT_FORWARD = 1 << 7,
	TRAIT_DATA3_HIGH = 1 << 8, /* L2Miss, SwPf, width, requests, refill */
	TRAIT_NO_1G = 1 << 9,
	TRAIT_L3_CODE = 1 << 10,
	TRAIT_ZEN3 = 1 << 11,
	TRAIT_MILAN = 1 << 12,
	TRAIT_ZEN6 = 1 << 13,
	TRAIT_FETCH_16K = 1 << 14,
	TRAIT_FETCH_RESET = 1 << 15,
	TRAIT_420 = 1 << 16,
	TRAIT_484 = 1 << 17,
	TRAIT_717 = 1 << 18,
	TRAIT_718 = 1 << 19,
};

struct oracle_part {
	const char *name;
	unsigned int family;
	unsigned int model;
	unsigned int caps;
	unsigned int traits;
};

/* The generations of --cpu come first. Ends with a NULL name. */
extern const struct oracle_part oracle_parts[];
#define ORACLE_GENERATIONS 8

#define oracle_for_each_generation(part) \
	for ((part) = oracle_parts;      \
	     (part) < oracle_parts + ORACLE_GENERATIONS; (part)++)
#define oracle_for_each_part(part) \
	for ((part) = oracle_parts; (part)->name; (part)++)

enum { FETCH_CTL, FETCH_LINEAR, FETCH_PHYSICAL, FETCH_EXTD };
enum {
	OP_CTL,
	OP_RIP,
	OP_DATA,
	OP_DATA2,
	OP_DATA3,
	OP_LINEAR,
	OP_PHYSICAL,
	OP_TARGET,
	OP_DATA4,
	ORACLE_REGS
};

/* Registers as the hardware leaves them, stale values and all. */
struct oracle_sample {
	bool fetch;
	uint64_t regs[ORACLE_REGS];
};

static inline unsigned int bits_of(uint64_t reg, int high, int low)
{
	return reg >> low & ((2ULL << (high - low)) - 1);
}

static inline bool bit_of(uint64_t reg, int bit)
{
	return reg >> bit & 1;
}

static inline bool oracle_is_fetch(unsigned int id)
{
	return id < 0xf100 || (id >= 0xf3c0 && id < 0xf400);
}

const struct oracle_part *oracle_part(const char *name);
unsigned int oracle_nr_regs(const struct oracle_part *part, bool fetch);

/* The next of a seeded series, in which every event's cases are common. */
uint64_t oracle_random(uint64_t *seed);
struct oracle_sample oracle_random_sample(uint64_t *seed, bool fetch);

/*
 * What event @id adds for each op of the period: 0 if the sample does not
 * match, else 1 or a latency. An id that the oracle does not know aborts.
 */
unsigned int oracle_value(const struct oracle_part *part, unsigned int id,
			  const struct oracle_sample *sample);

/* What the bytes of @regs say to four terms of types 1 to 4. */
bool oracle_words_hold(uint64_t config1, uint64_t config2,
		       const uint64_t *regs);

/* A valid term on Data, Data2 or Data3; unaligned and across registers too. */
uint64_t oracle_random_term(uint64_t *seed);

/* Finds a sample that matches. There is none if @part lacks the event. */
bool oracle_witness(const struct oracle_part *part, unsigned int id,
		    struct oracle_sample *sample);

#endif
