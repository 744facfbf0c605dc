//! Builds a [`Document`] from the frames of an animation as a reader decodes them.

use super::Reading;
use super::assemble;
use crate::limits::{self, Budget};
use crate::picture::{FrameRuns, Metadata};
use crate::scene::{CycleRange, Keyframe, Mode, Palette, Repeat, SceneData, Timeline};
use crate::{Bitmap, Document, Error, Frames, Picture, Result, Rgba, Size, Target};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::num::NonZeroU32;

/// How many pixels a reader may decode for each that the budget lets it store. Repeated pixels
/// take no memory, but they take time.
const DECODED_PIXELS_PER_STORED: usize = 16;

/// Collects frames as an indexed scene while that is possible and permitted, and converts them to
/// true-colour frames once it is not. Only what is stored is reserved from the budget.
pub(super) struct AnimationBuilder<'a> {
    budget: &'a Budget,
    /// Whether a changing bitmap becomes blits, instead of true-colour frames.
    pub keep_indices: bool,
    /// The display mode of the indexed frames.
    pub mode: Mode,
    /// The metadata of the document.
    pub metadata: Metadata,
    /// The indexed frames so far, and the last one's bitmap once it differs from the first.
    indexed: Option<(SceneData, Option<Bitmap>)>,
    palette_indices: FxHashMap<Palette, usize>,
    frames: FrameRuns,
}

impl<'a> AnimationBuilder<'a> {
    /// Creates an empty builder. The reader reserves the first frame; the builder reserves the
    /// others.
    pub fn new(reading: &Reading<'a>) -> Self {
        Self {
            budget: reading.budget,
            keep_indices: reading.keep_indices,
            mode: Mode::Indexed,
            metadata: Metadata::default(),
            indexed: None,
            palette_indices: FxHashMap::default(),
            frames: FrameRuns::default(),
        }
    }

    /// Checks the limits for `frame_count` frames of `size` before they are decoded. An indexed
    /// animation too large for true-colour frames will keep its indices.
    pub fn expect_frames(&mut self, size: Size, frame_count: usize) -> Result<()> {
        limits::check_limit("frames", frame_count, limits::MAX_FRAMES)?;
        // The canvas and its copy for disposal are in memory besides the stored frames.
        self.budget.check_frames(size.area(), 2)?;
        let scaled_area = size.area() / DECODED_PIXELS_PER_STORED;
        if let Err(Error::Limit { allowed, .. }) =
            self.budget.check_frames(scaled_area, frame_count)
        {
            return Err(Error::Limit {
                what: "pixels to decode",
                found: size.area() as u64 * frame_count as u64,
                allowed: allowed * DECODED_PIXELS_PER_STORED as u64,
            });
        }
        self.keep_indices |= self.budget.check_frames(size.area(), frame_count).is_err();
        Ok(())
    }

    fn is_empty(&self) -> bool {
        self.indexed.is_none() && self.frames.is_empty()
    }

    fn count_frame(&self) -> Result<()> {
        self.budget.reserve_frames(0, usize::from(!self.is_empty()))
    }

    /// Adds an indexed frame. `is_bitmap_unchanged` skips the comparison with the previous bitmap.
    pub fn push(
        &mut self,
        bitmap: &Bitmap,
        is_bitmap_unchanged: bool,
        palette: &[Rgba],
        duration: f64,
    ) -> Result<()> {
        self.count_frame()?;
        if is_bitmap_unchanged && self.indexed.is_some() || self.try_update_bitmap(bitmap)? {
            self.add_keyframe(palette, duration);
            return Ok(());
        }
        self.add_frame(
            Cow::Owned(self.mode.render_bitmap(bitmap, palette)),
            duration,
        )
    }

    /// Adds a composited frame. `indexed_frame` holds its indices and latest palette, if it has
    /// them.
    pub fn push_composited(
        &mut self,
        picture: &Picture,
        indexed_frame: Option<(&Bitmap, &[Rgba])>,
        duration: f64,
    ) -> Result<()> {
        self.count_frame()?;
        if let Some((bitmap, fallback_palette)) = indexed_frame.filter(|_| self.frames.is_empty()) {
            // Optimised files redraw pixels with different indices, even if the first bitmap can
            // still display every frame with another palette, so that bitmap is tried first.
            let static_scene = self
                .indexed
                .as_ref()
                .filter(|(data, _)| !data.blit_sequence.is_animated());
            let palette = static_scene
                .and_then(|(data, _)| infer_palette(&data.bitmap, picture, fallback_palette));
            let palette = match palette {
                Some(palette) => Some(palette),
                None => match infer_palette(bitmap, picture, fallback_palette) {
                    Some(palette) => self.try_update_bitmap(bitmap)?.then_some(palette),
                    None => None,
                },
            };
            if let Some(palette) = palette {
                self.add_keyframe(&palette, duration);
                return Ok(());
            }
        }
        self.add_frame(Cow::Borrowed(picture), duration)
    }

    /// Adds a frame that equals the last one, without comparing any pixel.
    pub fn repeat_frame(&mut self, duration: f64) -> Result<()> {
        self.count_frame()?;
        match &mut self.indexed {
            Some((data, _)) => {
                let keys = &mut data.timeline.keys;
                keys.extend(keys.last().map(|&key| Keyframe {
                    hold: duration,
                    ..key
                }));
                data.blit_sequence.period += duration;
            }
            None => self.frames.repeat_last(duration),
        }
        Ok(())
    }

    /// Makes `bitmap` the current bitmap. Returns false if that needs a blit and `keep_indices` is
    /// off.
    fn try_update_bitmap(&mut self, bitmap: &Bitmap) -> Result<bool> {
        if self.is_empty() {
            let mut data = assemble::create_still_data(bitmap.clone(), Vec::new());
            (data.mode, data.palettes, data.timeline.keys) = (self.mode, vec![], vec![]);
            self.indexed = Some((data, None));
            return Ok(true);
        }
        let Some((data, latest_bitmap)) = &mut self.indexed else {
            return Ok(false);
        };
        let previous = latest_bitmap.as_ref().unwrap_or(&data.bitmap);
        if previous == bitmap || !self.keep_indices {
            return Ok(previous == bitmap);
        }
        let sequence = &mut data.blit_sequence;
        sequence.push_difference(previous, bitmap, sequence.period);
        let cel_area = sequence.cels.last().map_or(0, |cel| cel.size().area());
        self.budget.reserve_bytes(cel_area)?;
        *latest_bitmap = Some(bitmap.clone());
        Ok(true)
    }

    fn add_keyframe(&mut self, colors: &[Rgba], hold: f64) {
        let Some((data, _)) = &mut self.indexed else {
            return;
        };
        let palette = *self
            .palette_indices
            .entry(colors.to_vec())
            .or_insert_with(|| {
                data.palettes.push(colors.to_vec());
                data.palettes.len() - 1
            });
        let fade = 0.0;
        data.timeline.keys.push(Keyframe {
            palette,
            hold,
            fade,
        });
        data.blit_sequence.period += hold;
    }

    fn add_frame(&mut self, picture: Cow<Picture>, duration: f64) -> Result<()> {
        if let Some((data, _)) = self.indexed.take() {
            let (mut bitmap, mut time) = (data.bitmap, 0.0);
            let mut blits = data.blit_sequence.blits.iter().peekable();
            for keyframe in &data.timeline.keys {
                while let Some(blit) = blits.next_if(|blit| blit.at <= time) {
                    data.blit_sequence.apply(blit, &mut bitmap);
                }
                let picture = (self.mode).render_bitmap(&bitmap, &data.palettes[keyframe.palette]);
                (self.frames).push(Cow::Owned(picture), keyframe.hold, self.budget)?;
                time += keyframe.hold;
            }
        }
        self.frames.push(picture, duration, self.budget)
    }

    /// Builds the document. `cycle_ranges` are kept if it is a scene.
    pub fn finish(
        mut self,
        mut repeat: Repeat,
        cycle_ranges: Vec<CycleRange>,
        candidate_targets: &[&'static Target],
    ) -> Result<Document> {
        if repeat == Repeat::Once || self.metadata.play_count == Some(NonZeroU32::MIN) {
            (repeat, self.metadata.play_count) = (Repeat::Once, Some(NonZeroU32::MIN));
        }
        let Some((mut data, _)) = self.indexed else {
            let mut frames = self.frames.into_frames()?.into_vec();
            if let [frame] = &mut frames[..] {
                (frame.duration, self.metadata.play_count) = (None, None);
            }
            return Ok(assemble::build_frames(Frames::new(frames)?, self.metadata));
        };
        (data.timeline.repeat, data.metadata) = (repeat, self.metadata);
        if repeat == Repeat::Once || !data.blit_sequence.is_animated() {
            data.blit_sequence.period = 0.0;
        }
        data.cycle_ranges = cycle_ranges;
        if data.palettes.len() == 1 && !data.blit_sequence.is_animated() {
            (data.timeline, data.metadata.play_count) = (Timeline::default(), None);
        }
        assemble::build_scene(data, candidate_targets)
    }
}

/// Returns the palette that renders `bitmap` as `picture`, if one exists. Unused entries come from
/// `fallback_palette`.
fn infer_palette(bitmap: &Bitmap, picture: &Picture, fallback_palette: &[Rgba]) -> Option<Palette> {
    let mut entry_colors = [None; 256];
    for (&index, &color) in bitmap.pixels().iter().zip(picture.pixels()) {
        if *entry_colors[index as usize].get_or_insert(color) != color {
            return None;
        }
    }
    let length = entry_colors.iter().rposition(Option::is_some)? + 1;
    let get_color = |index: usize| {
        let fallback_color = fallback_palette.get(index).copied().unwrap_or(Rgba::BLACK);
        match entry_colors[index] {
            Some(Rgba { a: 0, .. }) => Rgba {
                a: 0,
                ..fallback_color
            },
            other => other.unwrap_or(fallback_color),
        }
    };
    Some(
        (0..length.max(fallback_palette.len()).min(256))
            .map(get_color)
            .collect(),
    )
}
