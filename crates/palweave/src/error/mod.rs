//! Typed errors, with one enum for each part of the library.

#![allow(missing_docs, reason = "each variant's message documents it")]

mod animation;
mod cycling;
mod effect;
mod export;
mod flow;
mod format;
mod grade;
mod kind;
mod picture;
mod pipeline;
mod scene;
mod solve;
mod target;

pub use crate::color::ParseColorError;
pub use crate::geometry::SizeError;
pub use animation::AnimationError;
pub use cycling::CyclingError;
pub use effect::EffectError;
pub use export::ExportError;
pub use flow::FlowError;
pub use format::FormatError;
pub use grade::GradeError;
pub use kind::ErrorKind;
pub use picture::PictureError;
pub use pipeline::PipelineError;
pub use scene::SceneError;
pub use solve::SolveError;
pub use target::TargetError;

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// The result of anything that can fail here.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job stopped. Messages give the cause and the way out; the caller adds the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are in no format that can be read.
    #[error("not a picture, animation, palette or scene that palweave reads; save it as PNG")]
    UnknownFormat,
    /// The bytes break their format's rules.
    #[error("damaged {format} file: {cause}; export it again from its source")]
    Damaged {
        /// The format that the file claims to be.
        format: &'static str,
        /// The chunk or field at fault, and what it holds.
        cause: String,
    },
    /// The input is past one of the [`limits`](crate::limits).
    #[error("{found} {what} is over the limit of {allowed}; use a smaller or shorter input")]
    Limit {
        /// What was counted.
        what: &'static str,
        /// How many there are.
        found: u64,
        /// How many there may be.
        allowed: u64,
    },
    /// The [`Progress`](crate::Progress) callback asked to stop.
    #[error("stopped")]
    Cancelled,
    #[error(transparent)]
    Color(#[from] ParseColorError),
    #[error(transparent)]
    Size(#[from] SizeError),
    #[error(transparent)]
    Picture(#[from] PictureError),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Scene(#[from] SceneError),
    #[error(transparent)]
    Solve(#[from] SolveError),
    #[error(transparent)]
    Cycling(#[from] CyclingError),
    #[error(transparent)]
    Flow(#[from] FlowError),
    #[error(transparent)]
    Effect(#[from] EffectError),
    #[error(transparent)]
    Animation(#[from] AnimationError),
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error(transparent)]
    Export(#[from] ExportError),
    #[error(transparent)]
    Pipeline(#[from] PipelineError),
    #[error(transparent)]
    Grade(#[from] GradeError),
    /// A failure of a component that the caller supplied, such as a video encoder.
    #[error(transparent)]
    External(Box<dyn std::error::Error + Send + Sync>),
    /// An error in one input or output file.
    #[error("{}: {error}", path.display())]
    File { path: PathBuf, error: Box<Error> },
}

impl Error {
    /// The category of the error.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::UnknownFormat | Self::Damaged { .. } => ErrorKind::InvalidData,
            Self::Limit { .. } | Self::Size(SizeError::TooLarge { .. }) => ErrorKind::LimitExceeded,
            Self::Cancelled => ErrorKind::Cancelled,
            Self::Grade(_) => GradeError::KIND,
            Self::External(_) => ErrorKind::External,
            Self::Color(_) | Self::Size(_) => ErrorKind::InvalidParameter,
            Self::Picture(_) => PictureError::KIND,
            Self::Target(error) => error.kind(),
            Self::Scene(_) => SceneError::KIND,
            Self::Solve(error) => error.kind(),
            Self::Cycling(error) => error.kind(),
            Self::Flow(_) => FlowError::KIND,
            Self::Effect(error) => error.kind(),
            Self::Animation(error) => error.kind(),
            Self::Format(error) => error.kind(),
            Self::Export(error) => error.kind(),
            Self::Pipeline(error) => error.kind(),
            Self::File { error, .. } => error.kind(),
        }
    }

    /// The error with the file that it concerns, unless it names one already.
    #[must_use]
    pub fn with_path(self, path: &Path) -> Self {
        match self {
            Self::File { .. } | Self::Cancelled => self,
            error => Self::File {
                path: path.into(),
                error: Box::new(error),
            },
        }
    }

    /// The error without its file name, for matching on.
    pub fn without_path(&self) -> &Self {
        match self {
            Self::File { error, .. } => error,
            error => error,
        }
    }

    pub(crate) fn damaged(format: &'static str, cause: impl Display) -> Self {
        Self::Damaged {
            format,
            cause: cause.to_string(),
        }
    }
}

/// Returns `error`, converted to an [`Error`], unless `condition` is true.
macro_rules! ensure {
    ($condition:expr, $error:expr $(,)?) => {
        let is_satisfied: bool = $condition;
        if !is_satisfied {
            return Err($error.into());
        }
    };
}
pub(crate) use ensure;
