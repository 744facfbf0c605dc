//! Reading ILBM, PBM and ACBM pictures.

use super::chunks::Form;
use super::display::{Display, create_gray_ramp, expand_vga_colors, read_color_map};
use super::half_brite::uses_stored_colors;
use super::header::{Header, get_candidate_targets};
use super::line_palettes;
use super::planes::Planes;
use crate::format::{Reading, assemble};
use crate::scene::{CycleRange, Mode, Palette, SceneData};
use crate::warning::FormatWarning;
use crate::{Bitmap, Document, Error, Picture, Rect, Result, Rgba, Size};

/// Whether the form is a full Deluxe Paint page, which always has `CRNG` and never a brush's
/// `GRAB`.
fn is_deluxe_paint_page(form: &Form, header: &Header) -> bool {
    !header.has_8_bit_colors
        && form.find_chunk(*b"CRNG").is_some()
        && form.find_chunk(*b"GRAB").is_none()
}

pub(super) fn read_picture(form: &Form, reading: &mut Reading) -> Result<Document> {
    let has_no_pixels = (form.find_chunk(*b"BMHD")).is_some_and(|chunk| {
        matches!(
            chunk.remaining,
            [0, 0, ..] | [_, _, 0, 0, ..] | [_, _, _, _, _, _, _, _, 0, ..]
        )
    });
    if has_no_pixels
        || form
            .find_chunk(*b"BODY")
            .or(form.find_chunk(*b"ABIT"))
            .is_none()
    {
        let palette = read_color_map(form, None).map(Document::Palette);
        return palette
            .ok_or_else(|| Error::damaged("IFF", "it has neither pixels in BODY nor a CMAP"));
    }
    let header = Header::read(form, reading)?;
    let (size, plane_count) = (header.size, header.plane_count);
    let metadata = header.build_metadata(form);
    let (mut bitmap, mask) = if form.form_type == *b"PBM " {
        let padded_size = Size::new_unchecked(size.width().next_multiple_of(2), size.height());
        let data = header.decompress_body(form.require_chunk(*b"BODY")?, padded_size.area())?;
        let bitmap = Bitmap::new(padded_size, data)?;
        (bitmap.copy_rect(Rect::from_size(size)), None)
    } else {
        let planes = Planes::read(form, &header)?;
        let mut mask = (planes.plane_count > plane_count)
            .then(|| planes.extract_planes(size, plane_count..plane_count + 1));
        if is_deluxe_paint_page(form, &header) && mask.take().is_some() {
            reading.warnings.push(FormatWarning::StencilIgnored.into());
        }
        if plane_count > 8 {
            let picture = apply_mask(decode_true_color(&planes, &header), mask.as_ref());
            return Ok(assemble::build_frames(picture.into(), metadata));
        }
        (planes.extract_planes(size, 0..plane_count), mask)
    };
    let mut stored_palette =
        read_color_map(form, Some(&header)).unwrap_or_else(|| create_gray_ramp(plane_count));
    let mut display = Display::read(form, &header, &stored_palette, &bitmap)?;
    if display.is_narrow_ham {
        let data_bits = plane_count - 2;
        bitmap = bitmap.map(
            |pixel| match (pixel >> data_bits, pixel & ((1 << data_bits) - 1)) {
                (0, entry) => entry,
                (control, data) => control << (data_bits + 1) | data << 1 | data >> (data_bits - 1),
            },
        );
    }
    if display.is_half_brite
        && uses_stored_colors(
            &bitmap,
            &stored_palette,
            &display.build_palette(&stored_palette),
        )
    {
        display.is_half_brite = false;
        reading
            .warnings
            .push(FormatWarning::HalfBriteFlagIgnored.into());
    }
    if form.form_type == *b"PBM " && !header.has_8_bit_colors {
        expand_vga_colors(&mut stored_palette, size);
    }
    // Some programs store a full table whatever the depth.
    stored_palette.truncate((1 << plane_count).max(32));
    let mut palette = display.build_palette(&stored_palette);
    let cycle_ranges = display.read_ranges(form, &palette)?;
    let picture = if let Some(picture) =
        line_palettes::render_line_palettes(form, &bitmap, &stored_palette, display, reading)?
    {
        picture
    } else if mask
        .as_ref()
        .is_none_or(|mask| merge_mask_into_palette(&mut bitmap, &mut palette, mask, display.mode))
    {
        let data = SceneData {
            mode: display.mode,
            cycle_ranges,
            metadata,
            ..assemble::create_still_data(bitmap, palette)
        };
        return assemble::build_scene(data, get_candidate_targets(form, &header));
    } else {
        display.mode.render_bitmap(&bitmap, &palette)
    };
    if cycle_ranges.iter().any(CycleRange::is_animated) {
        reading
            .warnings
            .push(FormatWarning::RangesLostInTrueColor.into());
    }
    let picture = apply_mask(picture, mask.as_ref());
    Ok(assemble::build_frames(picture.into(), metadata))
}

/// Combines eight planes each of red, green, blue and optionally alpha.
fn decode_true_color(planes: &Planes, header: &Header) -> Picture {
    let extract_channel =
        |channel: usize| planes.extract_planes(header.size, 8 * channel..8 * channel + 8);
    let [r, g, b] = [0, 1, 2].map(extract_channel);
    let a = (header.plane_count == 32).then(|| extract_channel(3));
    Picture::from_fn(header.size, |x, y| {
        let position = (x, y);
        Rgba::new(
            r[position],
            g[position],
            b[position],
            a.as_ref().map_or(255, |a| a[position]),
        )
    })
}

fn apply_mask(mut picture: Picture, mask: Option<&Bitmap>) -> Picture {
    for (color, &mask_bit) in picture
        .pixels_mut()
        .iter_mut()
        .zip(mask.map_or(&[][..], Bitmap::pixels))
    {
        color.a *= mask_bit;
    }
    picture
}

/// Represents the masked pixels by transparent entries. Returns false if no entry is available.
fn merge_mask_into_palette(
    bitmap: &mut Bitmap,
    palette: &mut Palette,
    mask: &Bitmap,
    mode: Mode,
) -> bool {
    let mut is_used_by_mask_bit = [[false; 2]; 256];
    for (&index, &mask_bit) in bitmap.pixels().iter().zip(mask.pixels()) {
        is_used_by_mask_bit[index as usize][mask_bit as usize] = true;
    }
    if mode != Mode::Indexed {
        return is_used_by_mask_bit.iter().all(|[is_masked, _]| !is_masked);
    }
    let mut transparent_indices: Vec<usize> =
        (0..256).filter(|&i| is_used_by_mask_bit[i][0]).collect();
    if transparent_indices
        .iter()
        .any(|&i| is_used_by_mask_bit[i][1])
    {
        let mut candidate_indices = (palette.len()..256).chain((0..256).rev());
        let Some(unused_index) = candidate_indices.find(|&i| !is_used_by_mask_bit[i][1]) else {
            return false;
        };
        for (index, &mask_bit) in bitmap.pixels_mut().iter_mut().zip(mask.pixels()) {
            *index = if mask_bit == 1 {
                *index
            } else {
                unused_index as u8
            };
        }
        transparent_indices = vec![unused_index];
    }
    for transparent_index in transparent_indices {
        palette.resize(palette.len().max(transparent_index + 1), Rgba::BLACK);
        palette[transparent_index].a = 0;
    }
    true
}
