//! Which palette entries an effect may use, and which colours they may have.

use super::gamut::Gamut;
use super::options::Options;
use crate::error::{SolveError, ensure};
use crate::scene::{Palette, SceneData};
use crate::{Result, Rgba};

/// The constraint on one palette entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryConstraint {
    /// The effect chooses the colour, and pixels may use the entry.
    Free,
    /// The colour is fixed, and pixels may use the entry.
    Locked(Rgba),
    /// The colour is fixed, and no pixel may use the entry.
    Reserved(Rgba),
}

impl EntryConstraint {
    /// The colour of a locked or reserved entry.
    pub fn fixed_color(self) -> Option<Rgba> {
        match self {
            Self::Free => None,
            Self::Locked(color) | Self::Reserved(color) => Some(color),
        }
    }
}

/// The validated entry count, locks, reserved entries and allowed colours of some [`Options`].
///
/// ```
/// use palweave::Rgba;
/// use palweave::solve::{Options, PaletteConstraints};
///
/// let options = Options { locks: vec![(0, Rgba::WHITE)], reserved: vec![1], ..Options::default() };
/// let red = Rgba::rgb(255, 0, 0);
/// let palette = PaletteConstraints::new(&options)?.allocate_colors([red]);
/// assert_eq!(palette, [Rgba::WHITE, Rgba::BLACK, red]);
/// # Ok::<(), palweave::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PaletteConstraints {
    slots: Vec<EntryConstraint>,
    gamut: Gamut,
}

impl PaletteConstraints {
    /// Validates `options` for the palette of their target.
    pub fn new(options: &Options) -> Result<Self> {
        Self::with_max_entries(options, options.target.entry_count)
    }

    /// Validates `options` for a display mode that has `max_entries` entries.
    pub fn with_max_entries(options: &Options, max_entries: usize) -> Result<Self> {
        let (effort, target) = (options.effort, options.target);
        ensure!(
            (1..=9).contains(&effort),
            SolveError::EffortOutOfRange { effort }
        );
        let entry_count = options.max_entries.unwrap_or(max_entries);
        ensure!(
            (1..=max_entries).contains(&entry_count),
            SolveError::EntryCountOutOfRange {
                entry_count,
                max_entries,
                target: target.name
            }
        );
        ensure!(
            !options.allowed_colors.as_ref().is_some_and(Vec::is_empty),
            SolveError::NoAllowedColors
        );
        let mut slots = vec![EntryConstraint::Free; entry_count];
        for &(entry, color) in &options.locks {
            let last_entry = entry_count - 1;
            ensure!(
                entry as usize <= last_entry,
                SolveError::LockOutOfRange { entry, last_entry }
            );
            let second = target.levels.snap(color);
            let first = slots[entry as usize].fixed_color().unwrap_or(second);
            ensure!(
                first == second,
                SolveError::ConflictingLocks {
                    entry,
                    first,
                    second
                }
            );
            slots[entry as usize] = EntryConstraint::Locked(second);
        }
        for &entry in &options.reserved {
            let last_entry = max_entries - 1;
            ensure!(
                entry as usize <= last_entry,
                SolveError::ReservedEntryOutOfRange { entry, last_entry }
            );
            if let Some(slot) = slots.get_mut(entry as usize) {
                *slot = EntryConstraint::Reserved(slot.fixed_color().unwrap_or(Rgba::BLACK));
            }
        }
        let constraints = Self {
            slots,
            gamut: Gamut::new(options),
        };
        ensure!(
            constraints.has_usable_entries(),
            SolveError::AllEntriesReserved { entry_count }
        );
        Ok(constraints)
    }

    /// The maximum palette length, including locked and reserved entries.
    pub fn entry_count(&self) -> usize {
        self.slots.len()
    }

    /// The constraint on each entry.
    pub fn slots(&self) -> &[EntryConstraint] {
        &self.slots
    }

    pub(crate) fn slots_mut(&mut self) -> &mut [EntryConstraint] {
        &mut self.slots
    }

    /// Lowers the maximum palette length to `entry_count`.
    pub(super) fn truncate(&mut self, entry_count: usize) {
        self.slots.truncate(entry_count);
    }

    pub(crate) fn gamut(&self) -> &Gamut {
        &self.gamut
    }

    /// The entries that are neither locked nor reserved, in ascending order.
    pub fn free_entries(&self) -> impl Iterator<Item = u8> {
        let slots = (0..=u8::MAX).zip(&self.slots);
        slots.filter_map(|(entry, slot)| (*slot == EntryConstraint::Free).then_some(entry))
    }

    /// The number of free entries.
    pub fn free_count(&self) -> usize {
        self.free_entries().count()
    }

    /// The length of the longest run of consecutive free entries.
    pub fn max_free_run(&self) -> usize {
        let runs = self.slots.split(|&slot| slot != EntryConstraint::Free);
        runs.map(<[EntryConstraint]>::len).max().unwrap_or(0)
    }

    /// The locked entries that pixels may use and their colours, in ascending order.
    pub fn locked_entries(&self) -> impl Iterator<Item = (u8, Rgba)> {
        (0..=u8::MAX)
            .zip(&self.slots)
            .filter_map(|(entry, slot)| match *slot {
                EntryConstraint::Locked(color) => Some((entry, color)),
                _ => None,
            })
    }

    /// The first usable entry that is locked to `color`.
    pub fn find_locked_entry(&self, color: Rgba) -> Option<u8> {
        self.locked_entries()
            .find_map(|(entry, locked)| (locked == color).then_some(entry))
    }

    /// Whether any entry is free or locked.
    pub(super) fn has_usable_entries(&self) -> bool {
        self.slots
            .iter()
            .any(|slot| !matches!(slot, EntryConstraint::Reserved(_)))
    }

    /// Whether every entry is free and may have any colour of the target.
    pub fn is_unconstrained(&self) -> bool {
        self.gamut.allowed_colors().is_none() && self.free_count() == self.entry_count()
    }

    /// The colour nearest to `color` that a free entry may have. Alpha is unchanged.
    pub fn find_nearest_color(&self, color: Rgba) -> Rgba {
        self.gamut.snap(color)
    }

    /// The palette with the fixed colours and the given `(entry, colour)` pairs; other entries
    /// are black. It ends at the last entry that is assigned or has a fixed colour. A fixed colour
    /// overrides an assignment. Panics if an entry is not below [`entry_count`](Self::entry_count).
    pub fn build_palette(&self, assignments: impl IntoIterator<Item = (u8, Rgba)>) -> Palette {
        // Trailing reserved entries without a colour belong to another program, so are omitted.
        let is_stored = |slot: &EntryConstraint| {
            ![
                EntryConstraint::Free,
                EntryConstraint::Reserved(Rgba::BLACK),
            ]
            .contains(slot)
        };
        let mut length = self
            .slots
            .iter()
            .rposition(is_stored)
            .map_or(1, |last| last + 1);
        let fixed_colors = self.slots.iter().map(|slot| slot.fixed_color());
        let mut palette: Palette = fixed_colors
            .map(|color| color.unwrap_or(Rgba::BLACK))
            .collect();
        for (entry, color) in assignments {
            let entry = entry as usize;
            length = length.max(entry + 1);
            if self.slots[entry] == EntryConstraint::Free {
                palette[entry] = color;
            }
        }
        palette.truncate(length);
        palette
    }

    /// The palette whose free entries hold `colors` in order. Excess colours are dropped.
    pub fn allocate_colors(&self, colors: impl IntoIterator<Item = Rgba>) -> Palette {
        self.build_palette(self.free_entries().zip(colors))
    }

    /// Moves entry `n` of `data` to the `n`th free entry, and adds the fixed colours.
    /// The palettes of `data` must have at most [`free_count`](Self::free_count) entries.
    pub(crate) fn allocate_scene(&self, data: &mut SceneData) {
        for palette in &mut data.palettes {
            *palette = self.allocate_colors(std::mem::take(palette));
        }
        data.remap_entries(&self.free_entries().collect::<Vec<_>>());
    }
}
