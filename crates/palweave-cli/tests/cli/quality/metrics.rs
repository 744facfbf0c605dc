//! Error metrics on rendered pixels. They use nothing from the library.

use image::{Rgb, Rgb32FImage as Image};

const GAMMA: f32 = 2.2;

/// Converts a mean squared error of values from 0 to 1 to a peak signal-to-noise ratio.
fn to_decibels(squared_errors: impl Iterator<Item = f32>) -> f64 {
    let (sum, count) = squared_errors.fold((0.0, 0.0), |(sum, count), error| {
        (sum + f64::from(error), count + 1.0)
    });
    -10.0 * (sum / count).log10()
}

pub fn compute_psnr(actual: &Image, expected: &Image) -> f64 {
    assert_eq!(actual.dimensions(), expected.dimensions());
    to_decibels((actual.iter().zip(expected.iter())).map(|(a, b)| (a - b).powi(2)))
}

/// Applies a 3x3 binomial filter in linear light.
fn blur_image(image: &Image) -> Image {
    let mut linear = image.clone();
    linear.iter_mut().for_each(|v| *v = v.powf(GAMMA));
    Image::from_fn(image.width() - 2, image.height() - 2, |x, y| {
        Rgb([0, 1, 2].map(|channel| {
            let taps = (0..9).map(|tap| {
                let weight = [0.25, 0.5, 0.25][tap % 3] * [0.25, 0.5, 0.25][tap / 3];
                weight * linear[(x + tap as u32 % 3, y + tap as u32 / 3)][channel]
            });
            taps.sum::<f32>().powf(GAMMA.recip())
        }))
    })
}

/// PSNR after a blur, which rewards dither as plain PSNR does not.
pub fn compute_blurred_psnr(actual: &Image, expected: &Image) -> f64 {
    compute_psnr(&blur_image(actual), &blur_image(expected))
}

/// PSNR of the error that is perpendicular to each expected colour: the error in hue and saturation.
pub fn compute_chroma_psnr(actual: &Image, expected: &Image) -> f64 {
    let dot = |a: &Rgb<f32>, b: &Rgb<f32>| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let pairs = actual.pixels().zip(expected.pixels());
    to_decibels(pairs.map(|(a, b)| (dot(a, a) - dot(a, b).powi(2) / dot(b, b).max(1e-9)) / 3.0))
}

/// PSNR between `later` and `earlier` moved down by `shift` pixels, where `mask` is white in both.
pub fn compute_shifted_psnr(earlier: &Image, later: &Image, mask: &Image, shift: u32) -> f64 {
    let is_masked = |x, y| mask[(x, y)][0] > 0.99;
    let positions = (mask.enumerate_pixels().map(|(x, y, _)| (x, y)))
        .filter(|&(x, y)| y >= shift && is_masked(x, y) && is_masked(x, y - shift));
    to_decibels(positions.flat_map(|(x, y)| {
        [0, 1, 2].map(|c| (later[(x, y)][c] - earlier[(x, y - shift)][c]).powi(2))
    }))
}

/// Interpolates linearly from `start` (`fraction` 0) to `end` (`fraction` 1).
pub fn mix_images(start: &Image, end: &Image, fraction: f32) -> Image {
    let mut mixed = start.clone();
    for (value, end) in mixed.iter_mut().zip(end.iter()) {
        *value += (end - *value) * fraction;
    }
    mixed
}

/// Leaves the part of each frame that varies with time.
pub fn subtract_temporal_mean(mut frames: Vec<Image>) -> Vec<Image> {
    let count = frames.len() as f32;
    for index in 0..frames[0].len() {
        let sum: f32 = frames.iter().map(|frame| frame.as_raw()[index]).sum();
        for frame in &mut frames {
            (**frame)[index] -= sum / count;
        }
    }
    frames
}
