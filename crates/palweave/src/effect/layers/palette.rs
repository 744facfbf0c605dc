//! Builds the palettes and ranges that composite the layers.

use super::blend::{Backdrop, Blend, BlendMode};
use super::quantize::QuantizedLayer;
use crate::color::Oklab;
use crate::effect::bit_field::{BitField, restore_reserved_colors};
use crate::error::{EffectError, ensure};
use crate::scene::{Cell, CycleRange, Palette};
use crate::solve::{EntryConstraint, Options, PaletteConstraints};
use crate::{Result, Rgba};

/// For each value of the `bottom` layer, whether a layer with blend `mode` is drawn in front of it.
fn find_backdrop_values(bottom: &QuantizedLayer, mode: &BlendMode) -> Result<Vec<bool>> {
    let colors = &bottom.palette;
    let mut is_backdrop = vec![false; colors.len()];
    let is_used = bottom.find_used_values();
    let (mut opaque_values, transparent_values): (Vec<_>, Vec<_>) = (0..colors.len())
        .filter(|&value| is_used[value])
        .partition(|&value| colors[value].a == 255);
    match mode {
        BlendMode::Under if transparent_values.is_empty() => is_backdrop[opaque_values[0]] = true,
        BlendMode::Between(backdrop) if *backdrop == Backdrop::default() => {
            opaque_values.sort_by(|&a, &b| colors[a].luma().total_cmp(&colors[b].luma()));
            opaque_values[..opaque_values.len().div_ceil(2)]
                .iter()
                .for_each(|&value| is_backdrop[value] = true);
        }
        BlendMode::Between(backdrop) => {
            for &entry in &backdrop.entries {
                ensure!(
                    (entry as usize) < colors.len(),
                    EffectError::NoSuchBackdropEntry {
                        entry,
                        entry_count: colors.len()
                    }
                );
                is_backdrop[entry as usize] = true;
            }
            for &color in &backdrop.colors {
                let distance_to =
                    |value: usize| Oklab::from(color).distance_squared(colors[value].into());
                let min_distance = opaque_values
                    .iter()
                    .map(|&value| distance_to(value))
                    .fold(f32::MAX, f32::min);
                for &value in &opaque_values {
                    is_backdrop[value] |= distance_to(value) <= min_distance;
                }
            }
        }
        _ => {}
    }
    Ok(is_backdrop)
}

/// The composited colour of every index, with one of `blends` for each layer.
pub(super) fn build_palette(
    layers: &[QuantizedLayer],
    fields: &[BitField],
    blends: &[&Blend],
    options: &Options,
) -> Result<Palette> {
    let entry_count = fields.iter().map(|field| field.value_count()).product();
    let mut palette = vec![Rgba::TRANSPARENT; entry_count];
    // Whether an upper layer is visible at each index. It hides later `Under` and `Between` layers.
    let mut is_covered = vec![false; entry_count];
    for ((layer, field), blend) in layers.iter().zip(fields).zip(blends) {
        let is_backdrop = find_backdrop_values(&layers[0], &blend.mode)?;
        for ((color, is_covered), index) in palette.iter_mut().zip(&mut is_covered).zip(0..=255) {
            let layer_color = layer.palette[field.extract_value(index) as usize];
            let is_in_front = is_backdrop[fields[0].extract_value(index) as usize] && !*is_covered;
            let blended = blend.apply(*color, layer_color, is_in_front);
            *is_covered |= field.shift > 0 && blended != *color;
            *color = blended;
        }
    }
    let target = options.target;
    let constraints = PaletteConstraints::new(options)?;
    let slots = constraints.slots();
    for (entry, (color, slot)) in palette.iter_mut().zip(slots).enumerate() {
        // A hardware target supports only full transparency.
        if !target.has_alpha && color.a > 0 {
            *color = color.over_black();
        }
        *color = target.levels.snap(*color);
        ensure!(
            !matches!(slot, EntryConstraint::Locked(lock) if lock != color),
            EffectError::LockConflict {
                entry,
                color: *color
            }
        );
    }
    let locked_entry_count = options.locks.iter().map(|lock| lock.0 as usize + 1).max();
    for slot in slots
        .iter()
        .take(locked_entry_count.unwrap_or(0))
        .skip(entry_count)
    {
        palette.push(if let EntryConstraint::Locked(color) = *slot {
            color
        } else {
            Rgba::BLACK
        });
    }
    restore_reserved_colors(&mut palette, slots);
    Ok(palette)
}

/// Every layer's ranges, repeated for each combination of the other layers' values.
pub(super) fn build_cycle_ranges(
    layers: &[QuantizedLayer],
    fields: &[BitField],
    bit_count: u8,
) -> Vec<CycleRange> {
    let mut cycle_ranges = Vec::new();
    for (layer, field) in layers.iter().zip(fields) {
        let base_indices = (0..=255)
            .take(1 << bit_count)
            .filter(|&index| field.extract_value(index) == 0);
        for base_index in base_indices {
            cycle_ranges.extend(layer.cycle_ranges.iter().map(|range| {
                CycleRange {
                    cells: range
                        .entries()
                        .map(|e| Cell::Entry(base_index | e << field.shift))
                        .collect(),
                    ..*range
                }
            }));
        }
    }
    cycle_ranges
}
