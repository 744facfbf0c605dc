//! The categories of errors.

/// The category of an [`Error`](super::Error).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The caller passed an invalid value.
    InvalidParameter,
    /// An input file is damaged, unreadable or of an unknown format.
    InvalidData,
    /// A format or target cannot represent the data.
    Unsupported,
    /// The input exceeds one of the [`limits`](crate::limits).
    LimitExceeded,
    /// The progress callback cancelled the job.
    Cancelled,
    /// A component that the caller supplied failed.
    External,
}
