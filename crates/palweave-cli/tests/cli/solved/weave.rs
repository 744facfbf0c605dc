use crate::support::{Sandbox, create_picture};
use palweave::Rgba;

#[test]
fn opposite_diagonals_need_three_entries() {
    let sandbox = Sandbox::new();
    let get_color = |is_on_line: bool| if is_on_line { Rgba::WHITE } else { Rgba::BLACK };
    let pictures = [
        create_picture(6, 6, |x, y| get_color(x == y)),
        create_picture(6, 6, |x, y| get_color(x + y == 5)),
    ];
    sandbox.save_picture("a.png", &pictures[0]);
    sandbox.save_picture("b.png", &pictures[1]);
    let summary = sandbox.run_json("weave a.png b.png -o out.json");
    assert_eq!(summary["entries"], 3);
    let scene = sandbox.read_scene("out.json");
    assert_eq!([scene.render(0.0), scene.render(2.5)], pictures);
    sandbox.run_successfully("render out.json --at 2.5 -o b2.png");
    assert_eq!(sandbox.read_picture("b2.png"), pictures[1]);
}

#[test]
fn an_input_is_never_replaced() {
    let sandbox = Sandbox::new();
    sandbox.save_picture("a.png", &create_picture(2, 2, |_, _| Rgba::WHITE));
    let before = sandbox.read("a.png");
    assert!(
        sandbox
            .run_expecting_failure("weave a.png -o scene:./a.png", 2)
            .contains("also an input")
    );
    assert_eq!(sandbox.read("a.png"), before);
}

#[test]
fn invalid_arguments_fail_without_writing_files() {
    let sandbox = super::create_sample_sandbox();
    sandbox.write("out.gif", "old");
    sandbox.write("cut.png", &sandbox.read("day.png")[..4000]);
    for (arguments, status, cause) in [
        ("missing.png", 1, "missing.png"),
        ("day.png cut.png", 1, "cut.png"),
        ("day.png --target st --colors 17", 2, "1 to 16"),
        ("day.png --colors 8 --lock 9=#fff", 2, "entry 9"),
        ("day.png --reserve 0-255", 2, "every entry"),
        ("day.png --size 20000x4", 2, "16384"),
        ("day.png --weights 3=water.png", 2, "picture 3"),
        ("day.png night.png --hold 0 --fade 0", 2, "no time"),
        ("day.png -o nowhere/a.png", 1, "does not exist"),
    ] {
        let error = sandbox
            .run_expecting_failure(&format!("weave {arguments} --effort 1 -o out.gif"), status);
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(sandbox.read("out.gif"), b"old");
}

#[test]
fn an_indexed_picture_keeps_its_indices_and_duplicates() {
    let sandbox = Sandbox::new();
    let bitmap = palweave::Bitmap::new(palweave::Size::new(3, 1).unwrap(), vec![3, 0, 1]).unwrap();
    let palette = vec![Rgba::WHITE, Rgba::BLACK, Rgba::rgb(9, 9, 9), Rgba::WHITE];
    let data = palweave::scene::SceneData::still(palweave::Target::RGB24, bitmap, palette);
    let scene = palweave::Scene::new(data).unwrap();
    sandbox.save_scene("a.json", &scene);
    sandbox.run_successfully("weave a.json -o b.json");
    let output = sandbox.read_scene("b.json");
    assert_eq!(
        (&output.bitmap, &output.palettes),
        (&scene.bitmap, &scene.palettes)
    );
}

#[test]
fn directory_is_read_in_natural_order() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("clip")).unwrap();
    for (name, red) in [
        ("f10.png", 30),
        ("F2.png", 20),
        ("f1.png", 10),
        (".hidden.png", 99),
    ] {
        sandbox.save_picture(
            &format!("clip/{name}"),
            &create_picture(2, 2, |_, _| Rgba::rgb(red, 0, 0)),
        );
    }
    sandbox.write("clip/Thumbs.db", "not a picture");
    sandbox.run_successfully("weave clip --fps 10 -o a.json");
    let scene = sandbox.read_scene("a.json");
    assert_eq!(
        [0.05, 0.15, 0.25, 0.35].map(|t| scene.palette_at(t)[0].r),
        [10, 20, 30, 10]
    );
}
