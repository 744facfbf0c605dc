//! Flow for pixel art, which shows only the artist's colours and starts with the drawing itself.
//!
//! A range is a cyclic *word* over the drawing's colours, and each of its entries is one phase of
//! that word. A pixel's *label* is an entry that shows the pixel's own colour at step 0. Where the
//! phase rises by one from each pixel to the next upstream, the colours move one pixel a step.
//! `dictionary` chooses the words and `labeling` the labels, to minimise the energy in `cost`.

mod boundaries;
mod cost;
mod dictionary;
mod entries;
mod graph;
mod labeling;
mod regions;
mod streamlines;
mod track;

pub(super) use entries::{index_picture, prepare_scene};

use super::region::FlowRegion;
use crate::effect::cycle::CycleOptions;
use crate::scene::{Cell, CycleRange, SceneData};
use crate::solve::{Options, PaletteConstraints, Weights};
use crate::{Grid, Result, Size, limits};
use dictionary::{WordSearch, solve_words};
use entries::{list_free_runs, set_color};
use labeling::{Assignment, Word};
use regions::Drawing;
use track::STEP_COUNT;

/// The steps a second of a region without a speed. It divides 50 Hz, 60 Hz and GIF's 100 Hz.
const DEFAULT_RATE: f64 = 10.0;
/// The highest rate that a scene can store.
const MAX_RATE: f64 = 1000.0;
/// The fraction of a region's stalled edges that each entry must be worth by default.
const DEFAULT_MIN_GAIN: f32 = 0.001;
/// As [`DEFAULT_MIN_GAIN`], if the options limit the number of entries.
const LIMITED_MIN_GAIN: f32 = 0.000_05;
/// By default the ranges take at most this many entries, so that other effects have room.
const DEFAULT_MAX_ENTRY_COUNT: usize = 96;

/// Adds ranges to the still `data` that make `regions` flow. Returns the speed of each region.
/// No masked pixel may be in an animated range.
pub(super) fn add_flow_ranges(
    data: &mut SceneData,
    regions: &[FlowRegion],
    cycle_options: CycleOptions,
    options: &Options,
) -> Result<Vec<f64>> {
    let size = data.bitmap.size();
    limits::check_frames(size.area(), STEP_COUNT)?;
    let drawing = Drawing::new(&data.bitmap.map(|entry| data.palettes[0][entry as usize]));
    let (graph, step_lengths) = drawing.build_graph(regions)?;
    let rates = regions
        .iter()
        .zip(&step_lengths)
        .map(|(region, length)| {
            (region.speed).map_or(DEFAULT_RATE, |speed| (speed / length).min(MAX_RATE))
        })
        .collect::<Vec<_>>();
    // A group is numbered as its first region.
    let find_group = |rate: &f64| rates.iter().position(|other| other.total_cmp(rate).is_eq());
    let free_runs = list_free_runs(data, &PaletteConstraints::new(options)?);
    let (max_entry_count, min_gain) = match options.max_entries {
        Some(max_entries) => (max_entries, LIMITED_MIN_GAIN),
        None => (DEFAULT_MAX_ENTRY_COUNT, DEFAULT_MIN_GAIN),
    };
    let search = WordSearch {
        color_count: drawing.colors.len(),
        groups: rates.iter().filter_map(find_group).collect(),
        run_lengths: free_runs.iter().map(Vec::len).collect(),
        max_entry_count,
        max_word_count: cycle_options.max_ranges.unwrap_or(usize::MAX),
        min_gain,
        motion: cycle_options.motion,
        weights: drawing
            .blocks
            .shrink(&combine_weights(&options.weights, size)),
        effort: options.effort.into(),
        progress: &options.progress,
    };
    let (words, assignments) = solve_words(&graph, &search)?;
    let word_entries = allocate_words(&words, &assignments, free_runs);
    for (word, entries) in words.iter().zip(&word_entries) {
        for (&entry, &color) in entries.iter().zip(&word.track) {
            set_color(&mut data.palettes[0], entry, drawing.colors[color as usize]);
        }
        if !entries.is_empty() {
            data.cycle_ranges.push(CycleRange {
                cells: entries.iter().rev().copied().map(Cell::Entry).collect(),
                ..CycleRange::from_bounds(0, 0, rates[word.group])
            });
        }
    }
    let mut moving_entries = Grid::filled(drawing.size(), None);
    for (node, assignment) in graph.nodes.iter().zip(assignments) {
        moving_entries.pixels_mut()[node.offset as usize] = (assignment.source)
            .map(|(word_index, phase)| word_entries[word_index as usize][phase as usize]);
    }
    let moving_entries = drawing.blocks.expand(&moving_entries, size);
    for (entry, moving_entry) in (data.bitmap.pixels_mut().iter_mut()).zip(moving_entries.pixels())
    {
        *entry = moving_entry.unwrap_or(*entry);
    }
    Ok(rates
        .iter()
        .zip(step_lengths)
        .map(|(rate, length)| rate * length)
        .collect::<Vec<_>>())
}

/// The entry of each phase of each word; none for a word that no pixel shows. Colours move
/// towards higher entries, so later phases have lower ones.
fn allocate_words(
    words: &[Word],
    assignments: &[Assignment],
    mut free_runs: Vec<Vec<u8>>,
) -> Vec<Vec<u8>> {
    let mut is_used = vec![false; words.len()];
    for (word_index, _) in assignments
        .iter()
        .filter_map(|assignment| assignment.source)
    {
        is_used[word_index as usize] = true;
    }
    let entries = words.iter().zip(is_used).map(|(word, is_used)| {
        let length = if is_used { word.length } else { 0 };
        free_runs[word.run_index].drain(..length).rev().collect()
    });
    entries.collect()
}

/// The product of the factors of `weights` at each pixel of a picture of `size`.
fn combine_weights(weights: &[Weights], size: Size) -> Grid<f32> {
    let mut products = Grid::filled(size, 1.0);
    for weights in weights {
        for (product, &value) in products.pixels_mut().iter_mut().zip(weights.mask.pixels()) {
            *product *= Weights::to_factor(value);
        }
    }
    products
}
