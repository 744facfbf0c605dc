//! How large a job may be. Every limit is checked before memory is allocated, and together they
//! keep a job within 4 GB of address space.

use crate::{Error, Result};

pub use crate::geometry::MAX_SIDE;
/// The maximum number of frames in one job.
pub const MAX_FRAMES: usize = 4_096;
/// The maximum number of pixels in all frames of one job.
pub const MAX_PIXELS: usize = 1 << 28;
/// The maximum number of pixels in one picture.
pub const MAX_PICTURE_PIXELS: usize = 1 << 27;
/// The maximum number of pixels in a picture that an effect solves.
pub const MAX_SOLVED_PIXELS: usize = 1 << 26;

/// The maximum number of ranges in one file.
pub const MAX_RANGES: usize = 1_024;

pub(crate) fn check_limit(what: &'static str, found: usize, allowed: usize) -> Result<()> {
    if found <= allowed {
        return Ok(());
    }
    Err(Error::Limit {
        what,
        found: found as u64,
        allowed: allowed as u64,
    })
}

/// Checks `count` frames of `area` pixels each against the limits above.
pub fn check_frames(area: usize, count: usize) -> Result<()> {
    check_limit("frames", count, MAX_FRAMES)?;
    check_limit("pixels in one picture", area, MAX_PICTURE_PIXELS)?;
    check_limit("pixels in all", area.saturating_mul(count), MAX_PIXELS)
}

/// What one job may still allocate. Readers on several threads can share it.
#[derive(Debug)]
pub struct Budget {
    allowed: usize,
    reserved: std::sync::Mutex<(usize, usize)>,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(MAX_PIXELS)
    }
}

impl Budget {
    /// A budget of `pixels` in all. Other data counts as a pixel for every four bytes.
    pub fn new(pixels: usize) -> Self {
        Self {
            allowed: pixels,
            reserved: std::sync::Mutex::default(),
        }
    }

    /// Reserves `count` frames of `area` pixels each.
    pub fn reserve_frames(&self, area: usize, count: usize) -> Result<()> {
        check_limit("pixels in one picture", area, MAX_PICTURE_PIXELS)?;
        self.reserve(area.saturating_mul(count), count)
    }

    /// Fails early for what [`reserve_frames`](Self::reserve_frames) would refuse even with nothing reserved.
    pub(crate) fn check_frames(&self, area: usize, count: usize) -> Result<()> {
        check_limit("frames", count, MAX_FRAMES)?;
        check_limit("pixels in all", area.saturating_mul(count), self.allowed)
    }

    /// Reserves `bytes` of working memory.
    pub fn reserve_bytes(&self, bytes: usize) -> Result<()> {
        self.reserve(bytes.div_ceil(4), 0)
    }

    fn reserve(&self, pixels: usize, frames: usize) -> Result<()> {
        let mut reserved = self
            .reserved
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner);
        *reserved = (
            reserved.0.saturating_add(pixels),
            reserved.1.saturating_add(frames),
        );
        check_limit("frames", reserved.1, MAX_FRAMES)?;
        check_limit("pixels in all", reserved.0, self.allowed)
    }
}
