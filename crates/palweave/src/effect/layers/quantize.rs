//! Quantises a layer's frames to values of its bit field, with one palette for all frames.

use crate::Warning;
use crate::color::Oklab;
use crate::effect::bit_field::{BitField, iter_usable_locks};
use crate::error::{EffectError, ensure};
use crate::scene::{Cell, CycleRange, Mode, Palette, SceneData};
use crate::solve::{self, Content, Dither, Options, Weights};
use crate::warning::EffectWarning;
use crate::{Bitmap, Document, Frames, Picture, Progress, Result, Rgba, Scene, Size, Target};
use rustc_hash::FxHashSet;

/// A layer before bits are allocated to it.
pub(super) struct SourceLayer {
    pub frames: Frames,
    /// For a source with a static bitmap: the scene with its original indices and, if it has
    /// ranges, the same scene without unused entries.
    indexed_scenes: Vec<Scene>,
    /// Whether the layer has a colour key that matches no pixel.
    pub is_color_key_unused: bool,
    /// Whether the layer has transparent pixels or leaves part of the canvas uncovered.
    needs_transparent_value: bool,
}

/// A layer as values of its bit field.
pub(super) struct QuantizedLayer {
    pub cels: Vec<Bitmap>,
    /// A colour for every value of the field.
    pub palette: Palette,
    /// The fully transparent value, or 0 if the layer needs none.
    pub transparent_value: u8,
    pub cycle_ranges: Vec<CycleRange>,
    pub warnings: Vec<Warning>,
}

impl QuantizedLayer {
    /// For each value, whether a cel or a range uses it.
    pub fn find_used_values(&self) -> [bool; 256] {
        let mut is_used = [false; 256];
        for cel in &self.cels {
            for (is_used, is_in_cel) in is_used.iter_mut().zip(cel.find_used_indices()) {
                *is_used |= is_in_cel;
            }
        }
        for value in self.cycle_ranges.iter().flat_map(CycleRange::entries) {
            is_used[value as usize] = true;
        }
        is_used
    }
}

impl SourceLayer {
    /// `covers_canvas` returns whether a layer of the given size covers the canvas at all times.
    pub fn new(
        source: Document,
        color_key: Option<Rgba>,
        covers_canvas: impl Fn(Size) -> bool,
    ) -> Result<Self> {
        // A keyed entry keeps its RGB value, which is part of the artist's palette.
        let apply_key = |color: Rgba| {
            if Some(color) == color_key {
                Rgba { a: 0, ..color }
            } else {
                color
            }
        };
        let indexed_scenes = match &source {
            Document::Scene(scene) if has_static_bitmap_and_palette(scene) => {
                let mut data = scene.clone().into_data();
                let palette = &data.palettes[data.timeline.keys[0].palette];
                data.palettes = vec![palette.iter().copied().map(apply_key).collect()];
                data.cycle_ranges.retain(CycleRange::is_animated);
                data.timeline = crate::scene::Timeline::default();
                let compacted =
                    (!data.cycle_ranges.is_empty()).then(|| remove_unused_entries(data.clone()));
                std::iter::once(data)
                    .chain(compacted)
                    .map(Scene::new)
                    .collect::<Result<_>>()?
            }
            _ => Vec::new(),
        };
        let mut frames = match source {
            Document::Scene(scene) if !indexed_scenes.is_empty() => vec![scene.render(0.0).into()],
            other => other.into_frames()?.into_vec(),
        };
        let is_color_key_unused = color_key.is_some_and(|key| {
            !frames
                .iter()
                .any(|frame| frame.picture.pixels().contains(&key))
        });
        for frame in &mut frames {
            if let Some(key) = color_key {
                frame.picture.apply_color_key(key);
            }
            for pixel in frame
                .picture
                .pixels_mut()
                .iter_mut()
                .filter(|pixel| pixel.a == 0)
            {
                *pixel = Rgba::TRANSPARENT;
            }
        }
        let frames = Frames::new(frames)?;
        let has_transparency =
            (frames.iter()).any(|frame| frame.picture.pixels().contains(&Rgba::TRANSPARENT));
        Ok(Self {
            needs_transparent_value: has_transparency || !covers_canvas(frames.size()),
            frames,
            indexed_scenes,
            is_color_key_unused,
        })
    }

    fn iter_visible_pixels(&self) -> impl Iterator<Item = Rgba> {
        let pixels = self.frames.iter().flat_map(|frame| frame.picture.pixels());
        pixels.copied().filter(|pixel| pixel.a > 0)
    }

    /// The bit count that holds the source's original indices, if it is indexed.
    pub fn count_original_bits(&self) -> Option<u8> {
        self.count_scene_bits(self.indexed_scenes.first()?)
    }

    fn count_scene_bits(&self, scene: &Scene) -> Option<u8> {
        let layer = self.try_keep_indices(scene, 256, &[])?;
        let max_used = layer
            .find_used_values()
            .iter()
            .rposition(|&is_used| is_used)?;
        Some(count_bits(max_used.max(layer.transparent_value.into()) + 1))
    }

    /// The bit count beyond which the error does not decrease.
    pub fn count_sufficient_bits(&self, target: &Target) -> u8 {
        if let Some(compacted) = self.indexed_scenes.get(1) {
            return self.count_scene_bits(compacted).unwrap_or(8);
        }
        let mut seen = FxHashSet::default();
        let distinct_colors = self
            .iter_visible_pixels()
            .filter(|&p| seen.insert(target.levels.snap(p)));
        count_bits(distinct_colors.take(256).count() + usize::from(self.needs_transparent_value))
    }

    /// A function from bit count to weighted quantisation error, estimated on a sample of pixels.
    pub fn build_loss_function(&self, options: &Options) -> impl Fn(u8) -> Result<f64> {
        const SAMPLE_SIZE: usize = 2048;
        let pixel_count = self.iter_visible_pixels().count();
        // An odd stride avoids sampling only a few columns.
        let mut sample: Vec<_> = self
            .iter_visible_pixels()
            .step_by((pixel_count / SAMPLE_SIZE) | 1)
            .collect();
        if sample.is_empty() {
            sample.push(Rgba::BLACK);
        }
        // A small layer usually draws the viewer's attention, so the weight is the square root of
        // area.
        let scale = (pixel_count as f64 / self.frames.len() as f64).sqrt() / sample.len() as f64;
        move |bits| {
            let options = Options {
                target: options.target,
                max_entries: Some((1 << bits) - usize::from(self.needs_transparent_value)),
                content: Content::Photo,
                dither: Dither::None,
                effort: 1,
                ..Options::default()
            };
            let sample_picture = Picture::from_fn(Size::new_unchecked(sample.len(), 1), |x, _| {
                sample[x].over_black()
            });
            let solution = solve::solve(&[&sample_picture], &options)?;
            let errors = sample_picture
                .pixels()
                .iter()
                .zip(solution.bitmap.pixels())
                .map(|(&color, &entry)| {
                    Oklab::from(color).distance_squared(solution.palettes[0][entry as usize].into())
                        as f64
                });
            Ok(scale * errors.sum::<f64>())
        }
    }

    /// The layer with the indices of `scene`, if all are below `value_count` and none is
    /// `reserved`.
    fn try_keep_indices(
        &self,
        scene: &Scene,
        value_count: usize,
        reserved: &[u8],
    ) -> Option<QuantizedLayer> {
        let cycle_ranges = scene.cycle_ranges.clone();
        let is_used = scene.find_used_entries();
        if is_used[value_count..].contains(&true)
            || reserved.iter().any(|&entry| is_used[entry as usize])
        {
            return None;
        }
        let mut palette = scene.palettes[0].clone();
        palette.resize(value_count, Rgba::BLACK);
        let mut transparent_value = 0;
        if self.needs_transparent_value {
            let is_static = |&value: &usize| {
                let mut unavailable_entries = cycle_ranges
                    .iter()
                    .flat_map(CycleRange::entries)
                    .chain(reserved.iter().copied());
                unavailable_entries.all(|entry| entry as usize != value)
            };
            let transparent_entry = (0..value_count)
                .filter(is_static)
                .find(|&value| palette[value].a == 0);
            transparent_value = transparent_entry.or_else(|| {
                (0..value_count)
                    .filter(is_static)
                    .find(|&value| !is_used[value])
            })?;
            palette[transparent_value].a = 0;
        }
        Some(QuantizedLayer {
            cels: vec![scene.bitmap.clone()],
            palette,
            transparent_value: transparent_value as u8,
            cycle_ranges,
            warnings: Vec::new(),
        })
    }

    /// Quantises the layer to the values of `field`.
    pub fn quantize(
        &self,
        layer_index: usize,
        field: BitField,
        options: &Options,
        progress: Progress,
    ) -> Result<QuantizedLayer> {
        let reserved = field.list_reserved_values(options);
        let is_layer_lock =
            |lock: &(u8, Rgba)| layer_index == 0 && (lock.0 as usize) < field.value_count();
        let locks: Vec<_> = iter_usable_locks(options).filter(is_layer_lock).collect();
        let is_unconstrained = locks.is_empty() && options.allowed_colors.is_none();
        let try_keep_indices = |scene| self.try_keep_indices(scene, field.value_count(), &reserved);
        if let Some(layer) = self
            .indexed_scenes
            .iter()
            .find_map(try_keep_indices)
            .filter(|_| is_unconstrained)
        {
            return Ok(layer);
        }
        let is_constrained =
            |value: &u8| reserved.contains(value) || locks.iter().any(|l| l.0 == *value);
        let mut free_values: Vec<u8> = (0..field.value_count())
            .map(|v| v as u8)
            .filter(|v| !is_constrained(v))
            .collect();
        let bit_count = field.bit_count;
        let transparent_count = usize::from(self.needs_transparent_value);
        ensure!(
            free_values.len() + locks.len() > transparent_count
                && free_values.len() >= transparent_count,
            EffectError::NoFreeLayerValue {
                layer_index,
                bit_count
            }
        );
        let transparent_value = if self.needs_transparent_value {
            free_values.remove(0)
        } else {
            0
        };

        // The frames are stacked vertically and solved as one picture, so that they share a
        // palette.
        let size = self.frames.size();
        let stacked_size = Size::new_unchecked(size.width(), size.height() * self.frames.len());
        let pixels = self.frames.iter().flat_map(|frame| frame.picture.pixels());
        let picture = Picture::new(stacked_size, pixels.copied().collect())?;
        let has_transparency = picture.pixels().contains(&Rgba::TRANSPARENT);
        let has_partial_alpha = self.iter_visible_pixels().any(|pixel| pixel.a < 255);
        let options = Options {
            // The palette does the blending, so partial alpha works on every target.
            target: if has_partial_alpha {
                Target::RGB24
            } else {
                options.target
            },
            max_entries: Some(free_values.len() + locks.len() + usize::from(has_transparency)),
            locks: (0..).zip(locks.iter().map(|lock| lock.1)).collect(),
            reserved: Vec::new(),
            weights: stack_weights(&options.weights, layer_index, size, stacked_size),
            allowed_colors: options.allowed_colors.clone(),
            progress,
            content: options.get_content(layer_index),
            picture_contents: Vec::new(),
            ..*options
        };
        let mut solution = solve::solve(&[&picture], &options)?;
        if self.indexed_scenes.len() > 1 {
            let warning = EffectWarning::LayerRangesDropped {
                layer_index,
                bit_count,
            };
            solution.warnings.push(warning.into());
        }

        let colors = &solution.palettes[0];
        let order = sort_free_entries(colors, locks.len(), free_values.len());
        let (mut entry_values, mut palette) = (
            [transparent_value; 256],
            vec![Rgba::BLACK; field.value_count()],
        );
        let locked = locks.iter().map(|lock| lock.0).enumerate();
        for (entry, value) in locked.chain(order.into_iter().zip(free_values)) {
            entry_values[entry] = value;
            palette[value as usize] = colors.get(entry).copied().unwrap_or(Rgba::BLACK);
        }
        if self.needs_transparent_value {
            palette[transparent_value as usize] = Rgba::TRANSPARENT;
        }
        let mut indices = solution.bitmap.into_pixels();
        remap_indices(
            &mut indices,
            picture.pixels(),
            size.area(),
            &entry_values,
            transparent_value,
        );
        let cels = indices
            .chunks(size.area())
            .map(|cel| Bitmap::new(size, cel.to_vec()));
        Ok(QuantizedLayer {
            cels: cels.collect::<Result<_>>()?,
            palette,
            transparent_value,
            cycle_ranges: Vec::new(),
            warnings: solution.warnings,
        })
    }
}

/// The masks of `size` that apply to layer `layer_index`, repeated vertically to `stacked_size`.
fn stack_weights(
    weights: &[Weights],
    layer_index: usize,
    size: Size,
    stacked_size: Size,
) -> Vec<Weights> {
    (weights.iter())
        .filter(|w| w.picture.is_none_or(|p| p == layer_index) && w.mask.size() == size)
        .map(|w| Weights {
            picture: None,
            mask: Bitmap::from_fn(stacked_size, |x, y| w.mask[(x, y % size.height())]),
        })
        .collect()
}

/// At most `max_count` visible entries of `colors` after the first `lock_count`, sorted by luma so
/// that value 0, which `BlendMode::Under` shows through, is the darkest.
fn sort_free_entries(colors: &[Rgba], lock_count: usize, max_count: usize) -> Vec<usize> {
    let mut order: Vec<_> = (lock_count..colors.len())
        .filter(|&e| colors[e].a > 0)
        .collect();
    order.sort_by(|&a, &b| colors[a].luma().total_cmp(&colors[b].luma()));
    // One colour too many means that the solver gave the transparent entry a low non-zero
    // alpha.
    if order.len() > max_count {
        let most_transparent = order.iter().copied().min_by_key(|&entry| colors[entry].a);
        order.retain(|&entry| Some(entry) != most_transparent);
    }
    order
}

/// Replaces the solver's entries in `indices` with field values. `pixels` holds the source frames,
/// each of `frame_area` pixels.
fn remap_indices(
    indices: &mut [u8],
    pixels: &[Rgba],
    frame_area: usize,
    entry_values: &[u8; 256],
    transparent_value: u8,
) {
    for (offset, &pixel) in pixels.iter().enumerate() {
        indices[offset] = match offset.checked_sub(frame_area) {
            _ if pixel.a == 0 => transparent_value,
            // An unchanged pixel keeps its previous value, so that dither does not flicker.
            Some(previous_offset) if pixels[previous_offset] == pixel => indices[previous_offset],
            _ => entry_values[indices[offset] as usize],
        };
    }
}

/// Removes the entries that no pixel or range uses, preserving the order of the others.
fn remove_unused_entries(mut data: SceneData) -> SceneData {
    let is_used = data.find_used_entries();
    let new_entries: [u8; 256] =
        std::array::from_fn(|entry| is_used[..entry].iter().filter(|&&u| u).count() as u8);
    let colors = data.palettes[0].iter().zip(is_used);
    data.palettes[0] = colors
        .filter_map(|(&color, is_used)| is_used.then_some(color))
        .collect();
    data.remap_entries(&new_entries);
    data
}

/// Whether `scene` is indexed and animated only by ranges of its own palette entries.
fn has_static_bitmap_and_palette(scene: &Scene) -> bool {
    let mut cells = scene.cycle_ranges.iter().flat_map(|range| &range.cells);
    scene.mode == Mode::Indexed
        && !scene.timeline.is_animated()
        && !scene.blit_sequence.is_animated()
        && cells.all(|cell| matches!(cell, Cell::Entry(_)))
}

fn count_bits(value_count: usize) -> u8 {
    value_count.next_power_of_two().ilog2().clamp(1, 8) as u8
}
