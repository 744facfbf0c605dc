//! Layers, slideshows, fades and anti-aliasing.

use crate::support::{Sandbox, create_picture};
use palweave::{Rgba, Target};

const RED: Rgba = Rgba::rgb(255, 0, 0);

fn get_grey(level: usize) -> Rgba {
    [Target::ST.levels.level_value(level as u8); 3].into()
}

fn create_layer_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.save_picture("greys.png", &create_picture(64, 16, |x, _| get_grey(x % 8)));
    sandbox.save_picture("block.png", &create_picture(8, 8, |_, _| RED));
    sandbox
}

#[test]
fn layers_applies_each_blend_to_moving_block() {
    let sandbox = create_layer_sandbox();
    let summary = sandbox.run_json(
        "layers greys.png:3 block.png:1 --target st --path 0,4:50,4 --fade 1 -o a.json \
         --blend over,under,between=1-2+#fff,tint,mix=0.25,hide",
    );
    assert_eq!(summary["bits"], serde_json::json!([3, 1]));
    let scene = sandbox.read_scene("a.json");
    let list_red_values = |palette: usize| {
        (0..8)
            .filter(|v| scene.palettes[palette][8 + v] == RED)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [list_red_values(1), list_red_values(2), list_red_values(3)],
        [vec![0], vec![1, 2, 7], vec![7]]
    );
    assert_eq!(scene.palettes[5][8..], scene.palettes[5][..8]);
    assert_eq!(scene.render(0.5).row(4)[24..27], [get_grey(0), RED, RED]);
}

#[test]
fn invalid_layer_options_report_their_cause() {
    let sandbox = create_layer_sandbox();
    for (flags, expected) in [
        ("greys.png:4 block.png:1 --target st", "need 5 bits"),
        ("greys.png block.png --blend glow", "no blend is called"),
        ("greys.png block.png --blend mix=2", "from 0 to 1"),
        ("greys.png block.png --blend 3=add", "names layer 3"),
        ("greys.png block.png --path 1,1 --scroll 1,1", "both"),
        ("greys.png block.png --colors 3", "a bit each"),
    ] {
        let error = sandbox.run_expecting_failure(&format!("layers {flags} -o a.json"), 2);
        assert!(error.contains(expected), "{flags}: {error}");
    }
}

#[test]
fn slideshow_plays_once_inside_fade() {
    let sandbox = Sandbox::new();
    let slides = [1, 2, 3].map(|n| create_picture(8, 4, |x, _| get_grey(x / n % 4 + n)));
    for (slide, name) in slides.iter().zip(["a.png", "b.png", "c.png"]) {
        sandbox.save_picture(name, slide);
    }
    sandbox
        .run_successfully("slideshow a.png b.png c.png --target st --hold 1 --fade 1 -o show.json");
    sandbox.run_successfully(
        "fade show.json --from black --to white --steps 10 --hold 0 -o faded.json",
    );
    let scene = sandbox.read_scene("faded.json");
    assert_eq!(scene.target.name, "st");
    for position in 0..6 {
        assert_eq!(
            scene.render(1.9 + 2.0 * position as f64),
            slides[position % 3]
        );
    }
    assert_eq!(scene.render(20.0), create_picture(8, 4, |_, _| Rgba::WHITE));
}

#[test]
fn fade_of_n_steps_has_n_plus_one_palettes() {
    let sandbox = create_layer_sandbox();
    sandbox.run_successfully(
        "fade greys.png --target st --to '#00f' --steps 16 --easing in-out -o a.json",
    );
    let scene = sandbox.read_scene("a.json");
    assert_eq!(scene.palettes.len(), 17);
    assert_eq!(scene.render(0.0), sandbox.read_picture("greys.png"));
    assert!(
        scene.palettes[16]
            .iter()
            .all(|&color| color == Rgba::rgb(0, 0, 255))
    );
    let error =
        sandbox.run_expecting_failure("fade greys.png --steps 2 --writes-per-step 1 -o b.json", 2);
    assert!(error.contains("more steps"), "{error}");
}

#[test]
fn smooth_suggests_fill_without_intermediate_colors() {
    let sandbox = Sandbox::new();
    sandbox.save_picture(
        "a.png",
        &create_picture(40, 16, |x, y| get_grey(7 * usize::from(y > 4 + x / 8))),
    );
    assert!(
        sandbox.run_json("smooth a.png -o b.json")["notes"]
            .to_string()
            .contains("--fill")
    );
    let summary = sandbox.run_json("smooth a.png --fill=2 -o b.json");
    assert_eq!(summary["entries"], 4);
    assert!(summary["changed"].as_u64() > Some(16));
}

#[test]
fn smooth_processes_every_frame() {
    let sandbox = Sandbox::new();
    let create_slope =
        |run: usize| create_picture(40, 20, |x, y| get_grey(7 * usize::from(y > 4 + x / run)));
    sandbox.save_picture("a.png", &create_slope(8));
    sandbox.save_picture("b.png", &create_slope(5));
    sandbox.run_successfully("weave a.png b.png --hold 1 --fade 0 -o both.gif");
    sandbox.run_successfully("smooth both.gif --fill -o out.json");
    let scene = sandbox.read_scene("out.json");
    for (seconds, aliased) in [(0.5, create_slope(8)), (1.5, create_slope(5))] {
        let actual = scene.render(seconds);
        assert_ne!(actual, aliased);
        let mut pairs = actual.pixels().iter().zip(aliased.pixels());
        assert!(pairs.all(|(new, old)| new.r.abs_diff(old.r) < 160));
    }
}
