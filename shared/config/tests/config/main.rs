//! Configs as operators write them, right and wrong.
#![cfg(test)]

mod alerts;
mod file;
mod judge;
mod reload;
mod secrets;

use std::path::Path;

use nostr_sdk::prelude::{Keys, ToBech32};
use tregua_config::{Config, Error};
use tregua_domain::PubKey;

const NODE: u8 = 1;
const SOLVER: u8 = 2;
const OWN: u8 = 3;
const ON: &str = "[mediation]\nenabled = true\n";
const CALIBRATED: &str = "[judge.thresholds.\"typesafe/jev-1.13.0\"]\n";

fn keys(seed: u8) -> Keys {
    Keys::parse(&format!("{:02x}", 0xa0 + seed).repeat(32)).unwrap()
}

fn pubkey(seed: u8) -> PubKey {
    PubKey(keys(seed).public_key().to_bytes())
}

fn nsec(seed: u8) -> String {
    keys(seed).secret_key().to_bech32().unwrap()
}

/// Six lines that load, then `rest` from line 7.
fn minimal(rest: &str) -> String {
    let (node, solver) = (pubkey(NODE), pubkey(SOLVER));
    format!(
        "[mostro]\npubkey = \"{node}\"\nrelays = [\"wss://relay.example.org\"]\n\
         [[solvers]]\npubkey = \"{solver}\"\npermission = \"write\"\n{rest}"
    )
}

fn parse(text: &str, env: &[(&str, &str)]) -> Result<Config, Error> {
    Config::parse(text, Path::new("/etc/tregua/tregua.toml"), &env.iter().copied().collect())
}

fn with(rest: &str) -> Config {
    parse(&minimal(rest), &[]).unwrap()
}

#[track_caller]
fn assert_says(error: &Error, parts: &[&str]) {
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}\nlacks one of {parts:?}");
}

#[track_caller]
fn assert_noted(config: &Config, part: &str) {
    assert!(config.notes.iter().any(|note| note.contains(part)), "{:?}", config.notes);
}
