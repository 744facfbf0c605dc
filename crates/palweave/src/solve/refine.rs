//! Alternating optimisation of the pixels' entries and the entries' colours.

use super::assignment::{AssignmentMap, GradientAccumulator};
use super::constraints::PaletteConstraints;
use super::effort::Effort;
use super::filter::compute_taps;
use super::gamut::{Gamut, SNAP_ALL};
use super::options::{Dither, Options};
use super::search::{EntrySearch, NeighborLists};
use super::source::{Source, Track};
use super::space::{Channels, TrackSpace, to_channels};
use super::split;
use super::sweep::{MAX_TILE_WIDTH, SweepContext};
use super::tied_palette::TiedPalette;
use super::tile::{Tile, TileReader, add_halo, partition_picture, sample_patches};
use crate::{Bitmap, Grid, Progress, Rect, Result, parallel};

/// The maximum number of floats in the training points. Their weights need as many again.
const MAX_TRAINING_FLOATS: usize = 3 << 20;

/// Finds a bitmap and the tracks of its entries, starting from only the locked entries.
pub(super) fn quantize_tracks(
    source: &Source,
    constraints: &PaletteConstraints,
    options: &Options,
) -> Result<(Bitmap, Vec<Track>)> {
    let static_mask = source.find_static_pixels();
    let mut solver = Solver::new(source, static_mask.as_ref(), options);
    let mut palette = TiedPalette::new(source.pictures.len());
    for (_, color) in constraints.locked_entries() {
        palette.add_locked_entry(color);
    }
    let free_count = constraints.free_count();
    let tiles: Vec<&Tile> = solver.phases.iter().flatten().flatten().collect();
    for centroid in split::find_centroids(
        &tiles,
        &solver.space,
        free_count,
        solver.effort.sample_count / 16,
    ) {
        let mut track = vec![[0.0; 4]; source.pictures.len()];
        solver.space.add_step(&mut track, &centroid.point);
        palette.add_free_entry(&track, centroid.is_static);
    }
    solver.train_palette(&mut palette, true)?;
    Ok((
        solver.assign_pixels(&palette)?,
        palette.round_tracks(constraints.gamut()),
    ))
}

/// The tiles of one parallel task.
type TileBatch = Vec<Tile>;

pub(super) struct Solver<'a> {
    source: &'a Source<'a>,
    static_mask: Option<&'a Grid<bool>>,
    options: &'a Options,
    effort: Effort,
    space: TrackSpace,
    gamut: Gamut,
    /// The training tiles. Tiles of one phase are not adjacent.
    phases: Vec<Vec<TileBatch>>,
    /// Whether the training tiles cover the whole picture.
    is_full_coverage: bool,
    assignments: AssignmentMap,
}

impl<'a> Solver<'a> {
    pub fn new(
        source: &'a Source,
        static_mask: Option<&'a Grid<bool>>,
        options: &'a Options,
    ) -> Self {
        let (size, mut effort) = (source.size(), Effort::from_level(options.effort));
        let space = TrackSpace::new(
            source,
            static_mask.is_some(),
            effort.max_dims,
            options.dither,
        );
        if !space.is_direct() {
            // Long tracks are slow to sweep and gain little from more iterations.
            effort.iteration_count = effort.iteration_count.div_ceil(2);
        }
        let max_points = MAX_TRAINING_FLOATS / space.stride * effort.sweep_count.div_ceil(3);
        let is_full_coverage = size.area() <= (effort.sample_count * 7 / 4).min(max_points);
        let groups: Vec<Vec<Vec<Rect>>> = if is_full_coverage {
            let split_into_batches =
                |phase: Vec<Rect>| phase.into_iter().map(|rect| vec![rect]).collect();
            partition_picture(size, MAX_TILE_WIDTH, 32)
                .into_iter()
                .map(split_into_batches)
                .collect()
        } else {
            let patches = sample_patches(
                source,
                static_mask,
                effort.sample_count.min(max_points * 3 / 4),
            );
            vec![
                patches
                    .chunks(patches.len().div_ceil(16))
                    .map(<[Rect]>::to_vec)
                    .collect(),
            ]
        };
        let reader = TileReader {
            source,
            static_mask,
            space: &space,
        };
        let read_tile = |rect: Rect| {
            reader.read_tile(
                rect,
                if is_full_coverage {
                    add_halo(rect, size)
                } else {
                    rect
                },
            )
        };
        let read_batch = |rects: Vec<Rect>| rects.into_iter().map(read_tile).collect();
        let phases = groups
            .into_iter()
            .map(|phase| parallel::map(phase, read_batch))
            .collect();
        Self {
            source,
            static_mask,
            options,
            effort,
            space,
            gamut: Gamut::new(options),
            phases,
            is_full_coverage,
            assignments: AssignmentMap::new(size),
        }
    }

    fn get_progress(&self, is_training: bool) -> Progress {
        let training_fraction = if self.is_full_coverage { 0.95 } else { 0.3 };
        let (start, end) = if is_training {
            (0.0, training_fraction)
        } else {
            (training_fraction, 1.0)
        };
        self.options.progress.subrange(start, end)
    }

    /// Optimises the colours and snaps them to the gamut. With `can_relocate`, which requires that
    /// entries share no cells, unused entries move to the pixels with the largest error.
    pub fn train_palette(&mut self, palette: &mut TiedPalette, can_relocate: bool) -> Result<()> {
        let iteration_count = if (0..palette.entry_count()).all(|entry| palette.is_locked(entry)) {
            0
        } else if palette.entry_count() <= 64 || self.gamut.is_coarse() {
            // A small palette is quick to search, and it converges slowly, as coarse levels do.
            (3 * self.effort.iteration_count).div_ceil(2)
        } else {
            self.effort.iteration_count
        };
        let progress = self.get_progress(true);
        let mut neighbors = NeighborLists::default();
        let mut velocity = vec![0.0; palette.entry_count() * self.space.stride];
        for iteration in 0..iteration_count {
            progress.report(iteration as f32 / iteration_count as f32)?;
            let points = palette.project_entries(&self.space);
            if iteration % 4 == 0 || self.gamut.is_coarse() {
                neighbors = NeighborLists::new(&points, &self.space, self.effort.neighbor_blocks);
            }
            let search = EntrySearch::new(points, &self.space, neighbors);
            let gradients = self.sweep_training_tiles(&search, true);
            let completed_fraction = (iteration + 1) as f32 / iteration_count as f32;
            if !self.space.is_direct() && (iteration == 0 || iteration + 1 == iteration_count) {
                self.restore_residuals(palette);
            }
            self.step_gradient(palette, &gradients, &mut velocity, completed_fraction);
            // Snap colours to the gamut gradually, so that the others can compensate.
            let snap_threshold = if self.gamut.is_coarse() {
                (completed_fraction - 0.1) * 0.65
            } else {
                0.0
            };
            palette.clip_to_gamut(&self.gamut, snap_threshold);
            if can_relocate
                && completed_fraction < 0.9
                && self.relocate_unused_entries(palette, &gradients, &mut velocity)
            {
                palette.clip_to_gamut(&self.gamut, snap_threshold);
            }
            neighbors = search.into_neighbors();
        }
        palette.clip_to_gamut(&self.gamut, SNAP_ALL);
        Ok(())
    }

    /// Sweeps the training tiles once. The gradients are zero unless `needs_gradients`.
    fn sweep_training_tiles(
        &self,
        search: &EntrySearch,
        needs_gradients: bool,
    ) -> GradientAccumulator {
        let context = SweepContext {
            level: crate::simd::get_level(),
            space: &self.space,
            search,
            assignments: &self.assignments,
        };
        let empty =
            GradientAccumulator::new(search.points.len() / self.space.stride, self.space.stride);
        let mut total = empty.clone();
        for phase in &self.phases {
            let batch_gradients = parallel::map(phase, |batch| {
                let mut gradients = empty.clone();
                for tile in batch {
                    context.sweep_tile(tile, 1, needs_gradients.then_some(&mut gradients));
                }
                gradients
            });
            for gradients in &batch_gradients {
                total.merge(gradients);
            }
        }
        total
    }

    /// One step of gradient descent with momentum. Dither can reproduce only colours inside the
    /// palette's convex hull, and expanding that takes many small steps in one direction.
    fn step_gradient(
        &self,
        palette: &mut TiedPalette,
        gradients: &GradientAccumulator,
        velocity: &mut [f32],
        completed_fraction: f32,
    ) {
        let (space, stride) = (&self.space, self.space.stride);
        let off_center_weight = 1.0 - compute_taps()[0].powi(2);
        // Over-relaxation and momentum decay to zero at the end, so that the colours converge.
        let decay = ((1.0 - completed_fraction) / 0.2).min(1.0);
        let (step_size, momentum) = (1.0 + 0.75 * decay, 0.6 * decay);
        palette.update_cells(|entry, track, weights| {
            let dims = entry * stride..(entry + 1) * stride;
            let (gradient, weight_sums, velocity) = (
                &gradients.gradient[dims.clone()],
                &gradients.weight_sums[dims.clone()],
                &mut velocity[dims],
            );
            for dim in 0..stride {
                let coupling = space.coupling[dim];
                let newton_step = -gradient[dim]
                    / (weight_sums[dim] * (1.0 + coupling * off_center_weight) + 1e-6);
                velocity[dim] = if coupling > 0.0 {
                    momentum * velocity[dim] + step_size * newton_step
                } else {
                    newton_step
                };
            }
            space.add_step(track, velocity);
            if space.is_direct() {
                weights.copy_from_slice(&weight_sums[..space.picture_count]);
            } else {
                weights.fill(weight_sums[0]);
            }
        });
    }

    /// Sets the components of each track that the principal basis omits to their mean over the
    /// entry's pixels.
    fn restore_residuals(&self, palette: &mut TiedPalette) {
        let rects: Vec<Rect> = self
            .phases
            .iter()
            .flatten()
            .flatten()
            .map(|tile| tile.inner)
            .collect();
        let coordinates = rects.iter().flat_map(|rect| {
            rect.rows()
                .flat_map(|y| rect.columns().map(move |x| (x, y)))
        });
        let entries: Vec<u8> = coordinates
            .map(|(x, y)| self.assignments.get(x, y))
            .collect();
        let sums = parallel::map(&self.source.pictures, |picture| {
            let mut sums = [([0.0f32; 4], 0.0f32); 256];
            let mut entries = &entries[..];
            for row in rects.iter().flat_map(|&rect| picture.rows_in(rect)) {
                for (&pixel, &entry) in row.iter().zip(entries) {
                    let ((sum, count), color) = (&mut sums[entry as usize], to_channels(pixel));
                    *sum = std::array::from_fn(|c| sum[c] + color[c]);
                    *count += 1.0;
                }
                entries = &entries[row.len()..];
            }
            sums.to_vec()
        });
        let (mut current_point, mut mean_point) =
            (vec![0.0; self.space.stride], vec![0.0; self.space.stride]);
        palette.update_cells(|entry, track, weights| {
            let count = sums[0][entry].1;
            weights.fill(count);
            if count > 0.0 {
                self.space.project(track, &mut current_point);
                let means: Vec<Channels> = sums
                    .iter()
                    .map(|sums| sums[entry].0.map(|sum| sum / count))
                    .collect();
                self.space.project(&means, &mut mean_point);
                track.copy_from_slice(&means);
                super::subspace::add_scaled(&mut current_point, &mean_point, -1.0);
                self.space.add_step(track, &current_point);
            }
        });
    }

    /// Moves unused entries, such as one of two that rounded to the same colour, to the pixels with
    /// the largest error. Returns whether any moved.
    fn relocate_unused_entries(
        &self,
        palette: &mut TiedPalette,
        gradients: &GradientAccumulator,
        velocity: &mut [f32],
    ) -> bool {
        let stride = self.space.stride;
        let is_unused = |entry: usize| {
            gradients.weight_sums[entry * stride..][..stride]
                .iter()
                .all(|&weight_sums| weight_sums == 0.0)
        };
        let mut by_error: Vec<usize> = (0..palette.entry_count())
            .filter(|&entry| gradients.max_errors[entry] > 0.0)
            .collect();
        by_error.sort_by(|&a, &b| gradients.max_errors[b].total_cmp(&gradients.max_errors[a]));
        let mut destinations = vec![None; palette.entry_count()];
        for entry in (0..palette.entry_count())
            .filter(|&entry| is_unused(entry) && !palette.is_locked(entry))
        {
            let is_compatible =
                |&other: &usize| !palette.is_static(entry) || palette.is_static(other);
            destinations[entry] = by_error
                .iter()
                .position(is_compatible)
                .map(|index| by_error.remove(index));
        }
        if destinations.iter().all(Option::is_none) {
            return false;
        }
        palette.update_cells(|entry, track, weights| {
            weights.fill(1.0);
            if let Some(other) = destinations[entry] {
                track.fill([0.0; 4]);
                self.space.add_step(
                    track,
                    &gradients.max_error_points[other * stride..][..stride],
                );
                velocity[entry * stride..][..stride].fill(0.0);
            }
        });
        true
    }

    fn get_sweep_count(&self) -> usize {
        if self.options.dither == Dither::Auto {
            self.effort.sweep_count
        } else {
            1
        }
    }

    /// Assigns an entry to every pixel of the picture.
    pub fn assign_pixels(mut self, palette: &TiedPalette) -> Result<Bitmap> {
        let points = palette.project_entries(&self.space);
        let neighbors = NeighborLists::new(&points, &self.space, self.effort.neighbor_blocks);
        let search = EntrySearch::new(points, &self.space, neighbors);
        if self.is_full_coverage && self.options.dither != Dither::Ordered {
            // Training has done the other sweeps, unless every entry was locked.
            let is_trained = self.assignments.is_assigned();
            for _ in 0..if is_trained {
                1
            } else {
                self.get_sweep_count()
            } {
                self.sweep_training_tiles(&search, false);
            }
            return Ok(self.assignments.into_bitmap());
        }
        let (size, progress) = (self.source.size(), self.get_progress(false));
        self.phases.clear();
        self.assignments = AssignmentMap::new(size);
        let reader = TileReader {
            source: self.source,
            static_mask: self.static_mask,
            space: &self.space,
        };
        let context = SweepContext {
            level: crate::simd::get_level(),
            space: &self.space,
            search: &search,
            assignments: &self.assignments,
        };
        let phases = partition_picture(size, 192, if self.space.stride > 16 { 32 } else { 64 });
        let (tile_count, mut completed_count) = (phases.iter().map(Vec::len).sum::<usize>(), 0);
        for phase in phases {
            let phase_length = phase.len();
            parallel::try_map(
                phase.into_iter().zip(completed_count..),
                |(rect, tile_index)| {
                    progress.report(tile_index as f32 / tile_count as f32)?;
                    match self.options.dither {
                        Dither::Ordered => {
                            context.apply_ordered_dither(&reader.read_tile(rect, rect));
                        }
                        _ => context.sweep_tile(
                            &reader.read_tile(rect, add_halo(rect, size)),
                            self.get_sweep_count(),
                            None,
                        ),
                    }
                    Ok(())
                },
            )?;
            completed_count += phase_length;
        }
        Ok(self.assignments.into_bitmap())
    }
}
