//! A starfield: each lane of pixels is a ramp of entries, and a star is one lit entry that moves
//! along it.

use super::color::sample_gradient;
use super::options::{GeneratorOptions, check_direction};
use crate::effect::Output;
use crate::error::EffectError;
use crate::scene::{CycleRange, Palette, Repeat, SceneData, Timeline};
use crate::{Bitmap, Result, Rgba};
use fastrand::Rng;
use std::f64::consts::TAU;

/// The gradient from the farthest plane to the nearest.
const DEFAULT_COLORS: [Rgba; 3] = [
    Rgba::rgb(64, 72, 118),
    Rgba::rgb(140, 150, 190),
    Rgba::WHITE,
];

/// A field of stars in planes of different speeds.
#[derive(Clone, Debug)]
pub struct Starfield {
    /// The number of lit entries; by default 12, scaled down for a smaller palette.
    pub star_count: Option<usize>,
    /// The number of parallax planes. Plane `n` moves `n` times as fast as the first.
    pub plane_count: usize,
    /// The direction vector, with x to the right and y down; `None` moves outwards from the centre.
    pub direction: Option<[f64; 2]>,
    /// The number of entries that fade out behind each star.
    pub trail_length: usize,
}

impl Default for Starfield {
    fn default() -> Self {
        Self {
            star_count: None,
            plane_count: 3,
            direction: Some([-1.0, 0.0]),
            trail_length: 0,
        }
    }
}

/// How the planes get different speeds.
#[derive(Clone, Copy, PartialEq)]
enum PlaneLayout {
    /// All planes share one ramp, and each step has its own palette.
    SharedRamp,
    /// Each plane has its own lanes and its own range.
    SeparateRanges,
    /// There is one range, and the lanes of a nearer plane have a larger stride.
    VariableStride,
}

/// The entries of one row, column or ray.
#[derive(Clone, Copy)]
struct Lane {
    first_entry: usize,
    length: usize,
    /// The starting phase on the ramp.
    offset: usize,
    /// The distance from one entry to the next, in pixels.
    stride: usize,
    /// The number of pixels in each stride that use the entry.
    width: usize,
}

impl Lane {
    fn get_entry(self, step: usize) -> u8 {
        (self.first_entry + (step + self.offset) % self.length) as u8
    }
}

impl Starfield {
    /// Generates the scene. With a large palette and no range limit, the planes share one ramp.
    pub fn generate(&self, options: &GeneratorOptions) -> Result<Output> {
        let constraints = options.build_constraints(4)?;
        let ramp_length = constraints.free_count() - 1;
        self.direction.map(check_direction).transpose()?;
        let star_count = self
            .star_count
            .unwrap_or(((12 * ramp_length + 127) / 255).max(1));
        EffectError::check_bounds("star count", star_count, 1..=ramp_length / 2)?;
        EffectError::check_bounds("plane count", self.plane_count, 1..=8)?;
        let (layout, plane_count) = self.choose_layout(options, ramp_length, star_count);
        let length = if layout == PlaneLayout::SeparateRanges {
            ramp_length / plane_count
        } else {
            ramp_length
        };
        EffectError::check_bounds("trail length", self.trail_length, 0..=length - 1)?;
        let mut random = Rng::with_seed(options.seed);
        // The track of one plane: `count` stars, evenly spaced with random jitter.
        let mut place_stars = |plane: usize, count: usize| {
            let depth = if layout == PlaneLayout::VariableStride || plane_count == 1 {
                1.0
            } else {
                plane as f64 / (plane_count - 1) as f64
            };
            let base_color = sample_gradient(options.get_colors_or(&DEFAULT_COLORS), depth);
            // A single colour is used for the nearest plane, and dimmed for the others.
            let strength = if options.foreground_colors.len() == 1 {
                0.35 + 0.65 * depth
            } else {
                1.0
            };
            let (mut track, phase) = (vec![None; length], random.usize(..length));
            for star in 0..count {
                let head =
                    phase + star * length / count + random.usize(..(length / count / 2).max(1));
                for trail_index in 0..=self.trail_length {
                    let trail_strength = 1.0 - trail_index as f64 / (self.trail_length + 1) as f64;
                    let slot = &mut track[(head + length - trail_index) % length];
                    *slot = max_by_luma(
                        *slot,
                        Some(options.blend_with_background(
                            &constraints,
                            base_color,
                            strength * trail_strength,
                        )),
                    );
                }
            }
            track
        };
        let track_count = if layout == PlaneLayout::VariableStride {
            1
        } else {
            plane_count
        };
        let count_stars = |plane: usize| (star_count + track_count - 1 - plane) / track_count;
        let tracks: Vec<_> = (0..track_count)
            .map(|p| place_stars(p, count_stars(p)))
            .collect();

        let refresh_rate = options.solver.target.refresh_rate;
        let background = constraints.find_nearest_color(options.background);
        let build_palette = |colors: &mut dyn Iterator<Item = Option<Rgba>>| -> Palette {
            let colors = std::iter::once(None).chain(colors);
            colors.map(|color| color.unwrap_or(background)).collect()
        };
        let bitmap = self.build_bitmap(options, &mut random, (layout, plane_count, length));
        let first = build_palette(&mut tracks.iter().flatten().copied());
        let mut data = SceneData::still(options.solver.target, bitmap, first);
        if layout == PlaneLayout::SharedRamp {
            let rate = options.rate.unwrap_or(if self.direction.is_some() {
                refresh_rate
            } else {
                refresh_rate / 2.0
            });
            let get_color = |step: usize, position: usize| {
                let plane_colors = tracks.iter().zip(1..).map(|(track, speed)| {
                    track[(position + length - speed * step % length) % length]
                });
                plane_colors.fold(None, max_by_luma)
            };
            let palettes = (0..length).map(|step| {
                build_palette(&mut (0..length).map(|position| get_color(step, position)))
            });
            data.palettes = palettes.collect();
            data.timeline = Timeline::uniform(length, 1.0 / rate, 0.0, Repeat::Loop);
        } else {
            let base_rate = refresh_rate
                / if layout == PlaneLayout::VariableStride {
                    2.0
                } else {
                    plane_count as f64
                };
            let build_range = |plane: usize| {
                let rate = options.rate.unwrap_or(base_rate) * (plane + 1) as f64;
                CycleRange::from_bounds(
                    (1 + plane * length) as u8,
                    ((plane + 1) * length) as u8,
                    rate,
                )
            };
            data.cycle_ranges = (0..track_count).map(build_range).collect();
        }
        options.build_output(data, Vec::new())
    }

    /// The layout, and the number of planes that it can show.
    fn choose_layout(
        &self,
        options: &GeneratorOptions,
        ramp_length: usize,
        star_count: usize,
    ) -> (PlaneLayout, usize) {
        match options.max_ranges {
            _ if ramp_length < 63 => (PlaneLayout::VariableStride, self.plane_count),
            _ if self.plane_count.min(star_count) == 1 => (PlaneLayout::SeparateRanges, 1),
            Some(1) => (PlaneLayout::VariableStride, self.plane_count),
            Some(max_ranges) => (
                PlaneLayout::SeparateRanges,
                self.plane_count.min(star_count).min(max_ranges),
            ),
            None => (PlaneLayout::SharedRamp, self.plane_count.min(star_count)),
        }
    }

    fn build_bitmap(
        &self,
        options: &GeneratorOptions,
        random: &mut Rng,
        plane_shape: (PlaneLayout, usize, usize),
    ) -> Bitmap {
        let (layout, plane_count, length) = plane_shape;
        let create_lane = |random: &mut Rng| {
            let plane = random.usize(..plane_count);
            let speed_factor = if layout == PlaneLayout::VariableStride {
                plane + 1
            } else {
                1
            };
            let stride = speed_factor * 30usize.div_ceil(length).min(2);
            Lane {
                first_entry: 1 + if layout == PlaneLayout::SeparateRanges {
                    plane * length
                } else {
                    0
                },
                length,
                offset: random.usize(..length * stride),
                stride,
                width: if self.trail_length > 0 {
                    stride
                } else {
                    speed_factor.div_ceil(2)
                },
            }
        };
        let (width, height) = (options.size.width(), options.size.height());
        // A short ramp repeats so often that using every lane would make the stars too dense.
        let is_sparse = length < 63 && layout == PlaneLayout::VariableStride;
        let Some(direction) = self.direction else {
            let mut bitmap = Bitmap::filled(options.size, 0);
            for _ in 0..((width + height) / if is_sparse { 7 } else { 3 }).max(1) {
                draw_ray(options, &mut bitmap, create_lane(random), random);
            }
            return bitmap;
        };
        let lanes: Vec<_> = (0..width + height)
            .map(|_| Some(create_lane(random)).filter(|_| !is_sparse || random.u8(..3) == 0))
            .collect();
        let major_axis = usize::from(direction[1].abs() > direction[0].abs());
        let (slope, major_length) = (
            direction[1 - major_axis] / direction[major_axis],
            [width, height][major_axis],
        );
        Bitmap::from_fn(options.size, |x, y| {
            let (major_position, minor_position) = ([x, y][major_axis], [x, y][1 - major_axis]);
            let lane_index =
                minor_position as isize - (major_position as f64 * slope).round() as isize;
            let major_position = if direction[major_axis] < 0.0 {
                major_length - 1 - major_position
            } else {
                major_position
            };
            let lane = lanes[lane_index.rem_euclid(lanes.len() as isize) as usize];
            lane.map_or(0, |lane| {
                let (step, step_offset) = (
                    (major_position + lane.offset) / lane.stride,
                    (major_position + lane.offset) % lane.stride,
                );
                if step_offset < lane.width {
                    Lane { offset: 0, ..lane }.get_entry(step)
                } else {
                    0
                }
            })
        })
    }
}

/// The brighter of two overlapping stars.
fn max_by_luma(a: Option<Rgba>, b: Option<Rgba>) -> Option<Rgba> {
    a.into_iter()
        .chain(b)
        .max_by(|a, b| a.luma().total_cmp(&b.luma()))
}

/// Draws a lane outwards from near the centre. Entries cover more pixels with distance, so a star
/// accelerates and lengthens.
fn draw_ray(options: &GeneratorOptions, bitmap: &mut Bitmap, lane: Lane, random: &mut Rng) {
    /// The number of steps in which a star's distance from the centre grows by a factor of e.
    const STEPS_PER_E_FOLD: f64 = 56.0;
    let (sin, cos) = (random.f64() * TAU).sin_cos();
    let direction = [cos / options.solver.target.pixel_aspect, sin];
    let center = [bitmap.width(), bitmap.height()].map(|side| side as f64 / 2.0);
    let pixel_step = 1.0 / direction[0].abs().max(direction[1].abs());
    let start = 1.0 + center[0].min(center[1]) * (0.04 + 0.5 * random.f64());
    for radius in (0..).map(|n| start + n as f64 * pixel_step) {
        let [x, y] = [0, 1].map(|axis| (center[axis] + direction[axis] * radius).floor() as isize);
        match bitmap.get(x, y) {
            None => break,
            Some(0) => {
                let step = STEPS_PER_E_FOLD * radius.ln() / lane.stride as f64;
                bitmap[(x as usize, y as usize)] = lane.get_entry(step as usize);
            }
            Some(_) => {}
        }
    }
}
