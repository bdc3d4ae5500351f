//! Slows whoever guesses at the shared token.
//!
//! Tries are checked one at a time, and a wrong one puts off the next. A right one waits its turn
//! too: if it were answered at once, a guesser would need no other answer.

use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until, timeout};
use tregua_domain::time::backoff;

use crate::problem::Problem;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const FORGOTTEN_AFTER: Duration = Duration::from_mins(1);

/// A try that has not had its turn by then is refused unchecked.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub(crate) struct Guesses(Mutex<Record>);

struct Record {
    wrong: u32,
    next_at: Instant,
}

impl Default for Guesses {
    fn default() -> Guesses {
        Guesses(Mutex::new(Record { wrong: 0, next_at: Instant::now() }))
    }
}

impl Guesses {
    pub(crate) async fn check(&self, is_right: impl FnOnce() -> bool) -> Result<bool, Problem> {
        let turn = timeout(LONGEST_WAIT, self.0.lock()).await;
        let mut record = turn.map_err(|_| Problem::TooManyGuesses)?;
        sleep_until(record.next_at).await;
        if is_right() {
            return Ok(true);
        }
        tracing::warn!("a visitor to the console gave the wrong token");
        let earlier = if record.next_at.elapsed() < FORGOTTEN_AFTER { record.wrong } else { 0 };
        let next_at = Instant::now() + backoff(FIRST_PAUSE, earlier, LONGEST_PAUSE);
        *record = Record { wrong: earlier.saturating_add(1), next_at };
        drop(record);
        sleep_until(next_at).await;
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;

    use super::*;

    #[tokio::test]
    async fn guesses_are_slowed_though_they_come_at_once_and_hang_up() {
        let (guesses, began) = (Guesses::default(), Instant::now());
        let _ = timeout(FIRST_PAUSE / 2, guesses.check(|| false)).await;
        let tries = [false, false, true].map(|is_right| guesses.check(move || is_right));
        let answers: Vec<_> = join_all(tries).await.into_iter().map(Result::unwrap).collect();
        assert_eq!(answers, [false, false, true]);
        assert!(began.elapsed() >= FIRST_PAUSE * (1 + 2 + 4));
    }
}
