"""The 72 receipts: method, layout, form and status of each."""

from collections.abc import Callable
from dataclasses import dataclass

from . import apps, messages, methods, papers
from .content import Receipt, Status
from .files import Output
from .sheet import Sheet


@dataclass(frozen=True)
class Case:
    method: methods.Method
    layout: Callable[[Receipt, bool], Sheet]
    output: Output
    status: Status
    dark: bool = False
    has_reference: bool = True


PLAN = (
    Case(methods.SPEI, apps.stacked, Output.PNG, "completed"),
    Case(methods.SPEI, apps.ledger, Output.SMALL, "completed", dark=True),
    Case(methods.SPEI, apps.hero, Output.SCREEN, "completed"),
    Case(methods.SPEI, apps.grid, Output.WEBP, "pending"),
    Case(methods.SPEI, papers.two_sides, Output.PDF, "completed"),
    Case(methods.SPEI, papers.table, Output.PDF, "failed"),
    Case(methods.SPEI, messages.web, Output.SCREEN, "completed"),
    Case(methods.SPEI, messages.mail, Output.PNG, "completed"),
    Case(methods.SPEI, papers.boxed, Output.SCAN, "completed"),
    Case(methods.SPEI, papers.slip, Output.PAPER, "completed"),
    Case(methods.SPEI, papers.two_sides, Output.SCAN, None),
    Case(methods.PAGO_MOVIL, apps.ledger, Output.PNG, "completed"),
    Case(methods.PAGO_MOVIL, apps.dialog, Output.SMALL, "completed"),
    Case(methods.PAGO_MOVIL, messages.sms_prose, Output.JPEG, "completed", dark=True),
    Case(methods.PAGO_MOVIL, apps.stacked, Output.SCREEN, "failed"),
    Case(methods.PAGO_MOVIL, apps.grid, Output.SCREEN, "completed", dark=True),
    Case(methods.PAGO_MOVIL, papers.leaders, Output.PDF, "completed"),
    Case(methods.NEQUI, apps.ticket, Output.PNG, "completed"),
    Case(methods.NEQUI, apps.ticket, Output.SCREEN, "completed"),
    Case(methods.NEQUI, apps.ticket, Output.SMALL, "pending", dark=True, has_reference=False),
    Case(methods.COLOMBIA, messages.sms_prose, Output.PNG, "completed"),
    Case(methods.COLOMBIA, papers.slip, Output.PAPER, "completed"),
    Case(methods.COLOMBIA, papers.columns, Output.PDF, "completed"),
    Case(methods.CVU, apps.route, Output.PNG, None),
    Case(methods.CVU, apps.route, Output.SCREEN, "completed"),
    Case(methods.CVU, apps.route, Output.PDF, "completed"),
    Case(methods.CVU, apps.hero, Output.SMALL, "scheduled", dark=True),
    Case(methods.CVU, papers.table, Output.PAPER, "completed"),
    Case(methods.TRANSFERMOVIL, messages.sms_lines, Output.PNG, "completed", dark=True),
    Case(methods.TRANSFERMOVIL, messages.sms_lines, Output.SCREEN, "completed"),
    Case(methods.TRANSFERMOVIL, messages.sms_lines, Output.SMALL, "failed", has_reference=False),
    Case(methods.ENZONA, apps.dialog, Output.JPEG, "completed", dark=True),
    Case(methods.ENZONA, apps.ledger, Output.SCREEN, "pending"),
    Case(methods.YAPE, apps.wallet, Output.PNG, "completed"),
    Case(methods.YAPE, apps.wallet, Output.SMALL, "completed"),
    Case(methods.YAPE, apps.wallet, Output.SCREEN, "completed"),
    Case(methods.SEPA_ES, papers.letter, Output.PDF, "scheduled"),
    Case(methods.SEPA_ES, papers.leaders, Output.SCAN, "completed"),
    Case(methods.SEPA_ES, apps.tiles, Output.WEBP, "completed", dark=True),
    Case(methods.SEPA_ES, papers.boxed, Output.PDF, "completed"),
    Case(methods.PIX, apps.sections, Output.PNG, "completed"),
    Case(methods.PIX, apps.sections, Output.SMALL, "completed", dark=True),
    Case(methods.PIX, apps.sections, Output.PDF, None),
    Case(methods.PIX, apps.sections, Output.SMALL, "completed"),
    Case(methods.PIX, apps.hero, Output.WEBP, "completed"),
    Case(methods.PIX, apps.stacked, Output.PNG, "scheduled", dark=True, has_reference=False),
    Case(methods.PIX, apps.ledger, Output.JPEG, "failed"),
    Case(methods.PIX, apps.timeline, Output.PNG, "pending", dark=True),
    Case(methods.PIX_BANK, apps.grid, Output.SCREEN, "completed"),
    Case(methods.PIX_BANK, papers.leaders, Output.PDF, "completed"),
    Case(methods.PIX_BANK, papers.slip, Output.PAPER, "completed"),
    Case(methods.PIX_BANK, papers.table, Output.SCAN, "completed"),
    Case(methods.PIX_BANK, papers.boxed, Output.PDF, "scheduled"),
    Case(methods.PIX_BANK, messages.web, Output.PNG, "completed"),
    Case(methods.PIX_BANK, papers.two_sides, Output.PAPER, "completed"),
    Case(methods.SEPA_PT, papers.columns, Output.PDF, "completed"),
    Case(methods.ZELLE, apps.sentence, Output.PNG, "completed"),
    Case(methods.ZELLE, apps.sentence, Output.SCREEN, "pending"),
    Case(methods.ZELLE, messages.mail, Output.SMALL, "completed", dark=True),
    Case(methods.ZELLE, messages.web, Output.JPEG, "scheduled"),
    Case(methods.ZELLE, apps.ledger, Output.SCREEN, "completed", dark=True),
    Case(methods.REVOLUT, apps.tiles, Output.PNG, "completed", dark=True, has_reference=False),
    Case(methods.REVOLUT, apps.tiles, Output.SMALL, "pending"),
    Case(methods.REVOLUT, papers.columns, Output.PDF, "completed"),
    Case(methods.WISE, apps.timeline, Output.WEBP, "completed"),
    Case(methods.WISE, papers.two_sides, Output.PDF, "completed"),
    Case(methods.WISE, apps.hero, Output.PNG, "failed", dark=True),
    Case(methods.SEPA_EN, papers.letter, Output.SCAN, "completed"),
    Case(methods.SEPA_EN, papers.table, Output.PDF, "pending"),
    Case(methods.SEPA_EN, papers.boxed, Output.SCAN, None),
    Case(methods.SEPA_EN, papers.letter, Output.PAPER, "completed"),
    Case(methods.MPESA, messages.sms_prose, Output.SMALL, "completed"),
)
