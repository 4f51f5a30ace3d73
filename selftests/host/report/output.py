#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Other people's names stay text in every format, and the page works in a browser."""

import csv
import html
import io
import json
import os
import re
import unittest
from pathlib import Path

import perfdata as pd
import tap
from reports import report, text

NAMES = ["=cmd|'/c calc'!A1", "+1", " @SUM(1)", "-2", 'a"b,c', "two\nlines", "\x1b[2J\x9b0m",
         "</script><img src=x onerror=document.title='owned'>", "a;b", "\u202eabc", "größe"]
VIEWS = "summary counts top memory tlb data numa sharing branches annotate dump".split()

# Clicks the top table's heading of samples twice, and leaves what it saw in the title.
DRIVER = """<script>
const table = document.querySelectorAll("section")[2].querySelector("table");
const column = () => [...table.tBodies[0].rows].map(row => Number(row.cells[1].dataset.value));
const seen = { title: document.title, images: document.images.length };
table.tHead.rows[0].cells[1].click();
seen.once = column();
table.tHead.rows[0].cells[1].click();
seen.twice = column();
seen.shown = [...document.querySelectorAll("section:not([hidden]) h2")].map(h => h.textContent);
seen.heat = [...document.querySelectorAll("td.heat")].map(c => c.style.getPropertyValue("--part"));
seen.names = [...table.tBodies[0].rows].map(row => row.cells[3].textContent);
document.title = JSON.stringify(seen);
</script></body>"""


def hostile():
    recording = pd.Recording()
    recording.event("<b>\x1b[31m")
    recording.host = "\x1b]0;title\x07"
    for pid, name in enumerate(NAMES + [b"\xff\xc0\xaf"], 1):
        recording.comm(pid, name)
        recording.mmap(pid, 0x400000, 0x2000, f"/{name}")
        recording.mmap(pid, 0x7000, 0x1000, f"/{name}", code=False)
        recording.sample(pd.load(source="remote_dram", latency=99), pid=pid, times=20 - pid)
    return recording.save()


class Names(unittest.TestCase):
    def setUp(self):
        self.path = hostile()

    def test_terminal_gets_no_controls(self):
        for arguments in [[view] for view in VIEWS] + [["-s", "comm"], ["--folded"]]:
            result = text(self.path, *arguments, text=False)
            self.assertNotRegex((result.stdout + result.stderr).decode(),
                                "[\0-\t\v-\x1f\x7f-\x9f\u202e]", arguments)

    def test_a_terminal_cuts_only_huge_names(self):
        recording = pd.Recording()
        recording.event()
        for pid, name in enumerate(["a_name_of_usual_length", "é" * 100], 1):
            recording.comm(pid, name)
            recording.sample(pid=pid)
        ours, theirs = os.openpty()
        text(recording.save(), "-s", "comm", stdout=theirs, env={**os.environ, "COLUMNS": "30"})
        os.close(theirs)
        with open(ours, "rb") as screen:
            lines = [screen.readline().decode().split()[-1] for _ in range(3)]
        self.assertEqual(lines[1:], ["a_name_of_usual_length", "é" * 38 + "..."])

    def test_json_is_exact(self):
        rows = report(self.path, "-s", "comm")["rows"]
        self.assertEqual([row["comm"] for row in rows], NAMES + [r"\xff\xc0\xaf"])

    def test_csv_has_no_formulas_and_even_rows(self):
        for arguments in [[view] for view in VIEWS] + [["-s", "comm"]]:
            rows = list(csv.reader(io.StringIO(text(self.path, "--csv", *arguments).stdout)))
            self.assertEqual({len(row) for row in rows}, {len(rows[0])}, arguments)
            self.assertEqual([cell for row in rows for cell in row if re.match(r" *[-+=@]", cell)],
                             [])
        self.assertEqual([row[-1] for row in rows[1:6]],
                         ["'" + name for name in NAMES[:4]] + [NAMES[4]])

    def test_a_name_adds_no_field_to_a_dump(self):
        recording = pd.Recording()
        recording.event()
        recording.comm(7, 'a" pid=1 x="')
        recording.sample()
        self.assertIn(r' comm="a\x22 pid=1 x=\x22" ', text(recording.save(), "dump").stdout)

    def test_folded_keeps_its_two_separators(self):
        lines = text(self.path, "--folded").stdout.splitlines()
        self.assertEqual([line.count(";") for line in lines], [1] * (len(NAMES) + 1))

    def test_a_full_disk_is_a_failure(self):
        with open("/dev/full", "w") as full:
            for view in "top", "dump":
                self.assertIn("No space", text(self.path, view, stdout=full, status=1).stderr)
        text(self.path, "--html", "/dev/full", status=1)

    def test_the_page_never_replaces_a_recording(self):
        recorded = Path(self.path).read_bytes()
        Path("other.data").write_bytes(recorded)
        for page, *view in [self.path], ["other.data"], ["other.data", "diff", "other.data"]:
            self.assertIn("is a recording", text(self.path, "--html", page, *view, status=1).stderr)
            self.assertEqual(Path(page).read_bytes(), recorded)

    def test_page_in_a_browser(self):
        text(self.path, "--html", "page.html", "--sort", "comm")
        page = Path("page.html").read_text()
        self.assertNotRegex(page, r"<[^>]*\b(src|href)=|url\(|@import")
        Path("driven.html").write_text(page.replace("</body>", DRIVER))
        dom = tap.run("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                      "--disable-background-networking", "--disable-component-update",
                      "--disable-sync", f"--user-data-dir={Path('profile').resolve()}",
                      *["--no-sandbox"] * (os.geteuid() == 0), "--dump-dom",
                      Path("driven.html").resolve().as_uri() + "#numa").stdout
        seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))
        self.assertEqual((seen["title"], seen["images"]), ("IBS report: ibs.data", 0))
        self.assertEqual(seen["once"], list(range(19, 7, -1)))
        self.assertEqual(seen["twice"], list(range(8, 20)))
        self.assertEqual(seen["shown"], ["NUMA"])
        self.assertEqual(seen["heat"], ["0", "1", "0", "0"])
        self.assertIn(NAMES[7], seen["names"])


class Size(unittest.TestCase):
    def setUp(self):
        recording = pd.Recording()
        recording.event(config=0)
        for page in range(1, 20001):
            recording.sample(pd.load(page << 12))
        self.path = recording.save("large.data")

    def peak_memory(self, *arguments):
        env = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"}
        child = os.posix_spawnp("ibsreport", ["ibsreport", "-i", self.path, *arguments], env,
                                file_actions=[(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0)
                                              for fd in (1, 2)])
        _, status, usage = os.wait4(child, 0)
        self.assertEqual(status, 0)
        return usage.ru_maxrss

    def test_notes_follow_the_last_row(self):
        lines = tap.run("sh", "-c", f"ibsreport -i {self.path} dump --csv 2>&1").stdout.splitlines()
        self.assertEqual(["note:" in line for line in lines].index(True), 20001)
        self.assertRegex("\n".join(lines[20001:]), "(?m)^ibsreport: note: .* sampled by cycles")

    def test_json_takes_no_more_memory_than_csv(self):
        self.assertLess(self.peak_memory("data", "--json"), 1.5 * self.peak_memory("data", "--csv"))


tap.main()
