//! Aseprite's layer blend modes. The arithmetic rounds where Aseprite's does, so that the result
//! equals its exports.

use crate::Rgba;
use serde::{Deserialize, Serialize};

/// How a layer combines with the layers below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names are those of every paint program")]
pub enum LayerBlendMode {
    Normal,
    Multiply,
    Screen,
    Overlay,
    Darken,
    Lighten,
    ColorDodge,
    ColorBurn,
    HardLight,
    SoftLight,
    Difference,
    Exclusion,
    Hue,
    Saturation,
    Color,
    Luminosity,
    Addition,
    Subtract,
    Divide,
}

impl LayerBlendMode {
    /// Every mode, in the order of Aseprite's numbers.
    pub(crate) const ALL: [Self; 19] = [
        Self::Normal,
        Self::Multiply,
        Self::Screen,
        Self::Overlay,
        Self::Darken,
        Self::Lighten,
        Self::ColorDodge,
        Self::ColorBurn,
        Self::HardLight,
        Self::SoftLight,
        Self::Difference,
        Self::Exclusion,
        Self::Hue,
        Self::Saturation,
        Self::Color,
        Self::Luminosity,
        Self::Addition,
        Self::Subtract,
        Self::Divide,
    ];

    /// Whether each channel is blended independently of the others.
    pub(super) fn is_separable(self) -> bool {
        !matches!(
            self,
            Self::Hue | Self::Saturation | Self::Color | Self::Luminosity
        )
    }

    /// Blends `source` onto `backdrop` at `opacity`.
    pub(super) fn blend_pixel(self, source: Rgba, opacity: u8, backdrop: Rgba) -> Rgba {
        let a = multiply_unit(source.a, opacity);
        let normal = composite_over(Rgba { a, ..source }, backdrop);
        if self == Self::Normal || backdrop.a == 0 {
            return normal;
        }
        let [r, g, b] = self.blend_color(source.channels(), backdrop.channels());
        let blended = composite_over(Rgba::new(r, g, b, a), backdrop);
        // Unlike CSS, a translucent backdrop weights the mode twice: by its own alpha, and then by
        // the product of both alphas.
        let weighted = interpolate(normal, blended, backdrop.a);
        interpolate(weighted, blended, multiply_unit(backdrop.a, a))
    }

    fn blend_color(self, source: [u8; 3], backdrop: [u8; 3]) -> [u8; 3] {
        if self.is_separable() {
            return std::array::from_fn(|i| self.blend_channel(source[i], backdrop[i]));
        }
        let [source, backdrop] = [source, backdrop].map(|color| color.map(to_unit));
        let (color, luma_source) = match self {
            Self::Hue => (with_saturation_of(source, backdrop), backdrop),
            Self::Saturation => (with_saturation_of(backdrop, source), backdrop),
            Self::Color => (source, backdrop),
            _ => (backdrop, source),
        };
        with_luma_of(color, luma_source).map(|value| (255.0 * value) as u8)
    }

    fn blend_channel(self, source: u8, backdrop: u8) -> u8 {
        match self {
            Self::Multiply => multiply_unit(source, backdrop),
            Self::Screen => source + (backdrop - multiply_unit(source, backdrop)),
            Self::Overlay => Self::HardLight.blend_channel(backdrop, source),
            Self::Darken => source.min(backdrop),
            Self::Lighten => source.max(backdrop),
            Self::ColorDodge => divide_unit(backdrop, !source),
            Self::ColorBurn => !divide_unit(!backdrop, source),
            Self::HardLight if source < 128 => multiply_unit(2 * source, backdrop),
            Self::HardLight => Self::Screen.blend_channel(source - !source, backdrop),
            Self::SoftLight => blend_soft_light(to_unit(source), to_unit(backdrop)),
            Self::Difference => source.abs_diff(backdrop),
            Self::Exclusion => {
                let product = multiply_unit(source, backdrop);
                (source - product).saturating_add(backdrop - product)
            }
            Self::Addition => backdrop.saturating_add(source),
            Self::Subtract => backdrop.saturating_sub(source),
            Self::Divide => divide_unit(backdrop, source),
            _ => source,
        }
    }
}

fn to_unit(value: u8) -> f64 {
    f64::from(value) / 255.0
}

/// Returns `value * factor / 255`, rounded by shifts.
fn scale_signed(value: i32, factor: u8) -> i32 {
    let product = value * i32::from(factor) + 128;
    (product + (product >> 8)) >> 8
}

/// Multiplies two values in which 255 stands for 1.
pub(super) fn multiply_unit(a: u8, b: u8) -> u8 {
    scale_signed(a.into(), b) as u8
}

/// Divides two values in which 255 stands for 1, saturating. A `dividend` of 0 always gives 0.
fn divide_unit(dividend: u8, divisor: u8) -> u8 {
    let (dividend, divisor) = (u32::from(dividend), u32::from(divisor).max(1));
    ((dividend * 255 + divisor / 2) / divisor).min(255) as u8
}

fn composite_over(source: Rgba, backdrop: Rgba) -> Rgba {
    if backdrop.a == 0 || source.a == 255 {
        return source;
    }
    let alpha = source.a + (backdrop.a - multiply_unit(source.a, backdrop.a));
    let mix = |from: u8, to: u8| {
        let difference = i32::from(to) - i32::from(from);
        (i32::from(from) + difference * i32::from(source.a) / i32::from(alpha)) as u8
    };
    Rgba::new(
        mix(backdrop.r, source.r),
        mix(backdrop.g, source.g),
        mix(backdrop.b, source.b),
        alpha,
    )
}

/// Moves `from` towards `to`, which has the same alpha, by `weight` out of 255.
fn interpolate(from: Rgba, to: Rgba, weight: u8) -> Rgba {
    let mix = |from: u8, to: u8| {
        (i32::from(from) + scale_signed(i32::from(to) - i32::from(from), weight)) as u8
    };
    Rgba::new(
        mix(from.r, to.r),
        mix(from.g, to.g),
        mix(from.b, to.b),
        from.a,
    )
}

/// The soft light formula of the W3C's compositing specification.
fn blend_soft_light(source: f64, backdrop: f64) -> u8 {
    let gain = 2.0 * source - 1.0;
    let change = if source <= 0.5 {
        gain * backdrop * (1.0 - backdrop)
    } else if backdrop <= 0.25 {
        gain * (((16.0 * backdrop - 12.0) * backdrop + 4.0) * backdrop - backdrop)
    } else {
        gain * (backdrop.sqrt() - backdrop)
    };
    ((backdrop + change) * 255.0 + 0.5) as u8
}

/// Uses the weights of the W3C's specification, which differ from Rec. 601.
fn compute_blend_luma([r, g, b]: [f64; 3]) -> f64 {
    0.3 * r + 0.59 * g + 0.11 * b
}

fn find_min_max([r, g, b]: [f64; 3]) -> (f64, f64) {
    (r.min(g).min(b), r.max(g).max(b))
}

fn with_saturation_of(color: [f64; 3], other: [f64; 3]) -> [f64; 3] {
    let ((min, max), (other_min, other_max)) = (find_min_max(color), find_min_max(other));
    let saturation = other_max - other_min;
    color.map(|value| {
        if max > min {
            (value - min) * saturation / (max - min)
        } else {
            0.0
        }
    })
}

/// Shifts `color` to the luma of `other`, then scales it towards grey until it is within 0 to 1.
fn with_luma_of(color: [f64; 3], other: [f64; 3]) -> [f64; 3] {
    let offset = compute_blend_luma(other) - compute_blend_luma(color);
    let shifted = color.map(|value| value + offset);
    let luma = compute_blend_luma(shifted);
    let (room, extent) = match find_min_max(shifted) {
        (min, _) if min < 0.0 => (luma, luma - min),
        (_, max) if max > 1.0 => (1.0 - luma, max - luma),
        _ => return shifted,
    };
    shifted.map(|value| luma + (value - luma) * room / extent)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each mode, a backdrop, a source, and the colour that Aseprite exports for them.
    const EXPORTED_PIXELS: [[&str; 3]; 19] = [
        ["#54d8f583", "#ce5680c7", "#be678fe4"],
        ["#54d8f583", "#ce5680c7", "#6a5f8ce4"],
        ["#54d8f583", "#ce5680c7", "#c8bfdae4"],
        ["#54d8f583", "#ce5680c7", "#93afd7e4"],
        ["#54d8f583", "#ce5680c7", "#73678fe4"],
        ["#54d8f583", "#ce5680c7", "#beb7d7e4"],
        ["#54d8f583", "#ce5680c7", "#dccfdde4"],
        ["#54d8f583", "#ce5680c7", "#5a88d1e4"],
        ["#54d8f583", "#ce5680c7", "#b38cd7e4"],
        ["#54d8f583", "#ce5680c7", "#8bb0d7e4"],
        ["#54d8f583", "#ce5680c7", "#8b8288e4"],
        ["#54d8f583", "#ce5680c7", "#9e928fe4"],
        ["#54d8f583", "#ce5680c7", "#dc89b0e4"],
        ["#54d8f583", "#ce5680c7", "#81b1cde4"],
        ["#54d8f583", "#ce5680c7", "#dc89b0e4"],
        ["#54d8f583", "#ce5680c7", "#5296b7e4"],
        ["#54d8f583", "#ce5680c7", "#dccfdde4"],
        ["#54d8f583", "#ce5680c7", "#3f8288e4"],
        ["#54d8f583", "#ce5680c7", "#7fcfdde4"],
    ];

    #[test]
    fn every_mode_equals_aseprite_over_a_translucent_backdrop() {
        for (mode, colors) in LayerBlendMode::ALL.into_iter().zip(EXPORTED_PIXELS) {
            let [backdrop, source, expected] = colors.map(|color| color.parse().unwrap());
            assert_eq!(
                mode.blend_pixel(source, 255, backdrop),
                expected,
                "{mode:?}"
            );
        }
    }
}
