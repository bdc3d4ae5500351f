"""Pieces that the second set's layouts share. Most take a y and return the y below what they drew."""

from ..content import Receipt, Row
from ..sheet import Sheet


def groups(r: Receipt) -> list[tuple[str, list[Row]]]:
    return [(r.words[key], rows) for key, rows in r.rows.items()]


def every_row(r: Receipt) -> list[Row]:
    return [row for rows in r.rows.values() for row in rows]


def tone(r: Receipt) -> str:
    return {"completed": "#1b8549", "failed": "#c93030"}.get(r.status or "", "#a86a00")


def left(
    s: Sheet, x: float, y: float, value: str, size: float, colour: str = "", *, bold: bool = False
) -> float:
    """A paragraph between equal margins, which takes no room if it is empty."""
    if not value:
        return y
    return s.text(x, y, value, size, colour, bold=bold, width=s.width - 2 * x) + size * 0.45


def middle(
    s: Sheet, y: float, value: str, size: float, colour: str = "", *, bold: bool = False
) -> float:
    return s.centre(y, value, size, colour, bold=bold) + size * 0.4 if value else y


def tabbed(
    s: Sheet, rows: list[Row], y: float, x: float, tab: float, end: float, size: float
) -> float:
    """Labels at x, and bold values from a tab stop."""
    for label, value in rows:
        below = s.text(x, y, label, size, s.muted, width=tab - x - 8)
        y = max(below, s.text(tab, y, value, size, bold=True, width=end - tab)) + size * 0.6
    return y


def spread(s: Sheet, rows: list[Row], y: float, x: float, size: float, gap: float) -> float:
    """Labels at the left margin and values at the right one, or below if there is no room."""
    for label, value in rows:
        s.text(x, y, label, size, s.muted)
        if (
            len(label + value) * size * (0.62 if s.family in ("mono", "sans") else 0.54)
            > s.width - 2 * x
        ):
            y += size * 1.4
        y = s.text(s.width - x, y, value, size, align=1, width=s.width - 2 * x) + gap
    return y


def close(s: Sheet, r: Receipt, y: float, least: int = 780) -> Sheet:
    """End a screen with its small print."""
    s.height = max(least, int(middle(s, y + 14, r.words["foot"], 12.5, s.muted) + 44))
    if least:
        s.box(s.width / 2 - 60, s.height - 14, 120, 4, s.muted, 2)
    return s
