//! `cycle` on drawn loops, recordings and dithered footage, judged by the rendered pixels.

use crate::support::{Sandbox, create_picture};
use palweave::effect::Output;
use palweave::effect::cycle::{CycleOptions, CycleStats, cycle, find_loop};
use palweave::scene::{CycleRange, SceneData};
use palweave::solve::{Content, Options};
use palweave::warning::CyclingWarning;
use palweave::{Bitmap, Frame, Frames, Picture, Rgba, Scene, Size, Target};

const COLORS: [Rgba; 6] = [
    Rgba::rgb(20, 20, 60),
    Rgba::rgb(120, 30, 40),
    Rgba::rgb(220, 80, 30),
    Rgba::rgb(250, 170, 50),
    Rgba::rgb(255, 240, 160),
    Rgba::rgb(60, 130, 70),
];

fn create_frames(pictures: &[Picture], durations: &[f64]) -> Frames {
    let frames =
        (pictures.iter().zip(durations.iter().cycle())).map(|(picture, &duration)| Frame {
            picture: picture.clone(),
            duration: Some(duration),
        });
    Frames::new(frames.collect()).unwrap()
}

/// One pixel for each of `tracks`, whose digits are indices into [`COLORS`].
fn draw_tracks(tracks: &[&str]) -> Vec<Picture> {
    let draw_frame = |frame: usize| {
        create_picture(tracks.len(), 1, |x, _| {
            COLORS[usize::from(tracks[x].as_bytes()[frame] - b'0')]
        })
    };
    (0..tracks[0].len()).map(draw_frame).collect()
}

/// Four frames of a flame with a random outline, on grass.
fn draw_flame() -> Vec<Picture> {
    let mut rng = fastrand::Rng::with_seed(3);
    let draw_frame = |_| {
        let heights = (0..24)
            .map(|x: usize| x.abs_diff(12) + rng.usize(..8))
            .collect::<Vec<_>>();
        create_picture(24, 28, |x, y| match y {
            24.. => COLORS[5],
            _ => COLORS[(y.saturating_sub(heights[x]) / 3).min(4)],
        })
    };
    (0..4).map(draw_frame).collect()
}

fn run_cycle(frames: &Frames, max_entries: usize) -> Output<CycleStats> {
    let options = Options {
        max_entries: Some(max_entries),
        effort: 2,
        ..Options::default()
    };
    cycle(frames, CycleOptions::default(), &options).unwrap()
}

/// Asserts that `scene` equals `frames` every half millisecond for two loops.
fn assert_equal_at_all_times(scene: &Scene, frames: &Frames) {
    let mut start = 0.0;
    for frame in frames.iter().chain(frames.iter()) {
        let duration = frame.duration.unwrap();
        for step in 0..(duration * 2000.0).round() as usize {
            let seconds = start + (step as f64 + 0.5) / 2000.0;
            assert!(scene.render(seconds) == frame.picture, "at {seconds} s");
        }
        start += duration;
    }
}

/// The length and the rounded rate of each range, sorted.
fn list_ranges(scene: &Scene) -> Vec<(usize, u32)> {
    let ranges = scene.cycle_ranges.iter();
    let mut ranges = ranges
        .map(|r| (r.cells.len(), r.rate.round() as u32))
        .collect::<Vec<_>>();
    ranges.sort_unstable();
    ranges
}

#[test]
fn a_drawn_loop_is_exact_at_all_times_in_the_fewest_entries() {
    type Case<'a> = (&'a [&'a str], &'a [f64], &'a [(usize, u32)]);
    let cases: [Case; 6] = [
        // Three steps would show these at the frames' midpoints, and tear them in between.
        (&["0112", "3445"], &[0.1], &[(4, 10), (4, 10)]),
        (&["0101", "1010", "2222"], &[0.1], &[(2, 10)]),
        (&["0011", "2345"], &[0.1], &[(2, 5), (4, 10)]),
        (&["0011", "0110", "1100"], &[0.1], &[(4, 10)]),
        (&["012", "011"], &[0.1, 0.1, 0.3], &[(5, 10), (5, 10)]),
        (&["01", "10"], &[0.1, 0.13], &[(23, 100), (23, 100)]),
    ];
    for (tracks, durations, expected_ranges) in cases {
        let frames = create_frames(&draw_tracks(tracks), durations);
        let output = run_cycle(&frames, 256);
        assert!(
            output.stats.is_exact && !output.stats.is_recording,
            "{tracks:?}"
        );
        assert_eq!(list_ranges(&output.scene), expected_ranges, "{tracks:?}");
        assert_equal_at_all_times(&output.scene, &frames);
    }
}

#[test]
fn random_drawn_loops_are_never_torn() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        let pictures = (0..rng.usize(2..20))
            .map(|_| create_picture(3, 1, |_, _| COLORS[rng.usize(..5).saturating_sub(2)]))
            .collect::<Vec<_>>();
        let durations = [0.04, 0.04 * f64::from(rng.u8(1..3))];
        let frames = create_frames(&pictures, &durations);
        let output = run_cycle(&frames, 256);
        assert!(output.stats.is_exact);
        assert_equal_at_all_times(&output.scene, &frames);
    }
}

#[test]
fn durations_that_do_not_fit_are_rounded_and_not_called_exact() {
    let pictures = draw_tracks(&["01", "10"]);
    let output = run_cycle(&create_frames(&pictures, &[0.1, 0.13]), 16);
    assert!(!output.stats.is_exact);
    assert!(output.warnings[0].to_string().contains("durations changed"));
    assert_eq!(
        [0.05, 0.17].map(|seconds| output.scene.render(seconds)),
        pictures[..]
    );
}

#[test]
fn ranges_stay_in_step_in_a_format_that_rounds_rates() {
    let (sandbox, pictures) = (Sandbox::new(), draw_tracks(&["0011", "2345"]));
    for (index, picture) in pictures.iter().enumerate() {
        sandbox.save_picture(&format!("{index}.png"), picture);
    }
    let summary = sandbox.run_json("cycle 0.png 1.png 2.png 3.png --fps 10 -o a.iff");
    assert_eq!(summary["exact"], true);
    assert_eq!(summary["content"], "pixel-art");
    let scene = sandbox.read_scene("a.iff");
    assert!((0..200).all(|step| pictures.contains(&scene.render(100.0 + f64::from(step) / 200.0))));
}

/// A picture with ranges of these lengths and rates.
fn create_cycling_scene(ranges: &[(usize, u32)]) -> Scene {
    let (mut cycle_ranges, mut entry_count) = (Vec::new(), 2);
    for &(length, rate) in ranges {
        let last = entry_count + length as u8 - 1;
        cycle_ranges.push(CycleRange::from_bounds(entry_count, last, rate.into()));
        entry_count = last + 1;
    }
    let bitmap = Bitmap::from_fn(Size::new(entry_count.into(), 2).unwrap(), |x, _| x as u8);
    let palette = (0..entry_count).map(|entry| Rgba::rgb(entry * 7, 90, 0));
    Scene::new(SceneData {
        cycle_ranges,
        ..SceneData::still(Target::RGB24, bitmap, palette.collect())
    })
    .unwrap()
}

#[test]
fn a_gif_of_a_cycling_picture_gives_back_its_ranges() {
    let cases: [&[(usize, u32)]; 4] = [
        &[(4, 15)],
        &[(3, 3), (4, 4)],
        &[(4, 12), (6, 9)],
        &[(4, 7), (5, 11), (16, 24)],
    ];
    for ranges in cases {
        let sandbox = Sandbox::new();
        sandbox.save_scene("a.json", &create_cycling_scene(ranges));
        sandbox.run_successfully("convert a.json -o a.gif");
        assert_eq!(
            sandbox.run_json("cycle a.gif -o b.json")["exact"],
            true,
            "{ranges:?}"
        );
        assert_eq!(list_ranges(&sandbox.read_scene("b.json")), ranges);
    }
}

#[test]
fn a_recording_that_stops_within_a_turn_gives_back_its_ranges() {
    let ranges = [(4, 7), (9, 11)];
    let scene = create_cycling_scene(&ranges);
    let pictures = (0..67)
        .map(|frame| scene.render(f64::from(frame) * 0.04))
        .collect::<Vec<_>>();
    let output = run_cycle(&create_frames(&pictures, &[0.04]), 256);
    assert!(output.stats.is_recording);
    assert!(output.stats.psnr.iter().all(|psnr| psnr.is_infinite()));
    assert_eq!(list_ranges(&output.scene), ranges);
}

#[test]
fn an_inexact_loop_keeps_its_colors_static_pixels_and_frame_times() {
    let pictures = draw_flame();
    let output = run_cycle(&create_frames(&pictures, &[0.1]), 128);
    assert!(!output.stats.is_exact);
    let tracks = (0..24 * 28).map(|offset| {
        pictures
            .iter()
            .map(|p| p.pixels()[offset])
            .collect::<Vec<_>>()
    });
    let entry_count = tracks
        .collect::<std::collections::HashSet<Vec<Rgba>>>()
        .len();
    assert_eq!(
        output.warnings,
        [CyclingWarning::WeaveIsExact { entry_count }.into()]
    );
    let mut error_count = 0;
    for (picture, frame) in pictures.iter().zip(0..) {
        let actual = output.scene.render(0.1 * f64::from(frame) + 0.001);
        assert!(actual == output.scene.render(0.1 * f64::from(frame) + 0.099));
        for (offset, (expected, actual)) in picture.pixels().iter().zip(actual.pixels()).enumerate()
        {
            let is_static = pictures
                .iter()
                .all(|other| other.pixels()[offset] == *expected);
            assert!(COLORS.contains(actual) && (actual == expected || !is_static));
            error_count += usize::from(actual != expected);
        }
    }
    assert!(
        error_count < 4 * 24 * 28 / 100,
        "{error_count} wrong pixels"
    );
}

#[test]
fn enlarged_art_gives_the_enlarged_result() {
    let pictures = draw_flame();
    let enlarged = pictures
        .iter()
        .map(|picture| picture.enlarge(3).unwrap())
        .collect::<Vec<_>>();
    let [small, large] =
        [pictures, enlarged].map(|p| run_cycle(&create_frames(&p, &[0.1]), 32).scene);
    assert_eq!(small.bitmap.enlarge(3).unwrap(), large.bitmap);
    assert_eq!(small.palettes, large.palettes);
}

#[test]
fn any_entry_limit_gives_only_the_drawn_colors() {
    let pictures = draw_flame().into_iter().cycle().take(7).collect::<Vec<_>>();
    for max_entries in 1..12 {
        let scene = run_cycle(&create_frames(&pictures, &[0.1]), max_entries).scene;
        assert!(scene.palettes[0].len() <= max_entries);
        assert!(scene.palettes[0].iter().all(|color| COLORS.contains(color)));
        assert!(
            max_entries < 8 || scene.is_animated(),
            "{max_entries} entries"
        );
    }
}

#[test]
fn a_loop_found_in_pixel_art_is_not_cross_faded() {
    let pictures = draw_flame();
    let (frames, range) = find_loop(&create_frames(&pictures, &[0.1]), Content::Auto).unwrap();
    assert_eq!(frames, create_frames(&pictures[range], &[0.1]));
}

#[test]
fn dither_flicker_is_not_motion() {
    let mut rng = fastrand::Rng::with_seed(1);
    let get_light_position = |frame: usize| {
        let angle = frame as f32 * std::f32::consts::TAU / 8.0;
        (12.0 + 6.0 * angle.cos(), 12.0 + 6.0 * angle.sin())
    };
    // A grey ramp with a circling light, diffused along each row to 8 levels.
    let pictures = (0..8)
        .map(|frame| {
            let ((light_x, light_y), mut error) = (get_light_position(frame), 0.0);
            create_picture(96, 64, |x, y| {
                let distance = (x as f32 - light_x).hypot(y as f32 - light_y);
                let value = if distance < 2.0 {
                    252.0
                } else {
                    30.0 + x as f32
                } + error;
                let level = ((value + 8.0 * (rng.f32() - 0.5)) / 36.0).round().min(7.0) * 36.0;
                error = value - level;
                [level as u8; 3].into()
            })
        })
        .collect::<Vec<_>>();
    let cycle_options = CycleOptions {
        max_ranges: Some(2),
        motion: 0.0,
    };
    let options = Options {
        content: Content::Photo,
        effort: 2,
        ..Options::default()
    };
    let scene = cycle(&create_frames(&pictures, &[0.1]), cycle_options, &options)
        .unwrap()
        .scene;
    let first = scene.render(0.05);
    for frame in 0..8 {
        let (picture, (x, y)) = (
            scene.render(0.1 * frame as f64 + 0.05),
            get_light_position(frame),
        );
        assert!(
            picture[(x.round() as usize, y.round() as usize)].r > 180,
            "frame {frame}"
        );
        let background = (0..64).flat_map(|y| (32..96).map(move |x| (x, y)));
        let changed_count = background.filter(|&xy| picture[xy] != first[xy]).count();
        assert!(
            changed_count < 64 * 64 / 20,
            "{changed_count} pixels flicker"
        );
    }
}
