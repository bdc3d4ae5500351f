"""Text messages, mail and web pages."""

from ..content import Receipt
from ..parts import WHITE, above, beside, phone
from ..sheet import Sheet
from .parts import close, groups, opening, say


def thread(r: Receipt, family: str, dark: bool) -> Sheet:
    """Each group is a message, under its heading."""
    s = phone(r, family, dark)
    s.text(24, 42, f"‹  {r.words['brand']}", 18, bold=True)
    s.line(78, 0)
    y = 110.0
    for heading, rows in groups(r):
        top = s.centre(y, heading, 11, s.muted) + 8
        y = top + 12
        for label, value in rows:
            y = s.text(28, y, f"{label}: {value}" if value else label, 15, width=280)
        s.box(14, top, 308, y - top + 12, s.panel, 18)
        y += 40
    s.height = int(y) + 160
    return close(s, r, 24, y + 80)


def email(r: Receipt, family: str, dark: bool) -> Sheet:
    s = phone(r, family, dark)
    y = say(s, 18, 50, r.words["title"], 19)
    s.box(18, y, 34, 34, r.accent, 17)
    s.text(62, y + 7, r.words["brand"], 14, bold=True)
    top = y + 52
    y = say(s, 32, say(s, 32, top + 20, r.words["big"], 23, True), r.words["lead"], 14) + 8
    for heading, rows in groups(r):
        y = beside(s, rows, say(s, 32, y, heading, 14, True), 32, 13)
    s.box(16, top, 358, y - top, None, 4, s.rule)
    return close(s, r, 24, y, 11)


def desktop(r: Receipt, family: str, dark: bool) -> Sheet:
    s = Sheet(860, 500, family, dark)
    s.box(0, 0, 860, 52, r.accent)
    s.text(28, 14, r.words["brand"], 18, WHITE, bold=True)
    top = y = opening(s, r, 44, 76)
    width = 788 / len(r.rows)
    for index, (heading, rows) in enumerate(groups(r)):
        x = 44 + index * width
        y = max(y, above(s, rows, s.text(x, top + 12, heading, 15, bold=True) + 10, x, width - 24))
    s.box(28, top, 804, y - top, s.panel, 6)
    return close(s, r, 44, y)
