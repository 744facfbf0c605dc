//! The `generate` commands.

use crate::support::{Sandbox, create_picture};
use palweave::Rgba;

#[test]
fn starfield_layout_follows_output_formats() {
    let sandbox = Sandbox::new();
    let shared = sandbox.run_json("generate starfield --target falcon -o a.json");
    assert_eq!(shared["palettes"], 255);
    assert_eq!(
        sandbox.run_json("generate starfield -o a.neo")["target"],
        "st"
    );
    let split = sandbox.run_json("generate starfield --target amiga-aga -o b.iff -o b.json");
    assert_eq!(
        [&split["palettes"], &split["ranges"], &split["height"]],
        [1, 3, 256]
    );
}

#[test]
fn starfield_depends_on_seed_and_not_on_thread_count() {
    let sandbox = Sandbox::new();
    let generate_bytes = |flags: &str| {
        sandbox.run_successfully(&format!(
            "generate starfield --warp --target st {flags} -o a.json"
        ));
        sandbox.read("a.json")
    };
    assert_eq!(
        generate_bytes("--seed 1"),
        generate_bytes("--seed 1 --threads 1")
    );
    assert_ne!(generate_bytes("--seed 1"), generate_bytes("--seed 2"));
}

#[test]
fn propeller_applies_ink_lock_and_background() {
    let sandbox = Sandbox::new();
    sandbox.run_successfully(
        "generate propeller --ink red --background blue --lock 0=#0f0 --size 40x40 -o a.json",
    );
    let [red, green, blue] = ["red", "green", "blue"].map(|name| name.parse::<Rgba>().unwrap());
    assert_eq!(
        sandbox.read_scene("a.json").palettes[0][..4],
        [green, blue, red, blue]
    );
}

#[test]
fn sprite_leaves_uncovered_background_static() {
    let sandbox = Sandbox::new();
    sandbox.save_picture(
        "back.png",
        &create_picture(48, 16, |x, y| Rgba::rgb(5 * x as u8, 15 * y as u8, 90)),
    );
    sandbox.save_picture("pose.png", &create_picture(6, 4, |_, _| Rgba::WHITE));
    sandbox.run_successfully("generate sprite pose.png --back back.png --path 0,12:40,12 --steps 5 --rate 1 --colors 32 -o a.json");
    let scene = sandbox.read_scene("a.json");
    for step in 0..5 {
        let actual = scene.render(step as f64);
        assert_eq!(
            actual.pixels()[..48 * 12],
            scene.render(0.0).pixels()[..48 * 12]
        );
        assert!(actual[(10 * step + 3, 14)].b > 200);
    }
}

#[test]
fn invalid_generator_options_report_their_cause() {
    let sandbox = Sandbox::new();
    sandbox.save_picture(
        "a.png",
        &create_picture(8, 8, |x, _| Rgba::rgb(x as u8, 0, 0)),
    );
    for (arguments, expected) in [
        ("propeller --spokes 15 --target st", "17 free entries"),
        ("starfield --stars 12 --target st", "ask for 1 to 7"),
        ("starfield --direction sideways", "degrees"),
        ("tunnel --ranges 0", "at least one"),
        ("scroll a.png --front a.png", "hides everything"),
    ] {
        let error = sandbox.run_expecting_failure(&format!("generate {arguments} -o a.json"), 2);
        assert!(error.contains(expected), "{arguments}: {error}");
    }
}

#[test]
fn approximated_scroll_uses_ranges_when_output_requires_them() {
    let sandbox = Sandbox::new();
    let get_color = |x: usize, y: usize| Rgba::rgb(16 * ((x + y) % 16) as u8, 9 * y as u8, 0);
    sandbox.save_picture("tile.png", &create_picture(16, 16, get_color));
    let summary = sandbox.run_json("generate scroll tile.png -o a.neo");
    assert_eq!([&summary["palettes"], &summary["ranges"]], [1, 1]);
}
