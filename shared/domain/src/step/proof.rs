//! Proof: asking for it, and telling the solvers what is learnt of it late.

use super::outgoing::Speech;
use super::{Applied, Ignored, Step, timers};
use crate::decisions::proof;
use crate::stored::ProofNews;
use crate::values::{FileReading, Lifecycle, Line, MessageId, Party, PerParty, Time};
use crate::wording::notice::Notice;

impl Step<'_> {
    /// Starts the wait for each party's proof that is now wanted. Returns what to ask of them.
    pub(super) fn want_proof(&mut self) -> PerParty<Vec<Line>> {
        let (rules, now) = (self.rules, self.now);
        PerParty::from_fn(|party| {
            let case = &self.case;
            let session = case.live_session().filter(|it| proof::may_ask(case, it, party));
            let Some(session) = session else { return Vec::new() };
            let is_wanted = proof::is_wanted(session, party);
            let mut lines = if is_wanted { proof::request(case, party, rules) } else { Vec::new() };
            let wants_key = proof::wants_chat_key(case, party, rules.catalogs.methods());
            lines.extend(wants_key.then_some(Line::AskChatKey));
            if let Ok(session) = self.live() {
                let answers = &mut session.sides[party].answers;
                answers.proof_wanted_at = answers.proof_wanted_at.or(is_wanted.then_some(now));
                lines.retain(|&line| answers.given.insert(line, Time::default()).is_none());
            }
            lines
        })
    }

    /// With `is_waiting`, each party also hears when a person will be called.
    pub(super) fn ask_for(&mut self, requests: PerParty<Vec<Line>>, is_waiting: bool) -> Applied {
        for party in Party::BOTH.into_iter().filter(|&party| !requests[party].is_empty()) {
            let due = timers::handoff_due(&self.case, self.rules).filter(|_| is_waiting);
            let lines: Vec<_> =
                requests[party].iter().copied().chain(due.map(|_| Line::ProofWait)).collect();
            let time = due.unwrap_or(self.now);
            self.speak(party, Speech { lines: &lines, time, wording: None })?;
        }
        Ok(())
    }

    pub(super) fn proof_news(&mut self, news: ProofNews) -> Applied {
        let message = match &news {
            ProofNews::Read { message, .. } => *message,
            ProofNews::Reused(reuse) => reuse.message,
        };
        let sent = self.case.transcript.iter().find(|it| it.id == message && !it.is_ours());
        let party = sent.ok_or(Ignored("no party wrote such a message"))?.party;
        let proof = &mut self.case.proof;
        match news {
            // A file that was not checked for want of a tool is offered to the readers again.
            ProofNews::Read { reading, .. }
                if proof
                    .readings
                    .get(&message)
                    .is_none_or(|known| *known == FileReading::NotChecked && *known != reading) =>
            {
                // Otherwise the solvers would read "not checked" a second time.
                let is_news = match reading {
                    FileReading::Read(_) => party == Party::Buyer,
                    FileReading::Unreadable(_) => true,
                    FileReading::NotChecked => false,
                };
                proof.readings.insert(message, reading);
                if is_news {
                    self.owe_an_update(message);
                }
            }
            ProofNews::Reused(reuse)
                if proof.reuses.iter().all(|it| (it.message, it.what) != (message, reuse.what)) =>
            {
                proof.reuses.push(reuse);
                self.owe_an_update(message);
            }
            _ => return Err(Ignored("this is known of the message")),
        }
        Ok(())
    }

    pub(super) fn send_update(&mut self) {
        self.case.proof.untold_since = None;
        let messages = std::mem::take(&mut self.case.proof.untold);
        if self.case.lifecycle != Lifecycle::Resolved {
            self.tell(&Notice::ProofUpdate(messages));
        }
    }

    /// A message that the solvers have not had yet will bring its own news.
    fn owe_an_update(&mut self, message: MessageId) {
        let is_told = self.case.session.as_ref().is_some_and(|it| message <= it.forwarded_to);
        let proof = &mut self.case.proof;
        if is_told && !proof.untold.contains(&message) {
            proof.untold.push(message);
            proof.untold_since.get_or_insert(self.now);
        }
    }
}
