//! Everything that surrounds the assistant, in one call.

use nostr_sdk::prelude::Keys;

use crate::{Node, NodeOptions, Permission, Relay, RelayOptions, Result, Solver};

#[derive(Clone)]
pub struct World {
    /// The first of the relays that the world was started on.
    pub relay: Relay,
    pub node: Node,
    /// The keys to run the assistant with. The node knows them as a read-only solver.
    pub assistant: Keys,
    /// A solver with write permission on the node.
    pub solver: Solver,
    pub observer: Solver,
}

impl World {
    /// A perfect relay and a default node. Both can be changed later with their `set`.
    pub async fn start() -> Result<Self> {
        Self::on(&Relay::start(RelayOptions::default()).await?, &[], NodeOptions::default()).await
    }

    /// A world whose actors all read and write on `relay` and on each of `others`.
    pub async fn on(relay: &Relay, others: &[Relay], options: NodeOptions) -> Result<Self> {
        let relays = [std::slice::from_ref(relay), others].concat();
        let assistant = Keys::generate();
        let node = Node::start(assistant.public_key(), &relays, options).await?;
        let solver = Solver::new(assistant.public_key(), &relays);
        node.add_solver(solver.public_key(), Permission::Write);
        let observer = Solver::new(assistant.public_key(), &relays);
        Ok(Self { relay: relay.clone(), node, assistant, solver, observer })
    }
}
