//! Carrying a shaded ramp to another hue.

use crate::Rgba;
use crate::color::Oklab;
use std::f32::consts::{PI, TAU};

/// Below this chroma a colour counts as grey, and its hue means nothing.
const MAX_GREY_CHROMA: f32 = 0.03;
/// The hue difference in radians that a shade may have at equal lightness.
const BASE_HUE_TOLERANCE: f32 = 0.3;
/// The further hue difference for each unit of lightness, since artists shift hue along a ramp.
const HUE_TOLERANCE_SLOPE: f32 = 1.2;
/// The least saturation of a shade, relative to the named colour. Skin beside red cloth has less.
const MIN_RELATIVE_SATURATION: f32 = 0.33;
/// The greatest lightness difference within a grey ramp, which spares outlines and highlights.
const MAX_GREY_LIGHTNESS_DIFFERENCE: f32 = 0.33;

fn get_chroma(color: Oklab) -> f32 {
    color.a.hypot(color.b)
}

fn get_hue(color: Oklab) -> f32 {
    color.b.atan2(color.a)
}

/// How far `color` is from being a shade of `anchor`: below 1 if it is one.
fn measure_shade_distance(color: Oklab, anchor: Oklab) -> f32 {
    let lightness_difference = (color.l - anchor.l).abs();
    match [color, anchor].map(|color| get_chroma(color) < MAX_GREY_CHROMA) {
        [true, true] => lightness_difference / MAX_GREY_LIGHTNESS_DIFFERENCE,
        [false, false] => {
            let saturation =
                (get_chroma(color) * anchor.l / (get_chroma(anchor) * color.l)).min(1.0);
            let hue_difference =
                ((get_hue(color) - get_hue(anchor) + PI).rem_euclid(TAU) - PI).abs();
            let tolerance = (BASE_HUE_TOLERANCE + HUE_TOLERANCE_SLOPE * lightness_difference)
                * saturation.sqrt();
            if saturation < MIN_RELATIVE_SATURATION {
                f32::INFINITY
            } else {
                hue_difference / tolerance
            }
        }
        _ => f32::INFINITY,
    }
}

/// The new colour of `color`, if it is a shade of the first colour of one of the `pairs`.
pub(super) fn swap_shade(color: Rgba, pairs: &[(Rgba, Rgba)]) -> Option<Oklab> {
    if let Some(pair) = pairs
        .iter()
        .find(|pair| pair.0.channels() == color.channels())
    {
        return Some(pair.1.into());
    }
    let color = Oklab::from(color);
    let (from, to) = (pairs
        .iter()
        .map(|&(from, to)| (Oklab::from(from), Oklab::from(to))))
    .filter(|pair| measure_shade_distance(color, pair.0) < 1.0)
    .min_by(|a, b| {
        color
            .distance_squared(a.0)
            .total_cmp(&color.distance_squared(b.0))
    })?;
    // Black and white stay, the anchor moves, and lightness between them follows in order.
    let l = if color.l < from.l {
        color.l * to.l / from.l
    } else {
        1.0 - (1.0 - color.l) * (1.0 - to.l) / (1.0 - from.l).max(1e-4)
    };
    if get_chroma(from) < MAX_GREY_CHROMA {
        return Some(Oklab { l, ..to });
    }
    let chroma = get_chroma(color) * get_chroma(to) / get_chroma(from);
    let (sin, cos) = (get_hue(color) + get_hue(to) - get_hue(from)).sin_cos();
    Some(Oklab {
        l,
        a: chroma * cos,
        b: chroma * sin,
    })
}
