//! What the parties handed in: files, and the key to their own chat. For solvers only.

use super::quotes::{excerpt, file_name};
use super::{Telling, proof};
use crate::say;
use crate::stored::Message;
use crate::values::{MessageId, Party};

/// The most files of one party that a brief names. The transcript names them all.
const FILES: usize = 10;

impl Telling<'_> {
    pub(crate) fn key_notice(&self, party: Party, message: MessageId) -> String {
        let line = self.case.arrivals(party).find(|it| it.id == message);
        let line = line.and_then(|message| self.key_line(message)).unwrap_or_default();
        format!("{}\n{line}", say!(self.phrases, "key_opens"))
    }

    pub(super) fn evidence(&self) -> Vec<String> {
        let (case, phrases, mut lines) = (self.case, self.phrases, Vec::new());
        for party in Party::BOTH {
            let (who, file) = (phrases.party(party), say!(phrases, "file"));
            let files: Vec<_> =
                case.written_by(party).filter_map(|it| Some((it.id, it.attachment()?))).collect();
            let (earlier, latest) = files.split_at(files.len().saturating_sub(FILES));
            if !earlier.is_empty() {
                let more = say!(phrases, "more_files", count = earlier.len());
                lines.push(format!("- {who}: {more}"));
            }
            for &(id, attachment) in latest {
                let line = format!("- {who} {id} {file} {}", file_name(attachment));
                lines.push(match self.first_files(party).any(|first| first.id == id) {
                    true => line,
                    false => format!("{line}: {}", proof::reading(case, id, phrases)),
                });
            }
            lines.extend(case.written_by(party).rev().find_map(|it| self.key_line(it)));
        }
        lines
    }

    fn key_line(&self, message: &Message) -> Option<String> {
        let (who, key) = (self.phrases.party(message.party), excerpt(message.shared_key()?, 64));
        Some(format!("- {who} {} {} {key}", message.id, say!(self.phrases, "chat_key")))
    }
}
