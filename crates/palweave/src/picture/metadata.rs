//! What a file says about its picture, besides pixels and colours.

use super::asset::{Asset, Variant};
use super::grid::Picture;
use super::layers::LayerStack;
use super::tag::Tag;
use serde::{Deserialize, Serialize};
use std::num::{NonZeroU16, NonZeroU32};
use std::sync::Arc;

/// The Amiga display mode that a picture is meant for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScreenMode {
    /// Twice the pixels in each row.
    pub hires: bool,
    /// Twice the rows.
    pub interlace: bool,
}

/// The artist's data that every command passes from its input to its outputs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Metadata {
    /// The names of a scene's palettes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<Variant>,
    /// The named rectangles of a pack.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assets: Vec<Asset>,
    /// A pixel's width and height, as a ratio; `None` for the target's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pixel_aspect: Option<[NonZeroU16; 2]>,
    /// The display mode; `None` for the target's usual one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screen_mode: Option<ScreenMode>,
    /// How many times the loop plays in all; `None` for without end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub play_count: Option<NonZeroU32>,
    /// The duration in seconds of each source frame, which `tags` and `layers` refer to by index.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frame_durations: Vec<f64>,
    /// The named runs of source frames.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<Tag>,
    /// The layers of the source frames.
    #[serde(skip)]
    pub layers: Option<Arc<LayerStack>>,
    /// Whether the source had layers that no longer correspond to the picture.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_flattened_layers: bool,
    /// The checksum of the scene that was made from true-colour `layers`, with no edit of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) scene_fingerprint: Option<u32>,
    /// Whether conversion chose the scene's indices, so that `layers` need only match its colours.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_generated_indices: bool,
}

impl Metadata {
    /// The picture of the layer or group called `name` in the first frame, even if it is hidden.
    pub fn render_layer(&self, name: &str) -> Option<Picture> {
        let stack = self.layers.as_ref()?;
        Some(stack.render_layer(stack.find_layer(name)?, 0))
    }

    /// The names of all layers and groups, from the bottom up.
    pub fn list_layer_names(&self) -> Vec<String> {
        let layers = self.layers.iter().flat_map(|stack| stack.layers());
        layers.map(|layer| layer.name.clone()).collect()
    }

    /// Makes source frame `i` the former source frame `source_indices[i]`.
    pub(crate) fn select_frames(&mut self, source_indices: &[usize]) {
        let durations = source_indices
            .iter()
            .map(|&index| self.frame_durations[index]);
        self.frame_durations = durations.collect();
        let tags = self
            .tags
            .iter()
            .filter_map(|tag| tag.remap_frames(source_indices));
        self.tags = tags.collect();
        if let Some(stack) = &mut self.layers {
            Arc::make_mut(stack).select_frames(source_indices);
        }
    }

    /// Removes the layers, and records the loss for a format that could have stored them.
    pub(crate) fn flatten_layers(&mut self) {
        let stack = self.layers.take();
        self.has_flattened_layers |= stack.is_some_and(|stack| stack.layers().len() > 1);
    }

    /// Describes the first frame index or duration that is out of range, in metadata from a file.
    pub(crate) fn find_inconsistency(&self) -> Option<String> {
        let frame_count = self.frame_durations.len();
        let is_valid = |tag: &&Tag| tag.from <= tag.to && tag.to < frame_count;
        if let Some(Tag { name, from, to, .. }) = self.tags.iter().find(|tag| !is_valid(tag)) {
            return Some(format!(
                "tag {name:?} covers frames {from} to {to} of {frame_count}"
            ));
        }
        if let Some(seconds) = self.frame_durations.iter().find(|&&seconds| seconds <= 0.0) {
            return Some(format!("frame duration {seconds} is not above 0"));
        }
        let stack = self.layers.as_ref()?;
        let layer_frame_count = stack.frames().len();
        if layer_frame_count != frame_count || frame_count == 0 {
            return Some(format!(
                "the layers have {layer_frame_count} frames for {frame_count} frame durations"
            ));
        }
        stack.find_inconsistency()
    }

    /// A pixel's width over its height, if it is stated.
    pub fn get_pixel_aspect_ratio(&self) -> Option<f64> {
        self.pixel_aspect
            .map(|[width, height]| f64::from(width.get()) / f64::from(height.get()))
    }
}
