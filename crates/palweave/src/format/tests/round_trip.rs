use super::{create_gray, create_random_still, read, read_scene, read_with, render_frames, write};
use crate::Document;
use crate::format::WriteOptions;
use crate::format::canvas::normalize_transparent;
use crate::scene::{
    Blit, BlitSequence, Cell, CycleRange, Mode, Motion, Repeat, SceneData, Timeline,
};
use crate::{Bitmap, Frame, Frames, Picture, Rgba, Scene, Size, Target};
use fastrand::Rng;

fn create_still_of_random_size(rng: &mut Rng) -> SceneData {
    let size = Size::new_unchecked(rng.usize(1..300), rng.usize(1..20));
    let entry_count = [1, 2, 3, 16, 31, 64, 200, 256][rng.usize(..8)];
    create_random_still(rng, size, entry_count)
}

#[test]
fn indices_and_palette_order_round_trip() {
    let rng = &mut Rng::with_seed(1);
    for format in [
        "scene",
        "png",
        "apng",
        "gif",
        "ilbm",
        "pbm",
        "pcx",
        "bmp",
        "flc",
        "aseprite",
        "canvas-cycle",
    ] {
        for _ in 0..20 {
            let data = create_still_of_random_size(rng);
            let output = write(format, data.clone());
            let decoded = read_scene(&output.bytes);
            assert_eq!(output.warnings, [], "{format}");
            assert_eq!(decoded.bitmap, data.bitmap, "{format}");
            assert!(
                decoded.palettes[0].starts_with(&data.palettes[0]),
                "{format}"
            );
        }
    }
}

#[test]
fn transparency_round_trips_or_warns() {
    for transparent_indices in [&[3][..], &[0, 9]] {
        let mut data = create_random_still(&mut Rng::with_seed(2), Size::new_unchecked(40, 4), 12);
        for &transparent_index in transparent_indices {
            data.palettes[0][transparent_index].a = 0;
        }
        let expected = Scene::new(data.clone())
            .unwrap()
            .render(0.0)
            .map(normalize_transparent);
        for format in ["png", "apng", "gif", "ilbm", "aseprite"] {
            let decoded = read_scene(&write(format, data.clone()).bytes);
            assert_eq!(
                decoded.render(0.0).map(normalize_transparent),
                expected,
                "{format}"
            );
        }
        for format in ["pcx", "bmp", "flc", "canvas-cycle", "raw", "jasc", "neo"] {
            let warnings = write(format, data.clone())
                .warnings
                .iter()
                .map(ToString::to_string)
                .collect::<String>();
            assert!(warnings.contains("transparency"), "{format}: {warnings}");
        }
    }
}

fn reverse_range(cycle: CycleRange) -> CycleRange {
    CycleRange {
        motion: Motion::Reverse,
        ..cycle
    }
}

#[test]
fn ranges_keep_their_speed_and_direction() {
    let mut data = create_random_still(&mut Rng::with_seed(3), Size::new_unchecked(320, 200), 16);
    data.target = Target::STE;
    let ranges = [
        reverse_range(CycleRange::from_bounds(2, 9, 10.0)),
        CycleRange::from_bounds(5, 15, 5.0),
    ];
    for (format, count) in [
        ("ilbm", 2),
        ("pbm", 2),
        ("png", 2),
        ("canvas-cycle", 2),
        ("pi1", 2),
        ("pc1", 2),
        ("neo", 1),
    ] {
        data.cycle_ranges = ranges[..count].to_vec();
        let (scene, output) = (
            Scene::new(data.clone()).unwrap(),
            write(format, data.clone()),
        );
        let decoded = read_scene(&output.bytes);
        assert_eq!(output.warnings, [], "{format}");
        for time in [0.05, 0.15, 0.45, 10.35] {
            assert_eq!(
                decoded.render(time),
                scene.render(time),
                "{format} at {time}"
            );
        }
    }
    data.cycle_ranges = ranges.to_vec();
    let warning = crate::warning::FormatWarning::RangesDropped {
        dropped_count: 1,
        range_count: 2,
        max_ranges: 1,
        max_entry: 15,
    };
    assert_eq!(write("neo", data).warnings[0], warning.into());
}

#[test]
fn canvas_cycle_and_crng_use_different_rate_units() {
    let mut data = create_random_still(&mut Rng::with_seed(4), Size::new_unchecked(2, 2), 8);
    data.cycle_ranges = vec![reverse_range(CycleRange::from_bounds(1, 5, 15.0))];
    let json = String::from_utf8(write("canvas-cycle", data.clone()).bytes).unwrap();
    assert!(json.contains(r#"{"reverse":2,"rate":4200,"low":1,"high":5}"#));
    let chunk = b"CRNG\0\0\0\x08\0\0\x10\0\0\x03\x01\x05";
    assert!(write("ilbm", data).bytes.windows(16).any(|w| w == chunk));
}

#[test]
fn ilbm_round_trips_scattered_ranges_ham_and_half_brite() {
    let mut data = create_random_still(&mut Rng::with_seed(5), Size::new_unchecked(50, 3), 64);
    let assert_round_trip = |data: &SceneData| {
        let output = write("ilbm", data.clone());
        let (scene, decoded) = (Scene::new(data.clone()).unwrap(), read_scene(&output.bytes));
        for time in [0.0, 0.1, 0.5] {
            assert_eq!(decoded.render(time), scene.render(time));
        }
        output.bytes
    };
    let cells = vec![
        Cell::Entry(9),
        Cell::Color(create_gray(7)),
        Cell::Entry(2),
        Cell::Entry(40),
    ];
    data.cycle_ranges = vec![reverse_range(CycleRange {
        cells,
        ..CycleRange::from_bounds(0, 0, 15.0)
    })];
    assert_round_trip(&data);

    data.cycle_ranges = vec![
        CycleRange::from_bounds(1, 9, 15.0),
        CycleRange::from_bounds(33, 41, 15.0),
    ];
    data.palettes[0] = (0..64)
        .map(|i| create_gray(i % 16 / (1 + i / 32) * 17))
        .collect();
    assert!(
        assert_round_trip(&data)
            .windows(12)
            .any(|w| w == b"CAMG\0\0\0\x04\0\0\0\x80")
    );

    (data.target, data.cycle_ranges) = (Target::AMIGA_AGA, Vec::new());
    data.palettes[0].truncate(16);
    for mode in [Mode::Ham6, Mode::Ham8] {
        data.mode = mode;
        assert_round_trip(&data);
    }
}

#[test]
fn palette_only_animation_is_read_as_a_scene() {
    let rng = &mut Rng::with_seed(6);
    for entry_count in [7, 256] {
        let mut data = create_random_still(rng, Size::new_unchecked(33, 9), entry_count);
        data.palettes = vec![data.palettes[0].clone(); 3];
        (data.palettes[1][2], data.palettes[2][5]) = (create_gray(1), create_gray(2));
        data.timeline = Timeline::uniform(3, 0.25, 0.0, Repeat::Loop);
        data.timeline.keys[1].hold = 0.5;
        let scene = Scene::new(data.clone()).unwrap();
        for format in ["gif", "flc", "aseprite"] {
            let Document::Scene(decoded) = read(&write(format, data.clone()).bytes) else {
                panic!("{format} gave frames");
            };
            assert_eq!(
                (&decoded.bitmap, decoded.blit_sequence.is_animated()),
                (&data.bitmap, false)
            );
            for time in [0.24, 0.26, 0.74, 0.76, 1.01] {
                assert_eq!(
                    decoded.palette_at(time)[..entry_count],
                    scene.palette_at(time),
                    "{format}"
                );
            }
        }
    }
}

#[test]
fn fades_and_blits_round_trip_in_every_animation_format() {
    let rng = &mut Rng::with_seed(7);
    for (entry_count, has_transparency) in [(20, false), (256, false), (20, true)] {
        let mut fading = create_random_still(rng, Size::new_unchecked(600, 5), entry_count);
        fading.palettes[0][1].a = if has_transparency { 0 } else { 255 };
        let blit = |n: i32| Blit {
            at: n as f64 * 0.2,
            cel: 0,
            from: [n, 0],
            size: [9, 3],
            to: [n * 190, 1],
            planes: 255,
            mask: None,
        };
        let blit_sequence = BlitSequence {
            cels: vec![create_random_still(rng, Size::new_unchecked(9, 3), entry_count).bitmap],
            blits: (1..4).map(blit).collect(),
            period: 0.8,
        };
        let blitting = SceneData {
            blit_sequence,
            ..fading.clone()
        };
        fading
            .palettes
            .push(fading.palettes[0].iter().map(|c| c.map(|v| !v)).collect());
        fading.timeline = Timeline::uniform(2, 0.2, 0.2, Repeat::Loop);
        for data in [fading, blitting] {
            let scene = Scene::new(data.clone()).unwrap();
            for format in ["gif", "apng", "aseprite", "flc"]
                .iter()
                .take(4 - usize::from(has_transparency))
            {
                let decoded = read(&write(format, data.clone()).bytes);
                for time in [0.0, 0.28, 0.4, 0.72, 0.8] {
                    let picture = decoded.picture_at(time).unwrap().map(normalize_transparent);
                    assert!(
                        picture == scene.render(time).map(normalize_transparent),
                        "{format} at {time}"
                    );
                }
            }
        }
    }
}

#[test]
fn gif_delays_are_at_least_20_ms_and_sum_to_the_loop() {
    let mut data = create_random_still(&mut Rng::with_seed(8), Size::new_unchecked(99, 3), 60);
    for rate in [7.0, 30.0, 60.0] {
        data.cycle_ranges = vec![CycleRange::from_bounds(0, 41, rate)];
        let bytes = write("gif", data.clone()).bytes;
        let (mut decoder, mut delays) = (gif::Decoder::new(&bytes[..]).unwrap(), Vec::new());
        while let Some(frame) = decoder.read_next_frame().unwrap() {
            delays.push(frame.delay);
        }
        assert!(delays.iter().all(|&delay| delay >= 2), "{delays:?}");
        assert_eq!(delays.iter().sum::<u16>(), (4200.0 / rate) as u16);
    }
}

#[test]
fn frames_convert_to_an_exact_scene() {
    let rng = &mut Rng::with_seed(9);
    let mut frames = |count: u8, colors: u8, green_step: u8| {
        let frame = |n: u8| Frame {
            picture: Picture::from_fn(Size::new_unchecked(64, 64), |_, _| {
                Rgba::rgb(rng.u8(..colors), n * green_step, 0)
            }),
            duration: Some(0.1),
        };
        Frames::new((0..count).map(frame).collect()).unwrap()
    };
    for (frames, has_blits, palettes) in [
        (frames(2, 16, 1), false, 2),
        (frames(4, 17, 0), true, 1),
        (frames(3, 200, 1), true, 3),
    ] {
        let scene = frames.to_exact_scene(256).unwrap();
        assert_eq!(
            (scene.blit_sequence.is_animated(), scene.palettes.len()),
            (has_blits, palettes)
        );
        let expected = render_frames(Document::Frames(frames.clone()));
        assert_eq!(render_frames(Document::Scene(scene)), expected);
        for format in ["gif", "apng"].map(|name| crate::format_named(name).unwrap()) {
            let output = format
                .write_frames(&frames, &WriteOptions::default())
                .unwrap();
            assert_eq!(render_frames(read(&output.bytes)), expected);
        }
    }
    assert_eq!(frames(1, 17, 0).to_exact_scene(16), None);
}

#[test]
fn palette_formats_round_trip() {
    let rng = &mut Rng::with_seed(10);
    for entry_count in [1, 17, 256] {
        let data = create_random_still(rng, Size::new_unchecked(1, 1), entry_count);
        for format in ["gpl", "jasc", "act", "hex", "raw-pal"] {
            let bytes = write(format, data.clone()).bytes;
            let Document::Palette(decoded) = read_with(&bytes, |r| r.extension = format).unwrap()
            else {
                panic!("{format} gave a picture");
            };
            assert_eq!(decoded[..entry_count], data.palettes[0], "{format}");
            assert!(decoded.len() == entry_count || format == "raw-pal");
        }
    }
}

#[test]
fn canvas_cycle_timeline_round_trips() {
    let palettes = [10, 200, 90].map(|v| vec![create_gray(v)]).to_vec();
    let data = SceneData {
        palettes,
        timeline: Timeline::uniform(3, 8_000.0, 20_800.0, Repeat::Loop),
        ..SceneData::still(
            Target::RGB24,
            Bitmap::filled(Size::new_unchecked(1, 1), 0),
            Vec::new(),
        )
    };
    let decoded = read_scene(&write("canvas-cycle", data.clone()).bytes);
    assert_eq!(
        (&decoded.palettes, &decoded.timeline),
        (&data.palettes, &data.timeline)
    );
}
