#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Sites that are looked up late, or in any order, are the ones that the source has."""

import re
from pathlib import Path

import perfdata as pd
import tap
from reports import Binary, by, notes, pick, report

DATA = 0x7000

RECORD = """
struct record { long a, b, c; };
void spread(volatile struct record *r) {
    r->a;
    r->b;
    r->c;
}
void single(volatile struct record *r) { r->b; }
void untyped(void *p) { *(volatile long *)p; }
void pthread_spin_hold(volatile long *p) { *p; *p; *p; }
int main(void) {}
"""


def build(*sources):
    paths = [Path(f"unit{nth}.c") for nth in range(len(sources))]
    for path, source in zip(paths, sources):
        path.write_text(source)
    tap.run("cc", "-O1", "-g", "-Wl,--build-id", *paths, "-o", "app")
    return Binary("app")


def loads_in(app, function):
    listing = tap.run("objdump", f"--disassemble={function}", app.path).stdout
    return [app.base + int(address, 16)
            for address in re.findall(r"(?m)^ +(\w+):.*\tmov +\w*\(%r\w+\),", listing)]


def start(app):
    run = pd.Recording()
    run.event()
    app.map_into(run)
    run.mmap(7, DATA, 0x1000, "//anon", code=False)
    return run


class Findings(tap.InOwnFolder):
    def setUp(self):
        super().setUp()
        self.app = build(RECORD)
        self.recording = start(self.app)

    def miss(self, ip, times, addr=DATA):
        self.recording.sample(pd.load(addr, "local_dram", 100), ip=ip, times=times)

    def finding(self):
        self.summary = report(self.recording.save())
        finding, = self.summary["findings"]
        return pick(finding, "symbol", "field", "samples")

    def test_the_costliest_site_need_not_be_in_the_costliest_function(self):
        for ip in loads_in(self.app, "spread"):
            self.miss(ip, 10)
        self.miss(*loads_in(self.app, "single"), 11)
        self.miss(*loads_in(self.app, "untyped"), 9)
        self.assertEqual(self.finding(), ("single", "struct record.b", 11))
        self.assertIn("100% have a type", notes(self.summary))
        self.assertIn("82% have a type", notes(report("ibs.data", "memory")))

    def test_each_view_tells_the_typed_share_of_all_that_it_shows(self):
        for source in "local_dram", "remote_dram":
            for function, times in ("single", 3), ("untyped", 1):
                self.recording.sample(pd.load(DATA, source, 100, tlb="miss"), times=times,
                                      ip=loads_in(self.app, function)[0])
        for view in "memory", "numa", "tlb", "data", "types":
            self.assertIn(" 75% have a type", notes(report(self.recording.save(), view)), view)

    def test_a_misaligned_address_still_takes_the_field_away(self):
        self.miss(*loads_in(self.app, "single"), 10, DATA + 8)
        self.miss(*loads_in(self.app, "single"), 12, DATA + 12)
        self.assertEqual(self.finding(), ("single", None, 12))

    def contend(self, ips):
        """Both threads use the line's first word, and one its second word, at @ips."""
        hold = loads_in(self.app, "pthread_spin_hold")[0]
        for ip in ips:
            self.recording.sample(pd.store(DATA), ip=hold, tid=8, cpu=1)
            self.recording.sample(pd.load(DATA + 8), ip=ip)
            self.recording.sample(pd.load(DATA), ip=hold)
        return report(self.recording.save(), "sharing")

    def test_sharing_names_fields_and_tells_their_share(self):
        view = self.contend(loads_in(self.app, "single") * 10)
        self.assertEqual([pick(row, "field", "samples") for row in view["accesses"]
                          if row["offset"] == 8], [("struct record.b", 10)])
        self.assertEqual(view["lines"][0]["sharing"], "mixed")
        self.assertIn("66.7% have a type", notes(view))

    def test_a_word_is_a_locks_if_most_of_its_samples_are(self):
        view = self.contend(loads_in(self.app, "pthread_spin_hold") * 3 +
                            loads_in(self.app, "single") * 4)
        self.assertEqual(view["lines"][0]["sharing"], "true")


class AnonymousStructs(tap.InOwnFolder):
    def fields(self, app, functions):
        """Of the last load in each function."""
        run = start(app)
        for function in functions:
            run.sample(pd.load(DATA), ip=loads_in(app, function)[-1])
        return by("symbol", report(run.save(), "top", "-s", "symbol,field")["rows"], "field")

    def test_one_macro_on_one_line_of_two_files(self):
        source = """#define ENTRY(type) struct { struct type *next; }
            struct NAME { ENTRY(NAME) link; long of_NAME; };
            long next_NAME(struct NAME *it) { return it->link.next->of_NAME; }
        """
        app = build(source.replace("NAME", "cat"), source.replace("NAME", "dog"),
                    "int main(void) {}")
        expected = {"next_cat": "struct cat.of_cat", "next_dog": "struct dog.of_dog"}
        for functions in expected, reversed(expected):
            self.assertEqual(self.fields(app, functions), expected)

    def test_one_header_gives_one_type_whatever_its_units_know(self):
        Path("common.h").write_text("typedef struct { struct own *own; long n; } counter;")
        units = [f'#include "common.h"\n{own}\nlong get{nth}(counter *c) {{ return c->n; }}'
                 for nth, own in enumerate(["struct own { int a; };", "struct own { long b; };",
                                            "int main(void) {}"])]
        self.fields(build(*units), ["get0", "get1", "get2"])
        self.assertEqual([pick(row, "type", "samples")
                          for row in report("ibs.data", "types")["types"]], [("counter", 3)])


tap.main()
