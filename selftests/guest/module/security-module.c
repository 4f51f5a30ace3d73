// SPDX-License-Identifier: GPL-2.0
/*
 * A security module that denies kernel profiling makes even root's events
 * unprivileged. Linux 6.1 does not let a module ask.
 *
 * check: zen4
 * check-all: zen4@7.3
 * hardware: no, it attaches a BPF security module
 */
#include <linux/bpf.h>
#include <linux/btf.h>

#include "module/fixture.h"

#define PERF_SECURITY_KERNEL 2
#define MOV(reg, value)                                                \
	{                                                              \
		.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = (reg), \
		.imm = (value)                                         \
	}

/* By the kind of a BTF type: the bytes that follow it, once and for each member. */
static const struct {
	int once, each;
} btf_tails[32] = {
	[BTF_KIND_INT] = { 4 },	       [BTF_KIND_ARRAY] = { 12 },
	[BTF_KIND_STRUCT] = { 0, 12 }, [BTF_KIND_UNION] = { 0, 12 },
	[BTF_KIND_ENUM] = { 0, 8 },    [BTF_KIND_FUNC_PROTO] = { 0, 8 },
	[BTF_KIND_VAR] = { 4 },	       [BTF_KIND_DATASEC] = { 0, 12 },
	[BTF_KIND_DECL_TAG] = { 4 },   [BTF_KIND_ENUM64] = { 0, 12 },
};

/* Returns the id of function @name, and sets @nr_arguments. */
static int find_kernel_function(const char *name, int *nr_arguments)
{
	static const struct btf_type *types[1 << 19];
	static char btf[16 << 20];
	const struct btf_header *header = (void *)btf;
	FILE *file = fopen("/sys/kernel/btf/vmlinux", "r");
	const char *at, *end, *names;
	int nr = 1, found = 0;

	if (!file || !fread(btf, 1, sizeof(btf), file))
		err(1, "cannot read the kernel's BTF");
	at = btf + header->hdr_len + header->type_off;
	names = btf + header->hdr_len + header->str_off;
	for (end = at + header->type_len; at < end; nr++) {
		const struct btf_type *type = (const void *)at;
		int kind = BTF_INFO_KIND(type->info);

		types[nr] = type;
		if (kind == BTF_KIND_FUNC &&
		    !strcmp(names + type->name_off, name))
			found = nr;
		at += sizeof(*type) + btf_tails[kind].once +
		      btf_tails[kind].each * BTF_INFO_VLEN(type->info);
	}
	if (!found)
		errx(1, "the kernel has no %s", name);
	*nr_arguments = BTF_INFO_VLEN(types[types[found]->type]->info);
	return found;
}

/* Until the test ends. The hook's last argument says what is asked for. */
static void deny_kernel_profiling(void)
{
	int nr, id = find_kernel_function("bpf_lsm_perf_event_open", &nr);
	const struct bpf_insn program[] = {
		{ .code = BPF_LDX | BPF_MEM | BPF_W,
		  .dst_reg = 2,
		  .src_reg = 1,
		  .off = 8 * (nr - 1) },
		MOV(0, 0),
		{ .code = BPF_JMP | BPF_JNE | BPF_K,
		  .dst_reg = 2,
		  .off = 1,
		  .imm = PERF_SECURITY_KERNEL },
		MOV(0, -EACCES),
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr load = {
		.prog_type = BPF_PROG_TYPE_LSM,
		.expected_attach_type = BPF_LSM_MAC,
		.attach_btf_id = id,
		.insn_cnt = ARRAY_SIZE(program),
		.insns = (uintptr_t)program,
		.license = (uintptr_t) "GPL",
	};
	static union bpf_attr attach;

	attach.raw_tracepoint.prog_fd =
		syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	if (syscall(SYS_bpf, BPF_RAW_TRACEPOINT_OPEN, &attach, sizeof(attach)) <
	    0)
		err(1, "cannot attach the security module");
}

TEST_F(model, a_security_module_has_its_say)
{
	struct perf_event_attr attr = at_period(OP_ALL, IBS_PERIOD_MIN);

	attr.exclude_kernel = 1;
	EXPECT_OPEN(0, attr);
	deny_kernel_profiling();
	EXPECT_OPEN(EINVAL, attr);
	attr.sample_period = IBS_PERIOD_MIN_UNPRIVILEGED;
	EXPECT_OPEN(0, attr);
}

TEST_HARNESS_MAIN
