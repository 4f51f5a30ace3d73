// SPDX-License-Identifier: GPL-2.0
/* Who may see a sample, and what they see of it. All in NMI context. */
#include <linux/poll.h>
#include <linux/sched/task_stack.h>

#include <ibs/exclude.h>
#include <ibs/memsrc.h>

#include "compat.h"
#include "ibs_pseudo.h"

#define SAMPLE_NEEDS_ADDR \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE)

#define SAMPLE_USER_DUMPS (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)
#define SAMPLE_DUMPS (SAMPLE_USER_DUMPS | PERF_SAMPLE_REGS_INTR)

struct raw_payload {
	u32 caps;
	u64 regs[IBS_REGS_MAX];
} __packed;

/* NMIs do not nest. Many kernels would clear all this, were it on the stack. */
struct scratch {
	struct perf_sample_data data;
	struct pt_regs regs;
	struct pt_regs *interrupted;
	struct perf_raw_record raw;
	struct raw_payload payload;
};

static DEFINE_PER_CPU_ALIGNED(struct scratch, scratch);

/* The sample's own address, or 0 if only the NMI's registers can be used. */
static __always_inline u64 exact_ip(struct ibs_image *image)
{
	u64 ip = ibs_image_ip(image);

	/* The task that ran it is gone, and this one has no user mode. */
	if (!ibs_is_kernel_address(ip) && !ibs_current_has_user_mode())
		return 0;
	return ip;
}

static bool wrong_mode(const struct ibs_client *client, struct ibs_image *image,
		       struct pt_regs *regs)
{
	u64 ip = exact_ip(image);
	bool kernel;

	/* The NMI comes later than the op, so its mode is only a guess. */
	if (!ip && !client->privileged)
		return true;
	kernel = ip ? ibs_is_kernel_address(ip) : !user_mode(regs);

	return ibs_mode_excluded(image, kernel,
				 client->exclude_mask & IBS_EXCLUDE_KERNEL,
				 client->exclude_mask & IBS_EXCLUDE_USER);
}

bool ibs_sample_excluded(const struct ibs_client *client,
			 struct ibs_image *image, struct pt_regs *regs)
{
	u8 mask = client->exclude_mask;

	return (mask & IBS_EXCLUDE_BOGUS && ibs_image_bogus(image)) ||
	       (mask & IBS_EXCLUDE_GUEST && current->flags & PF_VCPU) ||
	       (mask & IBS_EXCLUDE_IDLE && is_idle_task(current)) ||
	       (mask & IBS_EXCLUDE_SELF && current->tgid == client->opener) ||
	       (mask & (IBS_EXCLUDE_KERNEL | IBS_EXCLUDE_USER) &&
		wrong_mode(client, image, regs));
}

/*
 * The core takes the IP and the mode from @out->regs. If the NMI for a user's op
 * came after entry to the kernel, @regs must not show.
 */
static __always_inline void build_regs(struct scratch *out, u64 ip,
				       struct pt_regs *regs)
{
	bool user = ip && !ibs_is_kernel_address(ip);

	out->interrupted = user ? ibs_user_regs(regs) : regs;
	out->regs = *out->interrupted;
	out->regs.flags &= ~(PERF_EFLAGS_EXACT | PERF_EFLAGS_VM);
	if (!ip)
		return;

	out->regs.ip = ip;
	out->regs.flags |= PERF_EFLAGS_EXACT;
	if (!user)
		out->regs.cs = __KERNEL_CS;
	else if (!user_mode(&out->regs))
		out->regs.cs = __USER_CS;
}

/* The core writes the raw payload after the IP, and before the dumps. */
static unsigned long copy_raw_and_restore_regs(void *to, const void *payload,
					       unsigned long offset,
					       unsigned long size)
{
	struct scratch *out = this_cpu_ptr(&scratch);

	memcpy(to, payload + offset, size);
	out->regs = *out->interrupted;
	return 0;
}

/*
 * A dump is the interrupted state, whole: the tagged op's IP with the NMI's SP
 * would mislead an unwinder. A core that ignores our dumps, and has no raw
 * payload to copy, gets the interrupted IP for the sample too.
 */
static void save_dumps(struct scratch *out, const struct perf_event_attr *attr)
{
	struct perf_sample_data *data = &out->data;
	struct perf_regs dump = {
		.abi = user_mode(out->interrupted) &&
				       !user_64bit_mode(out->interrupted) ?
			       PERF_SAMPLE_REGS_ABI_32 :
			       PERF_SAMPLE_REGS_ABI_64,
		.regs = out->interrupted,
	};

	if (!ibs_compat_keeps_dumps()) {
		if (attr->sample_type & PERF_SAMPLE_RAW) {
			out->raw.frag.copy = copy_raw_and_restore_regs;
			return;
		}
		out->regs.ip = out->interrupted->ip;
		out->regs.flags &= ~PERF_EFLAGS_EXACT;
		if (user_mode(out->interrupted))
			out->regs.cs = out->interrupted->cs;
		return;
	}

	/* For a kernel-mode sample, the core finds the user's registers itself. */
	if (attr->sample_type & SAMPLE_USER_DUMPS && user_mode(&out->regs)) {
		data->regs_user = dump;
		data->sample_flags |= PERF_SAMPLE_REGS_USER;
		if (attr->sample_type & PERF_SAMPLE_REGS_USER)
			ibs_compat_add_dump_size(data, attr->sample_regs_user);
	}
	if (attr->sample_type & PERF_SAMPLE_REGS_INTR) {
		data->regs_intr = dump;
		data->sample_flags |= PERF_SAMPLE_REGS_INTR;
		ibs_compat_add_dump_size(data, attr->sample_regs_intr);
	}
}

static void save_weight(struct perf_sample_data *data, u64 sample_type,
			struct ibs_image *image)
{
	u16 latency = ibs_image_fact(image, IBS_FACT_OP_MISS_LATENCY);

	data->weight.full = latency;
	if (latency && sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
		data->weight.var2_w =
			ibs_image_fact(image, IBS_FACT_OP_TAG_TO_RETIRE);
	data->sample_flags |= PERF_SAMPLE_WEIGHT_TYPE;
}

static void save_memory(struct perf_sample_data *data, u64 sample_type,
			struct ibs_image *image)
{
	if (sample_type & SAMPLE_NEEDS_ADDR) {
		data->addr = ibs_image_reg(image, IBS_REG_OP_LINEAR);
		data->sample_flags |= PERF_SAMPLE_ADDR;
	}
	if (sample_type & PERF_SAMPLE_PHYS_ADDR) {
		data->phys_addr = ibs_image_reg(image, IBS_REG_OP_PHYSICAL);
		data->sample_flags |= PERF_SAMPLE_PHYS_ADDR;
	}
	if (sample_type & PERF_SAMPLE_DATA_SRC) {
		/* The weight is nearly free here, and costs a call later. */
		ibs_image_need(image,
			       IBS_DATA_SRC_CELLS |
				       IBS_FACT_CELL(IBS_FACT_OP_MISS_LATENCY));
		data->data_src.val = ibs_image_data_src(image);
		data->sample_flags |= PERF_SAMPLE_DATA_SRC;
	}
	if (sample_type & PERF_SAMPLE_WEIGHT_TYPE)
		save_weight(data, sample_type, image);
}

static void build_raw(struct scratch *out, struct ibs_image *image,
		      bool privileged)
{
	unsigned int nr_regs = ibs_host.nr_regs[image->unit];

	ibs_image_need(image, IBS_REG_CELL(nr_regs) - 1);
	out->payload.caps = ibs_host.caps;
	memcpy(out->payload.regs, image->regs, sizeof(image->regs));

	/* The valid bit stays, since the TLB facts depend on it. */
	if (!privileged)
		out->payload.regs[image->unit == IBS_UNIT_OP ?
					  IBS_REG_OP_PHYSICAL :
					  IBS_REG_FETCH_PHYSICAL] = 0;

	out->raw = (struct perf_raw_record){
		.frag.data = &out->payload,
		.frag.size = offsetof(struct raw_payload, regs) +
			     nr_regs * sizeof(u64),
	};
}

static bool has_reader(struct perf_event *event)
{
	return READ_ONCE((event->parent ?: event)->rb) ||
	       ibs_compat_has_bpf(event);
}

/*
 * Uncore drivers may take locks to read a counter. The core keeps them out of
 * other hardware's groups, but takes our events for software ones. An open
 * cannot refuse that: the group is not locked then, and may still grow.
 */
static bool readable_in_nmi(const struct perf_event *event)
{
	if (event->pmu->task_ctx_nr != perf_invalid_context)
		return true;

	pr_warn_once(
		"no samples for a group read that includes the %s PMU; give its event a group of its own\n",
		event->pmu->name);
	return false;
}

static bool reads_unsafe_group(struct perf_event *event)
{
	struct perf_event *sibling;

	if (!(event->attr.sample_type & PERF_SAMPLE_READ) ||
	    !(event->attr.read_format & PERF_FORMAT_GROUP))
		return false;

	for_each_sibling_event(sibling, event->group_leader)
		if (!readable_in_nmi(sibling))
			return true;
	return !readable_in_nmi(event->group_leader);
}

static __always_inline void write_sample(const struct ibs_client *client,
					 struct ibs_image *image,
					 struct pt_regs *regs)
{
	struct perf_event *event = client->event;
	u64 sample_type = event->attr.sample_type;
	struct scratch *out = this_cpu_ptr(&scratch);

	perf_sample_data_init(&out->data, 0, client->added);
	/* First, as it reads all registers in one go. */
	if (sample_type & PERF_SAMPLE_RAW) {
		build_raw(out, image, client->privileged);
		ibs_compat_save_raw(&out->data, event, &out->raw);
	}
	build_regs(out, exact_ip(image), regs);
	if (image->unit == IBS_UNIT_OP)
		save_memory(&out->data, sample_type, image);
	else
		out->data.addr = 0; /* or Linux 6.1 looks up the last op's */
	if (sample_type & PERF_SAMPLE_CALLCHAIN)
		ibs_compat_save_callchain(
			&out->data, ibs_callchain(event, out->interrupted));
	if (sample_type & SAMPLE_DUMPS)
		save_dumps(out, &event->attr);

	READ_ONCE(event->overflow_handler)(event, &out->data, &out->regs);
}

/* Does the work of perf_event_overflow(), which is not exported. */
void ibs_sample_output(struct ibs_client *client, struct ibs_image *image,
		       struct pt_regs *regs)
{
	struct perf_event *event = client->event;

	event->pending_kill = POLL_IN;
	if (atomic_read(&event->event_limit) &&
	    atomic_dec_and_test(&event->event_limit)) {
		event->pending_kill = POLL_HUP;
		WRITE_ONCE(client->stopped, true);
		ibs_compat_disable_soon(event);
	}
	if (has_reader(event) && !reads_unsafe_group(event))
		write_sample(client, image, regs);
	if ((event->parent ?: event)->fasync) {
		event->pending_wakeup = 1;
		irq_work_queue(&event->pending_irq);
	}
}
