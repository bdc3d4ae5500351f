//! One line of text, black on white, as it comes out of the sandbox.

use std::ops::Range;

use crate::glyphs::take_connected;
use crate::grey::Grey;
use crate::rect::Rect;

/// Darker than this is ink. It is below the middle, so that blurred letters come apart.
const INK: u8 = 115;

pub struct Strip {
    /// In the levelled picture.
    pub place: Rect,
    pub(crate) picture: Grey,
}

/// A letter's shape in a strip, or that of several that touch.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Letter {
    pub place: Rect,
    pub has_ink_in_centre: bool,
    /// Two for an i.
    pub parts: usize,
}

impl Strip {
    /// Its place and size as six numbers, and then its pixels.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (Rect { left, top, right, bottom }, picture) = (self.place, &self.picture);
        let numbers = [left, top, right, bottom, picture.width as i32, picture.height as i32];
        [numbers.map(|it| (it as u16).to_le_bytes()).as_flattened(), &picture.pixels].concat()
    }

    /// Takes one off the front of `bytes`, which need not be trusted.
    pub fn from_bytes(bytes: &mut &[u8]) -> Option<Strip> {
        let mut number = || Some(u16::from_le_bytes(bytes.split_off(..2)?.try_into().ok()?));
        let place = Rect::new([number()?, number()?, number()?, number()?].map(i32::from));
        let (width, height) = (usize::from(number()?), usize::from(number()?));
        let pixels = bytes.split_off(..width * height).filter(|it| !it.is_empty())?.to_vec();
        Some(Strip { place, picture: Grey { width, height, pixels } })
    }

    /// `stretch` times as wide.
    pub fn stretched(&self, stretch: f32) -> Strip {
        Strip { place: self.place, picture: self.picture.scaled(stretch, 1.0) }
    }

    /// Those whose middle is in `columns`, from the left.
    pub fn letters(&self, columns: Range<i32>) -> Vec<Letter> {
        let Grey { width, height, .. } = self.picture;
        let is_ink = |x, y| self.picture.at(x, y) < INK;
        let mut ink = Grey::from_fn(width, height, |x, y| is_ink(x, y).into());
        let mut parts = Vec::new();
        for start in 0..ink.pixels.len() {
            if ink.pixels[start] != 0 {
                parts.push(take_connected(&mut ink, start).place);
            }
        }
        parts.retain(|it| it.width() * it.height() > 4 && columns.contains(&it.centre().0));
        parts.sort_by_key(|it| it.left);

        let mut letters: Vec<Letter> = Vec::new();
        for place in parts {
            let is_part_of = |it: Rect| -it.gap(place) * 3 > it.width().min(place.width()) * 2;
            let (place, parts) = match letters.pop_if(|last| is_part_of(last.place)) {
                Some(last) => (last.place.with(place), last.parts + 1),
                None => (place, 1),
            };
            let (x, y) = place.centre();
            letters.push(Letter { place, has_ink_in_centre: is_ink(x, y), parts });
        }
        letters
    }
}
