// SPDX-License-Identifier: GPL-2.0
/*
 * Call stacks from unwind tables, so that no frame pointer is needed. Reading
 * the tables takes a thousand instructions a frame, so what they say of each
 * return address is remembered, for all threads.
 */
#include <dlfcn.h>

#include "preload.h"

#define RULE_BITS 14
#define RULE_WAYS 2
#define HASH_FACTOR 0x9e3779b97f4a7c15

/* DWARF's register numbers. */
enum { DWARF_RBP = 6, DWARF_RSP = 7, DWARF_RETURN = 16, DWARF_REGISTERS };

/* libgcc's interface to its table reader, which has been frozen since GCC 3. */
struct frame_state {
	void *cfa, *eh_ptr;
	long cfa_offset, args_size;
	long reg_or_offset[DWARF_REGISTERS + 1];
	unsigned short cfa_reg, retaddr_column;
	char saved[DWARF_REGISTERS + 1];
};

enum { NOT_SAVED, SAVED_AT_OFFSET };

struct frame_state *
libgcc_frame_state(uintptr_t pc,
		   struct frame_state *state) __asm__("__frame_state_for");

enum frame_base { BASE_UNKNOWN, BASE_SP, BASE_BP, BASE_NONE };

/* How to get from a frame to its caller's. */
union return_rule {
	uint64_t bits;
	struct {
		uint32_t size; /* from the base to the caller's stack pointer */
		int16_t saved_bp; /* from there to the caller's rbp; 0 if it is unchanged */
		uint16_t base;
	};
};

/* No lock: a pair that is half written has a check that fits no address. */
static struct {
	uint64_t rule, check;
} rules[1 << RULE_BITS];

/* Any other model may call malloc() at a thread's first access. */
static __thread bool is_reading __attribute__((tls_model("initial-exec")));

static union return_rule read_rule(uintptr_t ip)
{
	union return_rule rule = { .base = BASE_NONE };
	struct frame_state state;
	long bp;

	/* That fails for a signal's frame, beyond which there may be another stack. */
	if (!libgcc_frame_state(ip - 1, &state) ||
	    state.saved[DWARF_RETURN] != SAVED_AT_OFFSET ||
	    state.reg_or_offset[DWARF_RETURN] != -(long)sizeof(ip) ||
	    state.cfa_offset <= 0 || state.cfa_offset > INT32_MAX)
		return rule;
	bp = state.saved[DWARF_RBP] == NOT_SAVED ?
		     0 :
		     state.reg_or_offset[DWARF_RBP];
	if (state.saved[DWARF_RBP] > SAVED_AT_OFFSET || bp < INT16_MIN ||
	    bp > 0)
		return rule;

	rule.size = state.cfa_offset;
	rule.saved_bp = (int16_t)bp;
	if (state.cfa_reg == DWARF_RSP || state.cfa_reg == DWARF_RBP)
		rule.base = state.cfa_reg == DWARF_RSP ? BASE_SP : BASE_BP;
	return rule;
}

static __attribute__((noinline)) union return_rule learn_rule(uintptr_t ip,
							      size_t slot)
{
	union return_rule rule = { .base = BASE_NONE };

	if (is_reading) /* a signal handler that maps memory */
		return rule;
	is_reading = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	rule = read_rule(ip);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	is_reading = false;

	slot ^= !!__atomic_load_n(&rules[slot].rule, __ATOMIC_RELAXED);
	__atomic_store_n(&rules[slot].rule, rule.bits, __ATOMIC_RELAXED);
	__atomic_store_n(&rules[slot].check, rule.bits ^ ip * HASH_FACTOR,
			 __ATOMIC_RELAXED);
	return rule;
}

static union return_rule find_rule(uintptr_t ip)
{
	uint64_t hash = ip * HASH_FACTOR;
	size_t slot = hash >> (64 - RULE_BITS);

	for (size_t way = 0; way < RULE_WAYS; way++) {
		uint64_t bits = __atomic_load_n(&rules[slot ^ way].rule,
						__ATOMIC_RELAXED);

		if ((__atomic_load_n(&rules[slot ^ way].check,
				     __ATOMIC_RELAXED) ^
		     bits) == hash)
			return (union return_rule){ bits };
	}
	return learn_rule(ip, slot);
}

static uintptr_t word_at(uintptr_t address)
{
	return *(const uintptr_t *)
		address; /* NOLINT(performance-no-int-to-ptr) */
}

void stack__capture(struct heap_event *event, struct caller caller)
{
	uintptr_t bp = (uintptr_t)__builtin_frame_address(0), sp = caller.sp,
		  ip = caller.ip;
	unsigned int nr = 0;

	/* Our own frames have frame pointers. The outermost has saved the caller's rbp. */
	while (bp + 2 * sizeof(bp) < sp)
		bp = word_at(bp);
	bp = word_at(bp);

	while (ip) {
		union return_rule rule;
		uintptr_t next;

		event->frames[nr++] = ip;
		if (nr == HEAP_FRAMES_MAX)
			break;
		rule = find_rule(ip);
		next = (rule.base == BASE_BP ? bp : sp) + rule.size;
		if (rule.base == BASE_NONE || next <= sp ||
		    next - sp > INT32_MAX)
			break;
		sp = next;
		ip = word_at(sp - sizeof(ip));
		if (rule.saved_bp)
			bp = word_at(sp + rule.saved_bp);
	}
	event->nr_frames = nr;
}

/* Another library may be loaded where this one was. */
EXPORT int dlclose(void *handle)
{
	int (*next)(void *handle) = dlsym(RTLD_NEXT, "dlclose");
	int result = next(handle);

	for (size_t slot = 0; slot < 1 << RULE_BITS; slot++) {
		if (!__atomic_load_n(&rules[slot].rule, __ATOMIC_RELAXED))
			continue;
		__atomic_store_n(&rules[slot].check, 0, __ATOMIC_RELAXED);
		__atomic_store_n(&rules[slot].rule, 0, __ATOMIC_RELAXED);
	}
	return result;
}
