//! Anti-aliasing within a palette: intermediate colours on the stair steps of indexed art.
//!
//! ```
//! use palweave::effect::smooth::{SmoothOptions, smooth};
//! use palweave::scene::SceneData;
//! use palweave::{Bitmap, Rgba, Scene, Size, Target};
//!
//! let slope = Bitmap::from_fn(Size::new(32, 12)?, |x, y| u8::from(y > 3 + x / 8));
//! let scene = Scene::new(SceneData::still(Target::RGB24, slope, vec![Rgba::BLACK, Rgba::WHITE]))?;
//! let smoothed = smooth(scene, &SmoothOptions { max_filled_entries: 2, ..SmoothOptions::default() })?;
//! assert_eq!(smoothed.stats.filled_entries, [2, 3]);
//! # Ok::<(), palweave::Error>(())
//! ```

mod edges;
mod frames;
#[cfg(test)]
mod tests;

use crate::color::{Levels, Oklab, fade};
use crate::effect::Output;
use crate::scene::{CycleRange, Palette, SceneData};
use crate::solve::{Options, PaletteConstraints};
use crate::{Bitmap, Result, Rgba, Scene, parallel};
use frames::{render_bitmaps, replace_bitmaps};
use std::collections::BTreeMap;

/// The options of [`smooth`].
#[derive(Clone, Debug, Default)]
pub struct SmoothOptions {
    /// The maximum number of free entries that get new colours. An entry is free if it is beyond
    /// the palette's length, or if it is unused and duplicates an earlier one.
    pub max_filled_entries: usize,
    /// The maximum palette length; by default the target's entry count.
    pub max_entries: Option<usize>,
    /// Entries that are neither filled nor assigned to any pixel.
    pub reserved: Vec<u8>,
}

/// The statistics of [`smooth`].
#[derive(Clone, Debug)]
pub struct SmoothStats {
    /// The number of pixels on stair steps.
    pub stair_pixel_count: usize,
    /// The number of those pixels that were given an intermediate entry.
    pub changed_pixel_count: usize,
    /// The entries that got new colours.
    pub filled_entries: Vec<u8>,
}

/// An entry's colour in every palette.
type Track = Vec<Rgba>;

/// Two entries that meet at edges, and the mixes of them that the edge pixels need.
struct EntryPair {
    entries: [u8; 2],
    /// The pixel count of each mix, in 32nds from the first entry to the second.
    histogram: [u32; 33],
    /// For each mix, the best entry so far and its error.
    best: [(u8, f32); 33],
}

impl EntryPair {
    fn new(entries: [u8; 2], histogram: [u32; 33], tracks: &[Track]) -> Self {
        let mut pair = Self {
            entries,
            histogram,
            best: [(0, f32::MAX); 33],
        };
        for endpoint in entries {
            let errors = pair.compute_errors(tracks, &tracks[endpoint as usize]);
            pair.record_errors(endpoint, errors);
        }
        pair
    }

    /// The squared error of `track` against each mix, summed over all palettes.
    fn compute_errors(&self, tracks: &[Track], track: &Track) -> [f32; 33] {
        let products = self.iter_dot_products(tracks, track);
        let [uu, uv, vv] = products.fold([0.0; 3], |sum, m| [0, 1, 2].map(|i| sum[i] + m[i]));
        std::array::from_fn(|mix| {
            let t = mix as f32 / 32.0;
            vv - 2.0 * t * uv + t * t * uu
        })
    }

    /// The dot products `u.u`, `u.v` and `v.v` in each palette, where `u` goes from the first entry
    /// to the second and `v` from the first entry to `track`.
    fn iter_dot_products(&self, tracks: &[Track], track: &Track) -> impl Iterator<Item = [f32; 3]> {
        /// Channel weights of the error metric.
        const WEIGHTS: [f32; 3] = [0.3, 0.5, 0.2];
        let [first, second] = self.entries.map(|endpoint| &tracks[endpoint as usize]);
        first.iter().zip(second).zip(track).map(|((a, b), c)| {
            let from_a =
                |to: &Rgba| [0, 1, 2].map(|i| to.channels()[i] as f32 - a.channels()[i] as f32);
            let dot = |u: [f32; 3], v: [f32; 3]| (0..3).map(|i| WEIGHTS[i] * u[i] * v[i]).sum();
            let (u, v) = (from_a(b), from_a(c));
            [dot(u, u), dot(u, v), dot(v, v)]
        })
    }

    /// Whether `track` is near the line segment between the two entries in every palette.
    fn is_intermediate(&self, tracks: &[Track], track: &Track) -> bool {
        /// The maximum distance from the segment, as a fraction of its length.
        const MAX_RELATIVE_OFFSET: f32 = 0.22;
        /// The maximum distance in Oklab. Beyond it the hue error is visible as a speck.
        const MAX_OKLAB_OFFSET: f32 = 0.05;
        let mut products = self.iter_dot_products(tracks, track).enumerate();
        products.all(|(palette, [uu, uv, vv])| {
            let fraction = uv / uu.max(1e-6);
            let is_hue_close = || {
                let [a, b] = self
                    .entries
                    .map(|endpoint| tracks[endpoint as usize][palette]);
                let ideal = fade::interpolate(
                    &Levels::BITS_8,
                    a,
                    b,
                    (fraction * fade::END_POSITION as f32) as u32,
                );
                Oklab::from(ideal).distance_squared(track[palette].into())
                    <= MAX_OKLAB_OFFSET * MAX_OKLAB_OFFSET
            };
            (0.0..=1.0).contains(&fraction)
                && vv - uv * fraction <= MAX_RELATIVE_OFFSET * MAX_RELATIVE_OFFSET * uu
                && is_hue_close()
        })
    }

    fn record_errors(&mut self, entry: u8, errors: [f32; 33]) {
        for (best, error) in self.best.iter_mut().zip(errors) {
            if error < best.1 {
                *best = (entry, error);
            }
        }
    }

    /// Assigns `entry` to each mix whose error it lowers. Returns whether it is intermediate.
    fn try_entry(&mut self, tracks: &[Track], entry: u8) -> bool {
        let track = &tracks[entry as usize];
        let is_intermediate = self.is_intermediate(tracks, track);
        if is_intermediate {
            self.record_errors(entry, self.compute_errors(tracks, track));
        }
        is_intermediate
    }

    /// The largest error reduction that one new entry can give this pair, and that entry's track.
    fn find_best_new_track(&self, tracks: &[Track], data: &SceneData) -> (f32, Track) {
        let [first, second] = self.entries.map(|endpoint| &tracks[endpoint as usize]);
        let mixes = (1..16).map(|sixteenths| {
            let mix = |(&a, &b)| fade::interpolate(data.target.levels, a, b, 16 * sixteenths);
            first.iter().zip(second).map(mix).collect::<Track>()
        });
        let gains = mixes
            .filter(|track| self.is_intermediate(tracks, track))
            .map(|track| {
                let errors = self.compute_errors(tracks, &track);
                let gain = |mix: usize| {
                    self.histogram[mix] as f32 * (self.best[mix].1 - errors[mix]).max(0.0)
                };
                ((0..33).map(gain).sum::<f32>(), track)
            });
        gains.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    }
}

/// Anti-aliases the stair steps between areas of opaque, static colour.
pub fn smooth(scene: Scene, options: &SmoothOptions) -> Result<Output<SmoothStats>> {
    let mut data = scene.into_data();
    let mut bitmaps = render_bitmaps(&data)?;
    let build_track = |entry: usize| data.palettes.iter().map(|p| p[entry]).collect();
    let mut tracks: Vec<Track> = (0..data.palettes[0].len()).map(build_track).collect();
    let is_opaque: Vec<_> = tracks
        .iter()
        .map(|track| track.iter().all(|c| c.a == 255))
        .collect();
    let mut is_static = is_opaque.clone();
    for entry in data
        .cycle_ranges
        .iter()
        .filter(|range| range.is_animated())
        .flat_map(CycleRange::entries)
    {
        is_static[entry as usize] = false;
    }

    let pixels = parallel::map(&bitmaps, |bitmap| {
        let mut pixels = edges::find_edge_pixels(bitmap);
        pixels.retain(|pixel| {
            let get_neighbor = |(dx, dy)| bitmap.get(pixel.x as isize + dx, pixel.y as isize + dy);
            let mut neighbors = [(-1, 0), (1, 0), (0, -1), (0, 1)]
                .into_iter()
                .filter_map(get_neighbor);
            // A cel may contain an index beyond the palette's length.
            let has_flag = |flags: &[bool], entry: u8| flags.get(entry as usize) == Some(&true);
            has_flag(&is_static, bitmap[(pixel.x.into(), pixel.y.into())])
                && has_flag(&is_static, pixel.neighbor_entry)
                && neighbors.all(|entry| has_flag(&is_opaque, entry))
        });
        pixels
    });
    let iter_pixels = || {
        let frames = pixels.iter().enumerate();
        frames
            .flat_map(|(frame, frame_pixels)| frame_pixels.iter().map(move |pixel| (frame, pixel)))
    };
    let get_pair_and_mix = |pixel: &edges::EdgePixel, pixel_entry: u8| {
        let mix = if pixel_entry < pixel.neighbor_entry {
            pixel.coverage
        } else {
            32 - pixel.coverage
        };
        (
            [
                pixel_entry.min(pixel.neighbor_entry),
                pixel_entry.max(pixel.neighbor_entry),
            ],
            mix as usize,
        )
    };
    let mut histograms = BTreeMap::new();
    for (frame, pixel) in iter_pixels() {
        let (entries, mix) =
            get_pair_and_mix(pixel, bitmaps[frame][(pixel.x.into(), pixel.y.into())]);
        histograms.entry(entries).or_insert([0; 33])[mix] += 1;
    }
    let usable_entries: Vec<u8> = ((0..=255).take(tracks.len()))
        .filter(|entry| is_static[*entry as usize] && !options.reserved.contains(entry))
        .collect();
    let mut free_entries = list_free_entries(&data, &tracks, options)?;
    let mut pairs = parallel::map(histograms, |(entries, histogram)| {
        let mut pair = EntryPair::new(entries, histogram, &tracks);
        for &entry in usable_entries
            .iter()
            .filter(|entry| !free_entries.contains(entry))
        {
            pair.try_entry(&tracks, entry);
        }
        pair
    });
    let filled_count = fill_free_entries(&mut pairs, &mut tracks, &free_entries, &data);
    free_entries.truncate(filled_count);

    let mut changed_pixel_count = 0;
    for (frame, pixel) in iter_pixels() {
        let pixel_entry = &mut bitmaps[frame][(pixel.x.into(), pixel.y.into())];
        let (entries, mix) = get_pair_and_mix(pixel, *pixel_entry);
        let entry = pairs[pairs.partition_point(|pair| pair.entries < entries)].best[mix].0;
        if !entries.contains(&entry) {
            *pixel_entry = entry;
            changed_pixel_count += 1;
        }
    }
    let build_palette = |index: usize| tracks.iter().map(|track| track[index]).collect::<Palette>();
    data.palettes = (0..data.palettes.len()).map(build_palette).collect();
    replace_bitmaps(&mut data, bitmaps);
    Ok(Output {
        scene: Scene::new(data)?,
        warnings: Vec::new(),
        stats: SmoothStats {
            stair_pixel_count: iter_pixels().count(),
            changed_pixel_count,
            filled_entries: free_entries,
        },
    })
}

/// The entries that may be filled.
fn list_free_entries(
    data: &SceneData,
    tracks: &[Track],
    options: &SmoothOptions,
) -> Result<Vec<u8>> {
    let solver_options = Options {
        target: data.target,
        max_entries: options.max_entries,
        ..Default::default()
    };
    let entry_count = PaletteConstraints::new(&solver_options)?.entry_count();
    let mut is_unavailable = data.find_used_entries();
    let cels = data.blit_sequence.cels.iter().flat_map(Bitmap::pixels);
    for &entry in options.reserved.iter().chain(cels) {
        is_unavailable[entry as usize] = true;
    }
    let is_redundant = |entry: usize| {
        tracks
            .get(entry)
            .is_none_or(|track| tracks[..entry].contains(track))
    };
    let free_entries =
        (0..entry_count).filter(|&entry| !is_unavailable[entry] && is_redundant(entry));
    Ok(free_entries
        .take(options.max_filled_entries)
        .map(|entry| entry as u8)
        .collect())
}

/// Greedily gives `free_entries` the tracks that reduce the error most. Returns the number filled.
fn fill_free_entries(
    pairs: &mut [EntryPair],
    tracks: &mut Vec<Track>,
    free_entries: &[u8],
    data: &SceneData,
) -> usize {
    /// The minimum error reduction that justifies an entry: about a visible error on a few pixels.
    const MIN_GAIN: f32 = 1000.0;
    if free_entries.is_empty() {
        return 0;
    }
    // Lazy greedy selection: gains only decrease as entries are added, so a stale gain is an upper
    // bound, and is recomputed only when it is the largest.
    let mut gains = parallel::map(&*pairs, |pair| {
        (pair.find_best_new_track(tracks, data).0, true)
    });
    let mut filled_count = 0;
    while let Some(&entry) = free_entries.get(filled_count) {
        let best = (0..pairs.len()).max_by(|&a, &b| gains[a].0.total_cmp(&gains[b].0));
        let Some(best) = best.filter(|&best| gains[best].0 >= MIN_GAIN) else {
            break;
        };
        let (gain, track) = pairs[best].find_best_new_track(tracks, data);
        if !std::mem::replace(&mut gains[best], (gain, true)).1 {
            continue;
        }
        tracks.resize(
            tracks.len().max(entry as usize + 1),
            vec![Rgba::BLACK; track.len()],
        );
        tracks[entry as usize] = track;
        for (pair, gain) in pairs.iter_mut().zip(&mut gains) {
            gain.1 &= !pair.try_entry(tracks, entry);
        }
        filled_count += 1;
    }
    filled_count
}
