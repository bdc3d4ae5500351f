"""Turn a sheet into pixels, or into a PDF with text."""

from pathlib import Path

from PIL import Image, ImageDraw
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from .fonts import FONTS, load
from .sheet import Sheet


def pixels(s: Sheet, k: float) -> Image.Image:
    image = Image.new("RGB", (round(s.width * k), round(s.height * k)), s.paper)
    draw = ImageDraw.Draw(image)
    for b in s.boxes:
        corners = [round(v * k) for v in (b.x, b.y, b.x + b.width, b.y + b.height)]
        draw.rounded_rectangle(corners, int(b.radius * k), b.fill, b.outline, round(k * 0.7))
    for points, colour in s.strokes:
        draw.line([(x * k, y * k) for x, y in points], colour, round(3 * k), "curve")
    for t in s.texts:
        draw.text((t.x * k, (t.y + t.size) * k), t.value, t.colour, load(t.font, t.size * k), "ls")
    return image


def text_pdf(s: Sheet, path: Path) -> None:
    for name in sorted({t.font for t in s.texts} - set(pdfmetrics.getRegisteredFontNames())):
        pdfmetrics.registerFont(TTFont(name, str(FONTS[name])))
    canvas = Canvas(str(path), (s.width, s.height), invariant=True)
    canvas.setLineWidth(0.6)
    for b in s.boxes:
        canvas.setFillColor(b.fill or s.paper)
        canvas.setStrokeColor(b.outline or s.paper)
        bottom = s.height - b.y - b.height
        canvas.roundRect(
            b.x, bottom, b.width, b.height, b.radius, int(bool(b.outline)), int(bool(b.fill))
        )
    for t in s.texts:
        canvas.setFillColor(t.colour)
        canvas.setFont(t.font, t.size)
        canvas.drawString(t.x, s.height - t.y - t.size, t.value)
    canvas.save()
