//! The config file, the environment and secrets.
