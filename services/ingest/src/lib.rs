//! The ingest role: relays in, typed inputs out.
