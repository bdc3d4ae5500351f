"""Invent the values of one receipt."""

import string
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import Literal

from .methods import Method
from .words import DATES, WORDS

Status = Literal["completed", "pending", "scheduled", "failed"] | None
Row = tuple[str, str]

_ALPHABETS = {
    "#": string.digits,
    "@": string.ascii_uppercase,
    "?": string.ascii_uppercase + string.digits * 2,
    "^": string.ascii_letters + string.digits,
    "~": "0123456789abcdef",
}


@dataclass(frozen=True)
class Receipt:
    method: Method
    status: Status
    words: dict[str, str]
    values: dict[str, str]
    rows: dict[str, list[Row]]
    amount: str
    plain_amount: str
    when: str
    iso_time: str
    references: list[Row]
    clock: str
    accent: str

    @property
    def headline(self) -> str:
        return self.words[self.status or "title"]

    def pick(self, keys: str) -> list[Row]:
        """The labelled rows for space-separated keys; those the receipt lacks are left out."""
        return [row for key in keys.split() for row in self.rows[key]]


def fill(pattern: str, rng: Random) -> str:
    """Replace each sign in _ALPHABETS with a random character of its kind."""
    return "".join(rng.choice(_ALPHABETS[c]) if c in _ALPHABETS else c for c in pattern)


def money(cents: int, style: str) -> str:
    for sample, group, point in (
        ("1,234.56", ",", "."),
        ("1.234,56", ".", ","),
        ("1 234,56", " ", ","),
        ("1234.56", "", "."),
        ("1.234", ".", ""),
        ("1,234", ",", ""),
    ):
        if sample in style:
            whole = f"{cents // 100:,}".replace(",", group)
            return style.replace(sample, f"{whole}{point}{cents % 100:02}" if point else whole)
    raise ValueError(f"unknown money style: {style}")


def date(moment: datetime, style: str, language: str) -> str:
    month = WORDS[language]["months"].split()[moment.month - 1]
    half, dotted = ("AM", "a. m.") if moment.hour < 12 else ("PM", "p. m.")
    return moment.strftime(style).format(
        day=moment.day, month=month, mon=month[:3], MON=month[:3].upper(), half=half, dotted=dotted
    )


def invent(method: Method, status: Status, has_reference: bool, rng: Random) -> Receipt:
    def one(choices: str) -> str:
        return rng.choice(choices.split("|"))

    words = {key: one(choices) for key, choices in WORDS[method.language].items()}
    style = one(method.money)
    low, high = method.span
    step = 1000 if method.currency == "COP" else rng.choice((1, 5, 10))
    cents = rng.randint(low, high) // step * step * 100
    if "56" in style and method.currency != "COP" and rng.random() < 0.45:
        cents += rng.randint(1, 99)
    fee = cents * 3 // 1000 if "56" in style else max(100, cents // 20000 * 100)
    moment = datetime(2026, 1, 5, 7) + timedelta(
        days=rng.randrange(330), seconds=rng.randrange(57600)
    )
    dates = rng.choice(DATES.get(method.name, DATES[method.language]))
    iso_length = 19 if "%S" in dates else 16 if "%M" in dates else 10
    utc = moment - timedelta(hours=method.utc_offset)
    references = [
        (one(label), fill(one(pattern).format(d=moment, u=utc), rng))
        for label, pattern in method.references
        if has_reference
    ]
    values = {
        "amount": money(cents, style),
        "fee": money(fee, style),
        "total": money(cents + fee, style),
        "balance": money(rng.randint(low * 100, high * 300), style),
        "limit": money(high * 200, style),
        "date": date(moment, dates, method.language),
        "to": fill(one("@*** @***|@**** @. @*****"), rng),
        "from": fill("@*** @***", rng),
        "bank": one(WORDS[method.language]["banks"]),
        "note": words["memo"],
        "state": words[f"{status}_word"] if status else "",
        "due": date(moment + timedelta(days=3), dates, method.language)
        if status == "scheduled"
        else "",
    }
    rows = {key: [(words[key], value)] if value else [] for key, value in values.items()}
    for key, (label, pattern) in (("account", method.account), ("extra", method.extra)):
        values[key] = fill(one(pattern), rng)
        rows[key] = [(one(label), values[key])]
    rows["refs"] = references
    return Receipt(
        method=method,
        status=status,
        words=words,
        values=values,
        rows=rows,
        amount=values["amount"],
        plain_amount=f"{cents // 100}.{cents % 100:02}",
        when=values["date"],
        iso_time=moment.isoformat()[:iso_length],
        references=references,
        clock=f"{moment + timedelta(minutes=rng.randint(2, 25)):%H:%M}",
        accent=one("#0b4f9e|#6b2191|#0a7561|#b3202c|#1f2f5c|#b8500a"),
    )
