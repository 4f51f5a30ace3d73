// SPDX-License-Identifier: GPL-2.0
/* Write the images to replay, and what the oracle expects each event to keep. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <ibs/events.h>

#include "oracle.h"

#define RANDOM_IMAGES 400
#define USER_ADDRESS 0x7fffffffffffULL

static const struct oracle_part *part;
static FILE *images, *expected;

static FILE *create(const char *name)
{
	FILE *file = fopen(name, "w");

	if (!file)
		err(1, "%s", name);
	return file;
}

/* A sample is known by its IP, which is in slot 1 for both units. */
static void add_image(struct oracle_sample sample)
{
	static uint64_t ip = 0x400000;
	const struct ibs_event *event;

	sample.regs[OP_RIP] = ip += 16;
	if (!sample.fetch) {
		sample.regs[OP_DATA] &= ~(1ULL << 38);
		sample.regs[OP_LINEAR] &= USER_ADDRESS;
		sample.regs[OP_TARGET] &= USER_ADDRESS;
	}
	fputs(sample.fetch ? "fetch" : "op", images);
	for (int reg = 0; reg < oracle_nr_regs(part, sample.fetch); reg++)
		fprintf(images, " %lx", sample.regs[reg]);
	fputc('\n', images);

	ibs_for_each_event(event) {
		unsigned int value = oracle_value(part, event->id, &sample);

		if (value)
			fprintf(expected, "%s:%s %lx %u\n",
				ibs_unit_name(event->unit), event->name, ip,
				value);
	}
}

int main(void)
{
	FILE *events = create("events.txt");
	const struct ibs_event *event;
	struct oracle_sample sample;
	uint64_t seed = 8;

	part = oracle_part(getenv("IBS_CPU"));
	images = create("images.txt");
	expected = create("expected.txt");
	ibs_for_each_event(event) {
		if (!oracle_witness(part, event->id, &sample))
			continue;
		fprintf(events, "%s:%s\n", ibs_unit_name(event->unit),
			event->name);
		add_image(sample);
	}
	for (int i = 0; i < RANDOM_IMAGES; i++)
		add_image(oracle_random_sample(&seed, i % 4 == 0));
	return fclose(events) || fclose(images) || fclose(expected);
}
