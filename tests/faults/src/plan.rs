//! All that a seed decides. It cannot decide how the processes interleave.

use std::time::Duration;

use fastrand::Rng;
use strum::IntoEnumIterator;

use crate::script::Script;

pub(crate) const ROLES: [&str; 8] =
    ["ingest", "session", "classifier", "reply-gate", "writer", "reader", "sender", "console"];

pub(crate) const AFTER_READING: &str = "after-reading";

/// Reading them costs processor time, so only one dispute in this many has a receipt.
const DISPUTES_A_RECEIPT: usize = 25;

/// Each crash point, a role that passes it, and how many disputes make for about one pass.
const CRASH_POINTS: [(&str, &str, usize); 8] = [
    ("after-take-permit", "sender", 40),
    ("after-seal", "sender", 5),
    ("after-relay-publish", "sender", 5),
    ("before-commit", "session", 2),
    ("after-commit", "session", 2),
    ("after-outbox-publish", "session", 5),
    ("before-ack", "classifier", 20),
    (AFTER_READING, "reader", usize::MAX),
];

#[derive(Debug, Clone)]
pub struct Plan {
    pub(crate) seed: u64,
    /// The roles of each process.
    pub(crate) layout: Vec<Vec<&'static str>>,
    pub(crate) crashes: Vec<Crash>,
    /// One after another, each with its share of the disputes.
    pub(crate) faults: Vec<Fault>,
    /// One after another too, beside the faults.
    pub(crate) outages: Vec<Outage>,
    pub(crate) scripts: Vec<Script>,
}

/// The process aborts at its `pass`-th pass of `point`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Crash {
    pub(crate) point: &'static str,
    pub(crate) role: &'static str,
    pub(crate) pass: usize,
}

/// What befalls Tregua and its servers. A number is a place in the layout.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Fault {
    Kill(usize),
    KillEverything,
    Pause(usize),
    Skew { process: usize, seconds: i8 },
    RollingRestart,
    RestartNats,
    WipeNats,
    RestartPostgres,
    CutConnections,
}

/// What befalls the relays, the model and the alerts' receiver.
#[derive(Debug, Clone, Copy, strum::EnumIter)]
pub(crate) enum Outage {
    OneRelayDown,
    AllRelaysDown,
    LostOks,
    Duplicates,
    Reordering,
    ModelDown,
    ModelSlow,
    WebhookDown,
}

impl Plan {
    /// Every crash point, fault and outage, in an order that `seed` draws.
    pub fn full(seed: u64, disputes: usize) -> Plan {
        let mut rng = Rng::with_seed(seed);
        let layout = [replica_set(&mut rng), replica_set(&mut rng)].concat();
        let mut holder = |role| {
            let holders = (0..layout.len()).filter(|&process| layout[process].contains(&role));
            rng.choice(holders.collect::<Vec<_>>()).unwrap_or_default()
        };
        let mut victims = ROLES.map(&mut holder).to_vec();
        victims.sort_unstable();
        victims.dedup();
        let [ahead, behind] = ["sender", "session"].map(&mut holder);
        let [sender, session, ingest] = ["sender", "session", "ingest"].map(&mut holder);
        let mut faults = vec![
            Fault::KillEverything,
            Fault::Pause([sender, session, ingest][rng.usize(..3)]),
            Fault::Skew { process: ahead, seconds: rng.i8(2..=4) },
            Fault::Skew { process: behind, seconds: -rng.i8(2..=4) },
            Fault::RollingRestart,
            Fault::RestartNats,
            Fault::WipeNats,
            Fault::RestartPostgres,
            Fault::CutConnections,
        ];
        faults.extend(victims.into_iter().map(Fault::Kill));
        rng.shuffle(&mut faults);
        let mut outages: Vec<_> = Outage::iter().collect();
        rng.shuffle(&mut outages);
        let crash = |(point, role, disputes_a_pass): (_, _, usize)| Crash {
            point,
            role,
            pass: rng.usize(1..=disputes.div_ceil(disputes_a_pass).max(1)),
        };
        let crashes = CRASH_POINTS.map(crash).into();
        let mut scripts = Script::draw(disputes, &mut rng);
        Script::give_receipts(&mut scripts, (disputes / DISPUTES_A_RECEIPT).max(2));
        Plan { seed, layout, crashes, faults, outages, scripts }
    }

    /// The crash points and the faults that need neither a long wait nor libfaketime.
    pub fn short(seed: u64, disputes: usize) -> Plan {
        let mut plan = Plan::full(seed, disputes);
        plan.faults.retain(|fault| {
            matches!(fault, Fault::KillEverything | Fault::WipeNats | Fault::CutConnections)
        });
        // Last, so that cases are with the solvers by then, and a replayed message would be forwarded.
        plan.faults.sort_by_key(|fault| matches!(fault, Fault::WipeNats));
        plan.crashes.retain(|crash| crash.point != AFTER_READING);
        plan.outages.retain(|outage| matches!(outage, Outage::Duplicates));
        plan
    }
}

/// Each role once, in one to three processes.
fn replica_set(rng: &mut Rng) -> Vec<Vec<&'static str>> {
    let mut roles = ROLES;
    rng.shuffle(&mut roles);
    roles.chunks(ROLES.len().div_ceil(rng.usize(1..=3))).map(<[_]>::to_vec).collect()
}

pub(crate) fn up_to(longest: Duration, rng: &mut Rng) -> Duration {
    longest.mul_f64(rng.f64())
}
