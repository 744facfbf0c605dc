//! Finding the contours that cross a flow and must stay in position, such as a horizon.
//!
//! A boundary is a long contour of one colour, past which that colour does not recur. The edge
//! of a ripple is too short to be one, and the colour of a stripe recurs.

use super::streamlines::{DOWNSTREAM, Links, NO_LINK, UPSTREAM, follow_links};
use crate::{Bitmap, Grid};

/// The minimum extent of a boundary across the flow, in pixels.
pub(super) const MIN_BOUNDARY_EXTENT: usize = 24;
/// The distance in pixels within which a colour counts as recurring.
const RECURRENCE_DISTANCE: usize = 16;
/// The minimum fraction of a boundary's pixels whose colour does not recur.
const MIN_TERMINAL_FRACTION: f32 = 0.7;
/// The maximum distance in pixels between consecutive pixels of a contour.
const MAX_CONTOUR_GAP: isize = 2;

/// Removes the `links` that cross a boundary in `colors`. `field` is the direction of the flow.
pub(super) fn cut_at_boundaries(links: &mut Links, colors: &Bitmap, field: &Grid<[f32; 2]>) {
    let cuts = [UPSTREAM, DOWNSTREAM].map(|side| find_boundary_pixels(links, colors, field, side));
    for (offset, pair) in links.pixels_mut().iter_mut().enumerate() {
        for (side, link) in pair.iter_mut().enumerate() {
            let Some(&color) = colors.pixels().get(*link as usize) else {
                continue;
            };
            let is_boundary = cuts[side][offset] || cuts[1 - side][*link as usize];
            if is_boundary && color != colors.pixels()[offset] {
                *link = NO_LINK;
            }
        }
    }
}

/// Whether each pixel has a boundary on its `side`.
fn find_boundary_pixels(
    links: &Links,
    colors: &Bitmap,
    field: &Grid<[f32; 2]>,
    side: usize,
) -> Vec<bool> {
    let (width, pixels) = (colors.width(), colors.pixels());
    let mut is_pending: Vec<bool> = (links.pixels().iter().zip(pixels))
        .map(|(pair, color)| (pixels.get(pair[side] as usize)).is_some_and(|next| next != color))
        .collect();
    let mut is_boundary = vec![false; pixels.len()];
    for seed in 0..pixels.len() {
        if !is_pending[seed] {
            continue;
        }
        let contour = take_contour(colors, seed, &mut is_pending);
        if contour.len() < MIN_BOUNDARY_EXTENT {
            continue;
        }
        let is_terminal = |&&offset: &&usize| {
            let mut window = follow_links(links, offset, side).take(RECURRENCE_DISTANCE);
            window.all(|next| pixels[next] != pixels[seed])
        };
        let terminal_count = contour.iter().filter(is_terminal).count();
        if terminal_count as f32 >= MIN_TERMINAL_FRACTION * contour.len() as f32
            && measure_extent(&contour, width, field) >= MIN_BOUNDARY_EXTENT as f32
        {
            for offset in contour {
                is_boundary[offset] = true;
            }
        }
    }
    is_boundary
}

/// Clears and returns the pending pixels that have the colour of `seed` and are connected to it.
fn take_contour(colors: &Bitmap, seed: usize, is_pending: &mut [bool]) -> Vec<usize> {
    let width = colors.width();
    is_pending[seed] = false;
    let (mut contour, mut next_index) = (vec![seed], 0);
    while let Some(&offset) = contour.get(next_index) {
        next_index += 1;
        for dy in -MAX_CONTOUR_GAP..=MAX_CONTOUR_GAP {
            for dx in -MAX_CONTOUR_GAP..=MAX_CONTOUR_GAP {
                let (x, y) = (
                    (offset % width) as isize + dx,
                    (offset / width) as isize + dy,
                );
                if colors.get(x, y) == Some(colors.pixels()[seed]) {
                    let neighbor = y as usize * width + x as usize;
                    if std::mem::take(&mut is_pending[neighbor]) {
                        contour.push(neighbor);
                    }
                }
            }
        }
    }
    contour
}

/// The width of `contour` in pixels, perpendicular to the flow at its median pixel.
fn measure_extent(contour: &[usize], width: usize, field: &Grid<[f32; 2]>) -> f32 {
    let [dx, dy] = field.pixels()[contour[contour.len() / 2]];
    let positions =
        (contour.iter()).map(|offset| (offset / width) as f32 * dx - (offset % width) as f32 * dy);
    positions.clone().fold(f32::MIN, f32::max) - positions.fold(f32::MAX, f32::min) + 1.0
}
