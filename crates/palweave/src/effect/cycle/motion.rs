//! Motion, measured as each pixel's deviation from its mean colour over the loop.

use crate::scene::Palette;
use crate::solve::cycle_ranges::RangeSolution;
use crate::solve::{Gamut, dot, sample_offsets};
use crate::{Bitmap, Picture, Rgba, Size, parallel};

/// The maximum number of pixels that motion is measured on.
const MAX_SAMPLE_COUNT: usize = 1 << 13;

/// Each colour's difference from the mean of all, channel by channel.
fn compute_deviations(colors: impl Iterator<Item = Rgba>) -> Vec<f32> {
    let mut values: Vec<[f32; 3]> = colors
        .map(|color| color.over_black().channels().map(f32::from))
        .collect();
    let mean =
        [0, 1, 2].map(|c| values.iter().map(|value| value[c]).sum::<f32>() / values.len() as f32);
    for value in &mut values {
        *value = [0, 1, 2].map(|c| value[c] - mean[c]);
    }
    values.into_flattened()
}

fn compute_energy(deviations: &[f32]) -> f64 {
    dot(deviations, deviations).into()
}

/// A sample of pixels as one row, from the same offsets in each picture and in `bitmap`.
pub(super) fn sample_pixels(pictures: &[&Picture], bitmap: &Bitmap) -> (Vec<Picture>, Bitmap) {
    let offsets = sample_offsets(bitmap.size().area(), MAX_SAMPLE_COUNT, 6);
    let size = Size::new_unchecked(offsets.len(), 1);
    let rows = parallel::map(pictures, |picture| {
        Picture::from_fn(size, |x, _| picture.pixels()[offsets[x]])
    });
    (
        rows,
        Bitmap::from_fn(size, |x, _| bitmap.pixels()[offsets[x]]),
    )
}

/// Each pixel's entry and deviations.
fn compute_pixel_deviations(
    pictures: &[Picture],
    bitmap: &Bitmap,
) -> impl Iterator<Item = (usize, Vec<f32>)> {
    let entries = bitmap.pixels().iter().enumerate();
    entries.map(|(offset, &entry)| {
        let colors = pictures.iter().map(|picture| picture.pixels()[offset]);
        (entry.into(), compute_deviations(colors))
    })
}

/// The fraction of the pictures' motion that `palettes` reproduce, from 0 to 1: the regression
/// slope of the rendered deviations on the source deviations.
pub(super) fn measure_retained_motion(
    pictures: &[Picture],
    bitmap: &Bitmap,
    palettes: &[Palette],
) -> f64 {
    let entry_deviations: Vec<_> = (0..palettes[0].len())
        .map(|entry| compute_deviations(palettes.iter().map(|palette| palette[entry])))
        .collect();
    let (mut covariance, mut variance) = (0.0, 0.0);
    for (entry, source_deviations) in compute_pixel_deviations(pictures, bitmap) {
        covariance += f64::from(dot(&source_deviations, &entry_deviations[entry]));
        variance += compute_energy(&source_deviations);
    }
    if variance > 0.0 {
        (covariance / variance).clamp(0.0, 1.0)
    } else {
        1.0
    }
}

/// The pictures with every pixel's motion `gain` times as large.
pub(super) fn amplify_motion(pictures: &[&Picture], gain: f32) -> Vec<Picture> {
    let mut sums = vec![[0u32; 4]; pictures[0].size().area()];
    for picture in pictures {
        for (sum, pixel) in sums
            .iter_mut()
            .zip(picture.pixels())
            .filter(|(_, pixel)| pixel.a > 0)
        {
            *sum = [
                sum[0] + pixel.r as u32,
                sum[1] + pixel.g as u32,
                sum[2] + pixel.b as u32,
                sum[3] + 1,
            ];
        }
    }
    parallel::map(pictures, |&picture| {
        let mut amplified = picture.clone();
        for (pixel, sum) in amplified.pixels_mut().iter_mut().zip(&sums) {
            let amplify_channel = |value: u8, total: u32| {
                (value as f32 * gain - (gain - 1.0) * total as f32 / sum[3].max(1) as f32 + 0.5)
                    as u8
            };
            *pixel = Rgba::new(
                amplify_channel(pixel.r, sum[0]),
                amplify_channel(pixel.g, sum[1]),
                amplify_channel(pixel.b, sum[2]),
                pixel.a,
            );
        }
        amplified
    })
}

/// Scales down the amplitude of each range that has more motion than its pixels in `pictures`.
pub(super) fn limit_amplitudes(solution: &mut RangeSolution, pictures: &[&Picture], gamut: &Gamut) {
    let mut source_energies = [(0.0, 0.0); 256];
    let (samples, entries) = sample_pixels(pictures, &solution.bitmap);
    for (entry, deviations) in compute_pixel_deviations(&samples, &entries) {
        let (source_energy, pixel_count) = &mut source_energies[entry];
        *source_energy += compute_energy(&deviations) / pictures.len() as f64;
        *pixel_count += 1.0;
    }

    let mut entries = source_energies.iter();
    for range in &mut solution.ranges {
        let (source_energy, pixel_count) = entries
            .by_ref()
            .take(range.colors.len())
            .fold((0.0, 0.0), |total, entry| {
                (total.0 + entry.0, total.1 + entry.1)
            });
        let deviations = compute_deviations(range.colors.iter().copied());
        let range_energy = pixel_count * compute_energy(&deviations) / range.colors.len() as f64;
        if range_energy > source_energy && range.colors.iter().all(|color| color.a == 255) {
            let excess = 1.0 - (source_energy / range_energy).sqrt() as f32;
            for (color, deviation) in range.colors.iter_mut().zip(deviations.chunks(3)) {
                let attenuated =
                    [0, 1, 2].map(|c| color.channels()[c] as f32 - excess * deviation[c]);
                *color = gamut.find_nearest(attenuated);
            }
        }
    }
}
