//! A node's settings and faults.

/// The default is a healthy Lightning node that has the assistant registered.
#[derive(Clone, Debug)]
pub struct NodeOptions {
    pub pow: u8,
    /// Every request needs the greater of this and `pow`. The real node waives it for a solver
    /// that already holds a dispute.
    pub pow_first_contact: u8,
    /// Announced only: the node speaks version 2 whatever this says.
    pub protocol_version: u8,
    /// The escrow's lifetime in blocks.
    pub cltv_delta: u32,
    /// Announces Cashu escrow, with no Lightning tags. Disputes work as before.
    pub cashu: bool,
    /// Whether the assistant is a read-only solver, named in the node's info.
    pub registered: bool,
    /// Requests that arrive meanwhile are never answered.
    pub down: bool,
    /// The next take has all its effects, but its reply is lost. Clears itself.
    pub lose_next_reply: bool,
    /// A take's `in-progress` revision is published before the reply, not after.
    pub revision_before_reply: bool,
}

impl Default for NodeOptions {
    fn default() -> Self {
        Self {
            pow: 0,
            pow_first_contact: 0,
            protocol_version: 2,
            cltv_delta: 144,
            cashu: false,
            registered: true,
            down: false,
            lose_next_reply: false,
            revision_before_reply: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    Read,
    Write,
}
