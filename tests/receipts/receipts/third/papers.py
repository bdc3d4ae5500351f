"""Documents and printed slips."""

from ..content import Receipt
from ..parts import WHITE, above, beside, inline
from ..sheet import Sheet
from .parts import close, groups, letterhead, say


def roll(r: Receipt, family: str, dark: bool) -> Sheet:
    s = Sheet(330, 380, family)
    y = say(
        s, 18, say(s, 18, 28, r.words["brand"], 14, True, 0.5), r.words["title"], 12, False, 0.5
    )
    for heading, rows in groups(r):
        y = s.centre(y, "-" * 34, 12)
        y = inline(s, rows, say(s, 18, y, heading, 12, True), 18, 12)
    return close(s, r, 18, y, 11)


def statement(r: Receipt, family: str, dark: bool) -> Sheet:
    """Tables with their labels along the top."""
    s, y = letterhead(r, family)
    for heading, rows in groups(r):
        y = say(s, 48, y, heading, 11, True)
        s.box(48, y, 499, 22, s.panel)
        width, end = 499 / len(rows), y
        for index, (label, value) in enumerate(rows):
            x = 52 + index * width
            s.text(x, y + 5, label, 9, bold=True, width=width - 8)
            end = max(end, s.text(x, y + 28, value, 10, width=width - 8))
        s.line(end + 6, 48)
        y = end + 24
    return close(s, r, 48, y, 9)


def halves(r: Receipt, family: str, dark: bool) -> Sheet:
    s, y = letterhead(r, family)
    end = y
    for index, (heading, rows) in enumerate(groups(r)):
        x, y = (304, y) if index % 2 else (48, end + 8)
        s.box(x, y, 243, 22, r.accent)
        s.text(x + 6, y + 4, heading, 10, WHITE, bold=True)
        end = max(end, above(s, rows, y + 30, x + 6, 232, 11))
    return close(s, r, 48, end, 9)


def memo(r: Receipt, family: str, dark: bool) -> Sheet:
    s, y = letterhead(r, family)
    for heading, rows in groups(r):
        y = say(s, 48, y, heading, 11, True)
        for label, value in rows:
            y = (
                max(s.text(66, y, f"{label}:", 10, width=170), s.text(245, y, value, 10, width=300))
                + 6
            )
        y += 12
    return close(s, r, 48, y + 20, 9)


def cells(r: Receipt, family: str, dark: bool) -> Sheet:
    s, y = letterhead(r, family)
    for heading, rows in groups(r):
        y = say(s, 48, y, heading, 11, True)
        for row in rows:
            end = beside(s, [row], y + 6, 56, 11) - 5
            s.box(48, y, 200, end - y, s.panel, 0, s.muted)
            s.box(248, y, 299, end - y, None, 0, s.muted)
            y = end
        y += 16
    return close(s, r, 48, y, 9)


def dotted(r: Receipt, family: str, dark: bool) -> Sheet:
    s = Sheet(595, 842, family)
    y = say(s, 60, say(s, 60, 56, r.words["brand"], 11), r.words["title"], 11)
    for heading, rows in groups(r):
        y = say(s, 60, say(s, 60, y, "=" * 66, 11), heading, 11)
        y = inline(s, [(label.ljust(22, "."), value) for label, value in rows], y, 60, 11)
    return close(s, r, 60, y, 10)
