//! The colours that an entry may have.

use super::options::Options;
use crate::Rgba;
use crate::color::Levels;

/// The `snap_threshold` at which [`Gamut::snap_if_near`] snaps every colour.
pub(super) const SNAP_ALL: f32 = 0.5;

/// The target's levels, or the allowed colours rounded to them.
#[derive(Clone, Debug)]
pub(crate) struct Gamut {
    levels: &'static Levels,
    /// Sorted, without duplicates.
    allowed_colors: Option<Vec<[u8; 3]>>,
}

impl Gamut {
    pub fn new(options: &Options) -> Self {
        let levels = options.target.levels;
        let allowed_colors = options.allowed_colors.as_ref().map(|colors| {
            let is_all_transparent = colors.iter().all(|color| color.a == 0);
            let visible = colors
                .iter()
                .filter(|color| color.a > 0 || is_all_transparent);
            let mut colors: Vec<_> = visible
                .map(|&color| levels.snap(color).channels())
                .collect();
            colors.sort_unstable();
            colors.dedup();
            colors
        });
        Self {
            levels,
            allowed_colors,
        }
    }

    /// The allowed colours on the target's levels, if the options list any.
    pub fn allowed_colors(&self) -> Option<&[[u8; 3]]> {
        self.allowed_colors.as_deref()
    }

    /// Whether rounding to the gamut can change a colour visibly.
    pub fn is_coarse(&self) -> bool {
        self.allowed_colors.is_some() || self.levels.bits() < 8
    }

    /// Whether `color`, which is on the target's levels, is allowed.
    pub fn contains(&self, color: Rgba) -> bool {
        let is_listed = |colors: &[[u8; 3]]| colors.binary_search(&color.channels()).is_ok();
        color.a == 0 || self.allowed_colors().is_none_or(is_listed)
    }

    /// The opaque colour of the gamut that is nearest to the sRGB `color` (0 to 255).
    pub fn find_nearest(&self, color: [f32; 3]) -> Rgba {
        self.snap_if_near(color, SNAP_ALL)
            .map(|value| value as u8)
            .into()
    }

    /// The nearest colour of the gamut, with the alpha of `color`.
    pub fn snap(&self, color: Rgba) -> Rgba {
        if color.a == 0 {
            return self.levels.snap(color);
        }
        Rgba {
            a: color.a,
            ..self.find_nearest(color.channels().map(f32::from))
        }
    }

    /// Snaps the sRGB `color` to the gamut if its distance to the nearest colour is at most
    /// `snap_threshold` times the sum of its distances to the nearest two.
    pub(super) fn snap_if_near(&self, color: [f32; 3], snap_threshold: f32) -> [f32; 3] {
        let is_near = |nearest: f32, second: f32| {
            snap_threshold >= SNAP_ALL || nearest <= snap_threshold * (nearest + second)
        };
        let Some(allowed_colors) = &self.allowed_colors else {
            return color.map(|value| {
                let level = self.levels.nearest_level((value + 0.5) as u8);
                let nearest = self.levels.level_value(level) as f32;
                let second = self.levels.level_value(if value < nearest {
                    level.saturating_sub(1)
                } else {
                    level.saturating_add(1)
                });
                if is_near((value - nearest).abs(), (value - second as f32).abs()) {
                    nearest
                } else {
                    value
                }
            });
        };
        let (mut nearest, mut min_distance, mut second_distance) = (color, f32::MAX, f32::MAX);
        for candidate in allowed_colors.iter().map(|color| color.map(f32::from)) {
            // Green errors are the most visible, and blue errors the least.
            let [r, g, b] = [0, 1, 2].map(|channel| (candidate[channel] - color[channel]).powi(2));
            let distance = 3.0 * r + 6.0 * g + b;
            second_distance = second_distance.min(distance.max(min_distance));
            if distance < min_distance {
                (nearest, min_distance) = (candidate, distance);
            }
        }
        if is_near(min_distance.sqrt(), second_distance.sqrt()) {
            nearest
        } else {
            color
        }
    }
}
