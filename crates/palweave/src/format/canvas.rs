//! The canvas on which the frames of a GIF, an animated PNG or a sprite are composited.

use crate::Rect;
use crate::{Bitmap, Grid, Picture, Result, Rgba, Size};

/// What happens to a frame's rectangle before the next frame is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Disposal {
    Keep,
    Clear,
    Restore,
}

/// The composited colours, and the index that each pixel was drawn with.
pub(super) struct Canvas {
    pub colors: Picture,
    pub indices: Bitmap,
    /// The rectangle, colours and indices to restore before the next frame.
    pending_disposal: Option<(Rect, Picture, Bitmap)>,
}

impl Canvas {
    /// Creates a transparent canvas filled with `transparent_index`.
    pub fn new(size: Size, transparent_index: u8) -> Result<Self> {
        Ok(Self {
            colors: Picture::new(size, bytemuck::zeroed_vec(size.area()))?,
            indices: Bitmap::filled(size, transparent_index),
            pending_disposal: None,
        })
    }

    /// Disposes of the previous frame, and records the disposal of the next. `rect` must be inside
    /// the canvas.
    pub fn begin_frame(&mut self, rect: Option<Rect>, disposal: Disposal, transparent_index: u8) {
        if let Some((rect, colors, indices)) = self.pending_disposal.take() {
            paste_rect(&mut self.colors, rect, &colors);
            paste_rect(&mut self.indices, rect, &indices);
        }
        self.pending_disposal = rect.and_then(|rect| match disposal {
            Disposal::Keep => None,
            Disposal::Clear => Some((
                rect,
                Picture::filled(rect.size, Rgba::TRANSPARENT),
                Bitmap::filled(rect.size, transparent_index),
            )),
            Disposal::Restore => Some((
                rect,
                self.colors.copy_rect(rect),
                self.indices.copy_rect(rect),
            )),
        });
    }

    /// Draws rows of `width` indices into `rect`: alpha-blended if `should_blend`, else replacing
    /// it.
    pub fn draw_indices(
        &mut self,
        rect: Rect,
        pixels: &[u8],
        width: usize,
        palette: &[Rgba],
        should_blend: bool,
    ) {
        let rows = pixels.chunks_exact(width).take(rect.size.height());
        let rows = rect.rows().zip(rows.map(|row| &row[..rect.size.width()]));
        self.draw_index_rows(rect.left, rows, palette, should_blend);
    }

    /// As [`draw_indices`](Self::draw_indices), for `rows` of a y and the indices from `left` on.
    pub fn draw_index_rows<'a>(
        &mut self,
        left: usize,
        rows: impl Iterator<Item = (usize, &'a [u8])>,
        palette: &[Rgba],
        should_blend: bool,
    ) {
        let color_table: [Rgba; 256] =
            std::array::from_fn(|i| normalize_transparent(*palette.get(i).unwrap_or(&Rgba::BLACK)));
        let is_replacing = !should_blend || color_table.iter().all(|color| color.a == 255);
        for (y, row) in rows {
            let colors = &mut self.colors.row_mut(y)[left..];
            let indices = &mut self.indices.row_mut(y)[left..];
            if is_replacing {
                indices[..row.len()].copy_from_slice(row);
                colors
                    .iter_mut()
                    .zip(row)
                    .for_each(|(color, &new_index)| *color = color_table[new_index as usize]);
                continue;
            }
            // An optimised frame is mostly long runs of the transparent index, so skip 16 pixels at
            // a time.
            let blocks = colors
                .chunks_mut(16)
                .zip(indices.chunks_mut(16))
                .zip(row.chunks(16));
            let is_transparent_block =
                |block: &[u8]| color_table[block[0] as usize].a == 0 && block == [block[0]; 16];
            for ((colors, indices), row) in blocks.filter(|block| !is_transparent_block(block.1)) {
                for ((color, index), &new_index) in colors.iter_mut().zip(indices).zip(row) {
                    let source = color_table[new_index as usize];
                    if source.a > 0 {
                        (*color, *index) = (composite_over(source, *color), new_index);
                    }
                }
            }
        }
    }

    /// Draws colours into `rect`: alpha-blended if `should_blend`, else replacing it.
    pub fn draw_colors(&mut self, rect: Rect, pixels: &[Rgba], should_blend: bool) {
        for (row, y) in pixels.chunks_exact(rect.size.width()).zip(rect.top..) {
            for (color, &source) in self.colors.row_mut(y)[rect.left..].iter_mut().zip(row) {
                *color = if should_blend {
                    composite_over(source, *color)
                } else {
                    source
                };
            }
        }
    }
}

fn paste_rect<T: Copy>(grid: &mut Grid<T>, rect: Rect, source: &Grid<T>) {
    for (row, y) in source.rows().zip(rect.top..) {
        grid.row_mut(y)[rect.left..][..row.len()].copy_from_slice(row);
    }
}

/// Maps every fully transparent colour to [`Rgba::TRANSPARENT`], so that they compare equal.
pub(super) fn normalize_transparent(color: Rgba) -> Rgba {
    if color.a == 0 {
        Rgba::TRANSPARENT
    } else {
        color
    }
}

/// Composites `source` over `backdrop` in encoded sRGB, as the file formats specify.
#[inline]
pub(super) fn composite_over(source: Rgba, backdrop: Rgba) -> Rgba {
    match source.a {
        255 => return source,
        0 => return backdrop,
        _ => {}
    }
    let weights = [
        source.a as u32 * 255,
        backdrop.a as u32 * (255 - source.a as u32),
    ];
    let total = weights[0] + weights[1];
    let mix =
        |a: u8, b: u8| ((a as u32 * weights[0] + b as u32 * weights[1] + total / 2) / total) as u8;
    let alpha = ((total + 127) / 255) as u8;
    Rgba::new(
        mix(source.r, backdrop.r),
        mix(source.g, backdrop.g),
        mix(source.b, backdrop.b),
        alpha,
    )
}

/// Returns the duration for which browsers show a frame: 10 ms or less becomes 100 ms.
pub(super) fn clamp_browser_delay(seconds: f64) -> f64 {
    if seconds < 0.0105 { 0.1 } else { seconds }
}
