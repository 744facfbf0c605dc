//! Errors in loading inputs and encoding outputs.

use super::ErrorKind;

/// An error from a [`Pipeline`](crate::pipeline::Pipeline).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PipelineError {
    #[error("the file is empty; save or copy it again")]
    EmptyFile,
    #[error(
        "the picture has more than {max_count} colours, too many for a palette; give a palette file or a swatch picture"
    )]
    TooManySwatches { max_count: usize },
    #[error(
        "no frame shows in the time range that starts at {from} s; it lasts {duration:.2} s, so choose a range inside that"
    )]
    EmptyTimeRange { from: f64, duration: f64 },
    #[error("the video has no frame in the time range; choose a range inside it")]
    EmptyVideoRange,
    #[error("no format is written with the extension {extension:?}; use one of .{}", known.join(" ."))]
    UnknownExtension {
        extension: String,
        known: Vec<&'static str>,
    },
    #[error("{format} files hold no tables; tables go in a .bin, .h, .s, .asm or .rs file")]
    TablesInPictureFormat { format: &'static str },
    #[error("{format} needs a video encoder, and none is available here; write GIF or APNG")]
    NoVideoEncoder { format: &'static str },
    #[error("{format} files hold no true colour; use .png, or convert")]
    NoTrueColor { format: &'static str },
    #[error("its bitmap changes, so it keeps its own timing; weave can give it another")]
    FixedTiming,
    #[error("it has no bitmap of indices; convert it to a scene first")]
    NotIndexed,
    #[error(
        "filling free entries makes new colours, which a list of allowed colours rules out; choose one of the two"
    )]
    FillWithAllowedColors,
}

impl PipelineError {
    pub(super) fn kind(&self) -> ErrorKind {
        match self {
            Self::EmptyFile | Self::TooManySwatches { .. } | Self::NotIndexed => {
                ErrorKind::InvalidData
            }
            Self::NoVideoEncoder { .. } => ErrorKind::Unsupported,
            _ => ErrorKind::InvalidParameter,
        }
    }
}
