// SPDX-License-Identifier: GPL-2.0
/*
 * The NMI comes some instructions after the tagged op, which may have returned
 * or called on by then. So walk the code backwards from the interrupt, through
 * calls and returns, until the tagged instruction turns up.
 */
#include <string.h>
#include <sys/param.h>

#include <ibs/types.h>

#include "symbols/calls.h"

/* In instructions. Within the first, every way to the tagged one is as likely as the nearest. */
#define SKID_USUAL 32
#define SKID_MAX 192

/* The least that a function takes whose code we do not follow. */
#define UNSEEN_CALL_INSNS 6

#define POINTED_TO_DEPTH 1
#define CALL_SITES_MAX 16
#define PLACES_MAX 512
#define PLACE_SLOTS (2 * PLACES_MAX)
#define RETURNS_MAX 4
#define TAIL_CALLS_MAX 2

/* Where the program may have been, before it executed @step. */
struct earlier_place {
	const struct insn *function;
	const struct code_step *step;
	unsigned int distance;
	unsigned int base; /* the interrupt's frame in which @calls start */
	unsigned int nr_calls;
	/* that have returned since; outermost first */
	struct insn *calls[RETURNS_MAX];
};

struct skid_search {
	struct insn *tagged;
	const struct code_step *wanted;
	struct insn *const *frames;
	size_t nr_frames;

	size_t nr_places;
	/* a hash table of indices in @places; 0 is free */
	uint16_t slots[PLACE_SLOTS];
	struct earlier_place places[PLACES_MAX];
};

static bool has_same_calls(const struct earlier_place *a,
			   const struct earlier_place *b)
{
	bool same = a->base == b->base && a->nr_calls == b->nr_calls;

	for (size_t i = 0; same && i < a->nr_calls; i++)
		same = a->calls[i] == b->calls[i];
	return same;
}

/* Adds @step, with the calls of @later and one instruction before it, unless that place is known. */
static void add_place(struct skid_search *search,
		      const struct earlier_place *later,
		      const struct code_step *step)
{
	const struct insn *call =
		later->nr_calls ? later->calls[later->nr_calls - 1] : NULL;
	size_t slot =
		pair_hash((uintptr_t)step + later->base, (uintptr_t)call) %
		PLACE_SLOTS;
	struct earlier_place *place;

	if (search->nr_places == PLACES_MAX)
		return;
	for (; search->slots[slot]; slot = (slot + 1) % PLACE_SLOTS) {
		place = &search->places[search->slots[slot]];
		if (place->step == step && has_same_calls(place, later))
			return;
	}
	search->slots[slot] = search->nr_places;
	place = &search->places[search->nr_places++];
	*place = *later;
	place->step = step;
	place->distance = later->distance + 1;
}

/* NULL if @call's code is not at hand. A stub is followed only into the tagged op's binary. */
static const struct insn *callee_of(const struct skid_search *search,
				    const struct insn *function,
				    const struct code_step *call)
{
	const struct insn *target = insn__branch_target(function, call);

	if (target && symbol__is_stub(target->symbol) &&
	    target->symbol != search->tagged->symbol)
		return stub__target(target->symbol, search->tagged);
	return target;
}

static void add_returns(struct skid_search *search, struct earlier_place place,
			int tail_calls)
{
	const struct function_code *code =
		place.function ? insn__function_code(place.function) : NULL;

	for (size_t i = 0; code && i < code->nr_exits; i++) {
		const struct code_step *exit = code->exits[i];
		struct earlier_place further = place;

		if (exit->flow == FLOW_RETURN ||
		    symbol__is_stub(place.function->symbol)) {
			add_place(search, &place, exit);
		} else if (tail_calls < TAIL_CALLS_MAX && exit->target) {
			further.function =
				callee_of(search, place.function, exit);
			add_returns(search, further, tail_calls + 1);
		}
	}
}

/*
 * A call through a pointer may have gone to @function, or to one up to @depth
 * calls above it, if its address is taken.
 */
static void add_pointed_to(struct skid_search *search,
			   struct earlier_place place,
			   const struct insn *function, int depth)
{
	const struct function_code *code = insn__function_code(function);
	const struct call_site *site =
		code ? elf_file__calls_of(code->file, code->steps->address) :
		       NULL;

	if (!code)
		return;
	place.function = function;
	if (!site || elf_file__takes_address(code->file, code->steps->address))
		add_returns(search, place, 0);
	for (int nr = 0; site && depth && nr < CALL_SITES_MAX;
	     site = site->next, nr++)
		add_pointed_to(search, place,
			       insn__at(function, site->address - code->shift),
			       depth - 1);
}

/* Those of one binary's stubs that lead to one function: memcpy and memmove may. */
struct stubs_of {
	size_t nr;
	const struct insn *stubs[2];
};

static const struct stubs_of *find_stubs(const struct insn *caller,
					 const struct insn *function)
{
	const struct function_code *code = insn__function_code(caller);
	struct stubs_of *found = pairmap__get(&code->file->stubs_of,
					      (uintptr_t)function->symbol, 0);

	if (found)
		return found;
	found = pool__new(caller->dso->dsos->pool, struct stubs_of);
	array__for_each(stub, &code->file->stubs.symbols)
		if (found->nr < ARRAY_SIZE(found->stubs) &&
		    stub__target(stub, function) == function)
			found->stubs[found->nr++] =
				insn__at(caller, stub->start - code->shift);
	return pairmap__set(&code->file->stubs_of, (uintptr_t)function->symbol,
			    0, found);
}

/* @caller called through a pointer. A function of another binary is reached by its stubs. */
static void add_indirect_callees(struct skid_search *search,
				 struct earlier_place place,
				 const struct insn *caller)
{
	const struct stubs_of *found;

	if (caller->dso == search->tagged->dso) {
		add_pointed_to(search, place, search->tagged, POINTED_TO_DEPTH);
		return;
	}
	found = find_stubs(caller, search->tagged);
	for (size_t i = 0; i < found->nr; i++)
		add_pointed_to(search, place, found->stubs[i],
			       POINTED_TO_DEPTH + 1);
}

/* @place is at the start of a function, which @call entered, maybe by way of a tail call. */
static void add_entry(struct skid_search *search,
		      const struct earlier_place *place,
		      struct earlier_place outer, const struct code_step *call)
{
	const struct insn *target = insn__branch_target(outer.function, call);
	const struct function_code *code =
		target ? insn__function_code(target) : NULL;
	struct earlier_place jumper = *place;

	if (!code || target->symbol == place->function->symbol) {
		add_place(search, &outer, call);
		return;
	}
	jumper.function = target;
	for (size_t i = 0; i < code->nr_exits; i++)
		if (code->exits[i]->flow != FLOW_RETURN &&
		    (!code->exits[i]->target ||
		     code->exits[i]->target == place->step->address))
			add_place(search, &jumper, code->exits[i]);
}

static void leave_function(struct skid_search *search,
			   const struct earlier_place *place)
{
	struct earlier_place outer = *place;
	const struct function_code *code;

	if (outer.nr_calls)
		outer.function = outer.calls[--outer.nr_calls];
	else if (++outer.base < search->nr_frames)
		outer.function = search->frames[outer.base];
	else
		return;

	if (insn__step(outer.function)) {
		add_entry(search, place, outer, insn__step(outer.function));
		return;
	}
	/* The frame's function is known, but not which of its calls it was in. */
	code = insn__function_code(outer.function);
	for (size_t i = 0; code && i < code->nr_steps; i++)
		if (code->steps[i].flow == FLOW_CALL &&
		    code->steps[i].target == place->step->address)
			add_place(search, &outer, &code->steps[i]);
}

static void add_predecessors(struct skid_search *search,
			     const struct earlier_place *place)
{
	const struct function_code *code = insn__function_code(place->function);
	const struct code_step *before = place->step - 1;
	struct earlier_place inner = *place;

	for (uint32_t i = place->step->first_source; i;
	     i = code->steps[i - 1].next_source)
		add_place(search, place, &code->steps[i - 1]);
	if (place->step == code->steps) {
		leave_function(search, place);
	} else if (before->flow != FLOW_CALL) {
		if (code_step__falls_through(before))
			add_place(search, place, before);
	} else if (inner.nr_calls < RETURNS_MAX) {
		inner.calls[inner.nr_calls++] =
			insn__call_frame(place->function, before);
		inner.function = callee_of(search, place->function, before);
		add_returns(search, inner, 0);
		if (!before->target)
			add_indirect_callees(search, inner, place->function);
		if (!inner.function) {
			inner = *place;
			inner.distance += UNSEEN_CALL_INSNS;
			add_place(search, &inner, before);
		}
	}
}

/* The @nth caller of the tagged op if it was at @place; NULL past the last. */
static struct insn *caller_at(const struct skid_search *search,
			      const struct earlier_place *place, size_t nth)
{
	size_t frame = place->base + 1 + nth - place->nr_calls;

	if (nth < place->nr_calls)
		return place->calls[place->nr_calls - 1 - nth];
	return frame < search->nr_frames ? search->frames[frame] : NULL;
}

/* Where @a and @b are calls in one function, one frame for both; else NULL. */
static struct insn *common_frame(struct insn *a, struct insn *b)
{
	if (a == b || !a || !b)
		return a == b ? a : NULL;
	return a->symbol == b->symbol ? symbol__some_insn(a->symbol) : NULL;
}

/* The call that all @hits had open at @depth within one frame of the interrupt, or NULL. */
static struct insn *common_call(const struct earlier_place **hits, size_t nr,
				size_t depth, size_t nr_inner)
{
	struct insn *call = hits[0]->calls[depth];

	for (size_t i = 0; i < nr; i++) {
		if (hits[i]->base != hits[0]->base ||
		    hits[i]->nr_calls <= depth + nr_inner)
			return NULL;
		call = common_frame(call, hits[i]->calls[depth]);
	}
	return call;
}

/* Appends the callers that @hits agree on again, beyond their @nr_inner innermost. */
static void add_outer_callers(const struct skid_search *search,
			      const struct earlier_place **hits, size_t nr,
			      size_t nr_inner, struct call_stack *callers)
{
	size_t outermost = 0, depth = 0;

	while (depth < RETURNS_MAX && common_call(hits, nr, depth, nr_inner))
		depth++;
	while (depth--)
		call_stack__push(callers,
				 common_call(hits, nr, depth, nr_inner));
	for (size_t i = 0; i < nr; i++)
		outermost = MAX(outermost, hits[i]->base);
	while (++outermost < search->nr_frames)
		call_stack__push(callers, search->frames[outermost]);
}

/* Appends the callers that all @nr of @hits agree on. False if the direct one is not among them. */
static bool add_common_callers(const struct skid_search *search,
			       const struct earlier_place **hits, size_t nr,
			       struct call_stack *callers)
{
	for (size_t nth = 0;; nth++) {
		struct insn *caller = caller_at(search, hits[0], nth);
		bool has_more = caller;

		for (size_t i = 1; i < nr; i++) {
			struct insn *other = caller_at(search, hits[i], nth);

			has_more |= !!other;
			caller = common_frame(caller, other);
		}
		if (!has_more)
			return true;
		if (caller) {
			call_stack__push(callers, caller);
			continue;
		}
		call_stack__push(callers, dsos__unknown_caller(
						  search->tagged->dso->dsos));
		add_outer_callers(search, hits, nr, nth, callers);
		return nth;
	}
}

static size_t find_hits(struct skid_search *search,
			const struct earlier_place **hits)
{
	const struct code_step *interrupted = insn__step(search->frames[0]);
	unsigned int limit = SKID_MAX;
	size_t nr = 0;

	if (!interrupted || !search->wanted)
		return 0;
	memset(search->slots, 0, sizeof(search->slots));
	search->places[0] =
		(struct earlier_place){ .function = search->frames[0],
					.step = interrupted };
	search->nr_places = 1;
	for (const struct earlier_place *place = search->places;
	     place < search->places + search->nr_places; place++) {
		if (place->distance > limit)
			continue;
		if (place->step == search->wanted && place->distance) {
			hits[nr++] = place;
			limit = MIN(limit,
				    MAX(place->distance, SKID_USUAL + 1));
		}
		add_predecessors(search, place);
	}
	return nr;
}

bool call_stack__join(struct call_stack *callers, struct insn *tagged,
		      struct insn *const *frames, size_t nr)
{
	const struct earlier_place *hits[PLACES_MAX];
	size_t nr_hits = 0, cut = 0;
	struct skid_search search;

	search.tagged = tagged;
	search.frames = frames;
	search.nr_frames = nr;
	if (nr && tagged != frames[0]) {
		search.wanted = insn__step(tagged);
		nr_hits = find_hits(&search, hits);
	}
	if (nr_hits)
		return add_common_callers(&search, hits, nr_hits, callers);

	while (cut < nr && frames[cut]->symbol != tagged->symbol)
		cut++;
	if (cut == nr)
		call_stack__push(callers,
				 dsos__unknown_caller(tagged->dso->dsos));
	for (size_t i = cut + 1; i < nr; i++)
		call_stack__push(callers, frames[i]);
	return cut < nr;
}
