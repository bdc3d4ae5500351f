//! The families of payment methods, told apart by the words in an order's free text.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::values::{Order, Vocabulary, folded_words};

/// `prompts/methods.toml`: the names of each family.
#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct Methods(BTreeMap<String, Vocabulary>);

impl Methods {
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
