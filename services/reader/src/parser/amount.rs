//! Which of a receipt's sums is the one that was sent.

use std::collections::BTreeSet;

use tregua_domain::proof::Amount;

use super::labels::{Label, NOTES, Phrases, digits, has_words};
use super::money::{ONE, Sign, Sum, sums};
use crate::page::{Line, Page};

static FEES: Phrases = Phrases::new(
    "comision, comisiones, costo, coste, costos, gastos, cargo por, cargos, spread, recargo, iva, itf, igtf, gmf, \
    4x1000, 4x1*, impuesto*, retencion, tarifa, tarifas, taxa, taxas, custo, iof, juros, multa, encargos, \
    comissao, fee, fees, charges, service charge, commission, cost, tax, vat",
);
static FREE: Phrases =
    Phrases::new("gratis, gratuit*, sin, sem, isent*, exent*, free, no fee*, none");
static OTHER_SUMS: Phrases = Phrases::new(
    "saldo*, disponible, disponivel, restante, queda*, limite*, cupo, maximo, minimo, tasa, cambio, \
    cotizacion, cotacao, equivalente, equivale, descuento, desconto, cashback, puntos, pontos, hasta, ate, \
    prestamo*, emprestimo*, gana*, ganhe, invita*, indique, acumulado, rendimiento*, balance, available, \
    remaining, limit, rate, equivalent, discount, reward*, up to, earn, invite, loan, bonus, spent, diario, daily, puedes, pode, can",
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
    "envia*, envio, enviou, transfer*, pagaste, pago, pagomovil*, realizaste, pagad*, pagou, pagamento, yapeaste, \
    plineaste, mandaste, pasaste, pix, spei, bizum, retiro, deposit*, sent, send, sending, paid, payment, orden, ordem, order, operacion, operacao, transaccion, transacao, transaction, giro, remesa, abono",
);

/// What a sum is on its receipt. The first five can be the amount, and the earlier is the surer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// "Recipient gets".
    Arriving,
    /// It is called the amount, or it is the headline.
    Amount,
    /// It is in a sentence about paying.
    Paid,
    Total,
    /// It has no label, or one that is not known.
    Unknown,
    Fee,
    Other,
}

/// The sums of a receipt that are in the order's currency and are not zero.
struct Found(Vec<(Role, u128)>);

pub(super) fn find(page: &Page, currency: Option<&str>) -> Option<Amount> {
    let all = page
        .lines()
        .iter()
        .flat_map(|line| sums(page, line, currency).into_iter().map(move |sum| (line, sum)));
    let all: Vec<_> = all.collect();
    let has_dollar_sign = |line: &Line, sum: &Sum| line.text[sum.span.clone()].starts_with('$');
    let uses_dollar_sign = all.iter().any(|(line, sum)| has_dollar_sign(line, sum));
    // Tesseract can read `$` as one more digit.
    let may_hide_sign = |line: &Line, sum: &Sum| {
        uses_dollar_sign && line.text[sum.span.clone()].starts_with(['5', '8', '3'])
    };
    let legible = all.iter().filter(|(line, sum)| sum.value > 0 && !may_hide_sign(line, sum));
    let found = Found(
        legible.filter_map(|(line, sum)| Some((role(page, line, sum)?, sum.value))).collect(),
    );

    let is_bare = |(line, sum): &(&Line, Sum)| {
        sum.sign == Sign::Ours
            && !has_words(&line.text[..sum.span.start])
            && Label::of(page, line, sum.span.start).beside.is_none()
    };
    let is_about_paying =
        all.iter().any(is_bare) && page.lines().iter().any(|it| PAYING.are_in(&it.text));
    let sum = found.sent(has_unread_fee(page, currency), is_about_paying)?;
    format!("{}.{:08}", sum / ONE, sum % ONE).parse().ok()
}

impl Found {
    fn with(&self, role: Role) -> impl Iterator<Item = u128> {
        self.0.iter().filter(move |it| it.0 == role).map(|it| it.1)
    }

    /// Whether `total` is `sum` with one fee, or with all.
    fn adds_up(&self, sum: u128, total: u128) -> bool {
        let mut fees = self.with(Role::Fee).chain([self.with(Role::Fee).sum()]);
        fees.any(|fee| fee > 0 && sum + fee == total)
    }

    fn sent(&self, has_unread_fee: bool, is_about_paying: bool) -> Option<u128> {
        let candidates = || self.0.iter().filter(|it| it.0 <= Role::Unknown).map(|it| it.1);
        let includes_fee = |total: u128| candidates().any(|sum| self.adds_up(sum, total));
        let role = self
            .0
            .iter()
            .filter(|it| it.0 <= Role::Unknown && !includes_fee(it.1))
            .map(|it| it.0)
            .min()?;
        let sums: BTreeSet<_> = self.with(role).filter(|&it| !includes_fee(it)).collect();
        let sum = sums.first().copied().filter(|_| sums.len() == 1)?;

        if candidates().any(|total| self.adds_up(sum, total)) {
            // A fee larger than the amount means that labels and values were paired wrongly.
            return self.with(Role::Fee).all(|fee| fee < sum).then_some(sum);
        }
        let has_fee = has_unread_fee || self.with(Role::Fee).count() > 0;
        let is_total = self.with(Role::Total).any(|it| it == sum);
        // A total that the fees do not explain: one of them is misread, or a fee is missing.
        let has_other_total = !is_total && self.with(Role::Total).count() > 0;
        let is_near_total = self.with(Role::Total).any(|total| sum < total && total * 4 < sum * 5);
        let is_sure = match role {
            _ if self.with(Role::Fee).any(|fee| fee > sum) => false,
            Role::Arriving | Role::Amount if has_other_total => is_near_total,
            Role::Arriving => true,
            // "Amount 100, fee 1, total 100" does not say what arrives.
            Role::Amount | Role::Paid | Role::Total => !(has_other_total || is_total && has_fee),
            // Such a sum may be a balance. It counts only if it stands alone, on a receipt for a payment.
            _ => !has_other_total && is_about_paying,
        };
        is_sure.then_some(sum)
    }
}

/// Whether a fee is named whose sum could not be read.
fn has_unread_fee(page: &Page, currency: Option<&str>) -> bool {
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
fn role(page: &Page, line: &Line, sum: &Sum) -> Option<Role> {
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
    let caption = meaning(caption).filter(|it| {
        *it >= Role::Fee
            && !FREE.are_in(caption)
            && !NOTES.are_in(caption)
            && !caption.contains(':')
            && digits(caption) == 0
    });

    let next_words = after.split(' ').take(3).collect::<Vec<_>>().join(" ");
    let is_paid = PAYING.are_in(&next_words)
        || label.beside.or(label.above).is_some_and(|it| PAYING.are_in(it));
    let is_sum = is_signed
        || !has_words(after) && (sum.is_formatted || is_labelled_closely(line, sum, &label));
    match label.means(meaning).or(caption) {
        _ if sum.sign == Sign::Foreign => None,
        Some(Role::Fee) if sum.is_formatted || is_alone => Some(Role::Fee),
        Some(role) => is_sum.then_some(role),
        None if is_alone && page.is_headline(line) && (is_signed || sum.is_formatted) => {
            Some(Role::Amount)
        }
        None => is_signed.then_some(if is_paid { Role::Paid } else { Role::Unknown }),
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
