//! The `variants` table: palettes and ranges stored apart, so that the C player can fade between
//! palettes while the ranges rotate. `docs/data.md` specifies the encoding.

use crate::export::fade_paths::{self, MAX_VARIANT_PAIR_COUNT};
use crate::picture::TIME_EPSILON;
use crate::scene::{Cell, CycleRange};
use crate::warning::ExportWarning;
use crate::{Result, Rgba, Scene, Warning, limits};

/// One step of a range, in the fixed-point unit of its phase.
const PHASE_PER_STEP: f64 = (1u64 << 32) as f64;
/// The offsets of the header fields that locate the ranges and the path index.
const RANGES_FIELD: usize = 16;
const PATH_INDEX_FIELD: usize = 20;

/// Appends the low `byte_count` bytes of `value`, high byte first.
fn append_value(bytes: &mut Vec<u8>, value: u64, byte_count: usize) {
    bytes.extend(&value.to_be_bytes()[8 - byte_count..]);
}

/// Stores the length of `bytes` in the header field at `offset`.
fn store_end_offset(bytes: &mut [u8], offset: usize) {
    let end = (bytes.len() as u32).to_be_bytes();
    bytes[offset..offset + 4].copy_from_slice(&end);
}

pub(super) fn encode_variants(scene: &Scene, warnings: &mut Vec<Warning>) -> Result<Vec<u8>> {
    limits::check_limit("palettes", scene.palettes.len(), u16::MAX.into())?;
    let (target, levels) = (scene.target, scene.target.levels);
    let ranges: Vec<_> = scene
        .cycle_ranges
        .iter()
        .filter(|range| range.is_animated())
        .collect();
    let (mut pairs, has_all_mixes) = fade_paths::collect_variant_pairs(scene);
    let (mut blend_pairs, has_all_blends) =
        fade_paths::collect_pairs(scene, &fade_paths::list_variant_segments(scene));
    if !has_all_mixes || !has_all_blends {
        let max_pair_count = MAX_VARIANT_PAIR_COUNT;
        warnings.push(ExportWarning::FadePathsOmitted { max_pair_count }.into());
    }
    pairs.append(&mut blend_pairs);
    let paths = fade_paths::build_paths(levels, &pairs);

    let mut bytes = Vec::new();
    for count in [scene.entry_count(), scene.palettes.len(), ranges.len(), 0] {
        append_value(&mut bytes, count as u64, 2);
    }
    let shifts = [[255, 0, 0], [0, 255, 0], [0, 0, 255]]
        .map(|primary| target.encode_color(primary.into()).trailing_zeros() as u8);
    bytes.extend(shifts);
    bytes.push(target.has_alpha.into());
    append_value(&mut bytes, paths.len() as u64, 4);
    bytes.extend([0; 8]);
    bytes.extend((0..=u8::MAX).map(|value| levels.level_value(levels.nearest_level(value))));
    let encode_red = |value| target.encode_color(Rgba::new(value, 0, 0, 0)) >> shifts[0];
    bytes.extend((0..=u8::MAX).map(|value| encode_red(value) as u8));
    bytes.extend(
        scene
            .palettes
            .iter()
            .flatten()
            .flat_map(|c| [c.r, c.g, c.b, c.a]),
    );

    store_end_offset(&mut bytes, RANGES_FIELD);
    for range in ranges {
        append_range(&mut bytes, range, target.refresh_rate);
    }
    let mut index = Vec::new();
    for (endpoints, stops) in paths {
        index.extend(endpoints.concat());
        append_value(&mut index, bytes.len() as u64, 4);
        for (position, rgb) in stops {
            bytes.push(position);
            bytes.extend(rgb);
        }
        bytes.push(0);
    }
    store_end_offset(&mut bytes, PATH_INDEX_FIELD);
    bytes.extend(index);
    Ok(bytes)
}

fn append_range(bytes: &mut Vec<u8>, range: &CycleRange, refresh_rate: f64) {
    append_value(bytes, range.cells.len() as u64, 2);
    bytes.extend([range.motion as u8, range.blend.into()]);
    // Both round up, so that a step that is due exactly on a blank is never late.
    append_value(
        bytes,
        (range.rate * TIME_EPSILON * PHASE_PER_STEP).ceil() as u64,
        4,
    );
    append_value(
        bytes,
        (range.rate / refresh_rate * PHASE_PER_STEP).ceil() as u64,
        8,
    );
    for cell in &range.cells {
        bytes.extend(match *cell {
            Cell::Entry(entry) => [0, entry, 0, 0, 0],
            Cell::Color(color) => [1, color.r, color.g, color.b, color.a],
        });
    }
}
