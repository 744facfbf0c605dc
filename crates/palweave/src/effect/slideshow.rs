//! A sequence of cross-fades: while one picture is displayed, the next is written to the index bits
//! that the current palette ignores.
//!
//! ```
//! use palweave::effect::{slideshow::slideshow, weave::Timing};
//! use palweave::{Frames, Picture, Rgba, Size, solve::Options};
//!
//! let size = Size::new(8, 8)?;
//! let pictures = [0, 80, 160, 240].map(|red| Picture::filled(size, Rgba::rgb(red, 0, 0)));
//! let timing = Timing { hold: Some(2.0), fade: Some(1.0), ..Timing::default() };
//! let output = slideshow(&Frames::stills(pictures.clone())?, timing, &Options::default())?;
//! assert_eq!(output.scene.render(9.0), pictures[3]);
//! # Ok::<(), palweave::Error>(())
//! ```

use super::bit_field::{BitField, iter_usable_locks, restore_reserved_colors};
use super::weave::Timing;
use crate::effect::Output;
use crate::error::{EffectError, SolveError, ensure};
use crate::scene::{Blit, BlitSequence, Repeat, SceneData};
use crate::solve::{self, Options, PaletteConstraints, Solution, Weights};
use crate::{Bitmap, Frames, Progress, Result, Rgba, Scene, Size, Target, parallel};
use std::sync::atomic::{AtomicUsize, Ordering};

/// The default display time of each picture.
const DEFAULT_HOLD_SECONDS: f64 = 3.0;

/// The statistics of [`slideshow`].
#[derive(Clone, Debug)]
pub struct SlideshowStats {
    /// The widths of the low and the high bit field, between which the pictures alternate.
    pub bit_counts: [u8; 2],
}

/// Builds a slideshow of `frames`. An odd number of pictures plays twice in each loop, so that the
/// first picture returns to the low bit field.
pub fn slideshow(
    frames: &Frames,
    timing: Timing,
    options: &Options,
) -> Result<Output<SlideshowStats>> {
    let picture_count = frames.len();
    ensure!(
        picture_count > 1,
        EffectError::TooFewSlides { picture_count }
    );
    let bit_count = BitField::count_available_bits(options, 2)?;
    let field_widths = [bit_count.div_ceil(2), bit_count / 2];
    let fields = BitField::from_widths(&field_widths);
    // A slide is a pair of a picture index and a field index.
    let mut slides = Vec::new();
    let slide_order: Vec<usize> = list_picture_order(picture_count, timing.repeat)
        .into_iter()
        .zip([0, 1].into_iter().cycle())
        .map(|slide| find_or_push(&mut slides, slide))
        .collect();
    let (solution_indices, solutions) = solve_slides(frames, &slides, &fields, options)?;

    let constraints = PaletteConstraints::new(options)?;
    let (mut cels, mut palettes) = (Vec::new(), Vec::new());
    for (&(_, field_index), &solution_index) in slides.iter().zip(&solution_indices) {
        let (field, solution) = (fields[field_index], &solutions[solution_index]);
        let get_color =
            |index: usize| solution.palettes[0].get(field.extract_value(index as u8) as usize);
        let colors =
            (0..1 << bit_count).map(|index| get_color(index).copied().unwrap_or(Rgba::BLACK));
        let mut palette = colors.collect();
        restore_reserved_colors(&mut palette, constraints.slots());
        palettes.push(palette);
        cels.push(solution.bitmap.map(|value| value << field.shift));
    }

    let plays_once = timing.repeat == Repeat::Once;
    let timing = Timing {
        hold: timing.hold.or(Some(DEFAULT_HOLD_SECONDS)),
        repeat: if plays_once {
            Repeat::Once
        } else {
            Repeat::Loop
        },
        ..timing
    };
    let mut timeline = timing.build_timeline(slide_order.iter().map(|_| None));
    // A loop starts in its final state, with the last picture in the hidden field.
    let mut stored_slides = [
        slide_order[0],
        slide_order[if plays_once { 1 } else { slide_order.len() - 1 }],
    ];
    let size = frames.size();
    let bitmap = Bitmap::from_fn(size, |x, y| {
        cels[stored_slides[0]][(x, y)] | cels[stored_slides[1]][(x, y)]
    });
    let (mut blits, mut start) = (Vec::new(), 0.0);
    for (position, keyframe) in timeline.keys.iter_mut().enumerate() {
        keyframe.palette = slide_order[position];
        let (next, hidden_field) = (
            slide_order[(position + 1) % slide_order.len()],
            1 - position % 2,
        );
        if stored_slides[hidden_field] != next && !(plays_once && position + 1 == slide_order.len())
        {
            stored_slides[hidden_field] = next;
            let bands = schedule_bands(size, options.target, start, keyframe.hold);
            blits.extend(bands.map(|(at, top, row_count)| Blit {
                at,
                cel: next,
                from: [0, top],
                size: [size.width() as u16, row_count],
                to: [0, top],
                planes: fields[hidden_field].mask(),
                mask: None,
            }));
        }
        start += keyframe.hold + keyframe.fade;
    }
    let blit_sequence = if blits.is_empty() {
        BlitSequence::default()
    } else {
        let period = if plays_once { 0.0 } else { timeline.duration() };
        BlitSequence {
            cels,
            blits,
            period,
        }
    };
    let mut warnings = Vec::new();
    for warning in solutions.into_iter().flat_map(|solution| solution.warnings) {
        find_or_push(&mut warnings, warning);
    }
    let scene = Scene::new(SceneData {
        palettes,
        timeline,
        blit_sequence,
        ..SceneData::still(options.target, bitmap, Vec::new())
    })?;
    Ok(Output {
        scene,
        warnings,
        stats: SlideshowStats {
            bit_counts: field_widths,
        },
    })
}

/// The picture indices of one pass through the timeline.
fn list_picture_order(picture_count: usize, repeat: Repeat) -> Vec<usize> {
    match repeat {
        Repeat::Once => (0..picture_count).collect(),
        Repeat::Loop => (0..picture_count)
            .cycle()
            .take(picture_count << (picture_count % 2))
            .collect(),
        Repeat::PingPong => (0..picture_count)
            .chain((1..picture_count - 1).rev())
            .collect(),
    }
}

/// The time, top row and height of each blit that replaces the hidden picture. On a hardware target
/// the blits are 8 rows high and spread over `hold`, so that each fits in one frame.
fn schedule_bands(
    size: Size,
    target: &Target,
    start: f64,
    hold: f64,
) -> impl Iterator<Item = (f64, i32, u16)> {
    let band_height = if target.screens.is_empty() {
        size.height()
    } else {
        8
    };
    let band_count = size.height().div_ceil(band_height);
    (0..band_count).map(move |band| {
        let (fraction, top) = (
            (band + 1) as f64 / (band_count + 1) as f64,
            band * band_height,
        );
        (
            start + fraction * hold,
            top as i32,
            band_height.min(size.height() - top) as u16,
        )
    })
}

/// The index of `item` in `list`, after appending it if it is absent.
fn find_or_push<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter()
        .position(|existing| *existing == item)
        .unwrap_or_else(|| {
            list.push(item);
            list.len() - 1
        })
}

/// Returns each slide's solution index, and the solutions. A picture is solved once for all fields
/// with equal constraints.
fn solve_slides(
    frames: &Frames,
    slides: &[(usize, usize)],
    fields: &[BitField],
    options: &Options,
) -> Result<(Vec<usize>, Vec<Solution>)> {
    let picture_count = frames.len();
    for picture_index in options.weights.iter().filter_map(|weights| weights.picture) {
        ensure!(
            picture_index < picture_count,
            SolveError::WeightPictureOutOfRange {
                picture_number: picture_index.saturating_add(1),
                picture_count
            }
        );
    }
    let mut jobs = Vec::new();
    let solution_indices = slides.iter().map(|&(picture, field_index)| {
        let field = fields[field_index];
        let locks =
            iter_usable_locks(options).map(|(entry, color)| (field.extract_value(entry), color));
        let field_constraints = (
            field.value_count(),
            locks.collect::<Vec<_>>(),
            field.list_reserved_values(options),
        );
        find_or_push(&mut jobs, (picture, field_constraints))
    });
    let solution_indices = solution_indices.collect();
    let (completed_count, job_count) = (AtomicUsize::new(0), jobs.len() as f32);
    let solutions = parallel::try_map(jobs, |(picture, (value_count, locks, reserved))| {
        let picture_weights =
            (options.weights.iter()).filter(|w| w.picture.is_none_or(|p| p == picture));
        let weights = picture_weights.map(|weights| Weights {
            picture: None,
            mask: weights.mask.clone(),
        });
        let (overall_progress, completed) = (
            options.progress.clone(),
            completed_count.load(Ordering::Relaxed),
        );
        let options = Options {
            max_entries: Some(value_count),
            locks,
            reserved,
            weights: weights.collect(),
            allowed_colors: options.allowed_colors.clone(),
            progress: Progress::new(move |fraction| {
                overall_progress
                    .report((completed as f32 + fraction) / job_count)
                    .is_ok()
            }),
            content: options.get_content(picture),
            picture_contents: Vec::new(),
            ..*options
        };
        let solution = solve::solve(&[&frames[picture].picture], &options);
        completed_count.fetch_add(1, Ordering::Relaxed);
        solution
    })?;
    Ok((solution_indices, solutions))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Picture;

    fn create_pictures(count: u8, target: &Target) -> Vec<Picture> {
        let create_picture = |seed: u8| {
            let mut random = fastrand::Rng::with_seed(seed.into());
            let colors =
                [(); 3].map(|()| target.levels.snap([(); 3].map(|()| random.u8(..)).into()));
            Picture::from_fn(Size::new_unchecked(5, 19), |_, _| colors[random.usize(..3)])
        };
        (0..count).map(create_picture).collect()
    }

    fn build_scene(pictures: &[Picture], repeat: Repeat, options: &Options) -> Scene {
        let timing = Timing {
            hold: Some(1.0),
            fade: Some(1.0),
            repeat,
        };
        let frames = Frames::stills(pictures.to_vec()).unwrap();
        slideshow(&frames, timing, options).unwrap().scene
    }

    #[test]
    fn blits_are_invisible_and_last_picture_fades_to_first() {
        for (target, count) in Target::all().iter().zip((2..6).cycle()) {
            let pictures = create_pictures(count, target);
            let options = Options {
                target,
                ..Options::default()
            };
            let scene = build_scene(&pictures, Repeat::Loop, &options);
            for position in 0..4 * pictures.len() {
                let [current, next] =
                    [position, position + 1].map(|n| &pictures[n % pictures.len()]);
                for tick in 0..=10 {
                    assert_eq!(
                        &scene.render(2.0 * position as f64 + tick as f64 / 10.0),
                        current
                    );
                }
                let midpoint = Picture::from_fn(current.size(), |x, y| {
                    crate::color::fade::interpolate(
                        target.levels,
                        current[(x, y)],
                        next[(x, y)],
                        128,
                    )
                });
                assert_eq!(scene.render(2.0 * position as f64 + 1.5), midpoint);
            }
        }
    }

    #[test]
    fn ping_pong_and_once_show_pictures_in_order() {
        let pictures = create_pictures(3, Target::RGB24);
        for (repeat, order) in [
            (Repeat::PingPong, [0, 1, 2, 1, 0, 1]),
            (Repeat::Once, [0, 1, 2, 2, 2, 2]),
        ] {
            let scene = build_scene(&pictures, repeat, &Options::default());
            for (position, picture) in order.into_iter().enumerate() {
                assert_eq!(scene.render(2.0 * position as f64 + 0.9), pictures[picture]);
            }
        }
    }
}
