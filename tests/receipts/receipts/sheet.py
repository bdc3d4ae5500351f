"""A page as a list of shapes and texts, which can become pixels or a PDF."""

from dataclasses import dataclass
from itertools import combinations

from .fonts import measure


@dataclass(frozen=True)
class Text:
    x: float
    y: float  # the top; the baseline is one size below
    value: str
    font: str
    size: float
    colour: str

    @property
    def right(self) -> float:
        return self.x + measure(self.value, self.font, self.size)


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    fill: str | None
    radius: float
    outline: str | None


class Sheet:
    def __init__(self, width: int, height: int, family: str, dark: bool = False) -> None:
        self.width, self.height, self.family, self.dark = width, height, family, dark
        self.paper, self.panel, self.rule, self.muted, self.ink = (
            ("#111317", "#22252c", "#3a3e47", "#a2a7b1", "#f1f2f4")
            if dark
            else ("#ffffff", "#f0f2f5", "#d5d8de", "#686d77", "#17191d")
        )
        self.texts: list[Text] = []
        self.boxes: list[Box] = []
        self.strokes: list[tuple[list[tuple[float, float]], str]] = []

    def box(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        fill: str | None,
        radius: float = 0,
        outline: str | None = None,
    ) -> None:
        self.boxes.append(Box(x, y, width, height, fill, radius, outline))

    def line(self, y: float, margin: float, colour: str = "") -> None:
        self.box(margin, y, self.width - 2 * margin, 0.7, colour or self.rule)

    def text(
        self,
        x: float,
        y: float,
        value: str,
        size: float,
        colour: str = "",
        *,
        bold: bool = False,
        align: float = 0,
        width: float = 0,
    ) -> float:
        """Write wrapped text, and return the y below it. `align` is 0 (left), 0.5 or 1 (right)."""
        font = self.family + ("-bold" if bold else "")
        for line in _wrap(value, font, size, width or self.width - 32):
            left = x - align * measure(line, font, size)
            self.texts.append(Text(left, y, line, font, size, colour or self.ink))
            y += size * 1.35
        return y

    def centre(
        self, y: float, value: str, size: float, colour: str = "", *, bold: bool = False
    ) -> float:
        return self.text(
            self.width / 2, y, value, size, colour, bold=bold, align=0.5, width=self.width - 70
        )

    def check(self) -> None:
        """Refuse clipped or overlapping text."""
        for t in self.texts:
            if t.x < 2 or t.right > self.width - 2 or t.y + t.size * 1.3 > self.height:
                raise ValueError(f"clipped: {t.value}")
        for a, b in combinations(self.texts, 2):
            if (
                a.x < b.right
                and b.x < a.right
                and a.y < b.y + b.size * 1.1
                and b.y < a.y + a.size * 1.1
            ):
                raise ValueError(f"overlap: {a.value} / {b.value}")


def _wrap(value: str, font: str, size: float, width: float) -> list[str]:
    lines = [""]
    for word in value.split(" "):
        joined = f"{lines[-1]} {word}".strip()
        if measure(joined, font, size) <= width:
            lines[-1] = joined
            continue
        if lines[-1]:
            lines.append("")
        for character in word:
            if measure(lines[-1] + character, font, size) > width:
                lines.append("")
            lines[-1] += character
    return lines
