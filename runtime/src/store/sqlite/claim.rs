//! Keeps a second agent off a file.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

pub(super) use self::itself::FileLock;
use crate::{Error, Result};

/// A lock on a file beside the store, which ends with the process at the latest. That file is
/// empty, except while the store is being made.
#[derive(Debug)]
pub(super) struct Claim {
    beside: File,
}

impl Claim {
    /// The store need not exist yet.
    pub(super) fn new(path: &Path) -> Result<Self> {
        let mut options = File::options();
        let beside = (options.write(true).create(true).truncate(false))
            .open(path.with_added_extension("lock"))?;
        lock(&beside)?;
        Ok(Self { beside })
    }

    /// Whether an agent began to make the store, and did not finish.
    pub(super) fn is_being_made(path: &Path) -> bool {
        (path.with_added_extension("lock").metadata()).is_ok_and(|it| it.len() > 0)
    }

    pub(super) fn set_being_made(&self, is_so: bool) -> io::Result<()> {
        self.beside.set_len(is_so.into())?;
        self.beside.sync_all()
    }
}

/// Closing is not enough while a child process that is being started shares the descriptor.
impl Drop for Claim {
    fn drop(&mut self) {
        let _ = self.beside.unlock();
    }
}

fn lock(file: &File) -> Result<()> {
    file.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => in_use(),
        TryLockError::Error(error) => error.into(),
    })
}

fn in_use() -> Error {
    Error::with_help(
        "another agent is using it",
        "stop that agent first, or give this one a store of its own. Replicas can share only a PostgreSQL store",
    )
}

/// A lock on the store itself, against an agent that comes to it by another name.
#[cfg(target_os = "linux")]
mod itself {
    use std::fs::File;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;
    use std::sync::{Arc, Mutex};

    use crate::Result;

    /// A device and an inode.
    type FileId = (u64, u64);

    /// Closing a file cancels all the locks that SQLite holds on it in this process, so each stays
    /// open until it has been deleted.
    static FILES: Mutex<Vec<(FileId, Arc<File>)>> = Mutex::new(Vec::new());

    #[derive(Debug)]
    pub(crate) struct FileLock(Arc<File>);

    impl FileLock {
        pub(crate) fn new(path: &Path) -> Result<Self> {
            let (mut files, metadata) = (crate::sync::lock(&FILES), path.metadata()?);
            files.retain(|(_, file)| file.metadata().is_ok_and(|it| it.nlink() > 0));
            let id = (metadata.dev(), metadata.ino());
            let place = (files.iter().position(|it| it.0 == id)).unwrap_or(files.len());
            if place == files.len() {
                files.push((id, Arc::new(File::open(path)?)));
            }
            let file = &files[place].1;
            if Arc::strong_count(file) > 1 {
                return Err(super::in_use());
            }
            super::lock(file)?;
            Ok(Self(Arc::clone(file)))
        }
    }

    impl Drop for FileLock {
        fn drop(&mut self) {
            let _ = self.0.unlock();
        }
    }
}

/// Elsewhere such a lock would collide with SQLite's own.
#[cfg(not(target_os = "linux"))]
mod itself {
    #[derive(Debug)]
    pub(crate) struct FileLock;

    impl FileLock {
        #[expect(clippy::unnecessary_wraps, reason = "it can fail on Linux")]
        pub(crate) fn new(_: &std::path::Path) -> crate::Result<Self> {
            Ok(Self)
        }
    }
}
