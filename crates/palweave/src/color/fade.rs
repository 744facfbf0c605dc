//! Interpolation between two colours on hardware levels. Every fade uses this module.
//!
//! With six bits a channel or more, a fade is `from + t (to - from)`, rounded. With fewer,
//! rounding each channel on its own shifts the hue, so the whole path is planned at once. Among
//! the paths whose channels are monotonic and within one level of the ideal, it is the one with
//! the least Oklab error.

use super::light::{decode_srgb, encode_srgb};
use super::{Levels, Oklab, Rgba};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// The position at which a fade has ended; it starts at 0.
pub const END_POSITION: u32 = 256;

/// The weight of chroma error relative to lightness error. Higher values barely lower the chroma
/// error, and keep raising the lightness error.
const CHROMA_WEIGHT: f32 = 5.0;

/// Whether fades on these levels are planned to keep their hue, rather than rounded.
pub fn is_hue_preserving(levels: &Levels) -> bool {
    levels.bits() <= 5
}

/// `from + t (to - from)` on the hardware's levels, with `t = position / END`. Ends are exact.
pub fn interpolate(levels: &Levels, from: Rgba, to: Rgba, position: u32) -> Rgba {
    if position == 0 {
        return from;
    } else if position >= END_POSITION {
        return to;
    }
    let (from, to) = resolve_transparent_endpoints(from, to);
    let mix_channel = |a: u8, b: u8| {
        ((a as u32 * (END_POSITION - position) + b as u32 * position + END_POSITION / 2)
            / END_POSITION) as u8
    };
    let a = mix_channel(from.a, to.a);
    if is_hue_preserving(levels) && from.channels() != to.channels() {
        let [r, g, b] = get_planned_color(levels, from, to, position);
        return Rgba::new(r, g, b, a);
    }
    levels.snap(Rgba::new(
        mix_channel(from.r, to.r),
        mix_channel(from.g, to.g),
        mix_channel(from.b, to.b),
        a,
    ))
}

/// Gives a transparent endpoint the other endpoint's RGB, so that only alpha fades.
fn resolve_transparent_endpoints(from: Rgba, to: Rgba) -> (Rgba, Rgba) {
    match (from.a, to.a) {
        (0, 1..) => (Rgba { a: 0, ..to }, to),
        (1.., 0) => (from, Rgba { a: 0, ..from }),
        _ => (from, to),
    }
}

/// The planned colour at `position`. Paths are cached, since every frame of a fade needs the same.
fn get_planned_color(levels: &Levels, from: Rgba, to: Rgba, position: u32) -> [u8; 3] {
    type Plans = FxHashMap<([u8; 32], [[u8; 3]; 2]), Vec<[u8; 3]>>;
    const MAX_CACHED_PLANS: usize = 1 << 14;
    thread_local!(static PLANS: RefCell<Plans> = RefCell::default());

    let values = std::array::from_fn(|level| levels.level_value(level as u8));
    let endpoints = [from, to].map(|end| levels.snap(end).channels());
    PLANS.with_borrow_mut(|plans| {
        if plans.len() >= MAX_CACHED_PLANS {
            plans.clear();
        }
        let path = plans.entry((values, endpoints)).or_insert_with(|| {
            let level_distance = |c: usize| {
                levels
                    .nearest_level(endpoints[0][c])
                    .abs_diff(levels.nearest_level(endpoints[1][c]))
            };
            let level_change_count: u32 = (0..3).map(|c| level_distance(c) as u32).sum();
            let steps = (4 * level_change_count)
                .next_power_of_two()
                .clamp(16, END_POSITION);
            let ideal = (0..=steps)
                .map(|step| compute_ideal_color(endpoints, step as f32 / steps as f32, false));
            plan_path(levels.values(), endpoints, ideal)
        });
        path[(position as usize * (path.len() - 1) + END_POSITION as usize / 2)
            / END_POSITION as usize]
    })
}

/// The colours of a fade at each of `fractions`, which rise from 0 to 1.
///
/// Channels take only `values`, which rise and include both ends' own. With `is_linear` it is the
/// light that changes evenly, rather than the sRGB values.
pub(crate) fn build_table(
    values: &[u8],
    (from, to): (Rgba, Rgba),
    fractions: &[f32],
    is_linear: bool,
) -> Vec<Rgba> {
    let (start, end) = resolve_transparent_endpoints(from, to);
    let endpoints = [start.channels(), end.channels()];
    let ideal = fractions
        .iter()
        .map(|&fraction| compute_ideal_color(endpoints, fraction, is_linear));
    let path = if values.len() < 64 {
        plan_path(values, endpoints, ideal)
    } else {
        let nearest = |value: f32| {
            let [low, high] = find_adjacent_levels(values, value);
            let lower = value - (low as f32) < high as f32 - value;
            if lower { low } else { high }
        };
        ideal.map(|color| color.map(nearest)).collect()
    };
    let colors = path.iter().zip(fractions).map(|(&[r, g, b], &fraction)| {
        let a = from.a as f32 + fraction * (to.a as f32 - from.a as f32);
        match fraction {
            ..=0.0 => from,
            1.0.. => to,
            _ => Rgba::new(r, g, b, a.round() as u8),
        }
    });
    colors.collect()
}

/// The ideal colour after `fraction` of a fade, as sRGB values from 0 to 255.
fn compute_ideal_color([from, to]: [[u8; 3]; 2], fraction: f32, is_linear: bool) -> [f32; 3] {
    [0, 1, 2].map(|c| {
        let (a, b) = (from[c] as f32, to[c] as f32);
        let value = if is_linear {
            encode_srgb(decode_srgb(a) + fraction * (decode_srgb(b) - decode_srgb(a)))
        } else {
            a + fraction * (b - a)
        };
        value.clamp(a.min(b), a.max(b))
    })
}

/// The levels below and above `value`; the same one twice if it is on a level.
fn find_adjacent_levels(values: &[u8], value: f32) -> [u8; 2] {
    const TOLERANCE: f32 = 0.01;
    let above = values.partition_point(|&v| (v as f32) < value - TOLERANCE);
    let below = values.partition_point(|&v| v as f32 <= value + TOLERANCE);
    [
        values[below.saturating_sub(1)],
        values[above.min(values.len() - 1)],
    ]
}

/// A candidate colour at one step, with the cheapest path to it.
#[derive(Clone, Copy)]
struct PathNode {
    color: [u8; 3],
    oklab: Oklab,
    cost: f32,
    previous: usize,
}

/// The cheapest path through the corners of the cube of levels around each ideal colour.
fn plan_path(
    values: &[u8],
    [from, to]: [[u8; 3]; 2],
    ideal: impl Iterator<Item = [f32; 3]>,
) -> Vec<[u8; 3]> {
    let is_monotonic =
        |a: [u8; 3], b: [u8; 3]| (0..3).all(|c| a[c] == b[c] || (a[c] < b[c]) == (from[c] < to[c]));
    // Channels that agree at both ends agree throughout, so a grey never takes on a tint.
    let keeps_equal_channels = |color: [u8; 3]| {
        [(0, 1), (0, 2), (1, 2)]
            .iter()
            .all(|&(c, d)| color[c] == color[d] || from[c] != from[d] || to[c] != to[d])
    };
    let mut nodes = vec![PathNode {
        color: from,
        oklab: Rgba::from(from).into(),
        cost: 0.0,
        previous: 0,
    }];
    let mut previous_nodes = 0..1;
    for ideal_color in ideal {
        let ideal_oklab = Oklab::from_linear(ideal_color.map(decode_srgb));
        let sides = ideal_color.map(|value| find_adjacent_levels(values, value));
        for corner in 0..8 {
            let color = [0, 1, 2].map(|c| sides[c][corner >> c & 1]);
            let is_duplicate = (0..3).any(|c| corner >> c & 1 == 1 && sides[c][0] == sides[c][1]);
            if is_duplicate || !keeps_equal_channels(color) {
                continue;
            }
            let sources = previous_nodes
                .clone()
                .filter(|&i| is_monotonic(nodes[i].color, color));
            let Some(previous) = sources.min_by(|&a, &b| nodes[a].cost.total_cmp(&nodes[b].cost))
            else {
                continue;
            };
            let cached = nodes[previous_nodes.clone()]
                .iter()
                .find(|node| node.color == color);
            let oklab = cached.map_or_else(|| Rgba::from(color).into(), |node| node.oklab);
            let chroma =
                ((oklab.a - ideal_oklab.a).powi(2) + (oklab.b - ideal_oklab.b).powi(2)).sqrt();
            nodes.push(PathNode {
                color,
                oklab,
                cost: nodes[previous].cost
                    + (oklab.l - ideal_oklab.l).abs()
                    + CHROMA_WEIGHT * chroma,
                previous,
            });
        }
        previous_nodes = previous_nodes.end..nodes.len();
    }
    let best = previous_nodes.min_by(|&a, &b| nodes[a].cost.total_cmp(&nodes[b].cost));
    let indices = std::iter::successors(best, |&i| Some(nodes[i].previous).filter(|&i| i > 0));
    let mut path: Vec<_> = indices.map(|i| nodes[i].color).collect();
    path.reverse();
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Mean Oklab errors of chroma and lightness, x100, for every ST colour fading to black.
    fn measure_errors(colors: impl Fn(Rgba, u32) -> Rgba) -> (f32, f32) {
        let (mut chroma, mut lightness) = (0.0, 0.0);
        for number in 0..512u32 {
            let color =
                [6, 3, 0].map(|shift| Levels::BITS_3.level_value((number >> shift & 7) as u8));
            for step in 1..16 {
                let ideal = compute_ideal_color([color, [0; 3]], step as f32 / 16.0, false);
                let ideal = Oklab::from_linear(ideal.map(decode_srgb));
                let oklab = Oklab::from(colors(color.into(), step));
                chroma += (oklab.a - ideal.a).hypot(oklab.b - ideal.b);
                lightness += (oklab.l - ideal.l).abs();
            }
        }
        (chroma / (5.12 * 15.0), lightness / (5.12 * 15.0))
    }

    #[test]
    fn st_fades_keep_hue_and_lightness() {
        let levels = &Levels::BITS_3;
        let scaled = |round: fn(f32) -> f32| {
            measure_errors(|color, step| {
                color.map(|v| {
                    levels.level_value(round(
                        levels.nearest_level(v) as f32 * (16 - step) as f32 / 16.0,
                    ) as u8)
                })
            })
        };
        // Each metric is compared with the baseline that is best at it.
        let baselines = [f32::round_ties_even, f32::round, f32::trunc].map(scaled);
        let (best_chroma, best_lightness) = (baselines.into_iter())
            .fold((f32::MAX, f32::MAX), |best, errors| {
                (best.0.min(errors.0), best.1.min(errors.1))
            });
        let fractions: Vec<f32> = (0..=16).map(|step| step as f32 / 16.0).collect();
        let interpolated =
            measure_errors(|color, step| interpolate(levels, color, Rgba::BLACK, step * 16));
        let tabulated = measure_errors(|color, step| {
            build_table(levels.values(), (color, Rgba::BLACK), &fractions, false)[step as usize]
        });
        for (chroma, lightness) in [interpolated, tabulated] {
            assert!(
                chroma <= f32::min(0.825 * best_chroma, 1.80),
                "chroma {chroma}"
            );
            assert!(
                lightness <= f32::min(1.1 * best_lightness, 3.73),
                "lightness {lightness}"
            );
        }
    }

    #[test]
    fn channels_are_monotonic_and_within_one_level() {
        let mut random = fastrand::Rng::with_seed(1);
        for levels in crate::Target::all().iter().map(|target| target.levels) {
            for _ in 0..60 {
                let [from, to] =
                    [(); 2].map(|()| levels.snap([(); 3].map(|()| random.u8(..)).into()));
                let fractions: Vec<f32> = (0..=END_POSITION)
                    .map(|p| p as f32 / END_POSITION as f32)
                    .collect();
                let interpolated: Vec<_> = (0..=END_POSITION)
                    .map(|p| interpolate(levels, from, to, p))
                    .collect();
                let light = build_table(levels.values(), (from, to), &fractions, true);
                for c in 0..3 {
                    for path in [&interpolated, &light] {
                        assert_eq!([path[0], path[END_POSITION as usize]], [from, to]);
                        let channel = path.iter().map(|color| color.channels()[c]);
                        assert!(channel.clone().is_sorted() || channel.rev().is_sorted());
                    }
                    for (color, &fraction) in interpolated.iter().zip(&fractions) {
                        let ideal =
                            compute_ideal_color([from.channels(), to.channels()], fraction, false)
                                [c];
                        let level = levels.nearest_level(color.channels()[c]);
                        assert!(level.abs_diff(levels.nearest_level(ideal.round() as u8)) <= 1);
                        assert_eq!(levels.snap(*color), *color);
                    }
                }
            }
        }
    }

    #[test]
    fn greys_stay_grey() {
        for position in 0..=END_POSITION {
            let color = interpolate(&Levels::BITS_3, Rgba::WHITE, Rgba::BLACK, position);
            assert_eq!(color.channels(), [color.r; 3]);
        }
    }
}
