//! The checker: what one dispute's story shows to have gone wrong.

mod alerts;
mod owed;
mod receipts;
#[cfg(test)]
mod tests;

use std::time::Duration;

use tregua_domain::{Line, Party};

use crate::story::{Entry, Sent, To, What};

/// How long after the solvers' notice a party message that already had its permit may land.
const UNDER_WAY: Duration = Duration::from_secs(5);

const CHANNELS: [To; 4] =
    [To::Party(Party::Buyer), To::Party(Party::Seller), To::Solver, To::Observer];

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Breach {
    /// Something is owed that has not come: lost, or stuck.
    Lost,
    Doubled,
    OutOfOrder,
    Illegal,
    /// An alert, or the reading of a receipt, says what is not so.
    Wrong,
    TalkAfterTheEnd,
}

pub(crate) type Finding = (Breach, String);

/// What the solvers have been told, which mirrors the session's state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    Unannounced,
    Opening,
    Mediating,
    Guided,
    HandedOff,
    Taken,
    Resolved,
}

pub(crate) fn check(story: &[Entry]) -> Vec<Finding> {
    [messages(story), receipts::check(story), alerts::check(story)].concat()
}

fn messages(story: &[Entry]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut found = |breach, details: Vec<String>| {
        findings.extend(details.into_iter().map(|detail| (breach, detail)));
    };
    found(Breach::Lost, owed::owed(story));
    found(Breach::Doubled, repeats(story));
    found(Breach::Doubled, double_quotes(story));
    found(Breach::OutOfOrder, misdated(story));
    found(Breach::Illegal, illegal_subjects(story));
    found(Breach::Illegal, questions_after_a_handoff(story));
    found(Breach::TalkAfterTheEnd, late_talk(story));
    findings
}

/// A party who wrote may be asked a closed question again, or given a status. All else is
/// said once.
fn repeats(story: &[Entry]) -> Vec<String> {
    use Line::*;
    let may_recur = [
        AskPaymentPlainly,
        AskReceiptPlainly,
        ConfirmReceipt,
        ChoosePayment,
        ChooseReceipt,
        NumberOnly,
        StatusHandedOff,
    ];
    let mut repeats = Vec::new();
    for (index, entry) in story.iter().enumerate() {
        let Some(sent) = entry.sent() else { continue };
        let Some(before) = story[..index].iter().rposition(|it| it.sent() == Some(sent)) else {
            continue;
        };
        let prompted =
            |it: &Entry| matches!(it.what, What::Wrote(party, _) if To::Party(party) == sent.to);
        if !(sent.lines.iter().all(|line| may_recur.contains(line))
            && story[before..index].iter().any(prompted))
        {
            repeats.push(format!("{sent} came twice"));
        }
    }
    repeats
}

/// A party's message that was taken in twice shows twice in what the solvers are forwarded.
fn double_quotes(story: &[Entry]) -> Vec<String> {
    let doubled = |said: Said| {
        let (written, shown) = (said.written(story), said.shown(story));
        (shown > written).then(|| format!("{said} was written {written}, forwarded {shown} times"))
    };
    Said::all(story).into_iter().filter_map(doubled).collect()
}

fn misdated(story: &[Entry]) -> Vec<String> {
    let mut misdated = Vec::new();
    for to in CHANNELS {
        let channel: Vec<_> = channel(story, to).collect();
        for [(earlier, first), (later, second)] in channel.array_windows() {
            if later.dated <= earlier.dated {
                misdated.push(format!("{second} came after {first}, and is dated no later"));
            }
        }
    }
    misdated
}

fn illegal_subjects(story: &[Entry]) -> Vec<String> {
    let (mut stage, mut illegal) = (Stage::Unannounced, Vec::new());
    for (entry, sent) in channel(story, To::Solver) {
        let happened = |what| story.iter().any(|it| it.at <= entry.at && it.what == what);
        let is_true = match sent.subject().split_once(": ").unwrap_or((sent.subject(), "")) {
            ("mediating", _) => happened(What::Took),
            ("taken", _) => happened(What::TakenOver),
            ("resolved", status) => happened(What::Revised(status.into())),
            _ => true,
        };
        if !is_true {
            illegal.push(format!("{sent} is untrue"));
        }
        match stage.after(sent) {
            Some(next) => stage = next,
            None => illegal.push(format!("{sent} cannot follow {stage:?}")),
        }
    }
    let observed: Vec<_> = channel(story, To::Observer).map(|(_, sent)| sent.subject()).collect();
    if !observed.iter().zip(for_observers(story)).all(|(got, due)| *got == due) {
        illegal.push(format!("the observer's {observed:?} is not what the solver was told"));
    }
    illegal
}

/// A party who writes after a handoff may still get a closed question, and no other.
fn questions_after_a_handoff(story: &[Entry]) -> Vec<String> {
    let after_the_notice = |party| {
        let messages = channel(story, To::Party(party)).map(|(_, sent)| sent);
        messages.skip_while(|sent| !sent.lines.contains(&Line::Handoff))
    };
    let is_closed = |line: &Line| {
        matches!(line, Line::ConfirmReceipt | Line::ChoosePayment | Line::ChooseReceipt)
    };
    let mediates = |line: &Line| line.ask().is_some() && !is_closed(line);
    (Party::BOTH.into_iter().flat_map(after_the_notice))
        .filter(|sent| sent.lines.iter().any(mediates))
        .map(|sent| format!("{sent} came after the handoff notice"))
        .collect()
}

/// The solvers' notice is queued in the step that records a takeover or an ending.
fn late_talk(story: &[Entry]) -> Vec<String> {
    let ends = |sent: &Sent| sent.subject() == "taken" || sent.subject().starts_with("resolved");
    let Some((end, notice)) = channel(story, To::Solver).find(|(_, sent)| ends(sent)) else {
        return Vec::new();
    };
    let is_late =
        |it: &Entry| it.at > end.at && (it.dated > end.dated || it.at > end.at + UNDER_WAY);
    (Party::BOTH.into_iter().flat_map(|party| channel(story, To::Party(party))))
        .filter(|(entry, _)| is_late(entry))
        .map(|(_, sent)| format!("{sent} was begun after {notice}"))
        .collect()
}

fn channel(story: &[Entry], to: To) -> impl Iterator<Item = (&Entry, &Sent)> {
    story.iter().filter_map(move |entry| Some((entry, entry.sent().filter(|sent| sent.to == to)?)))
}

fn ending(story: &[Entry]) -> Option<&str> {
    story.iter().find_map(|entry| match &entry.what {
        What::Revised(status) if status != "initiated" && status != "in-progress" => {
            Some(&**status)
        }
        _ => None,
    })
}

/// The solver's subjects that an observer gets too.
fn for_observers(story: &[Entry]) -> impl Iterator<Item = &str> {
    let shared = ["mediati", "guidance sent", "handed off"];
    channel(story, To::Solver)
        .filter(|(_, sent)| !sent.is_reminder())
        .map(|(_, sent)| sent.subject())
        .filter(move |subject| shared.iter().any(|start| subject.starts_with(start)))
}

impl Stage {
    /// `None` if the message cannot come now.
    fn after(self, sent: &Sent) -> Option<Stage> {
        use Stage::*;
        Some(match (self, sent.subject().split(':').next()?) {
            (Unannounced, "new") => Opening,
            (Opening, "unattended" | "mediation could not start") => Opening,
            (Opening, "mediating") => Mediating,
            (Mediating, "guidance sent") => Guided,
            (HandedOff, "guidance sent") => HandedOff,
            (Taken, "new messages since takeover") | (Resolved, "new messages since the end") => {
                self
            }
            (Opening | Mediating | Guided, "handed off") if !sent.is_reminder() => HandedOff,
            (HandedOff, "handed off") if sent.is_reminder() => HandedOff,
            (Guided | HandedOff | Taken, "transcript" | "proof update") => self,
            (HandedOff | Taken, "new messages since handoff") => self,
            (Opening | Mediating | Guided | HandedOff, "taken") => Taken,
            (Opening | Mediating | Guided | HandedOff | Taken, "resolved") => Resolved,
            _ => return None,
        })
    }
}

/// A text that a party wrote, once or more.
#[derive(Clone, Copy, PartialEq)]
struct Said<'a>(Party, &'a str);

impl<'a> Said<'a> {
    fn of(entry: &'a Entry) -> Option<Said<'a>> {
        if let What::Wrote(party, text) = &entry.what { Some(Said(*party, text)) } else { None }
    }

    fn all(story: &'a [Entry]) -> Vec<Said<'a>> {
        let mut all = Vec::new();
        for said in story.iter().filter_map(Said::of) {
            if !all.contains(&said) {
                all.push(said);
            }
        }
        all
    }

    fn written(self, story: &[Entry]) -> usize {
        story.iter().filter(|entry| Said::of(entry) == Some(self)).count()
    }

    /// A transcript starts afresh, and what is forwarded after a handoff adds to it.
    fn shown(self, story: &[Entry]) -> usize {
        let quote = format!(" {}: {}", self.0, self.1);
        channel(story, To::Solver).fold(0, |shown, (_, sent)| {
            let quotes = sent.text.lines().filter(|line| line.ends_with(&quote)).count();
            match sent.subject() {
                "transcript" => quotes,
                subject if subject.starts_with("new messages") => shown + quotes,
                _ => shown,
            }
        })
    }
}

impl std::fmt::Display for Said<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the {}'s “{}”", self.0, self.1)
    }
}
