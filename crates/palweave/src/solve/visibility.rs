//! The visibility of an error at each pixel.
//!
//! Errors are most visible where a picture is flat or dark. A pixel that is flat in one picture and
//! textured in another is therefore fitted to the flat one, which suppresses ghosting.

use super::space::CURVE;

/// The local variance of luma at which texture starts to mask errors.
const MASKING_VARIANCE: f32 = 20.0;
/// The exponents of texture masking, for luma and for chroma.
const MASKING_EXPONENTS: [f32; 2] = [0.22, 0.12];
/// The luma below which the weight stops rising.
const DARK_OFFSET: f32 = 25.0;
/// The exponent with which the weight falls as luma rises.
const BRIGHTNESS_EXPONENT: f32 = 0.4;

/// The weights of errors in luma and in chroma. `luma` holds planes of coordinates, the first of
/// them the mean luma, and `scale` converts them to the range of one picture.
#[inline(always)]
pub(super) fn compute_visibility(luma: &[&[f32]], width: usize, scale: f32) -> [Vec<f32>; 2] {
    let mut squares = vec![0.0; luma[0].len()];
    for plane in luma {
        squares
            .iter_mut()
            .zip(*plane)
            .for_each(|(sum, v)| *sum += v * v);
    }
    let (mut variance, mut level) = (blur_plane(&blur_plane(&squares, width), width), Vec::new());
    for plane in luma.iter().rev() {
        level = blur_plane(&blur_plane(plane, width), width);
        variance
            .iter_mut()
            .zip(&level)
            .for_each(|(sum, mean)| *sum -= mean * mean);
    }
    for (luma_weight, chroma_weight) in variance.iter_mut().zip(&mut level) {
        let level = (*chroma_weight * scale).max(0.0);
        // The squared slope of the transfer curve, which converts the variance back to sRGB.
        let slope = (1.0 - CURVE) * (1.0 - CURVE) + 4.0 * CURVE / 255.0 * level;
        let log_texture = approximate_log2(
            1.0 + luma_weight.max(0.0) * scale * scale / (MASKING_VARIANCE * slope),
        );
        let log_brightness =
            BRIGHTNESS_EXPONENT * approximate_log2((level + DARK_OFFSET) / (100.0 + DARK_OFFSET));
        *luma_weight = approximate_exp2(-MASKING_EXPONENTS[0] * log_texture - log_brightness);
        *chroma_weight =
            approximate_exp2(-MASKING_EXPONENTS[1] * log_texture - 0.8 * log_brightness);
    }
    [variance, level]
}

/// A piecewise linear approximation from the float's bits, accurate enough for a weight.
#[inline(always)]
fn approximate_log2(value: f32) -> f32 {
    value.to_bits() as i32 as f32 / (1 << 23) as f32 - 127.0
}

#[inline(always)]
fn approximate_exp2(exponent: f32) -> f32 {
    // Adding 2^23 leaves the product in the low bits; a cast would not vectorise.
    f32::from_bits(((8_388_608.0 + 32_768.0 * (exponent + 127.0)).to_bits() & 0x7f_ffff) << 8)
}

/// A five-tap blur that repeats the edges.
#[inline(always)]
fn blur_plane(plane: &[f32], width: usize) -> Vec<f32> {
    let last_row = plane.len() / width - 1;
    let mut output = vec![0.0; plane.len()];
    let mut line = vec![0.0; width + 4];
    for (y, output) in output.chunks_exact_mut(width).enumerate() {
        let get_row =
            |tap: usize| &plane[(y + tap).saturating_sub(2).min(last_row) * width..][..width];
        apply_five_taps(
            &mut line[2..width + 2],
            [get_row(0), get_row(1), get_row(2), get_row(3), get_row(4)],
        );
        let (left, right) = (line[2], line[width + 1]);
        line[..2].fill(left);
        line[width + 2..].fill(right);
        apply_five_taps(
            output,
            [&line, &line[1..], &line[2..], &line[3..], &line[4..]],
        );
    }
    output
}

#[inline(always)]
fn apply_five_taps(output: &mut [f32], [a, b, c, d, e]: [&[f32]; 5]) {
    let length = output.len();
    let (a, b, c, d, e) = (
        &a[..length],
        &b[..length],
        &c[..length],
        &d[..length],
        &e[..length],
    );
    for x in 0..length {
        output[x] = (a[x] + e[x]) * 0.125 + (b[x] + c[x] + d[x]) * 0.25;
    }
}
