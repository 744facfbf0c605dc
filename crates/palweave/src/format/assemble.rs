//! Builds a validated scene from the data that a reader decoded.

use super::Reading;
use super::pixel_aspect::remove_default_aspect;
use crate::error::TargetError;
use crate::picture::Metadata;
use crate::scene::{CycleRange, Mode, Palette, SceneData};
use crate::{Bitmap, Document, Frames, Result, Rgba, Scene, Size, Target};

/// Validates the size that a file declares, and reserves one frame of it from the budget.
pub(super) fn reserve_picture(reading: &Reading, width: usize, height: usize) -> Result<Size> {
    let size = Size::new(width, height)?;
    reading.budget.reserve_frames(size.area(), 1)?;
    Ok(size)
}

/// Creates the data of a still indexed picture for the default target.
pub(super) fn create_still_data(bitmap: Bitmap, palette: Palette) -> SceneData {
    SceneData::still(Target::RGB24, bitmap, palette)
}

/// Builds a document of true-colour `frames`, whose pixels are square unless `metadata` says not.
pub(super) fn build_frames(frames: Frames, mut metadata: Metadata) -> Document {
    remove_default_aspect(&mut metadata, 1.0);
    frames.with_metadata(metadata).into()
}

/// Builds a scene for the first of `candidate_targets` that displays it unchanged, or else for the
/// default target.
///
/// Palettes are padded with black to cover every index, and ranges beyond them are clipped or
/// dropped.
pub(super) fn build_scene(
    mut data: SceneData,
    candidate_targets: &[&'static Target],
) -> Result<Document> {
    let bitmaps = data.blit_sequence.cels.iter().chain([&data.bitmap]);
    let max_index = bitmaps
        .map(|bitmap| bitmap.pixels().iter().fold(0, |max, &index| max.max(index)))
        .max();
    let max_palette_length = data.palettes.iter().map(Vec::len).max().unwrap_or(0);
    let entry_count = match data.mode.ham_bits() {
        Some(bits) => max_palette_length.clamp(1, 1 << bits),
        None => max_palette_length.clamp(max_index.unwrap_or(0) as usize + 1, 256),
    };
    for palette in &mut data.palettes {
        palette.resize(entry_count, Rgba::BLACK);
    }
    for range in &mut data.cycle_ranges {
        if let Some((low, _)) = range.contiguous_span() {
            range
                .cells
                .truncate(entry_count.saturating_sub(low as usize));
        }
    }
    let is_in_palette =
        |range: &CycleRange| range.entries().all(|entry| (entry as usize) < entry_count);
    data.cycle_ranges
        .retain(|range| range.cells.len() > 1 && is_in_palette(range));
    // The default target has no HAM mode, so an oversized HAM picture keeps its Amiga target.
    let is_tolerated = |mismatch: TargetError| {
        data.mode != Mode::Indexed && matches!(mismatch, TargetError::ScreenTooSmall { .. })
    };
    // Effects fit their input to the target's usual screen, so a larger one must not be implied.
    let is_suitable = |target: &&Target| {
        target.find_mismatches(&data).all(is_tolerated)
            && target.supports_screen_mode(&data)
            && (data.mode != Mode::Indexed || target.fits_screen(data.bitmap.size()))
    };
    let mut targets = candidate_targets.iter().copied();
    data.target = targets.find(is_suitable).unwrap_or(Target::RGB24);
    if data.metadata.screen_mode.is_none() {
        remove_default_aspect(&mut data.metadata, data.target.pixel_aspect);
    }
    Scene::new(data).map(Document::Scene)
}
