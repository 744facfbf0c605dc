//! The metric space in which tracks are compared.
//!
//! A colour has four *channels*: luma, red minus green, blue minus luma, and alpha. Each channel of
//! a track is a signal over the pictures. A short signal is used directly and a long one is reduced
//! to its principal components. The coordinates of all channels form a *point*.

use super::filter::compute_taps;
use super::options::Dither;
use super::source::Source;
use super::subspace::{LANES, combine_rows, compute_principal_basis, dot};
use crate::color::{LUMA_WEIGHTS, compute_luma};
use crate::{Rgba, parallel};
use std::ops::Range;

/// A colour in the four channels.
pub(super) type Channels = [f32; 4];

// These constants, and those of the filter and of visibility, come from a search for the best
// SSIMULACRA2 and blurred PSNR on the Kodak photographs other than 1, 3, 5, 8, 15, 20, 23 and 24.

/// The transfer curve, as a blend from sRGB (0) to its square (1).
pub(super) const CURVE: f32 = 0.55;

/// The weight of the filtered error in each colour channel.
const FILTERED_ERROR_WEIGHTS: [f32; 3] = [1.0, 0.1, 0.15];
/// The relative weight of the unfiltered error. Higher means less noise and more banding.
const UNFILTERED_ERROR_WEIGHTS: [f32; 3] = [0.125, 0.05, 0.06];

/// The distance between transparent, translucent and opaque in the alpha channel. It is large
/// enough that no entry is used for two of these classes.
const ALPHA_GAP: f32 = 200.0;

/// Converts an sRGB value part of the way to linear light, in which dithered pixels mix.
#[inline(always)]
fn apply_curve(value: f32) -> f32 {
    value * (1.0 - CURVE + CURVE / 255.0 * value)
}

fn invert_curve(curved: f32) -> f32 {
    let (a, b) = (CURVE / 255.0, 1.0 - CURVE);
    let curved = curved.clamp(0.0, 255.0);
    2.0 * curved / (b + (b * b + 4.0 * a * curved).sqrt())
}

/// The first three channels of an sRGB colour.
#[inline(always)]
pub(super) fn from_srgb(color: [f32; 3]) -> [f32; 3] {
    let (r, g, b) = (
        apply_curve(color[0]),
        apply_curve(color[1]),
        apply_curve(color[2]),
    );
    let luma = compute_luma([r, g, b]);
    [luma, r - g, b - luma]
}

/// The sRGB colour of these channels, clipped to 0..=255.
pub(super) fn to_srgb([luma, red, blue, _]: Channels) -> [f32; 3] {
    let [kr, kg, kb] = LUMA_WEIGHTS;
    let b = blue + luma;
    let g = (luma - kb * b - kr * red) / (kr + kg);
    [g + red, g, b].map(invert_curve)
}

#[inline(always)]
pub(super) fn to_channels(color: Rgba) -> Channels {
    let bits = u32::from_le_bytes(bytemuck::cast(color)) as i32;
    let [luma, red, blue] = from_srgb([
        (bits & 255) as f32,
        (bits >> 8 & 255) as f32,
        (bits >> 16 & 255) as f32,
    ]);
    [luma, red, blue, to_alpha_channel(bits >> 24 & 255)]
}

/// The fourth channel of an 8-bit `alpha`.
#[inline(always)]
pub(super) fn to_alpha_channel(alpha: i32) -> f32 {
    let gap_count = i32::from(alpha < 255) + i32::from(alpha == 0);
    (255 - alpha) as f32 + gap_count as f32 * ALPHA_GAP
}

/// The 8-bit alpha of the fourth `channel`.
pub(super) fn to_alpha(channel: f32) -> u8 {
    if channel < ALPHA_GAP / 2.0 {
        255
    } else if channel > 255.0 + 1.5 * ALPHA_GAP {
        0
    } else {
        (255.5 + ALPHA_GAP - channel).clamp(1.0, 254.0) as u8
    }
}

/// One channel's coordinates.
pub(super) struct ChannelBlock {
    /// Their indices in a point.
    pub dims: Range<usize>,
    /// For a long track, an orthonormal row for each coordinate; the first is the constant.
    pub basis: Option<Vec<Vec<f32>>>,
    /// The square root of the weight of a pixel's own squared error.
    pub scale: f32,
}

/// The projection of tracks to points, and the weight of an error in each coordinate.
pub(super) struct TrackSpace {
    pub picture_count: usize,
    pub blocks: Vec<ChannelBlock>,
    /// The coordinate that is 1 for animated entries. Static pixels give it a large weight.
    pub motion_dim: Option<usize>,
    pub dim_count: usize,
    /// `dim_count`, padded to a multiple of [`LANES`].
    pub stride: usize,
    /// For each coordinate, the weight of the neighbours' filtered errors relative to a pixel's
    /// own.
    pub coupling: Vec<f32>,
}

impl TrackSpace {
    pub fn new(source: &Source, has_static_pixels: bool, max_dims: usize, dither: Dither) -> Self {
        let picture_count = source.pictures.len();
        let channel_count = if source.has_alpha { 4 } else { 3 };
        let color_dims = max_dims - usize::from(has_static_pixels);
        let is_direct = channel_count * picture_count <= color_dims;
        let chroma_dims = (color_dims / (channel_count + 1)).min(picture_count);
        let sample = if is_direct {
            Vec::new()
        } else {
            sample_tracks(source)
        };
        let bases = parallel::map(0..channel_count, |channel| {
            let dims = if channel == 0 {
                color_dims - chroma_dims * (channel_count - 1)
            } else {
                chroma_dims
            };
            let signals = sample
                .iter()
                .map(|track: &Vec<Channels>| track.iter().map(|color| color[channel]).collect());
            (!is_direct).then(|| {
                compute_principal_basis(&signals.collect::<Vec<_>>(), dims.min(picture_count))
            })
        });
        let (mut blocks, mut coupling) = (Vec::new(), Vec::new());
        let center_tap = compute_taps()[0].powi(2);
        for (channel, basis) in bases.into_iter().enumerate() {
            let (scale, channel_coupling) = match channel {
                3 => (1.0, 0.0),
                _ if dither == Dither::None => {
                    ((FILTERED_ERROR_WEIGHTS[channel] * 0.3).sqrt(), 0.0)
                }
                _ => {
                    let self_weight = center_tap + UNFILTERED_ERROR_WEIGHTS[channel];
                    (
                        (FILTERED_ERROR_WEIGHTS[channel] * self_weight).sqrt(),
                        1.0 / self_weight,
                    )
                }
            };
            let start = coupling.len();
            coupling.resize(
                start + basis.as_ref().map_or(picture_count, Vec::len),
                channel_coupling,
            );
            blocks.push(ChannelBlock {
                dims: start..coupling.len(),
                basis,
                scale,
            });
        }
        let motion_dim = has_static_pixels.then_some(coupling.len());
        let dim_count = coupling.len() + usize::from(has_static_pixels);
        let stride = dim_count.next_multiple_of(LANES);
        coupling.resize(stride, 0.0);
        Self {
            picture_count,
            blocks,
            motion_dim,
            dim_count,
            stride,
            coupling,
        }
    }

    /// Whether every picture has coordinates of its own.
    pub fn is_direct(&self) -> bool {
        self.blocks[0].basis.is_none()
    }

    /// The base weight of each coordinate; 0 for `motion_dim`.
    pub fn get_scales(&self) -> Vec<f32> {
        let mut scales = vec![0.0; self.stride];
        for block in &self.blocks {
            scales[block.dims.clone()].fill(block.scale);
        }
        scales
    }

    /// Writes a track's coordinates into `point`.
    pub fn project(&self, track: &[Channels], point: &mut [f32]) {
        for (channel, block) in self.blocks.iter().enumerate() {
            let signal: Vec<f32> = track.iter().map(|color| color[channel]).collect();
            let coordinates = &mut point[block.dims.clone()];
            match &block.basis {
                None => coordinates.copy_from_slice(&signal),
                Some(basis) => coordinates
                    .iter_mut()
                    .zip(basis)
                    .for_each(|(coordinate, row)| *coordinate = dot(row, &signal)),
            }
        }
    }

    /// Adds `step`, which is in point coordinates, to `track`.
    pub fn add_step(&self, track: &mut [Channels], step: &[f32]) {
        for (channel, block) in self.blocks.iter().enumerate() {
            let step = &step[block.dims.clone()];
            let signal = match &block.basis {
                None => step.to_vec(),
                Some(basis) => combine_rows(basis, step),
            };
            for (color, delta) in track.iter_mut().zip(signal) {
                color[channel] += delta;
            }
        }
    }
}

fn sample_tracks(source: &Source) -> Vec<Vec<Channels>> {
    let mut rng = fastrand::Rng::with_seed(1);
    let area = source.size().area();
    let offsets = (0..768).map(|_| rng.usize(..area));
    offsets
        .map(|offset| source.get_track(offset).map(to_channels).collect())
        .collect()
}
