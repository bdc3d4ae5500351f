//! The `tregua` binary against the real `mostrod`, `mostro-cli` and `nostr-rs-relay`, all on
//! loopback. Only the Lightning node is a stand-in. Run it with `scripts/test-interop.sh`.
#![cfg(test)]

mod client;
mod conversation;
mod endings;
mod lnd;
mod node;
mod process;
mod relay;
mod rig;
mod takes;
mod trade;
mod wire;
