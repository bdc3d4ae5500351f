//! The words that code looks for in a party's messages: a catalog's `[cues]` table.

use serde::Deserialize;

use crate::values::Vocabulary;

macro_rules! cues {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Debug, Clone, Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub(crate) struct Cues {
            $($(#[$doc])* pub(crate) $name: Vocabulary,)*
            /// The words for 0 to 4. An operator's come first, and then the embedded ones.
            pub(crate) numbers: Vec<String>,
            /// Monday first.
            pub(crate) weekdays: [Vocabulary; 7],
        }

        impl Cues {
            pub(crate) fn extend(&mut self, more: &Cues) {
                $(self.$name.extend(&more.$name);)*
                self.numbers.extend_from_slice(&more.numbers);
                self.weekdays.iter_mut().zip(&more.weekdays).for_each(|(day, more)| day.extend(more));
            }
        }
    };
}

cues! {
    /// What answers `confirm_receipt`.
    yes,
    no,
    thanks,
    /// What may stand before a number, as in "option 4".
    before_number,
    /// A seller says that they have finished the trade, or are about to.
    done,
    /// A seller may have seen only a receipt, a message or pending money.
    hearsay,
    /// A request for a person, in a language that the classifier does not read.
    person,
    /// What makes a sentence a question, with no question mark.
    asking,
    /// A buyer says that nothing has happened yet.
    waiting,
    /// What a question is about: this list and the next seven.
    time,
    funds,
    expiry,
    cancel,
    release,
    pay,
    proof,
    bot,
    /// The other party presses them to do something.
    urging,
    /// When a payment will come: one of these, and then a weekday or one of the next four.
    arriving,
    tomorrow,
    later,
    days,
    hours,
/// Before such a day, it shows that the day is over.
past,
}
