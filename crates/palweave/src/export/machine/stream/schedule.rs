//! The times at which a track samples its scene.

use super::operation::TICKS_PER_BLANK;
use crate::animation::FrameSequence;
use crate::color::fade;
use crate::error::{ExportError, ensure};
use crate::scene::{BlitSequence, CycleRange, Repeat, SceneData};
use crate::{Result, Scene, Warning};

/// The maximum number of samples in one track.
const MAX_SAMPLE_COUNT: f64 = (1 << 18) as f64;
/// The maximum mean number of samples per blank in a track's loop; it bounds a player's work.
const MAX_SAMPLES_PER_BLANK: f64 = 64.0;

/// Sample times in seconds, ascending from 0.
pub struct Schedule {
    pub times: Vec<f64>,
    /// The start and end time of the repeated part.
    loop_times: Option<(f64, f64)>,
    refresh_rate: f64,
}

/// A schedule in storage order.
pub struct UnrolledSchedule {
    /// Each sample's index in [`Schedule::times`], and the delay in ticks after it.
    pub samples: Vec<(usize, u64)>,
    /// The index in `samples` that follows the last one.
    pub loop_start: Option<usize>,
}

impl Schedule {
    fn new(mut times: Vec<f64>, loop_times: Option<(f64, f64)>, refresh_rate: f64) -> Result<Self> {
        let to_ticks = |time| convert_to_ticks(time, refresh_rate);
        times.extend([0.0, loop_times.map_or(0.0, |(start, _)| start)]);
        times.sort_by(f64::total_cmp);
        times.dedup_by_key(|time| to_ticks(*time));
        if let Some((start, end)) = loop_times {
            times.retain(|&time| to_ticks(time) < to_ticks(end));
            let looped_count = times.iter().filter(|&&time| time >= start).count();
            ensure!(
                looped_count.max(1) as f64 <= MAX_SAMPLES_PER_BLANK * (end - start) * refresh_rate,
                ExportError::TooManyChanges
            );
        }
        Ok(Self {
            times,
            loop_times,
            refresh_rate,
        })
    }

    /// The times at which the colours of `scene` change, and the scene to sample. Its speeds differ
    /// only if several periods must share one loop. A blended range may repeat for up to
    /// `max_blank_count` blanks so that its loop ends exactly on a blank.
    pub(super) fn from_colors(
        mut scene: Scene,
        refresh_rate: f64,
        max_blank_count: f64,
        warnings: &mut Vec<Warning>,
    ) -> Result<(Self, Scene)> {
        let timeline_duration = (scene.timeline.is_animated()).then(|| scene.timeline.duration());
        let intro_duration = timeline_duration.filter(|_| scene.timeline.repeat == Repeat::Once);
        let periods: Vec<f64> = (scene.cycle_ranges.iter().map(CycleRange::period))
            .chain(timeline_duration.filter(|_| intro_duration.is_none()))
            .collect();
        let has_blend = scene
            .cycle_ranges
            .iter()
            .any(crate::scene::CycleRange::changes_between_steps);
        let loop_duration = match periods[..] {
            [] => None,
            [period] if has_blend => Some(align_to_blanks(period, refresh_rate, max_blank_count)),
            [period] => Some(period),
            _ => Some(close_shared_loop(
                &mut scene,
                intro_duration.is_some(),
                warnings,
            )?),
        };
        let start = intro_duration.unwrap_or(0.0);
        let end = start + loop_duration.unwrap_or(0.0);

        let mut times = SampleTimes(Vec::new());
        let clock_count = scene.cycle_ranges.len() + usize::from(timeline_duration.is_some());
        let is_sampled_every_blank = has_blend && clock_count > 1;
        if is_sampled_every_blank {
            times.add_periodic(0.0, end, 1.0 / refresh_rate)?;
        } else {
            for range in &scene.cycle_ranges {
                if range.changes_between_steps() {
                    times.add_fades(0.0, end, 1.0 / range.rate, refresh_rate)?;
                } else {
                    times.add_periodic(0.0, end, 1.0 / range.rate)?;
                }
            }
        }
        let pass_count = match (timeline_duration, intro_duration) {
            (_, Some(_)) => 1,
            (Some(_), None) => (end / scene.timeline.duration()).round() as usize,
            (None, None) => 0,
        };
        let mut time = 0.0;
        for segment in (0..pass_count).flat_map(|_| scene.timeline.segments()) {
            times.check_capacity(1.0)?;
            times.0.push(time);
            time += segment.hold;
            if segment.fade > 0.0 && !is_sampled_every_blank {
                times.add_fades(time, time + segment.fade, segment.fade, refresh_rate)?;
            }
            time += segment.fade;
        }
        let loop_times = loop_duration.map(|_| (start, end));
        Ok((Self::new(times.0, loop_times, refresh_rate)?, scene))
    }

    /// The times at which the bitmap changes: at most one per blank, so that a player never draws
    /// to the buffer on screen.
    pub fn from_blits(blit_sequence: &BlitSequence, refresh_rate: f64) -> Result<Self> {
        let to_ticks = |time| convert_to_ticks(time, refresh_rate);
        let period = (blit_sequence.period > 0.0).then_some(blit_sequence.period);
        let loop_times = period.map(|period| (0.0, period.max(1.0 / refresh_rate)));
        let times = blit_sequence.blits.iter().map(|blit| blit.at).collect();
        let mut times = Self::new(times, None, refresh_rate)?.times;
        times.retain(|&time| period.is_none_or(|period| to_ticks(time) < to_ticks(period)));
        let next_times = times.iter().skip(1).copied().chain(period);
        let is_under_one_blank = |seconds: f64| seconds * refresh_rate < 1.0 - 1e-6;
        if (times.iter().zip(next_times)).any(|(time, next)| is_under_one_blank(next - time)) {
            for time in &mut times {
                *time = to_ticks(*time).div_ceil(TICKS_PER_BLANK) as f64 / refresh_rate;
            }
            times.retain(|time| period.is_none_or(|period| !is_under_one_blank(period - time)));
        }
        Self::new(times, loop_times, refresh_rate)
    }

    /// Orders the samples for a track that stores differences from the sample `depth` earlier.
    /// The loop's first `depth` samples are repeated at its end, where their predecessors differ.
    pub fn unroll(&self, depth: usize) -> UnrolledSchedule {
        let to_ticks = |time| convert_to_ticks(time, self.refresh_rate);
        let sample_count = self.times.len();
        let compute_delay = |index: usize| {
            let next = self.times.get(index + 1).copied();
            let next = next.or(self.loop_times.map(|(_, end)| end));
            next.map_or(0, |next| to_ticks(next) - to_ticks(self.times[index]))
        };
        let first_looped = (self.loop_times).map(|(start, _)| {
            self.times
                .partition_point(|&t| to_ticks(t) < to_ticks(start))
        });
        let looped = first_looped.unwrap_or(sample_count)..sample_count;
        let indices = (0..sample_count).chain(looped.cycle().take(depth));
        UnrolledSchedule {
            samples: indices.map(|index| (index, compute_delay(index))).collect(),
            loop_start: first_looped.map(|index| index + depth),
        }
    }
}

/// Rounds down, so that a change that is due exactly on a blank is never one blank late.
fn convert_to_ticks(seconds: f64, refresh_rate: f64) -> u64 {
    (seconds * refresh_rate * TICKS_PER_BLANK as f64 + 1e-2) as u64
}

/// The smallest multiple of `period` that is a whole number of blanks, up to `max_blank_count`;
/// otherwise `period`. Speeds do not change.
fn align_to_blanks(period: f64, refresh_rate: f64, max_blank_count: f64) -> f64 {
    let max_pass_count = (max_blank_count / (period * refresh_rate)) as usize;
    let mut durations = (1..=max_pass_count).map(|pass_count| pass_count as f64 * period);
    let is_whole = |blank_count: f64| (blank_count - blank_count.round()).abs() < 1e-6;
    (durations.find(|duration| is_whole(duration * refresh_rate))).unwrap_or(period)
}

/// Closes the loop as [`FrameSequence`] does, and returns its duration. If `has_intro`, the
/// timeline plays once and is not part of the loop.
fn close_shared_loop(
    scene: &mut Scene,
    has_intro: bool,
    warnings: &mut Vec<Warning>,
) -> Result<f64> {
    let mut data = scene.clone().into_data();
    let intro = has_intro.then(|| std::mem::take(&mut data.timeline));
    // Only the speeds and the duration are needed, so the frame rate is minimal.
    let mut sequence = FrameSequence::with_exact_rates(&*Scene::new(data)?, f64::MIN_POSITIVE)?;
    // `FrameSequence` shortens a timeline of hours, but other tracks follow it at its true speed.
    if !has_intro && scene.timeline.is_animated() {
        let ratio = sequence.scene.timeline.duration() / scene.timeline.duration();
        ensure!((ratio - 1.0).abs() <= 1e-9, ExportError::TooManyChanges);
    }
    warnings.append(&mut sequence.warnings);
    let duration = sequence.duration();
    let data = sequence.scene.into_data();
    *scene = Scene::new(SceneData {
        timeline: intro.unwrap_or(data.timeline),
        ..data
    })?;
    Ok(duration)
}

/// Unsorted sample times, limited to [`MAX_SAMPLE_COUNT`].
struct SampleTimes(Vec<f64>);

impl SampleTimes {
    fn check_capacity(&self, added_count: f64) -> Result<()> {
        ensure!(
            self.0.len() as f64 + added_count <= MAX_SAMPLE_COUNT,
            ExportError::TooManyChanges
        );
        Ok(())
    }

    fn add_periodic(&mut self, start: f64, end: f64, interval: f64) -> Result<()> {
        let count = ((end - start) / interval).ceil();
        self.check_capacity(count)?;
        (self.0).extend((0..count as usize).map(|n| start + n as f64 * interval));
        Ok(())
    }

    /// Samples fades of `duration` seconds at each blank, or at each fade position if those are
    /// further apart.
    fn add_fades(&mut self, start: f64, end: f64, duration: f64, refresh_rate: f64) -> Result<()> {
        let interval = duration / fade::END_POSITION as f64;
        if interval * refresh_rate > 1.0 {
            self.add_periodic(start + interval / 2.0, end, interval)
        } else {
            let first_blank = (start * refresh_rate).ceil() / refresh_rate;
            self.add_periodic(first_blank, end, 1.0 / refresh_rate)
        }
    }
}
