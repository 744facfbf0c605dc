//! Target machines: errors.

use super::ErrorKind;
use crate::{Rgba, Size};

/// An unknown target, or the reason that a target cannot show a scene unchanged.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    #[error("no target is called {name:?}; use {}", known_names.join(", "))]
    UnknownName {
        name: String,
        known_names: Vec<&'static str>,
    },
    #[error("{target} has no HAM{plane_count} (hold-and-modify) mode; use amiga-aga")]
    NoHamMode {
        target: &'static str,
        plane_count: u8,
    },
    #[error(
        "the scene uses {entry_count} palette entries and {target} has {max_entry_count} in this \
         mode; reduce the colours or choose another target"
    )]
    TooManyEntries {
        target: &'static str,
        entry_count: usize,
        max_entry_count: usize,
    },
    #[error(
        "a palette of {entry_count} colours is longer than the {max_entry_count} entries that \
         {target} has in this mode; shorten it or choose another target"
    )]
    PaletteTooLong {
        target: &'static str,
        entry_count: usize,
        max_entry_count: usize,
    },
    #[error(
        "the scene is {size} and the largest screen of {target} is {screen}; resize or crop it \
         to fit"
    )]
    ScreenTooSmall {
        target: &'static str,
        size: Size,
        screen: Size,
    },
    #[error(
        "entry {entry} has alpha {alpha}, and on {target} an entry is always opaque or always \
         transparent; use the rgb24 target to keep it"
    )]
    UnsupportedAlpha {
        target: &'static str,
        entry: usize,
        alpha: u8,
    },
    #[error("colour {color} is between the levels of {target}; round it or choose another target")]
    ColorBetweenLevels { target: &'static str, color: Rgba },
}

impl TargetError {
    /// Whether changing palette colours alone, with every index kept, resolves the error.
    pub fn is_color_mismatch(&self) -> bool {
        matches!(
            self,
            Self::UnsupportedAlpha { .. } | Self::ColorBetweenLevels { .. }
        )
    }

    #[expect(clippy::unused_self, reason = "every variant has the same kind")]
    pub(super) fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidParameter
    }
}
