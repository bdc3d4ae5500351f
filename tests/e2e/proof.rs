//! Receipts and references, from a party to a finding. The real Poppler reads the files.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::join_all;
use nostr_sdk::prelude::Timestamp;
use tregua_domain::proof::{FileReading, FindingKind, Unreadable};
use tregua_domain::{Case, DisputeId, Lifecycle, Party, Time};
use tregua_sim::{Blossom, Dispute, Trade, Trader, World};

use crate::bus::Tap;
use crate::console::print;
use crate::process::Process;
use crate::rig::{Layout, ROLES_OF_0_1_0, Rig};

/// An installation that may fetch from a mock host on loopback.
struct Site {
    rig: Rig,
    host: Blossom,
}

impl Site {
    async fn prepare() -> Site {
        let host = Blossom::start().await.unwrap();
        let settings =
            format!("evidence = {{ allowed_hosts = [\"{}\"], ca_file = \"ca.pem\" }}", host.host());
        let rig = Rig::prepare(World::start().await.unwrap(), &settings).await;
        std::fs::write(rig.dir.path().join("ca.pem"), host.authority()).unwrap();
        Site { rig, host }
    }

    /// A dispute over 1850 MXN, in which both parties have been greeted.
    async fn dispute(&self) -> Dispute {
        let (fiat_code, payment_method) = ("MXN".into(), "SPEI".into());
        let trade = Trade { fiat_code, fiat_amount: 1850, payment_method, ..Trade::default() };
        let dispute = self.rig.world.node.open(trade).unwrap();
        tokio::try_join!(dispute.buyer.next(), dispute.seller.next()).unwrap();
        dispute
    }

    fn send(&self, from: &Trader, file: &[u8]) {
        let blob = from.encrypt(file).unwrap();
        from.attach(&self.host.upload(blob.clone()), "a.pdf", "application/pdf", &blob).unwrap();
    }

    async fn until(&self, dispute: &Dispute, wanted: impl Fn(&Case) -> bool) -> Case {
        let load = async || self.rig.store.load(DisputeId(dispute.id)).await.unwrap().case;
        match self.rig.after_a_commit(async || Some(load().await).filter(&wanted)).await {
            Some(case) => case,
            None => panic!("the case never came to be as wanted: {:#?}", load().await),
        }
    }

    /// The case, once so many of its files have a reading.
    async fn read(&self, dispute: &Dispute, files: usize) -> Case {
        self.until(dispute, |case| readings(case).len() == files).await
    }
}

fn readings(case: &Case) -> Vec<&FileReading> {
    case.transcript.iter().filter_map(|message| case.reading_of(message.id)).collect()
}

fn names(case: &Case) -> Vec<&'static str> {
    case.findings().iter().map(|finding| finding.name()).collect()
}

fn kinds(case: &Case) -> Vec<FindingKind> {
    case.findings().into_iter().map(|finding| finding.kind).collect()
}

fn receipt(amount: &str, status: &str, days_ago: u64, reference: &str) -> Vec<u8> {
    let now = Time::from_secs(Timestamp::now().as_secs());
    let date = (now - Duration::from_hours(24 * days_ago)).utc().date_naive();
    pdf(&[
        "Comprobante de transferencia SPEI",
        &format!("Estado: {status}"),
        &format!("Monto: $ {amount} MXN"),
        &format!("Fecha: {date}"),
        &format!("Clave de rastreo: {reference}"),
    ])
}

fn honest(reference: &str) -> Vec<u8> {
    receipt("1,850.00", "Liquidada", 0, reference)
}

/// One page of text. It is padded so that it travels in more than one part.
fn pdf(lines: &[&str]) -> Vec<u8> {
    let text: String = lines.iter().map(|line| format!("({line}) ' ")).collect();
    let text = format!("BT /F 14 Tf 24 TL 60 760 Td {text}ET");
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>",
        &format!("<< /Length {} >>\nstream\n{text}\nendstream", text.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ];
    let (mut file, mut index) = (format!("%PDF-1.4\n%{}\n", "-".repeat(270_000)), String::new());
    for (number, object) in (1..).zip(objects) {
        index += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let trailer = format!("trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", file.len());
    format!("{file}xref\n0 6\n0000000000 65535 f \n{index}{trailer}").into_bytes()
}

#[tokio::test(flavor = "multi_thread")]
async fn each_finding_reaches_the_solver_and_no_party_and_an_honest_receipt_has_none() {
    let mut site = Site::prepare().await;
    site.rig.run(Layout::OneProcess).await;
    let (rig, tap) = (&site.rig, Tap::on(&site.rig).await);
    let disputes = join_all((0..3).map(|_| site.dispute())).await;
    let [clean, faulty, copy] = &disputes[..] else { unreachable!() };

    // Nor is it a reuse to send a file twice, or for the seller to show another trade's payment.
    let (own, forged) =
        (honest("MBAN0100482917"), receipt("185.00", "Pendiente", 40, "BNET7730418265"));
    site.send(&clean.buyer, &own);
    site.send(&clean.buyer, &own);
    site.send(&clean.seller, &honest("BNET7730418265"));
    site.send(&faulty.buyer, &forged);
    site.send(&copy.buyer, &forged);

    let all = [
        "amount_differs",
        "not_completed",
        "dated_before_order",
        "file_reused",
        "reference_reused",
    ];
    for (dispute, other) in [(faulty, copy), (copy, faulty)] {
        let case = site.until(dispute, |case| names(case).len() == all.len()).await;
        assert_eq!(names(&case), all);
        assert_eq!(kinds(&case)[3], FindingKind::FileReused(DisputeId(other.id)));
    }
    let case = site.read(clean, 3).await;
    let is_read = |it: &&FileReading| matches!(it, FileReading::Read(it) if it.amount.is_some());
    assert!(readings(&case).iter().all(is_read) && names(&case).is_empty(), "{case:#?}");

    for (dispute, is_found) in [(faulty, true), (clean, false)] {
        let shown = print(rig, &["disputes", "show", &dispute.id.to_string(), "--json"]).await;
        assert_eq!(all.map(|name| shown.contains(name)), [is_found; 5], "{shown}");
        dispute.buyer.say("I want to talk to a human").unwrap();
    }
    let brief = rig.world.solver.wait_for(faulty.id, "handed off").await.unwrap().body;
    assert!(brief.contains("185.00") && brief.contains(&copy.id.to_string()[..8]), "{brief}");
    let is_handed_off = |case: &Case| case.session.as_ref().unwrap().handoff.is_some();
    let mut said = Vec::new();
    for dispute in [faulty, clean] {
        let case = rig.at_rest(dispute.id, is_handed_off).await;
        let ours = case.transcript.iter().filter(|message| message.is_ours());
        said.push(Vec::from_iter(ours.flat_map(|message| message.lines().to_vec())));
    }
    assert!(said[0].iter().all(|line| said[1].contains(line)), "{said:?}");
    let heard = format!("{:?}", [faulty.buyer.heard(), faulty.seller.heard()]);
    assert!(!heard.contains("185.00") && !heard.contains(&copy.id.to_string()[..9]), "{heard}");

    let found = rig.store.views().find_by_reference("mban 0100-482917", 9).await.unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(|(case, _)| case.id.0)), [clean.id]);

    let (mut jobs, mut carriers) = (0, 0);
    let start_of_a_file = BASE64_STANDARD.encode(&own[..30]);
    for message in tap.so_far().await {
        let payload = String::from_utf8_lossy(&message.payload);
        if payload.contains(&start_of_a_file) {
            assert!(
                ["tregua.ask.file", "_INBOX."].iter().any(|it| message.subject.starts_with(it))
            );
            carriers += 1;
        }
        if message.subject.as_str() == "tregua.jobs.read" && payload.contains(&copy.id.to_string())
        {
            let parent = message.headers.as_ref().unwrap().get("traceparent").unwrap().as_str();
            jobs += usize::from(parent.contains(&copy.id.simple().to_string()));
        }
    }
    assert!(jobs >= 1 && carriers >= 10, "{jobs} jobs in the trace, {carriers} carriers");
    let (_, metrics) = rig.processes[0].get("/metrics").await;
    assert!(metrics.contains(r#"tregua_queue_lag{queue="read"}"#), "{metrics}");
    assert!(!rig.processes[0].log().contains("BNET7730418265"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_typed_reference_is_reused_only_if_distinctive_the_buyers_and_for_another_order() {
    let mut site = Site::prepare().await;
    site.rig.run_roles(&ROLES_OF_0_1_0.join(",")).await;
    let rig = &site.rig;
    let disputes = join_all((0..3).map(|_| site.dispute())).await;
    let [ended, same_order, later] = &disputes[..] else { unreachable!() };
    let one_order = "UPDATE disputes SET version = version + 1, state = jsonb_set(state, '{session,order,id}',
                         (SELECT state #> '{session,order,id}' FROM disputes WHERE id = $1)) WHERE id = $2";
    sqlx::query(one_order).bind(ended.id).bind(same_order.id).execute(&rig.sql).await.unwrap();
    let tell =
        "CREATE TRIGGER tell_test AFTER DELETE ON proof_to_hash EXECUTE FUNCTION tell_test()";
    sqlx::raw_sql(tell).execute(&rig.sql).await.unwrap();
    let types = async |dispute: &Dispute, text: &str| {
        let before = site.until(dispute, |_| true).await.written_by(Party::Buyer).count();
        dispute.buyer.say(text).unwrap();
        rig.has_from(dispute.id, Party::Buyer, before + 1).await;
        let all_hashed = async || {
            let left = sqlx::query("SELECT FROM proof_to_hash").fetch_optional(&rig.sql);
            left.await.unwrap().is_none().then_some(())
        };
        rig.after_a_commit(all_hashed).await.expect("the message to be hashed");
        kinds(&site.until(dispute, |_| true).await)
    };

    assert_eq!(types(ended, "ya pagué, folio 1234567, clave de rastreo MBAN0100482917").await, []);
    ended.release().unwrap();
    site.until(ended, |case| case.lifecycle == Lifecycle::Resolved).await;
    assert_eq!(types(same_order, "clave de rastreo MBAN0100482917").await, []);
    later.seller.say("me dio la clave de rastreo MBAN0100482917").unwrap();
    rig.has_from(later.id, Party::Seller, 1).await;
    assert_eq!(types(later, "ya pagué, folio 1234567").await, []);
    let reused = |other: &Dispute| [FindingKind::ReferenceReused(DisputeId(other.id))];
    assert_eq!(types(later, "rastreo: mban-o100482917").await, reused(ended));
    assert_eq!(kinds(&site.until(same_order, |it| !names(it).is_empty()).await), reused(later));
    let marked =
        sqlx::query("SELECT FROM proof_hashes WHERE dispute_id = $1 AND other_id IS NOT NULL");
    assert!(marked.bind(ended.id).fetch_optional(&rig.sql).await.unwrap().is_none());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_killed_reader_loses_nothing_and_a_file_that_kills_six_ends_as_unreadable() {
    let mut site = Site::prepare().await;
    site.rig.run_roles(&ROLES_OF_0_1_0.join(",")).await;
    let dispute = site.dispute().await;
    let a_reader_dies = async || {
        let mut reader = site.rig.run_command("reader");
        let reader = Process::start(reader.env("TREGUA_CRASH_AT", "after-reading:1")).await;
        reader.logs("crashing as told").await;
    };

    site.send(&dispute.buyer, &honest("MBAN0100482917"));
    for hold in [8.0, 8.0, 8.0, 16.0, 32.0, 64.0] {
        a_reader_dies().await;
        // To be quick. The second file waits for the dead reader's hold to run out by itself.
        let hurry = sqlx::query_scalar(
            "WITH held AS (SELECT extract(epoch FROM read_due_at - now())::float8 AS secs FROM evidence)
             UPDATE evidence SET read_due_at = now() FROM held RETURNING secs",
        );
        let left: f64 = hurry.fetch_one(&site.rig.sql).await.unwrap();
        assert!(left <= hold && left > hold - 8.0, "{left} s of {hold} s");
    }
    let case = site.read(&dispute, 1).await;
    assert_eq!(readings(&case), [&FileReading::Unreadable(Unreadable::TimedOut)]);

    site.send(&dispute.buyer, &receipt("185.00", "Liquidada", 0, "BNET7730418265"));
    a_reader_dies().await;
    site.rig.run_roles("reader").await;
    assert_eq!(names(&site.read(&dispute, 2).await), ["amount_differs"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn files_that_a_reader_had_no_tool_for_are_read_once_one_has() {
    let mut site = Site::prepare().await;
    site.rig.run_roles(&ROLES_OF_0_1_0.join(",")).await;
    let mut command = site.rig.run_command("reader");
    command.envs(["PATH", "XDG_DATA_HOME"].map(|name| (name, site.rig.dir.path())));
    let mut toolless = Process::start(&mut command).await;
    let dispute = site.dispute().await;
    // One more than a party may have in hand, so the last must not wait behind the others.
    for _ in 0..3 {
        site.send(&dispute.buyer, &honest("MBAN0100482917"));
    }
    assert_eq!(readings(&site.read(&dispute, 3).await), [&FileReading::NotChecked; 3]);

    toolless.end(nix::sys::signal::Signal::SIGTERM).await;
    site.rig.run_roles("reader").await;
    let hurry =
        sqlx::query("UPDATE evidence SET read_due_at = now() WHERE read_due_at IS NOT NULL");
    assert_eq!(hurry.execute(&site.rig.sql).await.unwrap().rows_affected(), 3);
    site.until(&dispute, |it| readings(it).iter().all(|it| matches!(it, FileReading::Read(_))))
        .await;
}

#[cfg(not(feature = "containers"))]
#[tokio::test(flavor = "multi_thread")]
async fn under_the_nats_users_of_0_1_0_files_are_not_checked_until_a_reader_is_added() {
    let mut site = Site::prepare().await;
    site.rig.admit(crate::nats_users::OF_0_1_0, "session").await;
    for role in ["session", "ingest", "classifier", "reply-gate", "sender"] {
        site.rig.run_as(role).await;
    }
    let (first, second) = tokio::join!(site.dispute(), site.dispute());
    let file = receipt("185.00", "Liquidada", 0, "BNET7730418265");
    site.send(&first.buyer, &file);
    site.send(&second.buyer, &file);
    site.until(&second, |case| names(case) == ["file_reused"]).await;
    second.buyer.say("I want to talk to a human").unwrap();
    let brief = site.rig.world.solver.wait_for(second.id, "handed off").await.unwrap().body;
    assert!(brief.to_lowercase().contains("not checked"), "{brief}");
    let log = site.rig.processes[0].log();
    assert!(!log.contains("tregua.jobs.read") && !log.contains("tregua.ask.reading"), "{log}");

    site.rig.admit(crate::nats_users::SHIPPED, "reader").await;
    site.rig.run_as("reader").await;
    assert!(names(&site.read(&second, 1).await).contains(&"amount_differs"));
    let log = site.rig.processes.last().unwrap().log();
    assert!(!log.contains("Violation"), "{log}");
}
