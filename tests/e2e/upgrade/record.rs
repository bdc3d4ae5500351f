//! Writes this version's fixture. `tests/fixtures/README.md` has the command.

use std::collections::BTreeMap;

use nix::sys::signal::Signal;
use strum::VariantNames;
use tregua_bus::subjects::INPUTS;
use tregua_bus::{Bus, Outgoing};
use tregua_domain::SessionState::*;
use tregua_domain::desk::DeskInput;
use tregua_domain::{DisputeId, Input, PubKey, RequestId, TurnId};
use tregua_model_mock::{KEY, KEY_VARIABLE, Mock};
use tregua_servers::postgres_client;
use tregua_sim::{Dispute, Ending, EventRule, Trade};

use super::{Cases, Queued, WRITTEN_AT, folder, now, redated, world};
use crate::bus::Tap;
use crate::process::{Process, finish};
use crate::retention::{drafter, store_the_file};
use crate::rig::{ROLES, Rig};

const SUBJECTS: usize = 11;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it overwrites this version's fixture"]
async fn write_fixture() {
    let model = Mock::start(drafter).await.unwrap();
    let judge = model.judge_table("openai-compatible");
    let settings = format!(
        "tregua.retention = \"1h\"\nevidence.allowed_hosts = []\nmediation.briefs = \"drafted\"\n{judge}"
    );
    let rig = Rig::prepare(world().await, &settings).await;
    let tap = Tap::on(&rig).await;
    let mut process =
        Process::start(rig.run_command(&ROLES.join(",")).env(KEY_VARIABLE, KEY)).await;
    let disputes = leave_one_in_each_state(&rig).await;
    process.end(Signal::SIGTERM).await;
    store_the_file(&rig, b"\x89PNG\r\n\x1a\n").await;

    let live = &disputes["awaiting_response"];
    let (seller, live) = (live.seller.keys().secret_key().to_secret_hex(), DisputeId(live.id));
    let disputes = disputes.iter().map(|(left, it)| (left.to_string(), it.id)).collect();
    let folder = folder(env!("CARGO_PKG_VERSION"));
    std::fs::create_dir_all(&folder).unwrap();
    for (name, text) in [
        ("cases.json", serde_json::to_string_pretty(&Cases { disputes, seller }).unwrap() + "\n"),
        ("messages.jsonl", one_of_each(tap, live).await),
        ("database.sql", redated(&dump(&rig).await, now(), WRITTEN_AT)),
    ] {
        std::fs::write(folder.join(name), text).unwrap();
    }
}

/// Each name starts with the session's state.
async fn leave_one_in_each_state(rig: &Rig) -> BTreeMap<&'static str, Dispute> {
    let (node, solver) = (&rig.world.node, &rig.world.solver);
    let confirming = async || {
        let dispute = rig.greeted("ARS").await;
        dispute.seller.say("ya me llegó completo").unwrap();
        dispute.seller.next().await.unwrap();
        rig.rests_in(dispute.id, AwaitingResponse).await;
        dispute
    };
    let (asked, invited, inviting) = (confirming().await, confirming().await, confirming().await);
    invited.seller.say("sí").unwrap();
    rig.rests_in(invited.id, SummaryDelivered).await;

    let handed_off = rig.greeted("USD").await;
    let url = format!("https://files.test/{}", "0".repeat(64));
    handed_off.buyer.attach(&url, "receipt.png", "image/png", &[0; 36]).unwrap();
    handed_off.buyer.say(&format!("the shared key is {}", "c0de".repeat(16))).unwrap();
    handed_off.buyer.say("I paid at 14:05, and I want to talk to a human").unwrap();
    solver.wait_for(handed_off.id, "reviewed brief").await.unwrap();
    solver.send(&format!("wrong fraud_signal {}", handed_off.id)).unwrap();
    solver.wait_for(handed_off.id, "feedback recorded").await.unwrap();

    let (released, taken_over) = (confirming().await, confirming().await);
    released.release().unwrap();
    taken_over.take_over(solver).unwrap();
    let ended = node.open(Trade { ended: Some(Ending::Settled), ..Trade::default() }).unwrap();
    for dispute in [&released, &taken_over] {
        rig.rests_in(dispute.id, Closed).await;
    }
    rig.at_rest(ended.id, |_| true).await;

    let erased = confirming().await;
    erased.release().unwrap();
    rig.rests_in(erased.id, Closed).await;
    let age = "UPDATE disputes SET state = jsonb_set(state, '{resolved_at}', to_jsonb((state -> 'clock')::bigint - 7200000))
               WHERE id = $1";
    sqlx::query(age).bind(erased.id).execute(&rig.sql).await.unwrap();
    let bus = Bus::connect(rig.nats.url()).await.unwrap();
    bus.send(&INPUTS, DisputeId(erased.id), &Input::Expired).await.unwrap();
    rig.at_rest(erased.id, |case| case.erased_at.is_some()).await;
    let (subject, payload) = (INPUTS.route.subject.into(), "not json".into());
    bus.publish(&Outgoing { subject, id: None, traceparent: String::new(), payload })
        .await
        .unwrap();
    rig.after_a_commit(async || rig.store.dead_letters().await.unwrap().pop()).await.unwrap();

    let asking = rig.greeted("ARS").await;
    let refused = [&asking, &inviting].map(|dispute| dispute.seller.channel());
    let rule = EventRule::new(move |event| refused.contains(&event.pubkey));
    rig.world.relay.set(|relay| relay.refuse = Some(rule));
    asking.seller.say("ya me llegó completo").unwrap();
    inviting.seller.say("sí").unwrap();
    for dispute in [&asking, &inviting] {
        let failed =
            async || rig.audit(dispute.id).await.contains(&"undelivered".into()).then_some(());
        rig.after_a_commit(failed).await.unwrap();
    }

    node.set(|node| node.registered = false).unwrap();
    let opening = node.open(Trade::default()).unwrap();
    solver.wait_for(opening.id, "mediation could not start").await.unwrap();
    BTreeMap::from([
        ("opening", opening),
        ("awaiting_response", asked),
        ("follow_up_pending", asking),
        ("summary_pending", inviting),
        ("summary_delivered", invited),
        ("escalation_recommended", handed_off),
        ("closed by a release", released),
        ("closed by a takeover", taken_over),
        ("closed and erased", erased),
        ("none", ended),
    ])
}

/// The last message of each subject, and of each kind of input.
async fn one_of_each(tap: Tap, dispute: DisputeId) -> String {
    // Session gives these to itself, or they need a fault that the run did not have.
    let unseen = [
        Input::Tick { catching_up: false },
        Input::DeadLettered,
        Input::Identity(tregua_domain::identity::IdentityNews::KeyChanged),
        Input::Desk(DeskInput::Brief { solver: PubKey([1; 32]) }),
        Input::TurnFailed { turn: TurnId(1) },
        Input::TakeImpossible { request: RequestId(1), reason: "Too much work is asked.".into() },
    ];
    let made = unseen.iter().map(|input| INPUTS.message(dispute, input).unwrap());
    let made = made.map(|message| (message.subject, message.payload.into_bytes()));
    let seen = tap.so_far().await.into_iter().map(|it| (it.subject.to_string(), it.payload.into()));
    let mut kinds = BTreeMap::new();
    for (subject, payload) in made.chain(seen) {
        // A permit is asked for with an input.
        let subject = subject.replace("tregua.ask.permit", "tregua.inputs");
        let Ok(payload) = serde_json::from_slice::<serde_json::Value>(&payload) else { continue };
        if subject.starts_with("tregua.") && !subject.starts_with("tregua.ask.") {
            let kind = payload["body"]["type"].as_str().map(String::from);
            kinds.insert((subject.clone(), kind), Queued { subject, payload });
        }
    }
    for &kind in Input::VARIANTS {
        assert!(kinds.contains_key(&("tregua.inputs".into(), Some(kind.into()))), "no {kind}");
    }
    assert_eq!(kinds.len(), Input::VARIANTS.len() + SUBJECTS - 1, "{:?}", kinds.keys());
    kinds.values().map(|queued| serde_json::to_string(queued).unwrap() + "\n").collect()
}

/// Plain statements that any client can run: no `COPY`, and none of psql's commands.
async fn dump(rig: &Rig) -> String {
    sqlx::raw_sql("DROP FUNCTION tell_test CASCADE").execute(&rig.sql).await.unwrap();
    let major = rig.store.server_version().await.unwrap();
    let mut pg_dump = postgres_client("pg_dump", major, rig.postgres.url()).await.unwrap();
    let dumped = finish(pg_dump.args(["--inserts", "--no-owner", "--no-privileges"])).await;
    assert_eq!(dumped.code, Some(0), "{}", dumped.stderr);
    // The one setting is unknown to servers before 17.
    let skipped = ["\\restrict", "\\unrestrict", "--", "SET transaction_timeout"];
    let is_kept = |line: &&str| !line.is_empty() && !skipped.iter().any(|it| line.starts_with(it));
    dumped.stdout.lines().filter(is_kept).flat_map(|line| [line, "\n"]).collect()
}
