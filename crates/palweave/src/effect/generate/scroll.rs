//! A scrolling tile: each pixel cycles through the tile's pixels along the direction of motion.

use super::color::composite_over;
use super::options::{GeneratorOptions, check_direction};
use super::ranges::{allocate_bitmap, approximate_frames, build_scene_data, snap_picture};
use crate::Warning;
use crate::effect::Output;
use crate::error::{EffectError, ensure};
use crate::scene::SceneData;
use crate::solve::{PaletteConstraints, RangeGrouper};
use crate::warning::EffectWarning;
use crate::{Bitmap, Picture, Result, Rgba, limits, solve};
use rustc_hash::FxHashSet;

/// The speed in pixels a second when no rate is given.
const DEFAULT_SPEED: f64 = 30.0;
/// With fewer steps, the direction of motion is ambiguous.
const MIN_STEP_COUNT: usize = 4;

/// A tile that repeats over the picture and scrolls.
#[derive(Clone, Debug)]
pub struct Scroll {
    /// The tile.
    pub tile: Picture,
    /// The direction vector, with x to the right and y down.
    pub direction: [f64; 2],
    /// The step count of the loop; by default the largest that ranges can show exactly.
    pub step_count: Option<usize>,
    /// A static foreground of the output's size. The tile shows through its transparent pixels.
    pub foreground: Option<Picture>,
}

impl Scroll {
    /// Generates the scene.
    pub fn generate(&self, options: &GeneratorOptions) -> Result<Output> {
        check_direction(self.direction)?;
        if let Some(step_count) = self.step_count {
            EffectError::check_bounds("step count", step_count, 2..=255)?;
        }
        let constraints = options.build_constraints(MIN_STEP_COUNT + 1)?;
        let free_count = constraints.free_count();
        let mut warnings = Vec::new();
        let Some(front) = &self.foreground else {
            let data = self.build_tile_scene(options, &constraints, free_count, &mut warnings)?;
            return options.build_output(data, warnings);
        };
        EffectError::check_size("foreground", front.size(), options.size)?;
        let is_opaque = |pixel: &Rgba| pixel.a >= 128;
        ensure!(
            !front.pixels().iter().all(is_opaque),
            EffectError::OpaqueForeground
        );
        let opaque_pixels: Vec<_> = front.pixels().iter().copied().filter(is_opaque).collect();
        let colors: FxHashSet<_> = opaque_pixels.iter().collect();
        let mut data = self.build_tile_scene(
            options,
            &constraints,
            free_count - colors.len().clamp(1, free_count / 4),
            &mut warnings,
        )?;
        // Transparent pixels take an existing colour, so that they cost no entry.
        let fill_color = opaque_pixels.first().copied().unwrap_or(Rgba::BLACK);
        let flattened = front.map(|pixel| Rgba {
            a: 255,
            ..if is_opaque(&pixel) { pixel } else { fill_color }
        });
        let first_entry = data.palettes[0].len();
        let solution = solve::solve(
            &[&flattened],
            &options.build_solver_options(options.size, free_count - first_entry),
        )?;
        for palette in &mut data.palettes {
            palette.extend(&solution.palettes[0]);
        }
        let pixels = front.pixels().iter().zip(solution.bitmap.pixels());
        for (entry, (pixel, &foreground_entry)) in data.bitmap.pixels_mut().iter_mut().zip(pixels) {
            if is_opaque(pixel) {
                *entry = first_entry as u8 + foreground_entry;
            }
        }
        options.build_output(data, warnings)
    }

    /// The displacement in one loop, in pixels: the whole number of tiles whose direction is
    /// nearest to `self.direction`.
    fn choose_displacement(&self) -> [isize; 2] {
        /// The cosine of 5 degrees. A smaller angular error does not justify a longer loop.
        const MAX_COSINE: f64 = 0.9962;
        let [width, height] = [self.tile.width(), self.tile.height()].map(|side| side as isize);
        let [x, y] = self.direction;
        let mut candidates: Vec<_> = (-4..=4)
            .flat_map(|tiles_x| (-4..=4).map(move |tiles_y| [tiles_x * width, tiles_y * height]))
            .filter(|candidate| *candidate != [0, 0])
            .collect();
        candidates.sort_by_key(|[x, y]| x * x + y * y);
        let get_cosine = |candidate: &[isize; 2]| {
            let [a, b] = candidate.map(|v| v as f64);
            ((a * x + b * y) / (a.hypot(b) * x.hypot(y))).min(MAX_COSINE)
        };
        let best = candidates
            .iter()
            .rev()
            .max_by(|a, b| get_cosine(a).total_cmp(&get_cosine(b)));
        best.copied().unwrap_or([width, 0])
    }

    /// The scene without the foreground, in at most `entry_count` entries.
    fn build_tile_scene(
        &self,
        options: &GeneratorOptions,
        constraints: &PaletteConstraints,
        entry_count: usize,
        warnings: &mut Vec<Warning>,
    ) -> Result<SceneData> {
        let opaque_tile = self
            .tile
            .map(|color| composite_over(options.background, color));
        let (tile, size, displacement) = (
            snap_picture(constraints, &opaque_tile),
            self.tile.size(),
            self.choose_displacement(),
        );
        let distance = displacement[0].abs().max(displacement[1].abs()) as usize;
        let get_rate = |step_count: usize| {
            options
                .rate
                .unwrap_or((DEFAULT_SPEED * step_count as f64 / distance as f64).max(5.0))
        };
        let get_color = |tile: &Picture, step_count: usize, [x, y]: [usize; 2], step: usize| {
            let source_coordinate = |coordinate: usize, axis: usize, side: usize| {
                let offset = (displacement[axis] * step as isize).div_euclid(step_count as isize);
                (coordinate as isize - offset).rem_euclid(side as isize) as usize
            };
            tile[(
                source_coordinate(x, 0, size.width()),
                source_coordinate(y, 1, size.height()),
            )]
        };
        let divides_distance = |step_count: &usize| distance.is_multiple_of(*step_count);
        let step_counts: Vec<usize> = match self.step_count {
            Some(step_count) => vec![step_count],
            None => ((MIN_STEP_COUNT.min(distance)..=distance.min(255)).rev())
                .filter(|step_count| {
                    divides_distance(step_count)
                        || (MIN_STEP_COUNT..=8).contains(step_count) && distance / step_count > 2
                })
                .collect(),
        };
        let exact = step_counts.iter().find_map(|&step_count| {
            let mut grouper = RangeGrouper::new(entry_count, options.max_ranges);
            let bitmap = allocate_bitmap(&mut grouper, size, step_count, |x, y, step| {
                get_color(&tile, step_count, [x, y], step)
            })?;
            Some((
                step_count,
                build_scene_data(options, grouper, bitmap, get_rate(step_count)),
            ))
        });
        let (step_count, mut data) = if let Some(found) = exact {
            found
        } else {
            let fits_entries = |step_count: &&usize| {
                **step_count
                    <= (entry_count
                        / options
                            .max_ranges
                            .map_or(2, |max_ranges| max_ranges.clamp(2, 16)))
                    .min(16)
            };
            let step_count = step_counts
                .iter()
                .find(fits_entries)
                .or(step_counts.last())
                .copied()
                .unwrap_or(MIN_STEP_COUNT);
            limits::check_frames(size.area(), step_count)?;
            let render_frame = |step| {
                Picture::from_fn(size, |x, y| {
                    get_color(&opaque_tile, step_count, [x, y], step)
                })
            };
            let frames: Vec<_> = (0..step_count).map(render_frame).collect();
            (
                step_count,
                approximate_frames(
                    options,
                    &frames,
                    entry_count,
                    get_rate(step_count),
                    warnings,
                )?,
            )
        };
        if self.step_count.is_none() && distance > 2 * step_count {
            let pixels_per_step = distance.div_ceil(step_count);
            warnings.push(EffectWarning::CoarseScroll { pixels_per_step }.into());
        }
        let get_tiled_index =
            |x: usize, y: usize| data.bitmap[(x % size.width(), y % size.height())];
        data.bitmap = Bitmap::from_fn(options.size, get_tiled_index);
        Ok(data)
    }
}
