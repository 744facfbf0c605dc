//! NEOchrome, Degas and Degas Elite pictures.

use super::assemble::{self, reserve_picture};
use super::bytes::ByteReader;
use super::capabilities::get_first_palette;
use super::pixel_aspect::decode_pixel_aspect;
use super::planar::{Layout, decode_atari_color, from_planes, pack_runs, to_planes, unpack_runs};
use super::ranges::{ContiguousRange, select_contiguous_ranges, warn_rounded_rates};
use super::{EncodedOutput, Reading, WriteOptions};
use crate::Document;
use crate::Warning;
use crate::color::Levels;
use crate::error::FormatError;
use crate::scene::{Palette, SceneData};
use crate::warning::FormatWarning;
use crate::{Bitmap, Result, Rgba, Scene, Size, Target};

/// The size of screen memory, which is the same at every resolution.
const SCREEN_BYTES: usize = 32_000;
/// Width, height and planes of each resolution.
const RESOLUTIONS: [(usize, usize, usize); 3] = [(320, 200, 4), (640, 200, 2), (640, 400, 1)];
/// The bits of a colour word that only the STE has.
const STE_BITS: u16 = 0x888;
/// NEOchrome counts PAL vertical blanks, and Degas Elite sixtieths of a second.
const NEO_HZ: f64 = 50.0;
const DEGAS_HZ: f64 = 60.0;
const FLAG_ENABLED: u16 = 0x8000;

pub(super) fn sniff_neo(bytes: &[u8], extension: &str) -> bool {
    extension == "neo" || bytes.len() == SCREEN_BYTES + 128 && matches!(bytes, [0, 0, 0, 0..3, ..])
}

pub(super) fn sniff_degas(bytes: &[u8], extension: &str) -> bool {
    matches!(extension.as_bytes(), [b'p', b'i' | b'c', b'1'..=b'3'])
        || match bytes {
            [0, 0..3, ..] => [34, 66].contains(&bytes.len().wrapping_sub(SCREEN_BYTES)),
            [0x80, 0..3, ..] if bytes.len() > 34 => {
                let mut rest = &bytes[34..];
                unpack_runs(&mut rest, SCREEN_BYTES).is_some() && [0, 32].contains(&rest.len())
            }
            _ => false,
        }
}

/// Reads the resolution word and the 16 colour words with which both formats start.
fn read_header(file: &mut ByteReader, reading: &Reading) -> Result<(Size, usize, Palette)> {
    let resolution = file.read_u16()? & !FLAG_ENABLED;
    let make_error = || file.make_error(format!("declares resolution {resolution}, not 0, 1 or 2"));
    let &(width, height, plane_count) = RESOLUTIONS
        .get(resolution as usize)
        .ok_or_else(make_error)?;
    let words: Vec<u16> = (0..16).map(|_| file.read_u16()).collect::<Result<_>>()?;
    let words = &words[..1 << plane_count];
    let is_ste = words.iter().any(|word| word & STE_BITS != 0);
    let levels = if is_ste {
        &Levels::BITS_4
    } else {
        &Levels::BITS_3
    };
    let palette = match plane_count {
        1 if words[0] & 1 == 1 => vec![Rgba::WHITE, Rgba::BLACK],
        1 => vec![Rgba::BLACK, Rgba::WHITE],
        _ => words
            .iter()
            .map(|&word| decode_atari_color(word, levels))
            .collect(),
    };
    Ok((
        reserve_picture(reading, width, height)?,
        plane_count,
        palette,
    ))
}

fn build_document(
    bitmap: Bitmap,
    palette: Palette,
    ranges: Vec<ContiguousRange>,
) -> Result<Document> {
    let cycle_ranges = ranges
        .into_iter()
        .filter(|range| range.low < range.high)
        .map(ContiguousRange::to_cycle_range)
        .collect();
    let is_medium_resolution = bitmap.size() == Size::new_unchecked(640, 200);
    let mut data = SceneData {
        cycle_ranges,
        ..assemble::create_still_data(bitmap, palette)
    };
    data.metadata.pixel_aspect = decode_pixel_aspect(5, 12).filter(|_| is_medium_resolution);
    assemble::build_scene(data, &[Target::ST, Target::STE])
}

pub(super) fn read_neo(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let file = ByteReader::big_endian("NEOchrome", bytes);
    let (size, plane_count, palette) = read_header(&mut file.at_offset(2)?, reading)?;
    let (range_word, speed_word) = (
        file.at_offset(48)?.read_u16()?,
        file.at_offset(50)?.read_u16()?,
    );
    let screen_data = file
        .at_offset(128)?
        .take_section("the picture", SCREEN_BYTES)?;
    let vblanks_per_step = (speed_word as i8).unsigned_abs().saturating_sub(1).max(1);
    let range = (range_word & FLAG_ENABLED != 0).then(|| ContiguousRange {
        low: range_word as u8 >> 4,
        high: range_word as u8 & 15,
        rate: if speed_word & FLAG_ENABLED != 0 && speed_word as u8 != 0 {
            NEO_HZ / vblanks_per_step as f64
        } else {
            0.0
        },
        is_reversed: speed_word & 0x80 != 0,
    });
    let bitmap = from_planes(
        screen_data.remaining,
        size,
        plane_count,
        Layout::WordInterleaved,
    );
    build_document(bitmap, palette, range.into_iter().collect())
}

pub(super) fn read_degas(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let mut file = ByteReader::big_endian("Degas", bytes);
    let (size, plane_count, palette) = read_header(&mut file, reading)?;
    let mut file = file.with_label("the picture");
    let bitmap = if bytes[0] & 0x80 == 0 {
        from_planes(
            file.take(SCREEN_BYTES)?,
            size,
            plane_count,
            Layout::WordInterleaved,
        )
    } else {
        let data = unpack_runs(&mut file.remaining, SCREEN_BYTES)
            .ok_or_else(|| file.make_truncation_error())?;
        from_planes(&data, size, plane_count, Layout::LineInterleaved)
    };
    let trailer: Vec<u16> = (0..16).map_while(|_| file.read_u16().ok()).collect();
    // Plain Degas has no range trailer. The field bounds keep padding from being read as one.
    let ranges = (0..4).filter_map(|range_index| {
        match [0, 4, 8, 12].map(|field_offset| trailer.get(field_offset + range_index).copied()) {
            [
                Some(low @ 0..16),
                Some(high @ 0..16),
                Some(direction @ 0..3),
                Some(speed @ 0..=128),
            ] => Some(ContiguousRange {
                low: low as u8,
                high: high as u8,
                rate: if direction == 1 {
                    0.0
                } else {
                    DEGAS_HZ / (128 - speed).max(1) as f64
                },
                is_reversed: direction == 0,
            }),
            _ => None,
        }
    });
    build_document(bitmap, palette, ranges.collect())
}

/// A scene converted to the ST's low resolution: 320x200 with 16 entries.
struct LowResolutionPicture {
    bitmap: Bitmap,
    colors: Vec<u8>,
    /// Each range and the ticks between its steps.
    ranges: Vec<(ContiguousRange, u16)>,
    warnings: Vec<Warning>,
}

impl LowResolutionPicture {
    fn new(
        scene: &Scene,
        max_ranges: usize,
        ticks_per_second: f64,
        max_ticks: f64,
    ) -> Result<Self> {
        let (size, screen_size) = (scene.size(), Size::new_unchecked(320, 200));
        let (bitmap, palette) = (scene.bitmap_at(0.0), get_first_palette(scene));
        let entry_count = bitmap
            .find_used_indices()
            .iter()
            .rposition(|&is_used| is_used)
            .map_or(0, |index| index + 1);
        if entry_count > 16 || !screen_size.contains(size) {
            return Err(FormatError::AtariScreenExceeded { entry_count, size }.into());
        }
        let mut warnings = Vec::new();
        if size != screen_size {
            warnings.push(
                FormatWarning::PicturePadded {
                    size,
                    padded_size: screen_size,
                }
                .into(),
            );
        }
        if palette.len() > 16 {
            warnings.push(FormatWarning::UnusedEntriesDropped { max_entries: 16 }.into());
        }
        let palette = &palette[..palette.len().min(16)];
        let is_exact_on =
            |levels: &Levels| palette.iter().all(|&color| levels.snap(color) == color);
        let target = if is_exact_on(Target::ST.levels) {
            Target::ST
        } else {
            Target::STE
        };
        let levels = target.levels;
        let mut words: Vec<u16> = palette
            .iter()
            .map(|&color| target.encode_color(color) as u16)
            .collect();
        // Readers detect an STE palette only by its extra bits, so unused entries have them set.
        words.resize(16, if levels.bits() == 4 { STE_BITS } else { 0 });
        if !is_exact_on(levels) {
            warnings.push(
                FormatWarning::ColorsRounded {
                    bits_per_channel: 4,
                }
                .into(),
            );
        }
        if levels.bits() == 4 && words.iter().all(|word| word & STE_BITS == 0) {
            warnings.push(FormatWarning::SteBitUnused.into());
        }
        let with_ticks = |range: ContiguousRange| {
            (
                range,
                (ticks_per_second / range.rate)
                    .round()
                    .clamp(1.0, max_ticks) as u16,
            )
        };
        let ranges = select_contiguous_ranges(scene, max_ranges, 15);
        let ranges: Vec<_> = ranges.into_iter().map(with_ticks).collect();
        warn_rounded_rates(
            ranges
                .iter()
                .map(|(range, ticks)| (range.rate, ticks_per_second / *ticks as f64)),
            &mut warnings,
        );
        Ok(Self {
            bitmap: bitmap.crop(0, 0, screen_size, 0),
            colors: words.iter().flat_map(|word| word.to_be_bytes()).collect(),
            ranges,
            warnings,
        })
    }
}

pub(super) fn write_neo(scene: &Scene, _: &WriteOptions) -> Result<EncodedOutput> {
    let picture = LowResolutionPicture::new(scene, 1, NEO_HZ, 126.0)?;
    let mut bytes = [&[0; 4], &picture.colors[..], b"        .   "].concat();
    if let Some(&(range, vblanks_per_step)) = picture.ranges.first() {
        let speed = (vblanks_per_step as i8 + 1) * if range.is_reversed { -1 } else { 1 };
        let enabled_flag = u8::from(range.rate > 0.0) << 7;
        bytes.extend([0x80, range.low << 4 | range.high, enabled_flag, speed as u8]);
    }
    bytes.resize(128, 0);
    bytes.extend(to_planes(&picture.bitmap, 4, Layout::WordInterleaved));
    Ok(EncodedOutput::with_warnings(bytes, picture.warnings))
}

pub(super) fn write_degas(scene: &Scene, is_compressed: bool) -> Result<EncodedOutput> {
    let picture = LowResolutionPicture::new(scene, 4, DEGAS_HZ, 128.0)?;
    let mut bytes = [&[u8::from(is_compressed) << 7, 0], &picture.colors[..]].concat();
    bytes.extend(if is_compressed {
        // Degas Elite crashes on a run that crosses one plane's row of 40 bytes.
        pack_runs(&to_planes(&picture.bitmap, 4, Layout::LineInterleaved), 40)
    } else {
        to_planes(&picture.bitmap, 4, Layout::WordInterleaved)
    });
    let get_range_fields = |range_index: usize| {
        picture
            .ranges
            .get(range_index)
            .map_or([0, 0, 1, 0], |&(range, ticks)| {
                let direction = if range.rate > 0.0 {
                    2 * u16::from(!range.is_reversed)
                } else {
                    1
                };
                [range.low.into(), range.high.into(), direction, 128 - ticks]
            })
    };
    bytes.extend((0..16).flat_map(|i| get_range_fields(i % 4)[i / 4].to_be_bytes()));
    Ok(EncodedOutput::with_warnings(bytes, picture.warnings))
}
