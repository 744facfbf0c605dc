//! Giving a solved scene the palette order of the indexed input that it came from.

use super::allocate::{
    EntryBlock, EntryMap, allocate_entries, list_range_blocks, remap_palettes, remap_references,
};
use super::reduce::{count_pixels, find_cycling_entries};
use crate::scene::{Cell, Mode, Motion, SceneData};
use crate::solve::{EntryConstraint, PaletteConstraints};
use crate::{Result, Rgba, Scene};
use std::cmp::Reverse;

/// Renumbers the entries of `scene`, so that each one that starts with a colour of `source` has
/// the artist's index for it. The other entries follow the artist's palette, whose unused colours
/// stay while there is room.
pub(in crate::pipeline) fn restore_entry_order(
    scene: Scene,
    source: &Scene,
    constraints: &PaletteConstraints,
) -> Result<Scene> {
    if source.mode != Mode::Indexed || scene.mode != Mode::Indexed {
        return Ok(scene);
    }
    let slots = constraints.slots();
    let mut artist_palette = source.palettes[source.timeline.keys[0].palette].clone();
    artist_palette.truncate(slots.len());
    for color in &mut artist_palette {
        *color = scene.target.levels.snap(*color);
        *color = if scene.target.has_alpha {
            *color
        } else {
            color.to_binary_alpha(color.a < 128)
        };
    }
    let artist_indices = match_entries(&scene, source, &artist_palette);
    let mut data = scene.clone().into_data();

    let (counts, is_cycling) = (
        count_pixels(&data),
        find_cycling_entries(&data.cycle_ranges),
    );
    let mut map: EntryMap = [None; 256];
    let mut remaining: Vec<u8> = (0..=u8::MAX)
        .filter(|&entry| counts[entry as usize] > 0 || is_cycling[entry as usize])
        .collect();
    remaining.retain(|&entry| {
        let is_locked = slots
            .get(entry as usize)
            .is_some_and(|slot| *slot != EntryConstraint::Free);
        map[entry as usize] = is_locked.then_some(entry);
        !is_locked
    });
    let mut range_blocks = Vec::new();
    for entries in list_range_blocks(&data.cycle_ranges) {
        remaining.retain(|entry| !entries.contains(entry));
        range_blocks.push(order_range_block(entries, &artist_indices));
    }
    // Entries that never change have the first claim to an index, and then the most used ones.
    let is_constant = |entry: u8| {
        data.palettes
            .iter()
            .all(|palette| palette[entry as usize] == data.palettes[0][entry as usize])
    };
    remaining.sort_by_key(|&entry| {
        (
            !is_constant(entry),
            artist_indices[entry as usize].map(|_| Reverse(counts[entry as usize])),
        )
    });
    let singles = remaining.iter().map(|&entry| EntryBlock {
        entries: vec![entry],
        preferred_start: artist_indices[entry as usize],
    });
    let Some(map) = allocate_entries(
        singles.chain(range_blocks).collect(),
        slots,
        artist_palette.len(),
        &map,
    ) else {
        return Ok(scene);
    };

    remap_references(&mut data, &map)?;
    remap_palettes(&mut data, &map, |_, palette| {
        let mut base = artist_palette.clone();
        for (entry, slot) in slots.iter().enumerate().take(palette.len()) {
            if let Some(color) = slot.fixed_color().filter(|&color| {
                *slot != EntryConstraint::Reserved(Rgba::BLACK) || color != palette[entry]
            }) {
                base.resize(base.len().max(entry + 1), Rgba::BLACK);
                base[entry] = color;
            }
        }
        base
    });
    restore_hidden_colors(&mut data, &artist_palette);
    for range in &mut data.cycle_ranges {
        // Formats store a range as ascending entries and a direction.
        let entries: Vec<u8> = range.entries().collect();
        let is_descending =
            entries.len() > 2 && entries.windows(2).filter(|pair| pair[0] > pair[1]).count() > 1;
        if is_descending && !range.motion.is_oscillating() {
            range.cells.reverse();
            range.motion = if range.motion == Motion::Forward {
                Motion::Reverse
            } else {
                Motion::Forward
            };
        }
        let lowest = entries.iter().min().map(|&entry| Cell::Entry(entry));
        let start = range.cells.iter().position(|&cell| Some(cell) == lowest);
        range.cells.rotate_left(start.unwrap_or(0));
    }
    Scene::new(data)
}

/// For each entry of `scene`, the entry of `artist_palette` that has its first colour. Among
/// duplicates, it is the one that `source` has under most of the entry's pixels.
fn match_entries(scene: &Scene, source: &Scene, artist_palette: &[Rgba]) -> EntryMap {
    let mut overlaps = vec![[0u32; 256]; 256];
    if scene.size() == source.size() {
        for (&entry, &source_entry) in scene.bitmap.pixels().iter().zip(source.bitmap.pixels()) {
            overlaps[entry as usize][source_entry as usize] += 1;
        }
    }
    let palette = &scene.palettes[scene.timeline.keys[0].palette];
    std::array::from_fn(|entry| {
        let color = *palette.get(entry)?;
        let equal_entries = (0..=u8::MAX)
            .zip(artist_palette)
            .filter(|(_, other)| color == **other || color.a == 0 && other.a == 0);
        equal_entries
            .map(|(index, _)| index)
            .min_by_key(|&index| Reverse(overlaps[entry][index as usize]))
    })
}

/// The block of a range's `entries`: at the artist's indices if those are consecutive, in either
/// direction and from any start, and otherwise anywhere.
fn order_range_block(entries: Vec<u8>, artist_indices: &EntryMap) -> EntryBlock {
    let indices: Option<Vec<u8>> = entries
        .iter()
        .map(|&entry| artist_indices[entry as usize])
        .collect();
    if let Some(indices) = indices {
        let length = indices.len();
        let mut pairs: Vec<(u8, u8)> = indices
            .iter()
            .copied()
            .zip(entries.iter().copied())
            .collect();
        pairs.sort_unstable();
        let is_consecutive = pairs
            .windows(2)
            .all(|pair| pair[0].0.checked_add(1) == Some(pair[1].0));
        let get_step = |position: usize| {
            (256 * length + usize::from(indices[(position + 1) % length])
                - usize::from(indices[position]))
                % length
        };
        if is_consecutive
            && [1, length - 1]
                .iter()
                .any(|&step| (0..length).all(|position| get_step(position) == step))
        {
            return EntryBlock {
                preferred_start: Some(pairs[0].0),
                entries: pairs.into_iter().map(|pair| pair.1).collect(),
            };
        }
    }
    EntryBlock {
        entries,
        preferred_start: None,
    }
}

/// The solver clears the RGB of transparent entries, which is the artist's key colour.
fn restore_hidden_colors(data: &mut SceneData, artist_palette: &[Rgba]) {
    for palette in &mut data.palettes {
        for (color, artist_color) in palette.iter_mut().zip(artist_palette) {
            if color.a == 0 && artist_color.a == 0 {
                *color = *artist_color;
            }
        }
    }
}
