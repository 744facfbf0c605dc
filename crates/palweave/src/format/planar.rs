//! Bitplane conversion, `ByteRun1` compression and Atari colour words.

use crate::color::Levels;
use crate::{Bitmap, Rgba, Size};

/// The order in which the bytes of several planes are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Each plane is contiguous.
    Separate,
    /// Planes are interleaved by row, as in an ILBM.
    LineInterleaved,
    /// Planes are interleaved by 16-bit word, as in Atari screen memory.
    WordInterleaved,
}

/// Bytes in one row of one plane, which is padded to a 16-bit word.
pub(crate) fn get_row_byte_count(width: usize) -> usize {
    width.div_ceil(16) * 2
}

impl Layout {
    /// Returns the offset of byte `column` of row `y` in plane 0, and the stride between planes.
    pub fn locate_byte(
        self,
        size: Size,
        plane_count: usize,
        y: usize,
        column: usize,
    ) -> (usize, usize) {
        let row_length = get_row_byte_count(size.width());
        match self {
            Self::Separate => (y * row_length + column, row_length * size.height()),
            Self::LineInterleaved => (y * row_length * plane_count + column, row_length),
            Self::WordInterleaved => (
                (y * row_length + (column & !1)) * plane_count + (column & 1),
                2,
            ),
        }
    }
}

/// Transposes 8x8 bits, so that eight pixels become a byte of each plane, and back.
fn transpose_bits(mut bits: u64) -> u64 {
    for (shift, mask) in [
        (7, 0x00aa_00aa_00aa_00aa),
        (14, 0x0000_cccc_0000_cccc),
        (28, 0x0000_0000_f0f0_f0f0),
    ] {
        let swapped = (bits ^ bits >> shift) & mask;
        bits ^= swapped | swapped << shift;
    }
    bits
}

/// Converts the low `plane_count` bits (1 to 8) of each pixel to bitplanes: plane 0 first, and the
/// leftmost pixel in the most significant bit.
pub(crate) fn to_planes(bitmap: &Bitmap, plane_count: usize, layout: Layout) -> Vec<u8> {
    let mut data = vec![0; get_row_byte_count(bitmap.width()) * bitmap.height() * plane_count];
    for (y, row) in bitmap.rows().enumerate() {
        let (groups, rest) = row.as_chunks::<8>();
        let last = (!rest.is_empty()).then(|| std::array::from_fn(|i| *rest.get(i).unwrap_or(&0)));
        for (column, pixels) in groups.iter().copied().chain(last).enumerate() {
            let (offset, stride) = layout.locate_byte(bitmap.size(), plane_count, y, column);
            let bytes = transpose_bits(u64::from_be_bytes(pixels)).to_le_bytes();
            for (plane, &byte) in bytes[..plane_count].iter().enumerate() {
                data[offset + plane * stride] = byte;
            }
        }
    }
    data
}

/// The reverse of [`to_planes`]. `data` must hold every row of every plane.
pub(crate) fn from_planes(data: &[u8], size: Size, plane_count: usize, layout: Layout) -> Bitmap {
    select_planes(data, size, plane_count, layout, 0..plane_count)
}

/// Extracts up to eight `selected_planes` of the `plane_count` in `data`, as the low bits of each
/// pixel.
pub(crate) fn select_planes(
    data: &[u8],
    size: Size,
    plane_count: usize,
    layout: Layout,
    selected_planes: std::ops::Range<usize>,
) -> Bitmap {
    let mut bitmap = Bitmap::filled(size, 0);
    for (y, row) in bitmap.rows_mut().enumerate() {
        let read_eight_pixels = |column: usize| {
            let (offset, stride) = layout.locate_byte(size, plane_count, y, column);
            let append_plane_byte = |bits, plane| bits << 8 | data[offset + plane * stride] as u64;
            transpose_bits(selected_planes.clone().rev().fold(0, append_plane_byte)).to_be_bytes()
        };
        let (groups, rest) = row.as_chunks_mut::<8>();
        for (column, pixels) in groups.iter_mut().enumerate() {
            *pixels = read_eight_pixels(column);
        }
        if !rest.is_empty() {
            rest.copy_from_slice(&read_eight_pixels(groups.len())[..rest.len()]);
        }
    }
    bitmap
}

/// Compresses each `row_length` bytes of `data` separately with `ByteRun1`, also known as
/// `PackBits`.
pub(crate) fn pack_runs(data: &[u8], row_length: usize) -> Vec<u8> {
    let mut packed = Vec::with_capacity(data.len() / 2);
    for mut rest in data.chunks(row_length) {
        while let [first, ..] = *rest {
            let window = &rest[..rest.len().min(128)];
            let mut count = window.iter().take_while(|&&byte| byte == first).count();
            if count > 1 {
                packed.extend([(257 - count) as u8, first]);
            } else {
                // A pair inside a literal is no shorter as a run.
                let run = window.windows(3).position(|w| w[0] == w[1] && w[1] == w[2]);
                count = run.unwrap_or(window.len());
                packed.push(count as u8 - 1);
                packed.extend(&window[..count]);
            }
            rest = &rest[count..];
        }
    }
    packed
}

/// Decompresses `length` bytes and advances `packed` past them. Returns `None` if `packed` ends
/// first.
pub(crate) fn unpack_runs(packed: &mut &[u8], length: usize) -> Option<Vec<u8>> {
    if length > packed.len().saturating_mul(64) {
        return None;
    }
    let mut data = Vec::with_capacity(length + 128);
    while data.len() < length {
        match *packed.split_off_first()? as usize {
            128 => {}
            code @ 0..128 => data.extend(packed.split_off(..=code)?),
            code => data.resize(data.len() + 257 - code, *packed.split_off_first()?),
        }
    }
    data.truncate(length);
    Some(data)
}

/// Decodes an Atari colour word with the ST's or the STE's `levels`.
pub(crate) fn decode_atari_color(word: u16, levels: &Levels) -> Rgba {
    Rgba::from([8, 4, 0].map(|shift| {
        let nibble = (word >> shift) as u8 & 15;
        levels.level_value(match levels.bits() {
            4 => (nibble & 7) << 1 | nibble >> 3,
            _ => nibble & 7,
        })
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_layout_matches_a_bitwise_reference() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (width, plane_count) in [(1, 1), (16, 4), (37, 5), (40, 8)] {
            let size = Size::new_unchecked(width, 3);
            let bitmap = Bitmap::from_fn(size, |_, _| rng.u8(..) >> (8 - plane_count));
            let row = get_row_byte_count(width);
            for layout in [
                Layout::Separate,
                Layout::LineInterleaved,
                Layout::WordInterleaved,
            ] {
                let mut expected = vec![0; row * 3 * plane_count];
                for (i, pixel) in bitmap.pixels().iter().enumerate() {
                    let (x, y) = (i % width, i / width);
                    for plane in 0..plane_count {
                        let offset = match layout {
                            Layout::Separate => (plane * 3 + y) * row + x / 8,
                            Layout::LineInterleaved => (y * plane_count + plane) * row + x / 8,
                            Layout::WordInterleaved => {
                                y * row * plane_count
                                    + (x / 16 * plane_count + plane) * 2
                                    + x / 8 % 2
                            }
                        };
                        expected[offset] |= (pixel >> plane & 1) << (7 - x % 8);
                    }
                }
                assert_eq!(to_planes(&bitmap, plane_count, layout), expected);
                assert_eq!(from_planes(&expected, size, plane_count, layout), bitmap);
            }
        }
    }

    #[test]
    fn run_length_encoding_round_trips_within_rows() {
        assert_eq!(
            pack_runs(&[1, 2, 2, 7, 7, 7, 7, 7], 6),
            [2, 1, 2, 2, 254, 7, 255, 7]
        );
        let mut rng = fastrand::Rng::with_seed(2);
        for value_count in [1, 2, 200] {
            let data: Vec<u8> = (0..900).map(|_| rng.u8(..value_count)).collect();
            let packed = pack_runs(&data, 300);
            assert_eq!(unpack_runs(&mut &packed[..], 900), Some(data));
            assert_eq!(unpack_runs(&mut &packed[..packed.len() - 1], 900), None);
        }
    }

    #[test]
    fn ste_extra_bit_is_least_significant() {
        let color = Rgba::rgb(0x11, 0xee, 0xff);
        assert_eq!(crate::Target::STE.encode_color(color), 0x87f);
        assert_eq!(decode_atari_color(0xf87f, &Levels::BITS_4), color);
        assert_eq!(crate::Target::ST.encode_color(Rgba::WHITE), 0x777);
        assert_eq!(decode_atari_color(0x777, &Levels::BITS_3), Rgba::WHITE);
    }
}
