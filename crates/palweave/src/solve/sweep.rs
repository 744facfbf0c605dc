//! Sweeps that assign an entry to each pixel of a tile.
//!
//! With `u` the weighted error of each pixel and `G` a blur without its centre tap, the perceived
//! error is modelled as `u·u + coupling · u·Gu`. That is quadratic in one pixel's colour, so its
//! best entry is the result of a weighted nearest-entry search. This is direct binary search
//! (Analoui and Allebach, 1992), applied to tracks.

use super::aligned::AlignedFloats;
use super::assignment::{AssignmentMap, GradientAccumulator, UNASSIGNED};
use super::filter::{RADIUS, compute_taps};
use super::search::{Candidates, EntrySearch};
use super::space::TrackSpace;
use super::subspace::LANES;
use super::tile::Tile;
use fearless_simd::{Level, dispatch, f32x8, f32x16, prelude::*};
use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;

/// The maximum width of a tile.
pub(super) const MAX_TILE_WIDTH: usize = 512;

/// Buffers that one thread reuses for all tiles.
#[derive(Default)]
struct Scratch {
    /// `u`, over the tile and a border of [`RADIUS`].
    errors: AlignedFloats,
    columns: AlignedFloats,
    /// `Gu` of the current row, from the other rows alone.
    neighbor_sums: AlignedFloats,
    /// The `offset` of the nearest-entry search, for each pixel of the current batch.
    offsets: AlignedFloats,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// The state that all tiles of one iteration share.
pub(super) struct SweepContext<'a> {
    pub level: Level,
    pub space: &'a TrackSpace,
    pub search: &'a EntrySearch,
    pub assignments: &'a AssignmentMap,
}

impl SweepContext<'_> {
    /// Sweeps `tile` `sweep_count` times, then adds its pixels to `gradients` if given.
    pub fn sweep_tile(
        &self,
        tile: &Tile,
        sweep_count: usize,
        gradients: Option<&mut GradientAccumulator>,
    ) {
        // Specialised, so that loops unroll, for one picture, two, and two with static pixels.
        match self.search.dim_count() {
            3 => self.sweep_with_dims::<3>(tile, sweep_count, gradients),
            6 => self.sweep_with_dims::<6>(tile, sweep_count, gradients),
            7 => self.sweep_with_dims::<7>(tile, sweep_count, gradients),
            _ => self.sweep_with_dims::<DYNAMIC_DIMS>(tile, sweep_count, gradients),
        }
    }

    fn sweep_with_dims<const DIMS: usize>(
        &self,
        tile: &Tile,
        sweep_count: usize,
        gradients: Option<&mut GradientAccumulator>,
    ) {
        SCRATCH.with_borrow_mut(|scratch| {
            dispatch!(self.level, simd => Sweeper::<_, DIMS>::new(simd, self, tile, scratch).sweep_tile(sweep_count, gradients));
        });
    }
}

/// The `DIMS` for a coordinate count that is known only at run time.
const DYNAMIC_DIMS: usize = 0;

struct Sweeper<'a, S, const DIMS: usize> {
    simd: S,
    context: &'a SweepContext<'a>,
    tile: &'a Tile,
    scratch: &'a mut Scratch,
    /// Floats in a row of `errors`.
    pitch: usize,
    taps: [f32; RADIUS + 1],
    is_filtered: bool,
}

#[inline(always)]
fn load_lanes<S: Simd>(simd: S, values: &[f32], offset: usize) -> f32x8<S> {
    f32x8::from_slice(simd, &values[offset..offset + LANES])
}

impl<'a, S: Simd, const DIMS: usize> Sweeper<'a, S, DIMS> {
    #[inline(always)]
    fn new(simd: S, context: &'a SweepContext, tile: &'a Tile, scratch: &'a mut Scratch) -> Self {
        let stride = context.space.stride;
        let width = tile.inner.size.width().next_multiple_of(2);
        let pitch = (width + 2 * RADIUS) * stride;
        scratch
            .errors
            .reset(pitch * (tile.inner.size.height() + 2 * RADIUS));
        scratch.columns.reset(pitch);
        scratch.neighbor_sums.reset(width * stride);
        scratch.offsets.reset(width.div_ceil(RADIUS + 1) * stride);
        let is_filtered = context.space.coupling[0] > 0.0;
        Self {
            simd,
            context,
            tile,
            scratch,
            pitch,
            taps: compute_taps(),
            is_filtered,
        }
    }

    #[inline(always)]
    fn dim_count(&self) -> usize {
        if DIMS == DYNAMIC_DIMS {
            self.context.search.dim_count()
        } else {
            DIMS
        }
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        self.dim_count().next_multiple_of(LANES)
    }

    /// Each sweep runs [`RADIUS`] rows behind the previous one, while those rows are in the cache.
    #[inline(always)]
    fn sweep_tile(&mut self, sweep_count: usize, mut gradients: Option<&mut GradientAccumulator>) {
        let Tile { inner, outer, .. } = self.tile;

        for leading_row in outer.top..inner.rows().end + (sweep_count + 1) * RADIUS {
            if leading_row < outer.rows().end {
                self.load_errors(leading_row);
            }
            let get_trailing_row = |lag: usize| {
                leading_row
                    .checked_sub(lag * RADIUS)
                    .filter(|y| inner.rows().contains(y))
            };
            for y in (1..=sweep_count).filter_map(get_trailing_row) {
                self.filter_other_rows(y);
                self.assign_row(y);
            }
            if let (Some(y), Some(gradients)) = (get_trailing_row(sweep_count + 1), &mut gradients)
            {
                self.filter_other_rows(y);
                self.accumulate_row(y, gradients);
            }
        }
    }

    /// The offsets of pixel `(x, y)` in the tile's points and in `errors`.
    #[inline(always)]
    fn get_offsets(&self, x: usize, y: usize) -> (usize, usize) {
        let Tile { inner, outer, .. } = self.tile;
        let point = (y - outer.top) * outer.size.width() + x - outer.left;
        let error =
            (y + RADIUS - inner.top) * self.pitch + (x + RADIUS - inner.left) * self.stride();
        (point * self.stride(), error)
    }

    #[inline(always)]
    fn load_errors(&mut self, y: usize) {
        let (stride, columns) = (self.stride(), self.tile.outer.columns());
        let (point, error) = self.get_offsets(columns.start, y);
        let entries = &self.context.search.points[..];
        let pixels = (self.tile.points[point..].chunks_exact(stride))
            .zip(self.tile.weights[point..].chunks_exact(stride));
        let errors = self.scratch.errors[error..].chunks_exact_mut(stride);
        for ((assignment, (point, weights)), errors) in self.context.assignments.row(y)[columns]
            .iter()
            .zip(pixels)
            .zip(errors)
        {
            let offset = assignment.load(Relaxed) as usize * stride;
            if let Some(entry) = entries.get(offset..offset + stride) {
                store_weighted_error(self.simd, entry, point, weights, errors);
            }
        }
    }

    #[inline(always)]
    fn filter_other_rows(&mut self, y: usize) {
        if !self.is_filtered {
            return;
        }
        let stride = self.stride();
        let Scratch {
            errors,
            columns,
            neighbor_sums,
            ..
        } = &mut *self.scratch;
        let rows = &errors[(y - self.tile.inner.top) * self.pitch..];
        filter_axis(self.simd, rows, self.pitch, &self.taps, 0.0, columns);
        filter_axis(
            self.simd,
            columns,
            stride,
            &self.taps,
            self.taps[0],
            neighbor_sums,
        );
    }

    #[inline(always)]
    fn assign_row(&mut self, y: usize) {
        let (simd, stride, dim_count) = (self.simd, self.stride(), self.dim_count());
        let SweepContext {
            space,
            search,
            assignments,
            ..
        } = *self.context;
        let columns = self.tile.inner.columns();
        let (point, error) = self.get_offsets(columns.start, y);
        let length = columns.len() * stride;
        let (points, weights) = (
            &self.tile.points[point..][..length],
            &self.tile.weights[point..][..length],
        );
        let errors =
            &mut self.scratch.errors[error - RADIUS * stride..][..length + 2 * RADIUS * stride];
        let (neighbor_sums, coupling, scales) = (
            &self.scratch.neighbor_sums[..length],
            &space.coupling[..stride],
            &space.get_scales()[..stride],
        );
        let row = &assignments.row(y)[columns.clone()];
        let row_above = &assignments.row(y.saturating_sub(1).max(self.tile.outer.top))[columns];
        let taps = self.taps.map(|tap| tap * self.taps[0]);
        let (entries, offsets) = (&search.points[..], &mut self.scratch.offsets[..]);
        let mut candidate_lists = [Candidates::NONE; MAX_TILE_WIDTH.div_ceil(RADIUS + 1)];
        // Pixels more than `RADIUS` apart are independent. Processing them as a batch, one short
        // step at a time, exposes instruction-level parallelism.
        for first_column in [0, 3, 1, 4, 2] {
            let pixels = || (first_column..row.len()).step_by(RADIUS + 1);
            for ((x, offsets), candidates) in pixels()
                .zip(offsets.chunks_exact_mut(stride))
                .zip(&mut candidate_lists)
            {
                let offset = x * stride;
                let (point, weights, neighbor_sums) = (
                    &points[offset..][..stride],
                    &weights[offset..][..stride],
                    &neighbor_sums[offset..][..stride],
                );
                let window = &errors[offset..][..(2 * RADIUS + 1) * stride];
                let initial_entry = match row[x].load(Relaxed) {
                    UNASSIGNED => row_above[x].load(Relaxed) as usize % UNASSIGNED as usize,
                    entry => entry as usize,
                };
                let entry = &entries[initial_entry * stride..][..stride];
                let mut distance = f32x8::splat(simd, 0.0);
                for lane in (0..stride).step_by(LANES) {
                    let (point, weights) = (
                        load_lanes(simd, point, lane),
                        load_lanes(simd, weights, lane),
                    );
                    let neighbor_error = add_row_neighbors(
                        simd,
                        window,
                        stride,
                        lane,
                        &taps,
                        load_lanes(simd, neighbor_sums, lane),
                    );
                    (neighbor_error * load_lanes(simd, coupling, lane) - point * weights)
                        .store_slice(&mut offsets[lane..lane + LANES]);
                    let difference = (load_lanes(simd, entry, lane) - point)
                        * weights.max(load_lanes(simd, scales, lane));
                    distance = difference.mul_add(difference, distance);
                }
                *candidates = search.get_candidates(initial_entry, distance.reduce_sum());
            }
            for ((x, offsets), candidates) in pixels()
                .zip(offsets.chunks_exact(stride))
                .zip(&candidate_lists)
            {
                let nearest =
                    candidates.find_nearest(simd, dim_count, &weights[x * stride..], offsets);
                row[x].store(nearest as u16, Relaxed);
            }
            for x in pixels() {
                let (offset, nearest) = (x * stride, row[x].load(Relaxed) as usize);
                store_weighted_error(
                    simd,
                    &entries[nearest * stride..][..stride],
                    &points[offset..][..stride],
                    &weights[offset..][..stride],
                    &mut errors[offset + RADIUS * stride..][..stride],
                );
            }
        }
    }

    #[inline(always)]
    fn accumulate_row(&self, y: usize, gradients: &mut GradientAccumulator) {
        let (simd, stride) = (self.simd, self.stride());
        let columns = self.tile.inner.columns();
        let (point, error) = self.get_offsets(columns.start, y);
        let coupling = &self.context.space.coupling[..stride];
        let taps = self.taps.map(|tap| tap * self.taps[0]);
        let errors = &self.scratch.errors[error - RADIUS * stride..];
        let (all_gradients, all_weight_sums, max_errors) = (
            &mut gradients.gradient[..],
            &mut gradients.weight_sums[..],
            &mut gradients.max_errors[..],
        );
        let pixels = (self.tile.weights[point..].chunks_exact(stride))
            .zip(self.scratch.neighbor_sums.chunks_exact(stride));
        for (x, (assignment, (weights, neighbor_sums))) in self.context.assignments.row(y)[columns]
            .iter()
            .zip(pixels)
            .enumerate()
        {
            let (offset, entry) = (x * stride, assignment.load(Relaxed) as usize);
            let window = &errors[offset..][..(2 * RADIUS + 1) * stride];
            let (gradient, weight_sums) = (
                &mut all_gradients[entry * stride..][..stride],
                &mut all_weight_sums[entry * stride..][..stride],
            );
            let mut cost = f32x8::splat(simd, 0.0);
            for lane in (0..stride).step_by(LANES) {
                let (pixel_error, weights) = (
                    load_lanes(simd, window, RADIUS * stride + lane),
                    load_lanes(simd, weights, lane),
                );
                let neighbor_error = add_row_neighbors(
                    simd,
                    window,
                    stride,
                    lane,
                    &taps,
                    load_lanes(simd, neighbor_sums, lane),
                );
                let total_error =
                    neighbor_error.mul_add(load_lanes(simd, coupling, lane), pixel_error);
                total_error
                    .mul_add(weights, load_lanes(simd, gradient, lane))
                    .store_slice(&mut gradient[lane..lane + LANES]);
                weights
                    .mul_add(weights, load_lanes(simd, weight_sums, lane))
                    .store_slice(&mut weight_sums[lane..lane + LANES]);
                cost = total_error.mul_add(pixel_error, cost);
            }
            let cost = cost.reduce_sum();
            if cost > max_errors[entry] {
                max_errors[entry] = cost;
                gradients.max_error_points[entry * stride..][..stride]
                    .copy_from_slice(&self.tile.points[point + offset..][..stride]);
            }
        }
    }
}

#[inline(always)]
fn store_weighted_error<S: Simd>(
    simd: S,
    entry: &[f32],
    point: &[f32],
    weights: &[f32],
    errors: &mut [f32],
) {
    for lane in (0..errors.len()).step_by(LANES) {
        let error = (load_lanes(simd, entry, lane) - load_lanes(simd, point, lane))
            * load_lanes(simd, weights, lane);
        error.store_slice(&mut errors[lane..lane + LANES]);
    }
}

/// Adds the filtered errors to the left and right of the window's middle pixel to `sum`.
#[inline(always)]
fn add_row_neighbors<S: Simd>(
    simd: S,
    window: &[f32],
    stride: usize,
    lane: usize,
    taps: &[f32; RADIUS + 1],
    mut sum: f32x8<S>,
) -> f32x8<S> {
    for (step, &tap) in taps.iter().enumerate().skip(1) {
        let pair = load_lanes(simd, window, (RADIUS - step) * stride + lane)
            + load_lanes(simd, window, (RADIUS + step) * stride + lane);
        sum = pair.mul_add(tap, sum);
    }
    sum
}

/// Filters `values` along the axis whose neighbours are `step` apart.
#[inline(always)]
fn filter_axis<S: Simd>(
    simd: S,
    values: &[f32],
    step: usize,
    taps: &[f32; RADIUS + 1],
    center_tap: f32,
    output: &mut [f32],
) {
    let output = output.as_chunks_mut::<16>().0;
    let mut rows: [&[[f32; 16]]; 2 * RADIUS + 1] = [&[]; 2 * RADIUS + 1];
    for (i, row) in rows.iter_mut().enumerate() {
        *row = &values[i * step..].as_chunks().0[..output.len()];
    }
    for (i, output) in output.iter_mut().enumerate() {
        let mut sum = f32x16::from_slice(simd, &rows[RADIUS][i]) * center_tap;
        for (distance, &tap) in taps.iter().enumerate().skip(1) {
            let pair = f32x16::from_slice(simd, &rows[RADIUS - distance][i])
                + f32x16::from_slice(simd, &rows[RADIUS + distance][i]);
            sum = pair.mul_add(tap, sum);
        }
        sum.store_slice(output);
    }
}

#[cfg(test)]
mod tests {
    use super::super::search::NeighborLists;
    use super::super::source::Source;
    use super::super::tile::TileReader;
    use super::super::{Dither, Options, tests::get_simd_levels};
    use super::*;
    use crate::{Bitmap, Picture, Rect, Rgba, Size};

    /// The modelled error, summed naively over all pairs of pixels.
    fn compute_reference_error(
        tile: &Tile,
        space: &TrackSpace,
        points: &[f32],
        bitmap: &Bitmap,
    ) -> f64 {
        let get_position = |p: usize| (p % bitmap.width(), p / bitmap.width());
        let get_error = |p: usize, dim: usize| {
            let offset = p * space.stride + dim;
            f64::from(
                (points[bitmap.pixels()[p] as usize * space.stride + dim] - tile.points[offset])
                    * tile.weights[offset],
            )
        };
        let (taps, area, mut sum) = (compute_taps(), bitmap.size().area(), 0.0);
        for (p, q) in (0..area).flat_map(|p| (0..area).map(move |q| (p, q))) {
            let get_tap = |a: usize, b: usize| taps.get(a.abs_diff(b)).copied().unwrap_or(0.0);
            let filter_weight = get_tap(get_position(p).0, get_position(q).0)
                * get_tap(get_position(p).1, get_position(q).1);
            for dim in 0..space.dim_count {
                sum += get_error(p, dim)
                    * get_error(q, dim)
                    * if p == q {
                        1.0
                    } else {
                        f64::from(filter_weight * space.coupling[dim])
                    };
            }
        }
        sum
    }

    #[test]
    fn sweep_and_gradient_match_reference_error_at_every_simd_level() {
        let mut rng = fastrand::Rng::with_seed(7);
        let size = Size::new_unchecked(7, 6);
        for (level, picture_count) in get_simd_levels()
            .into_iter()
            .flat_map(|level| [1, 2, 4].map(|picture_count| (level, picture_count)))
        {
            let mut random_color = |_, _| Rgba::rgb(rng.u8(..), rng.u8(..), rng.u8(..));
            let pictures: Vec<_> = (0..picture_count)
                .map(|_| Picture::from_fn(size, &mut random_color))
                .collect();
            let options = Options::default();
            let source = Source::new(&pictures.iter().collect::<Vec<_>>(), &options).unwrap();
            let space = TrackSpace::new(&source, false, 32, Dither::Auto);
            let rect = Rect::from_size(size);
            let tile = TileReader {
                source: &source,
                static_mask: None,
                space: &space,
            }
            .read_tile(rect, rect);
            let points = tile.points[..19 * space.stride].to_vec();
            let mut entries = AlignedFloats::zeros(points.len());
            entries.copy_from_slice(&points);
            let search = EntrySearch::new(entries, &space, NeighborLists::default());
            let (assignments, mut gradients) = (
                AssignmentMap::new(size),
                GradientAccumulator::new(19, space.stride),
            );
            SweepContext {
                level,
                space: &space,
                search: &search,
                assignments: &assignments,
            }
            .sweep_tile(&tile, 30, Some(&mut gradients));

            let bitmap = assignments.into_bitmap();
            let min_error = compute_reference_error(&tile, &space, &points, &bitmap);
            for _ in 0..60 {
                let mut other = bitmap.clone();
                other.pixels_mut()[rng.usize(..42)] = rng.u8(..19);
                assert!(compute_reference_error(&tile, &space, &points, &other) > min_error - 0.5);
            }
            for offset in (0..points.len()).step_by(9) {
                let compute_shifted_error = |delta: f32| {
                    let mut points = points.clone();
                    points[offset] += delta;
                    compute_reference_error(&tile, &space, &points, &bitmap)
                };
                assert!(
                    ((compute_shifted_error(1.0) - compute_shifted_error(-1.0)) / 4.0
                        - f64::from(gradients.gradient[offset]))
                    .abs()
                        < 0.01
                );
            }
        }
    }
}
