//! The assignment of tracks to palette entries.

use super::constraints::{EntryConstraint, PaletteConstraints};
use super::options::Options;
use super::source::{Source, Track};
use crate::error::{SolveError, ensure};
use crate::scene::Palette;
use crate::{Bitmap, Result, Rgba};

/// For a single picture, locks the allowed colours in their given order if they all fit, so that
/// the result has the artist's palette.
pub(super) fn lock_allowed_colors(
    constraints: &mut PaletteConstraints,
    source: &Source,
    options: &Options,
) {
    let Some(allowed_colors) = &options.allowed_colors else {
        return;
    };
    let needs_transparent_entry =
        source.has_alpha && allowed_colors.iter().all(|color| color.a == 255);
    let length = allowed_colors.len() + usize::from(needs_transparent_entry);
    if source.pictures.len() > 1 || length > constraints.entry_count() || !options.locks.is_empty()
    {
        return;
    }
    for (slot, &color) in constraints.slots_mut().iter_mut().zip(allowed_colors) {
        let color = options.target.levels.snap(color);
        *slot = if *slot == EntryConstraint::Free {
            EntryConstraint::Locked(color)
        } else {
            EntryConstraint::Reserved(color)
        };
    }
    if !source.has_alpha {
        constraints.truncate(length);
    }
}

/// For opaque pictures, reserves each locked entry that is not opaque. Their error metric ignores
/// alpha, so pixels could otherwise be assigned to such an entry.
pub(super) fn reserve_translucent_locks(
    constraints: &mut PaletteConstraints,
    source: &Source,
) -> Result<()> {
    for slot in constraints
        .slots_mut()
        .iter_mut()
        .filter(|_| !source.has_alpha)
    {
        if let EntryConstraint::Locked(color) = *slot
            && color.a < 255
        {
            *slot = EntryConstraint::Reserved(color);
        }
    }
    let entry_count = constraints.entry_count();
    ensure!(
        constraints.has_usable_entries(),
        SolveError::NoOpaqueEntries { entry_count }
    );
    Ok(())
}

/// The key that sorts entries from dark to light. It is an integer, so sums of it are exact.
pub(super) fn compute_brightness_key(color: Rgba) -> u32 {
    3 * color.r as u32 + 6 * color.g as u32 + color.b as u32
}

/// Gives an entry to each of `tracks` that `bitmap` uses: transparent first, then dark to light.
pub(super) fn assign_entries(
    bitmap: &Bitmap,
    tracks: &[Track],
    constraints: &PaletteConstraints,
) -> (Bitmap, Vec<Palette>) {
    let is_used = bitmap.find_used_indices();
    let mut order: Vec<usize> = (0..tracks.len()).filter(|&index| is_used[index]).collect();
    order.sort_by_cached_key(|&index| {
        let track = &tracks[index];
        (
            track.iter().any(|color| color.a > 0),
            compute_brightness_key(track[0]),
            track
                .iter()
                .copied()
                .map(compute_brightness_key)
                .sum::<u32>(),
            track,
        )
    });
    let mut free_entries = constraints.free_entries();
    let mut assignments: Vec<(u8, &Track)> = Vec::new();
    let mut index_map = [0; 256];
    for index in order {
        let track = &tracks[index];
        // Sorting has made equal tracks adjacent.
        if assignments
            .last()
            .is_none_or(|&(_, previous)| previous != track)
        {
            let is_static = track.iter().all(|&color| color == track[0]);
            let entry = (constraints
                .find_locked_entry(track[0])
                .filter(|_| is_static))
            .or_else(|| free_entries.next())
            .expect("there is a free entry for each unlocked track");
            assignments.push((entry, track));
        }
        index_map[index] = assignments[assignments.len() - 1].0;
    }
    let palettes = (0..tracks[0].len()).map(|picture| {
        constraints.build_palette(
            assignments
                .iter()
                .map(|&(entry, track)| (entry, track[picture])),
        )
    });
    (
        bitmap.map(|index| index_map[index as usize]),
        palettes.collect(),
    )
}
