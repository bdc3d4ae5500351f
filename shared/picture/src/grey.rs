//! A picture in shades of grey, and the ways to resample it.

/// The thresholds that find text are set for pictures whose shorter side is in this range.
const SHORTER_SIDE: (f32, f32) = (1000.0, 1700.0);
const MOST_ENLARGEMENT: f32 = 3.0;
const MOST_WORKING_PIXELS: f32 = 8e6;

/// It has at least one pixel.
pub(crate) struct Grey {
    pub(crate) width: usize,
    pub(crate) height: usize,
    /// Row by row, from 0 for black to 255 for white.
    pub(crate) pixels: Vec<u8>,
}

impl Grey {
    pub(crate) fn from_fn(width: usize, height: usize, shade: impl Fn(i32, i32) -> u8) -> Grey {
        let (width, height) = (width.max(1), height.max(1));
        let mut pixels = Vec::with_capacity(width * height);
        for y in 0..height as i32 {
            pixels.extend((0..width as i32).map(|x| shade(x, y)));
        }
        Grey { width, height, pixels }
    }

    /// Outside the picture, its edge goes on.
    #[inline]
    pub(crate) fn at(&self, x: i32, y: i32) -> u8 {
        let (x, y) =
            ((x.max(0) as usize).min(self.width - 1), (y.max(0) as usize).min(self.height - 1));
        self.pixels[y * self.width + x]
    }

    /// The shade at a point between pixels.
    pub(crate) fn between(&self, x: f32, y: f32) -> u8 {
        let weights = |at: f32| {
            [-1, 0, 1, 2].map(|step| {
                let pixel = at.floor() as i32 + step;
                (pixel, cubic(pixel as f32 - at))
            })
        };
        let columns = weights(x);
        let row =
            |y| columns.iter().map(|&(x, weight)| weight * f32::from(self.at(x, y))).sum::<f32>();
        weights(y).iter().map(|&(y, weight)| weight * row(y)).sum::<f32>().round() as u8
    }

    /// A quarter turn clockwise.
    pub(crate) fn turned(&self) -> Grey {
        Grey::from_fn(self.height, self.width, |x, y| self.at(y, self.height as i32 - 1 - x))
    }

    pub(crate) fn at_working_size(self) -> Grey {
        let (width, height) = (self.width as f32, self.height as f32);
        let shorter = width.min(height);
        let scale = (shorter.clamp(SHORTER_SIDE.0, SHORTER_SIDE.1) / shorter)
            .min(MOST_ENLARGEMENT)
            .min((MOST_WORKING_PIXELS / (width * height)).sqrt());
        if scale == 1.0 { self } else { self.scaled(scale, scale) }
    }

    pub(crate) fn scaled(&self, across: f32, down: f32) -> Grey {
        let (columns, rows) = (taps(self.width, across), taps(self.height, down));
        let wide = Grey::from_fn(columns.len(), self.height, |x, y| {
            blend(&columns[x as usize], |x| self.at(x, y))
        });
        if down == 1.0 {
            return wide;
        }
        Grey::from_fn(columns.len(), rows.len(), |x, y| blend(&rows[y as usize], |y| wide.at(x, y)))
    }
}

/// For each pixel of a scaled row: the pixels that it is made of, and their weights.
fn taps(length: usize, scale: f32) -> Vec<Vec<(i32, f32)>> {
    let reach = scale.recip().max(1.0);
    let taps = |pixel: usize| {
        let centre = (pixel as f32 + 0.5) / scale - 0.5;
        let sources = (centre - 2.0 * reach).ceil() as i32..=(centre + 2.0 * reach) as i32;
        let weight = |source: i32| cubic((source as f32 - centre) / reach);
        let total: f32 = sources.clone().map(weight).sum();
        sources.map(|source| (source, weight(source) / total)).collect()
    };
    (0..((length as f32 * scale) as usize).max(1)).map(taps).collect()
}

fn blend(taps: &[(i32, f32)], shade: impl Fn(i32) -> u8) -> u8 {
    (taps.iter().map(|&(at, weight)| weight * f32::from(shade(at))).sum::<f32>() + 0.5) as u8
}

/// The Catmull-Rom kernel.
fn cubic(distance: f32) -> f32 {
    match distance.abs() {
        d @ ..1.0 => (1.5 * d - 2.5) * d * d + 1.0,
        d @ ..2.0 => ((2.5 - 0.5 * d) * d - 4.0) * d + 2.0,
        _ => 0.0,
    }
}

/// The shade that `share` of `shades` are no lighter than.
pub(crate) fn quantile(shades: impl IntoIterator<Item = u8>, share: f32) -> u8 {
    let mut counts = [0_u32; 256];
    shades.into_iter().for_each(|shade| counts[usize::from(shade)] += 1);
    let wanted = share * counts.iter().sum::<u32>() as f32;
    let mut seen = 0;
    let is_enough = |&shade: &u8| {
        seen += counts[usize::from(shade)];
        seen as f32 >= wanted
    };
    (0..=255).find(is_enough).unwrap_or(255)
}
