//! The limits and the result of the range solver, and the result's layout in a palette.

use super::shape::RangeColors;
use crate::scene::{Cell, CycleRange, SceneData};
use crate::solve::constraints::PaletteConstraints;
use crate::solve::layout::compute_brightness_key;
use crate::{Bitmap, Rgba, Target, Warning};

/// The entries and the number of ranges that a solution may use.
pub(crate) struct RangeLimits<'a> {
    pub constraints: &'a PaletteConstraints,
    /// The maximum number of animated ranges.
    pub max_ranges: usize,
}

/// Ranges, and a bitmap that numbers their entries consecutively from 0.
pub(crate) struct RangeSolution {
    pub bitmap: Bitmap,
    pub ranges: Vec<RangeColors>,
    pub warnings: Vec<Warning>,
}

impl RangeSolution {
    /// Allocates palette entries to the ranges that pixels use, for a loop of `loop_seconds`.
    /// Static entries come first, so that entry 0, the border colour, does not flash.
    pub fn build_scene_data(
        &self,
        constraints: &PaletteConstraints,
        loop_seconds: f64,
        target: &'static Target,
    ) -> SceneData {
        let is_used = self.bitmap.find_used_indices();
        let first_indices = self.ranges.iter().scan(0, |next, range| {
            Some(std::mem::replace(next, *next + range.colors.len()))
        });
        let (mut animated_ranges, mut static_ranges): (Vec<_>, Vec<_>) = (self.ranges.iter())
            .zip(first_indices)
            .filter(|(range, first)| is_used[*first..][..range.colors.len()].contains(&true))
            .partition(|(range, _)| range.colors.iter().any(|&color| color != range.colors[0]));
        animated_ranges.sort_by_key(|(range, _)| std::cmp::Reverse(range.colors.len()));
        static_ranges.sort_by_key(|(range, _)| {
            (
                range.colors[0].a > 0,
                compute_brightness_key(range.colors[0]),
            )
        });
        let mut static_colors: Vec<Rgba> = (static_ranges.iter())
            .map(|(range, _)| range.colors[0])
            .filter(|&color| constraints.find_locked_entry(color).is_none())
            .collect();
        static_colors.dedup();

        let mut free_entries: Vec<u8> = constraints.free_entries().collect();
        let (mut index_map, mut assignments, mut cycle_ranges) = ([0; 256], Vec::new(), Vec::new());
        for (range, first) in animated_ranges {
            let length = range.colors.len();
            let entries = take_range_entries(&mut free_entries, length, static_colors.len());
            index_map[first..][..length].copy_from_slice(&entries);
            assignments.extend(entries.iter().copied().zip(range.colors.iter().copied()));
            cycle_ranges.push(CycleRange {
                cells: entries.into_iter().map(Cell::Entry).collect(),
                ..CycleRange::from_bounds(0, 0, range.step_count / loop_seconds)
            });
        }
        for (range, first) in static_ranges {
            let color = range.colors[0];
            let entry = constraints.find_locked_entry(color).unwrap_or_else(|| {
                free_entries[static_colors
                    .iter()
                    .position(|&other| other == color)
                    .unwrap_or(0)]
            });
            index_map[first..][..range.colors.len()].fill(entry);
        }
        assignments.extend(free_entries.into_iter().zip(static_colors));
        let bitmap = self.bitmap.map(|index| index_map[index as usize]);
        SceneData {
            cycle_ranges,
            ..SceneData::still(target, bitmap, constraints.build_palette(assignments))
        }
    }
}

/// Removes `length` entries from `free_entries`. Most formats need a range to be contiguous, so it
/// prefers a contiguous run after the first `static_count` entries, then any contiguous run.
fn take_range_entries(free_entries: &mut Vec<u8>, length: usize, static_count: usize) -> Vec<u8> {
    let is_contiguous = |&start: &usize| {
        let last = free_entries.get(start + length - 1);
        last.is_some_and(|&last| usize::from(last - free_entries[start]) == length - 1)
    };
    let start = (static_count..free_entries.len())
        .chain((0..static_count).rev())
        .find(is_contiguous)
        .unwrap_or(free_entries.len() - length);
    free_entries.drain(start..start + length).collect()
}
