//! Binary palettes: RIFF, Adobe's colour tables and swatches, and raw RGB triples.

use super::build_document;
use crate::Document;
use crate::color::{Levels, linear_to_srgb};
use crate::error::{FormatError, ensure};
use crate::format::bytes::{ByteReader, decode_rgb, encode_rgb};
use crate::format::{EncodedOutput, Reading};
use crate::warning::FormatWarning;
use crate::{Result, Rgba};

/// Bytes in a table of 256 colours.
const TABLE_BYTES: usize = 768;
/// The end of an Adobe colour table that has 256 colours and no transparent index.
const FULL_TABLE_TRAILER: [u8; 4] = [1, 0, 255, 255];

pub(in crate::format) fn sniff_riff(bytes: &[u8], _: &str) -> bool {
    bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"PAL ")
}

pub(in crate::format) fn read_riff(bytes: &[u8], _: &mut Reading) -> Result<Document> {
    let mut file = ByteReader::little_endian("RIFF palette", bytes).at_offset(12)?;
    while file.read_array()? != *b"data" {
        let length = file.read_u32_as_usize()?;
        file.take(length.saturating_add(length % 2))?;
    }
    let mut data = file.with_label("the data chunk").at_offset(6)?;
    let count = data.read_u16_as_usize()?;
    let entries = data.take(4 * count)?.as_chunks().0.iter();
    build_document(
        "RIFF palette",
        entries.map(|&[r, g, b, _]| Rgba::rgb(r, g, b)).collect(),
    )
}

pub(in crate::format) fn sniff_act(bytes: &[u8], extension: &str) -> bool {
    extension == "act" || matches!(bytes.get(TABLE_BYTES..), Some([0 | 1, _, 0 | 255, _]))
}

/// The table may be followed by the colour count and the transparent index.
pub(in crate::format) fn read_act(bytes: &[u8], _: &mut Reading) -> Result<Document> {
    let mut file = ByteReader::big_endian("ACT", bytes);
    let mut colors = decode_rgb(file.take_section("the table", TABLE_BYTES)?.remaining);
    if let (Ok(count @ 1..), Ok(transparent_index)) =
        (file.read_u16_as_usize(), file.read_u16_as_usize())
    {
        colors.truncate(count);
        // Several programs write 0 to mean no transparent index, so entry 0 stays opaque.
        if let Some(color) = colors
            .get_mut(transparent_index)
            .filter(|_| transparent_index > 0)
        {
            color.a = 0;
        }
    }
    build_document("ACT", colors)
}

/// Encodes `colors` as 256 RGB triples, padded with black.
fn encode_table(colors: &[Rgba]) -> Result<Vec<u8>> {
    let color_count = colors.len();
    ensure!(
        color_count <= 256,
        FormatError::TooManyColors { color_count }
    );
    let mut bytes = encode_rgb(colors);
    bytes.resize(TABLE_BYTES, 0);
    Ok(bytes)
}

pub(in crate::format) fn write_act(colors: &[Rgba]) -> Result<EncodedOutput> {
    let mut bytes = encode_table(colors)?;
    let transparent_index = colors.iter().position(|color| color.a == 0);
    if transparent_index.is_some() || colors.len() < 256 {
        bytes.extend((colors.len() as u16).to_be_bytes());
        bytes.extend(
            transparent_index
                .map_or(0xffff, |transparent_index| transparent_index as u16)
                .to_be_bytes(),
        );
    }
    // Programs write 0 for no transparent entry, so entry 0 is read back as opaque.
    let warning = (transparent_index == Some(0)).then(|| FormatWarning::TransparencyDropped.into());
    Ok(EncodedOutput::with_warnings(bytes, Vec::from_iter(warning)))
}

pub(in crate::format) fn sniff_raw(bytes: &[u8], extension: &str) -> bool {
    let color_count = bytes.len() / 3;
    let is_short_palette = matches!(extension, "pal" | "col")
        && bytes.len() == 3 * color_count
        && color_count.is_power_of_two();
    bytes.len() == TABLE_BYTES && extension != "act"
        || is_short_palette && bytes.len() < TABLE_BYTES
}

/// The file does not declare its depth. It is read as six-bit if no value exceeds 63.
pub(in crate::format) fn read_raw(bytes: &[u8], _: &mut Reading) -> Result<Document> {
    let is_six_bit = bytes.iter().all(|&byte| byte < 64);
    let expand_to_8_bits = |color: Rgba| {
        color.map(|v| {
            if is_six_bit {
                Levels::BITS_6.level_value(v)
            } else {
                v
            }
        })
    };
    build_document(
        "palette",
        decode_rgb(bytes)
            .into_iter()
            .map(expand_to_8_bits)
            .collect(),
    )
}

/// Writes 768 bytes: the index in `levels` of each channel value. A dark eight-bit palette is marked
/// by white in its last, unused entry, or by [`FULL_TABLE_TRAILER`] if it has no such entry.
pub(in crate::format) fn write_raw(colors: &[Rgba], levels: &Levels) -> Result<EncodedOutput> {
    let mut warnings = Vec::new();
    if colors.iter().any(|&color| levels.snap(color) != color) {
        warnings.push(
            FormatWarning::ColorsRounded {
                bits_per_channel: levels.bits(),
            }
            .into(),
        );
    }
    let mut bytes: Vec<u8> = encode_table(colors)?
        .iter()
        .map(|&value| levels.nearest_level(value))
        .collect();
    // Eight-bit values that are all below 64 would be read as six-bit, four times as bright.
    if levels.bits() == 8 && matches!(bytes.iter().max(), Some(1..64)) {
        if colors.len() < 256 {
            bytes[TABLE_BYTES - 3..].fill(255);
        } else {
            bytes.extend(FULL_TABLE_TRAILER);
        }
    }
    Ok(EncodedOutput::with_warnings(bytes, warnings))
}

pub(in crate::format) fn sniff_swatches(bytes: &[u8], extension: &str) -> bool {
    bytes.starts_with(b"ASEF") || extension == "aco"
}

pub(in crate::format) fn read_swatches(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    const FORMAT: &str = "Adobe swatch";
    let file = ByteReader::big_endian(FORMAT, bytes);
    let swatches = if bytes.starts_with(b"ASEF") {
        read_ase(&file)?
    } else {
        read_aco(file)?
    };
    if swatches
        .iter()
        .any(|swatch| matches!(swatch, Swatch::Cmyk(_)))
    {
        reading
            .warnings
            .push(FormatWarning::CmykApproximated.into());
    }
    build_document(FORMAT, swatches.into_iter().map(Swatch::to_rgba).collect())
}

/// A colour in one of Adobe's models. All but Lab run from 0 to 1.
#[derive(Clone, Copy)]
enum Swatch {
    Rgb([f32; 3]),
    Hsb([f32; 3]),
    Cmyk([f32; 4]),
    Lab([f32; 3]),
}

impl Swatch {
    fn to_rgba(self) -> Rgba {
        let channels = match self {
            Self::Rgb(channels) => channels,
            Self::Cmyk([c, m, y, k]) => [c, m, y].map(|ink| (1.0 - ink) * (1.0 - k)),
            Self::Hsb([h, s, b]) => [5.0, 3.0, 1.0].map(|start: f32| {
                let sector = (start + h * 6.0) % 6.0;
                b - b * s * sector.min(4.0 - sector).clamp(0.0, 1.0)
            }),
            Self::Lab([l, a, b]) => {
                let decode_lab_component = |t: f32| {
                    if t > 6.0 / 29.0 {
                        t * t * t
                    } else {
                        (116.0 * t - 16.0) * 27.0 / 24389.0
                    }
                };
                let fy = (l + 16.0) / 116.0;
                let (x, y, z) = (
                    0.9642 * decode_lab_component(fy + a / 500.0),
                    decode_lab_component(fy),
                    0.8252 * decode_lab_component(fy - b / 200.0),
                );
                // From XYZ under D50, as Adobe's Lab is.
                let matrix = [
                    [3.1339, -1.6169, -0.4906],
                    [-0.9788, 1.9161, 0.0335],
                    [0.0719, -0.2290, 1.4052],
                ];
                return matrix
                    .map(|[i, j, k]| linear_to_srgb((i * x + j * y + k * z).clamp(0.0, 1.0)))
                    .into();
            }
        };
        channels
            .map(|channel| (channel * 255.0).round() as u8)
            .into()
    }
}

/// Reads an Adobe Swatch Exchange (`.ase`) file.
fn read_ase(file: &ByteReader) -> Result<Vec<Swatch>> {
    let (mut file, mut swatches) = (file.at_offset(8)?, Vec::new());
    for number in 1..=file.read_u32()? {
        let (block_type, length) = (file.read_u16()?, file.read_u32_as_usize()?);
        let mut block = file.take_section(format!("block {number}"), length)?;
        if block_type != 1 {
            continue;
        }
        let name_length = block.read_u16_as_usize()?;
        block.take(2 * name_length)?;
        let model: [u8; 4] = block.read_array()?;
        let mut value = || block.read_u32().map(f32::from_bits);
        swatches.push(match &model {
            b"RGB " => Swatch::Rgb([value()?, value()?, value()?]),
            b"Gray" => Swatch::Rgb([value()?; 3]),
            b"CMYK" => Swatch::Cmyk([value()?, value()?, value()?, value()?]),
            b"LAB " => Swatch::Lab([value()? * 100.0, value()?, value()?]),
            _ => return Err(block.make_error("has an unknown colour model")),
        });
    }
    Ok(swatches)
}

/// Reads a Photoshop swatch (`.aco`) file.
fn read_aco(mut file: ByteReader) -> Result<Vec<Swatch>> {
    let (has_names, count) = (file.read_u16()? == 2, file.read_u16_as_usize()?);
    let read_swatch = |number| {
        file = file.with_label(format!("swatch {number}"));
        let (model, words) = (
            file.read_u16()?,
            [
                file.read_u16()?,
                file.read_u16()?,
                file.read_u16()?,
                file.read_u16()?,
            ],
        );
        if has_names {
            let name_length = file.read_u32_as_usize()?;
            file.take(name_length.saturating_mul(2))?;
        }
        let [a, b, c, d] = words.map(|word| word as f32 / 65535.0);
        let read_hundredths = |n: usize| words[n] as i16 as f32 / 100.0;
        Ok(match model {
            0 => Swatch::Rgb([a, b, c]),
            1 => Swatch::Hsb([a, b, c]),
            2 => Swatch::Cmyk([a, b, c, d].map(|inverted_ink| 1.0 - inverted_ink)),
            7 => Swatch::Lab([0, 1, 2].map(read_hundredths)),
            8 => Swatch::Rgb([1.0 - read_hundredths(0) / 100.0; 3]),
            _ => {
                return Err(
                    file.make_error(format!("is in colour book {model}, which has no values"))
                );
            }
        })
    };
    (1..=count).map(read_swatch).collect()
}
