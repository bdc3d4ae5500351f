//! Cases, inbox, outbox and audit trail in PostgreSQL.
