// SPDX-License-Identifier: GPL-2.0
/* The file of ibsreport --regions. */
#include <sys/mman.h>
#include <unistd.h>

#include "memory/regions.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct warnings warnings = {};
	struct pool pool = {};
	struct regions regions = { .pool = &pool, .warnings = &warnings };
	int fd = memfd_create("regions", 0);

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	regions__read(&regions, pool__format(&pool, "/proc/self/fd/%d", fd));
	array__for_each(region, &regions.all)
		if (region->start > region->end || !*region->name)
			abort();

	close(fd);
	regions__exit(&regions);
	warnings__exit(&warnings);
	pool__exit(&pool);
	return 0;
}
