//! The costs of the pixel-art error model, in squared 8-bit luma steps.

use crate::Rgba;
use crate::solve::space::to_alpha_channel;

/// A colour as luma, two scaled chroma differences and alpha.
pub(super) type Point = [f32; 4];

/// The cost of two neighbours that are equal in the source and differ in the result.
pub(super) const FALSE_EDGE_COST: f32 = 1000.0;
/// The cost of a pixel that changes from one frame to the next where the source does not.
pub(super) const FLICKER_COST: f32 = 300.0;
/// The factor on [`FLICKER_COST`] for a pixel that is the same in every frame.
pub(super) const STATIC_FLICKER_FACTOR: f32 = 1000.0;
/// The cost of losing any clearly visible edge.
const LOST_EDGE_COST: f32 = 150.0;
/// The squared contrast below which an edge is faint, and costs only a part of [`LOST_EDGE_COST`].
const FAINT_CONTRAST: f32 = 100.0;
/// The fraction of its squared contrast that a lost edge also costs.
const LOST_CONTRAST_WEIGHT: f32 = 0.25;
/// The scale of Cb and Cr relative to luma.
const CHROMA_SCALE: f32 = 0.85;

pub(super) fn to_point(color: Rgba) -> Point {
    let luma = color.luma();
    let (blue, red) = (f32::from(color.b) - luma, f32::from(color.r) - luma);
    [
        luma,
        CHROMA_SCALE * 0.564 * blue,
        CHROMA_SCALE * 0.713 * red,
        to_alpha_channel(color.a.into()),
    ]
}

/// The squared distance between two colours, which is the cost of one wrong pixel.
#[inline(always)]
pub(super) fn compute_error(a: Point, b: Point) -> f32 {
    let [luma, blue, red, alpha] = [a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]];
    (luma * luma + blue * blue) + (red * red + alpha * alpha)
}

/// The cost of two neighbours of colours `a` and `b` that come out equal. It grows with their
/// contrast, so that outlines and small highlights outlast faint texture.
#[inline(always)]
pub(super) fn compute_lost_edge_cost(a: Point, b: Point) -> f32 {
    let contrast = compute_error(a, b);
    LOST_EDGE_COST / FAINT_CONTRAST * contrast.min(FAINT_CONTRAST) + LOST_CONTRAST_WEIGHT * contrast
}

/// The weighted mean of some colours.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Centroid {
    pub weight: f32,
    pub mean: Point,
}

impl Centroid {
    /// Adds `point` with a positive `weight`.
    #[inline(always)]
    pub fn add_point(&mut self, point: Point, weight: f32) {
        self.weight += weight;
        let fraction = weight / self.weight;
        self.mean = std::array::from_fn(|i| self.mean[i] + fraction * (point[i] - self.mean[i]));
    }

    /// The error of showing all the colours as `point`, less their variance.
    #[inline(always)]
    pub fn compute_error(&self, point: Point) -> f32 {
        self.weight * compute_error(self.mean, point)
    }
}
