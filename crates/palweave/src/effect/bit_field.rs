//! Bit fields: the index bits that belong to one picture of a layered scene or slideshow.

use crate::error::{EffectError, ensure};
use crate::scene::Palette;
use crate::solve::{EntryConstraint, Options, PaletteConstraints};
use crate::{Result, Rgba};

/// Consecutive bits of a palette index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BitField {
    pub shift: u8,
    pub bit_count: u8,
}

impl BitField {
    /// Adjacent fields with the given `widths`, from the lowest bit up.
    pub fn from_widths(widths: &[u8]) -> Vec<Self> {
        let fields = widths.iter().scan(0, |next_shift, &bit_count| {
            let shift = std::mem::replace(next_shift, *next_shift + bit_count);
            Some(Self { shift, bit_count })
        });
        fields.collect()
    }

    /// The number of index bits that `options` allows, which must be at least `picture_count`.
    pub fn count_available_bits(options: &Options, picture_count: usize) -> Result<u8> {
        let entry_count = PaletteConstraints::new(options)?.entry_count();
        let bit_count = entry_count.ilog2() as u8;
        ensure!(
            usize::from(bit_count) >= picture_count,
            EffectError::TooFewIndexBits {
                picture_count,
                entry_count,
                bit_count
            }
        );
        Ok(bit_count)
    }

    /// The number of values that the field can hold.
    pub fn value_count(self) -> usize {
        1 << self.bit_count
    }

    /// The field's bit mask within an index.
    pub fn mask(self) -> u8 {
        ((self.value_count() - 1) << self.shift) as u8
    }

    /// The field's value in `index`.
    pub fn extract_value(self, index: u8) -> u8 {
        (index & self.mask()) >> self.shift
    }

    /// The values that the field must not use. Each reserved entry is excluded through the highest
    /// field in which it is non-zero.
    pub fn list_reserved_values(self, options: &Options) -> Vec<u8> {
        let field_entries = options.reserved.iter().filter(|&&entry| {
            entry as usize >> self.shift < self.value_count()
                && (self.extract_value(entry) > 0 || self.shift == 0)
        });
        field_entries
            .map(|&entry| self.extract_value(entry))
            .collect()
    }
}

/// Resets each reserved entry of `palette` to the colour in its slot.
pub(crate) fn restore_reserved_colors(palette: &mut Palette, slots: &[EntryConstraint]) {
    for (color, slot) in palette.iter_mut().zip(slots) {
        if let EntryConstraint::Reserved(reserved_color) = *slot {
            *color = reserved_color;
        }
    }
}

/// The locks on entries that pixels may use.
pub(crate) fn iter_usable_locks(options: &Options) -> impl Iterator<Item = (u8, Rgba)> {
    let locks = options.locks.iter().copied();
    locks.filter(|lock| !options.reserved.contains(&lock.0))
}
