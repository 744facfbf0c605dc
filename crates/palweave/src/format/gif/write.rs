//! The GIF writer. A constant bitmap is compressed once, and the result is reused with each
//! palette.

use super::blocks::ASPECT_OFFSET;
use super::incremental::plan_incremental_frames;
use super::patch::{
    EncodingPlan, Patch, PlannedFrame, index_exactly, is_transparent, threshold_alpha,
};
use crate::animation::{FrameSequence, ResampledFrame};
use crate::error::FormatError;
use crate::format::animation_source::{AnimationSource, RenderedFrame};
use crate::format::delta::{MIN_RECT, copy_changed_pixels};
use crate::format::output::SizeLimit;
use crate::format::{EncodedOutput, WriteOptions};
use crate::scene::{Mode, Palette};
use crate::warning::FormatWarning;
use crate::{Bitmap, Frames, Rect, Result, Scene, Size, parallel, solve};
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, Ordering};

/// Browsers show a delay below 20 ms as 100 ms, which limits the frame rate.
const MAX_FPS: f64 = 50.0;
/// The longest delay, in hundredths of a second.
const MAX_DELAY: u64 = 0xffff;
/// The repeat count has 16 bits, and excludes the first play.
const MAX_PLAY_COUNT: u32 = 1 << 16;
/// The maximum number of pixels to compress for a cycling picture. Above it, all frames after the
/// first share one patch.
const MAX_COMPRESSED_PIXELS: usize = 1 << 25;

pub(in crate::format) fn write(scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
    encode_animation(
        &AnimationSource::from_scene(scene, options, MAX_FPS)?,
        options,
    )
}

pub(in crate::format) fn write_frames(
    frames: &Frames,
    options: &WriteOptions,
) -> Result<EncodedOutput> {
    encode_animation(&AnimationSource::Frames(frames), options)
}

/// After the first frame, only the entries that change are drawn again.
fn plan_palette_animation(
    sequence: &FrameSequence,
    timed_frames: &[ResampledFrame],
    scale: usize,
) -> Result<EncodingPlan> {
    let palettes: Vec<_> = timed_frames
        .iter()
        .map(|frame| &sequence.frames[frame.index].palette)
        .collect();
    let select_entries = |predicate: &dyn Fn(usize) -> bool| -> Vec<bool> {
        (0..sequence.scene.entry_count()).map(predicate).collect()
    };
    let find_opaque_entries = |palette: &Palette| select_entries(&|i| !is_transparent(palette[i]));
    let find_changed_entries = |old: &Palette, new: &Palette| {
        select_entries(&|i| old[i] != new[i] && !is_transparent(new[i]))
    };
    let clears_canvas = palettes
        .iter()
        .any(|palette| find_opaque_entries(palette) != find_opaque_entries(palettes[0]));

    let mut drawn_entries: Vec<_> = palettes
        .iter()
        .map(|palette| find_opaque_entries(palette))
        .collect();
    if !clears_canvas {
        for (drawn_entries, pair) in drawn_entries[1..].iter_mut().zip(palettes.windows(2)) {
            *drawn_entries = find_changed_entries(pair[0], pair[1]);
        }
        let distinct_sets: rustc_hash::FxHashSet<_> = drawn_entries.iter().collect();
        let pixel_count = distinct_sets
            .len()
            .saturating_mul(sequence.scene.size().area() * scale * scale);
        if pixel_count > MAX_COMPRESSED_PIXELS || sequence.scene.timeline.is_animated() {
            let changed_anywhere = select_entries(&|i| {
                drawn_entries[1..]
                    .iter()
                    .any(|drawn_entries| drawn_entries[i])
            });
            drawn_entries[1..].fill(changed_anywhere);
        }
    }
    let mut patch_indices = rustc_hash::FxHashMap::default();
    let (mut first_frames, mut frames) = (Vec::new(), Vec::new());
    for (frame_index, drawn_entries) in drawn_entries.iter().enumerate() {
        let patch_index = *patch_indices.entry(drawn_entries).or_insert_with(|| {
            first_frames.push(frame_index);
            first_frames.len() - 1
        });
        let palette = palettes[frame_index].clone();
        frames.push(PlannedFrame::new(patch_index, palette, clears_canvas));
    }
    let (bitmap, size_limit) = (&sequence.scene.bitmap, SizeLimit::default());
    let patches = parallel::try_map(first_frames, |frame_index| {
        let is_drawn = bitmap.map(|index| u8::from(drawn_entries[frame_index][index as usize]));
        let rect = if frame_index == 0 || clears_canvas {
            Rect::from_size(bitmap.size())
        } else {
            is_drawn
                .find_changed_rect(&Bitmap::filled(bitmap.size(), 0))
                .unwrap_or(MIN_RECT)
        };
        let is_drawn = is_drawn.copy_rect(rect).map(|is_drawn| is_drawn == 1);
        let patch = Patch::new(
            bitmap.copy_rect(rect),
            is_drawn.pixels(),
            rect,
            palettes[frame_index],
            scale,
        )?;
        size_limit.add(patch.count_bytes()).map(|()| patch)
    })?;
    Ok(EncodingPlan {
        patches,
        frames,
        is_quantized: false,
    })
}

/// Encodes each frame as its changed rectangle with a local palette.
fn plan_frame_deltas(
    source: &AnimationSource,
    timed_frames: &[ResampledFrame],
    options: &WriteOptions,
) -> Result<EncodingPlan> {
    let clears_canvas = source.has_color(is_transparent);
    let is_quantized = AtomicBool::new(false);
    let encode_frame = |previous: Option<&RenderedFrame>, current: &RenderedFrame| {
        let (rect, patch_pixels) = if let Some(previous) = previous.filter(|_| !clears_canvas) {
            let rect = previous
                .picture
                .find_changed_rect(&current.picture)
                .unwrap_or(MIN_RECT);
            (
                rect,
                copy_changed_pixels(rect, &previous.picture, &current.picture),
            )
        } else {
            (
                Rect::from_size(source.size()),
                current.picture.clone().into_owned(),
            )
        };
        let patch_pixels = patch_pixels.map(threshold_alpha);
        let indexed = current.indexed.as_ref();
        let exact = (indexed.map(|(bitmap, palette)| (bitmap.copy_rect(rect), palette.to_vec())))
            .or_else(|| index_exactly(&patch_pixels))
            .or_else(|| index_exactly(&current.picture.copy_rect(rect)));
        let (bitmap, palette) = if let Some(exact) = exact {
            exact
        } else {
            is_quantized.store(true, Ordering::Relaxed);
            let solve_options = solve::Options {
                max_entries: Some(if patch_pixels.is_opaque() { 256 } else { 255 }),
                effort: if previous.is_some() { 1 } else { 5 },
                ..solve::Options::default()
            };
            let mut solution = solve::solve(&[&patch_pixels], &solve_options)?;
            (solution.bitmap, solution.palettes.swap_remove(0))
        };
        let is_drawn = patch_pixels.map(|color| !is_transparent(color));
        let patch = Patch::new(bitmap, is_drawn.pixels(), rect, &palette, options.scale)?;
        let byte_count = patch.count_bytes();
        Ok(((patch, palette), byte_count))
    };
    let encoded = source.encode(timed_frames, options, encode_frame)?;
    let (patches, palettes): (_, Vec<_>) = encoded.into_iter().unzip();
    Ok(EncodingPlan {
        patches,
        frames: (palettes.into_iter().enumerate())
            .map(|(index, palette)| PlannedFrame::new(index, palette, clears_canvas))
            .collect(),
        is_quantized: is_quantized.into_inner(),
    })
}

fn encode_animation(source: &AnimationSource, options: &WriteOptions) -> Result<EncodedOutput> {
    let [width, height] = [source.size().width(), source.size().height()];
    let size = Size::new(width * options.scale, height * options.scale)?;
    let timed_frames = source.resample(100.0, 2);
    let plan = match source {
        AnimationSource::FrameSequence(sequence)
            if sequence.scene.mode == Mode::Indexed
                && !sequence.scene.blit_sequence.is_animated() =>
        {
            plan_palette_animation(sequence, &timed_frames, options.scale)?
        }
        AnimationSource::Frames(frames)
            if frames.iter().any(|f| index_exactly(&f.picture).is_none()) =>
        {
            match plan_incremental_frames(frames, &timed_frames, options)? {
                Some(plan) => plan,
                None => plan_frame_deltas(source, &timed_frames, options)?,
            }
        }
        _ => plan_frame_deltas(source, &timed_frames, options)?,
    };
    let mut warnings = source.warnings();
    if plan.is_quantized {
        warnings.push(FormatWarning::GifFramesQuantized.into());
    }
    let play_count = source.get_play_count();
    if play_count.is_some_and(|count| count.get() > MAX_PLAY_COUNT) {
        let max_count = MAX_PLAY_COUNT;
        warnings.push(FormatWarning::PlayCountClamped { max_count }.into());
    }
    let size_limit = SizeLimit::default();
    for (frame, timed_frame) in plan.frames.iter().zip(&timed_frames) {
        let repeat_count = timed_frame.tick_count.div_ceil(MAX_DELAY) as usize;
        size_limit.add(
            plan.patches[frame.patch_index]
                .count_bytes()
                .saturating_mul(repeat_count),
        )?;
    }
    let mut bytes = write_plan(plan, &timed_frames, size, play_count)
        .map_err(|cause| FormatError::from_encoder("GIF", cause))?;
    // The aspect byte counts sixty-fourths from 15, and is 0 for square pixels.
    let ratio = source.metadata().get_pixel_aspect_ratio().unwrap_or(1.0);
    match (ratio * 64.0).round() as usize {
        64 => {}
        scaled_ratio @ 16..=270 => bytes[ASPECT_OFFSET] = (scaled_ratio - 15) as u8,
        _ => warnings.push(FormatWarning::PixelAspectDropped.into()),
    }
    Ok(EncodedOutput::with_warnings(bytes, warnings))
}

fn write_plan(
    mut plan: EncodingPlan,
    timed_frames: &[ResampledFrame],
    size: Size,
    play_count: Option<NonZeroU32>,
) -> Result<Vec<u8>, gif::EncodingError> {
    let global_table = plan.patches[0].build_color_table(&plan.frames[0].palette);
    let (width, height) = (size.width() as u16, size.height() as u16);
    let mut encoder = gif::Encoder::new(Vec::new(), width, height, &global_table)?;
    match play_count.map(|count| count.get().min(MAX_PLAY_COUNT) - 1) {
        _ if timed_frames.len() == 1 => {}
        None => encoder.set_repeat(gif::Repeat::Infinite)?,
        Some(0) => {}
        Some(repeat_count) => encoder.set_repeat(gif::Repeat::Finite(repeat_count as u16))?,
    }
    for (planned, timed_frame) in plan.frames.iter().zip(timed_frames) {
        let patch = &mut plan.patches[planned.patch_index];
        let table = patch.build_color_table(&planned.palette);
        let frame = &mut patch.0;
        frame.palette = (table != global_table).then_some(table);
        frame.dispose = planned.disposal;
        // A delay has 16 bits, so a longer hold is stored several times.
        let repeat_count = if timed_frames.len() > 1 {
            timed_frame.tick_count.div_ceil(MAX_DELAY)
        } else {
            1
        };
        for repeat_index in 0..repeat_count {
            frame.delay = ((timed_frame.tick_count + repeat_index) / repeat_count) as u16;
            encoder.write_lzw_pre_encoded_frame(frame)?;
        }
    }
    encoder.into_inner()
}
