//! One module a command.

pub(crate) mod backup;
pub(crate) mod bench;
pub(crate) mod classify;
pub(crate) mod completions;
pub(crate) mod dead_letters;
pub(crate) mod demo;
pub(crate) mod disputes;
pub(crate) mod doctor;
pub(crate) mod eval;
pub(crate) mod import;
pub(crate) mod init;
pub(crate) mod migrate;
pub(crate) mod receipt;
pub(crate) mod rekey;
pub(crate) mod report;
pub(crate) mod review;
pub(crate) mod run;
pub(crate) mod simulate;
