//! JPEG, WebP, and the true-colour kinds of BMP and TGA.

use super::Reading;
use super::animation_builder::AnimationBuilder;
use super::assemble::reserve_picture;
use super::canvas::clamp_browser_delay;
use super::color_space::{self, ColorTransform};
use super::metadata::SourceMetadata;
use super::pixel_aspect::{PixelAspect, decode_pixel_aspect};
use crate::Document;
use crate::scene::Repeat;
use crate::{Error, Picture, Result, Rgba, Size};
use image::ImageDecoder;
use std::io::Cursor;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// Calls `decode` to fill a buffer with `channel_count` bytes a pixel, and expands it to RGBA in
/// place.
fn decode_in_place(
    size: Size,
    channel_count: usize,
    decode: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Picture> {
    let mut pixels: Vec<Rgba> = bytemuck::zeroed_vec(size.area());
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut pixels);
    let start = (4 - channel_count) * size.area();
    decode(&mut bytes[start..])?;
    if channel_count < 4 {
        let mut row = Vec::new();
        for y in 0..size.height() {
            let row_offset = start + y * size.width() * channel_count;
            row.clear();
            append_as_rgba(
                &bytes[row_offset..][..size.width() * channel_count],
                channel_count,
                &mut row,
            );
            bytes[y * size.width() * 4..][..size.width() * 4]
                .copy_from_slice(bytemuck::cast_slice(&row));
        }
    }
    Picture::new(size, pixels)
}

/// Appends grey, grey-alpha, RGB or RGBA `bytes` to `colors`.
pub(super) fn append_as_rgba(bytes: &[u8], channel_count: usize, colors: &mut Vec<Rgba>) {
    match channel_count {
        1 => colors.extend(bytes.iter().map(|&v| Rgba::rgb(v, v, v))),
        2 => colors.extend(
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|&[v, a]| Rgba::new(v, v, v, a)),
        ),
        3 => {
            // Converting four pixels as three 32-bit words is several times faster than converting
            // bytes.
            let (groups, rest) = bytes.as_chunks::<12>();
            let start = colors.len();
            colors.resize(start + groups.len() * 4, Rgba::TRANSPARENT);
            for (destination, group) in colors[start..]
                .as_chunks_mut::<4>()
                .0
                .iter_mut()
                .zip(groups)
            {
                let [a, b, c] = bytemuck::cast::<_, [[u8; 4]; 3]>(*group).map(u32::from_le_bytes);
                let words = [a, a >> 24 | b << 8, b >> 16 | c << 16, c >> 8];
                *destination = bytemuck::cast(words.map(|word| (word | 255 << 24).to_le_bytes()));
            }
            colors.extend(rest.as_chunks().0.iter().map(|&rgb| Rgba::from(rgb)));
        }
        _ => colors.extend_from_slice(bytemuck::cast_slice(bytes)),
    }
}

pub(super) fn sniff_jpeg(bytes: &[u8], _: &str) -> bool {
    bytes.starts_with(&[0xff, 0xd8, 0xff])
}

/// Returns `None` if the markers do not reach EOI. The decoder would fill the missing rows with
/// grey.
fn find_jpeg_end_marker(mut rest: &[u8]) -> Option<()> {
    loop {
        rest = &rest[memchr::memchr(0xff, rest)? + 1..];
        match *rest.first()? {
            0xd9 => return Some(()),
            0 | 1 | 0xd0..=0xd8 | 0xff => {}
            _ => rest = rest.get(1 + u16::from_be_bytes(*rest[1..].first_chunk()?) as usize..)?,
        }
    }
}

/// Whether `exif` has the interoperability index by which cameras declare Adobe RGB.
fn declares_adobe_rgb(exif: &[u8]) -> bool {
    // The tag, its type, its length and its value, in both byte orders.
    let entries = [
        b"\0\x01\0\x02\0\0\0\x04R03\0",
        b"\x01\0\x02\0\x04\0\0\0R03\0",
    ];
    (entries.iter()).any(|entry| memchr::memmem::find(exif, *entry).is_some())
}

/// The pixel aspect from the densities in the JFIF segment, which is always the first.
fn read_jfif_aspect(bytes: &[u8]) -> Option<PixelAspect> {
    let segment = bytes.get(6..18)?.strip_prefix(b"JFIF\0")?;
    let [x_density, y_density] = [3, 5].map(|i| u16::from_be_bytes([segment[i], segment[i + 1]]));
    decode_pixel_aspect(y_density.into(), x_density.into())
}

pub(super) fn read_jpeg(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let convert_error = |cause: zune_jpeg::errors::DecodeErrors| {
        Error::damaged("JPEG", cause.to_string().trim().trim_matches('"'))
    };
    // Some cameras omit EOI, so such a file is accepted, but only in strict mode.
    let options = DecoderOptions::default()
        .set_strict_mode(find_jpeg_end_marker(bytes).is_none())
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(convert_error)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let size = reserve_picture(reading, width, height)?;
    let is_adobe_rgb = decoder.exif().is_some_and(|exif| declares_adobe_rgb(exif));
    let metadata = SourceMetadata {
        exif: decoder.exif().cloned(),
        color_space: (decoder.icc_profile().map(color_space::ColorSpace::Icc))
            .or(is_adobe_rgb.then_some(color_space::ColorSpace::AdobeRgb)),
        pixel_aspect: read_jfif_aspect(bytes),
    };
    let stored_space = decoder.input_colorspace().unwrap_or(ColorSpace::RGB);
    let cmyk_transform = (metadata.color_space.as_ref())
        .filter(|_| matches!(stored_space, ColorSpace::CMYK | ColorSpace::YCCK))
        .and_then(|color_space| ColorTransform::new(color_space).ok())
        .filter(ColorTransform::is_cmyk);
    let output_space = match stored_space {
        ColorSpace::YCbCr => ColorSpace::RGBA,
        ColorSpace::Luma => stored_space,
        _ if cmyk_transform.is_some() => stored_space,
        _ => ColorSpace::RGB,
    };
    decoder.set_options(options.jpeg_set_out_colorspace(output_space));
    let mut picture = decode_in_place(size, output_space.num_components(), |buffer| {
        decoder.decode_into(buffer).map_err(convert_error)
    })?;
    if let Some(cmyk_transform) = cmyk_transform {
        picture = picture.map(|pixel| decode_cmyk(pixel, stored_space));
        cmyk_transform.apply(picture.pixels_mut());
    }
    metadata.apply(Document::Frames(picture.into()), reading)
}

/// Returns the CMYK values of a pixel in Adobe's inverted CMYK or YCCK encoding.
fn decode_cmyk(pixel: Rgba, stored_space: ColorSpace) -> Rgba {
    let a = !pixel.a;
    if stored_space == ColorSpace::CMYK {
        return Rgba {
            a,
            ..pixel.map(|v| !v)
        };
    }
    let (y, cb, cr) = (
        pixel.r as f32,
        pixel.g as f32 - 128.0,
        pixel.b as f32 - 128.0,
    );
    let inks = [
        y + 1.402 * cr,
        y - 0.344_136 * cb - 0.714_136 * cr,
        y + 1.772 * cb,
    ];
    Rgba {
        a,
        ..inks.map(|v| (v + 0.5) as u8).into()
    }
}

pub(super) fn sniff_webp(bytes: &[u8], _: &str) -> bool {
    bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP")
}

pub(super) fn read_webp(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let convert_error = |cause| Error::damaged("WebP", cause);
    let mut file = super::bytes::ByteReader::little_endian("WebP", &bytes[4..]);
    let length = file.read_u32_as_usize()?;
    file.take_section("the RIFF chunk", length.saturating_sub(1))?;
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes)).map_err(convert_error)?;
    decoder.set_memory_limit(bytes.len());
    let icc_profile = decoder.icc_profile().map_err(convert_error)?;
    let metadata = SourceMetadata {
        exif: decoder.exif_metadata().map_err(convert_error)?,
        color_space: icc_profile.map(color_space::ColorSpace::Icc),
        pixel_aspect: None,
    };
    decoder.set_memory_limit(usize::MAX);
    let (width, height) = decoder.dimensions();
    let size = reserve_picture(reading, width as usize, height as usize)?;
    let channel_count = 3 + usize::from(decoder.has_alpha());
    if decoder.num_frames() <= 1 {
        let picture = decode_in_place(size, channel_count, |buffer| {
            decoder.read_image(buffer).map_err(convert_error)
        })?;
        return metadata.apply(picture.into(), reading);
    }
    let mut builder = AnimationBuilder::new(reading);
    builder.expect_frames(size, decoder.num_frames() as usize)?;
    if let image_webp::LoopCount::Times(count) = decoder.loop_count() {
        builder.metadata.play_count = Some(count.into());
    }
    for _ in 0..decoder.num_frames() {
        let mut milliseconds = 0;
        let picture = decode_in_place(size, channel_count, |buffer| {
            milliseconds = decoder.read_frame(buffer).map_err(convert_error)?;
            Ok(())
        })?;
        let duration = clamp_browser_delay(f64::from(milliseconds) / 1000.0);
        builder.push_composited(&picture, None, duration)?;
    }
    metadata.apply(builder.finish(Repeat::Loop, Vec::new(), &[])?, reading)
}

/// Reads a picture of 8-bit channels with one of the `image` crate's decoders.
pub(super) fn read_with_decoder(
    format: &'static str,
    decoder: image::ImageResult<impl ImageDecoder>,
    reading: &mut Reading,
) -> Result<Document> {
    let convert_error = |cause| Error::damaged(format, cause);
    let decoder = decoder.map_err(convert_error)?;
    let (width, height) = decoder.dimensions();
    let size = reserve_picture(reading, width as usize, height as usize)?;
    let channel_count = decoder.color_type().bytes_per_pixel().into();
    let mut picture = decode_in_place(size, channel_count, |buffer| {
        decoder.read_image(buffer).map_err(convert_error)
    })?;
    ignore_zero_alpha(picture.pixels_mut());
    Ok(Document::Frames(picture.into()))
}

/// Makes `colors` opaque if every alpha is 0, as many programs write 0 in an unused alpha channel.
pub(super) fn ignore_zero_alpha(colors: &mut [Rgba]) {
    if colors.iter().all(|color| color.a == 0) {
        for color in colors {
            color.a = 255;
        }
    }
}
