//! Ranges as the formats that store them need them.

use crate::scene::{CycleRange, Motion};
use crate::warning::FormatWarning;
use crate::{Scene, Warning};

/// A range of consecutive entries, the only kind that most formats store.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ContiguousRange {
    pub low: u8,
    pub high: u8,
    /// Steps a second.
    pub rate: f64,
    /// Whether colours move towards `low`.
    pub is_reversed: bool,
}

impl ContiguousRange {
    /// Converts `range`. Returns `None` unless its cells are consecutive entries, ascending or
    /// descending.
    pub fn from_cycle_range(range: &CycleRange) -> Option<Self> {
        let mut reversed = range.clone();
        reversed.cells.reverse();
        let ((low, high), is_descending) = match range.contiguous_span() {
            Some(bounds) => (bounds, false),
            None => (reversed.contiguous_span()?, true),
        };
        Some(Self {
            low,
            high,
            rate: range.rate,
            is_reversed: is_descending != (range.motion == Motion::Reverse),
        })
    }

    pub fn to_cycle_range(self) -> CycleRange {
        CycleRange {
            motion: if self.is_reversed {
                Motion::Reverse
            } else {
                Motion::Forward
            },
            ..CycleRange::from_bounds(self.low, self.high, self.rate.min(1000.0))
        }
    }
}

/// Returns at most `max_ranges` contiguous ranges that end at or before `max_entry`.
pub(super) fn select_contiguous_ranges(
    scene: &Scene,
    max_ranges: usize,
    max_entry: u8,
) -> Vec<ContiguousRange> {
    let mut ranges: Vec<_> = (scene.cycle_ranges.iter())
        .filter_map(ContiguousRange::from_cycle_range)
        .filter(|range| range.high <= max_entry)
        .collect();
    if ranges.len() > max_ranges {
        ranges.retain(|range| range.rate > 0.0);
        ranges.truncate(max_ranges);
    }
    ranges
}

/// Warns if any pair of a requested and a stored rate differs by more than 0.5%.
pub(super) fn warn_rounded_rates(
    rates: impl Iterator<Item = (f64, f64)>,
    warnings: &mut Vec<Warning>,
) {
    let animated_rates = rates.filter(|(requested, _)| *requested > 0.0);
    let max_relative_error = animated_rates.fold(0.0, |max_relative_error, (requested, stored)| {
        (stored / requested - 1.0).abs().max(max_relative_error)
    });
    if max_relative_error > 0.005 {
        warnings.push(FormatWarning::RatesRounded { max_relative_error }.into());
    }
}
