"""The first set: its plan, shuffled and laid out."""

from collections.abc import Iterator
from random import Random

from .content import invent
from .draft import Draft
from .plan import PLAN

SEED = 7341


def drafts() -> Iterator[Draft]:
    cases = list(PLAN)
    Random(SEED).shuffle(cases)
    for number, case in enumerate(cases, 1):
        rng = Random(f"{SEED}/{number}")
        receipt = invent(case.method, case.status, case.has_reference, rng)
        yield Draft(receipt, case.layout(receipt, case.dark), case.output, rng)
