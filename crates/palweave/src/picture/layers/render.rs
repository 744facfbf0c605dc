//! Sampling cels, and compositing them into pictures.

use super::blend::{LayerBlendMode, multiply_unit};
use super::stack::{
    ColorMode, Layer, LayerCel, LayerFrame, LayerKind, LayerStack, TILE_FLIP_MASKS, TILE_INDEX_MASK,
};
use crate::Rgba;
use crate::picture::grid::{Bitmap, Picture};
use std::ops::Range;

impl LayerStack {
    /// The pixel value of an empty area.
    pub(crate) fn get_transparent_value(&self) -> u32 {
        match self.color_mode {
            ColorMode::Indexed => self.transparent_index,
            _ => 0,
        }
    }

    /// The colour of the pixel `value` on `layer`; `None` if nothing is drawn there.
    #[inline]
    pub(crate) fn decode_pixel(&self, value: u32, layer: &Layer, palette: &[Rgba]) -> Option<Rgba> {
        let [r, g, b, a] = value.to_le_bytes();
        match self.color_mode {
            ColorMode::Indexed => (value != self.transparent_index || layer.is_background())
                .then(|| palette.get(value as usize).copied().unwrap_or(Rgba::BLACK)),
            ColorMode::Grayscale => (g > 0).then_some(Rgba::new(r, r, r, g)),
            ColorMode::Rgba => (a > 0).then_some(Rgba::new(r, g, b, a)),
        }
    }

    /// The width and height of `cel` in pixels.
    pub(crate) fn measure_cel(&self, cel: &LayerCel) -> [usize; 2] {
        let image = &self.images[cel.image];
        let [tile_width, tile_height] = match self.layers[cel.layer].kind {
            LayerKind::Tilemap(tileset) => self.tilesets[tileset].tile_size.map(usize::from),
            _ => [1, 1],
        };
        [image.width() * tile_width, image.height() * tile_height]
    }

    /// The canvas columns and rows that `cel` covers.
    pub(crate) fn clip_cel(&self, cel: &LayerCel) -> [Range<usize>; 2] {
        let size = self.measure_cel(cel);
        [0, 1].map(|axis| {
            let clamp = |edge: isize| edge.clamp(0, self.canvas_size[axis] as isize) as usize;
            let start = isize::from(cel.position[axis]);
            clamp(start)..clamp(start + size[axis] as isize)
        })
    }

    /// The pixel value of `cel` at the canvas position `(x, y)`; `None` outside the cel.
    #[inline]
    pub(crate) fn sample_cel(&self, cel: &LayerCel, x: isize, y: isize) -> Option<u32> {
        let [left, top] = cel.position.map(isize::from);
        let (image, x, y) = (&self.images[cel.image], x - left, y - top);
        let LayerKind::Tilemap(tileset) = self.layers[cel.layer].kind else {
            return image.get(x, y);
        };
        let tileset = &self.tilesets[tileset];
        let [width, height] = tileset.tile_size.map(|side| side as isize);
        let tile = image.get(x.div_euclid(width), y.div_euclid(height))?;
        let [is_x_flipped, is_upside_down, is_transposed] =
            TILE_FLIP_MASKS.map(|mask| tile & mask != 0);
        let x = if is_x_flipped {
            width - 1 - x % width
        } else {
            x % width
        };
        let y = if is_upside_down {
            height - 1 - y % height
        } else {
            y % height
        };
        let (x, y) = if is_transposed { (y, x) } else { (x, y) };
        self.images[*tileset.tiles.get((tile & TILE_INDEX_MASK) as usize)?].get(x, y)
    }

    /// Calls `visit` with the position, value and colour of each pixel that `cel` draws.
    pub(crate) fn visit_cel(
        &self,
        cel: &LayerCel,
        palette: &[Rgba],
        mut visit: impl FnMut((usize, usize), u32, Rgba),
    ) {
        let (layer, [columns, rows]) = (&self.layers[cel.layer], self.clip_cel(cel));
        for y in rows {
            for x in columns.clone() {
                if let Some(value) = self.sample_cel(cel, x as isize, y as isize)
                    && let Some(color) = self.decode_pixel(value, layer, palette)
                {
                    visit((x, y), value, color);
                }
            }
        }
    }

    /// The visible cels of `frame`, from the bottom up.
    pub(crate) fn list_visible_cels<'a>(&self, frame: &'a LayerFrame) -> Vec<&'a LayerCel> {
        let mut cels: Vec<_> = (frame.cels.iter())
            .filter(|cel| self.is_layer_shown(cel.layer))
            .collect();
        cels.sort_by_key(|cel| (cel.layer as isize + isize::from(cel.z_index), cel.z_index));
        cels
    }

    /// The picture of the visible layers of `frame`.
    pub(crate) fn render_frame(&self, frame: &LayerFrame) -> Picture {
        self.render_frame_with_palette(frame, &self.palettes[frame.palette])
    }

    /// As [`render_frame`](Self::render_frame), with `palette` in place of the frame's own.
    pub(crate) fn render_frame_with_palette(
        &self,
        frame: &LayerFrame,
        palette: &[Rgba],
    ) -> Picture {
        self.composite_cels(&self.list_visible_cels(frame), None, palette)
    }

    /// An upper bound on the pixels that rendering `frame` visits, besides those of the canvas.
    pub(crate) fn count_composited_pixels(&self, frame: &LayerFrame) -> usize {
        let areas = self.list_visible_cels(frame).into_iter().map(|cel| {
            let [columns, rows] = self.clip_cel(cel);
            let group_count =
                (self.list_ancestry(cel.layer).count() - 1) * usize::from(self.composites_groups);
            (columns.len() * rows.len())
                .saturating_add(self.size().area().saturating_mul(group_count))
        });
        areas.fold(0, usize::saturating_add)
    }

    /// The topmost visible index at each pixel of `frame`, in an indexed stack.
    pub(crate) fn render_indices(&self, frame: &LayerFrame) -> Bitmap {
        let mut bitmap = Bitmap::filled(self.size(), self.transparent_index as u8);
        for cel in self.list_visible_cels(frame) {
            self.visit_cel(cel, &[], |position, value, _| {
                bitmap[position] = value as u8;
            });
        }
        bitmap
    }

    /// The picture of one layer or group alone in one frame, even if it is hidden. Opacities and
    /// blend modes are ignored. A group leaves out those of its layers that are switched off.
    pub fn render_layer(&self, layer_index: usize, frame_index: usize) -> Picture {
        let mut picture = Picture::filled(self.size(), Rgba::TRANSPARENT);
        let Some(frame) = self.frames.get(frame_index) else {
            return picture;
        };
        let is_included = |cel: &&LayerCel| {
            let mut ancestry = self.list_ancestry(cel.layer);
            ancestry.find(|&index| index == layer_index || !self.layers[index].is_visible())
                == Some(layer_index)
        };
        for cel in frame.cels.iter().filter(is_included) {
            self.visit_cel(cel, &self.palettes[frame.palette], |position, _, color| {
                picture[position] =
                    LayerBlendMode::Normal.blend_pixel(color, 255, picture[position]);
            });
        }
        picture
    }

    /// Composites `cels`, which are all inside `group`.
    fn composite_cels(
        &self,
        cels: &[&LayerCel],
        group: Option<usize>,
        palette: &[Rgba],
    ) -> Picture {
        // Under an indexed background, the transparent index is a colour like any other.
        let is_filled = group.is_none()
            && self.color_mode == ColorMode::Indexed
            && self.has_visible_background();
        let fill = palette
            .get(self.transparent_index as usize)
            .filter(|color| is_filled && color.a == 255);
        let mut picture = Picture::filled(self.size(), fill.copied().unwrap_or(Rgba::TRANSPARENT));
        let find_subgroup = |cel: &LayerCel| {
            let groups = self.list_ancestry(cel.layer).skip(1);
            let outermost = groups.take_while(|&index| Some(index) != group).last();
            outermost.filter(|_| self.composites_groups)
        };
        let mut drawn_groups = Vec::new();
        for &cel in cels {
            let subgroup = find_subgroup(cel);
            let layer = &self.layers[subgroup.unwrap_or(cel.layer)];
            // Aseprite has no grey version of the modes that mix channels.
            let is_defined =
                layer.blend_mode.is_separable() || self.color_mode != ColorMode::Grayscale;
            let mode = if is_defined {
                layer.blend_mode
            } else {
                LayerBlendMode::Normal
            };
            let draw = |pixel: &mut Rgba, color, opacity| {
                let blended = mode.blend_pixel(color, opacity, *pixel);
                *pixel = if blended.a == 0 {
                    Rgba::TRANSPARENT
                } else {
                    blended
                };
            };
            if subgroup.is_none() {
                let opacity = multiply_unit(layer.opacity, cel.opacity);
                self.visit_cel(cel, palette, |position, _, color| {
                    draw(&mut picture[position], color, opacity);
                });
            } else if !drawn_groups.contains(&subgroup) {
                drawn_groups.push(subgroup);
                let members: Vec<_> = (cels.iter().copied())
                    .filter(|cel| find_subgroup(cel) == subgroup)
                    .collect();
                let source = self.composite_cels(&members, subgroup, palette);
                for (pixel, &color) in picture.pixels_mut().iter_mut().zip(source.pixels()) {
                    draw(pixel, color, layer.opacity);
                }
            }
        }
        picture
    }
}
