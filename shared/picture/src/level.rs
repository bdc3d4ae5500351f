//! Undoes the tilt and the perspective of a photo, so that each line of text is level.
//!
//! Seen along the lines, the outlines of the letters pile up in sharp bands. The search is for the
//! view that gives the sharpest.

use crate::glyphs::Glyph;
use crate::grey::Grey;

const MOST_POINTS: usize = 12_000;
/// In pixels.
const BAND: f32 = 2.0;

type Point = (f32, f32);

/// Coordinates count from the centre of the text.
#[derive(Clone, Copy, Default)]
struct View {
    degrees: f32,
    /// How much the lines spread apart over 1,000 pixels to the right.
    spread: f32,
}

/// Nothing if it is level already, as a screenshot is: resampling would only blur it.
pub(crate) fn levelled(picture: &Grey, glyphs: &[Glyph]) -> Option<Grey> {
    let (centre, points) = outline_points(glyphs)?;
    let reach = (picture.width as f32).hypot(picture.height as f32);
    let sharpness = |view: View| view.sharpness(&points, reach);
    let best_near = |view: View, degrees: (i32, f32), spread: (i32, f32)| {
        let steps = |(count, size): (i32, f32)| (-count..=count).map(move |it| it as f32 * size);
        let views = steps(degrees).flat_map(|turn| {
            steps(spread)
                .map(move |more| View { degrees: view.degrees + turn, spread: view.spread + more })
        });
        let scored = views.map(|view| (sharpness(view), view));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(view, |(_, view)| view)
    };
    let view = best_near(View::default(), (90, 0.5), (0, 0.0));
    let view = best_near(view, (10, 0.5), (15, 0.02));
    let view = best_near(view, (5, 0.1), (5, 0.004));
    if sharpness(view) <= 1.05 * sharpness(View::default()) {
        return None;
    }

    let levelled = points.iter().map(view.levelling());
    let (mut least, mut most) = ((0.0_f32, 0.0_f32), (0.0_f32, 0.0_f32));
    for (x, y) in levelled {
        (least, most) = ((least.0.min(x), least.1.min(y)), (most.0.max(x), most.1.max(y)));
    }
    let margin = 40.0;
    let size = |least: f32, most: f32| (most - least + 2.0 * margin).min(reach) as usize;
    let (sin, cos) = view.degrees.to_radians().sin_cos();
    Some(Grey::from_fn(size(least.0, most.0), size(least.1, most.1), |x, y| {
        let x = x as f32 + least.0 - margin;
        let y = (y as f32 + least.1 - margin) * view.scale_at(x);
        picture.between(centre.0 + x * cos - y * sin, centre.1 + x * sin + y * cos)
    }))
}

/// A sample of the outlines: their centre, and each point from there.
fn outline_points(glyphs: &[Glyph]) -> Option<(Point, Vec<Point>)> {
    // One long rule would outweigh all the text.
    let letters = glyphs.iter().filter(|it| it.place.width() < 10 * it.place.height());
    let points: Vec<_> = letters.flat_map(|glyph| &glyph.outline).collect();
    let sample = points.iter().step_by(points.len() / MOST_POINTS + 1).enumerate();
    // Points on whole pixels would pile up at 0° and 45° by themselves.
    let jitter = |index: usize| (index as f32 * 0.618_034).fract();
    let sample: Vec<_> =
        sample.map(|(index, &&(x, y))| (x as f32, y as f32 + jitter(index))).collect();
    let sum = sample.iter().copied().reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
    let centre = (sum.0 / sample.len() as f32, sum.1 / sample.len() as f32);
    Some((centre, sample.iter().map(|(x, y)| (x - centre.0, y - centre.1)).collect()))
}

impl View {
    fn scale_at(self, x: f32) -> f32 {
        (1.0 + self.spread * x / 1000.0).max(0.5)
    }

    fn levelling(self) -> impl Fn(&Point) -> Point {
        let (sin, cos) = self.degrees.to_radians().sin_cos();
        move |&(x, y)| {
            let along = x * cos + y * sin;
            (along, (y * cos - x * sin) / self.scale_at(along))
        }
    }

    fn sharpness(self, points: &[Point], reach: f32) -> f32 {
        let mut bands = vec![1.0_f32; (2.0 * reach / BAND) as usize + 1];
        for (_, y) in points.iter().map(self.levelling()) {
            if let Some(band) = bands.get_mut(((y + reach) / BAND) as usize) {
                *band += 1.0;
            }
        }
        // With roots, a line counts by its length and not by the square of it.
        bands.windows(3).map(|it| (it[2].sqrt() - it[0].sqrt()).powi(2)).sum()
    }
}
