use super::{draw_day, render_variant, with_bay};
use crate::support::{Sandbox, create_picture};
use palweave::format::WriteOptions;
use palweave::{Document, Frame, Frames, Picture, Rgba};

const RED: Rgba = Rgba::rgb(200, 30, 30);

fn draw_hero(shirt: Rgba) -> Picture {
    create_picture(12, 7, |x, y| match (x % 6, y) {
        (0 | 5, _) => Rgba::TRANSPARENT,
        (_, ..3) => Rgba::rgb(240, 200, 160),
        _ if x + y == 12 => Rgba::BLACK,
        _ => shirt,
    })
}

/// A loop of four frames in which stripes move sideways.
fn save_loop(sandbox: &Sandbox, name: &str, width: usize) -> Frames {
    let frames = (0..4).map(|step| Frame {
        picture: create_picture(width, 4, |x, y| {
            Rgba::rgb(0, 60 * ((x + y + step) % 4) as u8, 200)
        }),
        duration: Some(0.1),
    });
    let frames = Frames::new(frames.collect()).unwrap();
    let format = palweave::format_named("gif").unwrap();
    sandbox.write(
        name,
        format
            .write_frames(&frames, &WriteOptions::default())
            .unwrap()
            .bytes,
    );
    frames
}

fn with_assets() -> Sandbox {
    let sandbox = with_bay();
    sandbox.save_picture("hero.png", &draw_hero(RED));
    sandbox
}

#[test]
fn assets_of_any_size_share_one_exact_palette_and_their_ranges() {
    let sandbox = with_assets();
    let loops = [
        ("river", save_loop(&sandbox, "river.gif", 8)),
        ("pool", save_loop(&sandbox, "pool.gif", 5)),
    ];
    let summary =
        sandbox.run_json("pack day.png hero.png river.gif pool.gif -o png:art -o scene:scenes");
    assert_eq!(
        (&summary["exact"], &summary["ranges"]),
        (&true.into(), &1.into())
    );
    assert_eq!(sandbox.read_scene("art/day.png").render(0.0), draw_day());
    let hero = sandbox.read_scene("art/hero.png");
    assert_eq!(hero.render(0.0), draw_hero(RED));
    assert_eq!(
        hero.palettes[0].iter().filter(|color| color.a == 0).count(),
        1
    );
    for (name, frames) in loops {
        let scene = sandbox.read_scene(&format!("scenes/{name}.json"));
        assert_eq!(scene.palettes, hero.palettes);
        for seconds in (0..20).map(|step| 0.01 + f64::from(step) * 0.045) {
            assert_eq!(
                &scene.render(seconds),
                frames.picture_at(seconds),
                "{name} at {seconds} s"
            );
        }
    }
}

#[test]
fn a_palette_file_keeps_its_numbers_when_an_asset_is_added() {
    let sandbox = with_assets();
    sandbox.run_successfully("pack day.png hero.png -o game.gpl");
    sandbox.run_successfully("pack hero.png --palette game.gpl -o png:before");
    sandbox.run_successfully("pack day.png hero.png --palette game.gpl -o png:after");
    assert_eq!(
        sandbox.read("before/hero.png"),
        sandbox.read("after/hero.png")
    );
    let palette = Document::Palette(sandbox.read_scene("after/day.png").palettes[0].clone());
    assert_eq!(palette, sandbox.read_document("game.gpl"));
}

#[test]
fn a_repainted_asset_gives_a_variant_and_a_sheet_keeps_its_frames() {
    let sandbox = with_assets();
    let blue_hero = draw_hero(Rgba::rgb(30, 60, 200));
    sandbox.save_picture("blue.png", &blue_hero);
    sandbox.run_successfully("pack day.png hero.png:6x7 --add blue=repaint:blue.png -o pack.json");
    sandbox.run_successfully("grade pack.json --add night -o gif:loops -o scene:scenes");
    assert_eq!(
        sandbox
            .read_document("loops/hero.gif")
            .into_frames()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(
        render_variant(&sandbox, "scenes/hero.json", "blue", 0.0),
        blue_hero
    );
    assert_eq!(
        render_variant(&sandbox, "scenes/day.json", "blue", 0.0),
        draw_day()
    );
}

#[test]
fn too_many_colors_are_reduced_and_equal_names_are_refused() {
    let sandbox = with_assets();
    let summary = sandbox.run_json("pack day.png hero.png --colors 6 --target st -o png:art");
    assert_eq!(
        (&summary["exact"], &summary["entries"]),
        (&false.into(), &6.into())
    );
    assert_eq!(
        sandbox.read_picture("art/hero.png").map(|color| color.a),
        draw_hero(RED).map(|color| color.a)
    );
    assert!(
        sandbox
            .run_expecting_failure("pack hero.png art/hero.png -o png:other", 2)
            .contains("rename one")
    );
    assert!(!sandbox.path("other").exists());
    assert!(
        sandbox
            .run_expecting_failure("pack hero.png -o png:.", 2)
            .contains("also an input")
    );
}
