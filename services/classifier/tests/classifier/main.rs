//! The classifier with outside models, under the real core, on real NATS, and on files.
#![cfg(test)]

mod dialogues;
mod mediation;
mod offline;
mod outside;
mod poor_model;
mod replies;
mod worker;
