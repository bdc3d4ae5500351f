//! One case and all around it: a clock, a node, a relay and the workers.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

pub(crate) use tregua_domain::Party::{Buyer, Seller};
pub(crate) use tregua_domain::audit::Audit;
use tregua_domain::turn::{Turn, TurnResult};
pub(crate) use tregua_domain::*;

pub(crate) use crate::meaning::Means::{self, *};
use crate::{invariants, meaning};

pub(crate) const SOLVER: PubKey = PubKey([1; 32]);
pub(crate) const READER: PubKey = PubKey([2; 32]);
pub(crate) const OBSERVER: PubKey = PubKey([3; 32]);
pub(crate) const DISPUTE: &str = "6f1c2d3e-4a5b-4c6d-8e7f-0a1b2c3d4e5f";

pub(crate) static CATALOGS: LazyLock<Catalogs> = LazyLock::new(|| Catalogs::embedded().unwrap());

pub(crate) const fn secs(n: u64) -> Duration {
    Duration::from_secs(n)
}

pub(crate) const fn mins(n: u64) -> Duration {
    Duration::from_mins(n)
}

pub(crate) const fn hours(n: u64) -> Duration {
    Duration::from_hours(n)
}

pub(crate) struct World {
    pub(crate) case: Case,
    pub(crate) rules: Rules,
    pub(crate) now: Time,
    /// What the node answers a take with.
    pub(crate) order: Order,
    /// While these are false, jobs pile up in `sends` and `turns`.
    pub(crate) relay_up: bool,
    pub(crate) classifier_up: bool,
    /// While this is true, the node answers the take that goes before a reminder.
    pub(crate) node_up: bool,
    pub(crate) context: Context,
    pub(crate) sends: Vec<SendJob>,
    pub(crate) turns: Vec<Turn>,
    /// No writer runs by itself: a test answers these.
    pub(crate) writes: Vec<writing::WriteJob>,
    /// Every take that was requested.
    pub(crate) takes: Vec<RequestId>,
    /// What the relay accepted.
    pub(crate) sent: Vec<SendJob>,
    pub(crate) audit: Vec<Audit>,
    pub(crate) alerts: Vec<alert::Alert>,
    meanings: BTreeMap<EventId, Vec<Means>>,
    events: u32,
}

/// Where a test starts.
impl World {
    /// No dispute yet, at noon.
    pub(crate) fn new() -> World {
        let now = Time::parse("2026-12-25T12:00:00Z").unwrap();
        let rules = Rules {
            solvers: [(SOLVER, true), (READER, false)]
                .map(|(key, can_write)| rules::Solver { key, can_write })
                .into(),
            observers: vec![OBSERVER],
            mediate: true,
            ..Rules::new(CATALOGS.clone())
        };
        let order = Order {
            id: "0b9e7a52-1c3d-4e5f-9a8b-7c6d5e4f3a2b".parse().ok(),
            trade_keys: PerParty { buyer: PubKey([4; 32]), seller: PubKey([5; 32]) },
            sats: Some(20_000),
            fiat_amount: 25_000,
            currency: Currency::parse("ARS"),
            payment_method: "CBU".into(),
            previous_status: Some("fiat-sent".into()),
            reputation: PerParty {
                buyer: Reputation::Rated { rating: 4.8, reviews: 31, days: 212 },
                seller: Reputation::Private,
            },
            escrow_ends_at: Some(now + hours(20)),
            created_at: Some(now - hours(3)),
        };
        World {
            case: Case::new(DISPUTE.parse().unwrap()),
            rules,
            now,
            order,
            relay_up: true,
            classifier_up: true,
            node_up: true,
            context: Context::default(),
            sends: Vec::new(),
            turns: Vec::new(),
            writes: Vec::new(),
            takes: Vec::new(),
            sent: Vec::new(),
            audit: Vec::new(),
            alerts: Vec::new(),
            meanings: BTreeMap::new(),
            events: 0,
        }
    }

    /// The dispute is open, and our take is requested.
    pub(crate) fn opened() -> World {
        let mut world = World::new();
        world.open();
        world
    }

    /// The dispute is ours, and both parties have their first question.
    pub(crate) fn mediating() -> World {
        World::mediating_with(|_| {})
    }

    /// The same, for a test that needs more than the default ten minutes.
    pub(crate) fn patient() -> World {
        World::mediating_with(|world| world.rules.response_timeout = mins(30))
    }

    pub(crate) fn mediating_with(set_up: impl FnOnce(&mut World)) -> World {
        let mut world = World::new();
        set_up(&mut world);
        world.open();
        world.take();
        world
    }

    /// The buyer has picked "not yet, but I will", and is invited to talk it over.
    pub(crate) fn unpaid() -> World {
        let mut world = World::mediating();
        world.say(Buyer, "todavía no pagué", &[NotPaid]);
        world.say(Buyer, "4", &[]);
        world
    }

    /// "I paid" against "I looked, and it has not come", with no proof yet.
    pub(crate) fn in_conflict(set_up: impl FnOnce(&mut World)) -> World {
        let mut world = World::mediating_with(set_up);
        world.write(Buyer, "ya pagué, hace como una hora", &[Paid, Details, In("es")]);
        world.say(Seller, "revisé mi cuenta y no me llegó nada", &[NotReceived, Checked, In("es")]);
        world
    }

    /// The seller has confirmed the payment, and both are invited.
    pub(crate) fn invited() -> World {
        let mut world = World::mediating();
        world.say(Seller, "ya me llegó completo", &[Received]);
        world.say(Seller, "sí", &[Received]);
        world
    }
}

/// What happens to the case.
impl World {
    /// One step, checked against the invariants, with no worker acting on it.
    pub(crate) fn step(&mut self, input: Input) -> Effects {
        let (case, effects) =
            step_with(self.case.clone(), input.clone(), self.now, &self.rules, self.context);
        invariants::check(&self.case, &input, &case, &effects, &self.rules);
        invariants::nothing_is_said_twice(&case);
        (self.now, self.case) = (case.clock, case);
        self.audit.extend(effects.audit.clone());
        self.alerts.extend(effects.alerts.clone());
        for job in effects.jobs.clone() {
            match job {
                Job::Take(take) => self.takes.push(take.request),
                Job::Send(send) => self.sends.push(send),
                Job::Classify(turn) => self.turns.push(turn),
                Job::Write(job) => self.writes.push(job),
                Job::LookUp(_) | Job::Watch(_) => {}
            }
        }
        effects
    }

    /// One step, and then all that the workers make of it.
    pub(crate) fn input(&mut self, input: Input) -> Effects {
        let effects = self.step(input);
        let reminds =
            |it: &Audit| matches!(it, Audit::Said { lines, .. } if lines.contains(&Line::Reminder));
        let takes = effects.jobs.iter().any(|job| matches!(job, Job::Take(_)));
        if self.node_up
            && takes
            && effects.audit.iter().any(reminds)
            && self.case.live_session().is_some()
        {
            self.take();
        }
        self.work();
        effects
    }

    pub(crate) fn work(&mut self) {
        loop {
            if self.relay_up && !self.sends.is_empty() {
                let job = self.sends.remove(0);
                if self.seal(&job) != Permit::Cancelled {
                    self.step(Input::Delivered { delivery: job.delivery });
                    self.sent.push(job);
                }
            } else if self.classifier_up && !self.turns.is_empty() {
                let turn = self.turns.remove(0);
                self.step(self.reading_of(&turn));
            } else {
                return;
            }
        }
    }

    /// Moves the clock, and ticks at each wake time on the way.
    pub(crate) fn wait(&mut self, duration: Duration) {
        let until = self.now + duration;
        while let Some(at) = wake_at(&self.case, &self.rules).filter(|&at| at <= until) {
            self.now = self.now.max(at);
            self.input(Input::Tick { catching_up: false });
        }
        self.now = self.now.max(until);
    }

    pub(crate) fn open(&mut self) {
        self.publish(Status::Initiated, self.node_time());
        self.now = self.now + secs(1);
    }

    /// A take that goes well. Returns the date of its answer and its revision.
    pub(crate) fn take(&mut self) -> Time {
        let (request, at) = (self.send_take(), self.node_time());
        self.answer(request, at);
        self.publish(Status::InProgress, at);
        at
    }

    pub(crate) fn send_take(&mut self) -> RequestId {
        let request = *self.takes.last().unwrap();
        assert_eq!(self.input(Input::TakeReady { request }).permit, Permit::Take);
        request
    }

    pub(crate) fn answer(&mut self, request: RequestId, at: Time) {
        let (event, order) = (self.event(), Box::new(self.order.clone()));
        self.input(Input::TakeAnswered { event, request: Some(request), at, order });
    }

    /// The node refuses the next take, and the relays then show `status` as of `at`.
    pub(crate) fn refuse(&mut self, status: Status, at: Time) {
        let (event, request) = (self.event(), Some(self.send_take()));
        let refused = Input::TakeRefused { event, request, reason: "invalid_pubkey".into() };
        assert!(self.input(refused).jobs.contains(&Job::LookUp(LookUpJob {})));
        let revision = Some(Revision { backlog: true, ..self.revision(status, at) });
        self.input(Input::LookedUp { revision });
    }

    pub(crate) fn publish(&mut self, status: Status, at: Time) -> Effects {
        let revision = self.revision(status, at);
        self.input(Input::Revision(revision))
    }

    /// The node publishes `status` a minute from now.
    pub(crate) fn later(&mut self, status: Status) {
        self.now = self.now + mins(1);
        self.publish(status, self.node_time());
    }

    pub(crate) fn write(&mut self, party: Party, text: &str, means: &[Means]) {
        let message = self.message(party, text, means);
        self.input(Input::PartyWrote(message));
    }

    /// Returns the number of its message.
    pub(crate) fn send_file(
        &mut self,
        party: Party,
        name: &str,
        text: &str,
        means: &[Means],
    ) -> MessageId {
        let attachment = Some(Attachment {
            url: "https://blossom.example/00".into(),
            nonce: "00".into(),
            mime_type: "image/png".into(),
            filename: name.into(),
            size: 1,
        });
        let message = self.message(party, text, means);
        let event = Some(message.event);
        self.input(Input::PartyWrote(PartyMessage { attachment, ..message }));
        self.case
            .transcript
            .iter()
            .find(|it| it.event() == event)
            .map(|it| it.id)
            .unwrap_or_default()
    }

    /// The reader's result, in the JSON of a `FileReading`.
    pub(crate) fn read_file(&mut self, message: MessageId, reading: serde_json::Value) {
        let reading = serde_json::from_value(reading).unwrap();
        self.input(Input::Proof(tregua_domain::proof::ProofNews::Read { message, reading }));
    }

    /// Writes, and waits for the turn.
    pub(crate) fn say(&mut self, party: Party, text: &str, means: &[Means]) {
        self.write(party, text, means);
        self.wait(self.rules.quiet_period);
    }

    /// Asks for leave to publish, as a sender does.
    pub(crate) fn seal(&mut self, job: &SendJob) -> Permit {
        let created_at = self.node_time().max(job.after.unwrap_or_default() + secs(1));
        let seal = Seal { json: self.event().to_string(), created_at };
        self.step(Input::Sealed { delivery: job.delivery, seal }).permit
    }
}

/// Inputs, for a test to alter or hold back.
impl World {
    pub(crate) fn node_time(&self) -> Time {
        Time::from_secs(self.now.secs())
    }

    pub(crate) fn event(&mut self) -> EventId {
        self.events += 1;
        let mut id = [0; 32];
        id[..4].copy_from_slice(&self.events.to_be_bytes());
        EventId(id)
    }

    pub(crate) fn revision(&mut self, status: Status, at: Time) -> Revision {
        let event = self.event();
        Revision { event, status, at, opened_at: at, initiator: Some(Seller), backlog: false }
    }

    pub(crate) fn message(&mut self, party: Party, text: &str, means: &[Means]) -> PartyMessage {
        let event = self.event();
        self.meanings.insert(event, means.to_vec());
        PartyMessage {
            event,
            party,
            text: text.into(),
            attachment: None,
            shared_key: None,
            written_at: self.now,
            backlog: false,
        }
    }

    /// The turn's result: the test's meanings, and the real gate's verdicts.
    pub(crate) fn reading_of(&self, turn: &Turn) -> Input {
        let meaning = |id: MessageId| {
            let message = self.case.transcript.iter().find(|message| message.id == id);
            self.meanings[&message.unwrap().event().unwrap()].clone()
        };
        let (mut readings, mut verdicts) = (PerParty::default(), PerParty::default());
        for channel in &turn.channels {
            let reading = meaning::read(channel, meaning);
            verdicts[channel.party] = gate::judge(channel, &reading, &self.rules.catalogs);
            readings[channel.party] = Some(reading);
        }
        let provenance = Default::default();
        Input::TurnRead(Box::new(TurnResult { turn: turn.id, readings, verdicts, provenance }))
    }
}

/// What came out.
impl World {
    pub(crate) fn state(&self) -> SessionState {
        self.case.session.as_ref().unwrap().state
    }

    pub(crate) fn handoff(&self) -> Option<Reason> {
        Some(self.case.session.as_ref()?.handoff?.reason)
    }

    /// The lines of each message that reached `party`.
    pub(crate) fn heard(&self, party: Party) -> Vec<Vec<Line>> {
        let ours = self.case.transcript.iter().filter(|it| it.is_ours() && it.party == party);
        ours.map(|message| message.lines().to_vec()).collect()
    }

    /// The first line of each.
    pub(crate) fn openings(&self, party: Party) -> Vec<Line> {
        self.heard(party).into_iter().map(|lines| lines[0]).collect()
    }

    pub(crate) fn last_heard(&self, party: Party) -> Vec<Line> {
        self.heard(party).pop().unwrap()
    }

    pub(crate) fn times_heard(&self, party: Party, line: Line) -> usize {
        self.heard(party).iter().filter(|lines| lines.contains(&line)).count()
    }

    pub(crate) fn last_text(&self, party: Party) -> &str {
        self.texts(self.order.trade_keys[party]).pop().unwrap()
    }

    pub(crate) fn texts(&self, key: PubKey) -> Vec<&str> {
        self.sent.iter().filter(|job| job.to.key() == key).map(|job| job.text.as_str()).collect()
    }

    pub(crate) fn subjects(&self, key: PubKey) -> Vec<&str> {
        self.texts(key).into_iter().map(subject).collect()
    }

    /// The solver's messages whose subject starts with `start`.
    pub(crate) fn told(&self, start: &str) -> Vec<&str> {
        self.texts(SOLVER).into_iter().filter(|text| subject(text).starts_with(start)).collect()
    }
}

pub(crate) fn subject(text: &str) -> &str {
    text.lines().next().unwrap().strip_prefix(&format!("Dispute {DISPUTE} · ")).unwrap()
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
