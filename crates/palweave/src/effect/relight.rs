//! Giving a new colour the light of each of a scene's palettes.

use crate::Rgba;
use crate::scene::Palette;

/// Added to squared distances, so that entries within a few levels of a colour weigh alike.
const DISTANCE_SOFTENING: f32 = 24.0;

/// How `color` looks under each of `palettes`, given that it has this look under the first.
///
/// It changes as the nearest entries do; `weights` says how much each entry counts. What remains of
/// the difference to those entries is scaled by the palette's contrast.
pub(crate) fn relight_color(color: Rgba, palettes: &[&Palette], weights: &[f32]) -> Vec<Rgba> {
    let base = palettes[0];
    let to_floats = |color: Rgba| color.channels().map(f32::from);
    let entries: Vec<usize> = (0..base.len())
        .filter(|&entry| weights[entry] > 0.0 && base[entry].a > 0)
        .collect();
    let measure_contrast = |palette: &Palette| {
        let lumas = entries.iter().map(|&entry| palette[entry].luma());
        let mean = lumas.clone().sum::<f32>() / entries.len() as f32;
        lumas.map(|luma| (luma - mean).powi(2)).sum::<f32>().sqrt()
    };
    let get_difference = |entry: usize| {
        [0, 1, 2].map(|channel| to_floats(color)[channel] - to_floats(base[entry])[channel])
    };
    let influences: Vec<f32> = (entries.iter())
        .map(|&entry| {
            let distance_squared: f32 = get_difference(entry)
                .iter()
                .map(|value| value * value)
                .sum();
            weights[entry] / (distance_squared + DISTANCE_SOFTENING).powi(2)
        })
        .collect();
    let (total_influence, base_contrast) = (influences.iter().sum::<f32>(), measure_contrast(base));
    let relight = |palette: &&Palette| {
        if entries.iter().all(|&entry| palette[entry] == base[entry]) {
            return color;
        }
        let gain = if base_contrast > 0.0 {
            (measure_contrast(palette) / base_contrast).min(1.5)
        } else {
            1.0
        };
        let [r, g, b] = [0, 1, 2].map(|channel| {
            let estimates = entries.iter().map(|&entry| {
                to_floats(palette[entry])[channel] + gain * get_difference(entry)[channel]
            });
            let sum: f32 = estimates
                .zip(&influences)
                .map(|(estimate, influence)| estimate * influence)
                .sum();
            (sum / total_influence).round() as u8
        });
        Rgba::new(r, g, b, color.a)
    };
    palettes.iter().map(relight).collect()
}
