"""Pieces that the third set's layouts share."""

from collections.abc import Iterator

from ..content import Receipt, Row
from ..sheet import Sheet


def groups(r: Receipt) -> Iterator[tuple[str, list[Row]]]:
    return ((r.words[key], rows) for key, rows in r.rows.items())


def say(
    s: Sheet, x: float, y: float, value: str, size: float, bold: bool = False, align: float = 0
) -> float:
    """A paragraph between margins of x, if there is one."""
    if not value:
        return y
    room = s.width - 2 * x
    return s.text(x + room * align, y, value, size, bold=bold, align=align, width=room) + size * 0.5


def opening(s: Sheet, r: Receipt, x: float, y: float, align: float = 0) -> float:
    y = say(s, x, y, r.words["title"], 20, True, align)
    y = say(s, x, y, r.words["big"], 30, True, align)
    return say(s, x, y, r.words["lead"], 14, False, align) + 10


def close(s: Sheet, r: Receipt, x: float, y: float, size: float = 12) -> Sheet:
    """The small print; the sheet grows to hold it."""
    y = s.text(x, y + 14, r.words["foot"], size, s.muted, width=s.width - 2 * x)
    s.height = max(s.height, int(y + 30))
    return s


def letterhead(r: Receipt, family: str) -> tuple[Sheet, float]:
    s = Sheet(595, 842, family)
    s.text(48, 44, r.words["brand"], 17, r.accent, bold=True)
    s.line(74, 48, r.accent)
    return s, say(s, 48, say(s, 48, 92, r.words["title"], 13, True), r.words["lead"], 10) + 12
