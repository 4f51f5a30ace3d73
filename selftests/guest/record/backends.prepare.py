#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Register images for backends.sh. Each has an address of its own, by which it is known."""

import random

LOAD, STORE, MISS, LINEAR, PHYSICAL, L2_MISS = (1 << bit for bit in (0, 1, 7, 17, 18, 20))
BRANCH, MISPREDICTED = 1 << 37, 1 << 36
COMPLETED, TRANSLATED, ITLB_MISS = 1 << 50, 1 << 52, 1 << 55
REMOTE_DRAM, LOCAL_DRAM = 0x13, 0x03

random.seed(1)
with open("images", "w") as out:
    for i in range(400):
        data = random.choice([0, 0, BRANCH, BRANCH | MISPREDICTED])
        data3 = random.choice([0, STORE, LOAD, LOAD | MISS | L2_MISS, LOAD | MISS | L2_MISS])
        if data3:
            data3 |= LINEAR | PHYSICAL
        if data3 & MISS:
            data3 |= random.randrange(1, 600) << 32
        data2 = random.choice([REMOTE_DRAM, LOCAL_DRAM]) if data3 & MISS else 0
        # The addresses are there whether or not they are valid, as in hardware.
        regs = [0, 0x400000 + i, data, data2, data3, 0x7000000 + 64 * i, 0x1000 + i, 0x500000]
        print("op", *(f"{reg:x}" for reg in regs), file=out)
    for i in range(100):
        status = COMPLETED | TRANSLATED | random.choice([0, ITLB_MISS])
        print(f"fetch {status:x} {0x600000 + i:x} 2000 0", file=out)
