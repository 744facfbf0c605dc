//! The initial palette: divisive clustering that always makes the split with the largest gain.

use super::space::TrackSpace;
use super::subspace::{LANES, add_scaled, dot};
use super::tile::Tile;
use std::ops::Range;

/// The number of histogram bins along a cluster's axis; each bin edge is a candidate threshold.
const BIN_COUNT: usize = 32;

/// A cluster's centroid, and whether its pixels are static.
pub(super) struct Centroid {
    pub point: Vec<f32>,
    pub is_static: bool,
}

/// Points scaled so that Euclidean distance approximates the error metric.
struct PointSet {
    stride: usize,
    points: Vec<f32>,
    /// Each point's index, weight and position on its cluster's axis. A cluster is a slice of
    /// these.
    members: Vec<(usize, f32, f32)>,
}

struct Cluster {
    members: Range<usize>,
    is_static: bool,
    centroid: Vec<f32>,
    /// The reduction in squared error from the best split, and its threshold on the axis.
    gain: f32,
    threshold: f32,
}

/// Up to `max_clusters` centroids, from about `sample_count` of the tiles' points.
pub(super) fn find_centroids(
    tiles: &[&Tile],
    space: &TrackSpace,
    max_clusters: usize,
    sample_count: usize,
) -> Vec<Centroid> {
    let scales = space.get_scales();
    let (mut point_set, static_count) = sample_points(tiles, space, &scales, sample_count);
    let point_count = point_set.members.len();
    let classes = if max_clusters > 1 {
        vec![(0..static_count, true), (static_count..point_count, false)]
    } else {
        vec![(0..point_count, static_count > 0)]
    };
    let classes = classes
        .into_iter()
        .filter(|(members, _)| !members.is_empty());
    let mut clusters: Vec<Cluster> = classes
        .take(max_clusters)
        .map(|(members, is_static)| point_set.analyze_cluster(members, is_static))
        .collect();
    while clusters.len() < max_clusters {
        let best =
            (0..clusters.len()).max_by(|&a, &b| clusters[a].gain.total_cmp(&clusters[b].gain));
        let Some(best) = best.filter(|&best| clusters[best].gain > 0.0) else {
            break;
        };
        let Cluster {
            members,
            is_static,
            threshold,
            ..
        } = clusters.swap_remove(best);
        let slice = &mut point_set.members[members.clone()];
        let mut below_count = 0;
        for i in 0..slice.len() {
            let is_below = slice[i].2 < threshold;
            slice.swap(below_count, i);
            below_count += usize::from(is_below);
        }
        let split_index = members.start + below_count.clamp(1, members.len() - 1);
        clusters.extend([
            point_set.analyze_cluster(members.start..split_index, is_static),
            point_set.analyze_cluster(split_index..members.end, is_static),
        ]);
    }
    let unscale = |centroid: &[f32]| {
        centroid
            .iter()
            .zip(&scales)
            .map(|(v, &scale)| if scale > 0.0 { v / scale } else { 0.0 })
            .collect()
    };
    clusters
        .iter()
        .map(|cluster| Centroid {
            point: unscale(&cluster.centroid),
            is_static: cluster.is_static,
        })
        .collect()
}

/// The sampled points, static ones first, and the number of static ones.
fn sample_points(
    tiles: &[&Tile],
    space: &TrackSpace,
    scales: &[f32],
    sample_count: usize,
) -> (PointSet, usize) {
    let stride = space.stride;
    let pixel_count: usize = tiles.iter().map(|tile| tile.outer.size.area()).sum();
    let step = pixel_count.div_ceil(sample_count);
    let mut rng = fastrand::Rng::with_seed(4);
    let (mut points, mut static_members, mut animated_members) = (
        Vec::with_capacity((sample_count + tiles.len()) * stride),
        Vec::new(),
        Vec::new(),
    );
    let color_dims = space.blocks[2].dims.end;
    for tile in tiles {
        let area = tile.outer.size.area();
        let is_static = |pixel: usize| {
            space
                .motion_dim
                .is_some_and(|motion_dim| tile.weights[pixel * stride + motion_dim] > 0.0)
        };
        let classify_pixel = |pixel: usize| {
            (
                is_static(pixel),
                space
                    .blocks
                    .get(3)
                    .map(|alpha| (tile.points[pixel * stride + alpha.dims.start] / 200.0) as i32),
            )
        };
        let has_classes = space.motion_dim.is_some() || space.blocks.len() > 3;
        for stratum in (0..area)
            .step_by(step)
            .map(|start| start..(start + step).min(area))
        {
            let selected = rng.usize(stratum.clone());
            // Rare static, animated or transparent pixels need entries too, so always sample them.
            let outlier = stratum
                .clone()
                .filter(|_| has_classes)
                .find(|&pixel| classify_pixel(pixel) != classify_pixel(selected));
            for pixel in outlier.into_iter().chain([selected]) {
                let weights = &tile.weights[pixel * stride..][..color_dims];
                let weight = dot(weights, weights).max(0.01);
                let weight = if outlier.is_some() {
                    weight / 2.0
                } else {
                    weight
                };
                if is_static(pixel) {
                    &mut static_members
                } else {
                    &mut animated_members
                }
                .push((points.len() / stride, weight, 0.0));
                points.extend(
                    tile.points[pixel * stride..][..stride]
                        .iter()
                        .zip(scales)
                        .map(|(v, scale)| v * scale),
                );
            }
        }
    }
    let static_count = static_members.len();
    static_members.append(&mut animated_members);
    (
        PointSet {
            stride,
            points,
            members: static_members,
        },
        static_count,
    )
}

impl PointSet {
    fn analyze_cluster(&mut self, members: Range<usize>, is_static: bool) -> Cluster {
        // With a constant stride, the compiler unrolls the sums.
        if self.stride == LANES {
            self.analyze_with_stride(members, is_static, LANES)
        } else {
            self.analyze_with_stride(members, is_static, self.stride)
        }
    }

    /// Finds the cluster's centroid, its principal axis, and the best split along that axis.
    #[inline(always)]
    fn analyze_with_stride(
        &mut self,
        members: Range<usize>,
        is_static: bool,
        stride: usize,
    ) -> Cluster {
        let slice = &mut self.members[members.clone()];
        let get_point = |index: usize| &self.points[index * stride..][..stride];
        let total_weight: f32 = slice.iter().map(|member| member.1).sum();
        let mut centroid = vec![0.0; stride];
        for &(index, weight, _) in slice.iter() {
            add_scaled(
                &mut centroid[..stride],
                get_point(index),
                weight / total_weight,
            );
        }
        let subsample = || slice.iter().step_by(slice.len().div_ceil(256));
        let relative_distance = |index: usize| {
            dot(get_point(index), get_point(index)) - 2.0 * dot(get_point(index), &centroid)
        };
        let farthest = slice
            .iter()
            .map(|member| (relative_distance(member.0), member.0))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let mut axis = get_point(farthest.map_or(0, |candidate| candidate.1)).to_vec();
        add_scaled(&mut axis, &centroid, -1.0);
        for _ in 0..3 {
            normalize_axis(&mut axis);
            let (origin, mut total_projection) = (dot(&centroid, &axis), 0.0);
            let mut next_axis = axis.clone();
            for &(index, weight, _) in subsample() {
                let projection = weight * (dot(get_point(index), &axis[..stride]) - origin);
                add_scaled(&mut next_axis[..stride], get_point(index), projection);
                total_projection += projection;
            }
            add_scaled(&mut next_axis, &centroid, -total_projection);
            axis = next_axis;
        }
        normalize_axis(&mut axis);
        let origin = dot(&centroid, &axis);
        let (mut low, mut high) = (f32::MAX, f32::MIN);
        for member in slice.iter_mut() {
            member.2 = dot(get_point(member.0), &axis[..stride]) - origin;
            (low, high) = (low.min(member.2), high.max(member.2));
        }
        let (gain, threshold) = if high - low > 0.01 {
            find_best_split(slice, total_weight, low, high)
        } else {
            (0.0, 0.0)
        };
        Cluster {
            members,
            is_static,
            centroid,
            gain,
            threshold,
        }
    }
}

fn normalize_axis(axis: &mut [f32]) {
    let norm = dot(axis, axis).sqrt().max(1e-12);
    for value in axis {
        *value /= norm;
    }
}

/// The gain and threshold of the split that maximises the weighted between-class variance.
fn find_best_split(
    members: &[(usize, f32, f32)],
    total_weight: f32,
    low: f32,
    high: f32,
) -> (f32, f32) {
    let width = (high - low) / BIN_COUNT as f32;
    let mut bins = [(0.0, 0.0); BIN_COUNT];
    for &(_, weight, position) in members {
        let bin = &mut bins[(((position - low) / width) as usize).min(BIN_COUNT - 1)];
        *bin = (bin.0 + weight, bin.1 + weight * position);
    }
    let (mut weight, mut moment, mut best) = (0.0, 0.0, (0.0, 0.0));
    for (bin, edge) in bins.iter().zip(1..BIN_COUNT) {
        (weight, moment) = (weight + bin.0, moment + bin.1);
        let gain = moment * moment * total_weight / (weight * (total_weight - weight).max(1e-3));
        if gain > best.0 {
            best = (gain, low + edge as f32 * width);
        }
    }
    best
}
