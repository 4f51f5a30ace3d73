# SPDX-License-Identifier: GPL-2.0
"""The CPUs that the machine can play, and the kernels that it runs."""

# Family and model. model/generations.c knows what IBS is like on each.
GENERATIONS = {
    'fam10h': (0x10, 0x04), 'fam15h': (0x15, 0x01), 'zen1': (0x17, 0x01), 'zen2': (0x17, 0x31),
    'zen3': (0x19, 0x01), 'zen4': (0x19, 0x11), 'zen5': (0x1a, 0x02), 'zen6': (0x1a, 0x50)}
WITHOUT_IBS = {'no-ibs': ('zen1', '-hypervisor'), 'no-ibs-vm': ('zen4', '+hypervisor')}
# A Zen 3 that denies having the fetch unit, as Rembrandt does.
PARTS = {**GENERATIONS, 'no-fetch': (0x19, 0x44)}
KERNELS = ['6.1', '6.12', '7.3']
# What @every stands for. Debian's cloud kernels have no 9p, and so are only built for.
FLAVOURS = [series + flavour for series in ('6.1', '6.12', '7.2', '7.3')
            for flavour in ('', '-rt')]
DEFAULT_KERNEL = '6.12'
