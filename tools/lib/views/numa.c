// SPDX-License-Identifier: GPL-2.0
/* Which node's CPUs load from which node's memory, and who is behind that. */
#include "views/accesses.h"
#include "views/attribution.h"
#include "views/columns.h"
#include "views/views.h"

#define FROM_MEMORY (IBS_SOURCE_DRAM | IBS_SOURCE_PMEM | IBS_SOURCE_CXL)
#define FROM_CACHE \
	(IBS_SOURCE_L3 | IBS_SOURCE_NEAR_CACHE | IBS_SOURCE_FAR_CACHE)

enum distance { LOCAL, SAME_SOCKET, OTHER_SOCKET, REMOTE, NR_DISTANCES };

static const char *const distance_names[NR_DISTANCES] = {
	"local", "same_socket", "other_socket", "remote"
};

enum server { MEMORY, CACHE, OTHER, NR_SERVERS };

/* The sources stand for their kind, when it is asked how well that is covered. */
static const struct {
	const char *name;
	u16 local, remote;
} servers[NR_SERVERS] = {
	[MEMORY] = { "memory", IBS_SOURCE_DRAM, IBS_SOURCE_DRAM },
	[CACHE] = { "cache", IBS_SOURCE_NEAR_CACHE, IBS_SOURCE_FAR_CACHE },
	[OTHER] = { "other", IBS_SOURCE_IO, IBS_SOURCE_IO },
};

/* What served a load. Only memory has a node that the address could tell. */
struct route {
	int16_t cpu_node, memory_node;
	uint16_t distance, server;
};

union route_key {
	struct route route;
	uint64_t number;
};

struct numa {
	struct report *report;
	const struct origin *origin;
	struct accesses accesses;
	const struct question *local, *remote;
	struct node *routes;
	struct blame traffic;
	struct blame misplaced; /* without cache hits, which sharing explains */
};

static const struct question *
ask_timed(struct report *report, const char *event, const char *latency_event)
{
	const struct question *all =
		selection__ask_event(&report->selection, event);
	const struct question *timed =
		selection__ask_event(&report->selection, latency_event);

	return timed->whole && !all->whole ? timed : all;
}

static void *numa__start(struct report *report)
{
	struct numa *numa = pool__new(&report->pool, struct numa);

	numa->report = report;
	numa->origin = &report->recording.origin;
	accesses__init(&numa->accesses, &report->selection);
	numa->local = ask_timed(report, "ibs_op:NB_LOCAL_ONLY",
				"ibs_op:NB_LOCAL_CACHE_LAT");
	numa->remote = ask_timed(report, "ibs_op:NB_REMOTE_ONLY",
				 "ibs_op:NB_REMOTE_CACHE_LAT");
	numa->routes = forest__plant(&report->forest, 1);
	blame__init(&numa->traffic, report, "Loads", numa->remote->whole);
	blame__init(&numa->misplaced, report, "Loads", false);
	return numa;
}

/* The hardware's word on local or remote beats the map, whose blocks are coarse. */
static int memory_node_of(const struct origin *origin, struct hit *hit,
			  int cpu_node, u16 source)
{
	int node = ORIGIN_UNKNOWN;

	if (!(source & IBS_SOURCE_REMOTE) &&
	    !(source & (IBS_SOURCE_CXL | IBS_SOURCE_PMEM)))
		return cpu_node;
	if (source & FROM_MEMORY)
		node = origin__node_of_memory(
			origin,
			ibs_image_reg(&hit->image, IBS_REG_OP_PHYSICAL));
	if (!(source & IBS_SOURCE_REMOTE))
		return node == ORIGIN_UNKNOWN ? cpu_node : node;
	if (node != ORIGIN_UNKNOWN && node != cpu_node)
		return node;
	if (origin->nodes.nr == 2 && cpu_node != ORIGIN_UNKNOWN)
		return origin->nodes.at[origin->nodes.at[0].id == cpu_node].id;
	return ORIGIN_UNKNOWN;
}

static enum distance distance_of(struct numa *numa, struct route route,
				 u16 source)
{
	int here = origin__socket_of_node(numa->origin, route.cpu_node);
	int there = origin__socket_of_node(numa->origin, route.memory_node);

	if (!(source & IBS_SOURCE_REMOTE))
		return LOCAL;
	if (here != ORIGIN_UNKNOWN && there != ORIGIN_UNKNOWN)
		return here == there ? SAME_SOCKET : OTHER_SOCKET;
	if (ibs_cpu_has(&numa->report->recording.cpu, IBS_HAS_STREAMING_SOCKET))
		return source & IBS_SOURCE_OTHER_SOCKET ? OTHER_SOCKET :
							  SAME_SOCKET;
	return REMOTE;
}

static enum server server_of(u16 source)
{
	if (source & FROM_MEMORY)
		return MEMORY;
	return source & FROM_CACHE ? CACHE : OTHER;
}

static void numa__add(void *state, struct hit *hit)
{
	u16 source = hit__op_fact(hit, IBS_FACT_OP_SOURCE), latency;
	union route_key key = { .route.cpu_node = ORIGIN_UNKNOWN };
	struct route *route = &key.route;
	struct numa *numa = state;

	if (!(source & (IBS_SOURCE_LOCAL | IBS_SOURCE_REMOTE)) ||
	    !accesses__take_load(&numa->accesses, hit))
		return;

	if (hit->source->stream->attr.sample_type & PERF_SAMPLE_CPU)
		route->cpu_node = (int16_t)origin__node_of_cpu(
			numa->origin, hit->sample->cpu);
	route->memory_node = (int16_t)memory_node_of(numa->origin, hit,
						     route->cpu_node, source);
	route->distance = distance_of(numa, *route, source);
	route->server = server_of(source);

	latency = hit__op_fact(hit, IBS_FACT_OP_MISS_LATENCY);
	cost__add(numa->routes->costs, hit->ops, latency);
	forest__add(&numa->report->forest, numa->routes, key.number, 0,
		    hit->ops, latency);
	if (source & IBS_SOURCE_REMOTE)
		blame__add(&numa->traffic, hit, latency);
	if (source & IBS_SOURCE_REMOTE && route->server == MEMORY)
		blame__add(&numa->misplaced, hit, latency);
}

static struct route route_of(const struct node *node)
{
	union route_key key = { .number = node->key.number };

	return key.route;
}

static void add_node_cell(struct table *table, int node)
{
	add_count_cell(table, node, node != ORIGIN_UNKNOWN);
}

static const struct question *question_of(const struct numa *numa,
					  struct route route)
{
	u16 source = servers[route.server].local;

	if (route.distance != LOCAL)
		source = servers[route.server].remote | IBS_SOURCE_REMOTE;
	return numa->accesses.classes[class_of_source(source)];
}

/* Of local and remote loads, those that the recording knows less about. */
static const struct question *thinner_side(const struct numa *numa)
{
	if (!numa->local->whole || !numa->remote->whole)
		return numa->local->whole ? numa->remote : numa->local;
	return numa->local->source->density < numa->remote->source->density ?
		       numa->local :
		       numa->remote;
}

static void add_routes(struct numa *numa, struct document *doc)
{
	struct table *table = document__add_table(
		doc, "routes", "Loads served from beyond L2, by latency", 0);
	struct ranking routes = forest__rank(&numa->report->forest,
					     numa->routes, 1, 0,
					     numa->report->options->limit);

	table__column(table, "cpu_node", "CPU node", 0);
	table__column(table, "memory_node", "From node", 0);
	table__column(table, "distance", "Distance", 0);
	table__column(table, "served_by", "Served by", 0);
	table__column(table, "share", "Of loads", COLUMN_PERCENT | COLUMN_BAR);
	add_cost_columns(table, "Loads");
	array__for_each(node, &routes) {
		struct route route = route_of(*node);

		add_node_cell(table, route.cpu_node);
		add_node_cell(table, route.memory_node);
		table__text(table, distance_names[route.distance]);
		table__text(table, servers[route.server].name);
		add_part_cell(table, question_of(numa, route),
			      (*node)->costs->count, thinner_side(numa),
			      numa->routes->costs->count);
		add_cost_cells(table, (*node)->costs,
			       question_of(numa, route)->whole);
	}
}

static void add_matrix_row(struct numa *numa, struct table *table, int cpu_node)
{
	uint64_t loads[ORIGIN_NODES_MAX] = {}, samples = 0;
	bool all_placed = true;

	node__for_each_child(node, numa->routes) {
		struct route route = route_of(node);

		if (route.server != MEMORY)
			continue;
		if (route.cpu_node == cpu_node)
			samples += node->costs->samples;
		if (route.cpu_node == cpu_node &&
		    route.memory_node != ORIGIN_UNKNOWN)
			loads[route.memory_node] += node->costs->count;
		else if (route.cpu_node == cpu_node ||
			 route.cpu_node == ORIGIN_UNKNOWN)
			all_placed = false;
	}

	table__count(table, cpu_node);
	add_node_cell(table, origin__socket_of_node(numa->origin, cpu_node));
	array__for_each(node, &numa->origin->nodes) {
		struct route route = { .distance = node->id == cpu_node ?
							   LOCAL :
							   REMOTE };

		add_count_cell(table, loads[node->id],
			       loads[node->id] ||
				       (all_placed &&
					question_of(numa, route)->covered));
	}
	table__count(table, samples);
}

static void add_matrix(struct numa *numa, struct document *doc)
{
	struct table *table = document__add_table(
		doc, "matrix", "Loads from memory: CPU node by memory node", 0);
	struct pool *pool = &numa->report->pool;

	table__column(table, "cpu_node", "CPU node", 0);
	table__column(table, "socket", "Socket", 0);
	array__for_each(node, &numa->origin->nodes)
		table__column(table, pool__format(pool, "node_%d", node->id),
			      pool__format(pool, "Memory %d", node->id),
			      COLUMN_HEAT | COLUMN_LARGE);
	table__column(table, "samples", "Samples", 0);
	array__for_each(node, &numa->origin->nodes)
		add_matrix_row(numa, table, node->id);
}

static void note_unknown_nodes(const struct numa *numa, struct document *doc)
{
	if (!numa->origin->nodes.nr) {
		document__note(
			doc,
			"The recording does not describe the host's nodes.");
		return;
	}
	node__for_each_child(node, numa->routes) {
		struct route route = route_of(node);

		if (route.cpu_node == ORIGIN_UNKNOWN)
			document__note(
				doc,
				"Some samples do not tell their CPU. Add --sample-cpu to `perf record`.");
		else if (route.memory_node == ORIGIN_UNKNOWN &&
			 route.server == MEMORY)
			document__note(
				doc,
				"Without physical addresses the memory's node is n/a. Record as root.");
	}
}

static void numa__finish(void *state, struct document *doc)
{
	struct numa *numa = state;

	add_matrix(numa, doc);
	add_routes(numa, doc);
	blame__add_code_table(&numa->traffic, doc, "code",
			      "Code behind remote loads");
	blame__add_data_table(&numa->traffic, doc, "data",
			      "Data behind remote loads");
	blame__add_finding(&numa->misplaced, "numa",
			   "waits for another node's memory");

	note_coverage(doc, numa->remote, "remote loads", "--for numa");
	note_coverage(doc, numa->local, "local loads", "--for numa");
	note_unknown_nodes(numa, doc);
	note_missing_data_maps(numa->report, doc);
	document__note(
		doc,
		"Remote means another NUMA node. These are sampled loads only, not bandwidth.");
}

const struct view numa_view = {
	.name = "numa",
	.title = "NUMA",
	.help = "loads between nodes, and the code and data behind remote ones",
	.start = numa__start,
	.add = numa__add,
	.finish = numa__finish,
};
