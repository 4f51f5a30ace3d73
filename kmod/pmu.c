// SPDX-License-Identifier: GPL-2.0
/*
 * The two PMUs, as the perf core sees them. An open fails with EINVAL if the
 * attr is malformed, EOPNOTSUPP if this CPU or this driver cannot do it, and
 * EACCES if it needs privilege.
 */
#include <linux/device.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "compat.h"
#include "ibs_pseudo.h"
#include "unit-cpu.h"

static struct pmu pmus[IBS_NR_UNITS];

/* The PMUs are visible while loading can still fail. */
static bool open_for_events;

static atomic_t nr_events;

static enum ibs_unit unit_of(const struct pmu *pmu)
{
	return pmu - pmus;
}

/*
 * The core has checked an event that asks for the kernel or for physical
 * addresses. A child is opened by whoever forks, so it cannot be asked again.
 */
static bool is_privileged(struct perf_event *event)
{
	if (event->parent)
		return ibs_client(event->parent)->privileged;
	return !event->attr.exclude_kernel ||
	       event->attr.sample_type & PERF_SAMPLE_PHYS_ADDR ||
	       (perfmon_capable() && ibs_compat_allows_kernel(event));
}

static int check_period(struct perf_event *event, u64 period)
{
	if (event->attr.freq || !period)
		return 0;
	return period < ibs_client_min_period(ibs_client(event)) ? -EINVAL : 0;
}

/*
 * A group's members run together, which two modes cannot. The core
 * holds no lock for the group here, so look at the leader only.
 */
static bool clashes_with_leader(const struct perf_event *event)
{
	const struct perf_event *leader = event->group_leader;

	if (leader->pmu == event->pmu)
		return !ibs_mode_equal(ibs_client(leader)->mode,
				       ibs_client(event)->mode);
	return leader->pmu == ibs_intree_pmu(unit_of(event->pmu));
}

static int check_attr(struct perf_event *event)
{
	const struct ibs_client *client = ibs_client(event);
	const struct perf_event_attr *attr = &event->attr;
	u64 fields = attr->sample_type & ~PERF_SAMPLE_IDENTIFIER;

	/* Signals and AUX actions are sent by perf_event_overflow(). */
	if (attr->sigtrap || ibs_compat_has_aux_action(event) ||
	    has_branch_stack(event) || attr->exclude_host)
		return -EOPNOTSUPP;

	/* A filter on an address would reveal it through the count. */
	if (!client->privileged && (client->filter.reads_addresses ||
				    IBS_CONFIG_GET(KERNELONLY, attr->config)))
		return -EACCES;

	/* Without PERIOD, every sample of a sum would seem to weigh the same. */
	if (client->filter.sum && client->writes_samples && fields &&
	    !(fields & PERF_SAMPLE_PERIOD))
		return -EINVAL;

	if (clashes_with_leader(event))
		return -EINVAL;

	return check_period(event, attr->sample_period);
}

static u8 exclude_mask_of(const struct perf_event_attr *attr,
			  enum ibs_unit unit)
{
	return (attr->exclude_kernel ? IBS_EXCLUDE_KERNEL : 0) |
	       (attr->exclude_user ? IBS_EXCLUDE_USER : 0) |
	       (attr->exclude_guest ? IBS_EXCLUDE_GUEST : 0) |
	       (attr->exclude_idle ? IBS_EXCLUDE_IDLE : 0) |
	       (IBS_CONFIG_GET(EXCLUDE_SELF, attr->config) ? IBS_EXCLUDE_SELF :
							     0) |
	       (unit == IBS_UNIT_FETCH ? IBS_EXCLUDE_BOGUS : 0);
}

static int init_client(struct ibs_client *client, struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	enum ibs_unit unit = unit_of(event->pmu);
	int err;

	err = ibs_filter_compile(&client->filter, &ibs_host, unit, attr->config,
				 attr->config1, attr->config2);
	if (err)
		return err;

	client->event = event;
	client->privileged = is_privileged(event);
	client->opener = event->parent ? ibs_client(event->parent)->opener :
					 current->tgid;
	client->tally = IBS_CONFIG_GET(TALLY, attr->config);
	client->writes_samples = client->tally == IBS_TALLY_ESTIMATE &&
				 is_sampling_event(event);
	client->short_turns = IBS_CONFIG_GET(SHORT_TURNS, attr->config);
	client->mode = ibs_hw_mode(unit, attr->config);
	client->exclude_mask = exclude_mask_of(attr, unit);
	err = check_attr(event);
	if (err)
		return err;

	if (client->tally == IBS_TALLY_SEEN) {
		client->filter = (struct ibs_filter){};
		/* How many ops the kernel ran is not for everyone to count. */
		if (client->privileged)
			client->exclude_mask = 0;
	}
	ibs_compat_refuse_bpf(event);
	return ibs_compat_prepare_task(event);
}

static void ibs_event_destroy(struct perf_event *event)
{
	kfree(ibs_client(event));
	atomic_dec(&nr_events);
}

static int ibs_event_init(struct perf_event *event)
{
	struct ibs_client *client;
	int err;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	/* Pairs with ibs_pmus_open(). */
	if (!smp_load_acquire(&open_for_events))
		return -ENODEV;

	client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);
	if (!client)
		return -ENOMEM;

	event->pmu_private = client;
	err = init_client(client, event);
	if (err) {
		kfree(client);
		return err;
	}
	atomic_inc(&nr_events);
	event->destroy = ibs_event_destroy;
	return 0;
}

/* Start and stop may come from another PMU's NMI, so they leave the unit be. */
static void ibs_event_start(struct perf_event *event, int flags)
{
	/* The tick restarts a freq event, even one whose refresh limit has run out. */
	if (READ_ONCE(event->pending_disable))
		return;
	WRITE_ONCE(ibs_client(event)->stopped, false);
	if (!event->attr.freq)
		ibs_unit_cpu_retune(unit_of(event->pmu));
}

static void ibs_event_stop(struct perf_event *event, int flags)
{
	/*
	 * The core stops a freq event at every tick, only to set a period
	 * that we ignore.
	 */
	if (event->attr.freq && flags & PERF_EF_UPDATE)
		return;
	WRITE_ONCE(ibs_client(event)->stopped, true);
}

static int ibs_event_add(struct perf_event *event, int flags)
{
	struct ibs_client *client = ibs_client(event);
	int err;

	client->stopped = !(flags & PERF_EF_START);
	err = ibs_unit_cpu_add(unit_of(event->pmu), client);
	if (err)
		ibs_compat_retry_add();
	else
		perf_event_update_userpage(event);
	return err;
}

static void ibs_event_del(struct perf_event *event, int flags)
{
	ibs_unit_cpu_del(unit_of(event->pmu), ibs_client(event));
	perf_event_update_userpage(event);
}

/* The NMI keeps the count up to date. */
static void ibs_event_read(struct perf_event *event)
{
}

static int register_pmu(enum ibs_unit unit)
{
	const struct attribute_group **groups = ibs_sysfs_create(unit);
	int err;

	if (!groups)
		return -ENOMEM;

	pmus[unit] = (struct pmu){
		.module = THIS_MODULE,
		.attr_groups = groups,
		/* Before 6.2, the only way for a second PMU to follow a task. */
		.task_ctx_nr = perf_sw_context,
		.event_init = ibs_event_init,
		.check_period = check_period,
		.add = ibs_event_add,
		.del = ibs_event_del,
		.start = ibs_event_start,
		.stop = ibs_event_stop,
		.read = ibs_event_read,
	};

	err = perf_pmu_register(&pmus[unit], ibs_unit_pmu_name(unit), -1);
	if (err)
		ibs_sysfs_destroy(groups);
	return err;
}

static void unregister_pmu(enum ibs_unit unit)
{
	ibs_compat_cancel_rotation(&pmus[unit]);
	perf_pmu_unregister(&pmus[unit]);
	ibs_sysfs_destroy(pmus[unit].attr_groups);
}

int ibs_pmus_register(void)
{
	int err = register_pmu(IBS_UNIT_OP);

	if (err || !ibs_host_has_unit(IBS_UNIT_FETCH))
		return err;

	err = register_pmu(IBS_UNIT_FETCH);
	if (err)
		unregister_pmu(IBS_UNIT_OP);
	return err;
}

void ibs_pmus_unregister(void)
{
	if (ibs_host_has_unit(IBS_UNIT_FETCH))
		unregister_pmu(IBS_UNIT_FETCH);
	unregister_pmu(IBS_UNIT_OP);
}

void ibs_pmus_open(void)
{
	/* Publishes the unit_cpus and intree.c's placeholders. */
	smp_store_release(&open_for_events, true);
}

bool ibs_pmus_in_use(void)
{
	return atomic_read(&nr_events);
}

struct device *ibs_pmus_device(void)
{
	return pmus[IBS_UNIT_OP].dev;
}
