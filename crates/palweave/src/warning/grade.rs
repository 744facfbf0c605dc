//! Warnings from grading and packing.

/// A warning from adding variants to a scene, or from making a pack.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GradeWarning {
    #[error(
        "entries that glowing and ordinary pixels still share, for lack of free ones: {entry_count}; each follows most of its pixels"
    )]
    GlowEntriesShared { entry_count: usize },
    #[error(
        "the loop {name:?} needs more entries as ranges than are free, so it is packed as a sheet of its frames"
    )]
    LoopPackedAsSheet { name: String },
    #[error("the assets have {color_count} colours, which were reduced to {entry_count}")]
    PackColorsReduced {
        color_count: usize,
        entry_count: usize,
    },
    #[error("colours that the palette lacks, which became its nearest: {color_count}")]
    ColorsOutsidePalette { color_count: usize },
    #[error("the entries were reduced to {entry_count} first, to leave room for the flow")]
    EntriesFreedForFlow { entry_count: usize },
}
