//! The range chunks: `CRNG`, `CCRT` and `DRNG`.

use super::chunks::Form;
use crate::color::{Levels, fade};
use crate::format::bytes::ByteReader;
use crate::format::crng;
use crate::format::ranges::ContiguousRange;
use crate::scene::{Cell, CycleRange};
use crate::{Result, Rgba, limits};

/// Reads every range, in file order.
pub(super) fn read_ranges(form: &Form, palette: &[Rgba]) -> Result<Vec<CycleRange>> {
    let is_active = |chunk: ByteReader| {
        chunk
            .remaining
            .get(5)
            .is_some_and(|&f| f as u16 & crng::FLAG_ACTIVE != 0)
    };
    // Deluxe Paint for DOS writes 16 ranges and no active flag. Programs that write more set it.
    let is_active_implied = form.find_chunks(*b"CRNG").count() <= 16
        && form.form_type == *b"PBM "
        && !form.find_chunks(*b"CRNG").any(is_active);
    let mut cycle_ranges = Vec::new();
    for (name, chunk) in &form.chunks {
        cycle_ranges.extend(match name {
            b"CRNG" => crng::decode_record(chunk.at_offset(2)?.read_array()?, is_active_implied)
                .map(ContiguousRange::to_cycle_range),
            b"CCRT" => read_ccrt(chunk.clone())?,
            b"DRNG" => read_drng(chunk.clone(), palette)?,
            _ => None,
        });
    }
    limits::check_limit("ranges", cycle_ranges.len(), limits::MAX_RANGES)?;
    Ok(cycle_ranges)
}

/// Reads Graphicraft's `CCRT`. As in GrafX2, direction 1 is `CRNG`'s reverse.
fn read_ccrt(mut chunk: ByteReader) -> Result<Option<CycleRange>> {
    let (direction, [low, high]) = (chunk.read_u16()? as i16, chunk.read_array()?);
    let seconds_per_step = chunk.read_u32()? as f64 + chunk.read_u32()? as f64 / 1e6;
    let range = ContiguousRange {
        low,
        high,
        rate: if direction != 0 && seconds_per_step > 0.0 {
            1.0 / seconds_per_step
        } else {
            0.0
        },
        is_reversed: direction > 0,
    };
    Ok((low < high).then(|| range.to_cycle_range()))
}

/// Reads Deluxe Paint IV's `DRNG` of entries and colours. Empty cells are interpolated from their
/// neighbours.
fn read_drng(mut chunk: ByteReader, palette: &[Rgba]) -> Result<Option<CycleRange>> {
    let ([first, last], rate, flags) = (chunk.read_array()?, chunk.read_u16()?, chunk.read_u16()?);
    let [color_count, entry_count] = chunk.read_array()?;
    let mut slots = [None; 256];
    for _ in 0..color_count {
        let [position, r, g, b] = chunk.read_array()?;
        slots[position as usize] = Some(Cell::Color(Rgba::rgb(r, g, b)));
    }
    for _ in 0..entry_count {
        let [position, entry] = chunk.read_array()?;
        slots[position as usize] = Some(Cell::Entry(entry));
    }
    let slots = slots
        .get(first as usize..=last as usize)
        .unwrap_or_default();
    let get_color = |cell| match cell {
        Cell::Entry(entry) => palette.get(entry as usize).copied().unwrap_or(Rgba::BLACK),
        Cell::Color(color) => color,
    };
    let interpolate_cell = |position: usize| {
        let find_nearest = |step: usize| {
            (1..=slots.len()).find_map(|n| {
                Some((
                    n as u32,
                    get_color(slots[(position + n * step) % slots.len()]?),
                ))
            })
        };
        let ((distance_before, from), (distance_after, to)) =
            (find_nearest(slots.len() - 1)?, find_nearest(1)?);
        let position = fade::END_POSITION * distance_before / (distance_before + distance_after);
        Some(Cell::Color(fade::interpolate(
            &Levels::BITS_8,
            from,
            to,
            position,
        )))
    };
    let cells: Option<Vec<_>> = (0..slots.len())
        .map(|i| slots[i].or_else(|| interpolate_cell(i)))
        .collect();
    let range = cells.map(|cells| CycleRange {
        cells,
        ..CycleRange::from_bounds(0, 0, crng::decode_rate(rate * (flags & crng::FLAG_ACTIVE)))
    });
    Ok(range.filter(|range| range.entries().next().is_some()))
}
