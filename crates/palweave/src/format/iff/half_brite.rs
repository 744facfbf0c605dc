//! Extra Half-Brite (EHB), in which entries 32 to 63 show entries 0 to 31 at half brightness.

use crate::color::Levels;
use crate::scene::{Cell, CycleRange};
use crate::{Bitmap, Rgba};

/// Returns the colour of the half-brite entry whose base entry has `color`.
pub(super) fn halve_color(color: Rgba, levels: &Levels) -> Rgba {
    Rgba::from(
        color
            .channels()
            .map(|v| levels.level_value(levels.nearest_level(v) / 2)),
    )
}

/// Returns the copy of `range` that cycles the half-brite entries.
pub(super) fn halve_range(range: &CycleRange, levels: &Levels) -> CycleRange {
    let cells = range.cells.iter().map(|cell| match *cell {
        Cell::Entry(entry) => Cell::Entry(entry | 32),
        Cell::Color(color) => Cell::Color(halve_color(color, levels)),
    });
    CycleRange {
        cells: cells.collect(),
        ..*range
    }
}

/// Returns the OCS levels if they represent all `colors` exactly, and otherwise AGA's.
pub(super) fn infer_amiga_levels(colors: &[Rgba]) -> &'static Levels {
    if colors.iter().all(|&c| Levels::BITS_4.snap(c) == c) {
        &Levels::BITS_4
    } else {
        &Levels::BITS_8
    }
}

/// Whether a picture flagged half-brite was drawn with its 64 stored colours. Real files have
/// either invalid upper colours or a wrong flag, so the palette that gives less pixel noise is
/// chosen.
pub(super) fn uses_stored_colors(
    bitmap: &Bitmap,
    stored_palette: &[Rgba],
    half_brite_palette: &[Rgba],
) -> bool {
    let upper_colors: rustc_hash::FxHashSet<_> = stored_palette.iter().skip(32).take(32).collect();
    let sum_differences = |palette: &[Rgba], distance: usize| -> f64 {
        let pairs = bitmap.pixels().iter().zip(&bitmap.pixels()[distance..]);
        let get_difference = |(&a, &b): (&u8, &u8)| {
            let [a, b] = [a, b].map(|i| palette[i as usize].channels());
            a.iter()
                .zip(b)
                .map(|(a, b)| a.abs_diff(b) as f64)
                .sum::<f64>()
        };
        pairs.map(get_difference).sum()
    };
    // Dividing by the difference of distant pixels keeps a dark palette from scoring as smooth.
    let measure_noise =
        |palette| sum_differences(palette, 1) / sum_differences(palette, bitmap.size().area() / 3);
    upper_colors.len() > 24
        && stored_palette.len() >= 64
        && measure_noise(stored_palette) < 0.75 * measure_noise(half_brite_palette)
}
