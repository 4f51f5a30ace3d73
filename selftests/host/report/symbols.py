#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Names and lines: from binaries wherever they are now, the kernel, and JITs."""

import os
import re
import shutil
from collections import defaultdict
from pathlib import Path

import perfdata as pd
import tap
from reports import Binary, by, dump, marked_line, notes, pick, report, text

SOURCE = """
long table[4096];
static inline __attribute__((always_inline)) void inner(void)
{
    asm volatile("nop"); /* probed */
}
__attribute__((noinline)) void outer(void)
{
    asm volatile("nop");
    inner();
}
void cxx(void) asm("_ZN5store5CacheIiE6lookupEPKc");
void cxx(void) {}
void rust(void) asm("_ZN4core3fmt5write17h0123456789abcdefE");
void rust(void) {}
void rust_v0(void) asm("_RNvNtCs1234_7mycrate3net4send");
void rust_v0(void) {}
int main(void) { outer(); return 0; }
"""
TEXT = 0xffffffff81000000
KERNEL_ID = "ab" * 20


class Case(tap.InOwnFolder):
    def build(self, *flags, compiler="cc", source=SOURCE):
        Path("app.c").write_text(source)
        tap.run(compiler, "-O1", "-g", "-Wl,--build-id", *flags, "app.c", "-o", "app")
        return Binary("app")

    def record(self, binary, fields=pd.USUAL, **mapping):
        """One load of table[1], by the line that inner() inlines into outer()."""
        recording = pd.Recording(fields=fields)
        recording.event()
        recording.comm(7, "app")
        binary.map_into(recording, **mapping)
        recording.sample(pd.load(binary.symbols["table"] + 8), ip=binary.symbols["outer"] + 1)
        recording.save()
        return recording

    def assert_named(self, *arguments, **options):
        data = report("ibs.data", "data", *arguments, **options)
        self.assertEqual(pick(data["objects"][0], "data", "symbol", "inlined", "srcline"),
                         ("table", "outer", "inner", marked_line("app.c", "probed")))
        return notes(data)

    def assert_unnamed(self, cause, *arguments):
        result = text("ibs.data", "top", *arguments)
        self.assertRegex(result.stdout, r"100.0% .*\[unknown\] +app")
        self.assertRegex(result.stderr, f"no symbols for .*/app: {cause}")

    def keep(self, name, place):
        Path(place).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(name, place)

    def split(self):
        tap.run("objcopy", "--only-keep-debug", "app", "app.debug")
        tap.run("strip", "app")


class Binaries(Case):
    def test_compilers_and_layouts(self):
        for compiler, *flags in (["cc"], ["cc", "-no-pie"], ["cc", "-gdwarf-4", "-gz"], ["clang"],
                                 ["cc", "-Wl,-z,noseparate-code"]):
            self.record(self.build(*flags, compiler=compiler))
            self.assertNotIn("Warning", self.assert_named())

    def test_a_stripped_function_goes_by_its_address(self):
        binary = self.build()
        self.record(binary).save()
        tap.run("strip", "app")
        document = report("ibs.data", "top")
        self.assertEqual([row["symbol"] for row in document["rows"]],
                         [f"[app+{binary.symbols['outer'] - binary.base:#x}]"])
        self.assertIn("app is stripped", notes(document))

    def test_cxx_and_rust_names(self):
        binary = self.build()
        recording = self.record(binary)
        for name, address in binary.symbols.items():
            if re.match("_[ZR]N", name):
                recording.sample(ip=address)
        self.assertEqual(set(by("symbol", report(recording.save(), "top")["rows"])),
                         {"outer", "store::Cache<int>::lookup", "core::fmt::write",
                          "mycrate::net::send"})

    def test_two_inlined_functions_of_one_line(self):
        binary = self.build(source="""
#define DEFINE(f) static inline __attribute__((always_inline)) void f(void) { asm("nop"); }
DEFINE(left) DEFINE(right)
int main(void) { left(); right(); }
""")
        recording = pd.Recording()
        recording.event()
        binary.map_into(recording)
        recording.sample(ip=binary.symbols["main"])
        recording.sample(ip=binary.symbols["main"] + 1, times=2)
        self.assertEqual(by("inlined", report(recording.save(), "-s", "inlined")["rows"],
                            "samples"), {"left": 1, "right": 2})

    def test_callers_and_folded_stacks(self):
        binary = self.build()
        recording = self.record(binary, pd.USUAL | pd.CALLCHAIN)
        recording.records.pop()
        outer, main = binary.symbols["outer"], binary.symbols["main"]
        # The second interrupt arrived only after the program had entered the kernel.
        for skid in [], [pd.KERNEL_CONTEXT, TEXT, TEXT + 9]:
            recording.sample(ip=outer + 1, chain=skid + [pd.USER_CONTEXT, outer + 2, main + 5])
        self.assertEqual(text(recording.save(), "--folded").stdout, "app;main;outer;inner 131072\n")
        self.assertEqual(by("caller", report("ibs.data", "-s", "caller")["rows"], "samples"),
                         {"main": 2})

    def test_a_call_that_ends_its_function_returns_into_the_next(self):
        binary = self.build(source=r"""
asm(".text; .type ends_in_call, @function; ends_in_call: call leaf; .size ends_in_call, 5;"
    ".type follows, @function; follows: ret; .size follows, 1");
void leaf(void) {}
int main(void) {}
""")
        recording = pd.Recording(fields=pd.USUAL | pd.CALLCHAIN)
        recording.event()
        binary.map_into(recording)
        leaf, follows = binary.symbols["leaf"], binary.symbols["follows"]
        recording.sample(ip=leaf, chain=[pd.USER_CONTEXT, leaf, follows])
        # The first user address under a kernel stack is where the program stood: no return address.
        recording.sample(ip=TEXT, chain=[pd.KERNEL_CONTEXT, TEXT, pd.USER_CONTEXT, follows],
                         times=2)
        self.assertEqual(by("caller", report(recording.save(), "-s", "caller")["rows"], "samples"),
                         {"ends_in_call": 1, "follows": 2})

    def test_a_library_mapped_over_another(self):
        recording = pd.Recording()
        recording.event()
        for times, name in enumerate(("first", "second"), 1):
            self.build("-shared", source=f"void in_{name}(void) {{}}")
            library = Binary(shutil.move("app", f"lib{name}.so"))
            library.map_into(recording)
            recording.sample(ip=library.symbols[f"in_{name}"], times=times)
        self.assertEqual([pick(row, "dso", "symbol", "samples")
                          for row in report(recording.save(), "top")["rows"]],
                         [("libsecond.so", "in_second", 2), ("libfirst.so", "in_first", 1)])

    def test_annotated_source(self):
        self.record(self.build())
        hot, = [row for row in report("ibs.data", "annotate")["lines"] if row["samples"]]
        self.assertEqual(hot["text"], '    asm volatile("nop"); /* probed */')

    def test_annotate_leaves_no_event_out_in_silence(self):
        self.record(self.build())
        twins = "-e", "LOAD", "--filter", "pid == 9", "-e", "LOAD", "--filter", "pid == 7"
        self.assertIn((None, 1), [pick(row, "samples", "samples_2")
                                  for row in report("ibs.data", "annotate", *twins)["lines"]])
        self.assertIn("Only 6 events", notes(report("ibs.data", "annotate", *["-e", "LOAD"] * 7)))

    def test_separate_debug_file(self):
        self.record(self.build())
        self.split()
        tap.run("objcopy", "--add-gnu-debuglink=app.debug", "app")
        self.assert_named()

    def test_rebuilt_missing_or_odd_binary_is_reported(self):
        self.record(self.build())
        self.build(source=SOURCE + "int more;")
        self.assert_unnamed("its build id has changed")
        os.remove("app")
        self.assert_unnamed("No such file")
        os.mkfifo("app")
        self.assert_unnamed("Exec format error")

    def test_two_binaries_at_one_path(self):
        old = self.build()
        recording = self.record(old)
        self.keep("app", f"ibs.data.archive/.build-id/{old.build_id[:2]}/{old.build_id[2:]}/elf")
        new = self.build(source=SOURCE.replace("outer", "renamed"))
        new.map_into(recording, pid=9)
        recording.sample(ip=new.symbols["renamed"], pid=9)
        self.assertEqual([row["symbol"] for row in dump(recording.save())], ["outer", "renamed"])

    def test_without_a_build_id_there_is_a_warning(self):
        self.record(self.build("-Wl,--build-id=none"))
        self.assertIn("may be wrong", self.assert_named())


class Stubs(Case):
    """objdump knows each stub's callee; an ifunc's, only by its address."""

    SOURCE = """
#include <stdlib.h>
#include <string.h>
static int plain(void) { return 0; }
static void *choose(void) { return plain; }
int chosen(void) __attribute__((ifunc("choose")));
int (*volatile taken)(const char *);
int main(int n, char **words)
{
    taken = atoi;
    return chosen() + strlen(words[0]) + rand() + system(words[1]) + taken(words[2]);
}
"""

    def callees_by_objdump(self, binary, *nm_options):
        aliases = defaultdict(list)
        for line in tap.run("nm", "--defined-only", *nm_options, binary.path).stdout.splitlines():
            address, _, name = line.split()
            aliases[int(address, 16)].append(name.partition("@")[0])
        listing = tap.run("objdump", "-d", "-j.plt", "-j.plt.sec", "-j.plt.got", binary.path).stdout
        stubs = re.findall(r"(?m)^(\w+) <(?:\*ABS\*\+(\w+)|(\w+))@plt>:", listing)
        return {int(address, 16): [name] if name else aliases[int(ifunc, 16)] or [""]
                for address, ifunc, name in stubs}

    def assert_stubs(self, binary, *nm_options):
        callees = self.callees_by_objdump(binary, *nm_options)
        self.assertGreater(len(callees), 3)
        recording = pd.Recording()
        recording.event()
        binary.map_into(recording)
        for address in callees:
            recording.sample(ip=binary.base + address)
        for row, aliases in zip(dump(recording.save()), callees.values(), strict=True):
            self.assertIn(row["symbol"], [f"{alias}@plt" for alias in aliases])

    def test_each_linkers_layout(self):
        for flags in ([], ["-no-pie"], ["-Wl,-z,now"], ["-fcf-protection", "-Wl,-z,ibtplt"],
                      ["-fuse-ld=gold"]):
            self.assert_stubs(self.build(*flags, source=self.SOURCE))

    def test_libc_whose_stubs_are_not_in_the_order_of_their_relocations(self):
        """A copy that leads to no debug file, which would hold more aliases."""
        libc = tap.run("cc", "-print-file-name=libc.so.6").stdout.strip()
        tap.run("objcopy", "-R.note.gnu.build-id", "-R.gnu_debuglink", libc, "libc")
        self.assert_stubs(Binary("libc"), "--dynamic")


class Travel(Case):
    def setUp(self):
        super().setUp()
        self.binary = self.build()
        self.record(self.binary)
        self.split()
        self.id_path = f"{self.binary.build_id[:2]}/{self.binary.build_id[2:]}"

    def test_archive(self):
        self.keep("app", f"ibs.data.archive/.build-id/{self.id_path}/elf")
        self.keep("app.debug", f"ibs.data.archive/.build-id/{self.id_path}/debug")
        self.assert_named()
        os.rename("ibs.data.archive", "moved")
        self.assert_unnamed("No such file")
        self.assert_named("--archive", "moved")

    def test_symfs(self):
        self.keep("app", f"root/{self.binary.path}")
        self.keep("app.debug", f"root/usr/lib/debug/.build-id/{self.id_path}.debug")
        self.assert_named("--symfs", "root")

    def test_debuginfod(self):
        self.keep("app", f"server/buildid/{self.binary.build_id}/executable")
        self.keep("app.debug", f"server/buildid/{self.binary.build_id}/debuginfo")
        self.assert_unnamed("No such file")
        self.assert_named(env={**os.environ, "DEBUGINFOD_URLS": Path("server").resolve().as_uri(),
                               "DEBUGINFOD_CACHE_PATH": str(Path("cache").resolve())})


class Kernel(Case):
    def recording(self, text_at=TEXT):
        recording = pd.Recording()
        recording.event()
        recording.mmap(-1, text_at, 0x100000, "[kernel.kallsyms]_text", text_at, build_id=KERNEL_ID)
        recording.mmap(-1, 0xffffffffc0000000, 0x1000, "[nvme]")
        recording.sample(pd.load(text_at + 0x200008), ip=text_at + 0x110)
        recording.sample(ip=0xffffffffc0000010)
        return recording

    def test_archived_kallsyms(self):
        Path("kallsyms").write_text(
            "ffffffff81000000 T _text\nffffffff81000100 T schedule\nffffffff81000200 t idle\n"
            "ffffffff81200000 D jiffies\nffffffffc0000000 t nvme_irq\t[nvme]\n")
        self.keep("kallsyms", f"ibs.data.archive/.build-id/ab/{KERNEL_ID[2:]}/kallsyms")
        self.assertEqual([pick(row, "symbol", "dso", "data")
                          for row in dump(self.recording().save())],
                         [("schedule", "[kernel.kallsyms]", "jiffies"),
                          ("nvme_irq", "[nvme]", None)])
        # In another boot the kernel has moved as a whole, and each module by itself.
        self.assertEqual([row["symbol"] for row in dump(self.recording(TEXT + 0x4000000).save())],
                         ["schedule", "[unknown]"])

    def test_another_hosts_recording_opens_nothing_of_ours(self):
        recording = self.recording()
        recording.mmap(7, 0x400000, 0x2000, "/proc/self/status")
        recording.mmap(9, 0x400000, 0x2000, "//anon")
        recording.sample()
        recording.sample(pid=9)
        tap.run("strace", "-o", "trace", "-e", "trace=open,openat", "ibsreport", "--html", "x.html",
                "-i", recording.save(), env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})
        opened = Path("trace").read_text().split('"ibs.data"', 1)[1]
        self.assertIn("x.html", opened)
        self.assertNotRegex(opened, '"/(proc|sys)/|/tmp/perf-')


class Vdso(Case):
    def test_ours_serves_a_recording_made_here(self):
        first, last = re.search(r"(\w+)-(\w+) .*\[vdso",
                                Path("/proc/self/maps").read_text()).groups()
        size = int(last, 16) - int(first, 16)
        recording = pd.Recording()
        recording.event()
        recording.mmap(7, 0x400000, size, "[vdso]")
        for offset in range(0, size, 4):
            recording.sample(ip=0x400000 + offset)
        self.assertIn("no symbols for [vdso]", notes(report(recording.save(), "top")))
        recording.host, recording.release = os.uname().nodename, os.uname().release
        self.assertIn("clock_gettime", text(recording.save(), "top", "--limit", "0").stdout)


class Jit(Case):
    def test_map_here_in_the_archive_and_of_another_host(self):
        pid = os.getpid()
        recording = pd.Recording()
        recording.event()
        recording.mmap(pid, 0x400000, 0x2000, "//anon")
        recording.sample(pid=pid)
        live = Path(f"/tmp/perf-{pid}.map")
        self.addCleanup(live.unlink, missing_ok=True)
        live.write_text("401000 20 replaced\n\nnonsense\n0x401000 0x10 JS:*parse app.js:3\r\n")

        self.assertEqual(dump(recording.save())[0]["symbol"], "[unknown]")
        recording.host, recording.release = os.uname().nodename, os.uname().release
        self.assertEqual(dump(recording.save("here.data"))[0]["symbol"], "JS:*parse app.js:3")
        self.keep(live, f"ibs.data.archive/jit/{live.name}")
        self.assertEqual(dump("ibs.data")[0]["symbol"], "JS:*parse app.js:3")

    def test_later_code_replaces_what_it_overlaps(self):
        recording = pd.Recording()
        recording.event()
        recording.mmap(7, 0x400000, 0x2000, "//anon")
        for ip in 0x401000, 0x401010, 0x401020, 0x401040:
            recording.sample(ip=ip)
        Path("map").write_text("401010 8 gone\n401030 20 cut\n401000 40 new\n")
        self.keep("map", "ibs.data.archive/jit/perf-7.map")
        self.assertEqual([row["symbol"] for row in dump(recording.save())], ["new"] * 3 + ["cut"])


tap.main()
