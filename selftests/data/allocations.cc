// SPDX-License-Identifier: GPL-2.0
// Allocates in every way. The function read_NAME() reads only the memory that
// came from the line marked "site: NAME", or memory that should have no name.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <err.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define APART extern "C" __attribute__((noipa))
#define READER(name)                                                 \
	APART void read_##name(const void *block, size_t bytes = 4096) \
	{                                                            \
		for (size_t i = 0, n = 100000 * SCALE; i < n; i++)     \
			((const volatile char *)block)[i * 64 & (bytes - 1)]; \
	}
#define ANONYMOUS(sharing) PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0

// Under glibc's own threshold for mmap, so that free() leaves the address in use.
static const size_t BYTES = 100000;
static const size_t SCALE = atoi(getenv("IBS_SCALE") ?: "1");

READER(malloc) READER(calloc) READER(realloc) READER(reallocarray) READER(memalign)
READER(aligned_alloc) READER(posix_memalign) READER(valloc) READER(new) READER(vector)
READER(mmap) READER(mremap) READER(wrapped) READER(left) READER(right) READER(kept)
READER(first) READER(second) READER(small) READER(shrunk) READER(remapped) READER(tail)
READER(thread_a) READER(thread_b) READER(inherited) READER(child) READER(parent)
READER(segment) READER(execed)

APART void *xmalloc(size_t bytes)
{
	void *block = malloc(bytes);

	if (!block)
		err(1, "malloc");
	return block;
}

APART void *make_buffer()
{
	return memset(xmalloc(BYTES), 0, 1);
}

APART void must_be(const void *a, const void *b)
{
	if (a != b)
		errx(1, "the address was not reused, so nothing would be tested");
}

APART void every_function()
{
	void *block;

	read_malloc(malloc(BYTES)); // site: malloc
	read_calloc(calloc(BYTES / 10, 10)); // site: calloc
	block = malloc(BYTES);
	read_realloc(realloc(block, 30 * BYTES)); // site: realloc
	read_reallocarray(reallocarray(NULL, 10, BYTES / 10)); // site: reallocarray
	read_memalign(memalign(256, BYTES)); // site: memalign
	read_aligned_alloc(aligned_alloc(32, BYTES)); // site: aligned_alloc
	if (!posix_memalign(&block, 4096, BYTES)) // site: posix_memalign
		read_posix_memalign(block);
	read_valloc(valloc(BYTES)); // site: valloc
	read_new(new char[BYTES]); // site: new
	std::vector<int> numbers(BYTES); // site: vector
	read_vector(numbers.data());
	block = mmap(NULL, BYTES, ANONYMOUS(MAP_PRIVATE)); // site: mmap
	read_mmap(block);
	read_mremap(mremap(block, BYTES, 50 * BYTES, MREMAP_MAYMOVE)); // site: mremap
	read_wrapped(xmalloc(BYTES)); // site: wrapped
	// One call of malloc() at one depth, which only the outer frames tell apart.
	read_left(make_buffer()); // site: left
	read_right(make_buffer()); // site: right
}

APART void reuse()
{
	char *first = (char *)malloc(BYTES); // site: first
	const void *volatile address = first;

	read_first(first);
	free(first);
	char *second = (char *)malloc(BYTES); // site: second
	must_be(second, address);
	read_second(second);
	free(second);
	char *small = (char *)malloc(8192);
	must_be(small, address);
	read_small(small);

	void *block = malloc(BYTES); // site: kept
	if (!realloc(block, SIZE_MAX / 4))
		read_kept(block);
	read_shrunk(realloc(block, 8192));

	char *area = (char *)mmap(NULL, BYTES, ANONYMOUS(MAP_PRIVATE)); // site: tail
	munmap(area, 8192);
	must_be((void *)syscall(SYS_mmap, area, 8192, ANONYMOUS(MAP_FIXED | MAP_PRIVATE)), area);
	read_remapped(area);
	read_tail(area + 8192);
}

APART void run_on(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

APART void bump(volatile long *counters, int own)
{
	run_on(own);
	// In step, so that the two overlap however the host schedules them.
	for (long step = 1; step <= 10; step++) {
		for (size_t i = 0, n = 20000 * SCALE; i < n; i++)
			counters[own]++;
		counters[16 + 16 * own] = step;
		while (counters[16 + 16 * !own] < step)
			usleep(100);
	}
}

APART void in_threads()
{
	long *counters = (long *)memset(aligned_alloc(64, 1 << 16), 0, 512); // site: counters
	void *a, *b;
	std::thread one([&] {
		read_thread_a(a = malloc(BYTES)); // site: thread_a
		bump(counters, 0);
	});
	std::thread two([&] {
		read_thread_b(b = malloc(BYTES)); // site: thread_b
		bump(counters, 1);
	});

	one.join();
	two.join();
	free(a);
	free(b);
}

APART void in_processes(const char *self)
{
	void *segment = mmap(NULL, BYTES, ANONYMOUS(MAP_SHARED)); // site: segment
	void *block = malloc(BYTES); // site: inherited, site: parent
	const void *volatile address = block;
	int status;

	if (!fork()) {
		read_inherited(block);
		read_segment(segment);
		free(block);
		block = malloc(BYTES); // site: child
		must_be(block, address);
		read_child(block);
		closefrom(3);
		execl(self, self, "execed", NULL);
		err(1, "exec");
	}
	if (wait(&status) < 0 || status)
		errx(1, "the child failed");
	read_parent(block);
	read_segment(segment);
}

int main(int argc, char **argv)
{
	if (argc > 1 && argv[1][0] == 'n') {
		read_new(new char[BYTES]); // site: only new
		return 0;
	}
	if (argc > 1) {
		read_execed(malloc(BYTES)); // site: execed
		return 0;
	}
	reuse();
	in_processes(argv[0]);
	every_function();
	in_threads();
	return 0;
}
