//! Moving a range's colours from outside the palette into it, so that palettes can change them.

use crate::Result;
use crate::error::EffectError;
use crate::scene::{Cell, SceneData};

/// Assigns an entry to each [`Cell::Color`] of an animated range, because a fade changes only
/// palette entries. Returns each new entry with the first existing entry of its range.
pub(super) fn assign_entries_to_range_colors(
    data: &mut SceneData,
) -> Result<Vec<(u8, Option<u8>)>> {
    let is_in_use = data
        .find_used_entries()
        .map(|is_used| is_used || data.blit_sequence.is_animated());
    let entry_count = data.palettes[0].len();
    let unused = (1..entry_count).rev().filter(|&entry| !is_in_use[entry]);
    let mut free_entries = (entry_count..data.target.entry_count).chain(unused);
    let animated_ranges = data
        .cycle_ranges
        .iter_mut()
        .filter(|range| range.is_animated());
    let cells = animated_ranges.flat_map(|range| {
        let range_entry = range.entries().next();
        range.cells.iter_mut().map(move |cell| (cell, range_entry))
    });
    let mut assigned = Vec::new();
    for (cell, range_entry) in cells {
        let Cell::Color(color) = *cell else { continue };
        let entry = free_entries
            .next()
            .ok_or(EffectError::NoEntryForRangeColor { color })?;
        for palette in &mut data.palettes {
            palette.resize(palette.len().max(entry + 1), color);
            palette[entry] = color;
        }
        *cell = Cell::Entry(entry as u8);
        assigned.push((entry as u8, range_entry));
    }
    Ok(assigned)
}
