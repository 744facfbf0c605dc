//! Pictures in sequence.

use super::grid::Picture;
use super::metadata::Metadata;
use super::sheet::SheetLayout;
use crate::error::{PictureError, ensure};
use crate::limits::Budget;
use crate::{Result, Size, limits};
use std::borrow::Cow;

/// Seconds added to a time before it is compared, so that rounding cannot make a change that is
/// due exactly then come a frame late.
pub const TIME_EPSILON: f64 = 1e-7;

/// One picture of a sequence.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// Its pixels.
    pub picture: Picture,
    /// Seconds on screen, if it comes from an animation.
    pub duration: Option<f64>,
}

impl From<Picture> for Frame {
    fn from(picture: Picture) -> Self {
        Self {
            picture,
            duration: None,
        }
    }
}

/// One or more true-colour pictures of one size. It dereferences to a slice of [`Frame`].
#[derive(Clone, Debug, PartialEq)]
pub struct Frames {
    frames: Vec<Frame>,
    metadata: Metadata,
}

impl Frames {
    /// Checks the sizes, the durations and the [`limits`].
    pub fn new(frames: Vec<Frame>) -> Result<Self> {
        ensure!(!frames.is_empty(), PictureError::NoPictures);
        let size = frames[0].picture.size();
        limits::check_frames(size.area(), frames.len())?;
        for (index, frame) in frames.iter().enumerate() {
            let frame_size = frame.picture.size();
            ensure!(
                frame_size == size,
                PictureError::SizeMismatch {
                    index,
                    size: frame_size,
                    first_size: size
                }
            );
            let seconds = frame.duration.unwrap_or(1.0);
            ensure!(
                seconds > 0.0 && seconds.is_finite(),
                PictureError::InvalidDuration { index, seconds }
            );
        }
        Ok(Self {
            frames,
            metadata: Metadata::default(),
        })
    }

    /// Pictures without timing.
    pub fn stills(pictures: impl IntoIterator<Item = Picture>) -> Result<Self> {
        Self::new(pictures.into_iter().map(Frame::from).collect())
    }

    /// The cells of a sprite sheet in reading order, less any empty ones at the end.
    pub fn from_sheet(sheet: &Picture, layout: impl Into<SheetLayout>) -> Result<Self> {
        Self::stills(layout.into().cut_cells(sheet, |color| color.a > 0)?)
    }

    /// The frames with `metadata` in place of their own.
    #[must_use]
    pub fn with_metadata(self, metadata: Metadata) -> Self {
        Self { metadata, ..self }
    }

    /// The pixel aspect, play count and other data of the source file.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The size of every picture.
    pub fn size(&self) -> Size {
        self.frames[0].picture.size()
    }

    /// The pictures without their timing.
    pub fn pictures(&self) -> Vec<&Picture> {
        self.frames.iter().map(|frame| &frame.picture).collect()
    }

    /// Unwraps the frames.
    pub fn into_vec(self) -> Vec<Frame> {
        self.frames
    }

    /// The picture on screen at `seconds`, looping. Frames without timing last a second.
    pub fn picture_at(&self, seconds: f64) -> &Picture {
        let get_duration = |frame: &Frame| frame.duration.unwrap_or(1.0);
        let mut remaining =
            (seconds + TIME_EPSILON).rem_euclid(self.frames.iter().map(get_duration).sum());
        let visible = self.frames.iter().find(|frame| {
            remaining -= get_duration(frame);
            remaining < 0.0
        });
        &visible.unwrap_or(&self.frames[0]).picture
    }
}

/// The number of pixels up to which an animation's repeated frames each get a copy.
const MAX_DUPLICATED_PIXELS: usize = 1 << 26;

/// Collects frames, and stores each run of equal pictures once.
#[derive(Debug, Default)]
pub(crate) struct FrameRuns(Vec<(Picture, Vec<f64>)>);

impl FrameRuns {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a frame, and reserves its pixels from `budget` unless it is the first or a repeat.
    pub fn push(&mut self, picture: Cow<Picture>, duration: f64, budget: &Budget) -> Result<()> {
        let bytes: &[u8] = bytemuck::cast_slice(picture.pixels());
        match self.0.last_mut() {
            Some((last, durations)) if bytemuck::cast_slice::<_, u8>(last.pixels()) == bytes => {
                durations.push(duration);
                return Ok(());
            }
            Some(_) => budget.reserve_bytes(bytes.len())?,
            None => {}
        }
        self.0.push((picture.into_owned(), vec![duration]));
        Ok(())
    }

    /// Adds a frame that has the last one's picture.
    pub fn repeat_last(&mut self, duration: f64) {
        if let Some((_, durations)) = self.0.last_mut() {
            durations.push(duration);
        }
    }

    /// The frames. In a large animation, each run becomes one frame with the run's duration.
    pub fn into_frames(self) -> Result<Frames> {
        let count_pixels =
            |run: &(Picture, Vec<f64>)| run.0.size().area().saturating_mul(run.1.len());
        let pixel_count = self
            .0
            .iter()
            .map(count_pixels)
            .fold(0, usize::saturating_add);
        let mut frames = Vec::new();
        for (picture, mut durations) in self.0 {
            if pixel_count > MAX_DUPLICATED_PIXELS {
                durations = vec![durations.iter().sum()];
            }
            let pictures = std::iter::repeat_n(picture, durations.len());
            frames.extend(pictures.zip(durations).map(|(picture, duration)| Frame {
                picture,
                duration: Some(duration),
            }));
        }
        Frames::new(frames)
    }
}

impl From<Picture> for Frames {
    fn from(picture: Picture) -> Self {
        Self {
            frames: vec![picture.into()],
            metadata: Metadata::default(),
        }
    }
}

impl std::ops::Deref for Frames {
    type Target = [Frame];

    fn deref(&self) -> &[Frame] {
        &self.frames
    }
}
