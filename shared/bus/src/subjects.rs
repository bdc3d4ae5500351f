//! Every subject, with the type that travels on it. These names are a public contract.

use std::marker::PhantomData;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tregua_domain::desk::Command;
use tregua_domain::identity::{Identity, KeyRecords, OwnEvent};
use tregua_domain::proof::FileReading;
use tregua_domain::trade_chat::TradeChat;
use tregua_domain::turn::{ClassifiedTurn, Turn};
use tregua_domain::writing::WriteJob;
use tregua_domain::{
    Currency, DisputeId, EventId, Input, LookUpJob, MessageId, PerParty, Permit, PubKey, SendJob,
    TakeJob, Time, Watch, Words,
};

/// Any role → session. [`Input::Feedback`] travels under [`DisputeId::NONE`]: session finds its dispute.
pub const INPUTS: Queue<Input> = Queue::new("session", "tregua.inputs", "TREGUA_INPUTS");
pub const CLASSIFY: Queue<Turn> =
    Queue::new("classifier", "tregua.jobs.classify", "TREGUA_CLASSIFY");
pub const GATE: Queue<ClassifiedTurn> = Queue::new("reply-gate", "tregua.jobs.gate", "TREGUA_GATE");
pub const WRITE: Queue<WriteJob> = Queue::new("writer", "tregua.jobs.write", "TREGUA_WRITE");
pub const SEND: Queue<SendJob> = Queue::new("sender", "tregua.jobs.send", "TREGUA_SEND");
pub const TAKE: Queue<TakeJob> = Queue::new("sender", "tregua.jobs.take", "TREGUA_TAKE");
pub const LOOK_UP: Queue<LookUpJob> = Queue::new("ingest", "tregua.jobs.look-up", "TREGUA_LOOK_UP");
pub const FETCH: Queue<FetchJob> = Queue::new("ingest", "tregua.jobs.fetch", "TREGUA_FETCH");
pub const READ: Queue<ReadJob> = Queue::new("reader", "tregua.jobs.read", "TREGUA_READ");
pub const DEAD: Queue<DeadLetter> = Queue::new("session", "tregua.dead", "TREGUA_DEAD");
/// [`DEAD`], with the messages to park as well. It shares that subject, so it needs no permission
/// of its own.
pub const UNHANDLED: Queue<Unhandled> = Queue { route: DEAD.route, body: PhantomData };

pub(crate) const QUEUES: [Route; 10] = [
    INPUTS.route,
    CLASSIFY.route,
    GATE.route,
    WRITE.route,
    SEND.route,
    TAKE.route,
    LOOK_UP.route,
    FETCH.route,
    READ.route,
    DEAD.route,
];

/// The queues that `role` works.
pub fn queues_of(role: &str) -> Vec<Route> {
    QUEUES.into_iter().filter(|route| route.role == role).collect()
}

/// Session → every ingest.
pub const WATCH: Notice<Watch> = Notice::new("tregua.notices.watch");
/// Ingest → every sender: the node has replied to a take, so another may go.
pub const TAKE_REPLIED: Notice<()> = Notice::new("tregua.notices.take-replied");

pub(crate) const NOTICES: &str = "tregua.notices.>";

/// Sender → session, with [`Input::Sealed`] or [`Input::TakeReady`]: may this be published now?
pub const PERMIT: Question<Input, Permit> = Question::new("session", "tregua.ask.permit");
/// Ingest → session: the disputes that have not ended, after the given one. An empty page is the last.
pub const WATCH_LIST: Question<Option<DisputeId>, Vec<Watch>> =
    Question::new("session", "tregua.ask.watch-list");
/// Session → ingest: has the relays' backlog been read?
pub const BACKLOG: Question<(), Backlog> = Question::new("ingest", "tregua.ask.backlog");

/// Session → ingest: [`BACKLOG`], as it may also be asked under a dispute's id. It shares that
/// subject, so it needs no permission of its own.
pub const PROGRESS: Question<Option<Reread>, Progress> = Question::new("ingest", BACKLOG.subject);
/// Ingest → session: this has become of a message's attachment; shall I go on with it? It is not
/// queued, so that no decrypted file rests in NATS.
pub const FILE: Question<(MessageId, FileStep), bool> = Question::new("session", "tregua.ask.file");
/// Reader → session: a step in the reading of a message's file. Like [`FILE`], it is not queued.
pub const READING: Question<(MessageId, ReadStep), ReadReply> =
    Question::new("session", "tregua.ask.reading");
/// Session → ingest: what do the relays hold of the traders' own chat? It is not queued, so that
/// neither the key nor the decrypted lines rest in NATS.
pub const TRADE_CHAT: Question<ChatRequest, TradeChat> =
    Question::new("ingest", "tregua.ask.trade-chat");
/// Console → session: store this for me. The answer is `false` for a link that cannot be used.
pub const CONSOLE: Question<ConsoleWrite, bool> = Question::new("session", "tregua.ask.console");
/// Ingest → session: a solver has sent this; is it settled? If not, ingest asks again.
pub const COMMAND: Question<Command, bool> = Question::new("session", "tregua.ask.command");
/// Session → sender: publish this answer to a command. It is not queued, so that no login link
/// rests in NATS.
pub const ANSWER: Question<AnswerJob, ()> = Question::new("sender", "tregua.ask.answer");
/// A role → session: keep or park this job, which I cannot handle. Each role has a subject of its
/// own, so that session knows who asks.
pub const UNHANDLED_BY: &[(&str, Question<Unhandled, ()>)] = &[
    ("ingest", Question::new("session", "tregua.ask.unhandled.ingest")),
    ("classifier", Question::new("session", "tregua.ask.unhandled.classifier")),
    ("reply-gate", Question::new("session", "tregua.ask.unhandled.reply-gate")),
    ("writer", Question::new("session", "tregua.ask.unhandled.writer")),
    ("reader", Question::new("session", "tregua.ask.unhandled.reader")),
    ("sender", Question::new("session", "tregua.ask.unhandled.sender")),
];
/// Ingest and sender → session: which keys does the database belong to? If it has none, it stores
/// those that are offered.
pub const IDENTITY: Question<Option<Identity>, KeyRecords> =
    Question::new("session", "tregua.ask.identity");
/// Ingest → session: these are new under our key; did we make them?
pub const OWN_EVENTS: Question<Vec<OwnEvent>, ()> =
    Question::new("session", "tregua.ask.own-events");

/// A work queue: each message goes to one worker, and stays until that worker is done.
pub struct Queue<T> {
    pub route: Route,
    body: PhantomData<fn(T) -> T>,
}

#[derive(Debug, Clone, Copy)]
pub struct Route {
    /// The role that works the queue, and the name of its consumer.
    pub role: &'static str,
    pub subject: &'static str,
    pub stream: &'static str,
}

/// News for every replica that is listening. One that was away must catch up by other means.
pub struct Notice<T> {
    pub subject: &'static str,
    body: PhantomData<fn(T) -> T>,
}

/// A request whose answer is true only now, so it is never queued.
pub struct Question<Q, A> {
    pub role: &'static str,
    pub subject: &'static str,
    body: PhantomData<fn(Q) -> A>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Backlog {
    /// No relay is connected, or one is still being read.
    Reading,
    /// All of it is in [`INPUTS`], at or before this sequence number.
    Queued { upto: u64 },
}

/// Read the dispute's channels from the relays before you answer.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reread {
    /// The moment that the asker waits on. A read that an earlier question began for the same
    /// moment may answer this one. It is only a name: nobody compares it with a clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Time>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Progress {
    /// The answer under no dispute's id, and the only one that version 0.1.0 gives.
    Overall(Backlog),
    Dispute {
        /// No relay is still being read.
        is_complete: bool,
        /// The parties' messages that ingest has seen. Some may not have reached session yet.
        messages: Vec<EventId>,
        /// How long the node's escrows last.
        escrow: Option<Duration>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AnswerJob {
    pub to: PubKey,
    /// The dispute that the solver's client files it under.
    pub dispute: DisputeId,
    pub text: Words,
}

impl AnswerJob {
    pub fn new(to: PubKey, dispute: DisputeId, text: Words) -> AnswerJob {
        AnswerJob { to, dispute, text }
    }
}

/// Fetch and decrypt a message's attachment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FetchJob {
    pub message: MessageId,
    pub trade_key: PubKey,
    pub url: Words,
}

/// In this order, except that `Hold` is repeated meanwhile. Each limit is for one party's files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileStep {
    Hold { most_files: u16 },
    Size { size: u64, most_bytes: u64 },
    Part { start: u64, base64: Words },
    End,
    Failed { cause: String, retry: bool },
}

/// Read a message's stored file. The reader asks for its bytes with [`READING`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ReadJob {
    pub message: MessageId,
    pub size: u64,
    /// The order's.
    pub currency: Option<Currency>,
}

/// In this order, except that `Hold` is repeated meanwhile.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReadStep {
    Begin,
    Hold,
    Part { start: u64 },
    Done(FileReading),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReadReply {
    GoOn,
    Part {
        base64: Words,
    },
    /// The file has been read or deleted, or another reader has it.
    Stop,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChatRequest {
    pub key: Words,
    pub trade_keys: PerParty<PubKey>,
}

impl ChatRequest {
    pub fn new(key: Words, trade_keys: PerParty<PubKey>) -> ChatRequest {
        ChatRequest { key, trade_keys }
    }
}

/// A pass is the secret in a browser's cookie.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ConsoleWrite {
    /// Use up the link with this token.
    LogIn {
        link: Words,
        pass_hash: [u8; 32],
        lasts: Duration,
    },
    LogOut {
        pass_hash: [u8; 32],
    },
    /// Somebody opened the dispute's page, or one of its files. A repeat has the same `id`.
    Visit {
        id: i64,
        at: Time,
        solver: Option<PubKey>,
        file: Option<MessageId>,
    },
}

/// A message that could not be handled, with the cause.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeadLetter {
    pub subject: String,
    pub cause: String,
    pub payload: Words,
}

/// A message that a worker has passed to session in place of handling it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unhandled {
    #[serde(flatten)]
    pub letter: DeadLetter,
    /// A worker of a newer release can handle it, so it is to be parked.
    #[serde(default)]
    pub needs_newer: bool,
}

impl ReadJob {
    pub fn new(message: MessageId, size: u64, currency: Option<Currency>) -> ReadJob {
        ReadJob { message, size, currency }
    }
}

impl<T> Queue<T> {
    const fn new(role: &'static str, subject: &'static str, stream: &'static str) -> Self {
        Queue { route: Route { role, subject, stream }, body: PhantomData }
    }
}

impl<T> Notice<T> {
    const fn new(subject: &'static str) -> Self {
        Notice { subject, body: PhantomData }
    }
}

impl<Q, A> Question<Q, A> {
    const fn new(role: &'static str, subject: &'static str) -> Self {
        Question { role, subject, body: PhantomData }
    }
}
