//! A picture's text, read three times over by Tesseract.

use std::iter;
use std::ops::Range;

use tregua_domain::proof::Unreadable;
use tregua_picture::Strip;

use crate::page::{Line, Page};
use crate::sandbox::{self, Failure};
use crate::spelling;
use crate::tools::Tesseract;

/// How wide the text is made for each reading. Each also has another language's model, so that they
/// seldom make the same mistake.
const STRETCHES: [f32; 3] = [1.0, 0.85, 0.92];

/// Upright first. A camera held sideways is likelier than one upside down.
const QUARTER_TURNS: [u8; 4] = [0, 1, 3, 2];

/// Tesseract's confidence runs from 0 to 100. Below this, a short word is an icon or a pattern.
const LEAST_CONFIDENCE: f32 = 20.0;
const SURE: f32 = 80.0;
const VERY_SURE: f32 = 90.0;

#[derive(Clone)]
struct Word {
    text: String,
    confidence: f32,
}

/// The words of each strip.
type Reading = Vec<Vec<Word>>;

pub(crate) async fn read(tesseract: &Tesseract, picture: &[u8]) -> Result<Vec<Page>, Failure> {
    let (strips, first) = read_upright(tesseract, picture).await?;
    // Plain words that were read surely need no second opinion.
    let is_plain = |word: &Word| word.confidence >= SURE && !word.text.contains(char::is_numeric);
    let doubtful =
        (0..strips.len()).filter(|&at| first[at].is_empty() || !first[at].iter().all(is_plain));
    let doubtful: Vec<_> = doubtful.collect();

    let mut readings = vec![first.clone(); STRETCHES.len()];
    for (round, reading) in readings.iter_mut().enumerate().skip(1) {
        let again = recognise(tesseract, doubtful.iter().map(|&at| &strips[at]), round).await?;
        iter::zip(&doubtful, again).for_each(|(&at, words)| reading[at] = words);
    }
    doubtful.into_iter().for_each(|at| overrule_a_guess(&mut readings, at));
    Ok(readings.iter().map(|reading| page(&strips, reading)).collect())
}

/// One reading can veto an amount. It loses that right where it is unsure of a line that the other
/// two are very sure of, and spell alike.
fn overrule_a_guess(readings: &mut [Reading], at: usize) {
    let least = |words: &[Word]| words.iter().map(|it| it.confidence).reduce(f32::min);
    let (sure, unsure): (Vec<_>, Vec<_>) = (readings.iter_mut().map(|reading| &mut reading[at]))
        .partition(|words| least(words) >= Some(VERY_SURE));
    if let (Ok([one, other]), Ok([guess])) = (<[_; 2]>::try_from(sure), <[_; 1]>::try_from(unsure))
        && least(guess) < Some(SURE)
        && one.iter().map(|it| &it.text).eq(other.iter().map(|it| &it.text))
    {
        guess.clone_from(one);
    }
}

/// Turns the picture until most of its words are read surely.
async fn read_upright(
    tesseract: &Tesseract,
    picture: &[u8],
) -> Result<(Vec<Strip>, Reading), Failure> {
    let (mut best, mut most_sure) = (None, 0);
    for quarter_turns in QUARTER_TURNS {
        let strips = sandbox::cut(picture, quarter_turns).await?;
        let strips: Vec<_> = {
            let mut bytes = &strips[..];
            iter::from_fn(|| Strip::from_bytes(&mut bytes)).collect()
        };
        let reading = recognise(tesseract, strips.iter(), 0).await?;
        let long_words = || reading.iter().flatten().filter(|word| word.text.len() >= 4);
        let sure = long_words().filter(|word| word.confidence >= SURE).count();
        let is_upright = sure >= 4 && sure * 2 >= long_words().count();
        let is_blank = strips.is_empty();
        if sure > most_sure {
            (best, most_sure) = (Some((strips, reading)), sure);
        }
        if is_upright || is_blank {
            break;
        }
    }
    best.ok_or(Unreadable::NoText.into())
}

async fn recognise(
    tesseract: &Tesseract,
    strips: impl Iterator<Item = &Strip>,
    round: usize,
) -> Result<Reading, Failure> {
    let strips: Vec<_> = strips.map(|strip| strip.stretched(STRETCHES[round])).collect();
    let mut reading = vec![Vec::new(); strips.len()];
    if strips.is_empty() {
        return Ok(reading);
    }
    let language = tesseract.languages[round % tesseract.languages.len()];
    // Each page is one line, already black on white.
    let options = "--psm 7 --dpi 300 -c tessedit_do_invert=0 -c tessedit_create_tsv=1";
    let arguments: Vec<_> =
        ["-", "-", "-l", language].into_iter().chain(options.split(' ')).collect();
    let table = tesseract.program.run(&arguments, &tregua_picture::tiff(&strips)).await?;
    for (at, columns, mut word) in String::from_utf8_lossy(&table).lines().filter_map(row) {
        let strip = strips.get(at).ok_or(Unreadable::Broken)?;
        if spelling::may_hide_dollar_sign(&word.text) {
            word.text = spelling::with_dollar_sign(&word.text, &strip.letters(columns));
        } else if spelling::is_code(&word.text) {
            word.text = spelling::checked(&word.text, &strip.letters(columns));
        }
        reading[at].push(word);
    }
    Ok(reading)
}

/// A word of Tesseract's table, with its strip and its columns in it.
fn row(row: &str) -> Option<(usize, Range<i32>, Word)> {
    let ["5", page, _, _, _, _, left, _, width, _, confidence, text] =
        row.split('\t').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let (left, width) =
        (i32::from(left.parse::<u16>().ok()?), i32::from(width.parse::<u16>().ok()?));
    let word = Word { text: text.into(), confidence: confidence.parse().ok()? };
    Some((page.parse::<usize>().ok()?.checked_sub(1)?, left..left + width, word))
}

fn page(strips: &[Strip], reading: &Reading) -> Page {
    let line = |(strip, words): (&Strip, &Vec<Word>)| {
        let text = words.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join(" ");
        // Tesseract is unsure of any long code, even when it is right.
        let is_legible =
            words.iter().any(|it| it.confidence >= LEAST_CONFIDENCE || it.text.len() >= 6);
        let corner = (strip.place.left, strip.place.top);
        let is_raised = strips.iter().any(|it| (it.place.right, it.place.top) == corner);
        match is_raised && (!is_legible || text.len() < 2) {
            // Without its raised cents, the sum before them would pass for whole.
            true => Some(Line::new("??", strip.place)),
            false => is_legible.then(|| Line::new(&text, strip.place)),
        }
    };
    Page::new(iter::zip(strips, reading).filter_map(line).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unsure_reading_gives_way_and_only_to_two_sure_ones_that_agree() {
        for (read, first) in [
            ([("130", 61.0), ("180", 96.0), ("180", 93.0)], "180"),
            ([("130", 85.0), ("180", 96.0), ("180", 93.0)], "130"),
            ([("130", 61.0), ("180", 96.0), ("180", 85.0)], "130"),
            ([("130", 61.0), ("180", 96.0), ("160", 96.0)], "130"),
        ] {
            let mut readings =
                read.map(|(text, confidence)| vec![vec![Word { text: text.into(), confidence }]]);
            overrule_a_guess(&mut readings, 0);
            assert_eq!(readings[0][0][0].text, first, "{read:?}");
        }
    }
}
