//! A looping animation as one bitmap, one palette and ranges that rotate.

mod exact;
mod fit;
mod flicker;
mod motion;
mod seam;
#[cfg(test)]
mod tests;
mod timing;

pub(super) use fit::{fit_frame_ranges, fit_ranges};
pub use seam::{find_loop, has_seam};

use crate::effect::Output;
use crate::error::{CyclingError, ensure};
use crate::picture::BlockGrid;
use crate::scene::{Palette, SceneData};
use crate::solve::cycle_ranges::{
    DistinctTracks, RangeLimits, RangeShape, RangeSolution, is_densely_sampled, solve_drawn_ranges,
};
use crate::solve::{self, Content, Dither, Options, PaletteConstraints};
use crate::warning::CyclingWarning;
use crate::{Frames, Picture, Result, Scene, Warning, parallel};
use exact::{ExactRanges, find_exact_ranges, holds_every_frame};
use timing::TickGrid;

/// The duration in seconds of a frame that has none.
const DEFAULT_DURATION: f64 = 0.08;

/// How entries are allocated to ranges.
#[derive(Clone, Copy, Debug, Default)]
pub struct CycleOptions {
    /// The maximum number of ranges; unlimited if `None`.
    pub max_ranges: Option<usize>,
    /// From 0, which minimises the error, to 1, which keeps the most motion at the cost of detail.
    pub motion: f32,
}

/// The statistics of [`cycle`].
#[derive(Clone, Debug)]
pub struct CycleStats {
    /// Whether the scene equals the frames at every time, after rounding to the target's levels.
    /// For a recording, whether it equals each frame at the time when that was sampled.
    pub is_exact: bool,
    /// Whether the frames are a recording of a cycling picture, whose own ranges were recovered.
    pub is_recording: bool,
    /// The fraction of the frames' motion that is reproduced, from 0 to 1.
    pub motion: f64,
    /// The peak signal-to-noise ratio of each frame, in decibels.
    pub psnr: Vec<f64>,
}

/// Converts one loop to ranges: exactly if they fit, and otherwise as the content requires.
///
/// ```
/// use palweave::effect::cycle::{CycleOptions, cycle};
/// use palweave::{Frames, Picture, Rgba, Size, solve::Options};
///
/// let size = Size::new(32, 8)?;
/// let stripes = |n| Picture::from_fn(size, |x, _| Rgba::rgb(0, 60 * ((x + n) % 4) as u8, 255));
/// let frames = Frames::stills((0..4).map(stripes))?;
/// let output = cycle(&frames, CycleOptions::default(), &Options::default())?;
/// assert_eq!(output.scene.cycle_ranges.len(), 1);
/// # Ok::<(), palweave::Error>(())
/// ```
pub fn cycle(
    frames: &Frames,
    cycle_options: CycleOptions,
    options: &Options,
) -> Result<Output<CycleStats>> {
    cycle_for_player(frames, cycle_options, false, options)
}

/// As [`cycle`]. If the player `has_rounded_rates`, ranges with different rates would drift apart
/// and tear the frames of a drawn loop, so one common rate is preferred to fewer entries.
pub(crate) fn cycle_for_player(
    frames: &Frames,
    cycle_options: CycleOptions,
    has_rounded_rates: bool,
    options: &Options,
) -> Result<Output<CycleStats>> {
    let CycleOptions { max_ranges, motion } = cycle_options;
    ensure!(frames.len() > 1, CyclingError::SingleFrame);
    ensure!(
        (0.0..=1.0).contains(&motion),
        CyclingError::MotionOutOfRange { motion }
    );
    let constraints = &PaletteConstraints::new(options)?;
    let durations = frames
        .iter()
        .map(|frame| frame.duration.unwrap_or(DEFAULT_DURATION))
        .collect::<Vec<_>>();
    let job = CycleJob {
        pictures: frames.pictures(),
        loop_seconds: durations.iter().sum(),
        durations,
        motion,
        has_rounded_rates,
        limits: RangeLimits {
            constraints,
            max_ranges: max_ranges.unwrap_or(usize::MAX),
        },
        options,
    };
    let tracks = DistinctTracks::find(&job.pictures, constraints, options)?;
    if let Some(tracks) = &tracks
        && let Some(ranges) =
            find_exact_ranges(tracks, &job.durations, has_rounded_rates, &job.limits)
    {
        return job.build_exact_output(tracks, ranges);
    }
    let analysis = options.content.resolve(&job.pictures);
    // Flicker makes nearly every track distinct.
    let denoised = (tracks.is_none())
        .then(|| flicker::remove_dither_flicker(&job.pictures, analysis.is_pixel_art()))
        .flatten();
    let fitted_pictures = match &denoised {
        Some(pictures) => Vec::from_iter(pictures),
        None => job.pictures.clone(),
    };
    let (data, mut warnings, frame_times) = match analysis.get_pixel_art_blocks() {
        Some(blocks) => job.approximate_pixel_art(&fitted_pictures, blocks)?,
        None => job.approximate_photo(&fitted_pictures)?,
    };
    let scene = Scene::new(data)?;
    let palettes = job.list_palettes(&scene, &frame_times);
    let (samples, entries) = motion::sample_pixels(&fitted_pictures, &scene.bitmap);
    let retained_motion = motion::measure_retained_motion(&samples, &entries, &palettes);
    if let Some(entry_count) = tracks.as_ref().map(DistinctTracks::count_tracks) {
        warnings.push(CyclingWarning::WeaveIsExact { entry_count }.into());
    } else {
        warnings.extend(compare_with_weave(&samples, retained_motion, options)?);
    }
    let stats = CycleStats {
        is_exact: false,
        is_recording: false,
        motion: retained_motion,
        psnr: solve::compute_psnr(&job.pictures, &scene.bitmap, &palettes),
    };
    Ok(Output {
        scene,
        stats,
        warnings,
    })
}

/// A scene, its warnings, and the time of each frame as a fraction of the loop.
type Approximation = (SceneData, Vec<Warning>, Vec<f64>);

/// The validated inputs of [`cycle`].
struct CycleJob<'a> {
    pictures: Vec<&'a Picture>,
    durations: Vec<f64>,
    loop_seconds: f64,
    motion: f32,
    has_rounded_rates: bool,
    limits: RangeLimits<'a>,
    options: &'a Options,
}

impl CycleJob<'_> {
    fn list_palettes(&self, scene: &Scene, frame_times: &[f64]) -> Vec<Palette> {
        let times = frame_times.iter().map(|time| time * self.loop_seconds);
        times.map(|seconds| scene.palette_at(seconds)).collect()
    }

    fn build_scene_data(&self, solution: &RangeSolution) -> SceneData {
        solution.build_scene_data(
            self.limits.constraints,
            self.loop_seconds,
            self.options.target,
        )
    }

    fn build_exact_output(
        &self,
        tracks: &DistinctTracks,
        ranges: ExactRanges,
    ) -> Result<Output<CycleStats>> {
        let ExactRanges {
            grouping,
            frame_times,
            grid,
        } = ranges;
        let solution = tracks.build_solution(grouping);
        let scene = Scene::new(self.build_scene_data(&solution))?;
        let mut warnings = solution.warnings;
        warnings.extend(grid.as_ref().and_then(TickGrid::to_warning));
        let is_exact = grid.as_ref().is_none_or(|grid| {
            grid.max_duration_change == 0.0
                && holds_every_frame(&scene, grid, &frame_times, self.loop_seconds)
        });
        if !is_exact {
            let entry_count = tracks.count_tracks();
            warnings.push(CyclingWarning::WeaveIsExact { entry_count }.into());
        }
        let palettes = self.list_palettes(&scene, &frame_times);
        let stats = CycleStats {
            is_exact,
            is_recording: grid.is_none(),
            motion: 1.0,
            psnr: solve::compute_psnr(&self.pictures, &scene.bitmap, &palettes),
        };
        Ok(Output {
            scene,
            stats,
            warnings,
        })
    }

    /// Solves the pictures at their own resolution, where each of `blocks` is one pixel.
    fn approximate_pixel_art(
        &self,
        pictures: &[&Picture],
        blocks: BlockGrid,
    ) -> Result<Approximation> {
        let max_tick_count = self.limits.constraints.max_free_run() / 2;
        let grid = TickGrid::select_for_fitting(&self.durations, max_tick_count);
        let shrunk = (blocks != BlockGrid::UNIT)
            .then(|| parallel::map(pictures, |picture| blocks.shrink(picture)));
        let pictures = grid
            .frame_by_tick
            .iter()
            .map(|&frame| (shrunk.as_ref()).map_or(pictures[frame], |shrunk| &shrunk[frame]))
            .collect::<Vec<_>>();
        let mut options = self.options.clone();
        for weights in &mut options.weights {
            weights.picture = None;
            weights.mask = blocks.shrink(&weights.mask);
        }
        let has_common_rate = self.has_rounded_rates && !is_densely_sampled(&self.durations);
        let mut solution = solve_drawn_ranges(
            &pictures,
            has_common_rate,
            self.motion,
            &self.limits,
            &options,
        )?;
        solution.bitmap = blocks.expand(&solution.bitmap, self.pictures[0].size());
        solution.warnings.extend(grid.to_warning());
        let data = self.build_scene_data(&solution);
        Ok((data, solution.warnings, grid.list_frame_times()))
    }

    fn approximate_photo(&self, pictures: &[&Picture]) -> Result<Approximation> {
        let indices = timing::resample_uniformly(&self.durations);
        let uniform_frames = indices
            .iter()
            .map(|&index| pictures[index])
            .collect::<Vec<_>>();
        let frame_count = uniform_frames.len();
        // At most one step for each frame: further steps would be unconstrained, and flicker.
        let shapes = (2..=frame_count.min(self.limits.constraints.max_free_run()))
            .flat_map(|length| (1..=frame_count / length).map(move |turns| (length, turns)))
            .map(|(length, turns)| RangeShape::from_uniform_frames(length, turns, frame_count))
            .filter(|shape| shape.is_stable_under_rate_rounding(self.loop_seconds));
        let (data, warnings) = fit_ranges(
            &uniform_frames,
            shapes,
            self.loop_seconds,
            self.motion,
            &self.limits,
            self.options,
        )?;
        Ok((data, warnings, timing::list_midpoints(&self.durations)))
    }
}

/// A warning if `retained_motion` is low and a weave of `samples` retains clearly more.
fn compare_with_weave(
    samples: &[Picture],
    retained_motion: f64,
    options: &Options,
) -> Result<Option<Warning>> {
    if retained_motion >= 0.5 {
        return Ok(None);
    }
    let fast_options = Options {
        effort: 1,
        content: Content::Photo,
        dither: Dither::None,
        weights: Vec::new(),
        progress: options.progress.subrange(1.0, 1.0),
        ..options.clone()
    };
    let solution = solve::solve(&Vec::from_iter(samples), &fast_options)?;
    let weave_motion =
        motion::measure_retained_motion(samples, &solution.bitmap, &solution.palettes);
    let warning = CyclingWarning::WeaveKeepsMoreMotion { weave_motion };
    Ok((weave_motion > retained_motion + 0.15).then(|| warning.into()))
}
