//! The colours of the palette entries, laid out for vector instructions.

use super::colors::ColorTable;
use super::cost::GroupCost;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, u32x16};

const LANE_COUNT: usize = 16;

/// A cost for each entry, padded to whole vectors.
pub(super) type EntryCosts = Vec<f32>;

/// The colours of all entries in one picture, padded to whole vectors.
#[derive(Clone, Default)]
struct PaletteColumns {
    colors: Vec<u32>,
    points: Vec<[[f32; LANE_COUNT]; 4]>,
}

/// A track of colour indices for each entry.
#[derive(Clone)]
pub(super) struct Entries<'a> {
    table: &'a ColorTable,
    palettes: Vec<PaletteColumns>,
    len: usize,
}

impl<'a> Entries<'a> {
    pub fn new(table: &'a ColorTable) -> Self {
        Self {
            table,
            palettes: vec![PaletteColumns::default(); table.picture_colors.len()],
            len: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Appends an entry with the colours of `track`, and returns its index.
    pub fn push(&mut self, track: impl IntoIterator<Item = u32>) -> usize {
        let entry = self.len;
        self.len += 1;
        for (picture, color) in track.into_iter().enumerate() {
            let palette = &mut self.palettes[picture];
            palette
                .colors
                .resize(self.len.next_multiple_of(LANE_COUNT), 0);
            palette
                .points
                .resize(self.len.div_ceil(LANE_COUNT), Default::default());
            self.set_color(entry, picture, color);
        }
        entry
    }

    /// The colour index of each entry in `picture`, followed by padding.
    #[inline]
    pub fn get_palette(&self, picture: usize) -> &[u32] {
        &self.palettes[picture].colors
    }

    pub fn get_track(&self, entry: usize) -> impl Iterator<Item = u32> {
        self.palettes
            .iter()
            .map(move |palette| palette.colors[entry])
    }

    pub fn set_color(&mut self, entry: usize, picture: usize, color: u32) {
        let palette = &mut self.palettes[picture];
        palette.colors[entry] = color;
        for (channel, value) in palette.points[entry / LANE_COUNT]
            .iter_mut()
            .zip(self.table.get_point(color))
        {
            channel[entry % LANE_COUNT] = value;
        }
    }

    /// A cost of 0 for each entry, and infinity for the padding.
    pub fn create_costs(&self) -> EntryCosts {
        let mut costs = vec![0.0; self.len];
        costs.resize(self.len.next_multiple_of(LANE_COUNT), f32::INFINITY);
        costs
    }

    /// Adds to `costs` the cost of showing `group` with each entry's colour in `picture`.
    pub fn add_costs(&self, picture: usize, group: &GroupCost, costs: &mut [f32]) {
        let (palette, previous_colors) = (
            &self.palettes[picture],
            self.get_palette(picture.saturating_sub(1)),
        );
        dispatch!(crate::simd::get_level(), simd => add_palette_costs(simd, palette, previous_colors, group, costs));
    }
}

/// Multiplications and additions are not fused, so that every processor gives the same result.
#[inline(always)]
fn add_palette_costs<S: Simd>(
    simd: S,
    palette: &PaletteColumns,
    previous_colors: &[u32],
    group: &GroupCost,
    costs: &mut [f32],
) {
    let (zero, mean) = (f32x16::splat(simd, 0.0), group.centroid.mean);
    for block in 0..palette.points.len() {
        let (start, end, [luma, blue, red, alpha]) = (
            block * LANE_COUNT,
            (block + 1) * LANE_COUNT,
            &palette.points[block],
        );
        let luma = f32x16::from_slice(simd, luma) - mean[0];
        let blue = f32x16::from_slice(simd, blue) - mean[1];
        let red = f32x16::from_slice(simd, red) - mean[2];
        let alpha = f32x16::from_slice(simd, alpha) - mean[3];
        let error = (luma * luma + blue * blue) + (red * red + alpha * alpha);
        let mut cost = f32x16::from_slice(simd, &costs[start..end]) + error * group.centroid.weight;
        let colors = u32x16::from_slice(simd, &palette.colors[start..end]);
        for &(color, reward) in &group.rewards {
            cost -= colors
                .simd_eq(color)
                .select(f32x16::splat(simd, reward), zero);
        }
        if group.flicker_cost > 0.0 {
            let is_unchanged =
                colors.simd_eq(u32x16::from_slice(simd, &previous_colors[start..end]));
            cost += is_unchanged.select(zero, f32x16::splat(simd, group.flicker_cost));
        }
        cost.store_slice(&mut costs[start..end]);
    }
}

/// The first entry with the minimum of `costs`.
pub(super) fn find_cheapest_entry(costs: &[f32]) -> usize {
    dispatch!(crate::simd::get_level(), simd => find_min_index(simd, costs))
}

#[inline(always)]
fn find_min_index<S: Simd>(simd: S, costs: &[f32]) -> usize {
    let (mut min_cost, mut min_start) = (f32::INFINITY, 0);
    for block in 0..costs.len() / LANE_COUNT {
        let start = block * LANE_COUNT;
        let cost = f32x16::from_slice(simd, &costs[start..start + LANE_COUNT]).reduce_min();
        if cost < min_cost {
            (min_cost, min_start) = (cost, start);
        }
    }
    min_start
        + costs[min_start..]
            .iter()
            .position(|&cost| cost <= min_cost)
            .unwrap_or(0)
}
