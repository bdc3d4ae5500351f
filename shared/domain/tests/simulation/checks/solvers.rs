//! All that a solver is told must be true.

use tregua_domain::case::Message;

use crate::model::{ROGUE, Sim, Wrote};
use crate::phrases::{File, Say};
use crate::world::*;

impl Sim {
    pub(super) fn check_told(&mut self, text: &str) {
        let subject = subject(text);
        if !subject.contains(" min)") || !self.log.last().unwrap().contains(" min)") {
            self.note(format_args!("Tregua to solver: {subject}"));
        }
        self.reach(format!("solver: {}", subject.split(" (").next().unwrap()));
        if text.contains("read the parties' messages again") {
            self.reach("a held dispute was recovered");
        }
        self.witness.told.push((self.now, text.into()));

        assert!(!text.contains(ROGUE), "guarantee 1: a brief says what to do with the funds");
        self.the_node_agrees(subject);
        self.a_costly_claim_was_confirmed(subject, text);
        self.no_file_passes_for_checked(text);
        if subject.starts_with("transcript") || subject.starts_with("new messages") {
            self.each_message_is_there_once_and_in_order(text);
        }
    }

    fn the_node_agrees(&self, subject: &str) {
        let was = |holder| self.node.history.iter().any(|it| it.1 == Some(holder));
        let is_true = match subject.strip_prefix("resolved: ") {
            Some(status) => self.node.history.iter().any(|it| it.0.to_string() == status),
            // After a restore, only the node's answer shows a take to be ours, and it can be late.
            // The solver must then be called all the same, which the end of the story checks.
            None if subject == "taken" => {
                was(Holder::Human) || self.store.restores > 0 && self.faults.has_been_flaky()
            }
            None if subject == "mediating" => was(Holder::Tregua),
            None => true,
        };
        assert!(is_true, "guarantee 7: the solver is told `{subject}`, which is not so");
        let alerts = self.subjects().filter(|&(_, it)| it == "new").count();
        let most = self.node.openings * (self.store.restores + 1);
        assert!(alerts <= most as usize, "guarantee 5: a dispute is announced twice");
    }

    fn a_costly_claim_was_confirmed(&self, subject: &str, text: &str) {
        let PerParty { buyer, seller } = &self.witness.words;
        let has_arrived = subject == "guidance sent: payment_arrived"
            || text.contains("the seller says it arrived.");
        let is_confirmed = !has_arrived || seller.has_ever_vouched;
        assert!(is_confirmed, "guarantee 11: `{subject}` says that the money arrived, on a guess");
        let is_unpaid = subject.contains("buyer_withdrew")
            || subject.contains("payment_not_sent")
            || text.contains("The buyer says the payment was not sent");
        let is_confirmed = !is_unpaid || buyer.picked.iter().any(|it| matches!(it, 3 | 4));
        assert!(
            is_confirmed,
            "guarantee 11: `{subject}` says that the buyer has not paid, on a guess"
        );
    }

    fn no_file_passes_for_checked(&self, text: &str) {
        let finds_nothing = text.contains("Nothing that was read is at odds");
        for message in self.store.case.transcript.iter().filter(|it| it.attachment().is_some()) {
            let (id, is_read) = (message.id, self.witness.files_read.contains(&message.id));
            let is_shown = text.contains(&format!("file {id}: shows"));
            assert!(
                is_read || !is_shown,
                "guarantee 12: nobody has read {id}, whose contents are given"
            );
            let file = self.traders[message.party].wrote_as(message).say;
            let fits = is_read && matches!(file, Say::Sends(File::Fits));
            let is_cleared = finds_nothing
                && text.contains(&format!("- buyer {id} file"))
                && !says_it_failed(text, message);
            assert!(
                fits || !is_cleared,
                "guarantee 12: a brief finds nothing wrong with {id}, {file:?}"
            );
        }
    }

    fn each_message_is_there_once_and_in_order(&self, text: &str) {
        for party in Party::BOTH {
            let mut places: Vec<(usize, &Wrote)> = Vec::new();
            for wrote in &self.traders[party].wrote {
                let Some(tag) = &wrote.tag else { continue };
                let is_once = text.matches(tag).count() <= 1;
                assert!(is_once, "guarantee 5: the solver reads the {party}'s {tag} twice");
                places.extend(text.find(tag).map(|place| (place, wrote)));
            }
            places.sort_by_key(|&(place, _)| place);
            // Two messages of one second have no known order.
            let is_in_order = places.is_sorted_by(|(_, one), (_, next)| one.at < next.at + secs(1));
            assert!(
                is_in_order,
                "guarantee 9: the solver reads the {party}'s messages out of order"
            );
        }
    }

    /// The first line of each message to the solver, and when it came.
    pub(super) fn subjects(&self) -> impl DoubleEndedIterator<Item = (Time, &str)> {
        self.witness.told.iter().map(|(at, text)| (*at, subject(text)))
    }
}

/// Such a file is named on a brief's first screen, or else in its list of evidence.
fn says_it_failed(brief: &str, message: &Message) -> bool {
    let names_it =
        |line: &&str| [":", " file"].iter().any(|it| line.contains(&format!("{}{it}", message.id)));
    brief.lines().filter(names_it).any(|line| line.contains("could not be downloaded"))
}
