//! Ranges that reproduce a loop exactly, and step only where its frames change.

use super::grouping::RangeGrouper;
use super::shape::{RangeColors, RangeShape};
use super::solution::{RangeLimits, RangeSolution};
use crate::solve::constraints::PaletteConstraints;
use crate::solve::exact::find_rounded_tracks;
use crate::solve::options::Options;
use crate::solve::source::{Source, Track};
use crate::{Grid, Picture, Result, Rgba, Warning};

/// The maximum number of distinct tracks before rounding, which may merge many of them.
const MAX_UNROUNDED_TRACKS: usize = 1024;

/// The tracks of a loop that has no more of them than the palette has entries.
pub(crate) struct DistinctTracks {
    /// For each pixel, its index in `tracks`.
    indices: Grid<u8>,
    /// On the target's levels, without duplicates.
    pub(super) tracks: Vec<Track>,
    warnings: Vec<Warning>,
}

/// Ranges, and the entry among them that shows each of some [`DistinctTracks`].
pub(crate) struct Grouping {
    pub(super) ranges: Vec<RangeColors>,
    pub(super) entries: Vec<u8>,
}

impl Grouping {
    /// The number of entries in ranges that rotate.
    pub fn count_animated_entries(&self) -> usize {
        let lengths = self.ranges.iter().map(|range| range.colors.len());
        lengths.filter(|&length| length > 1).sum()
    }
}

impl DistinctTracks {
    /// The tracks of `pictures`, if a palette for each picture would be exact within `constraints`.
    pub fn find(
        pictures: &[&Picture],
        constraints: &PaletteConstraints,
        options: &Options,
    ) -> Result<Option<Self>> {
        let source = Source::new(pictures, options)?;
        let Some((indices, rounded_tracks)) =
            find_rounded_tracks(&source, MAX_UNROUNDED_TRACKS, options.target.levels)
        else {
            return Ok(None);
        };
        let mut tracks: Vec<Track> = Vec::new();
        let index_map = rounded_tracks
            .into_iter()
            .map(|track| {
                let index = tracks.iter().position(|other| *other == track);
                index.unwrap_or_else(|| {
                    tracks.push(track);
                    tracks.len() - 1
                })
            })
            .collect::<Vec<_>>();
        let is_locked = |track: &Track| {
            track.iter().all(|&color| color == track[0])
                && constraints.find_locked_entry(track[0]).is_some()
        };
        let free_tracks = tracks.iter().filter(|track| !is_locked(track));
        let is_feasible = free_tracks.clone().count() <= constraints.free_count()
            && (free_tracks.flatten()).all(|&color| constraints.gamut().contains(color));
        Ok(is_feasible.then(|| Self {
            indices: indices.map(|index| index_map[index as usize] as u8),
            tracks,
            warnings: source.warnings,
        }))
    }

    /// The number of tracks, which is the number of entries in an exact weave.
    pub fn count_tracks(&self) -> usize {
        self.tracks.len()
    }

    /// The fewest ranges within `limits` that show frame `frame_by_tick[n]` during all of tick `n`.
    ///
    /// A range is as short as its tracks' period. Unless `has_common_rate`, it also steps only as
    /// often as its own tracks change.
    pub fn group_by_ticks(
        &self,
        frame_by_tick: &[usize],
        has_common_rate: bool,
        limits: &RangeLimits,
    ) -> Option<Grouping> {
        let tick_count = frame_by_tick.len();
        let tracks = (self.tracks.iter())
            .map(|track| {
                frame_by_tick
                    .iter()
                    .map(|&frame| track[frame])
                    .collect::<Track>()
            })
            .collect::<Vec<_>>();
        let common_step = find_step(&tracks, tick_count);
        let mut shapes = tracks
            .iter()
            .enumerate()
            .map(|(index, track)| {
                let period = find_period(track);
                let step = if has_common_rate && period > 1 {
                    common_step
                } else {
                    find_step(std::slice::from_ref(track), period)
                };
                (index, period / step, step)
            })
            .collect::<Vec<_>>();
        // A range with short steps also provides the phases that longer steps would.
        shapes.sort_by_key(|&(_, length, _)| std::cmp::Reverse(length));

        let free_count = limits.constraints.free_count();
        let mut grouper = RangeGrouper::new(free_count, Some(limits.max_ranges));
        let mut entries = vec![0; tracks.len()];
        for (index, length, step) in shapes {
            let track = &tracks[index];
            entries[index] = grouper.find_entry(track).or_else(|| {
                let turns = tick_count / (length * step);
                let shape = RangeShape::from_uniform_frames(length, turns, tick_count);
                let colors = (0..length).map(|cell| track[(length - cell) % length * step]);
                let is_locked =
                    length == 1 && limits.constraints.find_locked_entry(track[0]).is_some();
                grouper.insert_range(&shape, colors.collect(), is_locked)
            })?;
        }
        Some(Grouping {
            ranges: grouper.into_ranges(),
            entries,
        })
    }

    /// The solution in which each pixel has the entry that `grouping` gives its track.
    pub fn build_solution(&self, grouping: Grouping) -> RangeSolution {
        RangeSolution {
            bitmap: self.indices.map(|index| grouping.entries[index as usize]),
            ranges: grouping.ranges,
            warnings: self.warnings.clone(),
        }
    }
}

/// The smallest rotation that leaves `track` unchanged.
fn find_period(track: &[Rgba]) -> usize {
    let length = track.len();
    (1..length)
        .find(|&period| {
            length.is_multiple_of(period) && track[period..] == track[..length - period]
        })
        .unwrap_or(length)
}

/// The largest divisor of `period` for which `tracks` change only at its multiples.
fn find_step(tracks: &[Track], period: usize) -> usize {
    let is_held = |step: usize| {
        let mut intervals = tracks.iter().flat_map(|track| track.chunks(step));
        intervals.all(|colors| colors.iter().all(|&color| color == colors[0]))
    };
    (2..=period)
        .rfind(|&step| period.is_multiple_of(step) && is_held(step))
        .unwrap_or(1)
}
