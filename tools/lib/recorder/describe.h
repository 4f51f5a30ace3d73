/* SPDX-License-Identifier: GPL-2.0 */
/* Puts an evlist into the notes of meta.h. */
#ifndef TOOLS_RECORDER_DESCRIBE_H
#define TOOLS_RECORDER_DESCRIBE_H

#include "evlist/evlist.h"
#include "perfdata/metadata.h"
#include "perfdata/writer/blob.h"

/* @run holds what the evlist does not know; if finished, totals go in too. */
void describe__evlist(struct blob *notes, const struct evlist *evlist,
		      struct meta_run run);

/* Appends the note on one of @evlist's audits, as it stands. */
void describe__audit(struct blob *notes, const struct evlist *evlist,
		     const struct filter_audit *audit);

void describe__gap(struct blob *notes, const struct meta_gap *gap);

#endif
