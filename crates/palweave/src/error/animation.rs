//! Frame sequences and documents: errors.

use super::ErrorKind;

/// An error from frame sequences and documents.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum AnimationError {
    #[error("frame rate {fps} is out of range; use a rate above 0 and at most {max_fps}")]
    InvalidFrameRate { fps: f64, max_fps: f64 },
    #[error("at {fps} frames a second every frame is the same; use a higher frame rate")]
    FrameRateTooLow { fps: f64 },
    #[error("this is a palette with no picture; give a picture")]
    PaletteWithoutPicture,
}

impl AnimationError {
    pub(super) fn kind(&self) -> ErrorKind {
        match self {
            Self::InvalidFrameRate { .. } | Self::FrameRateTooLow { .. } => {
                ErrorKind::InvalidParameter
            }
            Self::PaletteWithoutPicture => ErrorKind::Unsupported,
        }
    }
}
