//! Traffic recorded from a real `mostrod`, through ingest's decoder and the core.

use nostr_sdk::prelude::{Event, Keys, SecretKey};
use sha2::{Digest, Sha256};
use tregua_domain::audit::Audit;
use tregua_domain::case::Phase;
use tregua_domain::rules::Solver;
use tregua_domain::{
    Case, Catalogs, Holder, Input, Job, Lifecycle, Party, PubKey, Recipient, Rules,
};
use tregua_domain::{Seal, SessionState, Status, Time};
use tregua_ingest::Decoder;

use SessionState::*;

pub(crate) const BOOT: &str = "00_boot_info_add_solvers";

#[test]
fn release_closes_the_session() {
    let replay = Replay::of(&[BOOT, "01_seller_release", "01b_take_after_release"]);
    replay.ends(Status::Released, Some(Holder::Tregua), &[AwaitingResponse, Closed]);
    assert_eq!(replay.subjects(), ["new", "mediating", "resolved: released"]);
    assert_eq!(replay.case().transcript.iter().filter(|message| message.is_ours()).count(), 2);
    assert_eq!(replay.case().order().unwrap().fiat(), "25000 ARS");
    assert_eq!(replay.words(Party::Buyer), ["Sí, ya pagué 25.000 ARS ✅"]);
    assert_eq!(replay.words(Party::Seller), ["I have not received anything"]);
}

#[test]
fn cooperative_cancel_closes_the_session() {
    let replay = Replay::of(&[BOOT, "02_cooperative_cancel"]);
    replay.ends(Status::CooperativelyCanceled, Some(Holder::Tregua), &[AwaitingResponse, Closed]);
    assert_eq!(replay.subjects(), ["new", "mediating", "resolved: cooperatively-canceled"]);
    assert_eq!(replay.case().initiator, Some(Party::Seller));
}

#[test]
fn takeover_supersedes_the_session_before_the_solver_rules() {
    for (flow, status) in [
        ("03_takeover_admin_settle", Status::Settled),
        ("04_takeover_admin_cancel", Status::SellerRefunded),
    ] {
        let replay = Replay::of(&[BOOT, flow]);
        replay.ends(status, Some(Holder::Human), &[AwaitingResponse, SupersededByHuman, Closed]);
        assert_eq!(
            replay.subjects(),
            ["new", "mediating", "taken", "transcript", &format!("resolved: {status}")]
        );
        assert_eq!(replay.words(Party::Buyer).len(), 1, "their chat with the human is not ours");
    }
}

#[test]
fn release_before_any_take_greets_nobody() {
    let replay = Replay::of(&[BOOT, "06_release_untaken"]);
    replay.ends(Status::Released, None, &[Closed]);
    assert_eq!(replay.subjects(), ["new", "resolved: released"]);
    assert_eq!(replay.case().transcript, []);
}

#[test]
fn many_takes_of_our_own_are_told_from_the_one_takeover() {
    let replay = Replay::of(&[BOOT, "05_take_guards"]);
    let take = &replay.case().session.as_ref().unwrap().take;
    assert_eq!(
        (take.answers.len() + 1, replay.case().holder),
        (take.revisions.len(), Some(Holder::Human))
    );
    assert!(take.answers.len() > 10);
}

pub(crate) fn keys(name: &str) -> Keys {
    Keys::new(SecretKey::from_slice(&Sha256::digest(format!("tregua-throwaway:{name}"))).unwrap())
}

pub(crate) fn events(flows: &[&str]) -> Vec<Event> {
    let read = |flow| {
        std::fs::read_to_string(format!(
            "{}/../../tests/captures/{flow}.jsonl",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap()
    };
    flows
        .iter()
        .flat_map(|flow| {
            read(flow).lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<_>>()
        })
        .collect()
}

/// Stands in for the session and the sender: each message is delivered at once, and a take is
/// sent at the moment that the recording has one of ours.
struct Replay {
    decoder: Decoder,
    rules: Rules,
    case: Option<Case>,
    audit: Vec<Audit>,
}

impl Replay {
    fn of(flows: &[&str]) -> Replay {
        let (ours, node) = (keys("tregua_readonly_solver"), keys("node").public_key());
        let solver =
            Solver { key: PubKey(keys("write_solver").public_key().to_bytes()), can_write: true };
        let rules = Rules {
            mediate: true,
            solvers: vec![solver],
            ..Rules::new(Catalogs::embedded().unwrap())
        };
        let mut replay = Replay {
            decoder: Decoder::new(ours.clone(), node, Vec::new()),
            rules,
            case: None,
            audit: Vec::new(),
        };
        for event in events(flows) {
            let now = Time::from_secs(event.created_at.as_secs());
            let phase = replay
                .case
                .as_ref()
                .and_then(Case::live_session)
                .map(|session| &session.take.phase);
            if let (true, Some(&Phase::Requested { request })) =
                (event.pubkey == ours.public_key(), phase)
            {
                replay.apply(Input::TakeReady { request }, now);
            } else if let Ok(Some((dispute, mut input))) = replay.decoder.decode(&event, now, false)
            {
                // The recorded takes have request ids of their own, not the core's.
                if let Input::TakeAnswered { request, .. } = &mut input {
                    *request = None;
                }
                // The recording also tries requests that Tregua cannot make, under the order's id.
                if replay.case.get_or_insert_with(|| Case::new(dispute)).id == dispute {
                    replay.apply(input, now);
                }
            }
        }
        replay
    }

    fn apply(&mut self, input: Input, now: Time) {
        let (case, effects) =
            tregua_domain::step(self.case.take().unwrap(), input, now, &self.rules);
        self.case = Some(case);
        self.audit.extend(effects.audit);
        for job in effects.jobs {
            match job {
                Job::Watch(watch) => assert!(self.decoder.watch(&watch)),
                Job::Send(job) => {
                    let created_at = job.after.map_or(now, |last| Time::from_secs(last.secs() + 1));
                    self.apply(
                        Input::Sealed {
                            delivery: job.delivery,
                            seal: Seal { json: String::new(), created_at },
                        },
                        now,
                    );
                    self.apply(Input::Delivered { delivery: job.delivery }, now);
                }
                _ => {}
            }
        }
    }

    fn case(&self) -> &Case {
        self.case.as_ref().unwrap()
    }

    #[track_caller]
    fn ends(&self, status: Status, holder: Option<Holder>, through: &[SessionState]) {
        let case = self.case();
        assert_eq!(
            (case.lifecycle, case.status, case.holder),
            (Lifecycle::Resolved, status, holder)
        );
        let state =
            |entry: &Audit| if let Audit::Transition { to, .. } = entry { Some(*to) } else { None };
        assert_eq!(self.audit.iter().filter_map(state).collect::<Vec<_>>(), through);
        let listens_until = case.session.as_ref().and_then(|session| session.heard_until);
        assert!(
            tregua_domain::wake_at(case, &self.rules) <= listens_until
                && case.deliveries.is_empty()
        );
    }

    fn subjects(&self) -> Vec<&str> {
        let told = self.audit.iter().filter_map(|entry| match entry {
            Audit::Told { to: Recipient::Solver { .. }, subject, .. } => subject.split(" (").next(),
            _ => None,
        });
        told.collect()
    }

    fn words(&self, party: Party) -> Vec<&str> {
        self.case().written_by(party).map(|message| message.text.as_str()).collect()
    }
}
