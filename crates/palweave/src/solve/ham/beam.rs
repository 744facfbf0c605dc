//! A beam search along many rows at once, one in each lane of a vector.
//!
//! Each path carries the filter's state, so dither and the choice of channel are one decision.
//! Lanes are independent, so every vector width gives the same result.

use super::batch::{
    Batch, Column, LANES, Lanes, SolvedColumn, Vector3, load_lanes, unpack_channels,
};
use super::filter::Filter;
use super::palette::BaseColors;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

/// With a fringe weight, every channel is written in every run of this many pixels.
pub(super) const REFRESH_INTERVAL: usize = 8;

/// The cost of a path that is not allowed.
const INVALID_COST: f32 = 1e29;
/// The number of base colours that are candidates at each pixel.
const LOAD_CANDIDATE_COUNT: usize = 2;
/// How far a channel's second candidate moves towards the next pixel's target, since that pixel may
/// hold the value.
const LOOKAHEAD_WEIGHT: f32 = 0.5;
/// 1 in each channel's byte.
const CHANNEL_ONES: i32 = 0x01_0101;
/// The parameters of one pass.
#[derive(Clone, Copy)]
pub(super) struct BeamSearch<'a> {
    pub base_colors: &'a BaseColors,
    pub filter: Filter,
    /// The number of paths kept: 4, 8, 12 or 16.
    pub width: usize,
    /// If set, every channel is written in every [`REFRESH_INTERVAL`] pixels, and this is the
    /// weight of the fringe that a held channel would propagate.
    pub fringe_weight: Option<f32>,
}

/// The state of one path after a pixel.
#[derive(Clone, Copy)]
struct PathState<S: Simd> {
    /// Packed as in [`SolvedColumn::pixel`].
    pixel: S::i32s,
    /// One byte for each channel: the number of pixels since it was written.
    ages: S::i32s,
    /// The cost relative to the best path.
    cost: S::f32s,
    /// The filter's state.
    filter_state: Vector3<S>,
}

/// The sort keys and packed colours of the candidate base colours.
type LoadCandidates<S> = [[<S as Simd>::i32s; LOAD_CANDIDATE_COUNT]; 2];

impl BeamSearch<'_> {
    /// Solves `batch`, given the errors in `solved_batches`.
    pub fn run(
        &self,
        level: Level,
        batch: &Batch,
        batch_index: usize,
        solved_batches: &[Vec<SolvedColumn>],
    ) -> Vec<SolvedColumn> {
        let width = batch.columns.len();
        let error_offsets =
            dispatch!(level, _ => self.filter.compute_offsets(width, batch_index, solved_batches));
        let mut solved = vec![SolvedColumn::default(); width];
        dispatch!(level, simd => self.search(simd, batch, &error_offsets, &mut solved));
        solved
    }

    #[inline(always)]
    fn search<S: Simd>(
        &self,
        simd: S,
        batch: &Batch,
        error_offsets: &[[Lanes; 3]],
        solved: &mut [SolvedColumn],
    ) {
        let (zero, zero_int) = (S::f32s::splat(simd, 0.0), S::i32s::splat(simd, 0));
        let start = PathState::<S> {
            pixel: zero_int + self.base_colors.packed[0],
            ages: zero_int,
            cost: zero + INVALID_COST,
            filter_state: [zero; 3],
        };
        let (mut paths, mut previous_paths) = (vec![start; self.width], vec![start; self.width]);
        let mut candidates = vec![zero_int; LOAD_CANDIDATE_COUNT + self.width / 2 * 9];
        let mut keys = vec![[zero_int; 4]; self.width / 4];
        let mut history = vec![[zero_int; 2]; error_offsets.len() * self.width];
        for lane in (0..LANES).step_by(S::f32s::LEN) {
            paths.fill(start);
            paths[0].cost = zero;
            for (x, record) in history.chunks_exact_mut(self.width).enumerate() {
                let next = &batch.columns[(x + 1).min(error_offsets.len() - 1)];
                let mut context = PixelContext::new(simd, &batch.columns[x], lane);
                for (c, shift) in error_offsets[x].iter().enumerate() {
                    context.black_error[c] += load_lanes(simd, shift, lane);
                    context.lookahead[c] = (load_lanes(simd, &next.target[c], lane)
                        - context.target[c])
                        * LOOKAHEAD_WEIGHT;
                }
                context.is_load_forced =
                    S::mask32s::from_bitmask(simd, (batch.forced_load_masks[x] >> lane).into());
                let loads = self.find_load_candidates(&context, &paths[0]);
                if let Some(weight) = self.fringe_weight {
                    context.set_age_costs(loads[1][0], weight);
                }
                candidates[..LOAD_CANDIDATE_COUNT].copy_from_slice(&loads[0]);
                self.write_modify_candidates(
                    &context,
                    &paths,
                    &mut candidates[LOAD_CANDIDATE_COUNT..],
                );
                for key_group in &mut keys {
                    *key_group = take_smallest_four(simd, &mut candidates);
                }
                std::mem::swap(&mut paths, &mut previous_paths);
                let mut smallest = None;
                for ((path, &key), record) in paths.iter_mut().zip(keys.as_flattened()).zip(record)
                {
                    *path = self.extend_path(&context, &previous_paths, key, &loads);
                    path.cost -= *smallest.get_or_insert(path.cost);
                    *record = [path.pixel, (key >> 8) & 15];
                }
            }
            let mut slot = zero_int;
            for (x, record) in history.chunks_exact(self.width).enumerate().rev() {
                let [mut pixel, mut parent] = record[0];
                for (other, &[other_pixel, other_parent]) in record.iter().enumerate() {
                    let is_selected = slot.simd_eq(other as i32);
                    pixel = is_selected.select(other_pixel, pixel);
                    parent = is_selected.select(other_parent, parent);
                }
                slot = parent;
                let context = PixelContext::new(simd, &batch.columns[x], lane);
                let (error, lanes) = (
                    context.error(unpack_channels::<S>(pixel), [zero; 3]),
                    lane..lane + S::f32s::LEN,
                );
                for (error, out) in error.iter().zip(&mut solved[x].error) {
                    error.store_slice(&mut out[lanes.clone()]);
                }
                pixel.store_slice(&mut solved[x].pixel[lanes]);
            }
        }
    }

    /// The base colours with the least error after the `best` path.
    #[inline(always)]
    fn find_load_candidates<S: Simd>(
        &self,
        context: &PixelContext<S>,
        best: &PathState<S>,
    ) -> LoadCandidates<S> {
        let simd = context.simd;
        let mut keys = [S::i32s::splat(simd, i32::MAX); LOAD_CANDIDATE_COUNT];
        for &(entry, [r, g, b]) in &self.base_colors.usable_entries {
            let color = [r.simd_into(simd), g.simd_into(simd), b.simd_into(simd)];
            let error = context.error(color, best.filter_state);
            insert_sorted::<S, LOAD_CANDIDATE_COUNT>(
                &mut keys,
                to_sort_key::<S>(dot::<S>(error, error)) | entry as i32,
            );
        }
        let mut colors = keys;
        for color in &mut colors {
            for lane in color.as_mut_slice() {
                *lane = self.base_colors.packed[*lane as usize & 63];
            }
        }
        [keys, colors]
    }

    /// Writes each path's best modify of each channel to `candidates`, and a second level for the
    /// better half of the paths.
    #[inline(always)]
    fn write_modify_candidates<S: Simd>(
        &self,
        context: &PixelContext<S>,
        paths: &[PathState<S>],
        candidates: &mut [S::i32s],
    ) {
        let (simd, data_bits) = (context.simd, self.base_colors.data_bits);
        let (unit, max_level) = (
            self.base_colors.level_step() as f32,
            ((1 << data_bits) - 1) as f32,
        );
        let (invalid, mut count) = (S::f32s::splat(simd, INVALID_COST), 0);
        for (path_index, path) in paths.iter().enumerate() {
            let held = unpack_channels::<S>(path.pixel);
            let error = context.error(held, path.filter_state);
            let cost = context
                .is_load_forced
                .select(invalid, path.cost + dot::<S>(error, error));
            // Skip a modify if a better path differs only in that channel: it reaches the same
            // colours.
            let mut difference = [S::i32s::splat(simd, 1); 3];
            for better in &paths[..path_index] {
                for (difference, other_channels) in
                    difference.iter_mut().zip([0xff_ff00, 0xff_00ff, 0x00_ffff])
                {
                    *difference = difference.min((better.pixel ^ path.pixel) & other_channels);
                }
            }
            for c in 0..3 {
                let mut cost = difference[c].simd_eq(0).select(invalid, cost);
                if self.fringe_weight.is_some() {
                    cost += context.compute_age_cost(path.ages, c);
                }
                let held_bits = (path.pixel >> (8 * c as u32)) & self.base_colors.held_bits_mask();
                let min_change = S::f32s::float_from(held_bits) - held[c];
                let slope = dot::<S>(error, context.axes[c]);
                let ideal = (slope * context.inverse_curvature[c] + min_change) * (-1.0 / unit);
                let nearest = ideal.round_ties_even().max(0.0).min(max_level);
                let lookahead_offset = ideal + context.lookahead[c] * (1.0 / unit) - nearest;
                let second_offset = lookahead_offset
                    .abs()
                    .round_ties_even()
                    .max(1.0)
                    .copysign(lookahead_offset);
                let levels = [nearest, (nearest + second_offset).max(0.0).min(max_level)];
                let tag = (path_index << 8 | [2, 3, 1][c] << data_bits) as i32;
                for &level in &levels[..if path_index < paths.len() / 2 { 2 } else { 1 }] {
                    let change = level * unit + min_change;
                    let total = cost + change * (slope + slope + change * context.curvature[c]);
                    candidates[count] =
                        to_sort_key::<S>(total.max(0.0)) | tag | level.to_int::<S::i32s>();
                    count += 1;
                }
            }
        }
    }

    /// Applies the pixel value in `key` to the parent path in `key`.
    #[inline(always)]
    fn extend_path<S: Simd>(
        &self,
        context: &PixelContext<S>,
        paths: &[PathState<S>],
        key: S::i32s,
        loads: &LoadCandidates<S>,
    ) -> PathState<S> {
        let (zero_int, data_bits) = (S::i32s::splat(context.simd, 0), self.base_colors.data_bits);
        let (mut path, mut countdown) = (paths[0], (key >> 8) & 15);
        for other in &paths[1..] {
            countdown -= 1;
            let is_selected = countdown.simd_eq(0);
            path.pixel = is_selected.select(other.pixel, path.pixel);
            path.ages = is_selected.select(other.ages, path.ages);
            path.cost = is_selected.select(other.cost, path.cost);
            for k in 0..3 {
                path.filter_state[k] =
                    is_selected.select(other.filter_state[k], path.filter_state[k]);
            }
        }
        let control = (key >> data_bits) & 3;
        let value = (key & ((1 << data_bits) - 1)) * (self.base_colors.level_step() * CHANNEL_ONES);
        let red_or_green = control
            .simd_eq(2)
            .select(zero_int + 0xff, zero_int + 0xff00);
        let channel = control
            .simd_eq(1)
            .select(zero_int + 0xff_0000, red_or_green);
        let written = channel & !(self.base_colors.held_bits_mask() * CHANNEL_ONES);
        let mut color = path.pixel & (written ^ 0xff_ffff) | value & written;
        for (&load, &load_color) in loads[0].iter().zip(&loads[1]) {
            color = key.simd_eq(load).select(load_color, color);
        }
        let error = context.error(unpack_channels::<S>(color), path.filter_state);
        path.pixel = color | key << 24;
        path.cost += dot::<S>(error, error);
        if self.fringe_weight.is_some() {
            let incremented_ages = (path.ages + CHANNEL_ONES) & (channel ^ 0xff_ffff);
            path.ages = control.simd_eq(0).select(zero_int, incremented_ages);
            path.cost += dot::<S>(unpack_channels::<S>(path.ages), context.age_cost);
        }
        let invalid = key.simd_ge((INVALID_COST / 2.0).to_bits() as i32);
        path.cost = invalid.select(S::f32s::splat(context.simd, INVALID_COST), path.cost);
        for (k, filter_state) in path.filter_state.iter_mut().enumerate() {
            *filter_state = error[k] * self.filter.horizontal_gain[k]
                + *filter_state * self.filter.horizontal_decay[k];
        }
        path
    }
}

/// The terms that all paths share at one pixel.
struct PixelContext<S: Simd> {
    simd: S,
    target: Vector3<S>,
    axes: [Vector3<S>; 3],
    /// The filtered error of black.
    black_error: Vector3<S>,
    /// The squared length of each axis, and its reciprocal.
    curvature: Vector3<S>,
    inverse_curvature: Vector3<S>,
    /// The offset of each channel's second candidate towards the next pixel.
    lookahead: Vector3<S>,
    /// For each channel, the cost of one pixel of age.
    age_cost: Vector3<S>,
    /// The lanes in which the pixel must load a base colour.
    is_load_forced: S::mask32s,
}

impl<S: Simd> PixelContext<S> {
    #[inline(always)]
    fn new(simd: S, column: &Column, lane: usize) -> Self {
        let zero = [S::f32s::splat(simd, 0.0); 3];
        let mut context = Self {
            simd,
            target: zero,
            axes: [zero; 3],
            black_error: zero,
            curvature: zero,
            inverse_curvature: zero,
            lookahead: zero,
            age_cost: zero,
            is_load_forced: S::mask32s::splat(simd, false),
        };
        for c in 0..3 {
            context.target[c] = load_lanes(simd, &column.target[c], lane);
            for k in 0..3 {
                context.axes[c][k] = load_lanes(simd, &column.axes[c][k], lane);
                context.black_error[k] -= context.axes[c][k] * context.target[c];
            }
            context.curvature[c] = dot::<S>(context.axes[c], context.axes[c]);
            context.inverse_curvature[c] = (context.curvature[c] + 1e-12).recip();
        }
        context
    }

    #[inline(always)]
    fn error(&self, [r, g, b]: Vector3<S>, mut filter_state: Vector3<S>) -> Vector3<S> {
        for (k, sum) in filter_state.iter_mut().enumerate() {
            *sum = *sum
                + self.black_error[k]
                + self.axes[0][k] * r
                + self.axes[1][k] * g
                + self.axes[2][k] * b;
        }
        filter_state
    }

    /// Prices each channel's age by the error of the `nearest` base colour, which a repair at this
    /// pixel would leave in the channel until it is next written.
    #[inline(always)]
    fn set_age_costs(&mut self, nearest: S::i32s, weight: f32) {
        let base = unpack_channels::<S>(nearest);
        for (c, age_cost) in self.age_cost.iter_mut().enumerate() {
            *age_cost = ((base[c] - self.target[c]).abs() + 1.0) * weight;
        }
    }

    /// The cost of writing channel `c`, which ages the other two by one pixel.
    #[inline(always)]
    fn compute_age_cost(&self, ages: S::i32s, c: usize) -> S::f32s {
        let ages = unpack_channels::<S>(ages + CHANNEL_ONES);
        let (a, b) = ((c + 1) % 3, (c + 2) % 3);
        // A pixel writes one channel, so two channels cannot both reach the maximum age.
        let max_age = (REFRESH_INTERVAL - 1) as f32;
        let is_overdue =
            ages[a].max(ages[b]).simd_gt(max_age) | ages[a].min(ages[b]).simd_ge(max_age);
        let cost = ages[a] * self.age_cost[a] + ages[b] * self.age_cost[b];
        is_overdue.select(S::f32s::splat(self.simd, INVALID_COST), cost)
    }
}

#[inline(always)]
fn dot<S: Simd>(a: Vector3<S>, b: Vector3<S>) -> S::f32s {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Converts `cost` to an integer sort key whose low 12 bits are free for a parent index and a pixel
/// value.
#[inline(always)]
fn to_sort_key<S: Simd>(cost: S::f32s) -> S::i32s {
    cost.bitcast::<S::i32s>() & 0x7fff_f000
}

/// Inserts `key` into the sorted `keys`, and returns the largest key, which no longer fits.
#[inline(always)]
fn insert_sorted<S: Simd, const N: usize>(keys: &mut [S::i32s; N], mut key: S::i32s) -> S::i32s {
    for slot in keys {
        (*slot, key) = (slot.min(key), slot.max(key));
    }
    key
}

/// Removes the four smallest keys from `candidates` and returns them in ascending order.
#[inline(always)]
fn take_smallest_four<S: Simd>(simd: S, candidates: &mut [S::i32s]) -> [S::i32s; 4] {
    let mut smallest = [S::i32s::splat(simd, i32::MAX); 4];
    for candidate in candidates {
        *candidate = insert_sorted::<S, 4>(&mut smallest, *candidate);
    }
    smallest
}
