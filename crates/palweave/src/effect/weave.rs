//! Several pictures in one bitmap, with a palette each.

use crate::effect::Output;
use crate::scene::{Keyframe, Repeat, SceneData, Timeline};
use crate::solve::{self, Options};
use crate::{Frames, Result, Scene};

/// The default duration in seconds for which a still picture is shown.
const DEFAULT_HOLD: f64 = 1.0;
/// The default duration in seconds of the fade from a still picture to the next.
const DEFAULT_FADE: f64 = 1.5;

/// When each picture shows. By default stills cross-fade and an animation keeps its timing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    /// Seconds for which each picture is shown.
    pub hold: Option<f64>,
    /// Seconds that each fade takes. In an animation it is subtracted from each frame's duration.
    pub fade: Option<f64>,
    /// What follows the last picture.
    pub repeat: Repeat,
}

impl Timing {
    /// The timeline of pictures with these `durations`; a still picture has `None`.
    pub fn build_timeline(self, durations: impl IntoIterator<Item = Option<f64>>) -> Timeline {
        let keys = durations
            .into_iter()
            .enumerate()
            .map(|(palette, duration)| {
                let (hold, fade) = match (duration, self.hold) {
                    (None, hold) => (
                        hold.unwrap_or(DEFAULT_HOLD),
                        self.fade.unwrap_or(DEFAULT_FADE),
                    ),
                    (Some(_), Some(hold)) => (hold, self.fade.unwrap_or(0.0)),
                    (Some(duration), None) => {
                        let fade = self.fade.unwrap_or(0.0);
                        ((duration - fade).max(0.0), fade)
                    }
                };
                Keyframe {
                    palette,
                    hold,
                    fade,
                }
            });
        Timeline {
            keys: keys.collect(),
            repeat: self.repeat,
        }
    }
}

/// The statistics of [`weave`].
#[derive(Clone, Debug)]
pub struct WeaveStats {
    /// Whether every picture is reproduced exactly, after rounding to the target's levels.
    pub is_exact: bool,
}

/// Weaves the frames into one bitmap.
///
/// ```
/// use palweave::effect::weave::{Timing, weave};
/// use palweave::{Frames, Picture, Rgba, Size, solve::Options};
///
/// let size = Size::new(64, 64)?;
/// let dawn = Picture::from_fn(size, |_, y| Rgba::rgb(255, 4 * y as u8, 0));
/// let dusk = Picture::from_fn(size, |x, _| Rgba::rgb(0, 0, 4 * x as u8));
/// let output = weave(&Frames::stills([dawn, dusk])?, Timing::default(), &Options::default())?;
/// assert_eq!(output.scene.palettes.len(), 2);
/// # Ok::<(), palweave::Error>(())
/// ```
pub fn weave(frames: &Frames, timing: Timing, options: &Options) -> Result<Output<WeaveStats>> {
    let solution = solve::solve(&frames.pictures(), options)?;
    let scene = Scene::new(SceneData {
        palettes: solution.palettes,
        timeline: timing.build_timeline(frames.iter().map(|frame| frame.duration)),
        ..SceneData::still(options.target, solution.bitmap, Vec::new())
    })?;
    Ok(Output {
        scene,
        warnings: solution.warnings,
        stats: WeaveStats {
            is_exact: solution.is_exact,
        },
    })
}
