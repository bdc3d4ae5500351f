//! Reads a small text file as any editor may have saved it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const MAX_BYTES: usize = 1 << 20;

pub(crate) fn read(path: &Path) -> io::Result<String> {
    // Opening a pipe that has no writer would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_BYTES {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    decode(&bytes).ok_or_else(|| io::Error::other("it is not UTF-8 or UTF-16; save it as UTF-8"))
}

/// What a copy from a web page, a chat or an old editor left in a line that does not parse.
pub(crate) fn residue(line: &str) -> Option<&'static str> {
    if line.trim_start().starts_with("```") {
        Some("the line is a Markdown code fence; delete it, and the one at the end")
    } else if line.contains('\r') {
        Some("its lines end in a bare carriage return; save it with Unix or Windows line ends")
    } else if line.chars().any(|c| c.is_whitespace() && !c.is_ascii()) {
        Some("the line has a no-break or other special space; type its spaces again")
    } else {
        None
    }
}

fn decode(bytes: &[u8]) -> Option<String> {
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=127, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=127, ..] => utf16(bytes, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => String::from_utf8(rest.to_vec()).ok(),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
}
