"""Invent the values of one script, and put them into its wording."""

import re
from datetime import datetime, timedelta
from random import Random

from ..content import Receipt, Row, date, fill, money
from ..methods import Method
from .script import Script

_WEEKDAYS = {
    "es": "lunes martes miércoles jueves viernes sábado domingo",
    "pt": "segunda-feira terça-feira quarta-feira quinta-feira sexta-feira sábado domingo",
    "en": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
}
_ACCENTS = ("#00639b", "#7a1fa2", "#00796b", "#c2185b", "#283593", "#bf4a0c", "#2e6b30", "#37474f")


def _date(moment: datetime, style: str, language: str) -> str:
    weekday = _WEEKDAYS[language].split()[moment.weekday()]
    for name, value in (
        ("{weekday}", weekday.capitalize()),
        ("{wd}", weekday[:3].capitalize()),
        ("{hour}", str(moment.hour % 12 or 12)),
        ("{m}", str(moment.month)),
        ("{pm}", "am" if moment.hour < 12 else "pm"),
    ):
        style = style.replace(name, value)
    return date(moment, style, language)


def _cents(script: Script, rng: Random) -> int:
    step = 500 if script.currency in ("COP", "ARS") else rng.choice((1, 1, 10))
    cents = rng.randint(*script.span) // step * step * 100
    has_cents = "56" in script.money and script.currency not in ("COP", "KES", "CUP")
    return cents + (rng.randint(1, 99) if has_cents and rng.random() < 0.5 else 0)


def invent(script: Script, rng: Random) -> Receipt:
    cents, balance = _cents(script, rng), rng.randint(script.span[0] * 50, script.span[1] * 400)
    moment = datetime(2026, 1, 8, 7) + timedelta(
        days=rng.randrange(335), seconds=rng.randrange(56000)
    )
    utc = moment - timedelta(hours=script.utc_offset)
    day, _, hour = script.when.partition("|")
    references = [fill(pattern.format(d=moment, u=utc), rng) for pattern in script.refs]
    sums = {
        "amount": cents,
        "fee": script.fee,
        "total": cents + script.fee,
        "balance": balance,
        "before": balance + cents + script.fee,
        "other": _cents(script, rng) // 300 * 100,
        "zero": 0,
    }
    values = {
        **{name: money(value, script.money) for name, value in sums.items()},
        **{f"r{index}": value for index, value in enumerate(references)},
        "foreign": money(
            round(cents / script.rate), "1,234.56" if script.language == "en" else "1.234,56"
        ),
        "date": _date(moment, day, script.language),
        "time": _date(moment, hour, script.language),
        "due": _date(moment + timedelta(days=rng.randint(1, 4)), day, script.language),
        "to": fill(rng.choice(("@**** @*****", "@*** @*** @.", "@. @******")), rng),
        "me": fill("@***** @***", rng),
    }

    def say(wording: str) -> str:
        return re.sub(r"<(.+?)>", lambda match: fill(match[1], rng), wording).format(**values)

    words = {key: say(getattr(script, key)) for key in ("brand", "title", "big", "lead", "foot")}
    rows: dict[str, list[Row]] = {}
    for index, group in enumerate(script.body):
        heading, _, cells = say(group).rpartition(" >> ")
        words[str(index)] = heading
        rows[str(index)] = [
            (a, b) for a, _, b in (cell.partition("=") for cell in cells.split("; "))
        ]
    span, blank = (script.span[0], script.span[1]), ("", "")
    return Receipt(
        method=Method(
            script.method, script.language, script.currency, script.money, span, (), blank, blank
        ),
        status=script.status,
        words=words,
        values=values,
        rows=rows,
        amount=values["amount"],
        plain_amount=f"{cents // 100}.{cents % 100:02}",
        when=values["date"],
        iso_time=moment.isoformat()[
            : 19 if "%S" in script.when else 16 if "%M" in script.when else 10
        ],
        references=[("", value) for value in references],
        clock=f"{moment + timedelta(minutes=rng.randint(1, 40)):%H:%M}",
        accent=rng.choice(_ACCENTS),
    )
