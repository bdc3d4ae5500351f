//! A node's state, and the guards that a request must pass.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mostro_core::prelude::{
    Action, CantDoReason, Message, NOSTR_INFO_EVENT_KIND, Payload, UnwrappedMessage,
    unwrap_message_nip44,
};
use nostr_sdk::prelude::{Event, EventId, Kind, PublicKey, Timestamp};
use uuid::Uuid;

use super::case::{Case, Reply, Taker};
use super::wire::{RevisionClock, Voice, info_tags, tag};
use crate::{NodeOptions, Permission, Result, lock};

const MAX_REQUEST_AGE: Duration = Duration::from_secs(10);

pub(super) struct Desk {
    /// Speaks on the announced relays.
    pub(super) voice: Voice,
    pub(super) options: NodeOptions,
    pub(super) solvers: HashMap<PublicKey, Permission>,
    pub(super) cases: HashMap<Uuid, Arc<Mutex<Case>>>,
    assistant: PublicKey,
    handled: HashSet<EventId>,
    info_clock: RevisionClock,
    relays_clock: RevisionClock,
}

impl Desk {
    pub(super) fn new(voice: Voice, assistant: PublicKey, options: NodeOptions) -> Self {
        Self {
            voice,
            options,
            solvers: HashMap::new(),
            cases: HashMap::new(),
            assistant,
            handled: HashSet::new(),
            info_clock: RevisionClock::default(),
            relays_clock: RevisionClock::default(),
        }
    }

    pub(super) fn publish_info(&mut self) -> Result<()> {
        let tags = info_tags(self.voice.keys.public_key(), self.assistant, &self.options);
        let at = self.info_clock.next(Timestamp::now());
        self.voice.publish(NOSTR_INFO_EVENT_KIND, at, tags).map(drop)
    }

    pub(super) fn publish_relays(&mut self) -> Result<()> {
        let tags = self.voice.relays.iter().map(|relay| tag("r", relay.url())).collect();
        let at = self.relays_clock.next(Timestamp::now());
        self.voice.publish(Kind::RelayList.as_u16(), at, tags).map(drop)
    }

    /// The registered solver with this key.
    pub(super) fn taker(&self, key: PublicKey) -> Option<Taker> {
        let permission = if key == self.assistant {
            self.options.registered.then_some(Permission::Read)?
        } else {
            *self.solvers.get(&key)?
        };
        Some(Taker { key, permission })
    }

    /// Answers `admin-take-dispute`. Any other request gets silence.
    pub(super) fn handle(&mut self, event: &Event) -> Result<()> {
        let Some(UnwrappedMessage { message, identity, sender, .. }) = self.screen(event) else {
            return Ok(());
        };
        let request = message.get_inner_message_kind();
        if request.action != Action::AdminTakeDispute {
            return Ok(());
        }
        let Some(case) = request.id.and_then(|id| self.cases.get(&id)) else {
            return Ok(());
        };
        let mut case = lock(case);
        let Some(taker) = self.taker(identity).filter(|taker| case.admits(*taker)) else {
            let reason = Some(Payload::CantDo(Some(CantDoReason::InvalidPubkey)));
            let refusal = Message::cant_do(request.id, request.request_id, reason);
            return case.voice.tell(sender, &refusal);
        };
        let reply = Reply {
            request_id: request.request_id,
            lost: std::mem::take(&mut self.options.lose_next_reply),
            after_revision: self.options.revision_before_reply,
        };
        case.take(taker, reply)
    }

    /// Opens a request, unless it is cheap, stale, unreadable or already handled.
    fn screen(&mut self, event: &Event) -> Option<UnwrappedMessage> {
        let difficulty = self.options.pow.max(self.options.pow_first_contact);
        if !event.check_pow(difficulty) || event.created_at < Timestamp::now() - MAX_REQUEST_AGE {
            return None;
        }
        let request = unwrap_message_nip44(event, &self.voice.keys).ok()??;
        self.handled.insert(event.id).then_some(request)
    }
}
