//! Warnings from the generators, layers and HAM.

use crate::geometry::Size;

/// A warning from an effect other than weave, cycle and flow.
///
/// `*_index` fields count from 0. Messages count layers and sprites from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum EffectWarning {
    #[error("HAM has no transparency, so the picture was put over black")]
    HamAlphaRemoved,
    #[error(
        "HAM cannot blend, so sprite {} shows only the pixels that are at least half opaque",
        sprite_index + 1
    )]
    SpriteAlphaThresholded { sprite_index: usize },
    #[error("no pixel of layer {} has its transparent colour", layer_index + 1)]
    UnusedColorKey { layer_index: usize },
    #[error(
        "layer {} cannot keep its entries in {bit_count} bits, so its ranges do not cycle",
        layer_index + 1
    )]
    LayerRangesDropped { layer_index: usize, bit_count: u8 },
    #[error("the result is approximate, because a limit of {max_ranges} ranges is too low")]
    ApproximatedWithRanges { max_ranges: usize },
    #[error(
        "{entry_count} entries are too few to show this with ranges, so each step has a palette"
    )]
    ApproximatedWithPalettes { entry_count: usize },
    #[error(
        "the tile moves {pixels_per_step} pixels a step; a smaller tile or one with fewer colours \
         scrolls more smoothly"
    )]
    CoarseScroll { pixels_per_step: usize },
    #[error("{step_count} steps show only the first {step_count} of {pose_count} poses")]
    PosesDropped {
        step_count: usize,
        pose_count: usize,
    },
    #[error("the tile was scaled from {from} to {to} to fit the palette")]
    TileScaled { from: Size, to: Size },
}
