//! A draft, from the step that wants one to the message that it becomes.

use std::collections::BTreeSet;

use super::{Applied, Ignored, Step};
use crate::decisions::review::Checker;
use crate::stored::{
    Audit, Awaited, Brief, Category, Document, Draft, DraftId, Job, Location, Occasion, Recipient,
    Review, ReviewStatus, ReviewedBrief, WriteJob, Written,
};
use crate::values::{Language, Lifecycle, Line, Party, QUEUE_RECHECK, Reason};
use crate::wording::drafts;
use crate::wording::notice::Notice;

impl Step<'_> {
    /// One brief for each language that the deciders read, if there is anything to give an account of.
    pub(super) fn draft_briefs(&mut self) -> Applied {
        let rules = self.rules;
        let has_words = Party::BOTH.iter().any(|&it| self.case.written_by(it).next().is_some());
        if !rules.drafted_briefs || !has_words {
            return Ok(());
        }
        let languages: BTreeSet<_> = rules.deciders().map(|it| rules.language_of(it.key)).collect();
        languages.into_iter().try_for_each(|language| {
            self.begin_draft(Document::Brief, language, drafts::outline(&self.case))
        })
    }

    /// Code matches the answer to a closed question, so that one is always the catalog's.
    pub(super) fn follow_up(&mut self, party: Party, line: Line) -> Applied {
        let (rules, since) = (self.rules, self.now);
        let side = &mut self.live()?.sides[party];
        let language = side.language.clone();
        if !rules.drafted_questions
            || line.is_closed()
            || !rules.catalogs.can_check_questions(&language)
        {
            return self.ask(party, line, None);
        }
        side.awaited = Some(Awaited { question: line, since, reminded: false });
        self.begin_draft(Document::Question { party, line }, language, vec!["question".into()])
    }

    pub(super) fn written(&mut self, written: Written) -> Applied {
        let is_awaited =
            |it: &mut Draft| it.id == written.draft && it.review.calls() == written.step;
        let mut draft = self.take_draft(is_awaited)?;
        let checker = draft.checker(&self.case, self.rules);
        draft.review.apply(written.answer, &*checker);
        draft.writer = written.writer;
        self.advance(draft, &*checker)
    }

    /// Its job is issued again, unless a model may still be at work on it. At the deadline, what
    /// there is has to do.
    pub(super) fn draft_timed_out(&mut self, id: DraftId) -> Applied {
        let mut draft = self.take_draft(|draft| draft.id == id)?;
        let may_come = self.context.may_hold_draft && draft.document.may_run_over(self.rules);
        if may_come && self.now < draft.deadline {
            draft.retry_at = draft.deadline.min(self.now + QUEUE_RECHECK);
            self.case.writing.drafts.push(draft);
            return Ok(());
        }
        let checker = draft.checker(&self.case, self.rules);
        if self.now >= draft.deadline {
            draft.review.stop(&*checker);
        }
        self.advance(draft, &*checker)
    }

    /// The one place where a draft is dropped. A question that is dropped was never asked.
    pub(super) fn discard_stale_drafts(&mut self) {
        let unread = Party::BOTH.iter().any(|&party| self.case.unread(party).next().is_some());
        let has_ended = self.case.lifecycle == Lifecycle::Resolved;
        let Some(session) = &mut self.case.session else { return };
        let may_ask = session.stage().is_questioning() && !unread;
        let number = session.number;
        let is_stale = |draft: &mut Draft| {
            has_ended || draft.session != number || (draft.document != Document::Brief && !may_ask)
        };
        for draft in self.case.writing.drafts.extract_if(.., is_stale) {
            if let Some(party) = draft.document.asks_of().filter(|_| draft.session == number) {
                session.sides[party].awaited = None;
            }
            self.effects.audit.push(Audit::DraftDiscarded { draft: draft.id });
        }
    }

    fn begin_draft(
        &mut self,
        document: Document,
        language: Language,
        outline: Vec<Location>,
    ) -> Applied {
        let session = self.live()?.number;
        self.case.writing.last_draft.0 += 1;
        let draft = Draft {
            id: self.case.writing.last_draft,
            session,
            document,
            language,
            upto: self.case.transcript.last().map(|message| message.id).unwrap_or_default(),
            review: Review::outlined(outline, document.limits()),
            writer: None,
            retry_at: self.now,
            deadline: self.now + document.time_limit(self.rules),
        };
        self.note(Audit::DraftStarted {
            draft: draft.id,
            document,
            language: draft.language.clone(),
        });
        let checker = draft.checker(&self.case, self.rules);
        self.advance(draft, &*checker)
    }

    fn take_draft(&mut self, wanted: impl FnMut(&mut Draft) -> bool) -> Result<Draft, Ignored> {
        let draft = self.case.writing.drafts.extract_if(.., wanted).next();
        draft.ok_or(Ignored("no draft is waiting for this answer"))
    }

    /// A call is counted when its job is issued, since the answer may never come.
    fn advance(&mut self, mut draft: Draft, checker: &dyn Checker) -> Applied {
        let Some(request) = draft.review.request() else { return self.finish(draft, checker) };
        self.effects.jobs.push(Job::Write(WriteJob {
            draft: draft.id,
            step: draft.review.calls(),
            document: draft.document,
            language: draft.language.clone(),
            source: checker.source().text().clone(),
            request,
            model_calls: self.case.model_calls,
        }));
        self.case.model_calls = self.case.model_calls.saturating_add(1);
        draft.retry_at = draft.deadline.min(self.now + draft.document.job_timeout());
        self.case.writing.drafts.push(draft);
        Ok(())
    }

    fn finish(&mut self, draft: Draft, checker: &dyn Checker) -> Applied {
        let (review, sections) = (&draft.review, draft.review.sections());
        self.note(Audit::DraftReviewed {
            draft: draft.id,
            status: review.status(),
            rounds: review.rounds().len(),
            open: sections.iter().flat_map(|it| it.open()).map(|it| it.category).collect(),
            writer: draft.writer.clone(),
        });
        let Document::Question { party, line } = draft.document else {
            self.send_brief(draft);
            return Ok(());
        };
        if sections.iter().any(|section| section.persists(Category::Instruction)) {
            return self.hand_off(Reason::AuthorityBoundaryAttempt);
        }
        // The review may have been stored under other word lists, so the checks run once more.
        let wording = sections.first().and_then(|section| {
            let text = section.text()?.as_str().trim();
            (review.status() == ReviewStatus::Clean
                && checker.faults(section.id(), text).is_empty())
            .then_some(text)
        });
        self.ask(party, line, wording)
    }

    /// If the model wrote nothing, the solvers already have all that there is.
    fn send_brief(&mut self, draft: Draft) {
        let handoff = self.case.stage().handoff();
        let has_text = draft.review.sections().iter().any(|section| section.text().is_some());
        let Some(handoff) = handoff.filter(|_| has_text) else { return };
        let occasion = Occasion::HandedOff(handoff.reason);
        let brief = Brief::drafted(&self.case, occasion, self.now, self.rules, &draft);
        let (Draft { language, review, .. }, rules) = (draft, self.rules);
        let readers = rules.deciders().filter(|solver| rules.language_of(solver.key) == language);
        let readers: Vec<_> = readers.map(|solver| Recipient::Solver { key: solver.key }).collect();
        let briefs = &mut self.case.writing.briefs;
        briefs.retain(|earlier| earlier.language != language);
        briefs.push(ReviewedBrief { language, at: self.now, brief, review });
        self.tell_only(readers, &Notice::ReviewedBrief);
    }
}
