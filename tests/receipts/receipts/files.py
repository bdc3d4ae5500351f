"""Save a sheet in the form in which a buyer would send it."""

from enum import Enum
from io import BytesIO
from pathlib import Path
from random import Random

from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from .render import pixels, text_pdf
from .sheet import Sheet
from .wear import photograph, scan


class Output(Enum):
    PNG = ("screenshot", ".png", "sharp")
    JPEG = ("screenshot", ".jpg", "sharp")
    SMALL = ("screenshot", ".jpg", "recompressed")
    WEBP = ("screenshot", ".webp", "sharp")
    SCREEN = ("photo", ".jpg", "screen")
    PAPER = ("photo", ".jpg", "paper")
    PDF = ("pdf", ".pdf", "text")
    SCAN = ("scan", ".pdf", "image")

    @property
    def form(self) -> str:
        return self.value[0]


def _jpeg(image: Image.Image, quality: int) -> BytesIO:
    data = BytesIO()
    image.save(data, "JPEG", quality=quality)
    data.seek(0)
    return data


def write(sheet: Sheet, output: Output, stem: Path, rng: Random) -> Path:
    path = stem.with_suffix(output.value[1])
    if output is Output.PDF:
        text_pdf(sheet, path)
    elif output is Output.SCAN:
        image = scan(pixels(sheet, rng.choice((150, 200)) / 72), rng)
        canvas = Canvas(str(path), (sheet.width, sheet.height), invariant=True)
        canvas.drawImage(ImageReader(_jpeg(image, 55)), 0, 0, sheet.width, sheet.height)
        canvas.save()
    elif output in (Output.SCREEN, Output.PAPER):
        photograph(pixels(sheet, 2), output is Output.SCREEN, rng).save(
            path, quality=rng.randint(60, 80)
        )
    elif output is Output.SMALL:
        image = Image.open(_jpeg(pixels(sheet, 2), 70))
        k = rng.uniform(0.54, 0.7)
        image.resize((int(image.width * k), int(image.height * k))).save(
            path, quality=rng.randint(38, 55)
        )
    else:
        scale = 1.5 if sheet.width > 600 else rng.choice((720, 828, 1080)) / sheet.width
        pixels(sheet, scale).save(path, quality=78)
    return path
