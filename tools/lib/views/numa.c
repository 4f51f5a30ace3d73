// SPDX-License-Identifier: GPL-2.0
/* Which node's CPUs load from which node's memory, and who is behind that. */
#include <math.h>
#include <string.h>

#include "views/accesses.h"
#include "views/attribution.h"
#include "views/columns.h"
#include "views/view.h"

/* In percent of an object's loads from memory, for them to be one node's. */
#define ONE_NODE_MIN 80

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
	/* of loads from memory: the object, then the route */
	struct cost_node *objects;
	struct attribution traffic;
	/* without cache hits, which sharing explains */
	struct attribution misplaced;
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
	numa->objects = cost_tree__new_root(&view->tree, 1);
	attribution__init(&numa->traffic, view, "Loads",
			  numa->remote->has_denominator);
	attribution__init(&numa->misplaced, view, "Loads", false);
}

static void numa__exit(struct view *view)
{
	attribution__exit(&((struct numa *)view)->traffic);
	attribution__exit(&((struct numa *)view)->misplaced);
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
	if (data_src & SOURCES_IN_MEMORY)
		return MEMORY;
	return data_src & SOURCES_IN_CACHES ? CACHE : OTHER;
}

static bool numa__wants(struct sample_consumer *consumer,
			struct sample_ctx *ctx)
{
	u16 data_src = sample_ctx__op_fact(ctx, IBS_FACT_OP_SOURCE);
	struct numa *numa = (struct numa *)consumer;

	return data_src & (IBS_SOURCE_LOCAL | IBS_SOURCE_REMOTE) &&
	       accesses__take_load(&numa->accesses, ctx) &&
	       (!numa->view.findings_only || server_of(data_src) == MEMORY);
}

static void numa__add(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	u16 data_src = sample_ctx__op_fact(ctx, IBS_FACT_OP_SOURCE), latency;
	union route_key key = { .route.cpu_node = ENV_UNKNOWN };
	struct cost_tree *tree = &((struct view *)consumer)->tree;
	struct numa_route *route = &key.route;
	struct numa *numa = (struct numa *)consumer;

	route->cpu_node =
		(int16_t)env__node_of_cpu(numa->env, sample_ctx__cpu(ctx));
	route->memory_node = (int16_t)sample_ctx__memory_node(ctx);
	route->distance = distance_of(numa, *route, data_src);
	route->server = server_of(data_src);

	latency = sample_ctx__op_fact(ctx, IBS_FACT_OP_MISS_LATENCY);
	cost__add(numa->routes->costs, ctx->ops, latency);
	cost_tree__add(&numa->view.tree, numa->routes, key.number, 0, ctx->ops,
		       latency);
	if (data_src & IBS_SOURCE_REMOTE && !numa->view.findings_only)
		attribution__add(&numa->traffic, ctx, latency);
	if (data_src & IBS_SOURCE_REMOTE && route->server == MEMORY)
		attribution__add(&numa->misplaced, ctx, latency);
	if (route->server == MEMORY && sample_ctx__data_ref(ctx))
		cost_tree__add(
			tree,
			cost_tree__add(
				tree, numa->objects,
				(uintptr_t)sample_ctx__data_ref(ctx)->object, 0,
				ctx->ops, latency),
			key.number, 0, ctx->ops, latency);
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

static double local_latency(const struct numa *numa)
{
	cost_node__for_each_child(node, numa->routes)
		if (route_of(node).server == MEMORY &&
		    route_of(node).distance == LOCAL &&
		    node->costs->samples >= ADVICE_SAMPLES_MIN)
			return (double)node->costs->cycles /
			       (double)node->costs->count;
	return 0;
}

static void advise(struct numa *numa, struct finding *finding)
{
	const struct data_object *object = finding->object;
	struct cost_node *routes = cost_tree__child(
		&numa->view.tree, numa->objects, (uintptr_t)object);
	const struct cost_node *worst = cost_node__costliest_child(routes);
	struct numa_route route = route_of(worst);
	struct pool *pool = &numa->view.scratch;
	double gain = 0;

	if (worst->costs->samples < ADVICE_SAMPLES_MIN ||
	    route.cpu_node == ENV_UNKNOWN ||
	    !strcmp(object->mapping ? object->mapping->kind : object->kind,
		    "kernel"))
		return;
	cost_node__for_each_child(node, routes)
		if (route_of(node).distance != LOCAL)
			gain += fmax((double)node->costs->cycles -
					     (double)node->costs->count *
						     local_latency(numa),
				     0);
	finding->most_gain = (uint64_t)gain;
	finding->advice = pool__format(
		pool,
		"start the program with `numactl --cpunodebind=%d --membind=%d`",
		route.cpu_node, route.cpu_node);
	if (route.memory_node != ENV_UNKNOWN && route.distance != LOCAL &&
	    worst->costs->count >= routes->costs->count / 100 * ONE_NODE_MIN)
		finding->advice = pool__format(
			pool, "`migratepages %u %d %d`, or %s",
			(object->mapping ?: object)->seen_by ?: object->pid,
			route.memory_node, route.cpu_node, finding->advice);
}

static void numa__add_findings(struct view *view, struct findings *findings)
{
	struct numa *numa = (struct numa *)view;
	struct finding *finding = attribution__add_finding(
		&numa->misplaced, findings, "waits for another node's memory");

	if (finding && finding->object)
		advise(numa, finding);
}

const struct view_type numa_view = {
	.name = "numa",
	.title = "NUMA",
	.help = "loads between nodes, and the code and data behind remote ones",
	.size = sizeof(struct numa),
	.shows_fields = true,
	.init = numa__init,
	.exit = numa__exit,
	.wants = numa__wants,
	.add = numa__add,
	.render = numa__render,
	.add_findings = numa__add_findings,
};
