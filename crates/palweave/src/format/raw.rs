//! A `.raw` file of indices with no header, and a `.pal` file of 768 bytes for each palette.

use super::assemble::{self, reserve_picture};
use super::output::get_sidecar_suffix;
use super::palette::binary::write_raw;
use super::{EncodedOutput, Reading, WriteOptions};
use crate::Document;
use crate::color::Levels;
use crate::error::{FormatError, ensure};
use crate::scene::{Repeat, SceneData, Timeline};
use crate::warning::FormatWarning;
use crate::{Bitmap, Result, Scene, Size, Target};

/// Common screen sizes besides those of the targets.
const COMMON_SCREEN_SIZES: [[usize; 2]; 8] = [
    [256, 256],
    [320, 240],
    [320, 400],
    [360, 480],
    [640, 400],
    [640, 480],
    [800, 600],
    [1024, 768],
];

/// Returns the width of the first known screen size that has `pixel_count` pixels.
fn infer_width(pixel_count: usize) -> Option<usize> {
    let screens = Target::all()
        .iter()
        .flat_map(|target| target.screens)
        .copied();
    let mut screens = screens
        .chain(COMMON_SCREEN_SIZES.map(|[width, height]| Size::new_unchecked(width, height)));
    screens
        .find(|screen| screen.area() == pixel_count)
        .map(Size::width)
}

pub(super) fn sniff(_: &[u8], extension: &str) -> bool {
    extension == "raw"
}

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let pixel_count = bytes.len();
    let width = reading
        .width
        .or_else(|| infer_width(pixel_count))
        .ok_or(FormatError::UnknownRawWidth { pixel_count })?;
    ensure!(
        width > 0 && pixel_count.is_multiple_of(width),
        FormatError::RawWidthMismatch { pixel_count, width }
    );
    let bitmap = Bitmap::new(
        reserve_picture(reading, width, pixel_count / width)?,
        bytes.to_vec(),
    )?;
    ensure!(!reading.palettes.is_empty(), FormatError::MissingRawPalette);
    let palette_count = reading.palettes.len();
    let data = SceneData {
        palettes: reading.palettes.to_vec(),
        timeline: Timeline::uniform(
            palette_count,
            1.0,
            if palette_count > 1 { 1.0 } else { 0.0 },
            Repeat::Loop,
        ),
        ..assemble::create_still_data(bitmap, Vec::new())
    };
    assemble::build_scene(data, &[Target::VGA])
}

pub(super) fn write(scene: &Scene, _: &WriteOptions) -> Result<EncodedOutput> {
    let (size, mut warnings) = (scene.size(), Vec::new());
    if infer_width(size.area()) != Some(size.width()) {
        warnings.push(FormatWarning::SizeNotStored { size }.into());
    }
    let is_vga = scene.target == Target::VGA;
    let levels = if is_vga {
        &Levels::BITS_6
    } else {
        &Levels::BITS_8
    };
    let files = scene.palettes.iter().enumerate();
    let files = files.map(|(index, palette)| {
        Ok((
            get_sidecar_suffix(index, "pal"),
            write_raw(palette, levels)?.bytes,
        ))
    });
    Ok(EncodedOutput {
        bytes: scene.bitmap_at(0.0).into_pixels(),
        sidecar_files: files.collect::<Result<_>>()?,
        warnings,
    })
}
