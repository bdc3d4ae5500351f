//! Asking the node for a dispute.

use std::convert::Infallible;
use std::num::NonZeroU8;
use std::sync::Arc;
use std::time::Duration;

use futures::{Stream, StreamExt};
use nostr_sdk::prelude::{AsyncPowAdapter, Event, FinalizeEvent, SingleThreadPow};
use tokio::sync::{Mutex, broadcast};
use tokio::time::{Instant, timeout};
use tregua_bus::subjects::{INPUTS, PERMIT};
use tregua_bus::{Failure, Outcome, Received, crash_point};
use tregua_domain::timings::NODE_REQUEST_LIFE;
use tregua_domain::{DisputeId, Input, Permit, RequestId, TakeJob};
use tregua_mostro::{NodeInfo, SealError, take_request};

use crate::Sender;
use crate::publish::Attempt;
use crate::send::give_up;

/// The most proof of work that we do for a take, in bits: about sixteen million hashes.
const MAX_POW: u8 = 24;

/// The node drops a request that is ten seconds old. Mining starts over with a new date after
/// this long, which loses nothing: each hash has the same chance.
const MINING_ROUND: Duration = Duration::from_secs(3);
const MINING_ROUNDS: u32 = 20;

/// How long a signed request that a rate limit turned away is offered again.
const FRESH: Duration = Duration::from_secs(NODE_REQUEST_LIFE.as_secs() / 2);

/// How long a take keeps its slot when the node does not reply.
const REPLY_WAIT: Duration = NODE_REQUEST_LIFE;

pub(crate) struct Takes {
    replies: broadcast::Sender<DisputeId>,
    /// Takes are mined one at a time, so that none goes stale while it shares the processor.
    miner: Mutex<()>,
}

impl Sender {
    pub(crate) async fn take(self: Arc<Self>, job: Received<TakeJob>) -> Outcome {
        let Received { dispute, body: TakeJob { request }, .. } = job;
        let connected = self.stop.run_until_cancelled(self.pool.connected()).await;
        connected.ok_or_else(|| Failure::Retry("the sender is stopping".into()))?;
        let pow = match difficulty(self.pool.node_info().await) {
            Ok(pow) => pow,
            Err(reason) => {
                let impossible = Input::TakeImpossible { request, reason };
                return Ok(self.bus.send(&INPUTS, dispute, &impossible).await?);
            }
        };

        let miner = if pow.is_some() { Some(self.takes.miner.lock().await) } else { None };
        let turn = self.pace.turn().await;
        let mut slot = Some(self.window.enter().await);
        if self.bus.ask(&PERMIT, dispute, &Input::TakeReady { request }).await? != Permit::Take {
            return Ok(());
        }
        crash_point("after-take-permit");
        turn.spend();
        let Some(event) = self.sign(dispute, request, pow).await.map_err(give_up)? else {
            tracing::warn!("a take's proof of work was not found in time");
            return Ok(());
        };
        drop(miner);

        let (signed, mut replies) = (Instant::now(), self.takes.replies.subscribe());
        let published = async {
            // The node acts on an event once, however often it is offered.
            while self.publish(event.clone(), slot.take()).await == Attempt::RateLimited {
                let turn = self.pace.turn().await;
                if signed.elapsed() > FRESH {
                    break;
                }
                turn.spend();
            }
        };
        let replied = async { while replies.recv().await != Ok(dispute) {} };
        let replied = self.stop.run_until_cancelled(timeout(REPLY_WAIT, replied));
        tokio::join!(published, replied);
        Ok(())
    }

    async fn sign(
        &self,
        dispute: DisputeId,
        request: RequestId,
        pow: Option<NonZeroU8>,
    ) -> Result<Option<Event>, SealError> {
        for _ in 0..MINING_ROUNDS {
            let mut take = take_request(&self.keys, self.node, dispute, request)?;
            if let Some(pow) = pow {
                // It mines on a thread of its own, which stops when the future is dropped.
                let mined = timeout(MINING_ROUND, SingleThreadPow.compute_async(take, pow)).await;
                let Ok(Ok(mined)) = mined else { continue };
                take = mined;
            }
            return take.finalize(&self.keys).map(Some).map_err(|_| SealError::Signature);
        }
        Ok(None)
    }
}

impl Takes {
    /// Passes ingest's notices on to the takes that wait for them.
    pub(crate) async fn announce(
        &self,
        mut replies: impl Stream<Item = Received<()>> + Unpin,
    ) -> Infallible {
        while let Some(reply) = replies.next().await {
            let _ = self.replies.send(reply.dispute);
        }
        std::future::pending().await
    }
}

impl Default for Takes {
    fn default() -> Self {
        Takes { replies: broadcast::Sender::new(1024), miner: Mutex::default() }
    }
}

/// The work that the node wants, or a sentence that tells the solvers why no take can succeed.
/// A node whose settings no relay has is taken to have the defaults.
fn difficulty(info: Option<NodeInfo>) -> Result<Option<NonZeroU8>, String> {
    let Some(NodeInfo { protocol_version, pow, .. }) = info else { return Ok(None) };
    if protocol_version != NodeInfo::SUPPORTED_PROTOCOL {
        return Err(format!(
            "The node speaks protocol version {protocol_version}, and Tregua only version {}. \
             The operator must upgrade the older of the two.",
            NodeInfo::SUPPORTED_PROTOCOL
        ));
    }
    u8::try_from(pow).ok().filter(|&pow| pow <= MAX_POW).map(NonZeroU8::new).ok_or_else(|| {
        format!(
            "The node asks for {pow} bits of proof of work, and Tregua mines at most {MAX_POW}. \
             The operator can lower `pow` and `pow_first_contact` on the node."
        )
    })
}
