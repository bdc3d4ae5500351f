//! Whether the receipt says that the payment went through.

use tregua_domain::proof::PaymentStatus;

use super::labels::{Label, NOTES, Phrases, digits, words};
use super::sentences::{Says, paragraph, says, statements};
use crate::page::Page;

static LABELS: Phrases =
    Phrases::new("estado, estatus, status, situacao, situacion, resultado, state");
/// These say that all is done only as the value of a label such as "Status".
static COMPLETED_IF_LABELLED: Phrases = Phrases::new(
    "ok, completa, completo, listo, pago, paga, recibid*, recebid*, done, received, posted, \
    cleared",
);

/// A status under its label outweighs the rest, and any word against `completed` prevents it.
pub(super) fn find(page: &Page) -> Option<PaymentStatus> {
    let (mut labelled, mut elsewhere) = (Vec::new(), Vec::new());
    let mut has_label = false;
    for line in page.lines() {
        let start =
            line.text.find(':').filter(|&at| digits(&line.text[..at]) == 0).map_or(0, |at| at + 1);
        let (label, value) = (Label::of(page, line, start), &line.text[start..]);
        // Under a "Status" that has its value beside it is the next label.
        let has_no_value = || page.above(line).is_some_and(|it| page.right_of(it).is_none());
        let is_status = label.beside.is_some_and(is_status_label)
            || label.above.is_some_and(is_status_label)
                && (has_no_value() || says(value).is_some());
        if is_status && words(value).next().is_some() {
            let is_done = COMPLETED_IF_LABELLED.are_in(value) && words(value).count() == 1;
            has_label = true;
            labelled
                .extend(says(value).or(is_done.then_some(Says::That(PaymentStatus::Completed))));
        } else if !label.is_among(&NOTES) || page.is_headline(line) {
            elsewhere.extend(statements(&paragraph(page, line)).filter_map(|it| says(&it)));
        }
    }
    let among = |found: &[Says], status| found.contains(&Says::That(status)).then_some(status);
    let unfinished = |found: &[Says]| {
        let by_weight = [PaymentStatus::Failed, PaymentStatus::Scheduled, PaymentStatus::Pending];
        by_weight.into_iter().find_map(|status| among(found, status))
    };
    let completed = |found: &[Says]| {
        among(found, PaymentStatus::Completed).filter(|_| !found.contains(&Says::Doubt))
    };
    match (unfinished(&labelled), unfinished(&elsewhere)) {
        (Some(PaymentStatus::Pending), Some(PaymentStatus::Scheduled)) => {
            Some(PaymentStatus::Scheduled)
        }
        (Some(status), _) => Some(status),
        // The receipt contradicts itself.
        (None, Some(_)) if completed(&labelled).is_some() => None,
        (None, Some(status)) => Some(status),
        // A status that is not known may mean anything.
        (None, None) if has_label => completed(&labelled),
        (None, None) => completed(&elsewhere),
    }
}

fn is_status_label(text: &str) -> bool {
    let is_statement = ["de cuenta", "banco"].iter().any(|it| text.contains(it));
    LABELS.are_in(text) && words(text).count() <= 4 && !is_statement && says(text).is_none()
}
