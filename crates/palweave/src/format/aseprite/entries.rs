//! Converts layers to the entries of a scene, which may have been renumbered, merged or recoloured.

use super::patch::FrameOwners;
use crate::picture::{ColorMode, Layer, LayerKind, LayerStack};
use crate::scene::Palette;
use crate::{Bitmap, Rgba, Scene};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Stands for transparency until it is known which index is free to mean that.
pub(super) const TRANSPARENT_VALUE: u32 = 256;

/// Counts, for each pixel value of the layers, the entries that a scene shows in its place.
#[derive(Default)]
pub(super) struct EntryVotes(FxHashMap<(u32, u8), usize>);

impl EntryVotes {
    /// Counts the unblended pixels of the frame at `frame_index`, which the scene shows as `bitmap`.
    pub fn add_frame(&mut self, stack: &LayerStack, frame_index: usize, bitmap: &Bitmap) {
        let frame = &stack.frames[frame_index];
        let owners = FrameOwners::new(stack, frame, &stack.palettes[frame.palette]);
        for (owner, &entry) in owners.pixels.pixels().iter().zip(bitmap.pixels()) {
            if let Some(owner) = owner.filter(|owner| owner.is_unblended) {
                *self.0.entry((owner.value, entry)).or_default() += 1;
            }
        }
    }

    /// The entry for each value that was seen: the same index if it ever stayed, or else the most
    /// frequent.
    fn elect_entries(
        &self,
        color_mode: ColorMode,
        is_eligible: impl Fn(u8) -> bool,
    ) -> BTreeMap<u32, u8> {
        let mut votes: Vec<_> = self.0.iter().map(|(&key, &count)| (key, count)).collect();
        votes.retain(|&((_, entry), _)| is_eligible(entry));
        let is_indexed = color_mode == ColorMode::Indexed;
        votes.sort_by_key(|&((value, entry), count)| {
            (
                is_indexed && value == u32::from(entry),
                count,
                Reverse(entry),
            )
        });
        let mut entries = BTreeMap::new();
        entries.extend(votes.into_iter().map(|vote| vote.0));
        entries
    }
}

/// The colours that only hidden or blended pixels have.
#[derive(Default)]
pub(super) struct HiddenColors {
    /// Those that follow the scene's entries.
    pub appended: Palette,
    /// The number of those that took the nearest entry instead.
    pub approximated_count: usize,
}

/// Makes `stack` indexed, in the entries of `scene`. Transparent pixels become [`TRANSPARENT_VALUE`].
pub(super) fn convert_to_entries(
    stack: &mut LayerStack,
    scene: &Scene,
    votes: &EntryVotes,
    transparent_entry: Option<u8>,
) -> HiddenColors {
    let source_palette = &stack.palettes[stack.frames[0].palette];
    let background = Layer {
        flags: Layer::FLAG_BACKGROUND,
        ..Layer::default()
    };
    let get_color = |value: u32| {
        let color = stack.decode_pixel(value, &background, source_palette);
        scene.target.levels.snap(color.unwrap_or(Rgba::TRANSPARENT))
    };
    // If the scene's palettes replay the source's frames, only a constant entry stands for a colour.
    let has_tracks = stack.frames.len() > 1
        && stack.palettes.len() == 1
        && scene.timeline.keys.len() == stack.frames.len()
        && !scene.blit_sequence.is_animated();
    let is_eligible = |entry: u8| {
        let get_entry = |palette: &Palette| palette.get(entry as usize).copied();
        !has_tracks
            || scene
                .palettes
                .iter()
                .all(|palette| get_entry(palette) == get_entry(&scene.palettes[0]))
    };
    let is_entry_eligible: [bool; 256] = std::array::from_fn(|entry| is_eligible(entry as u8));
    let mut entries =
        votes.elect_entries(stack.color_mode, |entry| is_entry_eligible[entry as usize]);
    // In a fade, only some of the palettes have the artist's colours.
    let count_matches = |palette: &&Palette| {
        entries
            .iter()
            .filter(|&(&value, &entry)| palette[entry as usize] == get_color(value))
            .count()
    };
    let mut palette = scene
        .palettes
        .iter()
        .rev()
        .max_by_key(count_matches)
        .cloned()
        .unwrap_or_default();
    // Merged colours mean that the number of entries was limited, so none may be added.
    let color_count = entries
        .keys()
        .map(|&value| get_color(value))
        .collect::<FxHashSet<_>>()
        .len();
    let is_reduced = entries.values().collect::<FxHashSet<_>>().len() < color_count;
    let max_entry_count = if is_reduced {
        0
    } else {
        scene.target.entry_count.min(255)
    };
    let mut approximated_count = 0;
    let mut select_entry = |value: u32| {
        let color = get_color(value);
        let is_usable =
            |entry: &u8| Some(*entry) != transparent_entry && is_entry_eligible[*entry as usize];
        let own_entry = u8::try_from(value)
            .ok()
            .filter(|_| stack.color_mode == ColorMode::Indexed);
        let candidates = own_entry.into_iter().chain(0..=u8::MAX).filter(is_usable);
        let distances = candidates.filter_map(|entry| {
            Some((
                compute_distance(*palette.get(entry as usize)?, color),
                entry,
            ))
        });
        match distances.min_by_key(|candidate| candidate.0) {
            Some((0, entry)) => entry,
            Some((_, entry)) if palette.len() >= max_entry_count => {
                approximated_count += 1;
                entry
            }
            None if palette.len() > 255 => 0,
            _ => {
                palette.push(color);
                (palette.len() - 1) as u8
            }
        }
    };
    let mut images = stack.images.clone();
    let has_visible_background = stack.has_visible_background();
    for (image_index, is_background) in list_pixel_images(stack) {
        let is_opaque = is_background && (has_visible_background || transparent_entry.is_none());
        let layer = if is_opaque {
            &background
        } else {
            &Layer::default()
        };
        for run in images[image_index].pixels_mut().chunk_by_mut(|a, b| a == b) {
            let value = run[0];
            let entry = (stack.decode_pixel(value, layer, source_palette))
                .map(|_| *entries.entry(value).or_insert_with(|| select_entry(value)))
                .filter(|&entry| Some(entry) != transparent_entry);
            run.fill(entry.map_or(TRANSPARENT_VALUE, u32::from));
        }
    }
    (stack.images, stack.color_mode, stack.transparent_index) =
        (images, ColorMode::Indexed, TRANSPARENT_VALUE);
    HiddenColors {
        appended: palette.split_off(scene.entry_count()),
        approximated_count,
    }
}

fn compute_distance(a: Rgba, b: Rgba) -> u32 {
    let differences = [
        a.r.abs_diff(b.r),
        a.g.abs_diff(b.g),
        a.b.abs_diff(b.b),
        a.a.abs_diff(b.a),
    ];
    differences
        .into_iter()
        .map(|difference| u32::from(difference).pow(2))
        .sum()
}

/// Maps the index of each image that holds pixels, not tiles, to whether it is on the background.
pub(super) fn list_pixel_images(stack: &LayerStack) -> BTreeMap<usize, bool> {
    let tiles = stack.tilesets.iter().flat_map(|tileset| &tileset.tiles);
    let mut images: BTreeMap<_, _> = tiles.map(|&tile| (tile, false)).collect();
    for cel in stack.frames.iter().flat_map(|frame| &frame.cels) {
        let layer = &stack.layers[cel.layer];
        match layer.kind {
            LayerKind::Tilemap(tileset) if layer.is_background() => {
                images.extend(
                    stack.tilesets[tileset]
                        .tiles
                        .iter()
                        .map(|&tile| (tile, true)),
                );
            }
            LayerKind::Tilemap(_) => {}
            _ => _ = images.insert(cel.image, layer.is_background()),
        }
    }
    images
}

/// Replaces [`TRANSPARENT_VALUE`] with an index that no layer but the background draws with, and
/// `preferred_index` if possible. `None` if all 256 are in use.
pub(super) fn assign_transparent_index(
    stack: &mut LayerStack,
    preferred_index: usize,
) -> Option<()> {
    let (images, mut is_drawn) = (list_pixel_images(stack), [false; 257]);
    for (&image_index, _) in images.iter().filter(|(_, is_background)| !**is_background) {
        for &value in stack.images[image_index].pixels() {
            is_drawn[value as usize] = true;
        }
    }
    let index = [preferred_index]
        .into_iter()
        .chain(0..256)
        .find(|&index| index < 256 && !is_drawn[index])?;
    stack.transparent_index = index as u32;
    for image_index in images.into_keys() {
        let values = stack.images[image_index].pixels_mut().iter_mut();
        values
            .filter(|value| **value == TRANSPARENT_VALUE)
            .for_each(|value| *value = index as u32);
    }
    Some(())
}
