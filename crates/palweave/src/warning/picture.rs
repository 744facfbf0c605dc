//! Warnings from resizing.

use crate::geometry::Size;
use std::ops::Range;

/// A warning about pictures or frames.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PictureWarning {
    #[error("{} fitted from {source_size} to {size}", describe_pictures(indices))]
    Resized {
        indices: Range<usize>,
        source_size: Size,
        size: Size,
    },
}

fn describe_pictures(indices: &Range<usize>) -> String {
    match indices.len() {
        1 => format!("picture {} was", indices.end),
        _ => format!("pictures {} to {} were", indices.start + 1, indices.end),
    }
}
