//! Cautions, and the answers to a party's questions. All come from the catalogs, and each is given
//! once, unless it has changed.

use super::outgoing::Speech;
use super::reply::Said;
use super::{Applied, Ignored, Step, timers};
use crate::decisions::cues::Asks;
use crate::stored::{Answers, Delivery, Stage};
use crate::values::{Line, Party, PerParty, Time};

/// How often a party gets a line that fits each new file or unknown question.
const MOST_REPEATS: u32 = 5;

impl Step<'_> {
    /// Nothing silences these.
    pub(super) fn warn(&mut self, turn: &PerParty<Option<Said>>) -> Applied {
        for party in Party::BOTH {
            let mut lines =
                turn[party].as_ref().map(|said| said.heard.warnings.clone()).unwrap_or_default();
            if lines.contains(&Line::HoldOn) {
                self.cancel(Delivery::invites);
            }
            let side = &mut self.live()?.sides[party];
            lines.retain(|&line| side.answers.given.insert(line, Time::default()).is_none());
            if side.raised_fraud && !std::mem::replace(&mut side.warned, true) {
                lines.push(Line::SafetyWarning);
            }
            if !lines.is_empty() {
                self.say(party, &lines)?;
            }
        }
        self.warn_of_the_escrows_end()
    }

    /// The seller is not told: they would gain by waiting it out.
    fn warn_of_the_escrows_end(&mut self) -> Applied {
        let now = self.now;
        let session = self.live()?;
        let is_late =
            Party::BOTH.iter().any(|&party| session.sides[party].answers.late_payment.is_some());
        let end = session.order.as_ref().and_then(|order| order.escrow_ends_at);
        let Some(time) = end.filter(|&end| is_late && end > now && !session.is_receipt_confirmed())
        else {
            return Ok(());
        };
        if session.sides.buyer.answers.given.insert(Line::EscrowEnds, time).is_some() {
            return Ok(());
        }
        self.speak(Party::Buyer, Speech { lines: &[Line::EscrowEnds], time, wording: None })
    }

    /// All but "how long?", whose answer depends on what this turn leads to.
    pub(super) fn answer(&mut self, party: Party, said: &Said) -> Applied {
        if self.is_flooding(party, said) {
            return Ok(());
        }
        let heard = &said.heard;
        let answers: Vec<_> =
            heard.questions.iter().flat_map(|&asks| self.answer_to(party, asks)).collect();
        let side = &mut self.live()?.sides[party];
        let mut lines = Vec::new();
        for line in heard.has_file.then_some(Line::FileReceived).into_iter().chain(answers) {
            let is_new = match line {
                Line::FileReceived | Line::UnknownQuestion | Line::UnknownForwarded => {
                    !lines.contains(&line) && side.answers.may_repeat(line)
                }
                _ => side.answers.given.insert(line, Time::default()).is_none(),
            };
            lines.extend(is_new.then_some(line));
        }
        if lines.contains(&Line::UnknownQuestion) {
            lines.push(Line::OfferHuman);
        }
        let open = side.awaited.map(|awaited| awaited.question).filter(|_| heard.is_aside);
        side.answers.wants_it_again |= open.is_some() && heard.wants_it_again;
        if open.is_some()
            && !side.answers.wants_it_again
            && !lines.is_empty()
            && !heard.questions.contains(&Asks::Time)
        {
            lines.push(Line::StillAsking);
        }
        if lines.is_empty() { Ok(()) } else { self.say(party, &lines) }
    }

    /// For a party who has switched language, if their question is still open.
    pub(super) fn repeat_question(&mut self, party: Party) -> Applied {
        let side = &mut self.live()?.sides[party];
        let is_wanted = std::mem::take(&mut side.answers.wants_it_again);
        side.awaited.filter(|_| is_wanted).map_or(Ok(()), |open| self.say(party, &[open.question]))
    }

    pub(super) fn answer_how_long(&mut self, party: Party, said: &Said) -> Applied {
        if !said.heard.questions.contains(&Asks::Time) || self.is_flooding(party, said) {
            return Ok(());
        }
        let (rules, now) = (self.rules, self.now);
        let Some(session) = self.case.live_session() else { return Ok(()) };
        let (line, due) = match session.stage() {
            Stage::HandedOff { .. } => (Line::TimeTeam, self.case.chase_at),
            _ if session.sides[party].awaited.is_some() => {
                (Line::TimeYou, timers::handoff_due(&self.case, rules))
            }
            _ if session.sides[party.other()].awaited.is_some() => {
                (Line::TimeOther, timers::handoff_due(&self.case, rules))
            }
            _ => (Line::TimeTrade, timers::handoff_due(&self.case, rules)),
        };
        let Some(time) = due else { return Ok(()) };
        let side = &mut self.live()?.sides[party];
        let minute = Time::from_secs(time.secs() / 60 * 60);
        if side.answers.given.insert(line, minute) == Some(minute) {
            return Ok(());
        }
        side.status_at = Some(now);
        self.speak(party, Speech { lines: &[line], time, wording: None })
    }

    /// A question whose answer they have had must not meet silence. Returns whether it spoke.
    pub(super) fn refer_back(&mut self, party: Party, said: &Said) -> Result<bool, Ignored> {
        let has_asked = !said.heard.questions.is_empty() && !self.is_flooding(party, said);
        let is_due = has_asked
            && !said.heard.questions.contains(&Asks::Unknown)
            && self.live()?.sides[party].answers.may_repeat(Line::SameAnswer);
        if is_due {
            self.say(party, &[Line::SameAnswer])?;
        }
        Ok(is_due)
    }

    pub(super) fn say_file_failed(&mut self, party: Party) -> Applied {
        let Ok(session) = self.live() else { return Ok(()) };
        if session.sides[party].answers.may_repeat(Line::FileFailed) {
            self.say(party, &[Line::FileFailed])
        } else {
            Ok(())
        }
    }

    fn answer_to(&self, party: Party, asks: Asks) -> Vec<Line> {
        let has_lapsed =
            self.case.order().and_then(|it| it.escrow_ends_at).is_some_and(|end| end <= self.now);
        match (asks, party) {
            (Asks::Time, _) => Vec::new(),
            (Asks::Funds | Asks::Expiry | Asks::Cancel | Asks::Release | Asks::Pay, _)
                if has_lapsed =>
            {
                vec![Line::AboutLapse]
            }
            (Asks::Funds, _) => vec![Line::AboutFunds],
            (Asks::Expiry, _) => vec![Line::AboutExpiry],
            (Asks::Hearsay, Party::Seller) => vec![Line::TrustOwnAccount],
            (Asks::Cancel, _) => vec![Line::AboutCancel],
            (Asks::Release, Party::Buyer) => vec![Line::AboutWhoReleases],
            (Asks::Release, Party::Seller) => vec![Line::AboutRelease],
            (Asks::Pay, Party::Buyer) => vec![Line::AboutPaying],
            (Asks::Proof, Party::Buyer) => vec![Line::AboutBuyersProof, Line::AboutCovering],
            (Asks::Proof, Party::Seller) => vec![Line::AboutSellersProof, Line::AboutCovering],
            (Asks::Bot, _) => {
                let model = self.rules.has_outside_model.then_some(Line::AboutModel);
                let kept = if self.rules.retention.is_some() {
                    Line::AboutRetention
                } else {
                    Line::AboutKeeping
                };
                [Line::AboutMe].into_iter().chain(model).chain([kept]).collect()
            }
            _ if self.case.stage().is_mediating() => vec![Line::UnknownQuestion],
            _ => vec![Line::UnknownForwarded],
        }
    }

    fn is_flooding(&self, party: Party, said: &Said) -> bool {
        let has_flooded = self.case.session.as_ref().is_some_and(|it| it.sides[party].floods > 0);
        said.verdict.as_ref().is_some_and(|it| !it.reply && has_flooded)
    }
}

impl Answers {
    fn may_repeat(&mut self, line: Line) -> bool {
        let times = self.repeated.entry(line).or_default();
        *times = times.saturating_add(1);
        *times <= MOST_REPEATS
    }
}
