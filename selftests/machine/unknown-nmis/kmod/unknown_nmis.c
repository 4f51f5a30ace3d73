// SPDX-License-Identifier: GPL-2.0
/*
 * For tests in the machine: counts and claims the NMIs that no local handler
 * took. The kernel would print a warning for each, at a limited rate.
 */
#include <linux/module.h>

#include <asm/nmi.h>

static int count;
module_param(count, int, 0444);

static int count_nmi(unsigned int type, struct pt_regs *regs)
{
	atomic_inc((atomic_t *)&count);
	return NMI_HANDLED;
}

static int __init unknown_nmis_init(void)
{
	return register_nmi_handler(NMI_UNKNOWN, count_nmi, 0, KBUILD_MODNAME);
}

static void __exit unknown_nmis_exit(void)
{
	unregister_nmi_handler(NMI_UNKNOWN, KBUILD_MODNAME);
}

module_init(unknown_nmis_init);
module_exit(unknown_nmis_exit);

MODULE_DESCRIPTION("Counts unknown NMIs");
MODULE_LICENSE("GPL");
