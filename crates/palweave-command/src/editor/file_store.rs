//! The only files that the editor can read: the watched files from its command line, and uploads.

use crate::file_system::{FileSystem, VideoDecoder, has_video_extension};
use anyhow::{Context, Result, bail};
use palweave::pipeline::{VideoEncoder, select_frame_files};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The maximum size of one upload.
pub const MAX_UPLOAD_BYTES: usize = 64 << 20;
/// The maximum size of all uploads, which are kept in memory.
const MAX_TOTAL_UPLOAD_BYTES: usize = 1 << 30;

/// The files that the editor can read.
pub struct FileStore {
    disk: Box<dyn FileSystem>,
    /// The files and directories from the command line, in order.
    watched_names: Vec<String>,
    files: Mutex<BTreeMap<String, StoredFile>>,
}

enum StoredFile {
    Disk(PathBuf),
    Upload { bytes: Vec<u8>, version: u64 },
}

/// The name by which the page refers to `path`.
pub fn to_name(path: &Path) -> String {
    path.display().to_string()
}

/// Prefixes `./` to a `name` that a command line would parse as a flag or a flag file.
fn escape_name(name: String) -> String {
    if name.starts_with(['-', '@']) {
        format!("./{name}")
    } else {
        name
    }
}

impl FileStore {
    /// A store that exposes only `paths` of `disk`. Fails if one of them cannot be read.
    pub fn new(disk: Box<dyn FileSystem>, paths: &[PathBuf]) -> Result<Self> {
        let (mut watched_names, mut files) = (Vec::new(), BTreeMap::new());
        for path in paths {
            let is_video = has_video_extension(path) && disk.get_video_decoder(path).is_some();
            if !is_video && disk.list_frame_files(path)?.is_none() {
                disk.read_file(path)?;
            }
            let name = escape_name(to_name(path));
            watched_names.push(name.clone());
            files.insert(name, StoredFile::Disk(path.clone()));
        }
        Ok(Self {
            disk,
            watched_names,
            files: Mutex::new(files),
        })
    }

    pub(super) fn watched_names(&self) -> &[String] {
        &self.watched_names
    }

    fn lock_files(&self) -> MutexGuard<'_, BTreeMap<String, StoredFile>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The disk path of the watched file `path`; `None` for any other file.
    fn find_disk_path(&self, path: &Path) -> Option<PathBuf> {
        match self.lock_files().get(&to_name(path)) {
            Some(StoredFile::Disk(disk_path)) => Some(disk_path.clone()),
            _ => None,
        }
    }

    fn list_uploaded_frames(&self, directory: &Path) -> Option<Vec<PathBuf>> {
        let files = self.lock_files();
        let uploads = files
            .iter()
            .filter(|(_, file)| matches!(file, StoredFile::Upload { .. }));
        let paths = uploads.map(|(name, _)| PathBuf::from(name));
        let frames = select_frame_files(paths.filter(|path| path.parent() == Some(directory)));
        Some(frames).filter(|frames| !frames.is_empty())
    }

    /// Stores `bytes` and returns their name: `requested_name`, with a numeric suffix if a different
    /// file has it. With `should_replace`, an earlier upload of that name is overwritten instead.
    pub(super) fn add_upload(
        &self,
        requested_name: &str,
        bytes: &[u8],
        should_replace: bool,
    ) -> Result<String> {
        let base_name = escape_name(requested_name.into());
        let (stem, extension) = base_name.split_at(base_name.rfind('.').unwrap_or(base_name.len()));
        let is_same_on_disk = |path: &Path| {
            self.disk
                .read_file(path)
                .is_ok_and(|stored| stored == bytes)
        };
        let mut files = self.lock_files();
        let mut name = base_name.clone();
        for suffix in 2.. {
            match files.get(&name) {
                None => break,
                Some(StoredFile::Upload { bytes: stored, .. })
                    if should_replace || stored == bytes =>
                {
                    break;
                }
                Some(StoredFile::Disk(path)) if !should_replace && is_same_on_disk(path) => {
                    return Ok(name);
                }
                Some(_) => name = format!("{stem}-{suffix}{extension}"),
            }
        }
        let other_sizes = files.iter().map(|(other_name, file)| match file {
            StoredFile::Upload { bytes, .. } if *other_name != name => bytes.len(),
            _ => 0,
        });
        if other_sizes.sum::<usize>() + bytes.len() > MAX_TOTAL_UPLOAD_BYTES {
            bail!(
                "{name}: the uploads are over the limit of {} MB; save the work and start again",
                MAX_TOTAL_UPLOAD_BYTES >> 20
            );
        }
        let upload = StoredFile::Upload {
            bytes: bytes.to_vec(),
            version: BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes),
        };
        files.insert(name.clone(), upload);
        Ok(name)
    }
}

impl FileSystem for FileStore {
    fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        let name = to_name(path);
        if let Some(StoredFile::Upload { bytes, .. }) = self.lock_files().get(&name) {
            return Ok(bytes.clone());
        }
        let disk_path = (self.find_disk_path(path))
            .with_context(|| format!("{name}: the editor has no such file; drop it on the page"))?;
        self.disk.read_file(&disk_path)
    }

    fn list_frame_files(&self, path: &Path) -> Result<Option<Vec<PathBuf>>> {
        let Some(disk_path) = self.find_disk_path(path) else {
            return Ok(self.list_uploaded_frames(path));
        };
        let frame_paths = self.disk.list_frame_files(&disk_path)?;
        // The pictures in a watched directory are readable too.
        let frames = frame_paths.iter().flatten();
        (self.lock_files())
            .extend(frames.map(|frame| (to_name(frame), StoredFile::Disk(frame.clone()))));
        Ok(frame_paths)
    }

    fn get_version(&self, path: &Path) -> u64 {
        if let Some(StoredFile::Upload { version, .. }) = self.lock_files().get(&to_name(path)) {
            return *version;
        }
        (self.find_disk_path(path)).map_or(0, |disk_path| self.disk.get_version(&disk_path))
    }

    fn get_video_decoder(&self, path: &Path) -> Option<&dyn VideoDecoder> {
        self.disk.get_video_decoder(&self.find_disk_path(path)?)
    }

    fn get_video_encoder(&self) -> Option<Arc<dyn VideoEncoder>> {
        self.disk.get_video_encoder()
    }
}
