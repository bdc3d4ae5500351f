//! Which of a receipt's sums is the one that was sent.

use std::collections::BTreeSet;

use tregua_domain::proof::Amount;

use super::money::{ONE, sums};
use super::roles::{Role, has_unread_fee, role};
use crate::page::Page;

/// The sums of a receipt that are in the order's currency and are not zero.
struct Sums {
    all: Vec<(Role, u128)>,
    has_unread_fee: bool,
}

pub(super) fn find(page: &Page, currency: Option<&str>) -> Option<Amount> {
    let mut found = Vec::new();
    for line in page.lines() {
        for sum in sums(page, line, currency).into_iter().filter(|it| it.value > 0) {
            let printed = &line.text[sum.span.clone()];
            found.extend(role(page, line, &sum).map(|role| (role, sum.value, printed)));
        }
    }
    // Tesseract can read `$` as one more digit.
    if found.iter().any(|(.., printed)| printed.starts_with('$')) {
        found.retain(|(role, _, printed)| {
            *role == Role::Fee || !printed.starts_with(['3', '5', '8'])
        });
    }
    let all = found.into_iter().map(|(role, value, _)| (role, value)).collect();
    let sums = Sums { all, has_unread_fee: has_unread_fee(page, currency) };
    let (_, sum) = sums.likeliest().filter(|&(role, sum)| sums.bear_out(role, sum))?;
    format!("{}.{:08}", sum / ONE, sum % ONE).parse().ok()
}

impl Sums {
    fn with(&self, role: Role) -> impl Iterator<Item = u128> {
        self.all.iter().filter(move |it| it.0 == role).map(|it| it.1)
    }

    fn candidates(&self) -> impl Iterator<Item = (Role, u128)> {
        self.all.iter().copied().filter(|it| it.0 < Role::Fee)
    }

    /// Whether `total` is `sum` with one fee, or with all.
    fn adds_up(&self, sum: u128, total: u128) -> bool {
        let mut fees = self.with(Role::Fee).chain([self.with(Role::Fee).sum()]);
        fees.any(|fee| fee > 0 && sum + fee == total)
    }

    fn without_fees(&self) -> impl Iterator<Item = (Role, u128)> {
        let includes_fee = |total| self.candidates().any(|(_, sum)| self.adds_up(sum, total));
        self.candidates().filter(move |&(_, sum)| !includes_fee(sum))
    }

    /// The sum in the surest role, unless two have that role.
    fn likeliest(&self) -> Option<(Role, u128)> {
        let all: BTreeSet<_> = self.without_fees().collect();
        let &(role, sum) = all.first()?;
        (all.iter().filter(|it| it.0 == role).count() == 1).then_some((role, sum))
    }

    /// Whether the other sums fit with `sum` being the amount.
    fn bear_out(&self, role: Role, sum: u128) -> bool {
        // A fee as large as the amount means that labels and values were paired wrongly.
        if self.with(Role::Fee).any(|fee| fee >= sum) {
            return false;
        }
        if self.candidates().any(|(_, total)| self.adds_up(sum, total)) {
            return true;
        }
        // A headline may be a balance, and a sentence an advertisement.
        let is_rival = |other| match role {
            Role::Amount | Role::Paid => other == Role::Headline,
            Role::Headline | Role::Alone => other >= Role::Alone,
            _ => false,
        };
        if self.without_fees().any(|(other, value)| value != sum && is_rival(other)) {
            return false;
        }
        let totals: Vec<_> = self.with(Role::Total).collect();
        let has_fee = self.has_unread_fee || self.with(Role::Fee).count() > 0;
        match role {
            Role::Unknown => false,
            _ if totals.is_empty() => true,
            // "Amount 100, fee 1, total 100" does not say what arrives.
            _ if totals.contains(&sum) => role == Role::Arriving || !has_fee,
            Role::Paid | Role::Alone => false,
            // A fee that was missed or misread explains a total that is a little larger.
            _ => totals.iter().any(|&total| sum < total && total * 4 < sum * 5),
        }
    }
}
