//! Rectangles of the picture, converted to points and weights on demand to bound memory use.

use super::aligned::AlignedFloats;
use super::filter::RADIUS;
use super::options::Weights;
use super::source::Source;
use super::space::{TrackSpace, to_channels};
use super::subspace::{LANES, add_scaled};
use super::visibility::compute_visibility;
use crate::{Grid, Rect, Size};
use fearless_simd::dispatch;
use std::ops::Range;

/// A static pixel's weight for the motion coordinate. It exceeds any colour error.
const MOTION_WEIGHT: f32 = 2000.0;
/// The side of the square patches in which a large picture is sampled.
const PATCH_SIZE: usize = 16;

fn create_rect(columns: Range<usize>, rows: Range<usize>) -> Rect {
    Rect::from_ranges(columns, rows).expect("a tile is not empty")
}

/// `rect` extended by the filter radius, and clipped to a picture of `size`.
pub(super) fn add_halo(rect: Rect, size: Size) -> Rect {
    let extend = |range: Range<usize>, side: usize| {
        range.start.saturating_sub(RADIUS)..(range.end + RADIUS).min(side)
    };
    create_rect(
        extend(rect.columns(), size.width()),
        extend(rect.rows(), size.height()),
    )
}

/// Partitions the picture into rectangles of at most `width` by `height`, in up to four phases.
/// Rectangles of one phase are not adjacent, so the order in which they are swept does not matter.
pub(super) fn partition_picture(size: Size, width: usize, height: usize) -> Vec<Vec<Rect>> {
    let column_count = size.width().div_ceil(width);
    let row_count = size.height().div_ceil(height);
    let row_count = if row_count > 2 {
        row_count.next_multiple_of(4)
    } else {
        row_count
    };
    let get_interval =
        |i: usize, count: usize, side: usize| i * side / count..(i + 1) * side / count;
    let mut phases = vec![Vec::new(); 4];
    for y in 0..row_count {
        for x in 0..column_count {
            phases[y % 2 * 2 + x % 2].push(create_rect(
                get_interval(x, column_count, size.width()),
                get_interval(y, row_count, size.height()),
            ));
        }
    }
    phases.retain(|phase| !phase.is_empty());
    phases
}

/// A stratified sample of about `sample_count` pixels in patches, plus patches that contain colours
/// which the sample lacks.
pub(super) fn sample_patches(
    source: &Source,
    static_mask: Option<&Grid<bool>>,
    sample_count: usize,
) -> Vec<Rect> {
    let size = source.size();
    let column_count = size.width().div_ceil(PATCH_SIZE);
    let patch_count = column_count * size.height().div_ceil(PATCH_SIZE);
    let get_patch = |index: usize| {
        let (x, y) = (
            index % column_count * PATCH_SIZE,
            index / column_count * PATCH_SIZE,
        );
        create_rect(
            x..(x + PATCH_SIZE).min(size.width()),
            y..(y + PATCH_SIZE).min(size.height()),
        )
    };
    let requested_count = (sample_count * patch_count / size.area()).clamp(1, patch_count);
    let mut rng = fastrand::Rng::with_seed(3);
    let mut selected: Vec<usize> = (0..requested_count)
        .map(|index| {
            rng.usize(
                index * patch_count / requested_count..(index + 1) * patch_count / requested_count,
            )
        })
        .collect();

    let pictures: Vec<_> = source
        .pictures
        .iter()
        .step_by(source.pictures.len().div_ceil(8))
        .collect();
    let mut is_seen = vec![[false; 4096]; pictures.len()];
    let step = if source.has_alpha { 1 } else { 4 };
    let mut mark_colors = |rect: Rect| {
        let mut has_new_color = false;
        for (picture, is_seen) in pictures.iter().zip(&mut is_seen) {
            for y in rect.rows().step_by(step) {
                for x in rect.columns().step_by(step) {
                    let pixel = picture[(x, y)];
                    let class = usize::from(pixel.a > 0)
                        + usize::from(pixel.a == 255)
                        + 4 * usize::from(static_mask.is_some_and(|s| s[(x, y)]));
                    let bucket = class << 9
                        | (pixel.r as usize >> 5) << 6
                        | (pixel.g as usize >> 5) << 3
                        | pixel.b as usize >> 5;
                    has_new_color |= !std::mem::replace(&mut is_seen[bucket], true);
                }
            }
        }
        has_new_color
    };
    for &index in &selected {
        mark_colors(get_patch(index));
    }
    let outliers: Vec<usize> = (0..patch_count)
        .filter(|&index| mark_colors(get_patch(index)))
        .collect();
    selected.extend(
        outliers
            .iter()
            .step_by((3 * outliers.len()).div_ceil(requested_count).max(1)),
    );
    selected.sort_unstable();
    selected.into_iter().map(get_patch).collect()
}

/// The pixels of `outer` as points. A sweep of the tile assigns only those of `inner`.
pub(super) struct Tile {
    pub inner: Rect,
    pub outer: Rect,
    pub points: AlignedFloats,
    /// The factor on the error in each coordinate of each point.
    pub weights: AlignedFloats,
}

/// The inputs from which tiles are built.
pub(super) struct TileReader<'a> {
    pub source: &'a Source<'a>,
    pub static_mask: Option<&'a Grid<bool>>,
    pub space: &'a TrackSpace,
}

impl TileReader<'_> {
    pub fn read_tile(&self, inner: Rect, outer: Rect) -> Tile {
        let [points, weights] = dispatch!(crate::simd::get_level(), _ => self.read_points(outer));
        Tile {
            inner,
            outer,
            points,
            weights,
        }
    }

    /// The rectangle's points and weights.
    #[inline(always)]
    fn read_points(&self, rect: Rect) -> [AlignedFloats; 2] {
        let space = self.space;
        let planes = self.compute_planes(rect);
        let planes: Vec<&[f32]> = planes.chunks(rect.size.area()).collect();
        let view_count = if space.is_direct() {
            space.picture_count
        } else {
            1
        };
        let mut view_weights = Vec::with_capacity(view_count);
        for view in 0..view_count {
            let picture = space.is_direct().then_some(view);
            let luma = match picture {
                Some(picture) => &planes[picture..=picture],
                None => &planes[..space.blocks[0].dims.len().min(6)],
            };
            let scale = (view_count as f32 / space.picture_count as f32).sqrt();
            let mut visibility = compute_visibility(luma, rect.size.width(), scale);
            if let Some(importance) = self.compute_importance(rect, picture) {
                for weights in &mut visibility {
                    weights
                        .iter_mut()
                        .zip(&importance)
                        .for_each(|(weight, factor)| *weight *= factor.sqrt());
                }
            }
            view_weights.push(visibility);
        }
        let alpha_weights = vec![
            1.0;
            if self.source.has_alpha {
                rect.size.area()
            } else {
                0
            }
        ];
        let mut static_plane = Vec::new();
        for row in self
            .static_mask
            .iter()
            .flat_map(|static_mask| static_mask.rows_in(rect))
        {
            static_plane.extend(row.iter().copied().map(f32::from));
        }
        let mut weights: Vec<(&[f32], f32)> = Vec::new();
        for (channel, block) in space.blocks.iter().enumerate() {
            for [luma, chroma] in view_weights.iter().cycle().take(block.dims.len()) {
                weights.push(([luma, chroma, chroma, &alpha_weights][channel], block.scale));
            }
        }
        weights.extend(space.motion_dim.map(|_| (&static_plane[..], MOTION_WEIGHT)));
        let points: Vec<_> = planes.iter().map(|&plane| (plane, 1.0)).collect();
        [
            interleave_planes(&points, space.stride),
            interleave_planes(&weights, space.stride),
        ]
    }

    /// Every coordinate of the rectangle's points, a plane each.
    #[inline(always)]
    fn compute_planes(&self, rect: Rect) -> Vec<f32> {
        let (area, width) = (rect.size.area(), rect.size.width());
        let mut planes = vec![0.0; self.space.dim_count * area];
        let mut signals = [(); 4].map(|()| vec![0.0; width]);
        let mut pixels = Vec::with_capacity(area);
        for (picture_index, picture) in self.source.pictures.iter().enumerate() {
            // Copying first lets the rows' cache misses overlap.
            pixels.clear();
            picture
                .rows_in(rect)
                .for_each(|row| pixels.extend_from_slice(row));
            for (row, offset) in pixels.chunks(width).zip((0..area).step_by(width)) {
                let [luma, red, blue, alpha] =
                    signals.each_mut().map(|signal| &mut signal[..row.len()]);
                for x in 0..row.len() {
                    [luma[x], red[x], blue[x], alpha[x]] = to_channels(row[x]);
                }
                for (block, signal) in self.space.blocks.iter().zip(&signals) {
                    let Some(basis) = &block.basis else {
                        planes[(block.dims.start + picture_index) * area + offset..][..width]
                            .copy_from_slice(signal);
                        continue;
                    };
                    for (dim, row) in block.dims.clone().zip(basis) {
                        add_scaled(
                            &mut planes[dim * area + offset..][..width],
                            signal,
                            row[picture_index],
                        );
                    }
                }
            }
        }
        planes
    }

    /// The factor on each pixel's squared error in colour from masks and opacity, for one picture
    /// or on average; `None` if it is 1 everywhere.
    fn compute_importance(&self, rect: Rect, picture: Option<usize>) -> Option<Vec<f32>> {
        let Source {
            pictures,
            weights,
            has_alpha,
            ..
        } = self.source;
        if weights.is_empty() && !has_alpha {
            return None;
        }
        let picture_indices = picture.map_or(0..pictures.len(), |picture_index| {
            picture_index..picture_index + 1
        });
        let mut mean = vec![0.0; rect.size.area()];
        for picture_index in picture_indices.clone() {
            let mut factors: Vec<f32> = pictures[picture_index]
                .rows_in(rect)
                .flatten()
                .map(|p| (p.a as f32 / 255.0).powi(2))
                .collect();
            for weights in weights.iter().filter(|weights| {
                weights
                    .picture
                    .is_none_or(|weighted_picture| weighted_picture == picture_index)
            }) {
                for (factor, &value) in factors.iter_mut().zip(weights.mask.rows_in(rect).flatten())
                {
                    *factor *= Weights::to_factor(value);
                }
            }
            add_scaled(&mut mean, &factors, 1.0 / picture_indices.len() as f32);
        }
        Some(mean)
    }
}

/// Interleaves the planes, each times its factor, into points of `stride` coordinates.
#[inline(always)]
fn interleave_planes(planes: &[(&[f32], f32)], stride: usize) -> AlignedFloats {
    let area = planes[0].0.len();
    let mut floats = AlignedFloats::zeros(area * stride);
    let groups = floats.as_chunks_mut::<LANES>().0;
    for (group, group_planes) in planes.chunks(LANES).enumerate() {
        let mut lanes = [(planes[0].0, 0.0); LANES];
        lanes[..group_planes.len()].copy_from_slice(group_planes);
        // With a constant step of 1, the loop compiles to shuffles.
        if stride == LANES {
            transpose_lanes(lanes, groups, 1);
        } else {
            transpose_lanes(lanes, &mut groups[group..], stride / LANES);
        }
    }
    floats
}

#[inline(always)]
fn transpose_lanes(lanes: [(&[f32], f32); LANES], output: &mut [[f32; LANES]], step: usize) {
    let count = output.len().div_ceil(step);
    let mut planes = [&[][..]; LANES];
    for lane in 0..LANES {
        planes[lane] = &lanes[lane].0[..count];
    }
    for offset in 0..count {
        for lane in 0..LANES {
            output[offset * step][lane] = planes[lane][offset] * lanes[lane].1;
        }
    }
}
