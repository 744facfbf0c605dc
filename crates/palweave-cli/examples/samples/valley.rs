//! A lake under a waterfall, by day and by night.

use crate::paint::{
    Color, hash_point, rgb, sample_fractal_noise, sample_gradient, sample_noise, sample_stars,
    smoothstep,
};

pub struct Lighting {
    sky: [Color; 4],
    direct: Color,
    shade: Color,
    cloud: Color,
    /// The position and colour of the sun or moon.
    disc: (f32, f32, Color),
    night: f32,
}

pub const DAY: Lighting = Lighting {
    sky: [
        rgb(38, 98, 190),
        rgb(92, 160, 226),
        rgb(186, 216, 236),
        rgb(255, 232, 196),
    ],
    direct: rgb(255, 240, 210),
    shade: rgb(104, 122, 172),
    cloud: rgb(255, 250, 242),
    disc: (0.3, 0.14, rgb(255, 246, 206)),
    night: 0.0,
};

pub const NIGHT: Lighting = Lighting {
    sky: [
        rgb(6, 8, 30),
        rgb(16, 22, 66),
        rgb(54, 42, 108),
        rgb(150, 76, 122),
    ],
    direct: rgb(116, 136, 200),
    shade: rgb(30, 34, 78),
    cloud: rgb(70, 72, 126),
    disc: (0.84, 0.15, rgb(226, 234, 255)),
    night: 1.0,
};

const SHORE: f32 = 0.7;
const LAMP: Color = rgb(255, 176, 64);

fn shade_sky(x: f32, y: f32, light: &Lighting) -> Color {
    let (disc_x, disc_y, disc) = light.disc;
    let distance = (x - disc_x).hypot(y - disc_y);
    let mut color = sample_gradient(&light.sky, y / 0.55)
        + rgb(255, 255, 255) * (light.night * sample_stars(x, y));
    let curtain = y - 0.26 + 0.2 * sample_noise(x * 2.2, 3.0);
    let aurora = smoothstep(0.05, 0.02, curtain)
        * smoothstep(-0.2, 0.04, curtain).powi(2)
        * (0.3 + sample_fractal_noise(x * 16.0, y * 1.2));
    color = color + rgb(30, 190, 130) * (0.7 * light.night * aurora * smoothstep(0.95, 0.3, x));
    color = color.mix(disc, 0.6 * (-distance * 11.0).exp());
    color = color.mix(
        disc * (1.0
            - 0.3 * light.night * smoothstep(0.45, 0.7, sample_fractal_noise(x * 40.0, y * 40.0))),
        smoothstep(0.046, 0.04, distance),
    );
    let cloud = |y: f32| sample_fractal_noise(x * 3.2 + 4.0, y * 10.0 + 1.0);
    let cloud_color = light.cloud.mix(
        light.cloud.apply_light(rgb(180, 188, 220)),
        0.4 + 7.0 * (cloud(y - 0.012) - cloud(y)),
    );
    color.mix(
        cloud_color,
        smoothstep(0.53, 0.68, cloud(y)) * (0.95 - 0.55 * light.night),
    )
}

/// A surface that faces the light by `facing`, from 0 to 1.
fn shade_surface(surface: Color, facing: f32, light: &Lighting) -> Color {
    surface.apply_light(light.shade.mix(light.direct, facing))
}

fn sample_ridged_noise(x: f32, y: f32) -> f32 {
    (0..4)
        .map(|n| {
            (1.0 - (2.0 * sample_noise(x * 2.1f32.powi(n), y * 2.1f32.powi(n) + 5.0) - 1.0).abs())
                / 2.2f32.powi(n)
        })
        .sum()
}

/// The signed depth of (`x`, `y`) in a row of pines that ends at `max_x`; negative outside.
fn compute_pine_depth(x: f32, y: f32, ground: f32, spacing: f32, max_x: f32) -> f32 {
    let tree = |step: i32| {
        let index = (x / spacing).floor() + step as f32;
        let trunk = (index + hash_point(index, 1.0)) * spacing;
        let below_top = y - ground + spacing * (2.2 + 2.4 * hash_point(index, 2.0));
        let boughs = 0.62 + 0.38 * (below_top / spacing * 2.2 + hash_point(index, 3.0)).fract();
        if trunk > max_x {
            -1.0
        } else {
            below_top * 0.24 * boughs - (x - trunk).abs()
        }
    };
    (-2..=2).map(tree).fold(y - ground, f32::max)
}

fn compute_cliff_top(x: f32) -> f32 {
    0.76 - 0.45
        * smoothstep(
            0.93,
            1.14,
            x + 0.07 * sample_fractal_noise(x * 18.0, 2.0) - 0.035,
        )
        - 0.05 * sample_fractal_noise(x * 6.0, 9.0)
}

/// The waterfall's coverage at (`x`, `y`), from 0 to 1.
fn compute_waterfall_coverage(x: f32, y: f32) -> f32 {
    let half_width =
        0.045 + 0.1 * (y - 0.28) + 0.02 * (sample_fractal_noise(y * 9.0, x * 30.0) - 0.5);
    smoothstep(half_width, half_width - 0.012, (x - 1.3).abs())
        * smoothstep(0.0, 0.008, y - compute_cliff_top(x))
}

fn shade_cabin(x: f32, y: f32, light: &Lighting) -> Option<Color> {
    let (offset_x, height) = (x - 0.66, SHORE - 0.012 - y);
    let roof = 0.1 - 0.72 * offset_x.abs() - height;
    if roof < 0.0 || height < 0.0 || offset_x.abs() > if roof < 0.016 { 0.076 } else { 0.06 } {
        None
    } else if roof < 0.016 {
        Some(shade_surface(rgb(84, 64, 66), 0.6 - offset_x * 6.0, light))
    } else if (offset_x.abs() - 0.028).abs() < 0.012 && (height - 0.028).abs() < 0.012 {
        Some(rgb(44, 62, 90).mix(rgb(255, 214, 110), light.night))
    } else {
        Some(shade_surface(
            rgb(196, 66, 48),
            0.55 + 0.35 * (height * 90.0).fract(),
            light,
        ))
    }
}

/// Everything above the shore.
fn shade_land(x: f32, y: f32, light: &Lighting) -> Color {
    let mut color = shade_sky(x, y, light);
    for (top, height, scale, haze) in [(0.56, 0.2, 3.1, 0.35), (0.66, 0.14, 4.3, 0.16)] {
        let depth = y - top + height * sample_ridged_noise(x * scale + top * 30.0, 0.5);
        if depth > 0.0 {
            let relief = |x: f32| sample_ridged_noise(x * scale * 2.0 + y * 2.0, y * 5.0);
            let facing = 0.55 + (relief(x + 0.004) - relief(x)) * 7.0 * (1.0 - 1.7 * light.night);
            let snow = smoothstep(
                0.02,
                0.0,
                y - 0.27 - 0.2 * sample_fractal_noise(x * 22.0, y * 14.0),
            );
            let ground = rgb(142, 134, 146)
                .mix(rgb(84, 134, 84), smoothstep(0.42, 0.58, y))
                .mix(rgb(255, 255, 255), snow);
            color =
                shade_surface(ground, facing, light).mix(light.sky[2], haze + 0.9 * depth * haze);
        }
    }
    if compute_pine_depth(x, y, SHORE - 0.02, 0.02, 2.0) > 0.0 {
        color = shade_surface(
            rgb(40, 104, 64),
            1.7 * sample_fractal_noise(x * 60.0, y * 40.0) - 0.4,
            light,
        );
    }
    if y > SHORE - 0.024 + 0.01 * sample_noise(x * 20.0, 0.0) {
        color = shade_surface(
            rgb(150, 176, 74),
            1.4 * sample_fractal_noise(x * 30.0, y * 90.0),
            light,
        );
    }
    let depth = y - compute_cliff_top(x);
    if x > 1.12
        && (x - 1.3).abs() > 0.075
        && compute_pine_depth(x, y, compute_cliff_top(x), 0.028, 2.0) > 0.0
    {
        color = shade_surface(
            rgb(34, 92, 58),
            1.7 * sample_fractal_noise(x * 50.0, y * 36.0) - 0.4,
            light,
        );
    }
    if depth > 0.0 {
        let relief = |x: f32, y: f32| {
            sample_ridged_noise(x * 13.0, y * 7.0 + 2.0 * sample_noise(x * 9.0, y * 4.0))
        };
        let facing = 0.45 + 3.2 * (relief(x + 0.003, y + 0.003) - relief(x, y));
        let moss = smoothstep(
            0.52,
            0.62,
            sample_fractal_noise(x * 12.0, y * 20.0) + 0.3 * smoothstep(0.05, 0.0, depth),
        );
        color = shade_surface(rgb(160, 122, 96).mix(rgb(92, 138, 56), moss), facing, light)
            * (0.7 + 0.3 * smoothstep(0.05, 0.2, (x - 1.3).abs()));
    }
    let foam = smoothstep(0.25, 0.7, sample_fractal_noise(x * 75.0, y * 15.0));
    color = color.mix(
        shade_surface(
            rgb(96, 168, 214).mix(rgb(255, 255, 255), foam),
            0.7 + 0.3 * foam,
            light,
        ) * (1.0 + 0.25 * light.night),
        compute_waterfall_coverage(x, y),
    );
    let mist = smoothstep(0.2, 0.02, (x - 1.3).hypot((y - SHORE) * 2.2))
        * (0.3 + sample_fractal_noise(x * 24.0, y * 24.0));
    color = color.mix(light.direct.mix(light.sky[2], 0.2), 0.8 * mist);
    shade_cabin(x, y, light).unwrap_or(color)
        + LAMP * (0.55 * light.night * (-(x - 0.66).hypot(y - 0.66) * 22.0).exp())
}

/// The signed depth of (`x`, `y`) in the foreground bank; negative outside.
fn compute_bank_depth(x: f32, y: f32) -> f32 {
    let ground = 0.9 + 0.16 * smoothstep(0.05, 0.5, x) + 0.03 * sample_fractal_noise(x * 40.0, 4.0);
    compute_pine_depth(x + 0.35, y, ground, 0.1, 0.58)
}

pub fn shade_valley(x: f32, y: f32, light: &Lighting) -> Color {
    if compute_bank_depth(x, y) > 0.0 {
        return shade_surface(
            rgb(26, 70, 48),
            1.6 * sample_fractal_noise(x * 46.0, y * 60.0) - 0.5,
            light,
        );
    } else if y < SHORE {
        return shade_land(x, y, light);
    }
    let shore_distance = y - SHORE;
    let wave = sample_fractal_noise(x * 12.0, 9.0 * (shore_distance + 0.07).ln() * 2.4) - 0.5;
    let mirrored = shade_land(
        x + wave * (0.015 + 0.16 * shore_distance),
        SHORE - shore_distance * 1.7 + wave * 0.07 * shore_distance.sqrt() - 0.004,
        light,
    );
    mirrored.mix(
        shade_surface(rgb(20, 96, 130), 0.8, light),
        0.2 + 1.1 * shore_distance,
    ) + light.direct * (0.3 * smoothstep(0.12, 0.3, wave))
}

fn to_mask_color(is_inside: bool) -> Color {
    rgb(255, 255, 255) * f32::from(is_inside)
}

pub fn shade_waterfall_mask(x: f32, y: f32) -> Color {
    to_mask_color(y < SHORE && compute_waterfall_coverage(x, y) > 0.5)
}

pub fn shade_lake_mask(x: f32, y: f32) -> Color {
    to_mask_color(y >= SHORE && compute_bank_depth(x, y) <= 0.0)
}
