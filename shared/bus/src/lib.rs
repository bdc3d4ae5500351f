//! Subjects, versioned envelopes and the worker loop on NATS JetStream.
