// SPDX-License-Identifier: GPL-2.0
/* Each function touches one kind of field, which its name says. */
#include <stdlib.h>

#define APART __attribute__((noipa))

typedef struct {
	long first, second;
} pair_t;

struct packet {
	char tag;
	unsigned int urgent : 1, length : 15;
	long checksum;
	union {
		long number;
		double real;
	} value;
	char cold[70];
	pair_t pair;
};

static APART long bit_field(struct packet *packet)
{
	return packet->length;
}

static APART long in_union(struct packet *packet)
{
	return packet->value.number;
}

static APART long of_typedef(pair_t *pair)
{
	return pair->second;
}

static APART long compared(struct packet *packet)
{
	return packet->checksum == 77 ? rand() : 0;
}

static APART long untyped(void *bytes)
{
	return *(long *)(bytes + 16);
}

int main(int argc, char **argv)
{
	struct packet *packet = calloc(1, sizeof(*packet));
	long sum = 0;

	for (long i = argc > 1 ? 100 * atol(argv[1]) : 0; i--;)
		sum += bit_field(packet) + in_union(packet) +
		       of_typedef(&packet->pair) + compared(packet) +
		       untyped(packet);
	free(packet);
	return sum != 0;
}
