//! A handle to one dispute: its traders, its secrets, and what people can do to it.

use std::sync::{Arc, Mutex};

use nostr_sdk::prelude::{Event, PublicKey, Timestamp};
use uuid::Uuid;

use super::case::{Case, Reply};
use crate::journal::poll_on_change;
use crate::{DisputeStatus, Ending, Error, Node, Result, Solver, Trader, WAIT_TIMEOUT, lock};

/// The actions take effect at once, even while the node is down: they set the scene.
#[derive(Clone)]
pub struct Dispute {
    pub id: Uuid,
    pub order_id: Uuid,
    pub buyer: Trader,
    pub seller: Trader,
    /// The escrow's preimage in hex, as the take's reply holds it.
    pub preimage: String,
    /// A unique string that starts like an invoice. It is not valid BOLT 11.
    pub buyer_invoice: String,
    pub(super) node: Node,
    pub(super) case: Arc<Mutex<Case>>,
}

impl Dispute {
    /// The seller releases the sats.
    pub fn release(&self) -> Result<()> {
        self.end(Ending::Released)
    }

    /// Both parties agree to cancel.
    pub fn cooperative_cancel(&self) -> Result<()> {
        self.end(Ending::CooperativelyCanceled)
    }

    /// A solver pays the buyer. No takeover need come first, as a client can miss one.
    pub fn settle(&self) -> Result<()> {
        self.end(Ending::Settled)
    }

    /// A solver refunds the seller. No takeover need come first, as a client can miss one.
    pub fn admin_cancel(&self) -> Result<()> {
        self.end(Ending::SellerRefunded)
    }

    pub fn end(&self, ending: Ending) -> Result<()> {
        lock(&self.case).end(ending, Timestamp::now())
    }

    /// `solver` takes the dispute. The assistant is sent nothing.
    pub fn take_over(&self, solver: &Solver) -> Result<()> {
        let taker = lock(&self.node.0.desk).taker(solver.public_key());
        let mut case = lock(&self.case);
        let taker = taker.filter(|t| case.admits(*t)).ok_or(Error::TakeoverRefused(self.id))?;
        case.take(taker, Reply::default())
    }

    /// An ended dispute returns to `initiated`, held by nobody.
    pub fn reopen(&self) -> Result<()> {
        lock(&self.case).reopen()
    }

    pub fn status(&self) -> DisputeStatus {
        lock(&self.case).status.clone()
    }

    /// The solver who took it last.
    pub fn holder(&self) -> Option<PublicKey> {
        lock(&self.case).holder.map(|holder| holder.key)
    }

    /// Every kind 38386 revision so far, oldest first.
    pub fn revisions(&self) -> Vec<Event> {
        lock(&self.case).revisions.clone()
    }

    /// How many of the assistant's takes succeeded, those with a lost reply included.
    pub fn takes(&self) -> usize {
        lock(&self.case).takes.iter().filter(|key| **key == self.node.0.assistant).count()
    }

    /// Waits until [`Dispute::takes`] is at least `count`.
    pub async fn wait_for_takes(&self, count: usize) -> Result<()> {
        let awaited = format!("the assistant's take number {count} of dispute {}", self.id);
        let check = || (self.takes() >= count).then_some(());
        poll_on_change(self.node.0.handled.subscribe(), &awaited, WAIT_TIMEOUT, check).await
    }
}
