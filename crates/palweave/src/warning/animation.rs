//! Frame sequences and documents: warnings.

/// A warning from frame sequences and documents.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum AnimationWarning {
    #[error(
        "speeds were adjusted by up to {:.1}% to close a loop of {duration:.2} s",
        100.0 * max_change
    )]
    SpeedsAdjusted { max_change: f64, duration: f64 },
    #[error(
        "{rate:.2} steps a second would seem to stop or reverse at {fps} frames a second, so they \
         were slowed to {slowed_rate:.2}; a higher frame rate keeps the speed"
    )]
    AliasedMotionSlowed {
        rate: f64,
        slowed_rate: f64,
        fps: f64,
    },
    #[error("the timeline of {original_duration:.0} s is shown in {duration} s")]
    TimelineShortened {
        original_duration: f64,
        duration: f64,
    },
}
