use super::*;
use crate::scene::{CycleRange, Motion, SceneData};
use crate::{Bitmap, Frame, Rgba, Size, Target};

fn create_frames(pictures: impl Iterator<Item = Picture>) -> Frames {
    Frames::new(
        pictures
            .map(|picture| Frame {
                picture,
                duration: Some(0.04),
            })
            .collect(),
    )
    .unwrap()
}

/// A travelling sine wave over a gradient, with 16 static columns at the left.
fn create_wave_frames(count: usize, period: usize) -> Frames {
    create_frames((0..count).map(|n| {
        Picture::from_fn(Size::new_unchecked(64, 40), |x, y| {
            let phase = (x as f32 / 9.0 + (y as f32 / 7.0).sin() - n as f32 / period as f32)
                * std::f32::consts::TAU;
            let offset = if x < 16 { 0.0 } else { 50.0 * phase.sin() };
            [60 + 2 * x, 60 + 3 * y, 180]
                .map(|v| (v as f32 + offset) as u8)
                .into()
        })
    }))
}

#[test]
fn ranges_are_recovered_at_any_sampling_phase() {
    for (seed, phase) in [(1, 0.5), (2, 0.0), (3, 0.5)] {
        let mut rng = fastrand::Rng::with_seed(seed);
        let palette = (0..64)
            .map(|_| Rgba::rgb(rng.u8(..4) * 80, rng.u8(..4) * 80, 9))
            .collect();
        let bitmap = Bitmap::from_fn(Size::new_unchecked(30, 20), |_, _| rng.u8(..64));
        let range = |low: u8, high: u8, turns: u8| {
            CycleRange::from_bounds(low, high, ((high - low + 1) * turns) as f64 / 1.28)
        };
        let ranges = vec![
            range(3, 9, 2),
            CycleRange {
                motion: Motion::Reverse,
                ..range(10, 32, 1)
            },
            range(40, 44, 7),
        ];
        let scene = Scene::new(SceneData {
            cycle_ranges: ranges,
            ..SceneData::still(Target::RGB24, bitmap, palette)
        })
        .unwrap();
        let record_frames =
            |scene: &Scene| create_frames((0..32).map(|n| scene.render((n as f64 + phase) * 0.04)));
        let output = cycle(
            &record_frames(&scene),
            CycleOptions::default(),
            &Options {
                max_entries: Some(64),
                ..Options::default()
            },
        )
        .unwrap();
        assert!(output.stats.is_exact && output.stats.psnr.iter().all(|db| db.is_infinite()));
        assert_eq!(
            (
                output.scene.cycle_ranges.len(),
                record_frames(&output.scene)
            ),
            (3, record_frames(&scene))
        );
    }
}

#[test]
fn output_keeps_motion_static_pixels_and_limits() {
    let frames = create_wave_frames(12, 12);
    for (dither, target, ranges, min_motion) in [
        (Dither::None, "rgb24", 16, 0.9),
        (Dither::Auto, "vga", 4, 0.75),
        (Dither::Auto, "st", 1, 0.4),
    ] {
        let options = Options {
            dither,
            target: Target::from_name(target).unwrap(),
            reserved: vec![1],
            effort: 2,
            ..Options::default()
        };
        let output = cycle(
            &frames,
            CycleOptions {
                max_ranges: Some(ranges),
                motion: 0.0,
            },
            &options,
        )
        .unwrap();
        let scene = &output.scene;
        assert!(
            output.stats.motion > min_motion,
            "{target} {}",
            output.stats.motion
        );
        assert!(
            (1..=ranges).contains(&scene.cycle_ranges.len())
                && scene
                    .cycle_ranges
                    .iter()
                    .all(|c| c.contiguous_span().is_some())
        );
        assert!(scene.cycle_ranges.iter().all(|range| range.rate < 25.01));
        assert!(!scene.bitmap.pixels().contains(&1));
        let render_static_columns = |seconds| {
            scene
                .render(seconds)
                .crop(0, 0, Size::new_unchecked(16, 40), Rgba::TRANSPARENT)
        };
        assert!(
            (1..12).all(|n| render_static_columns(n as f64 * 0.04) == render_static_columns(0.0))
        );
        assert_eq!(scene.render(0.49), scene.render(0.01));
    }
}

#[test]
fn motion_option_increases_retained_motion() {
    let options = Options {
        max_entries: Some(12),
        effort: 2,
        dither: Dither::None,
        ..Options::default()
    };
    let measure_motion = |motion| {
        cycle(
            &create_wave_frames(12, 12),
            CycleOptions {
                max_ranges: None,
                motion,
            },
            &options,
        )
        .unwrap()
        .stats
        .motion
    };
    assert!(
        measure_motion(1.0) > measure_motion(0.0) + 0.05,
        "{} {}",
        measure_motion(1.0),
        measure_motion(0.0)
    );
}

#[test]
fn find_loop_detects_the_period() {
    let clip = create_wave_frames(35, 14);
    assert!(has_seam(&clip));
    let (loop_frames, frame_range) = find_loop(&clip, Content::Photo).unwrap();
    assert!(
        frame_range.len() % 14 == 0 && !has_seam(&loop_frames),
        "{frame_range:?}"
    );
}

#[cfg(feature = "threads")]
#[test]
fn output_is_independent_of_thread_count() {
    let solve_with_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| {
            cycle(
                &create_wave_frames(12, 6),
                CycleOptions::default(),
                &Options {
                    effort: 1,
                    ..Options::default()
                },
            )
            .unwrap()
            .scene
        })
    };
    assert_eq!(solve_with_threads(1), solve_with_threads(4));
}

#[test]
fn uneven_frames_are_repeated_in_proportion_to_their_duration() {
    assert_eq!(
        timing::resample_uniformly(&[0.1, 0.3, 0.2]),
        [0, 1, 1, 1, 2, 2]
    );
}
