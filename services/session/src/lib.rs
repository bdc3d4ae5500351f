//! The session role: the only writer of state. It applies inputs, runs timers and emits jobs.
//!
//! Every decision is the core's. This crate holds no Nostr key and calls no model, and any number
//! of replicas may run: PostgreSQL settles their races.

mod alarm;
mod apply;
mod backlog;
mod clock;
mod commands;
mod console;
mod context;
mod dead_letters;
mod digests;
mod evidence;
mod janitor;
mod lapsed;
mod outbox;
mod parked;
mod readings;
mod reload;
mod reuse;
mod stuck;
mod timers;
mod trade_chats;
mod twins;

use std::sync::Arc;
use std::time::Duration;

use futures::future::{join_all, try_join_all};
use futures::{FutureExt, Stream};
use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{COMMAND, CONSOLE, FILE, INPUTS, PERMIT, UNHANDLED, WATCH_LIST};
use tregua_bus::{Bus, BusError, Failure, Outcome, Received};
use tregua_domain::{DisputeId, Input, Permit, Rules, Words};
use tregua_store::{Store, StoreError};

use crate::apply::Cases;

/// Well under NATS's 1 MB a message.
const WATCH_PAGE: u16 = 2000;

/// How far behind ours a solver's clock may be.
const SOLVER_SKEW: Duration = Duration::from_secs(60);

/// An empty database stores nothing of a dispute before its first revision, so an answer to a take
/// that comes earlier is offered again. After this many attempts it is left to the next read.
const ANSWER_ATTEMPTS: u32 = 6;

/// Runs until `stop`, then finishes the steps in hand and publishes their jobs.
pub async fn run(
    bus: Bus,
    store: Store,
    rules: Arc<Rules>,
    slots: usize,
    stop: CancellationToken,
) -> Result<(), BusError> {
    run_reloading(bus, store, rules, futures::stream::empty(), slots, stop).await
}

/// As [`run`], and each of `reloads` replaces the rules.
pub async fn run_reloading(
    bus: Bus,
    store: Store,
    rules: Arc<Rules>,
    reloads: impl Stream<Item = Arc<Rules>> + Send,
    slots: usize,
    stop: CancellationToken,
) -> Result<(), BusError> {
    let (outbox, to_publish) = outbox::channel();
    let (cases, to_commit) = Cases::new(bus.clone(), store.clone(), rules, outbox);
    let cases = Arc::new(cases);
    let drained = CancellationToken::new();
    let (for_inputs, for_letters) = (cases.clone(), cases.clone());

    let stepping = async {
        let _drained = drained.drop_guard_ref();
        let inputs =
            bus.work(&INPUTS, slots, &stop, move |input| take_input(for_inputs.clone(), input));
        let letters = bus.work(&UNHANDLED, 1, &stop, move |letter| {
            dead_letters::take(for_letters.clone(), letter)
        });
        let permits = bus.answer(&PERMIT, &stop, |asked| permit(&cases, asked));
        let lists = bus.answer(&WATCH_LIST, &stop, |asked| {
            let store = &store;
            async move { store.watch_list(asked.body, WATCH_PAGE).await.map_err(failure) }
        });
        let files = bus.answer(&FILE, &stop, |asked| evidence::take_step(&cases, asked));
        let readings = readings::run(&cases, &stop);
        let reuses = reuse::run(&cases, &stop);
        let writes = bus.answer(&CONSOLE, &stop, |asked| console::write(&store, asked));
        let chats = trade_chats::follow(&bus, &store, &stop);
        let commands = bus.answer(&COMMAND, &stop, |asked| commands::take(&cases, asked.body));
        let timers = timers::run(&bus, &cases, slots, &stop);
        let fetches = evidence::sweep(&cases, &stop);
        let janitor = janitor::run(&cases, &stop);
        let lapsed = lapsed::run(&cases, &stop);
        let parked = parked::run(&cases, &stop);
        // On the heap: a debug build copies each joined future on the stack, and would overflow it.
        let workers = [
            inputs.boxed(),
            letters.boxed(),
            chats.boxed(),
            timers.boxed(),
            fetches.boxed(),
            reuses.boxed(),
            janitor.boxed(),
            lapsed.boxed(),
            parked.boxed(),
            clock::run(&cases, &stop).boxed(),
            stuck::run(&cases, &stop).boxed(),
            digests::run(&cases, &stop).boxed(),
            reload::run(&cases, reloads, &stop).boxed(),
        ];
        let answers = [
            permits.boxed(),
            lists.boxed(),
            files.boxed(),
            readings.boxed(),
            writes.boxed(),
            commands.boxed(),
            dead_letters::answer(&cases, &stop).boxed(),
            twins::run(&cases, &stop).boxed(),
        ];
        tokio::try_join!(join_all(workers).map(Ok), try_join_all(answers)).map(drop)
    };
    let committing = drained.run_until_cancelled(cases.commit_all(to_commit));
    let publishing = outbox::run(&bus, &store, to_publish, &drained);
    tokio::join!(stepping.boxed(), committing.boxed(), publishing).0
}

async fn take_input(cases: Arc<Cases>, input: Received<Input>) -> Outcome {
    let dispute = match &input.body {
        Input::Feedback(feedback) => {
            let named = named_dispute(&cases, feedback.dispute.as_ref()).await?;
            let meant = cases.store.dispute_meant(
                feedback.solver,
                named,
                feedback.written_at + SOLVER_SKEW,
            );
            let Some(dispute) = meant.await.map_err(failure)? else {
                tracing::debug!(solver = %feedback.solver, "feedback names no known dispute and follows no brief");
                return Ok(());
            };
            dispute
        }
        _ => input.dispute,
    };
    if cases.stuck.has(dispute) {
        return stuck::park(&cases, dispute, &input.body).await;
    }
    match cases.apply(dispute, input.body.clone()).await {
        Err(Failure::Retry(_)) if cases.stuck.has(dispute) => {
            return stuck::park(&cases, dispute, &input.body).await;
        }
        applied => applied.map(drop)?,
    }
    match input.body {
        Input::TakeAnswered { event, .. }
            if input.attempt < ANSWER_ATTEMPTS
                && !cases.store.has_applied(event).await.map_err(failure)? =>
        {
            Err(Failure::Retry("the node's answer to a take has come before its dispute".into()))
        }
        _ => Ok(()),
    }
}

/// A job that is refused here is issued again by its case's timer.
async fn permit(cases: &Cases, asked: Received<Input>) -> Result<Permit, Failure> {
    if cases.stuck.has(asked.dispute) {
        return Ok(Permit::Cancelled);
    }
    match cases.apply(asked.dispute, asked.body).await {
        // The sender would ask for ever.
        Err(Failure::GiveUp(cause)) => {
            tracing::warn!(cause, "refused a permit that cannot be stored");
            Ok(Permit::Cancelled)
        }
        permit => permit,
    }
}

/// The dispute with this id, or the only one whose id starts so. The core refuses too short a start.
async fn named_dispute(cases: &Cases, typed: Option<&Words>) -> Result<Option<DisputeId>, Failure> {
    let Some(typed) = typed.map(Words::as_str) else { return Ok(None) };
    if let Ok(id) = typed.parse() {
        return Ok(Some(id));
    }
    let found = cases.store.views().find(typed, 2).await.map_err(failure)?;
    Ok(if let [(case, _)] = &found[..] { Some(case.id) } else { None })
}

fn failure(error: StoreError) -> Failure {
    if error.is_transient() {
        Failure::Retry(error.to_string())
    } else {
        Failure::GiveUp(error.to_string())
    }
}
