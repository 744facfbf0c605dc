//! Exact solutions: one index for each distinct track.

use super::constraints::PaletteConstraints;
use super::source::{Source, Track, clear_hidden_colors};
use crate::color::Levels;
use crate::scene::Palette;
use crate::{Bitmap, Grid, Picture, Rgba, parallel};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// Pixels in one parallel task.
const CHUNK_SIZE: usize = 1 << 14;

/// One bitmap, and a palette for each of `pictures` that reproduces it exactly, if there are at
/// most `max_entries` distinct tracks. Entries are in order of first use, and pixels with alpha 0
/// are [`Rgba::TRANSPARENT`]. `pictures` must be non-empty and of one size.
pub(crate) fn index_tracks(
    pictures: &[&Picture],
    max_entries: usize,
) -> Option<(Bitmap, Vec<Palette>)> {
    let pictures = parallel::map(pictures, |&picture| clear_hidden_colors(picture));
    let (track_indices, mut first_offsets) = find_distinct_tracks(&pictures, max_entries.min(256))?;
    first_offsets.sort_unstable();
    let mut index_map = [0; 256];
    for (&offset, entry) in first_offsets.iter().zip(0..=u8::MAX) {
        index_map[track_indices.pixels()[offset] as usize] = entry;
    }
    let palettes = pictures.iter().map(|picture| {
        first_offsets
            .iter()
            .map(|&offset| picture.pixels()[offset])
            .collect()
    });
    Some((
        track_indices.map(|index| index_map[index as usize]),
        palettes.collect(),
    ))
}

/// Each pixel's track index and the offset of each track's first pixel, if there are at most
/// `max_tracks` distinct tracks.
fn find_distinct_tracks(
    pictures: &[Cow<Picture>],
    max_tracks: usize,
) -> Option<(Grid<u16>, Vec<usize>)> {
    let size = pictures[0].size();
    let mut indices = Grid::filled(size, 0u16);
    let (head, tail) = indices
        .pixels_mut()
        .split_at_mut(CHUNK_SIZE.min(size.area()));
    // A photograph exceeds `max_tracks` in the first chunk, before any thread is started.
    let mut chunk_offsets = vec![Some(index_chunk(pictures, 0, head, max_tracks)?)];
    chunk_offsets.extend(parallel::map(
        tail.chunks_mut(CHUNK_SIZE).zip(1..),
        |(indices, chunk)| index_chunk(pictures, chunk * CHUNK_SIZE, indices, max_tracks),
    ));
    let mut index_by_track: FxHashMap<Track, u16> = FxHashMap::default();
    let mut first_offsets = Vec::new();
    for (indices, offsets) in indices
        .pixels_mut()
        .chunks_mut(CHUNK_SIZE)
        .zip(chunk_offsets)
    {
        let global_indices = offsets?.into_iter().map(|offset| {
            let track = pictures.iter().map(|picture| picture.pixels()[offset]);
            *index_by_track.entry(track.collect()).or_insert_with(|| {
                first_offsets.push(offset);
                (first_offsets.len() - 1) as u16
            })
        });
        let global_indices: Vec<u16> = global_indices.collect();
        if first_offsets.len() > max_tracks {
            return None;
        }
        for index in indices {
            *index = global_indices[*index as usize];
        }
    }
    Some((indices, first_offsets))
}

/// Indexes the tracks of the chunk at `start`, and returns the offset of each one's first pixel.
/// The partition is refined one picture at a time, so that memory is read sequentially.
fn index_chunk(
    pictures: &[Cow<Picture>],
    start: usize,
    indices: &mut [u16],
    max_tracks: usize,
) -> Option<Vec<usize>> {
    let mut first_offsets = vec![start];
    let mut splits: FxHashMap<(u16, Rgba), u16> = FxHashMap::default();
    for picture in pictures {
        let pixels = picture.pixels();
        // Most pixels match the first pixel of their group, and keep their index without a lookup.
        let group_colors: Vec<Rgba> = first_offsets.iter().map(|&offset| pixels[offset]).collect();
        splits.clear();
        for (offset, (index, &color)) in (start..).zip(indices.iter_mut().zip(&pixels[start..])) {
            if color != group_colors[*index as usize] {
                *index = *splits.entry((*index, color)).or_insert_with(|| {
                    first_offsets.push(offset);
                    (first_offsets.len() - 1) as u16
                });
                if first_offsets.len() > max_tracks {
                    return None;
                }
            }
        }
    }
    Some(first_offsets)
}

/// Each pixel's track index and the tracks rounded to `levels`, if there are at most `max_tracks`.
pub(super) fn find_rounded_tracks(
    source: &Source,
    max_tracks: usize,
    levels: &Levels,
) -> Option<(Grid<u16>, Vec<Track>)> {
    let (indices, first_offsets) = find_distinct_tracks(&source.pictures, max_tracks)?;
    let round_track = |&offset: &usize| {
        source
            .get_track(offset)
            .map(|color| levels.snap(color))
            .collect()
    };
    Some((indices, first_offsets.iter().map(round_track).collect()))
}

/// The bitmap and its tracks rounded to `levels`, if they satisfy `constraints`.
pub(super) fn solve_exactly(
    source: &Source,
    constraints: &PaletteConstraints,
    levels: &Levels,
) -> Option<(Bitmap, Vec<Track>)> {
    let locked_tracks: Vec<Track> = (constraints.locked_entries())
        .map(|(_, color)| vec![color; source.pictures.len()])
        .collect();
    let free_count = constraints.free_count();
    let (indices, tracks) = find_rounded_tracks(source, free_count + locked_tracks.len(), levels)?;
    let mut free_tracks: Vec<&Track> = tracks
        .iter()
        .filter(|track| !locked_tracks.contains(track))
        .collect();
    free_tracks.sort_unstable();
    free_tracks.dedup();
    let is_allowed = |track: &&Track| {
        track
            .iter()
            .all(|&color| constraints.gamut().contains(color))
    };
    let is_feasible = free_tracks.len() <= free_count && free_tracks.iter().all(is_allowed);
    is_feasible.then(|| (indices.map(|index| index as u8), tracks))
}
