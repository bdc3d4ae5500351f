//! The line that ends a backup: the SHA-256 of all before it.
//!
//! pg_dump's format guards its rows, and not its definitions. `pg_restore` ignores the added line.

use std::io::{self, BufRead, BufReader, Read, Write};

use anyhow::{Context, ensure};
use sha2::{Digest, Sha256};

/// How an archive in pg_dump's custom format starts, and how its last block of rows ends.
const ARCHIVE_START: &[u8; 5] = b"PGDMP";
const ARCHIVE_END: &[u8] = &[0; 5];

/// Copies an archive, and returns its size and the line that should follow it.
pub(super) fn copy(archive: impl Read, mut to: impl Write) -> io::Result<(usize, String)> {
    let (mut size, mut hash) = (0, Sha256::new());
    each_chunk(archive, |chunk| {
        size += chunk.len();
        hash.update(chunk);
        to.write_all(chunk)
    })?;
    Ok((size, line(hash)))
}

/// Passes a backup's archive on, and fails at its end unless it was whole. A backup of version
/// 0.1.0 has no checksum, and must end as an archive does.
pub(super) fn verify(mut backup: impl Read, mut to: impl Write) -> anyhow::Result<()> {
    let mut tail = Vec::new();
    backup.by_ref().take(ARCHIVE_START.len() as u64).read_to_end(&mut tail)?;
    ensure!(!tail.is_empty(), "it is empty");
    ensure!(tail == ARCHIVE_START, "it is not a backup; name one that `tregua backup` wrote");

    // The receiver reports its own failure. Reading goes on, to learn whether damage caused it.
    let mut pass_on = |bytes: &[u8]| drop(to.write_all(bytes));
    let (mut hash, line_size) = (Sha256::new(), line(Sha256::new()).len());
    each_chunk(backup, |chunk| {
        tail.extend(chunk);
        let archive = tail.drain(..tail.len().saturating_sub(line_size));
        hash.update(archive.as_slice());
        pass_on(archive.as_slice());
        Ok(())
    })
    .context("it cannot be read")?;
    if tail != line(hash).as_bytes() {
        ensure!(tail.ends_with(ARCHIVE_END), "it is cut off or damaged");
        pass_on(&tail);
    }
    Ok(())
}

fn line(hash: Sha256) -> String {
    format!("\ntregua-sha256 {}\n", hex::encode(hash.finalize()))
}

fn each_chunk(from: impl Read, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut from = BufReader::with_capacity(1 << 16, from);
    loop {
        let chunk = from.fill_buf()?;
        let size = chunk.len();
        if size == 0 {
            return Ok(());
        }
        take(chunk)?;
        from.consume(size);
    }
}
