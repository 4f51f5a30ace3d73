/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the code and the types of locks and atomics from those of their users, by name. */
#ifndef TOOLS_ANALYSIS_LOCK_NAMES_H
#define TOOLS_ANALYSIS_LOCK_NAMES_H

#include "symbols/dso.h"
#include "symbols/types/type.h"

bool is_lock_function_name(const char *name);
/* Unnamed code of the C library counts too: it is where a contended mutex waits. */
bool symbol__is_lock_function(struct symbol *symbol);
bool data_type__is_lock(const struct data_type *type);

#endif
