//! Holds and fades between palettes.

use super::duration::check_seconds;
use crate::Result;
use crate::color::fade;
use crate::error::{SceneError, ensure};
use crate::picture::TIME_EPSILON;
use serde::{Deserialize, Serialize};

/// One palette on the timeline, with its timing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Keyframe {
    /// The palette's index in the scene.
    pub palette: usize,
    /// Seconds for which it stays.
    #[serde(default)]
    pub hold: f64,
    /// Seconds that the fade to the next key takes.
    #[serde(default)]
    pub fade: f64,
}

/// What follows the last key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Repeat {
    /// The first key.
    #[default]
    Loop,
    /// The keys in reverse.
    PingPong,
    /// Nothing: the last key stays.
    Once,
}

/// When each palette shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    /// At least one key.
    pub keys: Vec<Keyframe>,
    /// What follows the last.
    #[serde(default)]
    pub repeat: Repeat,
}

/// A hold and the fade after it, with ping-pong and looping resolved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimelineSegment {
    /// The palette that is held.
    pub from: usize,
    /// The palette that it fades to.
    pub to: usize,
    /// Seconds of holding.
    pub hold: f64,
    /// Seconds of fading.
    pub fade: f64,
}

impl Default for Timeline {
    fn default() -> Self {
        Self::uniform(1, 1.0, 0.0, Repeat::Loop)
    }
}

impl Timeline {
    /// Palettes 0 to `count - 1` in order, all with the same timing.
    pub fn uniform(count: usize, hold: f64, fade: f64, repeat: Repeat) -> Self {
        Self {
            keys: (0..count)
                .map(|palette| Keyframe {
                    palette,
                    hold,
                    fade,
                })
                .collect(),
            repeat,
        }
    }

    pub(super) fn validate(&self, palette_count: usize) -> Result<()> {
        ensure!(!self.keys.is_empty(), SceneError::EmptyTimeline);
        for key in &self.keys {
            ensure!(
                key.palette < palette_count,
                SceneError::UnknownPalette {
                    index: key.palette,
                    palette_count
                }
            );
            check_seconds("a hold", key.hold)?;
            check_seconds("a fade", key.fade)?;
        }
        ensure!(
            !self.is_animated() || self.duration() > 0.0,
            SceneError::ZeroDuration
        );
        Ok(())
    }

    /// Whether more than one palette shows.
    pub fn is_animated(&self) -> bool {
        self.keys
            .iter()
            .any(|key| key.palette != self.keys[0].palette)
    }

    /// One pass through the timeline, in the order played.
    pub fn segments(&self) -> impl Iterator<Item = TimelineSegment> {
        let last = self.keys.len().saturating_sub(1);
        let count = match self.repeat {
            Repeat::PingPong if last > 0 => 2 * last,
            _ => self.keys.len(),
        };
        (0..count).map(move |step| {
            let (from, to, fade) = match self.repeat {
                _ if step < last => (step, step + 1, self.keys[step].fade),
                Repeat::Loop => (last, 0, self.keys[last].fade),
                Repeat::PingPong if last > 0 => {
                    let from = 2 * last - step;
                    (from, from - 1, self.keys[from - 1].fade)
                }
                _ => (last, last, 0.0),
            };
            let (from, to) = (self.keys[from], self.keys[to]);
            TimelineSegment {
                from: from.palette,
                to: to.palette,
                hold: from.hold,
                fade,
            }
        })
    }

    /// Seconds in one pass.
    pub fn duration(&self) -> f64 {
        self.segments()
            .map(|segment| segment.hold + segment.fade)
            .sum()
    }

    /// The two palettes at `seconds`, and the position between them, from 0 to [`fade::END_POSITION`].
    pub fn blend_at(&self, seconds: f64) -> (usize, usize, u32) {
        let mut remaining = seconds.max(0.0) + TIME_EPSILON;
        if self.repeat != Repeat::Once && self.is_animated() {
            remaining %= self.duration();
        }
        let mut last = 0;
        for segment in self.segments() {
            if remaining < segment.hold {
                return (segment.from, segment.from, 0);
            } else if remaining < segment.hold + segment.fade {
                let fraction = (remaining - segment.hold) / segment.fade;
                return (
                    segment.from,
                    segment.to,
                    (fraction * fade::END_POSITION as f64).round() as u32,
                );
            }
            remaining -= segment.hold + segment.fade;
            last = segment.to;
        }
        (last, last, 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample_palette_indices(repeat: Repeat) -> Vec<usize> {
        let timeline = Timeline::uniform(3, 0.1, 0.0, repeat);
        (0..7)
            .map(|i| timeline.blend_at(i as f64 * 0.1).0)
            .collect()
    }

    #[test]
    fn repeat_modes_order_the_keys() {
        assert_eq!(sample_palette_indices(Repeat::Loop), [0, 1, 2, 0, 1, 2, 0]);
        assert_eq!(
            sample_palette_indices(Repeat::PingPong),
            [0, 1, 2, 1, 0, 1, 2]
        );
        assert_eq!(sample_palette_indices(Repeat::Once), [0, 1, 2, 2, 2, 2, 2]);
    }

    #[test]
    fn a_fade_follows_its_hold() {
        let timeline = Timeline::uniform(2, 1.0, 2.0, Repeat::Loop);
        let at = [0.5, 1.0, 2.0, 3.0, 4.5].map(|t| timeline.blend_at(t));
        assert_eq!(
            at,
            [(0, 0, 0), (0, 1, 0), (0, 1, 128), (1, 1, 0), (1, 0, 64)]
        );
    }
}
