//! `ham` and `bob`.

mod bob;

use crate::support::{Sandbox, create_picture};
use palweave::scene::Mode;
use palweave::{Picture, Rgba};

/// Colour gradients in tiles with hard edges.
fn create_tiles(width: usize, height: usize) -> Picture {
    create_picture(width, height, |x, y| {
        let tile = x / 9 * 7 + y / 7 * 13;
        let channel = |step: usize, slope: usize| (tile * step % 200 + slope % 9 * 5) as u8;
        Rgba::rgb(channel(37, x), channel(91, y), channel(53, x))
    })
}

fn create_tile_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.save_picture("in.png", &create_tiles(70, 140));
    sandbox
}

#[test]
fn target_selects_mode_and_ilbm_matches_scene() {
    let sandbox = create_tile_sandbox();
    for (flag, mode, min_psnr) in [
        ("", Mode::Ham6, 24.0),
        ("--target amiga-aga", Mode::Ham8, 29.0),
    ] {
        for dither in ["auto", "none", "ordered"] {
            let flags = format!("{flag} --dither {dither}");
            let summary = sandbox.run_json(&format!("ham in.png {flags} -o a.json -o a.iff"));
            assert!(
                summary["psnr"][0].as_f64().unwrap() > min_psnr,
                "{flags}: {summary}"
            );
            assert_eq!(sandbox.read_scene("a.json").mode, mode);
            assert_eq!(
                sandbox.read_picture("a.iff"),
                sandbox.read_picture("a.json")
            );
        }
    }
}

#[test]
fn output_is_independent_of_thread_count() {
    let sandbox = create_tile_sandbox();
    sandbox.run_successfully("ham in.png --threads 1 -o a.json");
    sandbox.run_successfully("ham in.png --threads 5 -o b.json");
    assert_eq!(sandbox.read("a.json"), sandbox.read("b.json"));
}

#[test]
fn base_colors_respect_palette_constraints() {
    let sandbox = create_tile_sandbox();
    sandbox.save_picture(
        "colors.png",
        &create_picture(9, 1, |x, _| Rgba::rgb(x as u8 * 17, 51, 170)),
    );
    for flags in ["--dither none", "", "--target amiga-aga"] {
        sandbox.run_successfully(&format!(
            "ham in.png --colors 12 --lock 3=#ff0 --reserve 0,5-7 --palette colors.png {flags} -o a.json"
        ));
        let scene = sandbox.read_scene("a.json");
        let base_color_count = 1 << scene.mode.ham_bits().unwrap();
        assert_eq!(scene.palettes[0][3], Rgba::rgb(255, 255, 0));
        for &entry in scene
            .bitmap
            .pixels()
            .iter()
            .filter(|&&value| value < base_color_count)
        {
            assert!(matches!(entry, 1..5 | 8..12), "{entry}");
            assert!(entry == 3 || scene.palettes[0][entry as usize].b == 170);
        }
    }
}

#[test]
fn weight_mask_reduces_error_in_masked_area() {
    let sandbox = create_tile_sandbox();
    let get_mask_color = |y: usize| if y < 35 { Rgba::WHITE } else { Rgba::BLACK };
    sandbox.save_picture(
        "mask.png",
        &create_picture(70, 140, |_, y| get_mask_color(y)),
    );
    let measure_error = |flags: &str| {
        sandbox.run_successfully(&format!("ham in.png {flags} -o a.json"));
        let (actual, expected) = (sandbox.read_picture("a.json"), create_tiles(70, 35));
        let pairs = actual.pixels().iter().zip(expected.pixels());
        pairs
            .map(|(a, b)| u32::from(a.g.abs_diff(b.g)).pow(2))
            .sum::<u32>()
    };
    assert!(measure_error("--weights mask.png") < measure_error(""));
}

#[test]
fn few_colors_are_exact_and_small_sizes_encode() {
    let sandbox = Sandbox::new();
    let picture = create_picture(40, 9, |x, y| {
        let n = ((x * 7 + y * 3) % 16) as u8;
        Rgba::rgb(n * 17, n * 5 % 16 * 17, n * 11 % 16 * 17)
    });
    for picture in [picture, create_picture(1, 1, |_, _| Rgba::WHITE)] {
        sandbox.save_picture("in.png", &picture);
        assert!(
            sandbox
                .run_successfully("ham in.png -o a.json")
                .contains("exact")
        );
        assert_eq!(sandbox.read_picture("a.json"), picture);
    }
    for (width, height) in [(1, 200), (200, 1), (2, 2)] {
        sandbox.save_picture("in.png", &create_tiles(width, height));
        sandbox.run_successfully("ham in.png --colors 1 -o a.json");
        assert_eq!(sandbox.read_picture("a.json").height(), height);
    }
}

#[test]
fn picture_over_pixel_limit_is_rejected() {
    let error =
        create_tile_sandbox().run_expecting_failure("ham in.png --size 3000x3000 --fit crop", 1);
    assert!(error.contains("limit"), "{error}");
}

#[test]
fn alpha_warns_and_invalid_target_or_color_count_fails() {
    let sandbox = Sandbox::new();
    sandbox.save_picture(
        "in.png",
        &create_picture(4, 4, |_, _| Rgba::new(255, 0, 0, 128)),
    );
    assert!(
        sandbox
            .run_successfully("ham in.png -o a.iff")
            .contains("over black")
    );
    assert!(
        sandbox
            .run_expecting_failure("ham in.png --target vga", 2)
            .contains("amiga-ocs")
    );
    assert!(
        sandbox
            .run_expecting_failure("ham in.png --colors 17", 2)
            .contains("1 to 16")
    );
}
