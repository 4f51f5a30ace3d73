// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "compat.h"
#include "ibs_pseudo.h"
#include "unit-cpu.h"

static int __init detect_ibs(void)
{
	u32 caps = get_ibs_caps();

	if (caps) {
		ibs_cpu_init(&ibs_host, boot_cpu_data.x86,
			     boot_cpu_data.x86_model, caps);
		if (ibs_host_has_unit(IBS_UNIT_OP))
			return 0;
		pr_err("%s\n", ibs_feature_reason(IBS_HAS_OP));
	} else if (boot_cpu_has(X86_FEATURE_IBS)) {
		pr_err("the kernel could not route the IBS interrupt; update the firmware\n");
	} else if (boot_cpu_has(X86_FEATURE_HYPERVISOR)) {
		pr_err("no IBS in this virtual machine; load the module on an AMD host\n");
	} else {
		pr_err("this CPU has no IBS; on AMD, look for an IBS switch in the firmware setup\n");
	}
	return -ENODEV;
}

static int __init ibs_pseudo_init(void)
{
	int err;

	err = detect_ibs();
	if (err)
		return err;

	err = ibs_callchain_init();
	if (err)
		return err;

	err = ibs_pmus_register();
	if (err)
		goto err_callchain;

	err = ibs_intree_init(ibs_pmus_device());
	if (err)
		goto err_pmus;

	ibs_unit_cpus_init();
	err = ibs_nmi_register();
	if (err)
		goto err_units;

	ibs_pmus_open();
	return 0;

err_units:
	ibs_unit_cpus_exit();
	ibs_intree_exit();
err_pmus:
	ibs_pmus_unregister();
err_callchain:
	ibs_callchain_exit();
	return err;
}

/* Each event holds the module, so no unit is running by now. */
static void __exit ibs_pseudo_exit(void)
{
	ibs_compat_cancel_retries();
	ibs_nmi_unregister();
	ibs_unit_cpus_exit();
	ibs_intree_exit();
	ibs_pmus_unregister();
	ibs_callchain_exit();
}

module_init(ibs_pseudo_init);
module_exit(ibs_pseudo_exit);

MODULE_DESCRIPTION("AMD IBS pseudo-events, filtered in the interrupt handler");
MODULE_LICENSE("GPL");
