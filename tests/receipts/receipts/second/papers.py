"""Layouts of bank documents and printed slips. Paper is never dark."""

from ..content import Receipt
from ..parts import WHITE, above
from ..sheet import Sheet
from .parts import every_row, groups, left, middle, spread, tabbed


def till(r: Receipt, family: str, _dark: bool) -> Sheet:
    s = Sheet(310, 0, family)
    s.muted = s.ink = "#38383f"
    y = middle(s, middle(s, 34, r.words["brand"], 15, bold=True), r.words["lead"], 11)
    y = middle(s, y + 4, r.words["title"], 13, bold=True)
    for _, rows in groups(r):
        y = spread(s, rows, middle(s, y + 2, "* " * 15, 12), 18, 12, 2)
    s.height = int(middle(s, y + 16, r.words["foot"], 10.5) + 40)
    return s


def advice(r: Receipt, family: str, _dark: bool) -> Sheet:
    """Half a page, with each group's labels in a strip above its values."""
    s = Sheet(640, 440, family)
    s.text(34, 28, r.words["brand"], 17, r.accent, bold=True)
    s.text(606, 34, r.words["title"], 11, bold=True, align=1)
    y = left(s, 34, 68, r.words["lead"], 10.5) + 10
    for _, rows in groups(r):
        s.box(34, y, 572, 20, s.panel)
        s.box(34, y, 572, 54, None, outline=s.muted)
        for index, (label, value) in enumerate(rows):
            x = 34 + (index + 0.5) * 572 / len(rows)
            s.text(x, y + 3, label, 9.5, bold=True, align=0.5)
            s.text(x, y + 28, value, 11, align=0.5)
        y += 64
    left(s, 34, 390, r.words["foot"], 9, s.muted)
    return s


def certificate(r: Receipt, family: str, _dark: bool) -> Sheet:
    s = Sheet(612, 792, family)
    s.box(30, 30, 552, 732, None, outline=r.accent)
    y = middle(
        s, middle(s, 70, r.words["brand"], 20, r.accent, bold=True) + 24, r.words["title"], 13
    )
    y = tabbed(s, every_row(r), left(s, 72, y + 26, r.words["lead"], 11.5) + 20, 72, 240, 545, 10.5)
    s.line(y + 90, 210, s.ink)
    middle(s, y + 96, r.words["brand"], 10)
    left(s, 72, 690, r.words["foot"], 9, s.muted)
    return s


def printout(r: Receipt, family: str, _dark: bool) -> Sheet:
    """A web page printed from a browser."""
    s = Sheet(595, 842, family)
    s.text(26, 16, r.words["lead"], 9)
    s.text(26, 812, "https://online.bank.example/print", 9)
    s.text(569, 812, "1/1", 9, align=1)
    y = left(
        s, 60, left(s, 60, 64, r.words["brand"], 21, r.accent, bold=True), r.words["title"], 15
    )
    for heading, rows in groups(r):
        y = left(s, 60, y + 14, heading, 12, r.accent, bold=True)
        s.line(y - 2, 60)
        y = tabbed(s, rows, y + 8, 60, 230, 545, 11.5)
    left(s, 60, y + 28, r.words["foot"], 9.5, s.muted)
    return s


def form(r: Receipt, family: str, _dark: bool) -> Sheet:
    """Numbered sections of two columns."""
    s = Sheet(595, 842, family)
    s.box(0, 0, 595, 86, r.accent)
    left(
        s, 44, left(s, 44, 20, r.words["brand"], 18, WHITE, bold=True), r.words["title"], 12, WHITE
    )
    y = left(s, 44, 104, r.words["lead"], 11)
    for number, (heading, rows) in enumerate(groups(r), 1):
        s.box(44, y + 8, 507, 22, s.panel)
        s.text(52, y + 11, f"{number}. {heading}", 11, bold=True)
        y += 40
        for start in range(0, len(rows), 2):
            y = max(
                above(s, [row], y, 52 + 250 * i, 244, 12) for i, row in enumerate(rows[start:][:2])
            )
    left(s, 44, y + 30, r.words["foot"], 9.5, s.muted)
    return s


def invoice(r: Receipt, family: str, _dark: bool) -> Sheet:
    """Details first, and the sums, which are the last group, at the right."""
    s = Sheet(595, 842, family)
    s.text(545, 50, r.words["brand"], 22, bold=True, align=1)
    y = left(s, 50, left(s, 50, 100, r.words["title"], 19), r.words["lead"], 11, s.muted) + 14
    *details, (_, sums) = groups(r)
    for heading, rows in details:
        s.line(y, 50, s.ink)
        s.text(50, y + 12, heading, 12, bold=True)
        y = above(s, rows, y + 12, 210, 335, 11.5) + 4
    s.line(y, 50, s.ink)
    for label, value in sums:
        s.text(420, y + 14, label, 11.5, align=1)
        y = s.text(545, y + 14, value, 11.5, bold=True, align=1) - 6
    left(s, 50, 770, r.words["foot"], 9, s.muted)
    return s


def teletype(r: Receipt, family: str, _dark: bool) -> Sheet:
    s = Sheet(595, 842, family)
    y = 46.0
    for key in ("brand", "lead", "title"):
        y = s.text(50, y, r.words[key], 11)
    for heading, rows in groups(r):
        y = s.text(50, y, "-" * 54, 11)
        y = s.text(50, y, heading, 11) if heading else y
        for label, value in rows:
            s.text(50, y, label, 11)
            y = s.text(407, y, value, 11, align=1)
    s.text(50, s.text(50, y, "=" * 54, 11), r.words["foot"], 11, width=358)
    return s
