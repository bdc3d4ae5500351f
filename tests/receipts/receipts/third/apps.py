"""Screens of banking apps."""

from random import Random

from ..content import Receipt
from ..parts import WHITE, above, badge, beside, inline, panel, phone
from ..sheet import Sheet
from .parts import close, groups, opening, say


def _screen(r: Receipt, family: str, dark: bool, band: float = 0) -> Sheet:
    s = phone(r, family, dark, band)
    s.centre(40, r.words["brand"], 16, WHITE if band else "", bold=True)
    return s


def banner(r: Receipt, family: str, dark: bool) -> Sheet:
    s = _screen(r, family, dark, 215)
    y = s.centre(84, r.words["title"], 18, WHITE)
    s.centre(s.centre(y + 6, r.words["big"], 34, WHITE, bold=True) + 4, r.words["lead"], 13, WHITE)
    y = 236
    for heading, rows in groups(r):
        y = beside(s, rows, say(s, 24, y, heading, 14, True), ruled=True) + 6
    return close(s, r, 24, y)


def activity(r: Receipt, family: str, dark: bool) -> Sheet:
    s = _screen(r, family, dark)
    s.box(326, 76, 44, 44, r.accent, 22)
    s.text(348, 86, r.values["to"][0], 18, WHITE, bold=True, align=0.5)
    y = say(s, 20, say(s, 20, 84, r.words["big"], 32, True), r.words["title"], 16)
    y = s.text(20, y, r.words["lead"], 13, s.muted) + 20
    for heading, rows in groups(r):
        y = panel(s, rows, say(s, 20, y, heading, 14, True))
    return close(s, r, 20, y)


def strip(r: Receipt, family: str, dark: bool) -> Sheet:
    """A long image, as shared from an app."""
    s = Sheet(390, 600, family, dark)
    s.text(24, 26, r.words["brand"], 22, "" if dark else r.accent, bold=True)
    y = opening(s, r, 24, 78)
    for heading, rows in groups(r):
        s.line(y, 24)
        y = beside(s, rows, say(s, 24, y + 14, heading, 13, True))
    s.box(0, y + 4, 390, 600, s.panel)
    return close(s, r, 24, y + 8, 13)


def voucher(r: Receipt, family: str, dark: bool) -> Sheet:
    s = _screen(r, family, dark)
    rng = Random(r.iso_time)
    for row in range(21):
        for column in range(21):
            if rng.random() < 0.5:
                s.box(142 + column * 5, 84 + row * 5, 5, 5, s.ink)
    y = opening(s, r, 36, 204, 0.5)
    for heading, rows in groups(r):
        y = above(s, rows, say(s, 36, y, heading, 14, True), 36, size=16)
    s.box(18, 72, 354, y - 68, None, 8, s.rule)
    return close(s, r, 24, y)


def splash(r: Receipt, family: str, dark: bool) -> Sheet:
    s = _screen(r, family, dark, 800)
    y = opening(s, r, 38, 140)
    for heading, rows in groups(r):
        y = beside(s, rows, say(s, 38, y + 8, heading, 12, True), 38, 13)
    close(s, r, 38, y)
    s.box(18, 116, 354, y - 56, s.paper, 18)
    return s


def modal(r: Receipt, family: str, dark: bool) -> Sheet:
    s = _screen(r, family, dark, 76)
    s.box(0, 76, 390, 724, "#000000" if dark else "#77797d")
    y = opening(s, r, 46, 200)
    for heading, rows in groups(r):
        y = inline(s, rows, say(s, 46, y, heading, 14, True), 46, 14)
    s.text(344, y + 22, r.words["foot"], 14, bold=True, align=1)
    s.box(26, 178, 338, y - 116, s.panel, 5)
    return s


def zebra(r: Receipt, family: str, dark: bool) -> Sheet:
    s = _screen(r, family, dark, 76)
    y = opening(s, r, 24, badge(s, r, 96), 0.5)
    for heading, rows in groups(r):
        y = say(s, 22, y + 4, heading, 13, True)
        for index, row in enumerate(rows):
            end = beside(s, [row], y + 9, 22, 13) - 3
            s.box(12, y, 366, end - y, s.paper if index % 2 else s.panel)
            y = end
    return close(s, r, 22, y)


def rail(r: Receipt, family: str, dark: bool) -> Sheet:
    s = _screen(r, family, dark)
    y = opening(s, r, 24, 88)
    for heading, rows in groups(r):
        s.box(26, y + 4, 10, 10, r.accent, 5)
        end = above(s, rows, say(s, 50, y, heading, 14, True), 50, 316, 14)
        s.box(30, y + 20, 2, end - y - 20, s.rule)
        y = end + 6
    return close(s, r, 24, y)


def duo(r: Receipt, family: str, dark: bool) -> Sheet:
    s = _screen(r, family, dark)
    y = opening(s, r, 24, badge(s, r, 86), 0.5)
    for heading, rows in groups(r):
        s.line(y, 24)
        y = say(s, 24, y + 14, heading, 14, True)
        width = 342 if len(rows) == 1 else 162
        for start in range(0, len(rows), 2):
            pair = enumerate(rows[start : start + 2])
            y = max(above(s, [row], y, 24 + 180 * side, width, 14) for side, row in pair)
    return close(s, r, 24, y)
