"""Layouts of text messages, mail and bank web pages."""

from .content import Receipt
from .parts import WHITE, inline, phone
from .sheet import Sheet


def _thread(r: Receipt, dark: bool, sender: str, bubbles: list[list[str]]) -> Sheet:
    s = phone(r, "roboto", dark)
    s.text(56, 44, sender, 18, bold=True)
    s.strokes.append(([(32, 48), (23, 57), (32, 66)], s.ink))
    s.line(84, 0)
    y = 110.0
    for lines in bubbles:
        top = y
        for line in lines:
            y = s.text(30, y, line, 15, width=282)
        s.box(16, top - 10, 310, y - top + 22, s.panel, 16)
        y += 44
    s.box(16, 520, 358, 40, s.panel, 20)
    s.text(34, 530, "SMS", 14, s.muted)
    s.height = 580
    return s


def sms_lines(r: Receipt, dark: bool) -> Sheet:
    verb = "fue completada" if r.status == "completed" else "no pudo ser completada"
    lines = [
        f"{r.words['banks']}: La Transferencia {verb}.",
        f"Fecha: {r.when}",
        *(f"{label}: {value}" for label, value in r.pick("account extra")),
        f"Monto: {r.amount}",
        *(f"{label}: {value}" for label, value in r.references),
        f"Saldo restante: CR {r.values['balance']}",
    ]
    return _thread(
        r, dark, "Transfermóvil", [["Usted se ha autenticado en la plataforma de pagos."], lines]
    )


def sms_prose(r: Receipt, dark: bool) -> Sheet:
    """Only for completed payments with a reference."""
    v, reference = r.values, r.references[0][1]
    if r.method.language == "en":
        body = (
            f"{reference} Confirmed. {r.amount} sent to {v['to']} {v['account']} on {r.when}. "
            f"New balance is {v['balance']}. Transaction cost, {v['fee']}. "
            f"Amount you can transact within the day is {v['limit']}."
        )
        return _thread(r, dark, r.method.name, [[body]])
    body = (
        f"{r.words['banks']}: Transferiste {r.amount} a {v['account']} el {r.when}. Ref: {reference}. "
        f"Saldo {v['balance']}. Si no fuiste tu, llama al 018000555010."
    )
    return _thread(r, dark, "85500", [[f"Tu limite diario ahora es de {v['limit']}."], [body]])


def mail(r: Receipt, dark: bool) -> Sheet:
    s = phone(r, "roboto", dark)
    y = s.text(18, 52, r.headline, 21)
    s.box(18, y + 16, 36, 36, r.accent, 18)
    s.text(66, y + 14, r.words["banks"], 14, bold=True)
    s.text(66, y + 35, "no-reply@bank.example", 12, s.muted)
    s.box(18, y + 74, 354, 6, r.accent)
    s.family = "sans"
    y = s.text(26, y + 100, r.words["dear"], 13)
    body = r.words["letter"].format(amount=r.amount, payee=r.values["to"], when=r.when)
    y = s.text(26, y + 12, body, 13, width=338)
    y = inline(s, r.pick("account due refs fee balance"), y + 20, 26, 12)
    s.text(26, y + 30, r.words["help"], 10, s.muted)
    s.height = int(y + 110)
    return s


def web(r: Receipt, dark: bool) -> Sheet:
    s = Sheet(900, 580, "source", dark)
    s.box(0, 0, 900, 54, r.accent)
    s.text(22, 12, r.words["banks"], 21, WHITE, bold=True)
    s.box(0, 54, 210, 526, s.panel)
    y = 84.0
    for label, value in r.pick("balance limit"):
        y = s.text(20, s.text(20, y, label, 14, s.muted), value, 18, bold=True) + 26
    y = s.text(244, 78, r.headline, 24, bold=True) + 18
    for index, (label, value) in enumerate(r.pick("refs date due to account extra amount fee")):
        if index % 2 == 0:
            s.box(244, y - 7, 620, 36, s.panel)
        s.text(470, y, f"{label}:", 15, bold=True, align=1)
        s.text(490, y, value, 15)
        y += 36
    s.text(244, 534, r.words["help"], 13, s.muted)
    return s
