//! The session role: the only writer of state.
