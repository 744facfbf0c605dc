//! Finds the stair steps in a bitmap, and each adjacent pixel's coverage by the other side.
//!
//! As in Reshetov's morphological anti-aliasing, the ideal edge is assumed to cross the midpoint of
//! each one-pixel step and to meet the pixel boundary at the midpoint of each run.

use crate::{Bitmap, Size, parallel};

/// The maximum distance from a step at which pixels are blended, in pixels.
const MAX_BLEND_DISTANCE: f32 = 16.0;

/// A pixel that the entry across an edge partly covers.
#[derive(Clone, Copy, Debug)]
pub(super) struct EdgePixel {
    pub x: u16,
    pub y: u16,
    /// The entry across the edge.
    pub neighbor_entry: u8,
    /// The fraction of the pixel that `neighbor_entry` covers, in 32nds.
    pub coverage: u8,
}

/// The partly covered pixels in row-major order, each with its largest coverage.
pub(super) fn find_edge_pixels(bitmap: &Bitmap) -> Vec<EdgePixel> {
    let transpose = |pixel: EdgePixel| EdgePixel {
        x: pixel.y,
        y: pixel.x,
        ..pixel
    };
    let pixels_by_axis = parallel::map([false, true], |is_vertical| {
        if is_vertical {
            let size = Size::new_unchecked(bitmap.height(), bitmap.width());
            let pixels = find_horizontal_edge_pixels(&Bitmap::from_fn(size, |x, y| bitmap[(y, x)]));
            pixels.into_iter().map(transpose).collect()
        } else {
            find_horizontal_edge_pixels(bitmap)
        }
    });
    let mut pixels = pixels_by_axis.concat();
    pixels.sort_unstable_by_key(|p| (p.y, p.x, std::cmp::Reverse(p.coverage), p.neighbor_entry));
    pixels.dedup_by_key(|p| (p.x, p.y));
    pixels
}

/// The boundary between rows `y - 1` and `y`.
#[derive(Clone, Copy)]
struct RowBoundary<'a> {
    bitmap: &'a Bitmap,
    y: isize,
}

impl RowBoundary<'_> {
    /// Whether column `x` has entry `above` over the boundary and entry `below` under it.
    fn separates(self, x: isize, [above, below]: [u8; 2]) -> bool {
        self.bitmap.get(x, self.y - 1) == Some(above) && self.bitmap.get(x, self.y) == Some(below)
    }

    /// Whether both entries extend two pixels from the boundary, which excludes thin lines and
    /// dither.
    fn is_thick(self, x: isize, [above, below]: [u8; 2]) -> bool {
        let continues = |y, entry| self.bitmap.get(x, y).is_none_or(|actual| actual == entry);
        continues(self.y - 2, above) && continues(self.y + 1, below)
    }

    /// The row offset and length of the run that continues the edge from `x` in `direction`, if
    /// there is one in an adjacent row.
    fn find_next_run(self, x: isize, direction: isize, pair: [u8; 2]) -> Option<(f32, usize)> {
        [-1, 1].into_iter().find_map(|row_offset| {
            let next = Self {
                y: self.y + row_offset,
                ..self
            };
            let run = (0..MAX_BLEND_DISTANCE as isize)
                .take_while(|n| next.separates(x + n * direction, pair));
            let length = run.count();
            (length > 0 && next.is_thick(x, pair)).then_some((row_offset as f32, length))
        })
    }
}

/// The partly covered pixels beside nearly horizontal edges.
fn find_horizontal_edge_pixels(bitmap: &Bitmap) -> Vec<EdgePixel> {
    let mut pixels = Vec::new();
    for y in 1..bitmap.height() {
        let boundary = RowBoundary {
            bitmap,
            y: y as isize,
        };
        let (above, below) = (bitmap.row(y - 1), bitmap.row(y));
        let mut end = 0;
        while let Some(start) = (end..above.len()).find(|&x| above[x] != below[x]) {
            let pair = [above[start], below[start]];
            let run = (start..above.len()).take_while(|&x| [above[x], below[x]] == pair);
            let length = run.count();
            end = start + length;
            // A run of one pixel is a 45-degree diagonal, or part of a nearly vertical edge.
            if length < 2 || !(start..end).all(|x| boundary.is_thick(x as isize, pair)) {
                continue;
            }
            let next_runs = [(start as isize - 1, -1), (end as isize, 1)];
            let next_runs =
                next_runs.map(|(x, direction)| boundary.find_next_run(x, direction, pair));
            for x in start..end {
                let run_ends = next_runs.iter().zip([x - start, end - 1 - x]);
                let displacement: f32 = run_ends
                    .filter_map(|(next_run, distance)| {
                        let (row_offset, next_length) = (*next_run)?;
                        // A short next run indicates a corner, whose long side must stay straight.
                        let blend_distance = (length as f32 / 2.0)
                            .min(2.0 * next_length as f32)
                            .min(MAX_BLEND_DISTANCE);
                        let remaining_area = |distance: usize| {
                            (1.0 - distance as f32 / blend_distance).max(0.0).powi(2)
                        };
                        Some(
                            row_offset * blend_distance / 4.0
                                * (remaining_area(distance) - remaining_area(distance + 1)),
                        )
                    })
                    .sum();
                let coverage = (displacement.abs() * 32.0).round() as u8;
                let side = usize::from(displacement < 0.0);
                if coverage > 0 {
                    pixels.push(EdgePixel {
                        x: x as u16,
                        y: (y - side) as u16,
                        neighbor_entry: pair[side],
                        coverage,
                    });
                }
            }
        }
    }
    pixels
}
