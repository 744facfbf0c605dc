//! The colour spaces that files declare, and their conversion to sRGB.

use crate::Rgba;
use moxcms::{
    Chromaticity, CicpProfile, CmsError, ColorPrimaries, ColorProfile, DataColorSpace, Layout,
    MatrixCoefficients, ToneReprCurve, TransferCharacteristics, Transform8BitExecutor,
    Transform16BitExecutor, TransformOptions,
};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The exponents by which programs declare sRGB: 2.2, give or take 5%.
const SRGB_GAMMAS: RangeInclusive<f64> = 2.09..=2.31;
/// The exponents outside which a field is unset or holds junk.
const PLAUSIBLE_GAMMAS: RangeInclusive<f64> = 0.1..=10.0;
/// The x and y of the D65 white point.
pub(super) const D65: [f64; 2] = [0.3127, 0.329];

/// The meaning of a file's colour values.
#[derive(Clone, Debug)]
pub(super) enum ColorSpace {
    /// An ICC profile.
    Icc(Vec<u8>),
    /// The ITU-T H.273 code points: primaries, transfer function, matrix and full-range flag.
    Cicp([u8; 4]),
    /// A power law and primaries. What is missing or implausible is as in sRGB.
    Calibrated {
        /// The exponent that converts red, green and blue to linear light.
        gammas: [f64; 3],
        /// The x and y of white, red, green and blue.
        chromaticities: Option<[[f64; 2]; 4]>,
    },
    AdobeRgb,
}

impl ColorSpace {
    /// The space with sRGB's primaries in which linear light is a value to the power of `gamma`.
    pub fn from_gamma(gamma: f64) -> Self {
        Self::Calibrated {
            gammas: [gamma; 3],
            chromaticities: None,
        }
    }

    fn build_profile(&self) -> Result<ColorProfile, CmsError> {
        let mut profile = match self {
            Self::Icc(bytes) => return ColorProfile::new_from_slice(bytes),
            Self::AdobeRgb => return Ok(ColorProfile::new_adobe_rgb()),
            Self::Cicp(code_points) => build_cicp_profile(*code_points)?,
            Self::Calibrated {
                gammas,
                chromaticities,
            } => build_calibrated_profile(*gammas, *chromaticities),
        };
        // The code points would override the curves.
        profile.cicp = None;
        Ok(profile)
    }
}

fn build_calibrated_profile(
    gammas: [f64; 3],
    chromaticities: Option<[[f64; 2]; 4]>,
) -> ColorProfile {
    let mut profile = ColorProfile::new_srgb();
    let curves = [
        &mut profile.red_trc,
        &mut profile.green_trc,
        &mut profile.blue_trc,
    ];
    for (curve, gamma) in curves.into_iter().zip(gammas) {
        if PLAUSIBLE_GAMMAS.contains(&gamma) && !SRGB_GAMMAS.contains(&gamma) {
            *curve = Some(ToneReprCurve::Parametric(vec![gamma as f32]));
        }
    }
    let is_plausible = |points @ [_, r, g, b]: &[[f64; 2]; 4]| {
        let area = (g[0] - r[0]) * (b[1] - r[1]) - (b[0] - r[0]) * (g[1] - r[1]);
        area.abs() > 0.01 && points.iter().all(|&[x, y]| y > 0.0 && x + y < 1.01)
    };
    if let Some(points) = chromaticities.filter(is_plausible) {
        let [white, red, green, blue] = points.map(|[x, y]| Chromaticity::new(x as f32, y as f32));
        profile.update_rgb_colorimetry(white.to_xyyb(), ColorPrimaries { red, green, blue });
    }
    profile
}

fn build_cicp_profile(code_points: [u8; 4]) -> Result<ColorProfile, CmsError> {
    const TABLE_LENGTH: usize = 4096;
    let [primaries, transfer, _, full_range_flag] = code_points;
    let color_primaries = moxcms::CicpColorPrimaries::try_from(primaries)?;
    ColorPrimaries::try_from(color_primaries)?;
    let mut profile = ColorProfile::new_from_cicp(CicpProfile {
        color_primaries,
        transfer_characteristics: TransferCharacteristics::Srgb,
        matrix_coefficients: MatrixCoefficients::Identity,
        full_range: true,
    });
    let table = (0..TABLE_LENGTH).map(|index| {
        let value = index as f64 / (TABLE_LENGTH - 1) as f64;
        let value = match full_range_flag {
            0 => ((value * 255.0 - 16.0) / 219.0).clamp(0.0, 1.0),
            _ => value,
        };
        Some((decode_transfer(transfer, value)? * 65535.0).round() as u16)
    });
    let table: Option<Vec<u16>> = table.collect();
    let curve = Some(ToneReprCurve::Lut(
        table.ok_or(CmsError::UnsupportedTrc(transfer))?,
    ));
    (profile.red_trc, profile.green_trc, profile.blue_trc) = (curve.clone(), curve.clone(), curve);
    Ok(profile)
}

/// Converts `value` to linear light by the H.273 function `transfer`. In a high dynamic range, 1
/// is the reference white of ITU-R BT.2408, and brighter values exceed it.
fn decode_transfer(transfer: u8, value: f64) -> Option<f64> {
    Some(match transfer {
        1 | 6 | 14 | 15 if value < 0.081 => value / 4.5,
        1 | 6 | 14 | 15 => ((value + 0.099) / 1.099).powf(1.0 / 0.45),
        4 => value.powf(2.2),
        5 => value.powf(2.8),
        8 => value,
        13 if value <= 0.04045 => value / 12.92,
        13 => ((value + 0.055) / 1.055).powf(2.4),
        16 => {
            let power = value.powf(1.0 / 78.843_75);
            let ratio = (power - 0.835_937_5).max(0.0) / (18.851_562_5 - 18.6875 * power);
            ratio.powf(16384.0 / 2610.0) * 10_000.0 / 203.0
        }
        18 if value <= 0.5 => value * value / 3.0 / 0.265,
        18 => (((value - 0.559_910_73) / 0.178_832_77).exp() + 0.284_668_92) / 12.0 / 0.265,
        _ => return None,
    })
}

/// A conversion from a colour space to sRGB.
pub(super) struct ColorTransform {
    profile: ColorProfile,
    transform: Arc<Transform8BitExecutor>,
}

/// CMYK has the same four-sample layout as RGBA.
fn get_layout(profile: &ColorProfile) -> Layout {
    match profile.color_space {
        DataColorSpace::Gray => Layout::Gray,
        _ => Layout::Rgba,
    }
}

impl ColorTransform {
    pub fn new(color_space: &ColorSpace) -> Result<Self, CmsError> {
        let (profile, srgb) = (color_space.build_profile()?, ColorProfile::new_srgb());
        let options = TransformOptions::default();
        let transform =
            profile.create_transform_8bit(get_layout(&profile), &srgb, Layout::Rgba, options)?;
        Ok(Self { profile, transform })
    }

    pub fn is_cmyk(&self) -> bool {
        self.profile.color_space == DataColorSpace::Cmyk
    }

    fn is_gray(&self) -> bool {
        self.profile.color_space == DataColorSpace::Gray
    }

    /// Whether any probe colour changes by more than 2. Spaces equivalent to sRGB must change no
    /// pixel.
    pub fn is_significant(&self) -> bool {
        let levels = [0, 16, 64, 128, 200, 255];
        let get_probe_color = |i: usize| {
            if self.is_gray() {
                Rgba::from([i as u8; 3])
            } else {
                Rgba::rgb(levels[i % 6], levels[i / 6 % 6], levels[i / 36])
            }
        };
        let original: Vec<_> = (0..216).map(get_probe_color).collect();
        let mut converted = original.clone();
        self.apply(&mut converted);
        let [original, converted] =
            [&original, &converted].map(|c| bytemuck::cast_slice::<_, u8>(c));
        !self.is_cmyk() && (original.iter().zip(converted)).any(|(a, b)| a.abs_diff(*b) > 2)
    }

    pub fn apply(&self, colors: &mut [Rgba]) {
        for colors in colors.chunks_mut(4096) {
            let stored = colors.to_vec();
            let gray_values: Option<Vec<u8>> =
                (self.is_gray()).then(|| stored.iter().map(|c| c.g).collect());
            let source = gray_values
                .as_deref()
                .unwrap_or(bytemuck::cast_slice(&stored));
            let result = self
                .transform
                .transform(source, bytemuck::cast_slice_mut(colors));
            debug_assert!(result.is_ok(), "only lengths that differ can fail");
            for (color, old) in colors.iter_mut().zip(stored) {
                color.a = if self.is_cmyk() { 255 } else { old.a };
            }
        }
    }

    /// The same conversion for 16-bit samples. Narrowing linear samples first would band shadows.
    pub fn to_16_bit(&self) -> Option<ColorTransform16> {
        let (srgb, options) = (ColorProfile::new_srgb(), TransformOptions::default());
        let layout = get_layout(&self.profile);
        let transform = (self.profile).create_transform_16bit(layout, &srgb, Layout::Rgba, options);
        Some(ColorTransform16 {
            transform: transform.ok()?,
            is_gray: self.is_gray(),
        })
    }
}

/// A conversion of 16-bit samples to sRGB.
pub(super) struct ColorTransform16 {
    transform: Arc<Transform16BitExecutor>,
    is_gray: bool,
}

impl ColorTransform16 {
    /// Converts red, green, blue and alpha `pixels`.
    pub fn apply(&self, pixels: &mut [[u16; 4]]) {
        let alphas: Vec<u16> = pixels.iter().map(|pixel| pixel[3]).collect();
        let source = if self.is_gray {
            pixels.iter().map(|pixel| pixel[1]).collect()
        } else {
            pixels.concat()
        };
        let result = self.transform.transform(&source, pixels.as_flattened_mut());
        debug_assert!(result.is_ok(), "only lengths that differ can fail");
        for (pixel, alpha) in pixels.iter_mut().zip(alphas) {
            pixel[3] = alpha;
        }
    }
}
