// SPDX-License-Identifier: GPL-2.0
/*
 * Draining full rings to a file, beside write(2) of the same bytes from the same
 * rings. Both are timed in CPU time, by turns, and the fastest run counts.
 */
#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "fake-rings.h"

#define EVENTS "LOAD,STORE,MISPREDICTED_BRANCH"
#define NR_EVENTS 3
#define BYTES ((size_t)256 << 20)
#define RUNS 7
#define TARGET_RATIO 1.5

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* As far as makes the kernel wake the reader. Returns the bytes added. */
static size_t fill(struct fake_rings *fake)
{
	size_t count = fake->evlist.ring_size / 4 / sizeof(struct fake_sample);

	array__for_each(cpu, &fake->evlist.cpus) {
		for (size_t i = 0; i < count; i++) {
			struct fake_sample sample = fake_rings__sample(
				fake, cpu->cpu, random() % NR_EVENTS);

			sample.head.pid = 1000 + i % 50;
			fake_rings__put(fake, cpu->cpu, &sample);
		}
	}
	return fake->evlist.cpus.nr * count * sizeof(struct fake_sample);
}

static void write_rings(struct fake_rings *fake, int fd)
{
	array__for_each(cpu, &fake->evlist.cpus) {
		struct ring *ring = &cpu->ring;
		struct ring_span span = ring__peek(ring);

		while (span.start < span.end) {
			size_t offset = span.start % ring->size;
			size_t size = span.end - span.start;

			if (size > ring->size - offset)
				size = ring->size - offset;
			if (write(fd, ring->data + offset, size) != size)
				err(1, "write");
			span.start += size;
		}
		ring__release(ring, span.end);
	}
}

/* Returns seconds a byte. */
static double measure(int nr_rings, const char *path, bool plain)
{
	struct fake_rings fake = {};
	double seconds = 0;
	size_t bytes = 0;

	if (fake_rings__open(&fake, EVENTS, nr_rings, EVLIST_RING_SIZE, 0,
			     path))
		exit(1);
	unlink(path);
	while (bytes < BYTES) {
		bytes += fill(&fake);
		seconds -= cpu_seconds();
		if (plain)
			write_rings(&fake, fake.recorder.output.fd);
		else if (!evlist__drain(&fake.evlist))
			errx(1, "cannot write %s", path);
		seconds += cpu_seconds();
	}
	fake_rings__close(&fake);
	return seconds / (double)bytes;
}

int main(void)
{
	char *path = strfmt("%s/drain.data", getenv("IBS_BUILD") ?: ".");

	printf("%6s %12s %12s %6s\n", "rings", "write MB/s", "drain MB/s",
	       "ratio");
	for (int nr_rings = 8; nr_rings <= 512; nr_rings *= 8) {
		double plain = INFINITY, drain = INFINITY;

		for (int run = 0; run < RUNS; run++) {
			plain = fmin(plain, measure(nr_rings, path, true));
			drain = fmin(drain, measure(nr_rings, path, false));
		}
		printf("%6d %12.0f %12.0f %6.2f  target %.1f: %s\n", nr_rings,
		       1e-6 / plain, 1e-6 / drain, drain / plain, TARGET_RATIO,
		       drain / plain <= TARGET_RATIO ? "met" : "MISSED");
	}
	free(path);
	return 0;
}
