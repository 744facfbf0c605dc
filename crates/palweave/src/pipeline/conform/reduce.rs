//! Merging entries and shortening ranges until a scene fits a number of entries.

use super::allocate::{EntryMap, remap_references};
use crate::color::Oklab;
use crate::scene::{Cell, CycleRange, SceneData};
use crate::warning::PipelineWarning;
use crate::{Bitmap, Result, Rgba, Warning};

/// The most palettes that a distance between entries samples.
const MAX_SAMPLED_PALETTES: usize = 32;
/// The squared distance between an opaque and a transparent colour; black to white is 1.
const ALPHA_WEIGHT: f32 = 1e6;
/// A range needs this many cells to show its direction.
const MIN_RANGE_LENGTH: usize = 3;

/// The number of pixels that show each entry, summed over all bitmaps of `data`.
pub(super) fn count_pixels(data: &SceneData) -> [u64; 256] {
    let mut counts = [0; 256];
    let mut add_bitmap = |bitmap: &Bitmap| {
        bitmap
            .pixels()
            .iter()
            .for_each(|&entry| counts[entry as usize] += 1);
    };
    add_bitmap(&data.bitmap);
    data.visit_blitted_bitmaps(|_, bitmap| add_bitmap(bitmap));
    counts
}

/// For each entry, whether an animated range contains it.
pub(super) fn find_cycling_entries(ranges: &[CycleRange]) -> [bool; 256] {
    let mut is_cycling = [false; 256];
    let animated = ranges.iter().filter(|range| range.is_animated());
    animated
        .flat_map(CycleRange::entries)
        .for_each(|entry| is_cycling[entry as usize] = true);
    is_cycling
}

/// The colours of one entry in a sample of the palettes.
struct Track(Vec<(Oklab, f32)>);

impl Track {
    fn new(data: &SceneData, entry: usize) -> Self {
        let step = data.palettes.len().div_ceil(MAX_SAMPLED_PALETTES);
        let to_point = |color: Rgba| (Oklab::from(color.over_black()), f32::from(color.a) / 255.0);
        Self(
            data.palettes
                .iter()
                .step_by(step)
                .map(|palette| to_point(palette[entry]))
                .collect(),
        )
    }

    fn distance_squared(&self, other: &Self) -> f32 {
        let pairs = self.0.iter().zip(&other.0);
        pairs
            .map(|(a, b)| a.0.distance_squared(b.0) + ALPHA_WEIGHT * (a.1 - b.1).powi(4))
            .sum()
    }
}

/// Makes `data` use at most `budget` entries besides the `fixed_entries`, which pixels may move to
/// but never leave. No entry changes its colours.
pub(super) fn reduce_entries(
    data: &mut SceneData,
    budget: usize,
    fixed_entries: &[u8],
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let mut counts = count_pixels(data);
    let is_movable = |entry: &usize| !fixed_entries.contains(&(*entry as u8));
    let count_entries = |data: &SceneData, counts: &[u64; 256]| {
        let is_cycling = find_cycling_entries(&data.cycle_ranges);
        let movable = || (0..256).filter(is_movable);
        let still_count = movable()
            .filter(|&entry| counts[entry] > 0 && !is_cycling[entry])
            .count();
        (
            still_count,
            movable().filter(|&entry| is_cycling[entry]).count(),
        )
    };
    let mut map: EntryMap = std::array::from_fn(|entry| Some(entry as u8));
    let mut merge = |counts: &mut [u64; 256], from: u8, to: u8| {
        counts[to as usize] += std::mem::take(&mut counts[from as usize]);
        map.iter_mut()
            .filter(|index| **index == Some(from))
            .for_each(|index| *index = Some(to));
    };

    let original_ranges = data.cycle_ranges.clone();
    loop {
        // The still part of the picture keeps at least a quarter of the entries.
        let (still_count, cycling_count) = count_entries(data, &counts);
        if cycling_count == 0 || cycling_count + still_count.min(budget.div_ceil(4)) <= budget {
            break;
        }
        for (from, to) in shrink_least_visible_range(&mut data.cycle_ranges, &counts) {
            merge(&mut counts, from, to);
        }
    }
    let changed_count = original_ranges
        .iter()
        .filter(|range| !data.cycle_ranges.contains(range))
        .count();
    if changed_count > 0 {
        warnings.push(
            PipelineWarning::RangesReduced {
                range_count: changed_count,
            }
            .into(),
        );
    }

    let (still_count, cycling_count) = count_entries(data, &counts);
    let is_cycling = find_cycling_entries(&data.cycle_ranges);
    let mut candidates: Vec<usize> = (0..data.palettes[0].len())
        .filter(|entry| !is_cycling[*entry] && (counts[*entry] > 0 || !is_movable(entry)))
        .collect();
    let tracks: Vec<Track> = (0..data.palettes[0].len())
        .map(|entry| Track::new(data, entry))
        .collect();
    let distances: Vec<Vec<f32>> = (tracks.iter())
        .map(|a| tracks.iter().map(|b| a.distance_squared(b)).collect())
        .collect();
    let mut lossy_count = 0;
    for _ in budget..still_count + cycling_count {
        // The square root lets small details outlive large areas of nearly equal colours. Among
        // equal costs, the highest entry goes first.
        let sources = candidates.iter().rev().filter(|entry| is_movable(entry));
        let pairs = sources.flat_map(|&from| {
            candidates
                .iter()
                .filter(move |&&to| to != from)
                .map(move |&to| (from, to))
        });
        let costs =
            pairs.map(|(from, to)| ((counts[from] as f32).sqrt() * distances[from][to], from, to));
        let Some((cost, from, to)) = costs.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            break;
        };
        lossy_count += usize::from(cost > 0.0);
        merge(&mut counts, from as u8, to as u8);
        candidates.retain(|&entry| entry != from);
    }
    if lossy_count > 0 {
        warnings.push(
            PipelineWarning::EntriesMerged {
                entry_count: lossy_count,
            }
            .into(),
        );
    }
    // The ranges have their final cells, and a resting range must not gain duplicates.
    let ranges = std::mem::take(&mut data.cycle_ranges);
    remap_references(data, &map)?;
    data.cycle_ranges = ranges;
    Ok(())
}

/// Halves the animated range with the fewest pixels for each entry, at the same period, or removes
/// it if it is short, invisible or overlaps another. Returns the entries to merge, as (from, to).
fn shrink_least_visible_range(ranges: &mut Vec<CycleRange>, counts: &[u64; 256]) -> Vec<(u8, u8)> {
    let get_density = |range: &CycleRange| {
        let pixel_count: u64 = range.entries().map(|entry| counts[entry as usize]).sum();
        pixel_count as f64 / range.cells.len().pow(2) as f64
    };
    let animated = (0..ranges.len()).filter(|&index| ranges[index].is_animated());
    let Some(index) =
        animated.min_by(|&a, &b| get_density(&ranges[a]).total_cmp(&get_density(&ranges[b])))
    else {
        return Vec::new();
    };
    let mut range = ranges.remove(index);
    let entries: Vec<u8> = range.entries().collect();
    let is_shared = find_cycling_entries(ranges);
    let length = entries.len().div_ceil(2);
    if length < MIN_RANGE_LENGTH
        || entries.len() < range.cells.len()
        || get_density(&range) == 0.0
        || entries.iter().any(|&entry| is_shared[entry as usize])
    {
        return Vec::new();
    }
    range.cells = entries
        .iter()
        .step_by(2)
        .copied()
        .map(Cell::Entry)
        .collect();
    range.rate *= length as f64 / entries.len() as f64;
    ranges.insert(index, range);
    entries
        .chunks_exact(2)
        .map(|pair| (pair[1], pair[0]))
        .collect()
}
