//! The compressed rectangles that the frames of a GIF consist of.

use crate::format::bytes::encode_rgb;
use crate::format::color_indexer::ColorIndexer;
use crate::scene::Palette;
use crate::{Bitmap, Picture, Rect, Result, Rgba};
use gif::DisposalMethod;

/// Makes `color` opaque or wholly transparent.
pub(super) fn threshold_alpha(color: Rgba) -> Rgba {
    if is_transparent(color) {
        Rgba::TRANSPARENT
    } else {
        Rgba { a: 255, ..color }
    }
}

/// The indices and colours of `picture`, if it has at most 256.
pub(super) fn index_exactly(picture: &Picture) -> Option<(Bitmap, Palette)> {
    let mut indexer = ColorIndexer::default();
    Some((indexer.index_picture(picture)?, indexer.palette))
}

pub(super) fn is_transparent(color: Rgba) -> bool {
    color.a < 128
}

/// An LZW-compressed rectangle of indices, with its position.
pub(super) struct Patch(pub gif::Frame<'static>);

impl Patch {
    /// Compresses `pixels`, which fill `rect`. Pixels whose `is_drawn` is false get an unused
    /// index, marked transparent.
    pub fn new(
        mut pixels: Bitmap,
        is_drawn: &[bool],
        rect: Rect,
        palette: &[Rgba],
        scale: usize,
    ) -> Result<Self> {
        let mut is_used = [false; 256];
        for (&index, &is_drawn) in pixels.pixels().iter().zip(is_drawn) {
            is_used[index as usize] |= is_drawn;
        }
        let transparent_index =
            (0..palette.len()).find(|&i| is_transparent(palette[i]) && !is_used[i]);
        let find_unused_index = || {
            is_drawn
                .contains(&false)
                .then(|| is_used.iter().position(|is_used| !is_used))?
        };
        let transparent = transparent_index
            .or_else(find_unused_index)
            .map(|index| index as u8);
        if let Some(transparent) = transparent {
            for (index, &is_drawn) in pixels.pixels_mut().iter_mut().zip(is_drawn) {
                *index = if is_drawn { *index } else { transparent };
            }
        }
        if scale > 1 {
            pixels = pixels.enlarge(scale)?;
        }
        let mut frame = gif::Frame {
            left: (rect.left * scale) as u16,
            top: (rect.top * scale) as u16,
            width: pixels.width() as u16,
            height: pixels.height() as u16,
            transparent,
            buffer: pixels.into_pixels().into(),
            ..gif::Frame::default()
        };
        frame.make_lzw_pre_encoded();
        frame.buffer.to_mut().shrink_to_fit();
        Ok(Self(frame))
    }

    /// The size of the compressed pixels.
    pub fn count_bytes(&self) -> usize {
        self.0.buffer.len()
    }

    /// Encodes `palette` as a colour table, padded to include the transparent index.
    pub fn build_color_table(&self, palette: &[Rgba]) -> Vec<u8> {
        let mut table = encode_rgb(palette);
        let min_entries = self.0.transparent.map_or(0, |index| index as usize + 1);
        table.resize(table.len().max(3 * min_entries), 0);
        table
    }
}

/// One frame of the file.
pub(super) struct PlannedFrame {
    pub patch_index: usize,
    pub palette: Palette,
    pub disposal: DisposalMethod,
}

impl PlannedFrame {
    /// `clears_canvas` is required between frames whose transparent pixels differ.
    pub fn new(patch_index: usize, palette: Palette, clears_canvas: bool) -> Self {
        let disposal = if clears_canvas {
            DisposalMethod::Background
        } else {
            DisposalMethod::Keep
        };
        Self {
            patch_index,
            palette,
            disposal,
        }
    }
}

/// The compressed patches, and the frames that use them.
#[derive(Default)]
pub(super) struct EncodingPlan {
    pub patches: Vec<Patch>,
    pub frames: Vec<PlannedFrame>,
    pub is_quantized: bool,
}
