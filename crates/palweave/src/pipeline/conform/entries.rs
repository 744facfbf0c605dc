//! Making a scene's entries meet a target, locks, reservations and a length limit.

use super::allocate::{
    EntryBlock, EntryMap, allocate_entries, list_range_blocks, remap_palettes, remap_references,
};
use super::reduce::{count_pixels, find_cycling_entries, reduce_entries};
use crate::error::SolveError;
use crate::scene::{Cell, CycleRange, SceneData};
use crate::solve::{EntryConstraint, PaletteConstraints, round_distinctly};
use crate::warning::PipelineWarning;
use crate::{Result, Rgba, Target, Warning};

/// What the entries of a scene must meet.
pub(in crate::pipeline) struct EntryRequest<'a> {
    pub target: &'static Target,
    pub constraints: &'a PaletteConstraints,
    /// The entries that have a lock, reserved ones included.
    pub locks: &'a [(u8, Rgba)],
    /// Whether a range moves as a whole, because an output stores only consecutive entries.
    pub keeps_ranges_consecutive: bool,
    /// Whether colours that would round to the same levels are moved apart, as pixel art needs.
    pub keeps_colors_distinct: bool,
}

impl EntryRequest<'_> {
    /// The number of entries that must be merged for `data` to fit.
    pub fn count_excess_entries(&self, data: &SceneData) -> usize {
        let movable_count = list_needed_entries(data)
            .into_iter()
            .filter(|&entry| !self.is_lock_met(data, entry))
            .count();
        movable_count.saturating_sub(self.constraints.free_count())
    }

    /// Whether `entry` is locked to the colour that it has in every palette.
    fn is_lock_met(&self, data: &SceneData, entry: u8) -> bool {
        let Some(&EntryConstraint::Locked(color)) = self.constraints.slots().get(entry as usize)
        else {
            return false;
        };
        let has_color = |palette: &Vec<Rgba>| {
            palette
                .get(entry as usize)
                .is_some_and(|&own| self.target.levels.snap(own) == color)
        };
        data.palettes.iter().all(has_color)
    }
}

/// The entries that a pixel or an animated range uses.
fn list_needed_entries(data: &SceneData) -> Vec<u8> {
    let (counts, is_cycling) = (count_pixels(data), find_cycling_entries(&data.cycle_ranges));
    (0..=u8::MAX)
        .filter(|&entry| counts[entry as usize] > 0 || is_cycling[entry as usize])
        .collect()
}

/// Edits the indexed `data` to meet `request`. Only the entries that conflict with it change.
pub(in crate::pipeline) fn conform_entries(
    data: &mut SceneData,
    request: &EntryRequest,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    conform_colors(data, request, warnings);
    let slots = request.constraints.slots();
    let original_length = data.palettes[0].len();
    if request.constraints.is_unconstrained() && original_length <= slots.len() {
        return Ok(());
    }
    if request.count_excess_entries(data) > 0 {
        merge_excess_entries(data, request, warnings)?;
    }
    let map = allocate_needed_entries(data, request)?;
    let ranges = std::mem::take(&mut data.cycle_ranges);
    let (animated, resting): (Vec<_>, Vec<_>) = ranges
        .iter()
        .cloned()
        .enumerate()
        .partition(|(_, range)| range.is_animated());
    data.cycle_ranges = animated.into_iter().map(|(_, range)| range).collect();
    remap_references(data, &map)?;
    // A resting range shows nothing, so it keeps its entries as long as they exist.
    let exists = |range: &CycleRange| {
        range
            .entries()
            .all(|entry| (entry as usize) < slots.len().min(original_length))
    };
    for (index, range) in resting.into_iter().filter(|(_, range)| exists(range)) {
        data.cycle_ranges
            .insert(index.min(data.cycle_ranges.len()), range);
    }
    if data.cycle_ranges.len() < ranges.len() {
        warnings.push(
            PipelineWarning::RestingRangesDropped {
                range_count: ranges.len() - data.cycle_ranges.len(),
            }
            .into(),
        );
    }
    remap_palettes(data, &map, |_, palette| {
        let mut palette = palette[..original_length.min(slots.len())].to_vec();
        for &(entry, color) in request.locks {
            palette.resize(palette.len().max(usize::from(entry) + 1), Rgba::BLACK);
            palette[entry as usize] = color;
        }
        palette
    });
    if original_length > slots.len() {
        warnings.push(
            PipelineWarning::UnusedEntriesDropped {
                entry_count: slots.len(),
            }
            .into(),
        );
    }
    Ok(())
}

/// Rounds the entries in use to the target's levels, so that distinct colours stay distinct.
fn separate_colors(data: &mut SceneData, request: &EntryRequest) {
    /// More palettes are the steps of a fade, in which colours must converge.
    const MAX_PALETTE_COUNT: usize = 8;
    let levels = request.target.levels;
    if data.palettes.len() > MAX_PALETTE_COUNT
        || request.constraints.gamut().allowed_colors().is_some()
        || data.is_on_levels(levels)
    {
        return;
    }
    let (mut entries, others): (Vec<u8>, Vec<u8>) = list_needed_entries(data)
        .into_iter()
        .partition(|&entry| request.is_lock_met(data, entry));
    let locked_count = entries.len();
    entries.extend(others);
    for palette in &mut data.palettes {
        let colors = entries
            .iter()
            .map(|&entry| palette[entry as usize])
            .collect::<Vec<_>>();
        for (&entry, color) in entries
            .iter()
            .zip(round_distinctly(&colors, locked_count, levels))
        {
            palette[entry as usize] = color;
        }
    }
}

/// Puts every colour on the target's levels, among the allowed colours, and within its opacities.
fn conform_colors(data: &mut SceneData, request: &EntryRequest, warnings: &mut Vec<Warning>) {
    let target = request.target;
    if !target.has_alpha {
        let original = data.palettes.clone();
        for entry in 0..original[0].len() {
            let is_transparent = original.iter().all(|palette| palette[entry].a < 128);
            for palette in &mut data.palettes {
                palette[entry] = palette[entry].to_binary_alpha(is_transparent);
            }
        }
        if data.palettes != original {
            warnings.push(
                PipelineWarning::AlphaRounded {
                    target: target.name,
                }
                .into(),
            );
        }
    }
    if !data.is_on_levels(target.levels) {
        warnings.push(
            PipelineWarning::ColorsRounded {
                target: target.name,
            }
            .into(),
        );
    }
    if request.keeps_colors_distinct {
        separate_colors(data, request);
    }
    data.target = target;
    let snap = |color: &mut Rgba| {
        *color = match color.a {
            0 => target.levels.snap(*color),
            _ => request.constraints.find_nearest_color(*color),
        };
    };
    for palette in &mut data.palettes {
        for (color, entry) in palette.iter_mut().zip(0..) {
            let fixed_color = request
                .constraints
                .slots()
                .get(entry)
                .and_then(|slot| slot.fixed_color());
            match target.levels.snap(*color) {
                snapped if Some(snapped) == fixed_color => *color = snapped,
                _ => snap(color),
            }
        }
    }
    for cell in data
        .cycle_ranges
        .iter_mut()
        .flat_map(|range| &mut range.cells)
    {
        if let Cell::Color(color) = cell {
            snap(color);
        }
    }
}

fn merge_excess_entries(
    data: &mut SceneData,
    request: &EntryRequest,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    // Pixels can merge into a lock, once an entry has its colour. Unused entries stand in for
    // the locks whose own entries are still occupied.
    let needed = list_needed_entries(data);
    let (met, unmet): (Vec<_>, Vec<_>) = request
        .constraints
        .locked_entries()
        .partition(|lock| request.is_lock_met(data, lock.0));
    let mut fixed_entries: Vec<u8> = met.iter().map(|lock| lock.0).collect();
    let is_spare = |entry: &u8| !needed.contains(entry) && !fixed_entries.contains(entry);
    let stand_ins: Vec<_> = (0..=u8::MAX).rev().filter(is_spare).zip(unmet).collect();
    let mut padded = data.clone();
    for palette in &mut padded.palettes {
        palette.resize(256, Rgba::BLACK);
        for &(stand_in, (_, color)) in &stand_ins {
            palette[stand_in as usize] = color;
        }
    }
    fixed_entries.extend(stand_ins.iter().map(|pair| pair.0));
    reduce_entries(
        &mut padded,
        request.constraints.free_count(),
        &fixed_entries,
        warnings,
    )?;
    // Only the stand-ins that gained pixels are kept.
    let counts = count_pixels(&padded);
    for (palette, padded_palette) in data.palettes.iter_mut().zip(&padded.palettes) {
        for &(stand_in, _) in stand_ins.iter().filter(|pair| counts[pair.0 as usize] > 0) {
            palette.resize(palette.len().max(usize::from(stand_in) + 1), Rgba::BLACK);
            palette[stand_in as usize] = padded_palette[stand_in as usize];
        }
    }
    (data.bitmap, data.cycle_ranges, data.blit_sequence) =
        (padded.bitmap, padded.cycle_ranges, padded.blit_sequence);
    Ok(())
}

/// The new index of each needed entry: its own, unless that is locked, reserved or past the limit.
fn allocate_needed_entries(data: &SceneData, request: &EntryRequest) -> Result<EntryMap> {
    let (constraints, is_cycling) = (
        request.constraints,
        find_cycling_entries(&data.cycle_ranges),
    );
    let slots = constraints.slots();
    let can_stay = |entry: u8| {
        slots.get(entry as usize) == Some(&EntryConstraint::Free)
            || request.is_lock_met(data, entry)
    };
    let mut map: EntryMap = [None; 256];
    let mut blocks = Vec::new();
    let mut singles = list_needed_entries(data);

    // A shortened range has gaps, and is packed like one that is cut by the limit.
    let is_packed = data.palettes[0].len() > slots.len();
    let mut range_blocks = list_range_blocks(&data.cycle_ranges);
    for range in data
        .cycle_ranges
        .iter()
        .filter(|range| is_packed && range.is_animated())
    {
        if range
            .entries()
            .all(|entry| range_blocks.iter().all(|block| !block.contains(&entry)))
        {
            let mut entries: Vec<u8> = range.entries().collect();
            entries.sort_unstable();
            entries.dedup();
            range_blocks.push(entries);
        }
    }
    for entries in range_blocks {
        let moves_whole = is_packed
            || request.keeps_ranges_consecutive
            || !entries.iter().any(|&entry| can_stay(entry));
        let has_met_lock = entries
            .iter()
            .any(|&entry| request.is_lock_met(data, entry));
        if moves_whole && !has_met_lock {
            singles.retain(|entry| !entries.contains(entry));
            blocks.push(EntryBlock {
                preferred_start: entries.first().copied(),
                entries,
            });
        }
    }
    // Entries that stay are placed first, so that a block never displaces one needlessly.
    blocks.sort_by_key(|block| {
        !block
            .entries
            .iter()
            .zip(block.entries[0]..=u8::MAX)
            .all(|(&entry, index)| entry == index)
    });
    let mut single_blocks = Vec::new();
    for entry in singles {
        let color = data.palettes[0][entry as usize];
        let is_constant = !is_cycling[entry as usize]
            && data
                .palettes
                .iter()
                .all(|palette| palette[entry as usize] == color);
        let equal_lock = constraints.find_locked_entry(color).filter(|&lock| {
            is_constant && !(is_cycling[lock as usize] && request.is_lock_met(data, lock))
        });
        match equal_lock {
            _ if request.is_lock_met(data, entry) => map[entry as usize] = Some(entry),
            Some(lock) if !can_stay(entry) || request.count_excess_entries(data) > 0 => {
                map[entry as usize] = Some(lock);
            }
            _ => single_blocks.push(EntryBlock {
                entries: vec![entry],
                preferred_start: Some(entry),
            }),
        }
    }
    single_blocks.extend(blocks);
    let entry_count = slots.len();
    allocate_entries(single_blocks, slots, data.palettes[0].len(), &map)
        .ok_or_else(|| SolveError::AllEntriesReserved { entry_count }.into())
}
