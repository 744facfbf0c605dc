//! Errors in a scene's data.

use super::ErrorKind;

/// A rule of [`Scene::new`](crate::Scene::new) that the data breaks.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SceneError {
    #[error("no variant is called {name:?}; use {}, a number from 1, or a time such as 18:30", known_names.join(", "))]
    UnknownVariant {
        name: String,
        known_names: Vec<String>,
    },
    #[error("variant {name:?} names palette {index} but there are {palette_count}, counted from 0")]
    VariantOutOfRange {
        name: String,
        index: usize,
        palette_count: usize,
    },
    #[error("two variants are set to {:02}:{:02}; give each time of day once", seconds / 3600, seconds / 60 % 60)]
    DuplicateTimeOfDay { seconds: u32 },
    #[error(
        "asset {name:?} has a rectangle outside the bitmap, a frame without duration or a tag past its frames"
    )]
    InvalidAsset { name: String },
    #[error("a scene needs a palette of at least one colour")]
    EmptyPalette,
    #[error(
        "palette {index} has {entry_count} colours but the first has {expected_count}; make them equal"
    )]
    PaletteLengthMismatch {
        index: usize,
        entry_count: usize,
        expected_count: usize,
    },
    #[error("the bitmap uses index {index} but only {index_count} exist; lengthen the palette")]
    IndexOutOfRange { index: usize, index_count: usize },
    #[error("{parameter} of {seconds} s is not between 0 and {max_seconds} s")]
    DurationOutOfRange {
        parameter: &'static str,
        seconds: f64,
        max_seconds: f64,
    },
    #[error("the timeline needs at least one key")]
    EmptyTimeline,
    #[error("the timeline names palette {index} but there are {palette_count}, counted from 0")]
    UnknownPalette { index: usize, palette_count: usize },
    #[error("the timeline lasts no time; give it a hold or a fade")]
    ZeroDuration,
    #[error("a range has {cell_count} cells; it may have 1 to 256")]
    RangeLength { cell_count: usize },
    #[error("a range has a rate of {rate} steps a second; it may have 0 to 1000")]
    RangeRate { rate: f64 },
    #[error("a range uses entry {entry} but the palette has {entry_count}, counted from 0")]
    RangeEntryOutOfRange { entry: usize, entry_count: usize },
    #[error("blit {index} at {seconds} s follows one at {previous_seconds} s; put them in order")]
    BlitOrder {
        index: usize,
        seconds: f64,
        previous_seconds: f64,
    },
    #[error("blit {index} names cel {cel} but there are {cel_count}, counted from 0")]
    UnknownCel {
        index: usize,
        cel: usize,
        cel_count: usize,
    },
}

impl SceneError {
    pub(super) const KIND: ErrorKind = ErrorKind::InvalidParameter;
}
