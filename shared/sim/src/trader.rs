//! A buyer or seller, in their chat with the assistant.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{ChaCha20Poly1305, KeyInit};
use mostro_core::chat::{SharedKey, derive_chat_keys, unwrap_chat_message};
use nostr_sdk::prelude::{
    Event, EventBuilder, EventId, FinalizeEvent, Keys, Kind, PublicKey, Tag, Timestamp, nip44,
};

use crate::app::{App, Screen};
use crate::inbox::Inbox;
use crate::relay::broadcast;
use crate::{Arrival, Error, Relay, Result, WAIT_TIMEOUT, lock};

/// Clones share one conversation and one place in it.
#[derive(Clone)]
pub struct Trader(Arc<Chat>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Buyer,
    Seller,
}

/// A message from the assistant. The same text sealed twice is heard twice.
#[derive(Clone, Debug)]
pub struct Heard {
    pub text: String,
    /// The id of the event on the relay.
    pub id: EventId,
    pub created_at: Timestamp,
    pub arrived: Instant,
}

struct Chat {
    side: Side,
    keys: Keys,
    /// The raw ECDH secret, which keys attachments.
    shared: SharedKey,
    conversation: Keys,
    signer: Keys,
    relays: Vec<Relay>,
    inbox: Inbox<Heard>,
    app: App,
    /// In seconds.
    clock_offset: Arc<AtomicI64>,
    read: AtomicUsize,
    said: Mutex<HashMap<(Timestamp, String), u32>>,
}

impl Trader {
    /// A trader with these trade keys. [`Node::open`](crate::Node::open) makes a dispute's two.
    pub fn new(side: Side, keys: Keys, assistant: PublicKey, relays: &[Relay]) -> Result<Self> {
        let (conversation, signer) = derive_chat_keys(&keys, &assistant)?;
        let clock_offset = Arc::<AtomicI64>::default();
        let inbox = Inbox::new(relays, conversation.public_key(), {
            let (conversation, signer) = (conversation.clone(), signer.public_key());
            let clock_offset = Arc::clone(&clock_offset);
            move |arrival| open(&conversation, signer, assistant, arrival, clock(&clock_offset))
        });
        Ok(Self(Arc::new(Chat {
            side,
            shared: SharedKey::derive(keys.secret_key(), &assistant)?,
            app: App::new(keys.clone(), relays),
            clock_offset,
            keys,
            conversation,
            signer,
            relays: relays.to_vec(),
            inbox,
            read: AtomicUsize::new(0),
            said: Mutex::default(),
        })))
    }

    pub fn side(&self) -> Side {
        self.0.side
    }

    /// The trade keys.
    pub fn keys(&self) -> &Keys {
        &self.0.keys
    }

    /// The author of every event in this chat, whoever speaks.
    pub fn channel(&self) -> PublicKey {
        self.0.signer.public_key()
    }

    /// Puts the device's clock `seconds` ahead, or behind if negative. It dates what the trader
    /// says, and a message from over a minute in its future is not heard.
    pub fn set_clock_offset(&self, seconds: i64) {
        self.0.clock_offset.store(seconds, Ordering::Relaxed);
    }

    /// Whether the trader's app shows a text box. It does once the node has told it of the dispute
    /// and then of a take. If the take came first, only another take brings one.
    pub fn has_text_box(&self) -> bool {
        self.0.app.screen() == Screen::TextBox
    }

    pub async fn wait_for_text_box(&self) -> Result<()> {
        self.0.app.wait_for_text_box(&format!("the {}'s text box", self.0.side), WAIT_TIMEOUT).await
    }

    /// Writes to the assistant. Every call is a distinct message.
    ///
    /// It fails at once, with [`Error::Timeout`], if a take has left the app with no text box.
    /// Before any take it works, so that a test can set the scene.
    pub fn say(&self, text: &str) -> Result<Event> {
        self.say_at(text, clock(&self.0.clock_offset))
    }

    /// As [`Trader::say`], from a device whose clock shows `at`.
    pub fn say_at(&self, text: &str, at: Timestamp) -> Result<Event> {
        if self.0.app.screen() == Screen::MissedTheTake {
            let side = self.0.side;
            let awaited =
                format!("a text box: the {side}'s app heard of the take before the dispute");
            return Err(Error::Timeout { awaited, waited: Duration::ZERO });
        }
        let event = self.seal(text, at)?;
        broadcast(&self.0.relays, &event);
        Ok(event)
    }

    /// The blob to upload for `file`: nonce, ciphertext and tag.
    pub fn encrypt(&self, file: &[u8]) -> Result<Vec<u8>> {
        let nonce: [u8; 12] = rand::random();
        let cipher = ChaCha20Poly1305::new(&self.0.shared.secret_key().to_secret_bytes().into());
        Ok([&nonce[..], &cipher.encrypt(&nonce.into(), file).map_err(Error::nostr)?].concat())
    }

    /// Tells the assistant of a blob at `url`, as the mobile app does.
    pub fn attach(&self, url: &str, filename: &str, mime_type: &str, blob: &[u8]) -> Result<Event> {
        let description = serde_json::json!({
            "type": if mime_type.starts_with("image/") { "image_encrypted" } else { "file_encrypted" },
            "blossom_url": url,
            "nonce": hex::encode(blob.get(..12).unwrap_or_default()),
            "mime_type": mime_type,
            "filename": filename,
            "original_size": blob.len().saturating_sub(12 + 16),
            "encrypted_size": blob.len(),
        });
        self.say(&description.to_string())
    }

    /// The event that [`Trader::say_at`] would publish. It is built here because `mostro-core`
    /// lets a caller choose neither the date nor the inner tags.
    pub fn seal(&self, text: &str, at: Timestamp) -> Result<Event> {
        let Chat { keys, conversation, signer, said, .. } = &*self.0;
        // Without a tag, the same text in the same second would have the same inner id.
        let repeats = *lock(said).entry((at, text.to_owned())).and_modify(|n| *n += 1).or_default();
        let inner = EventBuilder::new(Kind::TextNote, text)
            .tag_maybe((repeats > 0).then(|| Tag::custom("repeat", [repeats.to_string()])))
            .custom_created_at(at)
            .finalize(keys)
            .map_err(Error::nostr)?;
        let recipient = conversation.public_key();
        let content = nip44::encrypt(
            conversation.secret_key(),
            &recipient,
            inner.as_json(),
            nip44::Version::V2,
        )
        .map_err(Error::nostr)?;
        EventBuilder::new(Kind::PrivateDirectMessage, content)
            .tag(Tag::public_key(recipient))
            .custom_created_at(at)
            .finalize(signer)
            .map_err(Error::nostr)
    }

    /// The oldest message from the assistant that `next` has not yet returned. Cancel-safe.
    pub async fn next(&self) -> Result<Heard> {
        self.next_within(WAIT_TIMEOUT).await
    }

    pub async fn next_within(&self, patience: Duration) -> Result<Heard> {
        let Chat { side, inbox, read, .. } = &*self.0;
        let number = read.load(Ordering::Relaxed) + 1;
        let awaited = format!("the assistant's message number {number} to the {side}");
        // The inbox's lock orders the readers.
        let take_one = |heard: &[Heard]| {
            let message = heard.get(read.load(Ordering::Relaxed))?;
            read.fetch_add(1, Ordering::Relaxed);
            Some(message.clone())
        };
        inbox.wait(&awaited, patience, take_one).await
    }

    /// Every message from the assistant so far, in arrival order.
    pub fn heard(&self) -> Vec<Heard> {
        self.0.inbox.read(<[Heard]>::to_vec)
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Buyer => "buyer",
            Self::Seller => "seller",
        })
    }
}

fn clock(offset: &AtomicI64) -> Timestamp {
    Timestamp::now().as_secs().saturating_add_signed(offset.load(Ordering::Relaxed)).into()
}

fn open(
    conversation: &Keys,
    signer: PublicKey,
    assistant: PublicKey,
    arrival: &Arrival,
    now: Timestamp,
) -> Option<Heard> {
    // A client judges a message's date when it arrives, however late it is read.
    let then = now - arrival.at.elapsed();
    let message =
        unwrap_chat_message(conversation, &signer, &[assistant], &arrival.event, then).ok()?;
    Some(Heard {
        text: message.content,
        id: message.outer_event_id,
        created_at: message.created_at,
        arrived: arrival.at,
    })
}
