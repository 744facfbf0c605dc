//! Warnings of the file readers and writers.

use crate::geometry::Size;

/// Data that a reader or writer dropped, approximated or reinterpreted.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatWarning {
    // Readers.
    #[error("no tag was chosen from {}, so every frame is used", tags.iter().map(|tag| format!("{tag:?}")).collect::<Vec<_>>().join(", "))]
    NoTagSelected { tags: Vec<String> },
    #[error("its colour profile cannot be used ({cause}), so it is ignored")]
    UnusableColorProfile { cause: String },
    #[error("its palettes have different ranges; those of the first are used")]
    PerPaletteRangesIgnored,
    #[error("only the first mode is read, without its overlays")]
    ModesAndOverlaysIgnored,
    #[error("it is read as true-colour frames, so its ranges do not cycle")]
    RangesLostInTrueColor,
    #[error("its mask is a Deluxe Paint stencil, which is not transparency and is left out")]
    StencilIgnored,
    #[error("it is marked half-brite but drawn with 64 colours of its own, which are used")]
    HalfBriteFlagIgnored,
    #[error("its CMYK colours have no colour profile, so they are approximate")]
    CmykApproximated,
    #[error("the pixel data of frame {frame_number} ends early, so the rest of it is not drawn")]
    FrameIncomplete { frame_number: usize },

    // Writers.
    #[error("this format leaves out every palette but the first; a .json scene keeps it")]
    PalettesDropped,
    #[error("this format leaves out the cycling; a .json scene keeps it")]
    CyclingDropped,
    #[error("this format leaves out every change to the bitmap; a .json scene keeps it")]
    BlitSequenceDropped,
    #[error("this format leaves out transparency; a .json scene keeps it")]
    TransparencyDropped,
    #[error("this format leaves out partial transparency; a .json scene keeps it")]
    PartialTransparencyDropped,
    #[error("this format leaves out the timing; a .json scene keeps it")]
    TimingDropped,
    #[error(
        "{dropped_count} of {range_count} ranges left out: this format holds at most {max_ranges}, within entries 0 to {max_entry}"
    )]
    RangesDropped {
        dropped_count: usize,
        range_count: usize,
        max_ranges: usize,
        max_entry: u8,
    },
    #[error("this format leaves out ranges whose entries are not consecutive")]
    ScatteredRangesDropped,
    #[error("a scattered range holds at most 255 entries, so its last entry does not cycle")]
    ScatteredRangeTruncated,
    #[error("this format has no ping-pong or sine motion, so those ranges run forward")]
    PingPongDropped,
    #[error("this format's ping-pong is one step ahead on the way back; a .json scene keeps it")]
    PingPongShifted,
    #[error("this format does not store blending, so the ranges move in steps")]
    BlendingDropped,
    #[error("speeds changed by up to {:.1}% to fit this format's steps", max_relative_error * 100.0)]
    RatesRounded { max_relative_error: f64 },
    #[error("this format loops without end; .gif, .apng and a .json scene keep the play count")]
    AlwaysLoops,
    #[error("this format plays at most {max_count} times")]
    PlayCountClamped { max_count: u32 },
    #[error("this format leaves out the pixel aspect; .png, .iff and a .json scene keep it")]
    PixelAspectDropped,
    #[error("the hires or interlaced screen mode is left out; a .json scene keeps it")]
    ScreenModeDropped,
    #[error("this format leaves out the tags; .aseprite and a .json scene keep them")]
    TagsDropped,
    #[error("this format flattens the layers; .aseprite and a .json scene keep them")]
    LayersDropped,
    #[error("this format's timeline is a day, so {duration:.2} s were spread over one")]
    TimelineScaledToDay { duration: f64 },
    #[error("the picture was padded from {size} to {padded_size} with entry 0")]
    PicturePadded { size: Size, padded_size: Size },
    #[error("this format does not store its size, which is {size}")]
    SizeNotStored { size: Size },
    #[error("this format leaves out the unused entries after the first {max_entries}")]
    UnusedEntriesDropped { max_entries: usize },
    #[error("colours were rounded to {bits_per_channel} bits a channel")]
    ColorsRounded { bits_per_channel: u32 },
    #[error("no colour uses the STE's extra bit, so it shows a little brighter as an ST picture")]
    SteBitUnused,
    #[error("a GIF shows 256 colours a frame, so some were reduced; .apng is exact")]
    GifFramesQuantized,
    #[error("this format has one transparent entry, so the others are opaque")]
    ExtraTransparentEntriesDropped,
    #[error("PNG has no hold-and-modify mode, so this is in true colour")]
    HamWrittenAsTrueColor,
}
