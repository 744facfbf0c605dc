//! Splitting a pack into one scene for each asset, for an output that is a directory.

use super::output_spec::OutputSpec;
use crate::picture::{Asset, Metadata};
use crate::scene::{SceneData, Timeline};
use crate::{Bitmap, Picture, Result, Scene, Size};
use std::path::PathBuf;

/// The formats that hold a whole pack in one export.
const ENGINE_FORMATS: [&str; 3] = ["godot", "glsl", "textures"];
/// The formats in which a sprite's frames play, rather than lie side by side.
const ANIMATED_FORMATS: [&str; 4] = ["aseprite", "gif", "apng", "flc"];

/// Whether `spec` asks for the assets of `scene` as files in a directory.
pub(super) fn is_pack_directory(spec: &OutputSpec, scene: &Scene) -> bool {
    !scene.metadata.assets.is_empty() && spec.is_directory()
}

/// Whether the assets are PNG files, which hold one palette, and the pack has several.
fn has_palette_strip(spec: &OutputSpec, pack: &Scene) -> bool {
    spec.format.name == "png" && pack.palettes.len() > 1
}

/// The one picture of all palettes, a row each, that serves all the PNG files of `pack`.
pub(super) fn encode_palette_strip(
    spec: &OutputSpec,
    pack: &Scene,
) -> Result<Option<(PathBuf, Vec<u8>)>> {
    if !has_palette_strip(spec, pack) {
        return Ok(None);
    }
    let strip = Picture::new(
        Size::new(pack.entry_count(), pack.palettes.len())?,
        pack.palettes.concat(),
    )?;
    Ok(Some((
        spec.path.join("palettes.png"),
        crate::format::encode_picture(&strip)?,
    )))
}

/// The file and the scene of each asset of `pack`, in the directory of `spec`.
pub(super) fn split_pack(spec: &OutputSpec, pack: &Scene) -> Result<Vec<(OutputSpec, Scene)>> {
    let to_spec = |name: &str| {
        // A name from a scene file must not lead out of the directory.
        let name = name.replace(['/', '\\', ':'], "_");
        OutputSpec {
            path: spec
                .path
                .join(format!("{name}.{}", spec.format.extensions[0])),
            ..spec.clone()
        }
    };
    if ENGINE_FORMATS.contains(&spec.format.name) || spec.format.is_palette_only() {
        let name = Some(spec.stem()).filter(|stem| !stem.is_empty());
        return Ok(vec![(
            to_spec(name.as_deref().unwrap_or("pack")),
            pack.clone(),
        )]);
    }
    let mut template = SceneData {
        bitmap: Bitmap::filled(Size::new(1, 1)?, 0),
        ..SceneData::clone(pack)
    };
    template.metadata = Metadata {
        variants: pack.metadata.variants.clone(),
        ..Metadata::default()
    };
    if has_palette_strip(spec, pack) {
        (template.palettes, template.timeline) =
            (vec![pack.timeline_palette_at(0.0)], Timeline::default());
        template.metadata.variants.clear();
    }
    let scenes = pack.metadata.assets.iter().map(|asset| {
        let data = extract_asset(pack, asset, template.clone(), spec)?;
        Ok((to_spec(&asset.name), Scene::new(data)?))
    });
    scenes.collect()
}

fn crop_rect(bitmap: &Bitmap, [left, top, width, height]: [usize; 4]) -> Result<Bitmap> {
    Ok(bitmap.crop(left as isize, top as isize, Size::new(width, height)?, 0))
}

/// `template` with the pixels of `asset`.
fn extract_asset(
    pack: &Scene,
    asset: &Asset,
    mut template: SceneData,
    spec: &OutputSpec,
) -> Result<SceneData> {
    template.blit_sequence = crate::scene::BlitSequence::default();
    if !ANIMATED_FORMATS.contains(&spec.format.name) || asset.frames.is_empty() {
        template.bitmap = crop_rect(&pack.bitmap, asset.rect)?;
        let mut moved = asset.clone();
        for rect in moved
            .frames
            .iter_mut()
            .map(|frame| &mut frame.rect)
            .chain([&mut moved.rect])
        {
            (rect[0], rect[1]) = (
                rect[0].saturating_sub(asset.rect[0]),
                rect[1].saturating_sub(asset.rect[1]),
            );
        }
        template
            .metadata
            .assets
            .extend(Some(moved).filter(|asset| !asset.frames.is_empty()));
    } else {
        let palette = pack.timeline_palette_at(0.0);
        let frames = asset.frames.iter().map(|frame| {
            Ok((
                crop_rect(&pack.bitmap, frame.rect)?,
                &palette,
                frame.duration,
            ))
        });
        if let Some(data) =
            SceneData::from_indexed_frames(pack.target, frames.collect::<Result<Vec<_>>>()?)
        {
            template = SceneData {
                cycle_ranges: template.cycle_ranges,
                ..data
            };
        }
        template.metadata.frame_durations =
            asset.frames.iter().map(|frame| frame.duration).collect();
        template.metadata.tags.clone_from(&asset.tags);
    }
    Ok(template)
}
