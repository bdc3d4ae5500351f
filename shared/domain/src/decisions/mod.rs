//! Layer 3: pure decisions. Each reads a case or a job and returns a verdict, and changes no case.

pub(crate) mod cues;
pub(crate) mod findings;
pub(crate) mod gate;
pub(crate) mod hearing;
pub(crate) mod policy;
pub(crate) mod proof;
pub(crate) mod review;
