//! The operator's settings, as the core needs them.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::values::{Catalogs, Language, PubKey, Subscription};

/// The most that is stored of one party in a session. Past either limit the case goes to a human.
/// Together they keep a turn's job under NATS's 1 MB.
pub const MAX_PARTY_MESSAGES: usize = 300;
pub const MAX_PARTY_BYTES: usize = 192 * 1024;

/// How many withdrawn messages, unanswered takes, answers and revisions a case remembers, of each.
pub const MAX_REMEMBERED: usize = 64;

/// Feedback gets no reply while this many of a case's messages wait to reach its author.
pub const MAX_WAITING_REPLIES: usize = 16;

#[derive(Debug, Clone)]
pub struct Rules {
    pub solvers: Vec<Solver>,
    pub observers: Vec<PubKey>,
    /// The channels that ring a phone.
    pub alerts: Vec<Subscription>,
    /// To the first reminder of a dispute or a handoff that nobody has taken. Later ones back off.
    pub renotify_after: Duration,
    /// With `false`, solvers are alerted and no dispute is taken.
    pub mediate: bool,
    /// The languages that Tregua speaks.
    pub catalogs: Catalogs,
    pub default_language: Language,
    /// After a party's last message, before a turn.
    pub quiet_period: Duration,
    /// To one reminder, and again to the handoff.
    pub response_timeout: Duration,
    /// Questions to one party, after the opening one.
    pub max_rounds: u32,
    /// How much of a message is classified. Solvers get all of it.
    pub max_message_chars: usize,
    pub max_messages_per_turn: u32,
    pub self_resolution_timeout: Duration,
    /// Before a `facts_gathered` handoff. May be zero.
    pub handoff_grace: Duration,
    /// How long a party message may go without a relay accepting it.
    pub delivery_timeout: Duration,
    /// How long the node has to answer a take before it is sent again.
    pub take_timeout: Duration,
    /// From first seeing a dispute to taking it. Zero in [`Rules::new`]; the config has its own default.
    pub take_delay: Duration,
    pub invitations: bool,
    /// If set, even to nothing, only a statement in one of these leads to an invitation.
    pub validated_languages: Option<Vec<Language>>,
    /// Name the app's button to the party who gives something up, in a validated language.
    pub explicit_guidance: bool,
    /// A model words the follow-up questions.
    pub drafted_questions: bool,
    /// A model's brief follows each handoff.
    pub drafted_briefs: bool,
    /// The language that a solver reads, where it is not English.
    pub solver_languages: BTreeMap<PubKey, Language>,
    /// The solvers who get one digest in place of reminders, and the least time between two.
    pub digests: BTreeMap<PubKey, Duration>,
    /// Where solvers reach the console. Briefs link to a dispute's page under it.
    pub console_url: Option<String>,
    /// How long a closed case keeps the parties' words and files. If absent, for ever.
    pub retention: Option<Duration>,
    /// The parties' words go to a model outside Tregua. One who asks is told so.
    pub has_outside_model: bool,
    pub model_time: ModelTime,
}

/// The longest that an outside model's settings let it take, retries included. A job that may still
/// be queued is not issued again before then, since each is paid for. With no such model, both are zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelTime {
    /// For one call, which is one job of the writer's.
    pub call: Duration,
    /// For all the classifier's attempts at a turn.
    pub turn: Duration,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Solver {
    pub key: PubKey,
    /// May settle or cancel a trade on the node.
    pub can_write: bool,
}

impl Rules {
    /// The defaults, with mediation off and nobody to alert.
    pub fn new(catalogs: Catalogs) -> Rules {
        Rules {
            solvers: Vec::new(),
            observers: Vec::new(),
            alerts: Vec::new(),
            renotify_after: Duration::from_mins(15),
            mediate: false,
            catalogs,
            default_language: Language::from("en"),
            quiet_period: Duration::from_secs(20),
            response_timeout: Duration::from_mins(5),
            max_rounds: 4,
            max_message_chars: 2000,
            max_messages_per_turn: 10,
            self_resolution_timeout: Duration::from_mins(15),
            handoff_grace: Duration::ZERO,
            delivery_timeout: Duration::from_mins(10),
            take_timeout: Duration::from_secs(15),
            take_delay: Duration::ZERO,
            invitations: true,
            validated_languages: None,
            explicit_guidance: false,
            drafted_questions: false,
            drafted_briefs: false,
            solver_languages: BTreeMap::new(),
            digests: BTreeMap::new(),
            console_url: None,
            retention: Some(Duration::from_hours(90 * 24)),
            has_outside_model: false,
            model_time: ModelTime::default(),
        }
    }

    /// Who gets briefs: the solvers who can act on one, else all.
    pub fn deciders(&self) -> impl Iterator<Item = &Solver> {
        let any_writes = self.solvers.iter().any(|solver| solver.can_write);
        self.solvers.iter().filter(move |solver| solver.can_write || !any_writes)
    }

    pub(crate) fn language_of(&self, solver: PubKey) -> Language {
        self.solver_languages.get(&solver).cloned().unwrap_or_else(|| Language::from("en"))
    }

    pub(crate) fn invites_in(&self, language: &Language) -> bool {
        self.invitations
            && self.validated_languages.as_ref().is_none_or(|list| list.contains(language))
    }

    pub(crate) fn guides_explicitly_in(&self, language: &Language) -> bool {
        self.explicit_guidance
            && self.validated_languages.as_ref().is_some_and(|list| list.contains(language))
    }
}
