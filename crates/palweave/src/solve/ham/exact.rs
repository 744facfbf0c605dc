//! The optimal HAM6 row for a palette, by dynamic programming over all 4,096 colours.
//!
//! A modify holds two channels, so the cheapest transition into any colour needs only three 16x16
//! tables: for each channel, the minimum cost so far of each pair of the other two.

use super::batch::Lanes;
use super::metric::{PixelMetric, dot, to_floats};
use super::palette::BaseColors;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

type Color = [usize; 3];

#[rustfmt::skip]
const LEVEL_VALUES: Lanes = [
    0., 17., 34., 51., 68., 85., 102., 119., 136., 153., 170., 187., 204., 221., 238., 255.,
];

/// Minimum costs, indexed by the modified channel and then by the levels of the other two.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct CostTables {
    pairs: [[Lanes; 16]; 3],
    /// The minimum over all colours.
    min_cost: f32,
}

#[inline]
fn get_other_channels(color: Color, channel: usize) -> (usize, usize) {
    (
        color[usize::from(channel == 0)],
        color[2 - usize::from(channel == 2)],
    )
}

impl CostTables {
    const EMPTY: Self = Self {
        pairs: [[[f32::INFINITY; 16]; 16]; 3],
        min_cost: f32::INFINITY,
    };

    #[inline]
    fn get(&self, color: Color, channel: usize) -> f32 {
        let (a, b) = get_other_channels(color, channel);
        self.pairs[channel][a][b]
    }

    #[inline]
    fn record_cost(&mut self, color: Color, cost: f32) {
        for channel in 0..3 {
            let (a, b) = get_other_channels(color, channel);
            self.pairs[channel][a][b] = self.get(color, channel).min(cost);
        }
        self.min_cost = self.min_cost.min(cost);
    }

    /// The red and green levels of a colour with the minimum cost. Blue is returned as 0.
    fn find_cheapest_color(&self) -> Color {
        let costs = self.pairs[2].as_flattened();
        let pair = costs
            .iter()
            .position(|&cost| cost <= self.min_cost)
            .unwrap_or(0);
        [pair / 16, pair % 16, 0]
    }

    /// The tables after a modify pixel, with the previous minimum cost subtracted.
    #[inline(always)]
    fn after_modify<S: Simd>(&self, simd: S, metric: &PixelMetric) -> Self {
        let load = |lanes: Lanes| f32x16::load_array(simd, lanes);
        let values = load(LEVEL_VALUES);
        let [red, green, blue] = [
            values - metric.target[0],
            values - metric.target[1],
            values - metric.target[2],
        ];
        let coefficient = |a: usize, b: usize| {
            dot(metric.axes[a], metric.axes[b]) * if a == b { 1.0 } else { 2.0 }
        };
        let (rr, gg, bb, rg, rb, gb) = (
            coefficient(0, 0),
            coefficient(1, 1),
            coefficient(2, 2),
            coefficient(0, 1),
            coefficient(0, 2),
            coefficient(1, 2),
        );
        let mut next = Self::EMPTY;
        let mut min_cost = load(next.pairs[0][0]);
        for r in 0..16 {
            // The squared error splits into terms of two channels each.
            let red_green =
                green * (green * gg + red[r] * rg) + (red[r] * red[r] * rr - self.min_cost);
            let red_blue = blue * (blue * bb + red[r] * rb);
            let mut min_over_blue = [min_cost; 16];
            let mut min_over_green = load(next.pairs[1][r]);
            for (g, costs) in min_over_blue.iter_mut().enumerate() {
                let previous = load(self.pairs[0][g])
                    .min(self.pairs[2][r][g])
                    .min(load(self.pairs[1][r]));
                *costs = previous + (red_blue + red_green[g] + blue * (green[g] * gb));
                min_over_green = min_over_green.min(*costs);
                next.pairs[0][g] = *costs.min(load(next.pairs[0][g]));
            }
            // Reduces 16 vectors to one whose lane `n` is the minimum of vector `n`.
            for half in [8, 4, 2, 1] {
                for n in 0..half {
                    let (even, odd) = min_over_blue[2 * n].deinterleave(min_over_blue[2 * n + 1]);
                    min_over_blue[n] = even.min(odd);
                }
            }
            (next.pairs[1][r], next.pairs[2][r]) = (*min_over_green, *min_over_blue[0]);
            min_cost = min_cost.min(min_over_green);
        }
        next.min_cost = min_cost.reduce_min();
        next
    }
}

/// The first index below `count` with the minimum `cost`.
#[inline]
fn argmin(count: usize, cost: impl Fn(usize) -> f32) -> usize {
    let mut best = (f32::INFINITY, 0);
    for index in 0..count {
        let value = cost(index);
        if value < best.0 {
            best = (value, index);
        }
    }
    best.1
}

#[inline]
fn to_channel_values([r, g, b]: Color) -> [f32; 3] {
    [r as f32 * 17.0, g as f32 * 17.0, b as f32 * 17.0]
}

/// The pixel values that minimise the total error under `metrics`.
pub(super) fn solve_row(
    level: Level,
    metrics: &[PixelMetric],
    base_colors: &BaseColors,
) -> Vec<u8> {
    let to_levels = |[r, g, b]: [f32; 3]| [r as usize / 17, g as usize / 17, b as usize / 17];
    let mut history = vec![CostTables::EMPTY];
    history.reserve(metrics.len());
    history[0].record_cost(to_levels(to_floats(base_colors.colors[0])), 0.0);
    let mut entries = vec![None; 4096];
    let color_index = |[r, g, b]: Color| r << 8 | g << 4 | b;
    for &(entry, color) in base_colors.usable_entries.iter().rev() {
        entries[color_index(to_levels(color))] = Some(entry);
    }
    for (x, metric) in metrics.iter().enumerate() {
        let mut next = dispatch!(level, simd => history[x].after_modify(simd, metric));
        for &(_, color) in &base_colors.usable_entries {
            next.record_cost(to_levels(color), metric.cost(color));
        }
        history.push(next);
    }

    let mut values = vec![0; metrics.len()];
    let (mut color, mut channel) = (history[metrics.len()].find_cheapest_color(), 2);
    for (x, previous) in history[..metrics.len()].iter().enumerate().rev() {
        let with_level = |level: usize| {
            let mut other = color;
            other[channel] = level;
            other
        };
        let best_channel = |color: Color| argmin(3, |channel| previous.get(color, channel));
        color = with_level(argmin(16, |level| {
            let color = with_level(level);
            let prefix_cost = match entries[color_index(color)] {
                Some(_) => previous.min_cost,
                None => previous
                    .get(color, 0)
                    .min(previous.get(color, 1))
                    .min(previous.get(color, 2)),
            };
            prefix_cost + metrics[x].cost(to_channel_values(color))
        }));
        if let Some(entry) = entries[color_index(color)] {
            values[x] = entry;
            (color, channel) = (previous.find_cheapest_color(), 2);
        } else {
            channel = best_channel(color);
            values[x] = [0x20, 0x30, 0x10][channel] | color[channel] as u8;
        }
    }
    values
}
