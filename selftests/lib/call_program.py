# SPDX-License-Identifier: GPL-2.0
"""Generates a program of small functions that keep a shadow stack.

Each call appends its site to a number, and each function loads from that index of
one array. So a sample's data address says by which calls its function was reached.
"""

import random
from collections import Counter

DEPTH, WIDTH, SITES = 3, 5, 4
UNKNOWN = "[unknown caller]"


class Program:
    def __init__(self, seed):
        choose = random.Random(seed)
        self.calls = {f"f{depth}_{n}": [f"f{depth + 1}_{choose.randrange(WIDTH)}"
                                        for _ in range(SITES - 1)]
                      for depth in range(DEPTH) for n in range(WIDTH)}
        self.calls["main"] = [f"f0_{n}" for n in range(SITES - 1)]

    def source(self, work):
        """Each call is followed by @work instructions. One is indirect, and one leaf uses libc."""
        lines = ["#include <stdlib.h>", "#include <string.h>",
                 "#define APART __attribute__((noipa))",
                 f"long shadow[{SITES ** (DEPTH + 2)}][8]; volatile size_t size = 24;"]
        for n in range(WIDTH):
            copy = "memcpy(own, shadow[path], size);" * (n == 0)
            lines.append(f"APART long f{DEPTH}_{n}(long path) {{ long own[8] = {{ {n} }}; {copy}"
                         " return shadow[path][0] + own[0]; }")
        for name, callees in sorted(self.calls.items(), reverse=True)[1:]:
            if name == "f1_0":
                lines.append(f"long (*volatile by_{name})(long) = {callees[0]};")
                callees = [f"by_{name}", *callees[1:]]
            lines.append(f"APART long {name}(long path) {{ long sum = shadow[path][0]; " + "".join(
                f"sum += {callee}(path * {SITES} + {site}); sum ^= shadow[path][{site}]; "
                + '__asm__ volatile("inc %0" : "+r"(sum));' * work
                for site, callee in enumerate(callees, 1)) + "return sum; }")
        calls = " + ".join(f"{callee}({site})" for site, callee in enumerate(self.calls["main"], 1))
        return "\n".join([*lines, "int main(int argc, char **argv) { long sum = 0;",
                          f"for (long i = atol(argv[1]); i--;) sum += {calls};",
                          "return sum == 1; }", ""])

    def stack(self, path):
        """Innermost first."""
        if not path:
            return ["main"]
        outer = self.stack(path // SITES)
        return [self.calls[outer[0]][path % SITES - 1], *outer]

    def judge(self, samples):
        """Right: every caller up to main. Wrong: a named caller that is not at that place."""
        verdicts, mistakes = Counter(), Counter()
        for sample in samples:
            if sample["data"] != "shadow" or not sample["exact"]:
                continue
            truth = self.stack(sample["data_offset"] // 64)
            in_libc = sample["dso"].startswith("libc")
            truth, ours = truth[not in_libc:], (sample["callers"] or "").split(";")
            ours = ours[:ours.index("main") + 1] if "main" in ours else ours
            inner, *outer = [part.strip(";").split(";") if part.strip(";") else []
                             for part in ";".join(ours).split(UNKNOWN)]
            rest = ";".join(["", *truth[len(inner):], ""])
            is_true = inner == truth[:len(inner)] and all(
                ";".join(["", *part, ""]) in rest for part in outer if part)
            verdict = "right" if ours == truth else "unknown" if is_true else "wrong"
            verdicts[verdict] += 1
            if in_libc:
                verdicts[f"{verdict} in libc"] += 1
            if verdict != "right":
                mistakes[verdict, sample["symbol"], " ".join(ours), " ".join(truth)] += 1
        return verdicts, mistakes.most_common(12)
