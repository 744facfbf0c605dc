//! Cutting sheets and time ranges out of documents, and joining files into one animation. Indexed
//! pictures keep their indices throughout.

use super::input::{Input, concatenate_frames};
use super::metadata::{cut_metadata, inherit_metadata};
use crate::error::{PipelineError, ensure};
use crate::picture::{Metadata, ResizeOptions, SheetLayout, TIME_EPSILON};
use crate::scene::{Mode, Palette, SceneData, VariantSelector};
use crate::{Bitmap, Document, Frame, Frames, Result, Scene, Target, Warning};

/// The frame rate of a directory or a sprite sheet, which have no timing.
pub const DEFAULT_FPS: f64 = 12.5;

/// Which part of a file is read, and how.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Cuts the picture into frames, in reading order.
    pub sheet: Option<SheetLayout>,
    /// The time in seconds at which an animation starts.
    pub from: Option<f64>,
    /// The time in seconds at which it ends.
    pub to: Option<f64>,
    /// Selects one tag's frames of an Aseprite file.
    pub tag: Option<String>,
    /// Keeps only this palette of a scene, while its ranges go on rotating.
    pub variant: Option<VariantSelector>,
    /// The width of a `.raw` file.
    pub raw_width: Option<usize>,
    /// The palettes of a `.raw` file.
    pub raw_palettes: Vec<Palette>,
    /// Whether an indexed animation becomes a scene with a blit sequence, rather than frames.
    pub keep_indices: bool,
}

impl LoadOptions {
    /// The options for each file of a directory, to whose frames the time range does not apply.
    #[must_use]
    pub fn without_time_range(&self) -> Self {
        Self {
            from: None,
            to: None,
            ..self.clone()
        }
    }
}

/// A bitmap, its palette and its duration in seconds.
type IndexedFrame<'a> = (Bitmap, &'a Palette, f64);

/// The part of `document` that `options` select. Untimed frames last `default_duration`.
pub(super) fn cut_document(
    document: Document,
    options: &LoadOptions,
    default_duration: f64,
) -> Result<Document> {
    let document = match (document, &options.variant) {
        (Document::Scene(scene), Some(selector)) if scene.palettes.len() > 1 => {
            let mut data = scene.into_data();
            data.pin_variant(selector)?;
            Scene::new(data)?.into()
        }
        (document, _) => document,
    };
    let has_time_range = options.from.or(options.to).is_some() && document.is_animated();
    if options.sheet.is_none() && !has_time_range {
        return Ok(document);
    }
    let document = cut_metadata(document, options.sheet.is_some(), options.from, options.to);
    let metadata = document.metadata().cloned().unwrap_or_default();
    let indexed = document
        .as_scene()
        .filter(|scene| options.keep_indices && scene.mode == Mode::Indexed);
    if let Some(scene) = indexed
        && let Some(frames) = list_indexed_frames(scene, options.sheet, default_duration)?
    {
        return build_indexed_animation(scene, frames, options);
    }
    if let Some(scene) = document
        .as_scene()
        .filter(|scene| options.sheet.is_none() && scene.list_discrete_frames().is_none())
    {
        return sample_time_range(scene, options);
    }
    let frames = match options.sheet {
        Some(layout) => Frames::from_sheet(&document.into_first_picture()?, layout)?,
        None => document.into_frames()?,
    };
    Ok(select_frames(frames, options, default_duration)?
        .with_metadata(metadata)
        .into())
}

/// What `scene` shows in the time range, by its own clock, at its target's refresh rate. The range
/// ends by default where the slowest of the timeline, the blits and the ranges first repeats.
fn sample_time_range(scene: &Scene, options: &LoadOptions) -> Result<Document> {
    let ranges = scene
        .cycle_ranges
        .iter()
        .filter(|range| range.is_animated());
    let timeline_duration = scene
        .timeline
        .is_animated()
        .then(|| scene.timeline.duration());
    let blit_duration = scene
        .blit_sequence
        .blits
        .last()
        .map(|last| last.at.max(scene.blit_sequence.period));
    let duration = ranges
        .map(crate::scene::CycleRange::period)
        .chain(timeline_duration)
        .chain(blit_duration)
        .fold(0.0, f64::max);
    let (from, to) = (options.from.unwrap_or(0.0), options.to.unwrap_or(duration));
    ensure!(from < to, PipelineError::EmptyTimeRange { from, duration });
    let sample_count = crate::animation::count_ticks(to - from, scene.target.refresh_rate);
    crate::limits::check_limit("frames", sample_count, 64 * crate::limits::MAX_FRAMES)?;
    let interval = (to - from) / sample_count as f64;
    let mut samples: Vec<(f64, usize, Palette, f64)> = Vec::new();
    for time in (0..sample_count).map(|index| from + index as f64 * interval) {
        let (blit_count, palette) = (
            scene.blit_sequence.blit_count_at(time),
            scene.palette_at(time),
        );
        match samples.last_mut() {
            Some(last) if last.1 == blit_count && last.2 == palette => last.3 += interval,
            _ => samples.push((time, blit_count, palette, interval)),
        }
        crate::limits::check_frames(1, samples.len())?;
    }
    let mut playhead = scene.playhead();
    let frames = samples
        .iter()
        .map(|(time, _, palette, hold)| (playhead.seek(*time).clone(), palette, *hold));
    let data = SceneData::from_indexed_frames(scene.target, frames)
        .ok_or(crate::error::PictureError::NoPictures)?;
    let metadata = Metadata {
        pixel_aspect: scene.metadata.pixel_aspect,
        screen_mode: scene.metadata.screen_mode,
        ..Metadata::default()
    };
    Scene::new(SceneData {
        mode: scene.mode,
        metadata,
        ..data
    })
    .map(Document::Scene)
}

/// The animation whose frames are `files`, in order.
pub(super) fn join_documents(
    files: Vec<Input>,
    options: &LoadOptions,
    default_duration: f64,
    warnings: &mut Vec<Warning>,
) -> Result<Document> {
    let stills: Option<Vec<&Scene>> = (files.iter())
        .map(|file| {
            file.document
                .as_scene()
                .filter(|scene| !scene.is_animated() && scene.mode == Mode::Indexed)
        })
        .collect();
    if let Some(stills @ [first, _, ..]) = stills.as_deref()
        && options.keep_indices
        && stills
            .iter()
            .all(|still| still.size() == first.size() && still.target == first.target)
    {
        let frames = stills
            .iter()
            .map(|still| (still.bitmap.clone(), &still.palettes[0], default_duration));
        return build_indexed_animation(first, frames.collect(), options);
    }
    let metadata = inherit_metadata(&files);
    let (frames, resize_warnings) =
        ResizeOptions::default().resize_frames(concatenate_frames(files)?, Target::RGB24)?;
    warnings.extend(resize_warnings);
    Ok(select_frames(frames, options, default_duration)?
        .with_metadata(metadata)
        .into())
}

/// The cells of `scene` as a `sheet`, or else its own frames if it was drawn frame by frame.
fn list_indexed_frames(
    scene: &Scene,
    sheet: Option<SheetLayout>,
    default_duration: f64,
) -> Result<Option<Vec<IndexedFrame<'_>>>> {
    let Some(layout) = sheet else {
        let mut playhead = scene.playhead();
        return Ok(scene.list_discrete_frames().map(|frames| {
            (frames.iter())
                .map(|(start_time, segment)| {
                    (
                        playhead.seek(*start_time).clone(),
                        &scene.palettes[segment.from],
                        segment.hold,
                    )
                })
                .collect()
        }));
    };
    let palette = &scene.palettes[scene.timeline.keys[0].palette];
    let cells = layout.cut_cells(&scene.bitmap, |entry| palette[entry as usize].a > 0)?;
    Ok(Some(
        cells
            .into_iter()
            .map(|cell| (cell, palette, default_duration))
            .collect(),
    ))
}

/// The selected `frames` as a scene with the target, ranges and metadata of `source`.
fn build_indexed_animation(
    source: &Scene,
    frames: Vec<IndexedFrame>,
    options: &LoadOptions,
) -> Result<Document> {
    let frames = frames
        .into_iter()
        .map(|(bitmap, palette, duration)| ((bitmap, palette), duration));
    let frames = select_time_range(frames, options)?
        .into_iter()
        .map(|((bitmap, palette), duration)| (bitmap, palette, duration));
    let data = SceneData::from_indexed_frames(source.target, frames)
        .ok_or(crate::error::PictureError::NoPictures)?;
    let (cycle_ranges, metadata) = (source.cycle_ranges.clone(), source.metadata.clone());
    let metadata = Metadata {
        variants: Vec::new(),
        assets: Vec::new(),
        ..metadata
    };
    Scene::new(SceneData {
        cycle_ranges,
        metadata,
        ..data
    })
    .map(Document::Scene)
}

fn select_frames(frames: Frames, options: &LoadOptions, default_duration: f64) -> Result<Frames> {
    let frames = frames
        .into_vec()
        .into_iter()
        .map(|frame| (frame.picture, frame.duration.unwrap_or(default_duration)));
    let selected = select_time_range(frames, options)?.into_iter();
    Frames::new(
        selected
            .map(|(picture, duration)| Frame {
                picture,
                duration: Some(duration),
            })
            .collect(),
    )
}

/// Those of `frames` that show between `options.from` and `options.to`, with their durations there.
fn select_time_range<T>(
    frames: impl Iterator<Item = (T, f64)>,
    options: &LoadOptions,
) -> Result<Vec<(T, f64)>> {
    let (from, to) = (
        options.from.unwrap_or(0.0),
        options.to.unwrap_or(f64::INFINITY),
    );
    let (mut selected, mut start_time) = (Vec::new(), 0.0);
    for (frame, duration) in frames {
        let visible =
            duration - (from - start_time).max(0.0) - (start_time + duration - to).max(0.0);
        if visible > TIME_EPSILON {
            selected.push((frame, visible));
        }
        start_time += duration;
    }
    ensure!(
        !selected.is_empty(),
        PipelineError::EmptyTimeRange {
            from,
            duration: start_time
        }
    );
    Ok(selected)
}
