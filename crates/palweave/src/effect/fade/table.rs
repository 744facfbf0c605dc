//! The intermediate palettes of a fade.

use super::options::FadeOptions;
use crate::color::{Levels, Oklab, fade, linear_to_srgb, srgb_to_linear};
use crate::error::{EffectError, ensure};
use crate::scene::{Palette, SceneData};
use crate::{Result, Rgba, parallel};

/// The palettes of the `step_count - 1` steps between `from` and `to`: one for each step, or two
/// with flicker.
pub(super) fn build_intermediate_steps(
    data: &SceneData,
    [from, to]: [&[Rgba]; 2],
    step_count: usize,
    options: &FadeOptions,
) -> Result<Vec<Vec<Palette>>> {
    let levels = data.target.levels;
    if options.flicker {
        ensure!(
            levels.bits() < 8,
            EffectError::RedundantFlicker {
                target: data.target.name
            }
        );
        if let Some(max_writes) = options.max_writes_per_step {
            return Err(EffectError::FlickerWithWriteLimit { max_writes }.into());
        }
    }
    let values = if options.flicker {
        list_flicker_levels(levels)
    } else {
        levels.values().to_vec()
    };
    let fractions: Vec<f32> = (0..=step_count)
        .map(|step| options.easing.apply(step as f32 / step_count as f32))
        .collect();
    let mut tracks = parallel::map(from.iter().zip(to), |(&from, &to)| {
        fade::build_table(&values, (from, to), &fractions, options.is_linear_light)
    });
    if let Some(max_writes) = options.max_writes_per_step {
        let mut pixel_counts = vec![1.0; 256];
        for &entry in data.bitmap.pixels() {
            pixel_counts[entry as usize] += 1.0;
        }
        limit_writes_per_step(&mut tracks, &pixel_counts, step_count, max_writes)?;
    }
    let steps = (1..step_count).map(|step| {
        let palette: Palette = tracks.iter().map(|track| track[step]).collect();
        if options.flicker {
            Vec::from([0, 1].map(|phase| build_flicker_palette(&palette, levels, phase)))
        } else {
            vec![palette]
        }
    });
    Ok(steps.collect())
}

/// The channel values of `levels`, interleaved with the linear-light midpoint of each adjacent
/// pair.
fn list_flicker_levels(levels: &Levels) -> Vec<u8> {
    let levels_and_midpoints = levels.values().windows(2).flat_map(|pair| {
        let linear_midpoint = f32::midpoint(srgb_to_linear(pair[0]), srgb_to_linear(pair[1]));
        [pair[0], linear_to_srgb(linear_midpoint)]
    });
    levels_and_midpoints.chain([255]).collect()
}

/// One of two palettes whose average is `palette`. Green is in antiphase with red and blue, and
/// each entry with its neighbours, so that total brightness is nearly constant.
fn build_flicker_palette(palette: &[Rgba], levels: &Levels, phase: usize) -> Palette {
    let values = levels.values();
    let colors = palette.iter().enumerate().map(|(entry, color)| {
        let [r, g, b] = [0, 1, 2].map(|c| {
            let value = color.channels()[c];
            let upper_index = values.partition_point(|&level| level < value);
            values[upper_index
                - usize::from(
                    values[upper_index] != value && (entry + c + phase).is_multiple_of(2),
                )]
        });
        Rgba::new(r, g, b, color.a)
    });
    colors.collect()
}

/// Limits each step to `max_writes` changed entries, preferring those with the largest
/// area-weighted error.
fn limit_writes_per_step(
    tracks: &mut [Vec<Rgba>],
    pixel_counts: &[f64],
    step_count: usize,
    max_writes: usize,
) -> Result<()> {
    let entry_count = tracks
        .iter()
        .filter(|track| track[0] != track[step_count])
        .count();
    ensure!(
        entry_count <= max_writes.saturating_mul(step_count),
        EffectError::TooFewWrites {
            entry_count,
            step_count,
            max_writes
        }
    );
    for step in 1..=step_count {
        let weighted_error = |entry: usize, goal_step: usize| {
            let [current, goal] =
                [step - 1, goal_step].map(|index| Oklab::from(tracks[entry][index]));
            pixel_counts[entry].sqrt() * current.distance_squared(goal) as f64
        };
        let mut pending: Vec<_> = (0..tracks.len())
            .filter(|&entry| tracks[entry][step - 1] != tracks[entry][step_count])
            .map(|entry| {
                (
                    entry,
                    weighted_error(entry, step_count),
                    weighted_error(entry, step),
                )
            })
            .collect();
        // Entries that the remaining steps cannot write must finish now. Choose those nearest to
        // their final colour.
        let forced_count = pending
            .len()
            .saturating_sub(max_writes.saturating_mul(step_count - step));
        pending.sort_by(|a, b| a.1.total_cmp(&b.1));
        pending[forced_count..].sort_by(|a, b| b.2.total_cmp(&a.2));
        for (rank, &(entry, ..)) in pending.iter().enumerate() {
            let track = &mut tracks[entry];
            if rank < forced_count {
                let end = track[step_count];
                track[step..].fill(end);
            } else if rank >= max_writes {
                track[step] = track[step - 1];
            }
        }
    }
    Ok(())
}
