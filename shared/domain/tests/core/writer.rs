//! The writer's stand-in.

use tregua_domain::Input;
use tregua_domain::review::{Answer, Request};
use tregua_domain::writing::{WriteJob, Written};

pub(crate) fn written(job: &WriteJob, answer: Answer) -> Input {
    Input::Written(Written { draft: job.draft, step: job.step, answer, writer: None })
}

/// A model that stands by `sections` whatever it is told, and finds no fault.
pub(crate) fn stubborn(request: &Request, sections: &[(&str, &str)]) -> Answer {
    let texts = sections.iter().map(|&(id, text)| (id.into(), text.into()));
    match request {
        Request::Draft { .. } => Answer::Sections(texts.collect()),
        Request::Check { .. } => Answer::Findings(Vec::new()),
        Request::Fix { text, .. } => Answer::Section(text.clone()),
        Request::Add { .. } => Answer::Section("none".into()),
    }
}
