/* SPDX-License-Identifier: GPL-2.0 */
/* A function that runs in a thread of its own, once for each request. */
#ifndef TOOLS_UTIL_BACKGROUND_H
#define TOOLS_UTIL_BACKGROUND_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

/* All zeroes is an idle one. Only one thread may use it, and it must not move. */
struct background {
	void (*run)(void *context); /* NULL ends the thread */
	void *context;
	pthread_t thread;
	sem_t requested, done;
	bool has_thread, is_busy;
};

/*
 * Has an idle @background call @run. What that uses is the thread's until
 * background__wait(). If no thread can be made, the caller runs it.
 */
void background__start(struct background *background,
		       void (*run)(void *context), void *context);
/* Returns once @background is idle. */
void background__wait(struct background *background);
/* Waits too. */
void background__exit(struct background *background);

#endif
