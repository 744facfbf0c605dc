//! The low-pass filter that models how the eye averages neighbouring pixels.

/// The filter's radius in pixels.
pub(super) const RADIUS: usize = 4;
/// The width of a blur of about one pixel convolved with itself, as it is in a squared error.
const SIGMA: f32 = 1.6;
/// 2 would be a Gaussian. A lower value has longer tails, which lowers the error of large areas.
const EXPONENT: f32 = 1.7;

/// The normalised taps along one axis, from the centre outwards.
pub(super) fn compute_taps() -> [f32; RADIUS + 1] {
    let taps: [f32; RADIUS + 1] =
        std::array::from_fn(|i| (-0.5 * (i as f32 / SIGMA).powf(EXPONENT)).exp());
    let sum = 2.0 * taps.iter().sum::<f32>() - taps[0];
    taps.map(|tap| tap / sum)
}
