//! One dispute through the real core and a real classifier. The node and the relay always agree.

use std::collections::VecDeque;
use std::time::Duration;

use tregua_classifier::Classifier;
use tregua_domain::audit::Audit;
use tregua_domain::turn::{ClassifiedTurn, TurnResult};
use tregua_domain::*;

/// A Friday, at 08:00 UTC.
pub(crate) const OPENED: u64 = 1_800_000_000;

pub(crate) struct Mediation<'a> {
    classifier: &'a Classifier,
    rules: Rules,
    pub(crate) case: Case,
    order: Order,
    now: Time,
    events: u8,
    pub(crate) audit: Vec<Audit>,
    /// Every message that a relay accepted.
    pub(crate) sent: Vec<SendJob>,
}

impl<'a> Mediation<'a> {
    /// Both parties have their first question.
    pub(crate) async fn open(classifier: &'a Classifier, rules: &Rules) -> Mediation<'a> {
        Mediation::open_with(classifier, rules, |_| {}).await
    }

    /// It is [`OPENED`], and `change` may alter the order.
    pub(crate) async fn open_with(
        classifier: &'a Classifier,
        rules: &Rules,
        change: impl FnOnce(&mut Order),
    ) -> Mediation<'a> {
        let (rules, mut order) =
            (Rules { mediate: true, take_delay: Duration::ZERO, ..rules.clone() }, order());
        change(&mut order);
        let case = Case::new("6f1c2d3e-4a5b-4c6d-8e7f-0a1b2c3d4e5f".parse().unwrap());
        let (now, audit, sent) = (Time::from_secs(OPENED), Vec::new(), Vec::new());
        let mut mediation =
            Mediation { classifier, rules, case, order, now, events: 0, audit, sent };
        let opened = mediation.revision(Status::Initiated);
        mediation.apply(opened).await;
        mediation
    }

    /// Moves the clock, and ticks at each wake time on the way.
    pub(crate) async fn wait(&mut self, duration: Duration) {
        let until = self.now + duration;
        while let Some(at) = wake_at(&self.case, &self.rules).filter(|&at| at <= until) {
            self.now = self.now.max(at);
            self.apply(Input::Tick { catching_up: false }).await;
        }
        self.now = self.now.max(until);
    }

    /// The party writes, and their turn is read.
    pub(crate) async fn say(&mut self, party: Party, text: &str) {
        self.now = self.now + self.rules.quiet_period;
        let message = PartyMessage {
            event: self.event(),
            party,
            text: text.into(),
            attachment: None,
            shared_key: None,
            written_at: self.now,
            backlog: false,
        };
        self.apply(Input::PartyWrote(message)).await;
        self.now = self.now + self.rules.quiet_period;
        self.apply(Input::Tick { catching_up: false }).await;
    }

    async fn apply(&mut self, input: Input) {
        let mut inputs = VecDeque::from([input]);
        while let Some(input) = inputs.pop_front() {
            let (case, effects) = step(self.case.clone(), input, self.now, &self.rules);
            (self.now, self.case) = (case.clock, case);
            self.audit.extend(effects.audit);
            for job in effects.jobs {
                inputs.extend(self.work(job).await);
            }
        }
    }

    async fn work(&mut self, job: Job) -> Vec<Input> {
        match job {
            Job::Take(TakeJob { request }) => {
                self.now = self.now + Duration::from_secs(1);
                let (event, at, order) = (self.event(), self.now, Box::new(self.order.clone()));
                let answered = Input::TakeAnswered { event, request: Some(request), at, order };
                vec![Input::TakeReady { request }, answered, self.revision(Status::InProgress)]
            }
            Job::Send(job @ SendJob { delivery, after, .. }) => {
                let created_at = self.now.max(after.unwrap_or_default() + Duration::from_secs(1));
                let seal = Seal { json: String::new(), created_at };
                self.sent.push(job);
                vec![Input::Sealed { delivery, seal }, Input::Delivered { delivery }]
            }
            Job::Classify(turn) => {
                let turn_id = turn.id;
                vec![match self.classifier.classify(self.case.id, turn).await {
                    Ok(classified) => Input::TurnRead(Box::new(self.gated(classified))),
                    Err(_) => Input::TurnFailed { turn: turn_id },
                }]
            }
            _ => Vec::new(),
        }
    }

    fn gated(&self, classified: ClassifiedTurn) -> TurnResult {
        let ClassifiedTurn { turn, readings, provenance } = classified;
        let verdicts = PerParty::from_fn(|party| {
            let channel = turn.channels.iter().find(|channel| channel.party == party)?;
            gate::judge(channel, readings[party].as_ref()?, &self.rules.catalogs)
        });
        TurnResult { turn: turn.id, readings, verdicts, provenance }
    }

    fn revision(&mut self, status: Status) -> Input {
        let (event, at) = (self.event(), self.now);
        Input::Revision(Revision {
            event,
            status,
            at,
            opened_at: at,
            initiator: None,
            backlog: false,
        })
    }

    fn event(&mut self) -> EventId {
        self.events += 1;
        EventId([self.events; 32])
    }
}

fn order() -> Order {
    Order {
        id: None,
        trade_keys: PerParty { buyer: PubKey([4; 32]), seller: PubKey([5; 32]) },
        sats: None,
        fiat_amount: 25_000,
        currency: Currency::parse("USD"),
        payment_method: "bank".into(),
        previous_status: None,
        reputation: PerParty::default(),
        escrow_ends_at: None,
        created_at: None,
    }
}
