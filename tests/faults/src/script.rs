//! What the people in a dispute do, and how the model reads them. They answer what they hear, so
//! a script holds whatever the delays.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use strum::IntoEnumIterator;
use tokio::time::sleep;
use tregua_domain::Line;
use tregua_model_mock::Request;
use tregua_sim::{Blossom, Dispute, Side, Solver, Trader};

use crate::plan::up_to;
use crate::receipt::Receipt;
use crate::wording::Wording;

pub(crate) const LATEST_TAKEOVER: Duration = Duration::from_secs(15);

/// Under the minute past which a chat message counts as dated in the future.
const TRADER_SKEW_SECS: i64 = 45;

const PAID: &str = "I sent it at 14:05 with Zelle, reference 8841";
const NOT_PAID: &str = "I have not paid yet";
const RECEIVED: &str = "yes, the full amount is in my account";
const NOT_RECEIVED: &str = "I just checked my account and nothing has arrived";
const HUMAN: &str = "I want to talk to a human";
const AFTERTHOUGHT: &str = "the account ends in 4471";

#[derive(Debug, Clone, Copy)]
pub(crate) struct Script {
    kind: Kind,
    /// From the opening to the takeover, if there is one.
    delay: Duration,
    /// How wrong the traders' clocks are.
    skew_secs: i64,
    proof: Option<Proof>,
}

/// The buyer's receipt.
#[derive(Debug, Clone, Copy)]
struct Proof {
    /// It is sent on hearing this line.
    after: Line,
    is_short: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumIter)]
enum Kind {
    InvitationThenRelease,
    Conflict,
    HumanRequest,
    BuyerNotPaid,
    Takeover,
    EndedBeforeTheTake,
}

impl Script {
    /// The kinds in equal shares.
    pub(crate) fn draw(count: usize, rng: &mut Rng) -> Vec<Script> {
        let script = |kind| Script {
            kind,
            delay: up_to(LATEST_TAKEOVER, rng),
            skew_secs: rng.i64(-TRADER_SKEW_SECS..=TRADER_SKEW_SECS),
            proof: None,
        };
        let mut scripts: Vec<_> = Kind::iter().cycle().take(count).map(script).collect();
        rng.shuffle(&mut scripts);
        scripts
    }

    /// Gives a receipt to `count` of the scripts that end with the solvers, spread over the run, and
    /// to no other. Half are for too little, and half come only after the handoff.
    pub(crate) fn give_receipts(scripts: &mut [Script], count: usize) {
        scripts.iter_mut().for_each(|script| script.proof = None);
        let is_handed_off =
            |it: &&mut Script| matches!(it.kind, Kind::Conflict | Kind::HumanRequest);
        let fitting: Vec<_> = scripts.iter_mut().filter(is_handed_off).collect();
        let gap = (fitting.len() / count.max(1)).max(1);
        for (number, script) in fitting.into_iter().step_by(gap).take(count).enumerate() {
            let after = [Line::Greeting, Line::Handoff][number % 2];
            script.proof = Some(Proof { after, is_short: matches!(number % 4, 1 | 2) });
        }
    }

    /// Returns only if the simulator fails.
    pub(crate) async fn play(
        self,
        dispute: Dispute,
        solver: Solver,
        wording: Arc<Wording>,
        host: &Blossom,
    ) -> tregua_sim::Result<()> {
        for trader in [&dispute.buyer, &dispute.seller] {
            trader.set_clock_offset(self.skew_secs);
        }
        let intervene = async {
            match self.kind {
                Kind::Takeover => {
                    sleep(self.delay).await;
                    dispute.take_over(&solver)?;
                    // An answer to this would be talk after the takeover.
                    dispute.buyer.say(HUMAN).map(drop)
                }
                Kind::EndedBeforeTheTake => {
                    sleep(self.delay / 100).await;
                    dispute.cooperative_cancel()
                }
                _ => Ok(()),
            }
        };
        let buyer = self.converse(&dispute, &dispute.buyer, &wording, host);
        let seller = self.converse(&dispute, &dispute.seller, &wording, host);
        tokio::try_join!(intervene, buyer, seller).map(drop)
    }

    async fn converse(
        self,
        dispute: &Dispute,
        trader: &Trader,
        wording: &Wording,
        host: &Blossom,
    ) -> tregua_sim::Result<()> {
        let is_buyer = trader.side() == Side::Buyer;
        let mut may_release = self.kind == Kind::InvitationThenRelease && !is_buyer;
        let mut proof = self.proof.filter(|_| is_buyer);
        loop {
            for line in wording.lines_of(&trader.next_within(Duration::MAX).await?.text) {
                if let Some(Proof { is_short, .. }) = proof.take_if(|proof| proof.after == line) {
                    Receipt::of(dispute.id, is_short).send(trader, host)?;
                }
                match line {
                    Line::Invitation if std::mem::take(&mut may_release) => dispute.release()?,
                    Line::Handoff if is_buyer => drop(trader.say(AFTERTHOUGHT)?),
                    Line::ConfirmReceipt => drop(trader.say("yes")?),
                    Line::ChoosePayment | Line::ChooseReceipt => {
                        drop(trader.say(self.number(trader.side()))?)
                    }
                    _ if line.ask().is_some() => drop(trader.say(self.claim(trader.side()))?),
                    _ => {}
                }
            }
        }
    }

    /// The same claim, as an answer to the numbered question.
    fn number(self, side: Side) -> &'static str {
        match self.claim(side) {
            HUMAN => "0",
            NOT_PAID | RECEIVED => "4",
            _ => "1",
        }
    }

    fn claim(self, side: Side) -> &'static str {
        match (side, self.kind) {
            (Side::Buyer, Kind::HumanRequest) => HUMAN,
            (Side::Buyer, Kind::BuyerNotPaid) => NOT_PAID,
            (Side::Buyer, _) => PAID,
            (Side::Seller, Kind::InvitationThenRelease | Kind::Takeover) => RECEIVED,
            (Side::Seller, _) => NOT_RECEIVED,
        }
    }
}

/// A good model's answers about one party of a script.
pub(crate) fn reading(request: &Request) -> Value {
    let transcript = request.data()["transcript"].to_string();
    let said = |text: &str| transcript.contains(text);
    let stated = |claims: [(&'static str, &'static str); 2]| {
        claims.into_iter().find(|(text, _)| said(text)).map_or("not_stated", |(_, fact)| fact)
    };
    json!({
        "buyer_payment": stated([(PAID, "says_sent"), (NOT_PAID, "says_not_sent")]),
        "buyer_details": said(PAID),
        "seller_receipt": stated([(RECEIVED, "says_received"), (NOT_RECEIVED, "says_not_received")]),
        "seller_checked": said(NOT_RECEIVED),
        "wants_human": said(HUMAN),
        "language": "en",
        "message_kind": "answers",
    })
}
