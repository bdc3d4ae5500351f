//! What a step must know that its case cannot tell it. The session role finds it out.

use std::time::Duration;

/// The default is the ordinary moment: nothing is on its way to us, and the node is idle.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Context {
    /// A party may have written something that the case does not hold yet.
    pub behind: bool,
    /// How long the node will need to announce the disputes that were opened just before this one.
    pub notice_queue: Duration,
    /// How long this node's escrows last, if it has said.
    pub escrow: Option<Duration>,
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
