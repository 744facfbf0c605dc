use super::*;
use crate::Target;

fn create_options(target: &str) -> Options {
    Options {
        target: Target::from_name(target).unwrap(),
        effort: 2,
        ..Options::default()
    }
}

/// A flat top half, on which an uncorrected fringe never ends, and a gradient below.
fn create_background() -> Picture {
    Picture::from_fn(Size::new_unchecked(60, 24), |x, y| match y {
        ..12 => Rgba::rgb(68, 119, 170),
        _ => Rgba::rgb(x as u8 * 4, y as u8 * 10, 255 - x as u8 * 3),
    })
}

/// A sprite with transparent pixels, random colours at both ends and a long flat middle.
fn create_sprite(seed: u64, path: &str) -> Sprite {
    let mut random = fastrand::Rng::with_seed(seed);
    let picture = Picture::from_fn(Size::new_unchecked(26, 9), |x, y| match x {
        3 | 4 if y % 2 == 0 => Rgba::TRANSPARENT,
        6..22 => Rgba::rgb(200, seed as u8 * 50, 30),
        _ => Rgba::rgb(random.u8(..), random.u8(..), random.u8(..)),
    });
    Sprite {
        frames: picture.into(),
        path: Some(path.parse().unwrap()),
    }
}

/// The longest run of wrong pixels after a boundary, over a loop in which two sprites cross each
/// other and every screen edge.
fn measure_max_fringe_length(target: &str, correction: FringeCorrection) -> usize {
    let sprites = [
        create_sprite(1, "-30,-6:65,20"),
        create_sprite(2, "65,-6:-30,20"),
    ];
    let bob_options = BobOptions {
        fringe_correction: correction,
        ..BobOptions::default()
    };
    let output = bob(
        &create_background(),
        &sprites,
        bob_options,
        &create_options(target),
    )
    .unwrap();
    let scene = &output.scene;
    let render = |bitmap| scene.mode.render_bitmap(bitmap, &scene.palettes[0]);
    let rendered_background = render(&output.stats.background.pixels);
    let rendered_sprites: Vec<_> = output
        .stats
        .sprites
        .iter()
        .map(|f| render(&f[0].image.pixels))
        .collect();
    let tick_count = (scene.blit_sequence.period * 50.0).round() as usize;
    let mut max_length = 0;
    for tick in 0..tick_count {
        let actual = scene.render(tick as f64 / 50.0);
        let get_position = |n: usize| {
            sprites[n]
                .path
                .as_ref()
                .unwrap()
                .position_at(tick as f64 / tick_count as f64 + 1e-7)
        };
        for y in 0..actual.height() {
            let (mut previous_top, mut run_length) = (None, 0);
            for x in 0..actual.width() {
                let to_sprite_coordinates = |n: usize| {
                    (
                        x as isize - get_position(n)[0] as isize,
                        y as isize - get_position(n)[1] as isize,
                    )
                };
                let is_masked = |n: usize, dx| {
                    output.stats.sprites[n][0]
                        .mask
                        .get(to_sprite_coordinates(n).0 + dx, to_sprite_coordinates(n).1)
                        == Some(1)
                };
                let top = [1, 0].into_iter().find(|&n| is_masked(n, 0));
                if top != previous_top {
                    // A sprite run whose first pixel is visible must be exact; `usize::MAX` marks
                    // one.
                    run_length = if top.is_some_and(|n| !is_masked(n, -1)) {
                        usize::MAX
                    } else {
                        0
                    };
                }
                let expected = top.map_or(rendered_background[(x, y)], |n| {
                    rendered_sprites[n]
                        .get(to_sprite_coordinates(n).0, to_sprite_coordinates(n).1)
                        .unwrap()
                });
                if run_length == usize::MAX {
                    assert!(
                        correction != FringeCorrection::Full || actual[(x, y)] == expected,
                        "{x},{y} in frame {tick}"
                    );
                } else {
                    run_length += 1;
                    if actual[(x, y)].map(|v| v >> 2) != expected.map(|v| v >> 2) {
                        max_length = max_length.max(run_length);
                    }
                }
                previous_top = top;
            }
        }
    }
    max_length
}

#[test]
fn full_correction_preserves_sprite_colors_and_limits_fringe_to_8_pixels() {
    for target in ["amiga-ocs", "amiga-aga"] {
        assert!(
            measure_max_fringe_length(target, FringeCorrection::Full) <= 8,
            "{target}"
        );
        assert!(
            measure_max_fringe_length(target, FringeCorrection::None) > 8,
            "{target}"
        );
    }
}

#[test]
fn overlap_is_repaired_with_lower_sprite_color() {
    let create_flat_sprite = |color, side, path: &str| Sprite {
        frames: Picture::filled(Size::new_unchecked(side, side), color).into(),
        path: Some(path.parse().unwrap()),
    };
    let (red, blue) = (Rgba::rgb(255, 0, 0), Rgba::rgb(0, 0, 255));
    let sprites = [
        create_flat_sprite(red, 20, "-3,0"),
        create_flat_sprite(Rgba::WHITE, 4, "5,5"),
    ];
    let background = Picture::filled(Size::new_unchecked(30, 20), blue);
    let output = bob(
        &background,
        &sprites,
        BobOptions::default(),
        &create_options("amiga-ocs"),
    )
    .unwrap();
    let expected = Picture::from_fn(background.size(), |x, y| match (x, y) {
        (5..9, 5..9) => Rgba::WHITE,
        (..17, _) => red,
        _ => blue,
    });
    assert_eq!(output.scene.render(0.0), expected);
}

#[test]
fn cover_palette_halves_max_color_distance_of_cube() {
    for target in ["amiga-ocs", "amiga-aga"] {
        let (picture, constraints) = (
            create_background(),
            BaseConstraints::new(&create_options(target)).unwrap(),
        );
        let measure_max_distance = |base_colors: BaseColors| {
            let squared_distance = |p: &Rgba| {
                let base = base_colors.colors
                    [base_colors.find_nearest_entry(*p, [1.0; 3]) as usize]
                    .channels();
                (0..3)
                    .map(|c| (base[c].abs_diff(p.channels()[c]) as u32).pow(2))
                    .sum::<u32>()
            };
            picture.pixels().iter().map(squared_distance).max().unwrap()
        };
        assert!(
            4 * measure_max_distance(ham::build_cover_palette(&[&picture], &constraints, 20))
                < measure_max_distance(ham::build_cube_palette(&constraints).unwrap())
        );
    }
}
