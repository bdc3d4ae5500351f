//! Drafted briefs from a real model, through the real core. scripts/test-llama.sh runs it.
//!
//! It asserts what must hold however poor the model is. How good the briefs are is for a reader to
//! judge, so each dispute's calls and its brief are saved as soon as it ends.
#![cfg(test)]

mod cases;
#[path = "../../../../shared/domain/tests/core/invariants.rs"]
mod invariants;
#[allow(dead_code, reason = "the core's tests use the rest")]
#[path = "../../../../shared/domain/tests/core/meaning.rs"]
mod meaning;
#[allow(dead_code, reason = "the core's tests use the rest")]
#[path = "../../../../shared/domain/tests/core/world.rs"]
mod world;

use std::path::PathBuf;

use serde_json::{Value, json};
use tregua_domain::proof::{ProofNews, Reuse};
use tregua_domain::review::Answer;
use tregua_domain::writing::Written;
use tregua_writer::{Assignment, Author};

use crate::cases::{DISPUTES, Dispute};
use crate::world::*;

const OTHER_DISPUTE: &str = "9d8c7b6a-5f4e-4d3c-8b2a-1f0e9d8c7b6a";

#[tokio::test]
async fn a_real_model_drafts_briefs() {
    let url = std::env::var("LLAMA_URL").expect("LLAMA_URL names the server");
    let folder = PathBuf::from(std::env::var("LLAMA_OUT").expect("LLAMA_OUT names a folder"));
    let only = std::env::var("LLAMA_ONLY").unwrap_or_default();
    let config = tregua_model_mock::config(&format!(
        "[judge]\nprovider = \"openai-compatible\"\nmodel = \"small\"\napi_base = \"{url}\"\n\
         timeout = \"10m\"\ntemperature = 0\nmax_output_tokens = 400"
    ));
    let author = Author::from_config(&config.unwrap()).unwrap().unwrap();
    std::fs::create_dir_all(&folder).unwrap();

    // All are set up before the first call, so that a broken one fails at once.
    let chosen = DISPUTES.iter().filter(|it| it.name.contains(&only));
    let worlds: Vec<_> = chosen.map(|dispute| (dispute, handed_off(dispute))).collect();
    let mut briefs = 0;
    for (dispute, mut world) in worlds {
        let source = world.writes[0].source.clone();
        let heard = Party::BOTH.map(|party| world.heard(party));
        let calls = review(&mut world, &author).await;
        let brief = world.told("reviewed brief").pop();
        let record = json!({"source": source, "calls": calls, "brief": brief});
        std::fs::write(folder.join(format!("{}.json", dispute.name)), format!("{record:#}\n"))
            .unwrap();
        let subject = brief.and_then(|it| it.lines().next()).unwrap_or("no brief");
        println!("{}: {} calls, {subject}", dispute.name, calls.len());

        assert_eq!(source.as_str().matches("code's check").count(), dispute.findings.len());
        assert_eq!(Party::BOTH.map(|party| world.heard(party)), heard, "a party was written to");
        // Whatever the model wrote, code's wording of each finding stands above it.
        if let Some((first_screen, _)) = brief.and_then(|it| it.split_once("\n\n")) {
            for finding in world.case.findings() {
                assert_has(first_screen, &finding.describe(&dispute.language.into()));
            }
        }
        briefs += usize::from(brief.is_some());
    }
    assert!(briefs > 0, "the model drafted nothing, so only its failure was tested");
}

/// The solver has been called, and the draft is requested.
fn handed_off(dispute: &Dispute) -> World {
    let mut world = World::mediating_with(|world| {
        let (amount, currency, method) = dispute.order;
        world.order.fiat_amount = amount;
        world.order.currency = Currency::parse(currency);
        world.order.payment_method = method.into();
        world.rules.drafted_briefs = true;
        world.rules.solver_languages.insert(SOLVER, dispute.language.into());
    });
    for (index, &(party, text, means)) in dispute.messages.iter().enumerate() {
        match dispute.receipt.filter(|_| index == 0) {
            Some(receipt) => {
                let message = world.send_file(party, "receipt.png", text, means);
                let receipt: Value = serde_json::from_str(receipt).unwrap();
                world.input(Input::FileSettled { message, outcome: FileOutcome::Stored });
                world.read_file(message, json!({"read": receipt}));
            }
            None => world.write(party, text, means),
        }
    }
    let message = world.case.transcript.iter().find(|it| !it.is_ours()).unwrap().id;
    if let Some(what) = dispute.reused {
        let reuse = Reuse::new(message, what, OTHER_DISPUTE.parse().unwrap());
        world.input(Input::Proof(ProofNews::Reused(reuse)));
    }
    let limit = world.now + hours(3);
    while world.writes.is_empty() {
        assert!(world.now < limit, "{} was not handed off", dispute.name);
        world.wait(secs(10));
    }
    let findings: Vec<_> = world.case.findings().iter().map(|it| it.name()).collect();
    assert_eq!(findings, dispute.findings, "{}", dispute.name);
    world
}

/// Each request with its answer. The case's clock stands still, so a slow model misses no deadline.
async fn review(world: &mut World, author: &Author) -> Vec<Value> {
    let mut calls = Vec::new();
    while let Some(job) = world.writes.pop() {
        let assignment = Assignment {
            dispute: world.case.id,
            document: Some(job.document),
            language: Some(&job.language),
            source: &job.source,
        };
        let answer = author.answer(&assignment, &job.request).await;
        let error = answer.as_ref().err().map(ToString::to_string);
        let answer = answer.unwrap_or(Answer::Failed);
        calls.push(json!({"request": job.request, "answer": answer, "error": error}));
        world.input(Input::Written(Written {
            draft: job.draft,
            step: job.step,
            answer,
            writer: None,
        }));
    }
    calls
}
