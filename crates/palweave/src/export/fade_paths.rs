//! Precomputed hue-preserving fades, for players that cannot run the search for them.

use crate::color::{Levels, fade};
use crate::scene::{Cell, CycleRange, Motion};
use crate::{Rgba, Scene, parallel};
use std::collections::{BTreeMap, BTreeSet};

/// Limits a page or a texture to a few megabytes.
pub(super) const MAX_PAIR_COUNT: usize = 1 << 16;
/// Limits the pairs for mixes of variants, whose number is quadratic in the variant count.
pub(super) const MAX_VARIANT_PAIR_COUNT: usize = 1 << 12;

/// About a minute and a half.
const SAMPLED_BLANK_COUNT: u32 = 5000;

/// The first and last colours of fades.
pub(super) type ColorPairs = BTreeSet<(Rgba, Rgba)>;

/// Each position at which a fade's RGB changes, with the new RGB. The first position is 0.
pub(super) type PathStops = Vec<(u8, [u8; 3])>;

/// The stops of each of `pairs`, keyed by the RGB of its endpoints.
pub(super) fn build_paths(
    levels: &Levels,
    pairs: &ColorPairs,
) -> BTreeMap<[[u8; 3]; 2], PathStops> {
    let keys = pairs
        .iter()
        .map(|(from, to)| [from.channels(), to.channels()]);
    let keys: BTreeSet<_> = keys.filter(|[from, to]| from != to).collect();
    let paths = parallel::map(keys, |[from, to]| {
        let colors = list_fade_colors(levels, from.into(), to.into()).map(Rgba::channels);
        let mut stops: PathStops = (0..=u8::MAX).zip(colors).collect();
        stops.dedup_by_key(|stop| stop.1);
        ([from, to], stops)
    });
    paths.into_iter().collect()
}

/// The pairs for a mix of any two variants, neighbours in the list first. Also returns whether they
/// all fit in [`MAX_VARIANT_PAIR_COUNT`].
pub(super) fn collect_variant_pairs(scene: &Scene) -> (ColorPairs, bool) {
    let mut pairs = ColorPairs::new();
    if !fade::is_hue_preserving(scene.target.levels) {
        return (pairs, true);
    }
    let variants = scene.list_variants();
    // Longer lists are the frames of an animation; this bounds the quadratic search.
    let max_distance = variants.len().min(64);
    for distance in 1..max_distance {
        for (first, second) in variants.iter().zip(&variants[distance..]) {
            let endpoints = scene.palettes[first.palette]
                .iter()
                .zip(&scene.palettes[second.palette]);
            for (&a, &b) in endpoints.filter(|(a, b)| a != b) {
                pairs.extend([(a, b), (b, a)]);
            }
            if pairs.len() > MAX_VARIANT_PAIR_COUNT {
                return (pairs, false);
            }
        }
    }
    (pairs, max_distance == variants.len())
}

/// The palettes at the two ends of each segment of the timeline; one palette twice for a cut.
pub(super) fn list_timeline_segments(scene: &Scene) -> BTreeSet<(usize, usize)> {
    (scene.timeline.segments())
        .map(|segment| {
            (
                segment.from,
                if segment.fade > 0.0 {
                    segment.to
                } else {
                    segment.from
                },
            )
        })
        .collect()
}

/// Each variant's palette as a segment that does not fade.
pub(super) fn list_variant_segments(scene: &Scene) -> BTreeSet<(usize, usize)> {
    let variants = scene.list_variants();
    variants
        .iter()
        .map(|variant| (variant.palette, variant.palette))
        .collect()
}

pub(super) fn list_fade_colors(
    levels: &Levels,
    from: Rgba,
    to: Rgba,
) -> impl Iterator<Item = Rgba> {
    (0..fade::END_POSITION).map(move |position| fade::interpolate(levels, from, to, position))
}

/// Returns `None` once there are more than [`MAX_PAIR_COUNT`] pairs.
fn insert_pair(pairs: &mut ColorPairs, from: Rgba, to: Rgba) -> Option<()> {
    if from != to {
        pairs.insert((from, to));
    }
    (pairs.len() <= MAX_PAIR_COUNT).then_some(())
}

/// Every pair of colours that `segments`, and blended ranges during them, fade between. Also
/// returns whether they all fit in [`MAX_PAIR_COUNT`].
pub(super) fn collect_pairs(
    scene: &Scene,
    segments: &BTreeSet<(usize, usize)>,
) -> (ColorPairs, bool) {
    let mut pairs = ColorPairs::new();
    let is_complete = !fade::is_hue_preserving(scene.target.levels)
        || insert_segment_pairs(scene, segments, &mut pairs).is_some();
    (pairs, is_complete)
}

fn insert_segment_pairs(
    scene: &Scene,
    segments: &BTreeSet<(usize, usize)>,
    pairs: &mut ColorPairs,
) -> Option<()> {
    let list_endpoints =
        |&(from, to): &(usize, usize)| scene.palettes[from].iter().zip(&scene.palettes[to]);
    for (&from, &to) in segments.iter().flat_map(list_endpoints) {
        insert_pair(pairs, from, to)?;
    }
    let ranges: Vec<_> = scene
        .cycle_ranges
        .iter()
        .filter(|range| range.is_animated())
        .collect();
    let Some(last_blended) = ranges.iter().rposition(|range| range.blend) else {
        return Some(());
    };
    let levels = scene.target.levels;
    for segment in segments {
        let position_count = if segment.0 == segment.1 {
            1
        } else {
            fade::END_POSITION
        };
        for position in 0..position_count {
            let mut possible_colors: Vec<_> = list_endpoints(segment)
                .map(|(&a, &b)| BTreeSet::from([fade::interpolate(levels, a, b, position)]))
                .collect();
            for index in 0..=last_blended {
                collect_range_pairs(&ranges[index..=last_blended], &mut possible_colors, pairs)?;
            }
        }
    }
    insert_nested_blend_pairs(scene, pairs)
}

/// Adds the pairs of blended ranges that overlap an earlier blended range. Their combinations are
/// too many to list, so these are the pairs in the scene's first [`SAMPLED_BLANK_COUNT`] blanks.
fn insert_nested_blend_pairs(scene: &Scene, pairs: &mut ColorPairs) -> Option<()> {
    let mut has_blend = [false; 256];
    for (index, range) in scene.cycle_ranges.iter().enumerate() {
        let is_nested = range.entries().any(|entry| has_blend[usize::from(entry)]);
        for entry in range.entries().filter(|_| range.is_animated()) {
            has_blend[usize::from(entry)] = is_nested || range.blend;
        }
        if !(is_nested && range.blend && range.is_animated()) {
            continue;
        }
        let mut data = scene.clone().into_data();
        data.cycle_ranges.truncate(index);
        let earlier_ranges = Scene::new_unchecked(data);
        for blank in 0..SAMPLED_BLANK_COUNT {
            let palette = earlier_ranges.palette_at(f64::from(blank) / scene.target.refresh_rate);
            let colors = range.cells.iter().map(|cell| match *cell {
                Cell::Entry(entry) => palette[usize::from(entry)],
                Cell::Color(color) => color,
            });
            for (a, b) in colors.clone().zip(colors.cycle().skip(1)) {
                insert_pair(pairs, a, b)?;
                insert_pair(pairs, b, a)?;
            }
        }
    }
    Some(())
}

/// Adds the pairs of the first of `ranges`, given the `possible_colors` of each entry, and updates
/// `possible_colors` for the entries that later ranges share with it.
fn collect_range_pairs(
    ranges: &[&CycleRange],
    possible_colors: &mut [BTreeSet<Rgba>],
    pairs: &mut ColorPairs,
) -> Option<()> {
    let (range, later_ranges) = ranges.split_first()?;
    let cell_colors: Vec<_> = (range.cells.iter())
        .map(|cell| match *cell {
            Cell::Entry(entry) => possible_colors[entry as usize].clone(),
            Cell::Color(color) => BTreeSet::from([color]),
        })
        .collect();
    let shared_entries: Vec<_> = (range.entries())
        .filter(|&entry| {
            (later_ranges.iter()).any(|other| other.cells.contains(&Cell::Entry(entry)))
        })
        .collect();
    let range_colors: BTreeSet<_> = cell_colors.iter().flatten().copied().collect();
    let neighbours = cell_colors.iter().zip(cell_colors.iter().cycle().skip(1));
    for (low, high) in neighbours.filter(|_| range.blend) {
        for (a, b) in low.iter().flat_map(|&a| high.iter().map(move |&b| (a, b))) {
            let directions: &[_] = match range.motion {
                Motion::Reverse => &[(a, b)],
                Motion::PingPong => &[(a, b), (b, a)],
                Motion::Forward | Motion::Bounce | Motion::Sine | Motion::HalfSine => &[(b, a)],
            };
            for &(from, to) in directions {
                insert_pair(pairs, from, to)?;
            }
        }
    }
    for entry in shared_entries {
        possible_colors[entry as usize].clone_from(&range_colors);
    }
    Some(())
}
