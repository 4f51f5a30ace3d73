// SPDX-License-Identifier: GPL-2.0
/*
 * Taking turns with the kernel's own IBS driver, which offers no way to reserve
 * a unit. It does allow one event a unit, though. Adding a counter of its own
 * without starting it takes that place and leaves the hardware alone.
 */
#include <linux/cpu.h>
#include <linux/device.h>

#include "ibs_pseudo.h"

/*
 * The in-tree driver writes to the counter that it is given, so each CPU has
 * its own.
 */
static DEFINE_PER_CPU(struct perf_event *, placeholders[IBS_NR_UNITS]);

int ibs_intree_claim(enum ibs_unit unit)
{
	struct perf_event *placeholder = this_cpu_read(placeholders[unit]);

	return placeholder->pmu->add(placeholder, 0);
}

void ibs_intree_release(enum ibs_unit unit)
{
	struct perf_event *placeholder = this_cpu_read(placeholders[unit]);

	placeholder->pmu->del(placeholder, 0);
}

const struct pmu *ibs_intree_pmu(enum ibs_unit unit)
{
	return this_cpu_read(placeholders[unit])->pmu;
}

/* The bus that all PMUs are on is not exported, but @any_pmu points to it. */
static int find_pmu_type(struct device *any_pmu, enum ibs_unit unit)
{
	struct device *dev = bus_find_device_by_name(any_pmu->bus, NULL,
						     ibs_unit_name(unit));
	const struct pmu *pmu;

	if (!dev)
		return -ENODEV;

	/* The in-tree PMU is built in, and so outlives the reference. */
	pmu = dev_get_drvdata(dev);
	put_device(dev);
	return pmu->type;
}

/* The core never schedules a placeholder, so any online CPU will do for it. */
static int create_placeholders(struct device *any_pmu, enum ibs_unit unit)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_period = IBS_PERIOD_DEFAULT,
		.disabled = true,
	};
	int type = find_pmu_type(any_pmu, unit), cpu;

	if (type < 0)
		return type;
	attr.type = type;

	for_each_possible_cpu(cpu) {
		struct perf_event *counter = perf_event_create_kernel_counter(
			&attr, cpumask_first(cpu_online_mask), NULL, NULL,
			NULL);

		if (IS_ERR(counter))
			return PTR_ERR(counter);
		per_cpu(placeholders[unit], cpu) = counter;
	}
	return 0;
}

int ibs_intree_init(struct device *any_pmu)
{
	enum ibs_unit unit;

	for (unit = 0; unit < IBS_NR_UNITS; unit++) {
		int err = ibs_host_has_unit(unit) ?
				  create_placeholders(any_pmu, unit) :
				  0;

		if (err) {
			pr_err("cannot hold a counter of the kernel's %s PMU: %pe\n",
			       ibs_unit_name(unit), ERR_PTR(err));
			ibs_intree_exit();
			return err;
		}
	}
	return 0;
}

void ibs_intree_exit(void)
{
	enum ibs_unit unit;
	int cpu;

	for_each_possible_cpu(cpu) {
		for (unit = 0; unit < IBS_NR_UNITS; unit++) {
			struct perf_event *counter =
				per_cpu(placeholders[unit], cpu);

			if (counter)
				perf_event_release_kernel(counter);
		}
	}
}
