//! Finds the lines of text in a screenshot or a photo, and cuts each out: level, black on white, and
//! of one size. Tesseract reads such strips far better than a page of mixed colours and sizes.
//!
//! [`strips`] decodes hostile files, so it runs only in the reader's sandbox. Nothing here does I/O.

mod cut;
mod decode;
mod glyphs;
mod grey;
mod level;
mod lines;
mod rect;
mod strip;
mod tiff;

pub use crate::decode::{Error, Format};
pub use crate::rect::Rect;
pub use crate::strip::{Letter, Strip};
pub use crate::tiff::tiff;

/// The lines that are within 45° of level, once the picture is turned by `quarter_turns`.
pub fn strips(file: &[u8], quarter_turns: u8) -> Result<Vec<Strip>, Error> {
    let picture = decode::decode(file)?.at_working_size();
    let picture = (0..quarter_turns).fold(picture, |it, _| it.turned());
    let found = glyphs::glyphs(&picture);
    let (picture, found) = match level::levelled(&picture, &found) {
        Some(levelled) => {
            let found = glyphs::glyphs(&levelled);
            (levelled, found)
        }
        None => (picture, found),
    };
    let lines = lines::lines(&found).into_iter();
    let lines = lines.flat_map(|line| cut::split_raised_end(&picture, line));
    Ok(lines.map(|place| Strip { place, picture: cut::cut(&picture, place) }).collect())
}
