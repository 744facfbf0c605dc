//! A scene and its validation.

use super::blit::{BlitSequence, Playhead};
use super::mode::Mode;
use super::range::CycleRange;
use super::timeline::Timeline;
use crate::color::Levels;
use crate::error::{SceneError, ensure};
use crate::picture::Metadata;
use crate::{Bitmap, Picture, Result, Rgba, Size, Target};

/// The colour of each index.
pub type Palette = Vec<Rgba>;

/// A scene's contents, not yet validated.
#[derive(Clone, Debug, PartialEq)]
pub struct SceneData {
    /// The machine.
    pub target: &'static Target,
    /// What an index means.
    pub mode: Mode,
    /// The indices at time 0.
    pub bitmap: Bitmap,
    /// One or more palettes of one length.
    pub palettes: Vec<Palette>,
    /// When each palette shows.
    pub timeline: Timeline,
    /// Ranges that rotate, applied in order to the timeline's palette.
    pub cycle_ranges: Vec<CycleRange>,
    /// Changes to the bitmap.
    pub blit_sequence: BlitSequence,
    /// The pixel aspect, play count and other data of the source file.
    pub metadata: Metadata,
}

impl SceneData {
    /// Whether `levels` has every colour of every palette.
    pub fn is_on_levels(&self, levels: &Levels) -> bool {
        self.palettes
            .iter()
            .flatten()
            .all(|&color| levels.snap(color) == color)
    }

    /// An indexed picture that does not move; the starting point for any other scene.
    pub fn still(target: &'static Target, bitmap: Bitmap, palette: Palette) -> Self {
        Self {
            target,
            mode: Mode::Indexed,
            bitmap,
            palettes: vec![palette],
            timeline: Timeline::default(),
            cycle_ranges: Vec::new(),
            blit_sequence: BlitSequence::default(),
            metadata: Metadata::default(),
        }
    }
}

/// One bitmap and its changing colours. It dereferences to its validated [`SceneData`].
#[derive(Clone, Debug, PartialEq)]
pub struct Scene(SceneData);

impl Scene {
    /// Validates `data`, and puts every colour on the target's levels.
    pub fn new(mut data: SceneData) -> Result<Self> {
        let SceneData { target, mode, .. } = data;
        let entry_count = data.palettes.first().map_or(0, Vec::len);
        ensure!(entry_count > 0, SceneError::EmptyPalette);
        mode.validate(target, entry_count)?;
        for (index, palette) in data.palettes.iter_mut().enumerate() {
            ensure!(
                palette.len() == entry_count,
                SceneError::PaletteLengthMismatch {
                    index,
                    entry_count: palette.len(),
                    expected_count: entry_count
                }
            );
            for color in palette {
                *color = target.levels.snap(*color);
            }
        }
        crate::limits::check_limit("ranges", data.cycle_ranges.len(), crate::limits::MAX_RANGES)?;
        data.timeline.validate(data.palettes.len())?;
        for range in &mut data.cycle_ranges {
            range.validate(entry_count)?;
            range.snap_colors(target.levels);
        }
        data.blit_sequence.validate()?;
        data.validate_names()?;
        let max_index = data.bitmap.pixels().iter().copied().max().unwrap_or(0) as usize;
        let index_count = mode.index_count(entry_count);
        ensure!(
            max_index < index_count,
            SceneError::IndexOutOfRange {
                index: max_index,
                index_count
            }
        );
        Ok(Self(data))
    }

    /// Wraps `data` that is valid but for limits that apply only to stored scenes, such as a rate.
    pub(crate) fn new_unchecked(data: SceneData) -> Self {
        Self(data)
    }

    /// Unwraps the data, for editing.
    pub fn into_data(self) -> SceneData {
        self.0
    }

    /// The scene with each range's rate multiplied by `speed`, and blended if `blend` is set.
    pub fn with_range_playback(mut self, blend: bool, speed: f64) -> Result<Self> {
        for range in &mut self.0.cycle_ranges {
            range.blend |= blend;
            range.rate *= speed;
        }
        Self::new(self.0)
    }

    /// The bitmap's size.
    pub fn size(&self) -> Size {
        self.bitmap.size()
    }

    /// Colours in each palette.
    pub fn entry_count(&self) -> usize {
        self.palettes[0].len()
    }

    /// Whether anything ever changes.
    pub fn is_animated(&self) -> bool {
        self.timeline.is_animated()
            || self.cycle_ranges.iter().any(CycleRange::is_animated)
            || self.blit_sequence.is_animated()
    }

    /// The palette at `seconds`: the timeline's, with every range rotated.
    pub fn palette_at(&self, seconds: f64) -> Palette {
        let levels = self.target.levels;
        let mut palette = self.timeline_palette_at(seconds);
        for range in &self.cycle_ranges {
            range.rotate_palette(&mut palette, seconds, levels);
        }
        palette
    }

    /// The indices at `seconds`. For many times in order, a [`Playhead`] is quicker.
    pub fn bitmap_at(&self, seconds: f64) -> Bitmap {
        self.playhead().seek(seconds).clone()
    }

    /// A bitmap that follows the blit sequence.
    pub fn playhead(&self) -> Playhead<'_> {
        Playhead::new(&self.bitmap, &self.blit_sequence)
    }

    /// What the screen shows at `seconds`.
    pub fn render(&self, seconds: f64) -> Picture {
        self.mode
            .render_bitmap(self.playhead().seek(seconds), &self.palette_at(seconds))
    }
}

impl std::ops::Deref for Scene {
    type Target = SceneData;

    fn deref(&self) -> &SceneData {
        &self.0
    }
}
