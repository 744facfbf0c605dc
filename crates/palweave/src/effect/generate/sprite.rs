//! A moving sprite: the bitmap holds all of its poses, and the palette shows one at a time.

use super::color::composite_over;
use super::options::GeneratorOptions;
use super::ranges::{allocate_bitmap, approximate_frames, build_scene_data, snap_picture};
use crate::color::Oklab;
use crate::effect::Output;
use crate::effect::path::Path;
use crate::error::EffectError;
use crate::scene::SceneData;
use crate::solve::{RangeGrouper, Weights};
use crate::warning::EffectWarning;
use crate::{Frames, Grid, Picture, Result, Rgba, limits};

/// Poses placed along a path and shown in sequence.
#[derive(Clone, Debug)]
pub struct Sprite {
    /// The poses, which repeat along the path. Transparent pixels show the background.
    pub poses: Frames,
    /// A static background picture of the output's size.
    pub backdrop: Option<Picture>,
    /// The path of a pose's top left corner, from its first point to its last; by default from the
    /// left edge to the right.
    pub path: Option<Path>,
    /// The number of positions on the path; by default about two for each pose width, limited by
    /// the entry count.
    pub step_count: Option<usize>,
}

impl Sprite {
    /// Generates the scene.
    pub fn generate(&self, options: &GeneratorOptions) -> Result<Output> {
        let constraints = options.build_constraints(3)?;
        let entry_count = constraints.free_count();
        let (size, pose_size) = (options.size, self.poses.size());
        let backdrop = match &self.backdrop {
            Some(picture) => picture.map(|color| composite_over(options.background, color)),
            None => Picture::filled(size, options.background),
        };
        EffectError::check_size("backdrop", backdrop.size(), size)?;
        let max_offset =
            |picture_length: usize, pose_length: usize| picture_length as i32 - pose_length as i32;
        let top = max_offset(size.height(), pose_size.height()) * 3 / 4;
        let default_path = Path::new(vec![
            [0, top],
            [max_offset(size.width(), pose_size.width()), top],
        ])?;
        let path = self.path.as_ref().unwrap_or(&default_path);
        let default_step_count = (path.length() / pose_size.width() as f64) as usize + 1;
        // Each colour of a backdrop needs its own ranges, so they must be short.
        let needs_short_ranges = options.max_ranges.is_some() && self.backdrop.is_some();
        let max_step_count = (entry_count / 3).clamp(2, if needs_short_ranges { 6 } else { 16 });
        let step_count = self.step_count.unwrap_or(
            default_step_count
                .max(self.poses.len())
                .clamp(2, max_step_count),
        );
        EffectError::check_bounds("step count", step_count, 2..=255)?;
        limits::check_frames(size.area(), step_count)?;

        let render_frame = |step: usize| {
            let [left, top] =
                path.position_without_return_at(step as f64 / (step_count - 1) as f64);
            let pose = &self.poses[step % self.poses.len()].picture;
            Picture::from_fn(size, |x, y| {
                let pose_color = pose.get(x as isize - left as isize, y as isize - top as isize);
                pose_color.map_or(backdrop[(x, y)], |pose_color| {
                    composite_over(backdrop[(x, y)], pose_color)
                })
            })
        };
        let frames = crate::parallel::map(0..step_count, render_frame);
        let rate = options
            .rate
            .or(self.poses[0].duration.map(f64::recip))
            .unwrap_or(8.0);
        let snapped_frames =
            crate::parallel::map(&frames, |frame| snap_picture(&constraints, frame));
        let mut grouper = RangeGrouper::new(entry_count, options.max_ranges);
        let mut warnings = Vec::new();
        if step_count < self.poses.len() {
            let pose_count = self.poses.len();
            warnings.push(
                EffectWarning::PosesDropped {
                    step_count,
                    pose_count,
                }
                .into(),
            );
        }
        let data = if let Some(bitmap) =
            allocate_bitmap(&mut grouper, size, step_count, |x, y, step| {
                snapped_frames[step][(x, y)]
            }) {
            build_scene_data(options, grouper, bitmap, rate)
        } else {
            // The sprite covers few pixels but draws the viewer's attention, so weight it more.
            let is_static = Grid::from_fn(size, |x, y| {
                frames.iter().all(|f| f[(x, y)] == frames[0][(x, y)])
            });
            let mut weighted_options = options.clone();
            weighted_options.solver.weights.push(Weights {
                picture: None,
                mask: is_static.map(|is_static| if is_static { 32 } else { 255 }),
            });
            let mut data =
                approximate_frames(&weighted_options, &frames, entry_count, rate, &mut warnings)?;
            if data.timeline.is_animated() {
                freeze_static_pixels(&mut data, frames[0].pixels(), is_static.pixels());
            }
            data
        };
        options.build_output(data, warnings)
    }
}

/// Moves every pixel that the sprite never covers to an entry whose colour is constant.
fn freeze_static_pixels(data: &mut SceneData, first_frame: &[Rgba], is_static: &[bool]) {
    // For each entry, its count of static pixels minus its count of other pixels.
    let mut static_pixel_surplus = vec![0; data.palettes[0].len()];
    for (&entry, &is_static) in data.bitmap.pixels().iter().zip(is_static) {
        static_pixel_surplus[entry as usize] += if is_static { 1 } else { -1 };
    }
    let mut static_entries = Vec::new();
    for entry in (0..static_pixel_surplus.len()).filter(|&entry| static_pixel_surplus[entry] > 0) {
        let mut colors: Vec<Rgba> = data.palettes.iter().map(|palette| palette[entry]).collect();
        let middle = colors.len() / 2;
        let median = *colors.select_nth_unstable(middle).1;
        data.palettes
            .iter_mut()
            .for_each(|palette| palette[entry] = median);
        static_entries.push((entry as u8, Oklab::from(median)));
    }
    for ((entry, &is_static), &color) in data
        .bitmap
        .pixels_mut()
        .iter_mut()
        .zip(is_static)
        .zip(first_frame)
    {
        if is_static && static_pixel_surplus[*entry as usize] <= 0 {
            let target_color = Oklab::from(color);
            let distance_to = |other: &(u8, Oklab)| target_color.distance_squared(other.1);
            let nearest = static_entries
                .iter()
                .min_by(|a, b| distance_to(a).total_cmp(&distance_to(b)));
            *entry = nearest.map_or(*entry, |candidate| candidate.0);
        }
    }
}
