//! Composites the layers of an Aseprite file into frames.

use super::color_profile::{convert_to_srgb, parse_color_space};
use super::constants::MAGIC;
use super::parse::parse_file;
use crate::error::FormatError;
use crate::format::Reading;
use crate::format::animation_builder::AnimationBuilder;
use crate::format::metadata::select_color_transform;
use crate::picture::{ColorMode, LayerFrame, LayerStack, Metadata, Tag, TagDirection};
use crate::scene::{Palette, Repeat};
use crate::warning::FormatWarning;
use crate::{Document, Result, Rgba};
use std::sync::Arc;

pub(in crate::format) fn sniff(bytes: &[u8], _: &str) -> bool {
    bytes.get(4..6) == Some(&(MAGIC as u16).to_le_bytes())
}

pub(in crate::format) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let (mut stack, mut metadata) = parse_file(bytes, reading)?;
    if let Some(frame_indices) = select_tag(&mut metadata, reading)? {
        stack.select_frames(&frame_indices);
    }
    let source = Arc::new(stack);
    let transform = select_color_transform(parse_color_space(&source), reading);
    let converted = transform.map(|transform| convert_to_srgb(&source, &transform));
    let stack = converted.as_ref().unwrap_or(&source);
    let mut builder = AnimationBuilder::new(reading);
    builder.expect_frames(stack.size(), stack.frames.len())?;
    for (frame, &duration) in stack.frames.iter().zip(&metadata.frame_durations) {
        // Compositing takes time but no memory. Charging the budget for it bounds that time.
        reading
            .budget
            .reserve_bytes(stack.count_composited_pixels(frame) / 16)?;
        let picture = stack.render_frame(frame);
        if stack.color_mode != ColorMode::Indexed {
            builder.push_composited(&picture, None, duration)?;
            continue;
        }
        let (bitmap, palette) = (stack.render_indices(frame), build_palette(stack, frame));
        let is_entry = |(&index, &color): (&u8, &Rgba)| {
            let entry = palette.get(index as usize).copied().unwrap_or(Rgba::BLACK);
            entry == color || entry.a == 0 && color.a == 0
        };
        // Blending makes colours that are in no entry.
        if bitmap.pixels().iter().zip(picture.pixels()).all(is_entry) {
            builder.push(&bitmap, false, &palette, duration)?;
        } else {
            builder.push_composited(&picture, None, duration)?;
        }
    }
    let document = builder.finish(Repeat::Loop, Vec::new(), &[])?;
    // The layers keep the file's own colour space, which an unedited scene is written back in.
    let converted_scene = document.as_scene().filter(|_| converted.is_some());
    metadata.scene_fingerprint = converted_scene.map(|scene| scene.compute_fingerprint());
    metadata.layers = Some(source);
    Ok(document.with_source_metadata(metadata))
}

/// The palette of `frame`, in which the transparent index is transparent unless a background shows.
fn build_palette(stack: &LayerStack, frame: &LayerFrame) -> Palette {
    let (mut palette, index) = (
        stack.palettes[frame.palette].clone(),
        stack.transparent_index as usize,
    );
    palette.resize(palette.len().max(index + 1), Rgba::BLACK);
    if !stack.has_visible_background() {
        palette[index].a = 0;
    }
    palette
}

/// Reduces `metadata` to the requested tag's frames, and returns their indices in playback order.
fn select_tag(metadata: &mut Metadata, reading: &mut Reading) -> Result<Option<Vec<usize>>> {
    let tags: Vec<_> = metadata.tags.iter().map(|tag| tag.name.clone()).collect();
    let Some(name) = reading.tag else {
        if !tags.is_empty() {
            reading
                .warnings
                .push(FormatWarning::NoTagSelected { tags }.into());
        }
        return Ok(None);
    };
    let Some(tag_index) = tags.iter().position(|other| other == name) else {
        return Err(FormatError::UnknownTag {
            tag: name.into(),
            available_tags: tags,
        }
        .into());
    };
    let tag = metadata.tags.remove(tag_index);
    let frame_indices = tag.list_frames();
    metadata.select_frames(&frame_indices);
    // The frames are now in the tag's order, so the tag itself plays them forward.
    let (from, to, direction) = (0, frame_indices.len() - 1, TagDirection::Forward);
    metadata.tags.insert(
        0,
        Tag {
            from,
            to,
            direction,
            ..tag
        },
    );
    Ok(Some(frame_indices))
}
