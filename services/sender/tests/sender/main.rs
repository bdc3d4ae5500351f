//! The sender against the simulated relay and node, on a real NATS.
#![cfg(test)]

mod messages;
mod push;
mod rig;
mod takes;
