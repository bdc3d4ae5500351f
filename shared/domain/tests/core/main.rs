//! The core, driven through `step` with a fake clock.
#![cfg(test)]

mod briefs;
mod catalogs;
mod conversation;
mod delivery;
mod gate;
mod invariants;
mod meaning;
mod operators;
mod policy;
mod properties;
mod take;
mod turns;
mod world;
