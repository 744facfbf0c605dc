//! Palette textures with a row per step or per variant, for users' own shaders.

use super::atlas::IndexAtlas;
use super::texture_limits::{MAX_ROW_COUNT, MAX_TEXTURE_SIDE};
use crate::animation::{FrameSequence, count_ticks};
use crate::format::{EncodedOutput, WriteOptions, encode_picture};
use crate::scene::{Cell, CycleRange, Palette, Repeat, SceneData};
use crate::warning::ExportWarning;
use crate::{Bitmap, Picture, Result, Rgba, Scene, Size, Target, limits};

/// The duration above which a timeline's rows are stored without the ranges.
const MAX_COMBINED_SECONDS: f64 = 3600.0;
/// The number of rows of such a timeline: one per minute of a day.
const LONG_TIMELINE_ROW_COUNT: usize = 1440;

/// A loop divided into steps of equal duration.
struct StepTiming {
    count: usize,
    rate: f64,
}

impl StepTiming {
    fn new(sequence: &FrameSequence, fps: f64) -> Self {
        let (first, last) = (
            &sequence.frames[0],
            &sequence.frames[sequence.frames.len() - 1],
        );
        let duration = last.start_time + last.duration;
        let is_uniform =
            (sequence.frames.iter()).all(|frame| (frame.duration - first.duration).abs() < 1e-9);
        let (count, rate) = if is_uniform {
            (sequence.frames.len(), 1.0 / first.duration)
        } else if sequence.is_looping {
            let count = count_ticks(duration, fps);
            (count, count as f64 / duration)
        } else {
            ((last.start_time * fps).ceil() as usize + 1, fps)
        };
        Self { count, rate }
    }

    fn list_times(&self) -> Vec<f64> {
        (0..self.count)
            .map(|step| step as f64 / self.rate)
            .collect()
    }
}

/// Encodes `row_count` rows of `width` texels. They continue in a new column when one is full.
fn encode_rows(
    width: usize,
    row_count: usize,
    get_row: impl Fn(usize) -> Palette,
) -> Result<Vec<u8>> {
    limits::check_limit(
        "palette steps",
        row_count,
        MAX_TEXTURE_SIDE / width * MAX_TEXTURE_SIDE,
    )?;
    let height = row_count.min(MAX_TEXTURE_SIDE);
    let size = Size::new(row_count.div_ceil(height) * width, height)?;
    let mut texture = Picture::filled(size, Rgba::BLACK);
    for index in 0..row_count {
        let row = get_row(index);
        texture.row_mut(index % height)[index / height * width..][..row.len()]
            .copy_from_slice(&row);
    }
    encode_picture(&texture)
}

/// The index texture and a palette per step. A scene with several variants also gets the variants
/// and the steps of its ranges apart.
pub(super) fn encode_textures(scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
    let fps = options.fps.unwrap_or(scene.target.refresh_rate);
    let is_long = scene.timeline.is_animated()
        && scene.timeline.duration() > MAX_COMBINED_SECONDS
        && !scene.blit_sequence.is_animated();
    let (sampled_scene, steps, mut warnings) = if is_long {
        let timeline_scene = Scene::new(SceneData {
            cycle_ranges: Vec::new(),
            ..SceneData::clone(scene)
        })?;
        let steps = StepTiming {
            count: LONG_TIMELINE_ROW_COUNT + usize::from(scene.timeline.repeat == Repeat::Once),
            rate: LONG_TIMELINE_ROW_COUNT as f64 / scene.timeline.duration(),
        };
        (timeline_scene, steps, Vec::new())
    } else {
        let sequence = FrameSequence::new(scene, fps)?;
        let steps = StepTiming::new(&sequence, fps);
        (sequence.scene, steps, sequence.warnings)
    };
    limits::check_limit("palette steps", steps.count, MAX_ROW_COUNT)?;
    let times = steps.list_times();
    let atlas = IndexAtlas::new(&sampled_scene, &times, options)?;
    let has_blits = scene.blit_sequence.is_animated();
    let palette_png = encode_rows(if has_blits { 258 } else { 256 }, steps.count, |step| {
        let mut row = sampled_scene.palette_at(times[step]);
        if has_blits {
            row.resize(256, Rgba::BLACK);
            // Alpha is the one channel that no engine converts from sRGB.
            let index_bytes = (atlas.bitmap_indices[step] as u16).to_be_bytes();
            row.extend(index_bytes.map(|byte| Rgba::new(0, 0, 0, byte)));
        }
        row
    })?;
    warnings.extend(atlas.warning);
    if steps.count > 1 {
        let (row_count, rate) = (steps.count, steps.rate);
        warnings.push(ExportWarning::PaletteRowRate { row_count, rate }.into());
    }
    let mut sidecar_files = vec![("-palette.png".into(), palette_png)];
    let variants = scene.list_variants();
    if variants.len() > 1 || is_long {
        let get_row = |index: usize| scene.palettes[variants[index].palette].clone();
        sidecar_files.push((
            "-variants.png".into(),
            encode_rows(256, variants.len(), get_row)?,
        ));
        if scene.cycle_ranges.iter().any(CycleRange::is_animated) {
            let sequence = FrameSequence::new(&build_entry_scene(scene)?, fps)?;
            let steps = StepTiming::new(&sequence, fps);
            let (row_count, rate) = (steps.count, steps.rate);
            let get_row = |step: usize| sequence.scene.palette_at(step as f64 / rate);
            sidecar_files.push(("-cycle.png".into(), encode_rows(256, row_count, get_row)?));
            warnings.push(ExportWarning::CycleRowRate { row_count, rate }.into());
        }
    }
    Ok(EncodedOutput {
        bytes: encode_picture(&atlas.texture)?,
        sidecar_files,
        warnings,
    })
}

/// The unblended ranges of `scene` over a palette whose greys are the entries' indices. Colours
/// outside the palette are marked by an alpha below 255.
fn build_entry_scene(scene: &Scene) -> Result<Scene> {
    let mut cycle_ranges = scene.cycle_ranges.clone();
    for range in &mut cycle_ranges {
        range.blend = false;
        for cell in &mut range.cells {
            if let Cell::Color(color) = cell {
                color.a = color.a.min(254);
            }
        }
    }
    let greys = (0..=u8::MAX)
        .map(|entry| Rgba::rgb(entry, entry, entry))
        .collect();
    let bitmap = Bitmap::from_fn(Size::new_unchecked(256, 1), |x, _| x as u8);
    Scene::new(SceneData {
        cycle_ranges,
        ..SceneData::still(Target::RGB24, bitmap, greys)
    })
}
