//! Errors in grading and packing.

use super::kind::ErrorKind;
use crate::color::Rgba;
use crate::geometry::Size;

/// An error from adding variants to a scene, or from making a pack.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GradeError {
    #[error(
        "a hold-and-modify picture cannot have variants, since most of its pixels take no colour from the palette; grade the picture before encoding it"
    )]
    NotIndexed,
    #[error("the glow mask is {mask_size} but the scene is {size}; resize it first")]
    MaskSizeMismatch { mask_size: Size, size: Size },
    #[error("a tint's amount of {amount} is out of range; use 0 to 1")]
    TintOutOfRange { amount: f32 },
    #[error("no entry is {color} or a shade of it; name a colour of the picture")]
    NoShadeToSwap { color: Rgba },
    #[error(
        "the scene or its reference picture is wholly transparent, so it has no light to compare; give a visible picture"
    )]
    TransparentReference,
    #[error(
        "the repainted copy is {size}, and neither the scene nor an asset has that size; repaint it without resizing"
    )]
    RepaintSizeMismatch { size: Size },
    #[error("two inputs are called {name:?}, and an asset is named after its file; rename one")]
    DuplicateAssetName { name: String },
    #[error(
        "a pack keeps each asset's size, so it cannot be resized or cropped to {size}; resize the assets before packing"
    )]
    PackResized { size: Size },
}

impl GradeError {
    pub(super) const KIND: ErrorKind = ErrorKind::InvalidParameter;
}
