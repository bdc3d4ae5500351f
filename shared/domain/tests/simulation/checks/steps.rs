//! What holds of every step.

use tregua_domain::alert::AlertText;
use tregua_domain::writing::Document;

use super::TAG;
use crate::invariants;
use crate::model::Sim;
use crate::world::*;

pub(crate) struct Stepped<'a> {
    pub(crate) before: &'a Case,
    pub(crate) input: &'a Input,
    pub(crate) effects: &'a Effects,
}

impl Sim {
    pub(crate) fn check_step(&mut self, step: &Stepped) {
        let (&Stepped { before, input, effects }, case) = (step, &self.store.case);
        invariants::check(before, input, case, effects, &self.rules);
        an_ignored_input_changes_nothing(step, case);
        self.words_stay_put(effects);
        self.a_stale_reading_asks_nothing(step);
        self.nobody_who_wrote_is_called_silent(effects);
        let revision = match input {
            Input::LookedUp { revision } => revision.as_ref().map(|it| it.event),
            _ => None,
        };
        self.witness.applied.extend(input.event().or(revision));
    }

    fn words_stay_put(&self, effects: &Effects) {
        let audit = serde_json::to_string(&effects.audit).unwrap();
        assert!(!audit.contains(TAG), "guarantee 10: the audit trail has a trader's words");
        for alert in &effects.alerts {
            let (case, rules) = (&self.store.case, &self.rules);
            let text = AlertText::of(alert.subject, case, rules, self.clock(), &"en".into());
            let is_clean = !format!("{text:?}").contains(TAG);
            assert!(is_clean, "guarantee 10: a phone alert has a trader's words");
        }
        for job in &effects.jobs {
            if let Job::Write(job) = job
                && let Document::Question { party, .. } = job.document
            {
                let mut tags = self.traders[party.other()].wrote.iter().flat_map(|it| &it.tag);
                let leaks = tags.any(|tag| job.source.as_str().contains(tag));
                assert!(!leaks, "guarantee 10: a question is drafted from the other party's words");
            }
        }
    }

    fn nobody_who_wrote_is_called_silent(&self, effects: &Effects) {
        if effects.audit.contains(&Audit::HandedOff { reason: Reason::Unresponsive }) {
            let is_silent = |&party: &Party| !self.witness.words[party].has_replied;
            let is_true = Party::BOTH.iter().any(is_silent);
            assert!(is_true, "guarantee 9: both parties have answered, and one is called silent");
        }
    }

    fn a_stale_reading_asks_nothing(&mut self, &Stepped { before, input, effects }: &Stepped) {
        if effects.audit.iter().any(|it| matches!(it, Audit::PartyWrote { .. })) {
            self.witness.stale_to = before.last_turn.0;
        }
        if !matches!(input, Input::TurnRead(result) if result.turn.0 <= self.witness.stale_to) {
            return;
        }
        self.reach("a turn was stale");
        for audit in &effects.audit {
            if let Audit::Said { party, lines, .. } = audit {
                let talks = lines.iter().any(|line| line.is_question() || line.is_invitation());
                assert!(!talks, "guarantee 9: a stale reading gave the {party} {lines:?}");
            }
        }
    }
}

fn an_ignored_input_changes_nothing(&Stepped { before, effects, .. }: &Stepped, case: &Case) {
    let Some(Audit::Ignored { input, because }) = effects.audit.first() else { return };
    let seen = |case: &Case| {
        let queued = Vec::from_iter(case.deliveries.iter().map(|it| it.id));
        (case.lifecycle, case.holder, case.stage(), case.transcript.len(), queued)
    };
    let is_same = seen(before) == seen(case) && effects.alerts.is_empty();
    assert!(is_same, "guarantee 2: `{input}` was ignored, as {because}, and changed the case");
}
