//! The sender role: seals, signs and publishes, and wakes phones.
//!
//! It holds the Nostr key and no state. It publishes no message of a case without session's
//! permit, and leaves it to session to say when a failed one is tried again.

mod answer;
mod publish;
mod push;
mod send;
mod take;
mod window;

use std::sync::Arc;
use std::time::Duration;

use nostr_sdk::prelude::{Keys, PublicKey, RelayUrl};
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tregua_bus::subjects::{ANSWER, SEND, TAKE, TAKE_REPLIED};
use tregua_bus::{Bus, BusError};
use tregua_mostro::relay::Pool;
use url::Url;

use crate::answer::ANSWERS_IN_FLIGHT;
use crate::publish::Pace;
use crate::push::Push;
use crate::take::Takes;
use crate::window::Window;

/// A message spends most of its time waiting for a relay or for the clock.
const SENDS_IN_FLIGHT: usize = 128;

/// The node works serially, and drops a request that has waited for ten seconds.
const TAKES_IN_FLIGHT: usize = 16;

/// How long work in hand may go on after `stop`. What is cut short is delivered again.
const DRAIN: Duration = Duration::from_secs(3);

pub struct Settings {
    pub keys: Keys,
    pub node: PublicKey,
    pub relays: Vec<RelayUrl>,
    /// Without it no phone is woken, and no trade key is shown to a push server.
    pub push_server_url: Option<Url>,
}

#[derive(Debug, thiserror::Error)]
pub enum SenderError {
    #[error(transparent)]
    Bus(#[from] BusError),
    #[error(
        "cannot set up the push client ({0}); install CA certificates or unset push_server_url"
    )]
    Push(#[from] reqwest::Error),
}

struct Sender {
    bus: Bus,
    keys: Keys,
    node: PublicKey,
    pool: Pool,
    pace: Pace,
    window: Window,
    takes: Takes,
    answers: Arc<Semaphore>,
    push: Option<Push>,
    /// What outlives its job: publishing on the slower relays, and wake-ups.
    background: TaskTracker,
    stop: CancellationToken,
}

impl Settings {
    /// Fails if [`run`] would refuse these settings. It connects to nothing.
    pub fn check(&self) -> Result<(), SenderError> {
        self.push_server_url.clone().map(Push::new).transpose()?;
        Ok(())
    }
}

/// Runs until `stop`, through any outage. `ready` is true while a relay is connected.
pub async fn run(
    bus: Bus,
    settings: Settings,
    ready: watch::Sender<bool>,
    stop: CancellationToken,
) -> Result<(), SenderError> {
    let Settings { keys, node, relays, push_server_url } = settings;
    let replies = bus.listen(&TAKE_REPLIED).await?;
    let sender = Arc::new(Sender {
        bus: bus.clone(),
        pool: Pool::new(keys.clone(), node, relays),
        keys,
        node,
        pace: Pace::default(),
        window: Window::new(),
        takes: Takes::default(),
        answers: Arc::new(Semaphore::new(ANSWERS_IN_FLIGHT)),
        push: push_server_url.map(Push::new).transpose()?,
        background: TaskTracker::new(),
        stop: stop.clone(),
    });
    let work = async {
        let (sends, takes) = (sender.clone(), sender.clone());
        let (answered, ..) = tokio::join!(
            Box::pin(bus.answer(&ANSWER, &stop, |job| sender.clone().answer(job.body))),
            bus.work(&SEND, SENDS_IN_FLIGHT, &stop, move |job| sends.clone().send(job)),
            bus.work(&TAKE, TAKES_IN_FLIGHT, &stop, move |job| takes.clone().take(job)),
        );
        sender.background.close();
        sender.background.wait().await;
        answered
    };
    let overdue = async {
        stop.cancelled().await;
        tokio::time::sleep(DRAIN).await;
    };
    let outcome = tokio::select! {
        outcome = work => outcome,
        () = overdue => Ok(()),
        never = sender.takes.announce(replies) => match never {},
        never = sender.pool.run(&ready, |_| std::future::pending()) => match never {},
    };
    ready.send_replace(false);
    bus.flush().await;
    Ok(outcome?)
}
