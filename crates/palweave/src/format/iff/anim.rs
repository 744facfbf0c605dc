//! ANIM files of method 5, which Deluxe Paint writes.

use super::chunks::Form;
use super::display::{Display, create_gray_ramp, read_color_map};
use super::header::{Header, get_candidate_targets};
use super::planes::Planes;
use crate::Document;
use crate::error::{FormatError, ensure};
use crate::format::Reading;
use crate::format::animation_builder::AnimationBuilder;
use crate::format::bytes::ByteReader;
use crate::format::planar::get_row_byte_count;
use crate::scene::{CycleRange, Palette, Repeat};
use crate::{Bitmap, Error, Result};

/// The `ANHD` chunk.
#[derive(Clone, Copy, Debug, Default)]
struct FrameHeader {
    method: u8,
    /// Sixtieths of a second since the frame before.
    delay: u32,
    /// Whether the delta applies to the previous frame instead of the one before it.
    is_single_buffered: bool,
    /// Whether the delta is combined by XOR, as in an animated brush.
    is_xor: bool,
}

impl FrameHeader {
    fn read(form: &Form) -> Result<Self> {
        let Some(chunk) = form.find_chunk(*b"ANHD") else {
            return Ok(Self::default());
        };
        let (is_single_buffered, bits) = (
            chunk.at_offset(18)?.read_u8()? == 1,
            chunk.at_offset(20)?.read_u32()?,
        );
        Ok(Self {
            method: chunk.at_offset(0)?.read_u8()?,
            delay: chunk.at_offset(14)?.read_u32()?,
            is_single_buffered,
            is_xor: bits & 2 != 0 || is_single_buffered && bits == 4,
        })
    }
}

pub(super) fn read_animation(file: &Form, reading: &mut Reading) -> Result<Document> {
    let forms: Vec<Form> = file
        .find_chunks(*b"FORM")
        .map(Form::read)
        .collect::<Result<_>>()?;
    let forms: Vec<_> = forms
        .iter()
        .filter(|form| form.form_type == *b"ILBM")
        .collect();
    let first_form = *forms
        .first()
        .ok_or_else(|| Error::damaged("IFF", "ANIM has no frame"))?;
    let header = Header::read(first_form, reading)?;
    ensure!(
        header.plane_count <= 8,
        FormatError::UnsupportedAnimDepth {
            plane_count: header.plane_count
        }
    );
    let mut builder = AnimationBuilder::new(reading);
    builder.expect_frames(header.size, forms.len() - 1)?;
    let frame_headers: Vec<FrameHeader> = forms
        .iter()
        .map(|form| FrameHeader::read(form))
        .collect::<Result<_>>()?;
    let mut stored_palette = read_color_map(first_form, Some(&header))
        .unwrap_or_else(|| create_gray_ramp(header.plane_count));
    let mut front_buffer = Planes::read(first_form, &header)?;
    let mut back_buffer = front_buffer.clone();
    let to_bitmap = |planes: &Planes| planes.extract_planes(header.size, 0..header.plane_count);
    let display = Display::read(
        first_form,
        &header,
        &stored_palette,
        &to_bitmap(&front_buffer),
    )?;
    let cycle_ranges = display.read_ranges(first_form, &display.build_palette(&stored_palette))?;

    (builder.mode, builder.metadata) = (display.mode, header.build_metadata(first_form));
    // True-colour frames could not cycle.
    let is_visible = |range: &CycleRange| {
        range.is_animated()
            && range
                .entries()
                .any(|e| usize::from(e) < 1 << header.plane_count)
    };
    builder.keep_indices |= cycle_ranges.iter().any(is_visible);
    let mut push_frame = |frame_index: usize, (bitmap, palette): &(Bitmap, Palette)| {
        let next_header = frame_headers.get(frame_index + 1);
        let delay = next_header.unwrap_or(&frame_headers[frame_index]).delay;
        builder.push(bitmap, false, palette, delay.clamp(1, 3600) as f64 / 60.0)
    };
    // A looping file repeats its first two frames at the end, to reset both of the player's
    // buffers, so those four are kept for comparison.
    let first_frame = (
        to_bitmap(&front_buffer),
        display.build_palette(&stored_palette),
    );
    push_frame(0, &first_frame)?;
    let (mut first_frames, mut last_frames) = (vec![first_frame], Vec::new());
    let last_frames_start = if forms.len() >= 4 {
        forms.len() - 2
    } else {
        forms.len()
    };
    for (frame_index, (form, frame_header)) in forms.iter().zip(&frame_headers).enumerate().skip(1)
    {
        if frame_header.is_single_buffered {
            back_buffer.clone_from(&front_buffer);
        }
        match frame_header.method {
            0 => back_buffer = Planes::read(form, &header)?,
            5 => apply_delta(
                &form.require_chunk(*b"DLTA")?,
                &mut back_buffer,
                &header,
                frame_header.is_xor,
            )?,
            method => return Err(FormatError::UnsupportedAnimMethod { method }.into()),
        }
        std::mem::swap(&mut front_buffer, &mut back_buffer);
        stored_palette = read_color_map(form, Some(&header)).unwrap_or(stored_palette);
        let frame = (
            to_bitmap(&front_buffer),
            display.build_palette(&stored_palette),
        );
        if frame_index >= last_frames_start {
            last_frames.push(frame);
        } else {
            push_frame(frame_index, &frame)?;
            first_frames.extend((frame_index == 1).then_some(frame));
        }
    }
    if last_frames != first_frames {
        for (frame_index, frame) in (last_frames_start..).zip(&last_frames) {
            push_frame(frame_index, frame)?;
        }
    }
    let targets = get_candidate_targets(first_form, &header);
    builder.finish(Repeat::Loop, cycle_ranges, targets)
}

/// Applies a method 5 delta, which stores each plane as vertical runs in byte columns.
fn apply_delta(
    delta: &ByteReader,
    planes: &mut Planes,
    header: &Header,
    is_xor: bool,
) -> Result<()> {
    let size = header.size;
    for plane in 0..header.plane_count {
        let offset = delta.at_offset(4 * plane)?.read_u32_as_usize()?;
        if offset == 0 {
            continue;
        }
        let mut data = delta.at_offset(offset)?;
        for column in 0..get_row_byte_count(size.width()) {
            let mut y = 0;
            for _ in 0..data.read_u8()? {
                let (count, bytes) = match data.read_u8()? as usize {
                    0 => (data.read_u8()?.into(), data.take(1)?),
                    skip @ 1..128 => (skip, &[][..]),
                    code => (code - 128, data.take(code - 128)?),
                };
                for (y, &byte) in (y..y + count).zip(bytes.iter().cycle()) {
                    if y >= size.height() {
                        return Err(data.make_bounds_error());
                    }
                    let (byte_offset, stride) =
                        planes
                            .layout
                            .locate_byte(size, planes.plane_count, y, column);
                    let old = &mut planes.data[byte_offset + plane * stride];
                    *old = if is_xor { *old ^ byte } else { byte };
                }
                y += count;
            }
        }
    }
    Ok(())
}
