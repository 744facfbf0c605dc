use super::{create_tile_sandbox, create_tiles};
use crate::support::{Sandbox, create_picture, get_corpus_path};
use palweave::effect::bob::{BasePalette, BobAssets, BobOptions, FringeCorrection, Sprite, bob};
use palweave::picture::{Fit, resize_picture};
use palweave::solve::Options;
use palweave::{Picture, Rgba, Size, Target};

const KEY: Rgba = Rgba::rgb(255, 0, 255);

/// A sandbox with a background and a sprite sheet of two annuli on a key colour.
fn create_sprite_sandbox() -> Sandbox {
    let (sandbox, texture) = (create_tile_sandbox(), create_tiles(24, 12));
    let is_on_annulus = |x: usize, y: usize| {
        (5..30).contains(&((x % 12).abs_diff(6).pow(2) + y.abs_diff(6).pow(2)))
    };
    sandbox.save_picture(
        "rings.png",
        &create_picture(24, 12, |x, y| {
            if is_on_annulus(x, y) {
                texture[(x, y)]
            } else {
                KEY
            }
        }),
    );
    sandbox
}

#[test]
fn documented_blit_steps_reproduce_the_scene() {
    let sandbox = create_sprite_sandbox();
    sandbox.run_successfully(
        "bob in.png rings.png --sheet 12x12 --fps 5 --transparent magenta --path 10,20:30,20 -o a.json --parts p.iff",
    );
    let read_part = |name: &str| sandbox.read_scene(&format!("p-{name}.iff")).bitmap.clone();
    let [sprite, mask, edge] = ["sprite1", "sprite1-mask", "sprite1-edge"].map(read_part);
    let [mut screen, repair] = ["background", "background-repair"].map(read_part);
    assert_eq!(sprite.size(), Size::new(13, 24).unwrap());
    assert!(repair.pixels().iter().all(|&value| value < 16));
    // After 0.2 s the sprite shows its second frame and has moved ten pixels.
    for (x, y) in (0..13).flat_map(|x| (0..12).map(move |y| (x, y))) {
        let (source, destination) = ((x, 12 + y), (20 + x, 20 + y));
        if mask[source] == 1 {
            assert!(sprite[source] < 16 || mask[(x - 1, 12 + y)] == 1);
            screen[destination] = sprite[source];
        } else if edge[source] == 1 {
            screen[destination] = repair[destination];
        }
    }
    assert_eq!(sandbox.read_scene("a.json").bitmap_at(0.2), screen);
}

#[test]
fn invalid_bob_options_report_their_cause() {
    let sandbox = create_sprite_sandbox();
    sandbox.save_picture(
        "mist.png",
        &create_picture(4, 4, |_, _| Rgba::new(9, 9, 9, 60)),
    );
    for (arguments, expected) in [
        ("mist.png", "half opaque"),
        ("rings.png --path 1=0,0", "background"),
        ("rings.png --base cube --lock 0=red", "all 16 entries"),
    ] {
        let error = sandbox.run_expecting_failure(&format!("bob in.png {arguments}"), 2);
        assert!(error.contains(expected), "{error}");
    }
}

fn rgb_distance(a: Rgba, b: Rgba) -> f64 {
    let squares =
        (a.channels().into_iter().zip(b.channels())).map(|(a, b)| f64::from(a.abs_diff(b)).powi(2));
    squares.sum::<f64>().sqrt()
}

/// Returns the fringe error and the background's PSNR. The fringe error is the RGB distance from
/// the background alone, summed over uncovered pixels and divided by the sprite's run count.
fn measure_fringe_and_psnr(
    output: &palweave::effect::Output<BobAssets>,
    photograph: &Picture,
    sprite: &Sprite,
) -> [f64; 2] {
    let (scene, bob) = (&output.scene, &output.stats.sprites[0][0]);
    let background = scene
        .mode
        .render_bitmap(&output.stats.background.pixels, &scene.palettes[0]);
    let tick_count = (scene.blit_sequence.period * 50.0).round() as usize;
    let (mut error, mut run_count) = (0.0, 0);
    for tick in (0..tick_count / 2).step_by(3) {
        let [left, top] = sprite
            .path
            .as_ref()
            .unwrap()
            .position_at(tick as f64 / tick_count as f64 + 1e-7);
        let actual = scene.render(tick as f64 / 50.0);
        for (y, mask) in (top as usize..).zip(bob.mask.rows()) {
            let uncovered =
                (0..320usize).filter(|x| mask.get(x.wrapping_sub(left as usize)) != Some(&1));
            error += uncovered
                .map(|x| rgb_distance(actual[(x, y)], background[(x, y)]))
                .sum::<f64>();
        }
        run_count += bob
            .edge
            .pixels()
            .iter()
            .map(|&flag| flag as usize)
            .sum::<usize>();
    }
    let pairs = background.pixels().iter().zip(photograph.pixels());
    let squares: f64 = pairs.map(|(&a, &b)| rgb_distance(a, b).powi(2)).sum();
    [
        error / run_count as f64,
        10.0 * (255.0 * 255.0 * 3.0 * 320.0 * 256.0 / squares).log10(),
    ]
}

/// With `--nocapture` this prints the table in the manual.
#[test]
#[ignore = "needs the corpus"]
fn full_correction_halves_classic_fringe_on_same_palette() {
    let sandbox = Sandbox::new();
    let load_picture = |path: &str, width, height, fit| {
        sandbox.copy(&get_corpus_path(path), "in.png");
        resize_picture(
            sandbox.read_picture("in.png"),
            Size::new(width, height).unwrap(),
            fit,
            1.0,
        )
        .unwrap()
    };
    let sprites =
        ["flame_01", "godot-playerGrey_walk1", "smoke_04", "star_06"].map(|name| Sprite {
            frames: load_picture(&format!("sprites-rgba/{name}.png"), 96, 96, Fit::Contain).into(),
            path: Some("0,0:220,160".parse().unwrap()),
        });
    let photographs: Vec<_> = (1..=24)
        .map(|n| load_picture(&format!("kodak/kodim{n:02}.png"), 320, 256, Fit::Cover))
        .collect();
    for target in ["amiga-ocs", "amiga-aga"] {
        let options = Options {
            target: Target::from_name(target).unwrap(),
            ..Options::default()
        };
        let configurations = [
            (FringeCorrection::None, BasePalette::Cube),
            (FringeCorrection::Classic, BasePalette::Cube),
            (FringeCorrection::Classic, BasePalette::Cover),
            (FringeCorrection::Full, BasePalette::Cover),
        ];
        // The baseline has the same base palette, so only the correction differs.
        let [_, _, classic, full] = configurations.map(|(correction, base)| {
            let bob_options = BobOptions {
                fringe_correction: correction,
                base_palette: base,
                speed: 250.0,
            };
            let (mut fringe, mut psnr) = (0.0, 0.0);
            for (photograph, sprite) in photographs.iter().zip(sprites.chunks(1).cycle()) {
                let output = bob(photograph, sprite, bob_options, &options).unwrap();
                let measured = measure_fringe_and_psnr(&output, photograph, &sprite[0]);
                (fringe, psnr) = (fringe + measured[0] / 24.0, psnr + measured[1] / 24.0);
            }
            println!(
                "{target} {correction:?} {base:?}: fringe {fringe:.1}, background {psnr:.2} dB"
            );
            fringe
        });
        assert!(full <= classic / 2.0, "{target}: {full} against {classic}");
    }
}
