// SPDX-License-Identifier: GPL-2.0
/* What the perf core leaves undone for a PMU in a module. */
#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "compat.h"

#ifdef HAVE_PMU_CONTEXT

static struct perf_cpu_pmu_context *cpu_context(struct pmu *pmu, int cpu)
{
#ifdef HAVE_CPU_CONTEXT_POINTER
	/* Stable kernels have __percpu on the wrong pointer. */
	void __percpu *pointers = (void __percpu __force *)pmu->cpu_pmu_context;

	return *(struct perf_cpu_pmu_context **)per_cpu_ptr(pointers, cpu);
#else
	return per_cpu_ptr(pmu->cpu_pmu_context, cpu);
#endif
}

/* A failed add arms a timer, which perf_pmu_unregister() frees as it is. */
void ibs_compat_cancel_rotation(struct pmu *pmu)
{
	int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_cancel(&cpu_context(pmu, cpu)->hrtimer);
}

#else /* Before Linux 6.2, all PMUs of the software kind share one context. */

#define RETRY_MS 10

static struct perf_event *open_dummy(int cpu, struct task_struct *task)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = true,
	};

	return perf_event_create_kernel_counter(&attr, cpu, task, NULL, NULL);
}

/*
 * A task's context points to the PMU that created it until the task exits,
 * which may be after rmmod. Let a built-in PMU create it. A child's context
 * takes that pointer from its parent's.
 */
int ibs_compat_prepare_task(struct perf_event *event)
{
	struct perf_event *dummy;

	if (!event->hw.target || event->parent)
		return 0;

	dummy = open_dummy(-1, event->hw.target);
	if (IS_ERR(dummy))
		return PTR_ERR(dummy);
	return perf_event_release_kernel(dummy);
}

static struct cpumask waiting_cpus;

/* Kept, since opening one visits every CPU under the lock of all PMUs. */
static DEFINE_PER_CPU(struct perf_event *, dummies);

static void close_dummy(int cpu)
{
	if (per_cpu(dummies, cpu))
		perf_event_release_kernel(per_cpu(dummies, cpu));
	per_cpu(dummies, cpu) = NULL;
}

/*
 * The core never retries a failed add in that context, but it schedules the
 * context anew for each event that is enabled. An add that fails again comes back.
 */
static void reschedule_context(int cpu)
{
	struct perf_event *dummy = per_cpu(dummies, cpu);

	/* The core detaches @dummy when its CPU goes offline. */
	if (dummy && !(READ_ONCE(dummy->attach_state) & PERF_ATTACH_CONTEXT))
		close_dummy(cpu);

	dummy = per_cpu(dummies, cpu) ?: open_dummy(cpu, NULL);
	if (IS_ERR(dummy))
		return;
	per_cpu(dummies, cpu) = dummy;
	perf_event_enable(dummy);
	perf_event_disable(dummy);
}

static void retry_adds(struct work_struct *work)
{
	int cpu;

	for_each_cpu(cpu, &waiting_cpus) {
		cpumask_clear_cpu(cpu, &waiting_cpus);
		reschedule_context(cpu);
	}
}

static DECLARE_DELAYED_WORK(retry_work, retry_adds);

static void queue_retry(struct irq_work *work)
{
	schedule_delayed_work(&retry_work, msecs_to_jiffies(RETRY_MS));
}

static DEFINE_IRQ_WORK(retry_irq_work, queue_retry);

/* May run under the run queue's lock, hence the detour. */
void ibs_compat_retry_add(void)
{
	if (!cpumask_test_and_set_cpu(smp_processor_id(), &waiting_cpus))
		irq_work_queue(&retry_irq_work);
}

void ibs_compat_cancel_retries(void)
{
	int cpu;

	irq_work_sync(&retry_irq_work);
	cancel_delayed_work_sync(&retry_work);
	for_each_possible_cpu(cpu)
		close_dummy(cpu);
}

#endif /* HAVE_PMU_CONTEXT */
