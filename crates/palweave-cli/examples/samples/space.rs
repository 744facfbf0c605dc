//! A ringed planet, and a vortex that loops.

use crate::paint::{
    Color, rgb, sample_fractal_noise, sample_gradient, sample_noise, sample_stars, smoothstep,
};
use std::f32::consts::TAU;

pub fn shade_planet(x: f32, y: f32) -> Color {
    const RADIUS: f32 = 0.3;
    let gas = sample_fractal_noise(
        x * 2.4 + 1.5 * sample_fractal_noise(x * 3.0, y * 3.0),
        y * 2.4 + 8.0,
    );
    let nebula = [
        rgb(4, 4, 18),
        rgb(20, 10, 50),
        rgb(96, 26, 104),
        rgb(226, 88, 110),
        rgb(255, 196, 150),
    ];
    let mut color = sample_gradient(
        &nebula,
        (gas - 0.3) * 1.7 * smoothstep(2.2, 0.0, x + y * 0.5),
    ) + rgb(0, 90, 130)
        * smoothstep(0.45, 0.85, sample_fractal_noise(x * 2.0 + 9.0, y * 3.0))
        + rgb(255, 250, 240) * sample_stars(x + 3.0, y);

    // From here on, in planet radii and tilted with the rings.
    let (dx, dy) = ((x - 0.92) / RADIUS, (y - 0.52) / RADIUS);
    let (u, v) = (0.94 * dx - 0.34 * dy, 0.34 * dx + 0.94 * dy);
    let distance = u.hypot(v);
    color = color
        + rgb(255, 170, 110)
            * (0.4 * (-(distance - 1.0).abs() * 14.0).exp() * smoothstep(0.6, -0.8, u + v));
    if distance < 1.0 {
        let normal_z = (1.0 - distance * distance).sqrt();
        let latitude =
            v - 0.26 * normal_z + 0.11 * sample_fractal_noise(u * 3.5 / (0.4 + normal_z), v * 9.0);
        let bands = [
            rgb(128, 56, 40),
            rgb(214, 122, 62),
            rgb(248, 206, 142),
            rgb(255, 244, 214),
        ];
        let surface = sample_gradient(
            &bands,
            2.0 * sample_fractal_noise(latitude * 5.0 + 20.0, 1.0) - 0.45,
        );
        color = surface.apply_light(rgb(16, 14, 40).mix(
            rgb(255, 250, 240),
            smoothstep(-0.2, 0.85, 0.55 * normal_z - 0.7 * u - 0.42 * v),
        ));
    }
    let orbit = u.hypot(v / 0.27);
    if v > 0.0 || distance > 1.0 {
        let dust = smoothstep(1.3, 1.36, orbit)
            * smoothstep(2.2, 2.12, orbit)
            * smoothstep(0.02, 0.05, (orbit - 1.84).abs());
        let shadow =
            smoothstep(0.0, 0.3, u) * smoothstep(1.0, 0.85, (0.45 * u + 0.9 * v / 0.27).abs());
        let ring = rgb(170, 130, 110).mix(rgb(255, 236, 200), sample_noise(orbit * 14.0, 0.0))
            * (1.0 - 0.8 * shadow);
        color = color.mix(ring, dust * (0.55 + 0.4 * sample_noise(orbit * 31.0, 5.0)));
    }
    let (mx, my) = ((x - 0.24) / 0.07, (y - 0.27) / 0.07);
    if mx.hypot(my) < 1.0 {
        let light = 0.55 * (1.0 - mx * mx - my * my).sqrt() - 0.6 * mx - 0.5 * my;
        color = rgb(12, 14, 34).mix(
            rgb(170, 226, 240) * (0.5 + 0.8 * sample_fractal_noise(mx * 3.0 + 9.0, my * 3.0 + 9.0)),
            smoothstep(-0.2, 0.9, light),
        );
    }
    color
}

/// Spiral arms of fire that pour inwards, at `time` from 0 to 1.
pub fn shade_vortex(x: f32, y: f32, time: f32) -> Color {
    let (dx, dy) = (x - 0.8, (y - 0.5) * 1.25);
    let (radius, angle) = (dx.hypot(dy), dy.atan2(dx));
    let phase = 3.0 * angle
        + 7.0 * (radius + 0.03).ln()
        + 5.0 * sample_fractal_noise(x * 5.0, y * 5.0)
        + TAU * time;
    let arms = (0.5 + 0.5 * phase.sin()).powi(2) + 0.12 * (2.0 * phase + 1.0).sin();
    let heat = smoothstep(0.8, 0.0, radius) * (0.25 + 0.6 * arms) + 0.8 * (-radius * 9.0).exp();
    let fire = [
        rgb(6, 4, 24),
        rgb(62, 16, 96),
        rgb(200, 44, 92),
        rgb(255, 150, 50),
        rgb(255, 250, 210),
    ];
    sample_gradient(&fire, heat)
        + rgb(220, 220, 255) * (sample_stars(x * 0.5, y * 0.5) * smoothstep(0.4, 0.7, radius))
}
