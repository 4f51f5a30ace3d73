// SPDX-License-Identifier: GPL-2.0
/* CPUID: the IBS capability leaf, and the requests of protocol.h. */
#include "model.h"
#include "exec/cpu_ldst.h"
#include "qemu/main-loop.h"

#define CAPS_LEAF 0x8000001b
#define WORDS(type) (sizeof(type) / sizeof(uint64_t))

uint64_t knobs[MACHINE_KNOBS] = {
	[MACHINE_LATE_NMI_ODDS] = 16,
	[MACHINE_INVALID_RIP_ODDS] = 256,
	[MACHINE_ERRATUM_ODDS] = 64,
	[MACHINE_SKID] = 32,
};

/* A page fault in the guest's buffer restarts the request, so copies come before other effects. */
struct request {
	struct core *core;
	uintptr_t host_pc;
	uint64_t first, second;
};

static int queue_image(const struct request *request)
{
	union {
		struct machine_image image;
		uint64_t words[WORDS(struct machine_image)];
	} copy;

	for (size_t i = 0; i < ARRAY_SIZE(copy.words); i++)
		copy.words[i] = cpu_ldq_data_ra(request->core->env,
						request->first + 8 * i,
						request->host_pc);
	return replay_queue(request->core, &copy.image);
}

/* Give the guest the sum, over one core or all, of the @words at @offset in struct core. */
static void copy_sum(const struct request *request, int cpu, size_t offset,
		     size_t words)
{
	for (size_t word = 0; word < words; word++) {
		uint64_t sum = 0;

		for (int i = 0; i < nr_cores; i++)
			if (cpu == MACHINE_ALL_CPUS || cpu == i)
				sum += ldq_he_p((char *)&cores[i] + offset +
						8 * word);
		cpu_stq_data_ra(request->core->env, request->first + 8 * word,
				sum, request->host_pc);
	}
}

static uint64_t serve(enum machine_request number,
		      const struct request *request)
{
	uint64_t first = request->first, second = request->second;

	switch (number) {
	case MACHINE_IDENTIFY:
		return MACHINE_SIGNATURE;
	case MACHINE_SET:
		if (first >= MACHINE_KNOBS || second >= INT_MAX / 2)
			break;
		return qatomic_xchg(&knobs[first], second);
	case MACHINE_QUEUE:
		return queue_image(request);
	case MACHINE_QUEUE_STATE:
		return replay_progress(request->core);
	case MACHINE_QUEUE_DROP:
		replay_drop(request->core);
		return 0;
	case MACHINE_COUNTERS:
		copy_sum(request, second, offsetof(struct core, counters),
			 WORDS(struct machine_counters));
		return 0;
	case MACHINE_COUNTERS_RESET:
		for (int i = 0; i < nr_cores; i++)
			cores[i].counters = (struct machine_counters){ 0 };
		return 0;
	case MACHINE_TRUTH_START:
		truth_start(request->core, first);
		return 0;
	case MACHINE_TRUTH_STOP:
		copy_sum(request, MACHINE_ALL_CPUS,
			 offsetof(struct core, truth),
			 WORDS(struct machine_truth));
		truth_stop();
		return 0;
	case MACHINE_PEEK:
		if (first >= nr_cores || second >= MACHINE_MSRS)
			break;
		return unit_peek(&cores[first], second);
	case MACHINE_SEND_NMI:
		if (first >= nr_cores)
			break;
		qemu_mutex_lock_iothread();
		cpu_interrupt(env_cpu(cores[first].env), CPU_INTERRUPT_NMI);
		qemu_mutex_unlock_iothread();
		return 0;
	}
	return -EINVAL;
}

bool ibs_cpuid(CPUX86State *env, uintptr_t host_pc)
{
	struct request request = { core_of(env), host_pc, env->regs[R_EBX],
				   env->regs[R_EDX] };

	switch ((uint32_t)env->regs[R_EAX]) {
	case CAPS_LEAF:
		env->regs[R_EAX] = request.core->generation->caps;
		env->regs[R_EBX] = 0;
		env->regs[R_ECX] = 0;
		env->regs[R_EDX] = 0;
		return true;
	case MACHINE_LEAF:
		env->regs[R_EAX] = knobs[MACHINE_HIDE] ?
					   0 :
					   serve(env->regs[R_ECX], &request);
		return true;
	}
	return false;
}
