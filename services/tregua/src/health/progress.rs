//! Looking for stalls: work that is due and does not get done, while every connection is up.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, MissedTickBehavior, timeout};
use tregua_bus::subjects::{BACKLOG, Backlog};
use tregua_bus::{Bus, QueueState};
use tregua_config::Config;
use tregua_domain::DisputeId;
use tregua_store::Store;

/// How often to look, and how long NATS has to answer.
const LOOK_EVERY: Duration = Duration::from_secs(3);

/// A fault that lasts this long is a stall.
const PATIENCE: Duration = Duration::from_secs(15);

/// The same for a job in hand that waits for a model, a download or a proof of work, and for
/// ingest's reading of a slow relay.
const SLOW_JOB: Duration = Duration::from_mins(5);

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Check {
    Writes,
    Timers,
    Queues,
    Ingest,
    Cases,
}

/// What the latest look found, under the check and what it is about, such as a queue's name.
#[derive(Default)]
pub(crate) struct Progress(Option<BTreeMap<(Check, String), Fault>>);

struct Fault {
    reason: String,
    since: Instant,
    patience: Duration,
}

impl Fault {
    fn new(reason: impl Display) -> Fault {
        Fault { reason: reason.to_string(), since: Instant::now(), patience: PATIENCE }
    }

    fn is_stall(&self) -> bool {
        self.since.elapsed() >= self.patience
    }
}

impl Progress {
    /// A line for each.
    pub(crate) fn stalls(&self) -> Vec<String> {
        let stalls = self.0.iter().flatten().filter(|(_, fault)| fault.is_stall());
        stalls.map(|((check, _), fault)| format!("{check}: {}", fault.reason)).collect()
    }

    pub(crate) fn has_stalled(&self, check: Check) -> bool {
        self.0.iter().flatten().any(|((found_by, _), fault)| *found_by == check && fault.is_stall())
    }

    /// Whether the latest look showed work getting done. That is more than having no stall, which
    /// takes time to show: a process that keeps crashing never gets that far.
    pub(crate) fn is_moving(&self) -> bool {
        let is_slow_job = |fault: &Fault| fault.patience > PATIENCE && !fault.is_stall();
        self.0.as_ref().is_some_and(|faults| faults.values().all(is_slow_job))
    }
}

/// Keeps `progress` up to date, for ever.
pub(crate) async fn follow(
    bus: &Bus,
    store: &Store,
    config: &Config,
    progress: &watch::Sender<Progress>,
) {
    let mut looks = tokio::time::interval(LOOK_EVERY);
    looks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (mut queues, mut logged) = (Queues::new(config), 0);
    loop {
        looks.tick().await;
        let began = Instant::now();
        let mut faults = look(bus, store, &mut queues).await;
        progress.send_modify(|Progress(earlier)| {
            for (key, fault) in &mut faults {
                let earlier = earlier.as_ref().and_then(|it| it.get(key));
                fault.since = earlier.map_or(began, |it| it.since);
            }
            *earlier = Some(faults);
        });
        let stalls = progress.borrow().stalls();
        match std::mem::replace(&mut logged, stalls.len()) {
            before if before == stalls.len() => {}
            _ if stalls.is_empty() => tracing::info!("work is moving again"),
            _ => tracing::warn!("work has stalled: {}", stalls.join("; ")),
        }
    }
}

async fn look(bus: &Bus, store: &Store, queues: &mut Queues) -> BTreeMap<(Check, String), Fault> {
    // One after the other, so that an idle installation needs no second connection.
    let in_database = async {
        let writes = store.check_writes().await;
        (writes, store.overdue_timer(LOOK_EVERY).await, store.stuck_cases().await)
    };
    let ((writes, timer, stuck), states, backlog) = tokio::join!(
        in_database,
        timeout(LOOK_EVERY, bus.needed_queues()),
        timeout(LOOK_EVERY, bus.ask(&BACKLOG, DisputeId::NONE, &()))
    );

    let mut faults = BTreeMap::new();
    let mut found = |check, about: &str, fault| faults.insert((check, about.to_owned()), fault);
    if let Err(error) = writes {
        found(Check::Writes, "", Fault::new(error));
    }
    if let Some(timer) = timer.transpose() {
        let overdue = |id| Fault::new(format_args!("dispute {id} is overdue"));
        found(Check::Timers, "", timer.map_or_else(Fault::new, overdue));
    }
    for case in stuck.into_iter().flatten().filter(|case| case.is_unattended) {
        let reason = format!("dispute {} is stuck: {}", case.dispute, case.cause);
        found(Check::Cases, &case.dispute.to_string(), Fault::new(reason));
    }
    match states {
        Ok(Ok(states)) => {
            queues.still(states).for_each(|(name, it)| drop(found(Check::Queues, name, it)))
        }
        Ok(Err(error)) => drop(found(Check::Queues, "", Fault::new(error))),
        Err(_) => drop(found(Check::Queues, "", Fault::new("JetStream does not answer"))),
    }
    match backlog {
        Ok(Ok(Backlog::Queued { .. })) => {}
        Ok(Ok(_)) => {
            let reading = Fault::new("it has no relay, or does not get to the end of one");
            found(Check::Ingest, "reading", Fault { patience: SLOW_JOB, ..reading });
        }
        _ => drop(found(Check::Ingest, "", Fault::new("no replica answers"))),
    }
    faults
}

struct Queues {
    /// [`QueueState::finished`] of each queue that had work at the last look.
    busy: HashMap<&'static str, u64>,
    /// The queues whose jobs may take long, and how long.
    slow: HashMap<&'static str, Duration>,
}

impl Queues {
    fn new(config: &Config) -> Queues {
        let mut slow = HashMap::from([("fetch", SLOW_JOB), ("take", SLOW_JOB)]);
        if config.judge.model.is_some() {
            let longest = SLOW_JOB.max(config.rules.model_time.call);
            slow.extend(["classify", "gate", "write"].map(|queue| (queue, longest)));
        }
        Queues { busy: HashMap::new(), slow }
    }

    /// The queues that have had work since the last look, and have finished none.
    fn still(
        &mut self,
        mut states: Vec<QueueState>,
    ) -> impl Iterator<Item = (&'static str, Fault)> {
        states.retain(|queue| queue.waiting + queue.in_hand > 0);
        let busy = states.iter().map(|queue| (queue.name, queue.finished)).collect();
        let before = std::mem::replace(&mut self.busy, busy);
        states.retain(|queue| before.get(queue.name) == Some(&queue.finished));
        states.into_iter().map(|QueueState { name, waiting, in_hand, .. }| {
            let reason =
                format!("no `{name}` job gets done ({waiting} waiting, {in_hand} in hand)");
            let patience = self.slow.get(name).filter(|_| in_hand > 0).unwrap_or(&PATIENCE);
            (name, Fault { patience: *patience, ..Fault::new(reason) })
        })
    }
}
