//! The sender role: seals, signs and publishes.
