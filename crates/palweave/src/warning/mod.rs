//! Typed warnings: what a successful job changed or left out.

#![allow(missing_docs, reason = "each variant's message documents it")]

mod animation;
mod aseprite;
mod cycling;
mod effect;
mod export;
mod flow;
mod format;
mod grade;
mod picture;
mod pipeline;
mod solve;

pub use animation::AnimationWarning;
pub use aseprite::AsepriteWarning;
pub use cycling::CyclingWarning;
pub use effect::EffectWarning;
pub use export::ExportWarning;
pub use flow::FlowWarning;
pub use format::FormatWarning;
pub use grade::GradeWarning;
pub use picture::PictureWarning;
pub use pipeline::{PipelineWarning, UnusedOption};
pub use solve::SolveWarning;

use std::path::PathBuf;

/// Something that the user should know about a result. `Display` gives the message.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    #[error(transparent)]
    Picture(#[from] PictureWarning),
    #[error(transparent)]
    Solve(#[from] SolveWarning),
    #[error(transparent)]
    Cycling(#[from] CyclingWarning),
    #[error(transparent)]
    Flow(#[from] FlowWarning),
    #[error(transparent)]
    Effect(#[from] EffectWarning),
    #[error(transparent)]
    Animation(#[from] AnimationWarning),
    #[error(transparent)]
    Format(#[from] FormatWarning),
    #[error(transparent)]
    Aseprite(#[from] AsepriteWarning),
    #[error(transparent)]
    Export(#[from] ExportWarning),
    #[error(transparent)]
    Pipeline(#[from] PipelineWarning),
    #[error(transparent)]
    Grade(#[from] GradeWarning),
    /// A warning about one input or output file.
    #[error("{}: {warning}", path.display())]
    File {
        path: PathBuf,
        warning: Box<Warning>,
    },
}

impl Warning {
    /// The warning without its file name, for matching on.
    pub fn without_path(&self) -> &Self {
        match self {
            Self::File { warning, .. } => warning.without_path(),
            warning => warning,
        }
    }

    /// The warning with the file that it concerns.
    #[must_use]
    pub fn with_path(self, path: impl Into<PathBuf>) -> Self {
        Self::File {
            path: path.into(),
            warning: Box::new(self),
        }
    }
}
