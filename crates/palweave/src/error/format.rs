//! Errors of the file readers and writers. A damaged file is an [`Error::Damaged`](super::Error).

use super::ErrorKind;
use crate::geometry::Size;

/// A file or scene that a reader or writer does not support.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    #[error("{format} has no hold-and-modify mode; save the scene as .iff, and convert that")]
    HamUnsupported { format: &'static str },
    #[error("a scene cannot be written as {format}; use gif or apng")]
    SceneUnsupported { format: &'static str },
    #[error("a palette cannot be written as {format}; use gpl, jasc, act or hex")]
    PaletteUnsupported { format: &'static str },
    #[error("{frame_count} true-colour frames cannot be written as {format}; use gif or apng")]
    FramesUnsupported {
        format: &'static str,
        frame_count: usize,
    },
    #[error("cannot encode the {format} file: {cause}")]
    EncodingFailed { format: &'static str, cause: String },
    #[error("no tag is called {tag:?}; it has {}", format_tags(available_tags))]
    UnknownTag {
        tag: String,
        available_tags: Vec<String>,
    },
    #[error(
        "this format holds 16 entries at 320x200, not {entry_count} at {size}; make it for the st or ste target"
    )]
    AtariScreenExceeded { entry_count: usize, size: Size },
    #[error("the raw file's {pixel_count} pixels match no known screen size; give the raw width")]
    UnknownRawWidth { pixel_count: usize },
    #[error("the raw file's {pixel_count} pixels do not fill rows of {width}; check the raw width")]
    RawWidthMismatch { pixel_count: usize, width: usize },
    #[error("a raw file has no palette; put a .pal file of the same name beside it")]
    MissingRawPalette,
    #[error(
        "this FLIC has {bits_per_pixel} bits a pixel and only 8 are read; convert it with ffmpeg"
    )]
    UnsupportedFlicDepth { bits_per_pixel: usize },
    #[error("this ANIM has {plane_count} planes and at most 8 are read; convert it with ffmpeg")]
    UnsupportedAnimDepth { plane_count: usize },
    #[error(
        "this ANIM uses compression method {method} and only 5 is read; convert it with ffmpeg"
    )]
    UnsupportedAnimMethod { method: u8 },
    #[error(
        "this scene is in format version {version} and this palweave reads version {supported_version}; upgrade palweave"
    )]
    UnsupportedSceneVersion {
        version: u32,
        supported_version: u32,
    },
    #[error("this format holds 256 colours, not {color_count}; use .gpl or .hex")]
    TooManyColors { color_count: usize },
}

impl FormatError {
    #[allow(clippy::unused_self, reason = "every error enum has this method")]
    pub(super) fn kind(&self) -> ErrorKind {
        ErrorKind::Unsupported
    }

    /// Wraps the error of a third-party encoder.
    pub(crate) fn from_encoder(format: &'static str, cause: impl std::fmt::Display) -> Self {
        Self::EncodingFailed {
            format,
            cause: cause.to_string(),
        }
    }
}

/// Formats tag names as a quoted, comma-separated list, or as "none".
fn format_tags(tags: &[String]) -> String {
    if tags.is_empty() {
        return "none".into();
    }
    let quoted: Vec<_> = tags.iter().map(|tag| format!("{tag:?}")).collect();
    quoted.join(", ")
}
