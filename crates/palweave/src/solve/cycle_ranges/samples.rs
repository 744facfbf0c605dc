//! Tracks in blocks of sixteen SIMD lanes, and their distances from a candidate range.

use super::shape::RangeShape;
use crate::solve::gamut::Gamut;
use crate::solve::options::Weights;
use crate::solve::source::{Source, sample_offsets};
use crate::solve::space::{to_alpha, to_alpha_channel};
use crate::solve::subspace::{add_scaled, dot};
use crate::{Bitmap, Progress, Result, Rgba, parallel};
use fearless_simd::{dispatch, f32x16, prelude::*};

const BLOCK_SIZE: usize = 16;
/// The distance of a track from a range that it may not use, or that cannot be its nearest.
pub(super) const MAX_DISTANCE: f32 = 1e12;

/// Red, green, blue and the alpha channel, centred on 0 so that sums of squares stay precise.
pub(super) type CenteredColor = [f32; 4];
type Lanes = [f32; BLOCK_SIZE];

#[inline(always)]
pub(super) fn to_centered(color: Rgba) -> CenteredColor {
    [
        color.r as f32 - 128.0,
        color.g as f32 - 128.0,
        color.b as f32 - 128.0,
        to_alpha_channel(color.a.into()),
    ]
}

/// A range during fitting. A static entry is a range of length 1.
#[derive(Clone)]
pub(super) struct RangeCandidate<'a> {
    pub shape: &'a RangeShape,
    pub cells: Vec<CenteredColor>,
    pub is_locked: bool,
}

impl<'a> RangeCandidate<'a> {
    /// The range of `shape` whose first entry is nearest to `track`.
    pub fn from_track(track: &[CenteredColor], shape: &'a RangeShape) -> Self {
        let mut candidate = Self {
            shape,
            cells: vec![track[0]; shape.length],
            is_locked: false,
        };
        candidate.set_to_means([(0, track, 1.0)].into_iter());
        candidate
    }

    /// Sets each cell to its weighted mean, from `(entry, weighted sum of tracks, weight)` items.
    fn set_to_means<'t>(
        &mut self,
        entries: impl Iterator<Item = (usize, &'t [CenteredColor], f32)>,
    ) {
        let mut sums = vec![([0.0; 4], 0.0); self.cells.len()];
        for (entry, track, weight) in entries {
            for (cell, value) in self.shape.get_cells(entry).zip(track) {
                add_scaled(&mut sums[cell].0, value, 1.0);
                sums[cell].1 += weight;
            }
        }
        for (cell, (sum, weight)) in self
            .cells
            .iter_mut()
            .zip(sums)
            .filter(|(_, (_, weight))| *weight > 0.0)
        {
            *cell = sum.map(|v| v / weight);
        }
    }

    pub fn get_track(&self, entry: usize) -> Vec<CenteredColor> {
        self.shape
            .get_cells(entry)
            .map(|cell| self.cells[cell])
            .collect()
    }

    pub fn round_colors(&self, gamut: &Gamut) -> Vec<Rgba> {
        let round_cell = |&[r, g, b, alpha]: &CenteredColor| {
            let rgb = [r, g, b].map(|v| (v + 128.0).clamp(0.0, 255.0));
            let [r, g, b] = if self.is_locked {
                rgb.map(|value| value as u8)
            } else {
                gamut.find_nearest(rgb).channels()
            };
            match to_alpha(alpha) {
                0 if !self.is_locked => Rgba::TRANSPARENT,
                alpha => Rgba::new(r, g, b, alpha),
            }
        };
        self.cells.iter().map(round_cell).collect()
    }
}

/// For each track, its nearest entry in one range and the squared distance to that entry.
#[derive(Clone)]
pub(super) struct NearestEntries {
    pub distances: Vec<f32>,
    pub entries: Vec<f32>,
}

struct TrackBlock {
    /// By frame, then channel.
    values: Vec<Lanes>,
    means: [Lanes; 4],
    /// The sum of squares about the means.
    motion: Lanes,
    /// [`MAX_DISTANCE`] for a static track, which may use no animated range; otherwise 0.
    static_penalty: Lanes,
}

/// The tracks of a set of pixels.
pub(super) struct TrackSamples {
    frame_count: usize,
    channel_count: usize,
    blocks: Vec<TrackBlock>,
    /// The same values, ordered by track. Filled only by [`Self::sample`].
    tracks: Vec<CenteredColor>,
    pub weights: Vec<f32>,
}

impl TrackSamples {
    /// `rows` hold the same pixels of each frame.
    fn from_rows(rows: &[impl AsRef<[Rgba]>], has_alpha: bool) -> Self {
        let (frame_count, channel_count) = (rows.len(), if has_alpha { 4 } else { 3 });
        let blocks = (0..rows[0].as_ref().len())
            .step_by(BLOCK_SIZE)
            .map(|start| {
                let mut block = TrackBlock {
                    values: Vec::with_capacity(frame_count * channel_count),
                    means: [[0.0; BLOCK_SIZE]; 4],
                    motion: [0.0; BLOCK_SIZE],
                    static_penalty: [0.0; BLOCK_SIZE],
                };
                for row in rows {
                    let mut lines = [[0.0; BLOCK_SIZE]; 4];
                    for (lane, &pixel) in (0..BLOCK_SIZE).zip(&row.as_ref()[start..]) {
                        [
                            lines[0][lane],
                            lines[1][lane],
                            lines[2][lane],
                            lines[3][lane],
                        ] = to_centered(pixel);
                    }
                    block.values.extend(&lines[..channel_count]);
                    add_scaled(block.means.as_flattened_mut(), lines.as_flattened(), 1.0);
                }
                block
                    .means
                    .as_flattened_mut()
                    .iter_mut()
                    .for_each(|sum| *sum /= frame_count as f32);
                for (line, means) in block
                    .values
                    .iter()
                    .zip(block.means[..channel_count].iter().cycle())
                {
                    for lane in 0..BLOCK_SIZE {
                        block.motion[lane] += (line[lane] - means[lane]).powi(2);
                    }
                }
                block.static_penalty = block
                    .motion
                    .map(|motion| if motion < 0.1 { MAX_DISTANCE } else { 0.0 });
                block
            });
        Self {
            frame_count,
            channel_count,
            blocks: blocks.collect(),
            tracks: Vec::new(),
            weights: Vec::new(),
        }
    }

    /// An importance sample of about `count` tracks. Animated tracks are drawn more often, with
    /// lower weights, so that a small moving object on a large static background is not missed.
    pub fn sample(source: &Source, count: usize) -> Self {
        let pool = sample_offsets(source.size().area(), 8 * count, 5);
        let statistics = parallel::map(pool.chunks(1024), |offsets| {
            compute_deviations(source, offsets)
        });
        let mut pool: Vec<(usize, (f32, CenteredColor))> = pool
            .into_iter()
            .zip(statistics.into_iter().flatten())
            .collect();
        // Morton order puts similar colours in one block, so that most ranges skip most blocks.
        let spread_bits: [u32; 256] =
            std::array::from_fn(|v| (0..8).map(|bit| (v as u32 >> bit & 1) << (4 * bit)).sum());
        pool.sort_by_cached_key(|&(_, (_, mean))| {
            let bits = [3, 1, 0, 2].map(|c| spread_bits[(mean[c] + 128.0) as u8 as usize]);
            bits.into_iter().fold(0, |key, bits| key << 1 | bits)
        });
        let mean_motion =
            pool.iter().map(|(_, (motion, _))| motion).sum::<f32>() / pool.len() as f32 + 1.0;
        let sampling_interval = 1.5 * mean_motion * pool.len() as f32 / count as f32;
        let (mut offsets, mut weights, mut accumulated_probability) = (Vec::new(), Vec::new(), 0.5);
        for (offset, (motion, _)) in pool {
            let probability = ((motion + 0.5 * mean_motion) / sampling_interval).min(1.0);
            accumulated_probability += probability;
            if accumulated_probability >= 1.0 {
                accumulated_probability -= 1.0;
                let masks = source
                    .weights
                    .iter()
                    .map(|weights| Weights::to_factor(weights.mask.pixels()[offset]));
                offsets.push(offset);
                weights.push(masks.product::<f32>() / probability);
            }
        }
        // A frame at a time, because a track at a time would miss the cache on every pixel.
        let rows: Vec<Vec<Rgba>> = parallel::map(&source.pictures, |picture| {
            offsets
                .iter()
                .map(|&offset| picture.pixels()[offset])
                .collect()
        });
        let mut tracks = Vec::with_capacity(offsets.len() * rows.len());
        for index in 0..offsets.len() {
            tracks.extend(rows.iter().map(|row| to_centered(row[index])));
        }
        Self {
            tracks,
            weights,
            ..Self::from_rows(&rows, source.has_alpha)
        }
    }

    /// The number of tracks with the padding that fills the last block.
    pub fn padded_len(&self) -> usize {
        self.blocks.len() * BLOCK_SIZE
    }

    pub fn get_track(&self, index: usize) -> &[CenteredColor] {
        &self.tracks[index * self.frame_count..][..self.frame_count]
    }

    /// The track with the largest variance, unless all are static.
    pub fn find_max_motion_track(&self) -> Option<&[CenteredColor]> {
        let motions = self
            .blocks
            .iter()
            .flat_map(|block| block.motion)
            .zip(0..self.weights.len());
        let maximum = motions
            .filter(|&(motion, _)| motion > 0.1)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        maximum.map(|(_, index)| self.get_track(index))
    }

    /// Fits `candidate` to the tracks for which `is_member` is true, each at its nearest entry.
    pub fn refit_range(
        &self,
        candidate: &mut RangeCandidate,
        nearest: &NearestEntries,
        is_member: impl Fn(usize) -> bool,
    ) {
        if candidate.is_locked {
            return;
        }
        let mut sums = vec![[0.0; 4]; candidate.cells.len() * self.frame_count];
        let mut total_weights = vec![0.0; candidate.cells.len()];
        dispatch!(crate::simd::get_level(), _ => for (index, &weight) in self.weights.iter().enumerate() {
            if is_member(index) {
                let entry = nearest.entries[index] as usize;
                add_scaled(sums[entry * self.frame_count..].as_flattened_mut(), self.get_track(index).as_flattened(), weight);
                total_weights[entry] += weight;
            }
        });
        candidate.set_to_means(
            sums.chunks(self.frame_count)
                .zip(total_weights)
                .enumerate()
                .map(|(entry, (sum, total))| (entry, sum, total)),
        );
    }

    /// Each track's nearest entry in `candidate`. A distance that cannot be below the track's value
    /// in `limits` may be reported as [`MAX_DISTANCE`].
    pub fn find_nearest_entries(
        &self,
        candidate: &RangeCandidate,
        limits: &[f32],
    ) -> NearestEntries {
        let mut nearest = NearestEntries {
            distances: vec![MAX_DISTANCE; self.padded_len()],
            entries: vec![0.0; self.padded_len()],
        };
        dispatch!(crate::simd::get_level(), simd => self.compute_distances(simd, candidate, limits, &mut nearest));
        nearest
    }

    /// Summing the frames that have the same shift reduces each entry's distance to a dot product
    /// whose length does not depend on the frame count.
    #[inline(always)]
    #[expect(
        clippy::too_many_lines,
        reason = "one vector kernel, whose state stays in registers"
    )]
    fn compute_distances<S: Simd>(
        &self,
        simd: S,
        candidate: &RangeCandidate,
        limits: &[f32],
        nearest: &mut NearestEntries,
    ) {
        let (length, channel_count, frame_count) = (
            candidate.cells.len(),
            self.channel_count,
            self.frame_count as f32,
        );
        let load = |lanes: &Lanes| f32x16::from_slice(simd, lanes);
        let mut mean = [0.0; 4];
        candidate
            .cells
            .iter()
            .for_each(|cell| add_scaled(&mut mean, cell, 1.0 / length as f32));
        // The cells reversed, repeated and centred, so that entry `e` starts at `length - e`.
        let repeat_count = 2 + 3usize.div_ceil(length);
        let reversed =
            (0..repeat_count * length).map(|i| candidate.cells[(length - i % length) % length]);
        let table: Vec<f32> = reversed
            .flat_map(|cell| (0..channel_count).map(move |c| cell[c] - mean[c]))
            .collect();
        let mut counts = vec![0.0; length];
        candidate
            .shape
            .shifts
            .iter()
            .for_each(|&shift| counts[shift as usize] += 1.0);
        let squares: Vec<f32> = table
            .chunks(channel_count)
            .map(|cell| cell.iter().map(|v| v * v).sum())
            .collect();
        let norms: Vec<f32> = (0..length)
            .map(|start| dot(&squares[start..][..length], &counts))
            .collect();
        let amplitude = norms.iter().sum::<f32>().sqrt() / (length as f32).sqrt();
        let mut folded = vec![[0.0; BLOCK_SIZE]; length * channel_count];

        let outputs = nearest
            .distances
            .as_chunks_mut::<BLOCK_SIZE>()
            .0
            .iter_mut()
            .zip(nearest.entries.as_chunks_mut::<BLOCK_SIZE>().0);
        for ((block, limits), (distances, entries)) in self
            .blocks
            .iter()
            .zip(limits.as_chunks::<BLOCK_SIZE>().0)
            .zip(outputs)
        {
            let mut mean_distance = f32x16::splat(simd, 0.0);
            for (means, mean) in block.means.iter().zip(mean) {
                mean_distance =
                    (load(means) - mean).mul_add((load(means) - mean) * frame_count, mean_distance);
            }
            let base = mean_distance + load(&block.motion);
            if length == 1 {
                base.store_slice(distances);
                continue;
            }
            let amplitude_difference = load(&block.motion).sqrt() - amplitude;
            if (amplitude_difference.mul_add(amplitude_difference, mean_distance) * 0.9
                + load(&block.static_penalty)
                - load(limits))
            .reduce_min()
                >= 0.0
            {
                continue;
            }
            for (lines, &count) in folded.chunks_exact_mut(channel_count).zip(&counts) {
                lines
                    .iter_mut()
                    .zip(mean)
                    .for_each(|(line, mean)| *line = [-mean * count; BLOCK_SIZE]);
            }
            for (lines, &shift) in block
                .values
                .chunks_exact(channel_count)
                .zip(&candidate.shape.shifts)
            {
                for (sum, line) in folded[shift as usize * channel_count..]
                    .iter_mut()
                    .zip(lines)
                {
                    (load(sum) + load(line)).store_slice(sum);
                }
            }
            let (mut min_cost, mut best_entry) =
                (f32x16::splat(simd, MAX_DISTANCE), f32x16::splat(simd, 0.0));
            for first in (0..length).step_by(4) {
                let get_row = |i: usize| &table[(first + i) * channel_count..][..folded.len()];
                let rows = [get_row(0), get_row(1), get_row(2), get_row(3)];
                let mut dots = [f32x16::splat(simd, 0.0); 4];
                for (index, line) in folded.iter().enumerate() {
                    for (dot, get_row) in dots.iter_mut().zip(rows) {
                        *dot = load(line).mul_add(get_row[index], *dot);
                    }
                }
                for (start, dot) in (first..length).zip(dots) {
                    let cost = dot.mul_add(-2.0, norms[start]);
                    best_entry = cost.simd_lt(min_cost).select(
                        f32x16::splat(simd, ((length - start) % length) as f32),
                        best_entry,
                    );
                    min_cost = min_cost.min(cost);
                }
            }
            ((base + min_cost).max(0.0) + load(&block.static_penalty)).store_slice(distances);
            best_entry.store_slice(entries);
        }
    }
}

/// For each pixel, the root of its summed squared deviation from its mean, and that mean.
fn compute_deviations(source: &Source, offsets: &[usize]) -> Vec<(f32, CenteredColor)> {
    let mut sums = vec![[[0.0; 4]; 2]; offsets.len()];
    for picture in &source.pictures {
        let pixels = picture.pixels();
        for ([sum, squares], &offset) in sums.iter_mut().zip(offsets) {
            let value = to_centered(pixels[offset]);
            *sum = std::array::from_fn(|c| sum[c] + value[c]);
            *squares = std::array::from_fn(|c| squares[c] + value[c] * value[c]);
        }
    }
    let compute_deviation = |[sum, squares]: [CenteredColor; 2]| {
        let mean = sum.map(|sum| sum / source.pictures.len() as f32);
        let motion: f32 = (0..4).map(|c| squares[c] - sum[c] * mean[c]).sum();
        (motion.max(0.0).sqrt(), mean)
    };
    sums.into_iter().map(compute_deviation).collect()
}

/// Assigns every pixel its nearest entry. Entries are numbered through `candidates` in order.
pub(super) fn assign_pixels(
    source: &Source,
    candidates: &[RangeCandidate],
    progress: &Progress,
) -> Result<Bitmap> {
    const CHUNK_SIZE: usize = 1024;
    let mut bitmap = Bitmap::filled(source.size(), 0);
    let area = source.size().area();
    parallel::try_map(
        bitmap
            .pixels_mut()
            .chunks_mut(CHUNK_SIZE)
            .zip((0..).step_by(CHUNK_SIZE)),
        |(indices, start)| {
            progress.report(start as f32 / area as f32)?;
            let pictures = source.pictures.iter();
            let rows = pictures.map(|picture| &picture.pixels()[start..][..indices.len()]);
            let samples = TrackSamples::from_rows(&rows.collect::<Vec<_>>(), source.has_alpha);
            let mut min_distances = vec![MAX_DISTANCE; samples.padded_len()];
            let mut first_entry = 0;
            for candidate in candidates {
                let nearest = samples.find_nearest_entries(candidate, &min_distances);
                for (((index, min_distances), &distance), &entry) in indices
                    .iter_mut()
                    .zip(&mut min_distances)
                    .zip(&nearest.distances)
                    .zip(&nearest.entries)
                {
                    if distance < *min_distances {
                        (*min_distances, *index) = (distance, (first_entry + entry as usize) as u8);
                    }
                }
                first_entry += candidate.cells.len();
            }
            Ok(())
        },
    )?;
    Ok(bitmap)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solve::Options;
    use crate::{Picture, Size};

    #[test]
    fn distances_match_reference_at_every_simd_level() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random_color = || Rgba::rgb(rng.u8(..), rng.u8(..), rng.u8(..));
        let pictures: Vec<_> = (0..11)
            .map(|_| Picture::from_fn(Size::new_unchecked(7, 3), |_, _| random_color()))
            .collect();
        let options = Options::default();
        let source = Source::new(&pictures.iter().collect::<Vec<_>>(), &options).unwrap();
        let rows: Vec<_> = source.pictures.iter().map(|p| &p.pixels()[..21]).collect();
        let samples = TrackSamples::from_rows(&rows, source.has_alpha);
        for (level, (length, turns)) in crate::solve::tests::get_simd_levels()
            .into_iter()
            .flat_map(|l| [(1, 1), (2, 3), (5, 2), (11, 1)].map(|s| (l, s)))
        {
            let shape = RangeShape::from_uniform_frames(length, turns, 11);
            let candidate = RangeCandidate {
                shape: &shape,
                cells: (0..length).map(|_| to_centered(random_color())).collect(),
                is_locked: false,
            };
            let mut actual = NearestEntries {
                distances: vec![MAX_DISTANCE; 32],
                entries: vec![0.0; 32],
            };
            dispatch!(level, simd => samples.compute_distances(simd, &candidate, &[MAX_DISTANCE; 32], &mut actual));
            for pixel in 0..21 {
                let compute_reference = |entry| {
                    let pairs = source
                        .get_track(pixel)
                        .flat_map(to_centered)
                        .zip(candidate.get_track(entry).into_iter().flatten());
                    pairs.map(|(a, b)| (a - b) * (a - b)).sum::<f32>()
                };
                let expected = (0..length).map(compute_reference).fold(f32::MAX, f32::min);
                assert!((actual.distances[pixel] - expected).abs() < 1.0);
                assert!(compute_reference(actual.entries[pixel] as usize) - expected < 1.0);
            }
        }
    }
}
