use super::*;
use crate::error::ExportError;
use crate::scene::{Cell, CycleRange, Motion, Repeat, SceneData, Timeline};
use crate::{Bitmap, Error, Rgba, Size, Target};

/// A one-pixel scene with `palette_count` random palettes of the full length.
pub fn build_random_scene(target: &'static Target, palette_count: usize) -> SceneData {
    let mut random = fastrand::Rng::with_seed(7);
    let mut generate_color = |_| Rgba::rgb(random.u8(..), random.u8(..), random.u8(..));
    SceneData {
        palettes: (0..palette_count)
            .map(|_| (0..target.entry_count).map(&mut generate_color).collect())
            .collect(),
        ..SceneData::still(
            target,
            Bitmap::filled(Size::new_unchecked(1, 1), 0),
            Vec::new(),
        )
    }
}

/// Compares the first `blank_count` blanks with the scene, and returns the stream's size.
fn verify_playback(data: SceneData, blank_count: usize) -> usize {
    let scene = Scene::new(data).unwrap();
    let mut warnings = Vec::new();
    let stream = encode_color_stream(&scene, &mut warnings).unwrap();
    assert_eq!(warnings, []);
    let mut interpreter = Interpreter::new(&stream, scene.target.byte_order);
    for blank in 0..blank_count {
        interpreter.run_blank();
        let palette = scene.palette_at(blank as f64 / scene.target.refresh_rate);
        let expected: Vec<u32> = palette
            .iter()
            .map(|&color| scene.target.encode_color(color))
            .collect();
        assert!(
            interpreter.get_colors() == expected,
            "{} at {blank}",
            scene.target.name
        );
    }
    stream.len()
}

fn build_many_ranges(blend: bool) -> Vec<CycleRange> {
    let build_range = |n: u8| CycleRange {
        motion: [Motion::Forward, Motion::Reverse, Motion::PingPong][n as usize % 3],
        blend,
        ..CycleRange::from_bounds(4 * n, 4 * n + 1 + n % 3, [12.5, 25.0, 6.25][n as usize % 3])
    };
    (0..64).map(build_range).collect()
}

#[test]
fn fades_play_exactly_on_every_target() {
    for target in Target::all() {
        for repeat in [Repeat::Loop, Repeat::PingPong, Repeat::Once] {
            let mut data = build_random_scene(target, 3);
            data.timeline = Timeline::uniform(
                3,
                7.0 / target.refresh_rate,
                31.0 / target.refresh_rate,
                repeat,
            );
            verify_playback(data, 400);
        }
    }
}

#[test]
fn ranges_with_unrelated_rates_stay_exact_during_a_fade() {
    let mut data = build_random_scene(Target::VGA, 2);
    data.timeline = Timeline::uniform(2, 0.5, 1.0, Repeat::Loop);
    let build_range =
        |n: u8| CycleRange::from_bounds(31 * n, 31 * n + 20 + n, 3.7 + 17.31 * n as f64);
    data.cycle_ranges = (0..8).map(build_range).collect();
    // A loop may be 2^-20 of a blank short; at these rates that has no effect within 1,300 blanks.
    verify_playback(data, 1300);
}

#[test]
fn overlapping_scattered_and_hidden_cells_play_exactly() {
    let mut data = build_random_scene(Target::STE, 2);
    data.timeline = Timeline::uniform(2, 0.3, 0.43, Repeat::Once);
    let build_range = |cells| CycleRange {
        cells,
        ..CycleRange::from_bounds(0, 0, 10.0)
    };
    data.cycle_ranges = vec![
        CycleRange::from_bounds(0, 3, 10.0),
        CycleRange::from_bounds(2, 4, 5.0),
        build_range([9, 5, 7, 5].map(Cell::Entry).to_vec()),
        build_range(vec![Cell::Entry(10), Cell::Color(Rgba::WHITE)]),
        build_range(vec![Cell::Color(Rgba::BLACK), Cell::Color(Rgba::WHITE)]),
    ];
    verify_playback(data, 500);
}

#[test]
fn many_ranges_stay_small() {
    for (blend, max_size) in [(false, 12_000), (true, 48_000)] {
        let mut data = build_random_scene(Target::AMIGA_AGA, 1);
        data.cycle_ranges = build_many_ranges(blend);
        let size = verify_playback(data, 400);
        assert!(size < max_size, "{size}");
    }
}

#[test]
fn blends_play_exactly_during_a_fade() {
    let mut data = build_random_scene(Target::FALCON, 2);
    data.cycle_ranges = build_many_ranges(true);
    data.timeline = Timeline::uniform(2, 0.48, 0.48, Repeat::Loop);
    verify_playback(data, 300);
}

#[test]
fn a_fade_takes_under_a_third_of_a_palette_per_blank() {
    let mut data = build_random_scene(Target::VGA, 2);
    data.timeline = Timeline::uniform(2, 0.0, 1.5, Repeat::Loop);
    let size = verify_playback(data, 500);
    assert!(size < 210 * 768 / 3, "{size}");
}

#[test]
fn a_day_long_timeline_with_cycling_fits_in_dos() {
    let mut data = build_random_scene(Target::VGA, 4);
    data.timeline = Timeline::uniform(4, 21_000.0, 600.0, Repeat::Loop);
    data.cycle_ranges = build_many_ranges(false);
    let size = verify_playback(data, 100);
    assert!(size < 180_000, "{size}");
}

#[test]
fn slow_fades_and_long_holds_do_not_drift() {
    let mut data = build_random_scene(Target::ST, 2);
    data.timeline = Timeline::uniform(2, 50.01, 11.3, Repeat::Loop);
    verify_playback(data, 15_000);
}

#[test]
fn too_many_changes_are_refused() {
    let mut too_fast = build_random_scene(Target::VGA, 2);
    too_fast.timeline = Timeline::uniform(2, 1e-9, 0.0, Repeat::Loop);
    let mut too_long = build_random_scene(Target::VGA, 2);
    too_long.timeline = Timeline::uniform(2, 0.0, 40_000.0, Repeat::Loop);
    too_long.cycle_ranges = build_many_ranges(true);
    for data in [too_fast, too_long] {
        let error = encode_color_stream(&Scene::new(data).unwrap(), &mut Vec::new()).unwrap_err();
        assert!(matches!(error, Error::Export(ExportError::TooManyChanges)));
    }
}
