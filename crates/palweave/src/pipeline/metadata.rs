//! Passing an input's metadata on to the result of an effect.

use super::input::Input;
use crate::picture::{Metadata, ResizePlan, TIME_EPSILON, Tag};
use crate::scene::SceneData;
use crate::{Document, Scene, Target};
use std::sync::Arc;

/// The metadata that the result of an effect on `inputs` starts from.
pub(super) fn inherit_metadata(inputs: &[Input]) -> Metadata {
    let mut metadata = inputs
        .first()
        .and_then(|input| input.document.metadata())
        .cloned()
        .unwrap_or_default();
    metadata.has_generated_indices = false;
    if inputs.len() > 1 {
        metadata.play_count = None;
        concatenate_source_frames(&mut metadata, inputs);
    }
    metadata
}

/// Gives `metadata`, which is the first input's, the tags of all `inputs` in sequence. The layers
/// stay only if every input has the same.
fn concatenate_source_frames(metadata: &mut Metadata, inputs: &[Input]) {
    let no_metadata = Metadata::default();
    let sources = inputs.iter().map(|input| {
        (
            &input.document,
            input.document.metadata().unwrap_or(&no_metadata),
        )
    });
    if sources
        .clone()
        .all(|(_, source)| source.frame_durations.is_empty())
    {
        return;
    }
    (metadata.frame_durations, metadata.tags) = (Vec::new(), Vec::new());
    for (index, (document, source)) in sources.enumerate() {
        let offset = metadata.frame_durations.len();
        metadata
            .frame_durations
            .extend(list_source_durations(document));
        let shift_tag = |tag: &Tag| Tag {
            from: tag.from + offset,
            to: tag.to + offset,
            ..tag.clone()
        };
        metadata.tags.extend(source.tags.iter().map(shift_tag));
        let is_appended = index == 0
            || (metadata.layers.as_mut().zip(source.layers.as_ref()))
                .is_some_and(|(stack, other)| Arc::make_mut(stack).try_append_frames(other));
        if !is_appended {
            let mut source = source.clone();
            source.flatten_layers();
            metadata.flatten_layers();
            metadata.has_flattened_layers |= source.has_flattened_layers;
        }
    }
}

/// The present duration of each source frame of `document`, or of its own frames if it has none.
fn list_source_durations(document: &Document) -> Vec<f64> {
    let durations: Vec<_> = match document {
        Document::Scene(scene) => scene
            .timeline
            .keys
            .iter()
            .map(|key| key.hold + key.fade)
            .collect(),
        Document::Frames(frames) => frames
            .iter()
            .map(|frame| frame.duration.unwrap_or(0.0))
            .collect(),
        Document::Palette(_) => Vec::new(),
    };
    let stored = document
        .metadata()
        .map_or(&[][..], |metadata| &metadata.frame_durations);
    if stored.is_empty() {
        durations
            .into_iter()
            .map(|seconds| if seconds > 0.0 { seconds } else { 1.0 })
            .collect()
    } else if stored.len() == durations.len() && stored.len() > 1 && !durations.contains(&0.0) {
        durations
    } else {
        stored.to_vec()
    }
}

/// `document` with the tags and layers of what shows between `from` and `to` seconds. The cells of
/// a sheet have neither.
pub(super) fn cut_metadata(
    document: Document,
    is_sheet: bool,
    from: Option<f64>,
    to: Option<f64>,
) -> Document {
    let Some(mut metadata) = document
        .metadata()
        .filter(|metadata| !metadata.frame_durations.is_empty())
        .cloned()
    else {
        return document;
    };
    let (from, to) = (from.unwrap_or(0.0), to.unwrap_or(f64::INFINITY));
    let (mut indices, mut durations, mut start_time) = (Vec::new(), Vec::new(), 0.0);
    for (index, duration) in list_source_durations(&document).into_iter().enumerate() {
        let visible =
            duration - (from - start_time).max(0.0) - (start_time + duration - to).max(0.0);
        if visible > TIME_EPSILON && !is_sheet {
            indices.push(index);
            durations.push(visible);
        }
        start_time += duration;
    }
    // Every part of an animated still shows its one source frame.
    if is_sheet || metadata.frame_durations.len() > 1 {
        if indices.is_empty() {
            metadata.flatten_layers();
        }
        metadata.select_frames(&indices);
        metadata.frame_durations = durations;
    }
    document.with_source_metadata(metadata)
}

/// Records how `scene`, which was converted from `source`, relates to its layers. `is_unedited` says
/// that no entry or colour was constrained.
pub(super) fn record_conversion(scene: Scene, source: Option<&Scene>, is_unedited: bool) -> Scene {
    let mut data: SceneData = scene.into_data();
    if data.metadata.layers.is_some() {
        let is_recorded = is_unedited && source.is_none_or(|source| source.stands_for_layers());
        data.metadata.scene_fingerprint = is_recorded.then(|| data.compute_fingerprint());
        data.metadata.has_generated_indices =
            source.is_none_or(|source| source.metadata.has_generated_indices);
    }
    Scene::new_unchecked(data)
}

/// The width of a pixel of `input` over its height, if the file or its machine states it.
pub(super) fn find_pixel_aspect(input: &Input) -> Option<f64> {
    let stated = input
        .document
        .metadata()
        .and_then(Metadata::get_pixel_aspect_ratio);
    stated.or(input
        .document
        .as_scene()
        .map(|scene| scene.target.pixel_aspect))
}

/// Updates `metadata` for a picture that `plan` resizes for `target`.
pub(super) fn resize_metadata(metadata: &mut Metadata, plan: ResizePlan, target: &Target) {
    if plan.is_identity() {
        return;
    }
    match metadata
        .layers
        .as_ref()
        .and_then(|stack| stack.to_resized(plan))
    {
        Some(stack) => metadata.layers = Some(Arc::new(stack)),
        None => metadata.flatten_layers(),
    }
    // Assets keep their rectangles only under a whole-number enlargement.
    let factor = plan.size.width() / plan.source_size.width();
    if plan.source_size.area() * factor * factor == plan.size.area()
        && plan.crop_size == plan.source_size
        && plan.scaled_size == plan.size
    {
        for asset in &mut metadata.assets {
            for rect in asset
                .frames
                .iter_mut()
                .map(|frame| &mut frame.rect)
                .chain([&mut asset.rect])
            {
                *rect = rect.map(|value| value * factor);
            }
        }
    } else {
        metadata.assets.clear();
    }
    // Scaling for a screen gives the pixels that screen's shape.
    let is_on_screen = plan.crop_size != plan.scaled_size
        && target.fits_screen(plan.size)
        && !target.screens.is_empty();
    if is_on_screen || !plan.keeps_proportions() {
        (metadata.pixel_aspect, metadata.screen_mode) = (None, None);
    }
}
