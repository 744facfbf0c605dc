//! Removal of the flicker that dither adds to footage saved with a palette.
//!
//! Dither changes from frame to frame in static areas too, and ranges fitted to it are wasted.
//! It is recognised by its spectrum: a small blur removes nearly all of it, but little of any
//! real motion.

use crate::{Grid, Picture, Rgba, parallel};
use rustc_hash::FxHashSet;

/// The maximum number of colours in a frame that was saved with a palette.
const MAX_COLOR_COUNT: usize = 256;
/// The largest share of its variance that dither keeps under a 3x3 binomial blur. White noise
/// keeps 0.14.
const MAX_BLURRED_SHARE: f32 = 0.12;
/// The variance, summed over the channels, of a blurred change that is too small to see.
const INVISIBLE_VARIANCE: f32 = 3.0;
/// The largest variance of dither, summed over the channels.
const MAX_DITHER_VARIANCE: f32 = 3.0 * 48.0 * 48.0;
/// The smallest share of all pixels that dither makes flicker.
const MIN_FLICKERING_SHARE: f32 = 0.1;
/// The same in pixel art, where an artist may have animated a dither pattern on purpose.
const MIN_PIXEL_ART_SHARE: f32 = 0.5;
/// Rows in one parallel task.
const BAND_HEIGHT: usize = 16;

/// The statistics of one pixel over the loop.
#[derive(Clone, Copy, Default)]
struct PixelStats {
    mean: [f32; 3],
    variance: f32,
    blurred_variance: f32,
    has_constant_alpha: bool,
}

/// `pictures` with each pixel that only flickers held still, if they are dithered. Such a pixel
/// takes its mean colour, or if `is_pixel_art` its colour in the first picture.
pub(super) fn remove_dither_flicker(
    pictures: &[&Picture],
    is_pixel_art: bool,
) -> Option<Vec<Picture>> {
    if !has_palette(pictures[0]) && !has_palette(pictures[pictures.len() / 2]) {
        return None;
    }
    let size = pictures[0].size();
    let bands = parallel::map((0..size.height()).step_by(BAND_HEIGHT), |top| {
        let rows = top..(top + BAND_HEIGHT).min(size.height());
        rows.flat_map(|y| measure_row(pictures, y))
            .collect::<Vec<_>>()
    });
    let stats = Grid::new(size, bands.concat()).ok()?;
    let held_colors = Grid::from_fn(size, |x, y| {
        let color = if is_pixel_art {
            pictures[0][(x, y)].channels()
        } else {
            stats[(x, y)].mean.map(|value| (value + 0.5) as u8)
        };
        is_flicker(&stats, x, y).then_some(color)
    });
    let flickering_count = held_colors.pixels().iter().flatten().count();
    let min_share = if is_pixel_art {
        MIN_PIXEL_ART_SHARE
    } else {
        MIN_FLICKERING_SHARE
    };
    (flickering_count as f32 >= min_share * size.area() as f32).then(|| {
        parallel::map(pictures, |&picture| {
            let mut picture = picture.clone();
            for (pixel, held_color) in picture.pixels_mut().iter_mut().zip(held_colors.pixels()) {
                if let Some([r, g, b]) = *held_color {
                    *pixel = Rgba::new(r, g, b, pixel.a);
                }
            }
            picture
        })
    })
}

fn has_palette(picture: &Picture) -> bool {
    let mut colors = FxHashSet::default();
    (picture.pixels().iter()).all(|&color| !colors.insert(color) || colors.len() <= MAX_COLOR_COUNT)
}

fn measure_row(pictures: &[&Picture], y: usize) -> Vec<PixelStats> {
    let (width, height) = (pictures[0].width(), pictures[0].height());
    // Sums and sums of squares, by channel value. Integers keep a static pixel's variance at 0.
    let mut sums = [(); 4].map(|()| vec![0u64; 4 * width]);
    let mut columns = vec![0u16; 4 * (width + 2)];
    for picture in pictures {
        let [above, row, below] = [y.saturating_sub(1), y, (y + 1).min(height - 1)]
            .map(|y| bytemuck::cast_slice::<_, u8>(picture.row(y)));
        for (column, ((&a, &b), &c)) in columns[4..]
            .iter_mut()
            .zip(above.iter().zip(row).zip(below))
        {
            *column = u16::from(a) + 2 * u16::from(b) + u16::from(c);
        }
        columns.copy_within(4..8, 0);
        columns.copy_within(4 * width..4 * width + 4, 4 * width + 4);
        let [values, squares, blurred_values, blurred_squares] = &mut sums;
        accumulate_moments(values, squares, row.iter().map(|&value| value.into()));
        let triples = columns.iter().zip(&columns[4..]).zip(&columns[8..]);
        let blurred = triples.map(|((a, b), c)| u32::from(a + 2 * b + c));
        accumulate_moments(blurred_values, blurred_squares, blurred);
    }
    let count = pictures.len() as u64;
    let get_variance = |values: &[u64], squares: &[u64], index: usize| {
        (count * squares[index] - values[index].pow(2)) as f32 / (count * count) as f32
    };
    let [values, squares, blurred_values, blurred_squares] = &sums;
    let stats = (0..4 * width).step_by(4).map(|start| PixelStats {
        mean: [0, 1, 2].map(|c| values[start + c] as f32 / count as f32),
        variance: (0..3)
            .map(|c| get_variance(values, squares, start + c))
            .sum(),
        blurred_variance: (0..3)
            .map(|c| get_variance(blurred_values, blurred_squares, start + c) / 256.0)
            .sum(),
        has_constant_alpha: get_variance(values, squares, start + 3) == 0.0,
    });
    stats.collect()
}

fn accumulate_moments(sums: &mut [u64], squares: &mut [u64], values: impl Iterator<Item = u32>) {
    for ((sum, square), value) in sums.iter_mut().zip(squares).zip(values) {
        *sum += u64::from(value);
        *square += u64::from(value * value);
    }
}

/// Whether the pixel changes, and the changes in the 5x5 pixels around it are dither.
fn is_flicker(stats: &Grid<PixelStats>, x: usize, y: usize) -> bool {
    let pixel = stats[(x, y)];
    if pixel.variance == 0.0 || pixel.variance > MAX_DITHER_VARIANCE || !pixel.has_constant_alpha {
        return false;
    }
    let columns = x.saturating_sub(2)..(x + 3).min(stats.width());
    let rows = y.saturating_sub(2)..(y + 3).min(stats.height());
    let (mut variance, mut blurred_variance) = (0.0, 0.0);
    for other in rows.flat_map(|y| &stats.row(y)[columns.clone()]) {
        variance += other.variance;
        blurred_variance += other.blurred_variance;
    }
    blurred_variance < MAX_BLURRED_SHARE * variance
        || pixel.blurred_variance < INVISIBLE_VARIANCE && blurred_variance < 0.5 * variance
}
