//! Targa pictures.

use super::assemble::{self, reserve_picture};
use super::bytes::ByteReader;
use super::color_space::ColorSpace;
use super::metadata::SourceMetadata;
use super::pixel_aspect::decode_pixel_aspect;
use super::{Reading, bmp, true_color};
use crate::Document;
use crate::color::Levels;
use crate::{Bitmap, Result, Rgba};
use image::codecs::tga::TgaDecoder;

/// The end of the footer of a TGA 2.0 file.
const SIGNATURE: &[u8] = b"TRUEVISION-XFILE.\0";

/// TGA has no signature, so it is detected by plausible header fields or by its optional footer.
pub(super) fn sniff(bytes: &[u8], extension: &str) -> bool {
    let header = bytes.first_chunk::<18>();
    let is_color_mapped = matches!(
        header,
        Some([_, 1, 1 | 9, _, _, _, _, 15 | 16 | 24 | 32, .., 8, 0..64])
    );
    let is_true_color = matches!(
        header,
        Some([
            _,
            0,
            2 | 3 | 10 | 11,
            0,
            0,
            0,
            0,
            ..,
            8 | 15 | 16 | 24 | 32,
            0..64
        ])
    );
    let has_footer = bytes.ends_with(SIGNATURE);
    // A file of exactly 768 bytes is more likely a raw palette.
    extension == "tga" || has_footer || (is_color_mapped || is_true_color) && bytes.len() != 768
}

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let document = read_pixels(bytes, reading)?;
    read_extension_area(bytes)
        .unwrap_or_default()
        .apply(document, reading)
}

/// Reads the pixel aspect and the gamma, if the footer points to an extension area.
fn read_extension_area(bytes: &[u8]) -> Option<SourceMetadata> {
    const ASPECT_OFFSET: usize = 474;
    let &[a, b, c, d, ..] = bytes.strip_suffix(SIGNATURE)?.last_chunk::<8>()?;
    let offset = Some(u32::from_le_bytes([a, b, c, d]) as usize).filter(|&offset| offset > 0)?;
    let fields = bytes
        .get(offset..)?
        .get(ASPECT_OFFSET..)?
        .first_chunk::<8>()?;
    let [width, height, numerator, denominator] =
        [0, 2, 4, 6].map(|i| u32::from(u16::from_le_bytes([fields[i], fields[i + 1]])));
    // Some programs store the reciprocal, as PNG does.
    let gamma = f64::from(numerator.max(denominator)) / f64::from(numerator.min(denominator));
    Some(SourceMetadata {
        color_space: gamma.is_finite().then(|| ColorSpace::from_gamma(gamma)),
        pixel_aspect: decode_pixel_aspect(width, height),
        exif: None,
    })
}

fn read_pixels(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let mut file = ByteReader::little_endian("TGA", bytes);
    let ([id_length, _, image_type], first_entry, entry_count, entry_bits) = (
        file.read_array()?,
        file.read_u16_as_usize()?,
        file.read_u16_as_usize()?,
        file.read_u8()?,
    );
    file.take(4)?;
    let (width, height, [bits_per_pixel, flags]) = (
        file.read_u16_as_usize()?,
        file.read_u16_as_usize()?,
        file.read_array()?,
    );
    if !matches!(
        (image_type, bits_per_pixel, entry_bits),
        (1 | 9, 8, 15 | 16 | 24 | 32)
    ) {
        return true_color::read_with_decoder(
            "TGA",
            TgaDecoder::new(std::io::Cursor::new(bytes)),
            reading,
        );
    }
    let size = reserve_picture(reading, width, height)?;
    file.take(id_length.into())?;
    let entry_size = (entry_bits as usize).div_ceil(8);
    let table = file
        .take_section("the colour map", entry_count * entry_size)?
        .remaining;
    let colors = table.chunks_exact(entry_size).map(|c| match *c {
        [b, g, r] => Rgba::rgb(r, g, b),
        [b, g, r, a] => Rgba::new(r, g, b, a),
        _ => {
            let word = u16::from_le_bytes([c[0], c[1]]);
            [10, 5, 0]
                .map(|shift| Levels::BITS_5.level_value((word >> shift) as u8 & 31))
                .into()
        }
    });
    let mut colors: Vec<_> = colors.collect();
    true_color::ignore_zero_alpha(&mut colors);
    let palette = std::iter::repeat_n(Rgba::BLACK, first_entry)
        .chain(colors)
        .take(256)
        .collect();

    let (mut data, mut pixels) = (file.with_label("the picture"), Vec::new());
    while pixels.len() < size.area() {
        match (image_type == 9)
            .then(|| data.read_u8())
            .transpose()?
            .map(usize::from)
        {
            None => pixels.extend(data.take(size.area())?),
            Some(code @ 0..128) => pixels.extend(data.take(code + 1)?),
            Some(code) => pixels.resize(pixels.len() + code - 127, data.read_u8()?),
        }
    }
    pixels.truncate(size.area());
    let mut bitmap = Bitmap::new(size, pixels)?;
    if flags & 0x10 != 0 {
        bitmap.rows_mut().for_each(<[u8]>::reverse);
    }
    if flags & 0x20 == 0 {
        bmp::flip_vertically(&mut bitmap);
    }
    assemble::build_scene(assemble::create_still_data(bitmap, palette), &[])
}
