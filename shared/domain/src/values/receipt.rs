//! What the reader role makes of a party's file. It is what the picture says, which may be forged.

use std::fmt;
use std::str::FromStr;

use chrono::{NaiveDate, NaiveTime};
use serde::{Deserialize, Serialize};

use crate::values::Words;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileReading {
    Read(Receipt),
    Unreadable(Unreadable),
    /// The reader lacks the program that this kind of file needs.
    NotChecked,
}

/// Each part is absent unless the reader is sure of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Receipt {
    /// What was sent to the receiver, without fees, in the order's currency.
    pub amount: Option<Amount>,
    pub time: Option<PrintedTime>,
    /// As printed. The one that traces the payment comes first.
    pub references: Vec<Words>,
    pub status: Option<PaymentStatus>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum PaymentStatus {
    Completed,
    Pending,
    Scheduled,
    Failed,
}

/// Why a file could not be read.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Unreadable {
    /// It is neither a picture nor a PDF.
    UnknownFormat,
    Broken,
    /// A PDF that needs a password.
    Locked,
    TooManyPixels,
    TooManyPages,
    TooMuchMemory,
    TimedOut,
    NoText,
}

/// An exact sum of money with up to eight decimals, written as a plain decimal: `1850.00`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Amount(u128);

/// A date, perhaps with a time of day, in a time zone that nobody knows. It is written as
/// `2026-03-14` or `2026-03-14T10:15:00`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub struct PrintedTime {
    pub date: NaiveDate,
    pub clock: Option<NaiveTime>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("an amount is a plain decimal, such as 1850.00")]
#[non_exhaustive]
pub struct NotAnAmount;

impl Amount {
    const DECIMALS: usize = 8;
    const ONE: u128 = 100_000_000;

    pub fn whole(units: u64) -> Amount {
        Amount(u128::from(units) * Amount::ONE)
    }

    /// `sats` as a sum of bitcoin.
    pub(crate) fn of_sats(sats: u64) -> Amount {
        Amount(sats.into())
    }

    pub(crate) fn plus(self, other: Amount) -> Amount {
        Amount(self.0.saturating_add(other.0))
    }
}

impl FromStr for Amount {
    type Err = NotAnAmount;

    fn from_str(text: &str) -> Result<Amount, NotAnAmount> {
        let (whole, decimals) = text.split_once('.').unwrap_or((text, ""));
        let digits = format!("{whole}{decimals:0<width$}", width = Amount::DECIMALS);
        let is_plain = !whole.is_empty()
            && decimals.len() <= Amount::DECIMALS
            && digits.bytes().all(|byte| byte.is_ascii_digit());
        digits.parse().ok().filter(|_| is_plain).map(Amount).ok_or(NotAnAmount)
    }
}

/// With two decimals, or as many more as it has.
impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = format!("{:0width$}", self.0 % Amount::ONE, width = Amount::DECIMALS);
        write!(f, "{}.{:0<2}", self.0 / Amount::ONE, decimals.trim_end_matches('0'))
    }
}

impl PrintedTime {
    pub fn new(date: NaiveDate, clock: Option<NaiveTime>) -> PrintedTime {
        PrintedTime { date, clock }
    }
}

impl FromStr for PrintedTime {
    type Err = chrono::ParseError;

    fn from_str(text: &str) -> Result<PrintedTime, Self::Err> {
        match text.split_once('T') {
            Some((date, clock)) => Ok(PrintedTime::new(date.parse()?, Some(clock.parse()?))),
            None => Ok(PrintedTime::new(text.parse()?, None)),
        }
    }
}

impl fmt::Display for PrintedTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.date.fmt(f)?;
        self.clock.map_or(Ok(()), |clock| write!(f, "T{clock}"))
    }
}

macro_rules! stored_as_text {
    ($($name:ty),*) => {$(
        impl TryFrom<String> for $name {
            type Error = <$name as FromStr>::Err;

            fn try_from(text: String) -> Result<Self, Self::Error> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> String {
                value.to_string()
            }
        }
    )*};
}

stored_as_text!(Amount, PrintedTime);
