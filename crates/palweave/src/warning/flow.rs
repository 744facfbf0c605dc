//! Warnings from the flow of pixel art.

/// A warning from the flow of pixel art.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FlowWarning {
    #[error(
        "the drawing was reduced to {color_count} colours to leave entries for the flow, so its first frame is not exact"
    )]
    ColorsReduced { color_count: usize },
}
