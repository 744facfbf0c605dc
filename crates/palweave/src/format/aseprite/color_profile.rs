//! Converts layers from the colour space of their file to sRGB.

use super::entries::list_pixel_images;
use crate::Rgba;
use crate::format::color_space::{ColorSpace, ColorTransform};
use crate::picture::{ColorMode, LayerStack};

const PROFILE_ICC: u8 = 2;
const FLAG_HAS_GAMMA: u8 = 1;
/// The offset of the ICC profile in the body of the chunk.
const ICC_OFFSET: usize = 20;

/// The colour space that `stack` declares; `None` for sRGB.
pub(super) fn parse_color_space(stack: &LayerStack) -> Option<ColorSpace> {
    let body = &stack.color_profile.0;
    let &[profile_type, _, flags, _, ref gamma @ ..] = body.first_chunk::<8>()?;
    if profile_type == PROFILE_ICC {
        return Some(ColorSpace::Icc(body.get(ICC_OFFSET..)?.to_vec()));
    }
    let exponent = f64::from(u32::from_le_bytes(*gamma)) / 65536.0;
    (flags & FLAG_HAS_GAMMA != 0 && exponent > 0.0).then(|| ColorSpace::from_gamma(exponent))
}

/// A copy of `stack` with `transform` applied to its colours, and no profile.
pub(super) fn convert_to_srgb(stack: &LayerStack, transform: &ColorTransform) -> LayerStack {
    let mut stack = stack.clone();
    stack.color_profile.0.clear();
    stack
        .palettes
        .iter_mut()
        .for_each(|palette| transform.apply(palette));
    if stack.color_mode == ColorMode::Indexed {
        return stack;
    }
    let is_grayscale = stack.color_mode == ColorMode::Grayscale;
    for index in list_pixel_images(&stack).into_keys() {
        let mut picture = stack.images[index].map(|value| match value.to_le_bytes() {
            [gray, a, ..] if is_grayscale => Rgba::new(gray, gray, gray, a),
            [r, g, b, a] => Rgba::new(r, g, b, a),
        });
        transform.apply(picture.pixels_mut());
        let encode_color = |Rgba { r, g, b, a }| {
            u32::from_le_bytes(if is_grayscale {
                [g, a, 0, 0]
            } else {
                [r, g, b, a]
            })
        };
        stack.images[index] = picture.map(encode_color);
    }
    stack
}
