// SPDX-License-Identifier: GPL-2.0
/* The header features that we use. perfdata/format.h has their layouts. */
#include <string.h>
#include <sys/param.h>

#include "host/sysfs.h"
#include "perfdata/reader/header.h"
#include "util/idlist.h"

#define COMMAND_LENGTH_SHOWN 1000
#define MEMORY_RANGES_MAX (1UL << 20)

/* Past the end it yields zeroes and empty strings, and remembers that. */
struct feature_parser {
	struct recording *recording;
	struct env *env;
	const char *at;
	size_t left;
	bool overrun;
};

static const void *take(struct feature_parser *p, uint64_t size)
{
	if (p->overrun || size > p->left) {
		p->overrun = true;
		return NULL;
	}
	p->left -= size;
	p->at += size;
	return p->at - size;
}

static uint64_t take_number(struct feature_parser *p, size_t size)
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

static const char *take_text(struct feature_parser *p, size_t size)
{
	const char *text = take(p, size);

	return pool__intern(p->recording->pool, text ?: "", size);
}

static const char *take_string(struct feature_parser *p)
{
	return take_text(p, take_u32(p));
}

static void parse_build_ids(struct feature_parser *p)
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
			env__add_build_id(p->env, path, id);
	}
}

static void parse_cpuid(struct feature_parser *p)
{
	const char *family = strchr(take_string(p), ',');
	char *model;

	if (!family)
		return;
	p->env->family = strtoul(family + 1, &model, 10);
	p->env->has_cpuid = *model == ',';
	if (p->env->has_cpuid)
		p->env->model = strtoul(model + 1, NULL, 10);
}

static void parse_command(struct feature_parser *p)
{
	repeat(p, i, take_u32(p)) {
		const char *word = take_string(p);

		if (!i)
			p->env->command = basename(word);
		else if (strlen(p->env->command) < COMMAND_LENGTH_SHOWN)
			p->env->command = pool__format(p->recording->pool,
						       "%s %s", p->env->command,
						       word);
	}
}

static void parse_event_names(struct feature_parser *p)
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
		if (i < recording->events.nr && *name)
			recording->events.at[i]->name = name;
	}
}

static void parse_sockets(struct feature_parser *p)
{
	repeat(p, socket, take_u32(p))
		take_string(p);
	repeat(p, core, take_u32(p))
		take_string(p);
	/* Old versions of perf stop here. */
	if (p->left < p->env->nr_cpus * 2UL * sizeof(uint32_t))
		return;
	repeat(p, cpu, MIN(p->env->nr_cpus, ENV_CPUS_MAX)) {
		take(p, sizeof(uint32_t));
		p->env->cpu_socket[cpu] = take_u32(p) + 1;
	}
}

/* Sets the entry of each CPU of @list in @numbers to 1 more than @number. */
static bool number_cpus(uint16_t *numbers, const char *list, size_t number)
{
	struct idlist cpus = {};
	struct error error = {};
	bool ok = !idlist__parse(&cpus, list, &error);

	array__for_each(cpu, &cpus)
		if (ok && *cpu < ENV_CPUS_MAX)
			numbers[*cpu] = number + 1;
	idlist__exit(&cpus);
	error__exit(&error);
	return ok;
}

static bool add_node(struct env *env, uint32_t id, const char *cpu_list)
{
	if (id >= ENV_NODES_MAX || env->nodes.nr >= ENV_NODES_MAX ||
	    !number_cpus(env->cpu_node, cpu_list, id))
		return false;
	array__push(&env->nodes)->id = (int)id;
	return true;
}

static void parse_caches(struct feature_parser *p)
{
	struct env *env = p->env;

	if (take_u32(p) != PERF_CACHE_VERSION)
		return;
	env->ccxs.nr = 0;
	memset(env->cpu_ccx, 0, sizeof(env->cpu_ccx));
	repeat(p, i, take_u32(p)) {
		uint32_t level = take_u32(p);
		const char *cpus;

		take(p, 3 * sizeof(uint32_t));
		take_string(p);
		take_string(p);
		cpus = take_string(p);
		if (level == CCX_CACHE_LEVEL && env->ccxs.nr < ENV_CPUS_MAX &&
		    number_cpus(env->cpu_ccx, cpus, env->ccxs.nr))
			*array__push(&env->ccxs) = cpus;
	}
}

static void parse_nodes(struct feature_parser *p)
{
	p->env->nodes.nr = 0;
	repeat(p, i, take_u32(p)) {
		uint32_t id = take_u32(p);
		uint64_t kilobytes = take_u64(p);

		take(p, sizeof(uint64_t));
		if (add_node(p->env, id, take_string(p)))
			p->env->nodes.at[i].is_memoryless = !kilobytes;
		else
			p->overrun = true;
	}
}

static void add_memory_block(struct env *env, int node, uint64_t block)
{
	struct memory_range *last =
		env->memory.nr ? &env->memory.at[env->memory.nr - 1] : NULL;

	if (last && last->node == node && last->end_block == block)
		last->end_block++;
	else if (env->memory.nr < MEMORY_RANGES_MAX)
		*array__push(&env->memory) =
			(struct memory_range){ block, block + 1, node };
}

static void parse_memory(struct feature_parser *p)
{
	if (take_u64(p) != 1)
		return;
	p->env->memory.nr = 0;
	p->env->memory_block_size = take_u64(p);
	repeat(p, i, take_u64(p)) {
		int node = (int)(take_u64(p) % ENV_NODES_MAX);

		take(p, sizeof(uint64_t));
		repeat(p, word, (take_u64(p) + 63) / 64)
			for (uint64_t bits = take_u64(p); bits;
			     bits &= bits - 1)
				add_memory_block(p->env, node,
						 word * 64 +
							 __builtin_ctzll(bits));
	}
}

static void parse_pmu_names(struct feature_parser *p)
{
	repeat(p, i, take_u32(p)) {
		uint32_t type = take_u32(p);

		pairmap__set(&p->env->pmu_names, type, 0,
			     (void *)take_string(p));
	}
}

static void parse_pmu_caps(struct feature_parser *p)
{
	repeat(p, pmu, take_u32(p)) {
		repeat(p, cap, take_u32(p)) {
			const char *name = take_string(p);

			if (!strcmp(take_string(p), "1") &&
			    !strcmp(name, "zen4_ibs_extensions"))
				p->env->has_zen4_ibs = true;
		}
		take_string(p);
	}
}

bool features__parse(struct recording *recording, uint64_t feature,
		     const void *bytes, size_t size)
{
	struct env *env = &recording->env;
	struct feature_parser p = { recording, env, bytes, size, false };

	/* perf leaves a feature empty when it has nothing to say. */
	if (!size)
		return true;

	switch (feature) {
	case PERF_FEATURE_BUILD_ID:
		parse_build_ids(&p);
		break;
	case PERF_FEATURE_HOSTNAME:
		env->name = take_string(&p);
		break;
	case PERF_FEATURE_OSRELEASE:
		env->release = take_string(&p);
		break;
	case PERF_FEATURE_NRCPUS:
		env->nr_cpus = take_u32(&p);
		break;
	case PERF_FEATURE_CPUDESC:
		env->cpu_name = take_string(&p);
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
	case PERF_FEATURE_CACHE:
		parse_caches(&p);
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
