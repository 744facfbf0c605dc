//! Allocates entries and ranges for pixels whose tracks (colours at each step) are known.

use super::options::GeneratorOptions;
use crate::Warning;
use crate::effect::cycle;
use crate::error::{EffectError, ensure};
use crate::scene::{Repeat, SceneData, Timeline};
use crate::solve::{self, PaletteConstraints, RangeGrouper};
use crate::warning::EffectWarning;
use crate::{Bitmap, Picture, Result, Rgba, Size};
use rustc_hash::FxHashMap;

/// The bitmap that shows `get_color(x, y, step)` with entries from `grouper`, or `None` if that
/// exceeds the grouper's limits.
pub(super) fn allocate_bitmap(
    grouper: &mut RangeGrouper,
    size: Size,
    step_count: usize,
    get_color: impl Fn(usize, usize, usize) -> Rgba,
) -> Option<Bitmap> {
    let mut bitmap = Bitmap::filled(size, 0);
    let mut track = Vec::new();
    for (y, row) in bitmap.rows_mut().enumerate() {
        for (x, entry) in row.iter_mut().enumerate() {
            track.clear();
            track.extend((0..step_count).map(|step| get_color(x, y, step)));
            *entry = grouper.insert_track(&track)?;
        }
    }
    Some(bitmap)
}

/// The scene of `bitmap` with the palette and ranges of `grouper`, at `rate` steps a second.
pub(super) fn build_scene_data(
    options: &GeneratorOptions,
    grouper: RangeGrouper,
    bitmap: Bitmap,
    rate: f64,
) -> SceneData {
    let (palette, cycle_ranges) = grouper.into_palette(rate);
    SceneData {
        cycle_ranges,
        ..SceneData::still(options.solver.target, bitmap, palette)
    }
}

/// `picture` with each pixel replaced by the nearest allowed colour.
pub(super) fn snap_picture(constraints: &PaletteConstraints, picture: &Picture) -> Picture {
    let mut cache = FxHashMap::default();
    picture.map(|color| {
        *cache
            .entry(color)
            .or_insert_with(|| constraints.find_nearest_color(color))
    })
}

/// Approximates `frames` with at most `entry_count` entries: with ranges if `options.max_ranges` is
/// set, and otherwise with one palette for each step, which has less error.
pub(super) fn approximate_frames(
    options: &GeneratorOptions,
    frames: &[Picture],
    entry_count: usize,
    rate: f64,
    warnings: &mut Vec<Warning>,
) -> Result<SceneData> {
    let solver_options = options.build_solver_options(frames[0].size(), entry_count);
    let (step_count, pictures) = (frames.len(), Vec::from_iter(frames));
    if let Some(max_ranges) = options.max_ranges {
        ensure!(
            step_count < entry_count,
            EffectError::RangeTooLong {
                step_count,
                entry_count
            }
        );
        let loop_seconds = step_count as f64 / rate;
        let (data, fit_warnings) =
            cycle::fit_frame_ranges(&pictures, loop_seconds, max_ranges, &solver_options)?;
        warnings.extend(fit_warnings);
        warnings.push(EffectWarning::ApproximatedWithRanges { max_ranges }.into());
        return Ok(data);
    }
    let mut solution = solve::solve(&pictures, &solver_options)?;
    warnings.append(&mut solution.warnings);
    warnings.push(EffectWarning::ApproximatedWithPalettes { entry_count }.into());
    Ok(SceneData {
        palettes: solution.palettes,
        timeline: Timeline::uniform(frames.len(), 1.0 / rate, 0.0, Repeat::Loop),
        ..SceneData::still(options.solver.target, solution.bitmap, Vec::new())
    })
}
