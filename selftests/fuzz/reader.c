// SPDX-License-Identifier: GPL-2.0
/* A recording, through the engine and every view of one recording. */
#include <sys/mman.h>
#include <unistd.h>

#include "views/view.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void run_views(struct engine *engine)
{
	static const struct view_options options = { .limit = 10,
						     .window_ns = 1000000 };
	ARRAY_OF(struct view *) views = {};
	struct error error = {};

	for (const struct view_type *const *type = view_types; *type; type++)
		if (!(*type)->only_on_request)
			*array__push(&views) =
				view__new(*type, engine, &options, &error);
	engine__run(engine);
	array__for_each(view, &views) {
		struct document doc = {};

		view__render(*view, &doc);
		document__exit(&doc);
		view__delete(*view);
	}
	free(views.at);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	/* Under this root no path leads to a file. */
	static const struct engine_options options = { .symfs = "/dev/null" };
	int fd = memfd_create("recording", 0);
	char *path = strfmt("/proc/self/fd/%d", fd);
	struct engine *engine = engine__new(path, &options);
	struct error error = {};

	unsetenv("DEBUGINFOD_URLS");
	if (pwrite(fd, bytes, size, 0) != (ssize_t)size)
		abort();
	if (!engine__open(engine, &error))
		run_views(engine);
	engine__delete(engine);
	error__exit(&error);
	free(path);
	close(fd);
	return 0;
}
