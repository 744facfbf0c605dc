//! A scene as a seamless loop of frames, for formats that store every frame.

use super::looping::{ClosedLoop, MAX_LOOP_SECONDS, compute_speed_factor};
use crate::error::{AnimationError, ensure};
use crate::scene::{CycleRange, Mode, Palette, Repeat, Scene, SceneData};
use crate::warning::AnimationWarning;
use crate::{Result, Warning, limits};
use std::num::NonZeroU32;

/// A relative change of speed that is too small to see.
const SPEED_TOLERANCE: f64 = 0.02;
/// The relative change of speed below which a loop counts as exact.
const EXACT_TOLERANCE: f64 = 1e-6;
/// The smallest relative change of speed that gets a warning.
const MIN_REPORTED_SPEED_CHANGE: f64 = 0.0005;
/// The duration above which a timeline or a range's period is shortened.
const MAX_SEQUENCE_SECONDS: f64 = 3600.0;
const MAX_FPS: f64 = 1000.0;

/// An interval in which neither the palette nor the bitmap changes.
#[derive(Clone, Debug, PartialEq)]
pub struct SampledFrame {
    /// The start, in seconds.
    pub start_time: f64,
    /// The duration, in seconds.
    pub duration: f64,
    /// The palette during the interval.
    pub palette: Palette,
}

/// One loop of a scene.
#[derive(Clone, Debug)]
pub struct FrameSequence {
    /// The scene with its speeds adjusted to close the loop. Take each frame's bitmap from it.
    pub scene: Scene,
    /// The frames, in order; never empty.
    pub frames: Vec<SampledFrame>,
    /// Whether playback restarts at the end.
    pub is_looping: bool,
    /// The adjustments that were made.
    pub warnings: Vec<Warning>,
}

impl FrameSequence {
    /// Samples `scene` at up to `fps` frames per second. Range steps and cuts keep their times.
    ///
    /// Motion that would seem to stand still or run backwards at `fps` is slowed, with a warning.
    pub fn new(scene: &Scene, fps: f64) -> Result<Self> {
        let max_fps = MAX_FPS;
        ensure!(
            fps > 0.0 && fps <= max_fps,
            AnimationError::InvalidFrameRate { fps, max_fps }
        );
        let mut data = SceneData::clone(scene);
        stop_invisible_ranges(&mut data);
        let warning = slow_aliased_motion(&mut data, fps);
        let mut sequence = Self::with_exact_rates(&data, fps)?;
        sequence.warnings.extend(warning.map(Warning::from));
        if sequence.frames.len() == 1 && scene.is_animated() {
            let reference = Self::with_exact_rates(&data, MAX_FPS);
            ensure!(
                !reference.is_ok_and(|reference| reference.frames.len() > 1),
                AnimationError::FrameRateTooLow { fps }
            );
        }
        Ok(sequence)
    }

    /// As [`new`](Self::new), but aliases as a display that refreshes `fps` times a second does.
    pub(crate) fn with_exact_rates(scene: &SceneData, fps: f64) -> Result<Self> {
        let mut data = SceneData::clone(scene);
        let mut warnings = Vec::from_iter(shorten_timeline(&mut data).map(Warning::from));
        stop_invisible_ranges(&mut data);
        let closed_loop = close_scene_loop(&mut data, fps);
        let speed_warning = closed_loop.to_warning_above(MIN_REPORTED_SPEED_CHANGE);
        warnings.extend(speed_warning.map(Warning::from));

        let scene = Scene::new_unchecked(data);
        Ok(Self {
            frames: sample_frames(&scene, closed_loop.duration, fps)?,
            is_looping: !scene.stops_at_end(),
            scene,
            warnings,
        })
    }

    /// How many times the frames play; `None` for without end.
    pub fn get_play_count(&self) -> Option<NonZeroU32> {
        if self.is_looping {
            self.scene.metadata.play_count
        } else {
            Some(NonZeroU32::MIN)
        }
    }

    /// The total duration in seconds.
    pub fn duration(&self) -> f64 {
        self.frames.iter().map(|frame| frame.duration).sum()
    }
}

fn sample_frames(scene: &Scene, duration: f64, fps: f64) -> Result<Vec<SampledFrame>> {
    limits::check_limit("frames", (duration * fps) as usize, 1 << 22)?;
    let mut frames: Vec<SampledFrame> = Vec::new();
    let mut previous_blit_count = 0;
    for time in list_change_times(scene, duration, fps) {
        let palette = scene.palette_at(time);
        let blit_count = scene.blit_sequence.blit_count_at(time);
        let is_changed =
            |last: &SampledFrame| last.palette != palette || blit_count != previous_blit_count;
        if frames.last().is_none_or(is_changed) {
            frames.push(SampledFrame {
                start_time: time,
                duration: 0.0,
                palette,
            });
            limits::check_limit("frames", frames.len(), 4 * limits::MAX_FRAMES)?;
        }
        previous_blit_count = blit_count;
    }
    let mut end_time = duration;
    for frame in frames.iter_mut().rev() {
        frame.duration = if end_time > frame.start_time {
            end_time - frame.start_time
        } else {
            1.0 / fps
        };
        end_time = frame.start_time;
    }
    Ok(frames)
}

fn list_animated_ranges(data: &SceneData) -> impl Iterator<Item = &CycleRange> {
    data.cycle_ranges.iter().filter(|range| range.is_animated())
}

/// Compresses a timeline of hours to [`MAX_LOOP_SECONDS`] if its colours change continuously.
fn shorten_timeline(data: &mut SceneData) -> Option<AnimationWarning> {
    let original_duration = data.timeline.duration();
    let is_continuous = data.timeline.segments().any(|segment| segment.fade > 0.0)
        || data.cycle_ranges.iter().any(CycleRange::is_animated);
    let is_too_long = data.timeline.is_animated() && original_duration > MAX_SEQUENCE_SECONDS;
    if !is_too_long || !is_continuous || data.blit_sequence.is_animated() {
        return None;
    }
    for key in &mut data.timeline.keys {
        key.hold = key.hold * MAX_LOOP_SECONDS / original_duration;
        key.fade = key.fade * MAX_LOOP_SECONDS / original_duration;
    }
    Some(AnimationWarning::TimelineShortened {
        original_duration,
        duration: MAX_LOOP_SECONDS,
    })
}

/// Stops the ranges that affect no pixel, since they would only lengthen the loop.
fn stop_invisible_ranges(data: &mut SceneData) {
    if data.mode != Mode::Indexed
        || data.blit_sequence.is_animated()
        || data.cycle_ranges.is_empty()
    {
        return;
    }
    let mut is_visible = data.bitmap.find_used_indices();
    // A range is also visible if a later range rotates its colours into a used entry.
    for range in data.cycle_ranges.iter_mut().rev() {
        if range.entries().any(|entry| is_visible[entry as usize]) {
            for entry in range.entries() {
                is_visible[entry as usize] = true;
            }
        } else {
            range.rate = 0.0;
        }
    }
}

/// Slows each range that advances by half its period or more in one frame, and stretches a loop of
/// palettes and blits that is shorter than two frames.
fn slow_aliased_motion(data: &mut SceneData, fps: f64) -> Option<AnimationWarning> {
    // The original and the slowed rate, in steps a second.
    let mut rate_changes = Vec::new();
    for range in data.cycle_ranges.iter_mut().filter(|r| r.is_animated()) {
        // A ping-pong range also repeats its colours after one turn.
        let (cell_count, steps_per_frame) = (range.cells.len(), range.rate / fps);
        if steps_per_frame > 1.0 + EXACT_TOLERANCE && 2.0 * steps_per_frame >= cell_count as f64 {
            let slowed_rate = fps * ((cell_count - 1) / 2).max(1) as f64;
            rate_changes.push((std::mem::replace(&mut range.rate, slowed_rate), slowed_rate));
        }
    }
    let timeline_period = (data.timeline.is_animated()).then(|| data.timeline.duration());
    let period = timeline_period
        .unwrap_or(0.0)
        .max(data.blit_sequence.period);
    let factor = 2.0 / (fps * period);
    if period > 0.0 && factor > 1.0 + EXACT_TOLERANCE && !data.stops_at_end() {
        for key in &mut data.timeline.keys {
            (key.hold, key.fade) = (key.hold * factor, key.fade * factor);
        }
        data.blit_sequence.period *= factor;
        for blit in &mut data.blit_sequence.blits {
            blit.at *= factor;
        }
        rate_changes.push((2.0 / period, fps));
    }
    let (rate, slowed_rate) = rate_changes
        .into_iter()
        .max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(AnimationWarning::AliasedMotionSlowed {
        rate,
        slowed_rate,
        fps,
    })
}

/// Finds a duration that holds a whole number of every period, and adjusts the speeds to it.
fn close_scene_loop(data: &mut SceneData, fps: f64) -> ClosedLoop {
    let timeline_period = (data.timeline.is_animated()).then(|| data.timeline.duration());
    let blit_period =
        (data.blit_sequence.blits.last()).map(|b| b.at.max(data.blit_sequence.period));
    // The timeline and the blits keep their requested duration; the ranges adapt to it.
    let fixed_period = timeline_period
        .into_iter()
        .chain(blit_period)
        .reduce(f64::max);
    if data.stops_at_end() {
        let hold = (data.timeline.repeat == Repeat::Once).then(|| data.timeline.duration());
        return ClosedLoop::new(
            &[],
            fixed_period.into_iter().chain(hold).fold(0.0, f64::max),
        );
    }
    let periods: Vec<f64> = (list_animated_ranges(data).map(CycleRange::period))
        .chain(timeline_period)
        .chain(blit_period)
        .collect();
    let Some(max_period) = periods.iter().copied().reduce(f64::max) else {
        return ClosedLoop::new(&[], data.timeline.duration().min(MAX_SEQUENCE_SECONDS));
    };
    // A very slow range beside a fast one is sped up, to keep the frame count within its limit.
    let change_rate: f64 = list_animated_ranges(data)
        .map(|range| {
            if range.changes_between_steps() {
                fps
            } else {
                range.rate
            }
        })
        .sum();
    let max_duration = (limits::MAX_FRAMES as f64 / change_rate.min(fps)).min(MAX_SEQUENCE_SECONDS);
    let unit = fixed_period.unwrap_or(max_period.min(max_duration));
    let max_multiple = (MAX_LOOP_SECONDS.max(max_period).min(max_duration) / unit).ceil() as usize;
    let durations = (1..=max_multiple.clamp(1, 4096)).map(|multiple| multiple as f64 * unit);
    // With only ranges, the duration is free, so the changes of speed are centred on zero.
    let center_changes = |duration: f64| {
        if fixed_period.is_some() || max_period > max_duration {
            return duration;
        }
        let factors = periods.iter().map(|&p| compute_speed_factor(duration, p));
        duration
            * f64::midpoint(
                factors.clone().fold(1.0, f64::min),
                factors.fold(1.0, f64::max),
            )
    };
    let closed_loop = ClosedLoop::select(&periods, durations.clone(), EXACT_TOLERANCE)
        .filter(|candidate| candidate.max_speed_change < EXACT_TOLERANCE)
        .or_else(|| ClosedLoop::select(&periods, durations.map(center_changes), SPEED_TOLERANCE))
        .unwrap_or_else(|| ClosedLoop::new(&periods, unit));

    let get_factor = |period| compute_speed_factor(closed_loop.duration, period);
    for range in data.cycle_ranges.iter_mut().filter(|r| r.is_animated()) {
        range.rate *= get_factor(range.period());
    }
    if let Some(factor) = timeline_period.map(get_factor) {
        for key in &mut data.timeline.keys {
            (key.hold, key.fade) = (key.hold / factor, key.fade / factor);
        }
    }
    if let Some(factor) = blit_period.map(get_factor) {
        data.blit_sequence.period /= factor;
        for blit in &mut data.blit_sequence.blits {
            blit.at /= factor;
        }
    }
    closed_loop
}

/// The times at which to sample: every change, reduced to at most one per tick of `fps`.
fn list_change_times(scene: &Scene, duration: f64, fps: f64) -> Vec<f64> {
    let tick_count = ((duration * fps - 1e-6).ceil() as usize).max(1);
    let tick = (duration / tick_count as f64).max(1e-6);
    // For each tick, the latest of the changes that round to it.
    let mut change_times: Vec<Option<f64>> = vec![None; tick_count + 1];
    let mut add_change = |time: f64| {
        if let Some(slot) = change_times.get_mut((time / tick + 0.499) as usize) {
            *slot = Some(slot.map_or(time, |other| other.max(time)));
        }
    };
    let list_ticks = |start: f64, end: f64| {
        ((start / tick).ceil() as usize..=(end / tick) as usize).map(|n| n as f64 * tick)
    };
    let list_pass_starts = |period: f64| {
        (0..((duration / period).round() as usize).max(1)).map(move |n| n as f64 * period)
    };
    // With many changes per tick, sampling every tick gives the same frames with less work.
    let is_dense = |period: f64, change_count: usize| {
        period > 0.0 && change_count as f64 * tick > 16.0 * period
    };

    let first_rate = list_animated_ranges(scene).next().map(|range| range.rate);
    // Ranges with different rates step at irregular times; a constant frame rate looks smoother.
    if list_animated_ranges(scene)
        .any(|r| r.changes_between_steps() || r.rate > fps || Some(r.rate) != first_rate)
    {
        list_ticks(0.0, duration).for_each(&mut add_change);
    } else if let Some(rate) = first_rate {
        list_pass_starts(1.0 / rate).for_each(&mut add_change);
    }

    let timeline = &scene.timeline;
    if timeline.is_animated() && is_dense(timeline.duration(), timeline.keys.len()) {
        list_ticks(0.0, duration).for_each(&mut add_change);
    } else if timeline.is_animated() {
        for mut time in list_pass_starts(timeline.duration()) {
            for segment in timeline.segments() {
                if segment.fade > 0.0 {
                    let fade_start = time + segment.hold;
                    list_ticks(fade_start, fade_start + segment.fade).for_each(&mut add_change);
                }
                time += segment.hold + segment.fade;
                add_change(time);
            }
        }
    }

    let (blits, period) = (&scene.blit_sequence.blits, scene.blit_sequence.period);
    if scene.blit_sequence.is_animated() && is_dense(period, blits.len()) && duration > period {
        list_ticks(0.0, duration).for_each(&mut add_change);
    } else if scene.blit_sequence.is_animated() {
        let period = if period > 0.0 {
            period
        } else {
            duration.max(1.0)
        };
        for start in list_pass_starts(period) {
            add_change(start);
            for blit in blits {
                add_change(start + blit.at);
            }
        }
    }

    change_times[0] = Some(0.0);
    if !scene.stops_at_end() {
        change_times.pop();
    }
    change_times.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Timeline;
    use crate::{Bitmap, Rgba, Size, Target};

    /// 64 greys, of which the bitmap uses the first 40.
    fn build_grey_ramp(cycle_ranges: Vec<CycleRange>) -> SceneData {
        let palette = (0..64).map(|v| Rgba::rgb(v, v, v)).collect();
        let bitmap = Bitmap::from_fn(Size::new_unchecked(40, 1), |x, _| x as u8);
        SceneData {
            cycle_ranges,
            ..SceneData::still(Target::RGB24, bitmap, palette)
        }
    }

    fn sample_scene(data: SceneData) -> FrameSequence {
        FrameSequence::new(&Scene::new(data).unwrap(), 50.0).unwrap()
    }

    fn has_adjusted_speeds(sequence: &FrameSequence) -> bool {
        matches!(
            sequence.warnings[..],
            [Warning::Animation(AnimationWarning::SpeedsAdjusted { .. })]
        )
    }

    #[test]
    fn a_range_gives_one_frame_per_step() {
        let frames = sample_scene(build_grey_ramp(vec![CycleRange::from_bounds(0, 6, 9.0)])).frames;
        assert_eq!(frames.len(), 7);
        assert!(frames.iter().all(|f| (f.duration - 1.0 / 9.0).abs() < 1e-9));
    }

    #[test]
    fn short_exact_loops_are_kept_and_long_ones_are_adjusted() {
        let sample_two_ranges = |a: u8, b: u8| {
            sample_scene(build_grey_ramp(vec![
                CycleRange::from_bounds(0, a, 10.0),
                CycleRange::from_bounds(32, 32 + b, 10.0),
            ]))
        };
        let short = sample_two_ranges(2, 3);
        assert!((short.duration() - 1.2).abs() < 1e-9 && short.warnings.is_empty());
        let long = sample_two_ranges(28, 29);
        assert!(long.duration() <= 21.0 && has_adjusted_speeds(&long));
        assert_eq!(
            long.scene.palette_at(long.duration()),
            long.frames[0].palette
        );
    }

    #[test]
    fn an_invisible_range_does_not_lengthen_the_loop() {
        let ranges = vec![
            CycleRange::from_bounds(0, 3, 10.0),
            CycleRange::from_bounds(41, 63, 7.0),
        ];
        assert_eq!(sample_scene(build_grey_ramp(ranges)).frames.len(), 4);
    }

    #[test]
    fn a_very_slow_range_and_a_day_long_timeline_are_sped_up_with_warnings() {
        let mut data = build_grey_ramp(vec![
            CycleRange::from_bounds(0, 3, 50.0),
            CycleRange::from_bounds(4, 63, 0.01),
        ]);
        let sequence = sample_scene(data.clone());
        assert!(sequence.frames.len() <= limits::MAX_FRAMES && has_adjusted_speeds(&sequence));
        data.cycle_ranges.pop();
        data.palettes.push(vec![Rgba::WHITE; 64]);
        data.timeline = Timeline::uniform(2, 0.0, 43_200.0, Repeat::Loop);
        let expected = AnimationWarning::TimelineShortened {
            original_duration: 86_400.0,
            duration: 20.0,
        };
        assert_eq!(sample_scene(data).warnings, [expected.into()]);
    }

    #[test]
    fn ranges_move_forward_at_every_frame_rate() {
        for (cell_count, fps) in (2..12).flat_map(|n| [1.0, 5.0, 12.5, 25.0, 50.0].map(|f| (n, f)))
        {
            let data = build_grey_ramp(vec![CycleRange::from_bounds(0, cell_count - 1, 25.0)]);
            let sequence = FrameSequence::new(&Scene::new(data).unwrap(), fps).unwrap();
            assert!(sequence.frames.len() > 1, "{cell_count} cells at {fps}");
            for pair in sequence.frames.windows(2) {
                let shift = (cell_count + pair[0].palette[0].r - pair[1].palette[0].r) % cell_count;
                assert!(
                    shift <= cell_count.div_ceil(2),
                    "{cell_count} cells at {fps}"
                );
            }
        }
    }

    #[test]
    fn an_aliased_timeline_is_slowed_or_refused() {
        let mut data = build_grey_ramp(Vec::new());
        data.palettes.push(vec![Rgba::WHITE; 64]);
        data.timeline = Timeline::uniform(2, 0.04, 0.0, Repeat::Loop);
        let sequence = FrameSequence::new(&Scene::new(data.clone()).unwrap(), 12.5).unwrap();
        assert_eq!((sequence.frames.len(), sequence.warnings.len()), (2, 1));
        // One flash that falls between two frames.
        data.timeline.keys.extend([data.timeline.keys[0]; 6]);
        let error = FrameSequence::new(&Scene::new(data).unwrap(), 12.5).unwrap_err();
        assert!(error.to_string().contains("12.5"), "{error}");
    }

    #[test]
    fn a_fade_played_once_ends_on_its_last_palette() {
        let mut data = build_grey_ramp(Vec::new());
        data.palettes.push(vec![Rgba::WHITE; 64]);
        data.timeline = Timeline::uniform(2, 0.0, 1.0, Repeat::Once);
        let sequence = sample_scene(data);
        assert!(!sequence.is_looping);
        assert_eq!(sequence.frames.len(), 51);
        assert_eq!(sequence.frames[50].palette, [Rgba::WHITE; 64]);
    }
}
