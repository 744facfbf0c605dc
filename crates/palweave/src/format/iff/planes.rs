//! The bitplanes of an ILBM or ACBM picture.

use super::chunks::Form;
use super::header::{COMPRESSION_VERTICAL, Header, MASK_PLANE};
use crate::format::bytes::ByteReader;
use crate::format::planar::{Layout, get_row_byte_count, select_planes};
use crate::{Bitmap, Result, Size};

/// Decompressed bitplanes. The mask plane, if any, is the last.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Planes {
    pub data: Vec<u8>,
    pub plane_count: usize,
    pub layout: Layout,
}

impl Planes {
    pub fn read(form: &Form, header: &Header) -> Result<Self> {
        let plane_length = get_row_byte_count(header.size.width()) * header.size.height();
        let mut plane_count = header.plane_count;
        let (data, layout) = if form.form_type == *b"ACBM" {
            let data = form
                .require_chunk(*b"ABIT")?
                .take(plane_length * plane_count)?;
            (data.to_vec(), Layout::Separate)
        } else if header.compression == COMPRESSION_VERTICAL {
            (
                decode_vertical_rle(form.require_chunk(*b"BODY")?, header)?,
                Layout::Separate,
            )
        } else {
            plane_count += usize::from(header.masking == MASK_PLANE);
            (
                header
                    .decompress_body(form.require_chunk(*b"BODY")?, plane_length * plane_count)?,
                Layout::LineInterleaved,
            )
        };
        Ok(Self {
            data,
            plane_count,
            layout,
        })
    }

    pub fn extract_planes(&self, size: Size, selected_planes: std::ops::Range<usize>) -> Bitmap {
        select_planes(
            &self.data,
            size,
            self.plane_count,
            self.layout,
            selected_planes,
        )
    }
}

/// Decodes one `VDAT` chunk for each plane. Each holds command bytes followed by data words.
fn decode_vertical_rle(mut body: ByteReader, header: &Header) -> Result<Vec<u8>> {
    let (words_per_row, row_count) = (
        get_row_byte_count(header.size.width()) / 2,
        header.size.height(),
    );
    let mut data = Vec::new();
    for _ in 0..header.plane_count {
        body.take(4)?;
        let length = body.read_u32_as_usize()?;
        let mut chunk = body.take_section("VDAT", length)?;
        let count = chunk.read_u16_as_usize()?.saturating_sub(2);
        let mut words: Vec<[u8; 2]> = Vec::new();
        let mut commands = chunk.take(count)?.iter();
        while words.len() < words_per_row * row_count {
            let command = *commands
                .next()
                .ok_or_else(|| chunk.make_truncation_error())? as i8;
            let count = match command {
                0 | 1 => chunk.read_u16_as_usize()?,
                _ => command.unsigned_abs().into(),
            };
            if command > 0 {
                words.resize(words.len() + count, chunk.read_array()?);
            } else {
                words.extend(chunk.take(2 * count)?.as_chunks::<2>().0);
            }
        }
        data.extend(
            (0..words_per_row * row_count)
                .flat_map(|i| words[i % words_per_row * row_count + i / words_per_row]),
        );
    }
    Ok(data)
}
