// SPDX-License-Identifier: GPL-2.0
/* Any bytes as a recording: through the reader, the tasks and the decoder. */
#include <libelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <ibs/memsrc.h>

#include "memory/objects.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void take_sample(struct recording *recording, struct objects *objects,
			const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct thread *thread =
		tasks__thread(objects->tasks, sample->pid, sample->tid);
	struct ibs_image image;
	struct datum datum;

	location__site(
		tasks__locate(objects->tasks, thread->process, sample->ip));
	origin__node_of_cpu(&recording->origin, sample->cpu);
	if (!record->stream->ibs ||
	    !recording__decode(recording, record, &image) ||
	    image.unit != IBS_UNIT_OP)
		return;
	ibs_image_data_src(&image);
	origin__node_of_memory(&recording->origin,
			       ibs_image_reg(&image, IBS_REG_OP_PHYSICAL));
	objects__resolve(objects, thread->process,
			 ibs_image_reg(&image, IBS_REG_OP_LINEAR), &datum);
}

static void read_all(struct recording *recording)
{
	/* Under this root no path leads to a file. */
	struct dsos dsos = { .pool = recording->pool,
			     .warnings = recording->warnings,
			     .origin = &recording->origin,
			     .symfs = "/dev/null" };
	struct tasks tasks = { .dsos = &dsos };
	struct objects objects = { .tasks = &tasks };
	struct record record;

	dsos__init(&dsos);
	while (recording__read(recording, &record, 1)) {
		if (record.stream)
			take_sample(recording, &objects, &record);
		else
			tasks__update(&tasks, &record);
	}
	objects__exit(&objects);
	tasks__exit(&tasks);
	dsos__exit(&dsos);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	int fd = memfd_create("recording", 0);
	struct warnings warnings = {};
	struct recording recording;
	struct pool pool = {};

	unsetenv("DEBUGINFOD_URLS");
	elf_version(EV_CURRENT);
	if (pwrite(fd, bytes, size, 0) != (ssize_t)size)
		abort();
	if (!recording__open(&recording, fd, NULL, &pool, &warnings))
		read_all(&recording);
	recording__close(&recording);
	warnings__exit(&warnings);
	pool__exit(&pool);
	close(fd);
	return 0;
}
