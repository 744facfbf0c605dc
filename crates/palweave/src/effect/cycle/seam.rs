//! Detection of a loop in footage, and of a discontinuity where it repeats.

use crate::color::{Levels, fade};
use crate::solve::Content;
use crate::{Frame, Frames, Picture, Result, parallel};
use std::ops::Range;

/// The maximum length of a detected loop in frames. A longer one would need too many entries.
const MAX_LOOP_FRAMES: usize = 64;

/// A subsample of a few thousand channel values from each frame.
fn create_thumbnails(frames: &Frames) -> Vec<Vec<u8>> {
    let step = (frames.size().area() / 2048).isqrt().max(1);
    parallel::map(frames.iter(), |frame| {
        let pixels = frame
            .picture
            .rows()
            .step_by(step)
            .flat_map(|row| row.iter().step_by(step));
        pixels
            .flat_map(|pixel| pixel.over_black().channels())
            .collect()
    })
}

fn compute_mean_difference(a: &[u8], b: &[u8]) -> f64 {
    a.iter()
        .zip(b)
        .map(|(&a, &b)| a.abs_diff(b) as u32)
        .sum::<u32>() as f64
        / a.len() as f64
}

/// Whether going from the last frame to the first is a visible jump.
pub fn has_seam(frames: &Frames) -> bool {
    let thumbnails = create_thumbnails(frames);
    let steps = thumbnails
        .windows(2)
        .map(|pair| compute_mean_difference(&pair[0], &pair[1]));
    let (max_step, mean_step) = (
        steps.clone().fold(0.0, f64::max),
        steps.sum::<f64>() / thumbnails.len() as f64,
    );
    thumbnails.len() > 3
        && compute_mean_difference(&thumbnails[0], &thumbnails[thumbnails.len() - 1])
            > (1.2 * max_step).max(1.6 * mean_step + 0.2)
}

/// The run of frames that is closest to periodic, and its indices. Unless `content` resolves to
/// pixel art, its first frames are cross-faded from the frames that follow its end.
pub fn find_loop(frames: &Frames, content: Content) -> Result<(Frames, Range<usize>)> {
    let thumbnails = create_thumbnails(frames);
    let steps: Vec<f64> = thumbnails
        .windows(2)
        .map(|pair| compute_mean_difference(&pair[0], &pair[1]))
        .collect();
    let min_length = (frames.len() / 3).clamp(2, 12);
    let get_overlap = |length: usize| (length / 4).max(1);
    let candidates = parallel::map(min_length..=MAX_LOOP_FRAMES, |length| {
        let seam_errors: Vec<f64> = thumbnails
            .iter()
            .zip(thumbnails.iter().skip(length))
            .map(|(a, b)| compute_mean_difference(a, b))
            .collect();
        let scored =
            seam_errors
                .windows(get_overlap(length))
                .zip(0..)
                .map(|(seam_errors, start)| {
                    // Normalise by the loop's own motion; otherwise a pause would always score best.
                    let mean_motion =
                        steps[start..start + length].iter().sum::<f64>() / length as f64;
                    let seam_error = seam_errors.iter().sum::<f64>() / seam_errors.len() as f64;
                    // Favour longer loops slightly, except among exact repeats.
                    let score = if seam_error == 0.0 && mean_motion > 0.0 {
                        -mean_motion.ceil()
                    } else {
                        (seam_error + 0.01) / (mean_motion + 1e-6) / (length as f64).powf(0.25)
                    };
                    (score, start..start + length)
                });
        scored.min_by(|a, b| a.0.total_cmp(&b.0))
    });
    let Some((_, frame_range)) = candidates
        .into_iter()
        .flatten()
        .min_by(|a, b| a.0.total_cmp(&b.0))
    else {
        return Ok((frames.clone(), 0..frames.len()));
    };
    let is_pixel_art = content.resolve(&frames.pictures()).is_pixel_art();
    let fade_length = if is_pixel_art {
        0
    } else {
        get_overlap(frame_range.len())
    };
    let loop_frames = frames[frame_range.clone()]
        .iter()
        .enumerate()
        .map(|(i, frame)| {
            if i >= fade_length {
                return frame.clone();
            }
            let (continuation, position) = (
                &frames[frame_range.end + i].picture,
                (i as u32 + 1) * fade::END_POSITION / (fade_length as u32 + 1),
            );
            let blend_pixel = |x, y| {
                fade::interpolate(
                    &Levels::BITS_8,
                    continuation[(x, y)],
                    frame.picture[(x, y)],
                    position,
                )
            };
            Frame {
                picture: Picture::from_fn(frames.size(), blend_pixel),
                duration: frame.duration,
            }
        });
    Ok((Frames::new(loop_frames.collect())?, frame_range))
}
