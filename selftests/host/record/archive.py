#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The files that travel with a recording, and processes in other namespaces."""

import os
import shutil
from pathlib import Path

import recording
import tap
from recording import (CLOCK, Recording, finish, needs_root, perf, perf_fields, perf_symbols,
                       recorder, running, wait_until)

ARCHIVE = Path("ibs.data.archive")
CACHE = ["--buildid-dir", ARCHIVE]

# Its app is the spinner, and its /tmp and its process ids are its own.
CONTAINER = """mount --bind "$(command -v spinner)" app &&
    mount -t tmpfs none /tmp && exec "$@" """


def entry(binary):
    build_id = perf("buildid-list", "-i", binary).strip()
    return ARCHIVE / ".build-id" / build_id[:2] / build_id[2:]


def wait_for_mapping(name):
    """Once it is in the file, ibsrec has looked at the process, which may then end."""
    wait_until(lambda: any(name + b"\0" in record for _, record in Recording("ibs.data").records))


def contained(*command):
    return ["unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c", CONTAINER, "sh",
            *command]


class Archive(recording.Case):
    def test_perf_finds_deleted_binaries_and_lines_there(self):
        spinner = shutil.which("spinner")
        tap.run("objcopy", "--only-keep-debug", spinner, "an app.debug")
        tap.run("objcopy", "--strip-all", spinner, "an app")
        tap.run("ibsrec", *CLOCK, "--archive", "./an app", "200")
        for role, name in ("elf", "an app"), ("debug", "an app.debug"):
            self.assertEqual((entry(spinner) / role).read_bytes(), Path(name).read_bytes())
            os.remove(name)

        self.assertNotIn("spin", perf_symbols("ibs.data"))
        os.rename(ARCHIVE, "moved")
        tap.assert_mostly(perf_symbols("ibs.data", "--buildid-dir", "moved"), "spin")

    @needs_root
    def test_kernel_symbols(self):
        tap.run("ibsrec", *CLOCK, "--archive=kept", "true")
        build_id = perf("buildid-list", "-k").strip()
        with open(f"kept/[kernel.kallsyms]/{build_id}/kallsyms") as ours, \
                open("/proc/kallsyms") as theirs:
            self.assertEqual(ours.read(1 << 21), theirs.read(1 << 21))

    def test_only_what_sampled_processes_ran(self):
        shutil.copy(shutil.which("planted"), "brief")
        # Each CPU counts towards the period by itself.
        tap.run("taskset", "-c", max(os.sched_getaffinity(0)),
                "ibsrec", "-e", "task-clock/period=100000000/u", "--archive", "sh", "-c",
                "./brief 2>/dev/null; spinner 400; true")
        self.assertTrue(entry(shutil.which("spinner")).exists())
        self.assertFalse(entry("brief").exists())

    def test_binary_without_a_build_id(self):
        tap.run("objcopy", "-R", ".note.gnu.build-id", shutil.which("spinner"), "app")
        tap.run("ibsrec", *CLOCK, "--archive", "./app", "100")
        copy, = (ARCHIVE / "inode").iterdir()
        self.assertEqual(copy.read_bytes(), Path("app").read_bytes())

    def test_jit_map(self):
        with recorder("ibs.data", *CLOCK, "--archive", "spinner", "-j", "-w", "100") as process:
            wait_for_mapping(b"//anon")
            finish(process, line="\n")
        original = Path(f"/tmp/perf-{Recording('ibs.data').samples[0]['pid']}.map")
        self.addCleanup(original.unlink)
        self.assertEqual((ARCHIVE / "jit" / original.name).read_text(), original.read_text())

    def test_it_moves_aside_with_its_recording(self):
        for mark in "first", "second", "third":
            tap.run("ibsrec", *CLOCK, "--archive", "spinner", "20")
            (ARCHIVE / mark).touch()
        marks = {str(path) for path in Path().glob("*.archive/*") if path.is_file()}
        self.assertEqual(marks, {"ibs.data.archive/third", "ibs.data.old.archive/second"})

    def test_nothing_is_written_outside_it(self):
        os.mkdir("outside")
        os.mkdir("kept")
        spinner = Path(shutil.which("spinner")).resolve()
        os.symlink("../outside", f"kept/{spinner.parts[1]}")
        result = tap.run("ibsrec", *CLOCK, "--archive=kept", "spinner", "50", status=1)
        self.assertIn(f"cannot copy {spinner}", result.stderr)
        self.assertEqual(os.listdir("outside"), [])

    def test_none_is_made_when_the_host_has_everything(self):
        tap.run("ibsrec", *CLOCK, "spinner", "50")
        self.assertEqual(os.listdir(), ["ibs.data"])


@needs_root
class Namespaces(recording.Case):
    def setUp(self):
        super().setUp()
        shutil.copy(shutil.which("planted"), "app")

    def attach(self, *command):
        with running(*command) as target:
            target.stdout.readline()
            with recorder("ibs.data", *CLOCK, "-p", target.pid) as process:
                finish(target, line="\n")
                return finish(process)

    def test_path_names_another_file_on_the_host(self):
        self.assertIn("not at their paths", self.attach(*contained("./app", "-w", "200")))
        self.assertNotIn("random_branch", perf_symbols("ibs.data"))
        tap.assert_mostly(perf_symbols("ibs.data", *CACHE), "spin")

    def test_container_that_starts_during_the_recording(self):
        with recorder("ibs.data", *CLOCK, *contained("./app", "-w", "200")) as process:
            process.stdout.readline()
            wait_for_mapping(b"/app")
            finish(process, line="\n")
        tap.assert_mostly(perf_symbols("ibs.data", *CACHE), "spin")

    def test_jit_map_goes_by_the_hosts_pid(self):
        self.attach(*contained("./app", "-j", "-w", "200"))
        rows = perf_fields("ibs.data", "pid,ip,dso")
        pid = next(row[0] for row in rows if "/tmp/perf-" in row[2])
        self.assertIn(" jitted\n", (ARCHIVE / "jit" / f"perf-{pid}.map").read_text())

    def test_another_users_process(self):
        os.chmod(".", 0o755)
        self.attach(*contained("setpriv", "--reuid=65534", "./app", "-w", "200"))
        tap.assert_mostly(perf_symbols("ibs.data", *CACHE), "spin")

    def test_binary_that_was_replaced_while_it_ran(self):
        shutil.copy(shutil.which("spinner"), "server")
        self.attach("sh", "-c", "exec 3<&0; ./server -w 200 <&3 | (read -r _; mv app server; echo)")
        tap.assert_mostly(perf_symbols("ibs.data", *CACHE), "spin")

    def test_a_stream_names_what_it_could_not_keep(self):
        with running(*contained("./app", "-w", "600000")) as target:
            target.stdout.readline()
            print(file=target.stdin, flush=True)
            result = tap.run("ibsrec", *CLOCK, "-o", "/dev/null", "-p", target.pid, "spinner", 300)
        self.assertRegex(result.stderr, "will not find .*/app: .*--archive=DIR")


tap.main()
