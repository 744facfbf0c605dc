//! The result of a writer.

use crate::{Result, Warning, limits};
use std::sync::atomic::{AtomicUsize, Ordering};

/// The maximum size of one encoded file.
const MAX_OUTPUT_BYTES: usize = 1 << 30;

/// Counts the bytes that a writer has encoded, on any number of threads.
#[derive(Debug, Default)]
pub(super) struct SizeLimit(AtomicUsize);

impl SizeLimit {
    /// Adds `byte_count` bytes, and fails if the total is over the limit.
    pub fn add(&self, byte_count: usize) -> Result<()> {
        let total = (self.0.fetch_add(byte_count, Ordering::Relaxed)).saturating_add(byte_count);
        limits::check_limit("bytes of output", total, MAX_OUTPUT_BYTES)
    }
}

/// The encoded bytes of one output, with its sidecar files and warnings.
#[derive(Clone, Debug, Default)]
pub struct EncodedOutput {
    /// The contents of the requested file.
    pub bytes: Vec<u8>,
    /// The suffix and contents of each additional file. The suffix, such as `.pal` or `-strip.png`,
    /// replaces the extension of the requested file.
    pub sidecar_files: Vec<(String, Vec<u8>)>,
    /// The data that the format dropped or changed.
    pub warnings: Vec<Warning>,
}

impl EncodedOutput {
    pub(crate) fn with_warnings(bytes: Vec<u8>, warnings: Vec<Warning>) -> Self {
        Self {
            warnings,
            ..bytes.into()
        }
    }
}

impl From<Vec<u8>> for EncodedOutput {
    fn from(bytes: Vec<u8>) -> Self {
        Self {
            bytes,
            ..Self::default()
        }
    }
}

/// Returns the sidecar suffix for the palette at `palette_index`: `.pal`, `-2.pal`, and so on.
pub(super) fn get_sidecar_suffix(palette_index: usize, extension: &str) -> String {
    match palette_index {
        0 => format!(".{extension}"),
        _ => format!("-{}.{extension}", palette_index + 1),
    }
}
