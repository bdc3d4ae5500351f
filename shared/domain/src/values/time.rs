//! Time as a value. The core is told the time and never reads a clock.

use std::fmt;
use std::ops::{Add, Sub};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use chrono::{DateTime, NaiveDateTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

/// Milliseconds since the Unix epoch. Arithmetic saturates.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(i64);

impl Time {
    /// The end of the year 9999: the last moment that every format and database can hold.
    const MAX_MILLIS: i64 = 253_402_300_799_999;

    pub fn from_millis(millis: i64) -> Time {
        Time(millis.clamp(0, Time::MAX_MILLIS))
    }

    pub fn from_secs(secs: u64) -> Time {
        Time::default() + Duration::from_secs(secs)
    }

    /// Reads RFC 3339. A time with no zone is UTC.
    pub fn parse(text: &str) -> Option<Time> {
        let text = text.trim().replacen(' ', "T", 1);
        let zoned = DateTime::parse_from_rfc3339(&text).map(|time| time.to_utc());
        let time = zoned.or_else(|_| text.parse().map(|time: NaiveDateTime| time.and_utc()));
        time.ok().map(Time::from)
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    pub fn secs(self) -> u64 {
        self.since(Time::default()).as_secs()
    }

    /// Zero if `earlier` is not earlier.
    pub fn since(self, earlier: Time) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }

    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0).unwrap_or_default()
    }

    /// `14:05`, in UTC.
    pub fn clock(self) -> String {
        self.utc().format("%H:%M").to_string()
    }

    /// `2026-12-25 14:05 UTC`.
    pub fn date_and_clock(self) -> String {
        self.utc().format("%Y-%m-%d %H:%M UTC").to_string()
    }
}

/// A duration as people say it: `3 d 2 h`, `1 h 30 min`, `12 min`, `40 s`.
pub fn spoken(duration: Duration) -> String {
    let secs = duration.as_secs();
    match (secs / 86_400, secs / 3600 % 24, secs / 60 % 60) {
        (0, 0, 0) => format!("{secs} s"),
        (0, 0, minutes) => format!("{minutes} min"),
        (0, hours, 0) => format!("{hours} h"),
        (0, hours, minutes) => format!("{hours} h {minutes} min"),
        (days, hours, _) => format!("{days} d {hours} h"),
    }
}

/// `first`, doubled for each earlier failure, up to `longest`.
pub fn backoff(first: Duration, failures: u32, longest: Duration) -> Duration {
    first.saturating_mul(2u32.saturating_pow(failures)).min(longest.max(first))
}

/// `wait`, less up to a quarter of it, so that callers who failed together do not retry together.
/// The same seed gives the same wait. It takes off whole milliseconds, which PostgreSQL can store.
pub fn jitter(wait: Duration, seed: u64) -> Duration {
    let quarter = millis(wait / 4).cast_unsigned();
    wait.saturating_sub(Duration::from_millis(fastrand::Rng::with_seed(seed).u64(..=quarter)))
}

impl Add<Duration> for Time {
    type Output = Time;

    fn add(self, duration: Duration) -> Time {
        Time::from_millis(self.0.saturating_add(millis(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Time;

    fn sub(self, duration: Duration) -> Time {
        Time::from_millis(self.0.saturating_sub(millis(duration)))
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Time {
        Time::default() + time.duration_since(UNIX_EPOCH).unwrap_or_default()
    }
}

impl From<DateTime<Utc>> for Time {
    fn from(time: DateTime<Utc>) -> Time {
        Time::from_millis(time.timestamp_millis())
    }
}

/// RFC 3339.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.utc().to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

/// Serde for an optional RFC 3339 time. A malformed one reads as absent, and fails nothing.
pub(crate) mod lenient {
    use serde::de::IgnoredAny;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Time;

    pub(crate) fn serialize<S: Serializer>(time: &Option<Time>, to: S) -> Result<S::Ok, S::Error> {
        time.map(|time| time.to_string()).serialize(to)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Option<Time>, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Written {
            Text(String),
            Other(IgnoredAny),
        }
        Ok(match Written::deserialize(from)? {
            Written::Text(text) => Time::parse(&text),
            Written::Other(_) => None,
        })
    }
}

fn millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jitter_spreads_a_wait_over_its_last_quarter_in_whole_milliseconds() {
        let waits: Vec<_> = (0..50).map(|seed| jitter(Duration::from_secs(4), seed)).collect();
        assert!(waits.iter().all(|wait| (3000..=4000).contains(&wait.as_millis())));
        assert!(waits.iter().all(|wait| wait.subsec_nanos() % 1_000_000 == 0));
        assert!(waits.iter().any(|wait| *wait != waits[0]));
    }
}
