//! A drawn loop as indices into the artist's colours, and the cost of confusing two of them.

use crate::solve::constraints::PaletteConstraints;
use crate::solve::source::Source;
use crate::{Rgba, Size, parallel};
use rustc_hash::FxHashMap;

/// Colour indices are bytes.
const MAX_COLOR_COUNT: usize = 256;
/// The frames times the animated colours whose costs are computed, and the fewest such colours.
/// The ranges of a long loop have too few cells to use more.
const MAX_ROW_COUNT: usize = 1280;
const MIN_ANIMATED_COLORS: usize = 32;
/// Pixels in one parallel task.
const CHUNK_SIZE: usize = 1024;
/// The weight of chroma in a squared YCbCr distance.
const CHROMA_WEIGHT: f32 = 0.53;
/// The distance between an opaque and a transparent pixel, where black and white are 255 apart.
const ALPHA_DISTANCE: f32 = 140.0;

/// The perceptual distance between two colours, from 0 to about 255.
pub(super) fn compute_distance(a: Rgba, b: Rgba) -> f32 {
    let [red, green, blue] = [0, 1, 2].map(|c| a.channels()[c] as f32 - b.channels()[c] as f32);
    let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    let chroma = (0.564 * (blue - luma)).powi(2) + (0.713 * (red - luma)).powi(2);
    let color_distance = (luma * luma + CHROMA_WEIGHT * chroma).sqrt();
    (color_distance * a.a.min(b.a) as f32 + ALPHA_DISTANCE * a.a.abs_diff(b.a) as f32) / 255.0
}

/// The track of every pixel, as indices into `colors`.
pub(super) struct IndexedLoop {
    pub size: Size,
    pub frame_count: usize,
    /// The artist's colours on the gamut, and the locked colours.
    pub colors: Vec<Rgba>,
    /// By pixel, then frame.
    tracks: Vec<u8>,
}

impl IndexedLoop {
    /// `static_colors`, those of the pixels that never change, are kept in preference to others.
    pub fn new(source: &Source, static_colors: &[Rgba], constraints: &PaletteConstraints) -> Self {
        let counts = count_colors(source);
        let snap_color = |color: Rgba| match constraints.find_locked_entry(color) {
            Some(_) => color,
            None => constraints.find_nearest_color(color),
        };
        let snapped = counts
            .iter()
            .map(|&(color, n)| (snap_color(color), n))
            .collect::<Vec<_>>();
        let locked_colors = (constraints.locked_entries())
            .map(|(_, color)| color)
            .filter(|color| source.has_alpha || color.a == 255);
        let mut required_colors = locked_colors.collect::<Vec<_>>();
        if static_colors.len() < MAX_COLOR_COUNT {
            required_colors.extend(static_colors.iter().map(|&color| snap_color(color)));
        }
        let max_count = required_colors.len()
            + (MAX_ROW_COUNT / source.pictures.len()).max(MIN_ANIMATED_COLORS);
        let (colors, indices) =
            select_colors(&snapped, required_colors, max_count.min(MAX_COLOR_COUNT));
        let index_by_color: FxHashMap<Rgba, u8> = counts
            .iter()
            .map(|&(color, _)| color)
            .zip(indices)
            .collect();

        let (size, frame_count) = (source.size(), source.pictures.len());
        let mut tracks = vec![0; size.area() * frame_count];
        let chunks = tracks.chunks_mut(CHUNK_SIZE * frame_count).enumerate();
        parallel::map(chunks, |(chunk, tracks)| {
            let mut previous = (counts[0].0, index_by_color[&counts[0].0]);
            for (frame, picture) in source.pictures.iter().enumerate() {
                let pixels = &picture.pixels()[chunk * CHUNK_SIZE..];
                for (track, &color) in tracks.chunks_exact_mut(frame_count).zip(pixels) {
                    if color != previous.0 {
                        previous = (color, index_by_color[&color]);
                    }
                    track[frame] = previous.1;
                }
            }
        });
        Self {
            size,
            frame_count,
            colors,
            tracks,
        }
    }

    pub fn get_track(&self, offset: usize) -> &[u8] {
        &self.tracks[offset * self.frame_count..][..self.frame_count]
    }

    pub fn is_static(&self, offset: usize) -> bool {
        let track = self.get_track(offset);
        track[1..] == track[..self.frame_count - 1]
    }

    /// The offsets of the four neighbours of a pixel. Its own replaces any outside the picture.
    pub fn get_neighbors(&self, offset: usize) -> [usize; 4] {
        let width = self.size.width();
        let x = offset % width;
        let is_above_last_row = offset + width < self.size.area();
        [
            offset - usize::from(x > 0),
            offset + usize::from(x + 1 < width),
            offset.checked_sub(width).unwrap_or(offset),
            offset + usize::from(is_above_last_row) * width,
        ]
    }
}

/// Each colour of `source` and its pixel count, most frequent first.
fn count_colors(source: &Source) -> Vec<(Rgba, usize)> {
    let frame_counts = parallel::map(&source.pictures, |picture| {
        let mut counts: FxHashMap<Rgba, usize> = FxHashMap::default();
        for run in picture.pixels().chunk_by(Rgba::eq) {
            *counts.entry(run[0]).or_default() += run.len();
        }
        counts
    });
    let mut totals: FxHashMap<Rgba, usize> = FxHashMap::default();
    for (color, count) in frame_counts.into_iter().flatten() {
        *totals.entry(color).or_default() += count;
    }
    let mut counts = Vec::from_iter(totals);
    counts.sort_unstable_by_key(|&(color, count)| (std::cmp::Reverse(count), color));
    counts
}

/// Up to `max_count` colours: `required_colors`, then those of `counts` with the largest
/// error first. Also returns the index of the nearest one for each of `counts`.
fn select_colors(
    counts: &[(Rgba, usize)],
    required_colors: Vec<Rgba>,
    max_count: usize,
) -> (Vec<Rgba>, Vec<u8>) {
    let (mut colors, mut required_colors) = (Vec::new(), required_colors.into_iter());
    let (mut errors, mut indices) = (vec![f32::MAX; counts.len()], vec![0; counts.len()]);
    while colors.len() < max_count {
        let next_color = required_colors.next().or_else(|| {
            let index = (0..counts.len())
                .rev()
                .max_by(|&a, &b| errors[a].total_cmp(&errors[b]))?;
            (errors[index] > 0.0).then_some(counts[index].0)
        });
        let Some(next_color) = next_color else { break };
        if colors.contains(&next_color) {
            continue;
        }
        for ((error, index), &(color, count)) in errors.iter_mut().zip(&mut indices).zip(counts) {
            let new_error = compute_distance(color, next_color).powi(2) * count as f32;
            if new_error < *error {
                (*error, *index) = (new_error, colors.len() as u8);
            }
        }
        colors.push(next_color);
    }
    (colors, indices)
}
