// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "util/text.h"
#include "analysis/lock-names.h"

#define LOCK_BYTES_MAX 64

static const char *const functions[] = {
	/* POSIX and C11 */
	"*pthread_mutex_*", "*pthread_rwlock_*", "*pthread_spin_*",
	"*pthread_cond_*", "*lll_*lock*", "sem_*", "__new_sem_*", "mtx_*",
	/* C++ and Rust */
	"__gthread_*", "std::*mutex*::*", "std::lock_guard*",
	"std::unique_lock*", "std::scoped_lock*", "std::shared_lock*",
	"std::*atomic*", "std::_Sp_counted*", "__gnu_cxx::__*_add*",
	"*::Mutex::*", "*MutexLock::*", "core::sync::atomic::*",
	/* Linux */
	"*_raw_*lock*", "*spin_lock*", "*spin_unlock*", "*spin_trylock*",
	"mutex_*lock*", "__mutex_*", "down_read*", "down_write*", "up_read",
	"up_write", "rwsem_*", "osq_*", "lockref_*", "*atomic*_inc*",
	"*atomic*_dec*", "*atomic*_add*", "*atomic*_sub*", "*atomic*cmpxchg*",
	"*refcount_*",
	/* PostgreSQL */
	"LWLock*", "s_lock", "tas", "pg_atomic_*", NULL
};

static const char *const types[] = { "*mutex",	 "*mutex_t",   "*mutex_base",
				     "*lock",	 "*lock_t",    "*lockref",
				     "*atomic*", "*refcount*", "*cond_t",
				     "*sem_t",	 "*semaphore", NULL };

static const char *const no_types[] = { "*block", "*block_t", "*clock",
					"*clock_t", NULL };

bool is_lock_function_name(const char *name)
{
	return text__matches_any(name, functions);
}

bool symbol__is_lock_function(struct symbol *symbol)
{
	if (!symbol->knows_if_lock)
		symbol->is_lock =
			symbol->is_unnamed ?
				!strncmp(symbol->dso->name, "libc.so",
					 strlen("libc.so")) :
				is_lock_function_name(symbol__name(symbol));
	symbol->knows_if_lock = true;
	return symbol->is_lock;
}

/* A struct that holds several locks is not one, whatever it is called. */
bool data_type__is_lock(const struct data_type *type)
{
	size_t nr_locks = 0;

	if (type->kind == TYPE_ARRAY || type->size > LOCK_BYTES_MAX ||
	    !text__matches_any(type->name, types) ||
	    text__matches_any(type->name, no_types))
		return false;
	for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->nr_members;
	     i++)
		nr_locks += data_type__is_lock(type->members[i].type);
	return nr_locks <= 1;
}
