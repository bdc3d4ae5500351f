"""Pieces that layouts share. Most take a y and return the y below what they drew."""

from .content import Receipt, Row
from .sheet import Sheet

WHITE = "#ffffff"


def phone(r: Receipt, family: str, dark: bool, band: float = 0) -> Sheet:
    """A phone screen with its status bar, and a coloured band of the given height."""
    s = Sheet(390, 800, family, dark)
    if band:
        s.box(0, 0, 390, band, r.accent)
    ink = WHITE if band else s.ink
    s.text(18, 7, r.clock, 12, ink, bold=True)
    s.text(346, 7, f"4G {30 + int(r.clock[-2:])}%", 11, ink, align=1)
    s.box(352, 10, 20, 10, ink, 2)
    return s


def badge(s: Sheet, r: Receipt, y: float) -> float:
    if r.status is None:
        return y
    colour, points = {
        "completed": ("#1d9e58", [(-11, 0), (-3, 8), (12, -9)]),
        "failed": ("#d23434", [(-9, -9), (9, 9), (0, 0), (9, -9), (-9, 9)]),
    }.get(r.status, ("#dd9400", [(0, -13), (0, 1), (9, 7)]))
    s.box(s.width / 2 - 24, y, 48, 48, colour, 24)
    s.strokes.append(([(s.width / 2 + a, y + 24 + b) for a, b in points], WHITE))
    return y + 58


def button(s: Sheet, r: Receipt, y: float) -> Sheet:
    """Close the screen with a button."""
    y = max(y + 16, 700)
    s.box(24, y, s.width - 48, 44, r.accent, 22)
    s.centre(y + 11, r.words["share"], 15, WHITE, bold=True)
    s.height = int(y + 72)
    return s


def above(
    s: Sheet, rows: list[Row], y: float, x: float = 24, width: float = 0, size: float = 15
) -> float:
    for label, value in rows:
        y = s.text(x, y, label, size * 0.82, s.muted)
        y = s.text(x, y + 1, value, size, width=width or s.width - 2 * x) + size * 0.8
    return y


def beside(
    s: Sheet, rows: list[Row], y: float, x: float = 24, size: float = 14, ruled: bool = False
) -> float:
    room = s.width - 2 * x
    for label, value in rows:
        left = s.text(x, y, label, size, s.muted, width=room * 0.39)
        y = max(left, s.text(s.width - x, y, value, size, align=1, width=room * 0.59)) + size
        if ruled:
            s.line(y - size / 2, x)
    return y


def inline(s: Sheet, rows: list[Row], y: float, x: float, size: float, width: float = 0) -> float:
    for label, value in rows:
        y = s.text(x, y, f"{label}: {value}", size, width=width or s.width - 2 * x) + size * 0.3
    return y


def panel(s: Sheet, rows: list[Row], y: float) -> float:
    if not rows:
        return y
    end = beside(s, rows, y + 14, 30, 13)
    s.box(16, y, s.width - 32, end - y, s.panel, 14)
    return end + 12
