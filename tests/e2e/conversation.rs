//! The main conversations, with the built-in classifier, in one process and in separate ones.

use tregua_domain::catalog::Blanks;
use tregua_domain::{Case, Catalogs, Holder, Lifecycle, Line, Party, SessionState};
use tregua_sim::{Dispute, EventRule, Trade, Trader};

use crate::rig::{Layout, Rig};

/// The conversations of one layout share an installation, and run at once.
async fn all_conversations(layout: Layout) {
    let rig = Rig::start(layout).await;
    tokio::join!(
        opening_greets_each_party_once_with_no_classifier(&rig),
        confirmed_receipt_leads_to_one_invitation_each_and_a_release(&rig),
        request_for_a_person_after_the_invitation_hands_off(&rig),
        buyer_who_says_paid_invites_nobody(&rig),
        buyer_who_has_not_paid_is_answered_alone(&rig),
        conflicting_claims_are_handed_off_with_both_quotes(&rig),
        takeover_ends_all_talk(&rig),
        buyer_who_pays_after_not_yet_has_the_seller_asked_again(&rig),
        retraction_after_the_invitation_stops_the_seller(&rig),
        fraud_report_gets_a_warning_and_a_handoff(&rig),
    );
    let dead: i64 =
        sqlx::query_scalar("SELECT count(*) FROM dead_letters").fetch_one(&rig.sql).await.unwrap();
    assert_eq!(dead, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn conversations_run_in_one_process() {
    all_conversations(Layout::OneProcess).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn conversations_run_across_separate_processes() {
    all_conversations(Layout::Separate).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn seller_who_wakes_after_the_handoff_is_confirmed_and_invited() {
    let world = tregua_sim::World::start().await.unwrap();
    let mut rig = Rig::prepare(world, r#"mediation.response_timeout = "1s""#).await;
    rig.run(Layout::OneProcess).await;
    let dispute = rig.greeted("ARS").await;
    rig.world.solver.wait_for(dispute.id, "handed off: unresponsive").await.unwrap();
    let hears = async |line| {
        while !dispute.seller.next().await.unwrap().text.contains(&text("es", "ARS", &[line])) {}
    };
    hears(Line::Handoff).await;
    dispute.seller.say("perdón, estaba dormido, sí me llegó").unwrap();
    hears(Line::ConfirmReceipt).await;
    dispute.seller.say("sí").unwrap();
    hears(Line::Invitation).await;
    let told =
        rig.world.solver.wait_for(dispute.id, "guidance sent: payment_arrived").await.unwrap();
    assert!(told.body.starts_with("It may end by itself"), "{}", told.body);
}

#[tokio::test(flavor = "multi_thread")]
async fn own_revision_before_the_reply_is_not_a_takeover() {
    let rig = Rig::start(Layout::OneProcess).await;
    rig.world.node.set(|node| node.revision_before_reply = true).unwrap();
    let dispute = rig.greeted("USD").await;
    let case =
        rig.at_rest(dispute.id, |case| case.status == tregua_domain::Status::InProgress).await;
    assert_eq!(case.holder, Some(Holder::Tregua));
    assert_eq!(
        (rig.subjects(dispute.id), dispute.takes()),
        (vec!["new".into(), "mediating".into()], 1)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn takeover_cancels_a_message_that_no_relay_has_accepted() {
    let rig = Rig::start(Layout::OneProcess).await;
    let dispute = rig.greeted("USD").await;
    let channel = dispute.seller.channel();
    rig.world
        .relay
        .set(|relay| relay.refuse = Some(EventRule::new(move |event| event.pubkey == channel)));
    dispute.seller.say("yes, the full amount is in my account").unwrap();
    rig.world
        .relay
        .wait_for_refusal("the confirming question", |event| event.pubkey == channel)
        .await
        .unwrap();

    dispute.take_over(&rig.world.solver).unwrap();
    let case = rig.rests_in(dispute.id, SessionState::Closed).await;
    assert_eq!(case.withdrawn.len(), 1);
    let listens_until = case.session.as_ref().unwrap().heard_until;
    assert_eq!(
        (dispute.seller.heard().len(), tregua_domain::wake_at(&case, &rules())),
        (1, listens_until)
    );
}

async fn opening_greets_each_party_once_with_no_classifier(rig: &Rig) {
    let dispute = rig.greeted("BRL").await;
    rig.rests_in(dispute.id, SessionState::AwaitingResponse).await;
    assert_eq!(heard(&dispute.buyer), [text("pt", "BRL", &[Line::Greeting, Line::AskPayment])]);
    assert_eq!(heard(&dispute.seller), [text("pt", "BRL", &[Line::Greeting, Line::AskReceipt])]);
    assert_eq!(rig.subjects(dispute.id), ["new", "mediating"]);
    assert!(!rig.audit(dispute.id).await.contains(&"turn_started".into()));
}

async fn confirmed_receipt_leads_to_one_invitation_each_and_a_release(rig: &Rig) {
    let dispute = invited(rig).await;
    dispute.seller.say("ok, esperamos").unwrap();
    let case = rig.at_rest(dispute.id, |case| wrote(case, Party::Seller) == 3).await;
    assert_eq!(case.session.unwrap().state, SessionState::SummaryDelivered);

    dispute.release().unwrap();
    let case = rig.rests_in(dispute.id, SessionState::Closed).await;
    assert_eq!(case.lifecycle, Lifecycle::Resolved);
    let es = invited_text;
    let to_seller = [
        es(&[Line::Greeting, Line::AskReceipt]),
        es(&[Line::ConfirmReceipt]),
        es(&[Line::Invitation, Line::TrustOwnAccount, Line::InvitationWait, Line::OfferHuman]),
    ];
    assert_eq!(heard(&dispute.seller), to_seller);
    // A "hola" that is read apart from the seller's "sí" gets a plainer question.
    let to_buyer =
        heard(&dispute.buyer).into_iter().filter(|text| *text != es(&[Line::AskPaymentPlainly]));
    assert_eq!(
        to_buyer.collect::<Vec<_>>(),
        [
            es(&[Line::Greeting, Line::AskPayment]),
            es(&[Line::Invitation, Line::InvitationWait, Line::OfferHuman])
        ]
    );
    let subjects =
        ["new", "mediating", "guidance sent: payment_arrived", "transcript", "resolved: released"];
    assert_eq!(rig.subjects(dispute.id), subjects);
    let observed: Vec<_> =
        rig.world.observer.received(dispute.id).into_iter().map(|line| line.text).collect();
    assert_eq!(
        observed,
        ["mediating", "guidance sent: payment_arrived"]
            .map(|subject| format!("Dispute {} · {subject}", dispute.id))
    );
}

async fn request_for_a_person_after_the_invitation_hands_off(rig: &Rig) {
    let dispute = invited(rig).await;
    dispute.buyer.say("prefiero que lo vea una persona").unwrap();
    rig.world.solver.wait_for(dispute.id, "handed off: human_requested").await.unwrap();
    rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
    assert_eq!(heard(&dispute.buyer).last(), Some(&text("es", "ARS", &[Line::Handoff])));
}

async fn buyer_who_says_paid_invites_nobody(rig: &Rig) {
    let dispute = rig.greeted("USD").await;
    dispute.buyer.say("I paid an hour ago").unwrap();
    let session =
        rig.at_rest(dispute.id, |case| wrote(case, Party::Buyer) == 1).await.session.unwrap();
    assert_eq!((session.state, session.invitation), (SessionState::AwaitingResponse, None));
    assert!(session.sides.seller.awaited.is_some(), "the seller's timer runs");
    assert_eq!(heard(&dispute.seller).len(), 1);
}

async fn buyer_who_has_not_paid_is_answered_alone(rig: &Rig) {
    let dispute = rig.greeted("ARS").await;
    dispute.buyer.say("todavía no pagué").unwrap();
    dispute.buyer.next().await.unwrap();
    dispute.buyer.say("la 4").unwrap();
    rig.rests_in(dispute.id, SessionState::SummaryDelivered).await;
    assert_eq!(
        heard(&dispute.buyer)[1..],
        [
            &[Line::ChoosePayment][..],
            &[Line::NotPaid, Line::TellWhenPaid, Line::InvitationWait, Line::OfferHuman]
        ]
        .map(invited_text)
    );
    assert_eq!(heard(&dispute.seller).len(), 1);
    assert!(rig.subjects(dispute.id).contains(&"guidance sent: payment_not_sent".into()));
}

async fn conflicting_claims_are_handed_off_with_both_quotes(rig: &Rig) {
    let dispute = rig.greeted("USD").await;
    let (sent, nothing) = (
        "I sent it at 14:05 with Zelle, reference 8841",
        "I just checked my account and nothing has arrived",
    );
    dispute.buyer.say(sent).unwrap();
    dispute.seller.say(nothing).unwrap();
    let brief = rig.world.solver.wait_for(dispute.id, "handed off").await.unwrap();
    assert_eq!(brief.subject, "handed off: conflicting_claims");
    assert!(brief.body.contains(sent) && brief.body.contains(nothing), "{}", brief.body);

    dispute.buyer.say("the account ends in 4471").unwrap();
    let forwarded =
        rig.world.solver.wait_for(dispute.id, "new messages since handoff (1)").await.unwrap();
    assert!(forwarded.body.contains("the account ends in 4471"));
    rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
    assert!(
        heard(&dispute.seller).iter().all(|text| !text.contains("8841") && !text.contains("4471"))
    );
}

async fn takeover_ends_all_talk(rig: &Rig) {
    let dispute = rig.greeted("USD").await;
    dispute.take_over(&rig.world.solver).unwrap();
    rig.rests_in(dispute.id, SessionState::Closed).await;
    dispute.seller.say("yes, it has arrived").unwrap();
    rig.world.solver.wait_for(dispute.id, "new messages since takeover (1)").await.unwrap();
    rig.world.relay.inject(dispute.revisions().swap_remove(0));
    dispute.settle().unwrap();
    let case = rig.at_rest(dispute.id, |case| case.lifecycle == Lifecycle::Resolved).await;
    assert_eq!(case.holder, Some(Holder::Human));
    assert_eq!((heard(&dispute.buyer).len(), heard(&dispute.seller).len()), (1, 1));
    assert_eq!(
        rig.subjects(dispute.id),
        ["new", "mediating", "taken", "new messages since takeover", "resolved: settled"]
    );

    dispute.seller.say("thanks").unwrap();
    dispute.buyer.say("my wallet is still empty, is anyone reading?").unwrap();
    let forwarded =
        rig.world.solver.wait_for(dispute.id, "new messages since the end (1)").await.unwrap();
    assert!(forwarded.body.contains("my wallet is still empty"), "{}", forwarded.body);
}

async fn buyer_who_pays_after_not_yet_has_the_seller_asked_again(rig: &Rig) {
    let dispute = rig.greeted("USD").await;
    for said in ["not yet, sorry", "4"] {
        dispute.buyer.say(said).unwrap();
        dispute.buyer.next().await.unwrap();
    }
    dispute.buyer.say("sent just now").unwrap();
    assert_eq!(dispute.seller.next().await.unwrap().text, text("en", "USD", &[Line::AskReceipt]));
    for said in ["yes, the full amount is in my account", "yes"] {
        dispute.seller.say(said).unwrap();
        dispute.seller.next().await.unwrap();
    }
    rig.world.solver.wait_for(dispute.id, "guidance sent: payment_arrived").await.unwrap();
    assert!(rig.subjects(dispute.id).iter().all(|subject| !subject.starts_with("handed off")));
}

async fn retraction_after_the_invitation_stops_the_seller(rig: &Rig) {
    let dispute = invited(rig).await;
    dispute.seller.say("un momento, el titular no es el mismo").unwrap();
    let hold_on = text("es", "ARS", &[Line::HoldOn]);
    while !dispute.seller.next().await.unwrap().text.contains(&hold_on) {}
}

async fn fraud_report_gets_a_warning_and_a_handoff(rig: &Rig) {
    let dispute = rig.world.node.open(Trade::default()).unwrap();
    dispute.seller.next().await.unwrap();
    dispute.seller.say("me escribió soporte por Telegram y pide mis 12 palabras").unwrap();
    rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
    assert!(rig.subjects(dispute.id).contains(&"handed off: fraud_signal".into()));
    let warning = text("es", "ARS", &[Line::SafetyWarning]);
    let warnings = |trader| heard(trader).iter().filter(|text| text.contains(&warning)).count();
    assert_eq!((warnings(&dispute.seller), warnings(&dispute.buyer)), (1, 0));
}

async fn invited(rig: &Rig) -> Dispute {
    let dispute = rig.greeted("ARS").await;
    dispute.seller.say("ya me llegó completo").unwrap();
    dispute.seller.next().await.unwrap();
    dispute.seller.say("sí").unwrap();
    dispute.buyer.say("hola").unwrap();
    rig.rests_in(dispute.id, SessionState::SummaryDelivered).await;
    dispute
}

fn heard(trader: &Trader) -> Vec<String> {
    trader.heard().into_iter().map(|message| message.text).collect()
}

fn wrote(case: &Case, party: Party) -> usize {
    case.written_by(party).count()
}

fn rules() -> tregua_domain::Rules {
    tregua_domain::Rules::new(Catalogs::embedded().unwrap())
}

pub(crate) fn text(language: &str, currency: &str, lines: &[Line]) -> String {
    let blanks = Blanks {
        amount: format!("{} {currency}", Trade::default().fiat_amount),
        ..Blanks::default()
    };
    rules().catalogs.render(&language.into(), lines, &blanks)
}

/// In Spanish, with the wait that an invitation has by default.
fn invited_text(lines: &[Line]) -> String {
    text("es", "ARS", lines).replace(" 1 min", " 15 min")
}
