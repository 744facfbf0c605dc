//! Fits base colours to a picture, to reduce the error where modifying one channel is not enough.

use super::batch::{Batch, Column, LANES, PHASES, SolvedColumn};
use super::beam::BeamSearch;
use super::filter::Filter;
use super::metric::{PixelMetric, dot, to_floats};
use super::palette::{BaseColors, BaseConstraints};
use crate::{Result, Rgba, parallel};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use std::collections::{BTreeSet, BinaryHeap};

/// The number of pixels sampled for the initial choice. Four times as many gave no improvement.
const SAMPLE_COUNT: usize = 4096;

/// The error of many pixels as a quadratic in one colour.
#[derive(Clone, Copy, Default)]
struct QuadraticError {
    /// The lower triangle of the symmetric matrix of the quadratic term.
    matrix: [[f32; 3]; 3],
    /// `matrix` times the colour that minimises the error.
    linear_term: [f32; 3],
}

impl QuadraticError {
    /// Adds a pixel that shows `color`. `channel_mask` is 1 for each channel that comes from the
    /// base colour being fitted, and 0 for the others.
    #[inline]
    fn add(&mut self, metric: &PixelMetric, mut color: [f32; 3], channel_mask: [f32; 3]) {
        for (value, channel_mask) in color.iter_mut().zip(channel_mask) {
            *value *= 1.0 - channel_mask;
        }
        let residual = metric.error(color);
        for a in 0..3 {
            self.linear_term[a] -= dot(metric.axes[a], residual) * channel_mask[a];
            for b in 0..=a {
                self.matrix[a][b] +=
                    dot(metric.axes[a], metric.axes[b]) * channel_mask[a] * channel_mask[b];
            }
        }
    }

    /// The allowed colour at the local minimum reached by descent from `color`.
    fn minimize(&self, color: Rgba, constraints: &BaseConstraints) -> Rgba {
        let evaluate = |color: Rgba| {
            let (v, mut sum) = (to_floats(color), 0.0);
            for a in 0..3 {
                let cross_terms: f64 = (0..a).map(|b| self.matrix[a][b] as f64 * v[b] as f64).sum();
                let diagonal_term = self.matrix[a][a] as f64 * v[a] as f64;
                sum += v[a] as f64
                    * (diagonal_term + 2.0 * (cross_terms - self.linear_term[a] as f64));
            }
            sum
        };
        constraints.find_local_minimum(color, evaluate)
    }
}

/// Pixels sampled in proportion to their error, each scaled to an error of 1.
struct ErrorSamples(Vec<Column>);

impl ErrorSamples {
    fn from_solved_columns(batches: &[&Batch], solved: &[Vec<SolvedColumn>], count: usize) -> Self {
        let squared_error = |solved: &SolvedColumn, lane: usize| {
            let error = [
                solved.error[0][lane],
                solved.error[1][lane],
                solved.error[2][lane],
            ];
            dot(error, error)
        };
        let solved_columns = solved.iter().flatten();
        let total: f64 = solved_columns
            .map(|s| (0..LANES).map(|lane| squared_error(s, lane)).sum::<f32>() as f64)
            .sum();
        let stride = (total / count as f64).max(1e-6) as f32;
        let (mut columns, mut sample_count, mut error_to_next_sample) =
            (Vec::new(), 0, stride / 2.0);
        for (batch, solved) in batches.iter().zip(solved) {
            for (column, solved) in batch.columns.iter().zip(solved) {
                for lane in 0..LANES {
                    let error = squared_error(solved, lane);
                    error_to_next_sample -= error;
                    while error_to_next_sample < 0.0 && sample_count < count {
                        let mut metric = column.get_metric(lane);
                        for value in metric.axes.as_flattened_mut() {
                            *value /= error.sqrt();
                        }
                        columns.resize(sample_count / LANES + 1, Column::default());
                        columns[sample_count / LANES].set(sample_count % LANES, &metric);
                        (sample_count, error_to_next_sample) =
                            (sample_count + 1, error_to_next_sample + stride);
                    }
                }
            }
        }
        Self(columns)
    }

    /// The reduction of the samples' `errors` that adding `color` gives. With `is_applied`, also
    /// updates `errors`.
    #[inline(always)]
    fn evaluate_gain<S: Simd>(
        &self,
        simd: S,
        color: Rgba,
        errors: &mut [[f32; LANES]],
        is_applied: bool,
    ) -> f32 {
        let load = |lanes| f32x16::load_array(simd, lanes);
        let (zero, color) = (f32x16::splat(simd, 0.0), to_floats(color));
        let mut gain = zero;
        for (column, errors) in self.0.iter().zip(errors) {
            let mut cost = zero;
            for k in 0..3 {
                let mut error = zero;
                for (c, &value) in color.iter().enumerate() {
                    error += (load(column.target[c]) - value) * load(column.axes[c][k]);
                }
                cost += error * error;
            }
            let min_cost = cost.min(load(*errors));
            gain += load(*errors) - min_cost;
            if is_applied {
                *errors = *min_cost;
            }
        }
        gain.reduce_sum()
    }

    /// Greedily gives each of `entries` the sampled colour with the largest gain.
    fn choose_colors(
        &self,
        base_colors: &mut BaseColors,
        entries: &[u8],
        constraints: &BaseConstraints,
    ) {
        let level = crate::simd::get_level();
        let mut errors = vec![[1.0; LANES]; self.0.len()];
        let mut evaluate_gain = |color, is_applied| {
            dispatch!(level, simd => self.evaluate_gain(simd, color, &mut errors, is_applied))
                .to_bits()
        };
        let metrics =
            (self.0.iter()).flat_map(|column| [column.get_metric(0), column.get_metric(LANES / 2)]);
        let colors: BTreeSet<_> = metrics
            .map(|metric| constraints.find_nearest_color(metric.target))
            .collect();
        let mut queue: BinaryHeap<_> = colors
            .into_iter()
            .map(|color| (evaluate_gain(color, false), color))
            .collect();
        for &entry in entries {
            // Lazy greedy selection: gains only decrease, so a recomputed gain that is still the
            // largest is the best.
            while let Some((_, color)) = queue.pop() {
                let gain = evaluate_gain(color, false);
                if queue.peek().is_none_or(|next| gain >= next.0) {
                    evaluate_gain(color, true);
                    base_colors.set_color(entry, color);
                    break;
                }
                queue.push((gain, color));
            }
        }
    }
}

/// For each entry, the error of the pixels that load it and of those that hold its channels.
fn accumulate_errors(
    batch: &Batch,
    solved: &[SolvedColumn],
    data_bits: u32,
) -> Vec<QuadraticError> {
    let mut quadratics = vec![QuadraticError::default(); 1 << data_bits];
    let mut held_entries = [(0, [0.0; 3]); LANES];
    for (column, solved) in batch.columns.iter().zip(solved) {
        for (lane, (entry, channel_mask)) in held_entries.iter_mut().enumerate() {
            let [r, g, b, value] = solved.pixel[lane].to_le_bytes();
            match value >> data_bits {
                0 => (*entry, *channel_mask) = (value as usize, [1.0; 3]),
                control => channel_mask[(control as usize + 1) % 3] = 0.0,
            }
            if channel_mask[0] + channel_mask[1] + channel_mask[2] > 0.0 {
                quadratics[*entry].add(
                    &column.get_metric(lane),
                    to_floats(Rgba::rgb(r, g, b)),
                    *channel_mask,
                );
            }
        }
    }
    quadratics
}

/// Chooses the free entries' colours.
pub(super) fn fit_base_colors(
    batches: &[Batch],
    constraints: &BaseConstraints,
    round_count: usize,
    progress: &crate::Progress,
) -> Result<BaseColors> {
    let level = crate::simd::get_level();
    // Subsample the batches to about 40,000 pixels, which is enough for any picture.
    let pixel_count = batches.len() * LANES * batches[0].columns.len();
    let stride = (pixel_count / 40_000).max(1);
    let stride = if stride > 2 && stride.is_multiple_of(2) {
        stride + 1
    } else {
        stride
    };
    let solve = |base_colors: &BaseColors, round: usize| {
        let sampled_batches: Vec<_> = batches
            .iter()
            .skip(round % stride.min(PHASES))
            .step_by(stride)
            .collect();
        let search = BeamSearch {
            base_colors,
            filter: Filter::default(),
            width: 4,
            fringe_weight: None,
        };
        let solved = parallel::map(&sampled_batches, |batch| search.run(level, batch, 0, &[]));
        (sampled_batches, solved)
    };
    let (mut base_colors, free_entries) = (
        constraints.build_locked_palette(),
        constraints.list_free_entries(),
    );
    // Solve again between chunks, so that later colours are chosen for the remaining error.
    for (chunk_index, entries) in free_entries
        .chunks(if round_count == 0 { 64 } else { 32 })
        .enumerate()
    {
        let (sampled_batches, solved) = solve(&base_colors, chunk_index);
        ErrorSamples::from_solved_columns(&sampled_batches, &solved, SAMPLE_COUNT).choose_colors(
            &mut base_colors,
            entries,
            constraints,
        );
    }
    for round in 0..round_count {
        progress.report(round as f32 / round_count as f32)?;
        let (sampled_batches, solved) = solve(&base_colors, round + 1);
        let batch_quadratics =
            parallel::map(sampled_batches.iter().zip(&solved), |(batch, solved)| {
                accumulate_errors(batch, solved, base_colors.data_bits)
            });
        for &entry in &free_entries {
            let mut quadratic = QuadraticError::default();
            for batch_quadratic in batch_quadratics
                .iter()
                .map(|quadratics| quadratics[entry as usize])
            {
                for a in 0..3 {
                    quadratic.linear_term[a] += batch_quadratic.linear_term[a];
                    quadratic.matrix[a] =
                        [0, 1, 2].map(|b| quadratic.matrix[a][b] + batch_quadratic.matrix[a][b]);
                }
            }
            base_colors.set_color(
                entry,
                quadratic.minimize(base_colors.colors[entry as usize], constraints),
            );
        }
    }
    Ok(constraints.sort_palette(&base_colors))
}
