//! A range's length and speed, and which of its colours each frame shows.

use crate::Rgba;
use crate::solve::source::Track;

/// The colours and speed of a solved range. A static entry is a range of length 1.
#[derive(Clone, Debug)]
pub(crate) struct RangeColors {
    /// Steps in one loop.
    pub step_count: f64,
    pub colors: Vec<Rgba>,
}

impl RangeColors {
    pub fn new(shape: &RangeShape, colors: Vec<Rgba>) -> Self {
        Self {
            step_count: (shape.length * shape.turns) as f64,
            colors,
        }
    }
}

/// A range of `length` entries that makes `turns` full rotations in one loop.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RangeShape {
    pub length: usize,
    pub turns: usize,
    /// For each frame, the rotation in cells.
    pub shifts: Vec<u8>,
}

/// The number of steps completed at `time`, a fraction of a loop of `step_count` steps.
fn count_completed_steps(step_count: f64, time: f64) -> usize {
    (step_count * time + 1e-6) as usize
}

impl RangeShape {
    /// The shape sampled at the midpoint of each of `frame_count` equal frames.
    pub fn from_uniform_frames(length: usize, turns: usize, frame_count: usize) -> Self {
        let shift = |frame: usize| {
            count_completed_steps(
                (length * turns) as f64,
                (frame as f64 + 0.5) / frame_count as f64,
            ) % length
        };
        Self {
            length,
            turns,
            shifts: (0..frame_count).map(|frame| shift(frame) as u8).collect(),
        }
    }

    /// Whether the frames are unchanged at the nearest rate that an IFF CRNG chunk can store. They
    /// change if a step falls exactly at a frame's midpoint and the stored rate is lower.
    pub fn is_stable_under_rate_rounding(&self, loop_seconds: f64) -> bool {
        const CRNG_UNITS_PER_HZ: f64 = 16384.0 / 60.0;
        let (step_count, frame_count) = (self.length * self.turns, self.shifts.len());
        let crng_rate = step_count as f64 / loop_seconds * CRNG_UNITS_PER_HZ;
        crng_rate.round() >= crng_rate - 1e-6
            || (0..frame_count)
                .all(|frame| !((2 * frame + 1) * step_count).is_multiple_of(2 * frame_count))
    }

    /// The track of each entry of a range that has `colors`.
    pub fn build_tracks(&self, colors: &[Rgba]) -> impl Iterator<Item = Track> {
        (0..self.length).map(|entry| self.get_cells(entry).map(|cell| colors[cell]).collect())
    }

    /// The cell whose colour `entry` shows in each frame.
    pub fn get_cells(&self, entry: usize) -> impl Iterator<Item = usize> {
        self.shifts.iter().map(move |&shift| {
            let cell = entry + self.length - shift as usize;
            if cell >= self.length {
                cell - self.length
            } else {
                cell
            }
        })
    }
}
