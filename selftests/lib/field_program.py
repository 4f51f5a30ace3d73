# SPDX-License-Identifier: GPL-2.0
"""Generates a program that prints where each of its fields lies, and then uses them all."""

import bisect
import random
import re
from collections import Counter

SCALARS = ["char", "short", "int", "long", "double", "unsigned", "counter_t"]
NR_STRUCTS, NR_ROWS, NR_STEPS = 12, 8, 120

# How a function comes by an object. {T} is its type, {a} and {b} are accesses to *p.
ROUTES = [
    "{T} *p = heap{n}; {a} {b}",
    "{T} *p = argument{n}(i); {a} {b}",
    "{T} *p = &rows{n}[i % NR_ROWS]; {a} {b}",
    "{T} *p = &single{n}; {a} {b}",
    "{T} *p = &local{n}; {a} {b}",
    "{T} *p = ({T} *)opaque(heap{n} + i % NR_ROWS); {a} clobber(); {b}",
    "for ({T} *p = heap{n}; p < heap{n} + 1 + i % NR_ROWS; p++) {{ {a} }}",
    "{T} *p = heap{n}; for (int k = 0; k < 3; k++, p = p->next) {{ {a} clobber(); {b} }}",
    "{T} *p = holder->to{n}; {a} {b}",
    "{T} *p = i & 1 ? &rows{n}[1] : heap{n}; {a} {b}",
    "{T} *p = holder->stack{n}; {a} {b}",
    "{T} *p = holder->shared{n} + i % NR_ROWS; {a} {b}",
]


class Program:
    def __init__(self, seed, cxx=False):
        self.random, self.cxx = random.Random(seed), cxx
        self.leaves, self.text = [], []
        for n in range(NR_STRUCTS):
            self.declare(n)

    def name(self, n):
        return f"s{n}<long>" if self.cxx and n % 3 == 2 else f"struct s{n}"

    def declare(self, n):
        """A leaf is the ways to name it: (struct, path) from each struct on the way down."""
        members, leaves, base = [], [], ""
        if self.cxx and n > 3 and n % 2:
            inner = self.random.randrange(3)
            base = f" : {self.name(inner).replace('struct ', '')}"
            leaves += [[(n, leaf[0][1]), *leaf] for leaf in self.leaves[inner]]
        for m in range(self.random.randint(3, 7)):
            kind, field = self.random.random(), f"f{n}_{m}"
            if kind < 0.2 and n > 3:
                inner, index = self.random.randrange(4), self.random.choice(["", "[3]"])
                members.append(f"{self.name(inner)} {field}{index};")
                leaves += [[(n, f"{field}{index and '[]'}.{leaf[0][1]}"), *leaf]
                           for leaf in self.leaves[inner]]
            elif kind < 0.35:
                members.append(f"{self.random.choice(SCALARS)} {field}[3];")
                leaves.append([(n, f"{field}[]")])
            else:
                members.append(f"{self.random.choice(SCALARS)} {field};")
                leaves.append([(n, field)])
        template = "template <class T> " * ("<" in self.name(n))
        own = f"s{n}" if self.cxx else f"struct s{n}"
        self.text.append(f"{template}struct s{n}{base} {{ {' '.join(members)} {own} *next; }};")
        self.leaves.append(leaves)

    def access(self, n):
        path = self.random.choice(self.leaves[n])[0][1]
        path = path.replace("[]", self.random.choice(["[i % 3]", "[1]"]))
        return self.random.choice(["sum += p->{};", "p->{} = i;", "p->{} += 1;",
                                   "if (p->{} > 3) clobber();"]).format(path)

    def source(self):
        each = range(NR_STRUCTS)
        lines = ["#include <stdio.h>", "#include <stdlib.h>", "#include <sys/mman.h>",
                 f"#define NR_ROWS {NR_ROWS}", "#define APART __attribute__((noinline))",
                 "typedef unsigned long counter_t;", *self.text,
                 'APART void clobber(void) { __asm__ volatile("" ::: "memory", "rbx", "r12"); }',
                 'APART void *opaque(void *p) { __asm__("" : "+r"(p)); return p; }',
                 "struct holder { " + " ".join(
                     f"{self.name(n)} *to{n}, *stack{n}, *shared{n};" for n in each) + " };"]
        for n in each:
            kind = self.name(n)
            lines += [f"{kind} rows{n}[NR_ROWS], single{n}, *heap{n}; __thread {kind} local{n};",
                      f"APART {kind} *argument{n}(long i) {{ return heap{n} + i % NR_ROWS; }}",
                      f"static void show{n}({kind} *all, int nr, const char *name) {{",
                      f"for ({kind} *p = all; p < all + nr; p++) {{",
                      "p->next = all + (p - all + 1) % nr;"]
            for nth, leaf in enumerate(self.leaves[n]):
                path, loops = leaf[0][1], ""
                for index in "jkl"[:path.count("[]")]:
                    path = path.replace("[]", f"[{index}]", 1)
                    loops += f"for (int {index} = 0; {index} < 3; {index}++) "
                lines.append(f'{loops}printf("%p %zu {n} {nth} %s\\n", (void *)&p->{path}, '
                             f"sizeof(p->{path}), name);")
            lines.append("} }")
        for step in range(NR_STEPS):
            n = self.random.randrange(NR_STRUCTS)
            body = ROUTES[step % len(ROUTES)].format(T=self.name(n), n=n, a=self.access(n),
                                                     b=self.access(n))
            lines.append(f"APART long step{step}(struct holder *holder, long i) "
                         f"{{ long sum = 0; {body} return sum; }}")
        lines += ["int main(int argc, char **argv) {", "struct holder holder; long sum = 0;"]
        for n in each:
            kind = self.name(n)
            lines += [f"{kind} stack{n} = {{}}; holder.stack{n} = &stack{n};",
                      f"heap{n} = ({kind} *)calloc(NR_ROWS, sizeof(*heap{n}));",
                      f"holder.to{n} = heap{n} + 2; holder.shared{n} = ({kind} *)mmap(NULL, "
                      f"NR_ROWS * sizeof(*heap{n}), 3, MAP_SHARED | MAP_ANONYMOUS, -1, 0);",
                      f'show{n}(heap{n}, NR_ROWS, "heap"); show{n}(rows{n}, NR_ROWS, "global");',
                      f'show{n}(&single{n}, 1, "global"); show{n}(&local{n}, 1, "thread-local");',
                      f'show{n}(&stack{n}, 1, "stack");',
                      f'show{n}(holder.shared{n}, NR_ROWS, "shared");']
        lines.append("for (long i = 0; i < atol(argv[1]); i++) {")
        lines += [f"sum += step{step}(&holder, i);" for step in range(NR_STEPS)]
        return "\n".join([*lines, "}", "return sum == 1;", "}", ""])

    def names(self, n, nth):
        """Each name that is true of a leaf, without 'struct' and template arguments."""
        leaf = self.leaves[n][nth]
        return ({f"s{struct}.{path}" for struct, path in leaf}
                | {f"rows{n}[].{leaf[0][1]}"})

    def judge(self, printed, samples):
        """Counts (place, verdict) over the samples that touch a printed field."""
        table = sorted((int(address, 16), int(size), int(n), int(nth), place)
                       for address, size, n, nth, place in map(str.split, printed.splitlines()))
        verdicts, mistakes = Counter(), Counter()
        for sample in samples:
            address = int(sample["addr"] or "0", 16)
            start, size, n, nth, place = table[bisect.bisect(table, (address + 1,)) - 1]
            if not 0 <= address - start < size or not sample["symbol"].startswith("step"):
                continue
            name = re.sub(r"^struct |<.*>", "", sample["field"] or "")
            verdict = "right" if name in self.names(n, nth) else "wrong" if name else "unknown"
            verdicts[place, verdict] += 1
            if verdict != "right":
                mistakes[sample["symbol"], sample["ip"], name, *sorted(self.names(n, nth))] += 1
        return verdicts, mistakes
