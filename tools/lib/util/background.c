// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "util/background.h"

static void *serve(void *data)
{
	struct background *background = data;

	for (;;) {
		TEMP_FAILURE_RETRY(sem_wait(&background->requested));
		if (!background->run)
			return NULL;
		background->run(background->context);
		sem_post(&background->done);
	}
}

void background__start(struct background *background,
		       void (*run)(void *context), void *context)
{
	if (!background->has_thread) {
		sem_init(&background->requested, 0, 0);
		sem_init(&background->done, 0, 0);
		background->has_thread = !pthread_create(
			&background->thread, NULL, serve, background);
	}
	if (!background->has_thread) {
		run(context);
		return;
	}
	background->run = run;
	background->context = context;
	background->is_busy = true;
	sem_post(&background->requested);
}

void background__wait(struct background *background)
{
	if (background->is_busy)
		TEMP_FAILURE_RETRY(sem_wait(&background->done));
	background->is_busy = false;
}

void background__exit(struct background *background)
{
	if (!background->has_thread)
		return;
	background__wait(background);
	background->run = NULL;
	sem_post(&background->requested);
	pthread_join(background->thread, NULL);
	background->has_thread = false;
}
