//! Stopping on Ctrl-C or a termination signal, without leaving temporary files.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use tempfile::TempDir;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Makes the first Ctrl-C a request to stop, so that no file is left half written. A second exits.
pub fn install_handler() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| {
        if IS_INTERRUPTED.swap(true, Ordering::Relaxed) {
            // Exiting runs no destructors.
            lock_temporary_directories().clear();
            std::process::exit(1);
        }
    })
}

pub fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::Relaxed)
}

fn lock_temporary_directories() -> MutexGuard<'static, Vec<TempDir>> {
    static DIRECTORIES: Mutex<Vec<TempDir>> = Mutex::new(Vec::new());
    DIRECTORIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A temporary directory that is removed when this is dropped, or when a signal ends the program.
pub struct TemporaryDirectory(PathBuf);

impl TemporaryDirectory {
    pub fn new() -> std::io::Result<Self> {
        let directory = tempfile::tempdir()?;
        let path = directory.path().to_owned();
        lock_temporary_directories().push(directory);
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TemporaryDirectory {
    fn drop(&mut self) {
        lock_temporary_directories().retain(|directory| directory.path() != self.0);
    }
}
