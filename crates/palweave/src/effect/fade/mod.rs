//! Fades as tables of palettes, on the target's levels.
//!
//! ```
//! use palweave::effect::fade::{FadeOptions, fade};
//! use palweave::scene::SceneData;
//! use palweave::{Bitmap, Rgba, Scene, Size, Target};
//!
//! let bitmap = Bitmap::filled(Size::new(8, 8)?, 0);
//! let orange = vec![Rgba::rgb(255, 146, 36)];
//! let scene = Scene::new(SceneData::still(Target::ST, bitmap, orange))?;
//! let faded = fade(scene, &FadeOptions { step_count: Some(16), ..FadeOptions::default() })?.scene;
//! assert_eq!(faded.palettes.len(), 17);
//! assert_eq!(faded.palettes[16], [Rgba::BLACK]);
//! # Ok::<(), palweave::Error>(())
//! ```

mod options;
mod table;
#[cfg(test)]
mod tests;

pub use options::{Easing, FadeEndpoint, FadeOptions};

use super::range_colors::assign_entries_to_range_colors;
use crate::effect::Output;
use crate::error::{EffectError, ensure};
use crate::scene::{Blit, BlitSequence, Keyframe, Mode, Palette, Repeat, SceneData, Timeline};
use crate::{Result, Rgba, Scene, limits};

/// Accumulates the palettes and keyframes of a timeline.
#[derive(Default)]
struct TimelineBuilder {
    palettes: Vec<Palette>,
    keys: Vec<Keyframe>,
}

impl TimelineBuilder {
    fn add_palette(&mut self, palette: Palette) -> usize {
        self.palettes.push(palette);
        self.palettes.len() - 1
    }

    fn add_keyframe(&mut self, palette: usize, hold: f64, fade: f64) {
        self.keys.push(Keyframe {
            palette,
            hold,
            fade,
        });
    }

    fn duration(&self) -> f64 {
        self.keys.iter().map(|key| key.hold + key.fade).sum()
    }

    /// Appends the intermediate steps of a fade. A step with two palettes alternates them on every
    /// frame.
    fn add_steps(&mut self, steps: Vec<Vec<Palette>>, step_seconds: f64, refresh_rate: f64) {
        let mut frame = 0;
        for step in steps {
            let palette_indices: Vec<_> = step
                .into_iter()
                .map(|palette| self.add_palette(palette))
                .collect();
            let frame_count = match palette_indices.len() {
                1 => 1,
                _ => ((step_seconds * refresh_rate).round() as usize).max(1),
            };
            for _ in 0..frame_count {
                self.add_keyframe(
                    palette_indices[frame % palette_indices.len()],
                    step_seconds / frame_count as f64,
                    0.0,
                );
                frame += 1;
            }
        }
    }
}

/// Fades a scene in, out or both. One fade of a still palette gives `steps + 1` palettes, in order.
///
/// Ranges keep cycling during a fade. An animated timeline plays once between the fades.
pub fn fade(scene: Scene, options: &FadeOptions) -> Result<Output> {
    let mut data = scene.into_data();
    ensure!(data.mode == Mode::Indexed, EffectError::CannotFadeHam);
    let entry_count = data.palettes[0].len();
    let entry = options.entries.iter().flatten().copied().max().unwrap_or(0);
    ensure!(
        usize::from(entry) < entry_count,
        EffectError::NoSuchEntry { entry, entry_count }
    );
    let mut options = options.clone();
    for (entry, range_entry) in assign_entries_to_range_colors(&mut data)? {
        // A newly assigned entry fades if its range's first entry does.
        if let Some(selected) = &mut options.entries {
            selected.retain(|&other| other != entry);
            selected.extend(
                range_entry
                    .filter(|range_entry| selected.contains(range_entry))
                    .map(|_| entry),
            );
        }
    }
    let options = &options;

    let refresh_rate = data.target.refresh_rate;
    let (step_count, step_seconds) = options.resolve_timing(refresh_rate)?;
    let repeat = options.repeat.unwrap_or(Repeat::Once);
    let black = FadeEndpoint::Color(Rgba::BLACK);
    let to = options
        .to
        .as_ref()
        .or(options.from.is_none().then_some(&black));
    let has_next_fade = repeat != Repeat::Once || options.from.is_some() && to.is_some();
    // An endpoint is held for at least one step, so that all steps are evenly spaced.
    let hold_seconds = options
        .hold
        .unwrap_or(if has_next_fade { 1.0 } else { 0.0 })
        .max(step_seconds);
    let segments: Vec<_> = data.timeline.segments().collect();

    let mut builder = TimelineBuilder::default();
    if let Some(from) = &options.from {
        let first = &data.palettes[segments[0].from];
        let start = options.build_endpoint_palette(&data, first, from)?;
        let intermediate_steps =
            table::build_intermediate_steps(&data, [&start, first], step_count, options)?;
        let start = builder.add_palette(start);
        builder.add_keyframe(start, hold_seconds, 0.0);
        builder.add_steps(intermediate_steps, step_seconds, refresh_rate);
    }
    let fade_in_seconds = builder.duration();
    let mut last = segments[0].from;
    let first_index = builder.palettes.len();
    if data.timeline.is_animated() {
        builder.palettes.extend(data.palettes.iter().cloned());
        for segment in &segments {
            builder.add_keyframe(first_index + segment.from, segment.hold, segment.fade);
            last = segment.to;
        }
        builder.add_keyframe(first_index + last, hold_seconds, 0.0);
    } else {
        let palette_index = builder.add_palette(data.palettes[last].clone());
        builder.add_keyframe(palette_index, hold_seconds, 0.0);
    }
    // A timeline's palettes are all kept; of a still scene's, only the one that shows.
    let is_timeline_kept = data.timeline.is_animated();
    data.metadata.variants.retain_mut(|variant| {
        let is_kept = is_timeline_kept || variant.palette == last;
        variant.palette = first_index + if is_timeline_kept { variant.palette } else { 0 };
        is_kept
    });
    if let Some(to) = to {
        let last = &data.palettes[last];
        let end = options.build_endpoint_palette(&data, last, to)?;
        builder.add_steps(
            table::build_intermediate_steps(&data, [last, &end], step_count, options)?,
            step_seconds,
            refresh_rate,
        );
        let end = builder.add_palette(end);
        builder.add_keyframe(end, hold_seconds, 0.0);
    }
    if data.timeline.is_animated() && data.blit_sequence.is_animated() {
        ensure!(repeat != Repeat::PingPong, EffectError::CannotReverseBlits);
        unroll_blits(
            &mut data.blit_sequence,
            fade_in_seconds,
            data.timeline.duration(),
        )?;
        if repeat == Repeat::Loop {
            data.blit_sequence.period = builder.duration();
        }
    }
    Scene::new(SceneData {
        palettes: builder.palettes,
        timeline: Timeline {
            keys: builder.keys,
            repeat,
        },
        ..data
    })
    .map(Output::from)
}

/// Unrolls `blit_sequence` over `duration` seconds from `start`, to stay synchronised with the
/// timeline.
fn unroll_blits(blit_sequence: &mut BlitSequence, start: f64, duration: f64) -> Result<()> {
    let period = std::mem::take(&mut blit_sequence.period);
    let repeat_count = if period > 0.0 {
        ((duration / period - 1e-6).ceil() as usize).max(1)
    } else {
        1
    };
    limits::check_limit(
        "blits",
        repeat_count.saturating_mul(blit_sequence.blits.len()),
        1 << 20,
    )?;
    let blits = (0..repeat_count).flat_map(|repetition| {
        blit_sequence.blits.iter().map(move |blit| Blit {
            at: start + repetition as f64 * period + blit.at,
            ..*blit
        })
    });
    blit_sequence.blits = blits.filter(|blit| blit.at <= start + duration).collect();
    Ok(())
}
