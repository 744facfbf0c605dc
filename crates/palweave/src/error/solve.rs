//! Errors from the solver and its options.

use super::ErrorKind;
use crate::{color::Rgba, geometry::Size};

/// An error from the solver and its options. Picture numbers start at 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SolveError {
    #[error("effort {effort} is out of range; use a value from 1 to 9")]
    EffortOutOfRange { effort: u8 },
    #[error("{entry_count} colours are not possible on {target} here; ask for 1 to {max_entries}")]
    EntryCountOutOfRange {
        entry_count: usize,
        max_entries: usize,
        target: &'static str,
    },
    #[error("the list of allowed colours is empty; give at least one colour")]
    NoAllowedColors,
    #[error(
        "entry {entry} is locked but the palette ends at {last_entry}; lock a lower entry or allow more colours"
    )]
    LockOutOfRange { entry: u8, last_entry: usize },
    #[error("entry {entry} is locked to two colours, {first} and {second}; keep one")]
    ConflictingLocks {
        entry: u8,
        first: Rgba,
        second: Rgba,
    },
    #[error(
        "entry {entry} is reserved but the palette ends at {last_entry}; reserve a lower entry"
    )]
    ReservedEntryOutOfRange { entry: u8, last_entry: usize },
    #[error("every entry is reserved; leave some of the {entry_count} for the picture")]
    AllEntriesReserved { entry_count: usize },
    #[error(
        "every entry is transparent or reserved, and the picture is opaque; leave some of the {entry_count} for the picture"
    )]
    NoOpaqueEntries { entry_count: usize },
    #[error("every entry is locked or reserved; leave some of the {entry_count} free to cycle")]
    NoFreeEntries { entry_count: usize },
    #[error("there is no picture; give at least one")]
    NoPictures,
    #[error(
        "picture {picture_number} is {size} but picture 1 is {expected}; resize them to one size"
    )]
    PictureSizeMismatch {
        picture_number: usize,
        size: Size,
        expected: Size,
    },
    #[error("a weight mask is {size} but the pictures are {expected}; resize the mask")]
    WeightSizeMismatch { size: Size, expected: Size },
    #[error(
        "there are weights for picture {picture_number} but only {picture_count} pictures; use a number from 1 to {picture_count}"
    )]
    WeightPictureOutOfRange {
        picture_number: usize,
        picture_count: usize,
    },
}

impl SolveError {
    #[allow(clippy::unused_self, reason = "every error enum has this method")]
    pub(super) fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidParameter
    }
}
