/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that fills batches of records while the caller works on earlier ones. */
#ifndef TOOLS_PERFDATA_READER_READ_AHEAD_H
#define TOOLS_PERFDATA_READER_READ_AHEAD_H

#include "perfdata/reader/order.h"

struct read_ahead;

/* Runs in the thread. An empty @batch ends the reading. */
typedef void (*read_ahead_fn)(void *context, struct order_batch *batch);

/*
 * The thread has @order to itself until read_ahead__stop(). @handle is set
 * before @fill first runs, and stays NULL if no thread can be made.
 */
void read_ahead__start(struct read_ahead **handle, struct order *order,
		       read_ahead_fn fill, void *context);
/* Gives back the previous batch, and waits for the next. NULL at the end. */
const struct order_batch *read_ahead__next(struct read_ahead *ahead);
/*
 * For @fill, before it changes what the caller reads. The caller then stays in
 * read_ahead__next() until @fill returns. With a NULL @ahead it does nothing.
 */
void read_ahead__wait_for_caller(struct read_ahead *ahead);
/* Drops the batches that were not taken, and frees and clears @handle. */
void read_ahead__stop(struct read_ahead **handle);

#endif
