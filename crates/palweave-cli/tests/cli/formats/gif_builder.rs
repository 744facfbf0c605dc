//! GIF files assembled from the specification, without palweave's encoder.

use palweave::{Bitmap, Rgba};

pub const DISPOSE_KEEP: u8 = 1;
pub const DISPOSE_CLEAR: u8 = 2;
pub const DISPOSE_RESTORE: u8 = 3;
/// The index that every frame declares as transparent.
pub const TRANSPARENT_INDEX: u8 = 255;

fn encode_words(words: &[usize]) -> Vec<u8> {
    (words.iter())
        .flat_map(|&word| (word as u16).to_le_bytes())
        .collect()
}

/// Splits `data` into sub-blocks, and appends their terminator.
pub fn encode_sub_blocks(data: &[u8]) -> Vec<u8> {
    let blocks = data.chunks(255).map(|b| [&[b.len() as u8], b].concat());
    blocks.flatten().chain([0]).collect()
}

/// The header of a file without a global colour table.
pub fn encode_header(width: usize, height: usize) -> Vec<u8> {
    [b"GIF89a", &encode_words(&[width, height])[..], &[0; 3]].concat()
}

pub fn encode_loop_extension(repeat_count: u8) -> Vec<u8> {
    [&b"!\xff\x0bNETSCAPE2.0\x03\x01"[..], &[repeat_count, 0, 0]].concat()
}

/// Encodes `indices` as 9-bit literal codes, with a clear code before the code size would grow.
fn encode_literals(indices: &[u8]) -> Vec<u8> {
    let runs = indices.chunks(250);
    let codes = runs.flat_map(|run| [256].into_iter().chain(run.iter().map(|&i| u32::from(i))));
    let (mut bytes, mut bits, mut bit_count) = (Vec::new(), 0, 0);
    for code in codes.chain([257]) {
        (bits, bit_count) = (bits | code << bit_count, bit_count + 9);
        while bit_count >= 8 {
            bytes.push(bits as u8);
            (bits, bit_count) = (bits >> 8, bit_count - 8);
        }
    }
    bytes.push(bits as u8);
    bytes
}

/// A frame of 100 ms with a local table. The descriptor's flags are at offset 17.
pub fn encode_frame(
    [left, top]: [usize; 2],
    bitmap: &Bitmap,
    palette: &[Rgba],
    disposal: u8,
) -> Vec<u8> {
    let mut table: Vec<u8> = palette.iter().flat_map(|color| color.channels()).collect();
    table.resize(768, 0);
    [
        &[
            b'!',
            0xf9,
            4,
            disposal << 2 | 1,
            10,
            0,
            TRANSPARENT_INDEX,
            0,
            b',',
        ][..],
        &encode_words(&[left, top, bitmap.width(), bitmap.height()]),
        &[0x87],
        &table,
        &[8],
        &encode_sub_blocks(&encode_literals(bitmap.pixels())),
    ]
    .concat()
}
