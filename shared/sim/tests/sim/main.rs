//! The simulator's own tests: a fault that it fails to produce would pass for a mended one.

#![cfg(test)]

mod actors;
mod captures;
mod node;
mod notices;
mod relay;
mod support;
