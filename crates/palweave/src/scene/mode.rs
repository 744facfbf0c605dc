//! How pixel values become colours: by palette lookup, or by the Amiga's hold-and-modify (HAM).

use crate::{Bitmap, Picture, Result, Rgba, Target};
use serde::{Deserialize, Serialize};

/// The meaning of a pixel value. A HAM pixel has its two control bits on top, as in an ILBM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// A palette entry.
    #[default]
    Indexed,
    /// One of 16 entries, or four new bits for one channel of the pixel to the left.
    Ham6,
    /// One of 64 entries, or six new top bits for one channel; the low two are held.
    Ham8,
}

impl Mode {
    /// The number of data bits in a HAM pixel, or `None` for an indexed pixel.
    pub fn ham_bits(self) -> Option<u8> {
        match self {
            Self::Indexed => None,
            Self::Ham6 => Some(4),
            Self::Ham8 => Some(6),
        }
    }

    /// The number of valid pixel values with a palette of `entry_count` entries.
    pub fn index_count(self, entry_count: usize) -> usize {
        self.ham_bits().map_or(entry_count, |bits| 4 << bits)
    }

    pub(super) fn validate(self, target: &Target, entry_count: usize) -> Result<()> {
        Ok(target.check_palette(self, entry_count)?)
    }

    /// The colour of pixel `value`, given the colour `left` of the pixel before it.
    #[inline]
    pub fn decode_pixel(self, left: Rgba, value: u8, palette: &[Rgba]) -> Rgba {
        let look_up = |index: u8| palette.get(index as usize).copied().unwrap_or(Rgba::BLACK);
        let Some(bits) = self.ham_bits() else {
            return look_up(value);
        };
        let data = value & ((1 << bits) - 1);
        let modify = |previous: u8| {
            if bits == 4 {
                data * 17
            } else {
                data << 2 | previous & 3
            }
        };
        match value >> bits & 3 {
            0 => look_up(data),
            1 => Rgba::rgb(left.r, left.g, modify(left.b)),
            2 => Rgba::rgb(modify(left.r), left.g, left.b),
            _ => Rgba::rgb(left.r, modify(left.g), left.b),
        }
    }

    /// Renders `bitmap` with `palette`. Indices past the end of the palette are black.
    pub fn render_bitmap(self, bitmap: &Bitmap, palette: &[Rgba]) -> Picture {
        let table: [Rgba; 256] =
            std::array::from_fn(|i| palette.get(i).copied().unwrap_or(Rgba::BLACK));
        if self == Self::Indexed {
            return bitmap.map(|index| table[index as usize]);
        }
        let mut color = table[0];
        Picture::from_fn(bitmap.size(), |x, y| {
            // Every row starts from the border colour, which is entry 0.
            let left = if x == 0 { table[0] } else { color };
            color = self.decode_pixel(left, bitmap[(x, y)], &table);
            color
        })
    }
}
