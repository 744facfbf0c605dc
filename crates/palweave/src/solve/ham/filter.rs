//! A low-pass filter that models the eye. Minimising the filtered error produces the dither.
//!
//! The filter is separable, so the rows above and below only add an offset to a row's error.
//! Stripes cost more than a chequerboard, which prevents streaks.

use super::batch::{LANES, Lanes, PHASES, SolvedColumn};

/// The number of rows above and below that contribute to a row's error offset.
const ROW_RADIUS: usize = 5;

/// Each field has a value for lightness, red-green and blue-yellow. The default filters nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Filter {
    /// The fraction of a pixel's filtered error that is added to the next pixel in its row.
    pub horizontal_gain: [f32; 3],
    /// The fraction of the filter state that persists to the next pixel.
    pub horizontal_decay: [f32; 3],
    /// The fraction of an error that is added to the adjacent rows.
    pub vertical_gain: [f32; 3],
    /// The factor on `vertical_gain` for each further row.
    pub vertical_decay: [f32; 3],
}

impl Filter {
    /// Fitted to SSIMULACRA2 and PSNR together. Larger values give more grain and less banding.
    pub const HAM6: Self = Self {
        horizontal_gain: [0.25; 3],
        horizontal_decay: [0.3, 0.26, 0.26],
        vertical_gain: [0.19, 0.35, 0.35],
        vertical_decay: [0.6, 0.5, 0.5],
    };

    /// HAM8 has finer levels, so it diffuses less chroma error.
    pub const HAM8: Self = Self {
        horizontal_decay: [0.3, 0.2, 0.2],
        vertical_gain: [0.19, 0.26, 0.26],
        ..Self::HAM6
    };

    /// The filtered error that the other rows add at each pixel of batch `batch_index`. An element
    /// of `solved_batches` is empty until that batch is solved.
    #[inline(always)]
    pub fn compute_offsets(
        &self,
        width: usize,
        batch_index: usize,
        solved_batches: &[Vec<SolvedColumn>],
    ) -> Vec<[Lanes; 3]> {
        let mut error_offsets = vec![[[0.0; LANES]; 3]; width];
        let get_batch = |batch_index: usize| {
            solved_batches
                .get(batch_index)
                .map_or(&[][..], Vec::as_slice)
        };
        let (phase, mut gains) = (batch_index % PHASES, self.vertical_gain);
        for distance in 1..=ROW_RADIUS {
            // Beyond the first or last phase, the neighbouring rows are in the adjacent lane.
            let (above, below) = (batch_index.wrapping_sub(distance), batch_index + distance);
            if phase >= distance {
                add_scaled_errors::<0, 0, LANES>(&mut error_offsets, get_batch(above), gains);
            } else {
                add_scaled_errors::<1, 0, 15>(
                    &mut error_offsets,
                    get_batch(above.wrapping_add(PHASES)),
                    gains,
                );
                add_scaled_errors::<0, 15, 1>(&mut error_offsets, get_batch(above), gains);
            }
            if phase + distance < PHASES {
                add_scaled_errors::<0, 0, LANES>(&mut error_offsets, get_batch(below), gains);
            } else {
                add_scaled_errors::<0, 1, 15>(&mut error_offsets, get_batch(below - PHASES), gains);
                add_scaled_errors::<15, 0, 1>(&mut error_offsets, get_batch(below), gains);
            }
            for (gain, vertical_decay) in gains.iter_mut().zip(self.vertical_decay) {
                *gain *= vertical_decay;
            }
        }
        error_offsets
    }
}

/// Adds the errors of the `COUNT` lanes from `FROM`, scaled by `gains`, to the lanes from `TO`.
#[inline(always)]
fn add_scaled_errors<const TO: usize, const FROM: usize, const COUNT: usize>(
    error_offsets: &mut [[Lanes; 3]],
    rows: &[SolvedColumn],
    gains: [f32; 3],
) {
    for (shift, solved) in error_offsets.iter_mut().zip(rows) {
        for (k, gain) in gains.iter().enumerate() {
            let error = solved.error[k];
            for lane in 0..COUNT {
                shift[k][TO + lane] += error[FROM + lane] * gain;
            }
        }
    }
}
