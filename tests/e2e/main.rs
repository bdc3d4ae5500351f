//! The `tregua` binary, end to end: real processes, NATS, PostgreSQL and a WebSocket relay, with a
//! simulated node and traders. Each test has servers of its own.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod bus;
mod captures;
mod commands;
mod console;
mod conversation;
mod database;
mod doctor;
mod evidence;
mod import;
mod observing;
mod operators;
mod process;
mod replicas;
mod rig;
mod security;
mod writer;
