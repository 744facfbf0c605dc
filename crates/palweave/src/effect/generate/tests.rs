use super::color::composite_over;
use super::*;
use crate::solve::Options;
use crate::{Frames, Picture, Rgba, Size, Target};

fn create_options(target: &str, width: usize, height: usize) -> GeneratorOptions {
    let solver = Options {
        target: Target::from_name(target).unwrap(),
        ..Options::default()
    };
    GeneratorOptions {
        rate: Some(10.0),
        ..GeneratorOptions::new(Size::new_unchecked(width, height), solver)
    }
}

fn count_lit_pixels(picture: &Picture) -> usize {
    picture
        .pixels()
        .iter()
        .filter(|&&p| p != Rgba::BLACK)
        .count()
}

#[test]
fn twelve_lit_entries_show_three_thousand_stars() {
    for (stars, width, height, expected) in [(12, 320, 200, 3000), (24, 640, 480, 28_800)] {
        for ranges in [None, Some(16)] {
            let options = GeneratorOptions {
                max_ranges: ranges,
                ..create_options("rgb24", width, height)
            };
            let starfield = Starfield {
                star_count: Some(stars),
                ..Starfield::default()
            };
            let scene = starfield.generate(&options).unwrap().scene;
            assert_eq!(
                scene.cycle_ranges.len(),
                if ranges.is_some() { 3 } else { 0 }
            );
            // Overlapping stars share a pixel, so take the maximum over several steps.
            let max_count = (0..20)
                .map(|step| count_lit_pixels(&scene.render(step as f64)))
                .max();
            assert!(
                max_count.unwrap().abs_diff(expected) < expected / 30,
                "{max_count:?}"
            );
        }
    }
}

#[test]
fn rows_are_ramps_and_near_stars_are_white_and_fast() {
    let starfield = Starfield {
        direction: Some([1.0, 0.0]),
        ..Starfield::default()
    };
    let scene = starfield
        .generate(&create_options("falcon", 320, 20))
        .unwrap()
        .scene;
    let is_ramp = |row: &[u8]| row.windows(2).all(|pair| pair[1] == pair[0] % 255 + 1);
    assert!(scene.bitmap.rows().all(is_ramp));
    for step in 0..255 {
        let [current, next] = [step, step + 1].map(|n| scene.render(n as f64 / 10.0));
        let is_white = |picture: &Picture, x| picture[(x, 7)] == Rgba::WHITE;
        assert!((0..317).all(|x| is_white(&current, x) == is_white(&next, x + 3)));
    }
}

#[test]
fn generators_respect_every_target_and_range_limit() {
    let tile = Picture::from_fn(Size::new_unchecked(19, 23), |x, y| {
        Rgba::rgb(13 * x as u8, 11 * y as u8, 90)
    });
    for target in Target::all() {
        for (ranges, width, height) in [(1, 48, 32), (4, 1, 1), (16, 7, 40)] {
            let mut options = create_options(target.name, width, height);
            options.max_ranges = Some(ranges);
            options.solver.reserved = vec![0];
            let create_tunnel = |pattern| Tunnel {
                pattern,
                ..Tunnel::default()
            };
            let warp = Starfield {
                direction: None,
                trail_length: 2,
                ..Starfield::default()
            };
            for output in [
                Starfield::default().generate(&options),
                warp.generate(&options),
                create_tunnel(Pattern::Checks).generate(&options),
                create_tunnel(Pattern::Spiral).generate(&options),
                create_tunnel(Pattern::Tile(tile.clone())).generate(&options),
                Propeller::default().generate(&options),
            ] {
                let scene = output.unwrap().scene;
                assert_eq!(scene.palettes.len(), 1);
                assert!((1..=ranges).contains(&scene.cycle_ranges.len()));
                assert!(
                    scene
                        .cycle_ranges
                        .iter()
                        .all(|range| range.contiguous_span().is_some())
                );
                assert!(!scene.bitmap.pixels().contains(&0));
            }
        }
    }
}

#[test]
fn propeller_lights_one_spoke_per_step_and_hub_is_static() {
    let scene = Propeller::default()
        .generate(&create_options("st", 64, 64))
        .unwrap()
        .scene;
    assert!(
        scene.find_used_entries()[..=13]
            .iter()
            .all(|&is_used| is_used)
    );
    for step in 0..24 {
        let palette = scene.palette_at(step as f64 / 10.0);
        let lit_entries: Vec<_> = (1..=12)
            .filter(|&entry| palette[entry] != Rgba::BLACK)
            .collect();
        assert_eq!(lit_entries, [1 + step % 12]);
        assert_eq!(palette[13..], scene.palettes[0][13..]);
    }
}

#[test]
fn tile_scrolls_exactly_behind_foreground() {
    let tile = Picture::from_fn(Size::new_unchecked(8, 8), |x, y| {
        Rgba::rgb(30 * x as u8, 30 * y as u8, 0)
    });
    let front = Picture::from_fn(Size::new_unchecked(20, 12), |x, _| {
        if x < 3 {
            Rgba::WHITE
        } else {
            Rgba::TRANSPARENT
        }
    });
    for [right, down] in [[1, 0], [0, -1], [-1, 1], [2, 1]] {
        let scroll = Scroll {
            tile: tile.clone(),
            direction: [right as f64, down as f64],
            step_count: Some(8),
            foreground: Some(front.clone()),
        };
        let scene = scroll
            .generate(&create_options("rgb24", 20, 12))
            .unwrap()
            .scene;
        assert_eq!(scene.palettes.len(), 1);
        for step in 0..10_isize {
            let source_coordinate = |coordinate: usize, speed: isize| {
                (coordinate as isize - speed * step).rem_euclid(8) as usize
            };
            let expected = Picture::from_fn(front.size(), |x, y| {
                composite_over(
                    tile[(source_coordinate(x, right), source_coordinate(y, down))],
                    front[(x, y)],
                )
            });
            assert_eq!(scene.render(step as f64 / 10.0), expected);
        }
    }
}

#[test]
fn overlapping_poses_are_exact() {
    let colors = [Rgba::rgb(255, 0, 0), Rgba::WHITE];
    let sprite = Sprite {
        poses: Frames::stills(
            colors.map(|color| Picture::filled(Size::new_unchecked(4, 1), color)),
        )
        .unwrap(),
        backdrop: None,
        path: Some("0,0:10,0".parse().unwrap()),
        step_count: Some(6),
    };
    let scene = sprite
        .generate(&create_options("vga", 14, 1))
        .unwrap()
        .scene;
    assert_eq!(scene.palettes.len(), 1);
    for step in 0..6 {
        let get_expected_color = |x: usize, _| {
            if (2 * step..2 * step + 4).contains(&x) {
                colors[step % 2]
            } else {
                Rgba::BLACK
            }
        };
        assert_eq!(
            scene.render(step as f64 / 10.0),
            Picture::from_fn(scene.size(), get_expected_color)
        );
    }
}
