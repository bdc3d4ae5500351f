//! The logs of the relays and of the alerts' receiver, decrypted and sorted by dispute.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use mostro_core::chat::{derive_chat_keys, unwrap_chat_message};
use mostro_core::prelude::{
    Action, MessageKind, NOSTR_DISPUTE_EVENT_KIND, Payload, unwrap_message_nip44,
};
use nostr_sdk::prelude::{Event, EventId, Keys, PublicKey};
use tregua_domain::{Line, Party};
use tregua_sim::Relay;
use uuid::Uuid;

use crate::receipt::Receipt;
use crate::scene::Scene;
use crate::webhook::Webhook;
use crate::wording::Wording;

/// One dispute's events, in the order in which they first reached any relay or the receiver.
pub(crate) type Story = Vec<Entry>;

#[derive(Debug, Clone)]
pub(crate) struct Entry {
    /// Since the start of the run.
    pub(crate) at: Duration,
    /// The date by which the recipient's client sorts it, in seconds.
    pub(crate) dated: u64,
    pub(crate) what: What,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum What {
    /// A revision, with its status.
    Revised(String),
    /// The node gave the dispute to Tregua.
    Took,
    /// The node gave the dispute to a human.
    TakenOver,
    Wrote(Party, String),
    /// The buyer sent it.
    Attached(Receipt),
    Sent(Sent),
    Alerted(Alert),
}

/// A phone alert that the receiver has accepted.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Alert {
    pub(crate) id: String,
    pub(crate) subject: String,
    pub(crate) reason: Option<String>,
    pub(crate) text: String,
}

/// A message from Tregua.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Sent {
    pub(crate) to: To,
    /// To a solver or an observer, from the subject on.
    pub(crate) text: String,
    pub(crate) lines: Vec<Line>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum To {
    Party(Party),
    Solver,
    Observer,
}

/// It has the logs and the recipients' keys, and nothing else of the run.
pub(crate) struct Reader {
    pub(crate) stories: BTreeMap<Uuid, Story>,
    pub(crate) began: Instant,
    relays: Vec<Relay>,
    webhook: Webhook,
    alerts_read: usize,
    node: PublicKey,
    tregua: Keys,
    solver: Keys,
    observer: Keys,
    wording: Wording,
    /// By the key that signs the channel's events.
    chats: HashMap<PublicKey, Chat>,
    seen: HashSet<EventId>,
}

struct Chat {
    dispute: Uuid,
    party: Party,
    trade_key: PublicKey,
    conversation: Keys,
}

impl Reader {
    pub(crate) fn new(Scene { world, relays, webhook, .. }: &Scene) -> anyhow::Result<Reader> {
        Ok(Reader {
            stories: BTreeMap::new(),
            began: Instant::now(),
            relays: relays.to_vec(),
            webhook: webhook.clone(),
            alerts_read: 0,
            node: world.node.public_key(),
            tregua: world.assistant.clone(),
            solver: world.solver.keys().clone(),
            observer: world.observer.keys().clone(),
            wording: Wording::new()?,
            chats: HashMap::new(),
            seen: HashSet::new(),
        })
    }

    pub(crate) fn catch_up(&mut self) -> anyhow::Result<()> {
        // The logs are read one after the other, so only up to now are they known to be whole.
        let now = Instant::now();
        let mut arrivals: Vec<_> = self.relays.iter().flat_map(Relay::log).collect();
        arrivals.retain(|arrival| arrival.at < now && !self.seen.contains(&arrival.event.id));
        arrivals.sort_by_key(|arrival| arrival.at);
        for arrival in arrivals {
            let event = &arrival.event;
            if self.seen.insert(event.id)
                && let Some((dispute, dated, what)) = self
                    .decode(event)
                    .with_context(|| format!("cannot read {}", event.as_json()))?
            {
                let at = arrival.at.saturating_duration_since(self.began);
                self.stories.entry(dispute).or_default().push(Entry { at, dated, what });
            }
        }
        for (at, body) in self.webhook.accepted(self.alerts_read) {
            let (dispute, alert) = alert(&body).with_context(|| format!("cannot read {body}"))?;
            let (at, what) = (at.saturating_duration_since(self.began), What::Alerted(alert));
            self.stories.entry(dispute).or_default().push(Entry { at, dated: 0, what });
            self.alerts_read += 1;
        }
        self.stories.values_mut().for_each(|story| story.sort_by_key(|entry| entry.at));
        Ok(())
    }

    fn decode(&mut self, event: &Event) -> anyhow::Result<Option<(Uuid, u64, What)>> {
        if let Some(chat) = self.chats.get(&event.pubkey) {
            return self.chat_message(chat, event).map(Some);
        }
        let is_for = |keys: &Keys| event.tags.public_keys().any(|key| key == keys.public_key());
        let found = if event.pubkey == self.tregua.public_key() {
            match (is_for(&self.solver), is_for(&self.observer)) {
                (true, _) => Some(direct_message(To::Solver, open(event, &self.solver)?)?),
                (_, true) => Some(direct_message(To::Observer, open(event, &self.observer)?)?),
                _ => None,
            }
        } else if event.pubkey != self.node {
            // A trader, in a chat whose keys Tregua never learnt.
            None
        } else if event.kind.as_u16() == NOSTR_DISPUTE_EVENT_KIND {
            Some((tag(event, "d")?.parse()?, What::Revised(tag(event, "s")?.into())))
        } else if is_for(&self.tregua) {
            self.answer_to_a_take(open(event, &self.tregua)?)?
        } else if is_for(&self.solver) {
            let message = open(event, &self.solver)?;
            let taken = message.id.filter(|_| message.action == Action::AdminTookDispute);
            taken.map(|dispute| (dispute, What::TakenOver))
        } else {
            None
        };
        Ok(found.map(|(dispute, what)| (dispute, event.created_at.as_secs(), what)))
    }

    fn chat_message(&self, chat: &Chat, event: &Event) -> anyhow::Result<(Uuid, u64, What)> {
        let speakers = [self.tregua.public_key(), chat.trade_key];
        let (author, then) = (&event.pubkey, event.created_at);
        let note = unwrap_chat_message(&chat.conversation, author, &speakers, event, then)?;
        let what = if note.sender == chat.trade_key {
            let receipt = Receipt::in_message(&note.content);
            receipt.map_or(What::Wrote(chat.party, note.content), What::Attached)
        } else {
            let lines = self.wording.lines_of(&note.content);
            What::Sent(Sent { to: To::Party(chat.party), text: note.content, lines })
        };
        Ok((chat.dispute, note.created_at.as_secs(), what))
    }

    /// The answer names the traders, and so tells which chats are this dispute's.
    fn answer_to_a_take(&mut self, message: MessageKind) -> anyhow::Result<Option<(Uuid, What)>> {
        let Some(Payload::Dispute(dispute, Some(order))) = message.payload else { return Ok(None) };
        for (party, key) in
            [(Party::Buyer, order.buyer_pubkey), (Party::Seller, order.seller_pubkey)]
        {
            let trade_key = PublicKey::from_hex(&key.context("it lacks a trade key")?)?;
            let (conversation, signer) = derive_chat_keys(&self.tregua, &trade_key)?;
            self.chats
                .insert(signer.public_key(), Chat { dispute, party, trade_key, conversation });
        }
        Ok(Some((dispute, What::Took)))
    }
}

impl Entry {
    pub(crate) fn sent(&self) -> Option<&Sent> {
        if let What::Sent(sent) = &self.what { Some(sent) } else { None }
    }
}

impl Sent {
    /// The first line, without any count in brackets.
    pub(crate) fn subject(&self) -> &str {
        self.text.split(['\n', '(']).next().unwrap_or_default().trim_end()
    }

    /// Whether it chases the solvers about a handoff that they know of.
    pub(crate) fn is_reminder(&self) -> bool {
        self.text.lines().next().is_some_and(|heading| heading.contains("(waiting"))
    }
}

impl fmt::Display for Sent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to {
            To::Party(party) => write!(f, "{:?} to the {party}", self.lines),
            To::Solver => write!(f, "`{}` to the solver", self.subject()),
            To::Observer => write!(f, "`{}` to the observer", self.subject()),
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:7.2} s, dated {}: ", self.at.as_secs_f64(), self.dated)?;
        match &self.what {
            What::Revised(status) => write!(f, "the dispute is {status}"),
            What::Took => write!(f, "Tregua takes it"),
            What::TakenOver => write!(f, "a human takes it"),
            What::Wrote(party, text) => write!(f, "the {party} writes “{text}”"),
            What::Sent(sent) => write!(f, "{sent}"),
            What::Attached(receipt) => write!(f, "the buyer sends {receipt:?}"),
            What::Alerted(alert) => write!(f, "{alert}"),
        }
    }
}

impl fmt::Display for Alert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the alert `{}` ({})", self.subject, self.id)
    }
}

fn alert(body: &str) -> Option<(Uuid, Alert)> {
    let body: serde_json::Value = serde_json::from_str(body).ok()?;
    let key = |name: &str| Some(body.get(name)?.as_str()?.to_owned());
    let (id, subject, text) = (key("id")?, key("subject")?, key("text")?);
    Some((key("dispute_id")?.parse().ok()?, Alert { id, subject, reason: key("reason"), text }))
}

fn direct_message(to: To, message: MessageKind) -> anyhow::Result<(Uuid, What)> {
    let (Some(dispute), Some(Payload::TextMessage(text))) = (message.id, message.payload) else {
        bail!("it is no text about a dispute");
    };
    let text = text.strip_prefix(&format!("Dispute {dispute} · ")).context("it has no heading")?;
    Ok((dispute, What::Sent(Sent { to, text: text.into(), lines: Vec::new() })))
}

fn open(event: &Event, recipient: &Keys) -> anyhow::Result<MessageKind> {
    let opened = unwrap_message_nip44(event, recipient)?.context("it does not decrypt")?;
    Ok(opened.message.get_inner_message_kind().clone())
}

fn tag<'a>(event: &'a Event, name: &str) -> anyhow::Result<&'a str> {
    let tag = event.tags.iter().find(|tag| tag.as_slice().first().is_some_and(|it| it == name));
    tag.and_then(|tag| tag.content()).with_context(|| format!("it has no `{name}` tag"))
}
