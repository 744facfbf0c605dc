//! Colour arithmetic and procedural noise.

/// Red, green and blue from 0 to 1.
#[derive(Clone, Copy, Default)]
pub struct Color(pub [f32; 3]);

pub const fn rgb(r: u8, g: u8, b: u8) -> Color {
    Color([r as f32 / 255.0, g as f32 / 255.0, b as f32 / 255.0])
}

impl Color {
    pub fn mix(self, other: Self, fraction: f32) -> Self {
        let fraction = fraction.clamp(0.0, 1.0);
        self * (1.0 - fraction) + other * fraction
    }

    /// Multiplies this surface colour by the colour of `light`.
    pub fn apply_light(self, light: Self) -> Self {
        Self([0, 1, 2].map(|c| self.0[c] * light.0[c]))
    }
}

impl std::ops::Add for Color {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self([0, 1, 2].map(|c| self.0[c] + other.0[c]))
    }
}

impl std::ops::Mul<f32> for Color {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self(self.0.map(|v| v * factor))
    }
}

/// The colour at `position`, from 0 to 1, along evenly spaced stops.
pub fn sample_gradient(stops: &[Color], position: f32) -> Color {
    let position = position.clamp(0.0, 0.9999) * (stops.len() - 1) as f32;
    stops[position as usize].mix(stops[position as usize + 1], position.fract())
}

/// 0 at `from`, 1 at `to`, and smooth between.
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// A number from 0 to 1 for each integer point.
pub fn hash_point(x: f32, y: f32) -> f32 {
    fastrand::Rng::with_seed(((x as i64) * 73_856_093 + (y as i64) * 19_349_663) as u64).f32()
}

pub fn sample_noise(x: f32, y: f32) -> f32 {
    let (left, top) = (x.floor(), y.floor());
    let (weight_x, weight_y) = (
        smoothstep(0.0, 1.0, x - left),
        smoothstep(0.0, 1.0, y - top),
    );
    let sample_row =
        |y: f32| hash_point(left, y) * (1.0 - weight_x) + hash_point(left + 1.0, y) * weight_x;
    sample_row(top) * (1.0 - weight_y) + sample_row(top + 1.0) * weight_y
}

/// Five octaves of value noise, with a mean of about 0.5.
pub fn sample_fractal_noise(x: f32, y: f32) -> f32 {
    let sample_octave = |n: i32| {
        sample_noise(x * 2.03f32.powi(n) + 7.3 * n as f32, y * 2.03f32.powi(n)) / 2f32.powi(n + 1)
    };
    (0..5).map(sample_octave).sum::<f32>() / 0.97
}

/// The brightness of a sky full of stars.
pub fn sample_stars(x: f32, y: f32) -> f32 {
    let (x, y) = (x * 36.0, y * 36.0);
    let (left, top) = (x.floor(), y.floor());
    let distance = (x - left - 0.2 - 0.6 * hash_point(left, top + 99.0))
        .hypot(y - top - 0.2 - 0.6 * hash_point(left + 99.0, top));
    1.6 * hash_point(left, top).powi(7) * smoothstep(0.2, 0.02, distance)
}
