//! Phone alerts, through Telegram, ntfy or a webhook. The session role delivers them, and
//! `tregua doctor` tries their channels.
//!
//! The core raises and words each alert. This crate only carries it: it changes no case, and needs
//! no NATS. A channel's URL and token are secrets, so no error holds either, nor any of a server's
//! own words, which could repeat them.

mod channel;
mod delivery;
mod failure;
mod ntfy;
mod telegram;
mod webhook;

pub use crate::channel::Channel;
pub use crate::delivery::run;
pub use crate::failure::Failure;
