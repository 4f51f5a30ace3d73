// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "analysis/history.h"
#include "evlist/evlist.h"
#include "util/clock.h"

struct history_chunk {
	struct history_chunk *next;
	uint64_t arrival_ns;
	size_t size;
	size_t first_kept; /* the offset before which there are only samples */
	char bytes[];
};

void history__init(struct history *history)
{
	*history = (struct history){ .span_ns = HISTORY_NS,
				     .lock = PTHREAD_MUTEX_INITIALIZER };
}

static int compare_times(const void *left, const void *right)
{
	const struct history_record *a = left, *b = right;
	uint64_t first = record__tail(a->header)->time,
		 second = record__tail(b->header)->time;

	return first != second ?
		       (first > second) - (first < second) :
		       (a->serial > b->serial) - (a->serial < b->serial);
}

/* As in perf: at the end of a round, nothing can precede the latest record of the round before. */
static void end_round(struct history *history)
{
	uint64_t limit = history->sorted_until;
	size_t left = 0;

	array__sort(&history->unsorted, compare_times);
	array__for_each(record, &history->unsorted) {
		history->sorted_until = MAX(history->sorted_until,
					    record__tail(record->header)->time);
		if (record__tail(record->header)->time > limit) {
			history->unsorted.at[left++] = *record;
			continue;
		}
		side_band__update(&history->side_band, record->header);
		free(record->header);
	}
	history->unsorted.nr = left;
}

static void keep_if_needed(struct history *history,
			   const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_FINISHED_ROUND)
		end_round(history);
	else if (record->type >= PERF_RECORD_USER_FIRST)
		blob__add(&history->preamble, record, record->size);
	else if (record->type != PERF_RECORD_SAMPLE &&
		 record->type != PERF_RECORD_LOST)
		*array__push(&history->unsorted) = (struct history_record){
			memcpy(must(malloc(record->size)), record,
			       record->size),
			history->nr_kept++
		};
}

static void drop_oldest(struct history *history)
{
	struct history_chunk *chunk = history->oldest;
	size_t at = chunk->first_kept;

	if (!history->preamble.size)
		blob__add(&history->preamble, chunk->bytes,
			  sizeof(struct perf_pipe_header));
	while (at < chunk->size) {
		const struct perf_event_header *record =
			(const void *)(chunk->bytes + at);

		keep_if_needed(history, record);
		at += record->size;
	}
	if (history->unread == chunk) {
		history->unread = NULL;
		history->has_reader = false;
	}
	history->oldest = chunk->next;
	history->size -= chunk->size;
	free(chunk);
}

/* Done while @bytes are in the cache, which they have left by drop_oldest(). */
static size_t skip_samples(const char *bytes, size_t at, size_t size)
{
	while (at < size) {
		const struct perf_event_header *record =
			(const void *)(bytes + at);

		if (record->type != PERF_RECORD_SAMPLE)
			break;
		at += record->size;
	}
	return at;
}

void history__receive(void *data, const void *bytes, size_t size)
{
	struct history *history = data;
	struct history_chunk *chunk;

	if (!size)
		return;
	chunk = must(malloc(sizeof(*chunk) + size));
	*chunk = (struct history_chunk){ .arrival_ns = clock__now_ns(),
					 .size = size };
	memcpy(chunk->bytes, bytes, size);
	chunk->first_kept = skip_samples(
		bytes, history->newest ? 0 : sizeof(struct perf_pipe_header),
		size);

	pthread_mutex_lock(&history->lock);
	*(history->oldest ? &history->newest->next : &history->oldest) = chunk;
	history->newest = chunk;
	history->size += size;
	if (history->has_reader && !history->unread)
		history->unread = chunk;
	while (history->oldest != chunk &&
	       (history->size > HISTORY_BYTES_MAX ||
		(history->oldest != history->unread &&
		 history->oldest->arrival_ns + history->span_ns <
			 chunk->arrival_ns)))
		drop_oldest(history);
	pthread_mutex_unlock(&history->lock);
}

static void give_chunks(const struct history_chunk *chunk, receive_fn receive,
			void *receiver)
{
	for (; chunk; chunk = chunk->next)
		receive(receiver, chunk->bytes, chunk->size);
}

void history__replay(struct history *history, bool will_follow,
		     receive_fn receive, void *receiver)
{
	pthread_mutex_lock(&history->lock);
	if (history->preamble.size)
		receive(receiver, history->preamble.data,
			history->preamble.size);
	side_band__replay(&history->side_band, receive, receiver);
	array__for_each(record, &history->unsorted)
		receive(receiver, record->header, record->header->size);
	give_chunks(history->oldest, receive, receiver);
	if (will_follow) {
		history->has_reader = true;
		history->unread = NULL;
	}
	pthread_mutex_unlock(&history->lock);
}

bool history__follow(struct history *history, receive_fn receive,
		     void *receiver)
{
	bool is_whole;

	pthread_mutex_lock(&history->lock);
	is_whole = history->has_reader;
	give_chunks(history->unread, receive, receiver);
	history->unread = NULL;
	pthread_mutex_unlock(&history->lock);
	return is_whole;
}

void history__stop_following(struct history *history)
{
	pthread_mutex_lock(&history->lock);
	history->has_reader = false;
	history->unread = NULL;
	pthread_mutex_unlock(&history->lock);
}

void history__exit(struct history *history)
{
	while (history->oldest)
		drop_oldest(history);
	array__for_each(record, &history->unsorted)
		free(record->header);
	free(history->unsorted.at);
	side_band__exit(&history->side_band);
	blob__exit(&history->preamble);
}
