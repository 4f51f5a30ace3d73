// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "subject.h"

static u64 read_and_count(const struct ibs_image *image, unsigned int reg)
{
	struct subject *subject = (struct subject *)image;

	subject->regs_read |= 1U << reg;
	subject->nr_reads++;
	return subject->sample.regs[reg];
}

void subject__init(struct subject *subject, const struct oracle_part *part)
{
	/* The module's image is not zeroed either. */
	memset(subject, 0xa5, sizeof(*subject));
	ibs_cpu_init(&subject->cpu, part->family, part->model, part->caps);
}

struct ibs_image *subject__show(struct subject *subject,
				const struct oracle_sample *sample)
{
	subject->sample = *sample;
	subject->regs_read = 0;
	subject->nr_reads = 0;
	ibs_image_init(&subject->image, &subject->cpu,
		       sample->fetch ? IBS_UNIT_FETCH : IBS_UNIT_OP,
		       read_and_count);
	return &subject->image;
}

int subject__compile_event(const struct subject *subject,
			   struct ibs_filter *filter, unsigned int id)
{
	const struct ibs_event *event = ibs_event_by_id(id);

	if (!event)
		return -ENOENT;
	return ibs_filter_compile(filter, &subject->cpu, event->unit,
				  ibs_event_config(event),
				  ibs_event_config1(event), 0);
}

unsigned int subject__value(struct subject *subject,
			    const struct ibs_filter *filter)
{
	if (!ibs_filter_match(filter, &subject->image))
		return 0;
	return ibs_filter_value(filter, &subject->image);
}

int subject__event_value(struct subject *subject, unsigned int id)
{
	struct ibs_filter filter;

	return subject__compile_event(subject, &filter, id) ?:
		       (int)subject__value(subject, &filter);
}
