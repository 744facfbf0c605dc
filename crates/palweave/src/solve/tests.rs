use super::*;
use crate::error::SolveError;
use crate::warning::SolveWarning;
use crate::{Error, Progress, Size, Target};

fn create_picture(width: usize, height: usize, pixel: impl FnMut(usize, usize) -> Rgba) -> Picture {
    Picture::from_fn(Size::new_unchecked(width, height), pixel)
}

/// Smooth sinusoidal gradients; different seeds give unrelated pictures.
fn create_gradients(width: usize, height: usize, seed: u64) -> Picture {
    let mut rng = fastrand::Rng::with_seed(seed);
    let rates = [(); 3].map(|()| [(); 3].map(|()| rng.f32() * 0.2 - 0.1));
    create_picture(width, height, |x, y| {
        rates
            .map(|[a, b, c]| (128.0 + 120.0 * (a * x as f32 + b * y as f32 + c * 30.0).sin()) as u8)
            .into()
    })
}

/// Every level of vector instructions that this processor has.
pub(super) fn get_simd_levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::Level;
    let best = Level::new();
    let mut levels = vec![best, Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        [
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
        ]
        .into_iter()
        .flatten(),
    );
    levels
}

fn create_noise(color_count: u8, seed: u64) -> Picture {
    let mut rng = fastrand::Rng::with_seed(seed).fork();
    create_picture(200, 100, |_, _| {
        Rgba::rgb(rng.u8(..color_count) * 15, seed as u8, 7)
    })
}

fn solve_and_render(pictures: &[Picture], options: &Options) -> (Solution, Vec<Picture>) {
    let solution = solve(&pictures.iter().collect::<Vec<_>>(), options).unwrap();
    let rendered = solution
        .palettes
        .iter()
        .map(|palette| solution.bitmap.map(|i| palette[i as usize]))
        .collect();
    (solution, rendered)
}

fn create_options(color_count: usize) -> Options {
    Options {
        max_entries: Some(color_count),
        ..Options::default()
    }
}

/// The mean squared error of 4x4 averages, which ignores dither but measures ghosting.
fn compute_block_error(expected: &[Picture], rendered: &[Picture]) -> f64 {
    let mut errors = Vec::new();
    for (a, b) in expected.iter().zip(rendered) {
        for (x, y, c) in (0..a.width() / 4)
            .flat_map(|x| (0..a.height() / 4).flat_map(move |y| (0..3).map(move |c| (x, y, c))))
        {
            let mean = |p: &Picture| {
                (0..16)
                    .map(|i| p[(4 * x + i % 4, 4 * y + i / 4)].channels()[c] as f64)
                    .sum::<f64>()
                    / 16.0
            };
            errors.push((mean(a) - mean(b)).powi(2));
        }
    }
    errors.iter().sum::<f64>() / errors.len() as f64
}

#[test]
fn result_is_exact_only_if_the_tracks_fit_the_palette() {
    for (count, color_count) in [(2, 16), (8, 2)] {
        let mut pictures: Vec<_> = (0..count)
            .map(|seed| create_noise(color_count, seed))
            .collect();
        let (solution, rendered) = solve_and_render(&pictures, &Options::default());
        assert!(solution.is_exact && solution.palettes[0].len() == 256);
        assert_eq!(rendered, pictures);
        pictures[0][(199, 99)].b += 2;
        let (solution, rendered) = solve_and_render(&pictures, &Options::default());
        assert!(
            !solution.is_exact && compute_block_error(&pictures, &rendered) < 1.0,
            "{}",
            compute_block_error(&pictures, &rendered)
        );
    }
}

#[test]
fn dither_reduces_ghosting() {
    let pictures = [create_gradients(96, 64, 1), create_gradients(96, 64, 2)];
    let compute_error = |dither| {
        compute_block_error(
            &pictures,
            &solve_and_render(
                &pictures,
                &Options {
                    dither,
                    ..create_options(64)
                },
            )
            .1,
        )
    };
    let undithered_error = compute_error(Dither::None);
    assert!(
        compute_error(Dither::Auto) < undithered_error * 0.4,
        "{} {undithered_error}",
        compute_error(Dither::Auto)
    );
    assert!(
        compute_error(Dither::Ordered) < undithered_error * 0.7,
        "{} {undithered_error}",
        compute_error(Dither::Ordered)
    );
}

#[test]
fn identical_areas_stay_static() {
    // Short and long tracks; large and small areas; a picture that is trained on a sample.
    for (count, width, side) in [(2, 96, 48), (2, 96, 3), (14, 96, 20), (2, 1600, 5)] {
        let background = create_gradients(width, width / 2, 9);
        let is_static = |x: usize, y: usize| (20..20 + side).contains(&x) && y < side;
        let pictures: Vec<_> = (0..count)
            .map(|seed| {
                let foreground = create_gradients(width, width / 2, seed);
                create_picture(width, width / 2, |x, y| {
                    if is_static(x, y) {
                        background[(x, y)]
                    } else {
                        foreground[(x, y)]
                    }
                })
            })
            .collect();
        for dither in [Dither::Auto, Dither::Ordered] {
            let rendered = solve_and_render(
                &pictures,
                &Options {
                    dither,
                    effort: 2,
                    ..create_options(100)
                },
            )
            .1;
            let crop_static_area = |picture: &Picture| {
                picture.crop(20, 0, Size::new_unchecked(side, side), Rgba::TRANSPARENT)
            };
            assert!(
                rendered
                    .iter()
                    .all(|picture| crop_static_area(picture) == crop_static_area(&rendered[0])),
                "{count} {side} {dither:?}"
            );
        }
    }
}

#[test]
fn alpha_is_preserved_where_pictures_differ() {
    for count in [2, 12] {
        let pictures: Vec<_> = (0..count)
            .map(|n| {
                let foreground = create_gradients(96, 48, n as u64);
                let alpha = |x: usize, y: usize| {
                    if x < 10 + 5 * n {
                        0
                    } else if y < 4 {
                        128
                    } else {
                        255
                    }
                };
                create_picture(96, 48, |x, y| Rgba {
                    a: alpha(x, y),
                    ..foreground[(x, y)]
                })
            })
            .collect();
        let (solution, rendered) = solve_and_render(&pictures, &Options::default());
        for (expected, rendered) in pictures.iter().zip(&rendered) {
            assert_eq!(expected.map(|p| p.a), rendered.map(|p| p.a));
        }
        assert!(
            solution
                .palettes
                .iter()
                .all(|palette| palette[0] == Rgba::TRANSPARENT)
        );
        let vga = solve_and_render(
            &pictures,
            &Options {
                target: Target::VGA,
                ..Options::default()
            },
        )
        .0;
        let target = "vga";
        let expected = [
            SolveWarning::AlphaThresholded { target },
            SolveWarning::VaryingTransparency { target },
        ];
        assert_eq!(vga.warnings, expected.map(Warning::from));
    }
}

#[test]
fn every_target_keeps_its_levels_locks_and_reserved_entries() {
    let pictures = [create_gradients(64, 40, 3), create_gradients(64, 40, 4)];
    for target in Target::all() {
        let options = Options {
            target,
            locks: vec![(2, Rgba::WHITE)],
            reserved: vec![0, 5],
            ..Options::default()
        };
        let solution = solve_and_render(&pictures, &options).0;
        assert!(
            solution
                .bitmap
                .pixels()
                .iter()
                .all(|index| ![0, 5].contains(index))
        );
        for palette in &solution.palettes {
            assert!(
                palette.len() <= target.entry_count && palette.len() >= target.entry_count * 9 / 10,
                "{}",
                target.name
            );
            assert!(
                palette[2] == Rgba::WHITE && palette.iter().all(|&c| target.levels.snap(c) == c)
            );
        }
    }
}

#[test]
fn allowed_colors_keep_their_order() {
    let allowed = vec![
        Rgba::WHITE,
        Rgba::rgb(200, 0, 0),
        Rgba::BLACK,
        Rgba::WHITE,
        Rgba::rgb(0, 90, 250),
    ];
    let options = Options {
        allowed_colors: Some(allowed.clone()),
        ..Options::default()
    };
    assert_eq!(
        solve_and_render(&[create_gradients(40, 40, 1)], &options)
            .0
            .palettes,
        std::slice::from_ref(&allowed)
    );
    let solution = solve_and_render(
        &[create_gradients(40, 40, 1), create_gradients(40, 40, 2)],
        &options,
    )
    .0;
    assert!(
        solution
            .palettes
            .iter()
            .flatten()
            .all(|color| allowed.contains(color))
    );
}

#[test]
fn opaque_picture_never_uses_a_transparent_entry() {
    let dark = [create_gradients(40, 40, 1).map(|p| p.map(|v| v / 8))];
    let locked = Options {
        locks: vec![(0, Rgba::TRANSPARENT)],
        ..create_options(4)
    };
    let allowed = Options {
        allowed_colors: Some(vec![Rgba::TRANSPARENT, Rgba::WHITE, Rgba::rgb(60, 60, 60)]),
        ..Options::default()
    };
    for options in [locked, allowed] {
        let (solution, rendered) = solve_and_render(&dark, &options);
        assert!(rendered[0].is_opaque() && solution.palettes[0][0] == Rgba::TRANSPARENT);
    }
}

#[test]
fn lowering_one_pictures_weight_lowers_the_others_error() {
    let pictures = [create_gradients(64, 64, 5), create_gradients(64, 64, 6)];
    let compute_error = |weights| {
        compute_block_error(
            &pictures[..1],
            &solve_and_render(
                &pictures,
                &Options {
                    weights,
                    ..create_options(16)
                },
            )
            .1,
        )
    };
    let second_picture_weights = Weights {
        picture: Some(1),
        mask: Bitmap::filled(Size::new_unchecked(64, 64), 0),
    };
    assert!(compute_error(vec![second_picture_weights]) < compute_error(Vec::new()) * 0.6);
}

#[test]
fn extreme_sizes_respect_the_entry_limit() {
    for (width, height, color_count, count) in [
        (1, 1, 1, 2),
        (1, 300, 2, 2),
        (900, 1, 17, 1),
        (3, 3, 1, 40),
        (5, 70, 33, 11),
        (20, 20, 4, 300),
    ] {
        let pictures: Vec<_> = (0..count)
            .map(|seed| create_gradients(width, height, seed))
            .collect();
        for effort in [1, 5] {
            assert!(
                solve_and_render(
                    &pictures,
                    &Options {
                        effort,
                        ..create_options(color_count)
                    }
                )
                .0
                .palettes[0]
                    .len()
                    <= color_count
            );
        }
    }
}

#[test]
fn rare_color_in_a_large_picture_is_preserved() {
    let mut picture =
        create_gradients(1200, 800, 1).map(|p| Rgba::rgb(p.r / 3, p.g / 3 + 60, p.b / 3));
    for y in 400..406 {
        picture.row_mut(y)[700..706].fill(Rgba::rgb(255, 0, 255));
    }
    let rendered = solve_and_render(
        &[picture],
        &Options {
            effort: 2,
            ..Options::default()
        },
    )
    .1[0][(703, 403)];
    assert!(rendered.r > 240 && rendered.g < 15, "{rendered}");
}

#[cfg(feature = "threads")]
#[test]
fn output_is_independent_of_thread_count() {
    for (width, height, count) in [(600, 100, 2), (700, 300, 2), (64, 100, 20)] {
        let pictures: Vec<_> = (0..count)
            .map(|seed| create_gradients(width, height, seed))
            .collect();
        let solve_with_threads = |threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| {
                solve_and_render(
                    &pictures,
                    &Options {
                        effort: 2,
                        ..Options::default()
                    },
                )
                .1
            })
        };
        assert_eq!(solve_with_threads(1), solve_with_threads(5));
    }
}

#[test]
fn progress_can_cancel() {
    let options = Options {
        progress: Progress::new(|fraction| fraction < 0.3),
        ..Options::default()
    };
    assert!(matches!(
        solve(&[&create_gradients(64, 64, 1)], &options),
        Err(Error::Cancelled)
    ));
}

#[test]
fn colors_are_allocated_around_locked_and_reserved_entries() {
    let [red, green, blue] = [[255, 0, 0], [0, 255, 0], [0, 0, 255]].map(Rgba::from);
    let options = Options {
        locks: vec![(1, Rgba::WHITE), (5, blue)],
        reserved: vec![2, 7],
        ..create_options(8)
    };
    let constraints = PaletteConstraints::new(&options).unwrap();
    assert_eq!(constraints.free_entries().collect::<Vec<_>>(), [0, 3, 4, 6]);
    assert_eq!(constraints.max_free_run(), 2);
    let expected = [red, Rgba::WHITE, Rgba::BLACK, green, Rgba::BLACK, blue];
    assert_eq!(constraints.allocate_colors([red, green]), expected);
}

#[test]
fn conflicting_locks_are_rejected() {
    let (first, second) = (Rgba::WHITE, Rgba::BLACK);
    let options = Options {
        locks: vec![(3, first), (3, second)],
        ..Options::default()
    };
    let expected = SolveError::ConflictingLocks {
        entry: 3,
        first,
        second,
    };
    assert!(
        matches!(PaletteConstraints::new(&options), Err(Error::Solve(error)) if error == expected)
    );
}

#[test]
fn nearest_color_is_allowed_and_on_the_targets_levels() {
    let options = Options {
        target: Target::AMIGA_OCS,
        allowed_colors: Some(vec![Rgba::TRANSPARENT, Rgba::rgb(250, 3, 3), Rgba::WHITE]),
        ..Options::default()
    };
    let constraints = PaletteConstraints::new(&options).unwrap();
    assert_eq!(
        constraints.find_nearest_color(Rgba::BLACK),
        Rgba::rgb(255, 0, 0)
    );
    assert_eq!(
        constraints.find_nearest_color(Rgba::TRANSPARENT),
        Rgba::TRANSPARENT
    );
}

#[test]
fn tracks_are_indexed_in_order_of_first_use() {
    let pictures = [[1, 1, 2, 1], [3, 4, 3, 3]]
        .map(|reds| create_picture(4, 1, |x, _| Rgba::rgb(reds[x], 0, 0)));
    let (bitmap, palettes) = index_tracks(&pictures.each_ref(), 3).unwrap();
    assert_eq!(bitmap.pixels(), [0, 1, 2, 0]);
    for (picture, palette) in pictures.iter().zip(palettes) {
        assert_eq!(&bitmap.map(|index| palette[index as usize]), picture);
    }
    assert!(index_tracks(&pictures.each_ref(), 2).is_none());
}

#[test]
fn rotations_of_a_track_share_one_range() {
    let [a, b, c] = [1, 2, 3].map(|red| Rgba::rgb(red, 0, 0));
    let mut grouper = RangeGrouper::new(8, Some(1));
    assert_eq!(grouper.insert_track(&[a; 6]), Some(0));
    assert_eq!(grouper.insert_track(&[a, b, c, a, b, c]), Some(1));
    assert_eq!(grouper.insert_track(&[c, a, b, c, a, b]), Some(2));
    assert_eq!(grouper.insert_track(&[a, b, a, b, a, b]), None);
    let expected_range = crate::scene::CycleRange::from_bounds(1, 3, 10.0);
    assert_eq!(
        grouper.into_palette(10.0),
        (vec![a, a, c, b], vec![expected_range])
    );
}
