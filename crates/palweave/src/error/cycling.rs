//! Errors from the cycle and flow effects.

use super::ErrorKind;
use crate::geometry::Size;

/// An error from the cycle and flow effects. Mask numbers start at 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CyclingError {
    #[error("one picture is not a loop; give an animation, or make a still picture flow")]
    SingleFrame,
    #[error("motion {motion} is out of range; use a value from 0 to 1")]
    MotionOutOfRange { motion: f32 },
    #[error("there is no flow region; give at least one mask")]
    NoRegions,
    #[error("mask {mask_number} is {size} but the picture is {expected}; resize the mask")]
    MaskSizeMismatch {
        mask_number: usize,
        size: Size,
        expected: Size,
    },
    #[error("mask {mask_number} is empty; paint what should flow in white")]
    EmptyMask { mask_number: usize },
    #[error(
        "the speed of mask {mask_number} is {speed}; use a finite number of pixels a second above 0"
    )]
    SpeedOutOfRange { mask_number: usize, speed: f64 },
    #[error("a flow map is {size} but the picture is {expected}; resize the map")]
    FlowMapSizeMismatch { size: Size, expected: Size },
    #[error(
        "a scene with {palette_count} palettes cannot keep its indices while it flows; make a new palette"
    )]
    MultiplePalettes { palette_count: usize },
    #[error(
        "a HAM scene, or one whose bitmap changes, cannot keep its indices while it flows; make a new palette"
    )]
    NotStaticIndexedBitmap,
    #[error(
        "the picture uses entry {entry} but the palette ends at {last_entry}; make a new palette"
    )]
    EntryOutOfRange { entry: u8, last_entry: usize },
    #[error(
        "the pixels outside the masks leave {free_count} entries free and flow needs {required_count}; free some, or make a new palette"
    )]
    NotEnoughFreeEntries {
        free_count: usize,
        required_count: usize,
    },
}

impl CyclingError {
    /// Whether flow would succeed on the rendered picture, with a new palette. The message of
    /// such an error ends in "make a new palette".
    pub fn needs_new_palette(&self) -> bool {
        matches!(
            self,
            Self::MultiplePalettes { .. }
                | Self::NotStaticIndexedBitmap
                | Self::EntryOutOfRange { .. }
                | Self::NotEnoughFreeEntries { .. }
        )
    }

    #[allow(clippy::unused_self, reason = "every error enum has this method")]
    pub(super) fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidParameter
    }
}
