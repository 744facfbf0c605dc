//! Whatever a request does not need to change is identical afterwards.

use super::{stripes, with_stripes};
use crate::support::{Sandbox, create_picture};
use palweave::scene::{CycleRange, Motion, Repeat, SceneData, Timeline};
use palweave::{Bitmap, Rgba, Scene, Size, Target};
use rayon::prelude::*;
use std::fmt::Write;

const SAMPLE_TIMES: [f64; 6] = [0.0, 0.13, 0.41, 1.07, 1.9, 3.33];

fn create_random_scene(random: &mut fastrand::Rng) -> Scene {
    let entry_count = random.u8(12..40);
    // Few distinct colours, so that there are duplicate entries; some entries stay unused.
    let create_color =
        |random: &mut fastrand::Rng| Rgba::from([(); 3].map(|()| random.u8(..4) * 85));
    let palette_count = random.usize(1..4);
    let mut palettes: Vec<Vec<Rgba>> = (0..palette_count)
        .map(|_| (0..entry_count).map(|_| create_color(random)).collect())
        .collect();
    if random.bool() {
        for palette in &mut palettes {
            palette[11] = Rgba::new(255, 0, 255, 0);
        }
    }
    let size = Size::new(random.usize(4..12), random.usize(4..12)).unwrap();
    let bitmap = Bitmap::from_fn(size, |_, _| random.u8(..entry_count));
    let ranges = [
        CycleRange::from_bounds(0, random.u8(2..5), 10.0),
        CycleRange {
            motion: Motion::Reverse,
            ..CycleRange::from_bounds(6, random.u8(8..11), 4.0)
        },
    ];
    let timeline = match palette_count {
        1 => Timeline::default(),
        _ => Timeline::uniform(palette_count, 0.5, 0.75, Repeat::PingPong),
    };
    Scene::new(SceneData {
        palettes,
        timeline,
        cycle_ranges: ranges[..random.usize(..3)].to_vec(),
        ..SceneData::still(Target::RGB24, bitmap, Vec::new())
    })
    .unwrap()
}

/// Random flags, the entries that they force to move, and their scale factor.
fn create_random_flags(random: &mut fastrand::Rng, scene: &Scene) -> (String, Vec<u8>, usize) {
    let (mut flags, mut moved_entries, mut factor) = (String::new(), Vec::new(), 1);
    let entry_count = scene.entry_count() as u8;
    if random.bool() {
        let entry = random.u8(..entry_count);
        let is_met = scene.palettes.len() == 1 && random.bool();
        let color = if is_met {
            scene.palettes[0][entry as usize]
        } else {
            Rgba::rgb(1, 2, 3)
        };
        write!(flags, " --lock {entry}={color}").unwrap();
        moved_entries.extend((!is_met).then_some(entry));
    }
    if random.bool() {
        let low = random.u8(..entry_count + 8);
        write!(flags, " --reserve {low}-{}", low + 2).unwrap();
        moved_entries.extend(low..=low + 2);
    }
    if random.bool() {
        flags += " --colors 64";
    }
    if random.bool() {
        flags += " --target amiga-aga";
    }
    if random.bool() {
        factor = random.usize(2..4);
        write!(
            flags,
            " --size {}",
            scene.bitmap.enlarge(factor).unwrap().size()
        )
        .unwrap();
    }
    (flags, moved_entries, factor)
}

fn assert_preserved(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let (sandbox, source) = (Sandbox::new(), create_random_scene(&mut random));
    let (flags, moved_entries, factor) = create_random_flags(&mut random, &source);
    let command = ["convert", "weave", "fade", "smooth"][random.usize(..4)];
    let context = format!("seed {seed}: {command}{flags}");
    sandbox.save_scene("in.json", &source);
    sandbox.run_successfully(&format!("{command} in.json{flags} -o out.json"));
    let result = sandbox.read_scene("out.json");

    for (entry, &color) in (0..).zip(&source.palettes[0]) {
        if !moved_entries.contains(&entry) {
            assert_eq!(
                result.palette_at(0.0)[entry as usize],
                color,
                "{context}: entry {entry}"
            );
        }
    }
    let describe_ranges = |scene: &Scene| -> Vec<_> {
        let ranges = scene.cycle_ranges.iter();
        ranges
            .map(|range| (range.cells.len(), range.rate, range.motion))
            .collect()
    };
    assert_eq!(
        describe_ranges(&result),
        describe_ranges(&source),
        "{context}"
    );
    if command == "smooth" {
        return;
    }
    let expected_bitmap = source.bitmap.enlarge(factor).unwrap();
    for (expected, actual) in expected_bitmap.pixels().iter().zip(result.bitmap.pixels()) {
        assert!(
            expected == actual || moved_entries.contains(expected),
            "{context}: index {expected}"
        );
    }
    let times = if command == "fade" {
        &SAMPLE_TIMES[..1]
    } else {
        &SAMPLE_TIMES
    };
    for &time in times {
        assert_eq!(
            result.render(time),
            source.render(time).enlarge(factor).unwrap(),
            "{context} at {time} s"
        );
    }
}

#[test]
fn requests_change_only_what_they_must() {
    (0..200).into_par_iter().for_each(assert_preserved);
}

#[test]
fn a_lock_on_a_full_palette_keeps_the_range_and_moves_one_entry() {
    let sandbox = Sandbox::new();
    let data = SceneData {
        cycle_ranges: vec![CycleRange::from_bounds(1, 8, 10.0)],
        ..stripes().into_data()
    };
    let source = Scene::new(data).unwrap();
    sandbox.save_scene("in.json", &source);
    for locked_entry in [0, 3, 12] {
        let report = sandbox.run_successfully(&format!(
            "convert in.json --lock {locked_entry}=#fff -o out.json"
        ));
        assert!(report.contains("to fit the palette: 1\n"), "{report}");
        let result = sandbox.read_scene("out.json");
        assert_eq!(
            (result.entry_count(), result.palettes[0][locked_entry]),
            (16, Rgba::WHITE)
        );
        for time in SAMPLE_TIMES {
            let (expected, actual) = (source.render(time), result.render(time));
            let pixels = source
                .bitmap
                .pixels()
                .iter()
                .zip(expected.pixels().iter().zip(actual.pixels()));
            let changed: std::collections::BTreeSet<_> = pixels
                .filter(|(_, (a, b))| a != b)
                .map(|pixel| pixel.0)
                .collect();
            assert!(
                changed.len() == 1 && !changed.iter().any(|entry| (1..=8).contains(*entry)),
                "{changed:?}"
            );
        }
    }
}

#[test]
fn a_range_moves_whole_for_formats_that_store_its_bounds() {
    let sandbox = with_stripes();
    sandbox.run_successfully("convert in.json --target amiga-aga --lock 5=#123456 -o out.png");
    let result = sandbox.read_scene("out.png");
    assert_eq!(result.cycle_ranges[0].contiguous_span(), Some((16, 30)));
    assert_eq!(result.render(0.35), stripes().render(0.35));
}

#[test]
fn a_range_that_does_not_fit_is_shortened_at_the_same_period() {
    let sandbox = with_stripes();
    sandbox.run_successfully("convert in.json --colors 10 -o out.iff");
    let range = &sandbox.read_scene("out.iff").cycle_ranges[0];
    assert_eq!(
        range.contiguous_span().map(|(low, high)| high - low + 1),
        Some(8)
    );
    assert!((range.period() - stripes().cycle_ranges[0].period()).abs() < 0.01);
}

#[test]
fn any_scaling_keeps_the_ranges() {
    let sandbox = with_stripes();
    sandbox.run_successfully("convert in.json --target gba --content photo -o out.json");
    let result = sandbox.read_scene("out.json");
    assert_eq!(result.size(), Size::new(213, 160).unwrap());
    assert_eq!(result.cycle_ranges, stripes().cycle_ranges);
    sandbox.run_successfully("convert in.json --target gba --content pixel-art -o out.json");
    let result = sandbox.read_scene("out.json");
    assert_eq!(result.size(), Size::new(160, 100).unwrap());
    assert_eq!(result.cycle_ranges, stripes().cycle_ranges);
}

/// An indexed sheet of two 4x4 frames, with an unsorted palette whose entry 2 is transparent.
fn with_indexed_sheet() -> (Sandbox, Scene) {
    let palette = vec![
        Rgba::WHITE,
        Rgba::rgb(200, 0, 0),
        Rgba::new(255, 0, 255, 0),
        Rgba::rgb(9, 9, 9),
        Rgba::BLACK,
    ];
    let bitmap = Bitmap::from_fn(Size::new(8, 4).unwrap(), |x, y| match y {
        0 => 2,
        1 => [0, 1, 4, 1][x % 4],
        _ => [0, 1, 4][(x + y) % 3],
    });
    let sheet = Scene::new(SceneData::still(Target::RGB24, bitmap, palette)).unwrap();
    let sandbox = Sandbox::new();
    sandbox.save_scene("sheet.json", &sheet);
    (sandbox, sheet)
}

#[test]
fn an_indexed_animation_keeps_its_palette_order() {
    let (sandbox, sheet) = with_indexed_sheet();
    for command in ["convert", "weave", "cycle"] {
        sandbox.run_successfully(&format!("{command} sheet.json --sheet 4x4 -o out.json"));
        let result = sandbox.read_scene("out.json");
        assert_eq!(result.palette_at(0.0)[..5], sheet.palettes[0], "{command}");
        assert_eq!(
            result.bitmap.pixels()[..8],
            [2, 2, 2, 2, 0, 1, 4, 1],
            "{command}"
        );
        for (time, left) in [(0.01, 0), (0.09, 4)] {
            let expected = sheet.render(0.0).crop(left, 0, result.size(), Rgba::BLACK);
            assert_eq!(result.render(time), expected, "{command}");
        }
    }
}

#[test]
fn padding_uses_the_transparent_entry() {
    let (sandbox, sheet) = with_indexed_sheet();
    sandbox.run_successfully("convert sheet.json --fit crop --size 10x6 -o out.json");
    assert_eq!(
        sandbox.read_scene("out.json").bitmap,
        sheet.bitmap.crop(-1, -1, Size::new(10, 6).unwrap(), 2)
    );
}

#[test]
fn convert_and_weave_agree_on_opacity_that_a_machine_lacks() {
    let sandbox = Sandbox::new();
    sandbox.save_picture(
        "in.png",
        &create_picture(4, 1, |x, _| Rgba::new(255, 0, 0, [0, 100, 200, 255][x])),
    );
    for command in ["convert", "weave"] {
        sandbox.run_successfully(&format!("{command} in.png --target gba -o out.json"));
        assert_eq!(
            sandbox
                .read_picture("out.json")
                .map(|color| color.a)
                .pixels(),
            [0, 0, 255, 255],
            "{command}"
        );
    }
}

#[test]
fn effects_take_the_target_from_outputs_and_input_scenes() {
    let sandbox = with_stripes();
    for (arguments, expected) in [
        ("weave in.json", "ste"),
        ("cycle in.json -o a.neo", "ste"),
        ("weave in.json -o a.gba", "gba"),
    ] {
        assert_eq!(
            sandbox.run_json(arguments)["target"],
            expected,
            "{arguments}"
        );
    }
    sandbox.run_successfully("convert in.json -o in.gif");
    assert_eq!(
        sandbox.run_json("cycle in.gif --effort 1 -o b.neo")["entries"],
        16
    );
}

#[test]
fn a_flag_without_effect_gets_a_warning() {
    let (sandbox, _) = with_indexed_sheet();
    for flag in [
        "--tag walk",
        "--raw-width 8",
        "--from 1",
        "--hold 2",
        "--blend",
        "--speed 2",
        "--scale 2",
        "--vga-writes 9",
    ] {
        let report = sandbox.run_successfully(&format!("convert sheet.json {flag} -o out.pcx"));
        let name = flag.split(' ').next().unwrap();
        assert!(
            report.contains(&format!("{name} has no effect")),
            "{report}"
        );
    }
    assert!(
        !sandbox
            .run_successfully("convert sheet.json --scale 2 -o out.png")
            .contains("no effect")
    );
}
