"""The console in real Chromium, against `tregua demo --keep`. scripts/test-browser.sh runs it."""

import os
import subprocess
import unittest
from typing import IO

from browsing import PATIENCE, SIZES, Browsing
from selenium.webdriver import ActionChains, Chrome, Keys
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

RECEIPT_WIDTH = 360


def printed(screen: IO[str], label: str) -> str:
    for line in screen:
        if line.startswith(label):
            return line.removeprefix(label).strip()
    raise AssertionError(f"the demo ended without printing {label!r}")


class Console(Browsing):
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
        self.start()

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
        for size in SIZES:
            for scheme in ("light", "dark"):
                self.use_screen(size, scheme)
                self.browser.get(url)
                self.look(f"{name}-{size}-{scheme}")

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


if __name__ == "__main__":
    unittest.main(verbosity=2)
