//! The hold-and-modify solver behind [`effect::ham`](crate::effect::ham) and
//! [`effect::bob`](crate::effect::bob).

mod batch;
mod beam;
mod cover;
mod exact;
mod filter;
mod fit;
mod metric;
mod palette;
#[cfg(test)]
mod tests;

pub(crate) use cover::{build_cover_palette, build_cube_palette};
pub(crate) use palette::{BaseColors, BaseConstraints};

use super::{Dither, Options};
use crate::error::{SolveError, ensure};
use crate::{Bitmap, Picture, Progress, Result, Size, limits, parallel};
use batch::{Batch, PHASES, build_batches, locate_row, to_row};
use beam::BeamSearch;
use filter::Filter;
use metric::PixelMetric;

/// The encoder stores 64 bytes a pixel. This limit is about 100 screens of 320x256.
const MAX_PIXEL_COUNT: usize = 1 << 23;

/// For each effort level: the rounds of base colour fitting, and the beam width of each pass.
const EFFORT_SCHEDULES: [(usize, &[usize]); 9] = [
    (0, &[4]),
    (1, &[4, 4]),
    (2, &[4, 8]),
    (2, &[4, 8, 8]),
    (3, &[4, 8, 8, 12]),
    (5, &[8, 8, 16, 16, 16]),
    (8, &[16; 8]),
    (12, &[16; 12]),
    (20, &[16; 20]),
];

/// The error metrics of a picture, ready for encoding.
pub(crate) struct Encoder<'a> {
    size: Size,
    batches: Vec<Batch>,
    options: &'a Options,
    is_sprite: bool,
}

impl<'a> Encoder<'a> {
    /// An encoder for an opaque picture that starts at the screen's left edge.
    pub fn new(picture: &Picture, options: &'a Options) -> Result<Self> {
        limits::check_limit("pixels of HAM", picture.size().area(), MAX_PIXEL_COUNT)?;
        for weights in &options.weights {
            let picture_number = weights.picture.unwrap_or(0).saturating_add(1);
            ensure!(
                picture_number == 1,
                SolveError::WeightPictureOutOfRange {
                    picture_number,
                    picture_count: 1
                }
            );
            let (size, expected) = (weights.mask.size(), picture.size());
            ensure!(
                size == expected,
                SolveError::WeightSizeMismatch { size, expected }
            );
        }
        Ok(Self {
            size: picture.size(),
            batches: build_batches(picture, &options.weights, false),
            options,
            is_sprite: false,
        })
    }

    /// An encoder for a picture whose pixels are opaque or transparent. Every opaque run starts
    /// with a base colour.
    pub fn for_sprite(picture: &Picture, options: &'a Options) -> Self {
        Self {
            size: picture.size(),
            batches: build_batches(picture, &[], true),
            options,
            is_sprite: true,
        }
    }

    fn get_schedule(&self) -> (usize, &'static [usize]) {
        EFFORT_SCHEDULES[self.options.effort as usize - 1]
    }

    fn get_row_metrics(&self, y: usize) -> Vec<PixelMetric> {
        let (batch_index, lane) = locate_row(y);
        let columns = self.batches[batch_index].columns.iter();
        columns.map(|column| column.get_metric(lane)).collect()
    }

    /// The base colours fitted to this picture.
    pub fn choose_base_colors(
        &self,
        constraints: &BaseConstraints,
        progress: &Progress,
    ) -> Result<BaseColors> {
        fit::fit_base_colors(&self.batches, constraints, self.get_schedule().0, progress)
    }

    /// Returns the HAM pixel values. With a `fringe_weight`, no channel is held for more than 8
    /// pixels, and each held pixel has a cost in proportion to the weight.
    pub fn encode(
        mut self,
        base_colors: &BaseColors,
        fringe_weight: Option<f32>,
        progress: &Progress,
    ) -> Result<Bitmap> {
        let dither = self.options.dither;
        if dither == Dither::Ordered {
            self.add_ordered_dither(base_colors.level_step() as f32);
        }
        let level = crate::simd::get_level();
        if dither != Dither::Auto
            && base_colors.data_bits == 4
            && fringe_weight.is_none()
            && !self.is_sprite
        {
            let rows = parallel::try_map(0..self.size.height(), |y| {
                progress.report(y as f32 / self.size.height() as f32)?;
                Ok(exact::solve_row(
                    level,
                    &self.get_row_metrics(y),
                    base_colors,
                ))
            })?;
            return Bitmap::new(self.size, rows.concat());
        }
        let widths = self.get_schedule().1;
        let (filter, widths) = match dither {
            Dither::Auto if base_colors.data_bits == 4 => (Filter::HAM6, widths),
            Dither::Auto => (Filter::HAM8, widths),
            _ => (Filter::default(), &widths[widths.len() - 1..]),
        };
        let mut solved = vec![Vec::new(); self.batches.len()];
        for (pass_index, &width) in widths.iter().enumerate() {
            let search = BeamSearch {
                base_colors,
                filter,
                width,
                fringe_weight,
            };
            for phase in 0..PHASES {
                progress.report(
                    (pass_index * PHASES + phase) as f32 / (widths.len() * PHASES) as f32,
                )?;
                let batch_indices = (phase..self.batches.len()).step_by(PHASES);
                let results = parallel::map(batch_indices.clone(), |batch_index| {
                    search.run(level, &self.batches[batch_index], batch_index, &solved)
                });
                for (batch_index, columns) in batch_indices.zip(results) {
                    solved[batch_index] = columns;
                }
            }
        }
        Ok(Bitmap::from_fn(self.size, |x, y| {
            let (batch_index, lane) = locate_row(y);
            (solved[batch_index][x].pixel[lane] >> 24) as u8
        }))
    }

    /// Offsets each target by less than half of `step`, in a regular pattern.
    ///
    /// A pixel can change only one channel, so a Bayer matrix produces stripes. This pattern is a
    /// ramp of four pixels, shifted by two on alternate rows and for the green channel.
    fn add_ordered_dither(&mut self, step: f32) {
        for (batch_index, batch) in self.batches.iter_mut().enumerate() {
            for (x, column) in batch.columns.iter_mut().enumerate() {
                for (c, targets) in column.target.iter_mut().enumerate() {
                    for (lane, target) in targets.iter_mut().enumerate() {
                        let rank = (x + 2 * (to_row(batch_index, lane) + c)) % 4;
                        *target += (rank as f32 - 1.5) / 4.0 * step;
                    }
                }
            }
        }
    }
}
