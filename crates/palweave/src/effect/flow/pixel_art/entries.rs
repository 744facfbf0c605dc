//! Indexing the drawing, and finding the entries that are left for ranges.

use crate::error::{CyclingError, FlowError, ensure};
use crate::scene::{CycleRange, SceneData};
use crate::solve::{Content, Options, PaletteConstraints, Solution, solve};
use crate::warning::FlowWarning;
use crate::{Grid, Picture, Result, Rgba, Warning};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;

/// The fewest entries that must be left for ranges.
const MIN_FREE_COUNT: usize = 4;

/// `picture` as a still scene that leaves entries free for ranges. It is exact if it can be.
pub(in crate::effect::flow) fn index_picture(
    picture: &Picture,
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Result<SceneData> {
    let constraints = PaletteConstraints::new(options)?;
    let mut options = Options {
        content: Content::PixelArt,
        ..options.clone()
    };
    let free_entries = constraints.free_entries().collect::<Vec<_>>();
    let (free_count, required_count) = (free_entries.len(), MIN_FREE_COUNT + 1);
    let build_scene = |mut solution: Solution, warnings: &mut Vec<Warning>| {
        warnings.append(&mut solution.warnings);
        SceneData::still(
            options.target,
            solution.bitmap,
            solution.palettes.swap_remove(0),
        )
    };
    if count_unlocked_colors(picture, &constraints) + MIN_FREE_COUNT <= free_count {
        // On a coarse target the solver may use more entries, to keep colours distinct.
        let solution = solve(&[picture], &options)?;
        let is_used = solution.bitmap.find_used_indices();
        let unused_entries = free_entries
            .iter()
            .filter(|&&entry| !is_used[entry as usize]);
        if unused_entries.count() >= MIN_FREE_COUNT {
            return Ok(build_scene(solution, warnings));
        }
    }
    ensure!(
        free_count >= required_count,
        FlowError::NotEnoughEntries {
            free_count,
            required_count
        }
    );
    let range_entry_count = (free_count / 4).max(MIN_FREE_COUNT);
    (options.reserved).extend(&free_entries[free_count - range_entry_count..]);
    let solution = solve(&[picture], &options)?;
    if !solution.is_exact {
        let is_used = solution.bitmap.find_used_indices();
        let color_count = is_used.iter().filter(|&&is_used| is_used).count();
        warnings.push(FlowWarning::ColorsReduced { color_count }.into());
    }
    Ok(build_scene(solution, warnings))
}

/// The number of colours of `picture` that need a free entry; at most 257.
fn count_unlocked_colors(picture: &Picture, constraints: &PaletteConstraints) -> usize {
    let (mut seen, mut seen_snapped) = (FxHashSet::default(), FxHashSet::default());
    let runs = picture.pixels().chunk_by(Rgba::eq).map(|run| run[0]);
    runs.filter(|&color| seen.insert(color))
        .map(|color| match color.a {
            0 => Rgba::TRANSPARENT,
            _ => constraints.find_nearest_color(color),
        })
        .filter(|&color| seen_snapped.insert(color))
        .filter(|&color| constraints.find_locked_entry(color).is_none())
        .take(257)
        .count()
}

/// `scene` with its masked pixels on still entries, and with entries free for ranges. Other
/// pixels and the scene's ranges are unchanged.
pub(in crate::effect::flow) fn prepare_scene(
    scene: &SceneData,
    is_masked: &Grid<bool>,
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Result<SceneData> {
    let constraints = PaletteConstraints::new(options)?;
    if let Some(data) = detach_from_ranges(scene, is_masked, &constraints)
        && list_free_entries(&data, &constraints).len() >= MIN_FREE_COUNT
    {
        return Ok(data);
    }
    // Only the entries that no pixel outside the masks uses can be given up.
    let palette = &scene.palettes[0];
    let pixels = || scene.bitmap.pixels().iter().zip(is_masked.pixels());
    let is_in_range = find_range_entries(scene);
    let mut is_kept = is_in_range;
    for (&entry, &is_masked) in pixels() {
        is_kept[entry as usize] |= !is_masked;
    }
    let (mut options, last_entry) = (options.clone(), constraints.entry_count() - 1);
    for entry in (0..=u8::MAX).filter(|&entry| is_kept[entry as usize]) {
        ensure!(
            entry as usize <= last_entry,
            CyclingError::EntryOutOfRange { entry, last_entry }
        );
        options.locks.push((entry, palette[entry as usize]));
        if is_in_range[entry as usize] {
            options.reserved.push(entry);
        }
    }
    let free_count = PaletteConstraints::new(&options)?.free_count();
    let required_count = MIN_FREE_COUNT + 1;
    ensure!(
        free_count >= required_count,
        CyclingError::NotEnoughFreeEntries {
            free_count,
            required_count
        }
    );
    // The colours of the ranges outside the masks need no still entry.
    let filler = pixels().find_map(|(&entry, &is_masked)| is_masked.then_some(entry));
    let colors = pixels().map(|(&entry, &is_masked)| {
        let is_cycling = is_in_range[entry as usize] && !is_masked;
        palette[filler.filter(|_| is_cycling).unwrap_or(entry) as usize]
    });
    let picture = Picture::new(scene.bitmap.size(), colors.collect())?;
    let mut data = index_picture(&picture, &options, warnings)?;
    for (entry, (&original, &is_masked)) in data.bitmap.pixels_mut().iter_mut().zip(pixels()) {
        if !is_masked {
            *entry = original;
        }
    }
    let length = palette.len().min(last_entry + 1);
    let new_length = data.palettes[0].len().min(length);
    data.palettes[0].extend(&palette[new_length..length]);
    data.cycle_ranges.clone_from(&scene.cycle_ranges);
    Ok(data)
}

fn find_range_entries(data: &SceneData) -> [bool; 256] {
    let mut is_in_range = [false; 256];
    for entry in data.cycle_ranges.iter().flat_map(CycleRange::entries) {
        is_in_range[entry as usize] = true;
    }
    is_in_range
}

/// `scene` with the masked pixels of its animated ranges moved to still entries, if those fit.
fn detach_from_ranges(
    scene: &SceneData,
    is_masked: &Grid<bool>,
    constraints: &PaletteConstraints,
) -> Option<SceneData> {
    let (mut data, is_used) = (scene.clone(), scene.bitmap.find_used_indices());
    if is_used[constraints.entry_count()..].contains(&true) {
        return None;
    }
    let mut is_cycling = [false; 256];
    let animated_ranges = scene
        .cycle_ranges
        .iter()
        .filter(|range| range.is_animated());
    for entry in animated_ranges.flat_map(CycleRange::entries) {
        is_cycling[entry as usize] = true;
    }
    let mut still_entries: FxHashMap<Rgba, u8> = (0..=u8::MAX)
        .zip(&scene.palettes[0])
        .filter(|&(entry, _)| is_used[entry as usize] && !is_cycling[entry as usize])
        .map(|(entry, &color)| (color, entry))
        .collect();
    let mut free_entries = list_free_entries(scene, constraints).into_iter();
    for (entry, &is_masked) in data.bitmap.pixels_mut().iter_mut().zip(is_masked.pixels()) {
        if is_masked && is_cycling[*entry as usize] {
            let color = scene.palettes[0][*entry as usize];
            if let Entry::Vacant(vacant) = still_entries.entry(color) {
                set_color(
                    &mut data.palettes[0],
                    *vacant.insert(free_entries.next()?),
                    color,
                );
            }
            *entry = still_entries[&color];
        }
    }
    Some(data)
}

/// Gives `entry` the `color`, and lengthens `palette` if it must.
pub(super) fn set_color(palette: &mut Vec<Rgba>, entry: u8, color: Rgba) {
    palette.resize(palette.len().max(entry as usize + 1), Rgba::BLACK);
    palette[entry as usize] = color;
}

/// The entries that new ranges may take, in ascending order. The unused colours of the artist's
/// palette are among them only if they are most of the free entries.
fn list_free_entries(data: &SceneData, constraints: &PaletteConstraints) -> Vec<u8> {
    let (is_used, is_in_range) = (data.bitmap.find_used_indices(), find_range_entries(data));
    let mut entries: Vec<u8> = (constraints.free_entries())
        .filter(|&entry| !is_used[entry as usize] && !is_in_range[entry as usize])
        .collect();
    // Files often pad their palette with one repeated colour.
    let palette = &data.palettes[0];
    let padding_length = palette.chunk_by(Rgba::eq).last().map_or(1, <[Rgba]>::len) - 1;
    let unused_count =
        entries.partition_point(|&entry| (entry as usize) < palette.len() - padding_length);
    if entries.len() - unused_count >= unused_count.max(MIN_FREE_COUNT) {
        entries.drain(..unused_count);
    }
    // Entry 0 is the border's colour on most machines, and must not flash.
    if entries.len() > MIN_FREE_COUNT && entries[0] == 0 {
        entries.remove(0);
    }
    entries
}

/// The free entries in runs, each of which holds whole ranges. The runs are consecutive entries,
/// which every format can store, unless none would be long enough.
pub(super) fn list_free_runs(data: &SceneData, constraints: &PaletteConstraints) -> Vec<Vec<u8>> {
    let entries = list_free_entries(data, constraints);
    let runs = entries.chunk_by(|&a, &b| a + 1 == b);
    if runs.clone().all(|run| run.len() < MIN_FREE_COUNT) {
        return vec![entries];
    }
    runs.map(<[u8]>::to_vec).collect()
}
