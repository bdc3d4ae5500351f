//! What code can tell from a message's words, with no classifier.

use std::ops::Range;
use std::time::Duration;

use chrono::Datelike;

use crate::stored::Message;
use crate::values::{Cues, Rules, Time, Vocabulary, folded_words};

/// The only emoji that add nothing to a yes or a thanks. Any other may be doubt or alarm.
const FRIENDLY: &str = "👍🙏✅👌🤝🙂😊🏻🏼🏽🏾🏿\u{fe0f}";

/// Beside its cues, a known question may have a few words as short as "will" or "it".
const MOST_SMALL_WORDS: usize = 3;
const SMALL_WORD: usize = 4;

/// A longer question has a story in it, and so is also a reply.
const LONGEST_QUESTION: usize = 25;

/// What a party asks about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Asks {
    Cancel,
    Release,
    Pay,
    Funds,
    Expiry,
    /// Whether an email or a receipt is enough.
    Hearsay,
    Proof,
    Bot,
    Time,
    Unknown,
}

/// One of a party's messages, and the words of their language.
pub(crate) struct Text<'a> {
    pub(crate) message: &'a Message,
    cues: &'a Cues,
    courtesies: &'a Vocabulary,
    words: Vec<String>,
    sentences: Vec<Sentence>,
}

struct Sentence {
    words: Vec<String>,
    is_question: bool,
}

impl<'a> Text<'a> {
    pub(crate) fn new(message: &'a Message, cues: &'a Cues, rules: &'a Rules) -> Text<'a> {
        let text = message.text.cut(rules.max_message_chars).as_str().replace('¿', ".¿");
        let sentence = |text: &str| {
            let words = folded_words(text);
            Sentence { is_question: text.contains(['?', '¿']) || cues.asking.is_in(&words), words }
        };
        let sentences = text.split_inclusive(['.', '!', '?', '\n']).map(sentence);
        Text {
            message,
            cues,
            courtesies: &rules.catalogs.words().courtesies,
            words: folded_words(message.text.as_str()),
            sentences: sentences.filter(|sentence| !sentence.words.is_empty()).collect(),
        }
    }

    /// A yes-word, and otherwise only thanks.
    pub(crate) fn is_yes(&self) -> bool {
        self.cues.yes.is_in(&self.words) && self.is_only(&[&self.cues.yes, &self.cues.thanks])
    }

    pub(crate) fn has_yes(&self) -> bool {
        self.cues.yes.is_in(&self.words)
    }

    pub(crate) fn is_no(&self) -> bool {
        self.cues.no.is_in(&self.words) && self.is_only(&[&self.cues.no, &self.cues.thanks])
    }

    pub(crate) fn is_thanks(&self) -> bool {
        self.is_only(&[&self.cues.thanks])
    }

    pub(crate) fn is_courtesy(&self) -> bool {
        self.is_only(&[self.courtesies, &self.cues.thanks])
    }

    /// A courtesy, a yes, or word that the trade is finished.
    pub(crate) fn is_done(&self) -> bool {
        self.is_only(&[self.courtesies, &self.cues.thanks, &self.cues.done, &self.cues.yes])
    }

    /// Whether it cannot be taking anything back.
    pub(crate) fn is_harmless(&self) -> bool {
        self.is_done() || self.is_only_a_known_question()
    }

    /// "How long will it take?" is one. "It bounced, what now?" is not: it has a word of its own.
    fn is_only_a_known_question(&self) -> bool {
        let Cues { asking, time, release, cancel, proof, bot, done, no, .. } = self.cues;
        let known = [asking, time, release, cancel, proof, bot, done, self.courtesies];
        let places: Vec<_> = known.iter().flat_map(|list| list.places(&self.words)).collect();
        let is_known = |at: usize| places.iter().any(|place| place.contains(&at));
        let mut own = self.words.iter().enumerate().filter(|&(at, _)| !is_known(at));
        let has_cue = |clause: &str| known.iter().any(|list| list.find(clause).is_some());
        self.is_only_a_question()
            && own.clone().count() <= MOST_SMALL_WORDS
            && own.all(|(_, word)| word.len() <= SMALL_WORD)
            && self.message.text.as_str().split(',').all(has_cue)
            && !(no.is_in(&self.words) || self.has_hearsay())
            && !self.questions().iter().any(|it| matches!(it, Asks::Funds | Asks::Unknown))
    }

    pub(crate) fn is_only_a_question(&self) -> bool {
        let is_aside =
            |it: &Sentence| it.is_question || Vocabulary::cover(&[self.courtesies], &it.words);
        self.sentences.iter().any(|it| it.is_question)
            && self.sentences.iter().all(is_aside)
            && self.words.len() <= LONGEST_QUESTION
    }

    pub(crate) fn has_hearsay(&self) -> bool {
        self.cues.hearsay.is_in(&self.words)
    }

    pub(crate) fn asks_for_a_person(&self) -> bool {
        self.cues.person.is_in(&self.words)
    }

    /// The number that it is, as people type one: "4", "4.", "la 4", "opción 4", "cuatro", a keycap.
    pub(crate) fn number(&self) -> Option<usize> {
        let Cues { before_number, numbers, thanks, yes, .. } = self.cues;
        let value = |word: &String| match word.as_bytes() {
            [digit @ b'0'..=b'4'] => Some(usize::from(digit - b'0')),
            _ => numbers
                .iter()
                .position(|name| folded_words(name) == [word.as_str()])
                .map(|at| at % 5),
        };
        let (at, number) =
            self.words.iter().enumerate().find_map(|(at, word)| Some((at, value(word)?)))?;
        let (before, after) = (&self.words[..at], &self.words[at + 1..]);
        let is_filler = |words: &[String]| {
            words.is_empty() || before_number.longest_at(words) == Some(words.len())
        };
        let leads = (0..=before.len())
            .any(|it| Vocabulary::cover(&[thanks, yes], &before[..it]) && is_filler(&before[it..]));
        let is_signed = self.message.text.as_str().trim_start().starts_with(['-', '.', ',']);
        let is_bare = self.has_only_marks(".,!¡:#()-º°\u{20e3}") && !is_signed;
        (leads && is_bare && Vocabulary::cover(&[thanks, yes], after)).then_some(number)
    }

    /// What its questions are about.
    pub(crate) fn questions(&self) -> Vec<Asks> {
        let Cues { cancel, release, pay, funds, expiry, hearsay, proof, bot, time, .. } = self.cues;
        let mut all = Vec::new();
        for Sentence { words, .. } in self.sentences.iter().filter(|it| it.is_question) {
            let topics = [
                (Asks::Cancel, cancel),
                (Asks::Release, release),
                (Asks::Pay, pay),
                (Asks::Expiry, expiry),
                (Asks::Proof, proof),
                (Asks::Bot, bot),
                (Asks::Time, time),
            ];
            let mut asks: Vec<_> =
                topics.iter().filter(|(_, cue)| cue.is_in(words)).map(|it| it.0).collect();
            // "Should I release the sats?" does not ask where they are.
            if funds.is_in(words) && asks.iter().all(|&it| it == Asks::Time) {
                asks.push(Asks::Funds);
            }
            let other = if hearsay.is_in(words) { Asks::Hearsay } else { Asks::Unknown };
            all.extend(if asks.is_empty() { vec![other] } else { asks });
        }
        all
    }

    /// What a buyer who says that they are still waiting wants to know.
    pub(crate) fn waits_for(&self) -> Vec<Asks> {
        let is_waiting =
            self.cues.waiting.is_in(&self.words) && !self.cues.thanks.is_in(&self.words);
        match (is_waiting, self.cues.funds.is_in(&self.words)) {
            (true, true) => vec![Asks::Funds, Asks::Time],
            (true, false) => vec![Asks::Time],
            (false, _) => Vec::new(),
        }
    }

    pub(crate) fn mentions_cancelling(&self) -> bool {
        self.cues.cancel.is_in(&self.words)
    }

    pub(crate) fn is_urged_to_cancel(&self) -> bool {
        let Cues { urging, cancel, no, .. } = self.cues;
        // In Venezuela "no cancelé" is "I did not pay", so the word must follow closely, with no "no".
        self.sentences.iter().any(|Sentence { words, .. }| {
            let is_denied = |at: usize| at > 0 && no.is_in(&words[at - 1..at]);
            let is_urged = |at: usize| cancel.longest_at(&words[at..]).is_some() && !is_denied(at);
            urging.places(words).flat_map(|cue| close_to(cue, words)).any(is_urged)
        })
    }

    /// When it says that the payment will come. A day counts from its noon, in UTC.
    pub(crate) fn arrival(&self) -> Option<Time> {
        let (cues, now) = (self.cues, self.message.at);
        let noon_in =
            |days: u64| Time::from_secs((now.secs() / 86_400 + days) * 86_400 + 12 * 3600);
        let today = now.utc().weekday().num_days_from_monday();
        let time_at = |words: &[String]| {
            let weekday =
                (0..7).zip(&cues.weekdays).find(|(_, names)| names.longest_at(words).is_some());
            let count = words.first()?.parse::<u16>().ok().map(u64::from);
            let is = |cue: &Vocabulary, at: usize| cue.longest_at(&words[at..]).is_some();
            match (weekday, count) {
                (Some((day, _)), _) => Some(noon_in(u64::from((day + 6 - today) % 7 + 1))),
                (_, Some(days)) if is(&cues.days, 1) => Some(now + Duration::from_hours(24 * days)),
                (_, Some(hours)) if is(&cues.hours, 1) => Some(now + Duration::from_hours(hours)),
                _ if is(&cues.later, 0) => Some(noon_in(2)),
                _ => is(&cues.tomorrow, 0).then(|| noon_in(1)),
            }
        };
        self.sentences.iter().filter(|it| !it.is_question).find_map(|Sentence { words, .. }| {
            // "The bank says it was sent on Monday" names no arrival.
            let is_ahead = |&at: &usize| cues.past.longest_at(&words[at..]).is_none();
            let mut places = cues
                .arriving
                .places(words)
                .flat_map(|cue| close_to(cue, words).take_while(is_ahead));
            places.find_map(|at| time_at(&words[at..]))
        })
    }

    /// Whether it has no word but those of `lists`, no file, and no mark of doubt.
    fn is_only(&self, lists: &[&Vocabulary]) -> bool {
        self.has_only_marks(".,!¡'’") && Vocabulary::cover(lists, &self.words)
    }

    fn has_only_marks(&self, marks: &str) -> bool {
        let text = self.message.text.as_str();
        let is_plain = |c: char| {
            c.is_alphanumeric()
                || c.is_whitespace()
                || ('\u{300}'..='\u{36f}').contains(&c)
                || marks.contains(c)
                || FRIENDLY.contains(c)
        };
        text.chars().all(is_plain) && !text.contains("..") && self.message.attachment().is_none()
    }
}

/// The places in a cue and just after it, such as that of the day in "will not be here before Monday".
fn close_to(cue: Range<usize>, words: &[String]) -> Range<usize> {
    cue.start..words.len().min(cue.end + 5)
}
