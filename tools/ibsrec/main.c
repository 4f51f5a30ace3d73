// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "cli/arguments.h"
#include "ibsrec.h"

static bool needs_ibs(const struct ibsrec *rec)
{
	return event_list__has_ibs(&rec->events) || rec->purposes ||
	       !rec->events.nr;
}

static void choose_events(struct ibsrec *rec)
{
	struct ibs_cpu cpu = rec->host.cpu;
	struct error error = {};

	if (rec->cpu_name) {
		cli__named_cpu(rec->cpu_name, &cpu);
	} else if (needs_ibs(rec)) {
		if (host__check_ibs(&rec->host, &error))
			die("%s%s", error.message,
			    rec->explain ?
				    "\nTo explain for another CPU, add --cpu NAME." :
				    "");
	}
	ibsrec__choose_events(rec, &cpu);
}

static int explain(const struct ibsrec *rec)
{
	enum backend backend = rec->evlist.backend;
	bool module = backend == BACKEND_MODULE;

	if (backend == BACKEND_AUTO)
		module = rec->cpu_name || host__has_module(&rec->host);
	event_list__explain(&rec->events, module, stdout);
	array__for_each(spec, &rec->parents)
		printf("%s: only its total is stored\n", spec->name);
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

static int commit(struct run *run)
{
	struct ibsrec *rec =
		(void *)((char *)run - offsetof(struct ibsrec, run));
	struct error error = {};

	return print_failure(recorder__commit(&rec->recorder, &error), &error);
}

static int start(struct ibsrec *rec, char **argv)
{
	struct recorder *recorder = &rec->recorder;
	struct run *run = &rec->run;
	struct error error = {};

	if (recorder__open(recorder, &rec->evlist, rec->output, &error))
		return print_failure(error.code, &error);

	run->started = commit;
	run->workload.stdout_to_stderr = output__is_stdout(&recorder->output);
	if (!rec->quiet && isatty(STDERR_FILENO))
		run->tick_ns = NS_PER_SECOND;
	if (run__open(run, &rec->evlist, &rec->host, &rec->target) ||
	    print_failure(recorder__begin(recorder, argv, &error), &error))
		return -1;

	recorder__synthesize(recorder);
	return run__start(run);
}

static int record(struct ibsrec *rec, char **argv)
{
	struct run *run = &rec->run;
	int err = start(rec, argv), status;
	struct error error = {};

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
