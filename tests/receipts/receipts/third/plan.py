"""The third set: its scripts, shuffled and laid out."""

import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from ..content import Receipt
from ..draft import Draft
from ..files import Output
from ..second.content import invent
from ..second.script import Script
from ..sheet import Sheet
from . import apps, messages, papers

SEED = 55803
LAYOUTS: dict[str, Callable[[Receipt, str, bool], Sheet]] = {
    layout.__name__: layout
    for layout in (
        *(apps.banner, apps.activity, apps.strip, apps.voucher, apps.splash),
        *(apps.modal, apps.zebra, apps.rail, apps.duo),
        *(messages.thread, messages.email, messages.desktop),
        *(papers.roll, papers.statement, papers.halves, papers.memo, papers.cells, papers.dotted),
    )
}


def _scripts() -> Iterator[Script]:
    for path in sorted((Path(__file__).parent / "scripts").glob("*.toml")):
        shared = tomllib.loads(path.read_text(encoding="utf-8"))
        for table in shared.pop("receipt"):
            yield Script(**(shared | table))


def drafts() -> Iterator[Draft]:
    scripts = list(_scripts())
    Random(SEED).shuffle(scripts)
    for number, script in enumerate(scripts, 1):
        rng = Random(f"{SEED}/{number}")
        r = invent(script, rng)
        layout, output, family, *options = script.look.split()
        cells = (cell for rows in r.rows.values() for row in rows for cell in row)
        wording = (r.values["time"], *r.words.values(), *cells)
        yield Draft(r, LAYOUTS[layout](r, family, "dark" in options), Output[output], rng, wording)
