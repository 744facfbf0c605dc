//! The areas that flow.

use super::direction::Direction;
use crate::error::{CyclingError, ensure};
use crate::{Bitmap, Result, Size};

/// One area that flows.
#[derive(Clone, Debug)]
pub struct FlowRegion {
    /// The strength of the effect at each pixel. Where masks overlap, the last region applies.
    pub mask: Bitmap,
    /// The direction of the flow.
    pub direction: Direction,
    /// Pixels a second; by default 1.5 wavelengths of the texture a second, or for pixel art 10
    /// steps a second.
    pub speed: Option<f64>,
}

/// Checks that there is a region, and that each is valid for a picture of size `expected`.
pub(super) fn validate_regions(regions: &[FlowRegion], expected: Size) -> Result<()> {
    ensure!(!regions.is_empty(), CyclingError::NoRegions);
    for (region, mask_number) in regions.iter().zip(1..) {
        let size = region.mask.size();
        ensure!(
            size == expected,
            CyclingError::MaskSizeMismatch {
                mask_number,
                size,
                expected
            }
        );
        ensure!(
            region.mask.pixels().iter().any(|&value| value > 0),
            CyclingError::EmptyMask { mask_number }
        );
        if let Some(speed) = region.speed {
            ensure!(
                speed > 0.0 && speed.is_finite(),
                CyclingError::SpeedOutOfRange { mask_number, speed }
            );
        }
    }
    Ok(())
}
