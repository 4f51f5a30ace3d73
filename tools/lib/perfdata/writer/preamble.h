/* SPDX-License-Identifier: GPL-2.0 */
/* How a recording begins: all that a reader needs to decode its samples. */
#ifndef TOOLS_PERFDATA_WRITER_PREAMBLE_H
#define TOOLS_PERFDATA_WRITER_PREAMBLE_H

#include "perfdata/writer/writer.h"

/* Also fills in writer->header, and the feature that names the events. */
void preamble__of_file(struct blob *out, struct writer *writer,
		       const struct writer_event *events, size_t nr_events);

void preamble__of_stream(struct blob *out, const struct writer *writer,
			 const struct writer_event *events, size_t nr_events);

#endif
