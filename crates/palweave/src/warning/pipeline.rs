//! Warnings from loading, fitting and converting.

use crate::geometry::Size;
use std::ops::Range;

/// A warning from a [`Pipeline`](crate::pipeline::Pipeline).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PipelineWarning {
    #[error("it is used as a still picture, without its cycling")]
    RangesIgnored,
    #[error("the loop is frames {} to {} of {frame_count}", frames.start + 1, frames.end)]
    LoopSelected {
        frames: Range<usize>,
        frame_count: usize,
    },
    #[error("the clip jumps where it starts again")]
    LoopHasSeam,
    #[error("only the first frame flows; cycle plays a whole animation")]
    OnlyFirstFrameFlows,
    #[error("it is animated, and only its first frame was used")]
    OnlyFirstFrameUsed,
    #[error("only the first frame is used in formats that hold one picture")]
    SinglePictureFormat,
    #[error("a layer was fitted from {source_size} to {size}")]
    LayerResized { source_size: Size, size: Size },
    #[error("two pictures look better woven; try weave")]
    TwoPictureSlideshow,
    #[error(
        "an end of the fade has {color_count} colours, so entries from there on keep their own"
    )]
    ShortFadePalette { color_count: usize },
    #[error("the palette has few in-between colours")]
    FewInBetweenColors,
    #[error("the unused entries after the first {entry_count} were left out")]
    UnusedEntriesDropped { entry_count: usize },
    #[error("entries merged into their nearest, to fit the palette: {entry_count}")]
    EntriesMerged { entry_count: usize },
    #[error("ranges shortened or stopped, to fit the palette: {range_count}")]
    RangesReduced { range_count: usize },
    #[error("ranges at rest that were left out with their entries: {range_count}")]
    RestingRangesDropped { range_count: usize },
    #[error(
        "{target} has no partial or changing transparency, so each entry became opaque or transparent"
    )]
    AlphaRounded { target: &'static str },
    #[error("{} has no effect: {}", .0.name(), .0.reason())]
    UnusedOption(UnusedOption),
    #[error("the hold-and-modify picture was encoded again, which is not exact")]
    HamEncodedAgain,
    #[error("colours were rounded to the levels of {target}")]
    ColorsRounded { target: &'static str },
    #[error("the ranges became a palette for each step; cycle makes new ranges")]
    RangesExpanded,
    #[error("the colours were reduced to {entry_count} entries, which is not exact")]
    ColorsReduced { entry_count: usize },
    #[error("the frames were woven into one bitmap of {entry_count} entries, which is not exact")]
    FramesWoven { entry_count: usize },
    #[error("video needs even sides, so a black edge was added to {size}")]
    VideoPadded { size: Size },
}

/// An option that was set, but has no effect on the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnusedOption {
    Tag,
    Variant,
    RawWidth,
    From,
    To,
    Hold,
    Fade,
    Repeat,
    Blend,
    Speed,
    Scale,
    WritesPerFrame,
}

impl UnusedOption {
    /// The option's name, in lower case with hyphens.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tag => "tag",
            Self::Variant => "variant",
            Self::RawWidth => "raw-width",
            Self::From => "from",
            Self::To => "to",
            Self::Hold => "hold",
            Self::Fade => "fade",
            Self::Repeat => "repeat",
            Self::Blend => "blend",
            Self::Speed => "speed",
            Self::Scale => "scale",
            Self::WritesPerFrame => "vga-writes",
        }
    }

    fn reason(self) -> &'static str {
        match self {
            Self::Variant => "the input has one palette",
            Self::Tag => "only Aseprite files have tags",
            Self::RawWidth => "only .raw files need a width",
            Self::From | Self::To => "the input is not animated",
            Self::Hold | Self::Fade | Self::Repeat => "the scene has one palette",
            Self::Blend | Self::Speed => "the input has no range that moves",
            Self::Scale => "no output is a preview",
            Self::WritesPerFrame => "no output is a program or its data",
        }
    }
}
