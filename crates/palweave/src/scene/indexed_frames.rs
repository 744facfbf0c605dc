//! Frame-by-frame indexed animation as a scene: one keyframe for each frame, and a blit for each
//! change of the bitmap.

use super::blit::{Blit, BlitSequence};
use super::data::{Palette, Scene, SceneData};
use super::range::CycleRange;
use super::timeline::{Keyframe, Repeat, Timeline, TimelineSegment};
use crate::picture::TIME_EPSILON;
use crate::{Bitmap, Rect, Result, Rgba, Target, limits};
use rustc_hash::FxHashMap;

impl BlitSequence {
    /// Appends the blit that turns `previous` into `bitmap` at `seconds`, unless they are equal.
    pub(crate) fn push_difference(&mut self, previous: &Bitmap, bitmap: &Bitmap, seconds: f64) {
        let Some(Rect { left, top, size }) = previous.find_changed_rect(bitmap) else {
            return;
        };
        self.blits.push(Blit {
            at: seconds,
            cel: self.cels.len(),
            from: [0, 0],
            size: [size.width() as u16, size.height() as u16],
            to: [left as i32, top as i32],
            planes: u8::MAX,
            mask: None,
        });
        self.cels.push(bitmap.copy_rect(Rect { left, top, size }));
    }
}

impl SceneData {
    /// The looping animation of `frames`, each a bitmap, its palette and its duration in seconds.
    /// Short palettes are padded with black. `None` if there is no frame.
    pub(crate) fn from_indexed_frames<'a>(
        target: &'static Target,
        frames: impl IntoIterator<Item = (Bitmap, &'a Palette, f64)>,
    ) -> Option<Self> {
        let mut frames = frames.into_iter().peekable();
        let mut previous = frames.peek()?.0.clone();
        let mut data = Self::still(target, previous.clone(), Vec::new());
        (data.palettes, data.timeline) = (
            Vec::new(),
            Timeline {
                keys: Vec::new(),
                ..data.timeline
            },
        );
        let (mut palette_indices, mut seconds) = (FxHashMap::default(), 0.0);
        for (bitmap, colors, hold) in frames {
            data.blit_sequence
                .push_difference(&previous, &bitmap, seconds);
            let palette = *palette_indices.entry(colors).or_insert_with(|| {
                data.palettes.push(colors.clone());
                data.palettes.len() - 1
            });
            data.timeline.keys.push(Keyframe {
                palette,
                hold,
                fade: 0.0,
            });
            (previous, seconds) = (bitmap, seconds + hold);
        }
        if data.blit_sequence.is_animated() {
            data.blit_sequence.period = seconds;
        }
        let entry_count = data.palettes.iter().map(Vec::len).max()?;
        data.palettes
            .iter_mut()
            .for_each(|palette| palette.resize(entry_count, Rgba::BLACK));
        Some(data)
    }

    /// Whether the timeline or the blits play once and then stay at their end.
    pub fn stops_at_end(&self) -> bool {
        self.timeline.is_animated() && self.timeline.repeat == Repeat::Once
            || self.blit_sequence.is_animated() && self.blit_sequence.period == 0.0
    }

    /// The scene with the plays of its play count one after another, played once. `None` if it has
    /// no count, has ranges, which never stop, or would become too long.
    pub(crate) fn unroll_plays(&self) -> Option<Scene> {
        let play_count = self.metadata.play_count?.get() as usize;
        let BlitSequence { blits, period, .. } = &self.blit_sequence;
        let change_count = play_count.saturating_mul(self.timeline.keys.len() + blits.len());
        let has_two_periods = self.timeline.is_animated()
            && !blits.is_empty()
            && (period - self.timeline.duration()).abs() > TIME_EPSILON;
        if self.stops_at_end()
            || self.cycle_ranges.iter().any(CycleRange::is_animated)
            || has_two_periods
            || change_count > 4 * limits::MAX_FRAMES
        {
            return None;
        }
        let keys = self.timeline.segments().map(|segment| Keyframe {
            palette: segment.from,
            hold: segment.hold,
            fade: segment.fade,
        });
        let mut data = self.clone();
        data.metadata.play_count = None;
        data.timeline = Timeline {
            keys: keys.collect::<Vec<_>>().repeat(play_count),
            repeat: Repeat::Once,
        };
        // Each further play starts with a blit that restores the first bitmap.
        let mut last_bitmap = self.bitmap.clone();
        for blit in blits {
            self.blit_sequence.apply(blit, &mut last_bitmap);
        }
        let sequence = &mut data.blit_sequence;
        (sequence.blits, sequence.period) = (Vec::new(), 0.0);
        sequence.push_difference(&last_bitmap, &self.bitmap, 0.0);
        let replay = [&sequence.blits[..], blits].concat();
        sequence.blits.clone_from(blits);
        for play in 1..play_count {
            sequence.blits.extend(replay.iter().map(|&blit| Blit {
                at: blit.at + play as f64 * period,
                ..blit
            }));
        }
        Scene::new(data).ok()
    }

    /// The start time and the segment of each frame, if the scene changes only at its keyframes.
    pub(crate) fn list_discrete_frames(&self) -> Option<Vec<(f64, TimelineSegment)>> {
        let mut end_time = 0.0;
        let frames: Vec<_> = (self.timeline.segments())
            .map(|segment| {
                let start_time = end_time;
                end_time += segment.hold;
                (start_time, segment)
            })
            .collect();
        let is_frame_start = |seconds: f64| {
            let index = frames.partition_point(|frame| frame.0 < seconds - TIME_EPSILON);
            frames
                .get(index)
                .is_some_and(|frame| frame.0 < seconds + TIME_EPSILON)
        };
        let BlitSequence { blits, period, .. } = &self.blit_sequence;
        let is_discrete = !self.cycle_ranges.iter().any(CycleRange::is_animated)
            && frames
                .iter()
                .all(|(_, segment)| segment.fade == 0.0 && segment.hold > 0.0)
            && blits.iter().all(|blit| is_frame_start(blit.at))
            && (*period == 0.0 || (period - end_time).abs() < TIME_EPSILON);
        is_discrete.then_some(frames)
    }

    /// Calls `visit` with the time and the bitmap after each group of simultaneous blits.
    pub(crate) fn visit_blitted_bitmaps(&self, mut visit: impl FnMut(f64, &Bitmap)) {
        let mut bitmap = self.bitmap.clone();
        for blits in self
            .blit_sequence
            .blits
            .chunk_by(|a, b| a.at.to_bits() == b.at.to_bits())
        {
            for blit in blits {
                self.blit_sequence.apply(blit, &mut bitmap);
            }
            visit(blits[0].at, &bitmap);
        }
    }

    /// Applies `transform` to the bitmap at every time. The blits become plain rectangle copies.
    pub(crate) fn transform_bitmaps(
        &mut self,
        transform: impl Fn(&Bitmap) -> Bitmap,
    ) -> Result<()> {
        let first = transform(&self.bitmap);
        if self.blit_sequence.is_animated() {
            let time_count = self
                .blit_sequence
                .blits
                .chunk_by(|a, b| a.at.to_bits() == b.at.to_bits())
                .count();
            // An index takes a quarter of the memory of a pixel.
            let pixel_count = first.size().area().saturating_mul(time_count);
            limits::check_limit("pixels in all bitmaps", pixel_count, 2 * limits::MAX_PIXELS)?;
            let mut sequence = BlitSequence {
                period: self.blit_sequence.period,
                ..BlitSequence::default()
            };
            let mut previous = first.clone();
            self.visit_blitted_bitmaps(|seconds, bitmap| {
                let bitmap = transform(bitmap);
                sequence.push_difference(&previous, &bitmap, seconds);
                previous = bitmap;
            });
            self.blit_sequence = sequence;
        }
        self.bitmap = first;
        Ok(())
    }
}
