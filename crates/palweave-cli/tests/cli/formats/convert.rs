use super::{gradient, stripes, with_stripes};
use crate::support::{Sandbox, create_picture};
use palweave::scene::{Mode, Repeat, SceneData, Timeline};
use palweave::{Document, Rgba, Scene, Target};

#[test]
fn a_chain_of_formats_keeps_indices_colours_and_speed() {
    let sandbox = with_stripes();
    let mut last = "in.json";
    for next in [
        "a.iff",
        "b.png",
        "canvas-cycle:c.json",
        "d.pc1",
        "pbm:e.lbm",
        "f.neo",
    ] {
        let summary = sandbox.run_json(&format!("convert {last} -o {next}"));
        assert_eq!(summary["notes"], serde_json::json!([]), "{next}");
        last = next.rsplit(':').next().unwrap();
    }
    assert_eq!(sandbox.read_scene(last), stripes());
}

#[test]
fn true_colour_stays_where_it_can_and_is_reduced_with_a_note_elsewhere() {
    let sandbox = Sandbox::new();
    sandbox.save_picture("in.png", &gradient(9));
    let report = sandbox.run_successfully("convert in.png -o a.png -o a.iff -o a.pcx -o a.neo");
    assert_eq!(
        [sandbox.read_picture("a.png"), sandbox.read_picture("a.iff")],
        [gradient(9), gradient(9)]
    );
    assert!(report.contains("not exact"), "{report}");
    assert_eq!(sandbox.read_scene("a.pcx").entry_count(), 256);
    assert_eq!(sandbox.read_scene("a.neo").target.name, "st");
    sandbox.run_successfully("convert in.png --colors 8 -o b.png");
    assert_eq!(sandbox.read_scene("b.png").entry_count(), 8);
}

#[test]
fn a_target_keeps_the_indices_when_it_has_room() {
    let sandbox = with_stripes();
    assert!(
        sandbox
            .run_successfully("convert in.json --target st --blend --speed 2 -o st.json")
            .contains("rounded")
    );
    let scene = sandbox.read_scene("st.json");
    assert_eq!(
        (scene.target.name, &scene.bitmap),
        ("st", &stripes().bitmap)
    );
    assert_eq!(
        (scene.cycle_ranges[0].rate, scene.cycle_ranges[0].blend),
        (20.0, true)
    );
    sandbox.run_successfully("convert in.json --target gba --fit crop -o gba.json");
    assert_eq!(
        sandbox.read_scene("gba.json").bitmap[(0, 0)],
        stripes().bitmap[(40, 20)]
    );
    sandbox.run_successfully("convert in.json --target gba -o small.json");
    assert!(
        Target::from_name("gba")
            .unwrap()
            .fits_screen(sandbox.read_scene("small.json").size())
    );
}

#[test]
fn an_ordinary_animation_loses_nothing() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("frames")).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let frames: Vec<_> = (0..5)
        .map(|_| create_picture(40, 30, |_, _| Rgba::rgb(random.u8(..30), 0, 9)))
        .collect();
    for (number, frame) in frames.iter().enumerate() {
        sandbox.save_picture(&format!("frames/{number}.png"), frame);
    }
    let mut last = "frames";
    for next in ["a.gif", "b.flc", "c.aseprite", "d.png", "e.json"] {
        assert!(
            !sandbox
                .run_successfully(&format!("convert {last} -o {next}"))
                .contains("note")
        );
        let back = sandbox.read_document(next).into_frames().unwrap();
        assert_eq!(back.pictures(), Vec::from_iter(&frames), "{next}");
        assert!((back[4].duration.unwrap() - 0.08).abs() < 1e-6, "{next}");
        last = next;
    }
    assert!(
        sandbox
            .run_successfully("convert b.flc -o still.pcx")
            .contains("every change to the bitmap")
    );
    assert!(
        sandbox
            .run_expecting_failure("convert b.flc --fade 1 -o x.gif", 2)
            .contains("weave")
    );
}

#[test]
fn a_format_of_one_picture_spends_its_entries_on_the_first() {
    let sandbox = Sandbox::new();
    let first = create_picture(64, 48, |x, y| Rgba::rgb(x as u8 / 4, y as u8 / 3, 0));
    let second = gradient(9);
    sandbox.save_picture(
        "in.png",
        &create_picture(128, 48, |x, y| [&first, &second][x / 64][(x % 64, y)]),
    );
    assert!(
        sandbox
            .run_successfully("convert in.png --sheet 64x48 -o a.pcx")
            .contains("only the first frame")
    );
    assert_eq!(sandbox.read_picture("a.pcx"), first);
}

#[test]
fn ham_is_indexed_again_for_formats_without_it() {
    let sandbox = Sandbox::new();
    let parts = SceneData {
        target: Target::from_name("amiga-ocs").unwrap(),
        mode: Mode::Ham6,
        cycle_ranges: Vec::new(),
        ..stripes().into_data()
    };
    let bitmap = parts.bitmap.map(|index| index * 3);
    let scene = Scene::new(SceneData { bitmap, ..parts }).unwrap();
    sandbox.save_scene("in.json", &scene);
    sandbox.run_successfully("convert in.json -o a.bmp -o a.gif -o a.png -o a.iff");
    for name in ["a.bmp", "a.gif", "a.png", "a.iff"] {
        assert!(sandbox.read_picture(name) == scene.render(0.0), "{name}");
    }
}

#[test]
fn each_palette_gets_a_file_and_a_row_of_the_strip() {
    let sandbox = Sandbox::new();
    let mut parts = stripes().into_data();
    (parts.target, parts.cycle_ranges) = (Target::from_name("vga").unwrap(), Vec::new());
    parts.palettes.push(vec![Rgba::WHITE; 16]);
    parts.timeline = Timeline::uniform(2, 1.0, 1.0, Repeat::Loop);
    let scene = Scene::new(parts).unwrap();
    sandbox.save_scene("in.json", &scene);
    sandbox.run_successfully("convert in.json -o a.raw -o a.png -o a.gpl");
    assert_eq!(sandbox.read("a.raw"), scene.bitmap.pixels());
    assert_eq!(sandbox.read("a-2.pal"), [&[63; 48][..], &[0; 720]].concat());
    assert_eq!(
        sandbox.read_picture("a-palettes.png").pixels(),
        scene.palettes.concat()
    );
    assert_eq!(
        sandbox.read_document("a-2.gpl"),
        Document::Palette(scene.palettes[1].clone())
    );
    sandbox.run_successfully("convert a.raw -o back.json");
    assert!(
        [0.0, 2.5]
            .iter()
            .all(|&t| sandbox.read_scene("back.json").render(t) == scene.render(t))
    );
}

#[test]
fn a_palette_of_any_length_converts_and_restricts() {
    let sandbox = Sandbox::new();
    let list: Vec<_> = (0..300).map(|i| format!("{:06x}\n", i * 55_001)).collect();
    sandbox.write("in.hex", list.concat());
    sandbox.run_successfully("convert in.hex -o a.gpl -o a.png");
    sandbox.run_successfully("convert a.gpl -o b.pal");
    sandbox.run_successfully("convert b.pal -o c.hex");
    assert_eq!(sandbox.read("c.hex"), sandbox.read("in.hex"));
    assert!(
        sandbox
            .run_expecting_failure("convert in.hex -o a.act", 1)
            .contains("256 colours, not 300")
    );

    sandbox.run_successfully("convert in.hex --target st -o st.hex");
    assert!(
        sandbox.read("st.hex").starts_with(b"000000\n00dbdb\n")
            && sandbox.read("st.hex").len() == 2100
    );

    sandbox.write("two.hex", "000000\nffffff\n");
    sandbox.save_picture("in.png", &gradient(9));
    sandbox.run_successfully("convert in.png --palette two.hex -o two.png");
    assert!(
        sandbox
            .read_picture("two.png")
            .pixels()
            .iter()
            .all(|c| [Rgba::BLACK, Rgba::WHITE].contains(c))
    );
}
