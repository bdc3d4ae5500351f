//! Ingest against captured traffic, and against the simulated relay and node on a real NATS.
#![cfg(test)]

mod chat_keys;
mod decoding;
mod recovery;
mod relays;
mod rig;
mod role;
