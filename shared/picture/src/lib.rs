//! Finds the lines of text in a screenshot or a photo, and cuts each out: level, black on white, and
//! of one size. Tesseract reads such strips far better than a page of mixed colours and sizes.
//!
//! It decodes hostile files, so it runs only in the reader's sandbox. It does no I/O.

mod decode;
mod glyphs;
mod grey;
mod level;
mod lines;
mod rect;
mod strip;
mod tiff;

pub use crate::decode::{Error, Format};
use crate::grey::Grey;
pub use crate::rect::Rect;

/// A picture's lines of text.
pub struct Lines {
    picture: Grey,
    places: Vec<Rect>,
}

impl Lines {
    /// Looks for text that is within 45° of level, once the picture is turned by `quarter_turns`.
    pub fn find(file: &[u8], quarter_turns: u8) -> Result<Lines, Error> {
        let upright =
            (0..quarter_turns).fold(decode::decode(file)?.at_working_size(), |it, _| it.turned());
        let picture = level::level(upright);
        let places = lines::lines(&glyphs::glyphs(&picture));
        let places = places.into_iter().flat_map(|line| strip::split_raised_end(&picture, line));
        Ok(Lines { places: places.collect(), picture })
    }

    /// Where each line is in the levelled picture.
    pub fn places(&self) -> &[Rect] {
        &self.places
    }

    /// A TIFF with a page for each line, in the order of [`Lines::places`]. The text is `height`
    /// pixels high, and `stretch` times as wide as it was printed.
    pub fn strips(&self, height: usize, stretch: f32) -> Vec<u8> {
        let strips =
            self.places.iter().map(|&line| strip::cut(&self.picture, line, height, stretch));
        tiff::encode(&strips.collect::<Vec<_>>())
    }
}
