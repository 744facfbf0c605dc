//! Pixel aspects as the integer ratios that files store.

use crate::picture::Metadata;
use crate::scene::SceneData;
use std::num::NonZeroU16;

/// A pixel's width and height.
pub(super) type PixelAspect = [NonZeroU16; 2];

/// The largest ratio of a pixel's sides that any display has. Beyond it a field holds junk.
const MAX_RATIO: f64 = 8.0;
/// The relative difference below which two ratios are equal, such as densities of 2834 and 2835.
const RATIO_TOLERANCE: f64 = 0.002;

/// Converts a stored `width` and `height`. Returns `None` if they are zero or implausible.
pub(super) fn decode_pixel_aspect(width: u32, height: u32) -> Option<PixelAspect> {
    let ratio = f64::from(width) / f64::from(height);
    if !(1.0 / MAX_RATIO..=MAX_RATIO).contains(&ratio) {
        return None;
    }
    let [width, height] = match [width, height].map(u8::try_from) {
        [Ok(width), Ok(height)] => [width, height],
        _ => approximate_ratio(ratio),
    };
    Some([
        NonZeroU16::new(width.into())?,
        NonZeroU16::new(height.into())?,
    ])
}

/// Removes a pixel aspect that equals `default_ratio`, which applies without it.
pub(super) fn remove_default_aspect(metadata: &mut Metadata, default_ratio: f64) {
    let is_default = |ratio: f64| (ratio / default_ratio - 1.0).abs() < RATIO_TOLERANCE;
    if metadata.get_pixel_aspect_ratio().is_some_and(is_default) {
        metadata.pixel_aspect = None;
    }
}

/// The stated pixel width and height, or else the nearest to `default_ratio`.
pub(super) fn encode_pixel_aspect(metadata: &Metadata, default_ratio: f64) -> [u8; 2] {
    let stated = metadata.pixel_aspect.map(|s| s.map(|s| s.get().try_into()));
    match stated {
        Some([Ok(width), Ok(height)]) => [width, height],
        _ => approximate_ratio(metadata.get_pixel_aspect_ratio().unwrap_or(default_ratio)),
    }
}

/// The pixel width and height of `data`, for a format whose readers would assume a machine's.
pub(super) fn encode_scene_aspect(data: &SceneData) -> [u8; 2] {
    encode_pixel_aspect(&data.metadata, data.get_pixel_aspect_ratio())
}

/// The stated pixel width and height, unless pixels are square.
pub(super) fn encode_non_square_aspect(metadata: &Metadata) -> Option<[u8; 2]> {
    Some(encode_pixel_aspect(metadata, 1.0)).filter(|[width, height]| width != height)
}

/// The fraction of two bytes that is nearest to `ratio`, in lowest terms.
fn approximate_ratio(ratio: f64) -> [u8; 2] {
    let fractions = (1..=u8::MAX).map(|height| {
        let width = ((ratio * f64::from(height)).round() as u8).max(1);
        [width, height]
    });
    let measure_error =
        |&[width, height]: &[u8; 2]| (f64::from(width) / f64::from(height) - ratio).abs();
    fractions
        .min_by(|a, b| measure_error(a).total_cmp(&measure_error(b)))
        .unwrap_or([1, 1])
}
