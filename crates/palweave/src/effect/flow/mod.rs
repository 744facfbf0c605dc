//! A still picture whose water, fire or cloud flows.
//!
//! Pixel art keeps its colours and edges; see `pixel_art`. For a photograph, this is
//! "motion without movement" (Freeman, Adelson and Heeger, 1991). Along each streamline,
//! the texture is band-pass filtered into an in-phase and a quadrature component. Rotating the
//! phase makes the texture appear to travel while its envelope stays fixed, which gives a loop
//! that ranges can reproduce.

mod direction;
mod pixel_art;
mod region;
#[cfg(test)]
mod tests;
mod texture;

pub use direction::Direction;
pub use region::FlowRegion;

use super::cycle::{CycleOptions, fit_ranges};
use crate::effect::Output;
use crate::error::{CyclingError, ensure};
use crate::scene::{CycleRange, Mode, SceneData};
use crate::solve::cycle_ranges::{RangeLimits, RangeShape};
use crate::solve::{EntryConstraint, Options, PaletteConstraints, Weights};
use crate::warning::CyclingWarning;
use crate::{Bitmap, Grid, Picture, Result, Rgba, Scene, Warning, limits, parallel};
use region::validate_regions;
use std::f32::consts::TAU;
use texture::Texture;

/// The possible numbers of periods of a region in one loop. Each divides the last.
const TURN_COUNTS: [usize; 4] = [1, 2, 3, 6];
/// The length of the shortest range that conveys a direction.
const MIN_RANGE_LENGTH: usize = 4;
/// With this many free entries past the end of a scene's palette, its unused colours are kept.
const MIN_SPARE_ENTRIES: usize = 96;

/// The statistics of [`flow`] and [`flow_scene`].
#[derive(Clone, Debug)]
pub struct FlowStats {
    /// Each region's speed in pixels a second, for a photograph after rounding so that all share
    /// one loop.
    pub speeds: Vec<f64>,
}

/// Makes regions of a true-colour picture flow.
///
/// ```
/// use palweave::effect::{cycle::CycleOptions, flow::{Direction, FlowRegion, flow}};
/// use palweave::{Bitmap, Picture, Rgba, Size, solve::Options};
///
/// let size = Size::new(48, 16)?;
/// let river = Picture::from_fn(size, |x, _| Rgba::rgb(0, 90 + 12 * (x % 9) as u8, 200));
/// let mask = Bitmap::filled(size, 255);
/// let region = FlowRegion { mask, direction: Direction::Angle(0.0), speed: None };
/// let output = flow(&river, &[region], CycleOptions::default(), &Options::default())?;
/// assert!(output.scene.is_animated());
/// # Ok::<(), palweave::Error>(())
/// ```
pub fn flow(
    picture: &Picture,
    regions: &[FlowRegion],
    cycle_options: CycleOptions,
    options: &Options,
) -> Result<Output<FlowStats>> {
    let constraints = PaletteConstraints::new(options)?;
    validate_regions(regions, picture.size())?;
    if options.content.resolve(&[picture]).is_pixel_art() {
        let mut warnings = Vec::new();
        let data = pixel_art::index_picture(picture, options, &mut warnings)?;
        return flow_pixel_art(data, regions, cycle_options, options, warnings);
    }
    let (data, stats, warnings) =
        solve_flow(picture, regions, &constraints, cycle_options, options)?;
    Ok(Output {
        scene: Scene::new(data)?,
        stats,
        warnings,
    })
}

/// Makes regions of an indexed picture flow, with the entries that its other pixels leave free.
/// Those pixels keep their indices, and the scene keeps its own ranges.
pub fn flow_scene(
    scene: &Scene,
    regions: &[FlowRegion],
    cycle_options: CycleOptions,
    options: &Options,
) -> Result<Output<FlowStats>> {
    let palette_count = scene.palettes.len();
    ensure!(
        palette_count == 1,
        CyclingError::MultiplePalettes { palette_count }
    );
    ensure!(
        scene.mode == Mode::Indexed && !scene.blit_sequence.is_animated(),
        CyclingError::NotStaticIndexedBitmap
    );
    validate_regions(regions, scene.size())?;
    let cycle_options = CycleOptions {
        max_ranges: (cycle_options.max_ranges)
            .map(|max_ranges| max_ranges.saturating_sub(scene.cycle_ranges.len()).max(1)),
        ..cycle_options
    };
    let picture = scene.render(0.0);
    if options.content.resolve(&[&picture]).is_pixel_art() {
        let is_masked = Grid::from_fn(scene.size(), |x, y| {
            regions.iter().any(|region| region.mask[(x, y)] > 0)
        });
        let mut warnings = Vec::new();
        let data = pixel_art::prepare_scene(scene, &is_masked, options, &mut warnings)?;
        return flow_pixel_art(data, regions, cycle_options, options, warnings);
    }
    let outside_pixels =
        (scene.bitmap.pixels().iter().copied().enumerate()).filter(|&(offset, _)| {
            regions
                .iter()
                .all(|region| region.mask.pixels()[offset] == 0)
        });
    let outside_entries = outside_pixels.clone().map(|(_, entry)| entry);
    let (constraints, min_length) = constrain_to_scene(scene, outside_entries, options)?;
    let (mut data, stats, warnings) =
        solve_flow(&picture, regions, &constraints, cycle_options, options)?;
    for (offset, entry) in outside_pixels {
        data.bitmap.pixels_mut()[offset] = entry;
    }
    let length = min_length.max(data.palettes[0].len());
    data.palettes[0].resize(length, Rgba::BLACK);
    data.cycle_ranges
        .splice(0..0, scene.cycle_ranges.iter().cloned());
    Ok(Output {
        scene: Scene::new(data)?,
        stats,
        warnings,
    })
}

/// Makes regions of the indexed drawing `data` flow.
fn flow_pixel_art(
    mut data: SceneData,
    regions: &[FlowRegion],
    cycle_options: CycleOptions,
    options: &Options,
    mut warnings: Vec<Warning>,
) -> Result<Output<FlowStats>> {
    let (motion, range_count) = (cycle_options.motion, data.cycle_ranges.len());
    ensure!(
        (0.0..=1.0).contains(&motion),
        CyclingError::MotionOutOfRange { motion }
    );
    let speeds = pixel_art::add_flow_ranges(&mut data, regions, cycle_options, options)?;
    if data.cycle_ranges.len() == range_count {
        warnings.push(CyclingWarning::NoMotion.into());
    }
    Ok(Output {
        scene: Scene::new(data)?,
        stats: FlowStats { speeds },
        warnings,
    })
}

/// The constraints of `options` with `kept_entries` locked and the entries of the scene's ranges
/// reserved, and the palette length that includes all of those.
fn constrain_to_scene(
    scene: &Scene,
    kept_entries: impl Iterator<Item = u8>,
    options: &Options,
) -> Result<(PaletteConstraints, usize)> {
    let palette = &scene.palettes[0];
    let mut constraints = PaletteConstraints::new(options)?;
    let last_entry = constraints.entry_count() - 1;
    let locked =
        kept_entries.map(|entry| (entry, EntryConstraint::Locked(palette[entry as usize])));
    let reserved = (scene.cycle_ranges.iter().flat_map(CycleRange::entries))
        .map(|entry| (entry, EntryConstraint::Reserved(palette[entry as usize])));
    let mut min_length = 0;
    for (entry, slot) in locked.chain(reserved) {
        ensure!(
            entry as usize <= last_entry,
            CyclingError::EntryOutOfRange { entry, last_entry }
        );
        constraints.slots_mut()[entry as usize] = slot;
        min_length = min_length.max(entry as usize + 1);
    }
    let (free_count, required_count) = (constraints.free_count(), MIN_RANGE_LENGTH);
    ensure!(
        free_count >= required_count,
        CyclingError::NotEnoughFreeEntries {
            free_count,
            required_count
        }
    );
    let spare_entries = constraints
        .free_entries()
        .filter(|&entry| entry as usize >= palette.len());
    if spare_entries.count() >= MIN_SPARE_ENTRIES {
        for (slot, &color) in constraints.slots_mut().iter_mut().zip(palette) {
            if *slot == EntryConstraint::Free {
                *slot = EntryConstraint::Locked(color);
            }
        }
    }
    Ok((constraints, min_length))
}

/// Renders one loop of the flow, and fits ranges to it.
fn solve_flow(
    picture: &Picture,
    regions: &[FlowRegion],
    constraints: &PaletteConstraints,
    cycle_options: CycleOptions,
    options: &Options,
) -> Result<(SceneData, FlowStats, Vec<Warning>)> {
    let textures = regions
        .iter()
        .map(|region| Texture::new(picture, region))
        .collect::<Result<Vec<_>>>()?;
    let frequencies = regions.iter().zip(&textures).map(|(region, texture)| {
        region
            .speed
            .map_or(1.5, |speed| speed / texture.wavelength)
            .clamp(0.02, 12.0)
    });
    let (loop_seconds, turn_counts) = find_common_loop(&frequencies.collect::<Vec<_>>());
    // Shorter ranges leave entries for more shades.
    let range_length = match constraints.free_count() {
        ..=32 => MIN_RANGE_LENGTH,
        33..=96 => 6,
        _ => 8,
    }
    .min(constraints.max_free_run().max(MIN_RANGE_LENGTH));
    let common_multiple = TURN_COUNTS.into_iter().find(|multiple| {
        turn_counts
            .iter()
            .all(|&turns| multiple.is_multiple_of(turns))
    });
    let frame_count = range_length * common_multiple.unwrap_or(6);
    limits::check_frames(picture.size().area(), frame_count)?;
    let frames = parallel::map(0..frame_count, |frame_index| {
        let mut frame = picture.clone();
        for (texture, turns) in textures.iter().zip(&turn_counts) {
            let step = frame_index * turns * range_length / frame_count % range_length;
            texture.draw_phase(&mut frame, picture, TAU * step as f32 / range_length as f32);
        }
        frame
    });
    let shapes = (TURN_COUNTS.into_iter())
        .filter(|turns| turn_counts.contains(turns))
        .map(|turns| RangeShape::from_uniform_frames(range_length, turns, frame_count));
    // Errors are more noticeable in moving areas, so those get a higher weight.
    let mut options = options.clone();
    let is_flowing = |x, y| regions.iter().any(|region| region.mask[(x, y)] > 0);
    let mask = Bitmap::from_fn(
        picture.size(),
        |x, y| if is_flowing(x, y) { 255 } else { 96 },
    );
    options.weights.push(Weights {
        picture: None,
        mask,
    });
    let limits = RangeLimits {
        constraints,
        max_ranges: cycle_options.max_ranges.unwrap_or(usize::MAX),
    };
    let (data, mut warnings) = fit_ranges(
        &Vec::from_iter(&frames),
        shapes,
        loop_seconds,
        cycle_options.motion,
        &limits,
        &options,
    )?;
    if data.cycle_ranges.is_empty() {
        warnings.push(CyclingWarning::NoMotion.into());
    }
    let speeds = (textures.iter().zip(&turn_counts))
        .map(|(texture, &turns)| texture.wavelength * turns as f64 / loop_seconds)
        .collect();
    Ok((data, FlowStats { speeds }, warnings))
}

/// The loop duration, and each region's number of periods in it, that best approximate
/// `frequencies` (periods a second).
fn find_common_loop(frequencies: &[f64]) -> (f64, Vec<usize>) {
    let min_frequency = frequencies.iter().copied().fold(f64::MAX, f64::min);
    // The slowest region has one period in the loop, or two.
    let [(short_error, short_loop), (long_error, long_loop)] = [1.0, 2.0].map(|min_turns| {
        let loop_seconds = min_turns / min_frequency;
        let (mut total_error, mut turn_counts) = (0.0, Vec::new());
        for &frequency in frequencies {
            let compute_error = |turns: usize| (turns as f64 / loop_seconds / frequency).ln().abs();
            let turns = (TURN_COUNTS.into_iter())
                .min_by(|&a, &b| compute_error(a).total_cmp(&compute_error(b)))
                .unwrap_or(1);
            total_error += compute_error(turns);
            turn_counts.push(turns);
        }
        (total_error, (loop_seconds, turn_counts))
    });
    if long_error < short_error - 0.1 {
        long_loop
    } else {
        short_loop
    }
}
