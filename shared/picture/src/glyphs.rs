//! Finds the shapes that may be letters by their outlines, so that their colour does not matter.

use crate::grey::{Grey, quantile};
use crate::rect::Rect;

/// In shades over two pixels. Fainter steps are noise, watermarks and the borders of cards.
const FAINTEST_EDGE: u8 = 10;
const TALLEST_GLYPH: i32 = 220;
/// The side of the squares in which the strongest edge is looked for.
const BLOCK: i32 = 4;

/// A letter, a mark, or a word whose letters touch.
pub(crate) struct Glyph {
    pub(crate) place: Rect,
    pub(crate) outline: Vec<(i32, i32)>,
}

pub(crate) fn glyphs(picture: &Grey) -> Vec<Glyph> {
    let mut edges = edges(picture);
    let mut glyphs = Vec::new();
    for start in 0..edges.pixels.len() {
        if edges.pixels[start] != 0 {
            glyphs.extend(Some(take_connected(&mut edges, start)).filter(Glyph::may_be_text));
        }
    }
    glyphs
}

/// 1 where the shade changes sharply, both for this picture and for the neighbourhood. The second
/// test drops the ripples that JPEG leaves around letters.
fn edges(picture: &Grey) -> Grey {
    let (width, height) = (picture.width, picture.height);
    let smooth = |shade: [u8; 3]| {
        ((u16::from(shade[0]) + 2 * u16::from(shade[1]) + u16::from(shade[2])) / 4) as u8
    };
    let soft =
        Grey::from_fn(width, height, |x, y| smooth([-1, 0, 1].map(|d| picture.at(x + d, y))));
    let soft = Grey::from_fn(width, height, |x, y| smooth([-1, 0, 1].map(|d| soft.at(x, y + d))));
    let slope = Grey::from_fn(width, height, |x, y| {
        let across = f32::from(soft.at(x + 1, y).abs_diff(soft.at(x - 1, y)));
        let down = f32::from(soft.at(x, y + 1).abs_diff(soft.at(x, y - 1)));
        (across * across + down * down).sqrt() as u8
    });
    let noise = quantile(slope.pixels.iter().copied(), 0.5);
    let faintest = noise.saturating_mul(4).max(FAINTEST_EDGE);

    let strongest = |of: &Grey, left: i32, top: i32, side: i32| {
        (0..side * side).map(|at| of.at(left + at % side, top + at / side)).max().unwrap_or(0)
    };
    let (columns, rows) = (width / BLOCK as usize + 1, height / BLOCK as usize + 1);
    let blocks =
        Grey::from_fn(columns, rows, |x, y| strongest(&slope, x * BLOCK, y * BLOCK, BLOCK));
    let nearby = Grey::from_fn(columns, rows, |x, y| strongest(&blocks, x - 2, y - 2, 5));
    Grey::from_fn(width, height, |x, y| {
        let least = (f32::from(nearby.at(x / BLOCK, y / BLOCK)) * 0.4) as u8;
        u8::from(slope.at(x, y) >= least.max(faintest))
    })
}

/// Clears the edge at index `start`, and all that touch it.
pub(crate) fn take_connected(edges: &mut Grey, start: usize) -> Glyph {
    let (width, height) = (edges.width as i32, edges.height as i32);
    let (x, y) = (start as i32 % width, start as i32 / width);
    edges.pixels[start] = 0;
    let mut glyph = Glyph { place: Rect::new([x, y, x + 1, y + 1]), outline: vec![(x, y)] };
    let mut done = 0;
    while let Some(&(x, y)) = glyph.outline.get(done) {
        done += 1;
        glyph.place = glyph.place.with(Rect::new([x, y, x + 1, y + 1]));
        for (x, y) in [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)] {
            let is_inside = (0..width).contains(&x) && (0..height).contains(&y);
            if is_inside && std::mem::take(&mut edges.pixels[(y * width + x) as usize]) != 0 {
                glyph.outline.push((x, y));
            }
        }
    }
    glyph
}

impl Glyph {
    fn may_be_text(&self) -> bool {
        let (width, height) = (self.place.width(), self.place.height());
        let is_rule = height < 12 && width > 8 * height || height > 50 && height > 10 * width;
        self.outline.len() >= 10 && height <= TALLEST_GLYPH && !is_rule && !self.is_frame()
    }

    /// The border of a button, a badge or a table is wide, and nearly empty in the middle.
    fn is_frame(&self) -> bool {
        let Rect { left, top, right, bottom } = self.place;
        let height = self.place.height();
        let columns = left + height / 2..right - height / 2;
        let rows = top + height / 4..bottom - height / 4;
        let inside = self.outline.iter().filter(|(x, y)| columns.contains(x) && rows.contains(y));
        self.place.width() > 2 * height && inside.count() * 12 < columns.len() * rows.len()
    }
}
