//! Brings the layers of the source into agreement with the frames of the result.

use super::color_profile::{convert_to_srgb, parse_color_space};
use super::entries::{
    EntryVotes, TRANSPARENT_VALUE, assign_transparent_index, convert_to_entries, list_pixel_images,
};
use super::patch::{CORRECTION_LAYER_NAME, FramePatcher, PatchFailure};
use super::schedule::ScheduledFrame;
use crate::animation::FrameSequence;
use crate::format::color_space::ColorTransform;
use crate::picture::{ColorMode, Layer, LayerFrame, LayerImage, LayerKind, LayerStack, Metadata};
use crate::scene::Palette;
use crate::warning::AsepriteWarning;
use crate::{Picture, Rgba, Size};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// The layers of the input.
pub(super) struct SourceLayers<'a> {
    /// In the colour space of their file.
    original: &'a LayerStack,
    /// In sRGB, as scenes and frames are.
    pub srgb: Cow<'a, LayerStack>,
}

impl<'a> SourceLayers<'a> {
    /// The layers in `metadata`, if they are those of a picture of `size`.
    pub fn find(metadata: &'a Metadata, size: Size) -> Option<Self> {
        let original = metadata.layers.as_deref().filter(|stack| {
            stack.size() == size
                && !stack.layers.is_empty()
                && stack.frames.len() == metadata.frame_durations.len()
        })?;
        let transform =
            parse_color_space(original).and_then(|space| ColorTransform::new(&space).ok());
        let transform = transform.filter(ColorTransform::is_significant);
        let srgb = transform.map_or(Cow::Borrowed(original), |transform| {
            Cow::Owned(convert_to_srgb(original, &transform))
        });
        Some(Self { original, srgb })
    }
}

/// A stack with one frame for each scheduled frame.
pub(super) struct ReconciledLayers {
    pub stack: LayerStack,
    pub warnings: Vec<AsepriteWarning>,
}

/// The entry that is transparent throughout `sequence`; `preferred_index` if there is a choice.
pub(super) fn find_transparent_entry(
    sequence: &FrameSequence,
    preferred_index: usize,
) -> Option<usize> {
    let is_transparent = |&entry: &usize| {
        let mut colors = sequence.frames.iter().map(|frame| frame.palette.get(entry));
        colors.all(|color| color.is_some_and(|color| color.a == 0))
    };
    [preferred_index]
        .into_iter()
        .chain(0..256)
        .find(is_transparent)
}

/// Converts `source` to indexed layers that show `sequence`; `None` if that is not possible.
pub(super) fn reconcile_with_scene(
    source: &LayerStack,
    sequence: &FrameSequence,
    schedule: &[ScheduledFrame],
) -> Option<ReconciledLayers> {
    let (scene, source_index) = (&sequence.scene, source.transparent_index as usize);
    let transparent_entry = find_transparent_entry(sequence, source_index);
    let get_time = |frame: &ScheduledFrame| sequence.frames[frame.sample_index].start_time;
    let (mut votes, mut is_counted) = (EntryVotes::default(), vec![false; source.frames.len()]);
    let mut playhead = scene.playhead();
    for frame in schedule {
        if !std::mem::replace(&mut is_counted[frame.source_index], true) {
            votes.add_frame(source, frame.source_index, playhead.seek(get_time(frame)));
        }
    }
    let mut stack = source.clone();
    let hidden_colors = convert_to_entries(
        &mut stack,
        scene,
        &votes,
        transparent_entry.map(|entry| entry as u8),
    );
    let palettes = sequence
        .frames
        .iter()
        .map(|frame| [&frame.palette[..], &hidden_colors.appended].concat());
    stack.palettes = palettes.collect();
    let requests = schedule.iter().map(|frame| FrameRequest {
        source_index: frame.source_index,
        palette_index: frame.sample_index,
        picture_id: scene.blit_sequence.blit_count_at(get_time(frame)),
    });
    let mut layers = patch_frames(
        stack,
        &requests.collect::<Vec<_>>(),
        scene.metadata.has_generated_indices,
        |index| {
            let bitmap = playhead.seek(get_time(&schedule[index]));
            bitmap.map(|entry| {
                if Some(entry.into()) == transparent_entry {
                    TRANSPARENT_VALUE
                } else {
                    entry.into()
                }
            })
        },
    )?;
    let stack = &mut layers.stack;
    // Without a background the transparent index shows, so it must not be one of the colours.
    let fallback_index = if stack.has_visible_background() {
        source_index
    } else {
        stack.palettes[0].len()
    };
    assign_transparent_index(stack, transparent_entry.unwrap_or(fallback_index))?;
    // Reading made the transparent index's colour transparent.
    let source_color = source.palettes[0]
        .get(source_index)
        .filter(|_| source.color_mode == ColorMode::Indexed);
    if let Some((entry, color)) = transparent_entry
        .zip(source_color)
        .filter(|_| !stack.has_visible_background())
    {
        stack
            .palettes
            .iter_mut()
            .for_each(|palette| palette[entry].a = color.a);
    }
    let color_count = hidden_colors.approximated_count;
    layers.warnings.extend(
        (color_count > 0).then_some(AsepriteWarning::HiddenColorsApproximated { color_count }),
    );
    Some(layers)
}

/// Repaints `source` where it differs from `get_picture(frame)`; `None` if that is not possible.
/// The colour mode stays if the pictures allow it.
pub(super) fn reconcile_with_pictures(
    layers: &SourceLayers,
    schedule: &[ScheduledFrame],
    get_picture: impl Fn(&ScheduledFrame) -> Picture,
) -> Option<ReconciledLayers> {
    let source = &*layers.srgb;
    let get_picture = |frame: &ScheduledFrame| {
        get_picture(frame).map(|color| {
            if color.a == 0 {
                Rgba::TRANSPARENT
            } else {
                color
            }
        })
    };
    let is_unchanged = |frame: &ScheduledFrame| {
        source.render_frame(&source.frames[frame.source_index]) == get_picture(frame)
    };
    if schedule.iter().all(is_unchanged) {
        let mut stack = layers.original.clone();
        stack.select_frames(
            &schedule
                .iter()
                .map(|frame| frame.source_index)
                .collect::<Vec<_>>(),
        );
        return Some(ReconciledLayers {
            stack,
            warnings: Vec::new(),
        });
    }
    let mut stack = source.clone();
    let is_gray = |frame: &ScheduledFrame| {
        get_picture(frame)
            .pixels()
            .iter()
            .all(|c| c.r == c.g && c.g == c.b)
    };
    let is_grayscale = stack.color_mode == ColorMode::Grayscale && schedule.iter().all(is_gray);
    if !is_grayscale {
        convert_to_rgba(&mut stack);
    }
    let requests = schedule.iter().map(|frame| FrameRequest {
        source_index: frame.source_index,
        palette_index: source.frames[frame.source_index].palette,
        picture_id: frame.sample_index,
    });
    let encode_color = |c: Rgba| {
        u32::from_le_bytes(if is_grayscale {
            [c.r, c.a, 0, 0]
        } else {
            [c.r, c.g, c.b, c.a]
        })
    };
    patch_frames(stack, &requests.collect::<Vec<_>>(), false, |index| {
        get_picture(&schedule[index]).map(encode_color)
    })
}

/// An image that several palettes show takes its colours from the first of them.
fn convert_to_rgba(stack: &mut LayerStack) {
    let cels = stack
        .frames
        .iter()
        .rev()
        .flat_map(|frame| frame.cels.iter().map(|cel| (cel.image, frame.palette)));
    let palette_indices: FxHashMap<_, _> = cels.collect();
    for (index, is_background) in list_pixel_images(stack) {
        let layer = Layer {
            flags: Layer::FLAG_BACKGROUND * u16::from(is_background),
            ..Layer::default()
        };
        let palette = &stack.palettes[palette_indices.get(&index).copied().unwrap_or(0)];
        stack.images[index] = stack.images[index].map(|value| {
            let color = stack.decode_pixel(value, &layer, palette);
            color.map_or(0, |c| u32::from_le_bytes([c.r, c.g, c.b, c.a]))
        });
    }
    (stack.color_mode, stack.transparent_index) = (ColorMode::Rgba, 0);
}

/// What one frame of the output is made from.
struct FrameRequest {
    source_index: usize,
    palette_index: usize,
    /// Equal for frames that expect the same values.
    picture_id: usize,
}

/// Replaces the frames of `stack` with `requests`, each repainted to `get_expected(index)`.
fn patch_frames(
    mut stack: LayerStack,
    requests: &[FrameRequest],
    compares_colors: bool,
    mut get_expected: impl FnMut(usize) -> LayerImage,
) -> Option<ReconciledLayers> {
    // The background may have to become transparent, so its flag is decided afterwards.
    let background = stack.layers.iter().position(Layer::is_background);
    stack
        .layers
        .iter_mut()
        .for_each(|layer| layer.flags &= !Layer::FLAG_BACKGROUND);
    let mut patcher = FramePatcher::new(stack, background);
    patcher.compares_colors = compares_colors;
    let (frames, is_opaque) = loop {
        match try_patch_frames(&mut patcher, requests, &mut get_expected) {
            Ok(result) => break result,
            Err(PatchFailure::TilemapInTheWay(layer)) => patcher.stack.rasterize_tilemap(layer)?,
            Err(PatchFailure::Irreconcilable) => return None,
        }
    };
    let FramePatcher {
        mut stack,
        correction_layer,
        ..
    } = patcher;
    stack.select_frames(
        &requests
            .iter()
            .map(|request| request.source_index)
            .collect::<Vec<_>>(),
    );
    stack.frames = frames;
    if let Some(index) = background.filter(|&index| is_opaque || !stack.is_layer_shown(index)) {
        stack.layers[index].flags |= Layer::FLAG_BACKGROUND;
    }
    let name = CORRECTION_LAYER_NAME;
    let warnings = Vec::from_iter(correction_layer.map(|_| AsepriteWarning::LayerAdded { name }));
    Some(ReconciledLayers { stack, warnings })
}

/// Returns the frames, and whether all of their pixels are opaque.
fn try_patch_frames(
    patcher: &mut FramePatcher,
    requests: &[FrameRequest],
    get_expected: &mut impl FnMut(usize) -> LayerImage,
) -> Result<(Vec<LayerFrame>, bool), PatchFailure> {
    let (mut frames, mut is_opaque) = (Vec::<LayerFrame>::new(), true);
    // The inputs of the previous frame, if a change of colours alone cannot change its cels.
    let mut reusable_inputs = None;
    for (index, request) in requests.iter().enumerate() {
        let palette: Palette = patcher.stack.palettes[request.palette_index].clone();
        let alphas: Vec<_> = palette.iter().map(|color| color.a).collect();
        let inputs = Some((request.source_index, request.picture_id, alphas));
        let cels = if inputs == reusable_inputs {
            frames[index - 1].cels.clone()
        } else {
            let (source, expected) = (
                patcher.stack.frames[request.source_index].clone(),
                get_expected(index),
            );
            let (cels, has_blended_pixels) = patcher.patch_frame(&source, &palette, &expected)?;
            is_opaque = is_opaque
                && expected
                    .pixels()
                    .iter()
                    .all(|&value| patcher.decode_color(value, &palette).a == 255);
            reusable_inputs = inputs.filter(|_| !has_blended_pixels);
            cels
        };
        frames.push(LayerFrame {
            palette: request.palette_index,
            cels,
        });
    }
    Ok((frames, is_opaque))
}

/// The warnings for the tilemaps of `stack` that became ordinary layers.
pub(super) fn list_rasterized_tilemaps(
    stack: &LayerStack,
) -> impl Iterator<Item = AsepriteWarning> {
    let layers = stack
        .layers
        .iter()
        .filter(|layer| layer.kind == LayerKind::RasterizedTilemap);
    layers.map(|layer| AsepriteWarning::TilemapRasterized {
        name: layer.name.clone(),
    })
}
