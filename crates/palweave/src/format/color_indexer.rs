//! Exact conversion of colours to palette indices.

use crate::{Bitmap, Picture, Rgba};

/// Assigns palette indices to colours in order of first appearance.
#[derive(Clone, Debug, Default)]
pub(super) struct ColorIndexer {
    indices: rustc_hash::FxHashMap<u32, u8>,
    pub palette: Vec<Rgba>,
}

impl ColorIndexer {
    /// Starts from `palette`, keeping its order and its duplicate entries.
    pub fn from_palette(palette: &[Rgba]) -> Self {
        let entries = palette.iter().enumerate().rev();
        Self {
            indices: entries
                .map(|(index, &c)| (bytemuck::cast(c), index as u8))
                .collect(),
            palette: palette.to_vec(),
        }
    }

    /// Returns the index of `color`, adding it if it is new. Returns `None` if the palette is full.
    pub fn get_or_insert(&mut self, color: Rgba) -> Option<u8> {
        let key = bytemuck::cast(color);
        if let Some(&index) = self.indices.get(&key) {
            return Some(index);
        }
        let index = u8::try_from(self.palette.len()).ok()?;
        self.indices.insert(key, index);
        self.palette.push(color);
        Some(index)
    }

    /// Returns the index of every pixel, or `None` if more than 256 entries are needed.
    pub fn index_picture(&mut self, picture: &Picture) -> Option<Bitmap> {
        let mut bitmap = Bitmap::filled(picture.size(), 0);
        let mut previous = (picture[(0, 0)], self.get_or_insert(picture[(0, 0)])?);
        for (index, &color) in bitmap.pixels_mut().iter_mut().zip(picture.pixels()) {
            if color != previous.0 {
                previous = (color, self.get_or_insert(color)?);
            }
            *index = previous.1;
        }
        Some(bitmap)
    }
}
