//! The sources of masks.

use crate::error::{FlowError, ensure};
use crate::picture::{LayerBlendMode, LayerStack};
use crate::{Bitmap, Document, Picture, Result, Rgba};
use std::sync::Arc;

/// Selects pixels of an input.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Mask {
    /// White on black, or any paint on a transparent layer. It is fitted as the input is.
    Picture(Picture),
    /// The paint on the Aseprite layer or group of this name, even if it is hidden. Pixels that an
    /// opaque layer above a visible one covers are left out.
    Layer(String),
    /// The pixels that have exactly one of these colours, before the input is resized.
    Colors(Vec<Rgba>),
}

impl From<Picture> for Mask {
    fn from(picture: Picture) -> Self {
        Self::Picture(picture)
    }
}

/// A mask of the pixels whose error matters most.
#[derive(Clone, Debug)]
pub struct WeightMask {
    /// The index of the picture that it applies to; `None` for all pictures.
    pub picture_index: Option<usize>,
    /// The pixels.
    pub mask: Mask,
}

/// The parts of a run's inputs that masks select from.
#[derive(Clone, Debug, Default)]
pub(super) struct MaskSources {
    layer_stacks: Vec<Arc<LayerStack>>,
    pictures: Vec<Picture>,
}

impl MaskSources {
    /// What `masks` need of the first `max_frame_count` frames of each of `documents`.
    pub fn new<'a>(
        mut masks: impl Iterator<Item = &'a Mask>,
        documents: impl IntoIterator<Item = &'a Document>,
        max_frame_count: usize,
    ) -> Self {
        let needs_pictures = masks.any(|mask| matches!(mask, Mask::Colors(_)));
        let mut sources = Self::default();
        for document in documents {
            let layers = document
                .metadata()
                .and_then(|metadata| metadata.layers.clone());
            sources.layer_stacks.extend(layers);
            match document {
                _ if !needs_pictures => {}
                Document::Frames(frames) => {
                    let frames = frames.iter().take(max_frame_count);
                    (sources.pictures).extend(frames.map(|frame| frame.picture.clone()));
                }
                _ => sources.pictures.extend(document.picture_at(0.0)),
            }
        }
        sources
    }

    /// The values of `mask`, whose picture `fit` resizes to the size of the result. If it selects
    /// from several sources, it is their union.
    pub fn resolve_mask(
        &self,
        mask: &Mask,
        fit: impl Fn(Picture) -> Result<Picture>,
    ) -> Result<Bitmap> {
        let selections = match mask {
            Mask::Picture(picture) => return Ok(fit(picture.clone())?.to_mask()),
            Mask::Layer(name) => self.select_layer(name)?,
            Mask::Colors(colors) => self.select_colors(colors)?,
        };
        let fit_selection = |selection: &Bitmap| {
            let picture = selection.map(|value| Rgba::new(255, 255, 255, value));
            fit(picture).map(|picture| picture.to_mask())
        };
        let mut union = fit_selection(&selections[0])?;
        for selection in &selections[1..] {
            let selection = fit_selection(selection)?;
            for (value, &other) in union.pixels_mut().iter_mut().zip(selection.pixels()) {
                *value = other.max(*value);
            }
        }
        Ok(union)
    }

    /// The selection in each source that has the layer `name`; at least one.
    fn select_layer(&self, name: &str) -> Result<Vec<Bitmap>, FlowError> {
        let stacks = self.layer_stacks.iter();
        let selections: Vec<_> = (stacks.clone())
            .filter_map(|stack| Some(render_layer_mask(stack, stack.find_layer(name)?)))
            .collect();
        let name = name.to_owned();
        if self.layer_stacks.is_empty() {
            Err(FlowError::NoLayers { name })
        } else if selections.is_empty() {
            let layers = stacks.flat_map(|stack| stack.layers());
            let layer_names = layers.map(|layer| layer.name.clone()).collect();
            Err(FlowError::UnknownLayer { name, layer_names })
        } else {
            Ok(selections)
        }
    }

    /// The selection in each picture that has one of `colors`; at least one.
    fn select_colors(&self, colors: &[Rgba]) -> Result<Vec<Bitmap>, FlowError> {
        ensure!(!self.pictures.is_empty(), FlowError::NoPictures);
        let select_pixel = |pixel: Rgba| {
            let is_equal = |color: &Rgba| *color == pixel || color.a == 0 && pixel.a == 0;
            u8::MAX * u8::from(colors.iter().any(is_equal))
        };
        let selections: Vec<_> = (self.pictures.iter())
            .map(|picture| picture.map(select_pixel))
            .filter(|selection| selection.pixels().contains(&u8::MAX))
            .collect();
        if selections.is_empty() {
            let colors = colors
                .iter()
                .map(Rgba::to_string)
                .collect::<Vec<_>>()
                .join(", ");
            return Err(FlowError::NoMatchingColors { colors });
        }
        Ok(selections)
    }
}

/// The mask of one layer or group in the first frame of `stack`.
fn render_layer_mask(stack: &LayerStack, layer_index: usize) -> Bitmap {
    let picture = stack.render_layer(layer_index, 0);
    let shown_frame = (stack.frames().first()).filter(|_| stack.is_layer_shown(layer_index));
    let Some(frame) = shown_frame else {
        return picture.to_mask();
    };
    // A visible layer is a part of the picture, so its brightness is no mask value.
    let mut mask = picture.map(|pixel| pixel.a);
    let is_inside = |index: usize| stack.list_ancestry(index).any(|other| other == layer_index);
    let is_opaque = |index: usize| {
        let layer = &stack.layers()[index];
        layer.opacity == u8::MAX && layer.blend_mode == LayerBlendMode::Normal
    };
    let cels = stack.list_visible_cels(frame);
    for cel in cels.iter().rev().take_while(|cel| !is_inside(cel.layer)) {
        if cel.opacity == u8::MAX && is_opaque(cel.layer) {
            stack.visit_cel(cel, &stack.palettes[frame.palette], |position, _, color| {
                if color.a == u8::MAX {
                    mask[position] = 0;
                }
            });
        }
    }
    mask
}
