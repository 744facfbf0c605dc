//! PC Paintbrush pictures.

use super::assemble::{self, reserve_picture};
use super::bytes::{ByteReader, decode_rgb, encode_rgb, encode_u16s_le, unpack_pixels};
use super::pixel_aspect::{PixelAspect, decode_pixel_aspect, encode_scene_aspect};
use super::{EncodedOutput, Reading, capabilities};
use crate::Document;
use crate::picture::Metadata;
use crate::scene::{Palette, SceneData};
use crate::{Bitmap, Picture, Result, Rgba, Scene, Size, Target};

/// The byte before a palette of 256 colours.
const PALETTE_MARKER: u8 = 12;
/// A byte with both top bits set holds the repeat count of the next byte.
const RUN_MARKER: u8 = 0xc0;

/// The PC screens whose sizes DOS programs store in place of dots per inch.
const SCREEN_SIZES: [[usize; 2]; 8] = [
    [320, 200],
    [320, 240],
    [640, 200],
    [640, 350],
    [640, 400],
    [640, 480],
    [800, 600],
    [1024, 768],
];

/// Converts the `resolution` fields of a picture of `size`.
fn decode_resolution(resolution @ [x, y]: [usize; 2], size: Size) -> Option<PixelAspect> {
    if SCREEN_SIZES.contains(&resolution) {
        return decode_pixel_aspect(4 * y as u32, 3 * x as u32);
    }
    // Some programs repeat the picture's size here.
    let is_size = x != y && resolution == [size.width(), size.height()];
    decode_pixel_aspect(y as u32, x as u32).filter(|_| !is_size)
}

pub(super) fn sniff(bytes: &[u8], _: &str) -> bool {
    matches!(bytes, [10, 0 | 2..=5, 0 | 1, 1 | 2 | 4 | 8, ..])
}

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let mut file = ByteReader::little_endian("PCX", bytes);
    let mut header = file.take_section("the header", 128)?;
    let [_, version, encoding, bits_per_pixel] = header.read_array()?;
    let [left, top, right, bottom] = [
        header.read_u16_as_usize()?,
        header.read_u16_as_usize()?,
        header.read_u16_as_usize()?,
        header.read_u16_as_usize()?,
    ];
    let size = reserve_picture(
        reading,
        (right + 1).saturating_sub(left),
        (bottom + 1).saturating_sub(top),
    )?;
    let resolution = [header.read_u16_as_usize()?, header.read_u16_as_usize()?];
    let metadata = Metadata {
        pixel_aspect: decode_resolution(resolution, size),
        ..Metadata::default()
    };
    let (table, [_, plane_count], stride) = (
        header.take(48)?,
        header.read_array()?,
        header.read_u16_as_usize()?,
    );
    let (bits_per_pixel, plane_count, palette_type) = (
        bits_per_pixel as usize,
        plane_count as usize,
        header.read_u16_as_usize()?,
    );
    let is_true_color = bits_per_pixel == 8 && matches!(plane_count, 3 | 4);
    if !is_true_color && !(1..=8).contains(&(bits_per_pixel * plane_count))
        || stride * 8 < size.width() * bits_per_pixel
    {
        return Err(header.make_error(format!(
            "declares {plane_count} planes of {bits_per_pixel} bits in rows of {stride} bytes for a picture of {size}"
        )));
    }
    let mut file = file.with_label("the picture");
    let length = stride * plane_count * size.height();
    reading
        .budget
        .reserve_bytes(length.saturating_sub(4 * size.area()))?;
    let data = if encoding == 1 {
        decode_rle(&mut file, length)?
    } else {
        file.take(length)?.to_vec()
    };
    let rows = data.chunks_exact(stride * plane_count);
    if is_true_color {
        let mut picture = Picture::filled(size, Rgba::BLACK);
        for (colors, row) in picture.rows_mut().zip(rows) {
            for (x, color) in colors.iter_mut().enumerate() {
                let alpha = row.get(3 * stride + x).copied().unwrap_or(255);
                *color = Rgba::new(row[x], row[stride + x], row[2 * stride + x], alpha);
            }
        }
        return Ok(assemble::build_frames(picture.into(), metadata));
    }
    let bitmap = if bits_per_pixel == 8 && stride == size.width() {
        Bitmap::new(size, data)?
    } else {
        let (mut bitmap, mut plane_row) = (Bitmap::filled(size, 0), vec![0; size.width()]);
        for (indices, row) in bitmap.rows_mut().zip(rows) {
            for (plane, packed) in row.chunks_exact(stride).enumerate() {
                unpack_pixels(packed, bits_per_pixel, &mut plane_row);
                indices
                    .iter_mut()
                    .zip(&plane_row)
                    .for_each(|(i, p)| *i |= p << (plane * bits_per_pixel));
            }
        }
        bitmap
    };
    let palette = match bits_per_pixel * plane_count {
        depth @ 1..=4 => {
            read_header_palette(table, depth, version, size.width() == 320, palette_type)
        }
        _ => match file.remaining.last_chunk::<769>() {
            Some([PALETTE_MARKER, colors @ ..]) => decode_rgb(colors),
            // A greyscale picture may have no palette.
            _ if file.remaining.is_empty() && palette_type == 2 => {
                (0..=255).map(|v| [v; 3].into()).collect()
            }
            _ => return Err(file.with_label("the palette").make_truncation_error()),
        },
    };
    let data = SceneData {
        metadata,
        ..assemble::create_still_data(bitmap, palette)
    };
    assemble::build_scene(data, &[Target::VGA])
}

fn decode_rle(file: &mut ByteReader, length: usize) -> Result<Vec<u8>> {
    if length > file.remaining.len().saturating_mul(32) {
        return Err(file.make_truncation_error());
    }
    // The 64 spare bytes let every run be a fixed-length write.
    let (mut data, mut offset, mut rest) = (vec![0; length + 64], 0, file.remaining);
    while offset < length {
        let (count, value, tail) = match rest {
            [byte @ ..RUN_MARKER, tail @ ..] => (1, byte, tail),
            [byte, value, tail @ ..] => (byte - RUN_MARKER, value, tail),
            _ => return Err(file.make_truncation_error()),
        };
        data[offset..offset + 16].fill(*value);
        if count > 16 {
            data[offset + 16..offset + 64].fill(*value);
        }
        (offset, rest) = (offset + count as usize, tail);
    }
    file.remaining = rest;
    data.truncate(length);
    Ok(data)
}

/// Returns `entry` of the default 16-colour CGA palette.
fn get_cga_color(entry: u8) -> Rgba {
    let channel = |bit: u8| (entry >> bit & 1) * 0xaa + (entry >> 3) * 0x55;
    Rgba::rgb(
        channel(2),
        if entry == 6 { 0x55 } else { channel(1) },
        channel(0),
    )
}

/// Returns the header's palette, or the hardware default if the header has none.
fn read_header_palette(
    table: &[u8],
    depth: usize,
    version: u8,
    has_cga_width: bool,
    palette_type: usize,
) -> Palette {
    let stored = decode_rgb(&table[..3 << depth]);
    let is_palette_missing = version == 3 || stored.iter().all(|&color| color == stored[0]);
    match depth {
        1 if is_palette_missing => {
            vec![Rgba::BLACK, Rgba::WHITE]
        }
        // A CGA picture stores its background colour and a selector for the three foreground
        // colours.
        2 if has_cga_width && stored[2..] == [Rgba::BLACK; 2] => {
            // Paintbrush 4 and later set `palette_type`, and encode the selector in the second
            // colour.
            let [_, green, blue] = stored[1].channels();
            let inferred_selector =
                u8::from(blue >= green) << 6 | u8::from(green.max(blue) > 200) << 5;
            let selector = if palette_type == 0 {
                table[3]
            } else {
                inferred_selector
            };
            let foreground_entries = match selector >> 6 {
                0 => [2, 4, 6],
                1 => [3, 5, 7],
                _ => [3, 4, 7],
            };
            let adjusted_entries = foreground_entries.map(|entry| entry | selector >> 2 & 8);
            [table[0] >> 4]
                .into_iter()
                .chain(adjusted_entries)
                .map(get_cga_color)
                .collect()
        }
        3 if is_palette_missing => (0..8)
            .map(|i| [2, 1, 0].map(|bit| (i >> bit & 1) * 255).into())
            .collect(),
        _ if is_palette_missing => (0..1 << depth).map(get_cga_color).collect(),
        _ => stored,
    }
}

pub(super) fn write(scene: &Scene) -> EncodedOutput {
    let (bitmap, stride) = (
        scene.bitmap_at(0.0),
        scene.size().width().next_multiple_of(2),
    );
    let [pixel_width, pixel_height] = encode_scene_aspect(scene).map(usize::from);
    // The factor gives about 72 dots an inch, or more if a reader would take those for a size.
    let resolution = (72_usize.div_ceil(pixel_height)..=usize::from(u16::MAX))
        .map(|factor| [factor * pixel_height, factor * pixel_width])
        .find(|&[x, y]| x == y || [x, y] != [bitmap.width(), bitmap.height()])
        .unwrap_or_default();
    let mut bytes = vec![10, 5, 1, 8];
    bytes.extend(encode_u16s_le(&[
        0,
        0,
        bitmap.width() - 1,
        bitmap.height() - 1,
        resolution[0],
        resolution[1],
    ]));
    bytes.resize(65, 0);
    bytes.push(1);
    bytes.extend(encode_u16s_le(&[stride, 1]));
    bytes.resize(128, 0);
    for row in bitmap.rows() {
        for run in row.chunk_by(u8::eq).flat_map(|run| run.chunks(63)) {
            if run.len() > 1 || run[0] >= RUN_MARKER {
                bytes.push(RUN_MARKER + run.len() as u8);
            }
            bytes.push(run[0]);
        }
        bytes.resize(bytes.len() + stride - row.len(), 0);
    }
    bytes.push(PALETTE_MARKER);
    let end = bytes.len() + 768;
    bytes.extend(encode_rgb(capabilities::get_first_palette(scene)));
    bytes.resize(end, 0);
    bytes.into()
}
