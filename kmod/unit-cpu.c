// SPDX-License-Identifier: GPL-2.0
/* Adds events to a unit and removes them, and starts and stops it to suit. */
#include <linux/random.h>

#include "compat.h"
#include "ibs_pseudo.h"
#include "unit-cpu.h"

/* For a frequency, until the rate is known: soon measured, and harmless. */
#define FIRST_PERIOD 65536

/* The unit counts on between our reading and our clearing of Ctl. */
#define COUNTS_DURING_STOP 32

DEFINE_PER_CPU(struct ibs_unit_cpu[IBS_NR_UNITS], ibs_unit_cpus);

static void set_state(struct ibs_unit_cpu *uc, enum ibs_unit_state state)
{
	barrier();
	WRITE_ONCE(uc->state, state);
	barrier();
}

/*
 * The CPU latches one NMI while it handles another. If the other unit often fires
 * within ours, a foreign NMI finds that place taken, and is lost. So two units
 * keep their periods far above the length of an interrupt. So does a CPU with
 * erratum 1215, on which a low count claims an NMI.
 */
static u64 min_period_for_foreign_nmis(const struct ibs_unit_cpu *uc)
{
	if (ibs_cpu_quirk(&ibs_host, IBS_ERRATUM_1215))
		return IBS_PERIOD_MIN_ERRATUM_1215;
	if (!READ_ONCE(this_unit_cpu(ibs_other_unit(uc->hw.unit))->nr_clients))
		return 0;
	return uc->hw.unit == IBS_UNIT_OP ? IBS_PERIOD_MIN_BESIDE_FETCH :
					    IBS_PERIOD_MIN_BESIDE_OP;
}

/* A filtered mode starts at its shortest period, as it may never interrupt. */
static u64 period_for_frequency(const struct ibs_unit_cpu *uc,
				const struct ibs_mode_group *group,
				u64 frequency)
{
	u64 period = div64_u64(group->rate.per_second, frequency);

	if (group->mode.filters_by_miss)
		return max_t(u64, period, IBS_PERIOD_MIN_FILTERED);
	if (!group->rate.per_second)
		return FIRST_PERIOD;
	period = max(period, min_period_for_foreign_nmis(uc));
	return group->mode.filters ?
		       max_t(u64, period, IBS_PERIOD_MIN_FILTERED) :
		       period;
}

/*
 * The core steers hw.sample_period by our filtered count, which would drive a
 * rare event to the shortest period. Go by the attr.
 */
static u64 wanted_period(const struct ibs_unit_cpu *uc,
			 const struct ibs_client *client)
{
	const struct perf_event_attr *attr = &client->event->attr;
	u64 period = READ_ONCE(attr->sample_period);

	if (!period)
		period = IBS_PERIOD_DEFAULT;
	else if (attr->freq)
		period = period_for_frequency(uc, client->group, period);

	/* A short turn is for a rough figure, at little cost. */
	if (attr->freq && client->short_turns && uc->turns.weight)
		return max_t(u64, period, IBS_PERIOD_MIN_SHORT_TURNS);
	/* Only the budget makes short periods safe in anyone's hands. */
	if (!client->privileged && !ibs_rate_is_limited())
		return max_t(u64, period, IBS_PERIOD_MIN_UNPRIVILEGED);
	return max(period, ibs_client_min_period(client));
}

/* Sets the periods of the clients whose turn it is, and uc->next_period. */
void ibs_unit_cpu_choose_periods(struct ibs_unit_cpu *uc)
{
	unsigned int nr_units = !!this_unit_cpu(IBS_UNIT_FETCH)->nr_clients +
				!!this_unit_cpu(IBS_UNIT_OP)->nr_clients;
	u64 floor = ibs_budget_update(&uc->budget, &uc->group->rate, nr_units);
	struct ibs_client *client;
	u64 shortest = U64_MAX;

	WRITE_ONCE(uc->retune, false);
	list_for_each_entry(client, &uc->group->clients, node) {
		client->period = max(wanted_period(uc, client), floor);
		shortest = min(shortest, client->period);
	}
	uc->next_period = ibs_hw_period(&uc->hw, shortest);
}

/*
 * The count until the first sample. It goes on where the first client's last
 * interval stopped, or a task that runs in slices shorter than the period would
 * never be sampled. Otherwise it is random, to the single op: that gives every
 * op the same chance, whatever the length of the loop that it is in.
 */
static u32 first_interval(struct ibs_unit_cpu *uc)
{
	struct ibs_interval saved;

	uc->starter =
		list_first_entry(&uc->group->clients, struct ibs_client, node);
	saved = uc->starter->saved_interval;
	uc->starter->saved_interval.left = 0;
	if (saved.left && saved.period == uc->armed)
		return min(saved.left, uc->armed);
	return 1 + reciprocal_scale(prandom_u32_state(&uc->random), uc->armed);
}

static void save_interval(struct ibs_unit_cpu *uc, u64 ctl)
{
	if (!uc->starter)
		return;
	uc->starter->saved_interval.left = ibs_hw_left(&uc->hw, ctl);
	uc->starter->saved_interval.period = uc->armed;
	uc->starter = NULL;
}

static u64 halt_unit(struct ibs_unit_cpu *uc)
{
	u64 ctl;

	set_state(uc, IBS_STOPPING);
	ctl = ibs_hw_stop(&uc->hw);
	ibs_expect_late_nmi(uc, ibs_hw_left(&uc->hw, ctl) < COUNTS_DURING_STOP);
	set_state(uc, IBS_STOPPED);
	return ctl;
}

static void start_late_nmi_clock(struct ibs_unit_cpu *uc)
{
	if (READ_ONCE(uc->late_since) == IBS_NO_INTERRUPT_YET)
		WRITE_ONCE(uc->late_since, rdtsc());
}

static void run_late_work(struct irq_work *work)
{
	start_late_nmi_clock(
		container_of(work, struct ibs_unit_cpu, late_work));
}

static void start_unit(struct ibs_unit_cpu *uc)
{
	uc->hw.mode = uc->group->mode;
	uc->armed = uc->next_period;
	if (ibs_hw_take_over(&uc->hw) & uc->hw.fired_bits)
		halt_unit(uc);

	/*
	 * The NMI handler must know of the unit before it counts. With Ctl2,
	 * though, that handler resumes a running unit, which must not be early.
	 */
	if (!ibs_hw_has_ctl2())
		set_state(uc, IBS_RUNNING);
	ibs_hw_start(&uc->hw, uc->armed, first_interval(uc));
	set_state(uc, IBS_RUNNING);
	ibs_hw_resume(&uc->hw);
}

static void stop_unit(struct ibs_unit_cpu *uc)
{
	if (uc->state != IBS_RUNNING)
		return;
	save_interval(uc, halt_unit(uc));
	ibs_hw_hand_back(&uc->hw);
}

static void end_turn(struct ibs_unit_cpu *uc)
{
	stop_unit(uc);
	if (uc->group)
		ibs_rate_pause(&uc->group->rate);
	uc->group = NULL;
}

/* Clears Ctl: what is left in it makes nmi.c claim unknown NMIs. */
static void clear_orphaned_unit(struct ibs_unit_cpu *uc)
{
	WRITE_ONCE(uc->orphan_nmi, false);
	if (uc->nr_clients || ibs_intree_claim(uc->hw.unit))
		return;

	if (ibs_hw_take_over(&uc->hw))
		halt_unit(uc);
	ibs_hw_hand_back(&uc->hw);
	ibs_intree_release(uc->hw.unit);
}

static void begin_change(struct ibs_unit_cpu *uc)
{
	WRITE_ONCE(uc->changing, true);
	WRITE_ONCE(uc->discard, true);
	barrier();
}

/*
 * A filtered mode needs the timer even when it is alone: once few ops pass,
 * there may be no interrupt at which to shorten its period.
 */
static void start_turn_timer(struct ibs_unit_cpu *uc, u64 now)
{
	u64 due = uc->turns.end;

	if ((uc->turns.nr_groups == 1 && !uc->group->mode.filters) ||
	    (due == uc->timer_due && hrtimer_is_queued(&uc->turn_timer)))
		return;

	uc->timer_due = due;
	hrtimer_start(&uc->turn_timer,
		      div_u64((due - now) * NSEC_PER_MSEC, tsc_khz),
		      HRTIMER_MODE_REL_PINNED_HARD);
}

static u32 data3_needed(const struct ibs_mode_group *group)
{
	const struct ibs_client *client;
	u32 bits = 0;

	list_for_each_entry(client, &group->clients, node) {
		if (!client->filter.data3_needed)
			return 0;
		bits |= client->filter.data3_needed;
	}
	return bits;
}

/* Picks the mode and the period, and stops the unit if it has others. */
static void plan_turn(struct ibs_unit_cpu *uc, bool by_timer)
{
	u64 now = rdtsc();
	struct ibs_mode_group *group =
		ibs_turns_pick(&uc->turns, now, by_timer, &uc->random);

	if (group != uc->group) {
		end_turn(uc);
		uc->group = group;
		ibs_rate_resume(&group->rate, now);
	}
	if (group->mode.filters && ibs_rate_window_expired(&group->rate, now))
		ibs_rate_end_window(&group->rate, now);
	ibs_unit_cpu_choose_periods(uc);
	uc->data3_needed = data3_needed(group);
	start_turn_timer(uc, now);

	/*
	 * Events come and go with tasks. Had a change of period to wait for the
	 * next sample, one task's interval would always end in the other task.
	 */
	if (uc->armed != uc->next_period)
		stop_unit(uc);
}

/* Lets samples through again after a change, and starts the unit. */
static void commit(struct ibs_unit_cpu *uc, bool by_timer)
{
	begin_change(uc);
	if (uc->nr_clients)
		plan_turn(uc, by_timer);

	barrier();
	WRITE_ONCE(uc->changing, false);
	barrier();

	/* A sample that is waiting was tagged before the new events came. */
	if (uc->state == IBS_STOPPED ||
	    !ibs_hw_fired(&uc->hw, ibs_hw_read_ctl(&uc->hw)))
		WRITE_ONCE(uc->discard, false);
	if (uc->state == IBS_STOPPED && uc->nr_clients)
		start_unit(uc);
}

static void run_commit_work(struct irq_work *work)
{
	struct ibs_unit_cpu *uc =
		container_of(work, struct ibs_unit_cpu, commit_work);

	if (READ_ONCE(uc->orphan_nmi))
		clear_orphaned_unit(uc);
	commit(uc, false);
}

static enum hrtimer_restart run_turn_timer(struct hrtimer *timer)
{
	struct ibs_unit_cpu *uc =
		container_of(timer, struct ibs_unit_cpu, turn_timer);

	/* The timers of a CPU that goes offline move to another one. */
	if (uc != this_unit_cpu(uc->hw.unit))
		return HRTIMER_NORESTART;
	commit(uc, true);
	/* Planning the turn took more instructions than a late NMI does. */
	start_late_nmi_clock(uc);
	return HRTIMER_NORESTART;
}

/*
 * The core moves all of a task's events with interrupts off, so committing from
 * an interrupt makes them start and end on the same sample. pmu_enable() cannot
 * do that: before 6.2 it follows each event, and later kernels stop calling it
 * once a pinned cgroup event has failed.
 */
static void commit_soon(struct ibs_unit_cpu *uc)
{
	irq_work_queue(&uc->commit_work);
}

/* Clears the unit's Ctl, unless it is in use by then. Safe in any context. */
void ibs_unit_cpu_clear_soon(struct ibs_unit_cpu *uc)
{
	if (READ_ONCE(uc->nr_clients))
		return;
	WRITE_ONCE(uc->orphan_nmi, true);
	commit_soon(uc);
}

static const struct perf_event *
exclusive_leader(const struct ibs_client *client)
{
	const struct perf_event *leader = client->event->group_leader;

	return leader->attr.exclusive ? leader : NULL;
}

/* All events may take one sample, and each stack copy lengthens that NMI. */
static bool is_unprivileged_copier(const struct ibs_client *client)
{
	return !client->privileged &&
	       client->event->attr.sample_type & PERF_SAMPLE_STACK_USER;
}

/*
 * The core leaves attr.exclusive to PMUs of the software kind. A pinned event
 * is promised all of the time, so it never takes turns with another mode.
 */
static int check_room(const struct ibs_unit_cpu *uc,
		      const struct ibs_client *client)
{
	bool takes_turns = uc->nr_clients != client->group->nr_clients;

	if (uc->exclusive != exclusive_leader(client) ||
	    (takes_turns && (client->pinned || uc->nr_pinned)))
		return -EBUSY;
	if (uc->nr_clients == IBS_EVENTS_MAX ||
	    (!client->privileged &&
	     uc->nr_unprivileged == IBS_EVENTS_MAX_UNPRIVILEGED) ||
	    (is_unprivileged_copier(client) &&
	     uc->nr_copiers == IBS_STACK_COPIES_MAX_UNPRIVILEGED))
		return -ENOSPC;
	return 0;
}

/* An old user's Ctl could make nmi.c take a foreign NMI for an orphan. */
static void clear_other_unit_once(enum ibs_unit unit, struct ibs_client *client)
{
	if (client->was_added || client->event->parent ||
	    !ibs_host_has_unit(ibs_other_unit(unit)))
		return;
	client->was_added = true;
	ibs_unit_cpu_clear_soon(this_unit_cpu(ibs_other_unit(unit)));
}

int ibs_unit_cpu_add(enum ibs_unit unit, struct ibs_client *client)
{
	struct ibs_unit_cpu *uc = this_unit_cpu(unit);
	int err = ibs_turns_find_group(&uc->turns, client);

	if (err)
		return err;

	client->pinned = client->event->group_leader->attr.pinned;
	err = uc->nr_clients ? check_room(uc, client) : ibs_intree_claim(unit);
	if (err)
		return err;

	begin_change(uc);
	ibs_turns_add(&uc->turns, client);
	uc->nr_clients++;
	uc->nr_unprivileged += !client->privileged;
	uc->nr_copiers += is_unprivileged_copier(client);
	uc->nr_pinned += client->pinned;
	uc->exclusive = exclusive_leader(client);
	commit_soon(uc);
	clear_other_unit_once(unit, client);
	return 0;
}

void ibs_unit_cpu_del(enum ibs_unit unit, struct ibs_client *client)
{
	struct ibs_unit_cpu *uc = this_unit_cpu(unit);

	begin_change(uc);
	ibs_turns_del(&uc->turns, client);
	uc->nr_clients--;
	uc->nr_unprivileged -= !client->privileged;
	uc->nr_copiers -= is_unprivileged_copier(client);
	uc->nr_pinned -= client->pinned;

	if (uc->group && !uc->group->nr_clients)
		end_turn(uc);
	else if (client == uc->starter)
		save_interval(uc, ibs_hw_read_ctl(&uc->hw));

	if (uc->nr_clients)
		commit_soon(uc);
	else
		ibs_intree_release(unit);
}

/* Safe in any context. The new period starts at the next re-arm. */
void ibs_unit_cpu_retune(enum ibs_unit unit)
{
	WRITE_ONCE(this_unit_cpu(unit)->retune, true);
}

/*
 * Suspend clears the MSRs. The other CPUs are offline by now, and the core has
 * taken their events off them.
 */
static int suspend_units(IBS_SYSCORE_ARGS)
{
	enum ibs_unit unit;

	for (unit = 0; unit < IBS_NR_UNITS; unit++) {
		this_unit_cpu(unit)->suspended = true;
		end_turn(this_unit_cpu(unit));
	}
	return 0;
}

/* Runs after the in-tree driver has routed the interrupt again. */
static void resume_units(IBS_SYSCORE_ARGS)
{
	enum ibs_unit unit;

	for (unit = 0; unit < IBS_NR_UNITS; unit++) {
		struct ibs_unit_cpu *uc = this_unit_cpu(unit);

		uc->suspended = false;
		uc->late_nmi = false;
		uc->budget.paid_until = 0; /* the TSC may have restarted */
		commit(uc, false);
	}
}

IBS_DEFINE_SYSCORE(unit_syscore, .suspend = suspend_units,
		   .resume = resume_units);

static void init_unit_cpu(struct ibs_unit_cpu *uc, enum ibs_unit unit)
{
	uc->commit_work = IRQ_WORK_INIT_HARD(run_commit_work);
	uc->late_work = IRQ_WORK_INIT_HARD(run_late_work);
	ibs_compat_hrtimer_setup(&uc->turn_timer, run_turn_timer,
				 HRTIMER_MODE_REL_PINNED_HARD);
	ibs_turns_init(&uc->turns);
	ibs_hw_init(&uc->hw, unit);
	ibs_image_init(&uc->image, &ibs_host, unit, ibs_hw_read_reg);
	prandom_seed_state(&uc->random, get_random_u64());
}

void ibs_unit_cpus_init(void)
{
	enum ibs_unit unit;
	int cpu;

	for_each_possible_cpu(cpu)
		for (unit = 0; unit < IBS_NR_UNITS; unit++)
			init_unit_cpu(per_cpu_ptr(&ibs_unit_cpus[unit], cpu),
				      unit);
	register_syscore(&unit_syscore);
}

/* No event is left, and the NMI handlers are gone: nothing queues new work. */
void ibs_unit_cpus_exit(void)
{
	enum ibs_unit unit;
	int cpu;

	unregister_syscore(&unit_syscore);
	for_each_possible_cpu(cpu) {
		for (unit = 0; unit < IBS_NR_UNITS; unit++) {
			struct ibs_unit_cpu *uc =
				per_cpu_ptr(&ibs_unit_cpus[unit], cpu);

			irq_work_sync(&uc->commit_work);
			hrtimer_cancel(&uc->turn_timer);
			irq_work_sync(&uc->late_work);
		}
	}
}
