//! Machine, engine and web exports: warnings.

use crate::Size;

/// A warning from machine, engine and web exports.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ExportWarning {
    #[error(
        "the scene plays on {target}, {}",
        if *is_rounded { "with its colours rounded" } else { "unchanged" }
    )]
    TargetChanged {
        target: &'static str,
        is_rounded: bool,
    },
    #[error(
        "the busiest frame takes about {blank_count:.1} vertical blanks on {model}, which will \
         slow down there"
    )]
    FrameOverrun {
        blank_count: f64,
        model: &'static str,
    },
    #[error(
        "up to {change_count} colours change at once and {max_write_count} are written per \
         retrace, so the rest are late; raise the VGA writes for a fast card or an emulator"
    )]
    PaletteWritesDelayed {
        change_count: usize,
        max_write_count: usize,
    },
    #[error(
        "a real Game Boy Advance starts only a ROM whose header has Nintendo's logo, which is left \
         empty; emulators do not need it, but run a header fixer such as gbafix before flashing"
    )]
    GbaLogoMissing,
    #[error("mode 13h has one page, so moving pixels may tear")]
    SinglePageTearing,
    #[error(
        "the tiny starfield draws its own 12 stars on four planes, and contains none of the scene"
    )]
    StarfieldIgnoresScene,
    #[error(
        "the reel table was left out, because the scene changes too many times to store; shorten \
         its loop, or do not blend ranges during a long fade"
    )]
    ReelOmitted,
    #[error(
        "the scene fades between more than {max_pair_count} pairs of colours; the player rounds \
         the rest to the nearest level"
    )]
    FadePathsOmitted { max_pair_count: usize },
    #[error("the bitmap changes, so the index texture holds {bitmap_count} bitmaps in {size}")]
    BitmapAtlas { bitmap_count: usize, size: Size },
    #[error("show the {row_count} palette rows at {rate:.4} a second")]
    PaletteRowRate { row_count: usize, rate: f64 },
    #[error("show the {row_count} cycle rows at {rate:.4} a second")]
    CycleRowRate { row_count: usize, rate: f64 },
}
