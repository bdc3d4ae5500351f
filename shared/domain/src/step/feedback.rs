//! A solver says that a fact was wrong. They learn what became of it.

use strum::IntoEnumIterator;

use super::solvers::{Audience, Subject};
use super::{Applied, Ignored, Step};
use crate::audit::Audit;
use crate::facts::FactName;
use crate::rules::MAX_WAITING_REPLIES;
use crate::{DisputeId, Feedback};

impl Step<'_> {
    pub(super) fn feedback(&mut self, feedback: &Feedback) -> Applied {
        let solver = feedback.solver;
        if self.rules.solvers.iter().all(|known| known.key != solver) {
            return Err(Ignored("its author is not a solver"));
        }
        let id = self.case.id;
        let elsewhere = feedback
            .dispute
            .as_ref()
            .filter(|named| named.as_str().parse::<DisputeId>().ok() != Some(id));
        let (recorded, body) = match (feedback.fact.as_str().parse::<FactName>(), elsewhere) {
            (_, Some(named)) => {
                let named = named.cut(40).one_line();
                (
                    false,
                    format!(
                        "Tregua knows no dispute “{named}”. Give the whole id, or none to mean your last brief."
                    ),
                )
            }
            (Err(_), _) => {
                let names: Vec<_> = FactName::iter().map(|name| name.to_string()).collect();
                (
                    false,
                    format!(
                        "“{}” is not a fact. Use one of: {}.",
                        feedback.fact.cut(40).one_line(),
                        names.join(", ")
                    ),
                )
            }
            (Ok(fact), None) => {
                self.note(Audit::Feedback { solver, fact });
                (true, format!("Filed under dispute {id}: {fact} was wrong. Thank you."))
            }
        };
        let waiting = self.case.deliveries.iter().filter(|it| it.to.key() == solver).count();
        if waiting < MAX_WAITING_REPLIES {
            self.tell(Audience::Solver(solver), &Subject::Feedback { recorded }, &body);
        }
        Ok(())
    }
}
