//! The core, driven through `step` with a fake clock.
#![cfg(test)]

mod briefs;
mod catalogs;
mod checks;
mod conversation;
mod delivery;
mod drafts;
mod gate;
mod invariants;
mod meaning;
mod operators;
mod policy;
mod properties;
mod review;
mod take;
mod turns;
mod world;
