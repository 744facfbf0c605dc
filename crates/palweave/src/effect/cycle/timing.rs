//! Frames of any duration as whole ticks of the clock that steps the ranges.

use crate::Warning;
use crate::animation::{count_ticks, resample_durations};
use crate::warning::CyclingWarning;

/// GIF rounds times to hundredths of a second, so uniform frames may differ by that much.
const ROUNDING_TOLERANCE: f64 = 0.0101;
/// The maximum number of ticks in a loop that has fewer frames.
const MAX_TICK_COUNT: usize = 2048;
/// The maximum rate of a range in steps a second.
const MAX_TICK_RATE: f64 = 1000.0;
/// The relative change of a duration that an approximation accepts to shorten its ranges.
const MAX_FITTED_CHANGE: f64 = 0.05;
/// The maximum number of evenly spaced frames that ranges are fitted to in a photographic clip.
const MAX_FITTED_FRAMES: usize = 96;

/// A division of a loop into equal ticks, of which every frame has at least one.
pub(super) struct TickGrid {
    /// The index of the frame that shows during each tick.
    pub frame_by_tick: Vec<usize>,
    /// The largest relative change of a frame's duration; 0 if all are kept.
    pub max_duration_change: f64,
}

impl TickGrid {
    /// Grids for frames of `durations`, each finer and clearly more accurate than the one before.
    /// The first has one tick for each frame.
    pub fn list_grids(durations: &[f64]) -> Vec<Self> {
        let (frame_count, loop_seconds) = (durations.len(), durations.iter().sum::<f64>());
        let max_tick_count = MAX_TICK_COUNT.min((loop_seconds * MAX_TICK_RATE + 0.5) as usize);
        let mut grids = vec![Self::new(durations, &vec![1; frame_count])];
        for tick_count in frame_count + 1..=max_tick_count {
            let max_change = grids[grids.len() - 1].max_duration_change;
            if max_change == 0.0 {
                break;
            }
            let frames = resample_durations(durations, tick_count as f64 / loop_seconds, 1, true);
            if frames.len() == frame_count {
                let counts = frames
                    .iter()
                    .map(|frame| frame.tick_count as usize)
                    .collect::<Vec<_>>();
                let grid = Self::new(durations, &counts);
                if grid.max_duration_change < 0.9 * max_change {
                    grids.push(grid);
                }
            }
        }
        grids
    }

    fn new(durations: &[f64], tick_counts: &[usize]) -> Self {
        let tick = durations.iter().sum::<f64>() / tick_counts.iter().sum::<usize>() as f64;
        let changes = (durations.iter().zip(tick_counts))
            .map(|(duration, &count)| (count as f64 * tick / duration - 1.0).abs());
        let frames = tick_counts.iter().enumerate();
        Self {
            frame_by_tick: frames
                .flat_map(|(frame, &n)| std::iter::repeat_n(frame, n))
                .collect(),
            max_duration_change: changes.filter(|&change| change > 1e-6).fold(0.0, f64::max),
        }
    }

    /// The coarsest grid that keeps `durations` well enough for an approximation, or else the
    /// finest with up to `max_tick_count` ticks. Each tick lengthens every range by one entry.
    pub fn select_for_fitting(durations: &[f64], max_tick_count: usize) -> Self {
        let uniform_durations = restore_uniform_durations(durations);
        let mut grids = Self::list_grids(uniform_durations.as_deref().unwrap_or(durations));
        let count = grids.partition_point(|grid| grid.frame_by_tick.len() <= max_tick_count);
        grids.truncate(count.max(1));
        let index = grids.partition_point(|grid| grid.max_duration_change > MAX_FITTED_CHANGE);
        grids.swap_remove(index.min(grids.len() - 1))
    }

    /// A warning if the grid changes a duration.
    pub fn to_warning(&self) -> Option<Warning> {
        let max_change = self.max_duration_change;
        (max_change > 0.0).then(|| CyclingWarning::DurationsRounded { max_change }.into())
    }

    /// For each frame, the middle of its middle tick as a fraction of the loop.
    pub fn list_frame_times(&self) -> Vec<f64> {
        let tick_count = self.frame_by_tick.len() as f64;
        let runs = self.frame_by_tick.chunk_by(usize::eq);
        let times = runs.scan(0, |end, run| {
            let start = std::mem::replace(end, *end + run.len());
            Some(((start + run.len() / 2) as f64 + 0.5) / tick_count)
        });
        times.collect()
    }
}

/// Equal durations if `durations` are a constant frame rate that a file has rounded.
pub(super) fn restore_uniform_durations(durations: &[f64]) -> Option<Vec<f64>> {
    let mean = durations.iter().sum::<f64>() / durations.len() as f64;
    let mut drift = 0.0;
    let is_rounded = durations.iter().all(|duration| {
        drift += duration - mean;
        f64::abs(drift) < ROUNDING_TOLERANCE
    });
    (is_rounded && has_similar_durations(durations)).then(|| vec![mean; durations.len()])
}

fn has_similar_durations(durations: &[f64]) -> bool {
    let min_duration = durations.iter().copied().fold(f64::MAX, f64::min);
    (durations.iter()).all(|duration| duration - min_duration < ROUNDING_TOLERANCE)
}

/// The midpoint of each frame as a fraction of the loop.
pub(super) fn list_midpoints(durations: &[f64]) -> Vec<f64> {
    let loop_seconds: f64 = durations.iter().sum();
    let times = durations.iter().scan(0.0, |end, duration| {
        let start = std::mem::replace(end, *end + duration);
        Some((start + 0.5 * duration) / loop_seconds)
    });
    times.collect()
}

/// The indices of at most [`MAX_FITTED_FRAMES`] frames of equal duration that fill the loop.
pub(super) fn resample_uniformly(durations: &[f64]) -> Vec<usize> {
    if has_similar_durations(durations) && durations.len() <= MAX_FITTED_FRAMES {
        return (0..durations.len()).collect();
    }
    let min_duration = durations.iter().copied().fold(f64::MAX, f64::min);
    let loop_seconds: f64 = durations.iter().sum();
    let frame_count = count_ticks(loop_seconds, min_duration.recip()).min(MAX_FITTED_FRAMES);
    resample_durations(durations, frame_count as f64 / loop_seconds, 1, true)
        .into_iter()
        .flat_map(|frame| std::iter::repeat_n(frame.index, frame.tick_count as usize))
        .collect()
}
