//! Errors from masks and from the flow of pixel art.

use super::ErrorKind;

/// An error from a mask or from the flow of pixel art.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FlowError {
    #[error(
        "the palette has {free_count} free entries and flow needs {required_count}; allow more entries"
    )]
    NotEnoughEntries {
        free_count: usize,
        required_count: usize,
    },
    #[error("the mask is layer {name:?}, but no input has layers; use an Aseprite file as input")]
    NoLayers { name: String },
    #[error("there is no layer {name:?} for the mask; use one of {}", layer_names.join(", "))]
    UnknownLayer {
        name: String,
        layer_names: Vec<String>,
    },
    #[error("a mask of colours has no picture to select from here; use a mask file")]
    NoPictures,
    #[error("no pixel of the input has a colour of the mask ({colors}); give its exact colours")]
    NoMatchingColors { colors: String },
}

impl FlowError {
    pub(super) const KIND: ErrorKind = ErrorKind::InvalidParameter;
}
