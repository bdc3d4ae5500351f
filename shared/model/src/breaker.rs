//! A circuit breaker: calls to a model that is down fail at once, until a probe finds it back.

use std::time::{Duration, Instant};

const OUTAGES_IN_A_ROW: u32 = 3;
const REST: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub(crate) struct Breaker {
    outages: u32,
    resting_until: Option<Instant>,
}

impl Breaker {
    /// After a rest, one call goes through as a probe while the others are still turned away.
    pub(crate) fn admits(&mut self, now: Instant, timeout: Duration) -> bool {
        match self.resting_until {
            None => true,
            Some(until) if now < until => false,
            Some(_) => {
                self.resting_until = Some(now + timeout);
                true
            }
        }
    }

    pub(crate) fn answered(&mut self) {
        *self = Breaker::default();
    }

    /// `asked` is how long the server asked to be left alone.
    pub(crate) fn failed(&mut self, now: Instant, asked: Option<Duration>) {
        self.outages = self.outages.saturating_add(1);
        let rest = (self.outages >= OUTAGES_IN_A_ROW).then_some(REST);
        self.resting_until = rest.max(asked).map(|rest| now + rest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(60);

    #[test]
    fn a_model_that_is_down_is_probed_by_one_call_after_each_rest() {
        let (mut breaker, start) = (Breaker::default(), Instant::now());
        for _ in 0..OUTAGES_IN_A_ROW {
            assert!(breaker.admits(start, TIMEOUT));
            breaker.failed(start, None);
        }
        assert!(!breaker.admits(start + REST / 2, TIMEOUT));
        assert!(breaker.admits(start + REST, TIMEOUT));
        assert!(!breaker.admits(start + REST, TIMEOUT));

        breaker.failed(start + REST, None);
        assert!(breaker.admits(start + REST * 2, TIMEOUT));
        breaker.answered();
        assert!(breaker.admits(start + REST * 2, TIMEOUT));
    }

    #[test]
    fn a_probe_that_never_reports_is_replaced() {
        let (mut breaker, start) = (Breaker::default(), Instant::now());
        breaker.failed(start, Some(REST));
        assert!(breaker.admits(start + REST, TIMEOUT));
        assert!(breaker.admits(start + REST + TIMEOUT, TIMEOUT));
    }
}
