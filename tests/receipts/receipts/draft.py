"""A receipt that is laid out and not yet saved."""

from dataclasses import dataclass
from random import Random

from .content import Receipt
from .files import Output
from .sheet import Sheet


@dataclass(frozen=True)
class Draft:
    receipt: Receipt
    sheet: Sheet
    output: Output
    rng: Random
    also_printed: tuple[str, ...] = ()

    def check(self) -> None:
        """Refuse clipped text, and a truth that the page does not show."""
        self.sheet.check()
        r = self.receipt
        printed = "".join(text.value for text in self.sheet.texts).replace(" ", "").lower()
        for value in (r.amount, r.when, *(value for _, value in r.references), *self.also_printed):
            if value.replace(" ", "").lower() not in printed:
                raise ValueError(f"not printed: {value}")
