//! The page, the web component and the engines' files.

mod variants;

use crate::support::{Sandbox, create_picture, get_repository_path};
use palweave::scene::{
    Blit, BlitSequence, Cell, CycleRange, Mode, Motion, Repeat, SceneData, Timeline,
};
use palweave::{Bitmap, Picture, Rgba, Scene, Size, Target};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

/// Runs a Node script in the sandbox, with the repository's packages installed.
pub fn node(sandbox: &Sandbox, script: &Path, arguments: &[String]) {
    static INSTALL: std::sync::Once = std::sync::Once::new();
    let run_command = |command: &mut Command| {
        let output = command.output().unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{error}");
    };
    INSTALL.call_once(|| {
        if !get_repository_path("node_modules/ase-parser").exists() {
            let flags = ["ci", "--no-audit", "--no-fund"];
            run_command(
                Command::new("npm")
                    .args(flags)
                    .current_dir(get_repository_path("")),
            );
        }
    });
    run_command(sandbox.create_command("node").arg(script).args(arguments));
}

fn run_browser(sandbox: &Sandbox, arguments: &[String]) {
    let script = get_repository_path("crates/palweave-cli/tests/cli/web/browser.mjs");
    node(sandbox, &script, arguments);
}

fn build_random_bitmap(
    random: &mut fastrand::Rng,
    width: usize,
    height: usize,
    max_index: u8,
) -> Bitmap {
    Bitmap::from_fn(Size::new(width, height).unwrap(), |_, _| {
        random.u8(0..=max_index)
    })
}

/// Three palettes of 16 random colours, which hold for 0.4 s and fade for 0.6 s.
fn build_fade_scene(target: &str, repeat: Repeat) -> SceneData {
    let mut random = fastrand::Rng::with_seed(1);
    let target = Target::from_name(target).unwrap();
    let bitmap = build_random_bitmap(&mut random, 13, 9, 15);
    let mut generate_color = |entry: usize| {
        let alpha = [255, 0, 255, 90][if target.has_alpha { entry % 4 } else { 0 }];
        Rgba::new(random.u8(..), random.u8(..), random.u8(..), alpha)
    };
    SceneData {
        palettes: (0..3)
            .map(|n| (n..n + 16).map(&mut generate_color).collect())
            .collect(),
        timeline: Timeline::uniform(3, 0.4, 0.6, repeat),
        ..SceneData::still(target, bitmap, Vec::new())
    }
}

/// Overlapping ranges of every kind, whose periods all divide 3 s.
fn add_ranges(data: SceneData) -> SceneData {
    let build_range = |low, high, rate, motion, blend| CycleRange {
        motion,
        blend,
        ..CycleRange::from_bounds(low, high, rate)
    };
    let extra_color = Cell::Color(Rgba::rgb(255, 0, 0));
    let ranges = vec![
        build_range(0, 4, 5.0, Motion::Reverse, false),
        build_range(4, 6, 2.0, Motion::Forward, true),
        build_range(8, 10, 4.0, Motion::PingPong, true),
        build_range(1, 5, 3.0, Motion::Bounce, false),
        build_range(9, 14, 2.0, Motion::Sine, false),
        build_range(11, 13, 1.0, Motion::HalfSine, true),
        CycleRange {
            cells: vec![Cell::Entry(15), extra_color, Cell::Entry(12)],
            ..build_range(0, 0, 1.0, Motion::Reverse, true)
        },
    ];
    SceneData {
        cycle_ranges: ranges,
        ..data
    }
}

fn add_blits(data: SceneData, max_index: u8) -> SceneData {
    let mut random = fastrand::Rng::with_seed(2);
    let cels = vec![
        build_random_bitmap(&mut random, 5, 4, max_index),
        build_random_bitmap(&mut random, 3, 2, 1),
    ];
    let blits = (0..30).map(|n| Blit {
        at: n as f64 / 10.0,
        cel: 0,
        from: [random.i32(-9..9), random.i32(-9..9)],
        size: [random.u16(1..12), random.u16(1..12)],
        to: [random.i32(-5..14), random.i32(-5..10)],
        planes: random.u8(..),
        mask: (n % 2 == 0).then_some(1),
    });
    let blit_sequence = BlitSequence {
        cels,
        blits: blits.collect(),
        period: 3.0,
    };
    SceneData {
        blit_sequence,
        ..data
    }
}

fn build_indexed_scenes() -> Vec<SceneData> {
    let mut long = build_fade_scene("rgb24", Repeat::Loop);
    long.timeline = Timeline::uniform(3, 20.0, 10.0, Repeat::Loop);
    // Blends of blends, and periods that have no short common multiple.
    let mut overlapping = add_ranges(build_fade_scene("vga", Repeat::Loop));
    overlapping
        .cycle_ranges
        .extend(
            [(5, 9, 7.0), (3, 13, 3.0)].map(|(low, high, rate)| CycleRange {
                blend: true,
                ..CycleRange::from_bounds(low, high, rate)
            }),
        );
    let mut oscillating = build_fade_scene("amiga-aga", Repeat::Loop);
    oscillating.cycle_ranges = [
        (0, Motion::Bounce),
        (5, Motion::Sine),
        (10, Motion::HalfSine),
    ]
    .map(|(low, motion)| CycleRange {
        motion,
        blend: motion == Motion::Bounce,
        ..CycleRange::from_bounds(low, low + 4, 3.0)
    })
    .into();
    vec![
        oscillating,
        overlapping,
        build_fade_scene("rgb24", Repeat::Loop),
        build_fade_scene("vga", Repeat::PingPong),
        build_fade_scene("megadrive", Repeat::Once),
        add_ranges(build_fade_scene("rgb24", Repeat::Loop)),
        add_ranges(build_fade_scene("amiga-ocs", Repeat::Loop)),
        add_blits(build_fade_scene("st", Repeat::Loop), 15),
        long,
    ]
}

/// Renders each of `scenes` in the browser, once for each of `samples`, which are uniform values.
fn render_samples(
    check_name: &str,
    extension: &str,
    scenes: &[Scene],
    samples: &[Value],
) -> Vec<Vec<Picture>> {
    let sandbox = Sandbox::new();
    let mut arguments = vec![check_name.to_owned()];
    for (n, scene) in scenes.iter().enumerate() {
        sandbox.save_scene(&format!("{n}.json"), scene);
        sandbox.run_successfully(&format!("convert {n}.json -o {n}.{extension}"));
        sandbox.write(&format!("{n}-samples.json"), json!(samples).to_string());
        arguments.push(n.to_string());
    }
    run_browser(&sandbox, &arguments);
    let read_frames = |(n, scene): (usize, &Scene)| {
        let (bytes, size) = (sandbox.read(&format!("{n}.rgba")), scene.size());
        assert_eq!(bytes.len(), 4 * size.area() * samples.len());
        let decode_frame = |frame: &[u8]| {
            Picture::from_fn(size, |x, y| {
                let pixel = &frame[4 * (y * size.width() + x)..];
                Rgba::new(pixel[0], pixel[1], pixel[2], pixel[3])
            })
        };
        bytes.chunks(4 * size.area()).map(decode_frame).collect()
    };
    scenes.iter().enumerate().map(read_frames).collect()
}

/// Checks that the browser shows each scene as `render` does, at each of `times`.
fn check_against_render(check_name: &str, extension: &str, scenes: Vec<SceneData>, times: &[f64]) {
    let scenes: Vec<_> = scenes.into_iter().map(|p| Scene::new(p).unwrap()).collect();
    let samples: Vec<_> = times.iter().map(|time| json!({"seconds": time})).collect();
    let frames = render_samples(check_name, extension, &scenes, &samples);
    for (n, scene) in scenes.iter().enumerate() {
        for (frame, &time) in frames[n].iter().zip(times) {
            assert_eq!(
                frame.pixels(),
                scene.render(time).pixels(),
                "scene {n}, {time} s"
            );
        }
    }
}

#[test]
#[ignore = "needs Chromium and npm"]
fn the_page_matches_render() {
    let mut scenes = build_indexed_scenes();
    for (target, mode, max_index) in [
        ("amiga-ocs", Mode::Ham6, 63),
        ("amiga-aga", Mode::Ham8, 255),
    ] {
        let data = SceneData {
            mode,
            bitmap: build_random_bitmap(&mut fastrand::Rng::with_seed(3), 13, 9, max_index),
            ..build_fade_scene(target, Repeat::Loop)
        };
        scenes.push(add_blits(data, max_index));
    }
    let mut random = fastrand::Rng::with_seed(4);
    let step_times = (0..40).map(|n| n as f64 / 10.0);
    let times: Vec<_> = step_times
        .chain((0..40).map(|_| random.f64() * 99.0))
        .collect();
    check_against_render("page", "html", scenes, &times);
}

#[test]
#[ignore = "needs Chromium and npm"]
fn the_page_plans_fades_for_a_plain_scene_file() {
    let scenes = ["st", "megadrive", "amiga-ocs", "gba"]
        .map(|target| add_ranges(build_fade_scene(target, Repeat::Loop)));
    let times: Vec<_> = (0..200).map(|n| f64::from(n) * 0.0151).collect();
    check_against_render("plain-page", "html", scenes.into(), &times);
}

#[test]
#[ignore = "needs Chromium and npm"]
fn the_shader_matches_render() {
    let times: Vec<_> = (0..70).chain([851, 852]).map(|n| n as f64 / 10.0).collect();
    check_against_render("shader", "frag", build_indexed_scenes(), &times);
}

#[test]
#[ignore = "needs Chromium and npm"]
fn the_element_loads_plays_and_zooms() {
    let sandbox = Sandbox::new();
    let mut data = build_fade_scene("vga", Repeat::Once);
    data.timeline = Timeline::uniform(3, 0.0, 0.125, Repeat::Once);
    let scene = Scene::new(data).unwrap();
    sandbox.save_scene("plain.json", &scene);
    sandbox.run_successfully("convert plain.json -o a.js");
    run_browser(&sandbox, &["element".into()]);
    let palette = scene.palettes[0].iter().flat_map(|c| [c.r, c.g, c.b, c.a]);
    let expected = json!({
        "error": "Cannot play missing.json: HTTP status 404",
        "end": [0.25, true],
        "restart": [0, false],
        "palette": palette.collect::<Vec<_>>(),
        "variantError": "no variant is called \"noon\"; use 1, 2, 3",
        "noonPalette": scene.palettes[1].iter().flat_map(|c| [c.r, c.g, c.b, c.a]).collect::<Vec<_>>(),
        "indices": scene.bitmap.pixels(),
        "size": [65, 54],
        "pixel": {"x": 1, "y": 0},
    });
    let actual: Value = serde_json::from_slice(&sandbox.read("observed.json")).unwrap();
    assert_eq!(actual, expected);
    let first = scene.render(0.0);
    let zoomed = create_picture(65, 54, |x, y| first[(x / 5, y / 6)]);
    assert_eq!(sandbox.read_picture("zoomed.png"), zoomed);
}

fn save_input_scene(data: SceneData) -> (Sandbox, Scene) {
    let (sandbox, scene) = (Sandbox::new(), Scene::new(data).unwrap());
    sandbox.save_scene("in.json", &scene);
    (sandbox, scene)
}

#[test]
fn a_name_in_a_page_stays_text() {
    let (_, scene) = save_input_scene(build_fade_scene("vga", Repeat::Loop));
    let options = palweave::format::WriteOptions {
        name: "<b>\"{{zoom}}&".into(),
        ..Default::default()
    };
    let output = palweave::format_named("html")
        .unwrap()
        .write(&scene, &options);
    let page = String::from_utf8(output.unwrap().bytes).unwrap();
    assert!(page.contains("<title>&lt;b>&quot;{{zoom}}&amp;</title>"));
}

#[test]
fn the_web_format_reads_back_as_a_scene_file() {
    let (sandbox, scene) = save_input_scene(build_fade_scene("ste", Repeat::Loop));
    sandbox.run_successfully("convert in.json -o web:out.json");
    assert_eq!(sandbox.read_scene("out.json"), scene);
}

#[test]
fn a_range_takes_one_texture_row_per_step() {
    let (sandbox, scene) = save_input_scene(SceneData {
        timeline: Timeline::default(),
        cycle_ranges: vec![CycleRange::from_bounds(2, 8, 9.0)],
        ..build_fade_scene("vga", Repeat::Loop)
    });
    let stderr = sandbox.run_successfully("convert in.json -o textures:t.png");
    assert!(stderr.contains("7 palette rows at 9.0000"), "{stderr}");
    assert_eq!(sandbox.read_picture("t.png").map(|p| p.r), scene.bitmap);
    for (step, row) in sandbox.read_picture("t-palette.png").rows().enumerate() {
        assert_eq!(row[..16], scene.palette_at(step as f64 / 9.0));
    }
}

#[test]
fn godot_gets_every_file_that_it_names_and_the_tested_lookup() {
    let (sandbox, _) = save_input_scene(build_fade_scene("vga", Repeat::Loop));
    sandbox.run_successfully("convert in.json -o 'my lake.tscn' -o plain.frag");
    let read_text = |name: &str| String::from_utf8(sandbox.read(name)).unwrap();
    let tscn = read_text("my lake.tscn");
    let paths: Vec<_> = tscn.split(" path=\"").skip(1).collect();
    assert_eq!(paths.len(), 3);
    for path in paths {
        assert!(sandbox.path(path.split('"').next().unwrap()).is_file());
    }
    assert!(tscn.contains("name=\"my_lake\"") && tscn.contains("length = 3.000000"));
    assert!(read_text("my lake-index.png.import").contains("compress/mode=0"));
    let frag = read_text("plain.frag");
    let lookup = &frag[frag.find("const ivec2").unwrap()..frag.find("void main").unwrap()];
    assert!(read_text("my lake.gdshader").contains(lookup));
}

#[test]
fn the_godot_sprite_is_unscaled_and_records_the_pixel_aspect() {
    let (sandbox, _) = save_input_scene(build_fade_scene("vga", Repeat::Loop));
    sandbox.run_successfully("convert in.json -o a.tscn");
    let tscn = String::from_utf8(sandbox.read("a.tscn")).unwrap();
    assert!(!tscn.contains("\nscale"), "{tscn}");
    assert!(tscn.contains("metadata/pixel_aspect = 0.833333"), "{tscn}");
}

#[test]
fn engines_refuse_ham() {
    let (sandbox, _) = save_input_scene(SceneData {
        mode: Mode::Ham6,
        ..build_fade_scene("amiga-ocs", Repeat::Loop)
    });
    let error = sandbox.run_expecting_failure("convert in.json -o out.frag", 1);
    assert!(error.contains("true-colour PNG"), "{error}");
}
