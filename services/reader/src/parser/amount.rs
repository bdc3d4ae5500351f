//! Which of a receipt's sums is the one that was sent.

use std::collections::BTreeSet;

use tregua_domain::proof::Amount;

use super::labels::{Label, NOTES, Phrases, digits, has_words};
use super::money::{ONE, Sign, Sum, sums};
use crate::page::{Line, Page};

static FEES: Phrases = Phrases::new(
    "comision, comisiones, costo, coste, costos, gastos, cargo por, cargos, recargo, iva, itf, igtf, gmf, \
    4x1000, 4x1*, impuesto*, retencion, tarifa, tarifas, taxa, taxas, custo, iof, juros, multa, encargos, \
    comissao, fee, fees, charges, service charge, commission, cost, tax, vat",
);
static FREE: Phrases =
    Phrases::new("gratis, gratuit*, sin, sem, isent*, exent*, free, no fee*, none");
static OTHER_SUMS: Phrases = Phrases::new(
    "saldo*, disponible, disponivel, restante, queda*, limite*, cupo, maximo, minimo, tasa, cambio, \
    cotizacion, cotacao, equivalente, equivale, descuento, desconto, cashback, puntos, pontos, hasta, ate, \
    prestamo*, emprestimo*, gana*, ganhe, invita*, indique, acumulado, rendimiento*, balance, available, \
    remaining, limit, rate, equivalent, discount, reward*, up to, earn, invite, loan, bonus, spent",
);
static ARRIVING: Phrases = Phrases::new(
    "recibe, recibira, a recibir, recibio, monto recibido, importe recibido, acreditad*, abonad*, neto, \
    recebe, recebera, valor recebido, liquido, gets, receives, will receive, will get, amount received, \
    they get, they receive*, recipient receive*, net",
);
static TOTALS: Phrases =
    Phrases::new("total, debitad*, cobrad*, descontad*, cargad*, debited, charged");
static AMOUNTS: Phrases = Phrases::new(
    "monto, importe, valor, cantidad, cuanto, suma, subtotal, quantia, montante, amount, value, sum",
);
static PAYING: Phrases = Phrases::new(
    "envia*, envio, enviou, transfer*, pagaste, pago, pagomovil, pagad*, pagou, pagamento, yapeaste, \
    plineaste, mandaste, pasaste, pix, spei, bizum, retiro, deposit*, sent, send, sending, paid, payment",
);

/// What a sum is on its receipt. The first four can be the amount, and the earlier is the surer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// "Recipient gets".
    Arriving,
    /// It is called the amount, or it is the headline.
    Amount,
    /// It stands alone, or in a sentence about paying.
    Bare,
    Total,
    Fee,
    Other,
}

pub(super) fn find(page: &Page, currency: Option<&str>) -> Option<Amount> {
    let mut found = Vec::new();
    for line in page.lines() {
        found.extend(
            sums(page, line, currency).iter().map(|sum| (role(page, line, sum), sum.value)),
        );
    }
    let values =
        |role: Role| found.iter().filter(move |it| it.0 == role && it.1 > 0).map(|it| it.1);
    let fees: Vec<_> =
        values(Role::Fee).chain([values(Role::Fee).sum()]).filter(|&it| it > 0).collect();
    let candidates = [Role::Arriving, Role::Amount, Role::Bare, Role::Total];
    let all: BTreeSet<_> = candidates.into_iter().flat_map(values).collect();
    let includes_fee = |sum: u128| fees.iter().any(|&fee| sum > fee && all.contains(&(sum - fee)));
    let without_fees = |role| values(role).filter(|&it| !includes_fee(it)).collect::<BTreeSet<_>>();

    let (role, sums) =
        candidates.into_iter().map(|it| (it, without_fees(it))).find(|it| !it.1.is_empty())?;
    let sum = sums.first().copied().filter(|_| sums.len() == 1)?;
    let is_total = values(Role::Total).any(|it| it == sum);
    let adds_up = fees.iter().any(|fee| all.contains(&(sum + fee)));
    let may_include_fee =
        is_total && role != Role::Arriving && !adds_up && charges_a_fee(page, currency, &found);
    let is_contradicted =
        role == Role::Bare && !is_total && !adds_up && values(Role::Total).count() > 0;
    let is_sure = !may_include_fee && !is_contradicted;
    format!("{}.{:08}", sum / ONE, sum % ONE).parse().ok().filter(|_| is_sure)
}

/// Also if a fee is named and its sum could not be read.
fn charges_a_fee(page: &Page, currency: Option<&str>, found: &[(Role, u128)]) -> bool {
    let is_unread = |line: &Line| {
        let value = [Some(line), page.right_of(line).or(page.below(line))];
        !value
            .into_iter()
            .flatten()
            .any(|it| FREE.are_in(&it.text) || !sums(page, it, currency).is_empty())
    };
    found.iter().any(|&(role, value)| role == Role::Fee && value > 0)
        || page
            .lines()
            .iter()
            .any(|it| it.text.len() < 30 && FEES.seem_in(&it.text) && is_unread(it))
}

fn role(page: &Page, line: &Line, sum: &Sum) -> Role {
    let label = Label::of(page, line, sum.span.start);
    let after = &line.text[sum.span.end..];
    let is_alone = !has_words(&line.text[..sum.span.start]) && !has_words(after);
    let is_signed = sum.sign == Sign::Ours;
    // A caption comes after its sum: "$5.00 fee", or "Available balance" under a headline.
    let has_value = |it: &Line| {
        [Some(it), page.right_of(it), page.below(it)]
            .iter()
            .flatten()
            .any(|it| digits(&it.text) > 0)
    };
    let below = page.below(line).filter(|it| is_alone && !has_value(it) && it.text.len() < 25);
    let caption =
        below.map_or(after.split(['.', ',', '(', '+']).next().unwrap_or_default(), |it| &it.text);
    let caption = meaning(caption)
        .filter(|it| *it >= Role::Fee && !FREE.are_in(caption) && digits(caption) == 0);

    let is_sentence =
        |text: &str| PAYING.are_in(text) && !OTHER_SUMS.are_in(&line.text[..sum.span.start]);
    match label.means(meaning).or(caption) {
        _ if sum.sign == Sign::Foreign => Role::Other,
        Some(Role::Fee) if is_signed || sum.is_formatted || is_alone => Role::Fee,
        Some(role)
            if is_signed
                || !has_words(after)
                    && (sum.is_formatted || is_labelled_closely(line, sum, &label)) =>
        {
            role
        }
        None if is_alone && page.is_headline(line) && (is_signed || sum.is_formatted) => {
            Role::Amount
        }
        None if is_signed && label.beside.map_or(is_alone || is_sentence(after), is_sentence) => {
            Role::Bare
        }
        _ => Role::Other,
    }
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
