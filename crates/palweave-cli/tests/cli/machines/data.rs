//! Data files in each language's compiler, and the C player.

use super::{copy_harness_file, run_tool, scenes};
use crate::support::{Sandbox, create_picture};
use palweave::picture::Variant;
use palweave::scene::{Cell, CycleRange, Keyframe, Motion, Repeat, SceneData, Timeline};
use palweave::{Bitmap, Rgba, Scene, Size, Target};

const STRICT_FLAGS: &str = "-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror";

fn create_sprite_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let colors = [Rgba::TRANSPARENT, Rgba::WHITE, Rgba::rgb(255, 136, 0)];
    sandbox.save_picture("a.png", &create_picture(21, 5, |x, y| colors[(x + y) % 3]));
    sandbox
}

#[test]
fn tables_are_named_before_the_path() {
    let sandbox = create_sprite_sandbox();
    let outputs = "-o interleaved+palettes:both.bin -o interleaved:i.bin -o palettes:p.bin";
    sandbox.run_successfully(&format!(
        "convert a.png --target amiga-ocs {outputs} -o mask:m.h"
    ));
    let [both, planes, palette] = ["both.bin", "i.bin", "p.bin"].map(|name| sandbox.read(name));
    assert_eq!((planes.len(), palette.len()), (4 * 5 * 2, 6));
    assert_eq!(both, [planes, palette].concat());
    let header = String::from_utf8(sandbox.read("m.h")).unwrap();
    assert!(header.contains("m_mask[10]") && !header.contains("m_pixels"));
    assert!(
        sandbox
            .run_expecting_failure("convert a.png -o planes:a.gif", 2)
            .contains(".bin")
    );
    assert!(
        sandbox
            .run_expecting_failure("convert a.png -o planes+maks:a.h", 2)
            .contains("maks")
    );
    assert!(
        sandbox
            .run_expecting_failure("convert a.png -o copper:a.s", 2)
            .contains("amiga")
    );
}

#[test]
fn the_target_selects_the_exe_format() {
    let sandbox = create_sprite_sandbox();
    sandbox.run_successfully("fade a.png --target vga -o dos.exe");
    sandbox.run_successfully("fade a.png --target amiga-ocs -o amiga.exe");
    assert!(sandbox.read("dos.exe").starts_with(b"MZ"));
    assert!(sandbox.read("amiga.exe").starts_with(&[0, 0, 3, 0xf3]));
    assert!(
        sandbox
            .run_expecting_failure("fade a.png --target st -o st.exe", 2)
            .contains("target is st")
    );
}

#[test]
#[ignore = "needs gcc, g++, nasm and the m68k binutils"]
fn every_language_compiles_to_the_bytes_of_the_binary() {
    for target in palweave::Target::all().iter().map(|target| target.name) {
        let sandbox = create_sprite_sandbox();
        let layers = format!("layers a.png:2 a.png:2 --path 0,0:3,1 --target {target}");
        let layers = format!("{layers} --blend over,under --hold 0.1 --fade 0.1");
        sandbox.run_successfully(&format!("{layers} -o all.json"));
        for extension in ["h", "s", "asm", "rs"] {
            sandbox.run_successfully(&format!("convert all.json -o '2 * é.{extension}'"));
            sandbox.write(
                &format!("all.{extension}"),
                sandbox.read(&format!("2 * é.{extension}")),
            );
            sandbox.run_successfully(&format!(
                "convert all.json -o palettes+planes+reel:x.{extension}"
            ));
        }
        sandbox.run_successfully("convert all.json -o palettes+planes+reel:x.bin");
        let binary = sandbox.read("x.bin");
        let is_big_endian = ["amiga", "st", "falcon", "mega"]
            .iter()
            .any(|n| target.starts_with(n));

        copy_harness_file(&sandbox, "tables.c");
        let endian_define = format!("-DIS_BIG_ENDIAN={}", u8::from(is_big_endian));
        run_tool(
            &sandbox,
            &format!("g++ -fsyntax-only {STRICT_FLAGS} {endian_define} -x c++ tables.c"),
        );
        run_tool(
            &sandbox,
            &format!("gcc -std=c99 {STRICT_FLAGS} {endian_define} tables.c -o c"),
        );
        assert_eq!(run_tool(&sandbox, "./c"), binary, "{target} in C");
        sandbox.write("lib.rs", "#![no_std]\nmod all;\npub mod x;\n");
        let rustc = "-D warnings --edition 2024 --crate-type lib --emit metadata lib.rs";
        super::run_command(sandbox.create_command("rustc").args(rustc.split(' ')));

        for name in ["all", "x"] {
            let motorola = "m68k-linux-gnu-as --mri --fatal-warnings -m68000";
            run_tool(&sandbox, &format!("{motorola} {name}.s -o x.o"));
            run_tool(
                &sandbox,
                &format!("nasm -Werror -f bin {name}.asm -o nasm.out"),
            );
        }
        run_tool(
            &sandbox,
            "m68k-linux-gnu-objcopy -O binary x.o motorola.out",
        );
        let native = if is_big_endian {
            "motorola.out"
        } else {
            "nasm.out"
        };
        assert_eq!(sandbox.read(native), binary, "{target} in assembly");
    }
}

#[test]
#[ignore = "needs gcc"]
fn the_c_player_outputs_the_palettes_of_the_scene() {
    type ColorEncoder = fn([u32; 3]) -> u32;
    let encoders: [(&str, ColorEncoder); 3] = [
        ("vga", |[r, g, b]| b << 16 | g << 8 | r),
        ("amiga-aga", |[r, g, b]| r << 16 | g << 8 | b),
        ("megadrive", |[r, g, b]| b << 9 | g << 5 | r << 1),
    ];
    for (target, encode_levels) in encoders {
        let sandbox = Sandbox::new();
        copy_harness_file(&sandbox, "play.c");
        for case in scenes::write_cases(&sandbox, target, "gpl", "") {
            let outputs = "-o reel:scene.h -o c-player:palweave.h";
            sandbox.run_successfully(&format!("convert {}.json {outputs}", case.name));
            run_tool(
                &sandbox,
                &format!("gcc -std=c99 {STRICT_FLAGS} play.c -o play"),
            );
            let (scene, levels) = (&case.scene, case.scene.target.levels);
            let encode_color = |color: Rgba| {
                encode_levels(color.channels().map(|v| levels.nearest_level(v).into()))
            };
            let palettes =
                (0..500).flat_map(|n| scene.palette_at(n as f64 / scene.target.refresh_rate));
            let expected: Vec<u8> = palettes
                .map(encode_color)
                .flat_map(u32::to_ne_bytes)
                .collect();
            assert!(
                run_tool(&sandbox, "./play") == expected,
                "{} on {target}",
                case.name
            );
        }
    }
}

/// Three named palettes of random colours, and overlapping ranges of every motion.
fn build_variant_scene(target: &'static Target, blend: bool) -> SceneData {
    let mut random = fastrand::Rng::with_seed(1);
    let mut generate_color = |entry: usize| {
        let alpha = [255, 0, 255, 90][if target.has_alpha { entry % 4 } else { 0 }];
        Rgba::new(random.u8(..), random.u8(..), random.u8(..), alpha)
    };
    let mut data = SceneData::still(
        target,
        Bitmap::filled(Size::new(8, 8).unwrap(), 0),
        Vec::new(),
    );
    data.palettes = (0..3)
        .map(|n| (n..n + 16).map(&mut generate_color).collect())
        .collect();
    data.metadata.variants = [("day", 0), ("Red Team", 1), ("dusk", 2)]
        .map(|(name, palette)| Variant {
            name: name.into(),
            palette,
        })
        .into();
    let motions = [
        Motion::Forward,
        Motion::Reverse,
        Motion::PingPong,
        Motion::Bounce,
        Motion::Sine,
        Motion::HalfSine,
    ];
    for (index, motion) in (0..).zip(motions) {
        data.cycle_ranges.push(CycleRange {
            motion,
            blend: blend && index % 2 == 0,
            ..CycleRange::from_bounds(2 * index, 2 * index + 3, 5.0 + 2.5 * f64::from(index))
        });
    }
    data.cycle_ranges[0]
        .cells
        .push(Cell::Color(Rgba::rgb(255, 0, 0)));
    data
}

#[test]
#[ignore = "needs gcc and g++"]
fn the_c_player_fades_between_variants_while_ranges_rotate() {
    let sandbox = Sandbox::new();
    copy_harness_file(&sandbox, "mix.c");
    for target in Target::all() {
        // On few levels, a blend between colours that are themselves mixed is rounded.
        let mut data = build_variant_scene(target, target.levels.bits() > 5);
        sandbox.save_scene("in.json", &Scene::new(data.clone()).unwrap());
        sandbox.run_successfully("convert in.json -o scene.h -o c-player:palweave.h");
        run_tool(
            &sandbox,
            &format!("gcc -std=c99 {STRICT_FLAGS} mix.c -o mix"),
        );
        let rate = target.refresh_rate;
        let keys = [(2, 100.0, 160.0), (1, 1.0, 0.0)].map(|(palette, hold, fade)| Keyframe {
            palette,
            hold: hold / rate,
            fade: fade / rate,
        });
        data.timeline = Timeline {
            keys: keys.into(),
            repeat: Repeat::Once,
        };
        let (scene, output) = (Scene::new(data).unwrap(), run_tool(&sandbox, "./mix"));
        assert_eq!(output.len(), 300 * 16 * 4);
        for (blank, actual) in output.chunks(16 * 4).enumerate() {
            let palette = scene.palette_at(blank as f64 / rate);
            let expected: Vec<_> = palette
                .iter()
                .flat_map(|&c| target.encode_color(c).to_ne_bytes())
                .collect();
            assert_eq!(actual, expected, "{}, blank {blank}", target.name);
        }
    }
    run_tool(
        &sandbox,
        &format!("g++ -fsyntax-only {STRICT_FLAGS} -x c++ mix.c"),
    );
}
