//! The error metric at one pixel: a linear map from an RGB difference to an opponent colour space.

use crate::Rgba;

/// The error of a colour at one pixel is the squared length of [`PixelMetric::error`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PixelMetric {
    /// Red, green and blue, from 0 to 255.
    pub target: [f32; 3],
    /// The derivatives of lightness, red-green and blue-yellow with respect to each channel.
    pub axes: [[f32; 3]; 3],
}

#[inline]
pub(super) fn distance_squared(a: [f32; 3], b: [f32; 3]) -> f32 {
    let difference = subtract(a, b);
    dot(difference, difference)
}

#[inline]
fn subtract(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline]
pub(super) fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline]
pub(super) fn to_floats(color: Rgba) -> [f32; 3] {
    [color.r.into(), color.g.into(), color.b.into()]
}

impl PixelMetric {
    #[inline]
    pub fn error(&self, color: [f32; 3]) -> [f32; 3] {
        let (difference, [r, g, b]) = (subtract(color, self.target), self.axes);
        let component = |k: usize| dot(difference, [r[k], g[k], b[k]]);
        [component(0), component(1), component(2)]
    }

    #[inline]
    pub fn cost(&self, color: [f32; 3]) -> f32 {
        let error = self.error(color);
        dot(error, error)
    }
}
