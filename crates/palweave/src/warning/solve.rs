//! Warnings from the solver.

/// A warning from the solver.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SolveWarning {
    #[error("{target} has no partial transparency, so each pixel became opaque or transparent")]
    AlphaThresholded { target: &'static str },
    #[error(
        "{target} cannot change transparency by palette, so pixels that are transparent in only some pictures are black in those"
    )]
    VaryingTransparency { target: &'static str },
}
