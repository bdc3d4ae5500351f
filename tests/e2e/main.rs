//! The `tregua` binary, end to end: real processes, NATS, PostgreSQL and a WebSocket relay, with a
//! simulated node and traders. Each test has servers of its own.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod alerts;
mod backup;
mod bad_relays;
mod broken_workers;
mod browser;
mod bus;
mod captures;
mod case_file;
mod clocks;
mod cluster;
mod commands;
mod commits;
mod console;
mod conversation;
mod database;
mod dead_letters;
mod desk;
mod doctor;
mod evidence;
mod faults;
mod former_solvers;
mod import;
mod limits;
mod logins;
mod nats_users;
mod observing;
mod operators;
mod parsers;
mod phone;
mod process;
mod proof;
mod reading;
mod replicas;
mod restore;
mod retention;
mod rig;
mod security;
mod slow_clients;
mod takes;
mod upgrade;
mod writer;
mod written_order;
