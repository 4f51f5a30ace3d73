// SPDX-License-Identifier: GPL-2.0
/* The features that we use. perf-format.h has their layouts. */
#include <string.h>
#include <sys/param.h>

#include "perfdata/reader/header.h"
#include "util/idlist.h"

#define COMMAND_LENGTH_SHOWN 1000
#define MEMORY_RANGES_MAX (1UL << 20)

/* Past the end it yields zeroes and empty strings, and remembers that. */
struct parser {
	struct recording *recording;
	struct origin *origin;
	const char *at;
	size_t left;
	bool overrun;
};

static const void *take(struct parser *p, uint64_t size)
{
	if (p->overrun || size > p->left) {
		p->overrun = true;
		return NULL;
	}
	p->left -= size;
	p->at += size;
	return p->at - size;
}

static uint64_t take_number(struct parser *p, size_t size)
{
	const void *bytes = take(p, size);
	uint64_t value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return value;
}

#define take_u32(p) ((uint32_t)take_number(p, sizeof(uint32_t)))
#define take_u64(p) take_number(p, sizeof(uint64_t))

/* Runs as often as @count says, or until the bytes run out. */
#define repeat(p, i, count) \
	for (uint64_t i = 0, n_##i = (count); i < n_##i && !(p)->overrun; i++)

static const char *take_text(struct parser *p, size_t size)
{
	const char *text = take(p, size);

	return pool__intern(p->recording->pool, text ?: "", size);
}

static const char *take_string(struct parser *p)
{
	return take_text(p, take_u32(p));
}

static void parse_build_ids(struct parser *p)
{
	while (p->left && !p->overrun) {
		struct perf_record_build_id record;
		const void *bytes = take(p, sizeof(record));
		const char *path, *id;

		if (!bytes)
			return;
		memcpy(&record, bytes, sizeof(record));
		path = take_text(p, record.header.size - sizeof(record));
		if (!(record.header.misc & PERF_RECORD_MISC_BUILD_ID_SIZE))
			record.build_id_size = PERF_BUILD_ID_MAX;
		id = pool__hex(p->recording->pool, record.build_id,
			       MIN(record.build_id_size, PERF_BUILD_ID_MAX));
		if (*id)
			pairmap__set(&p->origin->build_ids, (uintptr_t)path, 0,
				     (void *)id);
	}
}

static void parse_cpuid(struct parser *p)
{
	const char *family = strchr(take_string(p), ',');
	char *model;

	if (!family)
		return;
	p->origin->family = strtoul(family + 1, &model, 10);
	p->origin->has_cpuid = *model == ',';
	if (p->origin->has_cpuid)
		p->origin->model = strtoul(model + 1, NULL, 10);
}

static void parse_command(struct parser *p)
{
	repeat(p, i, take_u32(p)) {
		const char *word = take_string(p);

		if (!i)
			p->origin->command = basename(word);
		else if (strlen(p->origin->command) < COMMAND_LENGTH_SHOWN)
			p->origin->command =
				pool__format(p->recording->pool, "%s %s",
					     p->origin->command, word);
	}
}

static void parse_event_names(struct parser *p)
{
	struct recording *recording = p->recording;
	uint32_t nr = take_u32(p), attr_size = take_u32(p);

	repeat(p, i, nr) {
		const char *name;
		uint64_t nr_ids;

		take(p, attr_size);
		nr_ids = take_u32(p);
		name = take_string(p);
		take(p, nr_ids * sizeof(uint64_t));
		if (i < recording->streams.nr && *name)
			recording->streams.at[i]->name = name;
	}
}

static void parse_sockets(struct parser *p)
{
	repeat(p, socket, take_u32(p))
		take_string(p);
	repeat(p, core, take_u32(p))
		take_string(p);
	/* Old versions of perf stop here. */
	if (p->left < p->origin->nr_cpus * 2UL * sizeof(uint32_t))
		return;
	repeat(p, cpu, MIN(p->origin->nr_cpus, ORIGIN_CPUS_MAX)) {
		take(p, sizeof(uint32_t));
		p->origin->cpu_socket[cpu] = take_u32(p) + 1;
	}
}

static bool add_node(struct origin *origin, uint32_t id, const char *cpu_list)
{
	struct idlist cpus = {};
	struct error error = {};
	bool ok = id < ORIGIN_NODES_MAX &&
		  origin->nodes.nr < ORIGIN_NODES_MAX &&
		  !idlist__parse(&cpus, cpu_list, &error);

	if (ok) {
		array__push(&origin->nodes)->id = (int)id;
		array__for_each(cpu, &cpus)
			if (*cpu < ORIGIN_CPUS_MAX)
				origin->cpu_node[*cpu] = id + 1;
	}
	idlist__exit(&cpus);
	error__exit(&error);
	return ok;
}

static void parse_nodes(struct parser *p)
{
	p->origin->nodes.nr = 0;
	repeat(p, i, take_u32(p)) {
		uint32_t id = take_u32(p);

		take(p, 2 * sizeof(uint64_t));
		if (!add_node(p->origin, id, take_string(p)))
			p->overrun = true;
	}
}

static void add_memory_block(struct origin *origin, int node, uint64_t block)
{
	struct memory_range *last =
		origin->memory.nr ? &origin->memory.at[origin->memory.nr - 1] :
				    NULL;

	if (last && last->node == node && last->end_block == block)
		last->end_block++;
	else if (origin->memory.nr < MEMORY_RANGES_MAX)
		*array__push(&origin->memory) =
			(struct memory_range){ block, block + 1, node };
}

static void parse_memory(struct parser *p)
{
	if (take_u64(p) != 1)
		return;
	p->origin->memory.nr = 0;
	p->origin->memory_block_size = take_u64(p);
	repeat(p, i, take_u64(p)) {
		int node = (int)(take_u64(p) % ORIGIN_NODES_MAX);

		take(p, sizeof(uint64_t));
		repeat(p, word, (take_u64(p) + 63) / 64)
			for (uint64_t bits = take_u64(p); bits;
			     bits &= bits - 1)
				add_memory_block(p->origin, node,
						 word * 64 +
							 __builtin_ctzll(bits));
	}
}

static void parse_pmu_names(struct parser *p)
{
	repeat(p, i, take_u32(p)) {
		uint32_t type = take_u32(p);

		pairmap__set(&p->origin->pmu_names, type, 0,
			     (void *)take_string(p));
	}
}

static void parse_pmu_caps(struct parser *p)
{
	repeat(p, pmu, take_u32(p)) {
		repeat(p, cap, take_u32(p)) {
			const char *name = take_string(p);

			if (!strcmp(take_string(p), "1") &&
			    !strcmp(name, "zen4_ibs_extensions"))
				p->origin->has_zen4_ibs = true;
		}
		take_string(p);
	}
}

bool features__parse(struct recording *recording, uint64_t feature,
		     const void *bytes, size_t size)
{
	struct origin *origin = &recording->origin;
	struct parser p = { recording, origin, bytes, size, false };

	/* perf leaves a feature empty when it has nothing to say. */
	if (!size)
		return true;

	switch (feature) {
	case PERF_FEATURE_BUILD_ID:
		parse_build_ids(&p);
		break;
	case PERF_FEATURE_HOSTNAME:
		origin->name = take_string(&p);
		break;
	case PERF_FEATURE_OSRELEASE:
		origin->release = take_string(&p);
		break;
	case PERF_FEATURE_NRCPUS:
		origin->nr_cpus = take_u32(&p);
		break;
	case PERF_FEATURE_CPUDESC:
		origin->cpu_name = take_string(&p);
		break;
	case PERF_FEATURE_CPUID:
		parse_cpuid(&p);
		break;
	case PERF_FEATURE_CMDLINE:
		parse_command(&p);
		break;
	case PERF_FEATURE_EVENT_DESC:
		parse_event_names(&p);
		break;
	case PERF_FEATURE_CPU_TOPOLOGY:
		parse_sockets(&p);
		break;
	case PERF_FEATURE_NUMA_TOPOLOGY:
		parse_nodes(&p);
		break;
	case PERF_FEATURE_PMU_MAPPINGS:
		parse_pmu_names(&p);
		break;
	case PERF_FEATURE_MEM_TOPOLOGY:
		parse_memory(&p);
		break;
	case PERF_FEATURE_PMU_CAPS:
		parse_pmu_caps(&p);
		break;
	default:
		break;
	}
	return !p.overrun;
}
