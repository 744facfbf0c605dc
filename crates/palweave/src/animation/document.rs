//! The contents of a file of any format.

use super::sequence::FrameSequence;
use crate::error::AnimationError;
use crate::limits::Budget;
use crate::picture::{FrameRuns, Metadata};
use crate::scene::{Palette, SceneData};
use crate::{Bitmap, Frames, Picture, Result, Rgba, Scene, Size, Target, limits};
use std::borrow::Cow;
use std::num::NonZeroU32;

/// The contents of a file.
#[derive(Clone, Debug, PartialEq)]
pub enum Document {
    /// Indices and palettes.
    Scene(Scene),
    /// True-colour pictures.
    Frames(Frames),
    /// Colours alone.
    Palette(Palette),
}

impl Document {
    /// A picture with a square of each of `colors`, which is indexed if there are at most 256.
    pub fn from_swatches(colors: &[Rgba]) -> Result<Self> {
        const SQUARE_SIDE: usize = 8;
        let column_count = colors.len().clamp(1, 16).max(colors.len().isqrt());
        let size = Size::new(
            column_count * SQUARE_SIDE,
            colors.len().div_ceil(column_count) * SQUARE_SIDE,
        )?;
        let get_index = |x: usize, y: usize| {
            (y / SQUARE_SIDE * column_count + x / SQUARE_SIDE).min(colors.len() - 1)
        };
        if colors.len() > 256 {
            return Ok(Picture::from_fn(size, |x, y| colors[get_index(x, y)]).into());
        }
        let bitmap = Bitmap::from_fn(size, |x, y| get_index(x, y) as u8);
        Scene::new(SceneData::still(Target::RGB24, bitmap, colors.to_vec())).map(Self::Scene)
    }

    /// The scene, if the document is one.
    pub fn as_scene(&self) -> Option<&Scene> {
        match self {
            Self::Scene(scene) => Some(scene),
            _ => None,
        }
    }

    /// The size of the picture; `None` for a palette.
    pub fn size(&self) -> Option<Size> {
        match self {
            Self::Scene(scene) => Some(scene.size()),
            Self::Frames(frames) => Some(frames.size()),
            Self::Palette(_) => None,
        }
    }

    /// The pixel aspect, play count and other data of the file; `None` for a palette.
    pub fn metadata(&self) -> Option<&Metadata> {
        match self {
            Self::Scene(scene) => Some(&scene.metadata),
            Self::Frames(frames) => Some(frames.metadata()),
            Self::Palette(_) => None,
        }
    }

    /// Whether it is an animation that stops at its end.
    pub fn plays_once(&self) -> bool {
        let is_marked = self.as_scene().is_some_and(|scene| scene.stops_at_end());
        let play_count = self.metadata().and_then(|metadata| metadata.play_count);
        self.is_animated() && (is_marked || play_count == Some(NonZeroU32::MIN))
    }

    /// Whether the picture ever changes.
    pub fn is_animated(&self) -> bool {
        match self {
            Self::Scene(scene) => scene.is_animated(),
            Self::Frames(frames) => frames.len() > 1,
            Self::Palette(_) => false,
        }
    }

    /// The picture at `seconds`; `None` for a palette.
    pub fn picture_at(&self, seconds: f64) -> Option<Picture> {
        self.size().and_then(|_| self.render(seconds).ok())
    }

    /// The picture at `seconds`. A palette is drawn as [swatches](Self::from_swatches).
    pub fn render(&self, seconds: f64) -> Result<Picture> {
        match self {
            Self::Scene(scene) => Ok(scene.render(seconds)),
            Self::Frames(frames) => Ok(frames.picture_at(seconds).clone()),
            Self::Palette(colors) => Self::from_swatches(colors)?.render(seconds),
        }
    }

    /// The picture at time 0. It fails for a palette.
    pub fn into_first_picture(self) -> Result<Picture> {
        match self {
            Self::Scene(scene) => Ok(scene.render(0.0)),
            other => Ok(other.into_frames()?.into_vec().swap_remove(0).picture),
        }
    }

    /// All the pictures: for an animated scene, one loop. It fails for a palette.
    pub fn into_frames(self) -> Result<Frames> {
        let mut metadata = self.metadata().cloned().unwrap_or_default();
        metadata.variants.clear();
        if self.plays_once() {
            metadata.play_count = Some(NonZeroU32::MIN);
        }
        match self {
            Self::Frames(frames) => Ok(frames),
            Self::Scene(scene) => Ok(render_loop(&scene)?.with_metadata(metadata)),
            Self::Palette(_) => Err(AnimationError::PaletteWithoutPicture.into()),
        }
    }
}

/// One loop of `scene`. An animation that was drawn frame by frame gives back exactly its frames.
fn render_loop(scene: &Scene) -> Result<Frames> {
    let render_frames = |scene: &Scene, frames: Vec<(f64, f64, &Palette)>| {
        let get_state = |&(start_time, _, palette): &(f64, f64, _)| {
            (scene.blit_sequence.blit_count_at(start_time), palette)
        };
        let runs = || frames.chunk_by(|a, b| get_state(a) == get_state(b));
        limits::check_frames(scene.size().area(), runs().count())?;
        let (mut playhead, budget) = (scene.playhead(), Budget::default());
        let mut rendered = FrameRuns::default();
        for run in runs() {
            let (start_time, duration, palette) = run[0];
            let picture = scene.mode.render_bitmap(playhead.seek(start_time), palette);
            rendered.push(Cow::Owned(picture), duration, &budget)?;
            for &(_, duration, _) in &run[1..] {
                rendered.repeat_last(duration);
            }
        }
        rendered.into_frames()
    };
    if !scene.is_animated() {
        Ok(scene.render(0.0).into())
    } else if let Some(frames) = scene.list_discrete_frames() {
        let frames = frames.iter().map(|(start_time, segment)| {
            (*start_time, segment.hold, &scene.palettes[segment.from])
        });
        render_frames(scene, frames.collect())
    } else {
        let sequence = FrameSequence::new(scene, scene.target.refresh_rate)?;
        let frames = sequence
            .frames
            .iter()
            .map(|frame| (frame.start_time, frame.duration, &frame.palette));
        render_frames(&sequence.scene, frames.collect())
    }
}

impl From<Scene> for Document {
    fn from(scene: Scene) -> Self {
        Self::Scene(scene)
    }
}

impl From<Frames> for Document {
    fn from(frames: Frames) -> Self {
        Self::Frames(frames)
    }
}

impl From<Picture> for Document {
    fn from(picture: Picture) -> Self {
        Self::Frames(picture.into())
    }
}
