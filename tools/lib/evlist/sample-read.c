// SPDX-License-Identifier: GPL-2.0
/*
 * The modifier S: a leader's samples hold the counts of its group. Each gain of
 * a member becomes a sample of that member, as perf's readers would make it.
 */
#include <string.h>

#include "evlist/source.h"
#include "perfdata/sample.h"

/* With PERF_FORMAT_GROUP, both times and PERF_FORMAT_ID. */
struct group_values {
	u64 nr, enabled_ns, running_ns;
	struct {
		u64 value, id;
	} members[];
};

static u64 take_gain(struct evlist *evlist, const struct source *leader, u64 id,
		     u32 tid, u64 value)
{
	/* An inherited event tells each thread's own count. */
	u32 owner = leader->attr.inherit ? tid : 0;
	u64 *last = pairmap__get(&evlist->last_read, id, owner) ?:
			    pairmap__set(&evlist->last_read, id, owner,
					 zalloc(sizeof(*last)));
	u64 gain = value >= *last ? value - *last : value;

	*last = value;
	return gain;
}

/* A member has the common fields, PERIOD, and maybe CALLCHAIN and CGROUP. */
static void deliver(struct evlist *evlist, struct evsel *member,
		    const struct sample *sample, u64 gain,
		    union record_buffer *buffer)
{
	u64 fields = member->attr.sample_type;
	uint64_t *word = buffer->words + 1;

	*word++ = member->id;
	*word++ = sample->ip;
	*word++ = (u64)sample->tid << 32 | sample->pid;
	*word++ = sample->time;
	*word++ = sample->cpu;
	*word++ = gain;
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		*word++ = sample->callchain_len;
		word = mempcpy(word, sample->callchain,
			       sample->callchain_len * sizeof(*word));
	}
	if (fields & PERF_SAMPLE_CGROUP)
		*word++ = sample->cgroup;
	buffer->header = (struct perf_event_header){ PERF_RECORD_SAMPLE,
						     sample->misc,
						     (word - buffer->words) *
							     sizeof(*word) };
	member->delivered++;
	evlist->sink->sample(evlist->sink, member, &buffer->header);
}

const struct perf_event_header *
source__split_read(const struct source *leader, struct evlist *evlist,
		   const struct perf_event_header *record,
		   union record_buffer *plain)
{
	size_t members = source__group_size(leader, evlist), before, size;
	const struct group_values *group;
	struct sample sample;

	sample__parse(&sample, &leader->attr, record);
	group = sample.read;
	for (size_t i = 0; i < members && group->nr == members; i++) {
		struct evsel *member = leader[i].evsel;
		u64 gain = member->is_read_by_leader ?
				   take_gain(evlist, leader,
					     group->members[i].id, sample.tid,
					     group->members[i].value) :
				   0;

		if (gain)
			deliver(evlist, member, &sample, gain, plain);
	}

	before = (const char *)group - (const char *)record;
	size = sizeof(*group) + group->nr * sizeof(*group->members);
	memcpy(mempcpy(plain, record, before), (const char *)group + size,
	       record->size - before - size);
	plain->header.size -= size;
	return &plain->header;
}
