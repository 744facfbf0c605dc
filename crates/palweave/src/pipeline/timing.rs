//! Changing the timing of a scene.

use super::input::Input;
use crate::effect::weave::Timing;
use crate::error::{PipelineError, ensure};
use crate::picture::TIME_EPSILON;
use crate::scene::Repeat;
use crate::{Result, Scene};

/// Replaces parts of a scene's timing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TimingOverride {
    /// Seconds for which each palette stays.
    pub hold: Option<f64>,
    /// Seconds that each fade takes.
    pub fade: Option<f64>,
    /// What follows the last palette.
    pub repeat: Option<Repeat>,
}

impl TimingOverride {
    pub(super) fn changes_durations(self) -> bool {
        self.hold.or(self.fade).is_some()
    }

    /// The timing of an effect on `inputs`. A lone animation that plays once still does.
    pub(super) fn resolve(self, inputs: &[Input]) -> Timing {
        let plays_once = matches!(inputs, [input] if input.document.plays_once());
        let repeat = self
            .repeat
            .or(plays_once.then_some(Repeat::Once))
            .unwrap_or_default();
        Timing {
            hold: self.hold,
            fade: self.fade,
            repeat,
        }
    }

    pub(super) fn retime_scene(self, scene: Scene) -> Result<Scene> {
        // An animation that was drawn frame by frame can take another hold, but has no fades.
        let frames = scene
            .list_discrete_frames()
            .filter(|_| self.fade.is_none_or(|fade| fade == 0.0));
        ensure!(
            !scene.blit_sequence.is_animated()
                || (!self.changes_durations() || frames.is_some())
                    && self.repeat != Some(Repeat::PingPong),
            PipelineError::FixedTiming
        );
        let mut data = scene.into_data();
        if let Some((frames, hold)) = frames.zip(self.hold) {
            for blit in &mut data.blit_sequence.blits {
                blit.at =
                    hold * frames.partition_point(|frame| frame.0 < blit.at - TIME_EPSILON) as f64;
            }
            if data.blit_sequence.period > 0.0 {
                data.blit_sequence.period = hold * frames.len() as f64;
            }
        }
        for key in &mut data.timeline.keys {
            (key.hold, key.fade) = (self.hold.unwrap_or(key.hold), self.fade.unwrap_or(key.fade));
        }
        if let Some(repeat) = self.repeat {
            (data.timeline.repeat, data.metadata.play_count) = (repeat, None);
            let blits = &mut data.blit_sequence;
            if repeat != Repeat::Loop {
                blits.period = 0.0;
            } else if blits.is_animated() && blits.period == 0.0 {
                blits.period = data.timeline.duration();
            }
        }
        Scene::new(data)
    }
}
