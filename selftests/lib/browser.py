# SPDX-License-Identifier: GPL-2.0
"""Drives Chromium on a page of ibsreport."""

import os
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

import tap

FLAGS = ["--headless=new", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", *["--no-sandbox"] * (os.geteuid() == 0)]


class Case(tap.InOwnFolder):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        for flag in FLAGS:
            options.add_argument(flag)
        cls.browser = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def show(self, tab, page="page.html", width=1280, media="screen"):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media})
        self.browser.get(f"{Path(page).resolve().as_uri()}#{tab}")

    def find(self, selector):
        """In the tab that is shown."""
        return self.browser.find_elements(By.CSS_SELECTOR, f"section:not([hidden]) {selector}")

    def heading(self, text):
        return next(cell for cell in self.find("th") if cell.text == text)

    def column(self, heading):
        """The texts of the rows that are shown, under a heading."""
        return self.browser.execute_script(
            "const th = arguments[0]; return [...th.closest('table').tBodies[0].rows]"
            ".filter(row => !row.hidden).map(row => row.cells[th.cellIndex].textContent)", heading)
