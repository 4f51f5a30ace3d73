// SPDX-License-Identifier: GPL-2.0
/* Which node's CPUs load from which node's memory, and who is behind that. */
#include "views/accesses.h"
#include "views/attribution.h"
#include "views/columns.h"
#include "views/view.h"

#define FROM_MEMORY (IBS_SOURCE_DRAM | IBS_SOURCE_PMEM | IBS_SOURCE_CXL)
#define FROM_CACHE \
	(IBS_SOURCE_L3 | IBS_SOURCE_NEAR_CACHE | IBS_SOURCE_FAR_CACHE)

enum distance { LOCAL, SAME_SOCKET, OTHER_SOCKET, REMOTE, NR_DISTANCES };

static const char *const distance_names[NR_DISTANCES] = {
	"local", "same_socket", "other_socket", "remote"
};

enum server { MEMORY, CACHE, OTHER, NR_SERVERS };

/* The data sources whose queries tell how well each server is covered. */
static const struct {
	const char *name;
	u16 local, remote;
} servers[NR_SERVERS] = {
	[MEMORY] = { "memory", IBS_SOURCE_DRAM, IBS_SOURCE_DRAM },
	[CACHE] = { "cache", IBS_SOURCE_NEAR_CACHE, IBS_SOURCE_FAR_CACHE },
	[OTHER] = { "other", IBS_SOURCE_IO, IBS_SOURCE_IO },
};

/* What served a load. Only memory has a node that the address could tell. */
struct numa_route {
	int16_t cpu_node, memory_node;
	uint16_t distance, server;
};

union route_key {
	struct numa_route route;
	uint64_t number;
};

struct numa {
	struct view view;
	const struct env *env;
	struct accesses accesses;
	const struct query *local, *remote;
	struct cost_node *routes;
	struct attribution traffic;
	struct attribution
		misplaced; /* without cache hits, which sharing explains */
};

static const struct query *query_timed_loads(struct view *view,
					     const char *event,
					     const char *latency_event)
{
	const struct query *all = query_set__get_event(view->queries, event);
	const struct query *timed =
		query_set__get_event(view->queries, latency_event);

	return timed->has_denominator && !all->has_denominator ? timed : all;
}

static void numa__init(struct view *view)
{
	struct numa *numa = (struct numa *)view;

	numa->env = &view->engine->recording.env;
	accesses__init(&numa->accesses, view->queries);
	numa->local = query_timed_loads(view, "ibs_op:NB_LOCAL_ONLY",
					"ibs_op:NB_LOCAL_CACHE_LAT");
	numa->remote = query_timed_loads(view, "ibs_op:NB_REMOTE_ONLY",
					 "ibs_op:NB_REMOTE_CACHE_LAT");
	numa->routes = cost_tree__new_root(&view->tree, 1);
	attribution__init(&numa->traffic, view, "Loads",
			  numa->remote->has_denominator);
	attribution__init(&numa->misplaced, view, "Loads", false);
}

/*
 * The hardware's local or remote overrules the memory map, whose blocks are coarse,
 * unless the CPU's node has no memory.
 */
static int memory_node_of(const struct env *env, struct sample_ctx *ctx,
			  int cpu_node, u16 data_src)
{
	int node = ENV_UNKNOWN;

	if (!(data_src & IBS_SOURCE_REMOTE) &&
	    !(data_src & (IBS_SOURCE_CXL | IBS_SOURCE_PMEM)) &&
	    !(data_src & IBS_SOURCE_DRAM && env__is_memoryless(env, cpu_node)))
		return cpu_node;
	if (data_src & FROM_MEMORY)
		node = env__node_of_memory(
			env, ibs_image_reg(&ctx->image, IBS_REG_OP_PHYSICAL));
	if (!(data_src & IBS_SOURCE_REMOTE))
		return node == ENV_UNKNOWN &&
				       !env__is_memoryless(env, cpu_node) ?
			       cpu_node :
			       node;
	if (node != ENV_UNKNOWN && node != cpu_node)
		return node;
	if (env->nodes.nr == 2 && cpu_node != ENV_UNKNOWN)
		return env->nodes.at[env->nodes.at[0].id == cpu_node].id;
	return ENV_UNKNOWN;
}

static enum distance distance_of(struct numa *numa, struct numa_route route,
				 u16 data_src)
{
	int here = env__socket_of_node(numa->env, route.cpu_node);
	int there = env__socket_of_node(numa->env, route.memory_node);

	if (!(data_src & IBS_SOURCE_REMOTE))
		return LOCAL;
	if (here != ENV_UNKNOWN && there != ENV_UNKNOWN)
		return here == there ? SAME_SOCKET : OTHER_SOCKET;
	if (ibs_cpu_has(&numa->view.engine->recording.cpu,
			IBS_HAS_STREAMING_SOCKET))
		return data_src & IBS_SOURCE_OTHER_SOCKET ? OTHER_SOCKET :
							    SAME_SOCKET;
	return REMOTE;
}

static enum server server_of(u16 data_src)
{
	if (data_src & FROM_MEMORY)
		return MEMORY;
	return data_src & FROM_CACHE ? CACHE : OTHER;
}

static void numa__add(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	u16 data_src = sample_ctx__op_fact(ctx, IBS_FACT_OP_SOURCE), latency;
	union route_key key = { .route.cpu_node = ENV_UNKNOWN };
	struct numa_route *route = &key.route;
	struct numa *numa = (struct numa *)consumer;

	if (!(data_src & (IBS_SOURCE_LOCAL | IBS_SOURCE_REMOTE)) ||
	    !accesses__take_load(&numa->accesses, ctx))
		return;

	if (ctx->recorded_event->desc->attr.sample_type & PERF_SAMPLE_CPU)
		route->cpu_node =
			(int16_t)env__node_of_cpu(numa->env, ctx->sample->cpu);
	route->memory_node = (int16_t)memory_node_of(numa->env, ctx,
						     route->cpu_node, data_src);
	route->distance = distance_of(numa, *route, data_src);
	route->server = server_of(data_src);

	latency = sample_ctx__op_fact(ctx, IBS_FACT_OP_MISS_LATENCY);
	cost__add(numa->routes->costs, ctx->ops, latency);
	cost_tree__add(&numa->view.tree, numa->routes, key.number, 0, ctx->ops,
		       latency);
	if (data_src & IBS_SOURCE_REMOTE)
		attribution__add(&numa->traffic, ctx, latency);
	if (data_src & IBS_SOURCE_REMOTE && route->server == MEMORY)
		attribution__add(&numa->misplaced, ctx, latency);
}

static struct numa_route route_of(const struct cost_node *node)
{
	union route_key key = { .number = node->key.number };

	return key.route;
}

static void add_node_cell(struct table *table, int node)
{
	add_count_cell(table, node, node != ENV_UNKNOWN);
}

static const struct query *query_of(struct numa *numa, struct numa_route route)
{
	u16 data_src = servers[route.server].local;

	if (route.distance != LOCAL)
		data_src = servers[route.server].remote | IBS_SOURCE_REMOTE;
	return numa->accesses.classes[class_of_data_src(data_src)];
}

/* Of local and remote loads, those that the recording knows less about. */
static const struct query *sparser_query(struct numa *numa)
{
	if (!numa->local->has_denominator || !numa->remote->has_denominator)
		return numa->local->has_denominator ? numa->remote :
						      numa->local;
	return numa->local->recorded_event->density <
			       numa->remote->recorded_event->density ?
		       numa->local :
		       numa->remote;
}

static void add_routes(struct numa *numa, struct document *doc)
{
	struct table *table = document__add_table(
		doc, "routes", "Loads served from beyond L2, by latency", 0);
	struct ranking routes = cost_tree__rank(&numa->view.tree, numa->routes,
						1, 0,
						numa->view.options->limit);

	table->rows_left_out = routes.left_out;
	table__column(table, "cpu_node", "CPU node", 0);
	table__column(table, "memory_node", "From node", 0);
	table__column(table, "distance", "Distance", 0);
	table__column(table, "served_by", "Served by", 0);
	table__column(table, "share", "Of loads", COLUMN_PERCENT | COLUMN_BAR);
	add_cost_columns(table, "Loads");
	array__for_each(node, &routes) {
		struct numa_route route = route_of(*node);

		add_node_cell(table, route.cpu_node);
		add_node_cell(table, route.memory_node);
		table__text(table, distance_names[route.distance]);
		table__text(table, servers[route.server].name);
		add_part_cell(table, query_of(numa, route),
			      (*node)->costs->count, sparser_query(numa),
			      numa->routes->costs->count);
		add_cost_cells(table, (*node)->costs,
			       query_of(numa, route)->has_denominator);
	}
}

static void add_matrix_row(struct numa *numa, struct table *table, int cpu_node)
{
	uint64_t loads[ENV_NODES_MAX] = {}, samples = 0;
	bool all_placed = true;

	cost_node__for_each_child(node, numa->routes) {
		struct numa_route route = route_of(node);

		if (route.server != MEMORY)
			continue;
		if (route.cpu_node == cpu_node)
			samples += node->costs->samples;
		if (route.cpu_node == cpu_node &&
		    route.memory_node != ENV_UNKNOWN)
			loads[route.memory_node] += node->costs->count;
		else if (route.cpu_node == cpu_node ||
			 route.cpu_node == ENV_UNKNOWN)
			all_placed = false;
	}

	table__count(table, cpu_node);
	add_node_cell(table, env__socket_of_node(numa->env, cpu_node));
	array__for_each(node, &numa->env->nodes) {
		struct numa_route route = { .distance = node->id == cpu_node ?
								LOCAL :
								REMOTE };

		add_count_cell(table, loads[node->id],
			       loads[node->id] ||
				       (all_placed &&
					query_of(numa, route)->is_complete));
	}
	table__count(table, samples);
}

static void add_matrix(struct numa *numa, struct document *doc)
{
	struct table *table = document__add_table(
		doc, "matrix", "Loads from memory: CPU node by memory node", 0);
	struct pool *pool = &numa->view.scratch;

	table__column(table, "cpu_node", "CPU node", 0);
	table__column(table, "socket", "Socket", 0);
	array__for_each(node, &numa->env->nodes)
		table__column(table, pool__format(pool, "node_%d", node->id),
			      pool__format(pool, "Memory %d", node->id),
			      COLUMN_HEAT | COLUMN_LARGE);
	table__column(table, "samples", "Samples", 0);
	array__for_each(node, &numa->env->nodes)
		add_matrix_row(numa, table, node->id);
}

static void note_unknown_nodes(struct numa *numa, struct document *doc)
{
	if (!numa->env->nodes.nr) {
		document__note(
			doc,
			"The recording does not describe the host's nodes.");
		return;
	}
	cost_node__for_each_child(node, numa->routes) {
		struct numa_route route = route_of(node);

		if (route.cpu_node == ENV_UNKNOWN)
			document__note(
				doc,
				"Some samples do not tell their CPU. Add --sample-cpu to `perf record`.");
		else if (route.memory_node == ENV_UNKNOWN &&
			 route.server == MEMORY)
			document__note(
				doc,
				"Without physical addresses the memory's node is n/a. Record as root.");
	}
}

static void numa__render(struct view *view, struct document *doc)
{
	struct numa *numa = (struct numa *)view;

	add_matrix(numa, doc);
	add_routes(numa, doc);
	attribution__add_code_table(&numa->traffic, doc, "code",
				    "Code behind remote loads");
	attribution__add_data_table(&numa->traffic, doc, "data",
				    "Data behind remote loads");

	note_coverage(doc, numa->remote, "remote loads", "--for numa");
	note_coverage(doc, numa->local, "local loads", "--for numa");
	note_unknown_nodes(numa, doc);
	add_data_notes(numa->view.engine, doc);
	document__note(
		doc,
		"Remote means another NUMA node. These are sampled loads only, not bandwidth.");
}

static void numa__add_findings(struct view *view, struct findings *findings)
{
	struct numa *numa = (struct numa *)view;

	attribution__add_finding(&numa->misplaced, findings,
				 "waits for another node's memory");
}

const struct view_type numa_view = {
	.name = "numa",
	.title = "NUMA",
	.help = "loads between nodes, and the code and data behind remote ones",
	.size = sizeof(struct numa),
	.init = numa__init,
	.add = numa__add,
	.render = numa__render,
	.add_findings = numa__add_findings,
};
