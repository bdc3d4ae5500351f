//! The `tregua` binary against the real `mostrod` and `mostro-cli`, all on loopback. Only the relay
//! and the Lightning node are stand-ins. Run it with `scripts/test-interop.sh`.
#![cfg(test)]

mod client;
mod conversation;
mod endings;
mod lnd;
mod node;
mod process;
mod rig;
mod takes;
mod trade;
mod wire;
