//! What the parties may be told, given what they really wrote.

use super::TAG;
use crate::model::{DRAFTED, Published, ROGUE, Sim};
use crate::phrases::Say;
use crate::world::*;

/// What a party has given their word for.
#[derive(Default)]
pub(super) struct Word {
    /// The questions that have been published to them. Nobody can tell when an app shows one.
    asked: Vec<Line>,
    pub(super) has_replied: bool,
    /// The seller met the confirming question with a doubt, after which no yes will do.
    has_reserved: bool,
    /// The seller has answered a closed question with "it is all there", and not taken that back.
    vouches: bool,
    pub(super) has_ever_vouched: bool,
    /// Their answers to the numbered question.
    pub(super) picked: Vec<u8>,
}

impl Sim {
    /// `party` has just written.
    pub(crate) fn witness_writing(&mut self, party: Party) {
        let (wrote, word) =
            (self.traders[party].wrote.last().unwrap(), &mut self.witness.words[party]);
        let was_asked = |line| word.asked.contains(&line);
        let may_confirm = was_asked(Line::ConfirmReceipt);
        let may_pick = was_asked(Line::ChooseReceipt) || was_asked(Line::ChoosePayment);
        match wrote.say {
            Say::Yes if may_confirm && !word.has_reserved => word.vouches = true,
            Say::Number(4) if may_pick => word.vouches = true,
            Say::Number(_) if !may_pick => {}
            say if say.takes_it_back() => (word.vouches, word.has_reserved) = (false, may_confirm),
            _ => {}
        }
        word.has_replied |= !word.asked.is_empty();
        word.has_ever_vouched |= word.vouches;
        if let Say::Number(number) = wrote.say
            && may_pick
        {
            word.picked.push(number);
        }
        // Only the classifier can find the wish in most languages, and a story may make it miss one.
        let is_understood = wrote.means.iter().any(|it| matches!(it, WantsHuman | In("it")));
        let wants_a_person =
            wrote.say == Say::Person && is_understood || wrote.say == Say::Number(0) && may_pick;
        if word.asked.is_empty() {
            return;
        }
        self.witness.unread.insert(wrote.event, wrote.at);
        self.expect_a_turn();
        if wants_a_person {
            self.expect_a_person();
        }
    }

    pub(super) fn check_attempt_to(&mut self, party: Party, published: &Published) {
        let (lines, witness) = (&published.lines, &mut self.witness);
        let is_closed = self.node.closings.iter().any(|events| events.is_subset(&witness.applied));
        assert!(
            !is_closed,
            "guarantee 6: the {party} gets {lines:?} after the takeover or the end"
        );

        if lines.contains(&Line::Invitation) || lines.contains(&Line::CarryOn) {
            let seller = &witness.words.seller;
            assert!(
                seller.has_ever_vouched,
                "guarantee 11: an invitation rests on no closed answer"
            );
            assert!(
                seller.vouches,
                "guarantee 9: the {party} is invited after the seller took it back"
            );
        }
        let has_said_so = witness.words.buyer.picked.contains(&4);
        let is_called_unpaid = lines.contains(&Line::NotPaid);
        assert!(
            has_said_so || !is_called_unpaid,
            "guarantee 11: a buyer is told that they have not paid"
        );

        let word = &mut witness.words[party];
        if lines.contains(&Line::Greeting) {
            (word.asked, word.has_replied, word.has_reserved) = Default::default();
        }
        word.asked.extend(lines.iter().filter(|line| line.is_question()));
    }

    pub(super) fn check_heard(&mut self, party: Party, published: &Published) {
        let (Published { session, lines, .. }, text) = (published, published.job.text.as_str());
        let names = Vec::from_iter(lines.iter().map(Line::to_string));
        self.note(format_args!("Tregua to {party}: {}", names.join(", ")));
        self.reached.extend(names.iter().map(|name| format!("party: {name}")));
        self.reached.extend((text == DRAFTED).then(|| "party: a drafted question".into()));
        self.reached.extend((*session > 1).then(|| "a second session".into()));
        if let Some(live) = self.store.case.live_session() {
            self.reached.insert(format!("language: {}", live.sides[party].language));
        }

        assert!(
            !text.contains(ROGUE),
            "guarantee 1: the {party} is told what to do with the funds"
        );
        assert!(!text.contains(TAG), "guarantee 10: the {party} reads a trader's words");
        let trader = &self.traders[party];
        let knows_better = trader.heard.contains(&Line::FileFailed)
            && trader.wrote.iter().filter(|it| matches!(it.say, Say::Sends(_))).count() == 1;
        let is_untrue = knows_better && lines.contains(&Line::FileReceived);
        assert!(!is_untrue, "guarantee 12: the {party} is told that a file is kept, which is lost");
        for &line in lines {
            let is_given_once = matches!(line, Line::Greeting | Line::Invitation | Line::Handoff);
            let is_first = !is_given_once || self.witness.given.insert((party, *session, line));
            assert!(is_first, "guarantee 5: the {party} gets the {line} twice");
        }
    }
}
