"""Layouts of bank documents and printed slips. Paper is never dark."""

from .content import Receipt
from .parts import WHITE, above, beside, inline
from .sheet import Sheet


def _page(r: Receipt, family: str) -> Sheet:
    s = Sheet(595, 842, family)
    s.text(48, 44, r.words["banks"], 18, r.accent, bold=True)
    s.text(547, 52, r.method.name, 11, s.muted, align=1)
    s.line(78, 48, r.accent)
    s.text(
        48,
        s.text(48, 770, r.words["small"], 8.5, s.muted, width=499),
        r.words["help"],
        8.5,
        s.muted,
    )
    return s


def slip(r: Receipt, _dark: bool) -> Sheet:
    s = Sheet(340, 0, "mono")
    s.muted = s.ink = "#303036"
    y = s.centre(26, r.words["banks"].upper(), 15, bold=True)
    y = s.centre(y, r.method.name.upper(), 12)
    for keys in ("date due to account extra", "amount fee total"):
        y = s.text(18, y + 4, "-" * 42, 12)
        y = beside(s, [(label.upper(), value) for label, value in r.pick(keys)], y + 4, 18, 12)
    for label, value in r.references:
        y = s.text(18, s.text(18, y, label.upper(), 12), value, 12) + 6
    y = s.centre(y + 12, r.headline.upper(), 13, bold=True)
    s.height = int(s.centre(y + 12, r.words["help"], 10) + 34)
    return s


def letter(r: Receipt, _dark: bool) -> Sheet:
    s = _page(r, "serif")
    y = s.text(48, 130, r.words["dear"], 11)
    body = r.words["letter"].format(amount=r.amount, payee=r.values["to"], when=r.when)
    y = s.text(48, y + 14, body, 11, width=499)
    y = inline(s, r.pick("state due account extra refs fee total"), y + 22, 76, 11)
    s.text(48, y + 40, r.words["banks"], 11)
    return s


def table(r: Receipt, _dark: bool) -> Sheet:
    s = _page(r, "sans")
    y = s.centre(104, r.words["title"].upper(), 13, bold=True) + 20
    for label, value in r.pick(
        "date due from to account extra bank amount fee total note refs state"
    ):
        s.box(48, y, 185, 26, s.panel, outline=s.muted)
        s.box(233, y, 314, 26, None, outline=s.muted)
        s.text(55, y + 6, label, 10, bold=True)
        s.text(241, y + 6, value, 10)
        y += 26
    return s


def two_sides(r: Receipt, _dark: bool) -> Sheet:
    s = _page(r, "roboto")
    y = s.text(48, 98, r.headline, 16, bold=True) + 18
    y = max(
        above(s, r.pick("date due amount fee"), y, 48, 235, 12),
        above(s, r.pick("note refs"), y, 300, 250, 12),
    )
    for x, side, keys in ((48, "from", "balance"), (300, "to", "bank account extra")):
        s.box(x, y + 14, 245, 24, r.accent)
        s.text(x + 8, y + 18, r.words[side], 11, WHITE, bold=True)
        s.text(x + 8, y + 48, r.values[side], 12, bold=True)
        above(s, r.pick(keys), y + 76, x + 8, 235, 11)
    return s


def columns(r: Receipt, _dark: bool) -> Sheet:
    s = _page(r, "source")
    s.text(48, 100, r.words["title"], 20, bold=True)
    y = inline(s, r.pick("from state due"), 142, 48, 11) + 24
    s.box(48, y, 499, 24, s.panel)
    for x, (label, value) in zip(
        (52, 166, 276, 372, 464), r.pick("date to amount fee balance"), strict=True
    ):
        s.text(x, y + 5, label, 9, bold=True)
        s.text(x, y + 32, value, 10, width=104)
    s.line(y + 68, 48)
    inline(s, r.pick("refs account extra note"), y + 86, 52, 11)
    return s


def leaders(r: Receipt, _dark: bool) -> Sheet:
    s = _page(r, "mono")
    y = s.text(48, 104, r.headline.upper(), 11)
    for keys in ("from date due", "to extra account bank", "amount fee limit", "refs"):
        y = s.text(48, y + 4, "=" * 74, 11) + 4
        for label, value in r.pick(keys):
            y = s.text(48, y, f"{label.upper():.<28}: {value}", 11)
    return s


def boxed(r: Receipt, _dark: bool) -> Sheet:
    s = _page(r, "roboto")
    y = s.text(48, 100, r.words["title"], 15) + 18
    for keys in ("date state", "from to", "account extra", "fee amount total", "refs", "note due"):
        cells = r.pick(keys)
        for index, (label, value) in enumerate(cells):
            x = 48 + index * 499 / len(cells)
            s.box(x, y, 499 / len(cells), 46, None, outline=s.ink)
            s.text(x + 6, y + 4, label.upper(), 8.5, s.muted)
            s.text(x + 6, y + 22, value, 11.5, bold=True)
        y += 46 if cells else 0
    return s
