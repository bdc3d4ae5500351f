"""What a camera or a scanner does to a page."""

import math
from random import Random

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps

BICUBIC = Image.Resampling.BICUBIC


def _clouds(
    size: tuple[int, int], cells: tuple[int, int], low: int, high: int, rng: Random
) -> Image.Image:
    data = bytes(rng.randint(low, high) for _ in range(cells[0] * cells[1]))
    return Image.frombytes("L", cells, data).resize(size, BICUBIC).convert("RGB")


def _grain(image: Image.Image, strength: float, rng: Random) -> Image.Image:
    noise = Image.frombytes("L", image.size, rng.randbytes(image.width * image.height))
    return Image.blend(image, noise.convert(image.mode), strength)


def _in_bezel(page: Image.Image) -> Image.Image:
    """A lit screen: faint scan lines, and the device around it."""
    lines = Image.new("L", (1, page.height))
    lines.putdata([round(247 + 8 * math.sin(y * 1.3)) for y in range(page.height)])
    lit = ImageChops.multiply(page, lines.resize(page.size).convert("RGB"))
    device = Image.new("RGBA", (page.width + 56, page.height + 110))
    ImageDraw.Draw(device).rounded_rectangle(
        (0, 0, device.width - 1, device.height - 1), 50, "#0b0b0d"
    )
    device.paste(lit, (28, 55))
    return device


def photograph(page: Image.Image, screen: bool, rng: Random) -> Image.Image:
    thing = _in_bezel(page) if screen else page.convert("RGBA")
    thing = ImageOps.expand(thing, max(thing.size) // 14, (0, 0, 0, 0))
    w, h = thing.size
    px, py = rng.uniform(-0.09, 0.09) / w, rng.uniform(-0.12, 0.12) / h
    cx, cy = w / 2, h / 2
    shift = px * cx + py * cy  # a tilt about the centre
    tilt = (1 + cx * px, cx * py, -cx * shift, cy * px, 1 + cy * py, -cy * shift, px, py)
    thing = thing.transform(
        (w, h), Image.Transform.PERSPECTIVE, [v / (1 - shift) for v in tilt], BICUBIC
    )
    thing = thing.rotate(rng.choice((-1, 1)) * rng.uniform(2, 12), BICUBIC, expand=True)
    thing = ImageOps.expand(thing.crop(thing.getbbox()), 60, (0, 0, 0, 0))
    desk = Image.new("RGB", thing.size, rng.choice(("#8a6240", "#59616b", "#b9ad98", "#3d4a3f")))
    scene = ImageChops.multiply(desk, _clouds(desk.size, (7, 130), 185, 255, rng))
    scene.paste(thing, (0, 0), thing)
    scene = ImageChops.multiply(
        scene, Image.new("RGB", scene.size, "#eef4ff" if screen else "#fff6e4")
    )
    scene = ImageChops.multiply(scene, _clouds(scene.size, (3, 3), 155, 255, rng))
    scene = ImageChops.screen(scene, _clouds(scene.size, (3, 4), 0, 42, rng))
    scene = scene.filter(ImageFilter.GaussianBlur(rng.uniform(0.6, 1.3)))
    scene.thumbnail((rng.choice((1600, 2000)),) * 2)
    return _grain(scene, 0.05, rng)


def scan(page: Image.Image, rng: Random) -> Image.Image:
    grey = page.convert("L").rotate(rng.uniform(-2, 2), BICUBIC, fillcolor=235)
    draw = ImageDraw.Draw(grey)
    for _ in range(120):
        x, y = rng.randrange(grey.width), rng.randrange(grey.height)
        draw.ellipse((x, y, x + 2, y + 2), rng.randint(70, 190))
    return _grain(grey.filter(ImageFilter.GaussianBlur(0.7)), 0.06, rng)
