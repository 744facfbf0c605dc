//! Moving a scene's entries to new indices, as few of them as possible.

use crate::scene::{Cell, CycleRange, SceneData};
use crate::solve::EntryConstraint;
use crate::{Result, Rgba};

/// The new index of each entry; `None` for an entry that is dropped.
pub(super) type EntryMap = [Option<u8>; 256];

/// Entries that move together and stay consecutive.
pub(super) struct EntryBlock {
    pub entries: Vec<u8>,
    /// The index that the first entry should have, if it may.
    pub preferred_start: Option<u8>,
}

/// Places `blocks` in the free `slots`. Those that cannot have their preferred indices go after
/// the artist's `palette_length` entries if possible, so that unused colours survive.
///
/// `map` holds the entries that are placed already. `None` if a block fits nowhere.
pub(super) fn place_blocks(
    blocks: &[EntryBlock],
    slots: &[EntryConstraint],
    palette_length: usize,
    mut map: EntryMap,
) -> Option<EntryMap> {
    let mut is_free: Vec<bool> = slots
        .iter()
        .map(|slot| *slot == EntryConstraint::Free)
        .collect();
    map.iter()
        .flatten()
        .for_each(|&index| is_free[index as usize] = false);
    let mut try_place = |block: &EntryBlock, start: usize| {
        let run = is_free.get_mut(start..start + block.entries.len());
        let Some(run) = run.filter(|run| !run.contains(&false)) else {
            return false;
        };
        run.fill(false);
        for (&entry, index) in block.entries.iter().zip(start..) {
            map[entry as usize] = Some(index as u8);
        }
        true
    };
    let mut displaced: Vec<_> = (blocks.iter())
        .filter(|block| {
            !block
                .preferred_start
                .is_some_and(|start| try_place(block, start.into()))
        })
        .collect();
    displaced.sort_by_key(|block| std::cmp::Reverse(block.entries.len()));
    for block in displaced {
        (palette_length..slots.len())
            .chain(0..palette_length)
            .find(|&start| try_place(block, start))?;
    }
    Some(map)
}

/// As [`place_blocks`], but if the free entries are too fragmented, single entries make way for
/// the longer blocks, and as a last resort the blocks are split.
pub(super) fn allocate_entries(
    blocks: Vec<EntryBlock>,
    slots: &[EntryConstraint],
    palette_length: usize,
    map: &EntryMap,
) -> Option<EntryMap> {
    if let Some(map) = place_blocks(&blocks, slots, palette_length, *map) {
        return Some(map);
    }
    let (mut long_blocks, singles): (Vec<_>, Vec<_>) = blocks
        .into_iter()
        .partition(|block| block.entries.len() > 1);
    let long_map = place_blocks(&long_blocks, slots, palette_length, *map).or_else(|| {
        let packed: Vec<_> = (long_blocks.iter())
            .map(|block| EntryBlock {
                entries: block.entries.clone(),
                preferred_start: None,
            })
            .collect();
        place_blocks(&packed, slots, 0, *map)
    });
    if let Some(long_map) = long_map {
        return place_blocks(&singles, slots, palette_length, long_map);
    }
    long_blocks.extend(singles);
    let split = long_blocks.iter().flat_map(|block| {
        (block.entries.iter().zip(0..)).map(|(&entry, offset)| EntryBlock {
            entries: vec![entry],
            preferred_start: block
                .preferred_start
                .and_then(|start| start.checked_add(offset)),
        })
    });
    place_blocks(&split.collect::<Vec<_>>(), slots, palette_length, *map)
}

/// The entries of `ranges` as blocks: each run of consecutive entries that one range, or several
/// overlapping ones, cover. The entries of other ranges are left out.
pub(super) fn list_range_blocks(ranges: &[CycleRange]) -> Vec<Vec<u8>> {
    let mut bounds: Vec<(u8, u8)> = (ranges.iter().filter(|range| range.is_animated()))
        .filter_map(|range| {
            let (low, high) = (range.entries().min()?, range.entries().max()?);
            (usize::from(high - low) + 1 == range.entries().count()).then_some((low, high))
        })
        .collect();
    bounds.sort_unstable();
    bounds.dedup_by(|next, previous| {
        let overlaps = next.0 <= previous.1;
        if overlaps {
            previous.1 = previous.1.max(next.1);
        }
        overlaps
    });
    bounds
        .into_iter()
        .map(|(low, high)| (low..=high).collect())
        .collect()
}

/// Gives the pixels and ranges of `data` the indices of `map`, which covers every used entry.
/// A range with a dropped entry is removed. The palettes do not change.
pub(super) fn remap_references(data: &mut SceneData, map: &EntryMap) -> Result<()> {
    data.cycle_ranges
        .retain(|range| range.entries().all(|entry| map[entry as usize].is_some()));
    for cell in data
        .cycle_ranges
        .iter_mut()
        .flat_map(|range| &mut range.cells)
    {
        if let Cell::Entry(entry) = cell {
            *entry = map[*entry as usize].unwrap_or(0);
        }
    }
    let is_identity = (0..=u8::MAX)
        .zip(map)
        .all(|(entry, index)| index.is_none_or(|index| index == entry));
    if is_identity {
        return Ok(());
    }
    let table = map.map(|index| index.unwrap_or(0));
    data.transform_bitmaps(|bitmap| bitmap.map(|entry| table[entry as usize]))
}

/// Copies each entry's colours to its index in `map`. `get_base_palette` gives, for each palette's
/// index and old colours, the colours of the entries that nothing moves to.
pub(super) fn remap_palettes(
    data: &mut SceneData,
    map: &EntryMap,
    get_base_palette: impl Fn(usize, &[Rgba]) -> Vec<Rgba>,
) {
    let min_length = map
        .iter()
        .flatten()
        .max()
        .map_or(1, |&index| usize::from(index) + 1);
    for (palette_index, palette) in data.palettes.iter_mut().enumerate() {
        let mut remapped = get_base_palette(palette_index, palette);
        remapped.resize(remapped.len().max(min_length), Rgba::BLACK);
        for (&color, index) in palette.iter().zip(map) {
            if let Some(index) = *index {
                remapped[index as usize] = color;
            }
        }
        *palette = remapped;
    }
}
