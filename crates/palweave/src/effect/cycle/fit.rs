//! Approximation of an evenly timed loop by ranges; shared by `cycle`, `flow` and the generators.

use super::motion::{amplify_motion, limit_amplitudes};
use crate::scene::SceneData;
use crate::solve::cycle_ranges::{RangeLimits, RangeShape, solve_ranges};
use crate::solve::{Options, PaletteConstraints};
use crate::{Picture, Result, Warning};

/// Approximates `frames`, one loop of `loop_seconds`, with ranges that step once for each frame.
pub(crate) fn fit_frame_ranges(
    frames: &[&Picture],
    loop_seconds: f64,
    max_ranges: usize,
    options: &Options,
) -> Result<(SceneData, Vec<Warning>)> {
    let constraints = &PaletteConstraints::new(options)?;
    // A range of any other length would be out of phase, and show two frames at once.
    let shapes = std::iter::once(RangeShape::from_uniform_frames(
        frames.len(),
        1,
        frames.len(),
    ));
    let limits = RangeLimits {
        constraints,
        max_ranges,
    };
    fit_ranges(frames, shapes, loop_seconds, 0.0, &limits, options)
}

/// Fits ranges of the given `shapes`, sorted by length, to the evenly spaced `frames` of a loop.
/// `motion` is [`CycleOptions::motion`](super::CycleOptions::motion).
pub(crate) fn fit_ranges(
    frames: &[&Picture],
    shapes: impl Iterator<Item = RangeShape>,
    loop_seconds: f64,
    motion: f32,
    limits: &RangeLimits,
    options: &Options,
) -> Result<(SceneData, Vec<Warning>)> {
    let static_shape = RangeShape::from_uniform_frames(1, 1, frames.len());
    let shapes: Vec<RangeShape> = std::iter::once(static_shape).chain(shapes).collect();
    let solution = if motion > 0.0 {
        // Least squares attenuates motion that it cannot match, so amplify the input to compensate.
        let amplified = amplify_motion(frames, 1.0 + 1.5 * motion);
        let mut solution = solve_ranges(&Vec::from_iter(&amplified), &shapes, limits, options)?;
        limit_amplitudes(&mut solution, frames, limits.constraints.gamut());
        solution
    } else {
        solve_ranges(frames, &shapes, limits, options)?
    };
    let data = solution.build_scene_data(limits.constraints, loop_seconds, options.target);
    Ok((data, solution.warnings))
}
