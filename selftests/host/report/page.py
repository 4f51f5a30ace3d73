#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The HTML page, used in Chromium."""
# sanitize: no

from pathlib import Path

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

import browser
import perfdata as pd
import tap
from reports import text

SHIPPED = tap.SRC / "selftests/data/made-on-the-model.data"
ARCHIVE = ("--archive", f"{SHIPPED}.archive")
TABS = ["summary", "counts", "top", "memory", "tlb", "data", "types", "numa", "sharing",
        "locks", "branches", "source", "flame-graph", "timeline"]
CLIPPED = """return [...document.querySelectorAll("section:not([hidden]) :is(td, th)")]
    .filter(cell => cell.offsetParent && cell.getBoundingClientRect()
        .right > Math.min(innerWidth, cell.closest("article").getBoundingClientRect().right) + 1)
    .map(cell => cell.textContent)"""


class Page(browser.Case):
    def shipped(self):
        text(SHIPPED, *ARCHIVE, "--html", "page.html")

    def many_rows(self):
        run = pd.Recording()
        run.event()
        for pid in range(100, 252):
            run.comm(pid, f"worker{pid}")
            run.sample(pid=pid, times=300 - pid)
        text(run.save(), "--html", "page.html", "--sort", "comm")

    def test_every_tab_has_the_warning(self):
        Path("cut.data").write_bytes(SHIPPED.read_bytes()[:100_000])
        text("cut.data", *ARCHIVE, "--html", "page.html")
        for tab in TABS:
            self.show(tab)
            self.assertIn("truncated", " ".join(note.text for note in self.find(".warning")), tab)

    def test_rows_past_the_first_hundred(self):
        self.many_rows()
        self.assertIn("15 of 152", text("ibs.data", "--sort", "comm").stdout)
        self.show("top")
        self.assertEqual(self.find("[role=status]")[0].text, "100 of 152 rows")
        search = self.find("input")[0]
        search.send_keys("worker251")
        self.assertEqual(self.column(self.heading("Command")), ["worker251"])
        search.send_keys(Keys.BACKSPACE * 9)
        self.find("button")[0].click()
        self.assertEqual(len(self.column(self.heading("Command"))), 152)

    def test_the_keyboard_walks_the_headings_and_sorts(self):
        self.many_rows()
        self.show("top")
        headings = self.find("th")
        self.browser.execute_script("arguments[0].focus()", headings[0])
        for heading in headings[1:]:
            ActionChains(self.browser).send_keys(Keys.TAB).perform()
            self.assertEqual(self.browser.switch_to.active_element, heading)
        ActionChains(self.browser).send_keys(Keys.ENTER, Keys.ENTER).perform()
        self.assertEqual(self.column(headings[-1])[0], "worker251")

    def test_addresses_sort_as_numbers(self):
        self.shipped()
        self.show("data")
        self.heading("Page").click()
        pages = [int(page, 16) for page in self.column(self.heading("Page"))]
        self.assertEqual(pages, sorted(pages, reverse=True))
        self.heading("Page").click()
        lowest = [int(page, 16) for page in self.column(self.heading("Page"))]
        self.assertEqual(lowest, sorted(lowest))
        self.assertLess(len(hex(lowest[0])), len(hex(pages[0])))

    def test_rows_stay_in_their_group(self):
        self.shipped()
        self.show("memory")
        group = self.find("th.group")[0]
        before = self.column(group)
        self.assertGreater(len(set(before)), 1)
        self.find("thead:has(.group) th:last-child")[0].click()
        self.assertEqual(self.column(group), before)

    def test_no_column_is_clipped(self):
        self.shipped()
        page = Path("page.html")
        page.write_text(page.read_text().replace("walk_", "std::vector&#60;long_name" * 12))
        for width, media in (1280, "screen"), (390, "screen"), (1040, "print"):
            for tab in TABS:
                with self.subTest(f"{tab} at {width} px"):
                    self.show(tab, width=width, media=media)
                    self.assertEqual(self.browser.execute_script(CLIPPED), [])

    def test_a_finding_leads_to_the_top_of_its_tab(self):
        self.shipped()
        self.show("summary", width=390)
        link = self.find("li a[href='#sharing']")[0]
        self.browser.execute_script("arguments[0].scrollIntoView()", link)
        self.assertGreater(self.browser.execute_script("return scrollY"), 0)
        link.click()
        self.browser.execute_async_script("setTimeout(arguments[0], 100)")
        self.assertEqual(self.find("h2")[0].text, "Sharing")
        self.assertEqual(self.browser.execute_script("return scrollY"), 0)


class Charts(browser.Case):
    def setUp(self):
        super().setUp()
        text(SHIPPED, *ARCHIVE, "--html", "page.html")

    def frames(self):
        return {button.get_attribute("textContent"): button for button in self.find(".flame button")
                if button.is_displayed()}

    def test_widths_are_shares_and_a_click_zooms(self):
        self.show("flame-graph")
        frames = self.frames()
        whole = frames["all"].size["width"]
        # 1044 of the 7441 samples, as stock perf counts them.
        self.assertAlmostEqual(frames["walk_shared"].size["width"] / whole, 1044 / 7441,
                               delta=0.003)
        frames["plant_tlb"].click()
        self.assertEqual(self.frames()["walk_pages"].size["width"], whole)
        self.assertNotIn("walk_shared", self.frames())
        frames["all"].click()
        self.assertIn("walk_shared", self.frames())

    def test_search(self):
        self.show("flame-graph")
        self.find("input")[0].send_keys("WALK_SH")
        self.assertEqual([frame.text for frame in self.find(".match")], ["walk_shared"])
        self.assertEqual(self.find("[role=status]")[0].text, "14.0% matched")

    def test_another_event(self):
        self.show("flame-graph")
        Select(self.find("select")[0]).select_by_value("ibs_op:MISPREDICTED_BRANCH")
        self.assertEqual([name for name in self.frames() if "_branch" in name or "walk" in name],
                         ["plant_branch", "random_branch"])

    def test_the_timeline_by_thread_and_cpu(self):
        self.show("timeline")
        self.assertEqual([label.text for label in self.find(".lane span")],
                         ["planted 195", "planted 198", "planted 197", "CPU 0", "CPU 1"])
        counts = [int(cell.get_attribute("title").split()[-1]) for cell in self.find(".lane i")]
        self.assertEqual(sum(counts), 2 * 7441 * 16384)

    def test_names_stay_text(self):
        run = pd.Recording()
        run.event()
        run.comm(7, "<img src=x>")
        run.sample()
        text(run.save(), "--html", "page.html")
        for tab in "flame-graph", "timeline":
            self.show(tab)
            self.assertIn("<img src=x>", self.find(".chart")[0].text)
            self.assertEqual(self.find("img"), [])


tap.main()
