use super::*;
use crate::{Error, Size, Target};

const SIZE: Size = Size::new_unchecked(96, 96);

/// Isotropic band-limited noise.
fn create_noise() -> Picture {
    let mut rng = fastrand::Rng::with_seed(1);
    let sinusoids: Vec<[f32; 3]> = (0..40)
        .map(|_| [rng.f32() * TAU, 0.4 + 0.3 * rng.f32(), rng.f32() * TAU])
        .collect();
    Picture::from_fn(SIZE, |x, y| {
        let sum: f32 = sinusoids
            .iter()
            .map(|[angle, k, phase]| {
                (k * (angle.cos() * x as f32 + angle.sin() * y as f32) + phase).sin()
            })
            .sum();
        [40.0, 120.0, 170.0]
            .map(|base| (base + 7.0 * sum) as u8)
            .into()
    })
}

fn create_flow_scene(direction: Direction, speed: f64) -> Scene {
    let mask = Bitmap::from_fn(SIZE, |x, _| if x >= 8 { 255 } else { 0 });
    let region = FlowRegion {
        mask,
        direction,
        speed: Some(speed),
    };
    flow(
        &create_noise(),
        &[region],
        CycleOptions::default(),
        &Options {
            effort: 2,
            ..Options::default()
        },
    )
    .unwrap()
    .scene
}

/// The velocity in pixels a second in a 24x24 block, by the Lucas-Kanade method over one step.
fn measure_velocity(scene: &Scene, left: usize, top: usize) -> [f32; 2] {
    let step = 1.0 / scene.cycle_ranges[0].rate;
    let [a, b] = [0.5, 1.5].map(|steps| scene.render(steps * step).map(|p| p.g as f32));
    let (mut xx, mut xy, mut yy, mut xt, mut yt) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for (x, y) in (left..left + 24).flat_map(|x| (top..top + 24).map(move |y| (x, y))) {
        let sum_frames = |x, y| a[(x, y)] + b[(x, y)];
        let (dx, dy, dt) = (
            (sum_frames(x + 1, y) - sum_frames(x - 1, y)) / 4.0,
            (sum_frames(x, y + 1) - sum_frames(x, y - 1)) / 4.0,
            b[(x, y)] - a[(x, y)],
        );
        (xx, xy, yy, xt, yt) = (
            xx + dx * dx,
            xy + dx * dy,
            yy + dy * dy,
            xt + dx * dt,
            yt + dy * dt,
        );
    }
    [xy * yt - yy * xt, xy * xt - xx * yt].map(|v| v / (xx * yy - xy * xy) / step as f32)
}

fn assert_direction([x, y]: [f32; 2], degrees: f32) {
    let angle_error = (y.atan2(x).to_degrees() - degrees + 540.0) % 360.0 - 180.0;
    assert!(
        angle_error.abs() < 20.0,
        "({x}, {y}) is not towards {degrees}"
    );
}

#[test]
fn texture_moves_at_the_requested_direction_and_speed() {
    for degrees in [0.0, 90.0, 180.0, 300.0] {
        let measured =
            measure_velocity(&create_flow_scene(Direction::Angle(degrees), 20.0), 40, 36);
        assert_direction(measured, degrees);
        assert!(
            (13.0..27.0).contains(&measured[0].hypot(measured[1])),
            "{measured:?}"
        );
    }
}

#[test]
fn radial_and_mapped_directions_vary_with_position() {
    let outwards = create_flow_scene(Direction::Radial(0.0, Some([52.0, 48.0])), 20.0);
    assert_direction(measure_velocity(&outwards, 68, 36), 0.0);
    assert_direction(measure_velocity(&outwards, 40, 4), 270.0);
    assert_direction(
        measure_velocity(
            &create_flow_scene(Direction::Radial(90.0, None), 20.0),
            68,
            36,
        ),
        90.0,
    );
    let map = Picture::from_fn(SIZE, |_, y| {
        if y < 48 {
            Rgba::rgb(0, 128, 0)
        } else {
            Rgba::rgb(128, 255, 0)
        }
    });
    let mapped = create_flow_scene(Direction::Map(map), 20.0);
    assert_direction(measure_velocity(&mapped, 40, 8), 180.0);
    assert_direction(measure_velocity(&mapped, 40, 64), 90.0);
}

#[test]
fn grain_direction_follows_texture_orientation() {
    let stripes = Picture::from_fn(SIZE, |x, y| {
        Rgba::rgb(
            0,
            (128.0 + 90.0 * ((x as f32 - y as f32) * 0.5).sin()) as u8,
            0,
        )
    });
    let field = Direction::Grain(90.0)
        .compute_field(&stripes, &Bitmap::filled(SIZE, 255))
        .unwrap();
    assert_direction(field[(48, 48)], 45.0);
}

#[test]
fn mean_brightness_and_unmasked_pixels_are_constant() {
    let scene = create_flow_scene(Direction::Angle(90.0), 20.0);
    let frames: Vec<Picture> = (0..8)
        .map(|n| scene.render((n as f64 + 0.5) / scene.cycle_ranges[0].rate))
        .collect();
    let mean = |picture: &Picture| {
        picture.pixels().iter().map(|p| p.g as f64).sum::<f64>() / SIZE.area() as f64
    };
    let crop_outside =
        |picture: &Picture| picture.crop(0, 0, Size::new_unchecked(8, 96), Rgba::TRANSPARENT);
    assert!(
        frames
            .iter()
            .all(|frame| (mean(frame) - mean(&frames[0])).abs() < 1.0
                && crop_outside(frame) == crop_outside(&frames[0]))
    );
}

#[test]
fn indexed_scene_keeps_unmasked_indices_and_colors() {
    let bitmap = create_noise().map(|p| p.g / 8);
    let mut palette: Vec<Rgba> = (0..32).map(|i| Rgba::rgb(0, i * 8, 200)).collect();
    palette[14] = palette[15];
    let before = Scene::new(SceneData::still(Target::RGB24, bitmap, palette)).unwrap();
    let mask = Bitmap::from_fn(SIZE, |_, y| if y >= 48 { 255 } else { 0 });
    let region = FlowRegion {
        mask,
        direction: Direction::Angle(0.0),
        speed: None,
    };
    let after = flow_scene(
        &before,
        &[region],
        CycleOptions::default(),
        &Options {
            effort: 2,
            ..Options::default()
        },
    )
    .unwrap()
    .scene;
    assert_eq!(
        after.bitmap.pixels()[..96 * 48],
        before.bitmap.pixels()[..96 * 48]
    );
    assert_eq!(after.palette_at(0.3)[..32], before.palettes[0]);
    assert_direction(measure_velocity(&after, 36, 60), 0.0);
}

#[test]
fn small_region_is_animated_with_sixteen_entries() {
    let noise = create_noise();
    let picture = Picture::from_fn(SIZE, |x, y| {
        if x < 12 {
            noise[(x, y)]
        } else {
            Rgba::rgb(2 * x as u8, 2 * y as u8, 90)
        }
    });
    let mask = Bitmap::from_fn(SIZE, |x, _| if x < 12 { 255 } else { 0 });
    let region = FlowRegion {
        mask,
        direction: Direction::Angle(90.0),
        speed: None,
    };
    let options = Options {
        target: Target::ST,
        effort: 1,
        ..Options::default()
    };
    assert!(
        flow(&picture, &[region], CycleOptions::default(), &options)
            .unwrap()
            .scene
            .is_animated()
    );
}

#[test]
fn scene_without_free_entries_needs_a_new_palette() {
    let bitmap = Bitmap::from_fn(SIZE, |x, _| (x % 14) as u8);
    let scene = Scene::new(SceneData::still(Target::ST, bitmap, vec![Rgba::WHITE; 14])).unwrap();
    let region = FlowRegion {
        mask: Bitmap::from_fn(SIZE, |_, y| if y > 0 { 255 } else { 0 }),
        direction: Direction::Angle(0.0),
        speed: None,
    };
    let options = Options {
        target: Target::ST,
        content: crate::solve::Content::Photo,
        ..Options::default()
    };
    let Err(Error::Cycling(error)) =
        flow_scene(&scene, &[region], CycleOptions::default(), &options)
    else {
        panic!("expected a cycling error");
    };
    assert_eq!(
        error,
        CyclingError::NotEnoughFreeEntries {
            free_count: 2,
            required_count: 4
        }
    );
    assert!(error.needs_new_palette());
}
