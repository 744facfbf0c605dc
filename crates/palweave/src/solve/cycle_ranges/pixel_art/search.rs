//! The selection of ranges for a drawn loop.
//!
//! Candidates are the tracks of pixels that have an error. They are added greedily by cost
//! reduction per entry, and refitted to the pixels that use them. Each further iteration removes
//! some of the least useful ranges and fills the entries again.

use super::costs::{CostBlock, CostModel, IndexedRange, LANE_COUNT, MAX_COST};
use crate::solve::cycle_ranges::shape::RangeShape;
use crate::solve::options::Options;
use crate::{Result, parallel};
use fastrand::Rng;
use fearless_simd::dispatch;
use rustc_hash::FxHashSet;

/// The cost additions that evaluate the new candidates of one iteration.
const ADDITIONS_PER_ITERATION: usize = 1 << 26;
/// The bounds of the number of tracks that yield candidates in one iteration.
const MIN_SEED_COUNT: usize = 4;
const MAX_SEED_COUNT: usize = 128;

/// Weighted pixels and their costs.
pub(super) struct PixelSamples<'a> {
    model: &'a CostModel<'a>,
    offsets: Vec<usize>,
    /// Padded with zeros to whole blocks.
    weights: Vec<f32>,
    blocks: Vec<CostBlock>,
}

/// A range, and each sample's cheapest entry in it.
#[derive(Clone)]
struct Candidate<'a> {
    range: IndexedRange<'a>,
    costs: Vec<u16>,
    entries: Vec<u16>,
}

/// The entries and ranges that the search may add to its fixed ranges.
#[derive(Clone, Copy)]
pub(super) struct SearchLimits {
    pub max_entries: usize,
    pub max_ranges: usize,
}

impl<'a> PixelSamples<'a> {
    /// `pixels` are `(offset, weight)` pairs.
    pub fn new(model: &'a CostModel<'a>, pixels: Vec<(usize, f32)>) -> Self {
        let (offsets, mut weights): (Vec<_>, Vec<_>) = pixels.into_iter().unzip();
        weights.resize(offsets.len().next_multiple_of(LANE_COUNT), 0.0);
        let blocks = parallel::map(offsets.chunks(LANE_COUNT), |chunk| model.build_block(chunk));
        Self {
            model,
            offsets,
            weights,
            blocks,
        }
    }

    fn evaluate_range<'s>(&self, range: IndexedRange<'s>) -> Candidate<'s> {
        let rows = range.list_rows(self.model.source.colors.len());
        let (mut costs, mut entries) = (Vec::new(), Vec::new());
        for block in &self.blocks {
            let [block_costs, block_entries] = block.find_cheapest_entries(&rows);
            costs.extend(block_costs);
            entries.extend(block_entries);
        }
        Candidate {
            range,
            costs,
            entries,
        }
    }

    /// The range of `shape` with the lowest cost for `members`, which are `(sample, entry)` pairs,
    /// and that cost.
    fn fit_range<'s>(
        &self,
        shape: &'s RangeShape,
        members: impl Iterator<Item = (usize, usize)>,
    ) -> (IndexedRange<'s>, f32) {
        let color_count = self.model.source.colors.len();
        let mut sums = vec![0.0f32; shape.length * color_count];
        for (sample, entry) in members {
            let (lane, weight) = (sample % LANE_COUNT, self.weights[sample]);
            let frames = self.blocks[sample / LANE_COUNT]
                .rows
                .chunks_exact(color_count);
            for (cell, rows) in shape.get_cells(entry).zip(frames) {
                for (sum, row) in sums[cell * color_count..].iter_mut().zip(rows) {
                    *sum += weight * f32::from(row[lane]);
                }
            }
        }
        let minima = sums.chunks(color_count).filter_map(|sums| {
            let costs = (0..=u8::MAX).zip(sums.iter().copied());
            costs.min_by(|a, b| a.1.total_cmp(&b.1))
        });
        let (cells, costs): (Vec<u8>, Vec<f32>) = minima.unzip();
        (IndexedRange { shape, cells }, costs.iter().sum())
    }

    /// `candidate`, fitted to the samples for which `is_member` is true.
    fn refit_candidate<'s>(
        &self,
        candidate: &Candidate<'s>,
        is_member: impl Fn(usize) -> bool,
    ) -> Option<Candidate<'s>> {
        let mut members = (0..self.offsets.len())
            .filter(|&sample| is_member(sample))
            .map(|sample| (sample, candidate.entries[sample] as usize))
            .peekable();
        members.peek()?;
        let (range, _) = self.fit_range(candidate.range.shape, members);
        (range != candidate.range).then(|| self.evaluate_range(range))
    }

    /// The weighted sum of the amounts by which `costs` exceed `lower_costs`.
    fn sum_excess(&self, costs: &[u16], lower_costs: &[u16]) -> f32 {
        let mut sums = [0.0f32; LANE_COUNT];
        let blocks = (costs.as_chunks::<LANE_COUNT>().0.iter())
            .zip(lower_costs.as_chunks::<LANE_COUNT>().0)
            .zip(self.weights.as_chunks::<LANE_COUNT>().0);
        dispatch!(crate::simd::get_level(), _ => for ((costs, lower_costs), weights) in blocks {
            for lane in 0..LANE_COUNT {
                sums[lane] += weights[lane] * f32::from(costs[lane].saturating_sub(lower_costs[lane]));
            }
        });
        sums.iter().sum()
    }
}

/// The selected ranges, and the assignment of the samples to them.
#[derive(Clone)]
struct Selection<'a, 's> {
    samples: &'a PixelSamples<'a>,
    /// The first `fixed_count` are never changed, and count towards no limit.
    candidates: Vec<Candidate<'s>>,
    fixed_count: usize,
    /// For each sample: its cheapest range, its cost there, and in the second cheapest.
    assignments: Vec<u16>,
    best_costs: Vec<u16>,
    second_costs: Vec<u16>,
}

impl<'s> Selection<'_, 's> {
    fn assign_samples(&mut self) {
        self.best_costs.fill(MAX_COST);
        self.second_costs.fill(MAX_COST);
        (0..self.candidates.len()).for_each(|index| self.update_assignments(index));
    }

    fn update_assignments(&mut self, index: usize) {
        let rows = (self.best_costs.iter_mut().zip(&mut self.second_costs)).zip(
            self.assignments
                .iter_mut()
                .zip(&self.candidates[index].costs),
        );
        for ((best, second), (assignment, &cost)) in rows {
            *assignment = if cost < *best {
                index as u16
            } else {
                *assignment
            };
            *second = cost.max(*best).min(*second);
            *best = cost.min(*best);
        }
    }

    fn compute_cost(&self) -> f32 {
        (self.samples).sum_excess(&self.best_costs, &vec![0; self.best_costs.len()])
    }

    /// What `limits` leave after the selected ranges.
    fn get_remaining(&self, limits: SearchLimits) -> SearchLimits {
        let ranges = self.candidates[self.fixed_count..].iter().map(|c| &c.range);
        SearchLimits {
            max_entries: limits.max_entries - ranges.clone().map(|r| r.cells.len()).sum::<usize>(),
            max_ranges: limits.max_ranges - ranges.filter(|range| range.is_animated()).count(),
        }
    }

    /// New candidates from up to `seed_count` distinct tracks, drawn in proportion to their cost.
    fn propose_candidates(
        &self,
        shapes: &'s [RangeShape],
        seed_count: usize,
        rng: &mut Rng,
    ) -> Vec<Candidate<'s>> {
        let (samples, source) = (self.samples, self.samples.model.source);
        let mut keys = (0..samples.offsets.len())
            .filter_map(|sample| {
                let cost = samples.weights[sample] * f32::from(self.best_costs[sample]);
                (cost > 0.0 && !source.is_static(samples.offsets[sample]))
                    .then(|| (rng.f32() / cost, sample))
            })
            .collect::<Vec<_>>();
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut seen_tracks = FxHashSet::default();
        let seeds = (keys.into_iter().map(|(_, sample)| sample))
            .filter(|&sample| seen_tracks.insert(source.get_track(samples.offsets[sample])))
            .take(seed_count);
        let proposals = parallel::map(seeds.collect::<Vec<_>>(), |seed| {
            let mut min_cost = f32::MAX;
            let fits = shapes
                .chunk_by(|a, b| a.length == b.length)
                .filter_map(|shapes| {
                    let fits = (shapes.iter())
                        .map(|shape| samples.fit_range(shape, [(seed, 0)].into_iter()));
                    let (range, cost) = fits.min_by(|a, b| a.1.total_cmp(&b.1))?;
                    // A longer range must fit clearly better than every shorter one.
                    (cost < 0.8 * min_cost).then(|| {
                        min_cost = cost;
                        range
                    })
                });
            let mut candidates = Vec::new();
            for range in fits.filter(IndexedRange::is_animated) {
                let candidate = samples.evaluate_range(range);
                let is_member = |sample: usize| candidate.costs[sample] < self.best_costs[sample];
                candidates.extend(samples.refit_candidate(&candidate, is_member));
                candidates.push(candidate);
            }
            candidates
        });
        proposals.into_iter().flatten().collect()
    }

    /// Adds the candidates of `pool` with the largest cost reduction per entry while any fits.
    fn add_candidates(&mut self, pool: &[&Candidate<'s>], limits: SearchLimits) {
        // Gains only fall as ranges are added, so an old gain is an upper bound.
        let mut gains = vec![(f32::MAX, usize::MAX); pool.len()];
        loop {
            let remaining = self.get_remaining(limits);
            // With few ranges allowed, a short one leaves entries that nothing else can use.
            let min_charge = (remaining.max_entries / remaining.max_ranges.max(1)).max(1);
            let find_best = |gains: &[(f32, usize)], is_animated: Option<bool>| {
                let scores = pool
                    .iter()
                    .zip(gains)
                    .enumerate()
                    .filter_map(|(index, (c, gain))| {
                        let (range, length) = (&c.range, c.range.cells.len());
                        let fits = length <= remaining.max_entries
                            && (remaining.max_ranges > 0 || !range.is_animated())
                            && is_animated.is_none_or(|expected| range.is_animated() == expected);
                        let charge = if length > 1 {
                            length.max(min_charge)
                        } else {
                            1
                        };
                        (fits && gain.0 > 0.0).then(|| (index, gain.0 / charge as f32))
                    });
                scores
                    .max_by(|a, b| a.1.total_cmp(&b.1))
                    .map(|(index, _)| index)
            };
            // Static pixels need a static entry. After it comes one range, since with few entries
            // more static ones would always lower the cost more.
            let has_static = self.candidates.iter().any(|c| !c.range.is_animated());
            let required_kind =
                (!has_static || remaining.max_ranges == limits.max_ranges).then_some(has_static);
            let revision = self.candidates.len();
            let index = loop {
                let best = find_best(&gains, required_kind).or_else(|| find_best(&gains, None));
                let Some(index) = best else { return };
                if gains[index].1 == revision {
                    break index;
                }
                let gain = self
                    .samples
                    .sum_excess(&self.best_costs, &pool[index].costs);
                gains[index] = (gain, revision);
            };
            self.candidates.push(pool[index].clone());
            self.update_assignments(revision);
        }
    }

    /// One k-medians step: refits every range to its samples, and reassigns the samples.
    fn refit_candidates(&mut self) {
        let refitted = parallel::map(self.fixed_count..self.candidates.len(), |index| {
            let is_member = |sample: usize| self.assignments[sample] as usize == index;
            self.samples
                .refit_candidate(&self.candidates[index], is_member)
        });
        for (candidate, refitted) in self.candidates[self.fixed_count..].iter_mut().zip(refitted) {
            if let Some(refitted) = refitted {
                *candidate = refitted;
            }
        }
        self.assign_samples();
    }

    /// Removes ranges of at least `entry_count` entries in all, those with the lowest loss per
    /// entry first. The losses are perturbed, so that iterations differ.
    fn remove_candidates(&mut self, entry_count: usize, rng: &mut Rng) -> Vec<Candidate<'s>> {
        let (mut removed, mut removed_count) = (Vec::new(), 0);
        while removed_count < entry_count {
            let mut losses = vec![0.0; self.candidates.len()];
            for (sample, weight) in self.samples.weights.iter().enumerate() {
                let loss = self.second_costs[sample] - self.best_costs[sample];
                losses[self.assignments[sample] as usize] += weight * f32::from(loss);
            }
            let scores = (self.fixed_count..losses.len()).map(|index| {
                let length = self.candidates[index].range.cells.len();
                (index, losses[index] * (0.5 + rng.f32()) / length as f32)
            });
            let Some((index, _)) = scores.min_by(|a, b| a.1.total_cmp(&b.1)) else {
                break;
            };
            removed_count += self.candidates[index].range.cells.len();
            removed.push(self.candidates.remove(index));
            self.assign_samples();
        }
        removed
    }
}

/// Static entries for `fixed_colors`, followed by the best ranges found within `limits`.
/// `shapes` are sorted by length, and the first has length 1.
pub(super) fn select_ranges<'s>(
    samples: &PixelSamples,
    shapes: &'s [RangeShape],
    fixed_colors: &[u8],
    limits: SearchLimits,
    options: &Options,
) -> Result<Vec<IndexedRange<'s>>> {
    let source = samples.model.source;
    let static_candidates = parallel::map(0..source.colors.len(), |color| {
        samples.evaluate_range(IndexedRange {
            shape: &shapes[0],
            cells: vec![color as u8],
        })
    });
    let sample_count = samples.weights.len();
    let mut best = Selection {
        samples,
        candidates: (fixed_colors.iter())
            .map(|&color| static_candidates[color as usize].clone())
            .collect::<Vec<_>>(),
        fixed_count: fixed_colors.len(),
        assignments: vec![0; sample_count],
        best_costs: vec![MAX_COST; sample_count],
        second_costs: vec![MAX_COST; sample_count],
    };
    best.assign_samples();

    let max_length = shapes[shapes.len() - 1].length;
    let additions_per_seed = 4 * sample_count * source.frame_count * max_length;
    let seed_count =
        (ADDITIONS_PER_ITERATION / additions_per_seed).clamp(MIN_SEED_COUNT, MAX_SEED_COUNT);
    let iteration_count = 2 + 2 * options.effort as usize;
    let mut rng = Rng::with_seed(1);
    for iteration in 0..iteration_count {
        (options.progress).report(iteration as f32 / iteration_count as f32)?;
        let mut selection = best.clone();
        let used_count = limits.max_entries - best.get_remaining(limits).max_entries;
        let removed_count = used_count.div_ceil([2, 4, 8][iteration % 3]);
        let mut pool = selection.remove_candidates(removed_count, &mut rng);
        pool.extend(selection.propose_candidates(shapes, seed_count, &mut rng));
        selection.add_candidates(
            &pool.iter().chain(&static_candidates).collect::<Vec<_>>(),
            limits,
        );
        selection.refit_candidates();
        if iteration == 0 || selection.compute_cost() < best.compute_cost() {
            best = selection;
        }
        if best.compute_cost() == 0.0 {
            break;
        }
    }
    Ok(best.candidates.into_iter().map(|c| c.range).collect())
}
