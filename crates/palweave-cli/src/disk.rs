//! Input files on disk.

use crate::ffmpeg::Ffmpeg;
use anyhow::{Context, Result, anyhow, ensure};
use palweave::pipeline::{VideoEncoder, select_frame_files};
use palweave_command::{FileSystem, VideoDecoder};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The operating system's file system.
pub struct Disk;

impl FileSystem for Disk {
    fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        fs::read(path).map_err(|cause| {
            let hint = match cause.kind() {
                ErrorKind::NotFound if path.to_string_lossy().contains(['*', '?']) => {
                    "the wildcard matched nothing"
                }
                ErrorKind::NotFound => "check the name",
                _ => "give a file that can be read",
            };
            anyhow!("{}: {cause}; {hint}", path.display())
        })
    }

    fn list_frame_files(&self, path: &Path) -> Result<Option<Vec<PathBuf>>> {
        if !path.is_dir() {
            return Ok(None);
        }
        let entries =
            fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let entries: Vec<PathBuf> = entries.with_context(|| path.display().to_string())?;
        let files = select_frame_files(entries.into_iter().filter(|entry| entry.is_file()));
        ensure!(
            !files.is_empty(),
            "{}: the directory holds no pictures; give a directory of numbered frames",
            path.display()
        );
        Ok(Some(files))
    }

    fn get_version(&self, path: &Path) -> u64 {
        let mut hasher = DefaultHasher::new();
        for file in self
            .list_frame_files(path)
            .ok()
            .flatten()
            .unwrap_or(vec![path.into()])
        {
            let metadata = fs::metadata(&file).ok();
            (
                file,
                metadata.map(|metadata| (metadata.len(), metadata.modified().ok())),
            )
                .hash(&mut hasher);
        }
        hasher.finish()
    }

    fn get_video_decoder(&self, path: &Path) -> Option<&dyn VideoDecoder> {
        path.is_file().then_some(&Ffmpeg)
    }

    fn get_video_encoder(&self) -> Option<Arc<dyn VideoEncoder>> {
        Some(Arc::new(Ffmpeg))
    }
}
