# SPDX-License-Identifier: GPL-2.0
"""Which of the machine's generations a real CPU belongs to."""

import re
from pathlib import Path

# Family, first model, last model. The first row that fits counts.
RANGES = [
    (0x10, 0x00, 0xff, "fam10h"), (0x15, 0x00, 0x0f, "fam15h"),
    (0x17, 0x00, 0x2f, "zen1"), (0x17, 0x30, 0xff, "zen2"),
    (0x19, 0x00, 0x0f, "zen3"), (0x19, 0x20, 0x5f, "zen3"), (0x19, 0x00, 0xff, "zen4"),
    (0x1a, 0x50, 0x5f, "zen6"), (0x1a, 0x80, 0xaf, "zen6"), (0x1a, 0xc0, 0xcf, "zen6"),
    (0x1a, 0x00, 0xff, "zen5")]


def generation():
    text = Path("/proc/cpuinfo").read_text()
    family, model = (int(re.search(rf"(?m)^{key}\s*: (\d+)", text)[1])
                     for key in ("cpu family", "model"))
    return next((name for its_family, first, last, name in RANGES
                 if its_family == family and first <= model <= last), "other")
