//! Colour arithmetic for the generators.

use crate::Rgba;
use crate::color::{Levels, fade};
use crate::effect::layers::{Blend, BlendMode};

/// Interpolates from `from` to `to` in sRGB, with `fraction` from 0 to 1.
pub(super) fn mix_colors(from: Rgba, to: Rgba, fraction: f64) -> Rgba {
    fade::interpolate(
        &Levels::BITS_8,
        from,
        to,
        (fraction * fade::END_POSITION as f64).round() as u32,
    )
}

/// The colour at `fraction` of a gradient whose evenly spaced stops are `colors`.
pub(super) fn sample_gradient(colors: &[Rgba], fraction: f64) -> Rgba {
    let position = fraction * (colors.len() - 1) as f64;
    let next = (position as usize + 1).min(colors.len() - 1);
    mix_colors(colors[position as usize], colors[next], position.fract())
}

/// Alpha-composites `front` over `back`.
pub(super) fn composite_over(back: Rgba, front: Rgba) -> Rgba {
    Blend::from(BlendMode::Over).apply(back, front, true)
}
