// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>

#include "perfdata/reader/read-ahead.h"

#define BATCHES 64

/* A wake-up costs as much as some hundred records, so each is for this many batches. */
#define BATCHES_PER_WAKEUP 8

struct read_ahead {
	struct order *order;
	read_ahead_fn fill;
	void *context;
	pthread_t thread;
	uint64_t nr_reused; /* the thread's own */

	pthread_mutex_t lock;
	pthread_cond_t thread_wakeup, caller_wakeup;
	/* Batches so far. The caller holds one if it has taken more than it gave back. */
	uint64_t nr_filled, nr_taken, nr_given_back;
	bool has_ended, should_stop, is_caller_waiting;
	struct order_batch batches[BATCHES];
};

static void reuse_until(struct read_ahead *ahead, uint64_t nr)
{
	while (ahead->nr_reused < nr)
		order__reuse(ahead->order,
			     &ahead->batches[ahead->nr_reused++ % BATCHES]);
}

static void *fill_batches(void *data)
{
	struct read_ahead *ahead = data;

	pthread_mutex_lock(&ahead->lock);
	while (!ahead->should_stop && !ahead->has_ended) {
		struct order_batch *batch =
			&ahead->batches[ahead->nr_filled % BATCHES];

		if (ahead->nr_filled - ahead->nr_given_back == BATCHES) {
			pthread_cond_wait(&ahead->thread_wakeup, &ahead->lock);
			continue;
		}
		reuse_until(ahead, ahead->nr_given_back);
		pthread_mutex_unlock(&ahead->lock);
		ahead->fill(ahead->context, batch);
		pthread_mutex_lock(&ahead->lock);

		ahead->has_ended = !batch->nr;
		ahead->nr_filled++;
		if (ahead->has_ended ||
		    ahead->nr_filled - ahead->nr_taken >= BATCHES_PER_WAKEUP)
			pthread_cond_signal(&ahead->caller_wakeup);
	}
	pthread_mutex_unlock(&ahead->lock);
	return NULL;
}

void read_ahead__start(struct read_ahead **handle, struct order *order,
		       read_ahead_fn fill, void *context)
{
	struct read_ahead *ahead = zalloc(sizeof(*ahead));

	ahead->order = order;
	ahead->fill = fill;
	ahead->context = context;
	pthread_mutex_init(&ahead->lock, NULL);
	pthread_cond_init(&ahead->thread_wakeup, NULL);
	pthread_cond_init(&ahead->caller_wakeup, NULL);
	*handle = ahead;
	if (pthread_create(&ahead->thread, NULL, fill_batches, ahead)) {
		*handle = NULL;
		free(ahead);
	}
}

const struct order_batch *read_ahead__next(struct read_ahead *ahead)
{
	const struct order_batch *batch;

	pthread_mutex_lock(&ahead->lock);
	ahead->nr_given_back = ahead->nr_taken;
	if (ahead->nr_filled - ahead->nr_taken == BATCHES - BATCHES_PER_WAKEUP)
		pthread_cond_signal(&ahead->thread_wakeup);
	while (ahead->nr_taken == ahead->nr_filled) {
		ahead->is_caller_waiting = true;
		pthread_cond_signal(&ahead->thread_wakeup);
		pthread_cond_wait(&ahead->caller_wakeup, &ahead->lock);
		ahead->is_caller_waiting = false;
	}
	batch = &ahead->batches[ahead->nr_taken % BATCHES];
	ahead->nr_taken += !!batch->nr;
	pthread_mutex_unlock(&ahead->lock);
	return batch->nr ? batch : NULL;
}

void read_ahead__wait_for_caller(struct read_ahead *ahead)
{
	if (!ahead)
		return;
	pthread_mutex_lock(&ahead->lock);
	while (!ahead->should_stop && (!ahead->is_caller_waiting ||
				       ahead->nr_taken != ahead->nr_filled)) {
		pthread_cond_signal(&ahead->caller_wakeup);
		pthread_cond_wait(&ahead->thread_wakeup, &ahead->lock);
	}
	pthread_mutex_unlock(&ahead->lock);
}

void read_ahead__stop(struct read_ahead **handle)
{
	struct read_ahead *ahead = *handle;

	if (!ahead)
		return;
	pthread_mutex_lock(&ahead->lock);
	ahead->should_stop = true;
	pthread_cond_signal(&ahead->thread_wakeup);
	pthread_mutex_unlock(&ahead->lock);
	pthread_join(ahead->thread, NULL);
	reuse_until(ahead, ahead->nr_filled);
	*handle = NULL;
	free(ahead);
}
