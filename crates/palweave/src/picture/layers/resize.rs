//! Scaling, cropping and padding layers by nearest neighbour.

use super::stack::{LayerCel, LayerImage, LayerKind, LayerStack, MAX_LAYER_PIXELS};
use crate::Size;
use crate::picture::resize::ResizePlan;
use crate::picture::tag::OpaqueBytes;
use rustc_hash::FxHashMap;

/// Maps coordinates along one axis as [`ResizePlan::resize_nearest`] does, also outside the canvas.
#[derive(Clone, Copy)]
struct AxisMap {
    crop_length: i64,
    scaled_length: i64,
    crop_offset: i64,
    output_offset: i64,
    source_length: i64,
    output_length: i64,
}

impl AxisMap {
    const IDENTITY: Self = Self {
        crop_length: 1,
        scaled_length: 1,
        crop_offset: 0,
        output_offset: 0,
        source_length: 0,
        output_length: 0,
    };

    fn new(plan: ResizePlan, get_side: fn(Size) -> usize) -> Self {
        let sizes = [
            plan.source_size,
            plan.crop_size,
            plan.scaled_size,
            plan.size,
        ];
        let [source_length, crop_length, scaled_length, length] =
            sizes.map(|size| get_side(size) as i64);
        Self {
            crop_length,
            scaled_length,
            source_length,
            output_length: length,
            crop_offset: (source_length - crop_length) / 2,
            output_offset: (scaled_length - length) / 2,
        }
    }

    /// The source pixel that the output pixel at `position` shows.
    fn to_source(self, position: i64) -> i64 {
        let center = (2 * (position + self.output_offset) + 1) * self.crop_length;
        center.div_euclid(2 * self.scaled_length) + self.crop_offset
    }

    /// The first output pixel that shows the source pixel at `edge` or a later one.
    fn map_edge(self, edge: i64) -> i64 {
        let dividend = 2 * self.scaled_length * (edge - self.crop_offset) + self.crop_length - 1;
        dividend.div_euclid(2 * self.crop_length) - self.output_offset
    }

    fn scale_length(self, length: i64) -> i64 {
        (2 * length * self.scaled_length + self.crop_length).div_euclid(2 * self.crop_length)
    }

    /// The scaled `length` of a tile, if it is a whole number.
    fn scale_tile_side(self, length: u16) -> Option<usize> {
        let product = i64::from(length) * self.scaled_length;
        (product % self.crop_length == 0).then_some((product / self.crop_length) as usize)
    }
}

/// Collects images, up to [`MAX_LAYER_PIXELS`].
#[derive(Default)]
struct ImageList {
    images: Vec<LayerImage>,
    pixel_count: usize,
}

impl ImageList {
    fn push(&mut self, size: Size, get_value: impl FnMut(usize, usize) -> u32) -> Option<usize> {
        self.pixel_count += size.area();
        (self.pixel_count <= MAX_LAYER_PIXELS).then(|| {
            self.images.push(LayerImage::from_fn(size, get_value));
            self.images.len() - 1
        })
    }
}

impl LayerStack {
    /// The stack resized by `plan`; `None` if it has another size or would be too large.
    pub(crate) fn to_resized(&self, plan: ResizePlan) -> Option<Self> {
        let maps = [
            AxisMap::new(plan, Size::width),
            AxisMap::new(plan, Size::height),
        ];
        let mut stack = (self.size() == plan.source_size).then(|| self.resample(maps, None))??;
        stack.canvas_size = [plan.size.width() as u16, plan.size.height() as u16];
        for (axis, map) in maps.into_iter().enumerate() {
            let scale = |value: &mut i32| *value = map.scale_length((*value).into()) as i32;
            for key in stack.slices.iter_mut().flat_map(|slice| &mut slice.keys) {
                key.bounds[axis] = map.map_edge(key.bounds[axis].into()) as i32;
                scale(&mut key.bounds[axis + 2]);
                key.center
                    .iter_mut()
                    .flatten()
                    .skip(axis)
                    .step_by(2)
                    .for_each(scale);
                key.pivot
                    .iter_mut()
                    .map(|pivot| &mut pivot[axis])
                    .for_each(scale);
            }
            stack.grid[axis] = map.map_edge(self.grid[axis].into()) as i16;
            stack.grid[axis + 2] = map
                .scale_length(self.grid[axis + 2].into())
                .clamp(1, i16::MAX.into()) as i16;
        }
        Some(stack)
    }

    /// Turns the tilemap layer at `layer_index` into pixels; `None` if it would be too large.
    pub(crate) fn rasterize_tilemap(&mut self, layer_index: usize) -> Option<()> {
        *self = self.resample([AxisMap::IDENTITY; 2], Some(layer_index))?;
        Some(())
    }

    /// Resamples every cel. A tilemap stays one if its tiles scale to a whole size, unless it is
    /// `rasterized_layer`.
    fn resample(&self, maps: [AxisMap; 2], rasterized_layer: Option<usize>) -> Option<Self> {
        let (mut stack, mut images) = (self.clone(), ImageList::default());
        let mut is_tileset_scaled = Vec::new();
        for tileset in &mut stack.tilesets {
            let [width, height] =
                [0, 1].map(|axis| maps[axis].scale_tile_side(tileset.tile_size[axis]));
            let scaled_size = width
                .zip(height)
                .and_then(|(width, height)| Size::new(width, height).ok());
            is_tileset_scaled.push(scaled_size.is_some());
            let [width, height] = tileset.tile_size.map(usize::from);
            let size = scaled_size.or(Size::new(width, height).ok())?;
            for tile in &mut tileset.tiles {
                let source = &self.images[*tile];
                *tile = images.push(size, |x, y| {
                    source[(
                        (2 * x + 1) * width / (2 * size.width()),
                        (2 * y + 1) * height / (2 * size.height()),
                    )]
                })?;
            }
            tileset.tile_size = [size.width() as u16, size.height() as u16];
        }
        for (index, layer) in stack.layers.iter_mut().enumerate() {
            if let LayerKind::Tilemap(tileset) = layer.kind
                && (!is_tileset_scaled[tileset] || rasterized_layer == Some(index))
            {
                layer.kind = LayerKind::RasterizedTilemap;
            }
        }
        let mut image_indices = FxHashMap::default();
        for cel in stack.frames.iter_mut().flat_map(|frame| &mut frame.cels) {
            let key = (cel.layer, cel.image, cel.position);
            let [left, top] = [0, 1].map(|axis| maps[axis].map_edge(cel.position[axis].into()));
            cel.image = if let Some(&index) = image_indices.get(&key) {
                index
            } else if matches!(stack.layers[cel.layer].kind, LayerKind::Tilemap(_)) {
                let tiles = &self.images[cel.image];
                images.push(tiles.size(), |x, y| tiles[(x, y)])?
            } else {
                self.resample_cel(cel, maps, &mut images)?
            };
            image_indices.insert(key, cel.image);
            cel.position = [left.try_into().ok()?, top.try_into().ok()?];
            cel.precise_bounds = OpaqueBytes::default();
        }
        stack.images = images.images;
        Some(stack)
    }

    fn resample_cel(
        &self,
        cel: &LayerCel,
        maps: [AxisMap; 2],
        images: &mut ImageList,
    ) -> Option<usize> {
        let [(left, width), (top, height)] = [0, 1].map(|axis| {
            let start = i64::from(cel.position[axis]);
            let edges = [start, start + self.measure_cel(cel)[axis] as i64];
            let [start, end] = edges.map(|edge| maps[axis].map_edge(edge));
            (start, (end - start).max(1) as usize)
        });
        images.push(Size::new(width, height).ok()?, |x, y| {
            let output = [left + x as i64, top + y as i64];
            let source = [0, 1].map(|axis| maps[axis].to_source(output[axis]));
            // What lay outside the canvas must not show in a new border.
            let is_in_border = (0..2)
                .all(|axis| (0..maps[axis].output_length).contains(&output[axis]))
                && (0..2).any(|axis| !(0..maps[axis].source_length).contains(&source[axis]));
            let value = self.sample_cel(cel, source[0] as isize, source[1] as isize);
            value
                .filter(|_| !is_in_border)
                .unwrap_or(self.get_transparent_value())
        })
    }
}
