//! Errors in pictures and frames.

use super::ErrorKind;
use crate::geometry::Size;

/// An invalid picture or sequence of frames.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PictureError {
    #[error("size {size} needs {} pixels, not {pixel_count}", size.area())]
    PixelCountMismatch { size: Size, pixel_count: usize },
    #[error("there is no picture; give at least one")]
    NoPictures,
    #[error("picture {} is {size} but the first is {first_size}; resize them to one size", index + 1)]
    SizeMismatch {
        index: usize,
        size: Size,
        first_size: Size,
    },
    #[error("frame {} has a duration of {seconds} s; make it more than 0", index + 1)]
    InvalidDuration { index: usize, seconds: f64 },
    #[error(
        "a sheet of {size} does not divide into cells of {cell}; give the size of one cell, and any margin and spacing"
    )]
    SheetCellMismatch { size: Size, cell: Size },
}

impl PictureError {
    pub(super) const KIND: ErrorKind = ErrorKind::InvalidParameter;
}
