//! Base colours for bobs. A run can start, and a repair can fall, at any pixel, so every colour of
//! the pictures needs a base colour near it.

use super::metric::{distance_squared, to_floats};
use super::palette::{BaseColors, BaseConstraints};
use crate::error::{EffectError, ensure};
use crate::{Picture, Result, Rgba};

type Point = [f32; 3];

/// The centres of a colour cube's cells: 4x4x4 for HAM8, and 2x4x2 for HAM6.
pub(crate) fn build_cube_palette(constraints: &BaseConstraints) -> Result<BaseColors> {
    let (required, free_count) = (
        1 << constraints.data_bits,
        constraints.list_free_entries().len(),
    );
    ensure!(
        free_count == required,
        EffectError::TooFewCubeEntries {
            required,
            free_count
        }
    );
    let side = if required == 64 { 4 } else { 2 };
    let cell_center = |cell: usize, cells: usize| (cell % cells * 256 + 128) as f32 / cells as f32;
    let color = |n: usize| {
        [
            cell_center(n / 4, side),
            cell_center(n, 4),
            cell_center(n / 4 / side, side),
        ]
    };
    Ok(constraints.build_palette((0..required).map(|n| constraints.find_nearest_color(color(n)))))
}

/// The visible colours of `pictures`, deduplicated on the top six bits of each channel.
fn collect_distinct_colors(pictures: &[&Picture]) -> Vec<Point> {
    let mut seen = vec![false; 1 << 18];
    let pixels = pictures.iter().flat_map(|picture| picture.pixels());
    let new_colors = pixels.filter(|p| {
        let cell = (p.r as usize >> 2) << 12 | (p.g as usize >> 2) << 6 | p.b as usize >> 2;
        p.a > 0 && !std::mem::replace(&mut seen[cell], true)
    });
    new_colors.map(|&color| to_floats(color)).collect()
}

fn find_farthest(points: &[Point], mut get_distance: impl FnMut(Point) -> f32) -> (f32, Point) {
    let mut farthest = (0.0, [0.0; 3]);
    for &point in points {
        let distance = get_distance(point);
        if distance >= farthest.0 {
            farthest = (distance, point);
        }
    }
    farthest
}

/// Approximates the centre of the minimum enclosing ball of `points` with the Badoiu-Clarkson
/// iteration: decreasing steps towards the farthest point.
fn approximate_enclosing_center(points: &[Point], mut center: Point) -> Point {
    for step in 3..24 {
        let farthest = find_farthest(points, |point| distance_squared(point, center)).1;
        center = [0, 1, 2].map(|c| center[c] + (farthest[c] - center[c]) / step as f32);
    }
    center
}

/// The points nearest to one base colour.
#[derive(Clone, Default)]
struct Region {
    points: Vec<Point>,
    /// The largest squared distance from these points to their second nearest base colour.
    max_distance_if_removed: f32,
}

fn partition_points(points: &[Point], centers: &[Point]) -> Vec<Region> {
    let mut regions = vec![Region::default(); centers.len()];
    for &point in points {
        let (mut first, mut second) = (u32::MAX, u32::MAX);
        for (index, &center) in (0..).zip(centers) {
            let key = (distance_squared(point, center) as u32) << 6 | index;
            (first, second) = (first.min(key), second.min(first.max(key)));
        }
        let region = &mut regions[first as usize & 63];
        region.points.push(point);
        region.max_distance_if_removed = region.max_distance_if_removed.max((second >> 6) as f32);
    }
    regions
}

/// Base colours that approximately minimise the largest distance from a colour of `pictures` to its
/// nearest base colour (the k-centre problem).
pub(crate) fn build_cover_palette(
    pictures: &[&Picture],
    constraints: &BaseConstraints,
    round_count: usize,
) -> BaseColors {
    let points = collect_distinct_colors(pictures);
    let snap_point = |point: Point| to_floats(constraints.find_nearest_color(point));
    let mut centers: Vec<Point> = constraints
        .build_locked_palette()
        .usable_entries
        .iter()
        .map(|u| u.1)
        .collect();
    let locked_count = centers.len();
    let mut min_distances = vec![f32::MAX; points.len()];
    for index in 0..locked_count + constraints.list_free_entries().len() {
        if index >= locked_count {
            let mut min_distance = min_distances.iter().copied();
            centers.push(snap_point(
                find_farthest(&points, |_| min_distance.next().unwrap_or(0.0)).1,
            ));
        }
        for (min_distance, &point) in min_distances.iter_mut().zip(&points) {
            *min_distance = min_distance.min(distance_squared(point, centers[index]));
        }
    }
    let mut best = (f32::MAX, Vec::new());
    for round in 0..=round_count {
        let regions = partition_points(&points, &centers);
        let find_farthest_in_region = |n: usize, origin: Point| {
            find_farthest(&regions[n].points, |p| distance_squared(p, origin))
        };
        let farthest_points: Vec<_> = (0..centers.len())
            .map(|n| find_farthest_in_region(n, centers[n]))
            .collect();
        let worst = farthest_points
            .iter()
            .fold(farthest_points[0], |a, &b| if b.0 > a.0 { b } else { a });
        if worst.0 < best.0 {
            best = (worst.0, centers.clone());
        }
        for n in locked_count..centers.len() {
            let moved = snap_point(approximate_enclosing_center(&regions[n].points, centers[n]));
            if find_farthest_in_region(n, moved).0 < farthest_points[n].0 {
                centers[n] = moved;
            }
        }
        // Local moves cannot balance the regions, so every third round moves the least needed
        // centre to the farthest point.
        let least_needed = (locked_count..centers.len())
            .min_by_key(|&n| regions[n].max_distance_if_removed.to_bits());
        if let Some(least_needed) = least_needed
            .filter(|&n| round % 3 == 2 && regions[n].max_distance_if_removed < 1.5 * worst.0)
        {
            centers[least_needed] = snap_point(worst.1);
        }
    }
    let color = |point: &Point| Rgba::from(point.map(|value| value as u8));
    constraints.build_palette(best.1[locked_count..].iter().map(color))
}
