//! What a step must know that its case cannot tell it. The session role finds it out.

use std::time::Duration;

use crate::values::Time;

/// The default is the ordinary moment: nothing is on its way to us, and the node is idle.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Context {
    /// A party may have written something that the case does not hold yet.
    pub behind: bool,
    /// When the node should get to the last of a burst of disputes that it has to announce.
    pub burst_ends_at: Time,
    /// How long this node's escrows last, if it has said.
    pub escrow: Option<Duration>,
    /// A queue may still hold the case's turn, or its result.
    pub may_hold_turn: bool,
    /// The same for a job of the writer's.
    pub may_hold_draft: bool,
}

/// What to ask ingest before a step, to fill in its [`Context`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inquiry {
    /// What it knows already.
    Known,
    /// What the relays hold of the parties' channels right now.
    Reread,
}
