//! The approximation of a drawn loop by ranges of the artist's own colours, without dither.

mod colors;
mod costs;
mod search;

use super::shape::{RangeColors, RangeShape};
use super::solution::{RangeLimits, RangeSolution};
use crate::error::{SolveError, ensure};
use crate::solve::options::{Options, Weights};
use crate::solve::source::{Source, sample_offsets};
use crate::warning::CyclingWarning;
use crate::{Bitmap, Picture, Progress, Result, Rgba, parallel};
use colors::IndexedLoop;
use costs::{CostModel, IndexedRange, LANE_COUNT, MAX_COST, MAX_FRAME_COUNT};
use search::{PixelSamples, SearchLimits};

/// The fraction of the progress that the search takes.
const SEARCH_PROGRESS: f32 = 0.6;
/// The size in bytes of the samples' costs, which keeps them in the cache.
const MAX_COST_BYTES: usize = 1 << 21;
/// The bounds of the number of animated pixels that the search samples.
const MIN_SAMPLE_COUNT: usize = 512;
const MAX_SAMPLE_COUNT: usize = 4096;
/// The weight of a static pixel relative to an animated one. Its error is visible all the time.
const STATIC_WEIGHT: f32 = 2.0;

/// The ranges that best approximate `pictures`, one evenly timed loop. They step only between
/// pictures, and if `has_common_rate` all at the same times. `motion` is from 0 to 1.
pub(crate) fn solve_drawn_ranges(
    pictures: &[&Picture],
    has_common_rate: bool,
    motion: f32,
    limits: &RangeLimits,
    options: &Options,
) -> Result<RangeSolution> {
    let constraints = limits.constraints;
    let (entry_count, free_count) = (constraints.entry_count(), constraints.free_count());
    ensure!(free_count > 0, SolveError::NoFreeEntries { entry_count });
    let mut source = Source::new(pictures, options)?;
    let static_colors = list_static_colors(&source);
    // The longest range leaves the static colours their entries, or half of all entries.
    let max_length = (free_count - static_colors.len().clamp(1, free_count.div_ceil(2)))
        .clamp(1, constraints.max_free_run());
    drop_excess_frames(&mut source, max_length);
    let shapes = list_shapes(source.pictures.len(), max_length, has_common_rate);

    let indexed = IndexedLoop::new(&source, &static_colors, constraints);
    let model = CostModel::new(&indexed, motion);
    let (static_offsets, animated_offsets): (Vec<_>, Vec<_>) =
        (0..indexed.size.area()).partition(|&offset| indexed.is_static(offset));
    let get_weight = |offset: usize| {
        let masks = options.weights.iter().map(|weights| &weights.mask);
        masks
            .map(|mask| Weights::to_factor(mask.pixels()[offset]))
            .product::<f32>()
    };
    // One weighted pixel stands for all static pixels of its colour.
    let mut static_samples = vec![(0, 0.0); indexed.colors.len()];
    for &offset in &static_offsets {
        let sample = &mut static_samples[indexed.get_track(offset)[0] as usize];
        *sample = (offset, sample.1 + STATIC_WEIGHT * get_weight(offset));
    }
    let (fixed_colors, max_entries) =
        select_fixed_colors(&indexed, &static_samples, &shapes, limits);
    static_samples.retain(|&(_, weight)| weight > 0.0);

    let mut pixels = static_samples.clone();
    if !animated_offsets.is_empty() {
        let sample_count = (MAX_COST_BYTES / (2 * indexed.frame_count * indexed.colors.len()))
            .clamp(MIN_SAMPLE_COUNT, MAX_SAMPLE_COUNT);
        let indices = sample_offsets(animated_offsets.len(), sample_count, 7);
        let scale = animated_offsets.len() as f32 / indices.len() as f32;
        let offsets = indices.iter().map(|&index| animated_offsets[index]);
        pixels.extend(offsets.map(|offset| (offset, scale * get_weight(offset))));
    }
    let search_limits = SearchLimits {
        max_entries,
        max_ranges: limits.max_ranges,
    };
    let search_options = Options {
        progress: options.progress.subrange(0.0, SEARCH_PROGRESS),
        ..options.clone()
    };
    let samples = PixelSamples::new(&model, pixels);
    let ranges = search::select_ranges(
        &samples,
        &shapes,
        &fixed_colors,
        search_limits,
        &search_options,
    )?;
    let progress = options.progress.subrange(SEARCH_PROGRESS, 1.0);
    let bitmap = assign_pixels(
        &model,
        &ranges,
        &static_offsets,
        &animated_offsets,
        &progress,
    )?;
    let ranges = ranges.iter().map(|range| {
        let colors = range
            .cells
            .iter()
            .map(|&cell| indexed.colors[cell as usize]);
        RangeColors::new(range.shape, colors.collect())
    });
    Ok(RangeSolution {
        bitmap,
        ranges: ranges.collect(),
        warnings: source.warnings,
    })
}

/// Up to 256 colours of the pixels that never change.
fn list_static_colors(source: &Source) -> Vec<Rgba> {
    let mut seen_colors = rustc_hash::FxHashSet::default();
    let pixels = source.pictures[0].pixels().iter().copied().enumerate();
    let static_pixels = pixels.filter(|&(offset, color)| {
        !seen_colors.contains(&color)
            && source.get_track(offset).all(|other| other == color)
            && seen_colors.insert(color)
    });
    static_pixels.map(|(_, color)| color).take(256).collect()
}

/// Keeps evenly spaced frames if there are too many, or if no range of up to `max_length` entries
/// could step through them.
fn drop_excess_frames(source: &mut Source, max_length: usize) {
    let frame_count = source.pictures.len();
    let mut step_count = frame_count / frame_count.div_ceil(MAX_FRAME_COUNT);
    let mut long_lengths = max_length.div_ceil(2).max(2)..=max_length;
    if step_count > max_length && !long_lengths.any(|length| step_count.is_multiple_of(length)) {
        step_count = max_length;
    }
    if step_count < frame_count {
        let kept = (0..step_count).map(|n| source.pictures[n * frame_count / step_count].clone());
        source.pictures = kept.collect();
        source
            .warnings
            .push(CyclingWarning::FramesDropped { step_count }.into());
    }
}

/// The static shape, then by length every shape that steps only between frames.
fn list_shapes(frame_count: usize, max_length: usize, has_common_rate: bool) -> Vec<RangeShape> {
    let has_common_rate = has_common_rate && frame_count <= max_length;
    let animated = (2..=frame_count.min(max_length))
        .flat_map(|length| (1..=frame_count / length).map(move |turns| (length, turns)))
        .filter(|(length, turns)| {
            frame_count.is_multiple_of(length * turns)
                && (!has_common_rate || length * turns == frame_count)
        });
    (std::iter::once((1, 1)).chain(animated))
        .map(|(length, turns)| RangeShape::from_uniform_frames(length, turns, frame_count))
        .collect()
}

/// The colours that have a static entry regardless of the search, and the free entries left.
/// They are the locked colours, and those of all static pixels if the longest shape still fits.
fn select_fixed_colors(
    indexed: &IndexedLoop,
    static_samples: &[(usize, f32)],
    shapes: &[RangeShape],
    limits: &RangeLimits,
) -> (Vec<u8>, usize) {
    let free_count = limits.constraints.free_count();
    let (mut fixed_colors, mut static_colors) = (Vec::new(), Vec::new());
    for ((index, &color), sample) in (0..=u8::MAX).zip(&indexed.colors).zip(static_samples) {
        if limits.constraints.find_locked_entry(color).is_some() {
            fixed_colors.push(index);
        } else if sample.1 > 0.0 {
            static_colors.push(index);
        }
    }
    if static_colors.len() + shapes[shapes.len() - 1].length > free_count {
        static_colors.clear();
    }
    fixed_colors.extend(&static_colors);
    (fixed_colors, free_count - static_colors.len())
}

/// Gives every pixel its cheapest entry, numbered through `ranges` in order, and then moves the
/// pixels that have an error to entries that agree with their neighbours.
fn assign_pixels(
    model: &CostModel,
    ranges: &[IndexedRange],
    static_offsets: &[usize],
    animated_offsets: &[usize],
    progress: &Progress,
) -> Result<Bitmap> {
    let source = model.source;
    let range_rows = ranges
        .iter()
        .map(|r| r.list_rows(source.colors.len()))
        .collect::<Vec<_>>();
    let entry_tracks = ranges
        .iter()
        .flat_map(|range| {
            (0..range.cells.len()).map(|entry| range.get_track(entry).collect::<Vec<_>>())
        })
        .collect::<Vec<_>>();
    let mut bitmap = Bitmap::filled(source.size, 0);
    let static_entries = find_static_entries(source, ranges);
    for &offset in static_offsets {
        bitmap.pixels_mut()[offset] = static_entries[source.get_track(offset)[0] as usize];
    }

    // Returns the offsets of the pixels that have a cost.
    let mut assign_offsets = |offsets: &[usize], is_smoothing: bool, fraction: f32| {
        let blocks = parallel::try_map(offsets.chunks(LANE_COUNT), |offsets| {
            progress.report(fraction)?;
            let mut block = model.build_block(offsets);
            if is_smoothing {
                let get_track = |offset: usize| &entry_tracks[bitmap.pixels()[offset] as usize][..];
                model.add_false_edge_costs(&mut block, offsets, get_track);
            }
            let (mut cheapest, mut first_entry) = ([(MAX_COST, 0); LANE_COUNT], 0);
            for (range, rows) in ranges.iter().zip(&range_rows) {
                let [costs, entries] = block.find_cheapest_entries(rows);
                for (lane, cheapest) in cheapest.iter_mut().enumerate() {
                    *cheapest = (costs[lane], first_entry + entries[lane]).min(*cheapest);
                }
                first_entry += range.cells.len() as u16;
            }
            Ok(cheapest)
        })?;
        let mut inexact_offsets = Vec::new();
        for (&offset, &(cost, entry)) in offsets.iter().zip(blocks.as_flattened()) {
            bitmap.pixels_mut()[offset] = entry as u8;
            inexact_offsets.extend((cost > 0).then_some(offset));
        }
        Ok::<_, crate::Error>(inexact_offsets)
    };
    let inexact_offsets = assign_offsets(animated_offsets, false, 0.0)?;
    // Pixels of one checkerboard parity are not neighbours, so they can move in parallel.
    let width = source.size.width();
    let (even_offsets, odd_offsets): (Vec<_>, Vec<_>) = (inexact_offsets.into_iter())
        .partition(|offset| (offset % width + offset / width).is_multiple_of(2));
    assign_offsets(&even_offsets, true, 0.5)?;
    assign_offsets(&odd_offsets, true, 0.75)?;
    Ok(bitmap)
}

/// For each colour of `source`, the static entry with the nearest colour.
fn find_static_entries(source: &IndexedLoop, ranges: &[IndexedRange]) -> Vec<u8> {
    let entries = (ranges.iter())
        .flat_map(|range| range.cells.iter().map(|&cell| (cell, range.is_animated())))
        .zip(0..=u8::MAX)
        .filter(|&((_, is_animated), _)| !is_animated);
    let find_nearest = |&color| {
        let distances = entries.clone().map(|((cell, _), entry)| {
            (
                colors::compute_distance(color, source.colors[cell as usize]),
                entry,
            )
        });
        distances
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(0, |(_, entry)| entry)
    };
    source.colors.iter().map(find_nearest).collect()
}
