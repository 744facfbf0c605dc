//! The palette during optimisation, with colours tied across entries and pictures.
//!
//! Every (entry, picture) pair refers to a *cell*, which holds a colour. A static entry refers to
//! one cell in all pictures, the entries of a range refer to its cells in rotation, and a locked
//! cell is never updated. One update rule therefore covers all three.

use super::aligned::AlignedFloats;
use super::gamut::Gamut;
use super::source::Track;
use super::space::{Channels, TrackSpace, from_srgb, to_alpha, to_channels, to_srgb};
use crate::Rgba;

pub(super) struct TiedPalette {
    picture_count: usize,
    /// The cell of each entry in each picture.
    cell_indices: Vec<u32>,
    cells: Vec<Channels>,
    locks: Vec<Option<Rgba>>,
}

impl TiedPalette {
    pub fn new(picture_count: usize) -> Self {
        Self {
            picture_count,
            cell_indices: Vec::new(),
            cells: Vec::new(),
            locks: Vec::new(),
        }
    }

    pub fn entry_count(&self) -> usize {
        self.cell_indices.len() / self.picture_count
    }

    /// Adds a cell and returns its index.
    pub fn add_cell(&mut self, color: Channels, lock: Option<Rgba>) -> u32 {
        self.cells.push(color);
        self.locks.push(lock);
        self.cells.len() as u32 - 1
    }

    /// Adds an entry that shows these cells, one in each picture.
    pub fn add_tied_entry(&mut self, cells: impl IntoIterator<Item = u32>) {
        self.cell_indices
            .extend(cells.into_iter().take(self.picture_count));
    }

    pub fn add_locked_entry(&mut self, color: Rgba) {
        let cell = self.add_cell(to_channels(color), Some(color));
        self.add_tied_entry(std::iter::repeat(cell));
    }

    /// Adds an entry with unshared cells: one if `is_static`, otherwise one for each picture.
    pub fn add_free_entry(&mut self, track: &[Channels], is_static: bool) {
        let colors = if is_static { &track[..1] } else { track };
        let cells: Vec<u32> = colors
            .iter()
            .map(|&color| self.add_cell(color, None))
            .collect();
        self.add_tied_entry(cells.into_iter().cycle());
    }

    fn get_cell_indices(&self, entry: usize) -> &[u32] {
        &self.cell_indices[entry * self.picture_count..][..self.picture_count]
    }

    pub fn is_static(&self, entry: usize) -> bool {
        self.get_cell_indices(entry)
            .iter()
            .all(|&cell| cell == self.get_cell_indices(entry)[0])
    }

    pub fn is_locked(&self, entry: usize) -> bool {
        self.locks[self.get_cell_indices(entry)[0] as usize].is_some()
    }

    pub fn get_track(&self, entry: usize) -> Vec<Channels> {
        self.get_cell_indices(entry)
            .iter()
            .map(|&cell| self.cells[cell as usize])
            .collect()
    }

    /// Every entry's point.
    pub fn project_entries(&self, space: &TrackSpace) -> AlignedFloats {
        let mut points = AlignedFloats::zeros(self.entry_count() * space.stride);
        for (entry, point) in points.chunks_exact_mut(space.stride).enumerate() {
            space.project(&self.get_track(entry), point);
            if let Some(motion_dim) = space.motion_dim {
                point[motion_dim] = f32::from(!self.is_static(entry));
            }
        }
        points
    }

    /// Sets each unlocked cell to the weighted mean of its entries' updated tracks. `update_track`
    /// receives an entry, modifies its track, and writes its weight in each picture.
    pub fn update_cells(
        &mut self,
        mut update_track: impl FnMut(usize, &mut [Channels], &mut [f32]),
    ) {
        let mut sums = vec![([0.0; 4], 0.0); self.cells.len()];
        let mut weights = vec![0.0; self.picture_count];
        for entry in 0..self.entry_count() {
            let mut track = self.get_track(entry);
            update_track(entry, &mut track, &mut weights);
            for ((&cell, color), &weight) in
                self.get_cell_indices(entry).iter().zip(track).zip(&weights)
            {
                let (sum, total_weight) = &mut sums[cell as usize];
                let weight = weight + 1e-6;
                *sum = std::array::from_fn(|c| sum[c] + weight * color[c]);
                *total_weight += weight;
            }
        }
        for ((cell, lock), (sum, total_weight)) in self.cells.iter_mut().zip(&self.locks).zip(sums)
        {
            if lock.is_none() && total_weight > 0.0 {
                *cell = sum.map(|v| v / total_weight);
            }
        }
    }

    /// Clips every unlocked cell to sRGB, and snaps it as [`Gamut::snap_if_near`] does.
    pub fn clip_to_gamut(&mut self, gamut: &Gamut, snap_threshold: f32) {
        for (cell, _) in self
            .cells
            .iter_mut()
            .zip(&self.locks)
            .filter(|(_, lock)| lock.is_none())
        {
            let color = if snap_threshold > 0.0 {
                gamut.snap_if_near(to_srgb(*cell), snap_threshold)
            } else {
                to_srgb(*cell)
            };
            cell[..3].copy_from_slice(&from_srgb(color));
        }
    }

    /// Every cell's colour on the gamut.
    pub fn round_cells(&self, gamut: &Gamut) -> Vec<Rgba> {
        let colors = self.cells.iter().zip(&self.locks).map(|(&cell, lock)| {
            lock.unwrap_or_else(|| {
                let [r, g, b] = gamut.find_nearest(to_srgb(cell)).channels();
                match to_alpha(cell[3]) {
                    0 => Rgba::TRANSPARENT,
                    alpha => Rgba::new(r, g, b, alpha),
                }
            })
        });
        colors.collect()
    }

    /// Every entry's colours on the gamut.
    pub fn round_tracks(&self, gamut: &Gamut) -> Vec<Track> {
        let colors = self.round_cells(gamut);
        self.cell_indices
            .chunks(self.picture_count)
            .map(|cell_indices| {
                cell_indices
                    .iter()
                    .map(|&cell| colors[cell as usize])
                    .collect()
            })
            .collect()
    }
}
