"""A Spanish-speaking solver on a phone, from an alert to a receipt.

tests/e2e/browser.rs runs it, and plays the solver's Mostro client: it sends Tregua the line that
this prints, and passes back the link in the answer.
"""

import os
import unittest

from browsing import Browsing


class Phone(Browsing):
    def test_from_an_alert_through_login_to_a_receipt(self) -> None:
        alerted = os.environ["ALERT_LINK"]
        self.start("es-VE", os.environ["CONSOLE_HOST"])
        self.use_screen("phone")

        self.browser.get(alerted)
        self.look("es-1-login")
        self.assertNotIn("ARS", self.browser.page_source)
        command = self.find("#how").text.split("“")[1].split("”")[0]
        self.browser.get(input(f"{command}\n"))
        self.look("es-2-link")
        self.find("button").click()

        self.assertIn("Toma esta disputa", self.find("#brief").text)
        self.assertEqual(self.browser.current_url, alerted)
        self.look("es-3-dispute")
        call = self.find("#brief .summary").rect
        self.assertLess(call["y"] + call["height"], self.height, "it is on the first screen")
        picture, finding = self.find("#evidence img"), self.find("#evidence .finding")
        self.assertIn("monto", finding.text)
        self.assertEqual(finding.rect["y"], picture.rect["y"], "they stand side by side")

        self.find("#evidence a.open").click()
        self.wait_until("document.contentType == 'image/png'")
        self.wait_until("document.images[0].naturalWidth > 0")

        self.browser.back()
        self.find(".masthead nav a").click()
        self.assertIn("Necesita a alguien", self.find(".disputes tbody tr").text)
        self.look("es-4-queue")
        for name, path in {"all": "/disputes", "report": "/report"}.items():
            self.browser.get(alerted.split("/disputes/")[0] + path)
            self.look(f"es-{name}")


if __name__ == "__main__":
    unittest.main(verbosity=2)
