use super::*;
use crate::color::srgb_to_linear;
use crate::scene::CycleRange;
use crate::{Bitmap, Size, Target};

fn create_st_scene() -> SceneData {
    let mut random = fastrand::Rng::with_seed(5);
    let palette = (0..16).map(|_| [(); 3].map(|()| random.u8(..)).into());
    let bitmap = Bitmap::from_fn(Size::new_unchecked(16, 1), |x, _| x as u8);
    SceneData::still(Target::ST, bitmap, palette.collect())
}

fn fade_in_16_steps(data: SceneData, options: FadeOptions) -> Scene {
    let steps = Some(16);
    fade(
        Scene::new(data).unwrap(),
        &FadeOptions {
            step_count: steps,
            ..options
        },
    )
    .unwrap()
    .scene
}

fn is_monotonically_darker(scene: &Scene) -> bool {
    scene.palettes.windows(2).all(|pair| {
        let mut colors = pair[0].iter().zip(&pair[1]);
        colors.all(|(a, b)| a.r >= b.r && a.g >= b.g && a.b >= b.b)
    })
}

#[test]
fn steps_last_whole_frames_and_final_palette_persists() {
    let scene = fade_in_16_steps(create_st_scene(), FadeOptions::default());
    assert_eq!(scene.palettes.len(), 17);
    assert!(is_monotonically_darker(&scene));
    for step in 0..=16 {
        assert_eq!(scene.palette_at(step as f64 * 0.06), scene.palettes[step]);
    }
    assert_eq!(scene.palette_at(100.0), [Rgba::BLACK; 16]);
}

#[test]
fn write_limit_is_respected_and_fade_completes() {
    for max_writes in [1, 3, 8] {
        let options = FadeOptions {
            max_writes_per_step: Some(max_writes),
            ..FadeOptions::default()
        };
        let scene = fade_in_16_steps(create_st_scene(), options);
        assert!(is_monotonically_darker(&scene));
        for pair in scene.palettes.windows(2) {
            assert!((0..16).filter(|&e| pair[0][e] != pair[1][e]).count() <= max_writes);
        }
        assert_eq!(scene.palettes[16], [Rgba::BLACK; 16]);
    }
}

#[test]
fn flicker_doubles_brightness_level_count() {
    let mut data = create_st_scene();
    data.palettes[0][0] = Rgba::WHITE;
    let options = FadeOptions {
        flicker: true,
        ..FadeOptions::default()
    };
    let scene = fade_in_16_steps(data, options);
    let green = |frame: usize| srgb_to_linear(scene.palette_at(frame as f64 / 50.0)[0].g);
    let mut brightness: Vec<f32> = (0..40).map(|n| green(2 * n) + green(2 * n + 1)).collect();
    brightness.dedup();
    assert!(
        brightness.len() >= 14 && brightness.is_sorted_by(|a, b| a > b),
        "{brightness:?}"
    );
}

#[test]
fn ranges_cycle_and_fade_including_colors_without_entries() {
    let mut data = create_st_scene();
    data.target = Target::AMIGA_OCS;
    let mut range = CycleRange::from_bounds(1, 3, 10.0);
    range.cells.push(crate::scene::Cell::Color(Rgba::WHITE));
    data.cycle_ranges.push(range);
    let scene = fade_in_16_steps(data, FadeOptions::default());
    assert_eq!(scene.palette_at(0.12)[2], scene.palettes[2][1]);
    assert!((0..4).all(|n| scene.palette_at(5.0 + n as f64 / 10.0) == [Rgba::BLACK; 17]));
}

#[test]
fn unselected_and_transparent_entries_are_preserved() {
    let mut data = create_st_scene();
    data.palettes[0][1] = Rgba::TRANSPARENT;
    let options = FadeOptions {
        to: Some(FadeEndpoint::Color(Rgba::WHITE)),
        entries: Some(vec![1, 2]),
        ..FadeOptions::default()
    };
    let scene = fade_in_16_steps(data, options);
    let [first, last] = [&scene.palettes[0], &scene.palettes[16]];
    assert_eq!((last[1].a, last[2]), (0, Rgba::WHITE));
    assert_eq!(first[3..], last[3..]);
}

#[test]
fn animated_timeline_plays_between_fades() {
    let mut data = create_st_scene();
    data.palettes.push(vec![Rgba::WHITE; 16]);
    data.timeline = Timeline::uniform(2, 1.0, 1.0, Repeat::Loop);
    let options = FadeOptions {
        from: Some(FadeEndpoint::Color(Rgba::BLACK)),
        to: Some(FadeEndpoint::Color(Rgba::BLACK)),
        hold: Some(0.0),
        ..FadeOptions::default()
    };
    let original = Scene::new(data.clone()).unwrap();
    let scene = fade_in_16_steps(data, options);
    assert_eq!(scene.palette_at(0.0), [Rgba::BLACK; 16]);
    for seconds in [0.0, 1.5, 2.5, 3.5] {
        assert_eq!(
            scene.palette_at(0.96 + seconds),
            original.palette_at(seconds)
        );
    }
    assert_eq!(scene.palette_at(6.0), [Rgba::BLACK; 16]);
}
