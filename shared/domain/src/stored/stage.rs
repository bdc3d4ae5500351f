//! The one answer to "where is this session?". It is derived from the stored fields.

use crate::stored::{Case, Handoff, Invitation, Session};
use crate::values::{SessionState, Time};

/// The nine [`SessionState`]s also say which message is on its way. No decision needs that.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Stage {
    /// The node has not given us the dispute yet.
    Opening,
    /// `held_since`: since when there has been nothing left to ask.
    Questioning {
        held_since: Option<Time>,
    },
    Invited(Invitation),
    /// With the solvers, until one of them takes it.
    HandedOff {
        handoff: Handoff,
        invitation: Option<Invitation>,
    },
    /// The dispute has ended, or a person holds it, or nobody ever came.
    Closed {
        handoff: Option<Handoff>,
        invitation: Option<Invitation>,
    },
}

impl Session {
    pub fn stage(&self) -> Stage {
        let Session { handoff, invitation, held_since, .. } = *self;
        match (handoff, invitation) {
            _ if !self.state.is_live() => Stage::Closed { handoff, invitation },
            (Some(handoff), _) => Stage::HandedOff { handoff, invitation },
            (None, Some(invitation)) => Stage::Invited(invitation),
            (None, None) if self.state == SessionState::Opening => Stage::Opening,
            (None, None) => Stage::Questioning { held_since },
        }
    }
}

impl Case {
    /// That of the latest session. A dispute that was never mediated counts as closed.
    pub fn stage(&self) -> Stage {
        self.session
            .as_ref()
            .map_or(Stage::Closed { handoff: None, invitation: None }, Session::stage)
    }
}

impl Stage {
    /// Tregua is in charge, and no solver has been called.
    pub fn is_mediating(self) -> bool {
        matches!(self, Stage::Opening | Stage::Questioning { .. } | Stage::Invited(_))
    }

    /// Tregua is still finding out what happened.
    pub fn is_questioning(self) -> bool {
        matches!(self, Stage::Opening | Stage::Questioning { .. })
    }

    pub fn handoff(self) -> Option<Handoff> {
        match self {
            Stage::HandedOff { handoff, .. } => Some(handoff),
            Stage::Closed { handoff, .. } => handoff,
            _ => None,
        }
    }

    pub fn invitation(self) -> Option<Invitation> {
        match self {
            Stage::Invited(invitation) => Some(invitation),
            Stage::HandedOff { invitation, .. } | Stage::Closed { invitation, .. } => invitation,
            _ => None,
        }
    }
}
