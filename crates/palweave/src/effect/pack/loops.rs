//! Drawn loops as ranges that the assets of a pack share.

use crate::scene::{Cell, CycleRange, Palette};
use crate::{Frames, Grid, Rgba};
use rustc_hash::FxHashMap;

/// The most steps that uneven frame durations are divided into.
const MAX_STEP_COUNT: usize = 64;

/// What one pixel of a pack shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PackPixel {
    /// A colour that never changes.
    Color(Rgba),
    /// An entry of the artist's own palette.
    Entry(u8),
    /// An index into [`RangePool::colors`].
    Cycling(u8),
}

/// The ranges of a pack. Their cells index `colors`.
#[derive(Clone, Default)]
pub(super) struct RangePool {
    pub colors: Palette,
    pub ranges: Vec<CycleRange>,
    /// The index that shows each sequence of colours, at each rate in microsteps a second.
    index_by_track: FxHashMap<(u64, Vec<Rgba>), u8>,
}

impl RangePool {
    /// The pixels that play `frames` exactly, or `None` if the pool would exceed `max_entries` or
    /// `max_ranges`. The pool changes only on success.
    pub fn insert_loop(
        &mut self,
        frames: &Frames,
        max_entries: usize,
        max_ranges: usize,
    ) -> Option<Grid<PackPixel>> {
        let (frame_indices, rate) = divide_into_steps(frames)?;
        let mut pool = self.clone();
        let mut pixels = Grid::filled(frames.size(), PackPixel::Color(Rgba::TRANSPARENT));
        let mut track = Vec::new();
        for (offset, pixel) in pixels.pixels_mut().iter_mut().enumerate() {
            track.clear();
            track.extend(
                frame_indices
                    .iter()
                    .map(|&index| normalize_color(frames[index].picture.pixels()[offset])),
            );
            let period = (1..=track.len()).find(|&period| {
                track.len().is_multiple_of(period)
                    && track[period..] == track[..track.len() - period]
            })?;
            *pixel = match period {
                1 => PackPixel::Color(track[0]),
                _ => PackPixel::Cycling(pool.insert_track(&track[..period], rate, max_entries)?),
            };
        }
        (pool.ranges.len() <= max_ranges).then(|| {
            *self = pool;
            pixels
        })
    }

    /// The index that shows `track` at `rate` steps a second. A new range serves every rotation.
    fn insert_track(&mut self, track: &[Rgba], rate: f64, max_entries: usize) -> Option<u8> {
        let (rate_key, first, length) =
            ((rate * 1e6).round() as u64, self.colors.len(), track.len());
        if let Some(&index) = self.index_by_track.get(&(rate_key, track.to_vec())) {
            return Some(index);
        } else if first + length > max_entries.min(256) {
            return None;
        }
        // Colours move to higher cells, so the cell at `position` runs that many steps late.
        for position in 0..length {
            let mut delayed = track.to_vec();
            delayed.rotate_right(position);
            self.colors.push(delayed[0]);
            self.index_by_track
                .insert((rate_key, delayed), (first + position) as u8);
        }
        self.ranges.push(CycleRange::from_bounds(
            first as u8,
            (first + length - 1) as u8,
            rate,
        ));
        Some(first as u8)
    }

    /// Adds the animated `ranges` of a scene with this `palette`, and returns the index of each of
    /// their entries; `None` if the pool would exceed `max_entries`.
    pub fn insert_ranges(
        &mut self,
        ranges: &[CycleRange],
        palette: &Palette,
        max_entries: usize,
    ) -> Option<[Option<u8>; 256]> {
        let animated = || ranges.iter().filter(|range| range.is_animated());
        let entries: std::collections::BTreeSet<u8> =
            animated().flat_map(CycleRange::entries).collect();
        let colors: Palette = entries
            .iter()
            .map(|&entry| palette[entry as usize])
            .collect();
        let place_at = |first: usize| {
            let mut indices = [None; 256];
            entries
                .iter()
                .zip(first..)
                .for_each(|(&entry, index)| indices[entry as usize] = Some(index as u8));
            let move_cell = |&cell: &Cell| match cell {
                Cell::Entry(entry) => Cell::Entry(indices[entry as usize].unwrap_or(0)),
                color @ Cell::Color(_) => color,
            };
            let moved: Vec<_> = animated()
                .map(|range| CycleRange {
                    cells: range.cells.iter().map(move_cell).collect(),
                    ..*range
                })
                .collect();
            (indices, moved)
        };
        // Tiles that were cut from one cycling picture have the same ranges.
        let is_present = |&first: &usize| {
            self.colors[first..].starts_with(&colors)
                && place_at(first)
                    .1
                    .iter()
                    .all(|range| self.ranges.contains(range))
        };
        if let Some(first) = (0..self.colors.len()).find(is_present) {
            return Some(place_at(first).0);
        }
        let (indices, moved) = place_at(self.colors.len());
        (self.colors.len() + colors.len() <= max_entries.min(256)).then(|| {
            self.colors.extend(&colors);
            self.ranges.extend(moved);
            indices
        })
    }
}

/// `color`, without any colour that is hidden under full transparency.
pub(super) fn normalize_color(color: Rgba) -> Rgba {
    if color.a == 0 {
        Rgba::TRANSPARENT
    } else {
        color
    }
}

/// The frame that shows at each of the fewest equal steps, and the steps a second.
fn divide_into_steps(frames: &Frames) -> Option<(Vec<usize>, f64)> {
    let durations: Vec<f64> = frames
        .iter()
        .map(|frame| frame.duration)
        .collect::<Option<_>>()?;
    let total: f64 = durations.iter().sum();
    (frames.len()..=frames.len().max(MAX_STEP_COUNT)).find_map(|step_count| {
        let rate = step_count as f64 / total;
        let mut frame_indices = Vec::new();
        for (index, duration) in durations.iter().enumerate() {
            let steps = duration * rate;
            (steps >= 0.5 && (steps - steps.round()).abs() < 1e-6).then_some(())?;
            frame_indices.extend(std::iter::repeat_n(index, steps.round() as usize));
        }
        Some((frame_indices, rate)).filter(|_| rate <= 1000.0)
    })
}
