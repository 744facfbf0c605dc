//! The search that allocates entries to ranges.
//!
//! It minimises squared error plus a penalty for each entry used. Each iteration proposes new
//! ranges from tracks with a large error, and other shapes for existing ranges, and accepts those
//! that lower the objective. The penalty falls while entries are unused and rises when none are,
//! which prunes the least useful ranges.

use super::samples::{
    CenteredColor, MAX_DISTANCE, NearestEntries, RangeCandidate, TrackSamples, to_centered,
};
use super::shape::RangeShape;
use super::solution::RangeLimits;
use crate::solve::gamut::Gamut;
use crate::solve::options::Options;
use crate::solve::source::Source;
use crate::solve::subspace::{add_scaled, dot};
use crate::{Result, parallel};
use fastrand::Rng;

/// Proposals in each iteration.
const PROPOSAL_COUNT: u64 = 24;
/// A range fitted to one track is noisy, so its first refit also includes tracks whose distance is
/// up to this factor above their current one.
const INITIAL_DISTANCE_SLACK: f32 = 1.3;

/// The current ranges, and the assignment of the sampled tracks to them.
struct SearchState<'a> {
    samples: &'a TrackSamples,
    candidates: Vec<RangeCandidate<'a>>,
    nearest: Vec<NearestEntries>,
    /// For each track: its nearest range, its distance from that, and from the second nearest.
    assignments: Vec<u16>,
    best_distances: Vec<f32>,
    second_distances: Vec<f32>,
}

/// A range to add, optionally replacing another.
struct Proposal<'a> {
    replaced_index: Option<usize>,
    candidate: RangeCandidate<'a>,
    nearest: NearestEntries,
    net_gain: f32,
}

/// The limits and the entry penalty of one iteration.
#[derive(Clone, Copy)]
struct SearchParameters<'a> {
    /// Sorted by length; the first has length 1.
    shapes: &'a [RangeShape],
    max_entries: usize,
    max_ranges: usize,
    entry_penalty: f32,
    /// The number of shapes that each proposal evaluates.
    shapes_per_proposal: usize,
}

/// The best ranges found, with their colours on the gamut. `shapes[0]` must have length 1.
pub(super) fn search_ranges<'a>(
    source: &Source,
    shapes: &'a [RangeShape],
    limits: &RangeLimits,
    options: &Options,
) -> Result<Vec<RangeCandidate<'a>>> {
    let effort = options.effort as usize;
    let samples = TrackSamples::sample(source, 375 + 475 * effort);
    let create_static = |color, is_locked| RangeCandidate {
        shape: &shapes[0],
        cells: vec![color],
        is_locked,
    };
    let mut candidates = vec![create_static([0.0; 4], false)];
    let locks = limits
        .constraints
        .locked_entries()
        .map(|(_, color)| color)
        .filter(|color| source.has_alpha || color.a == 255);
    candidates.extend(locks.map(|color| create_static(to_centered(color), true)));
    let mut state = SearchState::new(&samples, candidates);
    state.refit_ranges(None);
    // Start with one animated range, which is never removed. With few entries, static entries would
    // otherwise always lower the error more.
    let first_shape = shapes
        .get(1)
        .filter(|shape| shape.length < limits.constraints.free_count() && limits.max_ranges > 0);
    if let (Some(shape), Some(track)) = (first_shape, samples.find_max_motion_track()) {
        state
            .candidates
            .push(RangeCandidate::from_track(track, shape));
        state = SearchState::new(&samples, state.candidates);
    }
    let mut parameters = SearchParameters {
        shapes,
        max_entries: limits.constraints.free_count(),
        max_ranges: limits.max_ranges,
        entry_penalty: state.compute_error() / 60.0,
        shapes_per_proposal: (effort + 1).min(4),
    };
    let iteration_count = 14 + effort * effort;
    let (mut min_error, mut best_candidates) = (f32::MAX, Vec::new());
    for iteration in 0..iteration_count {
        options
            .progress
            .report(iteration as f32 / iteration_count as f32)?;
        let is_final = iteration_count - iteration <= 2;
        if iteration_count - iteration == 2 && min_error < state.compute_error() {
            state = SearchState::new(&samples, best_candidates.clone());
        }
        // Unused entries have no value at the end, so the last iterations lower the penalty.
        let iteration_parameters = SearchParameters {
            entry_penalty: if is_final {
                parameters.entry_penalty * 0.2 / (3 + iteration - iteration_count).pow(3) as f32
            } else {
                parameters.entry_penalty
            },
            ..parameters
        };
        let mut proposals: Vec<Proposal> = parallel::map(0..PROPOSAL_COUNT, |i| {
            state.propose_range(
                iteration_parameters,
                &mut Rng::with_seed(iteration as u64 * 1000 + i).fork(),
            )
        })
        .into_iter()
        .flatten()
        .collect();
        proposals.sort_by(|a, b| b.net_gain.total_cmp(&a.net_gain));
        state.accept_proposals(proposals, iteration_parameters);
        state.refit_ranges(None);
        if state.compute_error() < min_error {
            (min_error, best_candidates) = (state.compute_error(), state.candidates.clone());
        }
        if state.compute_error() == 0.0 {
            break;
        }
        let unused_fraction = 1.0 - state.count_entries() as f32 / parameters.max_entries as f32;
        parameters.entry_penalty *= if unused_fraction > 0.04 {
            1.0 - (0.05 + unused_fraction * 0.6).min(0.6)
        } else {
            1.1
        };
        if !is_final {
            state.prune_ranges(parameters.entry_penalty);
        }
    }
    let final_samples = TrackSamples::sample(source, 2500 * effort);
    let mut state = SearchState::new(&final_samples, best_candidates);
    for _ in 0..2 {
        state.refit_ranges(None);
    }
    for _ in 0..2 {
        state.refit_ranges(Some(limits.constraints.gamut()));
    }
    // Static entries first: their distances are cheap, and let the ranges skip more blocks.
    let mut candidates: Vec<RangeCandidate> = (state.candidates.into_iter())
        .map(|candidate| RangeCandidate {
            shape: &shapes[shapes
                .iter()
                .position(|shape| shape == candidate.shape)
                .unwrap_or(0)],
            cells: candidate.cells,
            is_locked: candidate.is_locked,
        })
        .collect();
    candidates.sort_by_key(|candidate| candidate.cells.len());
    Ok(candidates)
}

impl<'a> SearchState<'a> {
    fn new(samples: &'a TrackSamples, candidates: Vec<RangeCandidate<'a>>) -> Self {
        let max_distances = vec![MAX_DISTANCE; samples.padded_len()];
        let nearest = parallel::map(&candidates, |candidate| {
            samples.find_nearest_entries(candidate, &max_distances)
        });
        let mut state = Self {
            samples,
            candidates,
            nearest,
            assignments: vec![0; max_distances.len()],
            best_distances: max_distances.clone(),
            second_distances: max_distances,
        };
        state.assign_tracks();
        state
    }

    fn assign_tracks(&mut self) {
        self.best_distances.fill(MAX_DISTANCE);
        self.second_distances.fill(MAX_DISTANCE);
        for index in 0..self.nearest.len() {
            self.update_assignments(index);
        }
    }

    fn update_assignments(&mut self, range_index: usize) {
        let assignment_rows = self
            .best_distances
            .iter_mut()
            .zip(&mut self.second_distances)
            .zip(&mut self.assignments);
        for (((best_distances, second_distances), assignment), &distance) in
            assignment_rows.zip(&self.nearest[range_index].distances)
        {
            let is_nearer = distance < *best_distances;
            let larger = if is_nearer { *best_distances } else { distance };
            *second_distances = if larger < *second_distances {
                larger
            } else {
                *second_distances
            };
            *assignment = if is_nearer {
                range_index as u16
            } else {
                *assignment
            };
            *best_distances = if is_nearer { distance } else { *best_distances };
        }
    }

    fn compute_error(&self) -> f32 {
        dot(
            &self.best_distances[..self.samples.weights.len()],
            &self.samples.weights,
        )
    }

    fn count_entries(&self) -> usize {
        self.candidates
            .iter()
            .filter(|candidate| !candidate.is_locked)
            .map(|candidate| candidate.cells.len())
            .sum()
    }

    fn count_ranges(&self) -> usize {
        self.candidates
            .iter()
            .filter(|candidate| candidate.cells.len() > 1)
            .count()
    }

    fn is_last_range(&self, range_index: usize) -> bool {
        self.candidates[range_index].cells.len() > 1 && self.count_ranges() == 1
    }

    /// One k-means step: refits every range to its tracks, and reassigns the tracks.
    fn refit_ranges(&mut self, gamut: Option<&Gamut>) {
        let Self {
            samples,
            assignments,
            second_distances,
            ..
        } = &*self;
        let distance_limits: Vec<f32> = second_distances
            .iter()
            .map(|distance| distance * 1.3)
            .collect();
        let refitted = parallel::map(
            self.candidates.iter().zip(&self.nearest).zip(0..),
            |((candidate, nearest), range_index)| {
                let mut candidate = candidate.clone();
                samples.refit_range(&mut candidate, nearest, |index| {
                    assignments[index] == range_index
                });
                if let Some(gamut) = gamut {
                    candidate.cells = candidate
                        .round_colors(gamut)
                        .into_iter()
                        .map(to_centered)
                        .collect();
                }
                (
                    samples.find_nearest_entries(&candidate, &distance_limits),
                    candidate,
                )
            },
        );
        (self.nearest, self.candidates) = refitted.into_iter().unzip();
        self.assign_tracks();
    }

    /// Each track's distance if the range `range_index` were removed.
    fn get_distances_without(&self, range_index: Option<usize>) -> Vec<f32> {
        let range_index = range_index.map_or(u16::MAX, |range_index| range_index as u16);
        let assignment_rows = self
            .assignments
            .iter()
            .zip(self.best_distances.iter().zip(&self.second_distances));
        assignment_rows
            .map(|(&assignment, (&best_distances, &second_distances))| {
                if assignment == range_index {
                    second_distances
                } else {
                    best_distances
                }
            })
            .collect()
    }

    /// The error reduction from a new range; `fallback` holds the distances to the other ranges.
    fn compute_gain(&self, fallback: &[f32], nearest: &NearestEntries) -> f32 {
        let pairs = fallback
            .iter()
            .zip(&nearest.distances)
            .zip(&self.best_distances);
        let gains: Vec<f32> = pairs
            .map(|((&fallback, &new), best_distances)| {
                best_distances - if new < fallback { new } else { fallback }
            })
            .collect();
        dot(&gains[..self.samples.weights.len()], &self.samples.weights)
    }

    /// The maximum length of a new range, which optionally replaces another.
    fn get_max_length(&self, replaced_index: Option<usize>, parameters: SearchParameters) -> usize {
        let released_entries =
            replaced_index.map_or(0, |range_index| self.candidates[range_index].cells.len());
        let range_count = self.count_ranges() - usize::from(released_entries > 1);
        let free_count = parameters.max_entries + released_entries - self.count_entries();
        if range_count < parameters.max_ranges {
            free_count
        } else {
            free_count.min(1)
        }
    }

    /// A random track of one range or of all, with probability proportional to its error.
    fn sample_track(&self, range_index: Option<usize>, rng: &mut Rng) -> usize {
        let get_error = |index: usize| {
            if range_index.is_none_or(|range_index| self.assignments[index] as usize == range_index)
            {
                self.best_distances[index] * self.samples.weights[index]
            } else {
                0.0
            }
        };
        let indices = 0..self.samples.weights.len();
        let mut remaining = rng.f32() * indices.clone().map(get_error).sum::<f32>();
        indices
            .into_iter()
            .find(|&index| {
                remaining -= get_error(index);
                remaining < 0.0
            })
            .unwrap_or(0)
    }

    fn propose_range(
        &self,
        parameters: SearchParameters<'a>,
        rng: &mut Rng,
    ) -> Option<Proposal<'a>> {
        let used_fraction = self.count_entries() as f32 / parameters.max_entries as f32;
        let should_replace = rng.f32()
            < if self.get_max_length(None, parameters) == 0 {
                1.0
            } else {
                0.25 + 0.3 * used_fraction
            };
        // Range 0 keeps length 1, for the static pixels.
        let replaced_index = should_replace
            .then(|| self.assignments[self.sample_track(None, rng)] as usize)
            .filter(|&range_index| range_index > 0 && !self.candidates[range_index].is_locked);
        let seed_track = match replaced_index {
            Some(range_index)
                if self.candidates[range_index].cells.len() > 1 && rng.f32() < 0.5 =>
            {
                self.candidates[range_index].get_track(0)
            }
            _ => self
                .samples
                .get_track(self.sample_track(replaced_index.filter(|_| rng.f32() < 0.7), rng))
                .to_vec(),
        };
        let fallback = self.get_distances_without(replaced_index);
        let released_entries =
            replaced_index.map_or(0, |range_index| self.candidates[range_index].cells.len());
        let mut shapes = select_shapes(
            &seed_track,
            parameters.shapes,
            self.get_max_length(replaced_index, parameters),
        );
        rng.shuffle(shapes.get_mut(1..)?);
        let refit_proposal = |proposal: &mut Proposal<'a>| {
            let Proposal {
                candidate, nearest, ..
            } = proposal;
            self.samples.refit_range(candidate, nearest, |index| {
                nearest.distances[index] < fallback[index]
            });
            *nearest = self.samples.find_nearest_entries(candidate, &fallback);
            proposal.net_gain = self.compute_gain(&fallback, nearest)
                - parameters.entry_penalty
                    * (candidate.cells.len() as f32 - released_entries as f32);
        };
        let proposals = shapes
            .into_iter()
            .take(parameters.shapes_per_proposal)
            .map(|shape| {
                let candidate = RangeCandidate::from_track(&seed_track, shape);
                let relaxed_limits: Vec<f32> = fallback
                    .iter()
                    .map(|distance| distance * INITIAL_DISTANCE_SLACK)
                    .collect();
                let mut proposal = Proposal {
                    replaced_index,
                    nearest: self
                        .samples
                        .find_nearest_entries(&candidate, &relaxed_limits),
                    candidate,
                    net_gain: 0.0,
                };
                proposal
                    .nearest
                    .distances
                    .iter_mut()
                    .for_each(|distance| *distance /= INITIAL_DISTANCE_SLACK);
                refit_proposal(&mut proposal);
                proposal
            });
        let mut proposal = proposals.max_by(|a, b| a.net_gain.total_cmp(&b.net_gain))?;
        refit_proposal(&mut proposal);
        refit_proposal(&mut proposal);
        (proposal.net_gain > 0.0).then_some(proposal)
    }

    /// Applies, in order, the proposals that still lower the objective.
    fn accept_proposals(&mut self, proposals: Vec<Proposal<'a>>, parameters: SearchParameters) {
        let mut replaced_indices = Vec::new();
        for Proposal {
            replaced_index,
            candidate,
            nearest,
            ..
        } in proposals
        {
            let released_entries =
                replaced_index.map_or(0, |range_index| self.candidates[range_index].cells.len());
            let cost =
                parameters.entry_penalty * (candidate.cells.len() as f32 - released_entries as f32);
            if replaced_indices.contains(&replaced_index)
                || candidate.cells.len() == 1
                    && replaced_index.is_some_and(|range_index| self.is_last_range(range_index))
                || candidate.cells.len() > self.get_max_length(replaced_index, parameters)
                || self.compute_gain(&self.get_distances_without(replaced_index), &nearest) <= cost
            {
                continue;
            }
            if let Some(range_index) = replaced_index {
                (self.candidates[range_index], self.nearest[range_index]) = (candidate, nearest);
                replaced_indices.push(replaced_index);
                self.assign_tracks();
            } else {
                self.candidates.push(candidate);
                self.nearest.push(nearest);
                self.update_assignments(self.candidates.len() - 1);
            }
        }
    }

    /// Removes the ranges whose error reduction per entry is below `entry_penalty`, lowest first.
    fn prune_ranges(&mut self, entry_penalty: f32) {
        loop {
            let mut losses = vec![0.0; self.candidates.len()];
            for (index, weight) in self.samples.weights.iter().enumerate() {
                losses[self.assignments[index] as usize] +=
                    weight * (self.second_distances[index] - self.best_distances[index]);
            }
            let get_loss_per_entry = |range_index: usize| {
                losses[range_index] / self.candidates[range_index].cells.len() as f32
            };
            let min_loss_index = (1..self.candidates.len())
                .filter(|&range_index| {
                    !self.candidates[range_index].is_locked && !self.is_last_range(range_index)
                })
                .min_by(|&a, &b| get_loss_per_entry(a).total_cmp(&get_loss_per_entry(b)));
            let Some(range_index) = min_loss_index
                .filter(|&range_index| get_loss_per_entry(range_index) < entry_penalty)
            else {
                return;
            };
            self.candidates.remove(range_index);
            self.nearest.remove(range_index);
            self.assign_tracks();
        }
    }
}

/// The shapes of up to `max_length` entries that fit `track` clearly better than any shorter one.
fn select_shapes<'a>(
    track: &[CenteredColor],
    shapes: &'a [RangeShape],
    max_length: usize,
) -> Vec<&'a RangeShape> {
    let mut min_residual = f32::MAX;
    let mut selected = Vec::new();
    let mut sums = Vec::new();
    let energy: f32 = track.as_flattened().iter().map(|v| v * v).sum();
    for same_length in shapes
        .chunk_by(|a, b| a.length == b.length)
        .take_while(|shapes| shapes[0].length <= max_length)
    {
        let residuals = same_length.iter().map(|shape| {
            sums.clear();
            sums.resize(shape.length, ([0.0; 4], 0.0));
            for (&shift, value) in shape.shifts.iter().zip(track) {
                let (sum, count) = &mut sums[shift as usize];
                add_scaled(sum, value, 1.0);
                *count += 1.0f32;
            }
            let explained_energy: f32 = sums
                .iter()
                .map(|(sum, count)| sum.iter().map(|v| v * v).sum::<f32>() / count.max(1.0))
                .sum();
            (energy - explained_energy, shape)
        });
        if let Some((residual, shape)) = residuals
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|candidate| candidate.0 < 0.85 * min_residual - 4.0)
        {
            min_residual = residual;
            selected.push(shape);
        }
    }
    selected
}
