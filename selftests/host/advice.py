#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
# sanitize: no
# hardware: no, it boots the machine
"""Advice is applied as it is printed; the next recording shows the gain, and gets none."""

import re
from pathlib import Path

import tap
from on_machine import diff, in_machine
from reports import by, report

MEMBERS = {"queue": "long head; long tail;",
           "session": "long key; char name[120]; long expires; char address[120]; long hits;",
           "particle": "long mass; long position[3]; long speed[3]; char colour[72];"}
FAULTS = {"separate": "queue", "gather": "session", "split": "particle"}
# Gathering saves only a third of the misses, so it needs the most samples to stand out from noise.
ROUNDS = {"separate": 100000, "gather": 500000, "split": 100000}


def verdicts(before, after, *arguments):
    return by("event", diff(before, after, *arguments)["events"], "verdict")


def advice_of(path, view):
    return [row for row in report(path)["findings"] if row["view"] == view and row["advice"]]


class Layouts(tap.InOwnFolder):
    def record(self, build, members, rounds):
        for name, text in members.items():
            Path(f"{name}.h").write_text(text)
        tap.run("cc", "-D_GNU_SOURCE", "-O2", "-g", "-I.", "-pthread", "-o", build,
                tap.SRC / "selftests/data/programs/layouts.c")
        in_machine("\n".join(f"ibsrec -q -e ibs_op:ALL:u -c 4096 -o {build}-{fault}.data -- "
                             f"./{build} {fault} {rounds[fault]}" for fault in FAULTS))
        return {fault: report(f"{build}-{fault}.data", "types") for fault in FAULTS}

    def test_each_kind(self):
        before, proposed = self.record("before", MEMBERS, ROUNDS), {}
        for fault, name in FAULTS.items():
            self.assertEqual([(row["kind"], row["type"]) for row in before[fault]["advice"]],
                             [(fault, f"struct {name}")])
            proposed[name] = "\n".join(row["declaration"] for row in before[fault]["proposals"]
                                       if row["part"] != "cold")
        for fault, document in self.record("after", proposed, ROUNDS).items():
            with self.subTest(fault):
                self.assertEqual(document["advice"], [])
                self.assertEqual(list(verdicts(f"before-{fault}.data", f"after-{fault}.data",
                                               "-e", "LD_L1_DC_MISS").values()), ["fewer"])

    def test_silent_with_few_samples(self):
        for document in self.record("brief", MEMBERS, dict.fromkeys(FAULTS, 300)).values():
            self.assertEqual(document["advice"], [])


class Summary(tap.InOwnFolder):
    RECORD = "ibsrec -q -e ibs_op:ALL:u -c 4096"

    def test_numactl(self):
        Path("walk.c").write_text("""#include <stdlib.h>
            int main(void) { volatile char *all = calloc(1, 8 << 20);
                for (long i = 0; i < 6000000; i++) all[i * 4160 % (8 << 20)]++; }""")
        tap.run("cc", "-O2", "-g", "walk.c", "-o", "walk")
        in_machine(f"{self.RECORD} -o before.data -- numactl --cpunodebind=0 --membind=1 ./walk")
        [finding] = advice_of("before.data", "numa")
        command = re.search("`(numactl [^`]*)`", finding["advice"])[1]
        in_machine(f"{self.RECORD} -o after.data -- {command} ./walk")
        [row] = diff("before.data", "after.data", "-e", "DC_LOAD_LAT")["events"]
        self.assertEqual(row["verdict"], "fewer")
        self.assertLess(row["count_before"] - row["count_after"], 1.5 * finding["most_gain"])
        self.assertEqual(advice_of("after.data", "numa"), [])

    def test_huge_pages(self):
        in_machine(f"{self.RECORD} -o before.data -- planted tlb\n"
                   f"{self.RECORD} -o after.data -- planted --fixed tlb")
        self.assertRegex(advice_of("before.data", "tlb")[0]["advice"],
                         "huge pages for strided_array.*MADV_HUGEPAGE")
        self.assertEqual(list(verdicts("before.data", "after.data", "-e",
                                       "L1_L2_DTLB_MISS").values()), ["fewer"])
        self.assertEqual(advice_of("after.data", "tlb"), [])

    def test_one_ccx(self):
        """The threads start on CPUs 0 and 2, in two CCXs, and are moved while they run."""
        Path("share.c").write_text("""#include <pthread.h>
            #include <sched.h>
            static _Atomic long total;
            static void *add(void *cpu) { cpu_set_t set; CPU_ZERO(&set); CPU_SET((long)cpu, &set);
                sched_setaffinity(0, sizeof(set), &set); for (;;) total++; }
            pthread_t other;
            int main(void) { pthread_create(&other, 0, add, (void *)2); add(0); }""")
        tap.run("cc", "-D_GNU_SOURCE", "-O2", "-g", "-pthread", "share.c", "-o", "share")
        in_machine(f"""./share & sleep 0.5
            {self.RECORD} -p $! --samples 1500 -o before.data
            eval "$(ibsreport -i before.data --json | grep -o 'for t in [^`]*done' | head -n 1)"
            {self.RECORD} -p $! --samples 1500 -o after.data
            kill $!""", "--smp", "4")
        self.assertIn("taskset", advice_of("before.data", "sharing")[0]["advice"])
        self.assertEqual([row["cpus"] for row in report("before.data", "sharing")["transfers"]],
                         ["0-1", "2-3"])
        self.assertEqual(list(verdicts("before.data", "after.data", "-e",
                                       "DC_LOAD_LAT").values()), ["fewer"])


tap.main()
