"""Chromium, for the tests beside this file.

With SCREENSHOTS set to a folder, each page that a test looks at is saved there.
"""

import base64
import os
import shutil
import unittest
from pathlib import Path

from selenium.webdriver import Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

PATIENCE = 60
SIZES = {"desktop": (1280, 860), "phone": (360, 740)}


class Browsing(unittest.TestCase):
    def start(self, language: str = "en", known_host: str = "") -> None:
        """`known_host` is a name and its loopback address. No other name resolves."""
        options = ChromeOptions()
        options.add_argument("--headless=new")
        options.add_argument(f"--accept-lang={language}")
        known = f"MAP {known_host}, " if known_host else ""
        options.add_argument(f"--host-resolver-rules={known}MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        self.browser = Chrome(options=options, service=Service(shutil.which("chromedriver")))
        self.addCleanup(self.browser.quit)
        self.browser.implicitly_wait(PATIENCE)

    def use_screen(self, size: str, scheme: str = "light") -> None:
        self.width, self.height = SIZES[size]
        screen = {"width": self.width, "height": self.height, "deviceScaleFactor": 1}
        screen["mobile"] = size == "phone"
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)

    def look(self, name: str) -> None:
        """Saves the page, and checks that it needs no sideways scrolling."""
        if folder := os.environ.get("SCREENSHOTS"):
            height = self.script("document.documentElement.scrollHeight")
            clip = {"x": 0, "y": 0, "width": self.width, "height": height, "scale": 1}
            whole = {"clip": clip, "captureBeyondViewport": True}
            image = self.browser.execute_cdp_cmd("Page.captureScreenshot", whole)["data"]
            Path(folder, f"{name}.png").write_bytes(base64.b64decode(image))
        overflow = f"document.documentElement.scrollWidth > {self.width}"
        self.assertFalse(self.script(overflow), f"{name} is too wide")

    def wait_until(self, condition: str) -> None:
        WebDriverWait(self.browser, PATIENCE).until(lambda _: self.script(condition), condition)

    def script(self, expression: str) -> object:
        return self.browser.execute_script(f"return {expression}")

    def find(self, selector: str) -> WebElement:
        return self.browser.find_element(By.CSS_SELECTOR, selector)
