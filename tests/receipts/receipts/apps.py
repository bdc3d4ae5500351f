"""Layouts of phone apps."""

from random import Random

from .content import Receipt
from .parts import WHITE, above, badge, beside, button, inline, panel, phone
from .sheet import Sheet


def stacked(r: Receipt, dark: bool) -> Sheet:
    s = phone(r, "source", dark, 76)
    s.centre(40, r.words["banks"], 17, WHITE, bold=True)
    y = s.text(24, 94, r.headline, 21, bold=True)
    return button(
        s, r, above(s, r.pick("to account amount fee date due note refs balance"), y + 16, size=16)
    )


def ledger(r: Receipt, dark: bool) -> Sheet:
    s = phone(r, "roboto", dark)
    y = s.centre(badge(s, r, 52), r.headline, 19, bold=True)
    rows = r.pick("date due refs extra account bank amount fee total note")
    return button(s, r, beside(s, rows, y + 26, ruled=True))


def hero(r: Receipt, dark: bool) -> Sheet:
    s = phone(r, "roboto", dark, 220)
    s.centre(58, r.headline, 17, WHITE)
    s.centre(100, r.amount, 34, WHITE, bold=True)
    s.centre(166, r.when, 13, WHITE)
    y = panel(s, r.pick("to account bank due"), 240)
    y = above(s, r.pick("refs"), y + 6, size=14)
    return button(s, r, panel(s, r.pick("fee balance"), y))


def sections(r: Receipt, dark: bool) -> Sheet:
    s = phone(r, "source", dark)
    y = s.text(24, 60, r.headline, 25, bold=True)
    y = s.text(24, y + 4, r.when, 14, s.muted)
    y = beside(s, r.pick("amount due"), y + 26, size=16)
    for side, keys in (("to", "extra bank account"), ("from", "note")):
        s.line(y, 24)
        y = s.text(24, y + 12, r.words[side], 14, bold=True)
        y = beside(s, [("Nome", r.values[side]), *r.pick(keys)], y + 12, size=15)
    s.box(0, y, 390, 400, s.panel)
    y = above(s, r.pick("refs"), y + 20)
    y = s.text(24, y + 8, r.words["small"], 12, s.muted, width=340)
    s.height = int(s.text(24, y + 8, r.words["help"], 12, s.muted) + 40)
    return s


def wallet(r: Receipt, dark: bool) -> Sheet:
    s = phone(r, "roboto", dark, 800)
    s.box(18, 110, 354, 470, s.paper, 18)
    s.text(38, 134, "¡Yapeaste!" if r.status == "completed" else r.headline, 19, bold=True)
    s.text(38, 172, r.amount, 50, bold=True)
    s.text(38, 250, r.values["to"], 20)
    s.text(38, 284, r.when, 13, s.muted)
    s.line(322, 38)
    s.text(38, 338, r.words["details"].upper(), 11, s.muted, bold=True)
    beside(s, r.pick("extra account note refs"), 372, 38)
    s.centre(620, "Gana hasta S/ 1,000 invitando a tus amigos", 14, WHITE)
    return s


def ticket(r: Receipt, dark: bool) -> Sheet:
    s = phone(r, "source", dark)
    s.centre(44, "Envío realizado" if r.status == "completed" else r.headline, 20, bold=True)
    s.box(125, 88, 140, 140, WHITE, 8, r.accent)
    rng = Random(r.when)
    for row in range(25):  # looks like a QR code, and encodes nothing
        for column in range(25):
            ring = min(max(abs(row - a), abs(column - b)) for a, b in ((3, 3), (3, 21), (21, 3)))
            if ring in (0, 1, 3) or (ring > 4 and rng.random() < 0.5):
                s.box(132.5 + column * 5, 95.5 + row * 5, 5, 5, "#1c0b26")
    for x in range(16, 374, 12):
        s.box(x, 246, 6, 1, s.muted)
    rows = [*r.pick("to"), ("¿Cuánto?", r.amount), *r.pick("account date refs")]
    return button(
        s, r, above(s, [*rows, ("¿De dónde salió la plata?", "Disponible")], 266, 32, size=18)
    )


def timeline(r: Receipt, dark: bool) -> Sheet:
    s = phone(r, "source", dark)
    s.text(24, 54, r.amount, 32, bold=True)
    s.text(24, 102, f"{r.words['to']}: {r.values['to']}", 16, s.muted)
    s.box(31, 165, 2, 70, s.rule)
    for y, title in ((152.0, r.words["created"]), (222.0, r.headline)):
        s.box(25, y + 5, 14, 14, "#3f9c5b" if y == 152 or r.status == "completed" else "#dd9400", 7)
        s.text(54, y, title, 16, bold=True)
    s.text(54, 176, r.when, 14, s.muted)
    y = s.text(24, 290, r.words["details"], 20, bold=True)
    return button(
        s, r, beside(s, r.pick("total fee due account extra refs"), y + 16, size=15, ruled=True)
    )


def tiles(r: Receipt, dark: bool) -> Sheet:
    s = phone(r, "roboto", dark)
    s.text(20, 66, f"-{r.amount}", 33, bold=True)
    s.text(20, 116, r.values["to"], 16, "#4f82f0")
    s.text(20, 142, r.when, 13, s.muted)
    y = 190.0
    for keys in ("state due note", "account extra", "fee balance", "refs"):
        y = panel(s, r.pick(keys), y)
    return s


def dialog(r: Receipt, dark: bool) -> Sheet:
    s = phone(r, "sans", dark, 76)
    s.text(20, 40, r.method.name, 17, WHITE, bold=True)
    s.box(0, 76, 390, 724, "#55585e")
    s.text(20, 100, f"{r.words['balance']} {r.values['balance']}", 13, "#c8cacf")
    y = s.text(46, 232, r.headline, 16, bold=True, width=298)
    y = inline(s, r.pick("amount account extra refs date due"), y + 16, 46, 13)
    s.text(340, y + 22, "OK", 14, "#2b8de0", bold=True, align=1)
    s.box(24, 208, 342, y - 148, s.paper, 6)
    return s


def sentence(r: Receipt, dark: bool) -> Sheet:
    s = phone(r, "source", dark)
    s.centre(42, r.method.name, 16, bold=True)
    lead = "You sent" if r.status == "completed" else f"{r.headline}:"
    y = s.centre(badge(s, r, 110), f"{lead} {r.amount} to {r.values['to']}", 24)
    y = s.centre(y + 12, f"You can send up to {r.values['limit']} a day.", 14, s.muted) + 36
    for label, value in r.pick("account extra date due refs"):
        y = s.centre(s.centre(y, label, 13, s.muted), value, 17, bold=True) + 14
    return button(s, r, y)


def grid(r: Receipt, dark: bool) -> Sheet:
    s = phone(r, "roboto", dark, 84)
    s.text(20, 44, r.words["title"], 18, WHITE)
    rows = r.pick("amount fee date state to account from bank limit extra due")
    y = 114.0
    for start in range(0, len(rows), 2):
        cells = enumerate(rows[start : start + 2])
        y = max(above(s, [row], y, 20 + 184 * column, 168, 14) for column, row in cells) + 18
        s.line(y - 14, 20)
    return button(s, r, above(s, r.pick("refs"), y, 20, size=14))


def route(r: Receipt, dark: bool) -> Sheet:
    s = phone(r, "source", dark)
    y = s.text(24, 54, r.headline, 21, bold=True)
    y = s.text(24, y, r.when, 14, s.muted)
    whole, _, cents = r.amount.partition(",")
    end = s.text(24, y + 22, whole + ("," if cents else ""), 38, bold=True)
    if cents:
        s.text(s.texts[-1].right + 1, y + 29, cents, 20, bold=True)
    s.line(end + 16, 24)
    y = end + 34
    s.box(28, y + 10, 1.5, 84, s.rule)
    for side, rows in (("from", r.pick("note")), ("to", r.pick("extra account due"))):
        s.box(25, y + 6, 8, 8, s.muted, 4)
        y = s.text(46, s.text(46, y, r.words[side], 13, s.muted), r.values[side], 18, bold=True)
        y = inline(s, rows, y, 46, 14) + 18
    s.line(y, 24)
    return button(s, r, above(s, r.pick("refs"), y + 18))
