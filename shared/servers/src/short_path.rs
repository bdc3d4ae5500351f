//! A short path that every user can traverse, for what cannot be reached where it is: a socket
//! whose path is too long, or programs under root's home.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::error::{Error, cannot};
use crate::folder::{Folder, remove_if_present};

pub(crate) struct ShortPath {
    path: PathBuf,
    _in_use: File,
}

impl ShortPath {
    /// The name follows from `folder`, so it is the same after a restart, which also clears what a
    /// crash left. A name that another user holds is passed over.
    pub(crate) fn of(folder: &Folder) -> Result<Self, Error> {
        let ours = fs::metadata(folder.path()).map_err(cannot("open", folder.path()))?;
        let mut path = PathBuf::from(format!("/tmp/tregua-{:x}-{:x}", ours.dev(), ours.ino()));
        match path.symlink_metadata() {
            Ok(found) if found.uid() != ours.uid() => {
                path.set_extension(hex::encode(rand::random::<[u8; 8]>()));
            }
            _ => remove_if_present(&path)?,
        }
        let create = || {
            DirBuilder::new().mode(0o700).create(&path)?;
            fs::set_permissions(&path, Permissions::from_mode(0o711))?;
            // systemd-tmpfiles does not age a locked folder out.
            let in_use = File::open(&path)?;
            in_use.lock_shared().map(|()| in_use)
        };
        let in_use = create().map_err(cannot("create", &path))?;
        Ok(Self { path, _in_use: in_use })
    }

    /// A short name for `target`, whose own permissions still apply.
    pub(crate) fn shortcut(&self, target: &Path) -> Result<PathBuf, Error> {
        let link = self.path.join("socket");
        symlink(target, &link).map_err(cannot("create", &link))?;
        Ok(link)
    }

    pub(crate) fn mirror(&self, tree: &Path) -> Result<PathBuf, Error> {
        let mirror = self.path.join("programs");
        link_or_copy(tree, &mirror).map_err(cannot("copy PostgreSQL to", &mirror))?;
        Ok(mirror)
    }
}

impl Drop for ShortPath {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}

fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    let kind = from.symlink_metadata()?.file_type();
    if kind.is_symlink() {
        return symlink(from.read_link()?, to);
    }
    if kind.is_file() {
        return fs::hard_link(from, to).or_else(|_| fs::copy(from, to).map(drop));
    }
    fs::create_dir(to)?;
    fs::set_permissions(to, Permissions::from_mode(0o755))?;
    from.read_dir()?.try_for_each(|entry| {
        let entry = entry?;
        link_or_copy(&entry.path(), &to.join(entry.file_name()))
    })
}
