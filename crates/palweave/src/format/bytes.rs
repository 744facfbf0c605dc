//! A bounds-checked binary reader whose errors name the section at fault, and byte conversions.

use crate::{Error, Picture, Result, Rgba};
use std::borrow::Cow;
use std::fmt::Display;

/// A cursor over the unread bytes of one section of a file.
#[derive(Clone, Debug)]
pub(super) struct ByteReader<'a> {
    pub remaining: &'a [u8],
    format: &'static str,
    label: Cow<'static, str>,
    is_big_endian: bool,
}

impl<'a> ByteReader<'a> {
    /// Creates a reader of big-endian data. `format` names the file format in errors.
    pub fn big_endian(format: &'static str, remaining: &'a [u8]) -> Self {
        Self {
            remaining,
            format,
            label: "the header".into(),
            is_big_endian: true,
        }
    }

    /// Creates a reader of little-endian data.
    pub fn little_endian(format: &'static str, remaining: &'a [u8]) -> Self {
        Self {
            is_big_endian: false,
            ..Self::big_endian(format, remaining)
        }
    }

    /// Returns a reader of the same bytes whose errors name `label`.
    pub fn with_label(&self, label: impl Into<Cow<'static, str>>) -> Self {
        Self {
            label: label.into(),
            ..*self
        }
    }

    /// Returns a reader that starts `offset` bytes further on.
    pub fn at_offset(&self, offset: usize) -> Result<Self> {
        let mut reader = self.clone();
        reader.take(offset)?;
        Ok(reader)
    }

    /// Consumes `length` bytes and returns a reader of them whose errors name `label`.
    pub fn take_section(
        &mut self,
        label: impl Into<Cow<'static, str>>,
        length: usize,
    ) -> Result<Self> {
        let mut section = self.with_label(label);
        let remaining_length = self.remaining.len();
        let make_error = || {
            section.make_error(format!(
                "needs {length} bytes but only {remaining_length} are left"
            ))
        };
        section.remaining = self.remaining.split_off(..length).ok_or_else(make_error)?;
        Ok(section)
    }

    /// Returns an [`Error::Damaged`] whose cause is this section's label followed by `problem`.
    pub fn make_error(&self, problem: impl Display) -> Error {
        Error::damaged(self.format, format!("{} {problem}", self.label))
    }

    /// Returns the error for data that ends early.
    #[cold]
    pub fn make_truncation_error(&self) -> Error {
        self.make_error("is truncated")
    }

    /// Returns the error for data that addresses pixels outside the picture.
    #[cold]
    pub fn make_bounds_error(&self) -> Error {
        self.make_error("draws outside the picture")
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.remaining
            .split_off(..length)
            .ok_or_else(|| self.make_truncation_error())
    }

    #[inline]
    pub fn read_array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (first, tail) = self
            .remaining
            .split_first_chunk()
            .ok_or_else(|| self.make_truncation_error())?;
        self.remaining = tail;
        Ok(*first)
    }

    #[inline]
    pub fn read_u8(&mut self) -> Result<u8> {
        Ok(self.read_array::<1>()?[0])
    }

    pub fn read_u16(&mut self) -> Result<u16> {
        let word = u16::from_le_bytes(self.read_array()?);
        Ok(if self.is_big_endian {
            word.swap_bytes()
        } else {
            word
        })
    }

    pub fn read_u32(&mut self) -> Result<u32> {
        let long = u32::from_le_bytes(self.read_array()?);
        Ok(if self.is_big_endian {
            long.swap_bytes()
        } else {
            long
        })
    }

    /// Reads a 16-bit count or offset.
    pub fn read_u16_as_usize(&mut self) -> Result<usize> {
        self.read_u16().map(usize::from)
    }

    /// Reads a 32-bit count or offset.
    pub fn read_u32_as_usize(&mut self) -> Result<usize> {
        self.read_u32().map(|long| long as usize)
    }
}

/// Decodes RGB byte triples as opaque colours.
pub(super) fn decode_rgb(bytes: &[u8]) -> Vec<Rgba> {
    bytes.as_chunks().0.iter().map(|&c| Rgba::from(c)).collect()
}

/// Encodes `colors` as RGB byte triples.
pub(super) fn encode_rgb(colors: &[Rgba]) -> Vec<u8> {
    colors.iter().flat_map(|color| color.channels()).collect()
}

/// Encodes `values` as little-endian 16-bit integers.
pub(super) fn encode_u16s_le(values: &[usize]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|&v| (v as u16).to_le_bytes())
        .collect()
}

/// Encodes `values` as little-endian 32-bit integers.
pub(super) fn encode_u32s_le(values: &[usize]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|&v| (v as u32).to_le_bytes())
        .collect()
}

/// Fills `row` from packed pixels of 1, 2, 4 or 8 bits, most significant bits first.
pub(super) fn unpack_pixels(packed: &[u8], bits_per_pixel: usize, row: &mut [u8]) {
    if bits_per_pixel == 8 {
        return row.copy_from_slice(&packed[..row.len()]);
    }
    for (pixels, &byte) in row.chunks_mut(8 / bits_per_pixel).zip(packed) {
        for (position, pixel) in pixels.iter_mut().enumerate() {
            *pixel = byte << (position * bits_per_pixel) >> (8 - bits_per_pixel);
        }
    }
}

/// Decodes text in the encoding of its byte-order mark, or as UTF-8 if it has none.
pub(super) fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Decodes the first 1,024 bytes for format detection, without leading whitespace.
pub(super) fn decode_text_prefix(bytes: &[u8]) -> String {
    decode_text(&bytes[..bytes.len().min(1024)])
        .trim_start()
        .into()
}

/// Decodes JSON text and rewrites `3.0` as `3`, since some languages write integers as floats.
pub(super) fn decode_json_text(bytes: &[u8]) -> String {
    let text = decode_text(bytes);
    let (mut normalized, mut remaining) = (String::with_capacity(text.len()), &text[..]);
    let mut is_in_string = false;
    while let Some(index) = remaining.find(['"', '\\', '.']) {
        let (before, tail) = remaining.split_at(index);
        let (length, replacement) = match tail.as_bytes() {
            [b'\\', b'"' | b'\\', ..] => (2, None),
            // Padding with spaces preserves the column numbers in parse errors.
            [b'.', b'0', b',' | b']' | b'}' | b' ' | b'\r' | b'\n', ..] if !is_in_string => {
                (2, Some("  "))
            }
            _ => (1, None),
        };
        is_in_string ^= tail.starts_with('"');
        normalized.extend([before, replacement.unwrap_or(&tail[..length])]);
        remaining = &tail[length..];
    }
    normalized + remaining
}

impl Picture {
    /// Returns the RGBA bytes of every pixel, top row first.
    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self.pixels())
    }

    /// Returns the RGBA bytes of every pixel, mutably.
    pub fn as_bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(self.pixels_mut())
    }
}
