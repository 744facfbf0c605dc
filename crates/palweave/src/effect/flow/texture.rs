//! The band-pass filtered texture of a picture along its streamlines.

use super::region::FlowRegion;
use crate::{Bitmap, Grid, Picture, Result, Rgba, parallel};
use std::f32::consts::{PI, TAU};

/// The two filter responses at one pixel.
struct FilterResponse {
    offset: usize,
    in_phase: [f32; 3],
    /// The in-phase value a quarter of a period later.
    quadrature: [f32; 3],
}

/// The filter responses of one region.
pub(super) struct Texture {
    pixels: Vec<FilterResponse>,
    /// The dominant wavelength, in pixels.
    pub wavelength: f64,
}

impl Texture {
    pub fn new(picture: &Picture, region: &FlowRegion) -> Result<Self> {
        let field = region.direction.compute_field(picture, &region.mask)?;
        // Longer wavelengths are shading, and would pulse; shorter ones would flicker.
        let max_wavelength = ((picture.size().area() as f32).sqrt() / 8.0).clamp(20.0, 96.0);
        let (min_frequency, max_frequency) = (TAU / max_wavelength, TAU / 3.0);
        let kernel: Vec<[f32; 3]> = (1..=(max_wavelength * 0.75) as usize)
            .map(|step| {
                let k = step as f32;
                let window =
                    (0.5 + 0.5 * (PI * k / (max_wavelength * 0.75 + 1.0)).cos()) / (PI * k);
                let (even, odd) = (
                    ((max_frequency * k).sin() - (min_frequency * k).sin()) * window,
                    ((min_frequency * k).cos() - (max_frequency * k).cos()) * window,
                );
                [even, odd, window * PI * k]
            })
            .collect();
        let colors = picture.map(|p| p.channels().map(f32::from));
        let sampler = StreamlineSampler {
            colors: &colors,
            mask: &region.mask,
            field: &field,
        };
        let rows = parallel::map(0..picture.height(), |y| {
            let masked_columns = (0..picture.width()).filter(|&x| region.mask[(x, y)] > 0);
            let mut pixel_samples = [Vec::new(), Vec::new()];
            let responses = masked_columns.map(|x| {
                let ([in_phase, quadrature], slope) =
                    sampler.filter_pixel(x, y, &kernel, &mut pixel_samples);
                let strength = region.mask[(x, y)] as f32 / 255.0;
                (
                    FilterResponse {
                        offset: y * picture.width() + x,
                        in_phase: in_phase.map(|value| value * strength),
                        quadrature: quadrature.map(|value| value * strength),
                    },
                    (quadrature[1] * slope, quadrature[1] * quadrature[1]),
                )
            });
            responses.collect::<Vec<_>>()
        });
        let (slope_correlation, energy) =
            rows.iter().flatten().fold((0.0, 1e-3), |sum, (_, term)| {
                (sum.0 + term.0 as f64, sum.1 + term.1 as f64)
            });
        let frequency = (slope_correlation / energy)
            .clamp(min_frequency.into(), 1.0)
            .asin();
        let mut pixels: Vec<_> = rows.into_iter().flatten().map(|(pixel, _)| pixel).collect();
        attenuate_edges(&mut pixels);
        Ok(Self {
            pixels,
            wavelength: std::f64::consts::TAU / frequency,
        })
    }

    pub fn draw_phase(&self, frame: &mut Picture, picture: &Picture, phase: f32) {
        let (sin, cos) = phase.sin_cos();
        for &FilterResponse {
            offset,
            in_phase,
            quadrature,
        } in &self.pixels
        {
            let color = picture.pixels()[offset];
            let [r, g, b] = [0, 1, 2].map(|c| {
                (color.channels()[c] as f32 + in_phase[c] * (cos - 1.0) + quadrature[c] * sin + 0.5)
                    as u8
            });
            frame.pixels_mut()[offset] = Rgba::new(r, g, b, color.a);
        }
    }
}

/// Attenuates responses far above the mean. Those are edges, and rotating their phase would cause
/// ringing.
fn attenuate_edges(pixels: &mut [FilterResponse]) {
    let compute_power = |FilterResponse {
                             in_phase,
                             quadrature,
                             ..
                         }: &FilterResponse| {
        in_phase
            .iter()
            .chain(quadrature)
            .map(|value| value * value)
            .sum::<f32>()
    };
    let mean = pixels
        .iter()
        .map(|pixel| f64::from(compute_power(pixel)))
        .sum::<f64>()
        / pixels.len() as f64;
    let limit = 3.0 * mean as f32 + 1.0;
    for pixel in pixels {
        let gain = (1.0 + (compute_power(pixel) / limit).powi(2))
            .sqrt()
            .recip();
        pixel.in_phase = pixel.in_phase.map(|value| value * gain);
        pixel.quadrature = pixel.quadrature.map(|value| value * gain);
    }
}

/// Samples a picture along streamlines.
struct StreamlineSampler<'a> {
    colors: &'a Grid<[f32; 3]>,
    mask: &'a Bitmap,
    field: &'a Grid<[f32; 2]>,
}

impl StreamlineSampler<'_> {
    /// The in-phase and quadrature responses at a pixel, and the negated slope of green along the
    /// flow.
    fn filter_pixel(
        &self,
        x: usize,
        y: usize,
        kernel: &[[f32; 3]],
        pixel_samples: &mut [Vec<[f32; 3]>; 2],
    ) -> ([[f32; 3]; 2], f32) {
        let center_color = self.colors[(x, y)];
        let (mut mean, mut total_weight) = (center_color, 1.0);
        for (pixel_samples, sign) in pixel_samples.iter_mut().zip([-1.0, 1.0]) {
            pixel_samples.clear();
            let (mut position, mut cell) = ([x as f32 + 0.5, y as f32 + 0.5], (x, y));
            for &[.., window] in kernel {
                let [dx, dy] = self.field[cell];
                position = [position[0] + sign * dx, position[1] + sign * dy];
                cell = (position[0] as usize, position[1] as usize);
                if position[0] < 0.0
                    || position[1] < 0.0
                    || self.mask.get(cell.0 as isize, cell.1 as isize) < Some(1)
                {
                    break;
                }
                let color = self.colors[cell];
                pixel_samples.push(color);
                mean = [
                    mean[0] + window * color[0],
                    mean[1] + window * color[1],
                    mean[2] + window * color[2],
                ];
                total_weight += window;
            }
        }
        // Samples outside the mask count as the mean, so that outside colours do not bleed in.
        let mean = mean.map(|sum| sum / total_weight);
        let center_tap = -2.0 * kernel.iter().map(|tap| tap[0]).sum::<f32>();
        let (mut in_phase, mut quadrature) = (
            [0, 1, 2].map(|c| center_tap * (center_color[c] - mean[c])),
            [0.0; 3],
        );
        for (pixel_samples, sign) in pixel_samples.iter().zip([1.0, -1.0]) {
            for (color, [even, odd, _]) in pixel_samples.iter().zip(kernel) {
                for c in 0..3 {
                    in_phase[c] += even * (color[c] - mean[c]);
                    quadrature[c] += sign * odd * (color[c] - mean[c]);
                }
            }
        }
        let [upstream, downstream] =
            [0, 1].map(|side| pixel_samples[side].first().unwrap_or(&center_color)[1]);
        ([in_phase, quadrature], (upstream - downstream) / 2.0)
    }
}
