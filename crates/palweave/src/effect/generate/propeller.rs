//! A propeller: each spoke has one entry of a range, and the hub is static.

use super::color::{mix_colors, sample_gradient};
use super::options::GeneratorOptions;
use crate::effect::Output;
use crate::error::EffectError;
use crate::scene::{CycleRange, SceneData};
use crate::{Bitmap, Result, Rgba};
use std::f64::consts::TAU;

/// The gradient from the lit spoke to the end of its trail.
const DEFAULT_COLORS: [Rgba; 3] = [
    Rgba::rgb(255, 244, 200),
    Rgba::rgb(255, 130, 30),
    Rgba::rgb(170, 20, 90),
];
const HUB_COLORS: [Rgba; 3] = [Rgba::rgb(40, 44, 70), Rgba::rgb(130, 146, 182), Rgba::WHITE];
/// The hub's radius, as a fraction of the spokes' length.
const HUB_RADIUS: f64 = 0.16;

/// A rotating propeller.
#[derive(Clone, Debug)]
pub struct Propeller {
    /// The number of spokes, each with one entry; by default 12, or as many as fit.
    pub spoke_count: Option<usize>,
    /// The number of times that the spokes repeat around the hub, and so the number lit at once.
    pub blade_count: usize,
    /// The number of spokes that fade out behind the lit one.
    pub trail_length: usize,
    /// Whether the rotation is anticlockwise.
    pub is_reversed: bool,
}

impl Default for Propeller {
    fn default() -> Self {
        Self {
            spoke_count: None,
            blade_count: 1,
            trail_length: 0,
            is_reversed: false,
        }
    }
}

impl Propeller {
    /// Generates the scene. The palette holds the background, the spokes' range and the hub's
    /// shades.
    pub fn generate(&self, options: &GeneratorOptions) -> Result<Output> {
        let constraints =
            options.build_constraints(self.spoke_count.unwrap_or(2).saturating_add(2))?;
        let free_count = constraints.free_count();
        let spoke_count = self.spoke_count.unwrap_or((free_count - 2).min(12));
        EffectError::check_bounds("spoke count", spoke_count, 2..=free_count - 2)?;
        EffectError::check_bounds("blade count", self.blade_count, 1..=16)?;
        EffectError::check_bounds("trail length", self.trail_length, 0..=spoke_count - 1)?;
        let shade_count = (free_count - 1 - spoke_count).min(16);

        let mut palette = vec![constraints.find_nearest_color(options.background); 1 + spoke_count];
        for trail_index in 0..=self.trail_length {
            let fraction = trail_index as f64 / (self.trail_length + 1) as f64;
            let base_color = sample_gradient(options.get_colors_or(&DEFAULT_COLORS), fraction);
            palette[1 + (spoke_count - trail_index) % spoke_count] =
                options.blend_with_background(&constraints, base_color, 1.0 - fraction * fraction);
        }
        let get_hub_color =
            |shade: usize| sample_gradient(&HUB_COLORS, (shade as f64 + 0.5) / shade_count as f64);
        let tint_color = |color| {
            options
                .foreground_colors
                .first()
                .map_or(color, |&base_color| mix_colors(color, base_color, 0.3))
        };
        palette.extend(
            (0..shade_count)
                .map(|shade| constraints.find_nearest_color(tint_color(get_hub_color(shade)))),
        );

        let [left, top] = options.get_center_offset(0, 0);
        let outer_radius = 0.96 * (left.abs().min(top.abs()) + 0.5);
        let total_spoke_count = (spoke_count * self.blade_count) as f64;
        let bitmap = Bitmap::from_fn(options.size, |x, y| {
            let [x, y] = options.get_center_offset(x, y).map(|v| v / outer_radius);
            let radius = x.hypot(y);
            if radius < HUB_RADIUS {
                // Shade the hub as a hemisphere lit from the upper left.
                let [x, y] = [x, y].map(|v| v / HUB_RADIUS);
                let brightness = 0.74 * (1.0 - x * x - y * y).max(0.0).sqrt() - 0.42 * x - 0.52 * y;
                let shade = brightness.max(0.0).powi(2) * shade_count as f64;
                return (1 + spoke_count + (shade as usize).min(shade_count - 1)) as u8;
            }
            // The angle is clockwise from the top, with a sweep that grows towards the tip.
            let angle = if self.is_reversed { -x } else { x }.atan2(-y) + 0.25 * radius * radius;
            let spoke_position = (angle / TAU + 1.0) * total_spoke_count + 0.5;
            let axis_distance =
                (spoke_position.fract() - 0.5).abs() * TAU / total_spoke_count * radius;
            let half_width = (0.46 * TAU / total_spoke_count).min(0.22);
            let tip_distance = (radius - (1.0 - 1.5 * half_width)).max(0.0) / (1.5 * half_width);
            let is_on_spoke = (axis_distance / (half_width * radius)).hypot(tip_distance) < 1.0;
            if is_on_spoke {
                (1 + spoke_position as usize % spoke_count) as u8
            } else {
                0
            }
        });
        let rate = options
            .rate
            .unwrap_or(options.solver.target.refresh_rate / 2.0);
        let data = SceneData {
            cycle_ranges: vec![CycleRange::from_bounds(1, spoke_count as u8, rate)],
            ..SceneData::still(options.solver.target, bitmap, palette)
        };
        options.build_output(data, Vec::new())
    }
}
