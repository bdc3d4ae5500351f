//! A solver says that a fact was wrong. They learn what became of it.

use super::{Applied, Ignored, Step};
use crate::stored::{Audit, Feedback, Recipient};
use crate::values::{DisputeId, FactName, MAX_WAITING_REPLIES, SHORT_ID};
use crate::wording::notice::{Correction, Notice};

impl Step<'_> {
    pub(super) fn feedback(&mut self, feedback: &Feedback) -> Applied {
        let solver = feedback.solver;
        if self.rules.solvers.iter().all(|known| known.key != solver) {
            return Err(Ignored("its author is not a solver"));
        }
        let id = self.case.id;
        let is_this = |typed: &str| {
            typed.parse::<DisputeId>().ok() == Some(id)
                || typed.len() >= SHORT_ID && id.to_string().starts_with(&typed.to_lowercase())
        };
        let elsewhere = feedback.dispute.as_ref().filter(|typed| !is_this(typed.as_str()));
        let correction = match (FactName::from_words(feedback.fact.as_str()), elsewhere) {
            (_, Some(named)) => Correction::NoSuchDispute(named.clone()),
            (None, None) => Correction::NoSuchFact(feedback.fact.clone()),
            (Some(fact), None) => {
                self.note(Audit::Feedback { solver, fact });
                Correction::Recorded(fact)
            }
        };
        let waiting = self.case.deliveries.iter().filter(|it| it.to.key() == solver).count();
        if waiting < MAX_WAITING_REPLIES {
            self.tell_only([Recipient::Solver { key: solver }], &Notice::Feedback(correction));
        }
        Ok(())
    }
}
