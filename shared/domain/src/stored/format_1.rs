//! Keeps stored cases and queued jobs readable by version 0.1.0.
//!
//! During an upgrade that version reads what this one writes, and gives up on a line or a reason
//! that it does not know. So the old key gets the nearest value that it does know, and the true one
//! goes beside it, under the key with `_2` added. It can never save such a case.

use std::collections::BTreeMap;

use crate::values::{Ask, Line, Party, Reason};

pub(crate) trait InFormat1: PartialEq {
    fn in_format_1(&self) -> Self;
}

impl InFormat1 for Line {
    fn in_format_1(&self) -> Line {
        match self.ask().map(Ask::party) {
            _ if self.is_original() => *self,
            Some(Party::Buyer) => Line::AskPaymentPlainly,
            Some(Party::Seller) => Line::AskReceiptPlainly,
            None => Line::OfferHuman,
        }
    }
}

impl InFormat1 for Vec<Line> {
    fn in_format_1(&self) -> Self {
        self.iter().map(Line::in_format_1).collect()
    }
}

impl InFormat1 for BTreeMap<Line, u32> {
    fn in_format_1(&self) -> Self {
        self.iter().map(|(line, &times)| (line.in_format_1(), times)).collect()
    }
}

impl InFormat1 for Reason {
    fn in_format_1(&self) -> Reason {
        if *self == Reason::BuyerWithdrew { Reason::FactsGathered } else { *self }
    }
}

/// Makes a module for `#[serde(flatten, with = "…")]` on the field of that name.
macro_rules! beside {
    ($($key:ident, $new:ident;)*) => {$(
        pub(crate) mod $key {
            use serde::{Deserialize, Deserializer, Serialize, Serializer};

            use super::InFormat1;

            #[derive(Serialize, Deserialize)]
            struct Both<Old, New> {
                $key: Old,
                #[serde(skip_serializing_if = "Option::is_none")]
                $new: Option<New>,
            }

            pub(crate) fn serialize<T: InFormat1 + Serialize, S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
                let old = value.in_format_1();
                Both { $new: Some(value).filter(|&value| *value != old), $key: old }.serialize(to)
            }

            pub(crate) fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
                Both::<T, T>::deserialize(from).map(|both| both.$new.unwrap_or(both.$key))
            }
        }
    )*};
}

beside! {
    lines, lines_2;
    question, question_2;
    reason, reason_2;
    times, times_2;
}
