//! Exact grouping of tracks into ranges: tracks that are rotations of each other share a range.

use super::shape::{RangeColors, RangeShape};
use crate::Rgba;
use crate::scene::{CycleRange, Palette};
use crate::solve::source::Track;
use rustc_hash::FxHashMap;

/// Allocates consecutive entries, from 0, to the ranges that reproduce tracks exactly.
pub(crate) struct RangeGrouper {
    entry_by_track: FxHashMap<Track, u8>,
    ranges: Vec<RangeColors>,
    entry_count: usize,
    remaining_entries: usize,
    remaining_ranges: usize,
}

impl RangeGrouper {
    /// A grouper with at most `max_entries` entries and `max_ranges` animated ranges.
    pub fn new(max_entries: usize, max_ranges: Option<usize>) -> Self {
        Self {
            entry_by_track: FxHashMap::default(),
            ranges: Vec::new(),
            entry_count: 0,
            remaining_entries: max_entries,
            remaining_ranges: max_ranges.unwrap_or(usize::MAX),
        }
    }

    /// The entry that shows `track`, one colour for each step. Adds the shortest range that does
    /// if there is none yet; `None` if that would exceed a limit.
    pub fn insert_track(&mut self, track: &[Rgba]) -> Option<u8> {
        if let Some(entry) = self.find_entry(track) {
            return Some(entry);
        }
        let step_count = track.len();
        let times = (0..step_count).map(|step| (step as f64 + 0.5) / step_count as f64);
        let (shape, colors) = (1..=step_count)
            .filter(|&length| step_count.is_multiple_of(length))
            .find_map(|length| fit_range(track, length, step_count / length, times.clone()))?;
        self.insert_range(&shape, colors, false)
    }

    /// The palette, and its ranges at `rate` steps a second.
    pub fn into_palette(self, rate: f64) -> (Palette, Vec<CycleRange>) {
        let (mut palette, mut cycle_ranges) = (Palette::new(), Vec::new());
        for range in self.ranges {
            let first = palette.len();
            palette.extend(range.colors);
            let last = palette.len() - 1;
            if last > first {
                cycle_ranges.push(CycleRange::from_bounds(first as u8, last as u8, rate));
            }
        }
        (palette, cycle_ranges)
    }

    pub(super) fn find_entry(&self, track: &[Rgba]) -> Option<u8> {
        self.entry_by_track.get(track).copied()
    }

    pub(super) fn into_ranges(self) -> Vec<RangeColors> {
        self.ranges
    }

    /// Adds a range and returns its first entry, or `None` if it exceeds a limit. A locked colour
    /// already has an entry, so it does not count towards the entry limit.
    pub(super) fn insert_range(
        &mut self,
        shape: &RangeShape,
        colors: Vec<Rgba>,
        is_locked: bool,
    ) -> Option<u8> {
        let required_entries = if is_locked { 0 } else { shape.length };
        (self.remaining_entries, self.remaining_ranges) = (
            self.remaining_entries.checked_sub(required_entries)?,
            self.remaining_ranges
                .checked_sub(usize::from(shape.length > 1))?,
        );
        let first = self.entry_count;
        for (track, entry) in shape.build_tracks(&colors).zip(first..) {
            self.entry_by_track.entry(track).or_insert(entry as u8);
        }
        self.entry_count += shape.length;
        self.ranges.push(RangeColors::new(shape, colors));
        Some(first as u8)
    }
}

/// The range of `length` entries and `turns` rotations a loop whose first entry shows `track` at
/// `times` (fractions of the loop), if the track determines all of its colours consistently.
fn fit_range(
    track: &[Rgba],
    length: usize,
    turns: usize,
    times: impl Iterator<Item = f64>,
) -> Option<(RangeShape, Vec<Rgba>)> {
    let mut colors = vec![None; length];
    let mut shifts = Vec::new();
    for (&color, time) in track.iter().zip(times) {
        let steps = (length * turns) as f64 * time;
        // Another player could round a step that coincides with a sample time either way.
        if length > 1 && (steps - steps.round()).abs() < 1e-9 {
            return None;
        }
        let shift = steps as usize % length;
        if *colors[(length - shift) % length].get_or_insert(color) != color {
            return None;
        }
        shifts.push(shift as u8);
    }
    let colors = colors.into_iter().collect::<Option<_>>()?;
    Some((
        RangeShape {
            length,
            turns,
            shifts,
        },
        colors,
    ))
}
