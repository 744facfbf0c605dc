//! Ordered dither.

use super::space::TrackSpace;
use super::sweep::SweepContext;
use super::tile::Tile;
use fearless_simd::dispatch;
use std::sync::atomic::Ordering::Relaxed;

/// A pixel's rank, from 0 to 15, in the 4x4 Bayer matrix.
pub(crate) fn get_bayer_rank(x: usize, y: usize) -> usize {
    [0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5][y % 4 * 4 + x % 4]
}

impl SweepContext<'_> {
    /// Finds sixteen entries whose mean approximates each pixel, and selects one by the pixel's
    /// rank in the Bayer matrix (Thomas Knoll's pattern dither).
    pub fn apply_ordered_dither(&self, tile: &Tile) {
        let TrackSpace {
            stride,
            dim_count,
            coupling,
            blocks,
            ..
        } = self.space;
        let get_point = |index: usize| &self.search.points[index * stride..][..*stride];
        let brightness: Vec<f32> = self
            .search
            .points
            .chunks(*stride)
            .map(|point| {
                if blocks[0].basis.is_some() {
                    point[0]
                } else {
                    point[blocks[0].dims.clone()].iter().sum()
                }
            })
            .collect();
        let error_feedback: Vec<f32> = coupling
            .iter()
            .map(|&coupling| if coupling > 0.0 { 0.5 } else { 0.0 })
            .collect();
        let pixels = tile
            .outer
            .rows()
            .flat_map(|y| tile.outer.columns().map(move |x| (x, y)));
        let points = tile
            .points
            .chunks_exact(*stride)
            .zip(tile.weights.chunks_exact(*stride));
        let mut offsets = vec![0.0; *stride];
        dispatch!(self.level, simd => for ((x, y), (point, weights)) in pixels.zip(points) {
            offsets.iter_mut().zip(point.iter().zip(weights)).for_each(|(offset, (value, weight))| *offset = -value * weight);
            let mut candidates = self.search.get_candidates(0, f32::MAX);
            let mut mixture = [0; 16];
            for (rank, entry) in mixture.iter_mut().enumerate() {
                *entry = candidates.find_nearest(simd, *dim_count, weights, &offsets);
                if rank == 0 {
                    candidates = self.search.get_candidates(*entry, 0.0);
                }
                for (((offset, error_feedback), actual), (expected, weight)) in offsets.iter_mut().zip(&error_feedback).zip(get_point(*entry)).zip(point.iter().zip(weights)) {
                    *offset += error_feedback * weight * (actual - expected);
                }
            }
            mixture.sort_unstable_by(|&a, &b| brightness[a].total_cmp(&brightness[b]).then(a.cmp(&b)));
            self.assignments.row(y)[x].store(mixture[get_bayer_rank(x, y)] as u16, Relaxed);
        });
    }
}
