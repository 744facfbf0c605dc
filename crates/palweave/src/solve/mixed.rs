//! Weaving photographs with pixel art.
//!
//! The art is indexed first, and each of its entries becomes a *class* of pixels. The palette is
//! then shared out among the classes. Every entry of a class has the class's colours in the art, so
//! dithering the photographs among those entries leaves the art untouched.

use super::constraints::PaletteConstraints;
use super::options::{Dither, Options, Weights};
use super::pixel_art::quantize_pixel_art;
use super::source::{IndexedTracks, Source};
use super::space::{to_alpha, to_channels, to_srgb};
use crate::{Bitmap, Picture, Result, Rgba, parallel};
use std::ops::Range;

/// The factor on each channel's error. The eye resolves chroma less well than luma.
const CHANNEL_SCALES: [f32; 4] = [1.0, 0.35, 0.4, 1.0];
/// The approximate number of pixels that are clustered.
const SAMPLE_COUNT: usize = 8192;
/// The rows in one parallel task.
const BAND_HEIGHT: usize = 32;
/// The fraction of each channel's error that is diffused. Below 1 it stays bounded where a class
/// cannot mix a colour, and alpha is never dithered.
const DIFFUSED_FRACTIONS: [f32; 4] = [0.85, 0.75, 0.75, 0.0];
/// The largest error that is diffused, so that an unreachable colour does not bleed.
const MAX_DIFFUSED_ERROR: f32 = 16.0;
/// Passes that move the entries outwards, until dither can mix the colours between them.
const TRAINING_PASS_COUNT: usize = 2;
/// The fraction of its mean error by which an entry moves. Diffusion accumulates a constant error
/// several times over, so a whole step would overshoot.
const STEP_SIZE: f32 = 0.25;
/// The approximate number of bands in a training pass.
const TRAINING_BAND_COUNT: usize = 6;

/// The scaled channels of a pixel in each photograph.
type Point = Vec<f32>;

/// Indexes `source`, in which the pictures that are `is_pixel_art` stay free of dither. Only free
/// entries are used, and `constraints` must have at least one.
pub(super) fn quantize_mixed(
    source: &Source,
    is_pixel_art: &[bool],
    constraints: &PaletteConstraints,
    options: &Options,
) -> Result<IndexedTracks> {
    let (art_indices, photo_indices): (Vec<usize>, Vec<usize>) =
        (0..is_pixel_art.len()).partition(|&index| is_pixel_art[index]);
    let get_pictures = |indices: &[usize]| {
        indices
            .iter()
            .map(|&index| &*source.pictures[index])
            .collect::<Vec<_>>()
    };
    let art_weights = source
        .weights
        .iter()
        .filter_map(|Weights { picture, mask }| {
            let picture = picture
                .map(|index| art_indices.binary_search(&index))
                .transpose()
                .ok()?;
            Some(Weights {
                picture,
                mask: mask.clone(),
            })
        });
    let art_options = Options {
        max_entries: Some(constraints.free_count().div_ceil(2)),
        locks: Vec::new(),
        reserved: Vec::new(),
        weights: art_weights.collect(),
        progress: options.progress.subrange(0.0, 0.3),
        ..options.clone()
    };
    let art_constraints = PaletteConstraints::new(&art_options)?;
    let art = quantize_pixel_art(
        &get_pictures(&art_indices),
        &art_options.weights,
        &art_constraints,
        &art_options,
    )?;

    let photos = Photos {
        pictures: get_pictures(&photo_indices),
        classes: &art.bitmap,
        is_dithered: options.dither != Dither::None,
    };
    let mut palette = photos.cluster_classes(constraints.free_count());
    let tops = (0..source.size().height())
        .step_by(BAND_HEIGHT)
        .collect::<Vec<_>>();
    for pass in 0..TRAINING_PASS_COUNT {
        options.progress.report(0.4 + 0.2 * pass as f32)?;
        let training_tops = tops
            .iter()
            .step_by(tops.len().div_ceil(TRAINING_BAND_COUNT));
        let bands = parallel::map(training_tops, |&top| photos.dither_band(&palette, top));
        palette.move_towards_means(&bands);
    }
    let mut tracks = Vec::new();
    for (class, entries) in palette.class_entries.iter().enumerate() {
        for point in &mut palette.points[entries.clone()] {
            let colors = point
                .chunks(4)
                .map(|channels| to_color(channels, constraints))
                .collect::<Vec<_>>();
            *point = colors
                .iter()
                .flat_map(|&color| to_scaled_channels(color))
                .collect();
            let mut track = vec![Rgba::BLACK; is_pixel_art.len()];
            let art_colors = art_indices.iter().zip(&art.tracks[class]);
            for (&index, &color) in photo_indices.iter().zip(&colors).chain(art_colors) {
                track[index] = color;
            }
            if !options.target.has_alpha {
                let is_transparent = track[art_indices[0]].a == 0;
                for color in &mut track {
                    *color = color.to_binary_alpha(is_transparent);
                }
            }
            tracks.push(track);
        }
    }
    options.progress.report(0.8)?;
    let bands = parallel::map(tops, |top| photos.dither_band(&palette, top).indices);
    Ok(IndexedTracks {
        bitmap: Bitmap::new(source.size(), bands.concat())?,
        tracks,
        is_exact: false,
    })
}

#[inline]
fn to_scaled_channels(color: Rgba) -> [f32; 4] {
    let channels = to_channels(color);
    std::array::from_fn(|channel| channels[channel] * CHANNEL_SCALES[channel])
}

/// The colour nearest to `scaled_channels` that `constraints` allow.
fn to_color(scaled_channels: &[f32], constraints: &PaletteConstraints) -> Rgba {
    let channels =
        std::array::from_fn(|channel| scaled_channels[channel] / CHANNEL_SCALES[channel]);
    match to_alpha(channels[3]) {
        0 => Rgba::TRANSPARENT,
        a => Rgba {
            a,
            ..constraints.gamut().find_nearest(to_srgb(channels))
        },
    }
}

#[inline]
fn compute_squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Sampled pixels of one class that share an entry.
struct Cluster {
    class: usize,
    samples: Vec<Point>,
    mean: Point,
    squared_error: f32,
}

impl Cluster {
    /// `samples` must not be empty.
    fn new(class: usize, samples: Vec<Point>) -> Self {
        let get_mean = |dim: usize| {
            samples.iter().map(|sample| sample[dim]).sum::<f32>() / samples.len() as f32
        };
        let mean = (0..samples[0].len()).map(get_mean).collect::<Vec<_>>();
        let squared_error = samples
            .iter()
            .map(|sample| compute_squared_distance(sample, &mean))
            .sum();
        Self {
            class,
            samples,
            mean,
            squared_error,
        }
    }

    /// The halves on each side of the mean along the principal axis, if neither is empty.
    fn split(&self) -> Option<[Self; 2]> {
        let project = |sample: &Point, axis: &Point| -> f32 {
            sample
                .iter()
                .zip(&self.mean)
                .zip(axis)
                .map(|((value, mean), axis)| (value - mean) * axis)
                .sum()
        };
        let get_distance = |sample: &&Point| compute_squared_distance(sample, &self.mean).to_bits();
        let farthest = self.samples.iter().max_by_key(get_distance)?;
        let mut axis = farthest
            .iter()
            .zip(&self.mean)
            .map(|(value, mean)| value - mean)
            .collect::<Vec<_>>();
        // Two power iterations; a third could overflow without normalisation.
        for _ in 0..2 {
            let mut next_axis = vec![0.0; axis.len()];
            for sample in &self.samples {
                let length = project(sample, &axis) / self.samples.len() as f32;
                for ((sum, value), mean) in next_axis.iter_mut().zip(sample).zip(&self.mean) {
                    *sum += length * (value - mean);
                }
            }
            axis = next_axis;
        }
        let (low, high): (Vec<_>, Vec<_>) = self
            .samples
            .iter()
            .cloned()
            .partition(|sample| project(sample, &axis) < 0.0);
        (!low.is_empty() && !high.is_empty())
            .then(|| [low, high].map(|samples| Self::new(self.class, samples)))
    }
}

/// The entries' colours in the photographs.
struct ClassPalette {
    points: Vec<Point>,
    /// The entries of each class; empty if no pixel has the class.
    class_entries: Vec<Range<usize>>,
}

impl ClassPalette {
    /// Moves each entry towards the mean of the colours that `bands` requested of it.
    fn move_towards_means(&mut self, bands: &[DitheredBand]) {
        for (entry, point) in self.points.iter_mut().enumerate() {
            let count = bands.iter().map(|band| band.counts[entry]).sum::<f32>();
            for (dim, value) in point.iter_mut().enumerate().filter(|_| count > 0.0) {
                *value += STEP_SIZE
                    * bands
                        .iter()
                        .map(|band| band.error_sums[entry][dim])
                        .sum::<f32>()
                    / count;
            }
        }
    }
}

/// The indices of some rows, and each entry's pixel count and summed error in them.
struct DitheredBand {
    indices: Vec<u8>,
    counts: Vec<f32>,
    error_sums: Vec<Point>,
}

struct Photos<'a> {
    pictures: Vec<&'a Picture>,
    classes: &'a Bitmap,
    is_dithered: bool,
}

impl Photos<'_> {
    fn read_point(&self, offset: usize, point: &mut [f32]) {
        for (channels, picture) in point.chunks_mut(4).zip(&self.pictures) {
            channels.copy_from_slice(&to_scaled_channels(picture.pixels()[offset]));
        }
    }

    /// At most `entry_count` entries, shared out by splitting the cluster with the largest error.
    fn cluster_classes(&self, entry_count: usize) -> ClassPalette {
        let step = (self.classes.size().area() / SAMPLE_COUNT) | 1;
        let mut class_samples = vec![Vec::new(); 256];
        let mut pixel_counts = [0; 256];
        for (offset, &class) in self.classes.pixels().iter().enumerate() {
            if pixel_counts[class as usize] % step == 0 {
                let mut point = vec![0.0; 4 * self.pictures.len()];
                self.read_point(offset, &mut point);
                class_samples[class as usize].push(point);
            }
            pixel_counts[class as usize] += 1;
        }
        let used_classes = class_samples
            .into_iter()
            .enumerate()
            .filter(|(_, samples)| !samples.is_empty());
        let mut clusters = used_classes
            .map(|(class, samples)| Cluster::new(class, samples))
            .collect::<Vec<_>>();
        while clusters.len() < entry_count
            && let Some(worst) = clusters
                .iter_mut()
                .max_by_key(|cluster| cluster.squared_error.to_bits())
            && worst.squared_error > 0.0
        {
            match worst.split() {
                Some([low, high]) => {
                    *worst = low;
                    clusters.push(high);
                }
                None => worst.squared_error = 0.0,
            }
        }
        clusters.sort_by_key(|cluster| cluster.class);
        let find_start = |class: usize| clusters.partition_point(|cluster| cluster.class < class);
        ClassPalette {
            class_entries: (0..256)
                .map(|class| find_start(class)..find_start(class + 1))
                .collect(),
            points: clusters.into_iter().map(|cluster| cluster.mean).collect(),
        }
    }

    /// Serpentine Floyd-Steinberg error diffusion of the band that starts at row `top`.
    fn dither_band(&self, palette: &ClassPalette, top: usize) -> DitheredBand {
        let (width, dim_count) = (self.classes.width(), 4 * self.pictures.len());
        let row_count = BAND_HEIGHT.min(self.classes.height() - top);
        let mut band = DitheredBand {
            indices: vec![0; width * row_count],
            counts: vec![0.0; palette.points.len()],
            error_sums: vec![vec![0.0; dim_count]; palette.points.len()],
        };
        // The rows of errors have a margin of one pixel on each side.
        let mut errors = vec![0.0; (width + 2) * dim_count];
        let (mut next_errors, mut point) = (errors.clone(), vec![0.0; dim_count]);
        for row in 0..row_count {
            for step in 0..width {
                let x = if row % 2 == 0 { step } else { width - 1 - step };
                let (behind, ahead) = if row % 2 == 0 { (x, x + 2) } else { (x + 2, x) };
                let offset = (top + row) * width + x;
                self.read_point(offset, &mut point);
                for (value, error) in point.iter_mut().zip(&errors[(x + 1) * dim_count..]) {
                    *value += error;
                }
                let entries = palette.class_entries[self.classes.pixels()[offset] as usize].clone();
                let entry = entries.min_by_key(|&entry| {
                    compute_squared_distance(&point, &palette.points[entry]).to_bits()
                });
                let entry = entry.expect("every class in use has an entry");
                band.indices[row * width + x] = entry as u8;
                band.counts[entry] += 1.0;
                for dim in 0..dim_count {
                    let error = point[dim] - palette.points[entry][dim];
                    band.error_sums[entry][dim] += error;
                    if self.is_dithered {
                        let share = error.clamp(-MAX_DIFFUSED_ERROR, MAX_DIFFUSED_ERROR)
                            * DIFFUSED_FRACTIONS[dim % 4]
                            / 16.0;
                        errors[ahead * dim_count + dim] += 7.0 * share;
                        next_errors[behind * dim_count + dim] += 3.0 * share;
                        next_errors[(x + 1) * dim_count + dim] += 5.0 * share;
                        next_errors[ahead * dim_count + dim] += share;
                    }
                }
            }
            std::mem::swap(&mut errors, &mut next_errors);
            next_errors.fill(0.0);
        }
        band
    }
}
