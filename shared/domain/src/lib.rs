//! The pure core: states, policy, signals and catalogs.
