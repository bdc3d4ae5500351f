//! What the parties handed in: files, and the key to their own chat. For solvers only.

use super::quotes::{excerpt, file_name};
use crate::stored::{Case, Message};
use crate::values::{MessageId, Party, Words};

/// The most files of one party that a brief names. The transcript names them all.
const FILES: usize = 10;

pub(crate) fn key_notice(case: &Case, party: Party, message: MessageId) -> String {
    let key = case.arrivals(party).find(|it| it.id == message).and_then(Message::shared_key);
    let line = key.map(|key| key_line(party, message, key)).unwrap_or_default();
    format!("It opens the traders' own chat. No action is needed.\n{line}")
}

pub(super) fn list(case: &Case) -> Vec<String> {
    let mut lines = Vec::new();
    for party in Party::BOTH {
        let files: Vec<_> =
            case.written_by(party).filter_map(|it| Some((it.id, it.attachment()?))).collect();
        let (earlier, latest) = files.split_at(files.len().saturating_sub(FILES));
        if !earlier.is_empty() {
            lines
                .push(format!("- {party}: {} more in the transcript, before these", earlier.len()));
        }
        lines.extend(
            latest.iter().map(|(id, file)| format!("- {party} {id} file {}", file_name(file))),
        );
        let key = case.written_by(party).rev().find_map(|it| Some((it.id, it.shared_key()?)));
        lines.extend(key.map(|(id, key)| key_line(party, id, key)));
    }
    lines
}

fn key_line(party: Party, message: MessageId, key: &Words) -> String {
    format!("- {party} {message} trade chat key {}", excerpt(key, 64))
}
