//! A folder of backups that are named by their time.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Context;
use tregua_domain::Time;

/// How the name of an unfinished backup starts.
pub(super) const DRAFT: &str = ".tregua-draft-";

/// A draft that nobody has written to for this long was left by a killed process.
const ABANDONED_AFTER: Duration = Duration::from_hours(24);

pub(super) fn new_file(folder: &Path) -> PathBuf {
    folder.join(name(SystemTime::now().into()))
}

/// Keeps `new`, whatever the clock said, and the latest others. No file of another name is touched.
pub(super) fn prune(folder: &Path, new: &Path, keep: NonZeroUsize) -> anyhow::Result<()> {
    let (mut dated, mut unwanted) = (Vec::new(), Vec::new());
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let idle = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if is_dated(&name) && entry.path() != new {
            dated.push(entry.path());
        } else if name.starts_with(DRAFT) && idle() > Some(ABANDONED_AFTER) {
            unwanted.push(entry.path());
        }
    }
    dated.sort();
    unwanted.extend(dated.into_iter().rev().skip(keep.get() - 1));
    unwanted.iter().try_for_each(|file| {
        fs::remove_file(file).with_context(|| format!("cannot delete {}", file.display()))
    })
}

fn name(at: Time) -> String {
    at.utc().format("tregua-%Y%m%dT%H%M%SZ.dump").to_string()
}

fn is_dated(file: &str) -> bool {
    let shape = |name: &str| name.replace(|it: char| it.is_ascii_digit(), "0");
    shape(file) == shape(&name(Time::default()))
}
