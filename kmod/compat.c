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

static int open_and_close_dummy(int cpu, struct task_struct *task)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = !!task,
	};
	struct perf_event *dummy;

	dummy = perf_event_create_kernel_counter(&attr, cpu, task, NULL, NULL);
	if (IS_ERR(dummy))
		return PTR_ERR(dummy);
	return perf_event_release_kernel(dummy);
}

/*
 * A task's context points to the PMU that created it until the task exits,
 * which may be after rmmod. Let a built-in PMU create it. A child's context
 * takes that pointer from its parent's.
 */
int ibs_compat_prepare_task(struct perf_event *event)
{
	if (!event->hw.target || event->parent)
		return 0;
	return open_and_close_dummy(-1, event->hw.target);
}

static struct cpumask waiting_cpus;

/*
 * The core never retries a failed add in that context, but it schedules the
 * context anew for each event that joins. An add that fails again comes back.
 */
static void retry_adds(struct work_struct *work)
{
	int cpu;

	for_each_cpu(cpu, &waiting_cpus) {
		cpumask_clear_cpu(cpu, &waiting_cpus);
		open_and_close_dummy(cpu, NULL);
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
	irq_work_sync(&retry_irq_work);
	cancel_delayed_work_sync(&retry_work);
}

#endif /* HAVE_PMU_CONTEXT */
