//! One server's private folder, and the lock that gives it a single owner.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::unistd::geteuid;

use crate::error::{Error, cannot};

const OWNER_LOCK: &str = "owner.lock";
const URL: &str = "url";

pub(crate) struct Folder {
    path: PathBuf,
    lock: File,
}

impl Folder {
    pub(crate) async fn claim(path: &Path) -> Result<Self, Error> {
        let mut builder = DirBuilder::new();
        builder.recursive(true).mode(0o700).create(path).map_err(cannot("create", path))?;
        let path = path.canonicalize().map_err(cannot("open", path))?;
        check_owner(&path)?;
        fs::set_permissions(&path, Permissions::from_mode(0o700))
            .map_err(cannot("protect", &path))?;

        let lock_path = path.join(OWNER_LOCK);
        let lock = open_private(&lock_path)?;
        // Try several times: `published_url` in another process takes the lock for an instant,
        // without owning the folder.
        for _ in 0..10 {
            if acquired(lock.try_lock(), &lock_path)? {
                remove_if_present(&path.join(URL))?;
                return Ok(Self { path, lock });
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Err(Error::InUse(path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces a file in one step, readable by this user only.
    pub(crate) fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        let (draft, path) = (self.path.join(format!("{name}.new")), self.path.join(name));
        remove_if_present(&draft)?;
        open_private(&draft)?
            .write_all(text.as_bytes())
            .and_then(|()| fs::rename(&draft, &path))
            .map_err(cannot("write", &path))
    }

    pub(crate) fn publish_url(&self, url: &str) -> Result<(), Error> {
        self.write(URL, url)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread is spawning shares the file.
        let _ = self.lock.unlock();
    }
}

/// A folder that does not exist yet passes.
pub(crate) fn check_owner(path: &Path) -> Result<(), Error> {
    match fs::metadata(path) {
        Ok(found) if found.uid() != geteuid().as_raw() => Err(Error::NotOurs(path.into())),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(cannot("open", path)(error)),
        _ => Ok(()),
    }
}

/// The URL of the server in `folder`, if its owner is alive.
pub(crate) fn published_url(folder: &Path) -> Result<Option<String>, Error> {
    let Some(url) = read_if_present(&folder.join(URL))? else { return Ok(None) };
    let path = folder.join(OWNER_LOCK);
    let lock = open_private(&path)?;
    if !acquired(lock.try_lock_shared(), &path)? {
        return Ok(Some(url));
    }
    lock.unlock().map_err(cannot("unlock", &path))?;
    Ok(None)
}

pub(crate) fn acquired(attempt: Result<(), TryLockError>, path: &Path) -> Result<bool, Error> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => Err(cannot("lock", path)(cause)),
    }
}

pub(crate) fn open_private(path: &Path) -> Result<File, Error> {
    let mut options = File::options();
    options.read(true).append(true).create(true).mode(0o600);
    options.open(path).map_err(cannot("open", path))
}

pub(crate) fn read_if_present(path: &Path) -> Result<Option<String>, Error> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(cannot("read", path)(error)),
    }
}

pub(crate) fn remove_if_present(path: &Path) -> Result<(), Error> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
    .map_err(cannot("remove", path))
}
