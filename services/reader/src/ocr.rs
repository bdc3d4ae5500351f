//! A picture's text, read three times over by Tesseract.

use serde::{Deserialize, Serialize};
use tregua_domain::proof::Unreadable;
use tregua_picture::{Lines, Rect};

use crate::page::{Line, Page};
use crate::sandbox::{self, Failure};
use crate::tools::Tesseract;

/// The height and stretch of the text in each reading. Each also has another language's model, so
/// that they seldom make the same mistake.
const SHAPES: [(usize, f32); 3] = [(36, 1.0), (32, 1.2), (42, 1.1)];

/// Upright first. A camera held sideways is likelier than one upside down.
const QUARTER_TURNS: [u8; 4] = [0, 1, 3, 2];

/// Tesseract's confidence runs from 0 to 100. Below this, a line is an icon or a pattern.
const LEAST_CONFIDENCE: f32 = 20.0;
const SURE: f32 = 80.0;

/// What the sandbox makes of a picture.
#[derive(Serialize, Deserialize)]
pub(crate) struct Strips {
    /// Left, top, right and bottom of each line.
    places: Vec<[u16; 4]>,
    /// For each of [`SHAPES`], a TIFF with a page for each line.
    tiffs: [Vec<u8>; 3],
}

struct Word<'a> {
    line: usize,
    confidence: f32,
    text: &'a str,
}

impl Strips {
    pub(crate) fn of(picture: &[u8], quarter_turns: u8) -> Result<Strips, tregua_picture::Error> {
        let lines = Lines::find(picture, quarter_turns)?;
        let sides = |it: &Rect| [it.left, it.top, it.right, it.bottom].map(|side| side as u16);
        let tiffs = SHAPES.map(|(height, stretch)| lines.strips(height, stretch));
        Ok(Strips { places: lines.places().iter().map(sides).collect(), tiffs })
    }

    /// Tesseract's table of words.
    async fn read(&self, tesseract: &Tesseract, reading: usize) -> Result<String, Failure> {
        let language = tesseract.languages[reading % tesseract.languages.len()];
        let options = "--psm 7 --dpi 300 -c tessedit_create_tsv=1 -c tessedit_do_invert=0";
        let arguments: Vec<_> =
            ["-", "-", "-l", language].into_iter().chain(options.split(' ')).collect();
        let table = tesseract.program.run(&arguments, &self.tiffs[reading]).await?;
        Ok(String::from_utf8_lossy(&table).into_owned())
    }

    fn page(&self, table: &str) -> Page {
        let words: Vec<_> = words(table).collect();
        let line = |words: &[Word<'_>]| {
            let place = Rect::new(self.places.get(words[0].line)?.map(i32::from));
            // Tesseract is unsure of any long code, even when it is right.
            let counts = |it: &Word<'_>| it.confidence >= LEAST_CONFIDENCE || it.text.len() >= 6;
            let text: Vec<_> = words.iter().map(|word| word.text).collect();
            words.iter().any(counts).then(|| Line::new(&text.join(" "), place))
        };
        Page::new(words.chunk_by(|a, b| a.line == b.line).filter_map(line).collect())
    }
}

pub(crate) async fn read(tesseract: &Tesseract, picture: &[u8]) -> Result<Vec<Page>, Failure> {
    let mut best: Option<(usize, Strips, String)> = None;
    for quarter_turns in QUARTER_TURNS {
        let strips = sandbox::cut(picture, quarter_turns).await?;
        let strips: Strips = postcard::from_bytes(&strips).map_err(|_| Unreadable::Broken)?;
        if strips.places.is_empty() {
            continue;
        }
        let table = strips.read(tesseract, 0).await?;
        let long_words = || words(&table).filter(|word| word.text.len() >= 4);
        let sure = long_words().filter(|word| word.confidence >= SURE).count();
        let is_upright = sure >= 4 && sure * 2 >= long_words().count();
        if sure > best.as_ref().map_or(0, |(sure, ..)| *sure) {
            best = Some((sure, strips, table));
        }
        if is_upright {
            break;
        }
    }
    let (_, strips, table) = best.ok_or(Unreadable::NoText)?;
    let mut pages = vec![strips.page(&table)];
    for reading in 1..SHAPES.len() {
        pages.push(strips.page(&strips.read(tesseract, reading).await?));
    }
    Ok(pages)
}

fn words(table: &str) -> impl Iterator<Item = Word<'_>> {
    table.lines().filter_map(|row| match row.split('\t').collect::<Vec<_>>()[..] {
        ["5", page, .., confidence, text] if !text.trim().is_empty() => Some(Word {
            line: page.parse::<usize>().ok()?.checked_sub(1)?,
            confidence: confidence.parse().ok()?,
            text,
        }),
        _ => None,
    })
}
