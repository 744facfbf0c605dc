//! Writing PNG and animated PNG.

use super::{MAX_RANGES, RANGE_CHUNK_TYPE, iterate_chunks};
use crate::animation::ResampledFrame;
use crate::error::FormatError;
use crate::format::animation_source::{AnimationSource, RenderedFrame};
use crate::format::bytes::encode_rgb;
use crate::format::capabilities::get_first_palette;
use crate::format::color_indexer::ColorIndexer;
use crate::format::delta::{MIN_RECT, copy_changed_pixels};
use crate::format::pixel_aspect::encode_non_square_aspect;
use crate::format::ranges::select_contiguous_ranges;
use crate::format::{EncodedOutput, WriteOptions, crng};
use crate::picture::Metadata;
use crate::scene::Mode;
use crate::{Bitmap, Frames, Picture, Rect, Result, Rgba, Scene, Size};
use png::{BitDepth, ColorType, DeflateCompression, Filter, chunk::ChunkType};
use std::num::NonZeroU32;

/// Browsers show a delay of 10 ms or less as 100 ms.
const MIN_DELAY_MILLISECONDS: u64 = 11;

/// Pixels as a PNG stores them.
#[derive(Clone, Copy)]
enum Pixels<'a> {
    Indexed(&'a Bitmap, &'a [Rgba]),
    /// A picture, whether alpha is stored, and whether it has few enough colours to skip filtering.
    Colors(&'a Picture, bool, bool),
}

fn convert_error(cause: png::EncodingError) -> FormatError {
    FormatError::from_encoder("PNG", cause)
}

/// Writes a PNG with the header for `pixels` and `size`; `write_body` writes the remaining chunks.
fn write_file(
    pixels: Pixels,
    size: Size,
    write_body: impl FnOnce(&mut png::Writer<&mut Vec<u8>>) -> Result<(), png::EncodingError>,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size.width() as u32, size.height() as u32);
    encoder.set_depth(BitDepth::Eight);
    // Higher levels take twice as long on dithered pictures, and save 1% of the bytes.
    encoder.set_deflate_compression(DeflateCompression::Level(3));
    // With few colours, filtering destroys the repeated sequences that deflate compresses.
    encoder.set_filter(Filter::NoFilter);
    match pixels {
        Pixels::Indexed(_, palette) => {
            encoder.set_color(ColorType::Indexed);
            encoder.set_palette(encode_rgb(palette));
            if let Some(last) = palette.iter().rposition(|color| color.a < 255) {
                encoder.set_trns(palette[..=last].iter().map(|c| c.a).collect::<Vec<_>>());
            }
        }
        Pixels::Colors(_, has_alpha, has_few_colors) => {
            encoder.set_color(if has_alpha {
                ColorType::Rgba
            } else {
                ColorType::Rgb
            });
            if !has_few_colors {
                encoder.set_filter(Filter::Adaptive);
                encoder.set_deflate_compression(DeflateCompression::Level(2));
            }
        }
    }
    let mut writer = encoder.write_header().map_err(convert_error)?;
    write_body(&mut writer)
        .and_then(|()| writer.finish())
        .map_err(convert_error)?;
    bytes.shrink_to_fit();
    Ok(bytes)
}

/// The type and data of a chunk.
type Chunk = (ChunkType, Vec<u8>);

/// The `pHYs` chunk, unless pixels are square. It counts pixels in an unspecified unit of length.
fn build_aspect_chunk(metadata: &Metadata) -> Option<Chunk> {
    let [width, height] = encode_non_square_aspect(metadata)?;
    Some((png::chunk::pHYs, vec![0, 0, 0, height, 0, 0, 0, width, 0]))
}

fn encode_still(pixels: Pixels, chunks: &[Chunk]) -> Result<Vec<u8>> {
    let size = match pixels {
        Pixels::Indexed(bitmap, _) => bitmap.size(),
        Pixels::Colors(picture, ..) => picture.size(),
    };
    write_file(pixels, size, |writer| {
        for (chunk_type, data) in chunks {
            writer.write_chunk(*chunk_type, data)?;
        }
        match pixels {
            Pixels::Indexed(bitmap, _) => writer.write_image_data(bitmap.pixels()),
            Pixels::Colors(picture, true, _) => writer.write_image_data(picture.as_bytes()),
            Pixels::Colors(picture, ..) => writer.write_image_data(&encode_rgb(picture.pixels())),
        }
    })
}

/// Encodes `picture` as a true-colour PNG.
pub fn encode_picture(picture: &Picture) -> Result<Vec<u8>> {
    encode_true_color(picture, &Metadata::default())
}

fn encode_true_color(picture: &Picture, metadata: &Metadata) -> Result<Vec<u8>> {
    let has_few_colors = ColorIndexer::default().index_picture(picture).is_some();
    encode_still(
        Pixels::Colors(picture, !picture.is_opaque(), has_few_colors),
        build_aspect_chunk(metadata).as_slice(),
    )
}

pub(in crate::format) fn write_still_frame(
    frames: &Frames,
    options: &WriteOptions,
) -> Result<EncodedOutput> {
    let picture = &frames[0].picture;
    let bytes = match options.scale {
        1 => encode_true_color(picture, frames.metadata()),
        scale => encode_true_color(&picture.enlarge(scale)?, frames.metadata()),
    };
    Ok(bytes?.into())
}

/// Writes the indexed picture with its ranges. Several palettes become the rows of a sidecar PNG.
pub(in crate::format) fn write(scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
    if scene.mode != Mode::Indexed {
        let frames = Frames::from(scene.render(0.0)).with_metadata(scene.metadata.clone());
        return write_still_frame(&frames, options);
    }
    let (ranges, mut warnings) = (
        select_contiguous_ranges(scene, MAX_RANGES, u8::MAX),
        Vec::new(),
    );
    crng::warn_unrepresentable_rates(ranges.iter().map(|range| range.rate), &mut warnings);
    let mut chunks = Vec::from_iter(build_aspect_chunk(&scene.metadata));
    if !ranges.is_empty() {
        let records = ranges.into_iter().flat_map(crng::encode_record);
        chunks.push((ChunkType(RANGE_CHUNK_TYPE), records.collect()));
    }
    let bitmap = scene.bitmap_at(0.0).enlarge(options.scale)?;
    let bytes = encode_still(Pixels::Indexed(&bitmap, get_first_palette(scene)), &chunks)?;
    let mut sidecar_files = Vec::new();
    if scene.palettes.len() > 1 {
        let size = Size::new(scene.entry_count(), scene.palettes.len())?;
        let strip = Picture::new(size, scene.palettes.concat())?;
        sidecar_files.push(("-palettes.png".into(), encode_picture(&strip)?));
    }
    Ok(EncodedOutput {
        bytes,
        sidecar_files,
        warnings,
    })
}

pub(in crate::format) fn write_animation(
    scene: &Scene,
    options: &WriteOptions,
) -> Result<EncodedOutput> {
    encode_animation(
        &AnimationSource::from_scene(scene, options, 1000.0 / MIN_DELAY_MILLISECONDS as f64)?,
        options,
    )
}

pub(in crate::format) fn write_frames(
    frames: &Frames,
    options: &WriteOptions,
) -> Result<EncodedOutput> {
    encode_animation(&AnimationSource::Frames(frames), options)
}

/// Returns one palette that holds the colours of every frame, if 256 entries suffice.
fn find_shared_palette(source: &AnimationSource) -> Option<ColorIndexer> {
    match source {
        AnimationSource::FrameSequence(sequence) if sequence.scene.mode == Mode::Indexed => {
            let mut indexer = ColorIndexer::from_palette(&sequence.frames[0].palette);
            let mut colors = sequence
                .frames
                .iter()
                .flat_map(|sampled_frame| &sampled_frame.palette);
            colors
                .all(|&c| indexer.get_or_insert(c).is_some())
                .then_some(indexer)
        }
        AnimationSource::FrameSequence(_) => None,
        AnimationSource::Frames(frames) => {
            let mut indexer = ColorIndexer::default();
            let fits_palette = frames
                .iter()
                .all(|f| indexer.index_picture(&f.picture).is_some());
            fits_palette.then_some(indexer)
        }
    }
}

/// Whether over 3/4 of the pixels use animated entries, so that skipping unchanged pixels saves
/// nothing.
fn is_mostly_animated(source: &AnimationSource) -> bool {
    let AnimationSource::FrameSequence(sequence) = source else {
        return false;
    };
    let first = &sequence.frames[0].palette;
    let is_entry_animated = |i: usize| {
        sequence
            .frames
            .iter()
            .any(|sampled_frame| sampled_frame.palette.get(i) != first.get(i))
    };
    let is_animated: [bool; 256] = std::array::from_fn(is_entry_animated);
    let pixels = sequence.scene.bitmap.pixels();
    pixels.iter().filter(|&&i| is_animated[i as usize]).count() * 4 > pixels.len() * 3
}

fn encode_animation(source: &AnimationSource, options: &WriteOptions) -> Result<EncodedOutput> {
    let (scale, timed_frames) = (
        options.scale,
        source.resample(1000.0, MIN_DELAY_MILLISECONDS),
    );
    let size = Size::new(
        source.size().width() * scale,
        source.size().height() * scale,
    )?;
    let has_transparency = source.has_color(|color| color.a < 255);
    let mut shared_indexer = find_shared_palette(source);
    // Unchanged pixels are written as transparent, unless the animation has real transparency.
    let skips_unchanged = !has_transparency
        && timed_frames.len() > 1
        && !is_mostly_animated(source)
        && shared_indexer
            .as_mut()
            .is_none_or(|indexer| indexer.get_or_insert(Rgba::TRANSPARENT).is_some());
    let encode_frame = |previous: Option<&RenderedFrame>, current: &RenderedFrame| {
        let rect = previous.map_or(Rect::from_size(source.size()), |previous| {
            previous
                .picture
                .find_changed_rect(&current.picture)
                .unwrap_or(MIN_RECT)
        });
        let picture = match previous {
            Some(previous) if skips_unchanged => {
                copy_changed_pixels(rect, &previous.picture, &current.picture)
            }
            _ => current.picture.copy_rect(rect),
        };
        let first_indexed = current.indexed.as_ref().filter(|_| previous.is_none());
        let indexed = shared_indexer.clone().and_then(|mut indexer| {
            let bitmap = first_indexed
                .map(|first_indexed| first_indexed.0.clone())
                .or_else(|| indexer.index_picture(&picture))?;
            Some((bitmap, indexer.palette))
        });
        let png = if let Some((bitmap, palette)) = indexed {
            encode_still(Pixels::Indexed(&bitmap.enlarge(scale)?, &palette), &[])?
        } else {
            let has_few_colors = current.indexed.is_some();
            encode_still(
                Pixels::Colors(
                    &picture.enlarge(scale)?,
                    has_transparency || skips_unchanged,
                    has_few_colors,
                ),
                &[],
            )?
        };
        let byte_count = png.len();
        Ok(((rect, png), byte_count))
    };
    let frames = source.encode(&timed_frames, options, encode_frame)?;

    let placeholder_size = Size::new_unchecked(1, 1);
    let (bitmap, picture) = (
        Bitmap::filled(placeholder_size, 0),
        Picture::filled(placeholder_size, Rgba::TRANSPARENT),
    );
    let header_pixels = shared_indexer.as_ref().map_or(
        Pixels::Colors(&picture, has_transparency || skips_unchanged, true),
        |indexer| Pixels::Indexed(&bitmap, &indexer.palette),
    );
    let bytes = write_file(header_pixels, size, |writer| {
        if let Some((chunk_type, data)) = build_aspect_chunk(source.metadata()) {
            writer.write_chunk(chunk_type, &data)?;
        }
        let play_count = source.get_play_count().map_or(0, NonZeroU32::get);
        let control = [timed_frames.len() as u32, play_count].map(u32::to_be_bytes);
        writer.write_chunk(png::chunk::acTL, control.as_flattened())?;
        let mut sequence_numbers = (0..).map(u32::to_be_bytes);
        let mut prepend_sequence_number =
            |data: &[u8]| [&sequence_numbers.next().unwrap_or_default(), data].concat();
        for (timed_frame, (rect, png)) in timed_frames.iter().zip(frames) {
            let control = encode_frame_control(
                rect,
                scale,
                *timed_frame,
                skips_unchanged && timed_frame.index > 0,
            );
            writer.write_chunk(png::chunk::fcTL, &prepend_sequence_number(&control))?;
            for (_, data) in iterate_chunks(&png).filter(|chunk| chunk.0 == *b"IDAT") {
                match timed_frame.index {
                    0 => writer.write_chunk(png::chunk::IDAT, data)?,
                    _ => writer.write_chunk(png::chunk::fdAT, &prepend_sequence_number(data))?,
                }
            }
        }
        Ok(())
    })?;
    Ok(EncodedOutput::with_warnings(bytes, source.warnings()))
}

fn encode_frame_control(
    rect: Rect,
    scale: usize,
    timed_frame: ResampledFrame,
    should_blend: bool,
) -> Vec<u8> {
    let geometry = [rect.size.width(), rect.size.height(), rect.left, rect.top];
    let geometry = geometry.map(|v| ((v * scale) as u32).to_be_bytes());
    // A delay has 16 bits, so a long one is counted in seconds.
    let delay = match u16::try_from(timed_frame.tick_count) {
        Ok(milliseconds) => [milliseconds, 1000],
        Err(_) => [(timed_frame.tick_count / 1000).min(0xffff) as u16, 1],
    };
    let delay = delay.map(u16::to_be_bytes);
    [
        geometry.as_flattened(),
        delay.as_flattened(),
        &[0, should_blend.into()],
    ]
    .concat()
}
