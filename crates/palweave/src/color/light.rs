//! Linear light and Oklab.

use super::Rgba;
use std::sync::LazyLock;

static LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|v| decode_srgb(v as f32)));

/// The light, from 0 to 1, of an sRGB value from 0 to 255 that need not be whole.
pub(super) fn decode_srgb(value: f32) -> f32 {
    let v = value / 255.0;
    if v <= 0.04045 {
        v / 12.92
    } else {
        ((v + 0.055) / 1.055).powf(2.4)
    }
}

/// The inverse of [`decode`].
pub(super) fn encode_srgb(light: f32) -> f32 {
    let encoded = if light <= 0.003_130_8 {
        light * 12.92
    } else {
        1.055 * light.powf(1.0 / 2.4) - 0.055
    };
    encoded * 255.0
}

/// The light, from 0 to 1, of an sRGB value.
pub fn srgb_to_linear(value: u8) -> f32 {
    LINEAR[value as usize]
}

/// The sRGB value nearest to `light`.
pub fn linear_to_srgb(light: f32) -> u8 {
    (encode_srgb(light) + 0.5) as u8
}

/// A colour in Björn Ottosson's Oklab, where equal distances look about equal.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Oklab {
    /// Lightness, from 0 to 1.
    pub l: f32,
    /// Green to red.
    pub a: f32,
    /// Blue to yellow.
    pub b: f32,
}

impl Oklab {
    /// From red, green and blue in linear light.
    pub fn from_linear([r, g, b]: [f32; 3]) -> Self {
        let l = (0.412_221_46 * r + 0.536_332_55 * g + 0.051_445_995 * b).cbrt();
        let m = (0.211_903_5 * r + 0.680_699_5 * g + 0.107_396_96 * b).cbrt();
        let s = (0.088_302_46 * r + 0.281_718_85 * g + 0.629_978_7 * b).cbrt();
        Self {
            l: 0.210_454_26 * l + 0.793_617_8 * m - 0.004_072_047 * s,
            a: 1.977_998_5 * l - 2.428_592_2 * m + 0.450_593_7 * s,
            b: 0.025_904_037 * l + 0.782_771_77 * m - 0.808_675_77 * s,
        }
    }

    /// Red, green and blue in linear light, which may be outside 0 to 1.
    fn to_linear(self) -> [f32; 3] {
        let l = (self.l + 0.396_337_78 * self.a + 0.215_803_76 * self.b).powi(3);
        let m = (self.l - 0.105_561_346 * self.a - 0.063_854_17 * self.b).powi(3);
        let s = (self.l - 0.089_484_18 * self.a - 1.291_485_5 * self.b).powi(3);
        [
            4.076_741_7 * l - 3.307_711_6 * m + 0.230_969_94 * s,
            -1.268_438 * l + 2.609_757_4 * m - 0.341_319_38 * s,
            -0.004_196_086_3 * l - 0.703_418_6 * m + 1.707_614_7 * s,
        ]
    }

    /// The opaque sRGB colour. One outside the gamut loses chroma, and keeps lightness and hue.
    pub fn to_rgba(self) -> Rgba {
        let scale_chroma = |factor: f32| {
            Self {
                l: self.l.clamp(0.0, 1.0),
                a: self.a * factor,
                b: self.b * factor,
            }
            .to_linear()
        };
        let is_in_gamut =
            |light: &[f32; 3]| light.iter().all(|value| (-1e-4..=1.0001).contains(value));
        let mut candidates = (0..=64u8)
            .rev()
            .map(|step| scale_chroma(f32::from(step) / 64.0));
        candidates
            .find(is_in_gamut)
            .unwrap_or(scale_chroma(0.0))
            .map(linear_to_srgb)
            .into()
    }

    /// The squared distance to `other`.
    pub fn distance_squared(self, other: Self) -> f32 {
        (self.l - other.l).powi(2) + (self.a - other.a).powi(2) + (self.b - other.b).powi(2)
    }
}

impl From<Rgba> for Oklab {
    fn from(color: Rgba) -> Self {
        Self::from_linear(color.channels().map(srgb_to_linear))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn light_round_trips() {
        assert!((0..=255).all(|v| linear_to_srgb(srgb_to_linear(v)) == v));
    }

    #[test]
    fn red_has_its_published_oklab_value() {
        let red = Oklab {
            l: 0.628,
            a: 0.2249,
            b: 0.1258,
        };
        assert!(Oklab::from(Rgba::rgb(255, 0, 0)).distance_squared(red) < 1e-7);
    }
}
