//! Estimating the light of a variant, so that it can be applied to another variant's colours.

use crate::Rgba;

/// The variance, in squared 8-bit values, below which a direction of the colour space is treated as
/// unobserved, and takes the mean gain.
const RIDGE_VARIANCE: f64 = 64.0;

/// Fits the linear map from colour differences in `base` to those in `lit`, by ridge regression.
///
/// Row `i` is the response to input channel `i`, in 1/256. Transparent entries are left out, as are
/// unchanged ones, which glow. `fitLightMatrix` in the web component does the same operations.
pub(super) fn fit_light_matrix(base: &[Rgba], lit: &[Rgba]) -> [[i16; 3]; 3] {
    let samples: Vec<[f64; 6]> = (base.iter().zip(lit))
        .filter(|(a, b)| a != b && a.a > 0 && b.a > 0)
        .map(|(a, b)| [a.r, a.g, a.b, b.r, b.g, b.b].map(f64::from))
        .collect();
    let count = samples.len().max(1) as f64;
    let sums: [f64; 6] = std::array::from_fn(|c| samples.iter().map(|sample| sample[c]).sum());
    let gain = (sums[3] + sums[4] + sums[5] + 1.0) / (sums[0] + sums[1] + sums[2] + 1.0);
    // The normal equations, with one right-hand side per output channel.
    let mut rows: [[f64; 6]; 3] = std::array::from_fn(|i| {
        std::array::from_fn(|j| {
            let product_sum: f64 = samples.iter().map(|sample| sample[i] * sample[j]).sum();
            let prior = if j == i {
                1.0
            } else if j == i + 3 {
                gain.min(1.0)
            } else {
                0.0
            };
            product_sum - sums[i] * sums[j] / count + prior * RIDGE_VARIANCE * count
        })
    });
    for pivot in 0..3 {
        let unit = rows[pivot].map(|value| value / rows[pivot][pivot]);
        rows = rows.map(|row| std::array::from_fn(|j| row[j] - row[pivot] * unit[j]));
        rows[pivot] = unit;
    }
    rows.map(|row| [3, 4, 5].map(|j| (row[j] * 256.0 + 0.5).floor() as i16))
}
