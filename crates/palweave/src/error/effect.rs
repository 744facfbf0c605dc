//! Errors from the generators, layers, slideshows, fades, smoothing, retouching and HAM.

use super::ErrorKind;
use crate::color::Rgba;
use crate::geometry::Size;

/// An error from an effect other than weave, cycle and flow.
///
/// `*_index` fields count from 0. Messages count layers, sprites, pictures, palettes and ranges
/// from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum EffectError {
    #[error("the {parameter} is {value}; ask for {min} to {max}")]
    ParameterOutOfRange {
        parameter: &'static str,
        value: usize,
        min: usize,
        max: usize,
    },
    #[error("the {input} is {size} but must be {expected}; resize it first")]
    SizeMismatch {
        input: &'static str,
        size: Size,
        expected: Size,
    },
    #[error("there is no entry {entry}; use an entry below the palette's length of {entry_count}")]
    NoSuchEntry { entry: u8, entry_count: usize },

    #[error("the path has no points; give one or more, as in 0,40:200,40")]
    EmptyPath,
    #[error("path point {x},{y} is out of range; keep each coordinate from -{max} to {max}")]
    PathPointOutOfRange { x: i32, y: i32, max: i32 },
    #[error("{text:?} is not a path; write it as 0,40:200,40")]
    InvalidPathSyntax { text: String },
    #[error("the speed is {speed} pixels a second; give a finite number")]
    NonFiniteSpeed { speed: f64 },
    #[error("the speed is {speed} pixels a second; give a number above 0")]
    NonPositiveSpeed { speed: f64 },

    #[error(
        "ramps and strokes need a static bitmap of palette indices, and this scene is HAM or has \
         blits; change only its colours and ranges"
    )]
    BitmapNotEditable,
    #[error("there is no range {}; the scene has {range_count}", range_index.saturating_add(1))]
    NoSuchRange {
        range_index: usize,
        range_count: usize,
    },
    #[error(
        "there is no palette {}; the scene has {palette_count}",
        palette_index.saturating_add(1)
    )]
    NoSuchPalette {
        palette_index: usize,
        palette_count: usize,
    },
    #[error("entries {low}-{high} are not two or more in ascending order; write them as 16-31")]
    InvalidEntryBounds { low: u8, high: u8 },
    #[error("the ramp on entries {low}-{high} has no colours; give at least one")]
    EmptyRamp { low: u8, high: u8 },
    #[error("a ramp ends at entry {entry} but {target} has {entry_count}; use lower entries")]
    RampExceedsTarget {
        entry: u8,
        target: &'static str,
        entry_count: usize,
    },
    #[error("the ramps leave no static entry for the pixels of entry {entry}; shorten the ramps")]
    NoStaticEntry { entry: u8 },
    #[error("the stroke's range has no palette entries; choose another range")]
    EmptyStrokeRange,

    #[error("the fade duration is {seconds} seconds; give a duration above 0")]
    InvalidFadeDuration { seconds: f64 },
    #[error(
        "most pixels of a HAM picture take no colour from the palette, so it cannot fade; \
         fade the original picture instead"
    )]
    CannotFadeHam,
    #[error(
        "this scene changes its bitmap in step with its palettes, so it cannot play backwards; \
         let it loop or play once"
    )]
    CannotReverseBlits,
    #[error(
        "range colour {color} is outside the palette, and fading it needs a free entry; \
         use fewer colours or a target with more entries"
    )]
    NoEntryForRangeColor { color: Rgba },
    #[error("{target} has 8 bits a channel, so flicker adds no levels; turn flicker off")]
    RedundantFlicker { target: &'static str },
    #[error(
        "flicker writes entries on every frame, so it cannot keep to {max_writes} writes a step; \
         choose one of the two"
    )]
    FlickerWithWriteLimit { max_writes: usize },
    #[error(
        "{entry_count} entries must change, which {step_count} steps of {max_writes} writes \
         cannot do; allow more steps or writes"
    )]
    TooFewWrites {
        entry_count: usize,
        step_count: usize,
        max_writes: usize,
    },

    #[error(
        "this scene's pixels are HAM values or bit fields of several pictures, so their indices \
         cannot be replaced; smooth the source pictures instead"
    )]
    CannotSmooth,

    #[error("the slideshow's picture count is {picture_count}; give two or more pictures")]
    TooFewSlides { picture_count: usize },
    #[error("the layer count is {layer_count}; give two or more layers")]
    TooFewLayers { layer_count: usize },
    #[error(
        "{picture_count} simultaneous pictures need a bit each, and {entry_count} entries give \
         only {bit_count}; use fewer pictures or more colours"
    )]
    TooFewIndexBits {
        picture_count: usize,
        entry_count: usize,
        bit_count: u8,
    },
    #[error("layer {} has no blend; give it at least one", layer_index + 1)]
    LayerWithoutBlend { layer_index: usize },
    #[error("layer {} has opacity {opacity}; use a value from 0 to 1", layer_index + 1)]
    InvalidOpacity { layer_index: usize, opacity: f32 },
    #[error("layer {} has 0 bits; give it at least one", layer_index + 1)]
    LayerWithoutBits { layer_index: usize },
    #[error("the layers need {required} bits but {target} has {available} here; give them fewer")]
    TooManyLayerBits {
        required: usize,
        available: u8,
        target: &'static str,
    },
    #[error(
        "a blend names entry {entry} of the bottom layer, which has {entry_count} entries; \
         name a lower entry"
    )]
    NoSuchBackdropEntry { entry: u8, entry_count: usize },
    #[error(
        "entry {entry} is locked but the layers make it {color}; lock only entries of the \
         bottom layer, or reserve this one too"
    )]
    LockConflict { entry: usize, color: Rgba },
    #[error(
        "layer {} has no free value in its {bit_count} bits; give it more bits or reserve fewer \
         entries",
        layer_index + 1
    )]
    NoFreeLayerValue { layer_index: usize, bit_count: u8 },

    #[error("{target} has no hold-and-modify mode; use amiga-ocs or amiga-aga")]
    NoHamMode { target: &'static str },
    #[error(
        "the colour cube needs all {required} entries but {free_count} are free; remove the \
         locks, reservations and entry limit, or use the cover palette"
    )]
    TooFewCubeEntries { required: usize, free_count: usize },
    #[error("the sprite list is empty; give at least one sprite")]
    NoSprites,
    #[error(
        "no pixel of sprite {} is at least half opaque, and HAM cannot blend; raise its opacity",
        sprite_index + 1
    )]
    InvisibleSprite { sprite_index: usize },

    #[error("the range limit is 0, so nothing can move; allow at least one range")]
    ZeroRangeLimit,
    #[error("the rate is {rate} steps a second; give a rate above 0 and up to {max}")]
    InvalidRate { rate: f64, max: f64 },
    #[error(
        "the generator needs {required} free entries and has {free_count}; allow more colours, \
         or lock and reserve fewer"
    )]
    TooFewFreeEntries { required: usize, free_count: usize },
    #[error("direction vector ({x}, {y}) has zero or non-finite length; give another direction")]
    InvalidDirection { x: f64, y: f64 },
    #[error(
        "a range of {step_count} steps does not fit {entry_count} entries; ask for fewer steps"
    )]
    RangeTooLong {
        step_count: usize,
        entry_count: usize,
    },
    #[error("the foreground hides everything; make it transparent where the tile is to show")]
    OpaqueForeground,
}

impl EffectError {
    pub(super) fn kind(&self) -> ErrorKind {
        match self {
            Self::BitmapNotEditable
            | Self::CannotFadeHam
            | Self::NoEntryForRangeColor { .. }
            | Self::CannotSmooth => ErrorKind::Unsupported,
            _ => ErrorKind::InvalidParameter,
        }
    }

    /// Checks that `value` is within `bounds`. `parameter` is its name in the message.
    pub(crate) fn check_bounds(
        parameter: &'static str,
        value: usize,
        bounds: std::ops::RangeInclusive<usize>,
    ) -> Result<(), Self> {
        if bounds.contains(&value) {
            return Ok(());
        }
        let (min, max) = bounds.into_inner();
        Err(Self::ParameterOutOfRange {
            parameter,
            value,
            min,
            max,
        })
    }

    /// Checks that the picture or mask named `input` has the `expected` size.
    pub(crate) fn check_size(input: &'static str, size: Size, expected: Size) -> Result<(), Self> {
        if size == expected {
            return Ok(());
        }
        Err(Self::SizeMismatch {
            input,
            size,
            expected,
        })
    }
}
