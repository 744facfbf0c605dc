//! Recovery of the original ranges from a recording of a cycling picture.
//!
//! A recording samples ranges that step at rates of their own, usually between two frames. The
//! sampling times are unknown, so several hypotheses are tried. All times are fractions of the loop.

#![expect(
    clippy::float_cmp,
    reason = "equal durations and times are copies of one value"
)]

use super::exact::{DistinctTracks, Grouping};
use super::shape::RangeColors;
use super::solution::RangeLimits;
use crate::{Rgba, parallel};
use std::ops::RangeInclusive;

/// The fewest frames, and the longest sampling interval in seconds, of a dense recording.
const MIN_DENSE_FRAMES: usize = 12;
const MAX_DENSE_INTERVAL: f64 = 0.085;
/// The fewest frames, and the assumed sampling interval, of a recording that stores a frame only
/// when one of its slow ranges has stepped.
const MIN_SPARSE_FRAMES: usize = 4;
const SPARSE_INTERVAL: f64 = 0.03;
/// The maximum number of samples in one long frame.
const MAX_SAMPLES_PER_FRAME: usize = 64;
/// The number of ranges that are compared for each new track.
const MAX_CANDIDATES: usize = 24;
/// The number of rates that are tried for a range that does not close its loop.
const MAX_OPEN_RATES: usize = 8;

/// The share of its ranges' entries that a recording's pixels use, beyond the first of each range.
/// Half of it suffices if no frame-by-frame solution fits.
const MIN_USAGE: f64 = 0.5;

/// An assumption about how a recording was made.
#[derive(Clone, Copy)]
struct Hypothesis {
    /// When a sample was taken, as a fraction of the sampling interval.
    phase: f64,
    /// The error of the stored times in seconds. GIF rounds them to hundredths.
    tolerance: f64,
    /// Whether every range makes a whole number of turns.
    is_closed: bool,
}

/// `(phase, tolerance, is_closed)`, strictest first.
const HYPOTHESES: [(f64, f64, bool); 8] = [
    (0.5, 0.0, true),
    (0.0001, 0.0, true),
    (0.5001, 0.0, true),
    (0.0, 0.006, true),
    (0.0, 0.012, true),
    (0.0, 0.022, true),
    (0.0001, 0.0, false),
    (0.5, 0.0, false),
];

/// A time interval, at some moment of which the picture was that of `frame`.
#[derive(Clone, Copy)]
struct Sample {
    frame: usize,
    earliest: f64,
    latest: f64,
}

impl Sample {
    /// The steps that a range with `step_count` steps in the loop may have completed.
    fn get_steps(self, step_count: f64) -> RangeInclusive<usize> {
        (self.earliest * step_count) as usize..=(self.latest * step_count) as usize
    }
}

/// A range, and the tracks that it shows as `(track index, entry)`.
struct RecoveredRange {
    colors: Vec<Rgba>,
    /// Steps in one loop.
    step_count: f64,
    members: Vec<(usize, usize)>,
}

impl RecoveredRange {
    fn get_color(&self, entry: usize, step: usize) -> Rgba {
        let length = self.colors.len();
        self.colors[(entry + length - step % length) % length]
    }

    fn shows_track(&self, entry: usize, track: &[Rgba], samples: &[Sample]) -> bool {
        samples.iter().all(|sample| {
            let mut steps = sample.get_steps(self.step_count);
            steps.any(|step| self.get_color(entry, step) == track[sample.frame])
        })
    }
}

/// The ranges of a recording, and for each frame a time at which they show it.
pub(crate) struct Recording {
    pub grouping: Grouping,
    pub frame_times: Vec<f64>,
}

/// Whether frames of these `durations`, in seconds, are many and short.
pub(crate) fn is_densely_sampled(durations: &[f64]) -> bool {
    durations.len() >= MIN_DENSE_FRAMES
        && (durations.iter()).any(|&duration| duration <= MAX_DENSE_INTERVAL)
}

/// The ranges that `tracks` were recorded from, if they are a recording. The ranges must need
/// clearly fewer than `animated_entry_count` entries, the number in a frame-by-frame solution.
pub(crate) fn recover_recording(
    tracks: &DistinctTracks,
    durations: &[f64],
    animated_entry_count: Option<usize>,
    limits: &RangeLimits,
) -> Option<Recording> {
    let is_dense = is_densely_sampled(durations);
    let is_uneven = durations.iter().any(|&duration| duration != durations[0]);
    if !(is_dense || is_uneven && durations.len() >= MIN_SPARSE_FRAMES) {
        return None;
    }
    let max_interval = if is_dense { f64::MAX } else { SPARSE_INTERVAL };
    let interval = durations.iter().copied().fold(max_interval, f64::min);
    let min_usage = if is_dense && animated_entry_count.is_none() {
        MIN_USAGE / 2.0
    } else {
        MIN_USAGE
    };
    let recordings = parallel::map(HYPOTHESES, |(phase, tolerance, is_closed)| {
        let hypothesis = Hypothesis {
            phase,
            tolerance,
            is_closed,
        };
        // Rounding errors show as uneven durations, and a few frames fit almost any free rate.
        if tolerance > 0.0 && !is_uneven || !is_dense && !is_closed {
            return None;
        }
        let samples = list_samples(durations, interval, hypothesis);
        let ranges = cover_tracks(&tracks.tracks, &samples, hypothesis, limits)?;
        if !is_plausible(&ranges, durations, min_usage) {
            return None;
        }
        Some(Recording {
            frame_times: find_frame_times(&ranges, &tracks.tracks, &samples)?,
            grouping: build_grouping(ranges, tracks.tracks.len()),
        })
    });
    // A wrong hypothesis can fit too, with ranges about as long as the recording.
    let (mut best, mut best_count) = (None, animated_entry_count);
    for recording in recordings.into_iter().flatten() {
        let count = recording.grouping.count_animated_entries();
        if best_count.is_none_or(|best_count| 10 * count < 9 * best_count) {
            (best, best_count) = (Some(recording), Some(count));
        }
    }
    best
}

/// One sample for each `interval` of each frame, since recorders merge equal frames.
fn list_samples(durations: &[f64], interval: f64, hypothesis: Hypothesis) -> Vec<Sample> {
    let loop_seconds: f64 = durations.iter().sum();
    let (mut samples, mut start) = (Vec::new(), 0.0);
    for (frame, duration) in durations.iter().enumerate() {
        let count = ((duration / interval + 0.25) as usize).min(MAX_SAMPLES_PER_FRAME);
        samples.extend((0..count).map(|index| {
            let time = start + (index as f64 + hypothesis.phase) * duration / count as f64;
            Sample {
                frame,
                earliest: (time - hypothesis.tolerance).max(0.0) / loop_seconds,
                latest: (time + hypothesis.tolerance) / loop_seconds,
            }
        }));
        start += duration;
    }
    samples
}

/// Covers `tracks` greedily with ranges within `limits`.
fn cover_tracks(
    tracks: &[Vec<Rgba>],
    samples: &[Sample],
    hypothesis: Hypothesis,
    limits: &RangeLimits,
) -> Option<Vec<RecoveredRange>> {
    let mut uncovered = (0..tracks.len()).collect::<Vec<_>>();
    let (mut remaining_entries, mut remaining_ranges) =
        (limits.constraints.free_count(), limits.max_ranges);
    let mut ranges = Vec::new();
    while let Some(&seed) = uncovered.first() {
        let track = &tracks[seed];
        let range = if track.iter().all(|&color| color == track[0]) {
            let is_locked = limits.constraints.find_locked_entry(track[0]).is_some();
            remaining_entries = remaining_entries.checked_sub(usize::from(!is_locked))?;
            RecoveredRange {
                colors: vec![track[0]],
                step_count: 1.0,
                members: vec![(seed, 0)],
            }
        } else {
            remaining_ranges = remaining_ranges.checked_sub(1)?;
            let candidates = list_ranges(track, samples, hypothesis, remaining_entries);
            let candidates = candidates.take(MAX_CANDIDATES).map(|mut range| {
                let find_member = |&index: &usize| {
                    let mut entries = 0..range.colors.len();
                    let entry = entries.find(|&e| range.shows_track(e, &tracks[index], samples))?;
                    Some((index, entry))
                };
                range.members = uncovered.iter().filter_map(find_member).collect();
                range
            });
            // The first candidate that covers the most tracks per entry.
            let range = candidates.reduce(|best, other| {
                let is_better = other.members.len() * best.colors.len()
                    > best.members.len() * other.colors.len();
                if is_better { other } else { best }
            })?;
            remaining_entries -= range.colors.len();
            range
        };
        uncovered.retain(|&index| range.members.iter().all(|member| member.0 != index));
        ranges.push(range);
    }
    Some(ranges)
}

/// Every range of up to `max_length` entries whose first entry shows `track`, shortest first.
fn list_ranges(
    track: &[Rgba],
    samples: &[Sample],
    hypothesis: Hypothesis,
    max_length: usize,
) -> impl Iterator<Item = RecoveredRange> {
    let change_count = track.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let open_step_counts = (!hypothesis.is_closed).then(|| list_open_step_counts(track, samples));
    (2..=max_length.min(samples.len())).flat_map(move |length| {
        let step_counts = open_step_counts.clone().unwrap_or_else(|| {
            let max_turns = (change_count.div_ceil(2) + 1).min(4 * samples.len() / length);
            (1..=max_turns)
                .map(|turns| (length * turns) as f64)
                .collect::<Vec<_>>()
        });
        (step_counts.into_iter())
            .filter_map(move |step_count| fit_samples(track, samples, length, step_count))
    })
}

/// The lowest step counts, whole or not, at which a step precedes every change of `track`.
fn list_open_step_counts(track: &[Rgba], samples: &[Sample]) -> Vec<f64> {
    let mut intervals = vec![(1.0, samples.len() as f64)];
    let pairs = samples.windows(2);
    for pair in pairs.filter(|pair| track[pair[0].frame] != track[pair[1].frame]) {
        let (before, after) = (pair[0].earliest, pair[1].latest);
        let split_interval = |(low, high): (f64, f64)| {
            ((low * before) as usize + 1..=(high * after) as usize)
                .map(move |step| (low.max(step as f64 / after), high.min(step as f64 / before)))
                .filter(|(low, high)| high - low > 1e-9)
        };
        intervals = intervals.into_iter().flat_map(split_interval).collect();
    }
    // Rates are usually round numbers, which lie at the lower end when a step meets a sample.
    let step_counts = (intervals.into_iter()).map(|(low, high)| low + (high - low) / 64.0);
    step_counts.take(MAX_OPEN_RATES).collect()
}

/// The range whose first entry shows `track`, if the samples determine all of its colours.
fn fit_samples(
    track: &[Rgba],
    samples: &[Sample],
    length: usize,
    step_count: f64,
) -> Option<RecoveredRange> {
    let mut colors = vec![None; length];
    for sample in samples {
        let (first_step, last_step) = sample.get_steps(step_count).into_inner();
        // Another player could round a step that coincides with a sample either way.
        let steps = sample.latest * step_count;
        if sample.earliest == sample.latest && (steps - steps.round()).abs() < 1e-9 {
            return None;
        }
        let color = track[sample.frame];
        let cell = &mut colors[(length - first_step % length) % length];
        if first_step == last_step && *cell.get_or_insert(color) != color {
            return None;
        }
    }
    let range = RecoveredRange {
        colors: colors.into_iter().collect::<Option<_>>()?,
        step_count,
        members: Vec::new(),
    };
    range.shows_track(0, track, samples).then_some(range)
}

/// Whether `ranges` are more than a chance fit to drawn frames, which they would tear.
///
/// Any one track fits some range, but only true cycling puts several tracks on each. A few uneven
/// frames are evidence only if ranges with different rates explain their durations.
fn is_plausible(ranges: &[RecoveredRange], durations: &[f64], min_usage: f64) -> bool {
    let is_dense = is_densely_sampled(durations);
    let is_even = durations.iter().all(|&duration| duration == durations[0]);
    let animated = ranges
        .iter()
        .filter(|range| range.colors.len() > 1)
        .collect::<Vec<_>>();
    let (mut shared_count, mut capacity) = (0, 0);
    for range in &animated {
        let steps_with_frames =
            is_even && (durations.len() as f64 / range.step_count).fract() == 0.0;
        if !steps_with_frames {
            shared_count += range.members.len() - 1;
            capacity += range.colors.len() - 1;
        }
    }
    let has_several_rates =
        (animated.iter()).any(|range| range.step_count != animated[0].step_count);
    shared_count as f64 >= min_usage * capacity as f64 && (is_dense || has_several_rates)
}

/// For each frame, a time at which all `ranges` together show it, if every frame has one.
fn find_frame_times(
    ranges: &[RecoveredRange],
    tracks: &[Vec<Rgba>],
    samples: &[Sample],
) -> Option<Vec<f64>> {
    let find_time = |sample: Sample| {
        let (mut earliest, mut latest) = (sample.earliest, sample.latest);
        for range in ranges.iter().filter(|range| range.colors.len() > 1) {
            let step = sample.get_steps(range.step_count).find(|&step| {
                (range.members.iter()).all(|&(index, entry)| {
                    range.get_color(entry, step) == tracks[index][sample.frame]
                })
            })?;
            earliest = earliest.max(step as f64 / range.step_count);
            latest = latest.min((step + 1) as f64 / range.step_count);
        }
        (earliest < latest || sample.earliest == sample.latest).then_some(earliest.midpoint(latest))
    };
    (samples.chunk_by(|a, b| a.frame == b.frame))
        .map(|frame_samples| frame_samples.iter().copied().find_map(find_time))
        .collect()
}

fn build_grouping(ranges: Vec<RecoveredRange>, track_count: usize) -> Grouping {
    let (mut entries, mut first_entry) = (vec![0; track_count], 0);
    for range in &ranges {
        for &(index, entry) in &range.members {
            entries[index] = (first_entry + entry) as u8;
        }
        first_entry += range.colors.len();
    }
    let ranges = ranges.into_iter().map(|range| RangeColors {
        step_count: range.step_count,
        colors: range.colors,
    });
    Grouping {
        ranges: ranges.collect(),
        entries,
    }
}
