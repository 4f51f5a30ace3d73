// SPDX-License-Identifier: GPL-2.0
/* Filter words, by the layout of 2012. */
#include "oracle.h"

static bool term_holds(uint32_t term, const uint64_t *regs)
{
	const uint8_t *bytes = (const uint8_t *)regs + (term & 0xff);
	unsigned int value = bytes[0] | bytes[1] << 8, operand = term >> 16;

	switch (term >> 12 & 0xf) {
	case 1:
		return (bytes[0] & operand & 0xff) == operand >> 8;
	case 2:
		return value & operand;
	case 3:
		return value >= operand;
	case 4:
		return value < operand;
	}
	return true;
}

bool oracle_words_hold(uint64_t config1, uint64_t config2, const uint64_t *regs)
{
	return term_holds(config1, regs) && term_holds(config1 >> 32, regs) &&
	       term_holds(config2, regs) && term_holds(config2 >> 32, regs);
}

/* Addresses, which can read as 0, stay out. */
uint64_t oracle_random_term(uint64_t *seed)
{
	unsigned int type = 1 + oracle_random(seed) % 4;
	unsigned int idx = 16 + oracle_random(seed) % 23;
	uint64_t operand = (oracle_random(seed) & 0xffff) | 1;

	if (type == 1) {
		operand &= oracle_random(seed) | 1;
		operand &= operand << 8 | 0xff;
	}
	return operand << 16 | type << 12 | idx;
}
