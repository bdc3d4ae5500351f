//! A simulated relay, Mostro node, traders and solvers.
