//! Nearest-entry search, with weights that differ for each pixel.

use super::aligned::{AlignedFloats, CacheLine};
use super::space::TrackSpace;
use crate::parallel;
use fearless_simd::{dispatch, f32x16, prelude::*, u32x16};

/// Entries compared at once.
const BLOCK_SIZE: usize = 16;

/// A pixel searches only an entry's neighbour list if its squared distance to that entry is below
/// this fraction of the squared distance to the first entry outside the list.
const LIST_RADIUS_FACTOR: f32 = 0.5;

/// Entries laid out for searching: all of them, and for each a short list of its neighbours.
pub(super) struct EntrySearch {
    /// Each entry's point.
    pub points: AlignedFloats,
    dim_count: usize,
    /// Blocks of one line of entry indices followed by one line for each coordinate.
    all_entries: Vec<CacheLine>,
    lists: Vec<CacheLine>,
    /// Lines in one list.
    lines_per_list: usize,
    neighbors: NeighborLists,
}

/// The nearest entries of each entry. They change slowly, so several iterations reuse them.
#[derive(Clone, Default)]
pub(super) struct NeighborLists {
    lists: Vec<Vec<u8>>,
    /// For each entry, the squared distance within which only its list is searched.
    squared_radius: Vec<f32>,
}

impl NeighborLists {
    /// Lists of `block_count` blocks each; empty if a list would hold all entries.
    pub fn new(points: &[f32], space: &TrackSpace, block_count: usize) -> Self {
        let entry_count = points.len() / space.stride;
        if entry_count <= block_count * BLOCK_SIZE {
            return Self::default();
        }
        let all_entries = build_lines(
            points,
            space,
            &(0..=(entry_count - 1) as u8).collect::<Vec<_>>(),
        );
        let scales = space.get_scales();
        let chunk_lists = parallel::map(points.chunks(32 * space.stride), |points| {
            let nearest = points.chunks_exact(space.stride).map(|point| {
                let offsets: Vec<f32> = point.iter().zip(&scales).map(|(v, scale)| -v * scale).collect();
                let mut keys = Vec::with_capacity(256);
                dispatch!(crate::simd::get_level(), simd => {
                    for block in all_entries.chunks_exact(space.dim_count + 1) {
                        keys.extend(compute_costs(simd, block, &scales, &offsets).to_array().map(f32::to_bits));
                    }
                });
                keys.truncate(entry_count);
                let (list, first_excluded, _) = keys.select_nth_unstable(block_count * BLOCK_SIZE);
                (list.iter().map(|&key| key as u8).collect::<Vec<_>>(), f32::from_bits(*first_excluded) * LIST_RADIUS_FACTOR)
            });
            nearest.collect::<Vec<_>>()
        });
        let (lists, squared_radius) = chunk_lists.into_iter().flatten().unzip();
        Self {
            lists,
            squared_radius,
        }
    }
}

fn build_lines(points: &[f32], space: &TrackSpace, entries: &[u8]) -> Vec<CacheLine> {
    let mut lines = Vec::new();
    append_lines(&mut lines, points, space, entries);
    lines
}

fn append_lines(lines: &mut Vec<CacheLine>, points: &[f32], space: &TrackSpace, entries: &[u8]) {
    for block in entries.chunks(BLOCK_SIZE) {
        let start = lines.len();
        lines.resize(start + space.dim_count + 1, CacheLine([0.0; BLOCK_SIZE]));
        let (indices, coordinates) = lines[start..].split_at_mut(1);
        for lane in 0..BLOCK_SIZE {
            // A short block repeats its last entry.
            let entry = block[lane.min(block.len() - 1)];
            indices[0].0[lane] = f32::from_bits(entry.into());
            for (line, &value) in coordinates
                .iter_mut()
                .zip(&points[entry as usize * space.stride..])
            {
                line.0[lane] = value;
            }
        }
    }
}

/// The sum over coordinates of `(weight * entry + offset)^2`, with the entry's index in the low
/// byte. The minimum then identifies the nearest entry, and ties go to the lower index.
#[inline(always)]
fn compute_costs<S: Simd>(
    simd: S,
    block: &[CacheLine],
    weights: &[f32],
    offsets: &[f32],
) -> f32x16<S> {
    // A positive start avoids denormal keys.
    let mut sum = f32x16::splat(simd, 1e-3);
    for ((line, &weight), &offset) in block[1..].iter().zip(weights).zip(offsets) {
        let error = f32x16::from_slice(simd, &line.0).mul_add(weight, offset);
        sum = error.mul_add(error, sum);
    }
    let indices: u32x16<S> = f32x16::from_slice(simd, &block[0].0).bitcast();
    (sum.bitcast::<u32x16<S>>() & !255 | indices).bitcast()
}

impl EntrySearch {
    pub fn new(points: AlignedFloats, space: &TrackSpace, neighbors: NeighborLists) -> Self {
        let entry_count = points.len() / space.stride;
        let all_entries = build_lines(
            &points,
            space,
            &(0..=(entry_count - 1) as u8).collect::<Vec<_>>(),
        );
        let mut lists = Vec::with_capacity(
            neighbors
                .lists
                .iter()
                .map(|list| list.len() / BLOCK_SIZE * (space.dim_count + 1))
                .sum(),
        );
        for list in &neighbors.lists {
            append_lines(&mut lists, &points, space, list);
        }
        Self {
            points,
            dim_count: space.dim_count,
            all_entries,
            lines_per_list: lists.len() / entry_count,
            lists,
            neighbors,
        }
    }

    pub fn into_neighbors(self) -> NeighborLists {
        self.neighbors
    }

    pub fn dim_count(&self) -> usize {
        self.dim_count
    }

    /// The entries to search for a pixel at squared `distance` from `entry`.
    #[inline(always)]
    pub fn get_candidates(&self, entry: usize, distance: f32) -> Candidates<'_> {
        match self.neighbors.squared_radius.get(entry) {
            Some(&squared_radius) if distance < squared_radius => {
                Candidates(&self.lists[entry * self.lines_per_list..][..self.lines_per_list])
            }
            _ => Candidates(&self.all_entries),
        }
    }
}

/// Some entries to choose from.
#[derive(Clone, Copy)]
pub(super) struct Candidates<'a>(&'a [CacheLine]);

impl Candidates<'_> {
    pub const NONE: Self = Self(&[]);

    /// The entry with the minimum sum of `(weight * entry + offset)^2` over `dim_count`
    /// coordinates.
    #[inline(always)]
    pub fn find_nearest<S: Simd>(
        self,
        simd: S,
        dim_count: usize,
        weights: &[f32],
        offsets: &[f32],
    ) -> usize {
        let (weights, offsets) = (&weights[..dim_count], &offsets[..dim_count]);
        let mut min_costs = f32x16::splat(simd, f32::MAX);
        let mut remaining = self.0;
        while let Some((block, tail)) = remaining.split_at_checked(dim_count + 1) {
            min_costs = min_costs.min(compute_costs(simd, block, weights, offsets));
            remaining = tail;
        }
        (min_costs.reduce_min().to_bits() & 255) as usize
    }
}
