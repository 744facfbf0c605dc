//! Autodesk Animator's FLI and FLC animations.

use super::animation_builder::AnimationBuilder;
use super::animation_source::AnimationSource;
use super::assemble::reserve_picture;
use super::bytes::{ByteReader, decode_rgb, encode_rgb, encode_u16s_le, encode_u32s_le};
use super::output::SizeLimit;
use super::pixel_aspect::{decode_pixel_aspect, encode_scene_aspect};
use super::planar::pack_runs;
use super::{EncodedOutput, Reading, WriteOptions};
use crate::Document;
use crate::animation::FrameSequence;
use crate::color::Levels;
use crate::error::FormatError;
use crate::scene::{Palette, Repeat};
use crate::{Bitmap, Rect, Result, Rgba, Scene, Target, limits};

const MAGIC_FLI: usize = 0xaf11;
const MAGIC_FLC: usize = 0xaf12;
pub(super) const CHUNK_FRAME: usize = 0xf1fa;

pub(super) const CHUNK_COLORS_8_BIT: usize = 4;
const CHUNK_WORD_DELTA: usize = 7;
const CHUNK_COLORS_6_BIT: usize = 11;
const CHUNK_BYTE_DELTA: usize = 12;
const CHUNK_BLACK: usize = 13;
const CHUNK_BYTE_RUNS: usize = 15;
const CHUNK_COPY: usize = 16;

pub(super) fn sniff(bytes: &[u8], _: &str) -> bool {
    matches!(bytes.get(4..6), Some([0x11 | 0x12, 0xaf]))
}

/// Reads the next chunk's type and contents. Aseprite files use the same chunk layout.
pub(super) fn read_chunk<'a>(
    reader: &mut ByteReader<'a>,
    frame_index: usize,
) -> Result<(usize, ByteReader<'a>)> {
    let (length, chunk_type) = (reader.read_u32_as_usize()?, reader.read_u16_as_usize()?);
    let label = format!("chunk {chunk_type:#x} of frame {}", frame_index + 1);
    // The length of the last chunk often includes a pad byte that is missing.
    let length = length.saturating_sub(6);
    let length = length - usize::from(length == reader.remaining.len() + 1);
    Ok((chunk_type, reader.take_section(label, length)?))
}

/// Updates `palette` from packets that each hold a skip count and a run of colours.
pub(super) fn read_colors(
    mut data: ByteReader,
    palette: &mut Palette,
    is_six_bit: bool,
) -> Result<()> {
    let mut entry = 0;
    for _ in 0..data.read_u16_as_usize()? {
        let [skip, count] = data.read_array()?;
        let count = if count == 0 { 256 } else { count as usize };
        entry += skip as usize;
        for color in decode_rgb(data.take(3 * count)?) {
            if entry < 256 {
                palette.resize(palette.len().max(entry + 1), Rgba::BLACK);
                palette[entry] = color.map(|v| {
                    if is_six_bit {
                        Levels::BITS_6.level_value(v & 63)
                    } else {
                        v
                    }
                });
            }
            entry += 1;
        }
    }
    Ok(())
}

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let mut file = ByteReader::little_endian("FLIC", bytes);
    let mut header = file.take_section("the header", 128)?.at_offset(4)?;
    let (magic, frame_count) = (header.read_u16_as_usize()?, header.read_u16_as_usize()?);
    let size = reserve_picture(
        reading,
        header.read_u16_as_usize()?,
        header.read_u16_as_usize()?,
    )?;
    let (bits_per_pixel, _, speed) = (
        header.read_u16_as_usize()?,
        header.read_u16_as_usize()?,
        header.read_u32()?,
    );
    if !matches!(bits_per_pixel, 0 | 8) {
        return Err(FormatError::UnsupportedFlicDepth { bits_per_pixel }.into());
    }
    let default_duration = match (magic, speed) {
        (MAGIC_FLI, _) => (speed as u16).max(1) as f64 / 70.0,
        (_, 0) => 1.0 / 70.0,
        _ => speed.min(60_000) as f64 / 1000.0,
    };
    let (mut builder, mut bitmap, mut palette) = (
        AnimationBuilder::new(reading),
        Bitmap::filled(size, 0),
        Vec::new(),
    );
    builder.expect_frames(size, frame_count)?;
    if magic == MAGIC_FLC {
        // The header counts the pixels across and down a square.
        let mut aspect = header.at_offset(18)?;
        let (across, down) = (aspect.read_u16()?, aspect.read_u16()?);
        builder.metadata.pixel_aspect = decode_pixel_aspect(down.into(), across.into());
    }
    // The extra frame after `frame_count` is the delta back to the first frame, and is not read.
    let mut frame_index = 0;
    while frame_index < frame_count {
        file = file.with_label(format!("frame {}", frame_index + 1));
        let (chunk_type, mut frame) = read_chunk(&mut file, frame_index)?;
        if chunk_type != CHUNK_FRAME {
            continue;
        }
        let (chunk_count, milliseconds, mut is_bitmap_unchanged) =
            (frame.read_u16_as_usize()?, frame.read_u16_as_usize()?, true);
        frame.take(6)?;
        for _ in 0..chunk_count {
            let (chunk_type, mut data) = read_chunk(&mut frame, frame_index)?;
            let has_pixels = matches!(
                chunk_type,
                CHUNK_WORD_DELTA | CHUNK_BYTE_DELTA | CHUNK_BLACK | CHUNK_BYTE_RUNS | CHUNK_COPY
            );
            // The time for one pixel chunk a frame is already bounded. Further ones are charged
            // here.
            reading
                .budget
                .reserve_bytes(usize::from(has_pixels && !is_bitmap_unchanged) * size.area())?;
            is_bitmap_unchanged &= !has_pixels;
            match chunk_type {
                CHUNK_COLORS_8_BIT | CHUNK_COLORS_6_BIT => {
                    read_colors(data, &mut palette, chunk_type == CHUNK_COLORS_6_BIT)?;
                }
                CHUNK_WORD_DELTA => decode_word_delta(data, &mut bitmap)?,
                CHUNK_BYTE_DELTA => decode_byte_delta(data, &mut bitmap)?,
                CHUNK_BLACK => bitmap.pixels_mut().fill(0),
                CHUNK_BYTE_RUNS => decode_byte_runs(data, &mut bitmap)?,
                CHUNK_COPY => {
                    let stride = (data.remaining.len() / size.height()).max(size.width());
                    for row in bitmap.rows_mut() {
                        row.copy_from_slice(&data.take(stride)?[..size.width()]);
                    }
                }
                _ => {}
            }
        }
        let frame_duration =
            (magic == MAGIC_FLC && milliseconds > 0).then(|| milliseconds as f64 / 1000.0);
        builder.push(
            &bitmap,
            is_bitmap_unchanged,
            &palette,
            frame_duration.unwrap_or(default_duration),
        )?;
        frame_index += 1;
    }
    builder.finish(Repeat::Loop, Vec::new(), &[Target::VGA])
}

/// Copies `count` units of `N` bytes to the start of `row`, or repeats one unit if `count` is
/// negative. Returns the remainder of `row`.
#[inline]
fn decode_packet<'a, const N: usize>(
    data: &mut ByteReader,
    row: &'a mut [u8],
    count: isize,
) -> Result<&'a mut [u8]> {
    let length = count.unsigned_abs() * N;
    // In a row of odd width, the last word extends one byte past the end.
    let visible_length = length - usize::from(N == 2 && length == row.len() + 1);
    let (pixels, rest) = row
        .split_at_mut_checked(visible_length)
        .ok_or_else(|| data.make_bounds_error())?;
    if count >= 0 {
        pixels.copy_from_slice(&data.take(length)?[..visible_length]);
    } else if N == 1 {
        pixels.fill(data.read_u8()?);
    } else {
        let unit = data.read_array::<N>()?;
        pixels
            .iter_mut()
            .enumerate()
            .for_each(|(i, pixel)| *pixel = unit[i % N]);
    }
    Ok(rest)
}

fn decode_packets<const N: usize>(
    data: &mut ByteReader,
    mut row: &mut [u8],
    count: usize,
) -> Result<()> {
    for _ in 0..count {
        let [skip, count] = data.read_array()?;
        row.split_off_mut(..skip as usize)
            .ok_or_else(|| data.make_bounds_error())?;
        row = decode_packet::<N>(data, row, count as i8 as isize)?;
    }
    Ok(())
}

fn decode_byte_runs(mut data: ByteReader, bitmap: &mut Bitmap) -> Result<()> {
    for mut row in bitmap.rows_mut() {
        data.read_u8()?;
        while !row.is_empty() {
            let count = data.read_u8()? as i8 as isize;
            row = decode_packet::<1>(&mut data, row, -count)?;
        }
    }
    Ok(())
}

fn decode_byte_delta(mut data: ByteReader, bitmap: &mut Bitmap) -> Result<()> {
    let mut rows = bitmap.rows_mut().skip(data.read_u16_as_usize()?);
    for _ in 0..data.read_u16_as_usize()? {
        let (row, count) = (
            rows.next().ok_or_else(|| data.make_bounds_error())?,
            data.read_u8()?,
        );
        decode_packets::<1>(&mut data, row, count.into())?;
    }
    Ok(())
}

fn decode_word_delta(mut data: ByteReader, bitmap: &mut Bitmap) -> Result<()> {
    let (mut y, mut line_count) = (0, data.read_u16_as_usize()?);
    while line_count > 0 {
        let word = data.read_u16_as_usize()?;
        if y >= bitmap.height() {
            return Err(data.make_bounds_error());
        }
        let row = bitmap.row_mut(y);
        match word >> 14 {
            3 => y += 0x10000 - word,
            2 => row[row.len() - 1] = word as u8,
            _ => {
                decode_packets::<2>(&mut data, row, word)?;
                (y, line_count) = (y + 1, line_count - 1);
            }
        }
    }
    Ok(())
}

/// Encodes a chunk of type `chunk_type`, padded to an even length.
pub(super) fn encode_chunk(chunk_type: usize, data: &[u8]) -> Vec<u8> {
    let length = (6 + data.len()).next_multiple_of(2);
    let mut bytes = [
        &encode_u32s_le(&[length]),
        &encode_u16s_le(&[chunk_type]),
        data,
    ]
    .concat();
    bytes.resize(length, 0);
    bytes
}

/// Encodes a frame of `chunks`. If `milliseconds` is 0, the header's duration applies.
pub(super) fn encode_frame(chunks: &[Vec<u8>], milliseconds: usize) -> Vec<u8> {
    let header = encode_u16s_le(&[chunks.len(), milliseconds, 0, 0, 0]);
    encode_chunk(CHUNK_FRAME, &[header, chunks.concat()].concat())
}

/// Encodes the chunk that changes the `old` palette to the `new`; `None` if they are equal.
fn encode_color_delta(old: &[Rgba], new: &[Rgba]) -> Option<Vec<u8>> {
    let is_changed = |i: &usize| old.get(*i) != new.get(*i);
    let changed: Vec<usize> = (0..new.len()).filter(is_changed).collect();
    let runs: Vec<_> = changed.chunk_by(|a, b| a + 1 == *b).collect();
    let (mut data, mut next_entry) = (encode_u16s_le(&[runs.len()]), 0);
    for run in &runs {
        data.extend([(run[0] - next_entry) as u8, run.len() as u8]);
        next_entry = run[0] + run.len();
        data.extend(encode_rgb(&new[run[0]..next_entry]));
    }
    (!runs.is_empty()).then(|| encode_chunk(CHUNK_COLORS_8_BIT, &data))
}

/// Splits `row` into packets of a count (negative for a run) and data bytes.
fn encode_row_packets(row: &[u8]) -> Vec<(i8, Vec<u8>)> {
    // The count is a signed byte that is also negated, so a packet holds at most 127 pixels.
    let packed = pack_runs(row, 127);
    let (mut rest, mut packets) = (&packed[..], Vec::new());
    while let Some(&code) = rest.split_off_first() {
        let count = if code < 128 {
            code as i8 + 1
        } else {
            code as i8 - 1
        };
        let bytes = rest.split_off(..count.max(1) as usize).unwrap_or_default();
        packets.push((count, bytes.to_vec()));
    }
    packets
}

fn encode_byte_runs(bitmap: &Bitmap) -> Vec<u8> {
    let mut data = Vec::new();
    for packets in bitmap.rows().map(encode_row_packets) {
        data.push(packets.len() as u8);
        for (count, bytes) in packets {
            data.push(-count as u8);
            data.extend(bytes);
        }
    }
    encode_chunk(CHUNK_BYTE_RUNS, &data)
}

/// Encodes the changed pixels of each row. Returns `None` if a row needs more than 255 packets.
fn encode_byte_delta(old: &Bitmap, new: &Bitmap, rect: Rect) -> Option<Vec<u8>> {
    let mut data = encode_u16s_le(&[rect.top, rect.size.height()]);
    for y in rect.top..rect.top + rect.size.height() {
        let pairs = || old.row(y).iter().zip(new.row(y));
        let start = pairs().position(|(a, b)| a != b).unwrap_or(0);
        let end = pairs()
            .rposition(|(a, b)| a != b)
            .map_or(0, |last| last + 1);
        // A skip count is one byte, so a longer skip is split by rewriting one unchanged pixel.
        let long_skips = (1..=start / 256).map(|n| (255, (1, vec![new.row(y)[n * 256 - 1]])));
        let skips = [(start % 256) as u8]
            .into_iter()
            .chain(std::iter::repeat(0));
        let packets: Vec<_> = long_skips
            .chain(skips.zip(encode_row_packets(&new.row(y)[start..end])))
            .collect();
        data.push(u8::try_from(packets.len()).ok()?);
        for (skip, (count, bytes)) in packets {
            data.extend([skip, count as u8]);
            data.extend(bytes);
        }
    }
    Some(encode_chunk(CHUNK_BYTE_DELTA, &data))
}

/// Returns the file's frame period in milliseconds: the longest that divides every frame's
/// duration.
fn choose_frame_period(sequence: &FrameSequence) -> usize {
    let durations = || {
        sequence
            .frames
            .iter()
            .map(|sampled_frame| sampled_frame.duration * 1000.0)
    };
    let min_period = (durations().sum::<f64>() / (limits::MAX_FRAMES - 96) as f64)
        .ceil()
        .max(10.0);
    let min_duration = durations().fold(f64::MAX, f64::min);
    let divides_all = |period: &f64| {
        durations().all(|milliseconds| {
            (milliseconds - (milliseconds / period).round() * period).abs() < 0.5
        })
    };
    // ffmpeg does not recognise a file whose frames last over two seconds.
    let candidates = ((min_duration / 2000.0).ceil().max(1.0) as usize..)
        .map(|n| min_duration / n as f64)
        .take_while(|&period| period >= min_period);
    candidates
        .into_iter()
        .find(divides_all)
        .unwrap_or(min_period)
        .round() as usize
}

/// Writes the first frame whole, and each later frame as colour and pixel deltas.
pub(super) fn write(scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
    let sequence = FrameSequence::new(scene, options.fps.unwrap_or(50.0).min(100.0))?;
    let size_limit = SizeLimit::default();
    let frame_period = choose_frame_period(&sequence);
    let timed_frames = AnimationSource::FrameSequence(Box::new(sequence.clone()))
        .resample(1000.0 / frame_period as f64, 1);
    let (mut playhead, mut frames) = (sequence.scene.playhead(), Vec::new());
    let mut previous_bitmap: Option<Bitmap> = None;
    let mut previous_palette: &[Rgba] = &[];
    for (position, timed_frame) in timed_frames.iter().chain(&timed_frames[..1]).enumerate() {
        options
            .progress
            .report(position as f32 / timed_frames.len() as f32)?;
        let sampled_frame = &sequence.frames[timed_frame.index];
        let mut chunks =
            Vec::from_iter(encode_color_delta(previous_palette, &sampled_frame.palette));
        if position == 0 || scene.blit_sequence.is_animated() {
            let bitmap = playhead.seek(sampled_frame.start_time);
            chunks.extend(match &previous_bitmap {
                None => Some(encode_byte_runs(bitmap)),
                Some(old) => old.find_changed_rect(bitmap).map(|rect| {
                    encode_byte_delta(old, bitmap, rect).unwrap_or_else(|| encode_byte_runs(bitmap))
                }),
            });
            previous_bitmap = Some(bitmap.clone());
        }
        previous_palette = &sampled_frame.palette;
        size_limit.add(chunks.iter().map(Vec::len).sum())?;
        frames.push(encode_frame(&chunks, 0));
        if position < timed_frames.len() {
            frames.extend((1..timed_frame.tick_count).map(|_| encode_frame(&[], 0)));
        }
    }
    let (size, length) = (
        scene.size(),
        128 + frames.iter().map(Vec::len).sum::<usize>(),
    );
    let mut bytes = encode_u32s_le(&[length]);
    bytes.extend(encode_u16s_le(&[
        MAGIC_FLC,
        frames.len() - 1,
        size.width(),
        size.height(),
        8,
        3,
    ]));
    bytes.extend(encode_u32s_le(&[frame_period]));
    bytes.resize(38, 0);
    let [pixel_width, pixel_height] = encode_scene_aspect(scene).map(usize::from);
    bytes.extend(encode_u16s_le(&[pixel_height, pixel_width]));
    bytes.resize(80, 0);
    bytes.extend(encode_u32s_le(&[128, 128 + frames[0].len()]));
    bytes.resize(128, 0);
    bytes.reserve_exact(length - bytes.len());
    for frame in frames {
        bytes.extend(frame);
    }
    Ok(EncodedOutput::with_warnings(
        bytes,
        sequence.warnings.clone(),
    ))
}
