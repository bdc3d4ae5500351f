//! Reads a small text file as any editor may have saved it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

const MAX_BYTES: usize = 1 << 20;

/// Reads a file of up to 1 MiB, and [`decode`]s it.
pub fn read(path: &Path) -> io::Result<String> {
    // Opening a pipe that has no writer would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_BYTES {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    decode(&bytes)
}

/// Decodes UTF-8 or UTF-16, as a byte-order mark says, and drops the mark.
pub fn decode(bytes: &[u8]) -> io::Result<String> {
    let if_unmarked = match bytes {
        [1..=127, 0, ..] => UTF_16LE,
        [0, 1..=127, ..] => UTF_16BE,
        _ => UTF_8,
    };
    match if_unmarked.decode(bytes) {
        // UTF-32 passes for UTF-16 that is full of NULs.
        (text, _, false) if !text.starts_with('\0') => Ok(text.into_owned()),
        _ => Err(io::Error::other("it is not UTF-8 or UTF-16; save it as UTF-8")),
    }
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
