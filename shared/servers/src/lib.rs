//! A private nats-server and PostgreSQL under a data folder.
