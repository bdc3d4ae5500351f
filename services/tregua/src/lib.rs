//! Dispute mediation for Mostro.
