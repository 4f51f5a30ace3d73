// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/message.h"
#include "evlist/source.h"
#include "fake-rings.h"

#define FIRST_PMU_TYPE 20

static u64 kernel_id(const struct evlist *evlist, const struct source *source,
		     int cpu)
{
	return 1000 + (source - evlist->sources) * evlist->cpus.nr + cpu;
}

static void make_ring(struct evlist *evlist, struct evlist_cpu *cpu)
{
	char *memory = mmap(NULL, getpagesize() + evlist->ring_size,
			    PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	must(memory == MAP_FAILED ? NULL : memory);
	cpu->ring = (struct ring){ (void *)memory, memory + getpagesize(),
				   evlist->ring_size };
	evlist__for_each_source(source, evlist)
		if (source->has_ring)
			*array__push(&cpu->routes) = (struct route){
				kernel_id(evlist, source, cpu->cpu), source
			};
}

static void make_machine(struct fake_rings *fake, int nr_cpus, pid_t follow)
{
	fake->host = (struct host){
		.vendor = "AuthenticAMD",
		.has_ibs = true,
		.module_pmu = { FIRST_PMU_TYPE, FIRST_PMU_TYPE + 1 },
		.perfmon = true,
	};
	host__named_cpu("zen4", &fake->host.cpu);
	fake->host.family = fake->host.cpu.family;
	fake->host.model = fake->host.cpu.model;

	fake->target.description = strfmt("simulated CPUs");
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		idlist__add(&fake->target.cpus, cpu);
	if (!follow)
		return;

	fake->target.of_tasks = true;
	fake->evlist.shared = true;
	fake->evlist.followed = zalloc(sizeof(struct pidset));
	pidset__put(fake->evlist.followed, follow, true);
}

int fake_rings__open(struct fake_rings *fake, const char *events, int nr_cpus,
		     size_t ring_size, pid_t follow, const char *path)
{
	static char *const argv[] = { "ibsrec", NULL };
	struct evlist *evlist = &fake->evlist;
	struct error error = {};

	evlist->backend = BACKEND_MODULE;
	evlist->ring_size = ring_size;
	evlist->host = &fake->host;
	evlist->target = &fake->target;
	make_machine(fake, nr_cpus, follow);
	if (event_list__parse(&fake->events, events, &error) ||
	    event_list__resolve(&fake->events, &fake->host.cpu, true, &error))
		error__die(&error);
	array__for_each(spec, &fake->events)
		evlist__add(evlist, spec, EVSEL_SAMPLE);

	if (fake->receive)
		recorder__open_live(&fake->recorder, evlist, fake->receive,
				    fake->receiver, &fake->error);
	else
		recorder__open(&fake->recorder, evlist, path, &fake->error);
	if (fake->error.code || evlist__configure(evlist, &fake->error))
		return -1;
	array__for_each(evsel, &evlist->evsels)
		evsel->attr.sample_type &= ~PERF_SAMPLE_CGROUP;
	if (evlist__plan(evlist, &fake->error))
		return -1;
	array__for_each(cpu, &evlist->cpus)
		make_ring(evlist, cpu);
	return recorder__begin(&fake->recorder, argv, &fake->error) ?:
		       recorder__commit(&fake->recorder, &fake->error);
}

struct fake_sample fake_rings__sample(const struct fake_rings *fake, int cpu,
				      size_t event)
{
	const struct source *source = fake->evlist.evsels.at[event].source;

	return (struct fake_sample){
		.head.header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
				 sizeof(struct fake_sample) },
		.head.id = kernel_id(&fake->evlist, source, cpu),
		.cpu = cpu,
		.period = source->attr.sample_period,
		.raw_size = sizeof(u32) + 8 * sizeof(u64),
		.caps = fake->host.cpu.caps,
	};
}

bool fake_rings__put(struct fake_rings *fake, int cpu, const void *record)
{
	const struct ring *ring = &fake->evlist.cpus.at[cpu].ring;
	size_t size = ((const struct perf_event_header *)record)->size;
	u64 head = ring->control->data_head, offset = head % ring->size;
	size_t first = MIN(size, ring->size - offset);

	if (head + size - ring->control->data_tail > ring->size)
		return false;
	memcpy((char *)ring->data + offset, record, first);
	memcpy((char *)ring->data, (const char *)record + first, size - first);
	ring->control->data_head = head + size;
	return true;
}

int fake_rings__close(struct fake_rings *fake)
{
	int err;

	evlist__read(&fake->evlist);
	err = recorder__finish(&fake->recorder, 0, &fake->error);
	error__exit(&fake->error);
	recorder__exit(&fake->recorder);
	evlist__exit(&fake->evlist);
	event_list__exit(&fake->events);
	target__exit(&fake->target);
	return err;
}
