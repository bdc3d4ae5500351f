"""Layouts of text messages, system alerts, mail and web banking."""

from ..content import Receipt
from ..parts import WHITE, above, phone
from ..sheet import Sheet
from .parts import every_row, groups, left, middle, spread, tabbed, tone


def chat(r: Receipt, family: str, dark: bool) -> Sheet:
    """Each group is a message, under its heading."""
    s = phone(r, family, dark)
    s.box(173, 36, 44, 44, s.rule, 22)
    y = middle(s, 84, r.words["brand"], 13) + 8
    s.line(y, 0)
    for heading, rows in groups(r):
        y = top = middle(s, y + 18, heading, 12, s.muted) + 14
        for row in rows:
            y = s.text(28, y, " ".join(row), 16, width=280)
        s.box(14, top - 10, 308, y - top + 20, s.panel, 18)
        y += 12
    middle(s, 740, r.words["foot"], 13, s.muted)
    return s


def alert(r: Receipt, family: str, dark: bool) -> Sheet:
    s = phone(r, family, dark, 800)
    s.text(20, 44, r.words["brand"], 19, WHITE)
    for top in range(100, 760, 62):
        s.box(18, top, 354, 46, "#6c727d", 6)
    y = middle(s, 232, r.words["title"], 17, bold=True)
    for line in (r.words["lead"], *(" ".join(row) for row in every_row(r))):
        y = s.text(195, y + 3, line, 14.5, align=0.5, width=280)
    s.box(36, 210, 318, y - 140, s.paper, 14)
    s.line(y + 20, 36)
    middle(s, y + 33, r.words["foot"], 16, "#2f86e8", bold=True)
    return s


def inbox(r: Receipt, family: str, dark: bool) -> Sheet:
    s = Sheet(640, 0, family, dark)
    y = left(s, 24, 20, r.words["title"], 21)
    s.text(24, y, f"{r.words['brand']} <info@mail.example>", 13, s.muted)
    s.line(y + 32, 0)
    top = y + 52
    y = left(s, 100, top + 22, r.words["brand"], 19, bold=True)
    y = left(s, 100, left(s, 100, y + 4, r.words["big"], 26), r.words["lead"], 15)
    y = spread(s, every_row(r), y + 12, 100, 14.5, 11)
    y = left(s, 100, y + 12, r.words["foot"], 12, s.muted) + 16
    s.box(72, top, 496, y - top, s.panel, 6)
    s.height = int(y + 28)
    return s


def portal(r: Receipt, family: str, dark: bool) -> Sheet:
    """Web banking, with a column for each group."""
    s = Sheet(860, 540, family, dark)
    s.box(0, 0, 860, 38, s.panel)
    s.box(90, 7, 680, 24, s.paper, 12)
    s.text(108, 10, "https://online.bank.example/", 13, s.muted)
    s.text(30, 54, r.words["brand"], 22, r.accent, bold=True)
    s.text(830, 62, r.words["lead"], 14, s.muted, align=1)
    s.box(30, 104, 800, 46, tone(r), 4)
    s.text(48, 115, r.words["title"], 18, WHITE, bold=True)
    width = 800 / len(r.rows)
    for index, (heading, rows) in enumerate(groups(r)):
        x = 30 + index * width
        s.text(x, 172, heading, 16, bold=True)
        s.box(x, 200, width - 20, 1, s.rule)
        if len(r.rows) > 2:
            above(s, rows, 214, x, width - 20, 16)
        else:
            tabbed(s, rows, 214, x, x + 150, x + width - 20, 15)
    left(s, 30, 494, r.words["foot"], 13, s.muted)
    return s
