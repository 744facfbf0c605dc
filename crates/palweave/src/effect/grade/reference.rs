//! Learning a palette from a reference picture.

use crate::color::Oklab;
use crate::solve::sample_offsets;
use crate::{Bitmap, Picture, Rgba};
use rustc_hash::FxHashMap;

/// The most pixels that the statistics of a picture are taken from.
const MAX_SAMPLE_COUNT: usize = 1 << 14;
/// A reference shows the same view if the entries explain this fraction of its variance.
const MIN_ALIGNED_FRACTION: f32 = 0.6;
/// The lightness curve passes through this many quantiles of both pictures.
const QUANTILE_COUNT: usize = 5;

/// The colours that a reference has under the pixels of each entry.
pub(super) struct EntryColors {
    /// The most frequent colour if it has a majority, or else the mean; `None` without pixels.
    pub colors: Vec<Option<Rgba>>,
    /// The fraction of the reference's variance that those colours explain.
    pub explained_fraction: f32,
}

impl EntryColors {
    /// `bitmap` and `reference` have the same size.
    pub fn new(bitmap: &Bitmap, reference: &Picture) -> Self {
        let mut histograms = vec![FxHashMap::<Rgba, u64>::default(); 256];
        for (&entry, &color) in bitmap
            .pixels()
            .iter()
            .zip(reference.pixels())
            .filter(|pair| pair.1.a > 0)
        {
            *histograms[entry as usize].entry(color).or_default() += 1;
        }
        let moments: Vec<Moments> = histograms
            .iter()
            .map(|histogram| Moments::new(histogram.iter()))
            .collect();
        let total_error = Moments::new(histograms.iter().flatten()).get_squared_error();
        let residual_error: f64 = moments.iter().map(Moments::get_squared_error).sum();
        let colors = histograms.iter().zip(&moments).map(|(histogram, moments)| {
            let (&mode, &count) = histogram
                .iter()
                .max_by_key(|&(color, count)| (count, color))?;
            let mean = moments
                .sums
                .map(|sum| ((sum + moments.count / 2) / moments.count) as u8);
            Some(if 2 * count > moments.count {
                mode
            } else {
                mean.into()
            })
        });
        Self {
            colors: colors.collect(),
            explained_fraction: 1.0 - (residual_error / total_error.max(1.0)) as f32,
        }
    }

    pub fn is_aligned(&self) -> bool {
        self.explained_fraction >= MIN_ALIGNED_FRACTION
    }
}

/// Integer sums, which do not depend on the order of a hash map.
#[derive(Default)]
struct Moments {
    count: u64,
    sums: [u64; 3],
    sum_of_squares: u64,
}

impl Moments {
    fn new<'a>(histogram: impl Iterator<Item = (&'a Rgba, &'a u64)>) -> Self {
        let mut moments = Self::default();
        for (color, &count) in histogram {
            moments.count += count;
            for (sum, value) in moments.sums.iter_mut().zip(color.channels().map(u64::from)) {
                *sum += count * value;
                moments.sum_of_squares += count * value * value;
            }
        }
        moments
    }

    fn get_squared_error(&self) -> f64 {
        let squared_sums: f64 = self.sums.iter().map(|&sum| (sum as f64).powi(2)).sum();
        self.sum_of_squares as f64 - squared_sums / self.count.max(1) as f64
    }
}

/// The distribution of a picture's colours.
pub(super) struct LightStatistics {
    /// The mean lightness of each equal share of the pixels, ascending.
    quantiles: [f32; QUANTILE_COUNT],
    /// The mean `a` and `b` of the darker and of the lighter half.
    tints: [[f32; 2]; 2],
    /// The root mean square distance of `a` and `b` from those tints.
    chroma_spread: f32,
}

impl LightStatistics {
    /// `None` if `picture` is wholly transparent.
    pub fn new(picture: &Picture) -> Option<Self> {
        let visible: Vec<Rgba> = picture
            .pixels()
            .iter()
            .copied()
            .filter(|color| color.a > 0)
            .collect();
        visible.first()?;
        let offsets = sample_offsets(visible.len(), MAX_SAMPLE_COUNT, 0);
        let mut samples: Vec<Oklab> = offsets
            .into_iter()
            .map(|offset| visible[offset].into())
            .collect();
        samples.sort_by(|a, b| a.l.total_cmp(&b.l));
        let get_mean = |index: usize, share_count: usize, get_value: fn(&Oklab) -> f32| {
            let start = index * samples.len() / share_count;
            let share = &samples[start..((index + 1) * samples.len() / share_count).max(start + 1)];
            share.iter().map(get_value).sum::<f32>() / share.len() as f32
        };
        let tints = [0, 1].map(|half| {
            [
                get_mean(half, 2, |color| color.a),
                get_mean(half, 2, |color| color.b),
            ]
        });
        let squared_spread = samples.iter().enumerate().map(|(index, color)| {
            let [a, b] = tints[2 * index / samples.len()];
            (color.a - a).powi(2) + (color.b - b).powi(2)
        });
        Some(Self {
            quantiles: std::array::from_fn(|index| {
                get_mean(index, QUANTILE_COUNT, |color| color.l)
            }),
            tints,
            chroma_spread: (squared_spread.sum::<f32>() / samples.len() as f32).sqrt(),
        })
    }

    /// `color`, from a picture with these statistics, in the light of `reference`.
    pub fn transfer_color(&self, color: Oklab, reference: &Self) -> Oklab {
        let get_mean =
            |statistics: &Self| statistics.quantiles.iter().sum::<f32>() / QUANTILE_COUNT as f32;
        let upper = self
            .quantiles
            .partition_point(|&quantile| quantile < color.l);
        let [low, high] = [upper.saturating_sub(1), upper.min(QUANTILE_COUNT - 1)];
        let fraction = (color.l - self.quantiles[low])
            / (self.quantiles[high] - self.quantiles[low]).max(1e-4);
        let matched = reference.quantiles[low]
            + fraction.clamp(0.0, 1.0) * (reference.quantiles[high] - reference.quantiles[low]);
        // The matched curve can be flat, so a plain change of exposure keeps ramps apart.
        let exposed = color.l * get_mean(reference) / get_mean(self).max(1e-3);
        let height = ((color.l - self.quantiles[0])
            / (self.quantiles[QUANTILE_COUNT - 1] - self.quantiles[0]).max(1e-3))
        .clamp(0.0, 1.0);
        let gain = (reference.chroma_spread / self.chroma_spread.max(1e-3)).clamp(0.15, 1.2);
        let [a, b] = [0, 1].map(|axis| {
            let own_tint = f32::midpoint(self.tints[0][axis], self.tints[1][axis]);
            let tint = reference.tints[0][axis]
                + height * (reference.tints[1][axis] - reference.tints[0][axis]);
            tint + gain * ([color.a, color.b][axis] - own_tint)
        });
        Oklab {
            l: f32::midpoint(matched, exposed),
            a,
            b,
        }
    }
}
