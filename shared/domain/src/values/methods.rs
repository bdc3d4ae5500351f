//! The families of payment methods, told apart by the words in an order's free text.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::values::{Order, Vocabulary, folded_words};

/// `prompts/methods.toml`: the names of each family.
#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct Methods(BTreeMap<String, Vocabulary>);

/// The families whose payments are traced in a way of their own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Tracing {
    Spei,
    Nequi,
    Atm,
    Cash,
    Coins,
    /// A receipt and a reference, which only the seller can check.
    Account,
}

impl Methods {
    pub(crate) fn embedded() -> &'static Methods {
        static EMBEDDED: LazyLock<Methods> = LazyLock::new(|| {
            toml::from_str(include_str!("../../../../prompts/methods.toml")).unwrap_or_default()
        });
        &EMBEDDED
    }

    pub(crate) fn tracing(&self, order: &Order) -> Tracing {
        self.family(order).and_then(|family| family.parse().ok()).unwrap_or(Tracing::Account)
    }

    /// Whether any of the order's methods is one.
    pub(crate) fn may_be_an_atm_code(&self, order: &Order) -> bool {
        let words = folded_words(order.payment_method.as_str());
        self.0.get("atm").is_some_and(|names| names.is_in(&words))
    }

    pub(crate) fn extend(&mut self, more: Methods) {
        for (family, names) in more.0 {
            self.0.entry(family).or_default().extend(&names);
        }
    }

    /// `None` if the order offers several families, or a method of none: either may have been used.
    pub(crate) fn family(&self, order: &Order) -> Option<&str> {
        let by_coin = order.currency.as_ref().and_then(|code| self.named_in(code.as_str()));
        let methods = order.payment_method.as_str().split(',').filter(|it| !it.trim().is_empty());
        let mut families = methods.map(|method| self.named_in(method));
        let first = families.next().flatten();
        by_coin.or(first.filter(|_| families.all(|family| family == first)))
    }

    /// The longest name wins, so "Cash App" is no cash.
    fn named_in(&self, method: &str) -> Option<&str> {
        let (words, mut found) = (folded_words(method), Vec::new());
        let mut rest = words.as_slice();
        while !rest.is_empty() {
            let named = self
                .0
                .iter()
                .filter_map(|(family, names)| Some((names.longest_at(rest)?, family.as_str())));
            let longest = named.max();
            found.extend(longest.map(|(_, family)| family));
            rest = &rest[longest.map_or(1, |(len, _)| len)..];
        }
        // "Transferencia SPEI" is SPEI, and "efectivo por cajero" an ATM code.
        for (vague, exact) in [("transfer", ["spei", "pix", "sepa"].as_slice()), ("cash", &["atm"])]
        {
            if found.iter().any(|family| exact.contains(family)) {
                found.retain(|&family| family != vague);
            }
        }
        found.dedup();
        if let [family] = found[..] { Some(family) } else { None }
    }
}
