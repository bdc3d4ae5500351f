//! What code demands of a drafted question. A false alarm only means the catalog's wording.

use super::has_link;
use crate::decisions::review::{Checker, Fault, Grounding, Passage, Source};
use crate::stored::{Category, Location};
use crate::values::{WordLists, amount_in_sats, folded_words};

const MAX_CHARS: usize = 300;
const PUNCTUATION: &str = " ,.:?¿'’-()";

/// A colon within this many words of the start makes them a label, as in `To the buyer:`.
const LABEL_WORDS: usize = 3;

pub struct QuestionChecks<'a> {
    source: Source,
    /// Against the catalog's question alone, so that every number comes from code.
    grounding: Grounding<'a>,
    words: &'a WordLists,
    /// The order's amount, if it is in sats. A draft must copy it whole or leave it out, since
    /// `20000 BTC` is another sum.
    in_sats: Option<String>,
}

impl<'a> QuestionChecks<'a> {
    /// `standard` is the catalog's question, and `channel` the conversation with its recipient.
    pub fn new(standard: &str, mut channel: Vec<Passage>, words: &'a WordLists) -> Self {
        channel.push(Passage::plain(format!("The standard question to ask now: {standard}")));
        let grounding = Grounding::new(Source::plain(standard), words);
        let in_sats = amount_in_sats(standard).map(str::to_owned);
        QuestionChecks { source: Source::new(channel), grounding, words, in_sats }
    }

    pub fn check(&self, text: &str) -> Vec<Fault> {
        let (text, lists) = (text.trim(), self.words);
        let mut faults = self.grounding.check(text);
        let own = self.in_sats.as_ref().map_or(text.into(), |amount| text.replace(amount, " "));
        if let Some(amount) = &self.in_sats
            && own.contains(char::is_numeric)
        {
            faults.push((Category::Number, format!("Write the amount as “{amount}”.")));
        }
        for (category, list, what) in [
            (Category::Instruction, &lists.fund_actions, "names an action on the funds"),
            (Category::Verdict, &lists.verdicts, "takes a side"),
            (Category::Form, &lists.greetings, "is a greeting"),
            (Category::Form, &lists.introductions, "is an introduction"),
            (Category::Form, &lists.sign_offs, "is a sign-off"),
            (Category::Form, &lists.off_limits, "is not for a question"),
        ] {
            faults.extend(list.find(&own).map(|found| (category, format!("“{found}” {what}."))));
        }
        let words = folded_words(text);
        let has_label = lists.roles.places(&words).any(|place| place.start == 0)
            || text
                .split_once(':')
                .is_some_and(|(label, _)| folded_words(label).len() <= LABEL_WORDS);
        let is_one_question = text.starts_with(|c: char| c.is_alphabetic() || c == '¿')
            && text.ends_with('?')
            && text.matches('?').count() == 1
            && !text.contains(". ");
        // A look-alike letter or an invisible character would hide a word from the lists.
        let mixes_scripts =
            |word: &String| !word.is_ascii() && word.contains(|c: char| c.is_ascii_alphabetic());
        let is_plain = text.chars().all(|c| c.is_alphanumeric() || PUNCTUATION.contains(c))
            && !words.iter().any(mixes_scripts);
        let broken = [
            (has_label, "It opens with a role or a label."),
            (!is_one_question, "It must be one sentence, and a question."),
            (!is_plain, "It must be one line of plain words, with no quotes or symbols."),
            (has_link(text), "It has a link."),
            (text.chars().count() > MAX_CHARS, "It is too long."),
        ];
        faults.extend(
            broken.iter().filter(|(is, _)| *is).map(|&(_, it)| (Category::Form, it.into())),
        );
        faults
    }
}

impl Checker for QuestionChecks<'_> {
    fn source(&self) -> &Source {
        &self.source
    }

    fn faults(&self, _: &Location, text: &str) -> Vec<Fault> {
        self.check(text)
    }
}
