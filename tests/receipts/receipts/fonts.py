"""Find and load the fonts."""

import sysconfig
from functools import cache
from pathlib import Path

from PIL import ImageFont

_SITE = Path(sysconfig.get_path("purelib"))
_DEJAVU = Path("/usr/share/fonts/truetype/dejavu")
_ROBOTO = _SITE / "font_roboto/files"
_SOURCE = _SITE / "font_source_sans_pro/files"
FONTS = {
    "roboto": _ROBOTO / "Roboto-Regular.ttf",
    "roboto-bold": _ROBOTO / "Roboto-Bold.ttf",
    "source": _SOURCE / "SourceSansPro-Regular.ttf",
    "source-bold": _SOURCE / "SourceSansPro-Bold.ttf",
    "sans": _DEJAVU / "DejaVuSans.ttf",
    "sans-bold": _DEJAVU / "DejaVuSans-Bold.ttf",
    "serif": _DEJAVU / "DejaVuSerif.ttf",
    "serif-bold": _DEJAVU / "DejaVuSerif-Bold.ttf",
    "mono": _DEJAVU / "DejaVuSansMono.ttf",
    "mono-bold": _DEJAVU / "DejaVuSansMono-Bold.ttf",
}


def require_fonts() -> None:
    for path in FONTS.values():
        if not path.is_file():
            raise SystemExit(
                f"Missing font {path}. Install Debian's fonts-dejavu-core, "
                "and requirements.txt in a virtual environment."
            )


@cache
def load(name: str, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONTS[name], size, layout_engine=ImageFont.Layout.BASIC)


def measure(value: str, name: str, size: float) -> float:
    return float(load(name, 200).getlength(value)) * size / 200
