//! Asks the relays whether 64 bare hex digits in a party's message are the trade chat key.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::StreamExt;
use futures::future::OptionFuture;
use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::{CancellationToken, DropGuard};
use tregua_domain::{DisputeId, EventId, Input, Party, PartyMessage, Words};
use tregua_mostro::BareKeys;

use crate::look_up::STRAGGLERS;
use crate::{Ingest, lock};

/// The longest that a message waits for the relays.
const WAIT: Duration = Duration::from_secs(3);

/// How many messages' findings are kept. An older one costs a query.
const MAX_FINDINGS: usize = 20_000;

/// The key in a message, if it has one. Empty until a relay has answered.
type Finding = Arc<OnceCell<Option<Words>>>;

#[derive(Default)]
pub(crate) struct ChatKeys {
    /// Every relay and every read brings a message again, and they share one query.
    findings: Mutex<Findings>,
    /// For each channel where a message waits, a token that is cancelled when the last one goes on.
    waiting: Mutex<HashMap<(DisputeId, Party), CancellationToken>>,
}

#[derive(Default)]
struct Findings {
    by_message: HashMap<EventId, Finding>,
    oldest_first: VecDeque<EventId>,
}

impl Ingest {
    /// Lifts a bare key out of a party's message. Later messages of the channel wait behind it.
    pub(crate) async fn find_chat_key(&self, dispute: DisputeId, input: &mut Input) {
        let Input::PartyWrote(message) = input else { return };
        let (ahead, _place) = self.chat_keys.line_up(dispute, message.party);
        if let Some(candidates) = BareKeys::find(&message.text) {
            self.decide(dispute, &candidates, message).await;
        }
        OptionFuture::from(ahead.map(CancellationToken::cancelled_owned)).await;
    }

    /// Undecided digits stay in the text, where solvers read them. The model client removes every
    /// such run from what it sends.
    async fn decide(&self, dispute: DisputeId, candidates: &BareKeys, message: &mut PartyMessage) {
        let finding = lock(&self.chat_keys.findings).of(message.event);
        let found = finding.get_or_try_init(|| self.try_keys(dispute, candidates));
        match timeout(WAIT, found).await {
            Ok(Ok(Some(key))) => BareKeys::lift(key.clone(), message),
            Ok(Ok(None)) => {}
            Ok(Err(())) | Err(_) => tracing::warn!(
                %dispute,
                "cannot tell in time whether a message holds the trade chat key; it stays as text"
            ),
        }
    }

    /// Fails if no relay answers, or the dispute is no longer watched.
    async fn try_keys(&self, dispute: DisputeId, keys: &BareKeys) -> Result<Option<Words>, ()> {
        let trade_keys = lock(&self.decoder).trade_keys(dispute).ok_or(())?;
        let mut answers = self.ask_all(keys.filter());
        let (mut deadline, mut outcome) = (Instant::now() + WAIT, Err(()));
        while let Ok(Some(answer)) = timeout_at(deadline, answers.next()).await {
            let Ok(events) = answer else { continue };
            for event in &events {
                if let Some(key) = keys.opening(event, trade_keys) {
                    return Ok(Some(key));
                }
                tokio::task::consume_budget().await;
            }
            (deadline, outcome) = (deadline.min(Instant::now() + STRAGGLERS), Ok(None));
        }
        outcome
    }
}

impl ChatKeys {
    /// Returns the token of the message ahead, and a guard that holds up the next.
    fn line_up(&self, dispute: DisputeId, party: Party) -> (Option<CancellationToken>, DropGuard) {
        let (mut waiting, ours) = (lock(&self.waiting), CancellationToken::new());
        waiting.retain(|_, last| !last.is_cancelled());
        (waiting.insert((dispute, party), ours.clone()), ours.drop_guard())
    }
}

impl Findings {
    fn of(&mut self, message: EventId) -> Finding {
        let finding = self.by_message.entry(message).or_insert_with(|| {
            self.oldest_first.push_back(message);
            Finding::default()
        });
        let finding = finding.clone();
        if self.oldest_first.len() > MAX_FINDINGS
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.by_message.remove(&oldest);
        }
        finding
    }
}
