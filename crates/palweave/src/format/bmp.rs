//! Windows and OS/2 bitmaps.

use super::assemble::{self, reserve_picture};
use super::bytes::{ByteReader, encode_u16s_le, encode_u32s_le, unpack_pixels};
use super::color_space::{ColorSpace, D65};
use super::metadata::SourceMetadata;
use super::pixel_aspect::{decode_pixel_aspect, encode_non_square_aspect};
use super::{EncodedOutput, Reading, capabilities, true_color};
use crate::Document;
use crate::{Bitmap, Result, Rgba, Scene};
use image::codecs::bmp::BmpDecoder;

pub(super) fn sniff(bytes: &[u8], _: &str) -> bool {
    bytes.starts_with(b"BM") && matches!(bytes.get(14..18), None | Some([12..=124, 0, 0, 0]))
}

/// The length of the file header, which the info header follows.
const FILE_HEADER_LENGTH: usize = 14;
/// 72 pixels an inch.
const PIXELS_PER_METER: usize = 2835;

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let document = read_pixels(bytes, reading)?;
    read_metadata(bytes.get(FILE_HEADER_LENGTH..).unwrap_or_default()).apply(document, reading)
}

/// Reads the fields that the longer kinds of info header have. `info` starts with that header.
fn read_metadata(info: &[u8]) -> SourceMetadata {
    let header_length = info
        .first_chunk()
        .map_or(0, |&l| u32::from_le_bytes(l) as usize);
    let header = &info[..header_length.min(info.len())];
    let get_field = |offset: usize| Some(u32::from_le_bytes(*header.get(offset..)?.first_chunk()?));
    let get_number = |offset: usize| f64::from(get_field(offset).unwrap_or(0));
    let read_chromaticity = |offset: usize| {
        let [x, y, z] = [0, 4, 8].map(|component| get_number(offset + component));
        [x, y].map(|value| value / (x + y + z))
    };
    let read_profile = || {
        let data = info.get(get_field(112)? as usize..)?;
        Some(data.get(..get_field(116)? as usize)?.to_vec())
    };
    let color_space = match get_field(56)
        .filter(|_| header_length >= 108)
        .map(u32::to_be_bytes)
    {
        Some([0, 0, 0, 0]) => {
            let [red, green, blue] = [60, 72, 84].map(read_chromaticity);
            Some(ColorSpace::Calibrated {
                gammas: [96, 100, 104].map(|offset| get_number(offset) / 65536.0),
                chromaticities: Some([D65, red, green, blue]),
            })
        }
        Some(kind) if kind == *b"MBED" => Some(ColorSpace::Icc(read_profile().unwrap_or_default())),
        _ => None,
    };
    SourceMetadata {
        color_space,
        pixel_aspect: (get_field(28).zip(get_field(24)))
            .and_then(|(y_density, x_density)| decode_pixel_aspect(y_density, x_density)),
        exif: None,
    }
}

fn read_pixels(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let file = ByteReader::little_endian("BMP", bytes);
    let mut header = file.at_offset(10)?;
    let (pixel_offset, header_length) = (header.read_u32_as_usize()?, header.read_u32_as_usize()?);
    let is_os2_header = header_length == 12;
    let mut read_dimension = || {
        if is_os2_header {
            header.read_u16().map(i32::from)
        } else {
            header.read_u32().map(|v| v as i32)
        }
    };
    let (width, height) = (read_dimension()?, read_dimension()?);
    let bits_per_pixel = header.at_offset(2)?.read_u16_as_usize()?;
    if !matches!(bits_per_pixel, 1 | 2 | 4 | 8) {
        return true_color::read_with_decoder(
            "BMP",
            BmpDecoder::new(std::io::Cursor::new(bytes)),
            reading,
        );
    }
    let size = reserve_picture(
        reading,
        width.max(0) as usize,
        height.unsigned_abs() as usize,
    )?;
    let (compression, used_color_count) = match header_length {
        ..36 => (0, 0),
        _ => (
            header.at_offset(4)?.read_u32()?,
            header.at_offset(20)?.read_u32_as_usize()?,
        ),
    };
    let entry_size = if is_os2_header { 3 } else { 4 };
    let table_capacity =
        pixel_offset.saturating_sub(FILE_HEADER_LENGTH + header_length) / entry_size;
    let color_count = if used_color_count == 0 {
        table_capacity
    } else {
        used_color_count
    }
    .min(1 << bits_per_pixel);
    let table = file
        .at_offset(FILE_HEADER_LENGTH + header_length)?
        .take_section("the palette", color_count * entry_size)?
        .remaining;
    let palette = table
        .chunks_exact(entry_size)
        .map(|c| Rgba::rgb(c[2], c[1], c[0]))
        .collect();

    let mut data = file.with_label("the picture").at_offset(pixel_offset)?;
    let mut bitmap = match (compression, bits_per_pixel) {
        (0, _) => {
            let stride = (size.width() * bits_per_pixel).div_ceil(32) * 4;
            let packed = data
                .take(stride * (size.height() - 1) + (size.width() * bits_per_pixel).div_ceil(8))?;
            let mut bitmap = Bitmap::filled(size, 0);
            for (row, packed) in bitmap.rows_mut().zip(packed.chunks(stride)) {
                unpack_pixels(packed, bits_per_pixel, row);
            }
            bitmap
        }
        (1, 8) | (2, 4) => decode_rle(data, Bitmap::filled(size, 0), bits_per_pixel)?,
        _ => {
            return Err(header.make_error(format!(
                "declares compression method {compression} for {bits_per_pixel} bits"
            )));
        }
    };
    if height > 0 {
        flip_vertically(&mut bitmap);
    }
    assemble::build_scene(assemble::create_still_data(bitmap, palette), &[])
}

/// Reverses the order of the rows.
pub(super) fn flip_vertically(bitmap: &mut Bitmap) {
    let mut rows = bitmap.rows_mut();
    while let (Some(top), Some(bottom)) = (rows.next(), rows.next_back()) {
        top.swap_with_slice(bottom);
    }
}

fn decode_rle(mut data: ByteReader, mut bitmap: Bitmap, bits_per_pixel: usize) -> Result<Bitmap> {
    let (mut x, mut y, mut run) = (0, 0, [0; 255]);
    while y < bitmap.height() {
        let count = match data.read_array()? {
            [0, 0] => {
                (x, y) = (0, y + 1);
                continue;
            }
            [0, 1] => break,
            [0, 2] => {
                (x, y) = (x + data.read_u8()? as usize, y + data.read_u8()? as usize);
                continue;
            }
            [0, count] => {
                let packed = data.take((count as usize * bits_per_pixel).div_ceil(16) * 2)?;
                unpack_pixels(packed, bits_per_pixel, &mut run[..count as usize]);
                count as usize
            }
            [count, byte] => {
                unpack_pixels(&[byte; 255], bits_per_pixel, &mut run[..count as usize]);
                count as usize
            }
        };
        // Some programs also encode the padding of each row, so runs are clipped.
        let destination = bitmap.row_mut(y).get_mut(x..).unwrap_or_default();
        let visible_count = count.min(destination.len());
        destination[..visible_count].copy_from_slice(&run[..visible_count]);
        x += count;
    }
    Ok(bitmap)
}

pub(super) fn write(scene: &Scene) -> EncodedOutput {
    let (bitmap, palette) = (scene.bitmap_at(0.0), capabilities::get_first_palette(scene));
    let (pixel_offset, stride) = (54 + 4 * palette.len(), bitmap.width().next_multiple_of(4));
    let length = stride * bitmap.height();
    let mut bytes = b"BM".to_vec();
    bytes.extend(encode_u32s_le(&[
        pixel_offset + length,
        0,
        pixel_offset,
        40,
        bitmap.width(),
        bitmap.height(),
    ]));
    bytes.extend(encode_u16s_le(&[1, 8]));
    let aspect = encode_non_square_aspect(&scene.metadata).unwrap_or([1, 1]);
    let [y_density, x_density] =
        aspect.map(|side| PIXELS_PER_METER / usize::from(aspect[1]) * usize::from(side));
    bytes.extend(encode_u32s_le(&[
        0,
        length,
        x_density,
        y_density,
        palette.len(),
        0,
    ]));
    bytes.extend(palette.iter().flat_map(|c| [c.b, c.g, c.r, 0]));
    for row in bitmap.rows().rev() {
        bytes.extend(row);
        bytes.resize(bytes.len() + stride - row.len(), 0);
    }
    bytes.into()
}
