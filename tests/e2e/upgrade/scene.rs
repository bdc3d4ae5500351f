//! A dispute in each state that a session can rest in, and how each goes on after an upgrade.
//!
//! It checks what was lost, repeated or handed off, and not the wording, which releases change.

use std::collections::HashSet;
use std::time::Duration;

use nostr_sdk::prelude::Timestamp;
use tregua_domain::SessionState::{self, *};
use tregua_domain::{Case, DisputeId, Party, Reason};
use tregua_sim::{Dispute, EventRule, PATIENCE, Trade, Trader, World};
use tregua_store::Store;

const RECEIVED: &str = "ya me llegó completo";
const HUMAN: &str = "quiero hablar con una persona";
const INVITED: &str = "guidance sent: payment_arrived";

pub(super) struct Scene {
    world: World,
    /// The node has refused the take.
    opening: Dispute,
    /// Both are greeted, and nobody has written.
    greeted: Dispute,
    /// The relay has refused the seller's confirming question.
    asking: Dispute,
    /// The seller has had that question.
    asked: Dispute,
    /// The relay has refused the seller's invitation.
    inviting: Dispute,
    invited: Dispute,
    handed_off: Dispute,
    released: Dispute,
    /// A solver takes it over during the upgrade.
    taken_over: Dispute,
    /// It is opened during the upgrade.
    unseen: Option<Dispute>,
}

impl Scene {
    pub(super) async fn set(world: &World, database: &str) -> Scene {
        let store = &Store::connect(database, 2).await.unwrap();
        let greeted = async || {
            let dispute = world.node.open(Trade::default()).unwrap();
            tokio::try_join!(dispute.buyer.next(), dispute.seller.next()).unwrap();
            rests_in(store, &dispute, AwaitingResponse).await;
            dispute
        };
        let asked = async || {
            let dispute = greeted().await;
            answer(&dispute.seller, RECEIVED).await;
            dispute.seller.next().await.unwrap();
            rests_in(store, &dispute, AwaitingResponse).await;
            dispute
        };
        let (greeted, asking, handed_off, released, taken_over, asked, inviting, invited) = tokio::join!(
            greeted(),
            greeted(),
            greeted(),
            greeted(),
            greeted(),
            asked(),
            asked(),
            asked()
        );

        let refused = [&asking, &inviting].map(|dispute| dispute.seller.channel());
        let rule = EventRule::new(move |event| refused.contains(&event.pubkey));
        world.relay.set(|relay| relay.refuse = Some(rule));
        answer(&asking.seller, RECEIVED).await;
        answer(&inviting.seller, "sí").await;
        answer(&invited.seller, "sí").await;
        answer(&handed_off.buyer, HUMAN).await;
        released.release().unwrap();
        for (dispute, state) in [(&asking, FollowUpPending), (&inviting, SummaryPending)] {
            until(store, dispute, |case| is_in(case, state)).await;
        }
        rests_in(store, &invited, SummaryDelivered).await;
        rests_in(store, &handed_off, EscalationRecommended).await;
        rests_in(store, &released, Closed).await;

        world.node.set(|node| node.registered = false).unwrap();
        let opening = world.node.open(Trade::default()).unwrap();
        world.solver.wait_for(opening.id, "mediation could not start").await.unwrap();
        until(store, &opening, |case| is_in(case, Opening)).await;
        let (world, unseen) = (world.clone(), None);
        Scene {
            world,
            opening,
            greeted,
            asking,
            asked,
            inviting,
            invited,
            handed_off,
            released,
            taken_over,
            unseen,
        }
    }

    /// What happens while the processes are being replaced.
    pub(super) fn move_on(self) -> Scene {
        self.world.relay.set(|relay| relay.refuse = None);
        self.world.node.set(|node| node.registered = true).unwrap();
        self.greeted.buyer.say(HUMAN).unwrap();
        self.taken_over.take_over(&self.world.solver).unwrap();
        Scene { unseen: Some(self.world.node.open(Trade::default()).unwrap()), ..self }
    }

    pub(super) async fn finish(self, database: &str) {
        let (store, solver) = (&Store::connect(database, 2).await.unwrap(), &self.world.solver);
        let unseen = self.unseen.as_ref().unwrap();
        answer(&self.asked.seller, "sí").await;
        answer(&self.handed_off.buyer, "la referencia es 4471").await;
        self.invited.release().unwrap();
        self.asking.seller.next().await.unwrap();
        answer(&self.asking.seller, "sí").await;

        // Each with its last state, what the solver must hear, and how often buyer and seller wrote.
        let endings = [
            (&self.asked, SummaryDelivered, INVITED, [0, 2]),
            (&self.asking, SummaryDelivered, INVITED, [0, 2]),
            (&self.inviting, SummaryDelivered, INVITED, [0, 2]),
            (&self.invited, Closed, "resolved", [0, 2]),
            (&self.released, Closed, "resolved", [0, 0]),
            (&self.taken_over, Closed, "taken", [0, 0]),
            (&self.greeted, EscalationRecommended, "handed off: human_requested", [1, 0]),
            (&self.handed_off, EscalationRecommended, "new messages since handoff", [2, 0]),
            (&self.opening, AwaitingResponse, "new", [0, 0]),
            (unseen, AwaitingResponse, "new", [0, 0]),
        ];
        for (dispute, state, subject, _) in endings {
            solver.wait_for(dispute.id, subject).await.unwrap();
            rests_in(store, dispute, state).await;
        }
        for (dispute, state, _, written) in endings {
            let case = rests_in(store, dispute, state).await;
            assert_eq!(Party::BOTH.map(|party| case.written_by(party).count()), written);
            let handoff = case.session.as_ref().unwrap().handoff.as_ref().map(|it| it.reason);
            assert_eq!(handoff, (state == EscalationRecommended).then_some(Reason::HumanRequested));

            let heard = [&dispute.buyer, &dispute.seller].map(Trader::heard);
            let sent = case.transcript.iter().filter(|message| message.is_ours()).count();
            assert_eq!(heard.concat().len(), sent, "{heard:#?}");
            for heard in heard {
                assert!(!heard.is_empty(), "a party of {} was never greeted", dispute.id);
                assert_distinct(heard.into_iter().map(|message| message.text));
            }
            for reader in [solver, &self.world.observer] {
                assert_distinct(reader.received(dispute.id).into_iter().map(|it| it.text));
            }
        }
        // The greeting, the confirming question and the invitation: the yes counted at once.
        assert_eq!(self.asked.seller.heard().len(), 3, "{:#?}", self.asked.seller.heard());
        let letters = store.dead_letters().await.unwrap();
        assert!(letters.is_empty(), "{letters:#?}");
    }
}

/// Dates have whole seconds, so an answer must come in a later one than its question.
async fn answer(trader: &Trader, text: &str) {
    let asked_at = trader.heard().last().unwrap().created_at;
    let wait = (asked_at.as_secs() + 1).saturating_sub(Timestamp::now().as_secs());
    tokio::time::sleep(Duration::from_secs(wait)).await;
    trader.say(text).unwrap();
}

fn assert_distinct(texts: impl Iterator<Item = String>) {
    let mut seen = HashSet::new();
    for text in texts {
        assert!(seen.insert(text.clone()), "sent twice: {text}");
    }
}

fn is_in(case: &Case, state: SessionState) -> bool {
    case.session.as_ref().is_some_and(|session| session.state == state)
}

async fn rests_in(store: &Store, dispute: &Dispute, state: SessionState) -> Case {
    until(store, dispute, |case| {
        let is_read = Party::BOTH.iter().all(|&party| case.unread(party).next().is_none());
        is_in(case, state) && case.deliveries.is_empty() && (is_read || state == Closed)
    })
    .await
}

/// It polls, so that the installation's database needs no trigger of the test's. And it reads the
/// console's view, as that works on the release's schema too.
async fn until(store: &Store, dispute: &Dispute, wanted: impl Fn(&Case) -> bool) -> Case {
    let mut period = tokio::time::interval(Duration::from_millis(200));
    let began = period.tick().await;
    loop {
        let dossier = store.views().dossier(DisputeId(dispute.id)).await.unwrap();
        match dossier.map(|dossier| dossier.case) {
            Some(case) if wanted(&case) => return case,
            case => assert!(began.elapsed() < PATIENCE, "the case never got there: {case:#?}"),
        }
        period.tick().await;
    }
}
