//! The source of a job's input files.

use anyhow::Result;
use palweave::pipeline::{Input, LoadOptions, Pipeline, VideoEncoder};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Extensions of files that go straight to the [`VideoDecoder`], without being read into memory.
const VIDEO_EXTENSIONS: [&str; 12] = [
    "mp4", "m4v", "mov", "webm", "mkv", "avi", "mpg", "mpeg", "ogv", "wmv", "flv", "y4m",
];

/// The disk, or the editor's uploads.
pub trait FileSystem: Send + Sync {
    /// The contents of the file at `path`.
    fn read_file(&self, path: &Path) -> Result<Vec<u8>>;

    /// The pictures in the directory `path`, in natural order; `None` if it is not a directory.
    fn list_frame_files(&self, path: &Path) -> Result<Option<Vec<PathBuf>>>;

    /// A number that changes whenever the file or directory at `path` does.
    fn get_version(&self, path: &Path) -> u64;

    /// The decoder that can open `path` as a video, if there is one.
    fn get_video_decoder(&self, _path: &Path) -> Option<&dyn VideoDecoder> {
        None
    }

    /// The encoder for video outputs, if there is one.
    fn get_video_encoder(&self) -> Option<Arc<dyn VideoEncoder>> {
        None
    }
}

/// A video decoder, such as an installed ffmpeg.
pub trait VideoDecoder: Sync {
    /// Whether the content of `path` is a video.
    fn is_video(&self, path: &Path) -> bool;

    /// Decodes `path` through [`Pipeline::load_video`].
    fn decode_video(
        &self,
        pipeline: &Pipeline,
        path: &Path,
        options: &LoadOptions,
        should_fit: bool,
    ) -> Result<Input>;
}

pub(crate) fn has_video_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    VIDEO_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}
