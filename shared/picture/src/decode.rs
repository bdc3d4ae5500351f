//! PNG, JPEG and WebP, as shades of grey.

use std::io::Cursor;

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::grey::Grey;

/// A little more than a 50-megapixel camera gives.
const MOST_PIXELS: usize = 52_000_000;
const LONGEST_SIDE: usize = 30_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    Png,
    Jpeg,
    WebP,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    Broken,
    TooManyPixels,
}

impl Format {
    /// By the first bytes alone, so it is safe outside the sandbox.
    pub fn of(file: &[u8]) -> Option<Format> {
        match file {
            [0x89, b'P', b'N', b'G', ..] => Some(Format::Png),
            [0xff, 0xd8, 0xff, ..] => Some(Format::Jpeg),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(Format::WebP),
            _ => None,
        }
    }
}

pub(crate) fn decode(file: &[u8]) -> Result<Grey, Error> {
    match Format::of(file).ok_or(Error::Broken)? {
        Format::Png => png(file),
        Format::Jpeg => jpeg(file),
        Format::WebP => webp(file),
    }
}

fn png(file: &[u8]) -> Result<Grey, Error> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(broken)?.size();
    let size = within_limits(width as usize, height as usize)?;
    let mut reader = decoder.read_info().map_err(broken)?;
    let mut samples = vec![0; reader.output_buffer_size().ok_or(Error::TooManyPixels)?];
    reader.next_frame(&mut samples).map_err(broken)?;
    grey(size, &samples)
}

fn jpeg(file: &[u8]) -> Result<Grey, Error> {
    let options = DecoderOptions::default()
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .set_strict_mode(false)
        .jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(Cursor::new(file), options);
    decoder.decode_headers().map_err(broken)?;
    // Cameras write odd headers. But the pixels must be whole, or the rest is filled with grey.
    decoder.set_options(options.set_strict_mode(true));
    let (width, height) = decoder.dimensions().ok_or(Error::Broken)?;
    grey(within_limits(width, height)?, &decoder.decode().map_err(broken)?)
}

fn webp(file: &[u8]) -> Result<Grey, Error> {
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(file)).map_err(broken)?;
    let (width, height) = decoder.dimensions();
    let size = within_limits(width as usize, height as usize)?;
    let mut samples = vec![0; decoder.output_buffer_size().ok_or(Error::TooManyPixels)?];
    decoder.read_image(&mut samples).map_err(broken)?;
    grey(size, &samples)
}

fn broken<E>(_: E) -> Error {
    Error::Broken
}

fn within_limits(width: usize, height: usize) -> Result<(usize, usize), Error> {
    match width.saturating_mul(height) {
        0 => Err(Error::Broken),
        ..=MOST_PIXELS if width.max(height) <= LONGEST_SIDE => Ok((width, height)),
        _ => Err(Error::TooManyPixels),
    }
}

/// What is transparent becomes white.
fn grey((width, height): (usize, usize), samples: &[u8]) -> Result<Grey, Error> {
    let channels = samples.len() / (width * height);
    if !(1..=4).contains(&channels) {
        return Err(Error::Broken);
    }
    let shade = |pixel: &[u8]| {
        let at = |channel: usize| u32::from(pixel[channel]);
        let shade = if channels < 3 { at(0) } else { (77 * at(0) + 150 * at(1) + 29 * at(2)) >> 8 };
        let opacity = if channels.is_multiple_of(2) { at(channels - 1) } else { 255 };
        (255 - (255 - shade) * opacity / 255) as u8
    };
    Ok(Grey { width, height, pixels: samples.chunks_exact(channels).map(shade).collect() })
}
