//! PNG and animated PNG, with GrafX2's ranges.

mod write;

pub use write::encode_picture;
pub(super) use write::{write, write_animation, write_frames, write_still_frame};

use super::animation_builder::AnimationBuilder;
use super::assemble::{self, reserve_picture};
use super::bytes::{decode_rgb, unpack_pixels};
use super::canvas::{Canvas, Disposal};
use super::color_space::{ColorSpace, ColorTransform, ColorTransform16};
use super::metadata::{SourceMetadata, select_color_transform};
use super::pixel_aspect::decode_pixel_aspect;
use super::true_color::append_as_rgba;
use super::{Reading, crng};
use crate::Document;
use crate::Rect;
use crate::scene::{CycleRange, Palette, Repeat, SceneData};
use crate::{Bitmap, Error, Picture, Result, Rgba, Size};
use png::{BitDepth, BlendOp, ColorType, DisposeOp, Transformations};
use std::io::Cursor;
use std::num::NonZeroU32;

const RANGE_CHUNK_TYPE: [u8; 4] = *b"crNg";

/// The number of ranges that are read from the chunk.
pub(super) const MAX_RANGES: usize = 256;

type Reader<'a> = png::Reader<Cursor<&'a [u8]>>;

pub(super) fn sniff(bytes: &[u8], _: &str) -> bool {
    bytes.starts_with(b"\x89PNG")
}

pub(super) fn sniff_animation(bytes: &[u8], extension: &str) -> bool {
    let mut header_chunks = iterate_chunks(bytes).take_while(|chunk| chunk.0 != *b"IDAT");
    sniff(bytes, extension) && header_chunks.any(|chunk| chunk.0 == *b"acTL")
}

/// Returns the type and data of each complete chunk.
fn iterate_chunks(bytes: &[u8]) -> impl Iterator<Item = ([u8; 4], &[u8])> {
    let mut rest = bytes.get(8..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (length, name) = rest.split_off(..8)?.split_first_chunk()?;
        let data = rest.split_off(..u32::from_be_bytes(*length) as usize)?;
        rest.split_off(..4)?;
        Some((name.try_into().ok()?, data))
    })
}

fn convert_error(cause: png::DecodingError) -> Error {
    match cause {
        png::DecodingError::IoError(_) => Error::damaged("PNG", "it is truncated"),
        other => Error::damaged("PNG", other),
    }
}

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_ignore_text_chunk(true);
    let header = decoder.read_header_info().map_err(convert_error)?;
    let size = reserve_picture(reading, header.width as usize, header.height as usize)?;
    // An interlaced or animated picture is buffered whole, at up to eight bytes a pixel.
    if header.bit_depth == BitDepth::Sixteen && (header.interlaced || sniff_animation(bytes, "")) {
        reading.budget.check_frames(size.area(), 2)?;
    }
    let is_indexed = header.color_type == ColorType::Indexed;
    if !is_indexed {
        decoder.set_transformations(Transformations::EXPAND);
    }
    let mut reader = decoder.read_info().map_err(convert_error)?;
    let info = reader.info();
    let find_chunk = |id: [u8; 4]| iterate_chunks(bytes).find(|c| c.0 == id).map(|c| c.1);
    let metadata = SourceMetadata {
        exif: find_chunk(*b"eXIf").map(<[u8]>::to_vec),
        pixel_aspect: (info.pixel_dims).and_then(|dims| decode_pixel_aspect(dims.yppu, dims.xppu)),
        color_space: None,
    };
    let transform = select_color_transform(list_color_spaces(info, find_chunk(*b"cICP")), reading);
    let transform_16 = (transform.as_ref())
        .filter(|_| info.bit_depth == BitDepth::Sixteen)
        .and_then(ColorTransform::to_16_bit);
    let transform_16 = transform_16.as_ref();
    let palette = is_indexed.then(|| read_palette(info)).transpose()?;
    let cycle_ranges =
        crng::decode_records(find_chunk(RANGE_CHUNK_TYPE).unwrap_or_default()).collect();
    let document = match (info.animation_control, palette) {
        (Some(control), palette) if control.num_frames > 1 => {
            let palette = palette.as_deref();
            read_animation(
                &mut reader,
                size,
                palette,
                transform_16,
                cycle_ranges,
                reading,
            )?
        }
        (_, Some(palette)) => {
            let bitmap = read_bitmap(&mut reader)?;
            assemble::build_scene(
                SceneData {
                    cycle_ranges,
                    ..assemble::create_still_data(bitmap, palette)
                },
                &[],
            )?
        }
        (_, None) => Document::Frames(read_picture(&mut reader, size, transform_16)?.into()),
    };
    metadata.apply_with_transform(
        document,
        transform.as_ref().filter(|_| transform_16.is_none()),
    )
}

/// The declared colour spaces in order of precedence: `cICP`, `iCCP`, and then `gAMA` with `cHRM`
/// unless there is an `sRGB` chunk.
fn list_color_spaces(info: &png::Info, cicp: Option<&[u8]>) -> impl Iterator<Item = ColorSpace> {
    let has_calibration = info.gama_chunk.is_some() || info.chrm_chunk.is_some();
    let calibrated = (has_calibration && info.srgb.is_none()).then(|| ColorSpace::Calibrated {
        gammas: [info
            .gama_chunk
            .map_or(0.0, |g| 1.0 / f64::from(g.into_value())); 3],
        chromaticities: info.chrm_chunk.map(|c| {
            [c.white, c.red, c.green, c.blue].map(|(x, y)| [x, y].map(|v| v.into_value().into()))
        }),
    });
    let cicp = cicp.and_then(|data| data.try_into().ok());
    let icc_profile = info.icc_profile.as_deref().map(<[u8]>::to_vec);
    [
        cicp.map(ColorSpace::Cicp),
        icc_profile.map(ColorSpace::Icc),
        calibrated,
    ]
    .into_iter()
    .flatten()
}

fn read_palette(info: &png::Info) -> Result<Palette> {
    let table = info.palette.as_deref();
    let mut palette = decode_rgb(table.ok_or_else(|| Error::damaged("PNG", "PLTE is missing"))?);
    for (color, &alpha) in palette
        .iter_mut()
        .zip(info.trns.as_deref().unwrap_or_default())
    {
        color.a = alpha;
    }
    Ok(palette)
}

/// Decodes the next frame, and returns its bytes, its row stride and its size.
fn read_frame(reader: &mut Reader) -> Result<(Vec<u8>, usize, Size)> {
    let mut buffer = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut buffer).map_err(convert_error)?;
    buffer.truncate(frame.buffer_size());
    let size = Size::new(frame.width as usize, frame.height as usize)?;
    Ok((buffer, frame.line_size, size))
}

fn read_bitmap(reader: &mut Reader) -> Result<Bitmap> {
    let (buffer, stride, size) = read_frame(reader)?;
    let bits = reader.info().bit_depth as usize;
    if bits == 8 {
        return Bitmap::new(size, buffer);
    }
    let mut bitmap = Bitmap::filled(size, 0);
    for (row, packed) in bitmap.rows_mut().zip(buffer.chunks_exact(stride)) {
        unpack_pixels(packed, bits, row);
    }
    Ok(bitmap)
}

/// Appends a `row` of pixels with `channel_count` 16-bit samples to `colors`.
fn append_16_bit_row(
    row: &[u8],
    channel_count: usize,
    transform: Option<&ColorTransform16>,
    colors: &mut Vec<Rgba>,
) {
    let expand_pixel = |pixel: &[[u8; 2]]| {
        let samples = match *pixel {
            [gray, alpha] => [gray, gray, gray, alpha],
            [r, g, b] => [r, g, b, [255; 2]],
            [r, g, b, a] => [r, g, b, a],
            _ => [pixel[0], pixel[0], pixel[0], [255; 2]],
        };
        samples.map(u16::from_be_bytes)
    };
    let mut pixels: Vec<_> = row
        .as_chunks()
        .0
        .chunks(channel_count)
        .map(expand_pixel)
        .collect();
    if let Some(transform) = transform {
        transform.apply(&mut pixels);
    }
    colors.extend(pixels.into_iter().map(|pixel| {
        let [r, g, b, a] = pixel.map(|sample| ((u32::from(sample) + 128) / 257) as u8);
        Rgba::new(r, g, b, a)
    }));
}

/// Decodes the next true-colour frame. `transform` applies to 16-bit samples.
fn read_picture(
    reader: &mut Reader,
    size: Size,
    transform: Option<&ColorTransform16>,
) -> Result<Picture> {
    let (color_type, depth) = reader.output_color_type();
    let mut pixels: Vec<Rgba> = Vec::with_capacity(size.area());
    let mut append_row = |row: &[u8]| {
        if depth == BitDepth::Sixteen {
            append_16_bit_row(row, color_type.samples(), transform, &mut pixels);
        } else {
            append_as_rgba(row, color_type.samples(), &mut pixels);
        }
    };
    if reader.info().interlaced || reader.info().animation_control.is_some() {
        let (buffer, stride, size) = read_frame(reader)?;
        buffer.chunks_exact(stride).for_each(append_row);
        return Picture::new(size, pixels);
    }
    // Converting row by row keeps the decoded bytes in the CPU cache.
    while let Some(row) = reader.next_row().map_err(convert_error)? {
        append_row(row.data());
    }
    Picture::new(size, pixels)
}

fn read_animation(
    reader: &mut Reader,
    size: Size,
    palette: Option<&[Rgba]>,
    transform: Option<&ColorTransform16>,
    cycle_ranges: Vec<CycleRange>,
    reading: &Reading,
) -> Result<Document> {
    let control = reader.info().animation_control;
    let (frame_count, play_count) = control.map_or((1, 0), |c| (c.num_frames, c.num_plays));
    let mut builder = AnimationBuilder::new(reading);
    builder.expect_frames(size, frame_count as usize)?;
    builder.metadata.play_count = NonZeroU32::new(play_count);
    // A default image without `fcTL` is not part of the animation.
    if reader.info().frame_control.is_none() {
        read_frame(reader)?;
    }
    let transparent_index = palette.and_then(|p| p.iter().position(|color| color.a == 0));
    let transparent_index = transparent_index.unwrap_or(0) as u8;
    let mut canvas = Canvas::new(size, transparent_index)?;
    for _ in 0..frame_count {
        let bitmap = palette.map(|_| read_bitmap(reader)).transpose()?;
        let picture = palette
            .is_none()
            .then(|| read_picture(reader, size, transform))
            .transpose()?;
        let frame = reader.info().frame_control.unwrap_or_default();
        let rect = Rect {
            left: frame.x_offset as usize,
            top: frame.y_offset as usize,
            size: Size::new(frame.width as usize, frame.height as usize)?,
        };
        let disposal = match frame.dispose_op {
            DisposeOp::None => Disposal::Keep,
            DisposeOp::Background => Disposal::Clear,
            DisposeOp::Previous => Disposal::Restore,
        };
        canvas.begin_frame(Some(rect), disposal, transparent_index);
        let should_blend = frame.blend_op == BlendOp::Over;
        if let (Some(bitmap), Some(palette)) = (bitmap, palette) {
            canvas.draw_indices(rect, bitmap.pixels(), bitmap.width(), palette, should_blend);
        } else if let Some(picture) = picture {
            canvas.draw_colors(rect, picture.pixels(), should_blend);
        }
        let ticks_per_second = if frame.delay_den == 0 {
            100
        } else {
            frame.delay_den
        };
        let duration = match frame.delay_num {
            0 => 0.1,
            ticks => ticks as f64 / ticks_per_second as f64,
        };
        let indexed_frame = palette.map(|palette| (&canvas.indices, palette));
        builder.push_composited(&canvas.colors, indexed_frame, duration)?;
    }
    builder.finish(Repeat::Loop, cycle_ranges, &[])
}
