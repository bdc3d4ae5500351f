"""The second set: its scripts, shuffled and laid out."""

from collections.abc import Callable, Iterator
from random import Random

from ..content import Receipt
from ..draft import Draft
from ..files import Output
from ..sheet import Sheet
from . import apps, messages, papers
from .content import invent
from .script import load

SEED = 90217
LAYOUTS: dict[str, Callable[[Receipt, str, bool], Sheet]] = {
    "drawer": apps.drawer,
    "cards": apps.cards,
    "stub": apps.stub,
    "parties": apps.parties,
    "pill": apps.pill,
    "steps": apps.steps,
    "shared": apps.shared,
    "captions": apps.captions,
    "fields": apps.fields,
    "chat": messages.chat,
    "alert": messages.alert,
    "inbox": messages.inbox,
    "portal": messages.portal,
    "till": papers.till,
    "advice": papers.advice,
    "certificate": papers.certificate,
    "printout": papers.printout,
    "form": papers.form,
    "invoice": papers.invoice,
    "teletype": papers.teletype,
}


def drafts() -> Iterator[Draft]:
    scripts = load()
    Random(SEED).shuffle(scripts)
    for number, script in enumerate(scripts, 1):
        rng = Random(f"{SEED}/{number}")
        r = invent(script, rng)
        layout, output, family, *options = script.look.split()
        cells = (cell for rows in r.rows.values() for row in rows for cell in row)
        wording = (r.values["time"], *r.words.values(), *cells)
        yield Draft(r, LAYOUTS[layout](r, family, "dark" in options), Output[output], rng, wording)
