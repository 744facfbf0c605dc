//! Rounding graded colours to a target's levels, so that distinct colours stay distinct and ramps
//! stay in order.

use crate::Rgba;
use crate::color::{Levels, Oklab};
use std::collections::BTreeMap;

/// How many levels a channel may move from its nearest one.
const SEARCH_RADIUS: i32 = 2;
/// Two colours whose `a` and `b` are closer than this count as shades of one ramp.
const MAX_RAMP_CHROMA_DISTANCE: f32 = 0.07;
/// The weight of chroma error relative to lightness error, so that a shade moves along its ramp.
const CHROMA_WEIGHT: f32 = 2.0;

/// The colour on `levels` for each source colour, given its `ideal_colors`. A neutral ideal gets a
/// neutral colour. Colours are placed from dark to light, each at the nearest unused level that is
/// no darker than the earlier shades of its ramp.
pub(super) fn snap_distinct_colors(
    ideal_colors: &BTreeMap<Rgba, Oklab>,
    levels: &Levels,
) -> BTreeMap<Rgba, Rgba> {
    let mut pending: Vec<_> = ideal_colors
        .iter()
        .map(|(&source, &ideal)| (source, Oklab::from(source), ideal))
        .collect();
    pending.sort_by(|a, b| a.1.l.total_cmp(&b.1.l));
    let mut placed: Vec<(Oklab, Rgba, Oklab)> = Vec::new();
    let max_level = levels.values().len() as i32 - 1;
    let placements = pending.into_iter().map(|(source, source_oklab, ideal)| {
        let is_neutral = ideal.a == 0.0 && ideal.b == 0.0;
        let nearest = ideal.to_rgba();
        let ideal = Oklab::from(nearest);
        let same_ramp = placed.iter().filter(|(other, ..)| {
            (other.a - source_oklab.a).hypot(other.b - source_oklab.b) < MAX_RAMP_CHROMA_DISTANCE
        });
        let min_lightness = same_ramp.map(|shade| shade.2.l).fold(0.0, f32::max);
        let side = 2 * SEARCH_RADIUS + 1;
        let candidates = (0..side.pow(3)).filter_map(|index| {
            let offsets = [index % side, index / side % side, index / side / side]
                .map(|offset| offset - SEARCH_RADIUS);
            let candidate_levels = [0, 1, 2].map(|channel| {
                i32::from(levels.nearest_level(nearest.channels()[channel])) + offsets[channel]
            });
            let is_valid = candidate_levels
                .iter()
                .all(|level| (0..=max_level).contains(level))
                && (!is_neutral || candidate_levels == [candidate_levels[0]; 3]);
            let [r, g, b] = candidate_levels.map(|level| levels.level_value(level as u8));
            is_valid.then_some(Rgba::new(r, g, b, source.a))
        });
        let ranked = candidates.map(|color| {
            let oklab = Oklab::from(color);
            let error = (oklab.l - ideal.l).powi(2)
                + CHROMA_WEIGHT * ((oklab.a - ideal.a).powi(2) + (oklab.b - ideal.b).powi(2));
            // A few greys cannot all be distinct without leaving their lightness far behind.
            let is_taken =
                (!is_neutral || max_level > 31) && placed.iter().any(|other| other.1 == color);
            ((is_taken, oklab.l < min_lightness), error, color, oklab)
        });
        let best = ranked.min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let (color, oklab) = best.map_or((levels.snap(nearest), ideal), |best| (best.2, best.3));
        placed.push((source_oklab, color, oklab));
        (source, color)
    });
    placements.collect()
}
