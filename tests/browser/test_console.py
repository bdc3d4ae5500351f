"""The console in real Chromium, against `tregua demo --keep`. scripts/test-browser.sh runs it.

With SCREENSHOTS set to a folder, it saves each page there, in each size and colour scheme.
"""

import base64
import os
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import IO

from selenium.webdriver import ActionChains, Chrome, ChromeOptions, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

PATIENCE = 60
RECEIPT_WIDTH = 360
SIZES = {"desktop": (1280, 860), "phone": (360, 740)}


def printed(screen: IO[str], label: str) -> str:
    for line in screen:
        if line.startswith(label):
            return line.removeprefix(label).strip()
    raise AssertionError(f"the demo ended without printing {label!r}")


def chromium() -> Chrome:
    options = ChromeOptions()
    options.add_argument("--headless=new")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    return Chrome(options=options, service=Service(shutil.which("chromedriver")))


class Console(unittest.TestCase):
    url: str
    token: str

    @classmethod
    def setUpClass(cls) -> None:
        command = [os.environ["TREGUA"], "demo", "--keep", "--listen", "127.0.0.1:0"]
        demo = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        cls.addClassCleanup(demo.communicate, timeout=PATIENCE)
        cls.addClassCleanup(demo.terminate)
        assert demo.stdout
        cls.url = printed(demo.stdout, "Console:")
        cls.token = printed(demo.stdout, "Token:")

    def setUp(self) -> None:
        self.browser = chromium()
        self.addCleanup(self.browser.quit)
        self.browser.implicitly_wait(PATIENCE)

    def test_by_keyboard_a_solver_logs_in_and_opens_the_most_urgent_receipt(self) -> None:
        self.log_in("/")
        first = self.find(".disputes tbody tr")
        self.assertIn("Needs a person", first.text)
        self.assertIn("180000 ARS", first.text)
        self.press(self.find(".disputes tbody a"))
        self.assertIn("Please take this dispute", self.find("#brief").text)

        self.wait_for_the_receipt()
        self.press(self.find("#evidence a.open"))
        self.wait_until("document.contentType == 'image/png'")
        self.wait_until(f"document.images[0].naturalWidth == {RECEIPT_WIDTH}")

    def test_a_link_survives_the_login_and_a_logout_ends_it(self) -> None:
        self.log_in("/")
        link = self.find(".disputes tbody a").get_attribute("href") or ""
        self.assertEqual(self.script("document.cookie"), "")
        self.find(".masthead button").click()
        self.find("#token")
        self.browser.get(link)
        self.assertNotIn("ARS", self.browser.page_source)
        self.log_in(link.removeprefix(self.url))
        self.assertEqual(self.browser.current_url, link)

    def test_every_page_fits_each_screen_and_keeps_to_the_security_policy(self) -> None:
        self.look_at("login", f"{self.url}/login")
        self.log_in("/")
        dispute = self.find(".disputes tbody a").get_attribute("href") or ""
        self.browser.get(dispute)
        self.wait_for_the_receipt()
        self.look_at("dispute", dispute)
        for name, path in {"queue": "/", "all": "/disputes", "report": "/report"}.items():
            self.look_at(name, self.url + path)
        log = self.browser.execute("getLog", {"type": "browser"})["value"]
        self.assertEqual([entry for entry in log if "status of 401" not in entry["message"]], [])

    def look_at(self, name: str, url: str) -> None:
        for size, (width, height) in SIZES.items():
            for scheme in ("light", "dark"):
                screen = {"width": width, "height": height, "deviceScaleFactor": 1}
                screen["mobile"] = size == "phone"
                self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
                media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
                self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
                self.browser.get(url)
                self.save(f"{name}-{size}-{scheme}.png", width)
                overflow = f"document.documentElement.scrollWidth > {width}"
                self.assertFalse(self.script(overflow), f"{name} is too wide for a {size}")

    def save(self, name: str, width: int) -> None:
        if folder := os.environ.get("SCREENSHOTS"):
            height = self.script("document.documentElement.scrollHeight")
            clip = {"x": 0, "y": 0, "width": width, "height": height, "scale": 1}
            whole = {"clip": clip, "captureBeyondViewport": True}
            image = self.browser.execute_cdp_cmd("Page.captureScreenshot", whole)["data"]
            Path(folder, name).write_bytes(base64.b64decode(image))

    def log_in(self, path: str) -> None:
        self.browser.get(self.url + path)
        self.find("#token").send_keys(self.token, Keys.ENTER)
        self.find(".masthead")

    def press(self, link: WebElement) -> None:
        """Tabs to the link, and follows it."""
        for _ in range(40):
            ActionChains(self.browser).send_keys(Keys.TAB).perform()
            if self.browser.switch_to.active_element == link:
                ActionChains(self.browser).send_keys(Keys.ENTER).perform()
                return
        self.fail(f"the keyboard does not reach {link.text!r}")

    def wait_for_the_receipt(self) -> None:
        def is_stored(browser: Chrome) -> bool:
            browser.refresh()
            return "Stored" in self.find("#evidence").text

        WebDriverWait(self.browser, PATIENCE).until(is_stored)

    def wait_until(self, condition: str) -> None:
        WebDriverWait(self.browser, PATIENCE).until(lambda _: self.script(condition), condition)

    def script(self, expression: str) -> object:
        return self.browser.execute_script(f"return {expression}")

    def find(self, selector: str) -> WebElement:
        return self.browser.find_element(By.CSS_SELECTOR, selector)


if __name__ == "__main__":
    unittest.main(verbosity=2)
