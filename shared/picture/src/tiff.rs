//! Uncompressed TIFF, the one format in which Tesseract takes many pictures through a pipe.

use crate::strip::Strip;

const FIELDS: u16 = 7;
/// A page's list of fields: their count, twelve bytes each, and the place of the next page.
const DIRECTORY_BYTES: usize = 2 + 12 * FIELDS as usize + 4;

/// With a page for each strip.
pub fn tiff(pages: &[Strip]) -> Vec<u8> {
    let mut file = b"II*\0\x08\0\0\0".to_vec();
    for (index, Strip { picture: page, .. }) in pages.iter().enumerate() {
        let start = file.len() + DIRECTORY_BYTES;
        let end = (start + page.pixels.len()).next_multiple_of(2);
        let fields: [(u16, usize); FIELDS as usize] = [
            (256, page.width),
            (257, page.height),
            (258, 8), // Bits in a pixel.
            (259, 1), // No compression.
            (262, 1), // Zero is black.
            (273, start),
            (279, page.pixels.len()),
        ];
        file.extend(FIELDS.to_le_bytes());
        for (tag, value) in fields {
            file.extend(tag.to_le_bytes());
            file.extend([4, 0, 1, 0, 0, 0]); // One number of 32 bits.
            file.extend((value as u32).to_le_bytes());
        }
        let next = if index + 1 < pages.len() { end as u32 } else { 0 };
        file.extend(next.to_le_bytes());
        file.extend(&page.pixels);
        file.resize(end, 0);
    }
    file
}
