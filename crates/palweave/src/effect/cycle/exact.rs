//! The choice among exact solutions, and their verification.

#![expect(clippy::float_cmp, reason = "equal durations are copies of one value")]

use super::timing::{TickGrid, restore_uniform_durations};
use crate::Scene;
use crate::solve::cycle_ranges::{
    DistinctTracks, Grouping, RangeLimits, is_densely_sampled, recover_recording,
};

/// The largest relative change of a duration that is accepted to keep every frame whole.
const MAX_DURATION_CHANGE: f64 = 0.25;

/// Ranges that show every frame of a loop.
pub(super) struct ExactRanges {
    pub grouping: Grouping,
    /// For each frame, a time at which it shows, as a fraction of the loop.
    pub frame_times: Vec<f64>,
    /// The grid at whose ticks the ranges step; `None` for the ranges of a recording.
    pub grid: Option<TickGrid>,
}

/// The fewest entries within `limits` that show every frame of `tracks`, if any do.
/// With `prefers_common_rate`, the ranges of a drawn loop have one rate if that fits too.
pub(super) fn find_exact_ranges(
    tracks: &DistinctTracks,
    durations: &[f64],
    prefers_common_rate: bool,
    limits: &RangeLimits,
) -> Option<ExactRanges> {
    let uniform_durations = restore_uniform_durations(durations);
    let grids = TickGrid::list_grids(uniform_durations.as_deref().unwrap_or(durations));
    let prefers_common_rate = prefers_common_rate && !is_densely_sampled(durations);
    let group_tracks = |grid: TickGrid| {
        let group =
            |has_common_rate| tracks.group_by_ticks(&grid.frame_by_tick, has_common_rate, limits);
        let shortest = group(false)?;
        let common = prefers_common_rate.then(|| group(true)).flatten();
        Some(ExactRanges {
            grouping: common.unwrap_or(shortest),
            frame_times: grid.list_frame_times(),
            grid: Some(grid),
        })
    };
    let drawn = (grids.into_iter().rev())
        .take_while(|grid| grid.max_duration_change <= MAX_DURATION_CHANGE)
        .find_map(group_tracks);
    let drawn_entry_count = (drawn.as_ref())
        .filter(|drawn| (drawn.grid.iter()).all(|grid| grid.max_duration_change == 0.0))
        .map(|drawn| drawn.grouping.count_animated_entries());
    // Durations that look rounded are either a constant frame rate or the times of the steps.
    let recordings = (uniform_durations.as_deref().into_iter())
        .chain((durations.iter().any(|&duration| duration != durations[0])).then_some(durations))
        .filter_map(|durations| recover_recording(tracks, durations, drawn_entry_count, limits));
    let recording = recordings.min_by_key(|recording| recording.grouping.count_animated_entries());
    let recorded = recording.map(|recording| ExactRanges {
        grouping: recording.grouping,
        frame_times: recording.frame_times,
        grid: None,
    });
    recorded.or(drawn)
}

/// Whether the pixels of `scene` stay as they are at a frame's time in `frame_times` for all of
/// that frame's ticks in `grid`. Every step of every range in one loop is checked.
pub(super) fn holds_every_frame(
    scene: &Scene,
    grid: &TickGrid,
    frame_times: &[f64],
    loop_seconds: f64,
) -> bool {
    let is_used = scene.bitmap.find_used_indices();
    let tick_count = grid.frame_by_tick.len();
    scene.cycle_ranges.iter().all(|range| {
        let step_count = range.rate * loop_seconds;
        let colors = range
            .entries()
            .map(|entry| scene.palettes[0][entry as usize])
            .collect::<Vec<_>>();
        let get_used_colors = |step: usize| {
            let (colors, shift) = (&colors, range.shift_at(step));
            let cells = range
                .entries()
                .enumerate()
                .filter(|&(_, e)| is_used[e as usize]);
            cells.map(move |(cell, _)| colors[(cell + colors.len() - shift) % colors.len()])
        };
        let get_step = |tick: f64| (tick / tick_count as f64 * step_count) as usize;
        (step_count / colors.len() as f64 + 1e-6).fract() < 2e-6
            && grid.frame_by_tick.iter().enumerate().all(|(tick, &frame)| {
                let frame_step = (frame_times[frame] * step_count) as usize;
                (get_step(tick as f64 + 1e-6)..=get_step(tick as f64 + 1.0 - 1e-6))
                    .all(|step| get_used_colors(step).eq(get_used_colors(frame_step)))
            })
    })
}
