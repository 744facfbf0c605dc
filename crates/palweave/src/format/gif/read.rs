//! Decoding and compositing the frames of a GIF.

use super::blocks::{File, Image, make_frame_error, make_truncation_error};
use crate::format::animation_builder::AnimationBuilder;
use crate::format::assemble::{self, reserve_picture};
use crate::format::bytes::decode_rgb;
use crate::format::canvas::{Canvas, Disposal, clamp_browser_delay};
use crate::format::color_space::ColorSpace;
use crate::format::metadata::SourceMetadata;
use crate::format::pixel_aspect::decode_pixel_aspect;
use crate::format::{Reading, crng};
use crate::scene::{Palette, Repeat, SceneData};
use crate::warning::FormatWarning;
use crate::{Bitmap, Document, Rect, Result, Rgba, Size};
use std::num::NonZeroU32;

/// The first row and the row step of each interlace pass.
const INTERLACE_PASSES: [(usize, usize); 4] = [(0, 8), (4, 8), (2, 4), (1, 2)];

pub(in crate::format) fn sniff(bytes: &[u8], _: &str) -> bool {
    bytes.starts_with(b"GIF8")
}

pub(in crate::format) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let mut file = File::parse(bytes)?;
    let metadata = SourceMetadata {
        color_space: file.icc_profile.take().map(ColorSpace::Icc),
        pixel_aspect: decode_pixel_aspect(u32::from(file.aspect_code) + 15, 64)
            .filter(|_| file.aspect_code != 0),
        exif: None,
    };
    let document = read_frames(&file, reading)?;
    metadata.apply(document, reading)
}

fn read_frames(file: &File, reading: &mut Reading) -> Result<Document> {
    // As in browsers, the canvas is enlarged if the first frame exceeds the logical screen.
    let first = &file.images[0];
    let width = file.width.max(first.left + first.width);
    let height = file.height.max(first.top + first.height);
    let size = reserve_picture(reading, width, height)?;
    let cycle_ranges = crng::decode_records(&file.range_records).collect();
    let is_still = file.images.len() == 1;
    let mut builder = AnimationBuilder::new(reading);
    let mut canvas = None;
    for (frame_index, image) in file.images.iter().enumerate() {
        let duration = clamp_browser_delay(f64::from(image.control.delay) / 100.0);
        if image.control.disposal == Disposal::Keep
            && file.images[..frame_index].last() == Some(image)
        {
            builder.repeat_frame(duration)?;
            continue;
        }
        let area = image.width * image.height;
        (reading.budget).reserve_bytes(area.saturating_sub(size.area()))?;
        let pixels = decompress_pixels(image, frame_index)?;
        let is_complete = pixels.len() == area;
        if !is_complete {
            let frame_number = frame_index + 1;
            (reading.warnings).push(FormatWarning::FrameIncomplete { frame_number }.into());
        }
        let (opaque_palette, palette) = build_palettes(file, image);
        if is_still && is_complete && area == size.area() {
            let bitmap = arrange_rows(image, Bitmap::new(size, pixels)?);
            let data = SceneData {
                cycle_ranges,
                ..assemble::create_still_data(bitmap, palette)
            };
            return assemble::build_scene(data, &[]);
        }
        let canvas = match &mut canvas {
            Some(canvas) => canvas,
            empty => {
                builder.expect_frames(size, file.images.len())?;
                let transparent_index = image.control.transparent_index.unwrap_or(0);
                empty.insert(Canvas::new(size, transparent_index)?)
            }
        };
        draw_image(canvas, image, &pixels, &palette);
        // In an animation, the transparent index usually marks unchanged pixels, so it is not kept
        // as a transparent entry.
        let fallback_palette = if is_still { &palette } else { &opaque_palette };
        builder.push_composited(
            &canvas.colors,
            Some((&canvas.indices, fallback_palette)),
            duration,
        )?;
    }
    builder.metadata.play_count = match file.repeat_count {
        Some(0) => None,
        count => NonZeroU32::new(u32::from(count.unwrap_or(0)) + 1),
    };
    builder.finish(Repeat::Loop, cycle_ranges, &[])
}

/// The colours of `image`, without and with its transparent entry.
fn build_palettes(file: &File, image: &Image) -> (Palette, Palette) {
    let opaque_palette = match (image.color_table, file.color_table) {
        // The specification recommends this default table.
        ([], []) => vec![Rgba::BLACK, Rgba::WHITE],
        ([], table) | (table, _) => decode_rgb(table),
    };
    let mut palette = opaque_palette.clone();
    if let Some(transparent_index) = image.control.transparent_index.map(usize::from) {
        palette.resize(palette.len().max(transparent_index + 1), Rgba::BLACK);
        palette[transparent_index].a = 0;
    }
    (opaque_palette, palette)
}

/// The indices of `image` in stored order: all of them, or those before its data ends or breaks.
fn decompress_pixels(image: &Image, frame_index: usize) -> Result<Vec<u8>> {
    let mut pixels = vec![0; image.width * image.height];
    let code_size = image.min_code_size;
    if pixels.is_empty() {
        return Ok(pixels);
    } else if !(1..=11).contains(&code_size) {
        let cause = format!("its LZW code size is {code_size}, not 1 to 11");
        return Err(make_frame_error(frame_index, cause));
    }
    let data = image.data.collect::<Vec<_>>().concat();
    let mut decoder = weezl::decode::Decoder::new(weezl::BitOrder::Lsb, code_size);
    let (mut input, mut pixel_count) = (&data[..], 0);
    while pixel_count < pixels.len() {
        let result = decoder.decode_bytes(input, &mut pixels[pixel_count..]);
        input = &input[result.consumed_in..];
        pixel_count += result.consumed_out;
        if !matches!(result.status, Ok(weezl::LzwStatus::Ok)) {
            break;
        }
    }
    if pixel_count < pixels.len() && image.is_at_end {
        return Err(make_truncation_error(frame_index));
    }
    pixels.truncate(pixel_count);
    Ok(pixels)
}

/// The y of each stored row of `image`.
fn list_row_positions(image: &Image) -> impl Iterator<Item = usize> {
    let passes: &[_] = if image.is_interlaced {
        &INTERLACE_PASSES
    } else {
        &[(0, 1)]
    };
    (passes.iter()).flat_map(|&(first, step)| (first..image.height).step_by(step))
}

/// Puts the `stored` rows of `image` in top-down order.
fn arrange_rows(image: &Image, stored: Bitmap) -> Bitmap {
    if !image.is_interlaced {
        return stored;
    }
    let mut bitmap = stored.clone();
    for (row, y) in stored.rows().zip(list_row_positions(image)) {
        bitmap.row_mut(y).copy_from_slice(row);
    }
    bitmap
}

/// Disposes of the previous frame, and draws `pixels`, which are in stored order.
fn draw_image(canvas: &mut Canvas, image: &Image, pixels: &[u8], palette: &[Rgba]) {
    let (left, top, canvas_size) = (image.left, image.top, canvas.colors.size());
    let clipped_size = Size::new(
        image.width.min(canvas_size.width().saturating_sub(left)),
        image.height.min(canvas_size.height().saturating_sub(top)),
    );
    let rect = clipped_size.ok().map(|size| Rect { left, top, size });
    let control = image.control;
    canvas.begin_frame(
        rect,
        control.disposal,
        control.transparent_index.unwrap_or(0),
    );
    if let Some(Rect { size, .. }) = rect {
        let rows = (list_row_positions(image).zip(pixels.chunks(image.width)))
            .filter(|&(y, _)| y < size.height())
            .map(|(y, row)| (top + y, &row[..row.len().min(size.width())]));
        canvas.draw_index_rows(left, rows, palette, true);
    }
}
