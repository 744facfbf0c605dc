//! Finding and renumbering the entries that a scene uses.

use crate::scene::{Cell, CycleRange, SceneData};

impl SceneData {
    /// For each entry, whether the initial bitmap or a range uses it.
    pub(crate) fn find_used_entries(&self) -> [bool; 256] {
        let mut is_used = self.bitmap.find_used_indices();
        for entry in self.cycle_ranges.iter().flat_map(CycleRange::entries) {
            is_used[entry as usize] = true;
        }
        is_used
    }

    /// Replaces each entry `n` in the initial bitmap and the ranges with `new_entries[n]`.
    pub(crate) fn remap_entries(&mut self, new_entries: &[u8]) {
        self.bitmap = self.bitmap.map(|entry| new_entries[entry as usize]);
        for cell in self
            .cycle_ranges
            .iter_mut()
            .flat_map(|range| &mut range.cells)
        {
            if let Cell::Entry(entry) = cell {
                *entry = new_entries[*entry as usize];
            }
        }
    }
}
