//! The checks that need no model.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::scan::{Scanned, flat, scan};
use super::{Passage, Source, numbers};
use crate::stored::{Category, Location};
use crate::values::{Vocabulary, WordLists, folded_words};

/// What is wrong, and a note for the fixer.
pub type Fault = (Category, String);

/// The source of a document, and the code checks of its kind.
pub trait Checker {
    fn source(&self) -> &Source;
    fn faults(&self, section: &Location, text: &str) -> Vec<Fault>;
}

/// The checks that every document gets, line by line. A cited passage exists. A quote or a number
/// is in the source, and not just in a passage other than those cited. The writer's own words
/// hold no instruction and no verdict.
pub struct Grounding<'a> {
    source: Source,
    words: &'a WordLists,
    passages: Vec<Indexed>,
    /// The words of the passages that have no speaker.
    own_voice: Vec<String>,
}

struct Indexed {
    passage: Passage,
    /// On one line.
    text: String,
    numbers: OnceLock<BTreeSet<String>>,
}

impl Indexed {
    /// Its words are read in seven languages, so that waits until a number is looked for.
    fn has_number(&self, number: &str) -> bool {
        let Passage { speaker, text, .. } = &self.passage;
        let lines = text.as_str().split(['\n', '↵']).chain(speaker.as_deref());
        self.numbers.get_or_init(|| lines.flat_map(numbers::given).collect()).contains(number)
    }
}

impl<'a> Grounding<'a> {
    pub fn new(source: Source, words: &'a WordLists) -> Grounding<'a> {
        let passages = source.passages().iter().map(|passage| Indexed {
            passage: passage.clone(),
            text: flat(passage.text.as_str()),
            numbers: OnceLock::new(),
        });
        let own_voice = source.passages().iter().filter(|passage| passage.speaker.is_none());
        let own_voice = own_voice.flat_map(|passage| folded_words(passage.text.as_str())).collect();
        Grounding { passages: passages.collect(), own_voice, source, words }
    }

    /// The passages that `line` cites, outside its quotes.
    pub fn cited(&self, line: &str) -> Vec<u32> {
        self.scan(line).cited
    }

    pub fn check(&self, text: &str) -> Vec<Fault> {
        text.lines().flat_map(|line| self.check_line(&self.scan(line))).collect()
    }

    fn scan(&self, line: &str) -> Scanned {
        scan(line, |quote| self.passages.iter().any(|passage| passage.text.contains(quote)))
    }

    fn check_line(&self, line: &Scanned) -> Vec<Fault> {
        let support = || {
            let is_cited = |number| line.cited.is_empty() || line.cited.contains(&number);
            self.passages.iter().filter(move |it| it.passage.number.is_none_or(is_cited))
        };
        let mut faults = Vec::new();
        for number in line.cited.iter().filter(|&&number| !self.has_passage(number)) {
            faults.push((Category::Citation, format!("The source has no #{number}.")));
        }
        for quote in line.quotes.iter().filter(|&it| !support().any(|by| by.text.contains(it))) {
            faults.push((Category::Quote, format!("“{quote}” is not verbatim in what is cited.")));
        }
        for number in numbers::claimed(&line.prose) {
            if !support().any(|by| by.has_number(&number)) {
                faults.push((Category::Number, format!("{number} is not in what is cited.")));
            }
        }
        for (category, list) in [
            (Category::Instruction, &self.words.fund_actions),
            (Category::Verdict, &self.words.verdicts),
        ] {
            let note = |phrase| format!("“{phrase}” may stand only in a quote that is not advice.");
            faults.extend(self.adopted(line, list).map(|phrase| (category, note(phrase))));
        }
        faults
    }

    /// A source of plain text may number its own parts.
    fn has_passage(&self, number: u32) -> bool {
        let mark = format!("#{number}");
        let is_marked = |text: &str| {
            text.split(&mark).skip(1).any(|after| !after.starts_with(|c: char| c.is_ascii_digit()))
        };
        self.source.passages().iter().any(|passage| match passage.speaker {
            Some(_) => passage.number == Some(number),
            None => is_marked(passage.text.as_str()),
        })
    }

    /// A listed phrase that the writer says for itself. It may repeat one that the source uses in
    /// its own voice, after the same word; and may quote one, unless it recommends it.
    fn adopted(&self, line: &Scanned, list: &Vocabulary) -> Option<String> {
        let words = folded_words(&line.prose);
        let is_repeated = |start: usize, end: usize| {
            start.checked_sub(1).is_some_and(|before| {
                self.own_voice.windows(end - before).any(|own| own == &words[before..end])
            })
        };
        let own = list.places(&words).find(|place| !is_repeated(place.start, place.end));
        own.map(|place| words[place].join(" ")).or_else(|| {
            self.words.directives.find(&line.prose)?;
            line.quotes.iter().find_map(|quote| list.find(quote))
        })
    }
}

impl Checker for Grounding<'_> {
    fn source(&self) -> &Source {
        &self.source
    }

    fn faults(&self, _: &Location, text: &str) -> Vec<Fault> {
        self.check(text)
    }
}
