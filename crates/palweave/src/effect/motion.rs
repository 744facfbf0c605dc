//! Sprite motion, shared by layers and bobs: the frame and position at each tick of a loop.

use super::path::Path;
use crate::animation::{ClosedLoop, close_loop, count_ticks};
use crate::error::{EffectError, ensure};
use crate::{Frames, Result, Size, Warning, limits};

/// The position of a layer over time.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Placement {
    /// Fixed at the centre of the canvas.
    #[default]
    Centered,
    /// The top left corner follows a path, at a speed in pixels a second.
    Path(Path, f64),
    /// Tiled over the canvas and scrolled, at a velocity in pixels a second right and down.
    Scroll([f64; 2]),
}

impl Placement {
    /// Whether a picture of `size` covers `canvas` at all times.
    pub(super) fn covers_canvas(&self, size: Size, canvas: Size) -> bool {
        match self {
            Self::Centered => size.contains(canvas),
            Self::Scroll(_) => true,
            Self::Path(path, _) => path.points().iter().all(|&[x, y]| {
                x <= 0
                    && y <= 0
                    && x + size.width() as i32 >= canvas.width() as i32
                    && y + size.height() as i32 >= canvas.height() as i32
            }),
        }
    }
}

/// The state of a sprite at one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pose {
    pub frame_index: usize,
    /// The top left corner on the canvas; for [`Placement::Scroll`], that of any one tile.
    pub position: [i32; 2],
}

/// The animation and movement of one sprite or layer.
pub(super) struct SpriteMotion {
    pub placement: Placement,
    size: Size,
    canvas: Size,
    /// The time at which each frame ends, in seconds.
    frame_end_times: Vec<f64>,
    /// The periods of the animation, of x and of y, in seconds. A negative period runs backwards,
    /// and 0 is static.
    periods: [f64; 3],
}

impl SpriteMotion {
    pub fn new(frames: &Frames, placement: Placement, canvas: Size) -> Result<Self> {
        let frame_end_times: Vec<f64> = (frames.iter())
            .scan(0.0, |end, frame| {
                *end += frame.duration.unwrap_or(1.0);
                Some(*end)
            })
            .collect();
        let animation_period = match frame_end_times[..] {
            [_, .., last] => last,
            _ => 0.0,
        };
        let size = frames.size();
        let distances_and_speeds = match &placement {
            Placement::Centered => [(0.0, 0.0); 2],
            Placement::Path(path, speed) => [(path.length(), *speed); 2],
            Placement::Scroll([x, y]) => [(size.width() as f64, *x), (size.height() as f64, *y)],
        };
        for (_, speed) in distances_and_speeds {
            ensure!(speed.is_finite(), EffectError::NonFiniteSpeed { speed });
        }
        let [x_period, y_period] = distances_and_speeds
            .map(|(distance, speed)| if speed == 0.0 { 0.0 } else { distance / speed });
        Ok(Self {
            placement,
            size,
            canvas,
            frame_end_times,
            periods: [animation_period, x_period, y_period],
        })
    }

    /// The pose at `tick`, with each period adjusted to divide the duration of `motion_loop`.
    pub fn pose_at(&self, tick: usize, motion_loop: &MotionLoop) -> Pose {
        let fraction = tick as f64 / motion_loop.tick_count as f64;
        let [animation_phase, x_phase, y_phase] = self
            .periods
            .map(|period| motion_loop.closed_loop.compute_phase(period, fraction));
        let animation_time = animation_phase * self.periods[0];
        let frame_index = self
            .frame_end_times
            .partition_point(|&end| end <= animation_time);
        let [size, canvas] =
            [self.size, self.canvas].map(|size| [size.width() as i32, size.height() as i32]);
        let position = match &self.placement {
            Placement::Centered => [0, 1].map(|axis| (canvas[axis] - size[axis]) / 2),
            Placement::Path(path, _) => path.position_at(x_phase),
            Placement::Scroll(_) => {
                [0, 1].map(|axis| ([x_phase, y_phase][axis] * size[axis] as f64).round() as i32)
            }
        };
        Pose {
            frame_index: frame_index.min(self.frame_end_times.len() - 1),
            position,
        }
    }
}

/// A loop in which every motion repeats a whole number of times.
pub(super) struct MotionLoop {
    closed_loop: ClosedLoop,
    /// The number of display frames.
    pub tick_count: usize,
}

impl MotionLoop {
    /// Closes a loop over `motions`. Its duration is a multiple of `timeline_duration` if there is
    /// one, and otherwise of the longest period, rounded to display frames.
    pub fn new(
        motions: &[SpriteMotion],
        timeline_duration: Option<f64>,
        refresh_rate: f64,
        max_tick_count: usize,
    ) -> Result<Self> {
        let periods: Vec<f64> = (motions.iter())
            .flat_map(|motion| motion.periods.map(f64::abs))
            .filter(|&period| period > 0.0)
            .collect();
        let max_period = periods.iter().copied().fold(0.0, f64::max);
        let base_duration = timeline_duration
            .filter(|_| !periods.is_empty())
            .unwrap_or((max_period * refresh_rate).round() / refresh_rate)
            .max(1.0 / refresh_rate);
        let closed_loop = close_loop(&periods, base_duration);
        let tick_count = count_ticks(closed_loop.duration, refresh_rate);
        limits::check_limit("frames", tick_count, max_tick_count)?;
        Ok(Self {
            closed_loop,
            tick_count,
        })
    }

    /// The duration in seconds.
    pub fn duration(&self) -> f64 {
        self.closed_loop.duration
    }

    /// The warning about the change of speed that closing the loop required, if any.
    pub fn to_warning(&self) -> Option<Warning> {
        self.closed_loop.to_warning().map(Warning::from)
    }
}
