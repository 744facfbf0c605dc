//! Ranges of palette entries that rotate.

use crate::color::{Levels, fade};
use crate::error::{SceneError, ensure};
use crate::picture::TIME_EPSILON;
use crate::{Result, Rgba};
use serde::{Deserialize, Serialize};

/// One position in a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cell {
    /// A palette entry: it starts with that entry's colour, and shows what passes through.
    Entry(u8),
    /// A colour outside the palette, which shows once it rotates into an entry.
    Color(Rgba),
}

/// Which way the colours move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Motion {
    /// Each colour moves to the next cell, and the last to the first.
    #[default]
    Forward,
    /// The other way.
    Reverse,
    /// One whole turn forward, then one back.
    PingPong,
    /// As `PingPong`, but the first and the last position each show for two steps.
    Bounce,
    /// A sine wave between no rotation and one whole turn, with one period in as many steps as
    /// there are cells.
    Sine,
    /// As `Sine`, up to half a turn.
    HalfSine,
}

impl Motion {
    /// Whether the colours move in both directions.
    pub fn is_oscillating(self) -> bool {
        !matches!(self, Self::Forward | Self::Reverse)
    }
}

/// A cyclic list of cells through which the colours rotate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CycleRange {
    /// The cells, in order.
    pub cells: Vec<Cell>,
    /// Steps a second; 0 keeps the range but does not rotate it.
    pub rate: f64,
    /// The direction of rotation.
    #[serde(default)]
    pub motion: Motion,
    /// Whether colours fade from step to step.
    #[serde(default)]
    pub blend: bool,
}

impl CycleRange {
    /// Entries `low` to `high`, moving towards `high` at `rate` steps a second.
    pub fn from_bounds(low: u8, high: u8, rate: f64) -> Self {
        Self {
            cells: (low..=high).map(Cell::Entry).collect(),
            rate,
            motion: Motion::Forward,
            blend: false,
        }
    }

    /// The lowest and highest entry, if the cells are consecutive entries in ascending order.
    pub fn contiguous_span(&self) -> Option<(u8, u8)> {
        let (&Cell::Entry(low), &Cell::Entry(high)) = (self.cells.first()?, self.cells.last()?)
        else {
            return None;
        };
        (low..=high)
            .map(Cell::Entry)
            .eq(self.cells.iter().copied())
            .then_some((low, high))
    }

    /// The palette entries among the cells.
    pub fn entries(&self) -> impl Iterator<Item = u8> {
        self.cells.iter().filter_map(|cell| match cell {
            Cell::Entry(entry) => Some(*entry),
            Cell::Color(_) => None,
        })
    }

    /// Whether the colours rotate.
    pub fn is_animated(&self) -> bool {
        self.rate > 0.0 && self.cells.len() > 1
    }

    /// Whether the colours can change between one step and the next.
    pub fn changes_between_steps(&self) -> bool {
        self.blend || matches!(self.motion, Motion::Sine | Motion::HalfSine)
    }

    /// Steps until it repeats.
    pub fn step_count(&self) -> usize {
        self.cells.len()
            * if matches!(self.motion, Motion::PingPong | Motion::Bounce) {
                2
            } else {
                1
            }
    }

    /// Seconds until it repeats.
    pub fn period(&self) -> f64 {
        self.step_count() as f64 / self.rate
    }

    pub(super) fn validate(&self, entry_count: usize) -> Result<()> {
        ensure!(
            (1..=256).contains(&self.cells.len()),
            SceneError::RangeLength {
                cell_count: self.cells.len()
            }
        );
        ensure!(
            (0.0..=1000.0).contains(&self.rate),
            SceneError::RangeRate { rate: self.rate }
        );
        let max_entry = self.entries().max().unwrap_or(0) as usize;
        ensure!(
            max_entry < entry_count,
            SceneError::RangeEntryOutOfRange {
                entry: max_entry,
                entry_count
            }
        );
        Ok(())
    }

    pub(super) fn snap_colors(&mut self, levels: &Levels) {
        for cell in &mut self.cells {
            if let Cell::Color(color) = cell {
                *color = levels.snap(*color);
            }
        }
    }

    /// How many cells forward the colours are just after `step` steps.
    pub fn shift_at(&self, step: usize) -> usize {
        self.compute_shifts((step % self.step_count()) as f64 + TIME_EPSILON)
            .0[0]
    }

    /// The shift in cells after `steps` steps, the shift that it blends towards, and the fraction
    /// of the way there. `steps` is less than [`step_count`](Self::step_count).
    fn compute_shifts(&self, steps: f64) -> ([usize; 2], f64) {
        let (length, step) = (self.cells.len(), steps as usize);
        let get_sine = || 1.0 + (std::f64::consts::TAU * steps / length as f64).sin();
        let split_shift = |shift: f64| ([shift as usize, shift as usize + 1], shift.fract());
        let (shifts, fraction) = match self.motion {
            Motion::Forward => split_shift(steps),
            Motion::Reverse => ([length - step, length - step - 1], steps.fract()),
            Motion::PingPong => (
                [step, step + 1].map(|step| step.min(2 * length - step)),
                steps.fract(),
            ),
            Motion::Bounce => split_shift(steps.min(2.0 * length as f64 - steps)),
            Motion::Sine => split_shift(get_sine() * length as f64 / 2.0),
            Motion::HalfSine => split_shift(get_sine() * length as f64 / 4.0),
        };
        (shifts.map(|shift| shift % length), fraction)
    }

    pub(super) fn rotate_palette(&self, palette: &mut [Rgba], seconds: f64, levels: &Levels) {
        if !self.is_animated() {
            return;
        }
        let steps = ((seconds.max(0.0) + TIME_EPSILON) * self.rate) % self.step_count() as f64;
        let (shifts, fraction) = self.compute_shifts(steps);
        let position = if self.blend {
            (fraction * fade::END_POSITION as f64).round() as u32
        } else {
            0
        };
        let colors: Vec<Rgba> = (self.cells.iter())
            .map(|cell| match *cell {
                Cell::Entry(entry) => palette[entry as usize],
                Cell::Color(color) => color,
            })
            .collect();
        for (cell_index, cell) in self.cells.iter().enumerate() {
            if let Cell::Entry(entry) = *cell {
                let [current, next] =
                    shifts.map(|shift| colors[(cell_index + colors.len() - shift) % colors.len()]);
                palette[entry as usize] = fade::interpolate(levels, current, next, position);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render_reds(range: &CycleRange, seconds: f64) -> Vec<u8> {
        let mut palette: Vec<_> = (0..4).map(|i| Rgba::rgb(i * 10, 0, 0)).collect();
        range.rotate_palette(&mut palette, seconds, &Levels::BITS_8);
        palette.iter().map(|c| c.r).collect()
    }

    #[test]
    fn motion_sets_rotation_direction() {
        let create_range = |motion| CycleRange {
            motion,
            ..CycleRange::from_bounds(1, 3, 10.0)
        };
        assert_eq!(
            render_reds(&create_range(Motion::Forward), 0.1),
            [0, 30, 10, 20]
        );
        assert_eq!(
            render_reds(&create_range(Motion::Reverse), 0.1),
            [0, 20, 30, 10]
        );
        assert_eq!(
            render_reds(&create_range(Motion::PingPong), 0.4),
            render_reds(&create_range(Motion::Forward), 0.2)
        );
    }

    #[test]
    fn blending_passes_through_colours_outside_the_palette() {
        let cells = vec![Cell::Entry(2), Cell::Color(Rgba::rgb(100, 0, 0))];
        let range = CycleRange {
            cells,
            blend: true,
            ..CycleRange::from_bounds(0, 0, 1.0)
        };
        assert_eq!(render_reds(&range, 0.5), [0, 10, 60, 30]);
    }
}
