//! A tunnel: depth maps to a position in a range, and each fog shade has its own ranges.

use super::color::{composite_over, mix_colors, sample_gradient};
use super::options::GeneratorOptions;
use super::ranges::{allocate_bitmap, build_scene_data};
use crate::effect::Output;
use crate::error::EffectError;
use crate::picture::{Fit, resize_picture};
use crate::solve::{Dither, PaletteConstraints, RangeGrouper};
use crate::warning::EffectWarning;
use crate::{Bitmap, Picture, Result, Rgba, Size, parallel};
use std::f64::consts::TAU;

const CHECK_COLORS: [Rgba; 2] = [Rgba::rgb(255, 150, 48), Rgba::rgb(120, 28, 150)];
const BAND_COLORS: [Rgba; 4] = [
    Rgba::rgb(24, 12, 96),
    Rgba::rgb(20, 150, 255),
    Rgba::rgb(235, 255, 255),
    Rgba::rgb(235, 50, 160),
];

/// The texture of a tunnel's wall.
#[derive(Clone, Debug, Default)]
pub enum Pattern {
    /// A chequerboard of the foreground colours.
    #[default]
    Checks,
    /// Spiral bands.
    Spiral,
    /// Concentric bands with a sinusoidal ripple.
    Rings,
    /// A picture, whose top edge points into the distance.
    Tile(Picture),
}

/// Forward motion through a tunnel.
#[derive(Clone, Debug, Default)]
pub struct Tunnel {
    /// The wall's texture.
    pub pattern: Pattern,
    /// The number of times that the pattern repeats around the wall; the default depends on the
    /// pattern.
    pub repeat_count: Option<usize>,
    /// Whether the tunnel is straight. Otherwise the seed selects the direction of its bend.
    pub is_straight: bool,
}

/// A tile's entries in each fog shade, from the darkest to the brightest.
struct ShadedTexture {
    grouper: RangeGrouper,
    shades: Vec<Bitmap>,
    /// The rate of the ranges, in steps a second.
    rate: f64,
}

impl ShadedTexture {
    /// Allocates `tile` in as many shades as fit the free entries, or returns `None` if none does.
    fn new(
        options: &GeneratorOptions,
        constraints: &PaletteConstraints,
        tile: &Picture,
    ) -> Option<Self> {
        let entry_count = constraints.free_count();
        let step_count = tile.height();
        let refresh_rate = options.solver.target.refresh_rate;
        // The default is about 1.25 tiles a second, with each step a whole number of frames.
        let rate = options
            .rate
            .unwrap_or(refresh_rate / (refresh_rate / 1.25 / step_count as f64).round().max(1.0));
        (1..=(entry_count / step_count).min(12))
            .rev()
            .find_map(|shade_count| {
                let mut grouper = RangeGrouper::new(entry_count, options.max_ranges);
                let background_entry =
                    grouper.insert_track(&vec![
                        constraints
                            .find_nearest_color(options.background);
                        step_count
                    ])?;
                let mut shades = vec![Bitmap::filled(tile.size(), background_entry)];
                for shade in 1..=shade_count {
                    let shaded_tile = tile.map(|color| {
                        options.blend_with_background(
                            constraints,
                            color,
                            shade as f64 / shade_count as f64,
                        )
                    });
                    let get_color =
                        |x, y, step| shaded_tile[(x, (y + step_count - step) % step_count)];
                    shades.push(allocate_bitmap(
                        &mut grouper,
                        tile.size(),
                        step_count,
                        get_color,
                    )?);
                }
                Some(Self {
                    grouper,
                    shades,
                    rate,
                })
            })
    }
}

impl Tunnel {
    /// Generates the scene. A tile that needs more entries or ranges than are free is scaled down.
    pub fn generate(&self, options: &GeneratorOptions) -> Result<Output> {
        let constraints = options.build_constraints(5)?;
        let entry_count = constraints.free_count();
        let repeat_count = self.repeat_count.unwrap_or(match self.pattern {
            Pattern::Checks | Pattern::Rings => 8,
            Pattern::Spiral => 3,
            Pattern::Tile(_) => 12,
        });
        EffectError::check_bounds("pattern's repeat count", repeat_count, 1..=64)?;
        let tile = self.build_tile(options, entry_count);
        let mut size = tile.size();
        let texture = loop {
            let scaled = resize_picture(tile.clone(), size, Fit::Stretch, 1.0)?;
            if let Some(texture) = ShadedTexture::new(options, &constraints, &scaled) {
                break texture;
            }
            let shrink =
                |side: usize, min_side: usize| (side * 15 / 16).min(64).max(min_side.min(side));
            let is_height_reduced = size.height() > size.width() || size.width() == 1;
            size = if is_height_reduced && size.height() > 4 {
                Size::new_unchecked(size.width(), shrink(size.height(), 4))
            } else {
                Size::new_unchecked(
                    shrink(size.width(), 1),
                    shrink(size.height(), size.height().min(64)),
                )
            };
        };
        let warning = (size != tile.size()).then(|| {
            EffectWarning::TileScaled {
                from: tile.size(),
                to: size,
            }
            .into()
        });
        let bitmap = self.build_bitmap(options, &texture, repeat_count as f64)?;
        options.build_output(
            build_scene_data(options, texture.grouper, bitmap, texture.rate),
            Vec::from_iter(warning),
        )
    }

    /// The user's tile, or for a built-in pattern the single column that is shifted to form it.
    fn build_tile(&self, options: &GeneratorOptions, entry_count: usize) -> Picture {
        let step_count = match entry_count {
            100.. => 24,
            31.. if options.max_ranges.is_none_or(|max_ranges| max_ranges >= 3) => 10,
            _ => ((entry_count - 1) / 2 * 2).min(24),
        };
        let build_column = |get_color: &dyn Fn(f64) -> Rgba| {
            Picture::from_fn(Size::new_unchecked(1, step_count), |_, y| {
                get_color(y as f64 / step_count as f64)
            })
        };
        match &self.pattern {
            Pattern::Tile(tile) => tile.map(|color| composite_over(options.background, color)),
            Pattern::Checks => build_column(&|fraction| {
                let colors = options.get_colors_or(&CHECK_COLORS);
                let position = fraction * colors.len().max(2) as f64 + 1e-9;
                let base_color = colors.get(position as usize).copied();
                let base_color = base_color.unwrap_or(mix_colors(colors[0], Rgba::BLACK, 0.7));
                // Each square is brighter on its near side.
                sample_gradient(
                    &[
                        mix_colors(base_color, Rgba::BLACK, 0.3),
                        base_color,
                        mix_colors(base_color, Rgba::WHITE, 0.25),
                    ],
                    position.fract(),
                )
            }),
            Pattern::Spiral | Pattern::Rings => build_column(&|fraction| {
                let mut colors = options.get_colors_or(&BAND_COLORS).to_vec();
                if colors.len() == 1 {
                    colors.push(options.background);
                }
                colors.push(colors[0]);
                sample_gradient(&colors, fraction)
            }),
        }
    }

    fn build_bitmap(
        &self,
        options: &GeneratorOptions,
        texture: &ShadedTexture,
        repeat_count: f64,
    ) -> Result<Bitmap> {
        let [left, top] = options.get_center_offset(0, 0);
        let max_radius = left.hypot(top).max(1.0);
        let bend_angle = (0.9
            + fastrand::Rng::with_seed(options.seed).f64() * f64::from(options.seed > 0))
            * TAU;
        let bend = if self.is_straight { 0.0 } else { 0.26 };
        let bend = [bend_angle.cos() * bend, bend_angle.sin() * bend];
        let (tile, shade_count) = (texture.shades[0].size(), (texture.shades.len() - 1) as f64);
        let get_entry = |x: usize, y: usize| {
            // The cross-section of radius r is centred at `bend * (1 - r)^2`. Find the one through
            // this pixel by fixed-point iteration.
            let point = options.get_center_offset(x, y).map(|v| v / max_radius);
            let (mut offset, mut radius) = (point, 0.5_f64);
            for _ in 0..7 {
                offset =
                    [0, 1].map(|axis| point[axis] - bend[axis] * (1.0 - radius.min(1.0)).powi(2));
                radius = (offset[0] * offset[0] + offset[1] * offset[1])
                    .sqrt()
                    .max(1e-3);
            }
            let angle = offset[1].atan2(offset[0]);
            let u = (angle / TAU + 1.0) * repeat_count;
            let depth = radius.powf(-0.55);
            let (v, relief) = match self.pattern {
                Pattern::Checks => {
                    let edge = (2.0 * (2.0 * u).fract() - 1.0).powi(4);
                    (2.6 * depth - (2.0 * u).floor() / 2.0, 1.0 - 0.3 * edge)
                }
                Pattern::Spiral => (2.4 * depth + u, 1.0),
                Pattern::Rings => (3.0 * depth + 0.13 * (u * TAU + 3.0 * depth).sin(), 1.0),
                Pattern::Tile(_) => (0.33 * repeat_count * depth, 1.0),
            };
            let visibility = ((radius - 0.05) / 0.5).clamp(0.0, 1.0);
            // With few shades, only the fog is shaded, because other lighting would dither the
            // whole wall.
            let brightness = if shade_count >= 6.0 {
                visibility * (2.0 - visibility) * relief * (0.88 + 0.12 * angle.sin())
            } else {
                (visibility * 1.6).min(1.0)
            };
            let threshold = if options.solver.dither == Dither::None {
                0.5
            } else {
                (crate::solve::get_bayer_rank(x, y) as f64 + 0.5) / 16.0
            };
            let shade =
                &texture.shades[(brightness * shade_count + threshold).min(shade_count) as usize];
            let wrap_coordinate = |fraction: f64, side: usize| {
                (fraction.rem_euclid(1.0) * side as f64) as usize % side
            };
            shade[(
                wrap_coordinate(-u, tile.width()),
                wrap_coordinate(-v, tile.height()),
            )]
        };
        let rows = parallel::map(0..options.size.height(), |y| {
            (0..options.size.width())
                .map(|x| get_entry(x, y))
                .collect::<Vec<_>>()
        });
        Bitmap::new(options.size, rows.concat())
    }
}
