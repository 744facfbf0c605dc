//! Per-pixel error metrics, in batches of 16 rows that are solved together.

use super::metric::{PixelMetric, dot, to_floats};
use crate::solve::Weights;
use crate::{Picture, Rgba, parallel};
use fearless_simd::dispatch;
use fearless_simd::prelude::*;

/// The number of rows in a batch: one for each lane of a vector.
pub(super) const LANES: usize = 16;
/// The distance between the rows of a batch. It exceeds the filter's radius, so they are
/// independent.
pub(super) const PHASES: usize = 8;

pub(super) type Lanes<T = f32> = [T; LANES];

/// The [`PixelMetric`] of each lane at one x coordinate.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(super) struct Column {
    pub target: [Lanes; 3],
    pub axes: [[Lanes; 3]; 3],
}

impl Column {
    #[inline]
    pub fn get_metric(&self, lane: usize) -> PixelMetric {
        let select_lane =
            |vectors: &[Lanes; 3]| [vectors[0][lane], vectors[1][lane], vectors[2][lane]];
        PixelMetric {
            target: select_lane(&self.target),
            axes: [
                select_lane(&self.axes[0]),
                select_lane(&self.axes[1]),
                select_lane(&self.axes[2]),
            ],
        }
    }

    pub fn set(&mut self, lane: usize, metric: &PixelMetric) {
        for c in 0..3 {
            self.target[c][lane] = metric.target[c];
            for k in 0..3 {
                self.axes[c][k][lane] = metric.axes[c][k];
            }
        }
    }
}

/// The solved pixel of each lane at one x coordinate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub(super) struct SolvedColumn {
    pub error: [Lanes; 3],
    /// From the lowest byte: red, green, blue and the HAM pixel value.
    pub pixel: Lanes<i32>,
}

/// Sixteen rows, from left to right.
pub(super) struct Batch {
    pub columns: Vec<Column>,
    /// For each column, one bit for each lane whose pixel must load a base colour.
    pub forced_load_masks: Vec<u16>,
}

/// The y coordinate of `lane` in batch `batch_index`.
pub(super) fn to_row(batch_index: usize, lane: usize) -> usize {
    (batch_index / PHASES * LANES + lane) * PHASES + batch_index % PHASES
}

/// The batch index and lane of row `y`.
#[inline]
pub(super) fn locate_row(y: usize) -> (usize, usize) {
    (
        y / (PHASES * LANES) * PHASES + y % PHASES,
        y / PHASES % LANES,
    )
}

/// Part of the fitted metric, and close to the Y channel of XYB; not the Rec. 601 luma.
const LIGHTNESS_WEIGHTS: [f32; 3] = [0.3, 0.6, 0.1];

/// The response of the L, M and S cones to red, green and blue light, as in JPEG XL's XYB.
const CONE_WEIGHTS: [[f32; 3]; 3] = [
    [0.30, 0.622, 0.078],
    [0.23, 0.692, 0.078],
    [0.243, 0.205, 0.552],
];

// These were fitted to SSIMULACRA2 and PSNR together, on photographs.
/// The weights of red-green and blue-yellow. Lower values let dither trade hue for finer lightness.
const CHROMA_WEIGHTS: [f32; 2] = [2.5, 0.46];
/// The lightness variance at which texture starts to mask errors.
const MASKING_VARIANCE: f32 = 22.0;
/// The largest fraction of a lightness error, and of a chroma error, that texture can mask.
const MAX_MASKING: [f32; 2] = [0.9, 0.2];
/// The extra weight of an error in black relative to white.
const DARK_EMPHASIS: f32 = 0.25;
/// The constant fraction of each cone's derivative, and the bias added to each channel first.
/// Without them, an error in a channel near 0 would cost almost nothing.
const LINEAR_FRACTION: f32 = 0.55;
const CHANNEL_BIAS: f32 = 30.0;

/// The weight of a row's first pixel, whose errors would otherwise form a vertical stripe.
const LEFT_EDGE_WEIGHT: f32 = 5.0;

/// One vector for each channel.
pub(super) type Vector3<S> = [<S as Simd>::f32s; 3];

/// Loads one vector from `lanes`, starting at lane `first`.
#[inline(always)]
pub(super) fn load_lanes<S: Simd>(simd: S, lanes: &Lanes, first: usize) -> S::f32s {
    S::f32s::from_slice(simd, &lanes[first..first + S::f32s::LEN])
}

/// The three low bytes of each lane.
#[inline(always)]
pub(super) fn unpack_channels<S: Simd>(bytes: S::i32s) -> Vector3<S> {
    [
        (bytes & 255).to_float(),
        ((bytes >> 8) & 255).to_float(),
        ((bytes >> 16) & 255).to_float(),
    ]
}

/// The inputs of the metric for each lane at one x coordinate.
#[derive(Clone, Copy, Default)]
struct SourceColumn {
    color: [Lanes; 3],
    /// The factor on the squared error.
    weight: Lanes,
    /// The lightness variance of the 3x3 neighbourhood.
    variance: Lanes,
}

/// The Jacobian of an opponent colour space at each colour, scaled down where texture masks errors.
#[inline(always)]
fn build_column(source: &SourceColumn) -> Column {
    let mut column = Column {
        target: source.color,
        ..Column::default()
    };
    for lane in 0..LANES {
        let color = [
            source.color[0][lane],
            source.color[1][lane],
            source.color[2][lane],
        ];
        let visibility = (MASKING_VARIANCE / (MASKING_VARIANCE + source.variance[lane]))
            .sqrt()
            .sqrt();
        let weight = source.weight[lane].sqrt()
            / (1.0 + (dot(color, LIGHTNESS_WEIGHTS) - 128.0) * (DARK_EMPHASIS / 255.0));
        let luma = weight * (1.0 + (visibility - 1.0) * MAX_MASKING[0]);
        let chroma = weight * (1.0 + (visibility - 1.0) * MAX_MASKING[1]);
        // Linear light is approximated as a value's square, and cone response as its square root.
        let [r, g, b] = [
            color[0] + CHANNEL_BIAS,
            color[1] + CHANNEL_BIAS,
            color[2] + CHANNEL_BIAS,
        ];
        let mut slopes = CONE_WEIGHTS;
        for cone in &mut slopes {
            let gain = (1.0 - LINEAR_FRACTION) / dot([r * r, g * g, b * b], *cone).sqrt();
            *cone = [
                cone[0] * (gain * r + LINEAR_FRACTION),
                cone[1] * (gain * g + LINEAR_FRACTION),
                cone[2] * (gain * b + LINEAR_FRACTION),
            ];
        }
        for (c, axis) in column.axes.iter_mut().enumerate() {
            let (l, m, s) = (slopes[0][c], slopes[1][c], slopes[2][c]);
            let y = 0.5 * (l + m);
            axis[0][lane] = y * luma;
            axis[1][lane] = (l - m) * chroma * CHROMA_WEIGHTS[0];
            axis[2][lane] = (s - y) * chroma * CHROMA_WEIGHTS[1];
        }
    }
    column
}

/// The lightness variance of the 3x3 neighbourhood of each pixel in row `y`.
fn iter_variances(picture: &Picture, y: usize) -> impl Iterator<Item = f32> {
    let luma = |p: &Rgba| dot(to_floats(*p), LIGHTNESS_WEIGHTS);
    let [above, below] =
        [y.saturating_sub(1), (y + 1).min(picture.height() - 1)].map(|y| picture.row(y));
    let triples = above.iter().zip(picture.row(y)).zip(below);
    let mut sums = vec![(0.0, 0.0)];
    sums.extend(triples.map(|((a, b), c)| {
        let lumas = [luma(a), luma(b), luma(c)];
        (dot(lumas, [1.0; 3]), dot(lumas, lumas))
    }));
    sums[0] = sums[1];
    sums.push(sums[picture.width()]);
    (0..picture.width()).map(move |x| {
        let (a, b, c) = (sums[x], sums[x + 1], sums[x + 2]);
        let mean = (a.0 + b.0 + c.0) * (1.0 / 9.0);
        ((a.1 + b.1 + c.1) * (1.0 / 9.0) - mean * mean).max(0.0)
    })
}

/// The batches of all rows of `picture`. A transparent pixel has weight 0, and the next opaque
/// pixel must load a base colour.
pub(super) fn build_batches(picture: &Picture, weights: &[Weights], is_sprite: bool) -> Vec<Batch> {
    let batch_count = picture.height().div_ceil(PHASES * LANES) * PHASES;
    parallel::map(0..batch_count, |batch_index| {
        let mut source_columns = vec![SourceColumn::default(); picture.width()];
        let mut forced_load_masks = vec![0; picture.width()];
        let rows = (0..LANES).map(|lane| to_row(batch_index, lane));
        for (lane, y) in rows.take_while(|&y| y < picture.height()).enumerate() {
            let mut starts_run = is_sprite;
            for (x, (&color, variance)) in picture
                .row(y)
                .iter()
                .zip(iter_variances(picture, y))
                .enumerate()
            {
                if color.a > 0 {
                    let source = &mut source_columns[x];
                    [
                        source.color[0][lane],
                        source.color[1][lane],
                        source.color[2][lane],
                    ] = to_floats(color);
                    source.variance[lane] = variance;
                    source.weight[lane] = if x == 0 && !is_sprite {
                        LEFT_EDGE_WEIGHT
                    } else {
                        1.0
                    };
                    for weights in weights {
                        source.weight[lane] *= Weights::to_factor(weights.mask[(x, y)]);
                    }
                    forced_load_masks[x] |= u16::from(starts_run) << lane;
                }
                starts_run = color.a == 0;
            }
        }
        let mut columns = Vec::with_capacity(source_columns.len());
        dispatch!(crate::simd::get_level(), _ => for source in &source_columns {
            columns.push(build_column(source));
        });
        Batch {
            columns,
            forced_load_masks,
        }
    })
}
