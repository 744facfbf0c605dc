//! Deluxe Paint's `CRNG` range record, which GrafX2 also stores in PNG and GIF files.

use super::ranges::{ContiguousRange, warn_rounded_rates};
use crate::Warning;
use crate::scene::CycleRange;

/// The stored rate of one step a second.
const RATE_UNITS_PER_HZ: f64 = 16384.0 / 60.0;
/// Deluxe Paint's rate for a range that is switched off, whatever its flags say.
const DISABLED_RATE: u16 = 36;
pub(super) const FLAG_ACTIVE: u16 = 1;
const FLAG_REVERSE: u16 = 2;

/// Converts a stored rate to steps a second.
pub(super) fn decode_rate(stored_rate: u16) -> f64 {
    if stored_rate <= DISABLED_RATE {
        0.0
    } else {
        stored_rate as f64 / RATE_UNITS_PER_HZ
    }
}

/// Converts steps a second to the nearest stored rate, which other readers treat as signed.
pub(super) fn encode_rate(steps_per_second: f64) -> u16 {
    if steps_per_second == 0.0 {
        return 0;
    }
    ((steps_per_second * RATE_UNITS_PER_HZ).round() as u16)
        .clamp(DISABLED_RATE + 1, i16::MAX as u16)
}

/// Decodes rate, flags, low and high. `is_active_implied` is for DOS programs, which never set the
/// active flag.
pub(super) fn decode_record(record: [u8; 6], is_active_implied: bool) -> Option<ContiguousRange> {
    let [rate_high, rate_low, flags_high, flags_low, low, high] = record;
    let flags = u16::from_be_bytes([flags_high, flags_low]);
    // Deluxe Paint saves unused records uninitialised. Unknown flags on a range that starts at
    // entry 0, the border colour, indicate such a record.
    let is_uninitialized = flags > 0xff && low == 0;
    (low < high && !is_uninitialized).then(|| ContiguousRange {
        low,
        high,
        rate: if is_active_implied || flags & FLAG_ACTIVE != 0 {
            decode_rate(u16::from_be_bytes([rate_high, rate_low]))
        } else {
            0.0
        },
        is_reversed: flags & FLAG_REVERSE != 0,
    })
}

pub(super) fn encode_record(range: ContiguousRange) -> [u8; 6] {
    let [rate_high, rate_low] = encode_rate(range.rate).to_be_bytes();
    let flags =
        u16::from(range.rate > 0.0) * FLAG_ACTIVE + u16::from(range.is_reversed) * FLAG_REVERSE;
    [rate_high, rate_low, 0, flags as u8, range.low, range.high]
}

/// Warns about rates that the record cannot represent.
pub(super) fn warn_unrepresentable_rates(
    rates: impl Iterator<Item = f64>,
    warnings: &mut Vec<Warning>,
) {
    warn_rounded_rates(
        rates.map(|requested| (requested, decode_rate(encode_rate(requested)))),
        warnings,
    );
}

/// Decodes up to 256 consecutive records.
pub(super) fn decode_records(records: &[u8]) -> impl Iterator<Item = CycleRange> {
    let ranges = records
        .as_chunks()
        .0
        .iter()
        .filter_map(|&r| decode_record(r, false));
    ranges.take(256).map(ContiguousRange::to_cycle_range)
}
