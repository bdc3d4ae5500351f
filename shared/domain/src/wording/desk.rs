//! The answers to a solver's commands, and the digest of all that waits.
//!
//! The subject of a command's answer never starts as a notice's does, so no client takes it for news
//! of the dispute that it is filed under.

use std::sync::LazyLock;
use std::time::Duration;

use crate::say;
use crate::stored::{Brief, Case, CommandKind, DeskInput};
use crate::values::{
    DisputeId, Holder, Language, Lifecycle, PhraseBook, Phrases, PubKey, Rules, Time, Words, spoken,
};

/// The most disputes in one answer or digest.
pub const MOST_LISTED: u16 = 30;

pub fn phrase_book() -> &'static PhraseBook {
    static BOOK: LazyLock<PhraseBook> = LazyLock::new(|| {
        PhraseBook::new(&[
            ("en", include_str!("../../../../prompts/desk/en.toml")),
            ("es", include_str!("../../../../prompts/desk/es.toml")),
            ("pt", include_str!("../../../../prompts/desk/pt.toml")),
        ])
    });
    &BOOK
}

/// The open disputes.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Queue {
    /// Those that wait for a person and have escrow left, the least first.
    pub listed: Vec<Case>,
    /// How many more wait.
    pub unlisted: i64,
    /// How many with escrow left are with Tregua or a solver.
    pub held: i64,
    /// How many are past the escrow's estimated end.
    pub lapsed: i64,
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// The first line, after the dispute's id. It is in English, for the solvers' tools.
    pub subject: String,
    pub body: Words,
}

/// Words the answers for one solver at one moment.
pub struct Desk<'a> {
    rules: &'a Rules,
    solver: PubKey,
    now: Time,
    language: Language,
    phrases: Phrases<'static>,
}

impl Queue {
    pub fn most_urgent(&self) -> Option<DisputeId> {
        self.listed.first().map(|case| case.id)
    }
}

impl Answer {
    pub(crate) fn new(subject: impl Into<String>, body: impl Into<Words>) -> Answer {
        Answer { subject: subject.into(), body: body.into() }
    }

    /// Whether `message` is of a kind that may go out through no case: an answer to a command, or
    /// the `internal error` of a case that is stuck.
    pub fn has_no_case(message: &str) -> bool {
        let subject = message.lines().next().and_then(|line| line.split_once(" · "));
        let word = subject.and_then(|(_, subject)| subject.split(' ').next());
        matches!(word, Some("help" | "queue" | "login" | "no" | "internal"))
    }

    /// The whole message, filed under `dispute`.
    pub fn under(&self, dispute: DisputeId) -> Words {
        format!("Dispute {dispute} · {}\n{}", self.subject, self.body.as_str()).into()
    }
}

impl<'a> Desk<'a> {
    pub fn new(rules: &'a Rules, solver: PubKey, now: Time) -> Desk<'a> {
        let language = rules.language_of(solver);
        Desk { rules, solver, now, phrases: phrase_book().of(&language), language }
    }

    /// Why the command is not run, if it is not.
    pub fn refusal(&self, command: &CommandKind) -> Option<Answer> {
        let why = match command {
            CommandKind::Brief(_) | CommandKind::Login if !self.gets_briefs() => "not_for_you",
            CommandKind::Brief(id) if id.as_str().is_empty() => "no_id",
            CommandKind::Login if self.rules.console_url.is_none() => "no_console",
            _ => return None,
        };
        Some(Answer::new(format!("no {}", command.name()), say!(self.phrases, why)))
    }

    pub fn help(&self) -> Answer {
        let keys: &[_] = match self.gets_briefs() {
            true => &["help", "help_queue", "help_brief", "help_login", "help_wrong", "help_help"],
            false => &["help", "help_queue", "help_help"],
        };
        let lines: Vec<_> = keys.iter().map(|key| say!(self.phrases, key)).collect();
        Answer::new("help", lines.join("\n"))
    }

    /// The link has a line to itself, so that no client takes a full stop to be part of it.
    pub fn login(&self, token: &str, lasts: Duration) -> Answer {
        let console = self.rules.console_url.as_deref().unwrap_or_default().trim_end_matches('/');
        let advice = say!(self.phrases, "login", time = spoken(lasts));
        Answer::new("login", format!("{advice}\n{console}/login/{token}"))
    }

    /// For a dispute whose case cannot be stepped, so that no notice can come from it.
    pub fn stuck(&self) -> Answer {
        Answer::new("internal error", say!(self.phrases, "stuck"))
    }

    /// For a `brief` whose id starts no dispute's, or those of several.
    pub fn no_single_match(&self, typed: &Words, found: &[Case]) -> Answer {
        let key = if found.is_empty() { "no_match" } else { "many_matches" };
        let mut parts = vec![say!(self.phrases, key, typed = typed.one_line())];
        let listed = found.iter().take(MOST_LISTED.into());
        parts.extend(listed.map(|case| format!("{}\n{}", case.id, self.standing(case))));
        parts
            .extend((found.len() > MOST_LISTED.into()).then(|| say!(self.phrases, "more_matches")));
        Answer::new("no brief", parts.join("\n\n"))
    }

    /// It quotes no party, so any solver may read it.
    pub fn queue(&self, queue: &Queue) -> Answer {
        let waiting = queue.unlisted.saturating_add_unsigned(queue.listed.len() as u64);
        let mut parts = vec![match waiting {
            0 => say!(self.phrases, "none_waiting"),
            count => say!(self.phrases, "waiting", count = count),
        }];
        parts.extend(queue.listed.iter().map(|case| self.entry(case)));
        let others = [("unlisted", queue.unlisted), ("held", queue.held), ("lapsed", queue.lapsed)];
        let others = others.into_iter().filter(|&(_, count)| count > 0);
        let others = others.map(|(key, count)| say!(self.phrases, key, count = count));
        let example = queue.most_urgent().filter(|_| self.gets_briefs());
        let hint = example
            .map(|id| say!(self.phrases, "see_brief", id = format!("{:.8}", id.to_string())));
        let ending = others.chain(hint).collect::<Vec<_>>().join("\n");
        parts.extend(Some(ending).filter(|ending| !ending.is_empty()));
        Answer::new(format!("queue ({waiting} waiting)"), parts.join("\n\n"))
    }

    /// The digest, for the most urgent dispute of which this solver would have been reminded by now.
    pub fn digest(&self, queue: &Queue) -> Option<(DisputeId, DeskInput)> {
        let is_overdue = |case: &&Case| {
            let since = match case.stage().handoff() {
                Some(handoff) => Some(handoff.at).filter(|_| self.gets_briefs()),
                None => Some(case.opened_at),
            };
            case.chase_at.is_some()
                && since.is_some_and(|since| since + self.rules.renotify_after <= self.now)
        };
        let case = queue.listed.iter().find(is_overdue)?;
        Some((case.id, DeskInput::Digest { solver: self.solver, body: self.queue(queue).body }))
    }

    /// It asks the solver to take the dispute only if that is still wanted.
    pub(crate) fn brief(&self, case: &Case) -> Answer {
        let (occasion, standing) = (case.occasion(), self.standing(case));
        let brief = || {
            Brief::for_solvers(case, occasion, self.now, self.rules, &self.language)
                .text(&self.language)
        };
        let body = match (case.order(), occasion) {
            (None, _) => format!("{standing}\n{}", say!(self.phrases, "not_heard")),
            (Some(_), None) => format!("{standing}\n{}", brief()),
            (Some(_), Some(_)) => brief(),
        };
        Answer::new("brief", body)
    }

    pub(crate) fn gets_briefs(&self) -> bool {
        self.rules.deciders().any(|decider| decider.key == self.solver)
    }

    fn entry(&self, case: &Case) -> String {
        let is_known = case.order().is_some_and(|order| order.escrow_ends_at.is_some());
        let time = spoken(case.escrow_lapses_at().since(self.now));
        let left = say!(self.phrases, if is_known { "left" } else { "left_at_most" }, time = time);
        let amount = case.order().map(|order| format!("{} · ", order.fiat())).unwrap_or_default();
        format!("{}\n{amount}{left}\n{}", case.id, self.standing(case))
    }

    fn standing(&self, case: &Case) -> String {
        let ago = |then: Time| then.ago(self.now, &self.language);
        let key = match (case.holder, case.stage().handoff()) {
            _ if case.lifecycle == Lifecycle::Resolved => "ended",
            (Some(Holder::Human), _) => "with_solver",
            (_, Some(handoff)) => {
                let reason = handoff.reason.in_words(&self.language);
                return say!(self.phrases, "handed_off", ago = ago(handoff.at), reason = reason);
            }
            (Some(Holder::Tregua), None) => "mediating",
            (None, None) => "untaken",
        };
        say!(self.phrases, key, ago = ago(case.opened_at))
    }
}
