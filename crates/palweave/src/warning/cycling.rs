//! Warnings from the cycle and flow effects.

/// A warning from the cycle and flow effects.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CyclingWarning {
    /// `weave_motion` is the fraction of the motion that a weave keeps, from 0 to 1.
    #[error(
        "this clip suits weave better: a palette for each frame keeps {:.0}% of its motion",
        weave_motion * 100.0
    )]
    WeaveKeepsMoreMotion { weave_motion: f64 },
    /// `entry_count` is the number of entries that an exact weave uses.
    #[error(
        "exact ranges do not fit the limits on entries and ranges; weave is exact in {entry_count} entries"
    )]
    WeaveIsExact { entry_count: usize },
    /// `step_count` is the number of evenly spaced frames that the ranges were fitted to.
    #[error(
        "the loop is too long for its ranges, so only {step_count} evenly spaced frames are kept"
    )]
    FramesDropped { step_count: usize },
    /// `max_change` is the largest change of a duration, as a fraction of it.
    #[error(
        "frame durations changed by up to {:.0}%, because a range needs an entry for each step; durations that are small multiples of one value are kept",
        (max_change * 100.0).max(1.0)
    )]
    DurationsRounded { max_change: f64 },
    #[error(
        "nothing moves: the masked areas have too little contrast along the flow direction; try another direction"
    )]
    NoMotion,
}
