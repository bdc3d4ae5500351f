//! The encrypted channel between Tregua and one party.

use std::num::NonZeroUsize;
use std::sync::{LazyLock, Mutex, PoisonError};

use lru::LruCache;
use mostro_core::chat::{derive_chat_keys, unwrap_chat_message, wrap_chat_message_with_tags};
use nostr_sdk::prelude::{Event, Filter, Keys, Kind, PublicKey, Tag, Timestamp, nip44};
use tregua_domain::{EventId, Party, PartyMessage, PubKey, Time, Words};

use crate::lift::{Lifted, lift};
use crate::outgoing::{dated_after, expiry};
use crate::verify::is_authentic;
use crate::{Rejected, SealError, public_key};

/// The channels that were derived last, by our key and the party's. Ingest needs each one, and so
/// does the sender, for every message.
static RECENT: LazyLock<Mutex<LruCache<(PublicKey, PubKey), Channel>>> =
    LazyLock::new(|| Mutex::new(LruCache::sparse(MOST_RECENT)));

const MOST_RECENT: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

#[derive(Clone)]
pub struct Channel {
    ours: PublicKey,
    trade_key: PublicKey,
    conversation: Keys,
    signer: Keys,
}

/// The events of the channels with these [authors](Channel::author). Never by `#p`, which anyone
/// can put on an event.
pub fn chat_filter(authors: impl IntoIterator<Item = PublicKey>) -> Filter {
    Filter::new().kind(Kind::PrivateDirectMessage).authors(authors)
}

impl Channel {
    pub fn derive(ours: &Keys, trade_key: PubKey) -> Result<Channel, SealError> {
        let derive = || {
            let trade_key = public_key(trade_key);
            let (conversation, signer) =
                derive_chat_keys(ours, &trade_key).map_err(|_| SealError::Key)?;
            Ok(Channel { ours: ours.public_key(), trade_key, conversation, signer })
        };
        let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
        recent.try_get_or_insert((ours.public_key(), trade_key), derive).cloned()
    }

    /// The author of every event in the channel, whoever speaks.
    pub fn author(&self) -> PublicKey {
        self.signer.public_key()
    }

    /// Accepts only a note signed by the party's trade key, and so none of our own echoes.
    /// `mostro-core` verifies the id and signature of the event and of the note inside it.
    pub fn open(
        &self,
        event: &Event,
        party: Party,
        now: Time,
        backlog: bool,
    ) -> Result<PartyMessage, Rejected> {
        if self.is_echo(event) {
            return Err(Rejected::Echo);
        }
        let (now, speakers) = (Timestamp::from_secs(now.secs()), [self.trade_key]);
        let note = unwrap_chat_message(&self.conversation, &self.author(), &speakers, event, now)
            .map_err(|_| Rejected::Unreadable)?;
        let Lifted { text, attachment, shared_key } = lift(note.content);
        Ok(PartyMessage {
            event: EventId(note.inner_event_id.to_bytes()),
            party,
            text,
            attachment,
            shared_key,
            written_at: Time::from_secs(note.created_at.as_secs()),
            backlog,
        })
    }

    /// Most of a channel is our own notes. They are dropped, so their signatures need no check.
    fn is_echo(&self, event: &Event) -> bool {
        let note = || {
            let keys = &self.conversation;
            let note =
                nip44::decrypt(keys.secret_key(), &keys.public_key(), &event.content).ok()?;
            Event::from_json(note).ok()
        };
        event.pubkey == self.author()
            && is_authentic(event)
            && note().is_some_and(|note| note.pubkey == self.ours)
    }

    /// Dated now, or a second later than `after` if that is later.
    pub async fn seal(
        &self,
        ours: &Keys,
        text: &Words,
        after: Option<Time>,
    ) -> Result<Event, SealError> {
        let (text, tags) = (text.as_str(), vec![Tag::expiration(expiry())]);
        let event =
            wrap_chat_message_with_tags(ours, &self.conversation, &self.signer, text, tags).await;
        dated_after(event.map_err(|_| SealError::Encryption)?, after, &self.signer)
    }
}
