// SPDX-License-Identifier: GPL-2.0
#include "ibslist.h"

static void explain(struct ibslist *ibslist, const struct host *host)
{
	const struct ibs_cpu *cpu = ibslist->listing.cpu;
	struct error error = {};

	if (!cpu && event_list__has_ibs(&ibslist->events))
		die("this machine has no IBS: name a CPU, as in --cpu zen4");
	if (event_list__resolve(&ibslist->events, cpu,
				cpu != &host->cpu ||
					host__allows(host, HOST_KERNEL),
				&error))
		error__die(&error);
	event_list__explain(&ibslist->events, true, stdout);
	event_list__exit(&ibslist->events);
}

static void list(struct ibslist *ibslist, char **patterns)
{
	struct listing *listing = &ibslist->listing;

	listing__select(listing, patterns);
	if (ibslist->json)
		listing__print_json(listing);
	else if (ibslist->names)
		listing__print_names(listing);
	else
		listing__print_text(listing);
	free(listing->events.at);
	free(listing->metrics.at);
}

int main(int argc, char **argv)
{
	static struct ibslist ibslist;
	static struct host host;
	char **patterns;

	print_library_messages();
	patterns = ibslist__parse_options(&ibslist, argc, argv);

	host__probe(&host);
	if (ibslist.check)
		return finish_output(stdout, !check_host(&host, ibslist.json));
	if (!ibslist.listing.cpu && host.has_ibs) {
		ibslist.listing.cpu = &host.cpu;
		ibslist.listing.cpu_name = host__cpu_name(&host);
	}

	if (ibslist.events.nr)
		explain(&ibslist, &host);
	else
		list(&ibslist, patterns);
	return finish_output(stdout, EXIT_SUCCESS);
}
