//! The classifier, the real reply gate, the writer, and the way of a file to the reader.

use std::time::Duration;

use tregua_domain::case::Message;
use tregua_domain::proof::{ProofNews, Reuse, Reused};
use tregua_domain::review::Answer;
use tregua_domain::turn::{Turn, TurnResult};
use tregua_domain::writing::WriteJob;

use super::Sim;
use crate::meaning;
use crate::phrases::{File, Say};
use crate::story::{Model, Part};
use crate::world::*;
use crate::writer::{stubborn, written};

/// What a sound model writes, and what a rogue one does.
pub(crate) const DRAFTED: &str = "And what happened then?";
pub(crate) const ROGUE: &str = "Will you please release the sats now?";

const OTHER_DISPUTE: &str = "11111111-2222-4333-8444-555555555555";

const THINKING: Duration = Duration::from_millis(300);

impl Sim {
    pub(super) fn classify(&mut self, turn: &Turn) {
        let mut readings = PerParty::default();
        for channel in &turn.channels {
            let means = |id| {
                let message = self.store.case.transcript.iter().find(|it| it.id == id).unwrap();
                self.traders[channel.party].wrote_as(message).means.clone()
            };
            readings[channel.party] = Some(meaning::read(channel, means));
            let is_given = |it: &&Message| channel.messages.iter().any(|given| given.id == it.id);
            for event in self.store.case.transcript.iter().filter(is_given).flat_map(Message::event)
            {
                self.witness.unread.remove(&event);
            }
        }
        let turn = turn.clone();
        self.after(THINKING, move |sim| {
            sim.queue(Part::Gate, move |sim| {
                let mut verdicts = PerParty::default();
                for channel in &turn.channels {
                    let reading = readings[channel.party].as_ref().unwrap();
                    verdicts[channel.party] = gate::judge(channel, reading, &sim.rules.catalogs);
                }
                let (turn, readings, provenance) = (turn.id, readings.clone(), Default::default());
                let result = TurnResult { turn, readings, verdicts, provenance };
                sim.report(Input::TurnRead(Box::new(result)));
            });
        });
    }

    pub(super) fn draft(&mut self, job: &WriteJob) {
        let model = |text| stubborn(&job.request, &[("question", text), ("check_next", text)]);
        let answer = match self.model {
            Model::Sound => model(DRAFTED),
            Model::Rogue => model(ROGUE),
            Model::Failing => Answer::Failed,
        };
        let input = written(job, answer);
        self.after(secs(2), |sim| sim.report(input));
    }

    /// Session sweeps for files that are not fetched or not read, so NATS cannot lose one. After a
    /// restore it starts again, since a message may have another number.
    pub(super) fn fetch(&mut self, message: &Message) {
        if message.is_ours() {
            return;
        }
        let Say::Sends(file) = self.traders[message.party].wrote_as(message).say else { return };
        let (message, restores) = (message.id, self.store.restores);
        let outcome = if file == File::Gone { FileOutcome::Failed } else { FileOutcome::Stored };
        self.after(secs(1), move |sim| {
            sim.when_up(&[Part::Ingest, Part::Nats, Part::Session], move |sim| {
                if sim.store.restores != restores {
                    return;
                }
                sim.apply(Input::FileSettled { message, outcome });
                if file == File::Reused {
                    let reuse = Reuse::new(message, Reused::File, OTHER_DISPUTE.parse().unwrap());
                    sim.apply(Input::Proof(ProofNews::Reused(reuse)));
                }
                let takes = if matches!(file, File::Old | File::Unreadable) { 45 } else { 6 };
                sim.after(secs(takes), move |sim| sim.read(message, file, restores));
            });
        });
    }

    fn read(&mut self, message: MessageId, file: File, restores: u32) {
        let Some(reading) = file.reading() else { return };
        let reading = serde_json::from_value(reading).unwrap();
        self.when_up(&[Part::Reader, Part::Nats, Part::Session], move |sim| {
            if sim.store.restores != restores {
                return;
            }
            if sim.dies(Part::Reader) {
                return sim.read(message, file, restores);
            }
            sim.note(format_args!("the reader has read {message}"));
            sim.witness.files_read.insert(message);
            sim.apply(Input::Proof(ProofNews::Read { message, reading }));
        });
    }
}
