//! The flow direction at each pixel.

use crate::error::{CyclingError, ensure};
use crate::{Bitmap, Grid, Picture, Result, Rgba, Size};

/// The direction of a region's flow. Angles are in degrees: 0 is right and 90 is down. A centre is
/// in pixels, and by default the centroid of the mask.
#[derive(Clone, Debug)]
pub enum Direction {
    /// A constant direction.
    Angle(f32),
    /// At this angle to the radius from a centre: 0 is outwards, 90 clockwise, 180 inwards.
    Radial(f32, Option<[f32; 2]>),
    /// Along the local orientation of the texture, in the sense that is nearer to this angle.
    Grain(f32),
    /// A flow map: red is the x component and green the y component, with 128 for zero.
    Map(Picture),
}

fn normalize_vector([x, y]: [f32; 2]) -> [f32; 2] {
    let length = x.hypot(y);
    if length > 1e-3 {
        [x / length, y / length]
    } else {
        [0.0; 2]
    }
}

fn to_unit_vector(degrees: f32) -> [f32; 2] {
    let (y, x) = degrees.to_radians().sin_cos();
    [x, y]
}

impl Direction {
    /// Checks that a flow map has the `expected` size.
    pub(super) fn validate(&self, expected: Size) -> Result<()> {
        if let Self::Map(map) = self {
            let size = map.size();
            ensure!(
                size == expected,
                CyclingError::FlowMapSizeMismatch { size, expected }
            );
        }
        Ok(())
    }

    /// A unit vector for each pixel, or zero where nothing flows.
    pub(super) fn compute_field(&self, picture: &Picture, mask: &Bitmap) -> Result<Grid<[f32; 2]>> {
        let size = picture.size();
        Ok(match self {
            Self::Angle(degrees) => Grid::filled(size, to_unit_vector(*degrees)),
            Self::Radial(degrees, center) => {
                let ([cx, cy], [cos, sin]) = (
                    center.unwrap_or_else(|| compute_centroid(mask)),
                    to_unit_vector(*degrees),
                );
                Grid::from_fn(size, |x, y| {
                    let [x, y] = normalize_vector([x as f32 - cx, y as f32 - cy]);
                    [x * cos - y * sin, x * sin + y * cos]
                })
            }
            Self::Grain(degrees) => compute_orientation(picture, mask, to_unit_vector(*degrees)),
            Self::Map(map) => {
                self.validate(size)?;
                let decode_component = |value: u8| {
                    if value.abs_diff(128) > 3 {
                        value as f32 - 128.0
                    } else {
                        0.0
                    }
                };
                map.map(|pixel| {
                    if pixel.a == 0 {
                        [0.0; 2]
                    } else {
                        normalize_vector([decode_component(pixel.r), decode_component(pixel.g)])
                    }
                })
            }
        })
    }
}

fn compute_centroid(mask: &Bitmap) -> [f32; 2] {
    let mut sums = [0.0; 3];
    for (row, y) in mask.rows().zip(0..) {
        for (&value, x) in row.iter().zip(0..) {
            let value = f64::from(value);
            sums = [
                sums[0] + value * f64::from(x),
                sums[1] + value * f64::from(y),
                sums[2] + value,
            ];
        }
    }
    [0, 1].map(|axis| (sums[axis] / sums[2].max(1.0)) as f32)
}

/// The direction in which the picture changes least, from its smoothed structure tensor.
fn compute_orientation(
    picture: &Picture,
    mask: &Bitmap,
    [hint_x, hint_y]: [f32; 2],
) -> Grid<[f32; 2]> {
    let luma = picture.map(Rgba::luma);
    let mut tensor = Grid::from_fn(picture.size(), |x, y| {
        let get_luma = |dx: isize, dy: isize| {
            let (nx, ny) = (x as isize + dx, y as isize + dy);
            // Ignore the gradient across the mask's boundary.
            luma.get(nx, ny)
                .filter(|_| mask.get(nx, ny) > Some(0))
                .unwrap_or(luma[(x, y)])
        };
        let (gx, gy) = if mask[(x, y)] > 0 {
            (
                get_luma(1, 0) - get_luma(-1, 0),
                get_luma(0, 1) - get_luma(0, -1),
            )
        } else {
            (0.0, 0.0)
        };
        [gx * gx - gy * gy, 2.0 * gx * gy]
    });
    let smoothing = 1.0 - 1.0 / (2.0 + (picture.size().area() as f32).sqrt() / 50.0);
    let (width, area) = (picture.width(), picture.size().area());
    let values = tensor.pixels_mut();
    for step in [1, width] {
        let has_predecessor = |offset: &usize| step == width || !offset.is_multiple_of(width);
        let pairs = (step..area)
            .filter(has_predecessor)
            .map(|offset| (offset, offset - step));
        for (to, from) in pairs.clone().chain(pairs.rev().map(|(a, b)| (b, a))) {
            values[to] =
                [0, 1].map(|i| values[to][i] + smoothing * (values[from][i] - values[to][i]));
        }
    }
    tensor.map(|[cos, sin]| {
        // Where the texture has no orientation, the hint determines it.
        let gradient_angle =
            0.5 * (sin - 2.0 * hint_x * hint_y).atan2(cos - (hint_x * hint_x - hint_y * hint_y));
        let [x, y] = [-gradient_angle.sin(), gradient_angle.cos()];
        if x * hint_x + y * hint_y < 0.0 {
            [-x, -y]
        } else {
            [x, y]
        }
    })
}
