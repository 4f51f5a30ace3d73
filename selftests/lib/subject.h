/* SPDX-License-Identifier: GPL-2.0 */
/* Hands the oracle's parts and samples to the code in include/. */
#ifndef SELFTESTS_SUBJECT_H
#define SELFTESTS_SUBJECT_H

#include <ibs/filter.h>

#include "oracle.h"

struct subject {
	struct ibs_image image; /* first, so that the read callback finds us */
	struct ibs_cpu cpu;
	struct oracle_sample sample;
	unsigned int regs_read; /* one bit a register */
	unsigned int nr_reads;
};

void subject__init(struct subject *subject, const struct oracle_part *part);

/* A new interrupt: nothing has been read yet. */
struct ibs_image *subject__show(struct subject *subject,
				const struct oracle_sample *sample);

int subject__compile_event(const struct subject *subject,
			   struct ibs_filter *filter, unsigned int id);

/* As oracle_value(), on the sample last shown. */
unsigned int subject__value(struct subject *subject,
			    const struct ibs_filter *filter);

/* The same for event @id, or the negative errno of its refusal. */
int subject__event_value(struct subject *subject, unsigned int id);

#endif
