#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Register images for backends.sh. Each has an address of its own, by which it is known."""

import random

import perfdata as pd

COMPLETED, TRANSLATED, ITLB_MISS = 1 << 50, 1 << 52, 1 << 55


def random_op(addr, phys):
    """Addresses are there whether or not they are valid, as in hardware."""
    data = random.choice([pd.op(), pd.op(), pd.branch(), pd.branch(missed=True)])[0]
    misses = [pd.load(source=source, latency=random.randrange(1, 600))
              for source in ("local_dram", "remote_dram")]
    _, data2, data3, *_ = random.choice([pd.op(), pd.store(), pd.load(), *misses])
    return data, data2, data3, addr, phys, 0x500000


random.seed(1)
with open("images", "w") as out:
    for i in range(400):
        out.write(pd.replay_line(random_op(0x7000000 + 64 * i, 0x1000 + i), 0x400000 + i))
    for i in range(100):
        status = COMPLETED | TRANSLATED | random.choice([0, ITLB_MISS])
        print(f"fetch {status:x} {0x600000 + i:x} 2000 0", file=out)
