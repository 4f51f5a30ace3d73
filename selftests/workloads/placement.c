// SPDX-License-Identifier: GPL-2.0
/* Puts the workloads' threads on CPUs, and their memory on nodes. */
#include <err.h>
#include <glob.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "planted.h"

#define MASK_BITS 64
#define NODES "/sys/devices/system/node/node"

static cpu_set_t allowed_cpus;

__attribute__((constructor)) static void find_allowed_cpus(void)
{
	if (sched_getaffinity(0, sizeof(allowed_cpus), &allowed_cpus))
		err(1, "sched_getaffinity");
}

void run_on_cpu(unsigned int nth)
{
	cpu_set_t one;
	int cpu = 0;

	nth %= CPU_COUNT(&allowed_cpus);
	while (!CPU_ISSET(cpu, &allowed_cpus) || nth--)
		cpu++;
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		err(1, "sched_setaffinity");
}

/* A node without CPUs is CXL or persistent memory, which IBS does not call DRAM. */
static unsigned long nodes_with_cpus(void)
{
	unsigned long nodes = 0;
	glob_t found;

	if (glob(NODES "*/cpu[0-9]*", GLOB_NOSORT, NULL, &found))
		return 0;
	for (size_t i = 0; i < found.gl_pathc; i++)
		nodes |= 1UL
			 << atoi(found.gl_pathv[i] + strlen(NODES)) % MASK_BITS;
	globfree(&found);
	return nodes;
}

/* Remote is as seen from the CPU that the caller runs on. */
void bind_memory(void *start, size_t bytes, bool remote)
{
	unsigned long allowed = 0, nodes;
	unsigned int here;

	if (syscall(SYS_getcpu, NULL, &here, NULL))
		err(1, "getcpu");
	syscall(SYS_get_mempolicy, NULL, &allowed, MASK_BITS + 1, NULL,
		MPOL_F_MEMS_ALLOWED);
	nodes = allowed & nodes_with_cpus() & ~(1UL << here);
	if (!nodes) {
		warnx("only one NUMA node: all memory is local");
		return;
	}
	nodes = remote ? 1UL << (MASK_BITS - 1 - __builtin_clzl(nodes)) :
			 1UL << here;
	if (syscall(SYS_mbind, start, bytes, MPOL_BIND, &nodes, MASK_BITS + 1,
		    MPOL_MF_MOVE))
		err(1, "mbind");
}

void *map_memory(size_t bytes, int visibility)
{
	void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			   visibility | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		err(1, "mmap");
	return start;
}

bool fork_is_child(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	return !pid;
}

void wait_for_child(void)
{
	int status;

	if (wait(&status) < 0 || status)
		errx(1, "the child process failed");
}
