//! Lighting presets, as curves in Oklab.

use crate::color::Oklab;

/// A named kind of light.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// Soft and rosy, with violet shadows.
    Dawn,
    /// Orange highlights and deep purple shadows.
    Dusk,
    /// Dark and blue.
    Night,
    /// Dull and grey-blue.
    Storm,
    /// Blue-green, with the reds absorbed.
    Underwater,
    /// Shades of brown.
    Sepia,
    /// Shades of grey.
    Grey,
}

/// A preset's parameters. Lightness follows a rising curve, so every ramp keeps its order.
struct Curve {
    /// The lightness of black and of white.
    lightness_bounds: [f32; 2],
    lightness_exponent: f32,
    /// The factor on a colour's own `a` and `b`.
    chroma_gain: [f32; 2],
    /// Added to `a` and `b` in the shadows and in the highlights.
    tints: [[f32; 2]; 2],
}

#[rustfmt::skip]
const PRESETS: [(&str, Preset, Curve); 7] = [
    ("dawn", Preset::Dawn, Curve { lightness_bounds: [0.10, 0.90], lightness_exponent: 1.1, chroma_gain: [0.65, 0.55], tints: [[0.025, -0.060], [0.045, 0.012]] }),
    ("dusk", Preset::Dusk, Curve { lightness_bounds: [0.05, 0.82], lightness_exponent: 1.3, chroma_gain: [0.60, 0.50], tints: [[0.030, -0.075], [0.075, 0.060]] }),
    ("night", Preset::Night, Curve { lightness_bounds: [0.11, 0.64], lightness_exponent: 2.3, chroma_gain: [0.30, 0.22], tints: [[-0.002, -0.085], [-0.015, -0.105]] }),
    ("storm", Preset::Storm, Curve { lightness_bounds: [0.06, 0.72], lightness_exponent: 1.25, chroma_gain: [0.38, 0.34], tints: [[-0.006, -0.030], [-0.012, -0.014]] }),
    ("underwater", Preset::Underwater, Curve { lightness_bounds: [0.12, 0.76], lightness_exponent: 1.3, chroma_gain: [0.30, 0.45], tints: [[-0.025, -0.070], [-0.075, -0.055]] }),
    ("sepia", Preset::Sepia, Curve { lightness_bounds: [0.10, 0.96], lightness_exponent: 1.0, chroma_gain: [0.0, 0.0], tints: [[0.030, 0.045], [0.002, 0.045]] }),
    ("grey", Preset::Grey, Curve { lightness_bounds: [0.0, 1.0], lightness_exponent: 1.0, chroma_gain: [0.0, 0.0], tints: [[0.0; 2]; 2] }),
];

impl Preset {
    /// The preset called `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = if name == "gray" { "grey" } else { name };
        PRESETS.iter().find(|row| row.0 == name).map(|row| row.1)
    }

    /// The names of all presets.
    pub fn list_names() -> impl Iterator<Item = &'static str> {
        PRESETS.iter().map(|row| row.0)
    }

    pub(super) fn apply(self, color: Oklab) -> Oklab {
        let Curve {
            lightness_bounds: [black, white],
            lightness_exponent,
            chroma_gain,
            tints: [shadow, highlight],
        } = PRESETS[self as usize].2;
        let lightness = color.l.clamp(0.0, 1.0);
        let get_tint =
            |axis: usize| shadow[axis] + lightness * lightness * (highlight[axis] - shadow[axis]);
        Oklab {
            l: black + (white - black) * lightness.powf(lightness_exponent),
            a: chroma_gain[0] * color.a + get_tint(0),
            b: chroma_gain[1] * color.b + get_tint(1),
        }
    }
}
