//! The colour map and display mode, which turn indices into colours.

use super::chunks::Form;
use super::half_brite::{halve_color, halve_range, infer_amiga_levels};
use super::header::{CAMG_HALF_BRITE, CAMG_HAM, FLAG_8_BIT_COLORS, Header, MASK_COLOR};
use super::ranges;
use crate::format::bytes::decode_rgb;
use crate::scene::{CycleRange, Mode, Palette};
use crate::{Bitmap, Result, Rgba, Size};

/// Reads `CMAP`, and expands the four-bit colours of old Amiga programs to eight bits.
pub(super) fn read_color_map(form: &Form, header: Option<&Header>) -> Option<Palette> {
    let bytes = form.find_chunk(*b"CMAP")?.remaining;
    let bytes = &bytes[..bytes.len().min(768)];
    let has_8_bit_colors = |form: &Form| match (header, form.find_chunk(*b"BMHD")) {
        (Some(header), _) => header.has_8_bit_colors,
        (None, chunk) => chunk.is_some_and(|c| c.remaining.get(11) == Some(&FLAG_8_BIT_COLORS)),
    };
    let is_four_bit = form.form_type != *b"PBM "
        && !has_8_bit_colors(form)
        && header.is_none_or(|header| header.plane_count <= 6 || bytes.len() <= 96)
        && bytes.iter().all(|byte| byte.trailing_zeros() >= 4);
    let expand_to_8_bits = |color: Rgba| color.map(|v| if is_four_bit { v | v >> 4 } else { v });
    let palette: Palette = decode_rgb(bytes)
        .into_iter()
        .map(expand_to_8_bits)
        .collect();
    (!palette.is_empty()).then_some(palette)
}

/// Expands six-bit VGA colours, which DOS programs pad with zeros or with ones, to eight bits.
pub(super) fn expand_vga_colors(palette: &mut Palette, size: Size) {
    let values = || palette.iter().flat_map(|color| color.channels());
    let is_padded_with = |bits: u8| values().all(|v| v == 0 || v & 3 == bits);
    if size == Size::new_unchecked(320, 200) && (is_padded_with(0) || is_padded_with(3)) {
        for color in palette {
            *color = color.map(|v| v & !3 | v >> 6);
        }
    }
}

/// How a picture's indices become colours.
#[derive(Clone, Copy, Debug)]
pub(super) struct Display {
    pub mode: Mode,
    pub is_half_brite: bool,
    /// Whether it is ppmtoilbm's HAM of 5 or 7 planes, which has one data bit too few.
    pub is_narrow_ham: bool,
    transparent_index: Option<usize>,
}

impl Display {
    pub fn read(form: &Form, header: &Header, palette: &[Rgba], bitmap: &Bitmap) -> Result<Self> {
        let (plane_count, entry_count) = (header.plane_count, palette.len());
        let has_index_beyond_palette =
            || bitmap.pixels().iter().any(|&i| i as usize >= entry_count);
        let flags = match form.find_chunk(*b"CAMG") {
            _ if form.form_type == *b"PBM " => 0,
            Some(mut chunk) => chunk.read_u32()?,
            None if matches!((plane_count, entry_count), (6, 16) | (8, 64))
                && has_index_beyond_palette() =>
            {
                CAMG_HAM
            }
            None if (plane_count, entry_count) == (6, 32) && has_index_beyond_palette() => {
                CAMG_HALF_BRITE
            }
            None => 0,
        };
        let mode = match plane_count {
            5 | 6 if flags & CAMG_HAM != 0 => Mode::Ham6,
            7 | 8 if flags & CAMG_HAM != 0 => Mode::Ham8,
            _ => Mode::Indexed,
        };
        Ok(Self {
            mode,
            is_half_brite: mode == Mode::Indexed
                && plane_count == 6
                && flags & CAMG_HALF_BRITE != 0,
            is_narrow_ham: mode != Mode::Indexed
                && plane_count % 2 == 1
                && entry_count <= 1 << (plane_count - 2),
            transparent_index: (header.masking == MASK_COLOR).then_some(header.transparent_index),
        })
    }

    /// Returns the displayed palette: `stored_palette` with half-brite entries and transparency
    /// applied.
    pub fn build_palette(self, stored_palette: &[Rgba]) -> Palette {
        let mut palette = stored_palette.to_vec();
        if self.is_half_brite {
            palette.resize(32, Rgba::BLACK);
            let levels = infer_amiga_levels(&palette);
            palette.extend(
                palette
                    .clone()
                    .iter()
                    .map(|&color| halve_color(color, levels)),
            );
        }
        if let Some(color) = self
            .transparent_index
            .and_then(|transparent_index| palette.get_mut(transparent_index))
        {
            color.a = 0;
        }
        palette
    }

    pub fn read_ranges(self, form: &Form, palette: &[Rgba]) -> Result<Vec<CycleRange>> {
        let mut cycle_ranges = ranges::read_ranges(form, palette)?;
        if self.is_half_brite {
            let levels = infer_amiga_levels(palette);
            cycle_ranges.retain(|range| range.entries().all(|entry| entry < 32));
            cycle_ranges.extend(
                cycle_ranges
                    .clone()
                    .iter()
                    .map(|range| halve_range(range, levels)),
            );
        }
        Ok(cycle_ranges)
    }
}

/// Returns a grey ramp, for a picture that has no `CMAP`.
pub(super) fn create_gray_ramp(plane_count: usize) -> Palette {
    let max_index = (1 << plane_count) - 1;
    (0..=max_index)
        .map(|i| Rgba::from([(i * 255 / max_index) as u8; 3]))
        .collect()
}
