//! Presents a scene or true-colour frames as one frame sequence, for writers that store every
//! frame.

use super::WriteOptions;
use super::output::SizeLimit;
use crate::Warning;
use crate::animation::{FrameSequence, ResampledFrame, resample_durations};
use crate::picture::Metadata;
use crate::scene::{CycleRange, Mode, Playhead, TimelineSegment};
use crate::{Bitmap, Frames, Picture, Result, Rgba, Scene, Size, parallel};
use std::borrow::Cow;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The duration in seconds of a frame that has no timing.
pub(super) const DEFAULT_FRAME_DURATION: f64 = 1.0;

/// The frame rate of slow fades. Each fade frame stores a whole picture, and this rate looks
/// smooth.
const FADE_FPS: f64 = 25.0;

/// The maximum number of pixels in the frames that are encoded at the same time.
const MAX_CONCURRENT_PIXELS: usize = 1 << 25;

/// Returns `options.fps` if it is set, and otherwise the frame rate that `scene` needs.
pub(super) fn choose_frame_rate(scene: &Scene, options: &WriteOptions) -> f64 {
    let is_short = |segment: TimelineSegment| segment.hold + segment.fade < 4.0 / FADE_FPS;
    let has_only_fades = !scene.blit_sequence.is_animated()
        && !scene.cycle_ranges.iter().any(CycleRange::is_animated)
        && !scene.timeline.segments().any(is_short);
    options.fps.unwrap_or(if has_only_fades {
        FADE_FPS
    } else {
        scene.target.refresh_rate
    })
}

/// One loop of an animation.
pub(super) enum AnimationSource<'a> {
    FrameSequence(Box<FrameSequence>),
    Frames(&'a Frames),
}

/// One rendered frame.
pub(super) struct RenderedFrame<'a> {
    pub picture: Cow<'a, Picture>,
    /// The bitmap and palette of the picture, if it is indexed.
    pub indexed: Option<(Bitmap, &'a [Rgba])>,
}

impl AnimationSource<'_> {
    /// Samples `scene` at the rate from [`choose_frame_rate`], limited to `max_fps`.
    pub fn from_scene(scene: &Scene, options: &WriteOptions, max_fps: f64) -> Result<Self> {
        Ok(Self::FrameSequence(Box::new(FrameSequence::new(
            scene,
            choose_frame_rate(scene, options).min(max_fps),
        )?)))
    }

    pub fn size(&self) -> Size {
        match self {
            Self::FrameSequence(sequence) => sequence.scene.size(),
            Self::Frames(frames) => frames.size(),
        }
    }

    pub fn metadata(&self) -> &Metadata {
        match self {
            Self::FrameSequence(sequence) => &sequence.scene.metadata,
            Self::Frames(frames) => frames.metadata(),
        }
    }

    /// How many times the frames play; `None` for without end.
    pub fn get_play_count(&self) -> Option<NonZeroU32> {
        match self {
            Self::FrameSequence(sequence) => sequence.get_play_count(),
            Self::Frames(frames) => frames.metadata().play_count,
        }
    }

    pub fn warnings(&self) -> Vec<Warning> {
        match self {
            Self::FrameSequence(sequence) => sequence.warnings.clone(),
            Self::Frames(_) => Vec::new(),
        }
    }

    /// Whether any colour that may show passes `predicate`.
    pub fn has_color(&self, predicate: impl Fn(Rgba) -> bool) -> bool {
        let has_match = |colors: &[Rgba]| {
            colors
                .iter()
                .fold(false, |is_found, &color| is_found | predicate(color))
        };
        match self {
            Self::FrameSequence(sequence) => sequence
                .frames
                .iter()
                .any(|sampled_frame| has_match(&sampled_frame.palette)),
            Self::Frames(frames) => frames.iter().any(|frame| has_match(frame.picture.pixels())),
        }
    }

    /// Rounds the frame durations to whole ticks, each at least `min_ticks`.
    pub fn resample(&self, ticks_per_second: f64, min_ticks: u64) -> Vec<ResampledFrame> {
        let durations: Vec<f64> = match self {
            Self::FrameSequence(sequence) => sequence
                .frames
                .iter()
                .map(|sampled_frame| sampled_frame.duration)
                .collect(),
            Self::Frames(frames) => frames
                .iter()
                .map(|f| f.duration.unwrap_or(DEFAULT_FRAME_DURATION))
                .collect(),
        };
        let is_endless = self.get_play_count().is_none();
        resample_durations(&durations, ticks_per_second, min_ticks, is_endless)
    }

    fn render_frame<'a>(
        &'a self,
        frame_index: usize,
        playhead: &mut Option<Playhead<'a>>,
    ) -> RenderedFrame<'a> {
        match self {
            Self::Frames(frames) => RenderedFrame {
                picture: Cow::Borrowed(&frames[frame_index].picture),
                indexed: None,
            },
            Self::FrameSequence(sequence) => {
                let (sampled_frame, mode) = (&sequence.frames[frame_index], sequence.scene.mode);
                let playhead = playhead.get_or_insert_with(|| sequence.scene.playhead());
                let bitmap = playhead.seek(sampled_frame.start_time);
                RenderedFrame {
                    picture: Cow::Owned(mode.render_bitmap(bitmap, &sampled_frame.palette)),
                    indexed: (mode == Mode::Indexed)
                        .then(|| (bitmap.clone(), &sampled_frame.palette[..])),
                }
            }
        }
    }

    /// Calls `encode_frame(previous, current)` for each of `timed_frames`, in parallel. It
    /// returns a result and its size in bytes.
    pub fn encode<T: Send>(
        &self,
        timed_frames: &[ResampledFrame],
        options: &WriteOptions,
        encode_frame: impl Fn(Option<&RenderedFrame>, &RenderedFrame) -> Result<(T, usize)> + Sync,
    ) -> Result<Vec<T>> {
        // Each chunk replays the blit sequence up to its first frame, so the chunk count is kept
        // small.
        let area = self.size().area().saturating_mul(options.scale.pow(2));
        let chunk_count = (MAX_CONCURRENT_PIXELS / area.max(1)).clamp(1, 16);
        let (chunk_length, size_limit) = (
            timed_frames.len().div_ceil(chunk_count),
            SizeLimit::default(),
        );
        let completed_count = AtomicUsize::new(0);
        let chunks = parallel::try_map((0..timed_frames.len()).step_by(chunk_length), |start| {
            let mut playhead = None;
            let previous_index = start.checked_sub(1);
            let mut previous = previous_index
                .map(|index| self.render_frame(timed_frames[index].index, &mut playhead));
            let chunk = timed_frames[start..]
                .iter()
                .take(chunk_length)
                .map(|timed_frame| {
                    options.progress.report(
                        completed_count.fetch_add(1, Ordering::Relaxed) as f32
                            / timed_frames.len() as f32,
                    )?;
                    let current = self.render_frame(timed_frame.index, &mut playhead);
                    let (encoded, byte_count) = encode_frame(previous.as_ref(), &current)?;
                    size_limit.add(byte_count)?;
                    previous = Some(current);
                    Ok(encoded)
                });
            chunk.collect::<Result<Vec<T>>>()
        })?;
        Ok(chunks.into_iter().flatten().collect())
    }
}
