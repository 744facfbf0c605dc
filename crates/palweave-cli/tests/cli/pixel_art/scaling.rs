//! Resizing pixel art.

use super::{collect_colors, create_sandbox, render_palettes};
use palweave::Rgba;

#[test]
fn enlarged_art_returns_to_its_own_pixels() {
    let sandbox = create_sandbox();
    let original = sandbox.read_picture("harbor-day.png");
    sandbox.save_picture("large.png", &original.enlarge(4).unwrap());
    for command in ["convert", "weave"] {
        sandbox.run_successfully(&format!("{command} large.png --size 160x100 -o small.png"));
        assert_eq!(sandbox.read_picture("small.png"), original, "{command}");
    }
}

#[test]
fn the_default_size_keeps_blocks_whole() {
    let sandbox = create_sandbox();
    sandbox.save_picture(
        "large.png",
        &sandbox.read_picture("harbor-day.png").enlarge(5).unwrap(),
    );
    sandbox.run_successfully("weave large.png --target amiga-aga --size 160x100 -o small.png");
    sandbox.run_successfully("weave large.png --target vga -o vga.png");
    sandbox.run_successfully("weave harbor-day.png --target vga -o expected.png");
    assert_eq!(
        sandbox.read_picture("small.png"),
        sandbox.read_picture("harbor-day.png")
    );
    assert_eq!(
        sandbox.read_picture("vga.png"),
        sandbox.read_picture("expected.png").enlarge(2).unwrap()
    );
}

#[test]
fn any_size_keeps_the_artists_colors() {
    let sandbox = create_sandbox();
    let colors = collect_colors(&sandbox.read_picture("harbor-day.png"));
    for size in ["111x77", "250x130"] {
        sandbox.run_successfully(&format!(
            "convert harbor-day.png --size {size} -o resized.png"
        ));
        assert!(collect_colors(&sandbox.read_picture("resized.png")).is_subset(&colors));
    }
}

#[test]
fn contain_enlarges_by_a_whole_factor() {
    let sandbox = create_sandbox();
    sandbox.run_successfully("convert harbor-day.png --size 400x240 --fit contain -o framed.png");
    let (framed, enlarged) = (
        sandbox.read_picture("framed.png"),
        sandbox.read_picture("harbor-day.png").enlarge(2).unwrap(),
    );
    assert_eq!(framed, enlarged.crop_centered(framed.size(), Rgba::BLACK));
}

#[test]
fn enlarged_art_is_solved_at_its_own_resolution() {
    let sandbox = create_sandbox();
    for time in ["day", "night"] {
        let picture = sandbox.read_picture(&format!("harbor-{time}.png"));
        sandbox.save_picture(&format!("large-{time}.png"), &picture.enlarge(3).unwrap());
    }
    sandbox.run_successfully("weave harbor-day.png harbor-night.png --colors 24 -o small.json");
    sandbox.run_successfully("weave large-day.png large-night.png --colors 24 -o large.json");
    let expected = render_palettes(&sandbox, "small.json")
        .into_iter()
        .map(|picture| picture.enlarge(3).unwrap());
    assert_eq!(
        render_palettes(&sandbox, "large.json"),
        expected.collect::<Vec<_>>()
    );
}
