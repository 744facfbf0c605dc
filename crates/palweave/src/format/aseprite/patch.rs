//! Repaints the layers of a frame where they differ from the picture that it must show.

use crate::picture::{
    Grid, Layer, LayerBlendMode, LayerCel, LayerFrame, LayerImage, LayerKind, LayerStack,
    MAX_LAYER_PIXELS,
};
use crate::{Rgba, Size};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::BTreeMap;
use std::hash::BuildHasher;

/// The name of the layer for the pixels that no layer of the source can hold.
pub(super) const CORRECTION_LAYER_NAME: &str = "Effect";

/// The topmost visible cel that draws at a pixel.
#[derive(Clone, Copy)]
pub(super) struct PixelOwner {
    pub value: u32,
    layer: u16,
    /// Whether the pixel shows exactly the colour of `value`.
    pub is_unblended: bool,
    /// Whether another cel draws below it.
    is_covering: bool,
}

/// The owner of each pixel of a frame.
pub(super) struct FrameOwners {
    pub pixels: Grid<Option<PixelOwner>>,
}

impl FrameOwners {
    pub fn new(stack: &LayerStack, frame: &LayerFrame, palette: &[Rgba]) -> Self {
        let mut pixels = Grid::filled(stack.size(), None::<PixelOwner>);
        for cel in stack.list_visible_cels(frame) {
            let is_plain = is_plain_layer(stack, frame, cel.layer);
            stack.visit_cel(cel, palette, |position, value, color| {
                let is_covering = pixels[position].is_some();
                let is_unblended = is_plain && (color.a == 255 || !is_covering);
                pixels[position] = Some(PixelOwner {
                    value,
                    layer: cel.layer as u16,
                    is_unblended,
                    is_covering,
                });
            });
        }
        Self { pixels }
    }
}

/// Whether the layer at `layer_index` is drawn in `frame` in the normal mode at full opacity.
fn is_plain_layer(stack: &LayerStack, frame: &LayerFrame, layer_index: usize) -> bool {
    let depth = if stack.composites_groups {
        usize::MAX
    } else {
        1
    };
    let mut layers = stack
        .list_ancestry(layer_index)
        .take(depth)
        .map(|index| &stack.layers[index]);
    layers.all(|layer| layer.blend_mode == LayerBlendMode::Normal && layer.opacity == 255)
        && frame
            .cels
            .iter()
            .all(|cel| cel.layer != layer_index || cel.opacity == 255)
}

/// Why a frame cannot be repainted.
pub(super) enum PatchFailure {
    /// Pixels must be erased from the tilemap layer with this index.
    TilemapInTheWay(usize),
    /// The result is too large, or still differs.
    Irreconcilable,
}

/// New values at canvas positions.
type PixelEdits = Vec<([u16; 2], u32)>;

/// Adds repainted images to a stack that has no background flag.
pub(super) struct FramePatcher {
    pub stack: LayerStack,
    /// The index of the layer named [`CORRECTION_LAYER_NAME`], once a frame has needed it.
    pub correction_layer: Option<usize>,
    /// Whether a pixel may keep another value of the expected colour.
    pub compares_colors: bool,
    /// The index of the layer that takes the pixels outside every cel.
    background_layer: Option<usize>,
    /// The index of each added image, by its layer and its hash.
    added_images: FxHashMap<(usize, u64), usize>,
    added_pixel_count: usize,
}

impl FramePatcher {
    pub fn new(stack: LayerStack, background_layer: Option<usize>) -> Self {
        Self {
            stack,
            correction_layer: None,
            compares_colors: false,
            background_layer,
            added_images: FxHashMap::default(),
            added_pixel_count: 0,
        }
    }

    /// Returns `frame` repainted to show the values of `expected` in `palette`, and whether the
    /// result has blended pixels, which another palette would change differently.
    pub fn patch_frame(
        &mut self,
        frame: &LayerFrame,
        palette: &[Rgba],
        expected: &LayerImage,
    ) -> Result<(Vec<LayerCel>, bool), PatchFailure> {
        let (edits, has_blended_pixels) = self.list_edits(frame, palette, expected)?;
        let mut patched = frame.clone();
        if edits.is_empty() {
            return Ok((patched.cels, has_blended_pixels));
        }
        for (layer, edits) in edits {
            self.apply_edits(&mut patched, layer, &edits)
                .ok_or(PatchFailure::Irreconcilable)?;
        }
        let rendered = self.stack.render_frame_with_palette(&patched, palette);
        let is_expected = |(&color, &value)| color == self.decode_color(value, palette);
        if rendered
            .pixels()
            .iter()
            .zip(expected.pixels())
            .all(is_expected)
        {
            Ok((patched.cels, has_blended_pixels))
        } else {
            Err(PatchFailure::Irreconcilable)
        }
    }

    pub fn decode_color(&self, value: u32, palette: &[Rgba]) -> Rgba {
        let color = self
            .stack
            .decode_pixel(value, &self.stack.layers[0], palette);
        color
            .filter(|color| color.a > 0)
            .unwrap_or(Rgba::TRANSPARENT)
    }

    /// Returns the edits by layer index, and whether any pixel is blended.
    fn list_edits(
        &self,
        frame: &LayerFrame,
        palette: &[Rgba],
        expected: &LayerImage,
    ) -> Result<(BTreeMap<usize, PixelEdits>, bool), PatchFailure> {
        let (stack, transparent_value) = (&self.stack, self.stack.get_transparent_value());
        let owners = FrameOwners::new(stack, frame, palette).pixels;
        let (rendered, cels) = (
            stack.render_frame_with_palette(frame, palette),
            stack.list_visible_cels(frame),
        );
        let is_paintable: Vec<_> = (0..stack.layers.len())
            .map(|index| {
                matches!(
                    stack.layers[index].kind,
                    LayerKind::Image | LayerKind::RasterizedTilemap
                ) && Some(index) != self.correction_layer
                    && stack.is_layer_shown(index)
                    && is_plain_layer(stack, frame, index)
            })
            .collect();
        let lowest_layer = is_paintable.iter().position(|&is_paintable| is_paintable);
        let correction_layer = self.correction_layer.unwrap_or(stack.layers.len());
        let (mut edits, mut has_blended_pixels) =
            (BTreeMap::<_, PixelEdits>::new(), self.compares_colors);
        for (index, &value) in expected.pixels().iter().enumerate() {
            let (owner, color) = (owners.pixels()[index], self.decode_color(value, palette));
            has_blended_pixels |= owner.is_some_and(|owner| !owner.is_unblended);
            let is_correct = match owner {
                Some(owner) if owner.is_unblended && !self.compares_colors => owner.value == value,
                _ => rendered.pixels()[index] == color,
            };
            if is_correct {
                continue;
            }
            let (x, y) = (
                (index % expected.width()) as isize,
                (index / expected.width()) as isize,
            );
            let position = [x as u16, y as u16];
            // A pixel outside every cel is a border, or the fringe of a filtered neighbour.
            let layer = owner.map(|owner| owner.layer.into()).or_else(|| {
                let neighbours = [(-1, 0), (1, 0), (0, -1), (0, 1)].into_iter();
                let neighbours = neighbours
                    .filter_map(|(dx, dy)| Some(owners.get(x + dx, y + dy)??.layer.into()));
                let mut candidates = self.background_layer.into_iter().chain(neighbours);
                candidates
                    .find(|&layer| is_paintable[layer])
                    .or(lowest_layer)
            });
            let layer = layer
                .filter(|&layer| is_paintable[layer])
                .unwrap_or(correction_layer);
            let is_erased = value == transparent_value && layer == correction_layer;
            if !is_erased {
                edits.entry(layer).or_default().push((position, value));
            }
            let shows_other_cels =
                owner.is_some_and(|owner| owner.is_covering || layer == correction_layer);
            for cel in cels
                .iter()
                .filter(|cel| color.a < 255 && shows_other_cels && cel.layer != layer)
            {
                let other_layer = &stack.layers[cel.layer];
                let drawn = stack
                    .sample_cel(cel, x, y)
                    .and_then(|value| stack.decode_pixel(value, other_layer, palette));
                match (drawn, other_layer.kind) {
                    (None, _) => {}
                    (_, LayerKind::Tilemap(_)) => {
                        return Err(PatchFailure::TilemapInTheWay(cel.layer));
                    }
                    _ => edits
                        .entry(cel.layer)
                        .or_default()
                        .push((position, transparent_value)),
                }
            }
        }
        Ok((edits, has_blended_pixels))
    }

    /// Replaces the cel of `layer` in `frame` with an edited copy, grown to hold `edits`.
    fn apply_edits(
        &mut self,
        frame: &mut LayerFrame,
        layer: usize,
        edits: &PixelEdits,
    ) -> Option<()> {
        let stack = &mut self.stack;
        if layer == stack.layers.len() {
            stack.layers.push(Layer {
                name: CORRECTION_LAYER_NAME.into(),
                ..Layer::default()
            });
            self.correction_layer = Some(layer);
        }
        let old_cel = frame.cels.iter().find(|cel| cel.layer == layer).cloned();
        let [(left, right), (top, bottom)] = [0, 1].map(|axis| {
            let old_edges = old_cel.iter().flat_map(|cel| {
                let start = isize::from(cel.position[axis]);
                [start, start + stack.measure_cel(cel)[axis] as isize - 1]
            });
            let edges = edits
                .iter()
                .map(|edit| edit.0[axis] as isize)
                .chain(old_edges);
            edges.fold((isize::MAX, isize::MIN), |(min, max), edge| {
                (min.min(edge), max.max(edge))
            })
        });
        let size = Size::new(right.abs_diff(left) + 1, bottom.abs_diff(top) + 1).ok()?;
        if self.added_pixel_count + size.area() > MAX_LAYER_PIXELS {
            return None;
        }
        let mut image = LayerImage::from_fn(size, |x, y| {
            let value = old_cel
                .as_ref()
                .and_then(|cel| stack.sample_cel(cel, left + x as isize, top + y as isize));
            value.unwrap_or(stack.get_transparent_value())
        });
        for &([x, y], value) in edits {
            image[((x as isize).abs_diff(left), (y as isize).abs_diff(top))] = value;
        }
        // Equal edits of linked cels share one image, so that they stay linked.
        let hash = FxBuildHasher.hash_one(&image);
        let image_index = self
            .added_images
            .entry((layer, hash))
            .or_insert(stack.images.len());
        if stack.images.get(*image_index) != Some(&image) {
            *image_index = stack.images.len();
            self.added_pixel_count += size.area();
            stack.images.push(image);
        }
        let max_z_index = frame.cels.iter().fold(0, |max, cel| cel.z_index.max(max));
        let z_index = if Some(layer) == self.correction_layer {
            max_z_index
        } else {
            0
        };
        let template = old_cel.unwrap_or(LayerCel {
            layer,
            opacity: 255,
            z_index,
            ..LayerCel::default()
        });
        frame.cels.retain(|cel| cel.layer != layer);
        frame.cels.push(LayerCel {
            image: *image_index,
            position: [left as i16, top as i16],
            ..template
        });
        frame.cels.sort_by_key(|cel| cel.layer);
        Some(())
    }
}
