//! Undoes the tilt and the perspective of a photo, so that each line of text is level.
//!
//! Seen along the lines, the outlines of the letters pile up in sharp bands. The search is for the
//! view that gives the sharpest.

use crate::glyphs::Glyph;
use crate::grey::Grey;

const MOST_POINTS: usize = 12_000;
/// In pixels.
const BAND: f32 = 2.0;

/// Coordinates count from the picture's centre.
#[derive(Clone, Copy, Default)]
struct View {
    degrees: f32,
    /// How much the lines spread apart over 1,000 pixels to the right.
    spread: f32,
}

/// Nothing if it is level already, as a screenshot is: resampling would only blur it.
pub(crate) fn levelled(picture: &Grey, glyphs: &[Glyph]) -> Option<Grey> {
    let centre = (picture.width as f32 / 2.0, picture.height as f32 / 2.0);
    let points = outline_points(glyphs, centre);
    let reach = 2.0 * centre.0.hypot(centre.1);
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
    let view = best_near(view, (10, 0.5), (12, 0.025));
    let view = best_near(view, (5, 0.1), (5, 0.005));
    if sharpness(view) <= 1.1 * sharpness(View::default()) {
        return None;
    }

    let levelled = points.iter().map(view.levelling());
    let (mut least, mut most) = ((0.0_f32, 0.0_f32), (0.0_f32, 0.0_f32));
    for (x, y) in levelled {
        (least, most) = ((least.0.min(x), least.1.min(y)), (most.0.max(x), most.1.max(y)));
    }
    let margin = 30.0;
    let size = |least: f32, most: f32| (most - least + 2.0 * margin).min(reach / 2.0) as usize;
    let (sin, cos) = view.degrees.to_radians().sin_cos();
    Some(Grey::from_fn(size(least.0, most.0), size(least.1, most.1), |x, y| {
        let x = x as f32 + least.0 - margin;
        let y = (y as f32 + least.1 - margin) * view.scale_at(x);
        picture.between(centre.0 + x * cos - y * sin, centre.1 + x * sin + y * cos)
    }))
}

fn outline_points(glyphs: &[Glyph], centre: (f32, f32)) -> Vec<(f32, f32)> {
    let points: Vec<_> = glyphs.iter().flat_map(|glyph| glyph.outline.iter().copied()).collect();
    let sample = points.iter().step_by(points.len() / MOST_POINTS + 1).enumerate();
    // Points on whole pixels would pile up at 0° and 45° by themselves.
    let jitter = |index: usize| (index as f32 * 0.618_034).fract();
    sample
        .map(|(index, &(x, y))| (x as f32 - centre.0, y as f32 + jitter(index) - centre.1))
        .collect()
}

impl View {
    fn scale_at(self, x: f32) -> f32 {
        (1.0 + self.spread * x / 1000.0).max(0.5)
    }

    fn levelling(self) -> impl Fn(&(f32, f32)) -> (f32, f32) {
        let (sin, cos) = self.degrees.to_radians().sin_cos();
        move |&(x, y)| {
            let along = x * cos + y * sin;
            (along, (y * cos - x * sin) / self.scale_at(along))
        }
    }

    fn sharpness(self, points: &[(f32, f32)], reach: f32) -> f32 {
        let mut bands = vec![0.0_f32; (2.0 * reach / BAND) as usize + 1];
        for (x, y) in points.iter().map(self.levelling()) {
            if let Some(band) = bands.get_mut(((y + reach) / BAND) as usize) {
                // Squeezing the text must not count as sharpening it.
                *band += 1.0 / self.scale_at(x).sqrt();
            }
        }
        bands.windows(3).map(|it| (it[2] - it[0]).powi(2)).sum()
    }
}
