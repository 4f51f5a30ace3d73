/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels. Kbuild defines HAVE_* from their headers. */
#ifndef IBS_COMPAT_H
#define IBS_COMPAT_H

#include <linux/perf_event.h>
#include <linux/syscore_ops.h>

#ifdef HAVE_PMU_CONTEXT
static inline int ibs_compat_prepare_task(struct perf_event *event)
{
	return 0;
}

static inline void ibs_compat_retry_add(void)
{
}

static inline void ibs_compat_cancel_retries(void)
{
}

void ibs_compat_cancel_rotation(struct pmu *pmu);
#else
static inline void ibs_compat_cancel_rotation(struct pmu *pmu)
{
}

int ibs_compat_prepare_task(struct perf_event *event);
void ibs_compat_retry_add(void);
void ibs_compat_cancel_retries(void);
#endif

static inline void ibs_compat_save_raw(struct perf_sample_data *data,
				       struct perf_event *event,
				       struct perf_raw_record *raw)
{
#if defined(HAVE_SAVE_RAW_EVENT)
	perf_sample_save_raw_data(data, event, raw);
#elif defined(HAVE_SAMPLE_DYN_SIZE)
	perf_sample_save_raw_data(data, raw);
#else
	data->raw = raw;
	data->sample_flags |= PERF_SAMPLE_RAW;
#endif
}

static inline void ibs_compat_save_callchain(struct perf_sample_data *data,
					     struct perf_callchain_entry *chain)
{
	data->callchain = chain;
	data->sample_flags |= PERF_SAMPLE_CALLCHAIN;
#ifdef HAVE_SAMPLE_DYN_SIZE
	data->dyn_size += struct_size(chain, ip, chain->nr);
#endif
}

static inline bool ibs_compat_has_bpf(const struct perf_event *event)
{
#ifdef CONFIG_BPF_SYSCALL
	return READ_ONCE(event->prog);
#else
	return false;
#endif
}

/*
 * Newer kernels run a BPF program from perf_event_overflow(), which we cannot
 * call. The core refuses to attach one to an event that has a handler context.
 */
static inline void ibs_compat_refuse_bpf(struct perf_event *event)
{
	if (!__is_defined(HAVE_BPF_OVERFLOW_HANDLER) &&
	    !event->overflow_handler_context)
		event->overflow_handler_context = event->pmu;
}

/* Whether a security module lets the opener see the kernel, where we can ask. */
static inline bool ibs_compat_allows_kernel(struct perf_event *event)
{
#if defined(HAVE_ALLOW_KERNEL_VOID)
	return !perf_allow_kernel();
#elif defined(HAVE_ALLOW_KERNEL_ATTR)
	return !perf_allow_kernel(&event->attr);
#else
	return true;
#endif
}

/* What perf_event_disable_inatomic() does, which is not exported. */
static inline void ibs_compat_disable_soon(struct perf_event *event)
{
	event->pending_disable = 1;
#ifdef HAVE_PENDING_DISABLE_IRQ
	irq_work_queue(&event->pending_disable_irq);
#else
	irq_work_queue(&event->pending_irq);
#endif
}

/* Counts a register dump that the driver has filled in. */
static inline void ibs_compat_add_dump_size(struct perf_sample_data *data,
					    u64 mask)
{
#ifdef HAVE_SAMPLE_DYN_SIZE
	data->dyn_size += (1 + hweight64(mask)) * sizeof(u64);
#endif
}

/* Before Linux 6.3 the core takes the IP and the dumps from one pt_regs. */
static inline bool ibs_compat_keeps_dumps(void)
{
	return __is_defined(HAVE_SAMPLE_DYN_SIZE);
}

static inline bool ibs_compat_has_aux_action(const struct perf_event *event)
{
#ifdef HAVE_AUX_ACTION
	return event->attr.aux_action;
#else
	return false;
#endif
}

static inline void
ibs_compat_hrtimer_setup(struct hrtimer *timer,
			 enum hrtimer_restart (*function)(struct hrtimer *),
			 enum hrtimer_mode mode)
{
#ifdef HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = function;
#endif
}

#ifdef HAVE_STRUCT_SYSCORE
#define IBS_SYSCORE_ARGS void *unused
#define IBS_DEFINE_SYSCORE(name, ...)                                 \
	static const struct syscore_ops name##_ops = { __VA_ARGS__ }; \
	static struct syscore name = { .ops = &name##_ops }
#else
#define IBS_SYSCORE_ARGS void
#define IBS_DEFINE_SYSCORE(name, ...) \
	static struct syscore_ops name = { __VA_ARGS__ }
#define register_syscore register_syscore_ops
#define unregister_syscore unregister_syscore_ops
#endif

#endif /* IBS_COMPAT_H */
