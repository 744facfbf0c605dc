//! The solver for colour cycling.
//!
//! A range of L entries that rotates m times in a loop provides L tracks, all phase shifts of one
//! waveform. A static entry is a range of length 1. Tracks that fit the palette are grouped
//! directly (`exact`), or traced back to the ranges of a `recording`. Otherwise a `search` allocates
//! the entries, and the track solver dithers; `pixel_art` does both without new colours or dither.

mod exact;
mod grouping;
mod pixel_art;
mod recording;
mod samples;
mod search;
mod shape;
mod solution;

pub(crate) use exact::{DistinctTracks, Grouping};
pub(crate) use grouping::RangeGrouper;
pub(crate) use pixel_art::solve_drawn_ranges;
pub(crate) use recording::{is_densely_sampled, recover_recording};
pub(crate) use shape::RangeShape;
pub(crate) use solution::{RangeLimits, RangeSolution};

use super::options::{Dither, Options};
use super::refine::Solver;
use super::source::Source;
use super::space::to_channels;
use super::tied_palette::TiedPalette;
use crate::error::{SolveError, ensure};
use crate::{Picture, Result, Rgba};
use shape::RangeColors;

/// The fraction of the progress that the search takes.
const SEARCH_PROGRESS: f32 = 0.7;

/// The ranges, of the given `shapes`, that best approximate `pictures` as one evenly timed loop.
pub(crate) fn solve_ranges(
    pictures: &[&Picture],
    shapes: &[RangeShape],
    limits: &RangeLimits,
    options: &Options,
) -> Result<RangeSolution> {
    let entry_count = limits.constraints.entry_count();
    ensure!(
        limits.constraints.free_count() > 0,
        SolveError::NoFreeEntries { entry_count }
    );
    let source = Source::new(pictures, options)?;
    let gamut = limits.constraints.gamut();
    let with_progress = |start, end| Options {
        progress: options.progress.subrange(start, end),
        ..options.clone()
    };
    let candidates = search::search_ranges(
        &source,
        shapes,
        limits,
        &with_progress(0.0, SEARCH_PROGRESS),
    )?;
    let mut ranges: Vec<RangeColors> = (candidates.iter())
        .map(|candidate| RangeColors::new(candidate.shape, candidate.round_colors(gamut)))
        .collect();
    let options = with_progress(SEARCH_PROGRESS, 1.0);
    let bitmap = if options.dither == Dither::None {
        samples::assign_pixels(&source, &candidates, &options.progress)?
    } else {
        let mut palette = TiedPalette::new(pictures.len());
        for (range, candidate) in ranges.iter().zip(&candidates) {
            let add_cell = |&color: &Rgba| {
                palette.add_cell(to_channels(color), candidate.is_locked.then_some(color))
            };
            let cells: Vec<u32> = range.colors.iter().map(add_cell).collect();
            for entry in 0..cells.len() {
                palette.add_tied_entry(candidate.shape.get_cells(entry).map(|cell| cells[cell]));
            }
        }
        let static_mask = source.find_static_pixels();
        let mut solver = Solver::new(&source, static_mask.as_ref(), &options);
        solver.train_palette(&mut palette, false)?;
        let colors = ranges.iter_mut().flat_map(|range| &mut range.colors);
        for (color, trained) in colors.zip(palette.round_cells(gamut)) {
            *color = trained;
        }
        solver.assign_pixels(&palette)?
    };
    Ok(RangeSolution {
        bitmap,
        ranges,
        warnings: source.warnings,
    })
}
