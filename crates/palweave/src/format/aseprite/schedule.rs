//! Chooses the frames of the output, and the source frame that each of them shows.

use crate::animation::{FrameSequence, SampledFrame, resample_durations};
use crate::format::WriteOptions;
use crate::format::animation_source::{DEFAULT_FRAME_DURATION, choose_frame_rate};
use crate::{Frames, Result, Scene, limits};

/// Half the resolution of a frame's duration, in seconds.
const TIME_TOLERANCE: f64 = 0.0005;
/// The largest relative change of speed that closing a loop is assumed to make.
const MAX_SPEED_CHANGE: f64 = 0.05;

/// One frame of the output.
#[derive(Clone, Copy, Debug)]
pub(super) struct ScheduledFrame {
    /// The index of the sampled or true-colour frame that it must show.
    pub sample_index: usize,
    /// The index of the source frame, for its layers and tags.
    pub source_index: usize,
    pub milliseconds: u16,
}

/// Samples `scene`. A scene that was drawn frame by frame gives exactly its frames, repeated ones
/// included, unless `options.fps` is set.
pub(super) fn sample_scene(scene: &Scene, options: &WriteOptions) -> Result<FrameSequence> {
    let mut sequence = FrameSequence::new(scene, choose_frame_rate(scene, options))?;
    let discrete_frames = scene
        .list_discrete_frames()
        .filter(|frames| frames.len() > 1);
    if let Some(frames) = discrete_frames.filter(|_| options.fps.is_none()) {
        let frames = frames.iter().map(|(start_time, segment)| SampledFrame {
            start_time: *start_time,
            duration: segment.hold,
            palette: scene.palettes[segment.from].clone(),
        });
        (sequence.frames, sequence.scene) = (frames.collect(), scene.clone());
    }
    Ok(sequence)
}

/// Splits the frames of `sequence` wherever the source frame changes.
pub(super) fn schedule_sequence(sequence: &FrameSequence) -> Result<Vec<ScheduledFrame>> {
    let (scene, source_durations) = (&sequence.scene, &sequence.scene.metadata.frame_durations);
    let samples: Vec<_> = sequence
        .frames
        .iter()
        .map(|frame| frame.duration)
        .enumerate()
        .collect();
    let has_source_keys = scene.timeline.keys.len() == source_durations.len()
        && (!scene.blit_sequence.is_animated()
            || scene.timeline.duration() > 0.0 && is_blit_period(scene));
    let sources: Vec<_> = if has_source_keys && source_durations.len() > 1 {
        // A ping-pong timeline goes back through its keys.
        let get_key = |index: usize| index.min(2 * source_durations.len() - 2 - index);
        let segments = scene.timeline.segments().enumerate();
        segments
            .map(|(index, segment)| (get_key(index), segment.hold + segment.fade))
            .collect()
    } else {
        source_durations.iter().copied().enumerate().collect()
    };
    let source_duration: f64 = sources.iter().map(|source| source.1).sum();
    if samples.len() == 1 && source_duration > 0.0 {
        return Ok(round_durations(
            &sources
                .iter()
                .map(|&(index, seconds)| (0, index, seconds))
                .collect::<Vec<_>>(),
        ));
    } else if sources.len() < 2 || source_duration < TIME_TOLERANCE {
        return Ok(round_durations(
            &samples
                .iter()
                .map(|&(index, seconds)| (index, 0, seconds))
                .collect::<Vec<_>>(),
        ));
    }
    // Either loop may be a whole multiple of the other, at a slightly different speed.
    let ratio = sequence.duration() / source_duration;
    let (source_loop_count, sample_loop_count) =
        (ratio.round().max(1.0), ratio.recip().round().max(1.0));
    let scale = ratio * sample_loop_count / source_loop_count;
    let is_commensurate =
        (scale - 1.0).abs() < MAX_SPEED_CHANGE && (sequence.is_looping || ratio > 0.75);
    let (scale, sample_loop_count) = if is_commensurate {
        (scale, sample_loop_count)
    } else {
        (1.0, 1.0)
    };
    let sample_count = samples.len().saturating_mul(sample_loop_count as usize);
    let mut sources = sources
        .iter()
        .cycle()
        .map(|&(index, seconds)| (index, seconds * scale));
    let (mut parts, mut source) = (Vec::new(), (0, 0.0));
    for &(sample_index, mut remaining) in samples.iter().cycle().take(sample_count) {
        while remaining > 0.0 {
            if source.1 < TIME_TOLERANCE {
                let (index, seconds) = sources.next().unwrap_or(source);
                source = (index, seconds + source.1);
            }
            let seconds = if remaining < source.1 + TIME_TOLERANCE {
                remaining
            } else {
                source.1.max(0.0)
            };
            parts.push((sample_index, source.0, seconds));
            limits::check_limit("frames", parts.len(), 0xffff)?;
            (remaining, source.1) = (remaining - seconds, source.1 - seconds);
        }
    }
    Ok(round_durations(&parts))
}

/// Whether the blits of `scene` repeat with its timeline, or play once.
fn is_blit_period(scene: &Scene) -> bool {
    let period = scene.blit_sequence.period;
    period == 0.0 || (period - scene.timeline.duration()).abs() < TIME_TOLERANCE
}

/// Pairs `frames` with their source frames: in order if the counts agree, and otherwise by time.
pub(super) fn schedule_frames(frames: &Frames) -> Vec<ScheduledFrame> {
    let source_durations = &frames.metadata().frame_durations;
    let (mut parts, mut time) = (Vec::new(), TIME_TOLERANCE);
    for (index, frame) in frames.iter().enumerate() {
        let source_index = if source_durations.len() == frames.len() {
            index
        } else {
            let mut remaining = time % source_durations.iter().sum::<f64>();
            let is_showing = |seconds: &f64| {
                remaining -= seconds;
                remaining < 0.0
            };
            source_durations.iter().position(is_showing).unwrap_or(0)
        };
        let source_duration = source_durations.get(source_index).copied();
        let seconds = frame
            .duration
            .or(source_duration)
            .unwrap_or(DEFAULT_FRAME_DURATION);
        parts.push((index, source_index, seconds));
        time += seconds;
    }
    round_durations(&parts)
}

/// Rounds `parts`, each a sample index, a source index and a duration in seconds, to milliseconds.
fn round_durations(parts: &[(usize, usize, f64)]) -> Vec<ScheduledFrame> {
    let durations: Vec<_> = parts.iter().map(|part| part.2).collect();
    let mut frames = Vec::new();
    for frame in resample_durations(&durations, 1000.0, 1, true) {
        let (sample_index, source_index, _) = parts[frame.index];
        // A duration has 16 bits, so a longer one is split over several frames. More than 65,535
        // frames are refused by the encoder.
        let part_count = frame.tick_count.div_ceil(0xffff);
        let parts = (0..part_count).map(|part_index| ScheduledFrame {
            sample_index,
            source_index,
            milliseconds: ((frame.tick_count + part_index) / part_count) as u16,
        });
        frames.extend(parts.take(0x1_0000 - frames.len()));
    }
    frames
}
