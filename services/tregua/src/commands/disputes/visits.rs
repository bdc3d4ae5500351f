//! `tregua disputes visits`: who opened which dispute and file in the console.

use anstream::println;
use nostr_sdk::prelude::ToBech32;
use serde_json::json;
use tregua_store::Visit;

use super::print_json;

pub(super) fn print(visits: &[Visit], json: bool) -> anyhow::Result<()> {
    if json {
        let row = |it: &Visit| json!({ "at": it.at.to_string(), "solver": it.solver, "dispute": it.dispute, "file": it.file });
        return print_json(&json!({ "visits": visits.iter().map(row).collect::<Vec<_>>() }));
    }
    if visits.is_empty() {
        println!("No visits.");
        return Ok(());
    }
    println!("{:20}  {:36}  {:9}  BY", "TIME", "DISPUTE", "OPENED");
    for Visit { at, solver, dispute, file, .. } in visits {
        let opened = file.map_or("the page".into(), |message| format!("file {message}"));
        let by = solver.map(|solver| tregua_mostro::public_key(solver).to_bech32()).transpose()?;
        let by = by.as_deref().unwrap_or("the shared token");
        println!("{}  {dispute}  {opened:9}  {by}", at.date_and_clock());
    }
    Ok(())
}
