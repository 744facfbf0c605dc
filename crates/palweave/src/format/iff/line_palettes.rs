//! Palettes that change from line to line.

use super::chunks::Form;
use super::display::Display;
use crate::color::Levels;
use crate::format::Reading;
use crate::format::bytes::ByteReader;
use crate::format::planar::decode_atari_color;
use crate::{Bitmap, Picture, Result, Rgba};

/// A line, an entry, and the colour that the entry has from that line on.
type PaletteChange = (isize, usize, Rgba);

/// Renders the picture in true colour. Returns `None` if the form has no per-line palette chunk.
pub(super) fn render_line_palettes(
    form: &Form,
    bitmap: &Bitmap,
    stored_palette: &[Rgba],
    display: Display,
    reading: &Reading,
) -> Result<Option<Picture>> {
    let mut changes = if let Some(chunk) = form.find_chunk(*b"PCHG") {
        read_pchg(chunk, reading)?
    } else if let Some(chunk) = form.find_chunk(*b"SHAM") {
        read_line_tables(chunk.at_offset(2)?.remaining, bitmap.height())
    } else if let Some(chunk) = form.find_chunk(*b"CTBL") {
        read_line_tables(chunk.remaining, bitmap.height())
    } else if let Some(chunk) = form.find_chunk(*b"RAST") {
        read_rast(chunk.remaining)
    } else {
        return Ok(None);
    };
    changes.sort_by_key(|change| change.0);
    let mut changes = changes.into_iter().peekable();
    let mut registers = stored_palette.to_vec();
    registers.resize(256, Rgba::BLACK);
    let mut picture = Picture::filled(bitmap.size(), Rgba::BLACK);
    for ((colors, indices), y) in picture.rows_mut().zip(bitmap.rows()).zip(0..) {
        while let Some((_, entry, color)) = changes.next_if(|change| change.0 <= y) {
            if let Some(register) = registers.get_mut(entry) {
                *register = color;
            }
        }
        let palette = display.build_palette(&registers);
        let mut previous_color = palette[0];
        for (color, &index) in colors.iter_mut().zip(indices) {
            previous_color = display.mode.decode_pixel(previous_color, index, &palette);
            *color = previous_color;
        }
    }
    Ok(Some(picture))
}

fn decode_amiga_color(word: u16) -> Rgba {
    Rgba::from([8, 4, 0].map(|shift| (word >> shift & 15) as u8 * 17))
}

fn decode_words(bytes: &[u8]) -> impl Iterator<Item = u16> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u16::from_be_bytes(word))
}

/// Reads `SHAM` or `CTBL`: 16 colours for each line, or for each two lines of an interlaced
/// picture.
fn read_line_tables(bytes: &[u8], height: usize) -> Vec<PaletteChange> {
    let lines_per_table = if bytes.len() / 32 <= height.div_ceil(2) {
        2
    } else {
        1
    };
    let changes = decode_words(bytes).take(16 * height).enumerate();
    changes
        .map(|(i, word)| {
            (
                (i / 16 * lines_per_table) as isize,
                i % 16,
                decode_amiga_color(word),
            )
        })
        .collect()
}

/// Reads NEOchrome Master's records of a line number and 16 colours. Unused records have line 0.
fn read_rast(bytes: &[u8]) -> Vec<PaletteChange> {
    let records = bytes
        .as_chunks::<34>()
        .0
        .iter()
        .take(crate::limits::MAX_SIDE)
        .enumerate();
    let used_records: Vec<_> = records
        .filter(|(i, r)| *i == 0 || r[..2] != [0, 0])
        .map(|r| r.1)
        .collect();
    let is_ste = used_records
        .iter()
        .flat_map(|r| decode_words(&r[2..]))
        .any(|word| word & 0x888 != 0);
    let levels = if is_ste {
        &Levels::BITS_4
    } else {
        &Levels::BITS_3
    };
    let changes = used_records.into_iter().flat_map(|record| {
        let line = u16::from_be_bytes([record[0], record[1]]) as isize;
        decode_words(&record[2..])
            .enumerate()
            .map(move |(entry, word)| (line, entry, decode_atari_color(word, levels)))
    });
    changes.collect()
}

/// Reads `PCHG`: a bit mask of lines, followed by the changes for each line whose bit is set.
fn read_pchg(mut chunk: ByteReader, reading: &Reading) -> Result<Vec<PaletteChange>> {
    let (is_compressed, has_12_bit_colors) = (chunk.read_u16()? != 0, chunk.read_u16()? & 1 != 0);
    let (first_line, line_count) = (
        chunk.read_u16()? as i16 as isize,
        chunk.read_u16_as_usize()?,
    );
    chunk.take(12)?;
    let unpacked;
    let mut data = chunk.clone();
    if is_compressed {
        unpacked = decode_huffman(chunk)?;
        data.remaining = &unpacked;
    }
    reading
        .budget
        .reserve_bytes(data.remaining.len() / 2 * size_of::<PaletteChange>())?;
    let mask = data.take(line_count.div_ceil(32) * 4)?;
    let mut changes = Vec::new();
    for line in (0..line_count).filter(|line| mask[line / 8] << (line % 8) >= 128) {
        let y = first_line + line as isize;
        if has_12_bit_colors {
            for (count, base) in data.read_array::<2>()?.into_iter().zip([0, 16]) {
                let words = decode_words(data.take(2 * count as usize)?);
                changes
                    .extend(words.map(|w| (y, base + (w >> 12) as usize, decode_amiga_color(w))));
            }
        } else {
            for _ in 0..data.read_u16_as_usize()? {
                let (entry, [_, r, b, g]) = (data.read_u16_as_usize()?, data.read_array()?);
                changes.push((y, entry, Rgba::rgb(r, g, b)));
            }
        }
    }
    Ok(changes)
}

/// Decompresses `PCHG` data. The root is the tree's last word. A 1 bit emits a leaf or follows a
/// negative offset, and a 0 bit moves to the previous word.
fn decode_huffman(mut chunk: ByteReader) -> Result<Vec<u8>> {
    let (tree_length, length) = (chunk.read_u32_as_usize()?, chunk.read_u32_as_usize()?);
    let tree: Vec<i16> = decode_words(chunk.take(tree_length)?)
        .map(|w| w as i16)
        .collect();
    let get_node = |node_index: usize| {
        tree.get(node_index)
            .copied()
            .ok_or_else(|| chunk.make_error("has a broken tree"))
    };
    let mut bits = chunk
        .remaining
        .iter()
        .flat_map(|byte| (0..8).map(move |n| byte << n >= 128));
    let root = tree.len().wrapping_sub(1);
    let (mut data, mut node_index) = (Vec::new(), root);
    while data.len() < length {
        let is_bit_set = bits.next().ok_or_else(|| chunk.make_truncation_error())?;
        node_index = node_index.wrapping_sub(usize::from(!is_bit_set));
        let word = get_node(node_index)?;
        if word >= 0 && (is_bit_set || word & 0x100 != 0) {
            data.push(word as u8);
            node_index = root;
        } else if is_bit_set {
            node_index = node_index.wrapping_add_signed(word as isize / 2);
        }
    }
    Ok(data)
}
