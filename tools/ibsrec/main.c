// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/plan-options.h"
#include "ibsrec.h"
#include "util/text.h"

static bool needs_ibs(const struct recording_plan *plan)
{
	return event_list__has_ibs(&plan->events) || plan->presets ||
	       !plan->events.nr;
}

static void choose_backend(struct ibsrec *rec)
{
	struct error error = {};

	if (evlist__choose_backend(&rec->evlist, &rec->host, &error))
		die("%s%s", error.message,
		    rec->explain && !rec->host.has_ibs ?
			    "\nTo explain for another CPU, add --cpu NAME." :
			    "");
}

static void choose_events(struct ibsrec *rec)
{
	struct recording_plan *plan = &rec->plan;
	struct hardware_filter_limits limits;
	struct ibs_cpu cpu = rec->host.cpu;

	if (rec->cpu_name)
		cli__named_cpu(rec->cpu_name, &cpu);
	else if (needs_ibs(plan))
		choose_backend(rec);
	limits = evlist__filter_limits(&rec->evlist, &cpu,
				       rec->cpu_name ? NULL : &rec->host,
				       &rec->target);
	cli__apply_plan(plan, limits, &rec->host, &rec->evlist);
	for (const struct preset *preset = presets; preset->name; preset++)
		if (plan->presets & 1U << (preset - presets))
			text__append(&rec->recorder.run.purpose, ",", "%s",
				     preset->name);
}

static int explain(const struct ibsrec *rec)
{
	const struct recording_plan *plan = &rec->plan;
	struct event_list sampled = plan->events;

	sampled.nr = plan->nr_sampled;
	event_list__explain(&sampled, rec->evlist.backend != BACKEND_KERNEL,
			    stdout);
	for (size_t i = plan->nr_sampled; i < plan->events.nr; i++)
		printf("%s: only its total is stored\n",
		       plan->events.at[i].name);
	return finish_output(stdout, EXIT_SUCCESS);
}

/* Prints @error if @err says that it is set. Returns @err. */
static int print_failure(int err, struct error *error)
{
	if (err)
		error__print(error);
	error__exit(error);
	return err;
}

static int commit(struct run *run, struct error *error)
{
	struct ibsrec *rec =
		(void *)((char *)run - offsetof(struct ibsrec, run));

	return recorder__commit(&rec->recorder, error);
}

static int start(struct ibsrec *rec, char **argv, struct error *error)
{
	struct recorder *recorder = &rec->recorder;
	struct run *run = &rec->run;

	if (recorder__open(recorder, &rec->evlist, rec->output, error))
		return error->code;

	run->started = commit;
	run->workload.stdout_to_stderr = output__is_stdout(&recorder->output);
	if (!rec->quiet && isatty(STDERR_FILENO))
		run->tick_ns = NS_PER_SECOND;
	if (run__open(run, &rec->evlist, &rec->host, &rec->target, error) ||
	    recorder__begin(recorder, argv, error))
		return error->code;

	recorder__synthesize(recorder);
	return run__start(run, error);
}

static int record(struct ibsrec *rec, char **argv)
{
	struct run *run = &rec->run;
	struct error error = {};
	int err = print_failure(start(rec, argv, &error), &error), status;

	if (!err) {
		while (run__wait(run))
			ibsrec__show_status(rec);
		run__stop(run);
		ibsrec__clear_status(rec);
		err = recorder__finish(&rec->recorder, run->elapsed_ns, &error);
		print_failure(err, &error);
		ibsrec__summarise(rec);
	}
	recorder__exit(&rec->recorder);
	status = run__exit(run);
	return err && !status ? EXIT_FAILURE : status;
}

int main(int argc, char **argv)
{
	static struct ibsrec rec;

	print_library_messages();
	ibsrec__parse_options(&rec, argc, argv);
	host__probe(&rec.host);
	choose_events(&rec);
	return rec.explain ? explain(&rec) : record(&rec, argv);
}
