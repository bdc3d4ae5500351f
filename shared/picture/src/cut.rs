//! One line of text, cut out of its picture.

use crate::grey::{Grey, quantile};
use crate::rect::Rect;

/// Of the text, in pixels.
const HEIGHT: usize = 40;

/// Black on white, with a margin.
pub(crate) fn cut(picture: &Grey, line: Rect) -> Grey {
    // Room for accents, and for a comma's tail.
    let ink = inked(picture, line, line.height() / 8);
    let scale = HEIGHT as f32 / line.height() as f32;
    let text = ink.scaled(scale, scale);
    let margin = HEIGHT as i32 / 3;
    let (columns, rows) = (0..text.width as i32, 0..text.height as i32);
    let size = |inner: usize| inner + 2 * margin as usize;
    Grey::from_fn(size(text.width), size(text.height), |x, y| {
        let (x, y) = (x - margin, y - margin);
        if columns.contains(&x) && rows.contains(&y) { text.at(x, y) } else { 255 }
    })
}

/// Some apps print the cents small and raised, with no separator. Read as one line, 850⁰⁰ would be
/// 85000.
pub(crate) fn split_raised_end(picture: &Grey, line: Rect) -> Vec<Rect> {
    let ink = inked(picture, line, 0);
    let height = line.height();
    let lowest_ink = |x: i32| (0..height).rfind(|&y| ink.at(x, y) < 128);
    let bottoms = (0..line.width() * 2 / 3).filter_map(lowest_ink);
    let baseline = i32::from(quantile(bottoms.map(|y| y as u8), 0.6));
    let is_low = |&x: &i32| lowest_ink(x).is_some_and(|y| y * 5 > baseline * 4);
    let last_low = (0..line.width()).rfind(is_low);
    let first_raised = last_low.and_then(|low| {
        let gap = (low..line.width()).find(|&x| lowest_ink(x).is_none())?;
        (gap..line.width()).find(|&x| lowest_ink(x).is_some())
    });
    match first_raised.filter(|&x| (line.width() - x) * 2 > height && x > height) {
        Some(x) => {
            let bottom = line.top + (x..line.width()).filter_map(lowest_ink).max().unwrap_or(0) + 3;
            let cut = line.left + x - 1;
            let is_legible = (bottom - line.top) * 3 > height;
            let raised = Some(Rect { left: cut, bottom, ..line }).filter(|_| is_legible);
            [Rect { right: cut, ..line }].into_iter().chain(raised).collect()
        }
        None => vec![line],
    }
}

/// The line and `room` pixels above and below it, with its ink black and its paper white.
fn inked(picture: &Grey, line: Rect, room: i32) -> Grey {
    let Rect { left, top, right, bottom } = line;
    let inside = || (top..bottom).flat_map(|y| (left..right).map(move |x| picture.at(x, y)));
    let border = (left..right).flat_map(|x| [picture.at(x, top - 1), picture.at(x, bottom)]);
    let paper = quantile(border, 0.5);
    let extremes = [quantile(inside(), 0.02), quantile(inside(), 0.98)];
    let ink = extremes.into_iter().max_by_key(|it| it.abs_diff(paper)).unwrap_or(0);
    let (ink, paper) = (f32::from(ink), f32::from(paper));
    Grey::from_fn(line.width() as usize, (line.height() + 2 * room) as usize, |x, y| {
        let shade = f32::from(picture.at(left + x, top - room + y));
        // A little past white, which wipes out the paper's grain.
        ((shade - ink) / (paper - ink) * 280.0) as u8
    })
}
