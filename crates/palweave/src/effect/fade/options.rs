//! The options of a fade.

use crate::effect::grade::{Grade, grade_palette};
use crate::error::{EffectError, ensure};
use crate::scene::{Palette, Repeat, SceneData};
use crate::{Result, Rgba, limits};

/// The colours that a scene fades in from or out to.
#[derive(Clone, Debug, PartialEq)]
pub enum FadeEndpoint {
    /// One colour for every entry. Transparent entries stay transparent.
    Color(Rgba),
    /// A colour for each entry. Entries beyond its length do not change.
    Palette(Palette),
    /// The colours that a picture has under each entry's pixels, or else the light of that picture.
    Picture(crate::Picture),
}

/// The easing curve of a fade.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Easing {
    /// Constant speed.
    #[default]
    Linear,
    /// Quadratic ease-in.
    In,
    /// Quadratic ease-out.
    Out,
    /// Smoothstep: ease-in and ease-out.
    InOut,
}

impl Easing {
    pub(super) fn apply(self, t: f32) -> f32 {
        match self {
            Self::Linear => t,
            Self::In => t * t,
            Self::Out => t * (2.0 - t),
            Self::InOut => t * t * (3.0 - 2.0 * t),
        }
    }
}

/// The options of [`fade`](super::fade). With neither `from` nor `to`, the scene fades out to
/// black.
#[derive(Clone, Debug, Default)]
pub struct FadeOptions {
    /// The start of the fade-in.
    pub from: Option<FadeEndpoint>,
    /// The end of the fade-out.
    pub to: Option<FadeEndpoint>,
    /// The step count of each fade; by default one for each of the target's frames.
    pub step_count: Option<usize>,
    /// The duration of each fade; by default about one second, rounded to whole frames for each
    /// step.
    pub seconds: Option<f64>,
    /// The seconds for which each endpoint is held; by default 1 if another fade follows, otherwise
    /// one step.
    pub hold: Option<f64>,
    /// The repeat mode; by default [`Repeat::Once`].
    pub repeat: Option<Repeat>,
    /// The easing curve.
    pub easing: Easing,
    /// Whether to interpolate in linear light instead of sRGB.
    pub is_linear_light: bool,
    /// The entries that fade; by default all.
    pub entries: Option<Vec<u8>>,
    /// Whether to show colours between levels by alternating two palettes on every frame.
    pub flicker: bool,
    /// The maximum number of entries that change in one step.
    pub max_writes_per_step: Option<usize>,
}

impl FadeOptions {
    /// The step count and the duration of one step in seconds.
    pub(super) fn resolve_timing(&self, refresh_rate: f64) -> Result<(usize, f64)> {
        let min_step_frames = if self.flicker { 2.0 } else { 1.0 };
        let seconds = self.seconds.unwrap_or(1.0);
        let frame_count = seconds * refresh_rate;
        let default_step_count = ((frame_count / min_step_frames).round() as usize).clamp(1, 256);
        let step_count = self.step_count.unwrap_or(default_step_count);
        EffectError::check_bounds("fade's step count", step_count, 1..=limits::MAX_FRAMES)?;
        ensure!(
            frame_count > 0.0,
            EffectError::InvalidFadeDuration { seconds }
        );
        let frames_per_step = frame_count / step_count as f64;
        if self.flicker {
            limits::check_limit("frames", frame_count as usize, limits::MAX_FRAMES)?;
        }
        Ok(match self.seconds {
            Some(_) if !self.flicker => (step_count, frames_per_step / refresh_rate),
            _ => (
                step_count,
                (frames_per_step / min_step_frames).round().max(1.0) * min_step_frames
                    / refresh_rate,
            ),
        })
    }

    /// `palette` with the selected entries replaced by their colours at `endpoint`.
    pub(super) fn build_endpoint_palette(
        &self,
        data: &SceneData,
        palette: &[Rgba],
        endpoint: &FadeEndpoint,
    ) -> Result<Palette> {
        let listed_colors = match endpoint {
            FadeEndpoint::Color(_) => Vec::new(),
            FadeEndpoint::Palette(colors) => colors.clone(),
            FadeEndpoint::Picture(picture) => {
                grade_palette(data, &palette.to_vec(), &Grade::Like(picture.clone()))?
            }
        };
        let endpoint_colors = palette.iter().enumerate().map(|(entry, &color)| {
            let is_selected =
                (self.entries.as_ref()).is_none_or(|entries| entries.contains(&(entry as u8)));
            let end_color = match endpoint {
                _ if !is_selected => color,
                FadeEndpoint::Color(end_color) => Rgba {
                    a: (end_color.a as u32 * color.a as u32 / 255) as u8,
                    ..*end_color
                },
                _ => listed_colors.get(entry).copied().unwrap_or(color),
            };
            data.target.levels.snap(end_color)
        });
        Ok(endpoint_colors.collect())
    }
}
