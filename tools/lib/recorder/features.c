// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "host/sysfs.h"
#include "perfdata/format.h"
#include "recorder/features.h"
#include "util/idlist.h"
#include "util/version.h"

#define MEM_TOPOLOGY_VERSION 1
#define BITS_PER_WORD 64

/* The paths that match @pattern, which it frees. */
static glob_t find(char *pattern)
{
	glob_t paths = {};

	glob(pattern, 0, NULL, &paths);
	free(pattern);
	return paths;
}

static const char *last_part(const char *path)
{
	return strrchr(path, '/') + 1;
}

/* Frees @text. NULL, from a file that could not be read, is empty. */
static void add_text(struct blob *out, char *text)
{
	blob__add_string(out, text ?: "");
	free(text);
}

static void add_identity(struct blob *features, const struct host *host)
{
	struct utsname names;
	struct sysinfo info;

	uname(&names);
	sysinfo(&info);
	blob__add_string(&features[PERF_FEATURE_HOSTNAME], names.nodename);
	blob__add_string(&features[PERF_FEATURE_OSRELEASE], names.release);
	blob__add_string(&features[PERF_FEATURE_ARCH], names.machine);
	blob__add_string(&features[PERF_FEATURE_VERSION],
			 "ibsrec " IBS_VERSION);
	blob__add_string(&features[PERF_FEATURE_CPUDESC], host->brand);
	add_text(&features[PERF_FEATURE_CPUID],
		 strfmt("%s,%u,%u,%u", host->vendor, host->family, host->model,
			host->stepping));
	blob__add_u64(&features[PERF_FEATURE_TOTAL_MEM],
		      (u64)info.totalram * info.mem_unit >> 10);
}

static void add_command_line(struct blob *out, char *const *argv)
{
	struct blob words = {};
	u32 count = 0;

	while (argv[count])
		blob__add_string(&words, argv[count++]);
	blob__add_list(out, count, &words);
}

/* Each group once: when its first CPU comes up. */
static void add_cpu_groups(struct blob *out, const struct idlist *online,
			   const char *file)
{
	struct blob groups = {};
	u32 count = 0;

	array__for_each(cpu, online) {
		char *list = sysfs__read(SYSFS_CPUS "/cpu%d/topology/%s", *cpu,
					 file);

		if (list && strtol(list, NULL, 10) == *cpu) {
			blob__add_string(&groups, list);
			count++;
		}
		free(list);
	}
	blob__add_list(out, count, &groups);
}

/* Only the L3 caches: a feature must fit a record, and an EPYC has thousands of others. */
static void add_caches(struct blob *out, const struct idlist *online)
{
	static const char *const numbers[] = { "level", "coherency_line_size",
					       "number_of_sets",
					       "ways_of_associativity" };
	struct blob caches = {};
	u32 count = 0;

	array__for_each(cpu, online) {
		if (sysfs__read_long(-1, SYSFS_CCX_CACHE "/shared_cpu_list",
				     *cpu) != *cpu)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
			blob__add_u32(&caches,
				      sysfs__read_long(0, SYSFS_CCX_CACHE "/%s",
						       *cpu, numbers[i]));
		add_text(&caches, sysfs__read(SYSFS_CCX_CACHE "/type", *cpu));
		add_text(&caches, sysfs__read(SYSFS_CCX_CACHE "/size", *cpu));
		add_text(&caches,
			 sysfs__read(SYSFS_CCX_CACHE "/shared_cpu_list", *cpu));
		count++;
	}
	if (!count)
		return;
	blob__add_u32(out, PERF_CACHE_VERSION);
	blob__add_list(out, count, &caches);
}

static u32 topology_id(int cpu, const char *file)
{
	return sysfs__read_long(-1, SYSFS_CPUS "/cpu%d/topology/%s", cpu, file);
}

static void add_cpus(struct blob *features)
{
	struct blob *out = &features[PERF_FEATURE_CPU_TOPOLOGY];
	struct idlist online = {}, present = {};
	int count;

	sysfs__read_list(&online, SYSFS_CPUS "/online");
	sysfs__read_list(&present, SYSFS_CPUS "/online");
	sysfs__read_list(&present, SYSFS_CPUS "/present");
	count = present.nr ? present.at[present.nr - 1] + 1 : 0;
	blob__add_u32(&features[PERF_FEATURE_NRCPUS], count);
	blob__add_u32(&features[PERF_FEATURE_NRCPUS], online.nr);

	add_cpu_groups(out, &online, "package_cpus_list");
	add_cpu_groups(out, &online, "core_cpus_list");
	for (int cpu = 0; cpu < count; cpu++) {
		blob__add_u32(out, topology_id(cpu, "core_id"));
		blob__add_u32(out, topology_id(cpu, "physical_package_id"));
	}
	/* In a stream, perf would take the record's padding for these. */
	add_cpu_groups(out, &online, "die_cpus_list");
	for (int cpu = 0; cpu < count; cpu++)
		blob__add_u32(out, topology_id(cpu, "die_id"));

	add_caches(&features[PERF_FEATURE_CACHE], &online);
	idlist__exit(&online);
	idlist__exit(&present);
}

static u64 number_after(const char *text, const char *label)
{
	const char *at = text ? strstr(text, label) : NULL;

	return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

static void add_nodes(struct blob *out, const struct idlist *nodes)
{
	blob__add_u32(out, nodes->nr);
	array__for_each(node, nodes) {
		char *info = sysfs__read(SYSFS_NODES "/node%d/meminfo", *node);

		blob__add_u32(out, *node);
		blob__add_u64(out, number_after(info, "MemTotal:"));
		blob__add_u64(out, number_after(info, "MemFree:"));
		add_text(out,
			 sysfs__read(SYSFS_NODES "/node%d/cpulist", *node));
		free(info);
	}
}

static void add_memory_blocks(struct blob *out, int node)
{
	glob_t paths = find(strfmt(SYSFS_NODES "/node%d/memory[0-9]*", node));
	u64 bits = 1, *map;

	for (size_t i = 0; i < paths.gl_pathc; i++)
		bits = MAX(bits, number_after(paths.gl_pathv[i], "memory") + 1);
	blob__add_u64(out, node);
	blob__add_u64(out, bits);
	blob__add_u64(out, bits);
	map = blob__add(out, NULL, howmany(bits, BITS_PER_WORD) * sizeof(*map));
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		u64 block = number_after(paths.gl_pathv[i], "memory");

		map[block / BITS_PER_WORD] |= 1ULL << block % BITS_PER_WORD;
	}
	globfree(&paths);
}

/* Which node each physical address is in. */
static void add_memory(struct blob *out, const struct idlist *nodes)
{
	char *size = sysfs__read("/sys/devices/system/memory/block_size_bytes");

	if (!size)
		return;
	blob__add_u64(out, MEM_TOPOLOGY_VERSION);
	blob__add_u64(out, strtoull(size, NULL, 16));
	blob__add_u64(out, nodes->nr);
	array__for_each(node, nodes)
		add_memory_blocks(out, *node);
	free(size);
}

static void add_pmus(struct blob *out)
{
	glob_t pmus = find(strfmt(SYSFS_PMUS "/*"));

	blob__add_u32(out, pmus.gl_pathc);
	for (size_t i = 0; i < pmus.gl_pathc; i++) {
		blob__add_u32(out, sysfs__read_long(-1, "%s/type",
						    pmus.gl_pathv[i]));
		blob__add_string(out, last_part(pmus.gl_pathv[i]));
	}
	globfree(&pmus);
}

/* "perf report -D" decodes raw samples by the in-tree PMUs' capabilities. */
static void add_pmu_caps(struct blob *out)
{
	struct blob pmus = {};
	u32 count = 0;

	for (int unit = 0; unit < IBS_NR_UNITS; unit++) {
		const char *name = ibs_unit_name(unit);
		glob_t caps = find(strfmt(SYSFS_PMUS "/%s/caps/*", name));

		if (caps.gl_pathc) {
			blob__add_u32(&pmus, caps.gl_pathc);
			for (char **path = caps.gl_pathv; *path; path++) {
				blob__add_string(&pmus, last_part(*path));
				add_text(&pmus, sysfs__read("%s", *path));
			}
			blob__add_string(&pmus, name);
			count++;
		}
		globfree(&caps);
	}
	if (count)
		blob__add_list(out, count, &pmus);
}

void features__describe_host(struct blob *features, const struct host *host,
			     char *const *argv)
{
	struct idlist nodes = {};

	add_identity(features, host);
	add_command_line(&features[PERF_FEATURE_CMDLINE], argv);
	add_cpus(features);
	add_pmus(&features[PERF_FEATURE_PMU_MAPPINGS]);
	add_pmu_caps(&features[PERF_FEATURE_PMU_CAPS]);

	sysfs__read_list(&nodes, SYSFS_NODES "/online");
	if (nodes.nr) {
		add_nodes(&features[PERF_FEATURE_NUMA_TOPOLOGY], &nodes);
		add_memory(&features[PERF_FEATURE_MEM_TOPOLOGY], &nodes);
	}
	idlist__exit(&nodes);
}
