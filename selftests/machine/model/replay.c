// SPDX-License-Identifier: GPL-2.0
/* Delivers register images that the guest has queued, as if the unit had tagged them. */
#include "model.h"

#define MAX_IMAGES (1 << 20)

/* The queuing process gets this far between two images, so that they are not back to back. */
#define GAP_OPS 64

void replay_drop(struct core *core)
{
	g_queue_clear_full(&core->replay.images, g_free);
}

int replay_queue(struct core *core, const struct machine_image *image)
{
	struct replay *replay = &core->replay;

	if (image->unit >= MACHINE_UNITS ||
	    (image->flags & ~MACHINE_NMI_IN_KERNEL))
		return -EINVAL;
	/* Another process's images are those that it left behind. */
	if (replay->address_space != address_space(core))
		replay_drop(core);
	if (replay->images.length == MAX_IMAGES)
		return -ENOSPC;
	replay->address_space = address_space(core);
	g_queue_push_tail(&replay->images, g_memdup2(image, sizeof(*image)));
	return 0;
}

static bool is_armed(const struct core *core, enum machine_unit unit)
{
	return core->units[unit].running && unit_is_routed(core);
}

uint64_t replay_progress(struct core *core)
{
	struct replay *replay = &core->replay;
	const struct machine_image *next = g_queue_peek_head(&replay->images);

	if (replay->awaits_kernel)
		return (replay->images.length + 1) | MACHINE_QUEUE_WANTS_KERNEL;
	if (!next || replay->address_space != address_space(core))
		return 0;
	return replay->images.length |
	       flag_if(!is_armed(core, next->unit), MACHINE_QUEUE_UNARMED);
}

static void load_fetch(struct core *core, const uint64_t *regs)
{
	uint64_t *msr = core->msr;

	msr[MACHINE_FETCH_CTL] = (msr[MACHINE_FETCH_CTL] & ~FETCH_STATUS) |
				 (regs[0] & FETCH_STATUS);
	msr[MACHINE_FETCH_LINAD] = regs[1];
	msr[MACHINE_FETCH_PHYSAD] = regs[2];
	msr[MACHINE_FETCH_EXTD] = regs[3];
}

static void load_op(struct core *core, const uint64_t *regs)
{
	uint64_t *msr = core->msr;

	msr[MACHINE_OP_RIP] = regs[1];
	msr[MACHINE_OP_DATA] = regs[2];
	msr[MACHINE_OP_DATA2] = regs[3];
	op_set_data3(core, regs[4]);
	msr[MACHINE_DC_LINAD] = regs[5];
	msr[MACHINE_DC_PHYSAD] = regs[6];
	msr[MACHINE_BR_TARGET] = regs[7];
	msr[MACHINE_OP_DATA4] = regs[8];
}

static void deliver(struct core *core, const struct machine_image *image)
{
	bool waits = image->flags & MACHINE_NMI_IN_KERNEL;

	if (image->unit == MACHINE_OP)
		load_op(core, image->regs);
	else
		load_fetch(core, image->regs);
	unit_tag(core, image->unit, waits ? NO_NMI : 0);
	core->replay.awaits_kernel = waits ? &core->units[image->unit] : NULL;
	core->replay.next_at = core->clock + GAP_OPS;
}

/* Called between blocks, while there is work here and no NMI is on its way. */
void replay_step(struct core *core)
{
	struct replay *replay = &core->replay;
	const struct machine_image *next = g_queue_peek_head(&replay->images);

	if (replay->awaits_kernel) {
		if (!in_user_mode(core))
			replay->awaits_kernel->nmi_in = unit_random_skid(core);
	} else if (in_user_mode(core) &&
		   replay->address_space == address_space(core) &&
		   core->clock >= replay->next_at &&
		   is_armed(core, next->unit)) {
		deliver(core, next);
		g_free(g_queue_pop_head(&replay->images));
	}
}
