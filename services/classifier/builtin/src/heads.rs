//! The questions that the network answers about one message. Each has its own few outputs.

use std::ops::Range;

use strum::{EnumCount, EnumIter, IntoEnumIterator};
use tregua_domain::Party;

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumIter, EnumCount)]
pub(super) enum Head {
    Payment,
    Receipt,
    Details,
    Checked,
    Retract,
    Fraud,
    Human,
    Rejects,
    Topic,
    Kind,
}

/// Each head's first output is "none of these"; one for each label follows.
pub(super) const OUTPUTS: usize = 30;

impl Head {
    /// As the corpus spells them.
    pub(super) fn labels(self) -> &'static [&'static str] {
        match self {
            Head::Payment => &["sent", "not_sent"],
            Head::Receipt => &["received", "problem", "not_received"],
            Head::Details => &["details"],
            Head::Checked => &["checked"],
            Head::Retract => &["retract"],
            Head::Fraud => &["fraud"],
            Head::Human => &["human"],
            Head::Rejects => &["rejects"],
            Head::Topic => {
                &["wrong_amount", "wrong_account", "technical", "other_topic", "unresponsive"]
            }
            Head::Kind => &["asks_language", "not_understood", "asks_next_step", "greeting"],
        }
    }

    pub(super) fn outputs(self) -> Range<usize> {
        let width = |head: Head| head.labels().len() + 1;
        let start = Head::iter().take(self as usize).map(width).sum();
        start..start + width(self)
    }

    pub(super) fn applies_to(self, party: Party) -> bool {
        match self {
            Head::Payment | Head::Details => party == Party::Buyer,
            Head::Receipt | Head::Checked => party == Party::Seller,
            _ => true,
        }
    }

    /// The head for a party's own side of the payment.
    pub(super) fn claim(party: Party) -> Head {
        match party {
            Party::Buyer => Head::Payment,
            Party::Seller => Head::Receipt,
        }
    }
}

/// Turns scores into probabilities. `libm` gives the same bits on every platform.
pub(super) fn softmax(scores: &mut [f32]) {
    let top = scores.iter().copied().fold(f32::MIN, f32::max);
    // The floor keeps subnormal numbers, which are slow, out of training.
    scores.iter_mut().for_each(|score| *score = libm::expf((*score - top).max(-30.0)));
    let sum: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= sum);
}

/// The place and value of the greatest; the first, in a tie.
pub(super) fn best(values: &[f32]) -> (usize, f32) {
    let greater =
        |best: (usize, f32), next: (usize, f32)| if next.1 > best.1 { next } else { best };
    values.iter().copied().enumerate().fold((0, f32::MIN), greater)
}
