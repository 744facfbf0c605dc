//! The text of errors and warnings. The library names no flag, so the flags are added here.

use palweave::error::{ErrorKind, PipelineError};
use palweave::warning::PipelineWarning;
use palweave::{Error, Warning};

/// An error in the command line, rather than in a file.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

/// Whether the command line is at fault, which gives exit status 2.
pub fn is_usage_error(error: &anyhow::Error) -> bool {
    let kind = error.downcast_ref().map(Error::kind);
    kind == Some(ErrorKind::InvalidParameter) || error.is::<UsageError>()
}

/// The message of `error`, with the flag that resolves it.
pub fn describe_error(error: &anyhow::Error) -> String {
    let flags = error
        .downcast_ref()
        .map(Error::without_path)
        .and_then(|error| match error {
            Error::Pipeline(
                PipelineError::EmptyTimeRange { .. } | PipelineError::EmptyVideoRange,
            ) => Some("--from, --to"),
            Error::Pipeline(PipelineError::FillWithAllowedColors) => Some("--fill, --palette"),
            Error::Cycling(error) if error.needs_new_palette() => Some("--new-palette"),
            _ => None,
        });
    match flags {
        Some(flags) => format!("{error:#} ({flags})"),
        None => format!("{error:#}"),
    }
}

/// The message of `warning`, with the flag that addresses it.
pub fn describe_warning(warning: &Warning) -> String {
    if let Warning::Pipeline(unused @ PipelineWarning::UnusedOption(_)) = warning.without_path() {
        let message = warning.to_string();
        let file_prefix = message
            .strip_suffix(&unused.to_string())
            .unwrap_or_default();
        return format!("{file_prefix}--{unused}");
    }
    let hint = match warning.without_path() {
        Warning::Pipeline(PipelineWarning::LoopHasSeam) => "; --find-loop closes that seam",
        Warning::Pipeline(PipelineWarning::FewInBetweenColors) => "; --fill adds some",
        Warning::Pipeline(PipelineWarning::VideoPadded { .. }) => "; --scale 2 avoids it",
        _ => "",
    };
    format!("{warning}{hint}")
}
