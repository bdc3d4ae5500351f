//! The `tregua` binary: the command line, and the wiring of roles to servers. It decides nothing
//! about a dispute.

mod backing;
mod cli;
mod commands;
mod exit;
mod health;
mod http;
mod identity;
mod listen;
mod reload;
mod roles;
mod server;
mod service;
mod startup;
mod system;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    tregua_reader::run_if_child().unwrap_or_else(run)
}

#[tokio::main]
async fn run() -> ExitCode {
    let cli = cli::Cli::parse();
    // It fails only if a provider is installed already.
    #[expect(deprecated, reason = "ring is the one provider in the tree")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let outcome = cli.command.run().await;
    tregua_telemetry::flush();
    exit::report(outcome)
}
