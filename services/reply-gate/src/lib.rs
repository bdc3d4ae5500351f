//! The reply-gate role: speak or stay silent.
