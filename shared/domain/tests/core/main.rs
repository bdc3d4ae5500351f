//! The core, driven through `step` with a fake clock.
#![cfg(test)]

mod alerts;
mod answers;
mod briefs;
mod catalogs;
mod checks;
mod closed;
mod conversation;
mod dead_letters;
mod delivery;
mod desk;
mod drafts;
mod findings;
mod gate;
mod guesses;
mod invariants;
mod layers;
mod limits;
mod meaning;
mod numbers;
mod operators;
mod ordering;
mod parsers;
mod policy;
mod proof;
mod properties;
mod reminders;
mod renewal;
mod retention;
mod review;
mod solver_languages;
mod take;
mod turns;
mod world;
mod writer;
