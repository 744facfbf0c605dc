//! Writing ILBM and PBM pictures.

use super::half_brite::{halve_color, halve_range, infer_amiga_levels};
use super::header::{
    CAMG_HALF_BRITE, CAMG_HAM, CAMG_HIRES, CAMG_INTERLACED, FLAG_8_BIT_COLORS, MASK_COLOR,
    MASK_PLANE,
};
use crate::Warning;
use crate::format::bytes::encode_rgb;
use crate::format::capabilities::get_first_palette;
use crate::format::pixel_aspect::{encode_pixel_aspect, encode_scene_aspect};
use crate::format::planar::{Layout, get_row_byte_count, pack_runs, to_planes};
use crate::format::ranges::ContiguousRange;
use crate::format::{EncodedOutput, crng};
use crate::picture::ScreenMode;
use crate::scene::{Cell, CycleRange, Motion};
use crate::warning::FormatWarning;
use crate::{Bitmap, Frames, Rgba, Scene, Size, Target};

/// Builds a `FORM` chunk by chunk.
struct FormWriter(Vec<u8>);

impl FormWriter {
    fn new(
        form_type: [u8; 4],
        size: Size,
        plane_count: usize,
        masking: u8,
        transparent_index: u8,
        [pixel_width, pixel_height]: [u8; 2],
    ) -> Self {
        let mut form = Self([*b"FORM", [0; 4], form_type].concat());
        let dimensions =
            [size.width(), size.height()].map(|dimension| (dimension as u16).to_be_bytes());
        let fields = [
            0,
            0,
            0,
            0,
            plane_count as u8,
            masking,
            1,
            FLAG_8_BIT_COLORS,
            0,
            transparent_index,
            pixel_width,
            pixel_height,
        ];
        let dimensions = dimensions.as_flattened();
        form.write_chunk(*b"BMHD", &[dimensions, &fields, dimensions].concat());
        form
    }

    fn write_chunk(&mut self, id: [u8; 4], data: &[u8]) {
        self.0.extend(id);
        self.0.extend((data.len() as u32).to_be_bytes());
        self.0.extend(data);
        self.0.resize(self.0.len().next_multiple_of(2), 0);
    }

    /// Returns warnings about what the chunks approximate.
    fn write_ranges(&mut self, cycle_ranges: &[CycleRange]) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for range in cycle_ranges {
            match ContiguousRange::from_cycle_range(range) {
                Some(contiguous) => self.write_chunk(
                    *b"CRNG",
                    &[&[0, 0], &crng::encode_record(contiguous)[..]].concat(),
                ),
                None => self.write_chunk(*b"DRNG", &encode_drng(range)),
            }
        }
        if cycle_ranges
            .iter()
            .any(|c| c.entries().count() > 255 && ContiguousRange::from_cycle_range(c).is_none())
        {
            warnings.push(FormatWarning::ScatteredRangeTruncated.into());
        }
        crng::warn_unrepresentable_rates(
            cycle_ranges.iter().map(|range| range.rate),
            &mut warnings,
        );
        warnings
    }

    fn finish(mut self, body: &[u8], row_length: usize, warnings: Vec<Warning>) -> EncodedOutput {
        self.write_chunk(*b"BODY", &pack_runs(body, row_length));
        let length = self.0.len() as u32 - 8;
        self.0[4..8].copy_from_slice(&length.to_be_bytes());
        EncodedOutput::with_warnings(self.0, warnings)
    }
}

/// Encodes a `DRNG` chunk. It has no reverse flag, so a reversed range is stored with its cells
/// reversed.
fn encode_drng(range: &CycleRange) -> Vec<u8> {
    let mut cells = range.cells.clone();
    if range.motion == Motion::Reverse {
        cells.reverse();
    }
    let (mut colors, mut entries) = (Vec::new(), Vec::new());
    for (cell, position) in cells.iter().zip(0..=255) {
        match *cell {
            Cell::Color(c) => colors.extend([position, c.r, c.g, c.b]),
            Cell::Entry(entry) => entries.extend([position, entry]),
        }
    }
    // Each count is one byte.
    colors.truncate(255 * 4);
    entries.truncate(255 * 2);
    let [rate_high, rate_low] = crng::encode_rate(range.rate).to_be_bytes();
    let last = (cells.len() - 1) as u8;
    let counts = [(colors.len() / 4) as u8, (entries.len() / 2) as u8];
    let header = [
        0,
        last,
        rate_high,
        rate_low,
        0,
        u8::from(range.is_animated()),
    ];
    [&header[..], &counts, &colors, &entries].concat()
}

/// Returns the ranges of entries 0 to 31 if entries 32 to 63 are their half-brite copies, else
/// `None`.
fn find_half_brite_ranges(scene: &Scene) -> Option<&[CycleRange]> {
    let (low, high) = get_first_palette(scene).split_at_checked(32)?;
    let levels = infer_amiga_levels(low);
    let (base_ranges, halved_ranges) = scene.cycle_ranges.split_at(scene.cycle_ranges.len() / 2);
    let colors = low.iter().map(|&color| halve_color(color, levels));
    let ranges = base_ranges.iter().map(|range| halve_range(range, levels));
    (colors.eq(high.iter().copied())
        && ranges.eq(halved_ranges.iter().cloned())
        && base_ranges
            .iter()
            .flat_map(CycleRange::entries)
            .all(|entry| entry < 32))
    .then_some(base_ranges)
}

/// Returns the indices of the fully transparent entries.
fn find_transparent_indices(palette: &[Rgba]) -> Vec<u8> {
    let entries = palette.iter().zip(0..=255);
    entries.filter(|(c, _)| c.a == 0).map(|e| e.1).collect()
}

/// Converts each (bitmap, plane count) to bitplanes, and interleaves them row by row.
fn interleave_rows(layers: &[(Bitmap, usize)]) -> Vec<u8> {
    let to_planar = |(bitmap, plane_count): &(Bitmap, usize)| {
        to_planes(bitmap, *plane_count, Layout::LineInterleaved)
    };
    let (layers, height): (Vec<_>, _) =
        (layers.iter().map(to_planar).collect(), layers[0].0.height());
    let mut body = Vec::new();
    for y in 0..height {
        for layer in &layers {
            let stride = layer.len() / height;
            body.extend(&layer[y * stride..][..stride]);
        }
    }
    body
}

fn encode_screen_mode(mode: ScreenMode) -> u32 {
    u32::from(mode.hires) * CAMG_HIRES + u32::from(mode.interlace) * CAMG_INTERLACED
}

pub(in crate::format) fn write_ilbm(scene: &Scene) -> EncodedOutput {
    let (size, mut palette) = (scene.size(), get_first_palette(scene).clone());
    let screen_mode = (scene.metadata.screen_mode)
        .filter(|_| !scene.target.rejects_screen_mode(scene))
        .unwrap_or_default();
    // Unused entries must not give a hires picture of up to 32 colours a fifth plane, which only
    // AGA shows.
    let is_ocs_hires =
        screen_mode.hires && palette.len() <= 32 && Target::AMIGA_OCS.supports_screen_mode(scene);
    let entry_count = if is_ocs_hires {
        palette.len().min(16)
    } else {
        palette.len()
    };
    let index_count = scene.mode.index_count(entry_count).max(2);
    let plane_count = index_count.next_power_of_two().ilog2() as usize;
    let bitmap = scene.bitmap_at(0.0);
    let transparent_indices = find_transparent_indices(&palette);
    let (masking, transparent_index, mask) = match transparent_indices[..] {
        [] => (0, 0, None),
        [transparent_index] => (MASK_COLOR, transparent_index, None),
        _ => {
            let mask = bitmap.map(|index| u8::from(!transparent_indices.contains(&index)));
            (MASK_PLANE, 0, Some((mask, 1)))
        }
    };
    let mut cycle_ranges = &scene.cycle_ranges[..];
    let mut camg_flags = 0;
    if let Some(bits) = scene.mode.ham_bits() {
        palette.resize(1 << bits, Rgba::BLACK);
        camg_flags = CAMG_HAM;
    } else if let Some(base_ranges) = find_half_brite_ranges(scene) {
        palette.truncate(32);
        (camg_flags, cycle_ranges) = (CAMG_HALF_BRITE, base_ranges);
    }
    camg_flags |= encode_screen_mode(screen_mode);

    let aspect = encode_scene_aspect(scene);
    let mut form = FormWriter::new(
        *b"ILBM",
        size,
        plane_count,
        masking,
        transparent_index,
        aspect,
    );
    form.write_chunk(*b"CMAP", &encode_rgb(&palette));
    form.write_chunk(*b"CAMG", &camg_flags.to_be_bytes());
    let warnings = form.write_ranges(cycle_ranges);
    let layers: Vec<_> = [(bitmap, plane_count)].into_iter().chain(mask).collect();
    form.finish(
        &interleave_rows(&layers),
        get_row_byte_count(size.width()),
        warnings,
    )
}

/// Writes an ILBM of 24 planes, or of 32 if the one frame has transparency.
pub(in crate::format) fn write_true_color(frames: &Frames) -> EncodedOutput {
    let (picture, metadata) = (&frames[0].picture, frames.metadata());
    let channel_count = if picture.is_opaque() { 3 } else { 4 };
    let layers: Vec<_> = (0..channel_count)
        .map(|channel| (picture.map(|c| [c.r, c.g, c.b, c.a][channel]), 8))
        .collect();
    let screen_mode = metadata.screen_mode.unwrap_or_default();
    let aspect = encode_pixel_aspect(metadata, screen_mode.get_aspect_factor());
    let mut form = FormWriter::new(*b"ILBM", picture.size(), 8 * channel_count, 0, 0, aspect);
    form.write_chunk(*b"CAMG", &encode_screen_mode(screen_mode).to_be_bytes());
    form.finish(
        &interleave_rows(&layers),
        get_row_byte_count(picture.width()),
        Vec::new(),
    )
}

pub(in crate::format) fn write_pbm(scene: &Scene) -> EncodedOutput {
    let (size, palette) = (scene.size(), get_first_palette(scene));
    let transparent_indices = find_transparent_indices(palette);
    let (masking, transparent_index) = transparent_indices
        .first()
        .map_or((0, 0), |&transparent_index| (MASK_COLOR, transparent_index));
    let mut form = FormWriter::new(
        *b"PBM ",
        size,
        8,
        masking,
        transparent_index,
        encode_scene_aspect(scene),
    );
    form.write_chunk(*b"CMAP", &encode_rgb(palette));
    let warnings = form.write_ranges(&scene.cycle_ranges);
    let padded = Size::new_unchecked(size.width().next_multiple_of(2), size.height());
    let bitmap = scene.bitmap_at(0.0).crop(0, 0, padded, 0);
    form.finish(bitmap.pixels(), padded.width(), warnings)
}
