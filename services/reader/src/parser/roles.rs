//! What each sum on a receipt is, going by its label.

use super::labels::{Label, NOTES, Phrases, digits, has_words};
use super::money::{Sign, Sum, sums};
use crate::page::{Line, Page};

static FEES: Phrases = Phrases::new(
    "comision, comisiones, costo, coste, costos, gastos, cargo por, cargos, spread, recargo, iva, \
    itf, igtf, gmf, 4x1000, 4x1*, impuesto*, retencion, tarifa, tarifas, taxa, taxas, custo, \
    iof, juros, multa, encargos, comissao, fee, fees, charges, service charge, commission, cost, \
    tax, vat",
);
static FREE: Phrases =
    Phrases::new("gratis, gratuit*, sin, sem, isent*, exent*, free, no fee*, none");
static OTHER_SUMS: Phrases = Phrases::new(
    "saldo*, disponible, disponivel, restante, queda*, tengo, tienes, left, funds, resta, sobrou, \
    limite*, cupo, maximo, minimo, tasa, cambio, cotizacion, cotacao, equivalente, equivale, \
    descuento, desconto, cashback, puntos, pontos, hasta, ate, prestamo*, emprestimo*, gana*, \
    ganhe, invita*, indique, acumulado, rendimiento*, balance, available, remaining, limit, \
    rate, equivalent, discount, reward*, up to, earn, invite, loan, bonus, spent, diario, daily, \
    puedes, pode, can",
);
static ACCOUNTS: Phrases = Phrases::new(
    "cuenta, conta, account, ahorro*, nomina, corriente, corrente, poupanca, checking, savings, \
    main, personal, wallet, billetera, carteira, tarjeta, cartao, card",
);
static ARRIVING: Phrases = Phrases::new(
    "recibe, recibira, a recibir, recibio, monto recibido, importe recibido, acreditad*, abonad*, \
    neto, recebe, recebera, valor recebido, liquido, gets, receives, will receive, will get, \
    amount received, they get, they receive*, recipient receive*, net",
);
static TOTALS: Phrases =
    Phrases::new("total, debitad*, cobrad*, descontad*, cargad*, debited, charged");
static AMOUNTS: Phrases = Phrases::new(
    "monto, importe, valor, cantidad, cuanto, suma, subtotal, quantia, nominal, money out, montante, amount, value, \
    sum",
);
static PAYING: Phrases = Phrases::new(
    "envia*, envio, enviou, transfer*, transfir*, llegaron, llego, recibiste, recebeu, received, \
    paying, pagando, pagar, pagaste, pago, pagomovil*, realizaste, pagad*, pagou, pagamento, \
    yapeaste, plineaste, mandaste, pasaste, pix, spei, bizum, retiro, deposit*, sent, send, \
    sending, paid, payment, orden, ordem, order, operacion, operacao, transaccion, transacao, \
    transaction, giro, remesa, abono",
);

/// What a sum is on its receipt. The first seven can be the amount, and the earlier is the surer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// "Recipient gets".
    Arriving,
    /// It is called the amount.
    Amount,
    /// It is in a sentence about paying.
    Paid,
    /// It has no label, and is printed large.
    Headline,
    Total,
    /// It has no label, on a receipt that speaks of paying.
    Alone,
    /// Its label is not known. It counts only if it and the fees make the total.
    Unknown,
    Fee,
    Other,
}

/// Whether a fee is named whose sum could not be read.
pub(super) fn has_unread_fee(page: &Page, currency: Option<&str>) -> bool {
    let is_unread = |line: &Line| {
        let value = [Some(line), page.right_of(line).or(page.below(line))];
        !value
            .into_iter()
            .flatten()
            .any(|it| FREE.are_in(&it.text) || !sums(page, it, currency).is_empty())
    };
    page.lines().iter().any(|it| it.text.len() < 30 && FEES.seem_in(&it.text) && is_unread(it))
}

/// Nothing for a number that is no sum of the order's currency.
pub(super) fn role(page: &Page, line: &Line, sum: &Sum) -> Option<Role> {
    let label = Label::of(page, line, sum.span.start);
    let after = &line.text[sum.span.end..];
    let is_alone = !has_words(&line.text[..sum.span.start]) && !has_words(after);
    let is_signed = sum.sign == Sign::Ours;
    let next_words = after.split(' ').take(3).collect::<Vec<_>>().join(" ");
    let is_paid = PAYING.are_in(&next_words) || label.is_among(&PAYING);
    let is_sum = is_signed
        || !has_words(after) && (sum.is_formatted || is_labelled_closely(line, sum, &label));
    match label.means(meaning).or_else(|| role_by_caption(page, line, after, is_alone)) {
        _ if sum.sign == Sign::Foreign => None,
        Some(Role::Fee) if sum.is_formatted || is_alone => Some(Role::Fee),
        Some(role) => is_sum.then_some(role),
        None if is_alone && label.beside.is_none() && is_under_an_account(page, line) => {
            Some(Role::Other)
        }
        None if is_alone && page.is_headline(line) && (is_signed || sum.is_formatted) => {
            Some(Role::Headline)
        }
        None if is_paid => is_signed.then_some(Role::Paid),
        None if is_alone
            && label.beside.is_none()
            && page.lines().iter().any(|it| PAYING.are_in(&it.text)) =>
        {
            is_signed.then_some(Role::Alone)
        }
        None => is_signed.then_some(Role::Unknown),
    }
}

/// Words after a sum can rule it out: "$5.00 fee", or "Available balance" under a headline.
fn role_by_caption(page: &Page, line: &Line, after: &str, is_alone: bool) -> Option<Role> {
    let has_value = |it: &Line| {
        [Some(it), page.right_of(it), page.below(it)]
            .iter()
            .flatten()
            .any(|it| digits(&it.text) > 0)
    };
    let caption = match page.below(line) {
        Some(below) if is_alone && !has_value(below) && below.text.len() < 25 => &below.text,
        _ => after.split(['.', ',', '(', '+']).next()?,
    };
    let is_another_label = NOTES.are_in(caption) || caption.contains(':') || digits(caption) > 0;
    meaning(caption).filter(|&role| role >= Role::Fee && !is_another_label && !FREE.are_in(caption))
}

/// An app's home screen shows the balance under the account's name, before any word of a payment.
fn is_under_an_account(page: &Page, line: &Line) -> bool {
    let mut earlier = page.lines().iter().filter(|it| it.place.top < line.place.top);
    page.above(line).is_some_and(|it| ACCOUNTS.are_in(&it.text))
        && !earlier.any(|it| PAYING.are_in(&it.text) && !it.text.contains("mercado pago"))
}

/// A number with no sign and no separator could be anything, unless it is all that its label has.
fn is_labelled_closely(line: &Line, sum: &Sum, label: &Label<'_>) -> bool {
    sum.span.end == line.text.len()
        && label.beside.is_some_and(|it| AMOUNTS.are_in(it) && it.len() < 16)
}

fn meaning(label: &str) -> Option<Role> {
    let is_without_fee =
        FREE.are_in(label) || ["excl", "before"].iter().any(|it| label.contains(it));
    let is_fee = FEES.seem_in(label) && !is_without_fee;
    let includes = ["con ", "com ", "incl", "with ", "+"].iter().any(|it| label.contains(it));
    match () {
        () if is_fee && includes && TOTALS.are_in(label) => Some(Role::Total),
        () if is_fee => Some(Role::Fee),
        () if OTHER_SUMS.seem_in(label) || NOTES.are_in(label) => Some(Role::Other),
        () if ARRIVING.are_in(label) => Some(Role::Arriving),
        () if TOTALS.are_in(label) => Some(Role::Total),
        () if AMOUNTS.seem_in(label) => Some(Role::Amount),
        () => None,
    }
}
