//! Numbers in words, in the languages of the catalogs.
//!
//! `text2num` reads them. This file decides which language to believe, since "once" is 11 in
//! Spanish and "dos" is "of the" in Portuguese, and which number words are only a way of speaking.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use text2num::{Language, Occurence, Token, find_numbers, text2digits};

/// Each language, with common words by which a line is known to be in it. None is a number.
static LANGUAGES: LazyLock<[(Language, &str); 7]> = LazyLock::new(|| {
    [
        (
            Language::english(),
            "the a an and or of to in on at for is was were it i he she they that not no has \
             have had with my me by as so do says said paid sent buyer seller payment",
        ),
        (
            Language::spanish(),
            "el la los las y o a de del en es que por para no se lo le al con su mi me ya pero \
             hace son dice pagó pagué pague envió comprador vendedor pago",
        ),
        (
            Language::Portuguese(Default::default()),
            "o a os as às e é de do da das em que por para não nao no na se com ele ela eu me já \
             foi há mas diz pagou paguei enviou comprador vendedor pagamento reais",
        ),
        (
            Language::french(),
            "le la les l et ou a à de du des en est que qu par pour ne pas il elle je j avec dit \
             payé acheteur vendeur paiement",
        ),
        (
            Language::german(),
            "der die das den dem und oder in ist war hat habe ich er sie es nicht mit von zu für \
             sagt bezahlt käufer verkäufer zahlung",
        ),
        (
            Language::italian(),
            "il lo la i gli le l e è o a di del da in che per non ha ho con mi dice pagato \
             acquirente venditore pagamento",
        ),
        (
            Language::dutch(),
            "de het en of in is was heeft heb ik hij ze dat niet met van te voor zegt betaald \
             koper verkoper betaling",
        ),
    ]
});

/// A shorter number word may be any word of another language: "once", "due", "sei", "cents".
const DISTINCTIVE_LETTERS: usize = 6;

/// Words that the library misses, or takes for numbers, each with what it is given instead.
const RESPELT: [(&str, &str); 10] = [
    ("veintiún", "veintiuno"),
    ("veintiun", "veintiuno"),
    ("milhao", "milhão"),
    ("milhoes", "milhões"),
    ("twice", "two"),
    ("o", "?"),
    ("non", "?"),
    ("miles", "?"),
    ("centavo", "?"),
    ("centavos", "?"),
];

/// Alone, these state no figure.
const VAGUE: &str = "twice tens twos hundreds thousands millions billions cientos millones milhões \
    milhoes milliards millionen milioni";

/// After one of these, "two" means both, as in "las dos partes".
const BEFORE_BOTH: &str = "the these those their los las estos estas esos esas sus os as dos das \
    nos nas estes esses essas seus suas les ces des die der i le dei delle de you ustedes vocês vous";

/// Pairs of words in which the number is none.
const IDIOMS: &str = "por ciento, por cento, per cent, per cento, pour cent, mil gracias, \
    mil disculpas, mil perdones, mil desculpas";

pub(super) struct Spelt {
    /// Its tokens.
    pub(super) place: Range<usize>,
    pub(super) digits: String,
    /// How many zeros its first word stands for, if that is one such as "thousand".
    pub(super) scale: Option<usize>,
    /// It cannot be an article, an ordinal, an idiom or a word of another language.
    pub(super) is_certain: bool,
}

/// In the order written. Where languages read the same words, the longest reading counts, and
/// then the one in doubt.
pub(super) fn numbers(tokens: &[String]) -> Vec<Spelt> {
    let known = language_of(tokens);
    let mut found = Vec::new();
    for (index, (language, _)) in LANGUAGES.iter().enumerate() {
        let words = (0..tokens.len()).map(|at| Word::at(tokens, at));
        for number in find_numbers(words, language, 0.0) {
            let words = &tokens[number.start..number.end];
            let is_distinctive = |word: &String| word.chars().count() >= DISTINCTIVE_LETTERS;
            let is_believed = known == Some(index) || words.iter().any(is_distinctive);
            let scale = scale(Word::at(tokens, number.start).0, language);
            if is_believed || known.is_none() || words == ["k"] {
                let is_certain = (is_believed || words.len() > 1) && is_a_count(tokens, &number);
                let digits = number.text.trim_end_matches(|c: char| !c.is_ascii_digit()).into();
                found.push(Spelt { place: number.start..number.end, digits, scale, is_certain });
            }
        }
    }
    found.sort_by_key(|it| (it.place.start, Reverse(it.place.end), it.is_certain));
    let mut end = 0;
    found.retain(|it| {
        let is_free = it.place.start >= end;
        end = if is_free { it.place.end } else { end };
        is_free
    });
    found
}

/// Its place in [`LANGUAGES`], unless two are as likely.
fn language_of(tokens: &[String]) -> Option<usize> {
    let score = |common| tokens.iter().filter(|token| is_among(common, token)).count();
    let scores = LANGUAGES.each_ref().map(|(_, common)| score(common));
    let best = scores.iter().max()?;
    let mut likeliest = (0..scores.len()).filter(|&index| scores[index] == *best);
    likeliest.next().filter(|_| likeliest.next().is_none())
}

fn is_a_count(tokens: &[String], number: &Occurence) -> bool {
    // An ordinal has a suffix, and a fraction a slash.
    if !number.text.chars().all(|c| c.is_ascii_digit() || c == '.' || c == ',') {
        return false;
    }
    let [word] = &tokens[number.start..number.end] else { return true };
    let before = tokens[..number.start].last().map_or("", String::as_str);
    let after = tokens.get(number.end).map_or("", String::as_str);
    let pairs = [format!("{before} {word}"), format!("{word} {after}")];
    match number.text.as_str() {
        "0" | "1" => false,
        "2" if is_among(BEFORE_BOTH, before) => false,
        _ => !is_among(VAGUE, word) && !IDIOMS.split(", ").any(|it| pairs.iter().any(|p| p == it)),
    }
}

fn scale(word: &str, language: &Language) -> Option<usize> {
    let digits = text2digits(word, language).ok()?;
    ["1000", "1000000", "1000000000"].contains(&digits.as_str()).then(|| digits.len() - 1)
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

/// A token as the library gets it.
struct Word<'a>(&'a str);

impl Word<'_> {
    fn at(tokens: &[String], at: usize) -> Word<'_> {
        let before = tokens[..at].last().map_or("", String::as_str);
        Word(match tokens[at].as_str() {
            // The library skips a space, so "two thousand, five hundred" stays one number.
            "," if is_among("thousand million", before) => " ",
            "k" if before.ends_with(char::is_numeric) => "thousand",
            word => RESPELT.iter().find(|(it, _)| *it == word).map_or(word, |(_, instead)| instead),
        })
    }
}

impl Token for Word<'_> {
    fn text(&self) -> Cow<'_, str> {
        self.0.into()
    }

    fn text_lowercase(&self) -> Cow<'_, str> {
        self.0.into()
    }
}
