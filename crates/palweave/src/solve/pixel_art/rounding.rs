//! Rounding the artist's colours to a target's levels without merging them.

use super::metric::{compute_error, to_point};
use crate::Rgba;
use crate::color::Levels;
use rustc_hash::FxHashMap;

/// Colours that differ by less than this fraction of a level in every channel may merge. Keeping
/// them apart would turn an invisible difference into an edge.
const MIN_VISIBLE_FRACTION: f32 = 0.1;

/// Each of `colors` on `levels`. Where several have the same nearest colour, the closest keeps it
/// and the others move by one level, if such a colour is free. The first `fixed_count` of `colors`
/// always get their nearest colour.
pub(crate) fn round_distinctly(colors: &[Rgba], fixed_count: usize, levels: &Levels) -> Vec<Rgba> {
    let mut rounded = colors
        .iter()
        .map(|&color| levels.snap(color))
        .collect::<Vec<_>>();
    if rounded == colors {
        return rounded;
    }
    let get_error = |a: Rgba, b: Rgba| compute_error(to_point(a), to_point(b));
    let mut order = (0..colors.len()).collect::<Vec<_>>();
    order[fixed_count..]
        .sort_by_cached_key(|&index| get_error(colors[index], rounded[index]).to_bits());
    // For each rounded colour, the source colour that has it.
    let mut owners: FxHashMap<Rgba, Rgba> = FxHashMap::default();
    for &index in &order {
        owners.entry(rounded[index]).or_insert(colors[index]);
    }
    let max_difference = MIN_VISIBLE_FRACTION * 255.0 / (levels.values().len() - 1) as f32;
    for &index in order[fixed_count..]
        .iter()
        .filter(|&&index| colors[index].a > 0)
    {
        let color = colors[index];
        let is_alike = |other: &Rgba| {
            let mut pairs = color.channels().into_iter().zip(other.channels());
            pairs.all(|(a, b)| f32::from(a.abs_diff(b)) < max_difference)
        };
        let nearest_owner = owners[&rounded[index]];
        if is_alike(&nearest_owner) {
            continue;
        }
        // A shadow must not become lighter than the colour that it shades.
        let keeps_order = |candidate: &Rgba| {
            (candidate.luma() - rounded[index].luma()) * (color.luma() - nearest_owner.luma())
                >= 0.0
        };
        let candidates = list_adjacent_colors(color, levels)
            .filter(|candidate| owners.get(candidate).is_none_or(is_alike));
        let best = candidates.min_by_key(|candidate| {
            (
                !keeps_order(candidate),
                get_error(color, *candidate).to_bits(),
            )
        });
        if let Some(best) = best {
            owners.entry(best).or_insert(color);
            rounded[index] = best;
        }
    }
    rounded
}

/// The colours within one level of the nearest to `color` in each channel.
fn list_adjacent_colors(color: Rgba, levels: &Levels) -> impl Iterator<Item = Rgba> {
    let [reds, greens, blues] = color.channels().map(|value| {
        let level = levels.nearest_level(value);
        [level, level.saturating_sub(1), level.saturating_add(1)]
            .map(|level| levels.level_value(level))
    });
    (0..27).map(move |index| {
        Rgba::new(
            reds[index / 9],
            greens[index / 3 % 3],
            blues[index % 3],
            color.a,
        )
    })
}
